import functools
import os
import re
import subprocess
import sys
from types import MappingProxyType

import cloudpickle
import numpy as np
import pandas as pd
import pytest

from sim.loading.names import resolve
from sim.strategy.state.fingerprint import fingerprint

SOURCE = """
import functools, math, random
import numpy as np
import sim
import helper
from sim import CardSet

LIMIT = 5
UNUSED = 1
SUITS = {"hearts", "clubs", "spades"}
KEEP = CardSet("7h 8h")

class Model:
    def __init__(self):
        self.weights = np.arange(6.0)

    def predict(self):
        return self.weights[1]

@functools.cache
def worth(rank, floor=2):
    return worth(rank - 1) if rank > LIMIT else math.sqrt(rank)

class Base(sim.Strategy):
    scale = 3

    @property
    def mood(self):
        return 11

class Mine(Base):
    bonus: float = 1.5
    model = Model()

    def discard(self, view):
        random.random()
        return max(view.discardable - KEEP, key=lambda card: worth(card.rank) + helper.extra() + len(SUITS))
"""
HELPER = "STEP = 20\n\ndef extra():\n    return STEP\n\ndef idle():\n    return 30\n"


def written(folder, old="", new=""):
    assert old in SOURCE + HELPER
    folder.mkdir()
    (folder / "mine.py").write_text(SOURCE.replace(old, new, 1))
    (folder / "helper.py").write_text(HELPER.replace(old, new, 1))
    return f"{folder / 'mine.py'}:Mine"


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("max(", "min(", True),
        ("card.rank)", "card.points)", True),
        ("LIMIT = 5", "LIMIT = 6", True),
        ('"clubs"', '"diamonds"', True),
        ("7h 8h", "7h 9h", True),
        ("floor=2", "floor=3", True),
        ("math.sqrt", "math.log", True),
        ("scale = 3", "scale = 4", True),
        ("return 11", "return 12", True),
        ("1.5", "2.5", True),
        ("arange(6.0)", "ones(6)", True),
        ("weights[1]", "weights[2]", True),
        ("STEP = 20", "STEP = 21", True),
        ("rank > LIMIT", "not rank > LIMIT", True),
        ("UNUSED = 1", "UNUSED = 2", False),
        ("return 30", "return 31", False),
        ("class Base", "\n\n# A comment.\nclass Base", False),
        ("view):\n", 'view):\n        """A docstring."""\n', False),
    ],
)
def test_it_changes_with_what_decides_play_and_nothing_else(tmp_path, old, new, matters):
    before, after = resolve(written(tmp_path / "a")), resolve(written(tmp_path / "b", old, new))
    assert (fingerprint(before) != fingerprint(after)) == matters


@pytest.mark.parametrize(
    "make",
    [
        lambda n: (np.sqrt, np.log)[n],
        lambda n: re.compile("ab"[n]),
        lambda n: MappingProxyType({"a": n}),
        lambda n: functools.partial(max, n),
        lambda n: np.arange(8)[n::2],
        lambda n: pd.DataFrame({"a": [n], "b": ["x"]}),
        lambda n: [n, functools.reduce(lambda chain, _: [chain], range(2000), [])],
    ],
)
def test_values_of_any_kind_are_told_apart(make):
    assert fingerprint(make(0)) == fingerprint(make(0)) != fingerprint(make(1))


BRANCHING = """
def function(a, b, items):
    x, y = a + 1, b
    x = x and y or a
    for item in items:
        if item and not x: continue
        try: y, x = x // item, y
        except ZeroDivisionError: pass
    while x < y: x += 1
    return [x + z for z in items if z] if a else None
"""


def function_of(source):
    exec(source, scope := {"__name__": "typed"})
    return scope["function"]


@pytest.mark.parametrize(
    ("old", "new"), [("y, x = x", "x, y = x"), ("and y or", "or y and"), ("continue", "break")]
)
def test_a_swap_changes_it(old, new):
    assert fingerprint(function_of(BRANCHING.replace(old, new))) != fingerprint(function_of(BRANCHING))


def test_it_changes_with_a_parameter(tmp_path):
    name = written(tmp_path / "a")
    assert fingerprint(resolve(name)) != fingerprint(resolve(f"{name}(bonus=2)"))


def test_it_is_the_same_in_another_process_and_after_shipping(tmp_path):
    name = written(tmp_path / "a", "@functools.cache")
    (tmp_path / "shipped").write_bytes(cloudpickle.dumps(resolve(name)))
    script = (
        "import pickle, sys; from sim.strategy.state.fingerprint import fingerprint as f;"
        "print(f(pickle.load(open('shipped', 'rb'))));"
        "from sim.loading.names import resolve; print(f(resolve(sys.argv[1])))"
    )
    environment = os.environ | {"PYTHONHASHSEED": "12345"}
    printed = subprocess.check_output([sys.executable, "-c", script, name], cwd=tmp_path, env=environment)
    assert printed.decode().split() == [fingerprint(resolve(name))] * 2
