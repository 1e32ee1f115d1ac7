//! The one exchange: pack on the device and post the messages, and later wait and unpack.

use std::fmt;
use std::sync::Arc;

use super::combining::Combine;
use super::plan::{Packing, Plan};
use super::post::Post;
use crate::buffer::View;
use crate::context::UnderWay;
use crate::reduce::agreement::check_call;
use crate::run::check_injective;
use crate::{Context, Error, ErrorKind, Result};

/// An exchange that has begun. Other work may run until it [ends](Self::end).
///
/// Even a refusal is reported only then, so that this rank keeps in step with its partners. Dropping it ends it too.
#[must_use = "`end` finishes the exchange, and says whether it worked"]
pub struct Exchange {
    context: Context,
    plan: Arc<Plan>,
    post: Post,
    combine: Combine,
    under_way: Option<UnderWay>,
    /// How the beginning went. `None` once it has ended.
    outcome: Option<Result<()>>,
}

impl Exchange {
    /// Only a gather-scatter combines. With no `inputs`, the outputs are read too.
    pub(super) fn begin<'a>(
        context: &Context,
        plan: &Arc<Plan>,
        combine: Combine,
        outputs: Result<impl Iterator<Item = &'a View>>,
        inputs: Option<impl Iterator<Item = &'a View> + Clone>,
    ) -> Self {
        let _span = tracing::debug_span!("begin_exchange", name = plan.name).entered();
        let post = plan.spare.lock().pop().unwrap_or_default();
        let mut exchange = Self {
            context: context.clone(),
            plan: Arc::clone(plan),
            post,
            combine,
            under_way: None,
            outcome: None,
        };
        let checked = outputs.and_then(|outputs| {
            exchange.post.outputs.extend(outputs.cloned());
            exchange.check(inputs.clone())
        });
        if let Err(disagreement) = exchange.compare(checked.is_ok()) {
            exchange.outcome = Some(Err(disagreement));
            return exchange;
        }
        let packed = checked.and_then(|()| exchange.pack(inputs.clone()));
        let posted = match (plan.route(), packed) {
            (None, packed) => packed,
            (Some(route), Ok(())) => exchange.post.start(route),
            (Some(route), failure) => failure.and(exchange.post.start_failed(route)),
        };
        exchange.under_way = plan.wire.as_ref().map(|wire| context.under_way(&wire.0));
        // What stays on this rank is copied while the rest travels.
        exchange.outcome = Some(posted.and_then(|()| exchange.copy_own(inputs)));
        exchange
    }

    /// Waits for the messages, and queues the work that sets the arrays. After an error, what it would have set is undefined.
    pub fn end(mut self) -> Result<()> {
        self.finish().map_err(|error| error.during(self.plan.name))
    }

    fn check<'a>(&self, inputs: Option<impl Iterator<Item = &'a View> + Clone>) -> Result<()> {
        let (outputs, refusal) = (&self.post.outputs, |kind, message: String| Err(Error::new(kind, message)));
        self.context.check_owner(&self.plan.context.shared, "the plan")?;
        let Some(first) = outputs.first() else {
            return refusal(
                ErrorKind::InvalidArgument,
                "there are no fields; give at least one, and to a pencil transpose as many sources".into(),
            );
        };
        let list = if inputs.is_some() { "destination" } else { "field" };
        if let Some(count) = inputs.clone().map(Iterator::count).filter(|&count| count != outputs.len()) {
            return refusal(
                ErrorKind::LengthMismatch,
                format!("there are {} destinations but {count} sources", outputs.len()),
            );
        }
        let check = |is_output: bool, number: usize, view: &View| {
            let name = format_args!("{} {number}, counted from 0,", if is_output { list } else { "source" });
            self.context.check_owner(view.owner(), name)?;
            if view.dtype != first.dtype {
                return refusal(
                    ErrorKind::TypeMismatch,
                    format!("{name} holds {} but {list} 0 holds {}", view.dtype, first.dtype),
                );
            }
            match &self.plan.packing {
                Packing::Blocks(blocks) => blocks.check(name, view, is_output)?,
                Packing::Groups(groups) => groups.check(name, view, self.combine)?,
            }
            if let Some(section) = view.section.as_ref().filter(|section| is_output && !section.is_injective)
            {
                check_injective(section, name)?;
            }
            let written = &outputs[..if is_output { number } else { outputs.len() }];
            match written.iter().position(|other| other.shares_elements(view)) {
                Some(other) => refusal(
                    ErrorKind::Overlap,
                    format!("{name} overlaps {list} {other}; give arrays that lie apart"),
                ),
                None => Ok(()),
            }
        };
        outputs.iter().enumerate().try_for_each(|(number, view)| check(true, number, view))?;
        inputs.into_iter().flatten().enumerate().try_for_each(|(number, view)| check(false, number, view))
    }

    /// The checking mode.
    fn compare(&self, is_in_order: bool) -> Result<()> {
        let (Some(wire), Plan { name, number, .. }) = (&self.plan.wire, &*self.plan) else { return Ok(()) };
        let Some(first) = self.post.outputs.first().filter(|_| is_in_order) else {
            return check_call(&*wire.0, None);
        };
        let how = if matches!(self.plan.packing, Packing::Groups(_)) { self.combine.name() } else { "copy" };
        let (fields, dtype) = (self.post.outputs.len(), first.dtype);
        check_call(&*wire.0, Some(&format_args!("{name} {number} to {how} {fields} fields of {dtype}")))
    }

    fn pack<'a>(&mut self, inputs: Option<impl Iterator<Item = &'a View>>) -> Result<()> {
        let (context, plan) = (&self.context, &self.plan);
        let (fields, dtype) = (self.post.outputs.len(), self.post.outputs[0].dtype);
        self.post.reserve(context, &plan.partners, (dtype, fields), plan.is_direct)?;
        let [sent, _] = self.post.packed(&plan.partners, dtype);
        // SAFETY: the fields have been checked, and the tray has room for all of them.
        self.each_input(inputs, |field, input| unsafe {
            match &plan.packing {
                Packing::Blocks(blocks) => blocks.pack(context, &sent, input, [field, fields]),
                Packing::Groups(groups) => groups.pack(context, &sent, input, [field, fields]),
            }
        })?;
        self.post.settle(context, &plan.partners)
    }

    fn copy_own<'a>(&self, inputs: Option<impl Iterator<Item = &'a View>>) -> Result<()> {
        let Packing::Blocks(blocks) = &self.plan.packing else { return Ok(()) };
        // SAFETY: the fields have been checked.
        self.each_input(inputs, |field, input| unsafe {
            blocks.copy_own(&self.context, &self.post.outputs[field], input)
        })
    }

    fn each_input<'a>(
        &self,
        inputs: Option<impl Iterator<Item = &'a View>>,
        visit: impl Fn(usize, &View) -> Result<()>,
    ) -> Result<()> {
        match inputs {
            Some(inputs) => inputs.enumerate().try_for_each(|(field, input)| visit(field, input)),
            None => self.post.outputs.iter().enumerate().try_for_each(|(field, input)| visit(field, input)),
        }
    }

    fn finish(&mut self) -> Result<()> {
        let Some(begun) = self.outcome.take() else { return Ok(()) };
        let _span = tracing::debug_span!("end_exchange", name = self.plan.name).entered();
        self.under_way = None;
        let arrived = self.plan.wire.as_ref().map_or(Ok(Ok(())), |wire| self.post.finish(wire));
        let mut post = std::mem::take(&mut self.post);
        let Ok(arrived) = arrived else {
            // The messenger has failed, and may still use the trays.
            post.outputs.clear();
            std::mem::forget(post);
            return begun.and(arrived.flatten());
        };
        let outcome = begun.and(arrived).and_then(|()| self.unpack(&post));
        post.outputs.clear();
        self.plan.spare.lock().push(post);
        outcome
    }

    fn unpack(&self, post: &Post) -> Result<()> {
        let (Self { context, plan, .. }, fields) = (self, post.outputs.len());
        post.land(context, &plan.partners)?;
        let [_, received] = post.packed(&plan.partners, post.outputs[0].dtype);
        // SAFETY: the fields have been checked, and the tray holds all of them.
        post.outputs.iter().enumerate().try_for_each(|(field, output)| unsafe {
            match &plan.packing {
                Packing::Blocks(blocks) => blocks.unpack(context, output, &received, [field, fields]),
                Packing::Groups(groups) => {
                    groups.combine(context, output, &received, [field, fields], self.combine)
                }
            }
        })
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}

impl fmt::Debug for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Exchange({})", self.plan.name)
    }
}
