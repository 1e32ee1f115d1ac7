//! All that depends on the instruction set. No other code tells the sets apart, so a new one is described here.
//! Those that stream share the loops of `streaming`, which are AVX2's.

pub mod bytes;
pub mod floats;

use devmath_hal::InstructionSet;

/// An instruction set as a type.
pub trait Simd {
    const NAME: &str;
    /// What the C compiler is told. Naming the instructions lets CPUs of several kinds share a cache, and
    /// `loops/c.h` says why some are ruled out.
    const C_OPTIONS: &[&str];
    /// Whether long outputs take the stores of [`streaming`](crate::streaming), which need AVX2.
    const STREAMS: bool;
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

/// Evaluates an expression with a type alias set to the [`Simd`] of an instruction set.
///
/// A function after `where` is compiled for each set, with all that is inlined into it. A closure would not do:
/// only a function's own parameters tell the compiler that a loop's stores leave them alone.
macro_rules! with_simd {
    ($instructions:expr, $alias:ident => $body:expr $(, where $function:item)?) => {
        match $instructions {
            devmath_hal::InstructionSet::Baseline => {
                #[allow(dead_code, reason = "some uses need only the function")]
                type $alias = $crate::simd::Baseline;
                $($function)?
                $body
            }
            #[cfg(target_arch = "x86_64")]
            devmath_hal::InstructionSet::Avx2 => {
                #[allow(dead_code, reason = "some uses need only the function")]
                type $alias = $crate::simd::Avx2;
                $(#[target_feature(enable = "avx2,fma")] $function)?
                $body
            }
        }
    };
}
pub(crate) use with_simd;

/// The sets that this CPU has, narrowest first.
pub fn available() -> impl Iterator<Item = InstructionSet> + Clone {
    let sets = [
        (InstructionSet::Baseline, true),
        #[cfg(target_arch = "x86_64")]
        (InstructionSet::Avx2, is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")),
    ];
    sets.into_iter().filter_map(|(set, is_there)| is_there.then_some(set))
}

/// What to add to [`Simd::C_OPTIONS`] for a source. Each list is tried in turn, until the source compiles.
pub fn c_attempts(instructions: InstructionSet, source: &str) -> Vec<Vec<&'static str>> {
    if devmath_codegen::math::uses_fma(source) { c_attempts_with_fma(instructions) } else { vec![vec![]] }
}

/// The attempts for a source with math functions. They depend on the CPU, so a compiler's identity must hold them.
///
/// The first has the widest vectors, since these functions are bound by arithmetic and not by memory. It fails where
/// gcc 12 fuses a product unasked, as `loops/c.h` arranges. Only its vectoriser does that, so the second goes without.
pub fn c_attempts_with_fma(instructions: InstructionSet) -> Vec<Vec<&'static str>> {
    match instructions {
        InstructionSet::Baseline => vec![vec![]],
        #[cfg(target_arch = "x86_64")]
        InstructionSet::Avx2 => {
            let fma = ["-mfma", "-DDEVMATH_WITH_FMA"];
            let has_avx512 = is_x86_feature_detected!("avx512vl")
                && is_x86_feature_detected!("avx512dq")
                && is_x86_feature_detected!("avx512bw");
            let avx512 = ["-mavx512f", "-mavx512vl", "-mavx512dq", "-mavx512bw", "-mprefer-vector-width=512"];
            let widest: &[&str] = if has_avx512 { &avx512 } else { &[] };
            // Interleaving an unrolled loop's long chains makes `pow` a sixth faster.
            let interleaved = ["-fschedule-insns", "-fsched-pressure"];
            vec![[&fma, widest, &interleaved].concat(), [&fma[..], &["-fno-tree-vectorize"]].concat()]
        }
    }
}
