//! The choices in which CPUs with the same instructions differ. None changes a result.

use std::ops::Range;

use crate::lookahead::Reach;

/// A thread's bytes for which going backward finds a good part of them in a nearer cache than going forward would.
const BACKWARD_BYTES: Range<usize> = 48 << 10..6 << 20;

pub struct Tuning {
    /// A thread's bytes for which a loop may go backward.
    pub backward_bytes: Range<usize>,
    /// Whether long loops and copies are woven.
    pub weaves: bool,
    /// Whether kernels, and loops that do little but store, use all of AVX-512.
    pub has_wide_stores: bool,
    /// Whether the first cache can wait for a hundred lines at once, so that a long transpose with AVX-512 is best prefetched
    /// straight into it.
    pub prefetches_deeply: bool,
    /// How a long exact sum prefetches, unless it is woven.
    pub exact_reach: Reach,
}

impl Tuning {
    /// For a CPU that has not been timed.
    const PLAIN: Self = Self {
        backward_bytes: 0..0,
        weaves: false,
        has_wide_stores: false,
        prefetches_deeply: false,
        exact_reach: Reach::Far,
    };

    /// Its prefetchers start afresh on each page anyway, so a jump costs them nothing. From the second cache, wide stores are
    /// a tenth slower than AVX2's.
    const INTEL: Self = Self { backward_bytes: BACKWARD_BYTES, weaves: true, ..Self::PLAIN };

    /// Weaving would lose a tenth, and on Zen 5 up to a fifth. Zen 4 is of the same family.
    const ZEN_3: Self = Self { backward_bytes: BACKWARD_BYTES, exact_reach: Reach::Passing, ..Self::PLAIN };

    const ZEN_5: Self = Self {
        has_wide_stores: true,
        prefetches_deeply: true,
        exact_reach: Reach::Throughout,
        ..Self::ZEN_3
    };

    /// For each choice, one that [`PLAIN`](Self::PLAIN) lacks, on any CPU and at any size. It is for tests.
    pub const EVERYTHING: Self = Self {
        backward_bytes: 0..usize::MAX,
        weaves: true,
        has_wide_stores: true,
        prefetches_deeply: true,
        exact_reach: Reach::Throughout,
    };

    pub fn of_this_cpu() -> Self {
        match maker_and_family() {
            ([b'G', b'e', b'n', b'u'], _) => Self::INTEL,
            ([b'A', b'u', b't', b'h'], 0x19) => Self::ZEN_3,
            ([b'A', b'u', b't', b'h'], 0x1a..) => Self::ZEN_5,
            _ => Self::PLAIN,
        }
    }
}

/// The start of the maker's name, and the number of the family.
#[cfg(target_arch = "x86_64")]
fn maker_and_family() -> ([u8; 4], u32) {
    use std::arch::x86_64::__cpuid;
    let version = __cpuid(1).eax;
    (__cpuid(0).ebx.to_le_bytes(), (version >> 8 & 0xf) + (version >> 20 & 0xff))
}

#[cfg(not(target_arch = "x86_64"))]
fn maker_and_family() -> ([u8; 4], u32) {
    Default::default()
}
