import pytest

import sim
from sim.analysis.habits import Habits


def test_a_hoarder_holds_back_until_its_patience_ends():
    run = sim.simulate({"waits": "hoarder(patience=3)", "greedy": "greedy"}, 300, seed=1)
    waits, greedy = Habits(run, "waits"), Habits(run, "greedy")
    assert [waits.holding[turn].value for turn in range(1, 6)] == [1, 1, 1, 0, 0]
    assert greedy.rates["holds back an early meld"].value == 0
    draws = run.moves.query("strategy == 'greedy' and action in ['draw_stock', 'draw_discard']")
    taken = sum(sums.totals.sum() for habit, sums in greedy.rates.items() if habit.startswith("takes"))
    assert taken == (draws.action == "draw_discard").sum()
    assert greedy.points[1].value == pytest.approx(10 * 85 / 13, abs=2)


def test_in_gin_holding_back_is_declining_a_knock():
    run = sim.simulate(["gin-seeker", "gin-baseline"], 200, seed=1, rules="gin")
    seeker, baseline = (Habits(run, label).rates["holds back an early knock"] for label in run.labels)
    assert seeker.value > 0.9 and baseline.value == 0
