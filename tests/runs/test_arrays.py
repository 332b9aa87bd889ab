import json
import subprocess
import sys
from pathlib import Path

import pytest

#: For a new process, since one that has freed large arrays before may use their pages again.
MEASURE = """
import json, numpy as np, psutil, sim
from sim.native.memory import empty

def held():
    return psutil.Process().memory_info().rss

shares, arrays = {}, []
for used in (0.25, 1.0):
    before = held()
    arrays.append(empty(25_000_000, np.int32, used))
    shares[used] = (held() - before) / arrays[-1].nbytes
moves = sim.simulate(["greedy"] * 2, 150_000, seed=1, n_jobs=1).moves
size, before = moves.memory_usage().sum(), held()
del moves
print(json.dumps(shares | {"returned": (before - held()) / size}))
"""


@pytest.fixture(scope="module")
def shares():
    return json.loads(subprocess.check_output([sys.executable, "-c", MEASURE], cwd=Path(__file__).parents[2]))


def test_the_memory_of_a_deleted_table_goes_back_to_the_system(shares):
    assert shares["returned"] > 1 / 4


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux is asked for pages in advance")
@pytest.mark.parametrize("used", [0.25, 1.0])
def test_only_the_share_that_will_be_used_is_paged_in(shares, used):
    assert shares[str(used)] == pytest.approx(used, abs=0.1)
