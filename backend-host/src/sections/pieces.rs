//! Goes through a launch's positions, and shows each piece of them as if its operands were contiguous.

use std::ops::Range;

use arrayvec::ArrayVec;
use devmath_hal::{Frame, Indexing, InstructionSet, Launch, MAX_OPERANDS, MAX_RANK, Node, Program, Walk};
use smallvec::SmallVec;

use super::cursor::Cursor;
use super::staging::{self, Buffer, stage};
use crate::memory::pointer;
use crate::sparse::Product;

/// An operand of the flat program that follows a walk.
#[derive(Clone, Copy)]
pub struct Mover {
    pub operand: usize,
    pub walk: usize,
    pub size: usize,
    /// The address from which the walk counts, or `None` for a coordinate.
    pub first: Option<usize>,
    pub is_loaded: bool,
    pub is_stored: bool,
    /// The bytes by which its staging prefetches ahead, or 0.
    pub lead: isize,
}

/// A launch's axes, and what moves along them.
pub struct Geometry<'a> {
    pub program: &'a Program,
    pub extents: ArrayVec<usize, MAX_RANK>,
    pub walks: SmallVec<[Walk; 4]>,
    pub movers: SmallVec<[Mover; 12]>,
    pub instructions: InstructionSet,
    pub products: Vec<Product>,
}

impl<'a> Geometry<'a> {
    pub fn new(launch: &Launch<'a>, instructions: InstructionSet) -> Self {
        let (program, mut movers) = (launch.program, SmallVec::<[Mover; 12]>::new());
        let stores = program.stores().iter().fold(0_u64, |set, &(operand, _)| set | 1 << operand);
        let (mut loads, mut operand) = (0_u64, program.operands().len());
        for &(node, dtype) in program.nodes() {
            match node {
                Node::Load(loaded) => loads |= 1 << loaded,
                Node::Coordinate(walk) => {
                    movers.push(Mover {
                        operand,
                        walk,
                        size: dtype.size(),
                        first: None,
                        is_loaded: true,
                        is_stored: false,
                        lead: 0,
                    });
                    operand += 1;
                }
                _ => {}
            }
        }
        for (operand, (declared, &first)) in program.operands().iter().zip(launch.operands).enumerate() {
            if let Indexing::Strided(walk) = declared.indexing {
                let (size, first) = (declared.dtype.size(), Some(pointer::<u8>(first).expose_provenance()));
                let [is_loaded, is_stored] = [loads, stores].map(|set| set >> operand & 1 == 1);
                movers.push(Mover { operand, walk, size, first, is_loaded, is_stored, lead: 0 });
            }
        }
        let extents = if program.rank() == 0 { std::slice::from_ref(&launch.len) } else { launch.extents };
        let products =
            program.products().map(|(operand, mask)| Product::new(launch, operand, mask, instructions));
        Self {
            program,
            extents: extents.iter().copied().collect(),
            walks: launch.walks.into(),
            movers,
            instructions,
            products: products.collect(),
        }
    }

    /// For arrays that no cache holds. Staging reads one at a time and then pauses, so the hardware prefetches little of them.
    pub fn prefetch_staged(&mut self) {
        for mover in self.movers.iter_mut().filter(|mover| mover.first.is_some()) {
            mover.lead = staging::lead(mover.size, &self.walks[mover.walk].steps, self.extents[0]);
        }
    }

    /// Whether no row needs anything gathered or computed.
    pub fn has_plain_rows(&self) -> bool {
        self.products.is_empty() && self.movers.iter().all(|mover| self.has_plain_row(mover))
    }

    #[inline(always)]
    fn has_plain_row(&self, mover: &Mover) -> bool {
        mover.first.is_some() && self.walks[mover.walk].steps[0] == 1
    }
}

/// One thread's way through a launch.
pub struct Pieces<'a> {
    geometry: &'a Geometry<'a>,
    cursor: Cursor,
    pub frame: Frame,
    /// For each mover, where the caller has put the next piece's elements, if it has.
    pub supplied: SmallVec<[Option<*mut u8>; 12]>,
    /// One for each mover, once any is needed.
    buffers: Vec<Buffer>,
    /// One for each product.
    rows: Vec<Buffer>,
}

impl<'a> Pieces<'a> {
    /// `frame` has the launch's operands and masks. The first piece starts at position 0.
    pub fn new(geometry: &'a Geometry<'a>, frame: &Frame) -> Self {
        let mut frame = frame.clone();
        let (own, flat) = (geometry.program.operands().len(), geometry.program.flat().operands().len());
        (own..flat).for_each(|_| frame.push_operand(std::ptr::null_mut()));
        let supplied = smallvec::smallvec![None; geometry.movers.len()];
        Self {
            geometry,
            cursor: Cursor::new(geometry),
            frame,
            supplied,
            buffers: Vec::new(),
            rows: Vec::with_capacity(geometry.products.len()),
        }
    }

    #[inline]
    pub fn seek(&mut self, position: usize) {
        self.cursor.seek(self.geometry, position);
    }

    #[inline(always)]
    pub fn position(&self) -> usize {
        self.cursor.position
    }

    #[inline(always)]
    pub fn left_in_row(&self) -> usize {
        self.geometry.extents[0] - self.cursor.indices[0]
    }

    /// The address of a mover's element at the start of the next piece.
    #[inline(always)]
    pub fn address(&self, mover: &Mover) -> *mut u8 {
        self.cursor.address(mover)
    }

    /// Whether a next piece of this length writes its outputs where they are.
    pub fn stores_in_place(&self, len: usize) -> bool {
        let is_in_place = |mover| len <= self.left_in_row() && self.geometry.has_plain_row(mover);
        self.geometry.movers.iter().filter(|mover| mover.is_stored).all(is_in_place)
    }

    /// As [`next`](Self::next) for each whole row up to the end of the second axis, within `most` positions. It says
    /// whether there was one. What is not plain is staged for all the rows at once, and the rest only moves by a constant from
    /// row to row.
    ///
    /// # Safety
    /// The launch is valid and has the positions, which no other thread runs. There is no product, and nothing is supplied.
    /// They are at most a chunk, unless every mover is plain.
    #[inline(always)]
    pub unsafe fn next_rows(&mut self, most: usize, mut work: impl FnMut(&Frame, Range<usize>)) -> bool {
        let (geometry @ Geometry { extents, walks, movers, .. }, start) =
            (self.geometry, self.cursor.position);
        let (&[len, rows, ..], [0, row, ..]) = (&extents[..], self.cursor.indices) else { return false };
        let count = (rows - row).min(most / len);
        let (end, mut moves, mut staged) = (start + count * len, [0; MAX_OPERANDS], 0_u64);
        for (number, mover) in movers.iter().enumerate() {
            let elements = if geometry.has_plain_row(mover) {
                moves[mover.operand] = (walks[mover.walk].steps[1] - len as isize) * mover.size as isize;
                self.address(mover)
            } else {
                staged |= 1 << number;
                self.buffer(number)
            };
            self.frame.set_operand(mover.operand, elements.wrapping_sub(start.wrapping_mul(mover.size)));
        }
        let each_row = |frame: &mut Frame| {
            for first in (start..end).step_by(len) {
                work(frame, first..first + len);
                frame.move_operands(&moves);
            }
        };
        // SAFETY: the launch has these positions, and what is staged fits a buffer.
        unsafe { self.with_staged(staged, end - start, each_row) };
        count > 0
    }

    /// Gives `work` the next `len` positions, with a frame in which each operand has its elements for them at those
    /// positions. Its addresses themselves may lie outside any array.
    ///
    /// # Safety
    /// The launch is valid and has the positions, which no other thread runs. They are at most a chunk, unless they lie
    /// in one row and there is no product, and every mover is plain there or supplied.
    #[inline(always)]
    pub unsafe fn next(&mut self, len: usize, work: impl FnOnce(&Frame, Range<usize>)) {
        let (geometry, start, is_in_row) = (self.geometry, self.cursor.position, len <= self.left_in_row());
        for (number, product) in geometry.products.iter().enumerate() {
            let rows = self.rows.as_mut_ptr().wrapping_add(number).cast::<u8>();
            // SAFETY: the matrix has a row for each position, and with a product a piece is at most a chunk.
            unsafe { product.compute(start..start + len, rows) };
            self.frame.set_operand(product.operand, rows.wrapping_sub(start.wrapping_mul(product.size)));
        }
        let mut staged = 0_u64;
        for (number, mover) in geometry.movers.iter().enumerate() {
            let elements = match self.supplied[number] {
                Some(elements) => elements,
                None if is_in_row && geometry.has_plain_row(mover) => self.cursor.address(mover),
                None => {
                    staged |= 1 << number;
                    self.buffer(number)
                }
            };
            self.frame.set_operand(mover.operand, elements.wrapping_sub(start.wrapping_mul(mover.size)));
        }
        if staged == 0 && is_in_row {
            work(&self.frame, start..start + len);
            return self.cursor.advance(geometry, 0, len, len);
        }
        // SAFETY: the launch has these positions, and they fit a buffer.
        unsafe { self.with_staged(staged, len, |frame| work(frame, start..start + len)) }
    }

    #[inline(always)]
    fn buffer(&mut self, mover: usize) -> *mut u8 {
        self.buffers.reserve_exact(self.geometry.movers.len());
        self.buffers.as_mut_ptr().wrapping_add(mover).cast()
    }

    /// Moves over `len` positions. The movers whose bits are set in `staged` are gathered before `work`, and scattered after it.
    ///
    /// # Safety
    /// As for [`next`](Self::next), and those movers have been given their [buffers](Self::buffer).
    #[inline(always)]
    unsafe fn with_staged(&mut self, staged: u64, len: usize, work: impl FnOnce(&mut Frame)) {
        let (geometry, buffers) = (self.geometry, (self.buffers.as_mut_ptr(), staged));
        if staged == 0 {
            work(&mut self.frame);
            return self.seek(self.position() + len);
        }
        let mut movers = geometry.movers.iter().enumerate();
        let scatters = movers.any(|(number, mover)| mover.is_stored && staged >> number & 1 == 1);
        let behind = scatters.then(|| self.cursor.clone());
        // SAFETY: the caller promises it all.
        unsafe {
            stage(geometry, &mut self.cursor, len, buffers, false);
            work(&mut self.frame);
            behind.into_iter().for_each(|mut behind| stage(geometry, &mut behind, len, buffers, true));
        }
    }
}
