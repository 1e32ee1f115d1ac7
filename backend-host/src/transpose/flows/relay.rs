//! Prefetches many inlets a few at a time, and far ahead.
//!
//! The hardware follows only so many streams. For the rest, a core waits for each line that it asks for, and it can wait for too few
//! at once. So each step prefetches one group of inlets, for all the steps until that group has its next turn.

use std::ops::RangeInclusive;

use super::Flows;
use crate::pieces::even;
use crate::transpose::lines::ABREAST;

/// Fewer gain nothing by it. With more, what has been prefetched would not stay in the second cache.
const INLETS: RangeInclusive<usize> = 33..=128;

/// The least rounds of turns that a run of the source has. Its first is prefetched only in part.
const LEAST_ROUNDS: usize = 4;

#[derive(Clone, Copy)]
pub struct Relay {
    /// The inlets of a group, which are neighbours along the fastest of their axes.
    pub abreast: usize,
    pub groups: usize,
}

impl Relay {
    /// Gives `None` if all inlets are better prefetched in every step.
    pub fn of(flows: &Flows) -> Option<Self> {
        let (inlets, extent) = (flows.inlets.len(), flows.inlets.fastest().extent);
        let abreast = even(extent, ABREAST);
        let groups = inlets / extent * extent.div_ceil(abreast);
        let steps = flows.steps() * if flows.adjoin { flows.outer.fastest().extent } else { 1 };
        let suits = INLETS.contains(&inlets) && abreast >= ABREAST / 2;
        (suits && steps >= LEAST_ROUNDS * groups).then_some(Self { abreast, groups })
    }

    /// Where the group starts that has its turn in this step. The last along an axis overlaps the one before.
    #[inline(always)]
    pub fn offset(self, flows: &Flows, step: usize) -> isize {
        let (extent, group) = (flows.inlets.fastest().extent, step % self.groups);
        let across = extent.div_ceil(self.abreast);
        flows
            .inlets
            .offsets(group / across * extent + (group % across * self.abreast).min(extent - self.abreast))
            .1
    }
}
