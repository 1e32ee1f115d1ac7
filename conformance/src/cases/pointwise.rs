//! Checks several expressions of three arrays as one run, so that a device compiles one kernel for them all.

use devmath::hal::Addressing;
use devmath::{Argument, Buffer, Context, Result, Script, Variable};

use crate::array::Array;
use crate::sample::Sample;
use crate::trial::{Check, Trial};

/// The text of an expression of `x`, `y` and `z`, in which `T` is their type, and what it must give.
pub type Expression<T> = (&'static str, fn(T, T, T) -> T);

/// Sets the outputs to the same expressions, written in Rust.
pub type Twin<T> = fn(&Context, [&Buffer<T>; 3], &[&Buffer<T>]) -> Result<()>;

/// Runs them as a script on each list of inputs. A CPU also runs the script once compiled, and the formulas' own loop.
pub fn check<T: Sample>(
    trial: &mut Trial<'_>,
    expressions: &[Expression<T>],
    twin: Twin<T>,
    inputs: &[Vec<[T; 3]>],
) -> Check {
    let (mut parameters, mut statements) = (String::from("T *x, T *y, T *z"), String::new());
    for (k, (text, _)) in expressions.iter().enumerate() {
        parameters += &format!(", T *out{k}");
        statements += &format!("out{k} = {text};");
    }
    let typed = |text: String| text.replace('T', T::DTYPE.name());
    let (ctx, script) = (trial.ctx, Script::new(&typed(parameters), &typed(statements))?);
    let ways = [Way::Script, Way::Prepared, Way::Formulas];
    for &way in &ways[..if ctx.info().addressing == Addressing::Host { 3 } else { 1 }] {
        for points in inputs {
            trial.trying(format_args!("{way:?}, length {}", points.len()));
            // Odd lengths are unaligned.
            let column = |k: usize| {
                let values: Vec<T> = points.iter().map(|point| point[k % 3]).collect();
                Array::new(ctx, &values, points.len() % 2)
            };
            let mut arrays = (0..3 + expressions.len()).map(column).collect::<Check<Vec<_>>>()?;
            run(ctx, way, &script, twin, &arrays.iter().map(|array| &array.buffer).collect::<Vec<_>>())?;
            for (output, (text, model)) in arrays[3..].iter_mut().zip(expressions) {
                for (i, &[x, y, z]) in points.iter().enumerate() {
                    output.expect(i, model(x, y, z));
                }
                output.verify(ctx, format_args!("`{text}`"))?;
            }
        }
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Way {
    Script,
    Prepared,
    Formulas,
}

fn run<T: Sample>(
    ctx: &Context,
    way: Way,
    script: &Script,
    twin: Twin<T>,
    buffers: &[&Buffer<T>],
) -> Result<()> {
    if way == Way::Formulas {
        return twin(ctx, [buffers[0], buffers[1], buffers[2]], &buffers[3..]);
    }
    let variables: Vec<Variable> = buffers.iter().map(|&buffer| buffer.clone().into()).collect();
    let arguments: Vec<_> = variables.iter().map(Argument::Array).collect();
    if way == Way::Prepared {
        ctx.prepare_script(script, &arguments)?;
    }
    ctx.run_script(script, &arguments).map(drop)
}
