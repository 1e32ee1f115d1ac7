//! What every backend puts before a user's kernel, and how it explains the compiler's refusal.

use devmath_hal::{Error, ErrorKind, KernelText, SHARED_LIMIT_FILE, UserKernel};

use crate::math;

const ATOMICS: [&str; 5] = ["add", "min", "max", "or", "cas"];

/// The definitions that follow `arithmetic.h` and the dialect's own. `atomics` defines `devmath_atomic_add_i32` and
/// its kin.
///
/// A function is given its plain name only if the source uses that name and has no such function or macro itself.
/// The name is a macro with brackets, so a variable may still have it.
pub fn definitions(text: &KernelText, atomics: &str, shared_bytes: usize) -> String {
    let names = || text.outside_names.iter().map(String::as_str);
    let functions: Vec<&str> = names().filter(|name| math::NAMES.contains(name)).collect();
    let mut definitions = math::text(&functions);
    if names().any(is_atomic) {
        definitions += atomics;
    }
    for name in functions.into_iter().chain(names().filter(|name| is_atomic(name))) {
        let list = match &name[..name.len() - "_f64".len()] {
            "fma" | "atomic_cas" => "a, b, c",
            "pow" | "atan2" | "copysign" => "a, b",
            _ if is_atomic(name) => "a, b",
            _ => "a",
        };
        definitions += &format!("#define {name}({list}) devmath_{name}({list})\n");
    }
    definitions
        + &format!("#define DEVMATH_SHARED_BYTES {shared_bytes}\n")
        + include_str!("../kernels/user.h")
}

fn is_atomic(name: &str) -> bool {
    let parts = name.strip_prefix("atomic_").and_then(|rest| rest.split_once('_'));
    parts.is_some_and(|(operation, dtype)| ATOMICS.contains(&operation) && ["i32", "i64"].contains(&dtype))
}

pub fn block_size([x, y, z]: [usize; 3]) -> String {
    format!("#define BLOCK_SIZE_X {x}\n#define BLOCK_SIZE_Y {y}\n#define BLOCK_SIZE_Z {z}\n")
}

/// Puts the first line that the compiler complains of in front of its log, since not all compilers show it.
pub fn explain(kernel: &UserKernel, shared_bytes: usize, error: Error) -> Error {
    let (log, source) = (error.to_string(), kernel.parts().concat());
    // An error inside one of our macros or functions is followed by a note of the user's line.
    let messages = log.lines().skip_while(|message| !message.contains("error"));
    for message in messages.filter(|_| error.kind() == ErrorKind::Compile) {
        if message.contains(SHARED_LIMIT_FILE) && message.contains("error") {
            let message = format!(
                "its SHARED variables take more than the device's limit of {shared_bytes} bytes for a block"
            );
            return Error::new(ErrorKind::LimitExceeded, message);
        }
        let quoted = line_number(message, &kernel.text().file)
            .and_then(|number| Some((number, source.lines().nth(number.checked_sub(1)?)?.trim())));
        if let Some((number, line)) = quoted {
            return Error::new(
                ErrorKind::Compile,
                format_args!("line {number} does not compile: {line}\n{log}"),
            );
        }
    }
    error
}

/// NVRTC writes file(3), and the others file:3.
fn line_number(message: &str, file: &str) -> Option<usize> {
    message.split_once(file)?.1.get(1..)?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
