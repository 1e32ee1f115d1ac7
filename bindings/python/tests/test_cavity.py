"""The cavity example: its bits beside those of its NumPy twin, and its answer beside the literature's."""

import itertools
import runpy
from pathlib import Path

import pytest

from checks import assert_same

# A copy of the tests outside the checkout has the examples beside it.
HERE = Path(__file__).parent
FOLDER = HERE if (HERE / "cavity.py").exists() else HERE / "../../examples"
OURS, TWIN = FOLDER / "cavity.py", FOLDER / "cavity_numpy.py"


def test_it_has_the_bits_of_its_twin_in_no_more_lines(ctx):
    flows = runpy.run_path(str(OURS))["flow"](ctx, 10), runpy.run_path(str(TWIN))["flow"](10)
    (_, found), (_, expected) = (next(itertools.islice(flow, 12, None)) for flow in flows)
    assert expected[1:-1, 1:-1].all()
    assert_same(found, expected)
    assert len(OURS.read_text().splitlines()) <= len(TWIN.read_text().splitlines())


@pytest.mark.wide
@pytest.mark.usefixtures("ctx")
def test_its_smallest_centreline_velocity(capsys):
    # Ghia, Ghia and Shin (1982) give -0.2109.
    runpy.run_path(str(OURS))["main"]()
    assert -0.216 < float(capsys.readouterr().out.split()[-1]) < -0.208
