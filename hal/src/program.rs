//! Vector math and reductions as data.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use crate::{Complex, DType, Scalar};

/// The most distinct arrays in one program.
pub const MAX_OPERANDS: usize = 64;
/// The most scalar arguments of one program.
pub const MAX_SCALARS: usize = 64;
/// The most distinct masks in one program.
pub const MAX_MASKS: usize = 32;
/// The most reductions in one program.
pub const MAX_REDUCTIONS: usize = 32;
/// The most nodes in one program.
pub const MAX_NODES: usize = 4096;

/// An operation on one value, whose result has the same type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum UnaryOp {
    /// `-x`.
    Neg,
    /// The magnitude of an integer or float.
    Abs,
    /// The correctly rounded root of a float.
    Sqrt,
    /// The conjugate of a complex number.
    Conj,
    /// e to the power of a float. It and those that follow are devmath's own math functions, whose bits
    /// [`Arithmetic`](crate::Arithmetic) gives.
    Exp,
    /// The natural logarithm.
    Log,
    /// The sine.
    Sin,
    /// The cosine.
    Cos,
    /// The tangent.
    Tan,
    /// The inverse sine.
    Asin,
    /// The inverse cosine.
    Acos,
    /// The hyperbolic tangent.
    Tanh,
    /// The cube root.
    Cbrt,
    /// The nearest whole number that is not above.
    Floor,
    /// The nearest whole number that is not below.
    Ceil,
}

impl UnaryOp {
    /// Whether the type has this operation.
    pub const fn suits(self, dtype: DType) -> bool {
        match self {
            Self::Neg => dtype.has_arithmetic(),
            Self::Abs => dtype.has_arithmetic() && !dtype.is_complex(),
            Self::Conj => dtype.is_complex(),
            _ => dtype.is_float(),
        }
    }

    /// Whether it takes dozens of instructions, where others take a few.
    #[doc(hidden)]
    pub const fn is_costly(self) -> bool {
        use UnaryOp::{Acos, Asin, Cbrt, Cos, Exp, Log, Sin, Tan, Tanh};
        matches!(self, Exp | Log | Sin | Cos | Tan | Asin | Acos | Tanh | Cbrt)
    }
}

/// An operation on two values of one type, whose result has that type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BinaryOp {
    /// `x + y`.
    Add,
    /// `x - y`.
    Sub,
    /// `x * y`.
    Mul,
    /// `x / y`. For integers it truncates, and `x / 0` is 0.
    Div,
    /// The smaller value. NaN propagates, and -0 is below +0.
    Min,
    /// The larger value. NaN propagates, and +0 is above -0.
    Max,
    /// The float `x` to the power of `y`. It and those that follow are math functions too.
    Pow,
    /// The angle of the point whose ordinate is the first value, and whose abscissa the second.
    Atan2,
    /// The magnitude of `x` with the sign of `y`.
    CopySign,
}

impl BinaryOp {
    /// Whether the type has this operation.
    pub const fn suits(self, dtype: DType) -> bool {
        match self {
            Self::Add | Self::Sub | Self::Mul | Self::Div => dtype.has_arithmetic(),
            Self::Min | Self::Max => dtype.has_arithmetic() && !dtype.is_complex(),
            Self::Pow | Self::Atan2 | Self::CopySign => dtype.is_float(),
        }
    }

    /// As [`UnaryOp::is_costly`].
    #[doc(hidden)]
    pub const fn is_costly(self) -> bool {
        matches!(self, Self::Pow | Self::Atan2)
    }
}

/// A comparison of two values of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CompareOp {
    /// `x == y`.
    Eq,
    /// `x != y`.
    Ne,
    /// `x < y`.
    Lt,
    /// `x <= y`.
    Le,
}

impl CompareOp {
    /// Whether the type has this comparison.
    pub const fn suits(self, dtype: DType) -> bool {
        dtype.has_arithmetic() && !(dtype.is_complex() && matches!(self, Self::Lt | Self::Le))
    }
}

/// How the values of a node are combined into one of their own type. All but an exact sum follow the
/// [`tree`](crate::tree).
///
/// How a sum rounds is part of its operation, because it decides the kernel that
/// [`prepare`](crate::Device::prepare) must compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReduceOp {
    /// The ordered sum, which rounds after each addition.
    Sum,
    /// The smallest, by [`BinaryOp::Min`].
    Min,
    /// The largest, by [`BinaryOp::Max`].
    Max,
    /// The true sum of floats, or of each part of complex numbers, rounded once as
    /// [`Limbs`](crate::exact::Limbs) does it. A device needs f64 for it.
    ExactSum,
}

impl ReduceOp {
    /// Whether the type has this reduction.
    pub const fn suits(self, dtype: DType) -> bool {
        match self {
            Self::ExactSum => dtype.part().is_float(),
            _ => self.combiner().suits(dtype),
        }
    }

    /// The operation that combines two partial results. An exact sum does it without rounding.
    #[inline(always)]
    pub const fn combiner(self) -> BinaryOp {
        match self {
            Self::Sum | Self::ExactSum => BinaryOp::Add,
            Self::Min => BinaryOp::Min,
            Self::Max => BinaryOp::Max,
        }
    }

    /// The value that leaves the bits of any other unchanged. For a sum of floats that is -0.
    #[inline(always)]
    pub fn identity(self, dtype: DType) -> Scalar {
        // Converting an infinity saturates, which gives an integer type's limits.
        let widest = match self {
            Self::Sum | Self::ExactSum => Complex::new(-0.0, -0.0),
            Self::Min => Complex::new(f64::INFINITY, 0.0),
            Self::Max => Complex::new(f64::NEG_INFINITY, 0.0),
        };
        Scalar::C64(widest).convert(dtype)
    }
}

/// Which element of an array position `i` of a launch touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Indexing {
    /// Element `i`.
    Direct,
    /// The element that entry `i` of the launch's mask with this number names.
    Masked(usize),
    /// Element 0, whatever the position: a scalar that lives on the device. It cannot be stored to.
    Uniform,
    /// The element at which the launch's [`Walk`](crate::Walk) with this number arrives.
    Strided(usize),
    /// Those that row `i` names, of the sparse matrix that is the launch's mask with this number. Loading
    /// gives that row's product with the array. It cannot be stored to.
    Product(usize),
}

/// An array that a program may load or store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Operand {
    /// The type of its elements.
    pub dtype: DType,
    /// How it is indexed.
    pub indexing: Indexing,
}

impl Operand {
    /// An array with this element type and indexing.
    pub const fn new(dtype: DType, indexing: Indexing) -> Self {
        Self { dtype, indexing }
    }
}

/// The result of a [`Node`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub(crate) usize);

impl Value {
    /// The node's place in [`Program::nodes`].
    #[inline]
    pub const fn index(self) -> usize {
        self.0
    }
}

/// One step of a program. It refers only to nodes before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Node {
    /// The element of the operand with this number, before this position stores anything.
    Load(usize),
    /// The scalar argument with this number.
    Scalar(usize),
    /// The position, counted from 0, as an `i64`.
    Index,
    /// An operation on one value.
    Unary(UnaryOp, Value),
    /// An operation on two values.
    Binary(BinaryOp, Value, Value),
    /// The `i32` 1 where the comparison holds, and 0 elsewhere.
    Compare(CompareOp, Value, Value),
    /// The second value where the first, an `i32`, is not 0, and the third elsewhere. It keeps all bits.
    Select(Value, Value, Value),
    /// The value in this node's type, by [`Arithmetic::convert_from`](crate::Arithmetic::convert_from).
    Convert(Value),
    /// The imaginary part of a complex value.
    Imaginary(Value),
    /// The product of the first two floats plus the third, rounded once.
    Fma(Value, Value, Value),
    /// Where the launch's [`Walk`](crate::Walk) with this number arrives, as an `i64`.
    Coordinate(usize),
}

impl Node {
    /// The values that it is computed from.
    #[doc(hidden)]
    pub fn inputs(self) -> impl Iterator<Item = Value> {
        let inputs = match self {
            Self::Load(_) | Self::Scalar(_) | Self::Index | Self::Coordinate(_) => [None; 3],
            Self::Unary(_, x) | Self::Convert(x) | Self::Imaginary(x) => [Some(x), None, None],
            Self::Binary(_, x, y) | Self::Compare(_, x, y) => [Some(x), Some(y), None],
            Self::Select(x, y, z) | Self::Fma(x, y, z) => [x, y, z].map(Some),
        };
        inputs.into_iter().flatten()
    }

    /// Whether it is a function such as `exp`, which takes dozens of instructions.
    #[doc(hidden)]
    pub const fn is_costly(self) -> bool {
        match self {
            Self::Unary(op, _) => op.is_costly(),
            Self::Binary(op, ..) => op.is_costly(),
            _ => false,
        }
    }
}

/// Which positions of a launch must run in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Schedule {
    /// None: no two positions store to one element.
    Independent,
    /// Those of each group of the mask with this number, which has duplicates. Every store goes through
    /// that mask, and there is no reduction.
    Grouped(usize),
    /// None, but the positions are cut into slices, each of which has a total of its own. The program has one
    /// reduction, which is not exact, and no store, mask, direct operand or [`Node::Index`].
    Slices {
        /// A slice has all positions along this many of the fastest axes. At least one axis is left.
        axes: usize,
        /// Whether it is quicker to take neighbouring slices together than one after another.
        side_by_side: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Graph {
    pub operands: Vec<Operand>,
    pub scalars: Vec<DType>,
    pub masks: usize,
    pub nodes: Vec<(Node, DType)>,
    pub stores: Vec<(usize, Value)>,
    pub reductions: Vec<(ReduceOp, Value)>,
    pub schedule: Schedule,
    pub rank: usize,
    pub walks: usize,
    /// If it has axes or products.
    pub flat: Option<Program>,
    pub routine: Label,
}

impl Graph {
    pub fn products(&self) -> impl Iterator<Item = (usize, usize)> {
        self.nodes.iter().filter_map(|&(node, _)| match node {
            Node::Load(operand) if let Indexing::Product(mask) = self.operands[operand].indexing => {
                Some((operand, mask))
            }
            _ => None,
        })
    }
}

/// A typed graph of loads, arithmetic, stores and reductions, made by a
/// [`ProgramBuilder`](crate::ProgramBuilder).
///
/// It means this loop: for each position in order, evaluate every node, then make every store and
/// give every reduction its term. Lengths, offsets and scalar values belong to the
/// [`Launch`](crate::Launch), so one compiled kernel serves them all.
///
/// Cloning and hashing a program take constant time.
#[derive(Clone, Debug, Eq)]
pub struct Program {
    graph: Arc<Graph>,
    hash: u64,
}

impl Program {
    pub(crate) fn new(graph: Graph) -> Self {
        Self { hash: rustc_hash::FxBuildHasher.hash_one(&graph), graph: Arc::new(graph) }
    }

    /// The same program, as the work of this routine. A name is no part of a program's identity.
    #[doc(hidden)]
    #[must_use]
    pub fn named(mut self, routine: &str) -> Self {
        if let Some(graph) = Arc::get_mut(&mut self.graph) {
            graph.routine = Label(routine.into());
        }
        self
    }

    /// The routine that it was made for, or nothing.
    #[doc(hidden)]
    pub fn routine(&self) -> &str {
        &self.graph.routine.0
    }

    /// The arrays that a launch supplies. The program need not use them all.
    #[inline]
    pub fn operands(&self) -> &[Operand] {
        &self.graph.operands
    }

    /// The types of the scalars that a launch supplies.
    #[inline]
    pub fn scalars(&self) -> &[DType] {
        &self.graph.scalars
    }

    /// How many masks a launch supplies.
    #[inline]
    pub fn mask_count(&self) -> usize {
        self.graph.masks
    }

    /// How many axes a launch has. It is 0 unless the device [takes sections](crate::Device::takes_sections).
    #[inline]
    pub fn rank(&self) -> usize {
        self.graph.rank
    }

    /// How many walks a launch supplies.
    #[inline]
    pub fn walk_count(&self) -> usize {
        self.graph.walks
    }

    /// The same work on elements that lie side by side, with no axes, and with each product already computed. After the
    /// program's own operands it has one for each [`Node::Coordinate`], and with [slices](Schedule::Slices) a last one to which the terms are stored.
    #[doc(hidden)]
    #[inline]
    pub fn flat(&self) -> &Self {
        self.graph.flat.as_ref().unwrap_or(self)
    }

    /// Whether it is its own [`flat`](Self::flat) form.
    #[doc(hidden)]
    #[inline]
    pub fn is_flat(&self) -> bool {
        self.graph.flat.is_none()
    }

    /// The number of each operand whose [product](Indexing::Product) it loads, with that of the matrix.
    #[doc(hidden)]
    pub fn products(&self) -> impl Iterator<Item = (usize, usize)> {
        self.graph.products()
    }

    /// Every node with its type, in an order in which they can be evaluated.
    /// An operand has at most one [`Node::Load`].
    #[inline]
    pub fn nodes(&self) -> &[(Node, DType)] {
        &self.graph.nodes
    }

    /// The type of a node of this program.
    #[inline]
    pub fn dtype(&self, value: Value) -> DType {
        self.graph.nodes[value.0].1
    }

    /// The number of each written operand, with the value that it takes. No operand appears twice.
    #[inline]
    pub fn stores(&self) -> &[(usize, Value)] {
        &self.graph.stores
    }

    /// Each reduction with its term. The total has the term's type.
    #[inline]
    pub fn reductions(&self) -> &[(ReduceOp, Value)] {
        &self.graph.reductions
    }

    /// Which positions must run in order.
    #[inline]
    pub fn schedule(&self) -> Schedule {
        self.graph.schedule
    }

    /// Whether any reduction is a [`ReduceOp::ExactSum`].
    #[inline]
    pub fn has_exact_sum(&self) -> bool {
        self.reductions().iter().any(|&(op, _)| op == ReduceOp::ExactSum)
    }

    /// Whether a device needs f64 to run the program.
    pub fn needs_f64(&self) -> bool {
        let operands = self.operands().iter().map(|operand| operand.dtype);
        let nodes = self.nodes().iter().map(|&(_, dtype)| dtype);
        self.has_exact_sum()
            || operands.chain(nodes).chain(self.scalars().iter().copied()).any(DType::needs_f64)
    }
}

/// A text that comparisons and hashes pass over.
#[derive(Clone, Debug, Default, Eq)]
pub(crate) struct Label(Box<str>);

impl PartialEq for Label {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Hash for Label {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl PartialEq for Program {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.graph, &other.graph) || self.graph == other.graph
    }
}

impl Hash for Program {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}
