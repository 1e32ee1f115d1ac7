//! Random layouts through every method, checked against index arithmetic.

mod gaps;
mod names;
mod sides;
mod watched;

use std::any::type_name;
use std::collections::BTreeSet;
use std::num::NonZero;

use devmath_hal::{Axis, Backend, InstructionSet, MAX_RANK, Memory, Transpose};
use fastrand::Rng;

use self::names::method_name;
use self::sides::{Side, expect_copy};
use self::watched::{WatchedLane, WatchedXeon, WatchedZen3, WatchedZen5};
use super::boxes::BOX_BYTES;
use super::flows::Flows;
use super::lines::{LINE, PAGE};
use super::matrix::Plan;
use super::tiling::{LineTuning, MAX_CARRIED_ROWS, MAX_TALL_ROWS, RUN_BYTES, Route};
use super::zip::Zip;
use super::{Means, Method, STREAM_FROM_BYTES, Tiles, line_tuning, shelved};
use crate::Host;
use crate::simd::{Simd, Vectors, with_simd, with_vector};

const SIZES: [usize; 5] = [1, 2, 4, 8, 16];

/// What turns the cells.
#[derive(Clone, Copy, Debug)]
enum Turner {
    Real(Vectors),
    WatchedLane,
    WatchedXeon,
    WatchedZen3,
    WatchedZen5,
}

impl Turner {
    /// Those that this CPU has.
    fn real() -> Vec<Self> {
        let both = |instructions| [false, true].map(|deeply| Vectors::for_streaming(instructions, deeply));
        let mut all = Vec::from_iter(crate::simd::available(true).flat_map(both));
        all.dedup();
        all.into_iter().map(Self::Real).collect()
    }

    fn line_tuning(self, tile_bytes: usize) -> Option<LineTuning> {
        let line_tuning = match self {
            Self::Real(vectors) => with_vector!(vectors, V => line_tuning::<V>),
            Self::WatchedLane => return None,
            Self::WatchedXeon => line_tuning::<WatchedXeon>,
            Self::WatchedZen3 => line_tuning::<WatchedZen3>,
            Self::WatchedZen5 => line_tuning::<WatchedZen5>,
        };
        line_tuning(tile_bytes)
    }

    fn may_zip(self) -> bool {
        if let Self::Real(vectors) = self { super::may_zip(vectors) } else { true }
    }
}

/// Which methods a copy may take.
#[derive(Clone, Copy, PartialEq)]
enum Choice {
    /// Neither boxes nor zips.
    Unboxed,
    /// Any but zips, as with SSE2.
    Unzipped,
    Planned,
    /// However slow they would be.
    Flows,
    /// The shelved route, as when memory has run out.
    Roomless,
}

/// Extents that are short, ragged, whole lines, and longer than a tile.
fn random_extents(rng: &mut Rng) -> Vec<usize> {
    let mut room = 1 << rng.u32(8..18);
    let rank = if rng.bool() { rng.usize(2..=3) } else { rng.usize(1..=MAX_RANK) };
    let mut extents: Vec<usize> = (0..rank)
        .map(|_| {
            let wanted = match rng.u8(..8) {
                0 | 1 => rng.usize(1..6),
                2 | 3 => rng.usize(6..70),
                4 => 1 << rng.u32(1..10),
                5 | 6 => 16 * rng.usize(1..24),
                _ => rng.usize(70..2500),
            };
            let extent = wanted.min(room);
            room /= extent;
            extent
        })
        .collect();
    rng.shuffle(&mut extents);
    extents
}

/// The destination has its axes in this `order`.
fn check(rng: &mut Rng, size: usize, extents: &[usize], order: &[usize], tidy: bool) -> Vec<&'static str> {
    let src = Side::new(rng, size, extents, &Vec::from_iter(0..extents.len()), tidy);
    let dst = Side::new(rng, size, extents, order, tidy);
    check_sides(rng, size, extents, dst, &src)
}

/// Copies with each kind of vector, streaming and not, and gives the names of the methods that did it.
fn check_sides(
    rng: &mut Rng,
    size: usize,
    extents: &[usize],
    mut dst: Side,
    src: &Side,
) -> Vec<&'static str> {
    let (before, expected) = (dst.bytes.clone(), expect_copy(size, extents, &dst, src));
    let axis = |k: usize| Axis { extent: extents[k], dst_stride: dst.strides[k], src_stride: src.strides[k] };
    let axes: Vec<Axis> = (0..extents.len()).map(axis).collect();

    let mut methods = Vec::new();
    let tile_bytes = 1 << rng.u32(10..20);
    // `None` stands for the turner's piped plan.
    let plans = [Some(Plan::Cached), Some(Plan::Streamed), None];
    let choices = [
        (plans[rng.usize(..3)], Choice::Planned),
        (plans[rng.usize(..3)], Choice::Unzipped),
        (None, Choice::Flows),
        (None, Choice::Roomless),
    ];
    for (plan, choice) in plans.map(|plan| (plan, Choice::Unboxed)).into_iter().chain(choices) {
        let watched = match plan {
            None => &[Turner::WatchedLane, Turner::WatchedXeon, Turner::WatchedZen3, Turner::WatchedZen5][..],
            Some(Plan::Cached) => &[Turner::WatchedLane, Turner::WatchedZen3],
            Some(_) => &[Turner::WatchedLane],
        };
        // CPUs differ in their turners, and must still draw the same cases.
        let mut cuts = rng.fork();
        for turner in Turner::real().into_iter().chain(watched.iter().copied()) {
            let Some(plan) = plan.or(turner.line_tuning(tile_bytes).map(Plan::InLines)) else {
                continue;
            };
            dst.bytes.copy_from_slice(&before);
            let to = Memory(dst.bytes.as_mut_ptr().expose_provenance()).at(dst.origin);
            let from = Memory(src.bytes.as_ptr().expose_provenance()).at(src.origin);
            let transpose = Transpose::new(to, from, size, &axes).unwrap();
            let vectors =
                if let Turner::Real(own) = turner { own } else { Vectors::Of(InstructionSet::Baseline) };
            let tables = matches!(choice, Choice::Planned | Choice::Unzipped);
            let means = Means { tables, may_zip: choice == Choice::Planned && turner.may_zip() };
            let mut tiles = Tiles::planned(&transpose, vectors, plan, means);
            if choice == Choice::Flows {
                let Some(flows) = Flows::new(&transpose).filter(|_| plan.is_for_zen()) else { continue };
                tiles.method = Method::Flows(flows.into());
            }
            let roomless = match &tiles.method {
                _ if choice != Choice::Roomless => None,
                Method::Matrix(matrix) if matches!(matrix.tiling.route, Route::Shelved { .. }) => {
                    Some(matrix)
                }
                _ => continue,
            };
            // The later share goes first, as another thread's might.
            let cut = cuts.usize(..=tiles.count());
            for share in [cut..tiles.count(), 0..cut] {
                // SAFETY: both sides lie in their own vectors, and the CPU has the instructions.
                unsafe {
                    match turner {
                        _ if let Some(matrix) = roomless => {
                            shelved::copy_without_room::<WatchedZen3>(matrix, share)
                        }
                        Turner::Real(_) => tiles.copy(share),
                        Turner::WatchedLane => tiles.copy_with::<WatchedLane>(share),
                        Turner::WatchedXeon => tiles.copy_with::<WatchedXeon>(share),
                        Turner::WatchedZen3 => tiles.copy_with::<WatchedZen3>(share),
                        Turner::WatchedZen5 => tiles.copy_with::<WatchedZen5>(share),
                    }
                }
            }
            let method = if roomless.is_some() { "without a shelf" } else { method_name(&tiles, size) };
            assert!(dst.bytes == expected, "{method}, {turner:?}, {plan:?}: {transpose:?}");
            methods.push(method);
        }
    }
    methods
}

#[test]
fn every_method_copies_the_named_elements_and_touches_nothing_else() {
    let mut rng = Rng::with_seed(1);
    for size in SIZES {
        let mut methods = BTreeSet::new();
        // Chance seldom gives rows that are several tiles long and all start alike, or whole lines as cells.
        for _ in 0..8 {
            for extents in [[17, 576], [70, 320], [1101, 64]] {
                methods.extend(check(&mut rng, size, &extents, &[1, 0], true));
            }
            for lines in [1, 2] {
                methods.extend(check(&mut rng, size, &[lines * LINE / size, 20, 70], &[0, 2, 1], true));
            }
            methods.extend(check(&mut rng, size, &[3, 101, 97], &[0, 2, 1], true));
            methods.extend(check(&mut rng, size, &[5, 13, 15, 31], &[1, 3, 0, 2], true));
        }
        // Nor ragged rows that are several tiles long and wide, in one matrix or a few, with cells that are joined or not.
        for tidy in [true, true, true, false, false, false] {
            let [rows, columns] = [64..1400, 800..1100].map(|bytes| rng.usize(bytes).div_ceil(size));
            methods.extend(check(&mut rng, size, &[rows, columns], &[1, 0], tidy));
            methods.extend(check(&mut rng, size, &[rows.min(70), columns, 2], &[1, 0, 2], tidy));
            for joined in [2, 3, 4, rng.usize(5..300).div_ceil(size).max(2)] {
                let [rows, columns] =
                    [256..700, 520..5000].map(|bytes| rng.usize(bytes).div_ceil(joined * size));
                methods.extend(check(&mut rng, size, &[joined, rows, columns], &[0, 2, 1], true));
            }
        }
        // Nor boxes that follow each other in the source, of which the last is whole, a little shorter, or a sliver.
        for (rows, spare) in [(2, 0), (3, 1), (5, 900), (11, 0), (19, 1)] {
            let columns = 9 * (BOX_BYTES / size / rows) + spare;
            methods.extend(check(&mut rng, size, &[rows, columns], &[1, 0], true));
            methods.extend(check(&mut rng, size, &[rows, 8, columns / 8 + spare], &[1, 0, 2], true));
        }
        // The destination's fastest axis is the source's slowest, and its next one the source's fastest.
        for tidy in [true, true, true, true, true, false, false, false] {
            let extents = [rng.usize(3..7), rng.usize(40..90), rng.usize(5..12), rng.usize(16..24)];
            methods.extend(check(&mut rng, size, &extents, &[3, 0, 2, 1], tidy));
        }
        // The same, where too many short axes lie between for a flow. One plan in three gives it larger boxes.
        for _ in 0..12 {
            let extents = [5, rng.usize(20..50), 8, 3, rng.usize(7..14), 16 / size + 1];
            methods.extend(check(&mut rng, size, &extents, &[5, 0, 4, 2, 1, 3], true));
        }
        // A gap in the destination cuts a turned row into several runs.
        for _ in 0..20 {
            methods.extend(check(&mut rng, size, &[3, 80 / size, 30], &[1, 2, 0], false));
        }
        // One start in two is aligned.
        for _ in 0..12 {
            for extents in [[144 / size, 512 / size], [528 / size, 1024 / size]] {
                methods.extend(check(&mut rng, size, &extents, &[1, 0], true));
            }
        }
        methods.extend(check(&mut rng, size, &[MAX_TALL_ROWS + 1, 777 / size], &[1, 0], true));
        methods.extend(check(&mut rng, size, &[LINE / size + 1, 1001], &[1, 0], true));
        // With small tiles, the last band of these rows is less than a line high. They lie too alike to be carried.
        for _ in 0..6 {
            methods.extend(check(&mut rng, size, &[7 * RUN_BYTES / size + 1, 1025], &[1, 0], true));
        }
        // Rows that lie alike in their banks, and columns that collide, with a last tile that is narrow.
        for _ in 0..8 {
            methods.extend(check(&mut rng, size, &[301 / size + 16, 1024], &[1, 0], true));
            methods.extend(check(&mut rng, size, &[2048 / size, 333 / size + 1], &[1, 0], true));
            methods.extend(check(&mut rng, size, &[2048 / size, 896 / size], &[1, 0], true));
        }
        // Rows and columns that both lie pages apart, with a last strip that takes odd rows too.
        let side = (PAGE / size).isqrt().next_power_of_two();
        methods.extend(check(&mut rng, size, &[side, PAGE / size / side, side], &[2, 1, 0], true));
        methods.extend(check(&mut rng, size, &[2 * LINE / size - 1, PAGE / size], &[1, 0], true));
        // Chains of an odd number of long rows, whose last block overlaps. Some take turns, and some break at a gap.
        for tidy in [true, true, false, false, false, false] {
            let (rows, columns) = (rng.usize(40..300) | 1, rng.usize(520..1500) / size);
            methods.extend(check(&mut rng, size, &[rows, 2100 / size], &[1, 0], tidy));
            methods.extend(check(&mut rng, size, &[5, 7, 3, columns], &[3, 1, 2, 0], tidy));
            methods.extend(check(&mut rng, size, &[19, 5, 3, columns], &[3, 0, 2, 1], tidy));
            methods.extend(check(&mut rng, size, &[33, 3, 2100 / size], &[2, 1, 0], tidy));
        }
        // A gap between rows unchains them. The shorter rows of 4-byte cells lie too alike in their pages to be carried.
        for row_bytes in [2100, 2300].repeat(20) {
            methods.extend(check(&mut rng, size, &[71, row_bytes / size], &[1, 0], false));
        }
        for extents in [[71, 777 / size], [601, 777 / size], [71, 4841 / size], [601, 4841 / size.max(4)]] {
            methods.extend(check(&mut rng, size, &extents, &[1, 0], true));
        }
        // Components that are interleaved or parted, and stacks of small matrices.
        for few in [2, 3, 5, 7, 9, 17] {
            let many = rng.usize(300..900);
            methods.extend(check(&mut rng, size, &[many, few], &[1, 0], true));
            methods.extend(check(&mut rng, size, &[few, many], &[1, 0], true));
            methods.extend(check(&mut rng, size, &[few + 14, 301 / size, 5], &[1, 0, 2], true));
            methods.extend(check(&mut rng, size, &[few, 150, 3, 2], &[1, 0, 3, 2], few > 3));
            methods.extend(check(&mut rng, size, &[2048 / size, few + 8], &[1, 0], true));
            methods.extend(check(&mut rng, size, &[few, 2048 / size, 9 + few % 8], &[2, 1, 0], true));
        }
        // The same in runs that are too short to be copied one by one, with a last box that has a sliver of each.
        for tidy in [true, true, true, true, true, true, false, false, false] {
            let (few, many) = (rng.usize(2..4), rng.usize(33..70).div_ceil(size));
            methods.extend(check(&mut rng, size, &[many, 37, 41, few], &[3, 0, 2, 1], tidy));
            methods.extend(check(&mut rng, size, &[few, many, 37, 41], &[1, 3, 0, 2], tidy));
            methods.extend(check(&mut rng, size, &[many, 41, few], &[2, 0, 1], tidy));
            methods.extend(check(&mut rng, size, &[few, many, 41], &[1, 0, 2], tidy));
            methods.extend(check(&mut rng, size, &[BOX_BYTES / size + 1, few], &[1, 0], tidy));
        }
        // Many inlets, along one axis and along two.
        methods.extend(check(&mut rng, size, &[9001 / size, 35], &[1, 0], true));
        methods.extend(check(&mut rng, size, &[14_001 / size, 4, 9], &[2, 1, 0], true));
        // Nor does it give runs that are streamed in parts, and are longer than a tile.
        for (extents, tidy) in [([33_000 / size, 3], false), ([100_003 / size, 3], true)] {
            check(&mut rng, size, &extents, &[0, 1], tidy);
        }
        for _ in 0..600 {
            let extents = random_extents(&mut rng);
            let mut order = Vec::from_iter(0..extents.len());
            let kept = usize::from(rng.u8(..4) == 0);
            rng.shuffle(&mut order[kept..]);
            let tidy = rng.bool();
            methods.extend(check(&mut rng, size, &extents, &order, tidy));
        }
        // Shelved rows whose joints are a few rows apart, and break now and then. They lie too alike in their pages to be carried.
        for tidy in [true, true, true, false, false] {
            let (turns, links) = (rng.usize(2..8), rng.usize(4..50));
            methods.extend(check(&mut rng, size, &[turns, links, 3, 4096 / size + 1], &[3, 1, 0, 2], tidy));
            methods.extend(check(&mut rng, size, &[4, 2048 / 4 / size, 900 / size + 1], &[2, 1, 0], tidy));
            methods.extend(check(&mut rng, size, &[70, 103, 5], &[2, 1, 0], tidy));
        }
        let applies = |method: &str| match method {
            "cached" | "cached, crowded" | "turned boxes" | "gathered boxes" | "roomy boxes" => size < 16,
            _ if method.starts_with("piped") => size < 16,
            _ if method.starts_with("carried") => matches!(size, 4 | 8),
            "flows of half columns" | "flows of short columns" => size < 8,
            "zipped flows" | "flows of several zipped runs" => size < 8,
            "zipped" | "zipped, in parts" | "zipped boxes" => size < 16,
            "flows that are read in" => size < 4,
            "shelved, narrow" => size < 8,
            "shelved, one line" => size == 1,
            "flows of short rows" => size < 16,
            "direct" | "direct, shifted" => size >= 4,
            // Long rows of these are streamed directly.
            "staged, shifted" => size < 16,
            _ => true,
        };
        let expected = [
            "strided",
            "strided, far",
            "short rows",
            "short rows, far",
            "short rows, streamed",
            "long rows",
            "long rows, streamed",
            "boxes of one run",
            "gathered boxes",
            "roomy boxes",
            "turned boxes",
            "moved boxes",
            "flows",
            "flows of half columns",
            "flows of short columns",
            "flows that are read in",
            "flows of short rows",
            "flows in relay",
            "flows over pages",
            "flows to several outlets",
            "flows of several zipped runs",
            "zipped flows",
            "zipped boxes",
            "zipped",
            "zipped, in parts",
            "carried",
            "carried, adjoining",
            "carried, in parts",
            "carried, several chains",
            "carried, unchained",
            "cached",
            "cached, crowded",
            "staged",
            "staged, shifted",
            "staged, chained",
            "staged, joined cells",
            "moved",
            "piped",
            "piped, with a low band",
            "shelved",
            "shelved, narrow",
            "shelved, one line",
            "shelved, with a low band",
            "shelved, ragged",
            "shelved, ragged, adjoining",
            "shelved, ragged, in bands",
            "shelved, ragged, without joints",
            "shelved, several chains",
            "without a shelf",
            "piped, ragged",
            "piped, ragged, in bands",
            "direct",
            "direct, shifted",
            "direct, wide cells",
        ];
        let missing = Vec::from_iter(
            expected.into_iter().filter(|method| applies(method) && !methods.contains(method)),
        );
        assert!(missing.is_empty(), "no case of {size} bytes was any of {missing:?}");
    }
}

/// Up to two vectors and a bit, a run meets every kind of block and of ragged end.
#[test]
fn every_number_of_components_is_zipped_both_ways_at_every_length() {
    let mut rng = Rng::with_seed(4);
    for (size, few) in [1, 2, 4, 8].into_iter().flat_map(|size| (2..=16).map(move |few| (size, few))) {
        for (many, interleaves) in (2..=70 / size).flat_map(|many| [(many, true), (many, false)]) {
            let (extents, order) = ([many, few, 2], [[0, 1, 2], [1, 0, 2]]);
            let sides = order.map(|order| Side::new(&mut rng, size, &extents, &order, true));
            let [src, mut dst] = if interleaves {
                sides
            } else {
                let [a, b] = sides;
                [b, a]
            };
            let (before, expected) = (dst.bytes.clone(), expect_copy(size, &extents, &dst, &src));
            let bytes = |side: &Side, axis: usize| side.strides[axis] * size as isize;
            let axes = [0, 1, 2].map(|k| Axis {
                extent: extents[k],
                dst_stride: bytes(&dst, k),
                src_stride: bytes(&src, k),
            });
            let zip = Zip::new(size, &axes).unwrap();
            macro_rules! check_with {
                ($vector:ty) => {{
                    dst.bytes.copy_from_slice(&before);
                    let (to, from) = (dst.bytes[dst.origin..].as_mut_ptr(), src.bytes[src.origin..].as_ptr());
                    // SAFETY: both sides lie in their own vectors, and the CPU has the instructions.
                    unsafe { zip.copy::<$vector>(to, from, 0..zip.runs.len(), zip.positions, |_| {}) };
                    assert!(dst.bytes == expected, "{}: {axes:?}", type_name::<$vector>());
                }};
            }
            check_with!(WatchedLane);
            check_with!(WatchedZen3);
            for instructions in crate::simd::available(true) {
                with_simd!(narrowed: instructions, S => check_with!(<S as Simd>::Bytes));
            }
        }
    }
}

/// Each size has its own band and its own overshoot. The last tile of a row and the last strip of a column are short.
#[test]
fn cells_of_every_odd_size_are_moved_in_bands() {
    let mut rng = Rng::with_seed(5);
    let large = [127, 129, 255, 257, 504, 505, 1343, 2047];
    for cell in (3..=66_usize).filter(|cell| !cell.is_power_of_two()).chain(large) {
        let (rows, columns) =
            (rng.usize(300..700).div_ceil(cell) + 16, rng.usize(800..1300).div_ceil(cell) + 16);
        assert!(check(&mut rng, 1, &[cell, rows, columns], &[0, 2, 1], true).contains(&"moved"), "{cell}");
        check(&mut rng, 1, &[cell, rows, 3, columns.div_ceil(2)], &[0, 3, 2, 1], false);
    }
    for cell in [3, 6, 12, 24, 40, 700] {
        let extents = [cell, MAX_CARRIED_ROWS.min(40_000 / cell) + 17, 900 / cell + 9];
        assert!(check(&mut rng, 1, &extents, &[0, 2, 1], true).contains(&"moved"), "{cell}");
    }
}

/// AVX-512's own vectors have no moved route. Planning needs no CPU that has them.
#[cfg(target_arch = "x86_64")]
#[test]
fn avx_512_moves_cells_with_avx2() {
    let axes = [(3, 1, 1), (1000, 3000, 3), (1000, 3, 3000)].map(|(extent, dst_stride, src_stride)| Axis {
        extent,
        dst_stride,
        src_stride,
    });
    let transpose = Transpose::new(Memory(1 << 30).at(0), Memory(2 << 30).at(0), 4, &axes).unwrap();
    for vectors in [Vectors::Of(InstructionSet::Avx512 { has_wide_stores: false }), Vectors::Zen5] {
        let plan = Plan::InLines(Turner::Real(vectors).line_tuning(1 << 18).unwrap());
        let tiles = Tiles::planned(&transpose, vectors, plan, Means { tables: true, may_zip: true });
        assert_eq!((method_name(&tiles, 4), tiles.vectors), ("moved", Vectors::Of(InstructionSet::Avx2)));
    }
}

#[test]
fn threads_share_a_copy_that_is_long_enough_to_stream() {
    let device = Host { threads: NonZero::new(3), ..Host::default() }.open(0).unwrap();
    for (cell, rows, columns) in [(1, 3001, 2803), (4, 1501, 1403), (12, 901, 803)] {
        let mut src = vec![0; cell * rows * columns];
        assert!(src.len() >= STREAM_FROM_BYTES);
        Rng::with_seed(2).fill(&mut src);
        let mut dst = vec![0; src.len()];
        let axes = [(cell, 1, 1), (rows, cell * columns, cell), (columns, cell, cell * rows)]
            .map(|(extent, dst, src)| Axis { extent, dst_stride: dst as isize, src_stride: src as isize });
        let [to, from] = [&mut dst, &mut src].map(|side| Memory(side.as_mut_ptr().expose_provenance()).at(0));
        let transpose = Transpose::new(to, from, 1, &axes).unwrap();
        // SAFETY: both sides lie in their own vectors, and the host finishes before it returns.
        unsafe { device.transpose(device.create_stream().unwrap(), &transpose) }.unwrap();
        for (number, found) in dst.chunks(cell).enumerate() {
            assert!(found == &src[(number % columns * rows + number / columns) * cell..][..cell], "{number}");
        }
    }
}

/// musl gives a thread 128 KiB.
#[test]
fn a_copy_leaves_its_caller_room_on_a_small_stack() {
    let copy = || {
        let mut rng = Rng::with_seed(3);
        let shapes = [
            (&[38, 96, 18][..], &[1, 2, 0][..]),
            (&[5, 44, 9, 16], &[3, 0, 2, 1]),
            (&[5, 13, 15, 31], &[1, 3, 0, 2]),
            (&[70, 1001], &[1, 0]),
            (&[4, 70, 301], &[0, 2, 1]),
            (&[3, 70, 301], &[0, 2, 1]),
            (&[40, 37, 41, 3], &[3, 0, 2, 1]),
        ];
        // Whether a shape goes to boxes depends on the plan that is drawn for it.
        let methods = BTreeSet::from_iter(
            shapes
                .repeat(6)
                .into_iter()
                .flat_map(|(extents, order)| check(&mut rng, 1, extents, order, true)),
        );
        let largest = [
            "gathered boxes",
            "turned boxes",
            "piped, ragged",
            "shelved, ragged, adjoining",
            "staged",
            "moved",
            "flows over pages",
            "carried, in parts",
            "zipped boxes",
            "flows of several zipped runs",
        ];
        assert!(methods.is_superset(&largest.into()), "{methods:?}");
    };
    std::thread::Builder::new().stack_size((128 - 16) << 10).spawn(copy).unwrap().join().unwrap();
}
