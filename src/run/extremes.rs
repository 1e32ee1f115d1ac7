//! Where a formula is smallest or largest.

use crate::formula::functions::{eq, index, ne, select};
use crate::formula::reduction::{max, min};
use crate::{Context, Expr, Real, Result};

/// # Positions of extremes
impl Context {
    /// The first position at which a formula is smallest, as [`index`] counts it, or `None` if there is no position.
    /// A NaN counts as the smallest, and -0 as equal to +0. It takes two passes, and is local to this rank.
    ///
    /// ```
    /// # let ctx = devmath::Context::from_env()?;
    /// let u = ctx.upload(&[3.0, -5.0, 1.0, 5.0])?;
    /// assert_eq!((ctx.argmin(&u)?, ctx.argmax(devmath::abs(&u))?), (Some(1), Some(1)));
    /// # Ok::<(), devmath::Error>(())
    /// ```
    pub fn argmin<T: Real>(&self, formula: impl Expr<T> + Clone) -> Result<Option<usize>> {
        self.first_with(self.run_as(super::call!(argmin), min(formula.clone()))?, formula)
    }

    /// As [`argmin`](Self::argmin), for the largest value. A NaN counts as the largest too.
    pub fn argmax<T: Real>(&self, formula: impl Expr<T> + Clone) -> Result<Option<usize>> {
        self.first_with(self.run_as(super::call!(argmax), max(formula.clone()))?, formula)
    }

    fn first_with<T: Real>(&self, extreme: T, formula: impl Expr<T> + Clone) -> Result<Option<usize>> {
        let first = match extreme.partial_cmp(&extreme) {
            Some(_) => self.run(min(select(eq(formula, extreme), index(), i64::MAX)))?,
            None => self.run(min(select(ne(formula.clone(), formula), index(), i64::MAX)))?,
        };
        Ok((first < i64::MAX).then_some(first as usize))
    }
}
