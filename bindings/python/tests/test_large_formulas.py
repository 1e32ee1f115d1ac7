"""Formulas that are long, deep or many."""

import functools
import operator
import subprocess
import sys

import pytest

import devmath
from checks import assert_same, sample


def in_a_process(program):
    """A crash then fails one test, and the memory in use is that program's alone."""
    start = "import devmath\nctx = devmath.Context('host')\nx = ctx.array([1.0])\n"
    return subprocess.run([sys.executable, "-c", start + program], check=True, stdout=subprocess.PIPE).stdout


def test_a_flat_sum_is_limited_by_its_mentions(host):
    a = sample(40)
    u, out = host.array(a), host.zeros(8)

    def total(v, terms):
        return functools.reduce(operator.add, (v[k % 32 : k % 32 + 8] for k in range(terms)))

    host.run(out.set(total(u, 999)))
    with pytest.raises(devmath.LimitExceededError, match=r"mentions .* 1000"):
        host.run(out.set(total(u, 1000)))
    assert_same(out, total(a, 999))


def test_nesting_is_limited_only_by_the_operations(host):
    x = host.array([1.0, 2.0])
    host.run(x.set(functools.reduce(lambda formula, _: -formula, range(4001), x)))
    assert_same(x, [-1.0, -2.0])


def test_a_formula_deeper_than_the_stack_is_refused_and_dropped():
    program = """
import threading

def work():
    for grow in (lambda f: -f), (lambda f: x + f), (lambda f: f * f):
        formula = x
        for _ in range(50_000):
            formula = grow(formula)
        try:
            ctx.run(x.set(formula))
        except devmath.LimitExceededError:
            del formula
            print("refused")
    # Nodes may hold each other by mistake too.
    for grow in devmath.sum, x.at:
        formula = x
        for _ in range(50_000):
            formula = grow(formula)
        del formula
    print("dropped")

threading.stack_size(256 * 1024)
threading.Thread(target=work).start()
"""
    assert in_a_process(program).split() == [b"refused"] * 3 + [b"dropped"]


def test_lists_without_end_are_refused(host):
    circular, doubling = [], []
    circular.append(circular)
    for _ in range(100):
        doubling = [doubling, doubling]
    for statements in circular, doubling:
        with pytest.raises(devmath.LimitExceededError):
            host.run(statements)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_memory_stays_level_over_100_000_distinct_formulas():
    program = """
for number in range(100_000):
    formula, expected = x, 1
    for bit in range(17):
        formula, expected = (formula + x, expected + 1) if number >> bit & 1 else (formula - x, expected - 1)
    assert ctx.run(devmath.sum(formula)) == expected
    if number in (30_000, 99_999):
        print(*(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""
    early, late = map(int, in_a_process(program).split())
    # In KiB. Keeping as little as 64 bytes for each formula would exceed it.
    assert late - early < 4096
