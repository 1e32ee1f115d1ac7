//! Copies [`Boxes`] through two buffers in the cache.
//!
//! A box is read in as it lies, turned, moved into the destination's order, and written out. Within the buffers, vectors may
//! read and write past a short row's end, and one table of offsets serves every box. Some boxes skip steps: a single run of
//! the source that the next box continues is not read in, one whose turned rows are the destination's runs is not moved, and one that is
//! [`gathered`] or zipped needs neither.

use std::hint::black_box;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::axes::Axes;
use super::boxes::{BOX_BYTES, Boxes, Form, MAX_ENTRIES, MAX_RUNS, Place, ROOMY_BOX_BYTES, Runs};
use super::gathered;
use super::lines::{self, LINE, Lookahead};
use super::table::Table;
use super::turn::{gathering, turn_lanes_to};
use super::zip::Zip;
use crate::compiled::Aligned;
use crate::simd::bytes::{LANE, Vector};

/// A box, with room for its turned rows to be padded, and one that is packed.
const BUFFER_BYTES: usize = 2 * BOX_BYTES;
const PACKED_BYTES: usize = BOX_BYTES + LINE;
const _: () = assert!(BUFFER_BYTES <= 1 << u16::BITS);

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
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Gathered,
    /// By their [`Boxes::zip`].
    Zipped,
    /// With the bytes from one turned row to the next.
    Stepped {
        pitch: usize,
    },
}

impl Way {
    /// Gives `None` if the turned rows would not fit in a buffer with a vector to spare.
    pub fn of(boxes: &Boxes, may_zip: bool) -> Option<Self> {
        if gathered::suits(&boxes.form(None).strips, boxes.cell) {
            return Some(Self::Gathered);
        }
        let is_quicker = |zip: Zip| match zip.interleaves {
            true => zip.run_bytes() >= LANE,
            // The steps part components as well if they fill a lane, or if the runs are short.
            false => zip.run_bytes() >= 2 * LANE && zip.width() < LANE,
        };
        if may_zip && boxes.zip(None).is_some_and(is_quicker) {
            return Some(Self::Zipped);
        }
        let pitch = (boxes.cells() / boxes.rows() * boxes.cell).next_multiple_of(LINE) | LINE;
        (boxes.rows() * pitch + LINE <= BUFFER_BYTES).then_some(Self::Stepped { pitch })
    }
}

/// # Safety
/// The boxes are of a valid transpose, `way` is theirs, the CPU has `V`, and `range` lies below their count. Stepped ones are no
/// larger than [`BOX_BYTES`], and for zipped ones `V` [shuffles](Vector::SHUFFLES). After `streaming`, the thread calls [`crate::streaming::fence`].
pub unsafe fn copy<V: Vector>(boxes: &Boxes, way: Way, range: Range<usize>, streaming: bool) {
    // SAFETY: the caller promises it all. Each way has a function to itself, so that their buffers share the stack.
    unsafe {
        match way {
            Way::Gathered => copy_at_once::<V>(
                boxes,
                range,
                streaming,
                #[inline(always)]
                |buffer, Turn { place, form, .. }, ahead| {
                    gathered::turn::<V>(&form.strips, boxes.cell, buffer, place.src, ahead)
                },
            ),
            Way::Zipped if const { V::SHUFFLES } => {
                let whole = boxes.zip(None);
                copy_at_once::<V>(
                    boxes,
                    range,
                    streaming,
                    #[inline(always)]
                    |buffer, Turn { place, .. }, ahead| {
                        let own = place.cut.as_deref().map(|cut| boxes.zip(Some(cut)));
                        let zip =
                            own.as_ref().unwrap_or(&whole).as_ref().expect("no edge cuts the components");
                        zip.copy::<V>(
                            buffer,
                            place.src,
                            0..zip.runs.len(),
                            zip.positions,
                            #[inline(always)]
                            |bytes| ahead.turned::<V>(bytes),
                        );
                    },
                );
            }
            Way::Zipped => unreachable!("only vectors that shuffle zip"),
            Way::Stepped { pitch } => copy_stepped::<V>(boxes, pitch, range, streaming),
        }
    }
}

/// # Safety
/// As for [`copy`], and `pack` puts a box in the destination's order into a buffer that has room for a whole one.
#[inline(never)]
unsafe fn copy_at_once<V: Vector>(
    boxes: &Boxes,
    range: Range<usize>,
    streaming: bool,
    pack: impl Fn(*mut u8, &Turn<'_>, &mut Lookahead<'_>),
) {
    let mut buffer = Aligned([0_u8; ROOMY_BOX_BYTES]);
    let ordered = buffer.0.as_mut_ptr();
    // SAFETY: as for `copy`, and the buffer has room for a box.
    unsafe {
        for_each::<V>(
            boxes,
            range,
            #[inline(always)]
            |turn, ahead| {
                pack(ordered, &turn, ahead);
                write_out::<V>(turn.place.dst, |packed| ordered.add(packed), &turn.form.to, streaming, ahead);
            },
        );
    }
}

#[inline(never)]
unsafe fn copy_stepped<V: Vector>(boxes: &Boxes, pitch: usize, range: Range<usize>, streaming: bool) {
    // Vectors carry bytes that belong to no cell, so those must be initialised.
    let mut buffers = Aligned([0_u8; PACKED_BYTES + BUFFER_BYTES]);
    let [mut column_room, mut move_room] = [[MaybeUninit::uninit(); MAX_ENTRIES + LINE]; 2];
    let (cell, rows, move_bytes) = (boxes.cell, boxes.rows(), boxes.move_cells() * boxes.cell);
    let steps = Steps {
        cell,
        rows,
        columns: if rows > 1 { list(&boxes.columns(), V::BYTES / cell, &mut column_room) } else { &[] },
        pitch,
        moves: list(&boxes.moves(pitch), 1, &mut move_room),
        move_bytes,
        skips_moves: rows > 1 && boxes.form(None).to.bytes <= move_bytes,
    };
    let first = buffers.0.as_mut_ptr();
    let second = first.wrapping_add(PACKED_BYTES);
    // SAFETY: as for `copy`, and each buffer has room for what it is given.
    unsafe {
        for_each::<V>(
            boxes,
            range,
            #[inline(always)]
            |Turn { place, form, is_continued }, ahead| {
                let packed =
                    if is_continued { place.src } else { read_in::<V>(first, place.src, &form.from) };
                let ordered = steps.reorder::<V>(packed, [second, first], ahead);
                write_out::<V>(
                    place.dst,
                    |packed| ordered.add(steps.place(packed)),
                    &form.to,
                    streaming,
                    ahead,
                );
            },
        );
    }
}

/// A box whose turn has come.
struct Turn<'a> {
    place: &'a Place,
    form: &'a Form,
    /// Whether it is one run of the source, so that what vectors read past its end belongs to the next.
    is_continued: bool,
}

/// Visits each box with a lookahead for the next.
///
/// # Safety
/// The CPU has `V`.
#[inline(always)]
unsafe fn for_each<V: Vector>(
    boxes: &Boxes,
    range: Range<usize>,
    visit: impl Fn(Turn<'_>, &mut Lookahead<'_>),
) {
    let mut next_room = [MaybeUninit::uninit(); MAX_RUNS];
    // Working out a form takes as long as turning a tenth of a box, so the whole ones share theirs.
    let (whole, mut forms) = (boxes.form(None), [None, None]);
    let [mut own_form, mut next_form] = forms.each_mut();
    let locate = |index: usize, form: &mut Option<Form>| {
        let place = boxes.place(index);
        *form = place.cut.as_deref().map(|cut| boxes.form(Some(cut)));
        place
    };
    let mut next_place = locate(range.start, next_form);
    for index in range.clone() {
        std::mem::swap(&mut own_form, &mut next_form);
        let place = &std::mem::replace(&mut next_place, locate((index + 1).min(range.end - 1), next_form));
        let [form, Form { from: next, .. }] =
            [&*own_form, &*next_form].map(|form| form.as_ref().unwrap_or(&whole));
        let mut starts = Table::new(&mut next_room);
        next.starts.for_each(0, next.starts.len(), |_, at| starts.push(next_place.src.wrapping_offset(at)));
        let starts = starts.finish();
        let is_continued = form.from.bytes == boxes.cells() * boxes.cell
            && next_place.src == place.src.wrapping_add(form.from.bytes)
            && next.bytes >= LINE;
        // SAFETY: the CPU has `V`.
        unsafe {
            V::enabled(
                #[inline(always)]
                || visit(Turn { place, form, is_continued }, &mut Lookahead::new(starts, next.bytes, 3)),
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
            lines::prefetch_ragged_ends::<V>(dst.wrapping_offset(at), to.bytes)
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
                ..=4 => self.move_all::<V, u32>(to, from, 1, ahead),
                5..=16 => self.move_all::<V, V::Narrow>(to, from, 1, ahead),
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
                        turn_lanes_to::<V, CELL, N, true>(
                            gathering::<V, N>(column),
                            #[inline(always)]
                            |index, turned| {
                                if index < N / 2 {
                                    store(index, turned)
                                }
                            },
                        );
                    } else {
                        turn_lanes_to::<V, CELL, N, false>(gathering::<V, N>(column), store);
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
