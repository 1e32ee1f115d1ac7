//! Copies pieces of sections to and from buffers.

use std::mem::MaybeUninit;

use devmath_hal::Axis;
use devmath_hal::tree::CHUNK;

use super::cursor::Cursor;
use super::pieces::Geometry;
use crate::compiled::Aligned;
use crate::memory::CACHE_LINE;
use crate::transpose::{LEAD_BYTES, TILE_RANK, copy_tile, lead_of_rows};

/// A chunk of the widest type.
pub type Buffer = MaybeUninit<Aligned<[[u8; 16]; CHUNK + 4]>>;

/// A mover's [`lead`](super::pieces::Mover::lead), where it takes these `steps` and a row has so many positions.
pub fn lead(size: usize, steps: &[isize], row: usize) -> isize {
    match row * size {
        // The CPU asks for many such rows at once by itself.
        ..=CACHE_LINE => 0,
        _ if steps[0] != 1 => 0,
        bytes @ ..=LEAD_BYTES => lead_of_rows(bytes, steps[1] * size as isize),
        // The next row mostly begins where this one ends.
        _ => LEAD_BYTES as isize,
    }
}

/// Moves a cursor over `len` positions, and gathers or scatters the movers whose bits are set in `staged`. It takes as many rows
/// at once as it can, since a short one takes longer to find than to copy.
///
/// # Safety
/// As for [`Pieces::next`](super::pieces::Pieces::next), and there is a buffer for each mover.
#[inline(never)]
pub unsafe fn stage(
    geometry: &Geometry<'_>,
    cursor: &mut Cursor,
    len: usize,
    (buffers, staged): (*mut Buffer, u64),
    scatters: bool,
) {
    let mut done = 0;
    while done < len {
        let (extents @ [columns, rows, planes], last) = cursor.next_box(geometry, len - done);
        for (number, mover) in geometry.movers.iter().enumerate() {
            if staged >> number & 1 == 0 || !(if scatters { mover.is_stored } else { mover.is_loaded }) {
                continue;
            }
            let (steps, size) = (&geometry.walks[mover.walk].steps, mover.size);
            let axes = std::array::from_fn(|axis| {
                let (packed, own) = ([1, columns, columns * rows][axis] as isize, steps[axis]);
                let [dst_stride, src_stride] =
                    if scatters { [own, packed] } else { [packed, own] }.map(|step| step * size as isize);
                Axis { extent: extents[axis], dst_stride, src_stride }
            });
            // SAFETY: the walk reaches elements at these positions, and the buffer has room for them.
            unsafe {
                let (buffer, elements) =
                    (buffers.add(number).cast::<u8>().add(done * size), cursor.address(mover));
                match mover.first {
                    None => count(buffer.cast(), cursor.places[mover.walk], steps, extents),
                    // What is loaded too has been prefetched for that.
                    Some(_) if scatters => {
                        let lead = if mover.is_loaded { 0 } else { mover.lead };
                        copy_tile(geometry.instructions, size, axes, (elements, buffer), [lead, 0])
                    }
                    Some(_) => {
                        copy_tile(geometry.instructions, size, axes, (buffer, elements), [0, mover.lead])
                    }
                }
            }
        }
        cursor.advance(geometry, last, extents[last], columns * rows * planes);
        done += columns * rows * planes;
    }
}

/// Lists a coordinate's values in a box.
///
/// # Safety
/// `values` has room for them.
#[inline(always)]
unsafe fn count(
    mut values: *mut i64,
    first: isize,
    steps: &[isize],
    [columns, rows, planes]: [usize; TILE_RANK],
) {
    for plane in 0..planes as isize {
        for row in 0..rows as isize {
            let (first, step) = (first + plane * steps[2] + row * steps[1], steps[0]);
            // SAFETY: there is room for each row.
            unsafe {
                (0..columns).for_each(|k| *values.add(k) = (first + k as isize * step) as i64);
                values = values.add(columns);
            }
        }
    }
}
