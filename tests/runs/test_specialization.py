import numpy as np
import pytest

import sim
from sim.runs import specialization as fusing
from sim.runs.chunks import play_chunk
from sim.runs.plan import MatchRules, make_plan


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
        (["expert", "random", "greedy"], {"rules": HOUSE, "duplicate": False}),
        (["gin-baseline", "gin-seeker"], {"rules": "oklahoma", "match": MatchRules(games=3)}),
    ],
)
def test_the_fused_loop_plays_the_same_games(lineup, options):
    plan = make_plan(lineup, seed=3, **options)
    plan.prepare()
    plain = play_chunk(plan, 0, 300)
    loop, calls = fusing.fused_loop(*fusing.parts_of(plan)), []
    plan.fused.append(lambda game: calls.append(game) or loop(game))
    fused = play_chunk(plan, 0, 300)
    assert calls
    for part in ("results", "moves", "matches"):
        np.testing.assert_array_equal(getattr(fused, part), getattr(plain, part))


def test_short_runs_do_not_wait_for_it_until_they_add_up(monkeypatch, tmp_path):
    def is_fused(seconds_left, lineup=("greedy", "greedy"), seconds=0.0, **options):
        plan = make_plan(lineup, seed=1, **options)
        fusing.fuse_if_worthwhile(plan, play_chunk(plan, 0, 10), seconds, seconds_left)
        return bool(plan.fused)

    assert not is_fused(0.01)
    monkeypatch.setenv("RUMMY_SIM_CACHE", str(tmp_path))
    monkeypatch.setattr(fusing, "fused_loop", lambda *parts: print)
    assert [is_fused(0.9, rules={"max_turns": turns}) for turns in (50, 60, 70)] == [False] * 3
    assert [is_fused(0.9) for _ in range(3)] == [False, False, True]
    assert is_fused(5, ["greedy", "random"])
    assert not is_fused(5, ["greedy", "random"], compile=False)
    assert not is_fused(5, ["greedy", "random"], seconds=1.0)
