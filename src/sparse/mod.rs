//! Sparse matrices, whose products are terms of formulas.

mod input;
mod packing;
mod values;

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use self::input::Pattern;
use self::packing::Packed;
use crate::buffer::View;
use crate::formula::Bindings;
use crate::formula::nodes::Load;
use crate::run::call;
use crate::{Buffer, Context, DType, Element, Error, ErrorKind, Expr, Formula, Inexact, Mask, Result};

/// A matrix on a device, made by [`Context::sparse_from_rows`] or [`Context::sparse_from_triplets`].
///
/// Each row of its product starts at +0, and adds its entries' terms in the order in which they were given. Like a buffer
/// it is a shared handle. Its pattern cannot change, but [its values can](Context::sparse_set_values).
///
/// ```
/// # let ctx = devmath::Context::from_env()?;
/// let a = ctx.sparse_from_rows([2, 2], &[0, 2, 3], &[0, 1, 1], &[2.0, -1.0, 3.0], 0)?;
/// let (p, w) = (ctx.upload(&[10.0, 1.0])?, ctx.zeros(2)?);
/// let curvature = ctx.run((w.set(a.times(&p)), devmath::dot(&p, &w)))?; // one pass
/// assert_eq!((ctx.download(&w)?, curvature), (vec![19.0, 3.0], 193.0));
/// # Ok::<(), devmath::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias("csr", "coo", "spmv"))]
pub struct SparseMatrix(Arc<Contents>);

struct Contents {
    /// A run takes it as a mask that has several weighted entries at each position.
    mask: Mask,
    /// The tables of [`devmath_hal::sparse`].
    slices: Buffer<i32>,
    columns: Buffer<i32>,
    values: View,
    entries: usize,
    /// For triplets that were not sorted by row, their places in that order.
    order: Option<Vec<u32>>,
    /// Where each entry is stored, once values have been replaced.
    places: OnceLock<Mask>,
    /// Where each entry of the diagonal is stored, and its row, once that has been asked for.
    diagonal: OnceLock<[Mask; 2]>,
}

impl SparseMatrix {
    /// The number of rows, and of columns.
    pub fn shape(&self) -> [usize; 2] {
        [self.0.mask.len(), self.0.mask.vector_len()]
    }

    /// The number of entries that it was given, with repeats and zeros.
    #[doc(alias = "nnz")]
    pub fn entries(&self) -> usize {
        self.0.entries
    }

    /// The type of its values, and of the vectors that it multiplies.
    pub fn dtype(&self) -> DType {
        self.0.values.dtype
    }

    /// The formula `self · x`, which has a position for each row. `x` is contiguous, and the run does not write to it.
    #[inline]
    pub fn times<'b, T: Inexact>(&'b self, x: &'b Buffer<T>) -> Formula<T, Product<'b, T>> {
        Formula::new(Product { matrix: self, x })
    }

    pub(crate) fn mask(&self) -> &Mask {
        &self.0.mask
    }
}

impl fmt::Debug for SparseMatrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([rows, columns], spec) = (self.shape(), &self.0.mask.owner().spec);
        write!(
            f,
            "SparseMatrix({rows} by {columns} with {} entries of {} on {spec})",
            self.entries(),
            self.dtype()
        )
    }
}

/// What [`SparseMatrix::times`] gives.
#[derive(Clone, Copy)]
pub struct Product<'b, T> {
    matrix: &'b SparseMatrix,
    x: &'b Buffer<T>,
}

impl<T: Element> Expr<T> for Product<'_, T> {
    // The host multiplies a chunk of rows at a time, and the loop finds them as it would a vector's elements.
    type Node = Load<T>;

    #[inline]
    fn bind<'a>(&'a self, bindings: &mut Bindings<'a>) -> Load<T> {
        let matrix = bindings.mask(self.matrix.mask());
        Load { operand: bindings.operand(&self.x.untyped, Some(matrix)), element: PhantomData }
    }
}

/// # Sparse matrices
///
/// Indices may have any integer type, and count from `base`: 0, or 1 for Fortran's. A row may be empty, and its columns may
/// repeat and come in any order. There are at most 2^31 rows, columns and entries.
impl Context {
    /// A matrix of `[rows, columns]` from compressed rows: row `i` has the entries from `starts[i]` up to `starts[i + 1]`.
    pub fn sparse_from_rows<T: Inexact>(
        &self,
        shape: [usize; 2],
        starts: &[impl Copy + Display + TryInto<usize>],
        columns: &[impl Copy + Display + TryInto<usize>],
        values: &[T],
        base: usize,
    ) -> Result<SparseMatrix> {
        Pattern::of_rows(shape, starts, columns, values.len(), base)
            .and_then(|pattern| self.upload_sparse(pattern, values))
            .map_err(|error| error.during("sparse_from_rows"))
    }

    /// A matrix of `[rows, columns]` from each entry's row, column and value, in any order.
    pub fn sparse_from_triplets<T: Inexact>(
        &self,
        shape: [usize; 2],
        rows: &[impl Copy + Display + TryInto<usize>],
        columns: &[impl Copy + Display + TryInto<usize>],
        values: &[T],
        base: usize,
    ) -> Result<SparseMatrix> {
        Pattern::of_triplets(shape, rows, columns, values.len(), base)
            .and_then(|pattern| self.upload_sparse(pattern, values))
            .map_err(|error| error.during("sparse_from_triplets"))
    }

    /// `y = matrix · x`, as a routine. [`SparseMatrix::times`] gives the same as a formula.
    pub fn sparse_multiply<T: Inexact>(
        &self,
        y: &Buffer<T>,
        matrix: &SparseMatrix,
        x: &Buffer<T>,
    ) -> Result<()> {
        let (statement, matrix) = (y.set(matrix.times(x)), matrix.mask());
        self.run_as(call!(sparse_multiply, y, x; matrix), statement)
    }

    fn upload_sparse<T: Element>(&self, pattern: Pattern, given: &[T]) -> Result<SparseMatrix> {
        self.check_type(T::DTYPE)?;
        if !self.device().takes_matrices() {
            let message = format!("{} has no sparse matrices; use a scatter through masks", self.info());
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let Packed { slices, columns, values } = Packed::new(&pattern, given)?;
        let table = |words: Vec<u32>| self.filled_with::<i32>(bytemuck::cast_slice(&words));
        let [slices, columns] =
            [table(slices)?, table(columns)?].map(|table| table.with_label("sparse matrix"));
        let values = self.filled_with(&values)?.with_label("sparse matrix").untyped;
        Ok(SparseMatrix(Arc::new(Contents {
            mask: Mask::of_matrix(pattern.shape, &columns.untyped, &slices.untyped, &values),
            slices,
            columns,
            values,
            entries: given.len(),
            order: pattern.order,
            places: OnceLock::new(),
            diagonal: OnceLock::new(),
        })))
    }
}
