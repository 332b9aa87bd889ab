import dataclasses
import importlib
import math
import os
import signal
import sys
import threading
import time
import traceback

import joblib
import pytest

import sim
from sim.runs.parallel import workers
from sim.runs.runner import Runner
from tests.runs.parallel.support import (
    LINEUP,
    Fussy,
    Witness,
    assert_same,
    eager_workers,
    script,
    wait_until,
    witnesses,
)
from tests.runs.support import make_plan


@pytest.fixture
def eager(monkeypatch):
    eager_workers(monkeypatch)


def cold_pool():
    return dataclasses.replace(workers._processes, last_used=-math.inf, forgone=0)


def test_a_small_interpreted_run_starts_no_process(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_processes", cold_pool())
    sim.simulate([Witness(folder=str(tmp_path)), "greedy"], 6, seed=1, n_jobs=2, compile=False)
    assert witnesses(tmp_path) == {os.getpid()}


def test_the_default_cores_give_way_to_those_that_joblib_is_given():
    assert workers.local_threads(-1) == joblib.cpu_count()
    with joblib.parallel_config(n_jobs=7):
        assert [workers.local_threads(n_jobs) for n_jobs in (-1, 3)] == [7, 3]


def test_middling_runs_add_up_to_starting_processes():
    pool = cold_pool()
    assert pool.pays(60) and not pool.pays(1)
    pool.forgone = 2
    assert pool.pays(1) and not pool.pays(0.01)
    pool = cold_pool()
    assert not pool.pays(1)
    pool.last_used = time.monotonic()
    assert pool.pays(1)


def test_processes_give_the_same_tables(eager, tmp_path):
    lineup = [Witness(folder=str(tmp_path)), "random"]
    options = {"seed": 1, "rules": sim.Rules(hand_size=5), "compile": False}
    run = sim.simulate(lineup, 100, n_jobs=2, **options)
    assert witnesses(tmp_path) - {os.getpid()}
    assert_same(run, sim.simulate(lineup, 100, n_jobs=1, **options))


def test_workers_see_a_changed_global_of_a_module_that_they_cannot_import(eager, tmp_path, monkeypatch):
    (tmp_path / "my_bots.py").write_text(
        "import sim\nTAKE = True\nclass Bot(sim.Strategy):\n"
        "    def take_discard(self, view):\n        return TAKE and view.turn < 5\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    bots = importlib.import_module("my_bots")
    (tmp_path / "my_bots.py").unlink()
    for bots.TAKE in (True, False):
        run = sim.simulate([bots.Bot, "greedy"], 60, seed=1, n_jobs=2, compile=False)
        assert_same(run, sim.simulate([bots.Bot, "greedy"], 60, seed=1, n_jobs=1, compile=False))
    del sys.modules["my_bots"]


@pytest.mark.parametrize("line", ["import my_settings as m", "m = __import__('my_settings')"])
def test_a_module_imported_inside_a_method_is_the_callers(tmp_path, monkeypatch, line):
    (tmp_path / "my_settings.py").write_text("TAKE = False\n")
    (tmp_path / "bot.py").write_text(
        f"import sim\nclass Bot(sim.Strategy):\n    def take_discard(self, view):\n        {line}\n"
        "        return m.TAKE and view.turn < 5\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    settings, lineup = importlib.import_module("my_settings"), [f"{tmp_path}/bot.py", "greedy"]
    for settings.TAKE in (True, False):
        with joblib.parallel_config(backend="loky"):
            run = sim.simulate(lineup, 20, seed=1, n_jobs=2, compile=False)
        assert_same(run, sim.simulate(lineup, 20, seed=1, n_jobs=1, compile=False))
    del sys.modules["my_settings"]


def test_a_backend_in_this_process_leaves_the_class_alone():
    class Mine(sim.Strategy):
        def take_discard(self, view):
            return not LINEUP

    with joblib.parallel_config(backend="loky", n_jobs=1):
        sim.simulate([Mine, "greedy"], 4, compile=False)
    assert Mine.take_discard.__globals__ is globals()


def test_what_cannot_be_pickled_plays_on_one_core(eager):
    lock = threading.Lock()

    class Locked(sim.Strategy):
        def start_game(self, view):
            lock.locked()

    with pytest.warns(sim.SimWarning, match="cannot be sent to other processes.*one core"):
        run = sim.simulate({"a": Locked, "b": "random"}, 60, seed=1, n_jobs=2, compile=False)
    assert_same(run, sim.simulate({"a": "greedy", "b": "random"}, 60, seed=1))


def test_an_error_seen_only_in_a_worker_keeps_its_traceback(eager):
    home = os.getpid()

    class Homesick(sim.Strategy):
        def start_game(self, view):
            if os.getpid() != home:
                raise KeyError("far from home")

    with pytest.raises(sim.StrategyError) as caught:
        sim.simulate([Homesick, "greedy"], 100, seed=1, n_jobs=2, compile=False)
    assert isinstance(caught.value.__cause__, KeyError)
    assert 'raise KeyError("far from home")' in "".join(traceback.format_exception(caught.value))


@pytest.mark.filterwarnings("ignore::sim.CompileWarning")
@pytest.mark.parametrize("compile", [True, False])
def test_the_error_is_that_of_the_lowest_failing_game(eager, compile):
    errors = []
    for n_jobs in (1, 2):
        with pytest.raises(sim.StrategyError) as caught:
            sim.simulate([Fussy, "greedy"], 20_000, seed=2, n_jobs=n_jobs, compile=compile)
        errors.append(caught.value)
        assert traceback.extract_tb(caught.value.__cause__.__traceback__)[-1].name == "start_game"
    game = errors[0].game
    assert game > 40, "choose a seed that fails after the first chunks"
    assert [(error.game, error.seed, str(error)) for error in errors] == [(game, 2, str(errors[0]))] * 2
    assert sim.simulate([Fussy, "greedy"], game, seed=2, compile=compile).n_games == game


def test_a_dead_worker_is_reported_with_what_is_saved(eager, tmp_path):
    home = os.getpid()

    class Crash(sim.Strategy):
        def start_game(self, view):
            if os.getpid() != home:
                os._exit(1)

    with pytest.raises(sim.SimError, match=r"A worker process died.* of 100 games are saved") as caught:
        sim.simulate([Crash, "greedy"], 100, seed=1, n_jobs=2, compile=False, out=tmp_path)
    assert type(caught.value) is sim.SimError


def test_a_slow_consumer_holds_the_workers_back(eager, monkeypatch):
    started = []
    timed = workers.timed
    monkeypatch.setattr(workers, "timed", lambda *args, **more: started.append(1) or timed(*args, **more))
    monkeypatch.setattr("sim.runs.parallel.workers._MAX_GAMES", 10)
    runner = Runner(make_plan(LINEUP, seed=1))
    runner.prepare()
    ahead = []
    for count, _ in enumerate(workers.Workers(runner, 2, streaming=True).play(0, 600)):
        time.sleep(0.002)
        ahead.append(len(started) - count)
    assert len(ahead) >= 60
    assert 1 < max(ahead) <= 2 * workers._BACKLOG


@pytest.mark.parametrize(
    "config", [{"require": "sharedmem"}, {"require": "sharedmem", "backend": "threading"}]
)
def test_where_joblib_requires_shared_memory_all_is_played_in_this_process(eager, tmp_path, config):
    lineup = [Witness(folder=str(tmp_path)), "random"]
    with joblib.parallel_config(**config):
        runs = [sim.simulate(lineup, 40, seed=1, n_jobs=jobs, compile=False) for jobs in (1, 2, -1)]
    assert witnesses(tmp_path) == {os.getpid()}
    assert runs[0].moves.equals(runs[1].moves) and runs[0].moves.equals(runs[2].moves)


def test_a_backend_that_cannot_stream_is_refused():
    with joblib.parallel_config(backend="multiprocessing"), pytest.raises(sim.InputError, match="'loky'"):
        sim.simulate(LINEUP, 10)


MAIN = """
import functools, os, time
import sim

@functools.cache
def steps(n):
    return 0 if n == 0 else 1 + steps(n - 1)

class Mine(sim.Strategy):
    def start_game(self, view):
        open(f"pids/{os.getpid()}", "w").close()
        time.sleep(0.01 * steps(2))

sim.simulate([Mine, "greedy"], 100_000, n_jobs=2, compile=False)
"""


def test_a_script_class_uses_processes_that_end_with_their_parent(tmp_path):
    (tmp_path / "pids").mkdir()
    (tmp_path / "strategies.py").write_text("mine = 1\n")
    with script(tmp_path, MAIN) as process:
        wait_until(lambda: len(witnesses(tmp_path / "pids")) == 3, process)
        process.kill()
        # The pipe closes only when every process that inherited it has ended.
        process.communicate(timeout=60)


INTERRUPTED = """
import threading, time
import sim, sim.runs.budget

sim.runs.budget.available = lambda: 1e15
for n_jobs, compile in [(1, True), (1, False), (2, True), (2, False)]:
    options = {"seed": 1, "record": False, "n_jobs": n_jobs, "compile": compile}
    sim.simulate(["greedy", "random"], 1, **options)
    try:
        threading.Timer(0.3, print, ["playing"], {"flush": True}).start()
        sim.simulate(["greedy", "random"], 1_000_000_000, **options)
    except KeyboardInterrupt:
        time.sleep(0.2)
        before = time.process_time()
        time.sleep(0.1)
        print("stopped" if time.process_time() - before < 0.02 else "still busy", flush=True)
"""


def test_ctrl_c_stops_every_mode(tmp_path):
    with script(tmp_path, INTERRUPTED) as process:
        for _ in range(4):
            assert process.stdout.readline() == "playing\n"
            os.kill(process.pid, signal.SIGINT)
            assert process.stdout.readline() == "stopped\n"
        assert process.communicate(timeout=60) == ("", "")
