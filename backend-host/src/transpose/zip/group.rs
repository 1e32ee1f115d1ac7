//! Turns the runs of a [`Zip`] in registers.

use super::Zip;
use super::picks::Picks;
use crate::pieces::cover;
use crate::simd::bytes::{LANE, Vector};
use crate::transpose::lines;
use crate::transpose::turn::{turn_lanes, written_out};

/// As many components as one block turns, where a lane has `N` [slots](Zip::slots) of `SLOT` bytes. Each method needs a CPU that has `V`.
#[derive(Clone, Copy)]
pub struct Group<V, const INTERLEAVES: bool, const SLOT: usize, const N: usize> {
    /// The last stands in for any that are lacking.
    components: [isize; N],
    /// The number of the zip's components, and the bytes of each in a run.
    count: usize,
    bytes: usize,
    spare: usize,
    picks: [V; 3],
}

impl<V: Vector, const INTERLEAVES: bool, const SLOT: usize, const N: usize> Group<V, INTERLEAVES, SLOT, N> {
    /// For runs with so many `bytes` of each component.
    #[inline(always)]
    pub unsafe fn first(zip: &Zip, bytes: usize) -> Self {
        let (Picks { spare, usual, last, before_last }, count) = (Picks::of(zip), zip.components.len());
        let mut components = [0; N];
        written_out!(index < N => components[index] = zip.components[index.min(count - 1)]);
        // SAFETY: the CPU has `V`, and each is a lane.
        let picks = unsafe {
            [V::gather(|_| usual.as_ptr()), V::gather(|_| last.as_ptr()), V::gather(|_| before_last.as_ptr())]
        };
        Self { components, count, bytes, spare: usize::from(*spare), picks }
    }

    /// At a ragged end the last block overlaps the one before, and so does the last group.
    ///
    /// # Safety
    /// This is the zip's first group, and a valid run of its bytes starts there.
    #[inline(always)]
    pub unsafe fn copy_run(self, zip: &Zip, dst: *mut u8, src: *const u8, turned: &mut impl FnMut(usize)) {
        let Self { count, bytes, .. } = self;
        let [together, apart] = if INTERLEAVES { [dst, src.cast_mut()] } else { [src.cast_mut(), dst] };
        // SAFETY: each block and each cell lies in the run, and each group among the components.
        unsafe {
            macro_rules! turn_groups {
                ($is_whole:literal, $at:expr) => {
                    cover(
                        count,
                        N,
                        #[inline(always)]
                        |first| {
                            let components = *zip.components.as_ptr().add(first).cast();
                            // Groups fill their lanes, and saying so saves a register.
                            Self { components, spare: 0, ..self }.turn::<$is_whole>(
                                together.add(first * SLOT),
                                apart,
                                $at,
                            );
                        },
                    )
                };
            }
            if bytes >= V::BYTES && count <= N {
                return cover(
                    bytes,
                    V::BYTES,
                    #[inline(always)]
                    |at| {
                        self.turn::<true>(together, apart, at);
                        turned(V::BYTES * count)
                    },
                );
            } else if bytes >= V::BYTES {
                return cover(
                    bytes,
                    V::BYTES,
                    #[inline(always)]
                    |at| {
                        turn_groups!(true, at);
                        turned(V::BYTES * count)
                    },
                );
            } else if bytes >= LANE && count <= N {
                self.turn::<false>(together, apart, 0);
            } else if bytes >= LANE {
                turn_groups!(false, 0);
            } else {
                let mut together = together;
                for at in (0..bytes).step_by(zip.cell) {
                    for &start in &zip.components {
                        let apart = apart.offset(start).add(at);
                        let (dst, src) = if INTERLEAVES { (together, apart) } else { (apart, together) };
                        lines::copy::<V::Narrow>(dst, src, zip.cell);
                        together = together.add(zip.cell);
                    }
                }
            }
        }
        turned(bytes * count);
    }

    /// Turns a vector of each component from `at`, if the block `IS_WHOLE`, or else the run in lanes that overlap.
    ///
    /// # Safety
    /// Those bytes lie in a valid run. Its interleaved side is given from this group's first cell.
    #[inline(always)]
    unsafe fn turn<const IS_WHOLE: bool>(self, together: *mut u8, apart: *mut u8, at: usize) {
        let Self { components, count, bytes, spare, picks: [usual, last, before_last] } = self;
        let start = |lane: usize| if IS_WHOLE { at + lane * LANE } else { (lane * LANE).min(bytes - LANE) };
        // SAFETY: fewer than half of an interleaved lane's bytes are spare, so they lie in the next lane, which is stored after it.
        // Those of the last lie in the one before.
        unsafe {
            let apart = |index: usize, lane: usize| apart.offset(components[index]).add(start(lane));
            let together = |index: usize, lane: usize| {
                together.add((start(lane) + index * SLOT) * count - if index == N - 1 { spare } else { 0 })
            };
            let block = turn_lanes::<V, SLOT, N, true>(
                #[inline(always)]
                |index| match (INTERLEAVES, IS_WHOLE) {
                    (true, true) => V::load(apart(index, 0)),
                    (true, false) => V::gather(|lane| apart(index, lane)),
                    (false, _) => V::gather(|lane| together(index, lane)).shuffle(if index == N - 1 {
                        last
                    } else {
                        usual
                    }),
                },
            );
            if INTERLEAVES {
                written_out!(index < N - 1 => block[index].shuffle(usual).scatter(|lane| together(index, lane)));
                let both = block[N - 1].shuffle(last).or(block[N - 2].shuffle(before_last));
                return both.scatter(|lane| together(N - 1, lane));
            }
            written_out!(index < N => match IS_WHOLE {
                _ if index > N / 2 && index >= count => {}
                true => block[index].store(apart(index, 0)),
                false => block[index].scatter(|lane| apart(index, lane)),
            });
        }
    }
}
