import numpy as np
import pytest

import sim
from sim.runs.plan import MatchRules
from sim.runs.runner import Runner
from tests.compiler.numpy_users import Entropy
from tests.runs.support import make_plan


class Weighs(sim.Strategy):
    bonus: float = 5.0

    def discard(self, view):
        return max(
            view.discardable, key=lambda c: view.points(c) - self.bonus * len(view.hand.of_rank(c.rank))
        )


class GivesUp(sim.Strategy):
    """Keeps notes, asks about other rules than the game's, and now and then outgrows 64 bits."""

    def start_game(self, view):
        self.seen = []

    def take_discard(self, view):
        self.seen.append(view.turn)
        top = view.top_discard
        gains = sim.deadwood(view.hand | top, rules=WRAP) <= sim.deadwood(view.hand, rules=WRAP)
        return gains and 2**59 * len(self.seen) % 7 != 0


WRAP = sim.Rules(aces="wrap")
HOUSE = {"jokers": 2, "aces": "either", "card_points": {"Qs": 40}, "stock_out": "turn_over"}


@pytest.mark.filterwarnings("ignore::sim.CompileWarning")
@pytest.mark.parametrize(
    ("lineup", "options"),
    [
        ([Weighs(bonus=2), Weighs(bonus=-1.5), "random"], {"record": False}),
        ([GivesUp, "greedy"], {"match": MatchRules(100)}),
        ([Entropy, "greedy"], {}),
        (["expert", "random", "greedy"], {"rules": HOUSE, "duplicate": False}),
        (["gin-baseline", "gin-seeker"], {"rules": "oklahoma", "match": MatchRules(games=3)}),
    ],
)
def test_the_specialised_loop_plays_the_same_games(lineup, options):
    runner = Runner(make_plan(lineup, seed=3, **options))
    runner.prepare()
    plain = runner.play(0, 300)
    runner.specialise_if_worthwhile(plain, 0.0, 60.0)
    loop, calls = runner.specialised, []
    runner.specialised = lambda game: calls.append(game) or loop(game)
    specialised = runner.play(0, 300)
    assert calls
    for part in ("results", "moves", "matches"):
        np.testing.assert_array_equal(getattr(specialised, part), getattr(plain, part))


def test_short_runs_do_not_wait_for_it_until_they_add_up(monkeypatch, tmp_path):
    def is_specialised(seconds_left, lineup=("greedy", "greedy"), seconds=0.0, **options):
        runner = Runner(make_plan(lineup, seed=1, **options))
        runner.specialise_if_worthwhile(runner.play(0, 10), seconds, seconds_left)
        return bool(runner.specialised)

    assert not is_specialised(0.01)
    monkeypatch.setenv("RUMMY_SIM_CACHE", str(tmp_path))
    monkeypatch.setattr("sim.runs.runner._specialised_loop", lambda *parts: print)
    assert [is_specialised(0.9, rules={"max_turns": turns}) for turns in (50, 60, 70)] == [False] * 3
    assert [is_specialised(0.9) for _ in range(3)] == [False, False, True]
    assert is_specialised(5, ["greedy", "random"])
    assert not is_specialised(5, ["greedy", "random"], compile=False)
    assert not is_specialised(5, ["greedy", "random"], seconds=1.0)
