//! Selects cases, compiles their programs, and runs them.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use devmath::hal::{Device, Program};
use devmath::{Context, Result};
use parking_lot::Mutex;

use crate::cases::{self, Case};
use crate::intercept::Intercept;
use crate::trial::{Stop, Trial};
use crate::{CaseResult, Outcome, Report, is_required, skip};

/// Programs in one module: enough to spread the compiler's start-up, and few enough to keep it small.
const BATCH: usize = 48;

/// The length at which a rehearsal meets a case's programs without doing its work.
const REHEARSAL_LENGTH: usize = 40;

const IN_EVERY_TYPE: [&str; 6] = ["vector", "masked", "reduce", "many", "fused", "convert"];

/// The cases, or a selection of them.
#[derive(Clone, Debug, Default)]
pub struct Matrix {
    filter: String,
    max_length: Option<usize>,
    /// Each group keeps one in so many of its routines, and those that repeat their cases for every type keep `f32`.
    one_in: Option<usize>,
}

impl Matrix {
    /// Every case, at every length.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps the cases whose name contains `text`, in any letter case.
    #[must_use]
    pub fn filter(self, text: &str) -> Self {
        Self { filter: text.trim().to_lowercase(), ..self }
    }

    /// Leaves out lengths above this one, for a simulator that is too slow for them.
    #[must_use]
    pub fn max_length(self, length: usize) -> Self {
        Self { max_length: Some(length), ..self }
    }

    /// For devmath's own tests of a runtime that takes minutes to compile every kernel. Unless `DEVMATH_REQUIRE` lists
    /// it, as CI does, only a sample of each group runs, and that is printed as a skip.
    #[doc(hidden)]
    #[must_use]
    pub fn whole_if_required(self, name: &str, or_one_in: usize) -> Self {
        if is_required(name) {
            return self;
        }
        skip(name, "only a sample of the matrix runs; list it in DEVMATH_REQUIRE for the whole");
        Self { one_in: Some(or_one_in), ..self }
    }

    /// The names of the selected cases.
    pub fn names(&self) -> Vec<String> {
        self.cases().map(|case| case.name).collect()
    }

    /// Every program that the selected cases launch on a device with or without f64.
    #[doc(hidden)]
    pub fn programs(&self, has_f64: bool) -> Result<Vec<Program>> {
        let launched = Arc::new(Mutex::new((HashSet::new(), Vec::new())));
        let log = Arc::clone(&launched);
        let reference = reference(has_f64)?;
        let mut recorder = Intercept::new(reference.device()).on_launch(move |launch, forward| {
            let (seen, programs) = &mut *log.lock();
            if seen.insert(launch.program.clone()) {
                programs.push(launch.program.clone());
            }
            forward(launch)
        });
        // Users' kernels are no programs, and compiling them would be wasted.
        recorder.info.has_whole_dialect = false;
        let context = Context::from_device(Arc::new(recorder))?;
        for case in self.cases() {
            attempt(&case, &context, &reference, REHEARSAL_LENGTH);
        }
        Ok(std::mem::take(&mut launched.lock().1))
    }

    /// Runs the selected cases.
    pub fn run(&self, device: &Arc<dyn Device>) -> Report {
        self.run_with(device, |_| {})
    }

    /// Runs the selected cases, and shows each result to `observe` as it comes.
    pub fn run_with(&self, device: &Arc<dyn Device>, mut observe: impl FnMut(&CaseResult)) -> Report {
        let mut report = Report { device: device.info().clone(), cases: Vec::new() };
        let mut record = |name: String, began: Instant, outcome| {
            observe(report.cases.push_mut(CaseResult { name, outcome, duration: began.elapsed() }));
        };
        let began = Instant::now();
        match self.set_up(device) {
            Err(error) => {
                record("set-up".into(), began, self.failed(device, &self.filter, &error.to_string()))
            }
            Ok((context, reference)) => {
                for case in self.cases() {
                    let began = Instant::now();
                    let outcome =
                        match attempt(&case, &context, &reference, self.max_length.unwrap_or(usize::MAX)) {
                            None => Outcome::Passed,
                            Some(Stop::Skipped(reason)) => Outcome::Skipped(reason),
                            Some(Stop::Failed(message)) => self.failed(device, &case.name, &message),
                        };
                    record(case.name, began, outcome);
                }
            }
        }
        report
    }

    fn cases(&self) -> impl Iterator<Item = Case> {
        let mut routines = HashMap::<String, Vec<String>>::new();
        let mut is_in_sample = move |name: &str, one_in: usize| {
            let (group, rest) = name.split_once('/').unwrap_or_default();
            let (seen, routine) =
                (routines.entry(group.into()).or_default(), rest.split('/').next().unwrap_or_default());
            let place = seen.iter().position(|known| known == routine).unwrap_or(seen.len());
            seen.resize(seen.len().max(place + 1), routine.into());
            place % one_in == 0 && (name.contains("/f32") || !IN_EVERY_TYPE.contains(&group))
        };
        cases::all().into_iter().filter(move |case| {
            case.name.contains(&self.filter)
                && self.one_in.is_none_or(|one_in| is_in_sample(&case.name, one_in))
        })
    }

    fn set_up(&self, device: &Arc<dyn Device>) -> Result<(Context, Context)> {
        let has_f64 = device.info().has_f64;
        self.programs(has_f64)?.chunks(BATCH).try_for_each(|batch| device.prepare(batch))?;
        Ok((Context::from_device(Arc::clone(device))?, reference(has_f64)?))
    }

    fn failed(&self, device: &Arc<dyn Device>, filter: &str, message: &str) -> Outcome {
        let backend = device.info().spec();
        let length = self.max_length.map(|length| format!(" --max-length {length}")).unwrap_or_default();
        Outcome::Failed(format!(
            "{message}\n  rerun: devmath conformance --backend {backend} --filter '{filter}'{length}"
        ))
    }
}

/// The `reference` backend, summing as a device with or without f64 does.
fn reference(has_f64: bool) -> Result<Context> {
    let mut device = Intercept::new(Context::new("reference")?.device());
    device.info.has_f64 = has_f64;
    Context::from_device(Arc::new(device))
}

fn attempt(case: &Case, context: &Context, reference: &Context, max_length: usize) -> Option<Stop> {
    let mut trial = Trial::new(&case.name, context, reference, max_length);
    let outcome = catch_unwind(AssertUnwindSafe(|| (case.run)(&mut trial))).unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Stop::Failed(format!("panicked: {}", text.unwrap_or("no message"))))
    });
    outcome.err().map(|stop| trial.locate(stop))
}
