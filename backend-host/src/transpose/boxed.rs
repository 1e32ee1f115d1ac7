//! Copies [`Boxes`] through two buffers in the cache.
//!
//! A box is read in as it lies, turned, moved into the destination's order, and written out. Within the buffers, vectors may
//! read and write past a short row's end, and one table of offsets serves every box. Some boxes skip steps: a single run of
//! the source that the next box continues is not read in, one whose turned rows are the destination's runs is not moved, and one that is
//! [`gathered`] needs neither.

use std::hint::black_box;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::axes::Axes;
use super::boxes::{BOX_BYTES, Boxes, Form, MAX_ENTRIES, MAX_RUNS, Place, ROOMY_BOX_BYTES, Runs};
use super::gathered;
use super::lines::{self, LINE, Lookahead};
use super::table::Table;
use super::turn::{load_turned, written_out};
use crate::compiled::Aligned;
use crate::simd::bytes::Vector;

/// A box, with room for its turned rows to be padded, and one that is packed.
const BUFFER_BYTES: usize = 2 * BOX_BYTES;
const PACKED_BYTES: usize = BOX_BYTES + LINE;
const _: () = assert!(BUFFER_BYTES <= 1 << u16::BITS && ROOMY_BOX_BYTES <= PACKED_BYTES + BUFFER_BYTES);

/// What happens to each box between its buffers.
struct Steps<'a> {
    cell: usize,
    rows: usize,
    /// There are enough for whole vectors.
    columns: &'a [u16],
    pitch: usize,
    moves: &'a [u16],
    move_bytes: usize,
    /// Whether each run of the destination lies in one move, and so can be written from where that starts.
    skips_moves: bool,
}

fn list<'a>(offsets: &Axes, multiple: usize, room: &'a mut [MaybeUninit<u16>]) -> &'a [u16] {
    let mut table = Table::new(room);
    offsets.for_each(0, offsets.len(), |_, offset| table.push(offset as u16));
    (offsets.len()..offsets.len().next_multiple_of(multiple)).for_each(|_| table.push(0));
    table.finish()
}

/// How boxes get into the destination's order.
#[derive(Clone, Copy)]
pub enum Way {
    Gathered,
    /// With the bytes from one turned row to the next.
    Stepped {
        pitch: usize,
    },
}

impl Way {
    /// Gives `None` if the turned rows would not fit in a buffer with a vector to spare.
    pub fn of(boxes: &Boxes) -> Option<Self> {
        if gathered::suits(&boxes.form(None).strips, boxes.cell) {
            return Some(Self::Gathered);
        }
        let pitch = (boxes.cells() / boxes.rows() * boxes.cell).next_multiple_of(LINE) | LINE;
        (boxes.rows() * pitch + LINE <= BUFFER_BYTES).then_some(Self::Stepped { pitch })
    }
}

/// # Safety
/// The boxes are of a valid transpose, `way` is theirs, the CPU has `V`, and `range` lies below their count. Only gathered ones are
/// larger than [`BOX_BYTES`]. After `streaming`, the thread calls [`crate::streaming::fence`].
#[inline(never)]
pub unsafe fn copy<V: Vector>(boxes: &Boxes, way: Way, range: Range<usize>, streaming: bool) {
    // Vectors carry bytes that belong to no cell, so those must be initialised.
    let mut buffers = Aligned([0_u8; PACKED_BYTES + BUFFER_BYTES]);
    let [mut column_room, mut move_room] = [[MaybeUninit::uninit(); MAX_ENTRIES + LINE]; 2];
    let mut next_room = [MaybeUninit::uninit(); MAX_RUNS];
    let (cell, rows, move_bytes) = (boxes.cell, boxes.rows(), boxes.move_cells() * boxes.cell);
    let whole = boxes.form(None);
    let steps = match way {
        Way::Gathered => None,
        Way::Stepped { pitch } => Some(Steps {
            cell,
            rows,
            columns: if rows > 1 { list(&boxes.columns(), V::BYTES / cell, &mut column_room) } else { &[] },
            pitch,
            moves: list(&boxes.moves(pitch), 1, &mut move_room),
            move_bytes,
            skips_moves: rows > 1 && whole.to.bytes <= move_bytes,
        }),
    };
    let first = buffers.0.as_mut_ptr();
    let second = first.wrapping_add(PACKED_BYTES);
    // Working out a form takes as long as turning a tenth of a box, so the whole ones share theirs.
    let mut forms: [Option<Form>; 2] = [None, None];
    let [mut own_form, mut next_form] = forms.each_mut();
    let locate = |index: usize, form: &mut Option<Form>| {
        let Place { dst, src, cut } = boxes.place(index);
        *form = cut.map(|cut| boxes.form(Some(&cut)));
        (dst, src)
    };
    let mut next_box = locate(range.start, next_form);
    for index in range.clone() {
        std::mem::swap(&mut own_form, &mut next_form);
        let (dst, src) = std::mem::replace(&mut next_box, locate((index + 1).min(range.end - 1), next_form));
        let [Form { to, from, strips }, Form { from: next, .. }] =
            [&*own_form, &*next_form].map(|form| form.as_ref().unwrap_or(&whole));
        let mut starts = Table::new(&mut next_room);
        next.starts.for_each(0, next.starts.len(), |_, at| starts.push(next_box.1.wrapping_offset(at)));
        let starts = starts.finish();
        // What vectors read past the end of such a box belongs to the next.
        let is_in_place = from.bytes == boxes.cells() * cell
            && next_box.1 == src.wrapping_add(from.bytes)
            && next.bytes >= LINE;
        // SAFETY: the CPU has `V`, the runs are the box's, and each buffer has room for what it is given.
        unsafe {
            V::enabled(
                #[inline(always)]
                || {
                    let mut ahead = Lookahead::new(starts, next.bytes, 3);
                    let ordered = if let Some(steps) = &steps {
                        let packed = if is_in_place { src } else { read_in::<V>(first, src, from) };
                        steps.reorder::<V>(packed, [second, first], &mut ahead)
                    } else {
                        gathered::turn::<V>(strips, cell, first, src, &mut ahead);
                        first
                    };
                    let run =
                        |packed| ordered.add(steps.as_ref().map_or(packed, |steps| steps.place(packed)));
                    write_out::<V>(dst, run, to, streaming, &mut ahead);
                },
            );
        }
    }
}

/// Packs a box as it lies, and gives the buffer.
///
/// # Safety
/// The CPU has `V`, the runs are those of a valid box that starts at `src`, and the buffer has room for a whole one.
#[inline(always)]
unsafe fn read_in<V: Vector>(buffer: *mut u8, src: *const u8, from: &Runs) -> *const u8 {
    from.starts.for_each(
        0,
        from.starts.len(),
        #[inline(always)]
        // SAFETY: the CPU has `V`, and both ends hold the run.
        |packed, at| unsafe { lines::copy::<V>(buffer.offset(packed), src.offset(at), from.bytes) },
    );
    buffer
}

/// # Safety
/// The CPU has `V`, the runs are those of a valid box that starts at `dst`, and `run` finds each one's bytes from its packed
/// offset. After `streaming`, the thread calls [`crate::streaming::fence`].
#[inline(always)]
unsafe fn write_out<V: Vector>(
    dst: *mut u8,
    run: impl Fn(usize) -> *const u8,
    to: &Runs,
    streaming: bool,
    ahead: &mut Lookahead<'_>,
) {
    if streaming {
        to.starts.for_each(0, to.starts.len(), |_, at| {
            lines::prefetch_ragged_ends(dst.wrapping_offset(at), to.bytes)
        });
    }
    to.starts.for_each(
        0,
        to.starts.len(),
        #[inline(always)]
        // SAFETY: the CPU has `V`, and both ends hold the run.
        |packed, at| unsafe {
            match streaming {
                true => lines::stream::<V>(dst.offset(at), run(packed as usize), to.bytes, ahead),
                false => lines::copy::<V>(dst.offset(at), run(packed as usize), to.bytes),
            }
        },
    );
}

/// Each of the methods needs a CPU that has `V`, [`BUFFER_BYTES`] for turned rows, and [`PACKED_BYTES`] for anything else.
impl Steps<'_> {
    /// Takes a box that lies packed, with a line to spare, through the buffers in turn. Gives where it then is.
    #[inline(always)]
    unsafe fn reorder<V: Vector>(
        &self,
        mut from: *const u8,
        [mut to, other]: [*mut u8; 2],
        ahead: &mut Lookahead<'_>,
    ) -> *const u8 {
        // SAFETY: each arm's cells fill a lane, and each piece is at most a line longer than its move.
        unsafe {
            if self.rows > 1 {
                match self.cell {
                    1 => self.turn::<V, 1, 16>(to, from, ahead),
                    2 => self.turn::<V, 2, 8>(to, from, ahead),
                    4 => self.turn::<V, 4, 4>(to, from, ahead),
                    _ => self.turn::<V, 8, 2>(to, from, ahead),
                }
                (from, to) = (to, other);
                if self.skips_moves {
                    return from;
                }
            }
            match self.move_bytes {
                // A piece that is longer than it need be straddles more lines.
                ..=16 => self.move_all::<V, V::Narrow>(to, from, 1, ahead),
                17..=32 => self.move_all::<V, [V::Narrow; 2]>(to, from, 1, ahead),
                bytes if bytes <= V::BYTES => self.move_all::<V, V>(to, from, 1, ahead),
                bytes if bytes <= 2 * V::BYTES => self.move_all::<V, V>(to, from, 2, ahead),
                bytes => self.move_all::<V, V>(to, from, bytes.div_ceil(V::BYTES), ahead),
            }
        }
        to
    }

    /// Where a reordered box has the run that starts so far into the destination's order.
    #[inline(always)]
    fn place(&self, packed: usize) -> usize {
        match self.skips_moves {
            true => usize::from(self.moves[packed / self.move_bytes]) + packed % self.move_bytes,
            false => packed,
        }
    }

    #[inline(always)]
    unsafe fn turn<V: Vector, const CELL: usize, const N: usize>(
        &self,
        to: *mut u8,
        from: *const u8,
        ahead: &mut Lookahead<'_>,
    ) {
        let (&Self { rows, pitch, .. }, width) = (self, V::BYTES / CELL);
        for (block, columns) in self.columns.chunks_exact(width).enumerate() {
            for row in (0..rows).step_by(N) {
                // SAFETY: a column's last lane ends within a lane of the box, and the rows have room for whole vectors.
                unsafe {
                    // Left in sight, the sum would be split and cost an addition for each column.
                    let top = black_box(from.add(row * CELL));
                    let column = |column| top.add(usize::from(*columns.get_unchecked(column)));
                    let place = to.add(row * pitch + block * V::BYTES);
                    let store = |index, turned: V| {
                        if row + index < rows {
                            turned.store(place.add(index * pitch))
                        }
                    };
                    // Half of the rows take half of the interleaving.
                    if const { N >= 8 } && rows - row <= N / 2 {
                        let turned = load_turned::<V, CELL, N, true>(column);
                        written_out!(index < N / 2 => store(index, turned[index]));
                    } else {
                        let turned = load_turned::<V, CELL, N, false>(column);
                        written_out!(index < N => store(index, turned[index]));
                    }
                }
            }
            ahead.turned::<V>(rows * V::BYTES);
        }
    }

    /// What a move writes past its end, the next one overwrites.
    #[inline(always)]
    unsafe fn move_all<V: Vector, Piece>(
        &self,
        mut to: *mut u8,
        from: *const u8,
        pieces: usize,
        ahead: &mut Lookahead<'_>,
    ) {
        let &Self { rows, move_bytes, .. } = self;
        for moves in self.moves.chunks(8) {
            for &start in moves {
                // SAFETY: a move lies in its box, and the buffers have a vector to spare.
                unsafe {
                    let (dst, src) = (to.cast::<Piece>(), from.add(start.into()).cast::<Piece>());
                    (0..pieces)
                        .for_each(|piece| dst.add(piece).write_unaligned(src.add(piece).read_unaligned()));
                    to = to.add(move_bytes);
                }
            }
            if rows == 1 {
                ahead.turned::<V>(moves.len() * move_bytes);
            }
        }
    }
}
