//! That the checks can fail, and that reports keep what they are given.

use devmath::{Context, DeviceInfo, DeviceKind, Sums};
use devmath_bench::workload::{
    Calls, Exponents, MASKED, REDUCTIONS, SHAPES, STREAMING, Transfer, Transposes, add2s2_many, arrhenius,
    cancelling_dot, cg_update, device_copy, exchanges, glsc3_many, halos, matrices, scattered_product,
};
use devmath_bench::{Arrays, Report, Size, Spread, Workload, plot};

const SIZE: Size = Size(40_008);

fn every_workload(ctx: &Context) -> anyhow::Result<Vec<Workload>> {
    let (arrays, mut all) = (&Arrays::new(ctx, SIZE), Vec::new());
    all.extend(STREAMING.iter().map(|routine| routine.workload(arrays)));
    all.extend(MASKED.iter().map(|routine| routine.workload(arrays)));
    all.extend(REDUCTIONS.iter().map(|routine| routine.workload(arrays)));
    for calls in [Calls::Fused, Calls::Separate] {
        all.extend([cg_update, glsc3_many, add2s2_many].map(|work| work(arrays, calls)));
    }
    for exponents in [Exponents::Narrow, Exponents::Whole] {
        all.extend([Sums::Ordered, Sums::Exact].map(|sums| cancelling_dot(arrays, exponents, sums)));
    }
    let mut all = all.into_iter().collect::<Result<Vec<_>, _>>()?;
    all.extend([device_copy(arrays)?, scattered_product(arrays)?.0, matrices::building(arrays)?]);
    for work in [arrhenius, matrices::cg_iteration, exchanges::gather_scatter, exchanges::pencils] {
        all.push(work(arrays)?);
    }
    for sides in [halos::copy, halos::dot, halos::face] {
        all.extend(sides(arrays, 6)?);
    }
    for (axis, (_, pattern)) in matrices::PATTERNS.into_iter().enumerate() {
        all.extend([
            matrices::product(arrays, pattern)?.0,
            matrices::line_solves(arrays, axis, axis == 1)?.0,
        ]);
    }
    for (is_upload, is_pinned) in [(false, false), (false, true), (true, false), (true, true)] {
        all.extend(Transfer { is_upload, is_pinned }.workloads(ctx, SIZE)?);
    }
    for dtype in Transposes::TYPES {
        all.extend(Transposes::new(ctx, dtype, Some(SIZE))?.workloads(&SHAPES[14])?);
    }
    Ok(all)
}

#[test]
fn every_check_passes_the_work_and_fails_an_idle_peer() -> anyhow::Result<()> {
    for (k, work) in every_workload(&Context::new("host")?)?.iter().enumerate() {
        work.check()?;
        let zeros = vec![0.0; work.run(1)?.len()];
        assert!(work.done_by(move |_| Ok(zeros.clone())).check().is_err(), "workload {k}");
    }
    Ok(())
}

#[test]
fn data_stays_ordinary_when_a_routine_is_repeated() -> anyhow::Result<()> {
    let arrays = Arrays::new(&Context::new("host")?, Size(1024));
    let streaming = STREAMING.iter().map(|routine| routine.workload(&arrays));
    for work in streaming.chain(MASKED.iter().map(|routine| routine.workload(&arrays))) {
        let work = work?;
        work.run(20_000)?;
        work.check()?;
    }
    Ok(())
}

#[test]
fn an_ordered_sum_does_not_pass_for_an_exact_one() -> anyhow::Result<()> {
    let arrays = Arrays::new(&Context::new("host")?, SIZE);
    for exponents in [Exponents::Narrow, Exponents::Whole] {
        let ordered = cancelling_dot(&arrays, exponents, Sums::Ordered)?;
        let exact = cancelling_dot(&arrays, exponents, Sums::Exact)?;
        assert!(exact.done_by(move |calls| ordered.run(calls)).check().is_err(), "{exponents:?}");
    }
    Ok(())
}

#[test]
fn quartiles_lie_between_the_nearest_values() {
    assert_eq!(Spread::of([5.0, 1.0, 4.0, 2.0, 3.0]), Spread { low: 2.0, median: 3.0, high: 4.0 });
    assert_eq!(Spread::of([8.0, 4.0]), Spread { low: 5.0, median: 6.0, high: 7.0 });
}

#[test]
fn a_devices_name_stays_text() -> anyhow::Result<()> {
    let name = "<b>R&D \"one\"\u{1}";
    let device = DeviceInfo::new("opencl", 0, name, DeviceKind::Gpu);
    let report = Report { device, measurements: Vec::new(), failures: Vec::new(), skips: Vec::new() };
    assert_eq!(serde_json::from_str::<serde_json::Value>(&report.json().to_string())?["device"], name);
    let svg = plot(&[report])?;
    assert!(svg.contains("&lt;b&gt;R&amp;D") && !svg.contains('\u{1}'), "{svg}");
    Ok(())
}
