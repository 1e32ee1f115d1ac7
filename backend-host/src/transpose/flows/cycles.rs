//! Estimates the time of a flow, to choose among cuts and methods. The terms were fitted on Zen 3, and none can change a result.

use super::blocks::turns_half;
use super::step::{Cut, Step, Turning};
use crate::simd::bytes::LANE;
use crate::transpose::lines::LINE;
use crate::transpose::tiling::{BANKS_BYTES, COLLIDING_STRIDE};

/// The most inlets that the hardware follows by itself.
pub const FOLLOWED_INLETS: usize = 20;

/// About the cycles for a line, of which a plain copy takes 11.
pub fn of(step: Step<'_>, cut: Cut, turning: Turning) -> f32 {
    let along = step.axes[step.along()];
    let flow_bytes = along.dst_stride as usize * along.extent;

    let height = LANE / step.cell;
    let each_step = 40 + of_turning(step, turning) + 15 * cut.outlets;
    let each_end = if flow_bytes.is_multiple_of(LINE) { 10 } else { 60 };
    // Short columns are moved cell by cell where the source's runs end.
    let is_moved = matches!(turning, Turning::Blocks { rows, .. } if rows < height)
        && cut.inlet_pitch.is_none()
        && !step.flows_adjoin();
    let moving = if is_moved { 2 * cut.outlets * cut.piece / step.cell } else { 0 };
    let each_flow = 60 + along.extent.div_ceil(cut.length) * each_step + cut.outlets * each_end + moving;
    (each_flow * LINE) as f32 / (cut.outlets * flow_bytes) as f32 + waiting(step, cut)
}

/// The cycles of turning one step.
fn of_turning(step: Step<'_>, turning: Turning) -> usize {
    match turning {
        Turning::Zipped { blocks, runs } => {
            let zip = step.zip.expect("only a step with a zip is zipped");
            // Interleaved lanes are stored one by one, and sixteen slots spill from the registers.
            let halves = 3 + 2 * usize::from(zip.interleaves) + 2 * usize::from(zip.slots() == LANE);
            60 + 8 * runs + blocks * (2 + zip.slots() * halves / 2)
        }
        Turning::Blocks { blocks, is_wide, rows, .. } => {
            let height = LANE / step.cell;
            let turned = if turns_half(height, rows) { 5 * height / 8 } else { height };
            blocks * (2 + turned * (3 + usize::from(is_wide)) / 2)
        }
    }
}

/// The cycles that a line waits for memory.
fn waiting(step: Step<'_>, Cut { inlets, outlets, run, piece, inlet_pitch, .. }: Cut) -> f32 {
    let bytes = (outlets * piece) as f32;
    let outlet_stride = step.outlet_axes().next().map_or(0, |axis| step.axes[axis].dst_stride);
    // The longer a step is, the less its reading and its writing overlap.
    let mut cycles = (bytes / 512.0).min(6.0 + bytes / 2048.0);
    if inlets > FOLLOWED_INLETS {
        cycles += 4.0 + (inlets - FOLLOWED_INLETS).min(24) as f32 * 42.0 / run as f32;
    }
    if inlets > FOLLOWED_INLETS && step.inlets_repeat(BANKS_BYTES as isize) && run < BANKS_BYTES / 2 {
        cycles += 8.0;
    }
    let inlets_crowd =
        inlets > FOLLOWED_INLETS && inlet_pitch.is_none() && step.inlets_repeat(COLLIDING_STRIDE);
    if inlets_crowd || outlets > 32 && outlet_stride % COLLIDING_STRIDE == 0 {
        cycles += 12.0;
    }
    if outlets > 4 && outlet_stride % BANKS_BYTES as isize == 0 {
        cycles += 3.0 * BANKS_BYTES as f32 / piece.min(BANKS_BYTES) as f32;
    }
    cycles
}
