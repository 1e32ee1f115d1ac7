//! Runs the cases on a device, each beside the device's own copy.

use std::time::Duration;

use anyhow::Context as _;
use devmath::{Context, DType};

use crate::cases::{self, Case, Extent, Work};
use crate::workload::{Transposes, device_copy};
use crate::{Arrays, Measurement, Report, Size, Timer};

const USUAL_SIZE: Size = Size(256 << 20);

/// Each size of a sweep is this many times the one before.
const SWEEP_STEP: usize = 4;

/// Which cases to run, and at what sizes.
#[derive(Clone, Debug)]
pub struct Suite {
    /// Only the cases whose name contains this, in any letter case.
    pub filter: String,
    /// The least size of a sweep.
    pub min_bytes: Size,
    /// The size of the largest array. By default vectors have 256 MiB, and transposes their whole shapes.
    /// Either shrinks further if the device needs that.
    pub max_bytes: Option<Size>,
    /// Whether every vector routine and transfer runs at each size, and not only a few.
    pub sweeps_all: bool,
    /// How many turns each case and its copy have.
    pub rounds: usize,
}

impl Suite {
    /// The names of the cases that the filter chooses.
    pub fn names(&self) -> Vec<String> {
        self.cases().into_iter().map(|case| case.name).collect()
    }

    /// Measures the cases. Before each run, `progress` gets its name, the runs so far and the runs in all.
    ///
    /// A case that fails or gives a wrong result is listed in the report, and has no figures there.
    pub fn run(&self, ctx: &Context, mut progress: impl FnMut(&str, usize, usize)) -> anyhow::Result<Report> {
        let (cases, skipped): (Vec<_>, Vec<_>) =
            self.cases().into_iter().partition(|case| ctx.info().has_f64 || !case.needs_f64());
        let largest = self.max_bytes.unwrap_or(USUAL_SIZE).min(Arrays::largest(ctx)?);
        let sizes = |(k, case)| self.sizes(case, largest).into_iter().map(move |size| (size, k));
        let mut runs: Vec<(Size, usize)> = cases.iter().enumerate().flat_map(sizes).collect();
        // Making arrays takes longer than timing them, so the runs that share some go together.
        runs.sort();

        let (mut bench, mut outcomes) =
            (Bench { suite: self, ctx, vectors: None, transposes: None }, Vec::new());
        for (done, &(size, k)) in runs.iter().enumerate() {
            progress(&cases[k].name, done, runs.len());
            outcomes.push((k, bench.measure(&cases[k], size)));
        }
        outcomes.sort_by_key(|&(k, _)| k);

        let skips = skipped.into_iter().map(|case| (case.name, "the device has no f64".to_owned())).collect();
        let mut report =
            Report { device: ctx.info().clone(), measurements: Vec::new(), failures: Vec::new(), skips };
        for (k, outcome) in outcomes {
            match outcome {
                Ok(measurement) => report.measurements.push(measurement),
                Err(error) => report.failures.push((cases[k].name.clone(), format!("{error:#}"))),
            }
        }
        Ok(report)
    }

    fn cases(&self) -> Vec<Case> {
        let filter = self.filter.to_lowercase();
        cases::all().into_iter().filter(|case| case.name.contains(&filter)).collect()
    }

    /// The most that each of a case's arrays may hold, for each of its runs.
    fn sizes(&self, case: &Case, largest: Size) -> Vec<Size> {
        let is_swept = self.sweeps_all || case.is_swept_by_default();
        let smaller =
            |size: &Size| Some(Size(size.0 / SWEEP_STEP)).filter(|&size| is_swept && size >= self.min_bytes);
        let sweep = |largest| std::iter::successors(Some(largest), smaller).collect();
        match case.work {
            Work::Vectors(Extent::Full, _) | Work::Transfer(_) => sweep(largest),
            Work::Vectors(Extent::Quarter, _) => sweep(Size(largest.0 / 4)),
            Work::Vectors(Extent::OneElement, _) => vec![Size(size_of::<f64>())],
            Work::Vectors(Extent::Decades, _) => {
                let mut sizes =
                    Vec::from_iter((4..=7).map(|power| Size(8 * 10_usize.pow(power)).min(largest)));
                sizes.dedup();
                sizes
            }
            Work::Transpose(..) => vec![self.max_bytes.unwrap_or(Size(usize::MAX))],
        }
    }
}

/// A device, with the arrays of the last run.
struct Bench<'a> {
    suite: &'a Suite,
    ctx: &'a Context,
    vectors: Option<(Size, Arrays)>,
    transposes: Option<(DType, Transposes)>,
}

impl Bench<'_> {
    fn measure(&mut self, case: &Case, size: Size) -> anyhow::Result<Measurement> {
        let ([work, copy], shape) = match case.work {
            Work::Vectors(_, ref make) => {
                let arrays = self.vectors(size);
                ([make(arrays)?, device_copy(arrays)?], None)
            }
            Work::Transfer(transfer) => (transfer.workloads(self.ctx, size)?, None),
            Work::Transpose(dtype, shape) => {
                let transposes = self.transposes(dtype, size)?;
                (transposes.workloads(shape)?, Some(transposes.fitted(shape).to_string()))
            }
        };
        let size = Size(copy.bytes() / 2);
        // Both sides use the device's own threads, so there is no spinning to wait out.
        let timer =
            Timer { rounds: self.suite.rounds, turn: Duration::from_millis(5), pause: Duration::ZERO };
        let comparison = timer.compare(self.ctx, &work, &copy).with_context(|| format!("at {size}"))?;
        Ok(Measurement { name: case.name.clone(), shape, size, bytes: work.bytes(), comparison })
    }

    fn vectors(&mut self, size: Size) -> &Arrays {
        self.transposes = None;
        self.vectors.take_if(|(held, _)| *held != size);
        &self.vectors.get_or_insert_with(|| (size, Arrays::new(self.ctx, size))).1
    }

    fn transposes(&mut self, dtype: DType, limit: Size) -> anyhow::Result<&Transposes> {
        self.vectors = None;
        let held = match self.transposes.take().filter(|(held, _)| *held == dtype) {
            Some(held) => held,
            None => {
                self.ctx.trim_pool();
                (dtype, Transposes::new(self.ctx, dtype, Some(limit))?)
            }
        };
        Ok(&self.transposes.insert(held).1)
    }
}
