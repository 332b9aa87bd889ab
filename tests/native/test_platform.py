"""What depends on the processor or the system. `.ci/platforms` runs these on others."""

import math
import os

import numpy as np
import pytest

import sim
from tests.compiler.harness import assert_same_values

GRID = np.random.default_rng(0).normal(size=(4, 13))
#: C's `int`, `long` and `long long`. Two of them have one size, and which two depends on the system.
INTS, LONGS, LONG_LONGS = (np.arange(52).astype(code) * 40_000_000 for code in "ilq")


def c_library(view, a, b):
    x = (a + view.deadwood()) / 70
    turns = math.sin(x), math.cos(x), math.tan(x), math.atan(x), math.tanh(x), math.sinh(x)
    return turns, math.exp(x), math.log(x * x + b * b + 0.1), math.log10(x * x + 0.1), 1.7**x


def float_loops(view, a, b):
    grid = np.tanh(GRID * (a + view.turn) / 9)
    return (np.exp(grid) @ GRID.T).ravel(), grid.astype(np.float32).sum(axis=1), np.float32(0.7) ** view.turn


def integer_loops(view, a, b):
    order = np.argsort(np.arange(52) * view.turn % 5)
    sums = INTS.sum(), LONGS.sum(), (INTS + LONGS)[-1], (LONGS + LONG_LONGS)[-1], (LONGS * 3)[-1]
    return order, [int(each) for each in sums], LONGS[order].argmax(), LONGS[order].argsort(kind="stable")


@pytest.mark.parametrize("function", [c_library, float_loops, integer_loops])
def test_compiled_code_gets_the_interpreters_bits(function):
    assert_same_values(function, n_cases=40)


def test_a_reader_of_run_json_does_not_stop_a_streamed_run(tmp_path, monkeypatch):
    def replace_as_windows_does(source, target, replace=os.replace):
        if target.name == "run.json":
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    options = {"seed": 1, "n_jobs": 1, "out": tmp_path, "resume": True}
    sim.simulate(["greedy", "greedy"], 4, **options)
    with open(tmp_path / "run.json"):
        if os.name != "nt":
            monkeypatch.setattr(os, "replace", replace_as_windows_does)
            monkeypatch.setattr("sim.folders._IS_WINDOWS", True)
        sim.simulate(["greedy", "greedy"], 10, **options)
    assert sim.load(tmp_path).moves.equals(sim.simulate(["greedy", "greedy"], 10, seed=1, n_jobs=1).moves)
    assert not list(tmp_path.glob("*.tmp"))
