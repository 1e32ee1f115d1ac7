//! Scripts give the bits of the same formulas, written in Rust and run on `reference`.

use devmath::math::{atan2, exp, fma, powi, sin};
use devmath::{
    Argument, Buffer, Complex, Context, DeviceScalar, Mask, Result, Scalar, Script, Sums, Variable, abs,
    conj, convert, dot, ge, gt, im, index, le, lt, max, maximum, min, minimum, ne, norm, re, select, sqrt,
    sum, together,
};

use super::Cases;
use super::fused::expect_scalars;
use super::masks::MaskKind;
use crate::array::{Array, Placement};
use crate::sample::{Sample, Values};
use crate::trial::{Check, Trial, ensure, ensure_eq};

/// The same statements in Rust, on `a`, `b`, `c`, the scalar `s` and the mask `m`, which indexes `c`.
type Twin<T> = fn(&Context, [&Buffer<T>; 3], T, &Mask) -> Result<Vec<Scalar>>;

pub fn add(cases: &mut Cases) {
    add_script::<f64>(
        cases,
        "update",
        "a = a - s*b - 0.1d0 / -b; sum(a * b * a); norm(a)",
        |ctx, [a, b, _], s, _| {
            let (total, length) = ctx.run((a.set(a - s * b - 0.1 / -b), sum(a * b * a), norm(a)))?;
            Ok(vec![total.into(), length.into()])
        },
    );
    add_script::<f32>(
        cases,
        "limiter",
        "A = select(a > b, min(abs(a), 0.7),\n max(sqrt(b), -1e-1))\n norm(b); min(b); sum((a <= s) + 2 * (a >= b) + (a /= a))",
        |ctx, [a, b, _], s, _| {
            let limited = select(gt(a, b), minimum(abs(a), 0.7), maximum(sqrt(b), -0.1));
            let (length, least, count) =
                ctx.run((a.set(limited), norm(b), min(b), sum(le(a, s) + 2 * ge(a, b) + ne(a, a))))?;
            Ok(vec![length.into(), least.into(), count.into()])
        },
    );
    add_script::<i32>(
        cases,
        "gather",
        "a = b + c[m]; b = -a; max(i64(b) + index())",
        |ctx, [a, b, c], _, m| {
            Ok(vec![ctx.run((a.set(b + c.at(m)), b.set(-a), max(convert::<i64, _, _>(b) + index())))?.into()])
        },
    );
    add_script::<f32>(
        cases,
        "scatter",
        "dot(a, b); c[m] = c[m] * s + a; a = a + b; sum(a)",
        |ctx, [a, b, c], s, m| {
            let (before, after) = ctx.run((dot(a, b), c.at(m).set(c.at(m) * s + a), a.set(a + b), sum(a)))?;
            Ok(vec![before.into(), after.into()])
        },
    );
    add_script::<Complex<f32>>(
        cases,
        "parts",
        "a = conj(b) / s + c32(im(a)); dot(a, b); max(re(a))",
        |ctx, [a, b, _], s, _| {
            let (total, largest) = ctx.run((a.set(conj(b) / s + convert(im(a))), dot(a, b), max(re(a))))?;
            Ok(vec![total.into(), largest.into()])
        },
    );
    add_script::<f64>(cases, "together", "a, b = b, a * s + b; sum(a - b)", |ctx, [a, b, _], s, _| {
        Ok(vec![ctx.run((together((a.set(b), b.set(a * s + b))), sum(a - b)))?.into()])
    });
    add_script::<f64>(
        cases,
        "recurrence",
        "c[m] = select(c[m] < a, b, c[m] - a * s) + f64(index())",
        |ctx, [a, b, c], s, m| {
            ctx.run(c.at(m).set(select(lt(c.at(m), a), b, c.at(m) - a * s) + convert(index())))
                .map(|()| vec![])
        },
    );
    add_script::<f64>(
        cases,
        "functions",
        "a = exp(-b ** 2 / 9000); dot(a, sin(1e6 * b))",
        |ctx, [a, b, _], _, _| {
            Ok(vec![ctx.run((a.set(exp(-powi::<2, _, _>(b) / 9000.0)), dot(a, sin(1e6 * b))))?.into()])
        },
    );
    add_script::<f32>(
        cases,
        "scattered-function",
        "c[m] = atan2(c[m], fma(a, b, s))",
        |ctx, [a, b, c], s, m| ctx.run(c.at(m).set(atan2(c.at(m), fma(a, b, s)))).map(|()| vec![]),
    );
    cases.add_for::<f64>("script", "device-scalars", device_scalars);
    cases.add("script/source", source);
}

/// A reduction, a step on scalars and an update, with no value passing through the host.
fn device_scalars(trial: &mut Trial<'_>) -> Check {
    let parameters = "f64 *x, const f32 *y, f64 &s, f32 &t";
    let [reduce, step, update] = [
        "s = dot(x, x); min(x); t = norm(y)",
        "s, t = f64(t) / (s + 1), -t",
        "x = x * s + f64(y * t); max(x)",
    ]
    .map(|statements| Script::new(parameters, statements));
    let (reduce, step, update) = (reduce?, step?, update?);
    for len in trial.some_lengths() {
        trial.trying(format_args!("length {len}"));
        let data: (Vec<f64>, Vec<f32>) =
            (Values::Ordinary.draw(&mut trial.rng, len), Values::Ordinary.draw(&mut trial.rng, len));
        let upload = |ctx: &Context| -> Result<_> {
            Ok((
                ctx.upload(&data.0)?,
                ctx.upload(&data.1)?,
                ctx.device_scalar(7.0)?,
                ctx.device_scalar(7.0_f32)?,
            ))
        };
        let state = |ctx: &Context,
                     x: &Buffer<f64>,
                     s: &DeviceScalar<f64>,
                     t: &DeviceScalar<f32>|
         -> Result<Vec<Scalar>> {
            let scalars = [ctx.download_scalar(s)?.into(), ctx.download_scalar(t)?.into()];
            Ok(ctx.download(x)?.into_iter().map(Scalar::from).chain(scalars).collect())
        };

        let (ctx, (x, y, s, t)) = (trial.ctx, upload(trial.ctx)?);
        let variables: [Variable; 4] = [x.clone().into(), y.into(), s.clone().into(), t.clone().into()];
        let arguments = &variables.each_ref().map(Argument::Array);
        let least = ctx.start_script(&reduce, arguments)?;
        ctx.run_script(&step, arguments)?;
        let found = [ctx.run_script(&update, arguments)?, least.wait()?, state(ctx, &x, &s, &t)?].concat();

        let (ctx, (x, y, s, t)) = (trial.reference, upload(trial.reference)?);
        let least = ctx.run((dot(&x, &x).store(&s), min(&x), norm(&y).store(&t)))?;
        ctx.run(together((s.set(convert::<f64, _, _>(&t) / (&s + 1.0)), t.set(-&t))))?;
        let largest = ctx.run((x.set(&x * &s + convert(&y * &t)), max(&x)))?;
        expect_scalars(&found, &[vec![largest.into(), least.into()], state(ctx, &x, &s, &t)?].concat())?;
    }
    Ok(())
}

/// A script and the same formula in Rust have one source, which holds their arithmetic.
fn source(trial: &mut Trial<'_>) -> Check {
    let (ctx, x) = (trial.ctx, trial.ctx.upload(&[4.0_f32])?);
    let (script, variable) = (Script::new("f32 *x", "x = sqrt(x) - x")?, Variable::from(x.clone()));
    let source = ctx.script_source(&script, &[Argument::Array(&variable)])?;
    ensure(source.contains("v1 = sqrt_f32(v0)") && source.contains("v2 = sub_f32(v1, v0)"), &source)?;
    // A kernel is named after the call that made it.
    ensure_eq(
        "the formula's source",
        ctx.source(x.set(sqrt(&x) - &x))?,
        source.replace("devmath_0_script", "devmath_0_run"),
    )?;
    ensure_eq("x", ctx.download(&x)?, vec![4.0])
}

fn add_script<T: Sample>(cases: &mut Cases, name: &str, statements: &'static str, twin: Twin<T>) {
    // Without f64 an f32 sum has other bits, so all of them count as needing it.
    cases.add_for::<f64>("script", &format!("{name}-{}", T::DTYPE), move |trial| {
        let script = Script::new(&"T *a, T *b, T *c, T s, mask m".replace('T', T::DTYPE.name()), statements)?;
        // Once a script has been prepared, `host` no longer interprets it.
        for prepares in [false, true] {
            for len in trial.some_lengths() {
                let sums = if len.is_multiple_of(2) { Sums::Ordered } else { Sums::Exact };
                trial.trying(format_args!("length {len}, {sums:?}, prepared: {prepares}"));
                compare(trial, &script, twin, len, sums, prepares)?;
            }
        }
        Ok(())
    });
}

fn compare<T: Sample>(
    trial: &mut Trial<'_>,
    script: &Script,
    twin: Twin<T>,
    len: usize,
    sums: Sums,
    prepares: bool,
) -> Check {
    let (indices, short) = MaskKind::Duplicates.draw(&mut trial.rng, len);
    let mut arrays = Array::<T>::several(trial, &[len, len, short], Values::Ordinary, Placement::Unaligned)?;
    let (s, mask) = (T::ordinary(&mut trial.rng), trial.ctx.mask(&indices, short)?);
    let variables = arrays.iter().map(|array| array.buffer.clone().into()).collect::<Vec<Variable>>();
    let arguments =
        variables.iter().map(Argument::Array).chain([Argument::Value(s.into()), Argument::Mask(&mask)]);
    let (ctx, arguments) = (trial.ctx.with_sums(sums), arguments.collect::<Vec<_>>());
    if prepares {
        ctx.prepare_script(script, &arguments)?;
    }
    let found = ctx.run_script(script, &arguments)?;

    let reference = trial.reference.with_sums(sums);
    let twins = arrays.iter().map(|array| reference.upload(array.expected())).collect::<Result<Vec<_>>>()?;
    let expected = twin(&reference, [&twins[0], &twins[1], &twins[2]], s, &reference.mask(&indices, short)?)?;
    for (array, twin) in arrays.iter_mut().zip(&twins) {
        reference.download(twin)?.into_iter().enumerate().for_each(|(i, value)| array.expect(i, value));
    }
    Array::verify_all(&arrays, trial.ctx)?;
    expect_scalars(&found, &expected)
}
