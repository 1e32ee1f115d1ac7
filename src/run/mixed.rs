//! Runs of one store whose types are known only at run time, and so have no compiled loop.

use devmath_hal::{DType, HostLoop, ProgramBuilder, UnaryOp};

use super::{Call, Job};
use crate::buffer::View;
use crate::formula::Bindings;
use crate::formula::statement::Pass;
use crate::plan::{Form, Mixed};
use crate::reduce::Summing;
use crate::{Context, Result};

impl<I, S> Mixed<I, S> {
    fn map<J, T>(self, mut input: impl FnMut(I) -> J, scalar: impl FnOnce(S) -> T) -> Mixed<J, T> {
        match self {
            Self::Fill(value) => Mixed::Fill(scalar(value)),
            Self::Copy(x) => Mixed::Copy(input(x)),
            Self::Root(x) => Mixed::Root(input(x)),
            Self::Binary(op, x, y) => Mixed::Binary(op, input(x), input(y)),
        }
    }
}

/// The output's type, and the operation with its operands' numbers. The output is operand 0.
struct Bound(DType, Mixed<usize, ()>);

impl Pass for Bound {
    fn host_loop(&self) -> Option<&dyn HostLoop> {
        None
    }

    fn lower(&self, builder: &mut ProgramBuilder, _: Summing) -> Result<()> {
        let mut converted = |operand| builder.load(operand).and_then(|x| builder.convert(x, self.0));
        let result = match self.1 {
            Mixed::Fill(()) => builder.scalar(0)?,
            Mixed::Copy(x) => converted(x)?,
            Mixed::Root(x) => {
                let root = builder.load(x).and_then(|x| builder.unary(UnaryOp::Sqrt, x))?;
                builder.convert(root, self.0)?
            }
            Mixed::Binary(op, x, y) => {
                let (x, y) = (converted(x)?, converted(y)?);
                builder.binary(op, x, y)?
            }
        };
        builder.store(0, result)
    }

    fn split(&self, visit: &mut dyn FnMut(&dyn Pass) -> Result<()>) -> Result<()> {
        visit(self)
    }
}

impl Context {
    /// Sets `output`. The rules of a run apply.
    pub(crate) fn run_mixed(&self, call: Call<'_>, output: &View, value: Mixed<&View>) -> Result<()> {
        let mut bindings = Bindings::new();
        bindings.begin_statement();
        let written = bindings.operand(output, None);
        bindings.write(written);
        let numbered = value.map(|input| bindings.operand(input, None), |scalar| scalar);
        let pass =
            &Bound(output.dtype, numbered.map(|operand| operand, |scalar| _ = bindings.scalar(scalar)));
        let form = Form::Mixed(output.dtype, value.map(|input| input.dtype, drop));
        self.execute(call, &Job { form, reductions: 0, bindings: &bindings, pass }, &[], None, &mut [])
            .map(drop)
    }
}
