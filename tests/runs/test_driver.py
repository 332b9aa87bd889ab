"""Runs, environments and imagined games ask an interpreted strategy in the same way."""

import bdb

import numpy as np
import pytest

import sim
from sim.analysis.positions.determinization import Imagined
from sim.runs.plan import Options
from sim.runs.runner import Runner
from tests.runs.support import make_plan

pytestmark = pytest.mark.filterwarnings("ignore::sim.CompileWarning")


def in_a_run(strategy):
    return sim.simulate([strategy, "greedy"], 8, seed=1, n_jobs=1).games["turns"].tolist()


def in_an_environment(strategy):
    env, rng, seen = sim.vector_env(2, strategy, rules={"max_turns": 20}), np.random.default_rng(0), []
    _, info = env.reset(seed=1)
    for _ in range(100):
        actions = [rng.choice(np.flatnonzero(mask)) for mask in info["action_mask"]]
        observations, *_, info = env.step(np.array(actions))
        seen.append(observations.tobytes())
    return seen


def in_imagined_games(strategy):
    view = sim.position("Kc Kd 9h 4s 2c 7d 8s Jh 3h 5c", top_discard="Qs")
    return Imagined(Options().plan([sim.Strategy(), strategy])).play(view, [False], 20, 1).net_points.tolist()


@pytest.fixture(params=[in_a_run, in_an_environment, in_imagined_games])
def played(request, monkeypatch):
    monkeypatch.setattr("sim.analysis.positions.determinization._FEWEST_NOTES", 2**9)
    return request.param


class Keeper(sim.Strategy):
    def start_game(self, view):
        self.old = view

    def discard(self, view):
        new, self.old = view.discardable - self.old.hand, view
        return view.lowest(new) if new else view.highest(view.discardable)


class InterpretedKeeper(Keeper):
    def discard(self, view):
        print(end="")
        return super().discard(view)


def test_a_kept_view_stays_as_it_was(played):
    assert all(Runner(make_plan([Keeper, "greedy"])).prepare().values())
    assert played(InterpretedKeeper()) == played(Keeper())


class Lowest(sim.Strategy):
    def discard(self, view):
        return view.lowest(view.discardable)


class ReplacesADefault(sim.Strategy):
    def start_game(self, view):
        print(end="")
        self.discard = lambda view: view.lowest(view.discardable)


def test_a_default_that_is_replaced_during_a_game_is_not_used(played):
    assert played(ReplacesADefault()) == played(Lowest())


class Counts(sim.Strategy):
    def __init__(self, table):
        self.table = table

    def discard(self, view):
        print(end="")
        self.table[0] += 1
        return list(view.discardable)[int(self.table[0]) % len(view.discardable)]


@pytest.mark.parametrize("large", [np.zeros(140_000), [0] * 20_000], ids=["array", "list"])
def test_a_write_to_a_large_attribute_lasts_for_one_game(played, large):
    assert played(Counts(large)) == played(Counts([0]))
    assert large[0] == 0


class Raises(sim.Strategy):
    def __init__(self, kind):
        self.kind = kind

    def discard(self, view):
        print(end="")
        raise self.kind


class ReturnsText(sim.Strategy):
    def discard(self, view):
        return "7h"


@pytest.mark.parametrize(
    ("strategy", "words"),
    [(Raises(SystemExit), "raised SystemExit"), (ReturnsText(), "returned '7h', but must return a Card")],
)
def test_a_fault_is_worded_alike(played, strategy, words):
    with pytest.raises(sim.StrategyError, match=rf"discard\(\) {words}"):
        played(strategy)


def test_leaving_the_debugger_is_no_fault(played):
    class Debugs(sim.Strategy):
        def discard(self, view):
            print(end="")
            raise bdb.BdbQuit

    with pytest.raises(bdb.BdbQuit):
        played(Debugs())


def test_ctrl_c_names_the_line(played):
    with pytest.raises(KeyboardInterrupt) as caught:
        played(Raises(KeyboardInterrupt))
    assert "was stopped in" in caught.value.__notes__[0] and "test_driver.py" in caught.value.__notes__[0]
