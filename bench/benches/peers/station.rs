//! One device under test, and the kinds of row that several devices have.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use anyhow::Context as _;
use devmath::{Context, DType, Sums, registry};
use devmath_bench::workload::matrices::{self, Csr};
use devmath_bench::workload::{
    Calls, Exponents, SHAPES, Shape, Transposes, cancelling_dot, cg_update, device_copy, drawn_shapes,
};
use devmath_bench::{Arrays, Size, Timer, Workload};

use crate::routine::{Identified, Peer, Routine};
use crate::table::{Line, Outcome, Row, Table, Target};

/// Something that is loaded when a row first needs it, or why it cannot be.
pub type Loaded<T> = OnceCell<Result<T, String>>;

pub struct Station<'a> {
    pub table: &'a Table,
    pub timer: Timer,
    backend: &'static str,
    limit: Option<Size>,
    ctx: Loaded<Context>,
    arrays: RefCell<Option<(Size, Rc<Arrays>)>>,
}

impl<'a> Station<'a> {
    pub fn new(backend: &'static str, table: &'a Table, timer: Timer, limit: Option<Size>) -> Self {
        Self { table, timer, backend, limit, ctx: Loaded::new(), arrays: RefCell::default() }
    }

    /// The same table and timing, on another context of this backend.
    pub fn on(&self, ctx: Context) -> Self {
        self.arrays.take();
        Self { ctx: Ok(ctx).into(), ..Self::new(self.backend, self.table, self.timer, self.limit) }
    }

    /// The device that `DEVMATH_BACKEND` names if that is one of this backend's, or else the first.
    pub fn context(&self) -> Result<&Context, String> {
        let open = || {
            let named = std::env::var("DEVMATH_BACKEND").ok().filter(|spec| spec.starts_with(self.backend));
            let ctx =
                Context::new(named.as_deref().unwrap_or(self.backend)).map_err(|error| error.to_string())?;
            let info = ctx.info();
            if info.backend != self.backend || !info.has_f64 {
                return Err(format!("{info} is not a {} device with f64", self.backend));
            }
            self.table.identify(format!("{info}: {}", info.details));
            Ok(ctx)
        };
        self.ctx.get_or_init(open).as_ref().map_err(String::clone)
    }

    /// The device, and a peer on it.
    pub fn with_peer<'p, P: Identified>(
        &self,
        peer: &'p Loaded<P>,
        load: impl FnOnce(&Context) -> anyhow::Result<P>,
    ) -> Result<(&Context, &'p P), String> {
        let ctx = self.context()?;
        let identify = |peer: &P| self.table.identify(peer.identity());
        let peer = peer.get_or_init(|| load(ctx).inspect(identify).map_err(|error| format!("{error:#}")));
        Ok((ctx, peer.as_ref().map_err(String::clone)?))
    }

    /// Arrays of the size that a row asks for, or as near as the device and the user allow.
    pub fn arrays(&self, ctx: &Context, size: Size) -> anyhow::Result<(Size, Rc<Arrays>)> {
        let mut held = self.arrays.borrow_mut();
        let arrays = match held.take().filter(|(asked, _)| *asked == size) {
            Some((_, arrays)) => arrays,
            None => Rc::new(Arrays::new(ctx, self.limited(size).min(Arrays::largest(ctx)?))),
        };
        *held = Some((size, Rc::clone(&arrays)));
        Ok((arrays.size(), arrays))
    }

    pub fn limited(&self, size: Size) -> Size {
        self.limit.map_or(size, |limit| limit.min(size))
    }

    /// Compares our workload with a baseline whose idle threads spin for this long.
    pub fn compare(
        &self,
        ctx: &Context,
        size: Size,
        sides: &[Workload; 2],
        spin: Duration,
    ) -> anyhow::Result<Outcome> {
        let timer = Timer { pause: self.timer.pause.max(spin), ..self.timer };
        Ok(Outcome { size, detail: None, comparison: timer.compare(ctx, &sides[0], &sides[1])? })
    }

    /// Routines against a peer's.
    pub fn against_peer<'p, P: Peer + 'p>(
        &self,
        row: &Row<'_>,
        size: Size,
        routines: impl IntoIterator<Item = Routine>,
        needs: impl FnOnce() -> Result<(&'p Context, &'p P), String>,
    ) -> anyhow::Result<()> {
        let members = routines.into_iter().map(|routine| (routine.name().to_owned(), routine));
        self.table.measure(row, members, needs, |&(ctx, peer), routine| {
            let (size, arrays) = self.arrays(ctx, size)?;
            let ours = routine.workload(&arrays)?;
            let theirs = peer.workload(routine, &ours, size.0 / size_of::<f64>())?;
            self.compare(ctx, size, &[ours, theirs], peer.spin())
        })
    }

    /// Workloads against others of devmath's own.
    pub fn against_ours<M>(
        &self,
        row: &Row<'_>,
        size: Size,
        members: impl IntoIterator<Item = (&'static str, M)>,
        sides: impl Fn(&Arrays, M) -> anyhow::Result<[Workload; 2]>,
    ) -> anyhow::Result<()> {
        let members = members.into_iter().map(|(name, member)| (name.to_owned(), member));
        self.table.measure(
            row,
            members,
            || self.context(),
            |ctx, member| {
                let (size, arrays) = self.arrays(ctx, size)?;
                self.compare(ctx, size, &sides(&arrays, member)?, Duration::ZERO)
            },
        )
    }

    /// Exact sums against ordered ones, on terms that span a few decades, and on the whole range.
    pub fn exact_sums(&self, size: Size, [narrow, whole]: [Target; 2]) -> anyhow::Result<()> {
        let ranges = [("narrow", Exponents::Narrow, narrow), ("whole", Exponents::Whole, whole)];
        ranges.into_iter().try_for_each(|(range, exponents, target)| {
            let name = &format!("{}/exact/{range}", self.backend);
            let row = Row { name, baseline: "our ordered sum", target };
            self.against_ours(&row, size, [("glsc2", exponents)], |arrays, exponents| {
                let side = |sums| cancelling_dot(arrays, exponents, sums);
                Ok([side(Sums::Exact)?, side(Sums::Ordered)?])
            })
        })
    }

    /// Line solves on a cube against the device's copy, with a target for the fastest axis and one for the others.
    pub fn line_solves(&self, size: Size, [fastest, others]: [Target; 2]) -> anyhow::Result<()> {
        (0..3).try_for_each(|axis| {
            let name = &format!("{}/lines/{axis}", self.backend);
            let row = Row { name, baseline: "device copy", target: if axis == 0 { fastest } else { others } };
            self.against_ours(&row, size, [("plain", false), ("periodic", true)], |arrays, is_periodic| {
                Ok([matrices::line_solves(arrays, axis, is_periodic)?.0, device_copy(arrays)?])
            })
        })
    }

    /// An iteration at 10^4 to 10^7 unknowns, beside a copy of one of its vectors.
    pub fn cg_iterations(&self) -> anyhow::Result<()> {
        let name = format!("{}/cg-iteration", self.backend);
        let row = Row { name: &name, baseline: "device copy", target: Target::Unset };
        (4..).zip(["1e4", "1e5", "1e6", "1e7"]).try_for_each(|(power, unknowns)| {
            self.against_ours(&row, Size(8 * 10_usize.pow(power)), [(unknowns, ())], |arrays, ()| {
                Ok([matrices::cg_iteration(arrays)?, devmath_bench::workload::device_copy(arrays)?])
            })
        })
    }

    /// Room for the transposes of one type, in place of the other arrays.
    pub fn transposes_of(&self, ctx: &Context, dtype: DType) -> anyhow::Result<Transposes> {
        self.arrays.take();
        ctx.trim_pool();
        Transposes::new(ctx, dtype, self.limit)
    }

    /// The list of shapes and the draw in every type, against the device's copy of the same bytes. The first target is for
    /// floats, and the second for integers.
    pub fn transposes(&self, baseline: &str, targets: [Target; 2]) -> anyhow::Result<()> {
        let seed = std::env::var("DEVMATH_BENCH_SEED").map_or(Ok(1), |seed| seed.trim().parse());
        let drawn = drawn_shapes(seed.context("DEVMATH_BENCH_SEED")?, 24);
        self.transposes_in(&[("transpose", &SHAPES), ("drawn", &drawn)], baseline, targets)
    }

    /// The same for any named sets of shapes.
    pub fn transposes_in(
        &self,
        sets: &[(&str, &[Shape])],
        baseline: &str,
        targets: [Target; 2],
    ) -> anyhow::Result<()> {
        Transposes::TYPES
            .into_iter()
            .flat_map(|dtype| sets.iter().map(move |&set| (dtype, set)))
            .try_for_each(|(dtype, (set, shapes))| {
                let target = targets[usize::from(dtype.is_integer())];
                let row = Row { name: &format!("{}/{set}/{dtype}", self.backend), baseline, target };
                let members = (1..).zip(shapes).map(|(number, shape)| (format!("{number:02}"), shape));
                let mut room = None;
                self.table.measure(
                    &row,
                    members,
                    || self.context(),
                    |ctx, shape| {
                        let room = match &room {
                            Some(room) => room,
                            None => room.insert(self.transposes_of(ctx, dtype)?),
                        };
                        let shape = room.fitted(shape);
                        let size = Size(shape.elements() * dtype.size());
                        let outcome = self.compare(ctx, size, &room.workloads(&shape)?, Duration::ZERO)?;
                        Ok(Outcome { detail: Some(shape.to_string()), ..outcome })
                    },
                )
            })
    }

    /// The time and the memory at ten times a size. These must be the device's first rows, because the registry's peak is
    /// that of the whole process. That serves the CG update. The others count what they hold.
    /// Even the smaller problems must not fit the last cache, nor the blocks that the allocator keeps.
    pub fn scaling(&self, size: Size) -> anyhow::Result<()> {
        self.scaling_of("cg-update", size, true, |arrays| Ok(cg_update(arrays, Calls::Fused)?))?;
        let smaller = Size(size.0 / 2);
        self.scaling_of("product", smaller, false, |arrays| {
            Ok(matrices::product(arrays, Csr::seven_points)?.0)
        })?;
        self.scaling_of("building", smaller, false, matrices::building)?;
        self.scaling_of("lines", smaller, false, |arrays| Ok(matrices::line_solves(arrays, 1, false)?.0))
    }

    fn scaling_of(
        &self,
        name: &str,
        size: Size,
        at_peak: bool,
        work: fn(&Arrays) -> anyhow::Result<Workload>,
    ) -> anyhow::Result<()> {
        const MOST_TIME: f64 = 12.0;
        const MOST_MEMORY: f64 = 10.1;
        let name = format!("{}/scaling/{name}", self.backend);
        let (baseline, target) = ("a tenth of the size", format!("time {MOST_TIME}×, memory {MOST_MEMORY}×"));
        if !self.table.wants(&name) {
            return Ok(());
        }
        let Some(ctx) = self.table.or_skip(&name, baseline, &target, self.context()) else { return Ok(()) };
        // The update has five arrays, at both sizes.
        let size = self.limited(size).min(Size::fitting(ctx, 5 * 11)?);
        let bytes = || {
            let totals = registry::totals(ctx.info());
            (totals.live_bytes, if at_peak { totals.peak_bytes } else { totals.live_bytes })
        };
        let ((at_first, _), usual) = (bytes(), work(&Arrays::new(ctx, size))?);
        usual.run(1)?;
        let ((before, with_usual), large) = (bytes(), Size(10 * size.0));
        let ten_times = work(&Arrays::new(ctx, large))?;
        let comparison = self.timer.compare(ctx, &ten_times, &usual)?;
        let memory = (bytes().1 - before) as f64 / (with_usual - at_first) as f64;
        let [least, time, most] =
            [comparison.ratio.high, comparison.ratio.median, comparison.ratio.low].map(|ratio| 10.0 / ratio);
        self.table.print(&Line {
            work: format!("`{name}`"),
            size: large.to_string(),
            baseline: baseline.to_owned(),
            rate: format!("{:.1}", comparison.rate.median),
            base_rate: format!("{:.1}", comparison.base_rate.median),
            result: format!("time {time:.1}×, memory {memory:.2}×"),
            quartiles: format!("{least:.1} to {most:.1}"),
            target,
            is_met: Some(time <= MOST_TIME && memory <= MOST_MEMORY),
        });
        Ok(())
    }
}
