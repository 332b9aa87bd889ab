import os
import shutil
import subprocess
import sys

import pytest

import sim
from sim.native import K, cache
from sim.native.library import engine


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty cache, for this process and its children."""
    monkeypatch.setenv("RUMMY_SIM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_an_entry_reads_back(folder):
    assert cache.read("a") is None
    cache.write("a", b"code")
    assert cache.read("a") == b"code"
    assert [path.name for path in folder.iterdir()] == ["a.code"]


@pytest.mark.parametrize("damage", [lambda b: b[:-1], lambda b: b"", lambda b: b[:-1] + b"?"])
def test_a_damaged_entry_is_a_miss(folder, damage):
    cache.write("a", b"code")
    (folder / "a.code").write_bytes(damage((folder / "a.code").read_bytes()))
    assert cache.read("a") is None


def test_an_entry_under_another_name_is_a_miss(folder):
    cache.write("a", b"code")
    (folder / "a.code").rename(folder / "b.code")
    assert cache.read("b") is None


def test_a_cache_that_cannot_be_written_is_no_error(folder):
    folder.write_text("a file, not a folder")
    cache.write("a", b"code")
    assert cache.read("a") is None


def test_the_entries_least_recently_used_make_way(folder, monkeypatch):
    monkeypatch.setattr(cache, "_MAX_ENTRIES", 4)
    for age, key in enumerate("abcd"):
        cache.write(key, b"code")
        os.utime(folder / f"{key}.code", (age, age))
    cache.read("a")
    cache.write("e", b"code")
    assert sorted(path.stem for path in folder.iterdir()) == ["a", "e"]


def test_a_kernel_refuses_bad_arguments():
    assert K.nth_card(0b1010, 1) == 3
    for arguments in [(1,), ("a", 1), (2**70, 0)]:
        with pytest.raises((TypeError, OverflowError)):
            K.nth_card(*arguments)


def test_other_rules_compile_nothing(request):
    engine()
    folder = request.getfixturevalue("folder")
    sim.simulate(["expert", "counter"], 10, seed=1)
    shutil.rmtree(folder, ignore_errors=True)
    for preset in ("block", "jokers", "relaxed", "round-the-corner", "strict"):
        assert all(sim.simulate(["expert", "counter"], 10, seed=1, rules=preset).compiled.values())
    assert not folder.exists()


#: A real build takes many seconds, and the test run has begun with one. So this one copies its result.
SCRIPT = """
import marshal, pathlib, sys
import sim, sim.compiler, sim.native.build

sim.native.build.build = lambda: marshal.loads(pathlib.Path(sys.argv[1]).read_bytes())
print(sim.deadwood("7h 8h 9h Kc"), list(sim.compiler.compile_strategy(sim.Strategy()).seat().methods))
"""


def test_two_processes_rebuild_a_damaged_cache_at_once_and_a_third_compiles_nothing(request, tmp_path):
    key = engine().key
    (tmp_path / "built").write_bytes(cache.read(key))
    folder = request.getfixturevalue("folder")
    folder.mkdir()
    (folder / f"{key}.code").write_bytes(b"damaged")

    def start():
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([sys.executable, "-c", SCRIPT, tmp_path / "built"], text=True, **pipes)

    cold = [process.communicate() for process in [start(), start()]]
    entries = {path.name: path.stat().st_ino for path in folder.iterdir()}
    warm = start().communicate()
    assert [out for out, _ in [*cold, warm]] == ["10 ['start_game', 'take_discard', 'play', 'discard']\n"] * 3
    assert max(err.count("Compiling") for _, err in cold) == 1
    assert warm[1] == ""
    assert len(entries) == 2 and {path.name: path.stat().st_ino for path in folder.iterdir()} == entries
