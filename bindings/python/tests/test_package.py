"""What the wheel holds, how a device is chosen, and the manual's examples."""

import doctest
import importlib.metadata
import inspect
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest

import devmath

# A copy of the tests outside the checkout has the page beside it.
HERE = Path(__file__).parent
PAGE = HERE / "python.md" if (HERE / "python.md").exists() else HERE / "../../../docs/python.md"

MATH_FUNCTIONS = set(re.search(r"likewise `(.*?)`", devmath.__doc__, re.S)[1].split()) | {"exp"}


def test_the_wheel_is_abi3_and_typed():
    wheel = importlib.metadata.distribution("devmath")
    assert wheel.version == devmath.__version__
    assert "-abi3-" in wheel.read_text("WHEEL")
    assert {"devmath/py.typed", "devmath/_native.pyi"} <= set(map(str, wheel.files))


def test_everything_public_is_listed_and_has_a_docstring():
    public = {name for name in vars(devmath) if not name.startswith("_")}
    assert public == set(devmath.__all__) | MATH_FUNCTIONS
    for name in public:
        item = getattr(devmath, name)
        assert item.__doc__, name
        for member_name, member in inspect.getmembers(item):
            is_ours = inspect.isroutine(member) or type(member) is property
            if is_ours and not member_name.startswith("_"):
                assert member.__doc__, f"{name}.{member_name}"


def test_importing_everything_hides_no_math_function():
    names = {}
    exec("from math import *\nfrom devmath import *\nfound = exp(0) + pow(2, 3) + floor(0.5)", names)
    assert names["found"] == 9
    assert not MATH_FUNCTIONS & set(devmath.__all__)


def test_an_error_can_cross_to_another_process():
    error = pickle.loads(pickle.dumps(devmath.OverlapError("why")))
    assert (type(error), str(error)) == (devmath.OverlapError, "why")


def test_the_environment_chooses_unless_a_backend_is_named(monkeypatch):
    monkeypatch.setenv("DEVMATH_BACKEND", "reference")
    assert devmath.Context().spec == "reference:0"
    named = devmath.Context("host")
    assert (named.backend, named.index, named.has_f64, named.bits_caveat) == ("host", 0, True, None)


@pytest.mark.usefixtures("ctx")
def test_the_example_in_the_docstring():
    failed, attempted = doctest.testmod(devmath)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.usefixtures("ctx")
def test_the_manual():
    snippets = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.M | re.S)
    assert snippets
    names = {}
    for snippet in snippets:
        assert "assert " in snippet
        exec(snippet, names)


def test_a_gpu_that_auto_passes_over_is_one_warning_at_the_callers_line(ctx):
    if ctx.backend != "cuda":
        pytest.skip("it breaks a CUDA device")
    broken = os.environ | {"DEVMATH_NVRTC": "/no/such/nvrtc"}
    program = "import devmath\nfor _ in range(2): print(devmath.Context('auto').backend)"
    command = [sys.executable, "-W", "always", "-c", program]
    done = subprocess.run(command, env=broken, capture_output=True, text=True, check=True)
    assert "cuda" not in done.stdout
    assert done.stderr.count("/no/such/nvrtc") == 1
    assert done.stderr.startswith("<string>:2: RuntimeWarning: passing over a GPU: cuda cannot start")
