//! Copies between the inner parts of arrays that have halos, and along axes that step over elements.

use std::collections::BTreeSet;

use devmath_hal::{Axis, InstructionSet, Memory, Transpose};
use fastrand::Rng;

use super::names::method_name;
use super::sides::Side;
use super::{SIZES, check_sides};
use crate::simd::Vectors;
use crate::transpose::boxes::{BOX_BYTES, Boxes};
use crate::transpose::matrix::Plan;
use crate::transpose::{Means, Tiles};

/// The halos and the steps are the destination's, and then the source's.
fn check(
    rng: &mut Rng,
    size: usize,
    extents: &[usize],
    order: &[usize],
    halos: [usize; 2],
    steps: [isize; 2],
) -> Vec<&'static str> {
    let src = Side::inside(rng, size, extents, &Vec::from_iter(0..extents.len()), halos[1], steps[1]);
    let dst = Side::inside(rng, size, extents, order, halos[0], steps[0]);
    check_sides(rng, size, extents, dst, &src)
}

#[test]
fn rows_of_every_length_are_copied_between_halos() {
    let (mut rng, mut methods) = (Rng::with_seed(6), BTreeSet::new());
    for bytes in (2..=130).chain([159, 160, 161, 192, 256, 511, 512, 513]) {
        let (extents, halos) =
            ([bytes, rng.usize(2..30), rng.usize(2..12)], [[1, 2], [3, 0], [0, 1]][bytes % 3]);
        for order in [[0, 1, 2], [0, 2, 1]] {
            methods.extend(check(&mut rng, 1, &extents, &order, halos, [1, 1]));
        }
    }
    let rows = ["short rows", "short rows, far", "short rows, streamed", "long rows", "long rows, streamed"];
    assert!(methods.is_superset(&rows.into()), "{methods:?}");
}

#[test]
fn rows_are_filled_mirrored_spread_and_thinned() {
    let mut rng = Rng::with_seed(7);
    for size in SIZES {
        for steps in [[1, 0], [2, 0], [1, -1], [-1, 1], [1, 2], [3, 1], [-2, 9]] {
            for extents in [[3, 41, 9], [67, 10, 3], [4200 / size + 3, 2, 2]] {
                let (order, halo) =
                    ([[0, 1, 2], [0, 1, 2], [1, 0, 2], [2, 1, 0]][rng.usize(..4)], rng.usize(..2));
                check(&mut rng, size, &extents, &order, [halo; 2], steps);
            }
        }
    }
}

#[test]
fn rows_are_repeated_along_an_outer_axis() {
    let mut rng = Rng::with_seed(9);
    for (size, row) in SIZES.into_iter().flat_map(|size| [2, 5, 31, 600].map(|row| (size, row))) {
        for repeated in [1, 2] {
            let (extents, order) = ([row, 37, 5], [0, 1, 2]);
            let [dst, mut src] = [1, 0].map(|halo| Side::inside(&mut rng, size, &extents, &order, halo, 1));
            src.strides[repeated] = 0;
            check_sides(&mut rng, size, &extents, dst, &src);
        }
    }
}

#[test]
fn stacks_of_blocks_with_halos_are_copied_in_any_order() {
    let (mut rng, mut methods) = (Rng::with_seed(8), BTreeSet::new());
    for size in SIZES.repeat(24) {
        let [first, second] = [(); 2].map(|()| rng.usize(64..100).div_ceil(size));
        let mut extents = [first, second, rng.usize(2..4), rng.usize(4..30)];
        // Now and then the components are the fastest axis of the source, or of the destination.
        extents.swap(2, rng.usize(..3));
        let (mut order, halos) = ([0, 1, 2, 3], [rng.usize(..3), rng.usize(1..3)]);
        if rng.bool() {
            order.swap(0, 1)
        } else {
            rng.shuffle(&mut order)
        }
        methods.extend(check(&mut rng, size, &extents, &order, halos, [1, 1]));
    }
    let boxes = ["gathered boxes", "turned boxes", "moved boxes", "zipped boxes"];
    assert!(methods.is_superset(&boxes.into()), "{methods:?}");
}

/// Between blocks of `edge`³ elements of 8 bytes, which have halos of one. Planning needs no memory.
fn between_blocks(edge: usize, order: [usize; 4]) -> Transpose {
    let stride = |place: usize| (edge as isize + 2).pow(place as u32);
    let axes = [0, 1, 2, 3].map(|place| Axis {
        extent: if order[place] < 3 { edge } else { 1000 },
        dst_stride: stride(place),
        src_stride: stride(order[place]),
    });
    Transpose::new(Memory(1 << 30).at(0), Memory(2 << 30).at(0), 8, &axes).unwrap()
}

/// A box of one cell or one small matrix takes ten times as long to start as to copy.
#[test]
fn gaps_leave_no_copy_with_tiny_boxes() {
    for edge in [10, 16, 24, 32] {
        let means = Means { tables: true, may_zip: true };
        let straight = Tiles::planned(
            &between_blocks(edge, [0, 1, 2, 3]),
            Vectors::Of(InstructionSet::Baseline),
            Plan::Streamed,
            means,
        );
        assert_eq!(method_name(&straight, 8), "short rows, far");
        let turned = Boxes::new(&between_blocks(edge, [1, 0, 2, 3]), BOX_BYTES).unwrap();
        assert!(turned.cells() * turned.cell > BOX_BYTES / 2, "{edge}");
    }
}

#[test]
fn the_face_of_a_large_array_is_prefetched_although_it_fits_in_the_caches() {
    let name = |edge: isize| {
        let axes = [(2, 1, 1), (edge * edge, 2, edge)].map(|(extent, dst_stride, src_stride)| Axis {
            extent: extent as usize,
            dst_stride,
            src_stride,
        });
        let face = Transpose::new(Memory(1 << 30).at(0), Memory(2 << 30).at(0), 8, &axes).unwrap();
        method_name(&Tiles::new(&face, InstructionSet::Baseline, 1, false), 8)
    };
    assert_eq!([32, 256].map(name), ["short rows", "short rows, far"]);
}
