import multiprocessing
import os
import threading

import pytest

import sim
from sim.native import locks


def play(path):
    assert sim.simulate([f"{path}:Mine", "greedy"], 2, seed=1, n_jobs=1).n_games == 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="This system cannot fork.")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("name", ["COMPILING", "LOADING"])
def test_a_child_that_is_forked_while_another_thread_compiles_or_loads_can_play(name, tmp_path):
    (path := tmp_path / "mine.py").write_text("import sim\nclass Mine(sim.Strategy): pass")
    play(path)
    is_busy, is_forked = threading.Event(), threading.Event()

    def work():
        with getattr(locks, name):
            is_busy.set()
            is_forked.wait(0.1)

    threading.Thread(target=work).start()
    is_busy.wait()
    child = multiprocessing.get_context("fork").Process(target=play, args=[path], daemon=True)
    child.start()
    is_forked.set()
    child.join(60)
    child.kill()
    assert child.exitcode == 0
