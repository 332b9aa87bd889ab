"""The measures that need a process of their own."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sim
from sim.engine import layout
from sim.engine.layout import RULE_WORDS
from sim.strategy.setup import new_block

_ROOT = Path(sim.__file__).parents[1]
_COMMAND = ["-m", "sim", "run", "greedy", "random", "--games", "1000"]
_FIXED_AT_RUN_TIME = {layout.HAND_SIZE_RULE, layout.MAX_TURNS, layout.RUMMY_MULTIPLIER}


def _python(*arguments, cwd=_ROOT, **variables):
    """The output and the wall time of a Python process."""
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *arguments], cwd=cwd, env=os.environ | variables, capture_output=True, check=True
    )
    return done.stdout, time.perf_counter() - began


def warm_command():
    return _python(*_COMMAND)[1]


def bare_imports():
    return _python("-c", "import numba, pandas")[1]


def cold_command():
    with tempfile.TemporaryDirectory() as cache:
        return _python(*_COMMAND, RUMMY_SIM_CACHE=cache)[1]


def compile_class():
    script = """if True:
        import time, sim
        from tests.benchmarks.speed import KeepPairs
        sim.simulate(["greedy"] * 2, 1, compile=False)
        began = time.perf_counter()
        assert sim.simulate([KeepPairs, KeepPairs], 1).compiled["KeepPairs#1"]
        print(time.perf_counter() - began)
    """
    with tempfile.TemporaryDirectory() as cache:
        return float(_python("-c", script, RUMMY_SIM_CACHE=cache)[0])


def options_cost(n_games):
    """Our engine, and a copy in whose source each house rule is a constant, which LLVM then removes."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    for package in ("sim", "strategies"):
        shutil.copytree(_ROOT / package, folder / package)
    words = new_block(sim.Rules(), 2).words
    house = {*RULE_WORDS.values(), layout.DECK, layout.RUN_STARTS, layout.EXOTIC} - _FIXED_AT_RUN_TIME
    names = list(vars(layout))
    names = names[names.index("HAND_SIZE_RULE") : names.index("TARGET")]
    for path in (folder / "sim/engine").glob("*.py"):
        text = path.read_text()
        for name in names:
            if (word := getattr(layout, name)) in house:
                text = text.replace(f"game[at.{name}]", f"({words[word]})")
        path.write_text(text)
    script = f"""if True:
        import pathlib, time, sim
        assert pathlib.Path(sim.__file__).parents[1].samefile(".")
        options = dict(seed=1, record=False, n_jobs=1, duplicate=False)
        sim.simulate(["greedy"] * 2, 10, **options).games
        began = time.perf_counter()
        turns = sim.simulate(["greedy"] * 2, {n_games}, **options).games.turns.sum()
        print(turns / (time.perf_counter() - began))
    """
    return tuple(lambda cwd=cwd: float(_python("-c", script, cwd=cwd)[0]) for cwd in (_ROOT, folder))
