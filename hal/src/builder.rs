//! The only way to make a [`Program`], so that every program is well typed.

use std::fmt::{Debug, Display};

use crate::program::Graph;
use crate::{
    BinaryOp, CompareOp, DType, Error, ErrorKind, Indexing, MAX_MASKS, MAX_NODES, MAX_OPERANDS, MAX_RANK,
    MAX_REDUCTIONS, MAX_SCALARS, Node, Operand, Program, ReduceOp, Result, Schedule, UnaryOp, Value,
};

/// Builds a [`Program`] from steps in the order that they happen: a load after a store sees the
/// stored value.
///
/// ```
/// use devmath_hal::{BinaryOp, DType, Indexing, Operand, ProgramBuilder, Schedule};
///
/// // y = y + s x
/// let vector = Operand::new(DType::F64, Indexing::Direct);
/// let mut builder = ProgramBuilder::new(&[vector, vector], &[DType::F64])?;
/// let (y, x, s) = (builder.load(0)?, builder.load(1)?, builder.scalar(0)?);
/// let product = builder.binary(BinaryOp::Mul, s, x)?;
/// let sum = builder.binary(BinaryOp::Add, y, product)?;
/// builder.store(0, sum)?;
/// let program = builder.finish(Schedule::Independent)?;
/// assert_eq!(program.stores(), [(0, sum)]);
/// # Ok::<(), devmath_hal::Error>(())
/// ```
#[derive(Debug)]
pub struct ProgramBuilder {
    graph: Graph,
    /// What each operand's element holds now, once it has been loaded or stored.
    held: Vec<Option<Value>>,
}

impl ProgramBuilder {
    /// Starts a program with these arrays and scalar arguments, each numbered from 0.
    pub fn new(operands: &[Operand], scalars: &[DType]) -> Result<Self> {
        let mask_count = |operand: &Operand| match operand.indexing {
            Indexing::Direct | Indexing::Uniform | Indexing::Strided(_) => 0,
            Indexing::Masked(mask) | Indexing::Product(mask) => mask.saturating_add(1),
        };
        let masks = operands.iter().map(mask_count).max().unwrap_or(0);
        within_limit(operands.len(), MAX_OPERANDS, "distinct arrays")?;
        within_limit(scalars.len(), MAX_SCALARS, "scalars")?;
        within_limit(masks, MAX_MASKS, "distinct masks")?;
        for Operand { dtype, .. } in
            operands.iter().filter(|operand| matches!(operand.indexing, Indexing::Product(_)))
        {
            require(dtype.part().is_float(), format_args!("{dtype} has no sparse product"))?;
        }
        let graph = Graph {
            routine: Default::default(),
            operands: operands.to_vec(),
            scalars: scalars.to_vec(),
            masks,
            nodes: Vec::new(),
            stores: Vec::new(),
            reductions: Vec::new(),
            schedule: Schedule::Independent,
            rank: 0,
            walks: 0,
            flat: None,
        };
        Ok(Self { graph, held: vec![None; operands.len()] })
    }

    /// Gives the program's launches 1 to 7 axes, as strided operands, coordinates and slices need.
    pub fn set_rank(&mut self, rank: usize) -> Result<()> {
        require(rank > 0, "a launch with axes has at least one")?;
        within_limit(rank, MAX_RANK, "axes").map(|()| self.graph.rank = rank)
    }

    /// The type of a value of this builder.
    pub fn dtype(&self, value: Value) -> Result<DType> {
        numbered(&self.graph.nodes, value.0, "value").map(|(_, dtype)| dtype)
    }

    /// The operand's element as it is now.
    pub fn load(&mut self, operand: usize) -> Result<Value> {
        if let Some(value) = numbered(&self.held, operand, "operand")? {
            return Ok(value);
        }
        let value = self.push(Node::Load(operand), self.graph.operands[operand].dtype)?;
        self.held[operand] = Some(value);
        Ok(value)
    }

    /// A scalar argument.
    pub fn scalar(&mut self, scalar: usize) -> Result<Value> {
        self.push(Node::Scalar(scalar), numbered(&self.graph.scalars, scalar, "scalar")?)
    }

    /// The position, as an `i64`.
    pub fn index(&mut self) -> Result<Value> {
        self.push(Node::Index, DType::I64)
    }

    /// Whether [`index`](Self::index) has been called.
    #[doc(hidden)]
    pub fn has_index(&self) -> bool {
        self.graph.nodes.iter().any(|&(node, _)| node == Node::Index)
    }

    /// Where a walk arrives, as an `i64`.
    pub fn coordinate(&mut self, walk: usize) -> Result<Value> {
        let known = self.graph.nodes.iter().position(|&(node, _)| node == Node::Coordinate(walk));
        known.map_or_else(|| self.push(Node::Coordinate(walk), DType::I64), |known| Ok(Value(known)))
    }

    /// An operation on one value.
    pub fn unary(&mut self, op: UnaryOp, x: Value) -> Result<Value> {
        let dtype = self.dtype(x)?;
        require_operation(op, |dtype| op.suits(dtype), dtype)?;
        self.push(Node::Unary(op, x), dtype)
    }

    /// An operation on two values of one type.
    pub fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Result<Value> {
        let dtype = self.common_type(x, y)?;
        require_operation(op, |dtype| op.suits(dtype), dtype)?;
        self.push(Node::Binary(op, x, y), dtype)
    }

    /// `a * b + c` for floats of one type, rounded once.
    pub fn fma(&mut self, a: Value, b: Value, c: Value) -> Result<Value> {
        let dtype = self.common_type(a, b).and(self.common_type(a, c))?;
        require(dtype.is_float(), format_args!("{dtype} has no Fma; write `a * b + c`"))?;
        self.push(Node::Fma(a, b, c), dtype)
    }

    /// The `i32` 1 where the comparison holds, and 0 elsewhere.
    pub fn compare(&mut self, op: CompareOp, x: Value, y: Value) -> Result<Value> {
        let dtype = self.common_type(x, y)?;
        require(op.suits(dtype), format_args!("{dtype} has no {op:?}"))?;
        self.push(Node::Compare(op, x, y), DType::I32)
    }

    /// `then` where the `i32` `condition` is not 0, and `otherwise` elsewhere.
    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Result<Value> {
        let dtype = self.dtype(condition)?;
        require(dtype == DType::I32, format_args!("a condition is an i32, not {dtype}"))?;
        self.push(Node::Select(condition, then, otherwise), self.common_type(then, otherwise)?)
    }

    /// The value in another type.
    pub fn convert(&mut self, x: Value, dtype: DType) -> Result<Value> {
        if self.dtype(x)? == dtype { Ok(x) } else { self.push(Node::Convert(x), dtype) }
    }

    /// The imaginary part of a complex value.
    pub fn imaginary(&mut self, z: Value) -> Result<Value> {
        let dtype = self.dtype(z)?;
        require(dtype.is_complex(), format_args!("{dtype} has no imaginary part"))?;
        self.push(Node::Imaginary(z), dtype.part())
    }

    /// Sets the operand's element, in place of any earlier store to it.
    pub fn store(&mut self, operand: usize, value: Value) -> Result<()> {
        let Operand { dtype: expected, indexing } = numbered(&self.graph.operands, operand, "operand")?;
        require(
            indexing != Indexing::Uniform,
            format_args!("operand {operand} is uniform, so it can only be read"),
        )?;
        require(!matches!(indexing, Indexing::Product(_)), "a sparse product can only be read")?;
        let dtype = self.dtype(value)?;
        require(dtype == expected, format_args!("operand {operand} holds {expected}, not {dtype}"))?;
        self.graph.stores.retain(|&(earlier, _)| earlier != operand);
        self.graph.stores.push((operand, value));
        self.held[operand] = Some(value);
        Ok(())
    }

    /// Adds a reduction in the term's own type. For an ordered sum, first convert the term to its
    /// [`DType::accumulator`].
    pub fn reduce(&mut self, op: ReduceOp, term: Value) -> Result<()> {
        let dtype = self.dtype(term)?;
        require(op.suits(dtype), format_args!("{dtype} has no {op:?}"))?;
        within_limit(self.graph.reductions.len() + 1, MAX_REDUCTIONS, "reductions")?;
        self.graph.reductions.push((op, term));
        Ok(())
    }

    /// The finished program.
    pub fn finish(mut self, schedule: Schedule) -> Result<Program> {
        let Graph { operands, stores, reductions, .. } = &self.graph;
        require(stores.len() + reductions.len() > 0, "a program must store or reduce something")?;
        if let Schedule::Grouped(mask) = schedule {
            let scatters =
                stores.iter().all(|&(operand, _)| operands[operand].indexing == Indexing::Masked(mask));
            require(
                scatters && reductions.is_empty(),
                format_args!("a grouped program only stores through its mask, number {mask}"),
            )?;
        }
        self.graph.schedule = schedule;
        crate::axes::complete(&mut self.graph)?;
        Ok(Program::new(self.graph))
    }

    fn common_type(&self, x: Value, y: Value) -> Result<DType> {
        let (left, right) = (self.dtype(x)?, self.dtype(y)?);
        require(left == right, format_args!("the types {left} and {right} differ; convert one of them"))?;
        Ok(left)
    }

    fn push(&mut self, node: Node, dtype: DType) -> Result<Value> {
        let value = Value(self.graph.nodes.len());
        within_limit(value.0 + 1, MAX_NODES, "operations")?;
        self.graph.nodes.push((node, dtype));
        Ok(value)
    }
}

pub(crate) fn require(holds: bool, message: impl Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::new(ErrorKind::InvalidArgument, message)) }
}

fn require_operation(op: impl Debug, suits: impl Fn(DType) -> bool, dtype: DType) -> Result<()> {
    let remedy = match (suits(DType::F64) && !suits(DType::I64), dtype.is_complex()) {
        (true, false) => "; convert the value to f32 or f64",
        (true, true) => "; it takes f32 or f64, so work on the parts `re` and `im`",
        (false, _) => "",
    };
    require(suits(dtype), format_args!("{dtype} has no {op:?}{remedy}"))
}

fn numbered<T: Copy>(items: &[T], number: usize, what: &str) -> Result<T> {
    items.get(number).copied().ok_or_else(|| {
        let count = items.len();
        Error::new(
            ErrorKind::OutOfRange,
            format_args!("there is no {what} {number}: the program has {count}"),
        )
    })
}

pub(crate) fn within_limit(count: usize, limit: usize, what: &str) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    let message = format!("{count} {what} are more than the limit of {limit} for one run; use two runs");
    Err(Error::new(ErrorKind::LimitExceeded, message))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn builder(dtypes: &[DType]) -> ProgramBuilder {
        let operands: Vec<_> = dtypes.iter().map(|&dtype| Operand::new(dtype, Indexing::Direct)).collect();
        ProgramBuilder::new(&operands, &[]).unwrap()
    }

    #[test]
    fn a_load_after_a_store_is_the_stored_value_and_the_last_store_wins() {
        let mut builder = builder(&[DType::F64, DType::F64]);
        let x = builder.load(1).unwrap();
        builder.store(0, x).unwrap();
        assert_eq!(builder.load(0).unwrap(), x);
        let negated = builder.unary(UnaryOp::Neg, x).unwrap();
        builder.store(0, negated).unwrap();
        let program = builder.finish(Schedule::Independent).unwrap();
        assert_eq!(program.stores(), [(0, negated)]);
        assert_eq!(program.nodes().len(), 2);
    }

    #[test]
    fn ill_typed_steps_are_refused_by_name() {
        let mut builder = builder(&[DType::F64, DType::C32, DType::I8]);
        let [x, z, byte] = [0, 1, 2].map(|operand| builder.load(operand).unwrap());
        let refusals = [
            (builder.binary(BinaryOp::Add, x, z).err(), "f64 and c32 differ"),
            (builder.binary(BinaryOp::Min, z, z).err(), "c32 has no Min"),
            (builder.binary(BinaryOp::Add, byte, byte).err(), "i8 has no Add"),
            (builder.compare(CompareOp::Lt, z, z).err(), "c32 has no Lt"),
            (builder.unary(UnaryOp::Sqrt, z).err(), "c32 has no Sqrt"),
            (builder.unary(UnaryOp::Exp, byte).err(), "i8 has no Exp; convert the value"),
            (builder.binary(BinaryOp::Pow, z, z).err(), "c32 has no Pow; it takes f32 or f64"),
            (builder.fma(z, z, z).err(), "c32 has no Fma"),
            (builder.fma(x, x, z).err(), "f64 and c32 differ"),
            (builder.select(x, x, x).err(), "a condition is an i32"),
            (builder.imaginary(x).err(), "no imaginary part"),
            (builder.store(1, x).err(), "holds c32, not f64"),
            (builder.reduce(ReduceOp::Max, z).err(), "c32 has no Max"),
            (builder.load(3).err(), "no operand 3"),
            (builder.scalar(0).err(), "no scalar 0"),
        ];
        for (error, expected) in refusals {
            assert!(error.unwrap().to_string().contains(expected), "{expected}");
        }
    }

    #[test]
    fn only_floats_and_complex_numbers_have_exact_sums_and_they_need_f64() {
        for &dtype in DType::ALL {
            let mut builder = builder(&[dtype]);
            let x = builder.load(0).unwrap();
            match builder.reduce(ReduceOp::ExactSum, x) {
                Ok(()) => {
                    assert!(!dtype.is_integer() && builder.finish(Schedule::Independent).unwrap().needs_f64())
                }
                Err(error) => assert!(dtype.is_integer() && error.to_string().contains("has no ExactSum")),
            }
        }
    }

    #[test]
    fn a_uniform_operand_cannot_be_stored_to() {
        let mut builder = ProgramBuilder::new(&[Operand::new(DType::F32, Indexing::Uniform)], &[]).unwrap();
        let x = builder.load(0).unwrap();
        assert!(builder.store(0, x).unwrap_err().to_string().contains("operand 0 is uniform"));
    }

    #[test]
    fn a_grouped_program_cannot_store_directly() {
        let mut builder = builder(&[DType::I64]);
        let index = builder.index().unwrap();
        builder.store(0, index).unwrap();
        assert_eq!(builder.finish(Schedule::Grouped(0)).unwrap_err().kind(), ErrorKind::InvalidArgument);
    }

    #[test]
    fn one_node_past_the_limit_is_refused() {
        let mut builder = builder(&[]);
        for _ in 0..MAX_NODES {
            builder.index().unwrap();
        }
        assert_eq!(builder.index().unwrap_err().kind(), ErrorKind::LimitExceeded);
    }
}
