use std::io::Write;

use super::*;

const SYMMETRIC: &str =
    "%%MatrixMarket matrix coordinate real symmetric\n% a comment\n2 2 3\n1 1 3\n2 1 -1.0\n2 2 1\n";

/// The report and the output file of a run with these arguments.
fn solve_with(backend: &str, arguments: &[&str]) -> anyhow::Result<(String, String)> {
    let output = tempfile::NamedTempFile::new()?;
    let options =
        Options::try_parse_from([&["cg", "--output", output.path().to_str().unwrap()], arguments].concat())?;
    let mut report = Vec::new();
    run(&Context::new(backend)?, &options, &mut report)?;
    Ok((String::from_utf8(report)?, std::fs::read_to_string(output)?))
}

fn solve_file(contents: &str) -> anyhow::Result<Vec<f64>> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(contents.as_bytes())?;
    let (_, output) = solve_with("host", &[file.path().to_str().unwrap()])?;
    Ok(output.lines().map(|line| line.parse().unwrap()).collect())
}

#[test]
fn poisson_gives_one_file_on_host_and_reference_and_it_solves_the_system() {
    let [(report, host), (_, reference)] =
        ["host", "reference"].map(|backend| solve_with(backend, &["--grid", "21"]).unwrap());
    assert_eq!(host, reference);

    let x: Vec<f64> = host.lines().map(|line| line.parse().unwrap()).collect();
    assert!(report.contains(&format!("{:016x}", checksum(&x))), "the file does not read back exactly");
    let mut residual = vec![1.0; x.len()];
    matrix::poisson(21).triplet_iter().for_each(|(row, column, value)| residual[row] -= value * x[column]);
    assert!((residual.iter().map(|r| r * r).sum::<f64>() / x.len() as f64).sqrt() < 2e-8);
}

#[test]
fn a_symmetric_file_stores_one_triangle() {
    let x = solve_file(SYMMETRIC).unwrap();
    assert!((x[0] - 1.0).abs() < 1e-14 && (x[1] - 2.0).abs() < 1e-14, "{x:?}");
}

#[test]
fn other_spellings_of_a_matrix_give_the_same_bits() {
    let spellings = [
        SYMMETRIC.replace('\n', "\r\n"),
        SYMMETRIC.replace('\n', " \n\n% note\n"),
        SYMMETRIC.replace(' ', " \t").to_uppercase(),
        SYMMETRIC.replace("2 1 -1.0", "1 2 -1.0"),
        SYMMETRIC.replace("-1.0", "-0.1D+01"),
        SYMMETRIC.replace("-1.0", "-1").replace("real", "integer"),
        format!("\n \r\n{SYMMETRIC}"),
        format!("\u{feff}{}", SYMMETRIC.trim_end()),
        "%%MatrixMarket matrix coordinate real general\n2 2 5\n2 2 1\n1 2 -1\n1 1 1\n2 1 -1\n1 1 2\n".into(),
        "%%MatrixMarket matrix array real symmetric\n2 2\n3\n-1\n1\n".into(),
    ];
    for spelling in spellings {
        assert_eq!(solve_file(&spelling).unwrap(), solve_file(SYMMETRIC).unwrap(), "{spelling}");
    }
}

#[test]
fn an_asymmetry_that_is_only_rounding_passes() {
    let file = "%%MatrixMarket matrix array real general\n2 2\n3\n-1.0000001\n-1\n1\n";
    let x = solve_file(file).unwrap();
    assert!((x[0] - 1.0).abs() < 1e-6 && (x[1] - 2.0).abs() < 1e-6, "{x:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_grid_that_does_not_fit_ends_with_a_message() {
    const CHILD: &str = "DEVMATH_TEST_CHILD";
    if std::env::var_os(CHILD).is_some() {
        solve_with("host", &["--grid", "400"]).unwrap();
        return;
    }
    let mut child = std::process::Command::new("sh");
    child.args(["-c", r#"ulimit -v 2097152 && exec "$@""#, "sh"]).arg(std::env::current_exe().unwrap());
    let output = child.args(["--exact", std::thread::current().name().unwrap()]).env(CHILD, "1").output();
    let output = output.unwrap();
    assert!(output.status.code() == Some(1) && output.stderr.starts_with(b"cg: out of memory"), "{output:?}");
}

/// Positive definite, but too near a singular matrix for the method.
fn hilbert(n: u32) -> String {
    let entries = (0..n).flat_map(|i| (i..n).map(move |j| format!("{}\n", 1.0 / f64::from(i + j + 1))));
    format!("%%MatrixMarket matrix array real symmetric\n{n} {n}\n{}", String::from_iter(entries))
}

#[test]
fn each_failure_names_its_cause() {
    let general = |body: &str| format!("%%MatrixMarket matrix coordinate real general\n{body}");
    let failures = [
        (general(""), "ends before"),
        (String::new(), "does not start with"),
        (general("2 2 99999999999999999999\n"), "line 2 is not the matrix's sizes"),
        (SYMMETRIC.replace("2 2 3", "2 2 4\n1 2 -1"), "one triangle"),
        ("1,2\n3,4\n".into(), "does not start with"),
        (general("2 3 2\n1 1 1\n2 2 1\n"), "not square: it has 2 rows and 3 columns"),
        (general("2 2 3\n1 1 1\n2 2 1\n"), "3 entries required"),
        (general("2 2 2\n0 0 1\n1 1 1\n"), "line 3 needs indices from 1"),
        (general("2 2 2\n1 1 1\n2 2.5\n"), "line 4 is not one entry"),
        (general("2 2 2\n1 1 1\n3 3 1\n"), "line 4 needs indices"),
        (general("2 2 2\n1 1 1\n2 2 NaN\n"), "line 4 is not one entry with a finite value"),
        (general("4000000000 4000000000 1\n1 1 1\n"), "singular"),
        (general("2 2 2\n1 1 1\n2 1 1\n"), "breakdown: entry (2, 2) is 0"),
        (SYMMETRIC.replace("-1.0", "-9"), "breakdown in iteration 1"),
        (SYMMETRIC.replace("real", "pattern"), "not real values"),
        (general("2 2 4\n1 1 1\n1 2 3\n2 1 -3\n2 2 1\n"), "entry (1, 2) is 3.0 but entry (2, 1) is -3.0"),
        (
            general("2 2 3\n1 1 1\n2 1 0.5\n2 2 1\n"),
            "not symmetric: entry (2, 1) is 0.5 but entry (1, 2) is 0.0",
        ),
        (format!("\n{}", general("2 2 2\n0 0 1\n1 1 1\n")), "line 4 needs indices from 1"),
        ("%\0%\0M\0".into(), "not compressed or UTF-16"),
        (hilbert(14), "no convergence in 140 iterations"),
    ];
    for (contents, cause) in failures {
        let message = format!("{:#}", solve_file(&contents).unwrap_err());
        assert!(message.contains(cause), "{message}");
    }
    assert!(
        format!("{:#}", solve_with("host", &["missing.mtx"]).unwrap_err())
            .contains("missing.mtx: No such file")
    );
}
