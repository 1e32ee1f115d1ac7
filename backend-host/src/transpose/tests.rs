//! Random layouts through every method, checked against index arithmetic.

use std::cell::RefCell;
use std::collections::BTreeSet;

use devmath_hal::{Axis, InstructionSet, MAX_RANK, Memory, Transpose};
use fastrand::Rng;

use super::lines::LINE;
use super::tiling::Route;
use super::{Method, Tiles};
use crate::simd::bytes::{LANE, Portable, Vector};

const SIZES: [usize; 5] = [1, 2, 4, 8, 16];

/// The bytes around each side, which must stay as they are.
const GUARD: usize = 2 * LINE;

thread_local! {
    /// The address of the source's bytes, and which of them belong to its elements.
    static READABLE: RefCell<(usize, Vec<bool>)> = RefCell::default();
}

/// The portable vector, but it refuses to load from the source's gaps and guards, or to stream unaligned.
#[derive(Clone, Copy)]
struct Watched(Portable);

impl Vector for Watched {
    type Narrow = Self;

    unsafe fn enabled(work: impl FnOnce()) {
        work();
    }

    unsafe fn load(src: *const u8) -> Self {
        READABLE.with_borrow(|(start, readable)| {
            let allowed =
                |byte: usize| readable.get((src.addr() + byte).wrapping_sub(*start)) != Some(&false);
            assert!((0..LANE).all(allowed), "a load went outside the source's elements");
        });
        // SAFETY: a lane can be read at `src`, and `Portable` needs no special instructions.
        Self(unsafe { Portable::gather(|_| src) })
    }

    unsafe fn gather(lane: impl Fn(usize) -> *const u8) -> Self {
        // SAFETY: the one lane's bytes can be read.
        unsafe { Self::load(lane(0)) }
    }

    unsafe fn interleave<const CELL: usize>(self, other: Self) -> [Self; 2] {
        // SAFETY: `Portable` needs no special instructions.
        unsafe { self.0.interleave::<CELL>(other.0) }.map(Self)
    }

    unsafe fn stream(self, dst: *mut u8) {
        assert!(dst.addr().is_multiple_of(LANE));
        // SAFETY: a lane can be written at `dst`.
        unsafe { self.0.stream(dst) }
    }
}

/// One side of a copy, with random bytes in its elements, its gaps and its guards.
struct Side {
    bytes: Vec<u8>,
    /// Where the element at index 0 lies in `bytes`.
    origin: usize,
    strides: Vec<isize>,
}

impl Side {
    /// A `tidy` side has no gaps and no reversed axes.
    fn new(rng: &mut Rng, size: usize, extents: &[usize], order: &[usize], tidy: bool) -> Self {
        let (mut strides, mut first) = (vec![0; extents.len()], 0);
        let mut span = if !tidy && rng.u8(..6) == 0 { 2 } else { 1 };
        for &axis in order {
            strides[axis] = span as isize;
            if !tidy && rng.u8(..4) == 0 {
                strides[axis] *= -1;
                first += (extents[axis] - 1) * span;
            }
            span *= extents[axis];
            match rng.u8(..6) {
                0 if !tidy => span += rng.usize(1..4),
                1 if !tidy => span = span.next_multiple_of(LINE / size),
                _ => {}
            }
        }
        let mut bytes = vec![0; span * size + 2 * (GUARD + LINE)];
        rng.fill(&mut bytes);
        let phase = if rng.bool() { 0 } else { rng.usize(..LINE / size) * size };
        Self { origin: bytes.as_ptr().align_offset(LINE) + GUARD + phase + first * size, bytes, strides }
    }

    /// Where the element with this column-major number lies in `bytes`.
    fn place(&self, size: usize, extents: &[usize], mut number: usize) -> usize {
        let mut place = self.origin as isize;
        for (extent, stride) in extents.iter().zip(&self.strides) {
            place += (number % extent * size) as isize * stride;
            number /= extent;
        }
        place as usize
    }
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

fn method_name(tiles: &Tiles<'_>, size: usize) -> &'static str {
    let matrix = match &tiles.method {
        Method::Matrix(matrix) => matrix,
        Method::Boxes(boxes, _) if boxes.count() == 1 => return "one box",
        Method::Boxes(boxes, _) => return if boxes.rows() > 1 { "turned boxes" } else { "moved boxes" },
        Method::Strided(_) => return "strided",
    };
    match matrix.tiling.route {
        Route::Cached => "cached",
        Route::Direct if matrix.cell >= LINE => "direct, wide cells",
        Route::Direct if matrix.tiling.shift > 0 => "direct, shifted",
        Route::Direct => "direct",
        Route::Staged(_) if matrix.cell > size => "staged, joined cells",
        Route::Staged(strips) if strips.links > 1 => "staged, chained",
        Route::Staged(_) if matrix.tiling.shift > 0 => "staged, shifted",
        Route::Staged(_) => "staged",
    }
}

/// Copies with each kind of vector, streaming and not, and gives the names of the methods that did it.
fn check(rng: &mut Rng, size: usize, extents: &[usize], order: &[usize], tidy: bool) -> Vec<&'static str> {
    let src = Side::new(rng, size, extents, &Vec::from_iter(0..extents.len()), tidy);
    let mut dst = Side::new(rng, size, extents, order, tidy);
    let (before, mut expected) = (dst.bytes.clone(), dst.bytes.clone());
    let mut readable = vec![false; src.bytes.len()];
    for number in 0..extents.iter().product() {
        let from = src.place(size, extents, number);
        expected[dst.place(size, extents, number)..][..size].copy_from_slice(&src.bytes[from..][..size]);
        readable[from..][..size].fill(true);
    }
    READABLE.set((src.bytes.as_ptr().addr(), readable));
    let axis = |k: usize| Axis { extent: extents[k], dst_stride: dst.strides[k], src_stride: src.strides[k] };
    let axes: Vec<Axis> = (0..extents.len()).map(axis).collect();

    let mut methods = Vec::new();
    for (streaming, boxing) in [(false, false), (true, false), (rng.bool(), true)] {
        // `None` stands for `Watched`.
        for instructions in crate::simd::available().map(Some).chain([None]) {
            dst.bytes.copy_from_slice(&before);
            let to = Memory(dst.bytes.as_mut_ptr().expose_provenance()).at(dst.origin);
            let from = Memory(src.bytes.as_ptr().expose_provenance()).at(src.origin);
            let transpose = Transpose::new(to, from, size, &axes).unwrap();
            let tiles = Tiles::allowing(
                &transpose,
                instructions.unwrap_or(InstructionSet::Baseline),
                [streaming, boxing],
            );
            // The later share goes first, as another thread's might.
            let cut = rng.usize(..=tiles.count());
            for share in [cut..tiles.count(), 0..cut] {
                // SAFETY: both sides lie in their own vectors, and the CPU has the instructions.
                unsafe {
                    match instructions {
                        Some(_) => tiles.copy(share),
                        None => tiles.copy_with::<Watched>(share),
                    }
                }
            }
            let method = method_name(&tiles, size);
            assert!(
                dst.bytes == expected,
                "{method}, {instructions:?}, streaming {streaming}: {transpose:?}"
            );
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
            methods.extend(check(&mut rng, size, &[LINE / size, 20, 70], &[0, 2, 1], true));
            methods.extend(check(&mut rng, size, &[3, 101, 97], &[0, 2, 1], true));
            methods.extend(check(&mut rng, size, &[5, 13, 15, 31], &[1, 3, 0, 2], true));
        }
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
        let applies = |method: &str| match method {
            "cached" | "turned boxes" => size < 16,
            "direct" | "direct, shifted" => size >= 4,
            // Long rows of these are streamed directly.
            "staged, shifted" => size < 16,
            _ => true,
        };
        for method in [
            "strided",
            "turned boxes",
            "moved boxes",
            "cached",
            "staged",
            "staged, shifted",
            "staged, chained",
            "staged, joined cells",
            "direct",
            "direct, shifted",
            "direct, wide cells",
        ] {
            assert!(!applies(method) || methods.contains(method), "no case of {size} bytes was {method}");
        }
    }
}
