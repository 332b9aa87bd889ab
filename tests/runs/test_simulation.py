import io
import sys
import threading

import numpy as np
import pytest

import sim
from sim.runs.plan import Options
from sim.runs.simulation import Series
from tests.runs.parallel.support import LINEUP, assert_same, eager_workers


def test_a_run_holds_exactly_the_games_asked_for():
    run = sim.simulate([*LINEUP, "greedy"], np.int64(100), seed=3)
    assert list(run.games.game) == list(range(100))
    assert len(run.players) == 300
    assert (run.seed, run.n_games, run.n_players, run.hand_size) == (3, 100, 3, 7)
    assert run.labels == ("greedy#1", "random", "greedy#2")
    assert run.compiled == dict.fromkeys(run.labels, True)
    assert run.complete and run.path is None


def test_a_drawn_seed_is_kept():
    run = sim.simulate(LINEUP, 20)
    assert_same(sim.simulate(LINEUP, 20, seed=run.seed), run)
    assert sim.simulate(LINEUP, 20).seed != run.seed


@pytest.mark.parametrize("play", [sim.simulate, sim.play_matches])
@pytest.mark.parametrize("n_jobs", [2, 5, -1])
def test_threads_give_the_same_tables(monkeypatch, play, n_jobs):
    options = {"seed": 1, "rules": sim.Rules(hand_size=5)}
    expected = play(LINEUP, 1501, n_jobs=1, **options)
    eager_workers(monkeypatch)
    run = play(LINEUP, 1501, n_jobs=n_jobs, **options)
    assert_same(run, expected)
    assert set(run.games.hand_size) == {5}


def test_ranges_join_into_the_whole_run():
    options = Options(seed=1, n_jobs=2)
    series = Series(options.plan(LINEUP, record=True), options)
    assert series.extend_to(33).n_games == 33
    assert_same(series.extend_to(90), sim.simulate(LINEUP, 90, seed=1))


def test_matches_go_to_100_by_default():
    run = sim.play_matches(LINEUP, 10, seed=1)
    assert run.match_rules.target == 100
    assert run.matches.n_games.sum() == run.n_games
    totals = run.players.groupby(["match", "strategy"], observed=True).points.sum()
    assert (totals.groupby("match").max() >= 100).all()


def test_one_job_plays_python_in_the_callers_thread(capsys):
    class Talker(sim.Strategy):
        def start_game(self, view):
            print(threading.get_ident())

    sim.simulate([Talker, "greedy"], 30, seed=1, n_jobs=1, compile=False)
    assert capsys.readouterr().out.split() == [str(threading.get_ident())] * 30


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_games": 0}, "n_games must be"),
        ({"n_games": 1e3}, "Write 1_000"),
        ({"n_games": True}, "n_games must be"),
        ({"n_games": 2**31}, "n_games must be"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"n_jobs": "all"}, "n_jobs"),
        ({"progress": "no"}, "progress must be True or False"),
        ({"resume": "no"}, "resume must be True or False"),
        ({"resume": True, "out": None}, "needs the run's folder"),
        ({"lineup": ["greedy"]}, "2 to 6"),
        ({"lineup": ["greedy", "gredy"]}, "Did you mean"),
        ({"seed": -1}, "seed"),
        ({"rules": {"hand_size": 26}}, "26"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(tmp_path, options, message):
    with pytest.raises(sim.InputError, match=message) as caught:
        sim.simulate(**{"lineup": LINEUP, "n_games": 10, "out": tmp_path / "run", **options})
    assert "\n" not in str(caught.value)
    assert not list(tmp_path.iterdir())


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "progress", "shows"),
    [(Terminal, None, True), (Terminal, False, False), (io.StringIO, None, False), (io.StringIO, True, True)],
)
def test_the_bar_shows_only_where_it_is_wanted(monkeypatch, stream, progress, shows):
    monkeypatch.setattr("sim.runs.simulation._DELAY", 0)
    monkeypatch.setattr(sys, "stderr", stream())
    sim.simulate(LINEUP, 500, seed=1, progress=progress)
    assert ("/500" in sys.stderr.getvalue()) == shows
    assert ("500/500" in sys.stderr.getvalue()) or not progress
