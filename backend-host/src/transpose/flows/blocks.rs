//! The tables that turn a step of [`Flows`] into its stage. All steps are alike, so they are listed once.

use std::mem::MaybeUninit;

use super::Flows;
use super::cycles::FOLLOWED_INLETS;
use super::relay::Relay;
use super::step::{MAX_BLOCKS, MAX_LANES, STEP_BYTES, WIDE};
use crate::lookahead::prefetch;
use crate::pieces::cover;
use crate::simd::bytes::{LANE, Vector};
use crate::transpose::lines::{self, LINE, PAGE};
use crate::transpose::table::Table;
use crate::transpose::tiling::BANKS_BYTES;
use crate::transpose::turn::{gathering, turn_lanes_to};

/// The most rows that are stored aside. Any more cross their pages, which is only slower.
const MAX_ASIDE: usize = 31;

/// The bytes after a stage: a place for the rows that a block lacks, and then one for each that is stored aside.
pub const SPARE_BYTES: usize = (1 + MAX_ASIDE) * WIDE;

/// The most lines that a step reads. An inlet gives one at least, and so has at most twice as many as its bytes fill.
pub const MAX_LINES: usize = 2 * STEP_BYTES / LINE;

pub struct Room {
    from: [MaybeUninit<isize>; MAX_LANES],
    to: [MaybeUninit<u16>; MAX_LANES],
    aside: [MaybeUninit<u16>; MAX_ASIDE],
    /// A block's [`share`] is one line, or a quarter of its lanes.
    early: [MaybeUninit<isize>; MAX_BLOCKS],
    lines: [MaybeUninit<isize>; MAX_LINES],
}

impl Room {
    #[inline(always)]
    pub fn new() -> Self {
        const fn table<T, const LEN: usize>() -> [MaybeUninit<T>; LEN] {
            [const { MaybeUninit::uninit() }; LEN]
        }
        Self { from: table(), to: table(), aside: table(), early: table(), lines: table() }
    }
}

/// A step's blocks, each of which is a lane of rows that are one vector long.
#[derive(Clone, Copy)]
pub struct Blocks<'a> {
    /// Where each column starts in the source, and each row in the stage.
    from: &'a [isize],
    to: &'a [u16],
    /// Where the rows belong that are stored aside, since their vectors would cross a [`PAGE`] of the stage.
    aside: &'a [u16],
    /// The bytes of a row that are cells.
    row_bytes: usize,
    /// The rows of a block that the source has.
    rows: usize,
    /// The source's lines that are prefetched while turning, with a [`share`] for each block, and those that are left for the writing.
    early: &'a [isize],
    pub late: &'a [isize],
}

/// The lines that are prefetched with each block: as many as it turns.
const fn share<B: Vector>(cell: usize) -> usize {
    (LANE / cell * B::BYTES).div_ceil(LINE)
}

/// Whether a block of this height has so few rows that only half of it is turned, which takes half of the interleaving.
pub const fn turns_half(height: usize, rows: usize) -> bool {
    height >= 8 && rows <= height / 2
}

/// A byte of each line that a step reads, but for one that it shares with the step before. With a [`Relay`], it is each line of
/// the first group until its next turn.
pub fn list_lines<'a>(flows: &Flows, room: &'a mut [MaybeUninit<isize>]) -> &'a [isize] {
    let (inlets, run, mut lines) = (&flows.inlets, flows.cut.run, Table::new(room));
    let ends_of = |run: usize| (0..run).step_by(LINE).map(move |at| (at + LINE).min(run) as isize - 1);
    let ends = || ends_of(run);
    if let Some(Relay { abreast, groups }) = Relay::of(flows) {
        ends_of(groups * run).for_each(|end| inlets.for_each(0, abreast, |_, inlet| lines.push(inlet + end)));
    } else if inlets.len() > FOLLOWED_INLETS && inlets.fastest().src_stride % (BANKS_BYTES / 2) as isize == 0
    {
        // If they took turns, they would all ask the same one or two banks.
        inlets.for_each(0, inlets.len(), |_, inlet| ends().for_each(|end| lines.push(inlet + end)));
    } else {
        ends().for_each(|end| inlets.for_each(0, inlets.len(), |_, inlet| lines.push(inlet + end)));
    }
    lines.finish()
}

/// How many of a step's lines are prefetched while turning. Memory is kept busiest if each part of the work prefetches for as long as it takes.
pub fn early_lines(all: usize) -> usize {
    (3 * all).div_ceil(5)
}

impl<'a> Blocks<'a> {
    /// For vectors that are as wide as the flows' cut says.
    pub fn list<B: Vector>(flows: &Flows, room: &'a mut Room) -> Self {
        let (mut from, mut to) = (Table::new(&mut room.from), Table::new(&mut room.to));
        let (mut aside, mut early) = (Table::new(&mut room.aside), Table::new(&mut room.early));
        let (cell, rows, columns) = (flows.cell, flows.rows.len(), flows.columns.len());
        let (height, width) = (LANE / cell, B::BYTES / cell);
        let mut place = |mut at: usize| {
            if at % PAGE + B::BYTES > PAGE && aside.len() < MAX_ASIDE {
                aside.push(at as u16);
                at = STEP_BYTES + aside.len() * WIDE;
            }
            at as u16
        };
        // Places along the flow come in their order, so that what a vector writes past a short row is overwritten.
        cover(columns, width, |left| {
            flows.starts.for_each(0, flows.starts.len(), |staged, src| {
                cover(rows, height, |top| {
                    let (staged, src) = (staged as usize + LINE + left * cell, src + (top * cell) as isize);
                    flows.columns.for_each(left, width.min(columns), |_, at| from.push(src + at));
                    flows.rows.for_each(top, height.min(rows), |at, _| to.push(place(staged + at as usize)));
                    (columns..width).for_each(|_| from.push(src));
                    (rows..height).for_each(|_| to.push(STEP_BYTES as u16));
                });
            });
        });
        let (lines, slots) = (list_lines(flows, &mut room.lines), to.len() / height * share::<B>(cell));
        let (own, late) = lines.split_at(early_lines(lines.len()).min(slots));
        (0..slots).for_each(|slot| early.push(own[slot * own.len() / slots]));
        Self {
            from: from.finish(),
            to: to.finish(),
            aside: aside.finish(),
            row_bytes: width.min(columns) * cell,
            rows: height.min(rows),
            early: early.finish(),
            late,
        }
    }

    /// Turns the step at `src` into the stage, and prefetches the early lines of the one at `soon`.
    ///
    /// # Safety
    /// The CPU has `B`, for which these are listed, and `N` cells of `CELL` bytes fill a lane. The step is valid, and its runs go
    /// on for `spare` bytes. The stage has [`STEP_BYTES`] and [`SPARE_BYTES`].
    #[inline(always)]
    pub unsafe fn turn<B: Vector, const CELL: usize, const N: usize>(
        self,
        stage: *mut u8,
        src: *const u8,
        spare: usize,
        soon: *const u8,
    ) {
        let blocks = self.from.chunks_exact(B::BYTES / CELL).zip(self.to.chunks_exact(N));
        let blocks = blocks.zip(self.early.chunks_exact(share::<B>(CELL)));
        let fetch = |lines: &[isize]| lines.iter().for_each(|&at| prefetch(soon.wrapping_offset(at).addr()));
        // SAFETY: each column has its rows, or a lane where one is loaded, and each row has room for a vector.
        unsafe {
            macro_rules! turn_rows {
                ($count:expr) => {
                    for ((from, to), lines) in blocks {
                        fetch(lines);
                        turn_lanes_to::<B, CELL, N, true>(
                            gathering::<B, N>(
                                #[inline(always)]
                                |column| src.offset(from[column]),
                            ),
                            #[inline(always)]
                            |row, turned| {
                                if row < $count {
                                    turned.store(stage.add(to[row].into()));
                                }
                            },
                        );
                    }
                };
            }
            if turns_half(N, self.rows) && spare >= LANE {
                turn_rows!(N / 2);
            } else if self.rows == N || spare >= LANE {
                turn_rows!(N);
            } else {
                for ((from, to), lines) in blocks {
                    fetch(lines);
                    for (row, &to) in to[..self.rows].iter().enumerate() {
                        for (column, &from) in from.iter().enumerate() {
                            let cell = src.offset(from).add(row * CELL);
                            stage.add(usize::from(to) + column * CELL).copy_from_nonoverlapping(cell, CELL);
                        }
                    }
                }
            }
            for (number, at) in (1..).zip(self.aside.iter().map(|&at| usize::from(at))) {
                let (row, before) =
                    (stage.add(STEP_BYTES + number * WIDE), (PAGE - at % PAGE).min(self.row_bytes));
                lines::copy::<B>(stage.add(at), row, before);
                lines::copy::<B>(stage.add(at + before), row.add(before), self.row_bytes - before);
            }
        }
    }
}
