import pytest

import sim
from sim.runs.budget import _cgroup_room, row_bytes
from tests.runs.parallel.support import LINEUP


def tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def test_a_limit_on_a_parent_group_counts_and_file_cache_does_not(tmp_path):
    files = {
        "proc/self/cgroup": "0::/job/step\n",
        "sys/fs/cgroup/job/step/memory.max": "max\n",
        "sys/fs/cgroup/job/step/memory.current": "10\n",
        "sys/fs/cgroup/job/memory.max": "1000\n",
        "sys/fs/cgroup/job/memory.current": "700\n",
        "sys/fs/cgroup/job/memory.stat": "anon 500\ninactive_file 200\n",
    }
    assert list(_cgroup_room(tree(tmp_path, files))) == [500]


def test_an_old_container_sees_its_group_at_the_root(tmp_path):
    files = {
        "proc/self/cgroup": "3:cpu,cpuacct:/docker/abc\n2:memory:/docker/abc\n",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n",
        "sys/fs/cgroup/memory/memory.usage_in_bytes": "100\n",
    }
    assert list(_cgroup_room(tree(tmp_path, files))) == [900]


def test_a_system_without_groups_has_no_limit(tmp_path):
    assert not list(_cgroup_room(tmp_path))


@pytest.mark.parametrize("table", ["games", "players", "moves"])
def test_the_size_of_a_row_is_what_pandas_reports(table):
    frame = sim.simulate(LINEUP, 5000, seed=1).read(table)
    measured = frame.memory_usage(index=False).sum() / len(frame)
    assert row_bytes(dict(frame.dtypes)) == pytest.approx(measured, rel=0.03)
