import subprocess
import sys

import numpy as np
import pandas as pd

import sim
from sim.runs import arrays

SCRIPT = """
import time, psutil, sim
from sim.runs import arrays

def held():
    return psutil.Process().memory_info().rss

arrays._KEEP_SECONDS = 0.2
sim.simulate(["greedy"] * 2, 10, seed=1).moves
before = held()
moves = sim.simulate(["greedy"] * 2, 100_000, seed=1).moves
size = moves.memory_usage().sum()
assert held() > before + size / 2
time.sleep(0.5)
del moves
while held() > before + size / 2:
    time.sleep(0.05)
"""


def test_the_memory_of_a_deleted_table_goes_back_to_the_system():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True, timeout=60)


def test_memory_is_reused_only_when_no_view_of_it_is_left():
    first = arrays.empty(1_000_000, np.int32)
    place, view = arrays.address(first), first[10:].view(np.uint8)[::2]
    del first
    second = arrays.empty(1_000_000, np.int32)
    assert arrays.address(second) != place
    del view
    assert arrays.address(arrays.empty(990_000, np.int32)) == place


def test_columns_that_are_kept_survive_later_runs():
    def moves(seed):
        return sim.simulate(["greedy", "random"], 3000, seed=seed).moves

    kept = [column.iloc[5:] for _, column in moves(1).items()]
    copies = [pd.Series(column.tolist()) for column in kept]
    for seed in (2, 3):
        moves(seed)
    for column, copy in zip(kept, copies, strict=True):
        pd.testing.assert_series_equal(pd.Series(column.tolist()), copy)
