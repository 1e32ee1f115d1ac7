//! One tridiagonal matrix, solved along every line of an array.

mod factors;

use std::fmt;

use devmath_hal::{Axis, DefaultFloatMode, LineSolve, Transpose};

use self::factors::factor;
use crate::buffer::View;
use crate::layout::{PerAxis, Section};
use crate::memory::Touch;
use crate::run::{check_injective, extent_of};
use crate::{Buffer, Context, DType, Error, ErrorKind, Float, Result};

/// A factored matrix on a device, made by [`Context::tridiagonal`] or [`Context::periodic_tridiagonal`].
///
/// ```
/// # use devmath::{Array, Layout};
/// # let ctx = devmath::Context::from_env()?;
/// let matrix = ctx.tridiagonal(&[0.0, 1.0], &[2.0, 2.5], &[1.0, 0.0])?;
/// let u = Array::from_buffer(ctx.upload(&[3.0, 6.0, 3.5, 7.0])?, Layout::column_major(&[2, 2])?)?;
/// ctx.solve_lines(&u, &matrix, &u, 1)?; // in place, along the second axis
/// assert_eq!(ctx.download(&u)?, [1.0, 2.0, 1.0, 2.0]);
/// # Ok::<(), devmath::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias("thomas", "tdma", "gtsv"))]
pub struct Tridiagonal {
    factors: View,
    is_periodic: bool,
}

impl Tridiagonal {
    /// The number of rows, and so of a line's elements.
    pub fn rows(&self) -> usize {
        self.factors.len / LineSolve::FACTORS
    }

    /// The type of its values, and of the arrays that it solves for.
    pub fn dtype(&self) -> DType {
        self.factors.dtype
    }
}

impl fmt::Debug for Tridiagonal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, spec) = (if self.is_periodic { "periodic" } else { "plain" }, &self.factors.owner().spec);
        write!(f, "Tridiagonal({kind}, {} rows of {} on {spec})", self.rows(), self.dtype())
    }
}

/// # Tridiagonal solves
impl Context {
    /// Factors the matrix whose row `i` is `lower[i] x[i-1] + diagonal[i] x[i] + upper[i] x[i+1]`.
    ///
    /// The three have one length, and the first of `lower` and the last of `upper` are ignored. Rows are never exchanged,
    /// and a pivot that is zero or not finite is refused.
    pub fn tridiagonal<T: Float>(&self, lower: &[T], diagonal: &[T], upper: &[T]) -> Result<Tridiagonal> {
        self.factored([lower, diagonal, upper], false)
    }

    /// The same where the indices wrap around, so that the first of `lower` and the last of `upper` are the corners. It
    /// needs three rows.
    pub fn periodic_tridiagonal<T: Float>(
        &self,
        lower: &[T],
        diagonal: &[T],
        upper: &[T],
    ) -> Result<Tridiagonal> {
        self.factored([lower, diagonal, upper], true)
    }

    fn factored<T: Float>(&self, diagonals: [&[T]; 3], is_periodic: bool) -> Result<Tridiagonal> {
        let factors = DefaultFloatMode::compute(diagonals, |diagonals| factor(diagonals, is_periodic));
        let factors = factors.and_then(|factors| self.filled_with(factors.as_flattened()));
        let factors = factors.map_err(|error| error.during("tridiagonal"))?.with_label("tridiagonal").untyped;
        Ok(Tridiagonal { factors, is_periodic })
    }

    /// Solves `matrix · x = rhs` along every line of an axis, which counts from 0.
    ///
    /// `x` and `rhs` are [arrays](crate::Array) or sections of one shape, or plain buffers of one line. They are the same
    /// elements, or share none.
    pub fn solve_lines<T: Float>(
        &self,
        x: &Buffer<T>,
        matrix: &Tridiagonal,
        rhs: &Buffer<T>,
        axis: usize,
    ) -> Result<()> {
        self.solve_views(&x.untyped, matrix, &rhs.untyped, axis).map_err(|error| error.during("solve_lines"))
    }

    fn solve_views(&self, x: &View, matrix: &Tridiagonal, rhs: &View, axis: usize) -> Result<()> {
        for (name, view) in [("the matrix", &matrix.factors), ("`x`", x), ("`rhs`", rhs)] {
            self.check_owner(view.owner(), name)?;
        }
        let Some(solve) = describe(x, matrix, rhs, axis)? else { return Ok(()) };
        let _span = tracing::debug_span!("solve_lines", bytes = x.count() * x.dtype.size()).entered();
        let mut turn = self.turn_to_queue();
        if self.could_stall(&turn) {
            turn.compile(|device| device.prepare_line_solve(&solve))?;
        }
        for (view, touch) in [(&matrix.factors, Touch::Read), (rhs, Touch::Read), (x, Touch::Write)] {
            turn.order(&view.allocation, touch)?;
        }
        // SAFETY: `describe` has established what a solve trusts, its memory is this context's and has just been ordered,
        // and the turn keeps other threads away.
        turn.with_room(|turn| unsafe { turn.device.solve_lines(turn.stream, &solve) })
    }
}

/// Checks a solve. It is `None` if there are no lines.
fn describe(x: &View, matrix: &Tridiagonal, rhs: &View, axis: usize) -> Result<Option<LineSolve>> {
    let refusal = |kind, message: String| Err(Error::new(kind, message));
    if x.dtype != matrix.dtype() {
        return refusal(
            ErrorKind::TypeMismatch,
            format!("`x` holds {} but the matrix holds {}", x.dtype, matrix.dtype()),
        );
    }
    let section =
        |view: &View| view.section.as_deref().cloned().map_or_else(|| Section::new(&[view.len], &[1]), Ok);
    let (to, from, rows) = (section(x)?, section(rhs)?, matrix.rows());
    if to.shape != from.shape {
        return refusal(
            ErrorKind::LengthMismatch,
            format!("`x` has the shape {:?} but `rhs` has {:?}", to.shape, from.shape),
        );
    }
    let Some(&extent) = to.shape.get(axis) else {
        return refusal(
            ErrorKind::OutOfRange,
            format!("there is no axis {axis}, counted from 0, in the shape {:?}", to.shape),
        );
    };
    if extent != rows {
        let shape = &to.shape;
        let message = format!(
            "axis {axis}, counted from 0, of the shape {shape:?} has {extent} elements, but the matrix has {rows} rows"
        );
        return refusal(ErrorKind::LengthMismatch, message);
    }
    if to.len == 0 {
        return Ok(None);
    }
    check_injective(&to, "`x`")?;
    if (x.address(), &to) != (rhs.address(), &from) && x.shares_elements(rhs) {
        let (x, rhs) = (extent_of("`x`", x), extent_of("`rhs`", rhs));
        return refusal(
            ErrorKind::Overlap,
            format!("{x} overlaps {rhs}; give the same section twice, or two that lie apart"),
        );
    }
    let axis_of =
        |k: usize| Axis { extent: to.shape[k], dst_stride: to.strides[k], src_stride: from.strides[k] };
    let across: PerAxis<Axis> = (0..to.shape.len()).filter(|&other| other != axis).map(axis_of).collect();
    let starts = Transpose::new(x.first_element(), rhs.first_element(), x.dtype.size(), &across)?;
    Ok(Some(LineSolve::new(
        x.dtype,
        starts,
        axis_of(axis),
        matrix.factors.location().memory,
        matrix.is_periodic,
    )))
}
