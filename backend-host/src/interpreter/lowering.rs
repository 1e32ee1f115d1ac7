//! Turns a program into a tape.
//!
//! A direct load is its array itself, and a result is computed straight into its output where nothing still needs the
//! old elements. Every other value has a row of scratch memory, which is reused after the value's last use.

use devmath_hal::{
    BinaryOp, DType, Error, Indexing, InstructionSet, MAX_MASKS, Node, Program, Result, Schedule, Terms,
    Value,
};

use super::analysis::{Analysis, KEPT, Pair, Phase, is_stored};
use super::tape::{BATCH, Instruction, Place, Scatter, Tape, base};
use super::update::Update;
use crate::exact_share::term_type;
use crate::memory::CACHE_LINE;
use crate::operands::Slot;
use crate::rows::{RowLoop, Rows};

/// How a tape goes through its positions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Plain,
    /// With stores that bypass the cache.
    Streaming,
    /// In the order of [`base::ORDER`].
    Reordered,
}

struct Lowering<'a> {
    program: &'a Program,
    rows: Rows,
    way: Way,
    analysis: &'a Analysis,
    /// Each node's place, once it has one.
    places: Vec<Place>,
    /// Each mask's indices for the batch, once something has asked for them.
    indices: [Option<Place>; MAX_MASKS],
    row_bytes: usize,
    free_rows: Vec<usize>,
    tape: Tape,
}

pub fn lower(program: &Program, instructions: InstructionSet, way: Way) -> Result<Tape> {
    let analysis = &Analysis::of(program);
    let widest = program.nodes().iter().map(|(_, dtype)| dtype.size()).fold(size_of::<u32>(), usize::max);
    let mut lowering = Lowering {
        program,
        rows: Rows(instructions),
        way,
        places: vec![Place::UNUSED; program.nodes().len()],
        analysis,
        indices: [None; MAX_MASKS],
        // Rows a whole page apart would look alike to the CPU's check of loads against stores.
        row_bytes: BATCH * widest + CACHE_LINE,
        free_rows: Vec::new(),
        tape: Tape::default(),
    };
    for phase in [Phase::Once, Phase::Batch, Phase::Entry] {
        for number in 0..program.nodes().len() {
            if analysis.phases[number] == phase && analysis.last_uses[number].is_some() {
                lowering.evaluate(number)?;
            }
        }
    }
    match analysis.update {
        Some((op, term)) => lowering.update(op, term)?,
        None => lowering.store()?,
    }
    lowering.leave_terms();
    Ok(lowering.tape)
}

impl Lowering<'_> {
    fn evaluate(&mut self, number: usize) -> Result<()> {
        let (program, rows, (node, dtype)) = (self.program, self.rows, self.program.nodes()[number]);
        let order = Place::new(base::ORDER, 0, size_of::<u32>());
        let mut inputs: Vec<Place> =
            self.analysis.inputs(program, number).map(|input| self.places[input]).collect();
        let mut reading = |run: RowLoop, places: &[Place]| {
            inputs.extend(places);
            run
        };
        let run = match node {
            Node::Load(operand) => {
                let (array, elements) = (Place::new(operand, 0, 0), Place::new(operand, 0, dtype.size()));
                match program.operands()[operand].indexing {
                    Indexing::Uniform => reading(rows.fill(dtype), &[array]),
                    Indexing::Masked(mask) => reading(rows.gather(dtype), &[array, self.indices_of(mask)]),
                    Indexing::Direct if self.way == Way::Reordered => {
                        reading(rows.gather(dtype), &[array, order])
                    }
                    // Another store or a reduction wants the elements after they have been overwritten.
                    Indexing::Direct
                        if self.analysis.last_uses[number] == Some(KEPT) && is_stored(program, operand) =>
                    {
                        reading(rows.convert(dtype, dtype), &[elements])
                    }
                    Indexing::Direct => {
                        self.places[number] = elements;
                        return Ok(());
                    }
                    other => return Err(Error::unknown_operation(other)),
                }
            }
            Node::Scalar(k) => {
                reading(rows.fill(dtype), &[Place::new(base::SCALARS, k * size_of::<Slot>(), 0)])
            }
            Node::Index if self.way == Way::Reordered => reading(rows.widen_index(), &[order]),
            Node::Index => reading(rows.count_up(), &[Place::new(base::NULL, 0, 1)]),
            Node::Unary(op, _) => rows.unary(op, dtype)?,
            Node::Binary(op, ..) => match self.analysis.pairs[number] {
                Some(Pair { first, is_mirrored, .. }) => rows.pair([first, op], is_mirrored, dtype)?,
                None => rows.binary(op, dtype)?,
            },
            Node::Fma(..) => rows.fma(dtype),
            Node::Compare(op, x, _) => rows.compare(op, program.dtype(x))?,
            Node::Select(..) => rows.select(dtype),
            Node::Convert(x) => rows.convert(program.dtype(x), dtype),
            Node::Imaginary(_) => rows.imaginary(dtype),
            other => return Err(Error::unknown_operation(other)),
        };
        let phase = self.analysis.phases[number];
        self.places[number] = match self.output_for(number) {
            Some(output) => output,
            None if phase == Phase::Entry => Place::new(base::SCRATCH, self.reserve(CACHE_LINE), 0),
            None => self.row(dtype),
        };
        self.emit(phase, run, self.places[number], &inputs);
        if phase != Phase::Entry {
            self.release_inputs(number);
        }
        Ok(())
    }

    /// The array that a node may be computed into: one that it is stored to, and whose elements no later node reads.
    fn output_for(&self, number: usize) -> Option<Place> {
        let program = self.program;
        let is_free = |operand: usize| {
            let load = program.nodes().iter().position(|&(node, _)| node == Node::Load(operand));
            program.operands()[operand].indexing == Indexing::Direct
                && load.is_none_or(|load| self.analysis.last_uses[load].is_none_or(|last| last <= number))
        };
        let (operand, _) =
            program.stores().iter().find(|&&(k, value)| value.index() == number && is_free(k))?;
        (self.way == Way::Plain && self.analysis.phases[number] == Phase::Batch)
            .then(|| Place::new(*operand, 0, program.nodes()[number].1.size()))
    }

    fn release_inputs(&mut self, number: usize) {
        for input in self.analysis.inputs(self.program, number) {
            if let Some(row) = self.places[input].in_scratch()
                && self.analysis.last_uses[input] == Some(number)
                && !self.free_rows.contains(&row)
            {
                self.free_rows.push(row);
            }
        }
    }

    fn store(&mut self) -> Result<()> {
        let program = self.program;
        let is_serial =
            program.stores().iter().any(|&(_, value)| self.analysis.phases[value.index()] == Phase::Entry);
        for &(operand, value) in program.stores() {
            let (dtype, row) = (program.dtype(value), self.places[value.index()]);
            let elements = Place::new(operand, 0, dtype.size());
            match program.operands()[operand].indexing {
                Indexing::Direct if row == elements => {}
                Indexing::Direct if self.way == Way::Streaming => {
                    self.emit(Phase::Batch, self.rows.stream(dtype), elements, &[row]);
                }
                Indexing::Direct => {
                    self.emit(Phase::Batch, self.rows.convert(dtype, dtype), elements, &[row])
                }
                Indexing::Masked(mask) => {
                    let (phase, indices) =
                        (if is_serial { Phase::Entry } else { Phase::Batch }, self.indices_of(mask));
                    self.emit(phase, self.rows.scatter(dtype), Place::new(operand, 0, 0), &[row, indices]);
                }
                other => return Err(Error::unknown_operation(other)),
            }
        }
        Ok(())
    }

    fn update(&mut self, op: BinaryOp, term: Value) -> Result<()> {
        let Schedule::Grouped(mask) = self.program.schedule() else {
            return Err(Error::unknown_operation(self.program.schedule()));
        };
        self.tape.scatter = Some(Scatter {
            update: Update::new(op, self.program.dtype(term))?,
            array: Place::new(self.program.stores()[0].0, 0, 0),
            terms: self.places[term.index()],
            indices: self.indices_of(mask),
        });
        Ok(())
    }

    fn leave_terms(&mut self) {
        for (r, &(op, term)) in self.program.reductions().iter().enumerate() {
            let (dtype, row) = (self.program.dtype(term), self.places[term.index()]);
            if self.program.has_exact_sum() {
                let terms = Place::new(base::TERMS, r * size_of::<Terms>(), 0);
                self.emit(Phase::Batch, self.rows.convert(dtype, term_type(op, dtype)), terms, &[row]);
            } else {
                self.tape.terms.push(row);
            }
        }
    }

    fn indices_of(&mut self, mask: usize) -> Place {
        let indices = Place::new(base::MASKS + mask, 0, size_of::<u32>());
        if self.way != Way::Reordered {
            return indices;
        }
        if let Some(row) = self.indices[mask] {
            return row;
        }
        let (row, order) = (self.row(DType::I32), Place::new(base::ORDER, 0, size_of::<u32>()));
        self.emit(
            Phase::Batch,
            self.rows.gather(DType::I32),
            row,
            &[Place::new(base::MASKS + mask, 0, 0), order],
        );
        *self.indices[mask].insert(row)
    }

    fn row(&mut self, dtype: DType) -> Place {
        let offset = self.free_rows.pop().unwrap_or_else(|| self.reserve(self.row_bytes));
        Place::new(base::SCRATCH, offset, dtype.size())
    }

    fn reserve(&mut self, bytes: usize) -> usize {
        self.tape.scratch_bytes += bytes;
        self.tape.scratch_bytes - bytes
    }

    fn emit(&mut self, phase: Phase, run: RowLoop, out: Place, inputs: &[Place]) {
        let inputs = std::array::from_fn(|k| inputs.get(k).copied().unwrap_or(Place::UNUSED));
        let list = match phase {
            Phase::Once => &mut self.tape.once,
            Phase::Batch => &mut self.tape.each_batch,
            Phase::Entry => &mut self.tape.each_entry,
        };
        list.push(Instruction { run, out, inputs });
    }
}
