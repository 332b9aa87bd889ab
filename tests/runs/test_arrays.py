import sys

import numpy as np
import psutil
import pytest

import sim
from sim.native import memory as arrays


def held():
    return psutil.Process().memory_info().rss


def test_the_memory_of_a_deleted_table_goes_back_to_the_system():
    moves = sim.simulate(["greedy"] * 2, 150_000, seed=1, n_jobs=1).moves
    size, before = moves.memory_usage().sum(), held()
    del moves
    assert before - held() > size / 4


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux is asked for pages in advance")
@pytest.mark.parametrize("used", [0.25, 1.0])
def test_only_the_share_that_will_be_used_is_paged_in(used):
    before = held()
    array = arrays.empty(25_000_000, np.int32, used)
    assert (held() - before) / array.nbytes == pytest.approx(used, abs=0.1)
