//! The rows of the `host` backend.

use std::ffi::c_int;
use std::num::NonZero;

use anyhow::Context as _;
use devmath::Context;
use devmath::hal::Backend;
use devmath_bench::workload::kernels::{self, Shaped};
use devmath_bench::workload::matrices::{PATTERNS, product};
use devmath_bench::workload::{
    Calls, add2s2_many, cg_update, component_shapes, cube_shapes, field_shapes, glsc3_many, gram_schmidt,
    halos, mixed_calls, plane_shapes, scattered_product, sections,
};
use devmath_bench::{Arrays, Size, Workload};
use devmath_host::Host;

use crate::loops::Loops;
use crate::openblas::OpenBlas;
use crate::routine::{Peer, Routine};
use crate::station::{Loaded, Station};
use crate::table::{Line, Row, Target};
use crate::{allocations, cg};

const LARGE: Size = Size(256 << 20);

type Fusible = fn(&Arrays, Calls) -> devmath::Result<Workload>;

pub fn measure(station: &Station<'_>) -> anyhow::Result<()> {
    let (openblas, loops) = (Loaded::new(), Loaded::new());
    let openblas = || station.with_peer(&openblas, |ctx| OpenBlas::load(threads(ctx)?));
    let loops = || station.with_peer(&loops, |ctx| Loops::compile(threads(ctx)?));
    station.scaling(Size(LARGE.0 / 2))?;

    for (name, size) in [("small", Size(8 << 13)), ("medium", Size(8 << 18)), ("large", LARGE)] {
        let row =
            Row { name: &format!("host/openblas/{name}"), baseline: "OpenBLAS", target: Target::Each(1.0) };
        station.against_peer(&row, size, Routine::of_blas(), openblas)?;
        // A repeated call finds all that the last one left in the cache, and these calls only some of it.
        let (row, members) = (Row { target: Target::Unset, ..row }, [("gram-schmidt".to_owned(), ())]);
        station.table.measure(&row, members, openblas, |&(ctx, peer), ()| {
            let (size, arrays) = station.arrays(ctx, size)?;
            let ours = gram_schmidt(&arrays)?;
            let theirs = peer.gram_schmidt(&ours, size.0 / size_of::<f64>())?;
            station.compare(ctx, size, &[ours, theirs], peer.spin())
        })?;
    }
    for (name, only_writes, target) in
        [("host/loop/write-only", true, 1.15), ("host/loop/other", false, 0.95)]
    {
        let row = Row { name, baseline: "plain loop", target: Target::Each(target) };
        let routines = Routine::all().filter(|routine| routine.only_writes() == only_writes);
        station.against_peer(&row, LARGE, routines, loops)?;
    }

    short_vectors(station)?;
    matrices(station, loops)?;
    user_kernels(station, loops)?;
    let (cube, axes) = (Size(8 << 24), [("0", 0), ("1", 1), ("2", 2)]);
    let row = Row { name: "host/sections/sum", baseline: "our whole sum", target: Target::Each(0.7) };
    station.against_ours(&row, cube, axes, sections::sum_along)?;
    let row =
        Row { name: "host/sections/turned", baseline: "our transposed copy", target: Target::Each(0.6) };
    station.against_ours(&row, cube, axes.into_iter().skip(1), sections::turned_input)?;
    for (name, baseline, sides) in [
        ("host/halos/copy", "threaded copy", halos::copy as fn(&Arrays, usize) -> _),
        ("host/halos/dot", "our contiguous one", halos::dot),
        ("host/halos/face", "our copy of the face", halos::face),
    ] {
        station.against_ours(&Row { name, baseline, target: Target::Unset }, cube, halos::EDGES, sides)?;
    }
    station.exact_sums(LARGE, [0.9, 0.4].map(Target::Each))?;

    let both_ways =
        |arrays: &Arrays, work: Fusible| Ok([work(arrays, Calls::Fused)?, work(arrays, Calls::Separate)?]);
    let row = Row { name: "host/fused", baseline: "our three calls", target: Target::Each(1.25) };
    station.against_ours(&row, LARGE, [("cg-update", cg_update as Fusible)], both_ways)?;
    let row = Row { name: "host/many", baseline: "our 30 single calls", target: Target::Each(2.0) };
    let many = [("glsc3_many", glsc3_many as Fusible), ("add2s2_many", add2s2_many)];
    station.against_ours(&row, Size(LARGE.0 / 4), many, both_ways)?;

    let targets = [(0.8, 0.5), (0.7, 0.4)].map(|(median, least)| Target::Overall { median, least });
    station.transposes("threaded copy", targets)?;
    let (long, short, cubes) = (component_shapes(40_000_000), component_shapes(120_000), cube_shapes());
    let sets = [
        ("components", &long[..]),
        ("fields", &field_shapes()),
        ("planes", &plane_shapes()),
        ("cached-components", &short),
        ("cached-cubes", &cubes),
    ];
    station.transposes_in(&sets, "threaded copy", [Target::Unset; 2])?;
    one_element(station)
}

/// Where threads first come in, they gain only if every call gives them the same parts.
fn short_vectors(station: &Station<'_>) -> anyhow::Result<()> {
    let row = Row { name: "host/threads", baseline: "one thread", target: Target::Unset };
    let mut alone = Host::default();
    alone.threads = NonZero::new(1);
    [("64k", 64 << 10), ("128k", 128 << 10)].into_iter().try_for_each(|(name, bytes)| {
        station.against_ours(&row, Size(bytes), [(name, ())], |arrays, ()| {
            let alone = Arrays::new(&Context::from_device(alone.open(0)?)?, arrays.size());
            Ok([mixed_calls(arrays)?, mixed_calls(&alone)?])
        })
    })
}

fn matrices<'a>(
    station: &Station<'_>,
    loops: impl Fn() -> Result<(&'a Context, &'a Loops), String>,
) -> anyhow::Result<()> {
    let beside_loop = |&(ctx, loops): &(&Context, &Loops), work: &dyn Fn(&Arrays) -> anyhow::Result<_>| {
        let (size, arrays) = station.arrays(ctx, LARGE)?;
        let (ours, csr) = work(&arrays)?;
        let theirs = loops.csr_product(ctx, &ours, &csr)?;
        station.compare(ctx, size, &[ours, theirs], loops.spin())
    };
    let target = Target::Overall { median: 1.1, least: 0.9 };
    let (row, patterns) = (
        Row { name: "host/sparse", baseline: "plain CSR loop", target },
        PATTERNS.map(|(name, pattern)| (name.to_owned(), pattern)),
    );
    station.table.measure(&row, patterns, &loops, |needs, pattern| {
        beside_loop(needs, &|arrays| product(arrays, pattern))
    })?;
    let row = Row { name: "host/scatter", target: Target::Each(0.8), ..row };
    station.table.measure(&row, [("product".to_owned(), ())], &loops, |needs, ()| {
        beside_loop(needs, &scattered_product)
    })?;

    let row = Row { name: "host/cg", baseline: "hand-fused loops", target: Target::Each(1.1) };
    station.table.measure(&row, [("poisson".to_owned(), ())], &loops, |&(ctx, loops), ()| {
        let size = station.limited(Size(8 * 80_usize.pow(3)));
        station.compare(ctx, size, &cg::sides(ctx, loops, size)?, loops.spin())
    })?;
    station.cg_iterations()?;
    station.line_solves(Size(8 << 24), [0.4, 0.6].map(Target::Each))
}

fn user_kernels<'a>(
    station: &Station<'_>,
    loops: impl Fn() -> Result<(&'a Context, &'a Loops), String>,
) -> anyhow::Result<()> {
    type Work = fn(&Arrays) -> anyhow::Result<Shaped>;
    let (in_cache, in_memory) = (("small", Size(1 << 20)), ("large", Size(64 << 20)));
    let rows: [(_, Work, &[_], _); 4] = [
        ("stencil", kernels::stencil, &[in_cache, in_memory], Target::Each(0.95)),
        (
            "laplacian/phases",
            |arrays| kernels::laplacian(arrays, true),
            &[in_cache, in_memory],
            Target::Each(0.8),
        ),
        ("laplacian/barriers", |arrays| kernels::laplacian(arrays, false), &[in_cache], Target::Unset),
        ("lines", kernels::lines, &[in_memory], Target::Unset),
    ];
    rows.into_iter().try_for_each(|(name, work, sizes, target)| {
        let row = Row { name: &format!("host/kernel/{name}"), baseline: "plain loops", target };
        let members = sizes.iter().map(|&(name, size)| (name.to_owned(), size));
        station.table.measure(&row, members, &loops, |&(ctx, loops), size| {
            let (size, arrays) = station.arrays(ctx, size)?;
            let ours = work(&arrays)?;
            let theirs = loops.kernel(name.split('/').next().unwrap_or(name), &ours)?;
            station.compare(ctx, size, &[ours.0, theirs], loops.spin())
        })
    })
}

fn threads(ctx: &Context) -> anyhow::Result<c_int> {
    Ok(ctx.info().compute_units.context("the device has no thread count")?.try_into()?)
}

fn one_element(station: &Station<'_>) -> anyhow::Result<()> {
    const MOST_NANOSECONDS: f64 = 100.0;
    const COUNTED_CALLS: usize = 1000;
    let (name, target) = ("host/one-element/add2s2", format!("under {MOST_NANOSECONDS} ns, no allocation"));
    if !station.table.wants(name) {
        return Ok(());
    }
    let Some(ctx) = station.table.or_skip(name, "", &target, station.context()) else { return Ok(()) };
    let (size, arrays) = station.arrays(ctx, Size(8))?;
    let work = Routine::named(&["add2s2"])[0].workload(&arrays)?;
    let seconds = station.timer.seconds(ctx, &work)?;
    let before = allocations::count();
    work.run(COUNTED_CALLS)?;
    let allocations = allocations::count() - before;
    station.table.print(&Line {
        work: format!("`{name}`"),
        size: size.to_string(),
        result: format!("{:.0} ns, {allocations} allocations in {COUNTED_CALLS} calls", 1e9 * seconds.median),
        quartiles: format!("{:.0} to {:.0} ns", 1e9 * seconds.low, 1e9 * seconds.high),
        target,
        is_met: Some(1e9 * seconds.median < MOST_NANOSECONDS && allocations == 0),
        ..Line::default()
    });
    Ok(())
}
