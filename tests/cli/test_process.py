"""What only a real process shows: imports, signals, pipes and the working folder."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import sim
from sim.runs.saved.manifest import read_manifest

COMMAND = [sys.executable, "-m", "sim"]


def imported(*arguments):
    done = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True)
    assert done.returncode == 0
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.decode().splitlines()}


def test_help_imports_nothing_heavy():
    modules = imported("--help")
    assert "typer" in modules
    assert not modules & {"llvmlite", "numpy", "pandas"}


def test_run_imports_only_what_it_needs():
    sim.simulate(["greedy", "random"], 1)  # fills the compile cache
    modules = imported("run", "greedy", "random", "--games", "100")
    assert "pandas" in modules
    assert not modules & {"matplotlib", "scipy", "jinja2", "dask", "distributed", "optuna", "tqdm"}


def test_the_installed_command_prints_its_version():
    command = Path(sys.executable).with_name("rummy-sim")
    assert subprocess.check_output([command, "--version"], text=True) == f"rummy-sim {sim.__version__}\n"


def test_a_users_own_strategies_file_plays_a_built_in_in_worker_processes(folder):
    Path("strategies.py").write_text(
        "import os, pathlib, sim\n"
        "class Mine(sim.Strategy):\n"
        "    def start_game(self, view):\n"
        "        pathlib.Path(f'{os.getpid()}.pid').touch()\n"
    )
    script = (
        "import joblib, os, sim.cli\n"
        "line = 'run strategies:Mine high-card --games 40 --seed 1 --no-compile --jobs 2'\n"
        "with joblib.parallel_config(backend='loky'):\n"
        "    sim.cli.main(line.split())\n"
        "print(bool(set(os.listdir()) - {f'{os.getpid()}.pid', 'strategies.py', 'mine.py', '__pycache__'}))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    expected = sim.simulate({"Mine": "greedy", "high-card": "high-card"}, 40, seed=1)
    assert (done.stderr, done.stdout) == ("", f"{expected}\nTrue\n")


def test_a_chart_can_be_drawn_whatever_backend_a_notebook_has_set():
    script = "import sim.cli; sim.cli.main(['--version']); import matplotlib; print(matplotlib.get_backend())"
    theirs = os.environ | {"MPLBACKEND": "module://absent.inline"}
    assert subprocess.check_output([sys.executable, "-c", script], env=theirs, text=True).split()[-1] == "agg"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_or_a_kill_says_what_is_saved(folder, stop):
    arguments = ["run", "greedy", "random", "--games", "100M", "--no-record", "--jobs", "1", "--out", "saved"]
    with subprocess.Popen(
        [*COMMAND, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while process.poll() is None and not list(folder.glob("saved/games/[!.]*")):
                time.sleep(0.05)
            process.send_signal(stop)
            out, err = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, out) == (130, b"")
    done = read_manifest(folder / "saved").done
    assert err.decode().splitlines()[-1] == (
        f"Stopped. {done:,} of 100,000,000 games are saved in saved. "
        "To go on, repeat the command with --resume."
    )
    assert b"Traceback" not in err


def test_a_closed_pipe_is_no_error_to_print():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "rules"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""
