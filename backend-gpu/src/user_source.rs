//! The part of a module that is a user's kernel.

use devmath_codegen::user;
use devmath_hal::{Form, Parameter, UserKernel};

use crate::{Dialect, Target};

/// The user's source under a head that every dialect compiles. It goes after `arithmetic.h`.
pub fn text(target: Target, kernel: &UserKernel, block: [usize; 3], function: &str) -> String {
    let (mut parameters, mut arrays) = (String::new(), String::new());
    for (name, parameter) in kernel.parameters() {
        match parameter {
            Parameter::Value(dtype) => parameters += &format!(", {dtype} {name}"),
            pointer => {
                parameters +=
                    &format!(", GLOBAL char *devmath_{name}_memory, const i64 devmath_{name}_offset");
                arrays += &format!(
                    " GLOBAL {pointer}{name} = (GLOBAL {pointer})(devmath_{name}_memory + devmath_{name}_offset);"
                );
            }
        }
    }
    let atomics = match target.dialect {
        Dialect::Cuda => include_str!("../kernels/user_atomics_cuda.h"),
        Dialect::OpenCl => include_str!("../kernels/user_atomics_opencl.h"),
    };
    let (text, threads) = (kernel.text(), block.iter().product::<usize>());
    let guard = if text.form == Form::Points { " if (!INSIDE) return;" } else { "" };
    [
        &user::block_size(block),
        &format!("#define DEVMATH_RANK {}\n", kernel.usage().rank),
        include_str!("../kernels/user.h"),
        &user::definitions(text, atomics, target.shared_bytes),
        &text.before,
        &format!(
            "KERNEL({threads}) {function}(DEVMATH_PARAMETERS{parameters}) {{ DEVMATH_PROLOGUE{arrays}{guard}"
        ),
        &text.after,
    ]
    .concat()
}
