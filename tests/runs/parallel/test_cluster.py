import logging
import os
import signal
import socket
import sys
import threading

import joblib
import numpy as np
import pytest

import sim
from sim.runs.parallel.cluster import connect
from tests.runs.parallel.support import LINEUP, Fussy, Witness, assert_same, wait_until, witnesses

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


def local_cluster(n_workers):
    return distributed.LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=logging.CRITICAL,
    )


@pytest.fixture(scope="module")
def cluster():
    with dask.config.set({"distributed.scheduler.allowed-failures": 1}), local_cluster(2) as cluster:
        yield cluster


def test_compiled_games_and_matches_equal_a_local_run(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("sim.runs.parallel.cluster._RECOUNT", 0.05)

    class Local(sim.Strategy):
        def discard(self, view):
            return view.lowest(view.discardable)

    lineup = [Local, "greedy"]
    with distributed.Client(cluster), joblib.parallel_config(backend="dask"):
        games = sim.simulate(lineup, 3000, seed=1)
        matches = sim.play_matches(lineup, 100, seed=1, out=tmp_path)
    assert_same(games, sim.simulate(lineup, 3000, seed=1))
    assert_same(matches, sim.play_matches(lineup, 100, seed=1))


def test_a_class_from_a_file_needs_no_shared_folder(cluster, tmp_path):
    path = tmp_path / "bot.py"
    path.write_text("import sim\nclass Bot(sim.Strategy):\n    def take_discard(self, view): return False\n")
    expected = sim.simulate([f"{path}:Bot", "greedy"], 50, seed=1)
    bot = sim.loading.names.resolve(f"{path}:Bot")
    path.unlink()
    with connect(cluster.scheduler_address, timeout=60):
        assert_same(sim.simulate([bot, "greedy"], 50, seed=1), expected)


def test_a_strategy_error_comes_home(cluster):
    with pytest.raises(sim.StrategyError) as local:
        sim.simulate([Fussy, "greedy"], 5000, seed=2, n_jobs=1, compile=False)
    with connect(cluster.scheduler_address, timeout=60), pytest.raises(sim.StrategyError) as remote:
        sim.simulate([Fussy, "greedy"], 5000, seed=2, compile=False)
    assert str(remote.value) == str(local.value)
    assert isinstance(remote.value.__cause__, LookupError)


def test_other_software_on_a_worker_is_refused(cluster, monkeypatch):
    monkeypatch.setattr("sim.runs.parallel.serialization.SOFTWARE", "another version")
    with connect(cluster.scheduler_address, timeout=60), pytest.raises(sim.SimError, match="same versions"):
        sim.simulate(LINEUP, 10)


def test_a_worker_killed_midway_changes_nothing(cluster, tmp_path):
    def busy_workers():
        # This process plays a few games too, to see whether the strategy repeats itself.
        return [
            pid for pid in witnesses(tmp_path) - {os.getpid()} if (tmp_path / str(pid)).stat().st_size > 10
        ]

    def kill_one():
        wait_until(busy_workers)
        victims.append(busy_workers()[0])
        os.kill(victims[0], signal.SIGKILL)

    witness, victims = Witness(folder=str(tmp_path), pause=0.01), []
    witness.table = np.zeros(50_000)  # Large enough for the plan to be kept on the workers.
    killer = threading.Thread(target=kill_one)
    killer.start()
    with connect(cluster.scheduler_address, timeout=60):
        run = sim.simulate({"a": witness, "b": "random"}, 200, seed=1, compile=False)
    killer.join()
    assert victims
    assert_same(run, sim.simulate({"a": "greedy", "b": "random"}, 200, seed=1))


def test_games_that_kill_every_worker_end_in_an_error(cluster):
    home = os.getpid()

    class Crash(sim.Strategy):
        def start_game(self, view):
            if os.getpid() != home:
                os._exit(1)

    with connect(cluster.scheduler_address, timeout=60), pytest.raises(sim.SimError, match="KilledWorker"):
        sim.simulate([Crash, "greedy"], 1, compile=False)


def test_a_cluster_in_this_process_leaves_the_class_alone():
    class Mine(sim.Strategy):
        def take_discard(self, view):
            return not LINEUP

    with (
        distributed.Client(processes=False, n_workers=1, dashboard_address=None, protocol="inproc://"),
        joblib.parallel_config(backend="dask"),
    ):
        sim.simulate([Mine, "greedy"], 4, compile=False)
    assert Mine.take_discard.__globals__ is globals()


def test_a_lost_scheduler_ends_the_run():
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        local_cluster(1) as doomed,
        distributed.Client(doomed),
        joblib.parallel_config(backend="dask"),
    ):
        closer = threading.Timer(1, doomed.sync, [doomed.scheduler.close])
        closer.start()
        with pytest.raises(sim.SimError, match="was lost"):
            sim.simulate(LINEUP, 1_000_000, record=False, compile=False)
        closer.join()


def test_a_cluster_without_workers_is_refused(tmp_path):
    with (
        local_cluster(0) as empty,
        distributed.Client(empty),
        joblib.parallel_config(backend="dask", wait_for_workers_timeout=0.1),
        pytest.raises(sim.InputError, match="has no workers"),
    ):
        sim.simulate(LINEUP, 10, out=tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_an_unreachable_scheduler_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(sim.InputError, match=f"Cannot reach .* {address}"), connect(address, timeout=0.3):
            pass


@pytest.mark.parametrize("address", ["", None, "tcp://127.0.0.1:port"])
def test_what_is_no_address_is_refused_without_connecting(monkeypatch, address):
    monkeypatch.setattr(distributed, "Client", lambda *args, **more: pytest.fail("tried to connect"))
    with pytest.raises(sim.InputError, match="tcp://HOST:PORT"), connect(address):
        pass


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(sim.InputError, match=r"pip install -e .\.\[dask\]"), connect(""):
        pass
