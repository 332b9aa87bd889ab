"""Ctrl-C names the strategy, game and line of an endless loop, wherever it is played."""

import re
import signal
import subprocess
import sys
import time

import pytest

import sim

SCRIPT = """
import contextlib, pathlib, joblib, sim

class Stuck(sim.Strategy):
    def take_discard(self, view):
        if view.hand == HAND:
            pathlib.Path("stuck").touch()
            while view.turn: pass
        return False

HAND = sim.CardSet("{hand}")
with joblib.parallel_config("loky") if {n_jobs} > 1 else contextlib.nullcontext():
    sim.simulate([Stuck, Stuck], 4, seed=5, duplicate=False, compile=False, n_jobs={n_jobs})
"""


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_names_an_endless_loop(tmp_path, n_jobs):
    moves = sim.simulate(["greedy", "greedy"], 4, seed=5, duplicate=False).moves
    hand = " ".join(moves.query("game == 3 and seat == 0 and action == 'deal'").cards)
    (tmp_path / "mine.py").write_text(SCRIPT.format(n_jobs=n_jobs, hand=hand))
    command = [sys.executable, "mine.py"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as child:
        while not (tmp_path / "stuck").exists() and child.poll() is None:
            time.sleep(0.05)
        time.sleep(0.2 if n_jobs == 1 else 3)  # A worker leaves word of a turn that lasts half a second.
        child.send_signal(signal.SIGINT)
        printed = child.communicate(timeout=60)[1]
    note = r"'Stuck#.' was stopped in game 3, turn 1 \(seed 5\), in take_discard\(\) at .*mine.py, line 8"
    assert re.search(note, printed), printed
