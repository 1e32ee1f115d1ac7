//! The C of the math functions, which `devmath-generate` writes from [`devmath_hal::math`].

use std::collections::HashSet;

/// The functions. In C, each name has `devmath_` before it.
#[rustfmt::skip]
pub const NAMES: &[&str] = &[
    "exp_f32", "log_f32", "pow_f32", "sin_f32", "cos_f32", "tan_f32", "asin_f32", "acos_f32", "atan2_f32",
    "tanh_f32", "cbrt_f32", "floor_f32", "ceil_f32", "copysign_f32", "fma_f32",
    "exp_f64", "log_f64", "pow_f64", "sin_f64", "cos_f64", "tan_f64", "asin_f64", "acos_f64", "atan2_f64",
    "tanh_f64", "cbrt_f64", "floor_f64", "ceil_f64", "copysign_f64", "fma_f64",
];

const SUPPORT: &str = concat!(
    include_str!("../kernels/math/software_fma.h"),
    "\n",
    include_str!("../kernels/math/entries.h"),
    "\n",
    include_str!("../kernels/math/vector_entries.h"),
);

/// Defines these of [`NAMES`] and no others. It goes after `arithmetic.h`, and is empty if they are.
///
/// Their order and repetitions make no difference. Those in `f64` are left out on a device without it.
pub fn text(names: &[&str]) -> String {
    debug_assert!(names.iter().all(|name| NAMES.contains(name)), "{names:?} are not all math functions");
    if names.is_empty() {
        return String::new();
    }
    let entries = Vec::from_iter(names.iter().map(|name| format!("devmath_{name}")));
    let single = needed(include_str!("../kernels/math/f32.h"), &entries);
    let double = needed(include_str!("../kernels/math/f64.h"), &entries);
    format!("\n{SUPPORT}\n{single}\n#if HAS_F64\n{double}\n#endif\n")
}

/// Whether a source holds a function that is slow without the FMA instruction.
pub fn uses_fma(source: &str) -> bool {
    ["DEVMATH_FMA_f32(", "DEVMATH_FMA_f64("].iter().any(|call| source.contains(call))
}

/// The paragraphs that the entries need. Each starts with a comment that names it, and uses only earlier ones.
fn needed(file: &str, entries: &[String]) -> String {
    let mut wanted: HashSet<&str> = entries.iter().map(String::as_str).collect();
    let mut kept = Vec::new();
    for paragraph in file.rsplit("\n// ") {
        if let Some((name, code)) = paragraph.split_once('\n')
            && wanted.contains(name.trim_end())
        {
            wanted.extend(code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
            kept.push(code);
        }
    }
    kept.into_iter().rev().collect()
}
