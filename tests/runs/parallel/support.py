"""What the tests of running, storage and results share."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time

import pandas as pd

import sim

LINEUP = ["greedy", "random"]


class Lowest(sim.Strategy):
    def discard(self, view):
        return view.lowest(view.discardable)


class Fussy(sim.Strategy):
    """Fails in about one game in `odds`."""

    odds: int = 300

    def start_game(self, view):
        if view.rng.randrange(self.odds) == 0:
            raise LookupError("no luck")


class Witness(sim.Strategy):
    """Leaves a file named by each process that plays it, and takes `pause` seconds a game."""

    folder: str = ""
    pause: float = 0.0

    def start_game(self, view):
        with open(os.path.join(self.folder, str(os.getpid())), "a") as file:
            file.write(".")
        time.sleep(self.pause)


def witnesses(folder):
    return {int(path.name) for path in folder.iterdir()}


def assert_same(run, expected):
    """Both runs have the same tables, dtypes included."""
    assert (run.recorded, run.match_rules) == (expected.recorded, expected.match_rules)
    for table in ["games", "players"] + ["moves"] * run.recorded + ["matches"] * bool(run.match_rules):
        ours, theirs = getattr(run, table), getattr(expected, table)
        if not ours.equals(theirs):
            pd.testing.assert_frame_equal(ours, theirs)


def contents(folder):
    """Every file below `folder` that is not hidden."""
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def manifest(folder):
    return json.loads((folder / "run.json").read_text())


def wait_until(condition, process=None):
    """Wait for `condition`, but not beyond the end of the `process` that should bring it about."""
    deadline = time.monotonic() + 120
    while not condition():
        assert process is None or process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


@contextlib.contextmanager
def script(folder, source):
    """`source` running as `__main__` in `folder`, in a process group that does not outlive the block."""
    path = folder / "main.py"
    path.write_text(source)
    with subprocess.Popen(
        [sys.executable, path],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell starts its background jobs with Ctrl-C ignored, and their children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def small_parts(monkeypatch, games=40):
    """Cut saved runs into parts of at most `games` games."""
    monkeypatch.setattr("sim.runs.saved.writer.MAX_PART_GAMES", games)


def eager_workers(monkeypatch):
    """Hand even a small run to threads or processes."""
    for pool in ("_threads", "_processes"):
        for name in ("timing", "least", "start"):
            monkeypatch.setattr(f"sim.runs.parallel.workers.{pool}.{name}", 0)
    monkeypatch.setattr("sim.runs.parallel.workers._LOCAL_CHUNK", 0.005)
