"""The cg example: its bits, its output, and the files that it reads or refuses."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

# A copy of the tests outside the checkout has the example beside it.
HERE = Path(__file__).parent
EXAMPLE = HERE / "cg.py" if (HERE / "cg.py").exists() else HERE / "../../examples/cg.py"

SYMMETRIC = "%%MatrixMarket matrix coordinate real symmetric\n% a comment\n2 2 3\n1 1 3\n2 1 -1.0\n2 2 1\n"
GENERAL = "%%MatrixMarket matrix coordinate real general\n"


@pytest.fixture
def cg(ctx, tmp_path, monkeypatch, capsys):
    """Runs the example in an empty folder, and gives its lines by their names."""

    def run(*arguments, matrix=None):
        if matrix is not None:
            Path("a.mtx").write_bytes(matrix.encode())
        monkeypatch.setattr(sys, "argv", ["cg.py", "--output", "x.txt", *arguments])
        runpy.run_path(str(EXAMPLE), run_name="__main__")
        lines = (line.partition(":") for line in capsys.readouterr().out.splitlines())
        return {name: value.strip() for name, _, value in lines}

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DEVMATH_BACKEND", ctx.spec)
    return run


def test_poisson_gives_what_the_rust_example_does(cg):
    lines = cg("--grid", "12")
    assert list(lines) == ["device", "matrix", "iterations", "true residual", "bandwidth", "checksum"]
    assert lines["matrix"] == "1728 rows, 11232 entries"
    assert (lines["true residual"], lines["checksum"]) == ("9.892e-9", "eb8eb7caf75f62a7")
    assert Path("x.txt").read_text().splitlines()[:2] == ["6.34074296144304e-1", "9.348152507581642e-1"]


@pytest.mark.parametrize(
    "matrix",
    [
        SYMMETRIC,
        SYMMETRIC.replace("\n", "\r\n"),
        SYMMETRIC.replace("\n", " \n\n% note\n"),
        SYMMETRIC.replace(" ", " \t").upper(),
        SYMMETRIC.replace("2 1 -1.0", "1 2 -1.0"),
        SYMMETRIC.replace("-1.0", "-0.1D+01"),
        SYMMETRIC.replace("-1.0", "-1").replace("real", "integer"),
        "\n \r\n" + SYMMETRIC,
        "\ufeff" + SYMMETRIC.rstrip(),
        GENERAL + "2 2 5\n2 2 1\n1 2 -1\n1 1 1\n2 1 -1\n1 1 2\n",
        "%%MatrixMarket matrix array real symmetric\n2 2\n3\n-1\n1\n",
    ],
    ids=lambda _: "",
)
def test_every_spelling_of_a_matrix_gives_the_same_bits(cg, matrix):
    cg("a.mtx", matrix=matrix)
    assert Path("x.txt").read_text() == "9.999999999999998e-1\n1.9999999999999998e0\n"


FAILURES = {
    "ends before": GENERAL,
    "does not start with": "1,2\n3,4\n",
    "line 2 is not the matrix's sizes": GENERAL + "2 2 99999999999999999999\n",
    "one triangle": SYMMETRIC.replace("2 2 3", "2 2 4\n1 2 -1"),
    "not square: it has 2 rows and 3 columns": GENERAL + "2 3 2\n1 1 1\n2 2 1\n",
    "no rows": GENERAL + "0 0 0\n",
    "promise 4000000000 entries, but it has 2": GENERAL + "2 2 4000000000\n1 1 1\n2 2 1\n",
    "line 3 needs indices from 1": GENERAL + "2 2 2\n0 0 1\n1 1 1\n",
    "line 4 needs indices": GENERAL + "2 2 2\n1 1 1\n3 3 1\n",
    "line 3 is not one entry": GENERAL + "2 2 2\n1 1 1,5\n2 2 1\n",
    "line 4 is not one entry": GENERAL + "2 2 2\n1 1 1\n2 2.5\n",
    "with a finite value": GENERAL + "2 2 2\n1 1 1\n2 2 NaN\n",
    "not valid Matrix Market": SYMMETRIC.replace("symmetric", "banded"),
    "not real values": SYMMETRIC.replace("real", "pattern"),
    "singular": GENERAL + "4000000000 4000000000 1\n1 1 1\n",
    "breakdown: entry (2, 2) is 0": GENERAL + "2 2 2\n1 1 1\n2 1 1\n",
    "breakdown in iteration 1": SYMMETRIC.replace("-1.0", "-9"),
    "no convergence in 140 iterations": "%%MatrixMarket matrix array real symmetric\n14 14\n"
    + "".join(f"{1 / (i + j + 1)}\n" for i in range(14) for j in range(i, 14)),
    "line 5 needs indices": "\n\n" + GENERAL + "2 2 2\n0 0 1\n1 1 1\n",
    "not compressed or UTF-16": "%\0%\0M\0",
    "not symmetric: entry (2, 1) is 0.5 but entry (1, 2) is 0.0": GENERAL + "2 2 3\n1 1 1\n2 1 0.5\n2 2 1\n",
    "entry (1, 2) is 3.0 but entry (2, 1) is -3.0": GENERAL + "2 2 4\n1 1 1\n1 2 3\n2 1 -3\n2 2 1\n",
    "a.mtx: No such file": None,
}


@pytest.mark.parametrize("cause", FAILURES)
def test_a_failure_names_its_cause_and_writes_nothing(cg, cause):
    with pytest.raises(SystemExit) as caught:
        cg("a.mtx", matrix=FAILURES[cause])
    # Python prints a text that a program exits with, and gives the status 1.
    assert cause in caught.value.code
    assert not Path("x.txt").exists()


def test_an_asymmetry_that_is_only_rounding_passes(cg):
    cg("a.mtx", matrix="%%MatrixMarket matrix array real general\n2 2\n3\n-1.0000001\n-1\n1\n")
    assert [round(float(line), 5) for line in Path("x.txt").read_text().split()] == [1, 2]


def test_a_grid_that_does_not_fit_ends_with_a_message():
    capped = 'ulimit -v 524288 && DEVMATH_BACKEND=reference OPENBLAS_NUM_THREADS=1 exec "$@"'
    command = ["sh", "-c", capped, "sh", sys.executable, EXAMPLE, "--grid", "400"]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stderr[:17]) == (1, "cg: out of memory"), ended.stderr


def test_only_a_file_needs_scipy(cg, monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    monkeypatch.setitem(sys.modules, "scipy.io", None)
    assert cg("--grid", "1")["matrix"] == "1 rows, 1 entries"
    with pytest.raises(SystemExit, match="pip install scipy"):
        cg("a.mtx", matrix=SYMMETRIC)
