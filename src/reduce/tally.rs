//! The reductions of one call, which may take several runs, on their way to one wait and one collective.

use std::sync::Arc;

use devmath_hal::exact::Limbs;
use devmath_hal::{DType, Destination, ReduceOp, Scalar, UnaryOp};
use smallvec::SmallVec;

use super::message::{Format, Partial};
use super::slots::{Download, Slots};
use super::{Communicator, Reduction, Request};
use crate::buffer::View;
use crate::run::{Call, Job, Mixed, call};
use crate::{Context, Error, ErrorKind, Result, room};
use devmath_hal::DefaultFloatMode;

/// Whose terms a reduction takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Local,
    /// Those of every rank.
    Global,
}

/// Takes runs until it has had the reductions that it was made for.
pub struct Tally<'a> {
    context: &'a Context,
    peers: Option<&'a Arc<dyn Communicator>>,
    reductions: Vec<Reduction>,
    /// For each reduction so far, the device scalar that takes its result.
    targets: Vec<Option<View>>,
    /// A slot on the device for each total, made when the first needs one.
    slots: Option<Slots>,
    /// The totals, if the device was left to deliver them itself.
    delivered: Option<Vec<Scalar>>,
    has_elements: bool,
}

/// Totals that are on their way to the host, or across ranks.
pub enum Flight {
    Landed(Vec<Scalar>),
    /// This rank has joined the collective only to say that its call went wrong.
    Failed(Option<Box<dyn Request>>, Error),
    Download(Download, Vec<DType>),
    Collective {
        request: Box<dyn Request>,
        format: Format,
        context: Context,
        targets: Vec<(Reduction, Option<View>)>,
    },
}

impl<'a> Tally<'a> {
    pub fn new(context: &'a Context, scope: Scope, reductions: Vec<Reduction>) -> Self {
        let peers = context.peers().filter(|_| scope == Scope::Global);
        Self {
            context,
            peers,
            reductions,
            targets: Vec::new(),
            slots: None,
            delivered: None,
            has_elements: false,
        }
    }

    /// Whether there is a collective, which starts from this rank's totals and so has to wait for them.
    pub fn spans_ranks(&self) -> bool {
        self.peers.is_some()
    }

    /// Queues a run. With `wait`, it has all the reductions and the caller is about to wait for them.
    pub fn add(&mut self, call: Call<'_>, job: &Job<'_, '_>, wait: bool) -> Result<()> {
        if self.targets.is_empty() {
            self.targets = room::reserved(self.reductions.len())?;
        }
        let numbers = self.targets.len()..self.targets.len() + job.reductions;
        self.targets.resize(numbers.end, None);
        for &(number, target) in &job.bindings.targets {
            self.targets[numbers.start + number] = Some(target.clone());
        }
        let wait = wait && !numbers.clone().any(|r| self.needs_limbs(r));
        let destinations: SmallVec<[_; 8]> =
            numbers.clone().map(|r| self.destination(r, wait)).collect::<Result<_>>()?;
        let mut totals = vec![Scalar::I8(0); job.reductions];
        let slots = self.slots.as_ref().map(Slots::all);
        self.has_elements = self.context.execute(call, job, &destinations, slots, &mut totals)?;
        self.delivered = wait.then_some(totals);
        if self.peers.is_none() {
            numbers.into_iter().try_for_each(|r| self.finish_on_device(r))?;
        }
        Ok(())
    }

    /// Takes every total from a caller that has worked them out itself, from at least one term each.
    pub fn set_totals(&mut self, totals: Vec<Scalar>) -> Result<()> {
        self.targets = room::repeated(None, totals.len())?;
        (self.has_elements, self.delivered) = (true, Some(totals));
        Ok(())
    }

    /// Sends the totals on their way. After an `outcome` that is an error, a rank still joins the collective.
    pub fn close(mut self, outcome: Result<()>, blocking: bool) -> Result<Flight> {
        let Some(peers) = self.peers else { return outcome.and_then(|()| self.bring_home()) };
        if peers.rank() >= peers.size() {
            let message =
                format!("the communicator says that this is rank {} of {}", peers.rank(), peers.size());
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        let format = Format::new(&self.reductions, self.context.sums(), &**peers);
        let message = outcome.and_then(|()| self.message(&format));
        let (failure, mut words) = match message {
            Ok(words) => (None, words),
            Err(error) => (Some(error), format.failure()),
        };
        let _span = tracing::debug_span!("collective", bytes = size_of_val(&words[..])).entered();
        // MPI does not match a blocking collective with one that is not.
        let request = match blocking {
            true => peers.sum(&mut words).map(|()| Box::new(words) as Box<dyn Request>),
            false => peers.start_sum(words),
        };
        // The other ranks learn of a failure when they wait. Were this one to learn sooner, it might leave
        // out a halo exchange that they are in by then.
        if let Some(error) = failure {
            return Ok(Flight::Failed(request.ok(), error));
        }
        let targets = self.reductions.into_iter().zip(self.targets).collect();
        Ok(Flight::Collective { request: request?, format, context: self.context.clone(), targets })
    }

    fn on_device(&self, r: usize) -> (ReduceOp, DType) {
        self.reductions[r].on_device(self.context.summing())
    }

    fn needs_limbs(&self, r: usize) -> bool {
        self.peers.is_some() && self.on_device(r).0 == ReduceOp::ExactSum
    }

    /// The device scalar, if the device's total is the result as it stands.
    fn direct_target(&self, r: usize) -> Option<&View> {
        let is_final = |target: &&View| target.dtype == self.on_device(r).1 && !self.reductions[r].euclidean;
        self.targets[r].as_ref().filter(|target| self.peers.is_none() && is_final(target))
    }

    fn destination(&mut self, r: usize, wait: bool) -> Result<Destination> {
        if let Some(target) = self.direct_target(r) {
            return Ok(Destination::Device(target.location()));
        }
        if wait && (self.peers.is_some() || self.targets[r].is_none()) {
            return Ok(Destination::Host);
        }
        let slot = self.slots()?.location(r);
        Ok(if self.needs_limbs(r) { Destination::Limbs(slot) } else { Destination::Device(slot) })
    }

    /// A call of several runs sets no device scalar, so the first run knows the size of every slot.
    fn slots(&mut self) -> Result<&Slots> {
        let size = |r: usize| match self.on_device(r).1 {
            _ if r < self.targets.len() && self.direct_target(r).is_some() => 0,
            dtype if self.needs_limbs(r) => dtype.parts() * size_of::<Limbs>(),
            dtype => dtype.size(),
        };
        match self.slots {
            Some(ref slots) => Ok(slots),
            None => Ok(self
                .slots
                .insert(Slots::new(self.context, &room::collect((0..self.reductions.len()).map(size))?)?)),
        }
    }

    /// Gives a device scalar its result, if the launch could not.
    fn finish_on_device(&mut self, r: usize) -> Result<()> {
        let (reduction, Some(target)) = (self.reductions[r], self.targets[r].clone()) else { return Ok(()) };
        if !self.has_elements {
            return store(self.context, &target, reduction, reduction.of_nothing());
        }
        if self.direct_target(r).is_some() {
            return Ok(());
        }
        let dtype = self.on_device(r).1;
        // SAFETY: the run that has just been queued leaves a total of this type there.
        let total = &unsafe { self.slots()?.element(r, dtype) };
        let result = if reduction.euclidean { Mixed::Root(total) } else { Mixed::Copy(total) };
        self.context.run_mixed(call!(store), &target, result)
    }

    fn download(&self) -> Result<Option<Download>> {
        self.slots.as_ref().map(|slots| slots.download(self.context)).transpose()
    }

    fn bring_home(&mut self) -> Result<Flight> {
        let of_nothing = || {
            room::collect(self.reductions.iter().map(|reduction| reduction.of_nothing())).map(Flight::Landed)
        };
        if !self.has_elements || self.targets.iter().all(Option::is_some) {
            return of_nothing();
        }
        if let Some(totals) = self.delivered.take() {
            return Ok(Flight::Landed(totals));
        }
        let dtypes = room::collect((0..self.reductions.len()).map(|r| self.on_device(r).1))?;
        self.download()?.map_or_else(of_nothing, |slots| Ok(Flight::Download(slots, dtypes)))
    }

    fn message(&mut self, format: &Format) -> Result<Vec<i64>> {
        if !self.has_elements {
            return Ok(format.encode(None));
        }
        let mut download = self.download()?;
        let slots = download.as_mut().map_or(Ok(Vec::new()), Download::wait)?;
        let partial = |r: usize| match &self.delivered {
            Some(totals) => Partial::Total(totals[r]),
            None if self.needs_limbs(r) => Partial::Limbs(bytemuck::cast_slice(slots[r])),
            None => Partial::Total(Scalar::from_bytes(self.on_device(r).1, slots[r])),
        };
        Ok(format.encode(Some(&(0..self.reductions.len()).map(partial).collect::<Vec<_>>())))
    }
}

impl Flight {
    /// A total for each reduction. That of one which goes to a device scalar means nothing.
    pub fn wait(self) -> Result<Vec<Scalar>> {
        match self {
            Self::Landed(totals) => Ok(totals),
            Self::Failed(request, error) => {
                let _ = request.map(Request::wait);
                Err(error)
            }
            Self::Download(mut slots, dtypes) => {
                let mut totals = room::repeated(Scalar::I8(0), dtypes.len())?;
                slots.wait_into(&mut totals, dtypes).map(|()| totals)
            }
            Self::Collective { request, format, context, targets } => {
                let totals = format.decode(&request.wait()?)?;
                for (&total, (reduction, target)) in totals.iter().zip(targets) {
                    target.map_or(Ok(()), |target| store(&context, &target, reduction, total))?;
                }
                Ok(totals)
            }
        }
    }
}

/// Sets a device scalar to the result of a total that the host has.
fn store(context: &Context, target: &View, reduction: Reduction, total: Scalar) -> Result<()> {
    context.run_mixed(call!(store), target, Mixed::Fill(reduction.result(total, target.dtype)))
}

impl Reduction {
    /// Never inlined, so that its rounding cannot be moved to where the caller's floating-point mode is back.
    #[inline(never)]
    pub fn result(self, total: Scalar, dtype: DType) -> Scalar {
        if total.dtype() == dtype && !self.euclidean {
            return total;
        }
        let _mode = DefaultFloatMode::enter();
        let total = std::hint::black_box(total);
        std::hint::black_box(if self.euclidean { total.unary(UnaryOp::Sqrt) } else { total }.convert(dtype))
    }
}
