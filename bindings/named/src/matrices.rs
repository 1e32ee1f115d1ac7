//! Sparse matrices and line solves, in types that are chosen at run time.

use std::fmt::Display;

use bytemuck::Pod;
use devmath::{
    Complex, Context, DType, Error, ErrorKind, Inexact, Result, SparseMatrix, Tridiagonal, Variable,
};

/// A list on the host.
#[derive(Clone, Copy)]
pub struct HostList<'a> {
    /// The type of its elements.
    pub dtype: DType,
    /// Its elements, which are aligned.
    pub bytes: &'a [u8],
}

impl<'a> HostList<'a> {
    fn elements<T: Pod>(self) -> Result<&'a [T]> {
        let misaligned = |_| {
            Error::new(ErrorKind::InvalidArgument, format_args!("a list of {} is not aligned", self.dtype))
        };
        if self.bytes.is_empty() { Ok(&[]) } else { bytemuck::try_cast_slice(self.bytes).map_err(misaligned) }
    }
}

/// Evaluates an expression with a type alias set to one of these types, and refuses any other.
macro_rules! among {
    ($what:literal, $dtype:expr, [$($name:ident $type:ty),*], $alias:ident => $body:expr) => {
        match $dtype {
            $(DType::$name => {
                type $alias = $type;
                $body
            })*
            other => {
                let known = [$(DType::$name.name()),*].join(", ");
                Err(Error::new(ErrorKind::TypeMismatch, format_args!("{} must be one of {known}, not {other}", $what)))
            }
        }
    };
}

macro_rules! with_inexact {
    ($dtype:expr, $alias:ident => $body:expr) => {
        among!("the type of the values", $dtype, [F32 f32, F64 f64, C32 Complex<f32>, C64 Complex<f64>], $alias => $body)
    };
}

/// [`Context::sparse_from_rows`], or [`Context::sparse_from_triplets`], with its three lists.
pub fn sparse(
    context: &Context,
    are_triplets: bool,
    shape: [usize; 2],
    [first, columns, values]: [HostList<'_>; 3],
    base: usize,
) -> Result<SparseMatrix> {
    fn make<T: Inexact, I: Copy + Display + TryInto<usize>, J: Copy + Display + TryInto<usize>>(
        context: &Context,
        (are_triplets, shape, base): (bool, [usize; 2], usize),
        (first, columns, values): (&[I], &[J], &[T]),
    ) -> Result<SparseMatrix> {
        match are_triplets {
            true => context.sparse_from_triplets(shape, first, columns, values, base),
            false => context.sparse_from_rows(shape, first, columns, values, base),
        }
    }
    among!("the type of the indices", first.dtype, [I32 i32, I64 i64], I => {
        among!("the type of the indices", columns.dtype, [I32 i32, I64 i64], J => with_inexact!(values.dtype, T => {
            make::<T, I, J>(context, (are_triplets, shape, base), (first.elements()?, columns.elements()?, values.elements()?))
        }))
    })
}

/// `y = matrix · x`
pub fn multiply(context: &Context, y: &Variable, matrix: &SparseMatrix, x: &Variable) -> Result<()> {
    with_inexact!(y.dtype(), T => context.sparse_multiply::<T>(y.as_buffer()?, matrix, named("x", x)?))
}

/// [`Context::sparse_set_values`].
pub fn set_values(context: &Context, matrix: &SparseMatrix, values: &Variable) -> Result<()> {
    with_inexact!(values.dtype(), T => context.sparse_set_values::<T>(matrix, values.as_buffer()?))
}

/// [`Context::sparse_diagonal`].
pub fn diagonal(context: &Context, dst: &Variable, matrix: &SparseMatrix) -> Result<()> {
    with_inexact!(dst.dtype(), T => context.sparse_diagonal::<T>(dst.as_buffer()?, matrix))
}

/// [`Context::tridiagonal`], or [`Context::periodic_tridiagonal`]. The lists have one type.
pub fn tridiagonal(
    context: &Context,
    [lower, diagonal, upper]: [HostList<'_>; 3],
    is_periodic: bool,
) -> Result<Tridiagonal> {
    among!("the type of the diagonals", diagonal.dtype, [F32 f32, F64 f64], T => {
        let factor = if is_periodic { Context::periodic_tridiagonal::<T> } else { Context::tridiagonal::<T> };
        factor(context, lower.elements()?, diagonal.elements()?, upper.elements()?)
    })
}

/// [`Context::solve_lines`].
pub fn solve_lines(
    context: &Context,
    x: &Variable,
    matrix: &Tridiagonal,
    rhs: &Variable,
    axis: usize,
) -> Result<()> {
    among!("the type of `x`", x.dtype(), [F32 f32, F64 f64], T => {
        context.solve_lines::<T>(x.as_buffer()?, matrix, named("rhs", rhs)?, axis)
    })
}

fn named<'v, T: Inexact>(name: &str, variable: &'v Variable) -> Result<&'v devmath::Buffer<T>> {
    variable.as_buffer().map_err(|error| error.during(format_args!("`{name}`")))
}
