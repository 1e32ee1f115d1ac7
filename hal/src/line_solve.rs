//! Solves one tridiagonal system along every line of a section.

use crate::{Axis, DType, Memory, Transpose};

/// Sets each line `x` of the destination from the line `d` of the source. Rows count from 0 to `n - 1`, and each
/// operation is rounded.
///
/// | | Plain | Periodic |
/// |---|---|---|
/// | First | `y[0] = d[0]` | The same, and `t = g[0] y[0]` |
/// | Forward | `y[i] = d[i] - m[i] y[i-1]` | The same, and `t = t + g[i] y[i]`, but `y[n-1] = d[n-1] - t` |
/// | Last | `x[n-1] = y[n-1] r[n-1]` | The same |
/// | Backward | `x[i] = y[i] r[i] - e[i] x[i+1]` | `x[i] = (y[i] r[i] - h[i] x[n-1]) - e[i] x[i+1]` |
///
/// # What a device trusts
/// No extent is 0, and a periodic line has at least three elements. Every element is aligned and lies inside its
/// allocation. No element of the destination is reached twice. The source is the same section, or shares nothing with it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LineSolve {
    /// `f32` or `f64`, which the device has.
    pub dtype: DType,
    /// The first element of every line, on both sides.
    pub starts: Transpose,
    /// The way along a line.
    pub along: Axis,
    /// [`LineSolve::FACTORS`] values for each row.
    pub factors: Memory,
    /// Whether the matrix has corners.
    pub is_periodic: bool,
}

impl LineSolve {
    /// The values that a factored matrix has for each row: `m`, `r`, `e`, `g` and `h`, in this order.
    pub const FACTORS: usize = 5;

    /// A solve from its parts.
    pub const fn new(
        dtype: DType,
        starts: Transpose,
        along: Axis,
        factors: Memory,
        is_periodic: bool,
    ) -> Self {
        Self { dtype, starts, along, factors, is_periodic }
    }
}
