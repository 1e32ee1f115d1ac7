//! The reductions of one call, which may take several runs, on their way to one wait and one collective.
//!
//! [`Reductions`] are [`Queued`] and then sent, which gives a [`Flight`] to wait for.

use std::sync::Arc;

use devmath_hal::exact::Limbs;
use devmath_hal::{DType, Destination, ReduceOp, Scalar};
use smallvec::SmallVec;

use super::along::SliceTotals;
use super::slots::{Download, Slots};
use super::{Call, Job, call};
use crate::buffer::View;
use crate::context::UnderWay;
use crate::plan::Mixed;
use crate::reduce::agreement::{check_call, check_rank};
use crate::reduce::message::{Format, Partial};
use crate::reduce::{Communicator, Reduction, Request};
use crate::{Context, Error, Result, room};

/// Whose terms a reduction takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Local,
    /// Those of every rank.
    Global,
}

/// What a call reduces. Every rank knows that, whether or not its arguments are in order.
pub struct Reductions<'a> {
    context: &'a Context,
    peers: Option<&'a Arc<dyn Communicator>>,
    list: Vec<Reduction>,
    /// Whether the caller is about to wait for them.
    blocking: bool,
}

/// Where this rank's totals are, after the runs so far.
#[derive(Default)]
pub enum Partials {
    /// There are no terms, or device scalars have taken every result.
    #[default]
    None,
    OnHost(Vec<Scalar>),
    /// The slots, and how many of them those runs fill.
    OnDevice(Slots, usize),
    /// They are shared once a first collective has shown that no rank refuses the call.
    OfSlices(Box<SliceTotals>),
}

/// Totals, with the device scalars that get their results after the collective.
#[derive(Default)]
pub struct Queued(pub Partials, pub Targets);

/// Each with its reduction, and the number of that.
type Targets = Vec<(usize, Reduction, View)>;

/// Totals that are on their way to the host, or across ranks.
pub(crate) enum Flight {
    Landed(Vec<Scalar>),
    /// This rank has joined the collective only to say that its call went wrong.
    Failed(Option<Joined>, Error),
    Download(Download, Vec<DType>),
    Collective {
        request: Joined,
        format: Format,
        context: Context,
        targets: Targets,
        slices: Option<Box<SliceTotals>>,
    },
}

/// A collective that this rank has joined.
pub(crate) struct Joined {
    request: Box<dyn Request>,
    _under_way: Option<UnderWay>,
}

impl Joined {
    fn wait(self) -> Result<Vec<i64>> {
        self.request.wait()
    }
}

impl<'a> Reductions<'a> {
    pub fn new(context: &'a Context, scope: Scope, list: Vec<Reduction>, blocking: bool) -> Self {
        Self { context, peers: context.peers().filter(|_| scope == Scope::Global), list, blocking }
    }

    /// Queues the run with the reductions that follow those of `earlier`. Only a call of one run has targets.
    pub fn queue(&self, earlier: Partials, call: Call<'_>, job: &Job<'_, '_>) -> Result<Queued> {
        if let Some(along) = job.bindings.along {
            let own = self.context.reduce_along(call, job, along, self.peers.is_some())?;
            return Ok(Queued(own.map_or(Partials::None, Partials::OfSlices), Vec::new()));
        }
        let (all, targets) = (0..self.list.len(), &job.bindings.targets[..]);
        let (set_now, set_later) = if self.peers.is_none() { (targets, &[][..]) } else { (&[][..], targets) };
        // A collective starts from this rank's totals, so it has to wait for them too.
        let waits = (self.blocking || self.peers.is_some())
            && job.reductions == all.len()
            && !all.clone().any(|r| self.needs_limbs(r));
        let without_slot = |r: usize| match set_now.iter().find(|&&(number, _)| number == r) {
            Some((_, target)) => (target.dtype == self.on_device(r).1 && !self.list[r].euclidean)
                .then(|| Destination::Device(target.location())),
            None => waits.then_some(Destination::Host),
        };
        let size = |r| without_slot(r).map_or_else(|| self.slot_size(r), |_| 0);
        let (slots, first) = match earlier {
            Partials::OnDevice(slots, filled) => (Some(slots), filled),
            _ if all.clone().all(|r| size(r) == 0) => (None, 0),
            _ => (Some(Slots::new(self.context, &room::collect(all.map(size))?)?), 0),
        };
        let slot = |r| {
            let place = slots.as_ref()?.location(r);
            Some(if self.needs_limbs(r) { Destination::Limbs(place) } else { Destination::Device(place) })
        };
        let end = first + job.reductions;
        let destinations: SmallVec<[_; 8]> =
            (first..end).flat_map(|r| without_slot(r).or_else(|| slot(r))).collect();
        let (mut totals, in_slots) = (vec![Scalar::I8(0); job.reductions], slots.as_ref().map(Slots::all));
        let has_elements = self.context.execute(call, job, &destinations, in_slots, &mut totals)?;

        for &(r, target) in set_now {
            let reduction = self.list[r];
            if !has_elements {
                store(self.context, target, reduction, reduction.of_nothing())?;
            } else if let (Some(slots), None) = (&slots, without_slot(r)) {
                // SAFETY: the run that has just been queued leaves a total of this type there.
                let total = &unsafe { slots.element(r, self.on_device(r).1) };
                let result = if reduction.euclidean { Mixed::Root(total) } else { Mixed::Copy(total) };
                self.context.run_mixed(call!(store), target, result)?;
            }
        }
        let totals = match slots {
            _ if !has_elements || self.peers.is_none() && set_now.len() == job.reductions => Partials::None,
            Some(slots) if !waits => Partials::OnDevice(slots, end),
            _ => Partials::OnHost(totals),
        };
        Ok(Queued(totals, set_later.iter().map(|&(r, target)| (r, self.list[r], target.clone())).collect()))
    }

    /// Sends the totals on their way. After an error, a rank still joins the collective.
    pub(crate) fn send(self, queued: Result<Queued>) -> Result<Flight> {
        let Some(peers) = self.peers else { return self.bring_home(queued?.0) };
        check_rank(&**peers)?;
        let format = Format::new(&self.list, self.context.sums(), &**peers);
        let manner = if self.blocking { "" } else { ", to be read later" };
        check_call(&**peers, Some(&format_args!("{format}{manner}")))?;
        let join = |words: Vec<i64>| -> Result<Joined> {
            let request = format.join(&**peers, words, self.blocking)?;
            Ok(Joined { request, _under_way: (!self.blocking).then(|| self.context.under_way(peers)) })
        };
        let mut slices = None;
        let message = |Queued(totals, targets)| match totals {
            Partials::OfSlices(own) => {
                slices = Some(own);
                Ok((format.encode(None), targets))
            }
            totals => Ok((self.message(&format, totals)?, targets)),
        };
        Ok(match queued.and_then(message) {
            Ok((words, targets)) => Flight::Collective {
                request: join(words)?,
                format,
                context: self.context.clone(),
                targets,
                slices,
            },
            // The other ranks learn of a failure when they wait. Were this one to learn sooner, it might leave
            // out a halo exchange that they are in by then.
            Err(error) => Flight::Failed(join(format.failure()).ok(), error),
        })
    }

    fn on_device(&self, r: usize) -> (ReduceOp, DType) {
        self.list[r].on_device(self.context.summing())
    }

    fn needs_limbs(&self, r: usize) -> bool {
        self.peers.is_some() && self.on_device(r).0 == ReduceOp::ExactSum
    }

    fn slot_size(&self, r: usize) -> usize {
        let dtype = self.on_device(r).1;
        if self.needs_limbs(r) { dtype.parts() * size_of::<Limbs>() } else { dtype.size() }
    }

    fn bring_home(&self, totals: Partials) -> Result<Flight> {
        Ok(match totals {
            Partials::None | Partials::OfSlices(_) => {
                Flight::Landed(room::collect(self.list.iter().map(|one| one.of_nothing()))?)
            }
            Partials::OnHost(totals) => Flight::Landed(totals),
            Partials::OnDevice(slots, count) => {
                let dtypes = room::collect((0..count).map(|r| self.on_device(r).1))?;
                Flight::Download(slots.download(self.context)?, dtypes)
            }
        })
    }

    fn message(&self, format: &Format, totals: Partials) -> Result<Vec<i64>> {
        Ok(match totals {
            Partials::None | Partials::OfSlices(_) => format.encode(None),
            Partials::OnHost(totals) => {
                format.encode(Some(&Vec::from_iter(totals.into_iter().map(Partial::Total))))
            }
            Partials::OnDevice(slots, _) => {
                let mut download = slots.download(self.context)?;
                let partials =
                    download.wait()?.into_iter().enumerate().map(|(r, bytes)| match self.needs_limbs(r) {
                        true => Partial::Limbs(bytemuck::cast_slice(bytes)),
                        false => Partial::Total(Scalar::from_bytes(self.on_device(r).1, bytes)),
                    });
                format.encode(Some(&Vec::from_iter(partials)))
            }
        })
    }
}

impl Flight {
    /// A total for each reduction. That of one which goes to a device scalar means nothing.
    pub fn wait(self) -> Result<Vec<Scalar>> {
        match self {
            Self::Landed(totals) => Ok(totals),
            Self::Failed(request, error) => {
                let _ = request.map(Joined::wait);
                Err(error)
            }
            Self::Download(mut slots, dtypes) => {
                let mut totals = room::repeated(Scalar::I8(0), dtypes.len())?;
                slots.wait_into(&mut totals, dtypes).map(|()| totals)
            }
            Self::Collective { request, format, context, targets, slices } => {
                let totals = format.decode(&request.wait()?)?;
                slices.zip(context.peers()).map(|(slices, peers)| slices.share(peers)).transpose()?;
                for (r, reduction, target) in targets {
                    store(&context, &target, reduction, totals[r])?;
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
