//! Exchanges between ranks that are threads, against serial oracles.

mod progress;
mod refusals;
#[cfg(test)]
mod scale;
mod shared;
mod structured;

use devmath::Complex;

use super::Cases;
use crate::threads::Transport;

pub fn add(cases: &mut Cases) {
    cases.add_for::<i32>("exchange/gather-scatter", "random", shared::random::<i32>);
    cases.add_for::<i64>("exchange/gather-scatter", "random", shared::random::<i64>);
    cases.add_for::<f32>("exchange/gather-scatter", "random", shared::random::<f32>);
    cases.add_for::<f64>("exchange/gather-scatter", "random", shared::random::<f64>);
    cases.add_for::<Complex<f32>>("exchange/gather-scatter", "random", shared::random::<Complex<f32>>);
    cases.add_for::<Complex<f64>>("exchange/gather-scatter", "random", shared::random::<Complex<f64>>);
    cases.add("exchange/gather-scatter/overlapped", shared::overlapped);
    cases.add_for::<i8>("exchange/halo", "random", structured::halos::<i8>);
    cases.add_for::<f64>("exchange/halo", "random", structured::halos::<f64>);
    cases.add_for::<f32>("exchange/pencils", "random", structured::pencils::<f32>);
    cases.add_for::<Complex<f64>>("exchange/pencils", "random", structured::pencils::<Complex<f64>>);
    cases.add("exchange/device-memory", structured::device_memory);
    cases.add("exchange/progress", progress::while_under_way);
    cases.add("exchange/refusals/plans", refusals::plans);
    cases.add("exchange/refusals/fields", refusals::fields);
}

/// Rounds take turns at messages that are staged or not, and whole or in pieces. Many end just where a piece does.
fn transport(round: usize) -> Transport {
    Transport::Messages { longest: [1 << 30, 48, 1 << 30][round % 3], takes_device_memory: round % 2 == 1 }
}
