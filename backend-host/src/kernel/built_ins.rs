//! The functions that CUDA and OpenCL C both have for any type. On a CPU they are the C library's.

const OF_ONE: &[&str] = &[
    "acos", "acosh", "asin", "asinh", "atan", "atanh", "cbrt", "ceil", "cos", "cosh", "erf", "erfc", "exp",
    "exp10", "exp2", "expm1", "floor", "lgamma", "log", "log10", "log1p", "log2", "rint", "round", "sin",
    "sinh", "tan", "tanh", "tgamma", "trunc",
];
const OF_TWO: &[&str] = &["atan2", "fdim", "fmax", "fmin", "fmod", "hypot", "nextafter", "pow", "remainder"];

pub fn needs_math_library(name: &str) -> bool {
    [OF_ONE, OF_TWO, &["fma", "ldexp"]].iter().any(|names| names.contains(&name))
}

/// A macro with this name, if it is one of those functions.
pub fn definition(name: &str) -> Option<String> {
    let by_type = |list: &str, typed: &str| {
        format!("({list}) _Generic({typed}, float: __builtin_{name}f, default: __builtin_{name})({list})")
    };
    let picking = |comparison: &str| {
        let (x, y) = (format!("devmath_{name}_x"), format!("devmath_{name}_y"));
        format!(
            "(x, y) ({{ const __auto_type {x} = (x); const __auto_type {y} = (y); {y} {comparison} {x} ? {y} : {x}; }})"
        )
    };
    let rest = match name {
        "min" => picking("<"),
        "max" => picking(">"),
        "abs" => "(x) _Generic((x) + 0, int: __builtin_abs, float: __builtin_fabsf, double: __builtin_fabs, \
                  default: __builtin_llabs)(x)"
            .into(),
        "rsqrt" => "(x) (1 / _Generic((x), float: __builtin_sqrtf, default: __builtin_sqrt)(x))".into(),
        "isnan" | "isinf" | "isfinite" | "signbit" => format!("(x) (__builtin_{name}(x) != 0)"),
        "fma" => by_type("x, y, z", "(x) + (y) + (z)"),
        "ldexp" => by_type("x, y", "(x)"),
        _ if OF_ONE.contains(&name) || ["sqrt", "fabs"].contains(&name) => by_type("x", "(x)"),
        _ if OF_TWO.contains(&name) || name == "copysign" => by_type("x, y", "(x) + (y)"),
        _ => return None,
    };
    Some(format!("#define {name}{rest}\n"))
}
