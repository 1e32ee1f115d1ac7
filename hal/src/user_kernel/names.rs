//! The names that mean something to C or to the dialect.

use crate::DType;

/// Words that can stand before a name or a bracket, and declare nothing.
pub const STATEMENT_WORDS: &[&str] = &[
    "break", "case", "continue", "default", "do", "else", "for", "goto", "if", "return", "sizeof", "switch",
    "while", "_Pragma",
];

const TYPE_WORDS: &[&str] = &[
    "auto", "bool", "char", "const", "double", "enum", "extern", "float", "inline", "int", "long",
    "register", "restrict", "short", "signed", "static", "struct", "typedef", "u32", "u64", "union",
    "unsigned", "void", "volatile",
];

/// What the text before a kernel defines, beside the reserved names.
const PRELUDE: &[&str] =
    &["CONSTANT", "FUNCTION", "HAS_F64", "IM", "IN_ORDER", "IN_SHARED", "RE", "SHARED", "WIDEN_F32_DIVISION"];

pub const THREAD_NAMES: &[&str] = &["THREAD", "THREAD_X", "THREAD_Y", "THREAD_Z"];
pub const POINT_NAMES: &[&str] = &["INSIDE", "POINT_X", "POINT_Y", "POINT_Z"];

pub fn element_type(name: &str) -> Option<DType> {
    DType::ALL.iter().copied().find(|dtype| dtype.name() == name)
}

/// Whether the text that is put around a kernel relies on this name, so that no macro may have it.
pub fn is_reserved(name: &str) -> bool {
    match ["_X", "_Y", "_Z"].iter().find_map(|axis| name.strip_suffix(axis)) {
        Some(stem) => ["POINT", "EXTENT", "THREAD", "BLOCK", "BLOCK_SIZE"].contains(&stem),
        None => ["KERNEL", "GLOBAL", "INSIDE", "THREAD", "BARRIER"].contains(&name),
    }
}

/// Whether only a device's compiler knows what macro this is, if any.
pub fn depends_on_device(name: &str) -> bool {
    let prefixes = ["__", "cl_", "CL_", "DEVMATH_"];
    is_reserved(name) || PRELUDE.contains(&name) || prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether a constant may not have this name. `x` and `y` are the parts of a complex number.
pub fn is_taken(name: &str) -> bool {
    [STATEMENT_WORDS, TYPE_WORDS, &["defined", "EACH_THREAD", "PRIVATE", "x", "y"]]
        .iter()
        .any(|list| list.contains(&name))
        || element_type(name).is_some()
        || depends_on_device(name)
        || name.starts_with("devmath_")
}
