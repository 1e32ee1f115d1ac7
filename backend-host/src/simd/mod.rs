//! All that depends on the instruction set. No other code tells the sets apart, so a new one is described here.
//! Those that stream share the loops of `streaming`, which are AVX2's.

pub mod bytes;
pub mod floats;

use devmath_hal::{Error, ErrorKind, InstructionSet, Result};

/// An instruction set as a type.
pub trait Simd {
    const NAME: &str;
    /// What the C compiler is told. Naming the instructions lets CPUs of several kinds share a cache, and
    /// `loops/c.h` says why some are ruled out.
    const C_OPTIONS: &[&str];
    /// Whether long outputs take the stores of [`streaming`](crate::streaming), which need AVX2.
    const STREAMS: bool;
    /// Whether each formula gets vector loops for it. They are most of a build's time, and few CPUs lack AVX2.
    const HAS_FORMULAS: bool = true;
    /// The register of exact sums.
    type Floats: floats::FloatVector;
    /// The register of transposed copies.
    type Bytes: bytes::Vector;
}

pub struct Baseline;

impl Simd for Baseline {
    const NAME: &str = "baseline SIMD";
    const C_OPTIONS: &[&str] = if cfg!(target_arch = "x86_64") { &["-mno-avx"] } else { &[] };
    const STREAMS: bool = false;
    const HAS_FORMULAS: bool = !cfg!(target_arch = "x86_64");
    type Floats = u64;
    type Bytes = bytes::Baseline;
}

#[cfg(target_arch = "x86_64")]
pub struct Avx2;

#[cfg(target_arch = "x86_64")]
impl Simd for Avx2 {
    const NAME: &str = "AVX2";
    const C_OPTIONS: &[&str] = &["-mavx2", "-mno-fma", "-mno-avx512f"];
    const STREAMS: bool = true;
    type Floats = floats::Avx2;
    type Bytes = std::arch::x86_64::__m256i;
}

#[cfg(target_arch = "x86_64")]
pub struct Avx512;

#[cfg(target_arch = "x86_64")]
impl Simd for Avx512 {
    const NAME: &str = "AVX-512";
    /// [`c_attempts`] adds the rest, since they let gcc fuse products.
    const C_OPTIONS: &[&str] = Avx2::C_OPTIONS;
    const STREAMS: bool = true;
    type Floats = floats::Avx512;
    type Bytes = std::arch::x86_64::__m512i;
}

/// Evaluates an expression with a type alias set to the [`Simd`] of an instruction set.
///
/// A function after `where` is compiled for each set, with all that is inlined into it. A closure would not do:
/// only a function's own parameters tell the compiler that a loop's stores leave them alone.
///
/// With `narrowed:` in front, AVX-512 takes AVX2's. That is for loops which the compiler would give gathers and scatters,
/// since those are several times slower than the loads and stores that they replace.
macro_rules! with_simd {
    (@arm $set:ident $(with $features:literal)?, $alias:ident => $body:expr) => {{
        type $alias = $crate::simd::$set;
        $body
    }};
    (@arm $set:ident $(with $features:literal)?, $alias:ident => $body:expr, where $function:item) => {{
        #[allow(dead_code, reason = "some uses need only the function")]
        type $alias = $crate::simd::$set;
        $(#[target_feature(enable = $features)])?
        $function
        $body
    }};
    (narrowed: $instructions:expr, $($rest:tt)*) => {
        match $instructions {
            devmath_hal::InstructionSet::Baseline => $crate::simd::with_simd!(@arm Baseline, $($rest)*),
            #[cfg(target_arch = "x86_64")]
            devmath_hal::InstructionSet::Avx2 | devmath_hal::InstructionSet::Avx512 { .. } => {
                $crate::simd::with_simd!(@arm Avx2 with "avx2,fma", $($rest)*)
            }
        }
    };
    ($instructions:expr, $($rest:tt)*) => {
        match $instructions {
            devmath_hal::InstructionSet::Baseline => $crate::simd::with_simd!(@arm Baseline, $($rest)*),
            #[cfg(target_arch = "x86_64")]
            devmath_hal::InstructionSet::Avx2 => $crate::simd::with_simd!(@arm Avx2 with "avx2,fma", $($rest)*),
            #[cfg(target_arch = "x86_64")]
            devmath_hal::InstructionSet::Avx512 { .. } => {
                $crate::simd::with_simd!(@arm Avx512 with "avx2,fma,avx512f,avx512vl,avx512dq,avx512bw", $($rest)*)
            }
        }
    };
}
pub(crate) use with_simd;

/// The vectors of a transposed copy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vectors {
    Of(InstructionSet),
    #[cfg(target_arch = "x86_64")]
    Zen5,
}

impl Vectors {
    /// For a copy that is too large for the caches.
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "it is about AVX-512"))]
    pub fn for_streaming(instructions: InstructionSet, prefetches_deeply: bool) -> Self {
        match instructions {
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 { .. } if prefetches_deeply && bytes::Zen5::is_available() => Self::Zen5,
            other => Self::Of(other),
        }
    }

    /// Those that zip and move cells in place of these.
    pub fn narrowed(self) -> Self {
        match self {
            Self::Of(instructions) => Self::Of(narrowed(instructions)),
            #[cfg(target_arch = "x86_64")]
            Self::Zen5 => Self::Of(InstructionSet::Avx2),
        }
    }
}

/// Evaluates an expression with a type alias set to the [`Vector`](bytes::Vector) of some [`Vectors`].
macro_rules! with_vector {
    ($vectors:expr, $alias:ident => $body:expr) => {
        match $vectors {
            $crate::simd::Vectors::Of(instructions) => $crate::simd::with_simd!(instructions, S => {
                type $alias = <S as $crate::simd::Simd>::Bytes;
                $body
            }),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Vectors::Zen5 => {
                type $alias = $crate::simd::bytes::Zen5;
                $body
            }
        }
    };
}
pub(crate) use with_vector;

/// The set for a loop that does little but store.
#[inline]
pub fn for_stores(instructions: InstructionSet) -> InstructionSet {
    match instructions {
        #[cfg(target_arch = "x86_64")]
        InstructionSet::Avx512 { has_wide_stores: false } => InstructionSet::Avx2,
        other => other,
    }
}

/// The set that `narrowed:` stands for in [`with_simd`].
#[inline]
pub fn narrowed(instructions: InstructionSet) -> InstructionSet {
    match instructions {
        #[cfg(target_arch = "x86_64")]
        InstructionSet::Avx512 { .. } => InstructionSet::Avx2,
        other => other,
    }
}

/// The sets that this CPU has, narrowest first.
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "it is about AVX-512"))]
pub fn available(has_wide_stores: bool) -> impl Iterator<Item = InstructionSet> + Clone {
    #[cfg(target_arch = "x86_64")]
    let has_avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    let sets = [
        (InstructionSet::Baseline, true),
        #[cfg(target_arch = "x86_64")]
        (InstructionSet::Avx2, has_avx2),
        #[cfg(target_arch = "x86_64")]
        (
            InstructionSet::Avx512 { has_wide_stores },
            has_avx2
                && is_x86_feature_detected!("avx512vl")
                && is_x86_feature_detected!("avx512dq")
                && is_x86_feature_detected!("avx512bw"),
        ),
    ];
    sets.into_iter().filter_map(|(set, is_there)| is_there.then_some(set))
}

/// The widest set that this CPU has, among the first `most` and those that `DEVMATH_SIMD` allows.
pub fn choose(most: usize, has_wide_stores: bool) -> Result<InstructionSet> {
    let setting = std::env::var_os("DEVMATH_SIMD").unwrap_or_default();
    let allowed = match setting.to_string_lossy().trim().to_lowercase().replace(['-', '_'], "").as_str() {
        "baseline" | "sse2" => 1,
        "avx2" => 2,
        "" | "auto" | "avx512" | "neon" => usize::MAX,
        _ => {
            let message = format!("DEVMATH_SIMD is {setting:?}, but must be baseline, avx2, avx512 or auto");
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
    };
    Ok(available(has_wide_stores).take(most.min(allowed)).last().unwrap_or(InstructionSet::Baseline))
}

#[cfg(target_arch = "x86_64")]
const FMA: [&str; 2] = ["-mfma", "-DDEVMATH_WITH_FMA"];
#[cfg(target_arch = "x86_64")]
const AVX512: [&str; 5] =
    ["-mavx512f", "-mavx512vl", "-mavx512dq", "-mavx512bw", "-mprefer-vector-width=512"];

/// What to add to [`Simd::C_OPTIONS`] for a source. Each list is tried in turn, until the source compiles.
pub fn c_attempts(instructions: InstructionSet, source: &str) -> Vec<Vec<&'static str>> {
    match instructions {
        _ if devmath_codegen::math::uses_fma(source) => c_attempts_with_fma(instructions),
        // The first fails where gcc 12 fuses a product unasked, as `loops/c.h` arranges.
        #[cfg(target_arch = "x86_64")]
        InstructionSet::Avx512 { .. } => vec![[&FMA[..], &AVX512].concat(), vec![]],
        _ => vec![vec![]],
    }
}

/// The attempts for a source with math functions, which needs FMA. Only gcc's vectoriser fuses a product unasked, so the
/// second goes without.
pub fn c_attempts_with_fma(instructions: InstructionSet) -> Vec<Vec<&'static str>> {
    match instructions {
        InstructionSet::Baseline => vec![vec![]],
        #[cfg(target_arch = "x86_64")]
        InstructionSet::Avx2 | InstructionSet::Avx512 { .. } => {
            let widest: &[&str] =
                if matches!(instructions, InstructionSet::Avx512 { .. }) { &AVX512 } else { &[] };
            // Interleaving an unrolled loop's long chains makes `pow` a sixth faster.
            let interleaved = ["-fschedule-insns", "-fsched-pressure"];
            vec![[&FMA, widest, &interleaved].concat(), [&FMA[..], &["-fno-tree-vectorize"]].concat()]
        }
    }
}
