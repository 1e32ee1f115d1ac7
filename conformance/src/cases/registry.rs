//! The registry, and its policy for raw addresses.

use devmath::hal::Addressing;
use devmath::registry::{self, OnError, Policy};
use devmath::{Context, ErrorKind, Layout, Result};
use parking_lot::Mutex;

use super::Cases;
use crate::intercept::Intercept;
use crate::raw::RawStream;
use crate::trial::{Check, Trial, ensure, ensure_eq, ensure_refused};

/// The policy belongs to the process, where several matrices may run at once.
static POLICY_IN_USE: Mutex<()> = Mutex::new(());

pub fn add(cases: &mut Cases) {
    cases.add("registry/lookup", lookup);
    cases.add("registry/totals-and-report", totals_and_report);
    cases.add("registry/buffer-at", buffer_at);
    for policy in [Policy::Off, Policy::Warn, Policy::Error] {
        for on_error in [OnError::Report, OnError::Stop] {
            cases.add(format!("registry/policy/{policy:?}/{on_error:?}").to_lowercase(), move |trial| {
                let (_in_use, callers) = (POLICY_IN_USE.lock(), registry::policy()?);
                registry::set_policy(policy);
                let outcome = table(trial, policy, on_error);
                registry::set_policy(callers);
                outcome
            });
        }
    }
}

fn lookup(trial: &mut Trial<'_>) -> Check {
    let (_, ctx) = Intercept::apart(trial.ctx).open()?;
    let (u, v) = (ctx.zeros::<i32>(10)?.with_label("u"), ctx.zeros::<i32>(10)?);
    let first = u.address();
    ensure_eq("a view's address", u.view(3..)?.address(), first + 12)?;
    let found = |address| {
        registry::find(address).map(|record| (record.address, record.bytes, record.device, record.label))
    };
    for address in [first, first + 13, first + 39] {
        ensure_eq("u", found(address), Some((first, 40, ctx.info().spec(), "u".into())))?;
    }
    ensure_eq("v", found(v.address()), Some((v.address(), 40, ctx.info().spec(), String::new())))?;
    let outside = |address| found(address).is_none_or(|(holder, ..)| holder != first);
    ensure(
        outside(first - 1) && outside(first + 40) && found(0).is_none(),
        "an address outside u was found in it",
    )?;
    drop(u);
    ensure_eq("dropped memory", found(first), None)?;
    let reused = ctx.zeros::<i32>(9)?;
    ensure_eq(
        "reused memory",
        (found(reused.address()), found(first + 36)),
        (Some((first, 36, ctx.info().spec(), String::new())), None),
    )
}

fn totals_and_report(trial: &mut Trial<'_>) -> Check {
    let (device, ctx) = Intercept::apart(trial.ctx).open()?;
    let kept = ctx.zeros::<i32>(10)?.with_label("two\nlines");
    let others = Context::from_device(device)?.zeros::<i32>(100)?;
    drop(ctx.zeros::<i32>(1000)?);
    let (totals, spec) = (registry::totals(ctx.info()), ctx.info().spec());
    ensure_eq(
        "count, live and peak",
        (totals.allocations, totals.live_bytes, totals.peak_bytes),
        (2, 440, 4440),
    )?;
    let (report, large, small) = (registry::report(), others.address(), kept.address());
    let expected = format!(
        "{spec}: 2 live, 440 bytes, peak 4440 bytes\n  address={large:#x} bytes=400 device={spec}\n  \
         address={small:#x} bytes=40 device={spec} label=\"two\\nlines\"\n"
    );
    ensure(report.contains(&expected), format_args!("the report lacks {expected:?}: {report}"))
}

fn buffer_at(trial: &mut Trial<'_>) -> Check {
    let (_, ctx) = Intercept::apart(trial.ctx).open()?;
    let (u, unknown) = (ctx.upload(&[1, 2, 3, 4])?, [0_i32; 4]);
    // SAFETY: each address derives from `u`, or lies in no allocation.
    let at = |address, len| unsafe { registry::buffer_at::<i32>(&ctx, address, len) };
    ctx.cadd(&at(u.address() + 4, 3)?, 10)?;
    ctx.cadd(&at(0, 0)?, 10)?;
    ensure_refused(at(u.address() + 4, 4), ErrorKind::OutOfRange, &["16 bytes", "outside"])?;
    ensure_refused(at(u.address(), usize::MAX), ErrorKind::OutOfRange, &["outside"])?;
    ensure_refused(at(u.address() + 2, 1), ErrorKind::InvalidArgument, &["multiple of 4"])?;
    ensure_refused(at(unknown.as_ptr().addr(), 4), ErrorKind::NotRegistered, &["no live allocation"])?;
    ensure_refused(ctx.add2(&at(u.address() + 4, 3)?, &u.view(..3)?), ErrorKind::Overlap, &[])?;
    ensure_eq("u", ctx.download(&u)?, vec![1, 12, 13, 14])
}

/// Every row of the table, for one of its columns.
fn table(trial: &mut Trial<'_>, policy: Policy, on_error: OnError) -> Check {
    let (_, ctx) = Intercept::apart(trial.ctx).open()?;
    let (dense, gapped) = (Layout::column_major(&[3])?, Layout::strided(&[3], &[-2])?);
    // The context that is given is not the one that owns registered memory.
    let upload = |address: usize, layout: &Layout| -> Result<()> {
        // SAFETY: each address derives from a buffer, is the raw allocation below, or is refused.
        let array = unsafe { registry::array_at::<i32>(trial.ctx, address, layout, on_error)? };
        array.context().upload_array_into(&array, &[1, 2, 3], &dense)
    };
    let (u, freed) = (ctx.zeros::<i32>(8)?, ctx.zeros::<i32>(8)?.address());
    upload(u.address() + 20, &dense)?;
    ensure_refused(
        upload(u.address() + 24, &dense),
        ErrorKind::OutOfRange,
        &["12 bytes", "allocation of 32"],
    )?;
    ensure_refused(upload(0, &dense), ErrorKind::NotRegistered, &["null"])?;
    ensure_refused(upload(freed, &dense), ErrorKind::NotRegistered, &["freed"])?;
    if policy == Policy::Off || (policy, on_error) == (Policy::Warn, OnError::Stop) {
        upload(u.address() + 16, &gapped)?;
        ensure_eq("u", ctx.download(&u)?, vec![3, 0, 2, 0, 1, 1, 2, 3])?;
    } else {
        ensure_refused(upload(u.address() + 16, &gapped), ErrorKind::NotContiguous, &["strides [-2]"])?;
        ensure_eq("u", ctx.download(&u)?, vec![0, 0, 0, 0, 0, 1, 2, 3])?;
    }

    let (mut raw, on_the_stack) = (RawStream::new(trial.ctx)?, [0_i32; 4]);
    let (memory, is_opaque) = (raw.upload(&[0_i32; 4])?, ctx.info().addressing == Addressing::Opaque);
    let outcome = upload(if is_opaque { on_the_stack.as_ptr().addr() } else { memory.0 + 4 }, &dense);
    // SAFETY: this is the whole allocation, and an upload has finished when it returns.
    let found = unsafe { raw.download::<i32>(memory.at(0), 4)? };
    if is_opaque || policy == Policy::Error {
        ensure_refused(outcome, ErrorKind::NotRegistered, &["no live allocation"])?;
        ensure_eq("unknown memory", found, vec![0; 4])
    } else {
        outcome?;
        ensure_eq("unknown memory", found, vec![0, 1, 2, 3])
    }
}
