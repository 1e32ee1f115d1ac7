//! Gaussian elimination of a tridiagonal matrix, without pivoting. docs/numerics.md has the order of its operations.

use devmath_hal::LineSolve;

use crate::{Error, ErrorKind, Float, Result, room};

/// The factors of [`LineSolve`](devmath_hal::LineSolve) for each row.
pub fn factor<T: Float>(
    [lower, diagonal, upper]: [&[T]; 3],
    is_periodic: bool,
) -> Result<Vec<[T; LineSolve::FACTORS]>> {
    check_lengths([lower, diagonal, upper].map(<[T]>::len), is_periodic)?;
    check_finite([lower, diagonal, upper], is_periodic)?;
    let (n, zero) = (diagonal.len(), T::zero());
    // The corners fill in the last column and the last row. Their factors decay, and as subnormals would slow every solve.
    let flushed = |x: T| if x.abs() < T::min_positive_value() { zero } else { x };
    let (mut last_column, mut last_row, mut last_pivot) = (lower[0], upper[n - 1], diagonal[n - 1]);
    let (mut factors, mut pivot) = (room::reserved(n)?, diagonal[0]);
    for i in 0..n {
        let [mut m, mut e, mut g, mut h] = [zero; 4];
        if is_periodic && i == n - 1 {
            pivot = last_pivot;
        } else if i > 0 {
            m = lower[i] / pivot;
            pivot = diagonal[i] - m * upper[i - 1];
            last_column = -(m * last_column);
        }
        if i < n - 1 {
            e = upper[i] / pivot;
        }
        if is_periodic && i < n - 1 {
            let (in_row, in_column) = match i == n - 2 {
                true => (last_row + lower[n - 1], last_column + upper[i]),
                false => (last_row, last_column),
            };
            (g, h) = (flushed(in_row / pivot), flushed(last_column / pivot));
            last_pivot = last_pivot - g * in_column;
            last_row = -(g * upper[i]);
        }
        let row = [m, T::one() / pivot, e, g, h];
        if !pivot.is_finite() || !row.iter().all(|factor| factor.is_finite()) {
            return Err(breakdown(i, pivot));
        }
        factors.push(row);
    }
    Ok(factors)
}

fn check_lengths([lower, n, upper]: [usize; 3], is_periodic: bool) -> Result<()> {
    if lower != n || upper != n {
        let message = format!(
            "`lower`, `diagonal` and `upper` have {lower}, {n} and {upper} elements, but each needs one for every row; \
             the first of `lower` and the last of `upper` are the corners, which a plain matrix ignores"
        );
        return Err(Error::new(ErrorKind::LengthMismatch, message));
    }
    let (fewest, kind) = if is_periodic { (3, "periodic") } else { (1, "plain") };
    if n < fewest {
        let message = format!("the diagonals have {n} elements, but a {kind} matrix needs at least {fewest}");
        return Err(Error::new(ErrorKind::LengthMismatch, message));
    }
    Ok(())
}

/// Such an entry would otherwise be blamed on the pivot of another row.
fn check_finite<T: Float>(diagonals: [&[T]; 3], is_periodic: bool) -> Result<()> {
    let corners = [Some(0), None, Some(diagonals[1].len() - 1)].map(|corner| corner.filter(|_| !is_periodic));
    for ((name, entries), ignored) in ["lower", "diagonal", "upper"].into_iter().zip(diagonals).zip(corners) {
        if let Some(row) = (0..entries.len()).find(|&row| !entries[row].is_finite() && Some(row) != ignored) {
            let message =
                format!("in row {row}, counted from 0, `{name}` is {:?}, but must be finite", entries[row]);
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
    }
    Ok(())
}

fn breakdown<T: Float>(row: usize, pivot: T) -> Error {
    let fault =
        if pivot.is_finite() && !pivot.is_zero() { ", which leaves a factor that is not finite" } else { "" };
    let message = format!(
        "the pivot of row {row}, counted from 0, is {pivot:?}{fault}; rows are never exchanged, so give a finite matrix \
         that is diagonally dominant or positive definite"
    );
    Error::new(ErrorKind::InvalidArgument, message)
}
