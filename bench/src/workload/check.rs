//! Compares results with what scalar code gives.
//!
//! The tolerances let a peer fuse a multiplication with an addition, and add in any order. They do not let
//! it miss an element.

use std::ops::Range;

use anyhow::ensure;
use devmath::hal::Arithmetic;
use devmath::{Buffer, Element};

use super::Run;
use crate::arrays::Data;

/// Odd, so that one window lies where two threads meet.
const WINDOWS: usize = 65;
const WINDOW_LEN: usize = 1024;

/// All of a short array. Of a long one, both ends and evenly spaced stretches between them.
fn windows(len: usize) -> impl Iterator<Item = Range<usize>> {
    let (count, each) = if len <= WINDOWS * WINDOW_LEN { (1, len) } else { (WINDOWS, WINDOW_LEN) };
    (0..count).map(move |k| k * (len - each) / (WINDOWS - 1)).map(move |start| start..start + each)
}

fn widened<T: Element>(element: T) -> f64 {
    f64::convert_from(element.into())
}

/// Runs the work once, and gives its reductions. Output `k` holds `Data::Output(k)` before that, and must
/// hold `expected(k, position)` after it.
pub fn stores<T: Element>(
    outputs: &[Buffer<T>],
    run: &Run,
    expected: &dyn Fn(usize, usize) -> T,
) -> anyhow::Result<Vec<f64>> {
    stores_over(&Data::Output, outputs, run, expected)
}

/// The same, where output `k` holds `before(k)`.
pub fn stores_over<T: Element>(
    before: &dyn Fn(usize) -> Data,
    outputs: &[Buffer<T>],
    run: &Run,
    expected: &dyn Fn(usize, usize) -> T,
) -> anyhow::Result<Vec<f64>> {
    let parts = || {
        let of_each = outputs.iter().enumerate();
        of_each.flat_map(|(k, output)| windows(output.len()).map(move |window| (k, output, window)))
    };
    for (k, output, window) in parts() {
        let (ctx, part) = (output.context(), output.view(window.clone())?);
        for (position, left) in window.clone().zip(ctx.download(&part)?) {
            let is_ordinary = widened(left).is_normal() || left.is_zero();
            ensure!(is_ordinary, "the timed calls left {left} in element {position} of output {k}");
        }
        ctx.upload_into(&part, &window.map(|position| before(k).element(position)).collect::<Vec<T>>())?;
    }
    let values = run(1)?;
    for (k, output, window) in parts() {
        for (position, found) in window.clone().zip(output.context().download(&output.view(window)?)?) {
            let expected = expected(k, position);
            let is_right =
                (widened(found) - widened(expected)).abs() <= 1e-13 * widened(expected).abs().max(1.0);
            ensure!(is_right, "element {position} of output {k} is {found}, but should be {expected}");
        }
    }
    Ok(values)
}

/// The value that a reduction should have.
#[derive(Clone, Copy)]
pub struct Total {
    pub value: f64,
    pub tolerance: f64,
}

impl Total {
    pub fn exactly(value: f64) -> Self {
        Self { value, tolerance: 0.0 }
    }

    /// Adds in blocks, which keeps its own rounding far below the tolerance.
    pub fn sum(len: usize, term: impl Fn(usize) -> f64) -> Self {
        let add = |(sum, size): (f64, f64), (more, more_size): (f64, f64)| (sum + more, size + more_size);
        let block = |start: usize| {
            (start..len.min(start + 4096)).map(&term).map(|term| (term, term.abs())).fold((0.0, 0.0), add)
        };
        let (value, size) = (0..len).step_by(4096).map(block).fold((0.0, 0.0), add);
        Self { value, tolerance: 1e-11 * size }
    }
}

pub fn totals(found: &[f64], expected: &[Total]) -> anyhow::Result<()> {
    ensure!(found.len() == expected.len(), "there are {} results for {} sums", found.len(), expected.len());
    for (k, (found, Total { value, tolerance })) in found.iter().zip(expected).enumerate() {
        ensure!((found - value).abs() <= *tolerance, "result {k} is {found:e}, but should be {value:e}");
    }
    Ok(())
}
