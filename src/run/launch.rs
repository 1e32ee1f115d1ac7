//! The one way from a bound run to its device. Each step is a test or two where it has nothing to do.

use arrayvec::ArrayVec;
use devmath_hal::{DType, Destination, Launch, MAX_MASKS, MAX_REDUCTIONS, MaskTable, Program, Scalar};
use tracing::level_filters::LevelFilter;
use tracing::span::EnteredSpan;

use super::check::{Checked, check};
use super::slots::Slots;
use super::{Call, Job};
use crate::buffer::View;
use crate::context::Turn;
use crate::formula::Bindings;
use crate::formula::statement::Pass;
use crate::memory::Touch;
use crate::{Context, Error, ErrorKind, Result};

/// A device that delivers totals to the host waits inside its launch, and so inside the turn. Where that could stall
/// another stream or messages, they go to these slots instead, and are waited for after the turn.
struct Detour {
    slots: Slots,
    destinations: Vec<Destination>,
    dtypes: Vec<DType>,
}

impl Detour {
    fn new(context: &Context, programs: &[Program], destinations: &[Destination]) -> Result<Box<Self>> {
        let terms = programs.iter().flat_map(|one| one.reductions().iter().map(|&(_, term)| one.dtype(term)));
        let (dtypes, is_host) = (Vec::from_iter(terms), |r: usize| destinations[r] == Destination::Host);
        let sizes = (0..dtypes.len()).map(|r| if is_host(r) { dtypes[r].size() } else { 0 });
        let slots = Slots::new(context, &Vec::from_iter(sizes))?;
        let redirected =
            |r| if is_host(r) { Destination::Device(slots.location(r)) } else { destinations[r] };
        Ok(Box::new(Self { destinations: (0..dtypes.len()).map(redirected).collect(), slots, dtypes }))
    }
}

impl Context {
    /// Checks and launches a run, and says whether it has any positions. A destination on the device lies
    /// in one of the run's targets or in `slots`.
    pub(crate) fn execute(
        &self,
        call: Call<'_>,
        job: &Job<'_, '_>,
        destinations: &[Destination],
        slots: Option<&View>,
        totals: &mut [Scalar],
    ) -> Result<bool> {
        let checked = check(self, call, job.bindings)?;
        self.execute_checked(call, job, &checked, destinations, slots, totals).map(|()| checked.len > 0)
    }

    #[inline(always)]
    pub(super) fn execute_checked(
        &self,
        call: Call<'_>,
        job: &Job<'_, '_>,
        checked: &Checked,
        destinations: &[Destination],
        slots: Option<&View>,
        totals: &mut [Scalar],
    ) -> Result<()> {
        let len = checked.len;
        // Even a span that is off would cost a short call a tenth of its time.
        let _span = (LevelFilter::DEBUG <= LevelFilter::current()).then(|| span(call, job.bindings, len));
        // It holds memory, so it must be dropped after the turn.
        let mut detour = None;
        let mut turn = self.turn_to_queue();
        if turn.is_in_the_way() {
            if len > 0 && self.could_stall(&turn) {
                detour = self.avoid_stalls(&mut turn, &call, job, checked, destinations)?;
            }
            let slots = slots.into_iter().chain(detour.as_ref().map(|detour| detour.slots.all()));
            order(&mut turn, job.bindings, slots)?;
        }
        let destinations = detour.as_ref().map_or(destinations, |detour| &detour.destinations);
        turn.with_room(
            #[inline(always)]
            |turn| self.launch_checked(turn, &call, job, checked, destinations, totals),
        )?;
        drop(turn);
        if let Some(detour) = detour {
            detour.slots.download(self).map_err(after_stores)?.wait_into(totals, detour.dtypes)?;
        }
        Ok(())
    }

    /// Gives `finish` the totals of a run that sets no device scalar, or none if it has no positions.
    #[inline(always)]
    pub(crate) fn execute_and_wait<R>(
        &self,
        call: Call<'_>,
        job: &Job<'_, '_>,
        finish: impl FnOnce(&[Scalar]) -> R,
    ) -> Result<R> {
        // A run with more reductions than this is refused.
        let to_host = &[Destination::Host; MAX_REDUCTIONS][..job.reductions.min(MAX_REDUCTIONS)];
        let mut totals = ArrayVec::<Scalar, MAX_REDUCTIONS>::new();
        to_host.iter().for_each(|_| totals.push(Scalar::I8(0)));
        let has_elements = self.execute(call, job, to_host, None, &mut totals)?;
        Ok(finish(if has_elements { &totals } else { &[] }))
    }

    /// Compiles, and makes a detour for totals that go to the host. It gives up the lock for both.
    #[inline(never)]
    fn avoid_stalls(
        &self,
        turn: &mut Turn<'_>,
        call: &Call<'_>,
        job: &Job<'_, '_>,
        checked: &Checked,
        destinations: &[Destination],
    ) -> Result<Option<Box<Detour>>> {
        let (plan, waits) = (job.plan(self, call, turn, checked)?, destinations.contains(&Destination::Host));
        let compiles = !std::mem::replace(&mut plan.is_prepared, true);
        let programs = if compiles || waits { plan.programs.clone() } else { return Ok(None) };
        if compiles {
            turn.compile(|device| device.prepare(&programs))?;
        }
        waits.then(|| turn.unlocked(|_| Detour::new(self, &programs, destinations))).transpose()
    }

    #[inline(always)]
    fn launch_checked(
        &self,
        turn: &mut Turn<'_>,
        call: &Call<'_>,
        job: &Job<'_, '_>,
        checked: &Checked,
        destinations: &[Destination],
        totals: &mut [Scalar],
    ) -> Result<()> {
        let (bindings, device, stream) = (job.bindings, turn.device, turn.stream);
        let (len, programs) = (checked.len, &job.plan(self, call, turn, checked)?.programs[..]);
        // A closure can have an attribute only as an argument. Not inlined, it slows a short call.
        let launch = std::convert::identity(
            #[inline(always)]
            move |program: &Program, pass: &dyn Pass, destinations: &[_], totals: &mut [_]| {
                let mut masks = ArrayVec::<MaskTable, MAX_MASKS>::new();
                bindings.masks.iter().for_each(|mask| masks.push(mask.table()));
                let mut launch = Launch::new(program, len, &bindings.locations);
                (launch.masks, launch.scalars, launch.destinations) =
                    (&masks, &bindings.scalars, destinations);
                if let Some(sections) = &checked.sections {
                    (launch.operands, launch.extents, launch.walks) =
                        (&sections.locations, &sections.extents, &sections.walks);
                }
                // The compiled loop always sums f32 in f64, which a program for a device without f64 does not.
                launch.host_loop = job.host_loop(pass, program).filter(|_| self.shared.has_f64);
                // SAFETY: `check` and the plan have established what a launch trusts, the program was lowered
                // from this pass, and the turn keeps other threads away.
                unsafe { device.launch(stream, &launch, totals) }
            },
        );
        match programs {
            _ if len == 0 => Ok(()),
            [program] => launch(program, job.pass, destinations, totals),
            _ => {
                // A failure to compile must come before the first statement has stored anything. After that,
                // running out of memory must not lead to a second attempt.
                device.prepare(programs)?;
                let (mut programs, mut own) = (programs.iter(), 0..0);
                let launched = job.pass.split(&mut move |statement| {
                    let Some(program) = programs.next() else { return Ok(()) };
                    own = own.end..own.end + program.reductions().len();
                    launch(program, statement, &destinations[own.clone()], &mut totals[own.clone()])
                });
                launched.map_err(after_stores)
            }
        }
    }
}

/// An error that came after something was stored. It must not read as running out of memory, which changes nothing.
fn after_stores(error: Error) -> Error {
    if error.kind() == ErrorKind::OutOfMemory { Error::new(ErrorKind::Device, error) } else { error }
}

#[inline(never)]
fn order<'v>(
    turn: &mut Turn<'_>,
    run: &'v Bindings<'_>,
    slots: impl Iterator<Item = &'v View>,
) -> Result<()> {
    for results in slots.chain(run.targets.iter().map(|&(_, target)| target)) {
        turn.order(&results.allocation, Touch::Write)?;
    }
    for access in &run.accesses {
        turn.order(&access.view.allocation, access.writer.map_or(Touch::Read, |_| Touch::Write))?;
    }
    run.masks.iter().flat_map(|mask| mask.allocations()).try_for_each(|table| turn.order(table, Touch::Read))
}

#[cold]
fn span(call: Call<'_>, bindings: &Bindings<'_>, len: usize) -> Box<EnteredSpan> {
    let vectors = bindings.accesses.iter().filter(|access| !access.uniform);
    let bytes = || len * vectors.map(|access| access.view.dtype.size()).sum::<usize>();
    Box::new(tracing::debug_span!("kernel", name = call.routine(), len, bytes = bytes()).entered())
}
