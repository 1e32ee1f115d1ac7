//! The shuffles between a lane that has a slot for each component and one in which their cells take turns.

use super::{Zip, slots};
use crate::simd::bytes::{LANE, NO_BYTE};

#[derive(Clone, Copy)]
pub struct Picks {
    /// The bytes of a lane that no component fills.
    pub spare: u8,
    pub usual: [u8; LANE],
    /// A block's last interleaved lane lies earlier by the spare bytes, so that it touches nothing beyond the block.
    pub last: [u8; LANE],
    /// What a store of that lane takes from the one before.
    pub before_last: [u8; LANE],
}

impl Picks {
    #[inline(always)]
    pub fn of(zip: &Zip) -> &'static Self {
        /// By the direction, the cell's logarithm, and the components of a group less one.
        static ALL: [[[Picks; LANE]; 4]; 2] = {
            let (mut all, mut at) = ([[[Picks::NONE; LANE]; 4]; 2], 0);
            while at < 2 * 4 * LANE {
                let (direction, log, more) = (at / LANE / 4, at / LANE % 4, at % LANE);
                all[direction][log][more] = Picks::new(direction == 1, 1 << log, 1 + more);
                at += 1;
            }
            all
        };
        &ALL[usize::from(zip.interleaves)][zip.cell.ilog2() as usize][zip.components.len().min(LANE) - 1]
    }

    const NONE: Self =
        Self { spare: 0, usual: [NO_BYTE; LANE], last: [NO_BYTE; LANE], before_last: [NO_BYTE; LANE] };

    const fn new(interleaves: bool, cell: usize, components: usize) -> Self {
        let slot = LANE / slots(cell, components);
        let filled = if components * slot < LANE { components * slot } else { LANE };
        let (group, spare) = (filled / slot, LANE - filled);
        let (mut picks, mut apart) = (Self { spare: spare as u8, ..Self::NONE }, 0);
        while apart < filled {
            let (component, position) = (apart / slot, apart % slot / cell);
            let together = (position * group + component) * cell + apart % cell;
            if interleaves {
                (picks.usual[together], picks.last[together + spare]) = (apart as u8, apart as u8);
                if together + spare >= filled {
                    picks.before_last[together + spare - filled] = apart as u8;
                }
            } else {
                (picks.usual[apart], picks.last[apart]) = (together as u8, (together + spare) as u8);
            }
            apart += 1;
        }
        picks
    }
}
