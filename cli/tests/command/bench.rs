//! What `devmath bench` prints and refuses. The sizes are tiny, and no test looks at a speed.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{Run, devmath};

/// A short run on a machine whose OpenCL loader finds nothing.
fn bench(arguments: &[&str]) -> Run {
    let no_drivers = tempfile::tempdir().unwrap();
    let mut command = devmath(&["bench", "--rounds", "1"]);
    Run::of(command.args(arguments).env("OCL_ICD_VENDORS", no_drivers.path()).env_remove("OCL_ICD_FILENAMES"))
}

fn results(run: &Run) -> Vec<Value> {
    assert_eq!(run.status, 0, "{run:?}");
    run.backend("host")["results"].as_array().unwrap().clone()
}

#[test]
fn every_kind_of_work_is_measured_within_the_size_limit() {
    let run = bench(&["--backend", "host", "--max-bytes", "5000", "--json"]);
    let results = results(&run);
    let groups: BTreeSet<_> =
        results.iter().map(|it| it["case"].as_str().unwrap().split('/').next().unwrap()).collect();
    let all = "exchange fused kernel latency lines masked reduce script sections solver sparse stream transfer transpose";
    assert_eq!(groups, all.split(' ').collect());
    assert_eq!(results.iter().filter(|result| result["shape"].is_string()).count(), 4 * 15);
    for result in &results {
        assert!(result["array_bytes"].as_u64().unwrap() <= 5000, "{result}");
        for figure in ["seconds", "gb_per_s", "copy_gb_per_s", "fraction_of_copy"] {
            assert!(result[figure]["median"].is_f64() && result[figure]["quartiles"][1].is_f64(), "{result}");
        }
    }
    assert!(
        run.log.lines().all(|line| line.contains("debug build")),
        "a bar belongs on a terminal: {}",
        run.log
    );
}

#[test]
fn a_sweep_counts_each_array_once_for_reading_and_once_for_writing() {
    let arguments = ["--backend", "host", "--filter", "Stream/Add2/", "--max-bytes", "64K", "--json"];
    let sizes = |more: &[&str]| -> Vec<_> {
        let results = results(&bench(&[&arguments, more].concat()));
        results
            .iter()
            .map(|result| ["array_bytes", "bytes_moved"].map(|key| result[key].as_u64().unwrap()))
            .collect()
    };
    assert_eq!(sizes(&[]), [[65536, 3 * 65536]]);
    assert_eq!(sizes(&["--sweep", "--min-bytes", "5K"]), [[16384, 3 * 16384], [65536, 3 * 65536]]);
}

#[test]
fn the_default_backends_get_a_table_and_a_plot_but_reference_does_not() {
    let plot = tempfile::NamedTempFile::new().unwrap();
    let run =
        bench(&["--filter", "reduce/glsc2/", "--max-bytes", "16K", "--plot", plot.path().to_str().unwrap()]);
    assert!(run.status == 0 && run.log.contains("SKIPPED opencl"), "{run:?}");
    assert!(run.out.contains("OF COPY") && run.out.contains("16 KiB"), "{run:?}");
    let svg = std::fs::read_to_string(plot).unwrap();
    assert!(svg.starts_with("<svg") && svg.contains("<polyline"), "{svg}");
    for text in [&run.out, &svg] {
        assert!(
            text.contains("host:0") && text.contains("reduce/glsc2/f64") && !text.contains("reference"),
            "{text}"
        );
    }
}

#[test]
fn bad_arguments_are_refused_with_the_cause_before_any_measuring() {
    let refusals = [
        (["--backend", "opencl"], 1, "opencl cannot start"),
        (["--backend", "metal"], 1, "unknown backend \"metal\""),
        (["--filter", "gemm"], 1, "no case's name contains \"gemm\""),
        (["--plot", "no/such/folder.svg"], 1, "cannot write no/such/folder.svg"),
        (["--max-bytes", "0"], 2, "the least size is 1K"),
        (["--max-bytes", "99999999999999G"], 2, "a size is a whole number"),
        (["--min-bytes", "large"], 2, "a size is a whole number"),
    ];
    for (arguments, status, cause) in refusals {
        let refused = bench(&arguments);
        assert!(
            refused.status == status && refused.out.is_empty() && refused.log.contains(cause),
            "{refused:?}"
        );
    }
}
