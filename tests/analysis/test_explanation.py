import pytest

import sim
from sim.analysis.wrappers import Ablation
from sim.engine import layout as at
from sim.loading.names import resolve
from tests.analysis.players import Cheat, Counts, Dice, KeepsHigh, Lazy, PartlyCompiled, TrustsItsDraw

pytestmark = pytest.mark.usefixtures("quick_to_compile")

QUICK = {"n_games": 200, "n_watched": 20, "metric": "win_rate", "seed": 1, "rules": {"max_turns": 80}}


def test_the_difference_is_traced_to_the_one_method_that_differs():
    result = sim.explain("greedy", KeepsHigh, **QUICK)
    differ = result.table.groupby("decision").differ.sum()
    assert differ["draw"] == differ["play"] == 0 < differ["discard"]
    assert list(result.worth.win_rate_gain[["draw", "play"]]) == [0, 0]
    assert result.worth.loc["discard"].equals(result.worth.loc["all"])
    assert result.worth.win_rate_gain_high["discard"] < 0 and "the discard matters most" in str(result)
    assert result.examples and result.notes == []
    for example in result.examples:
        assert example.a == f"discards {resolve('greedy').discard(example.view)}"
        assert example.b == f"discards {KeepsHigh().discard(example.view)}" != example.a


def test_early_and_late_are_told_apart():
    table = sim.explain("greedy", Lazy(wait=5), **QUICK).table.set_index(["decision", "stage"])
    assert table.differ["play", "early"] > 0 == table.differ["play", "late"]


def test_watching_does_not_disturb_the_games_even_when_both_use_the_rng():
    result = sim.explain(Dice, "random", **QUICK)
    moves = sim.simulate([Dice, "random"], 20, seed=1, rules=QUICK["rules"]).moves
    positions = result.table.groupby("decision").positions.sum()
    own = moves[moves.strategy == "Dice"].action
    assert positions["draw"] == own.isin(["draw_stock", "draw_discard"]).sum()


@pytest.mark.parametrize(("a", "b"), [(Dice, Dice), ("greedy", Counts), (Counts, "greedy")])
def test_strategies_that_play_alike_never_differ_even_if_they_keep_notes(a, b):
    result = sim.explain(a, b, **QUICK)
    assert result.table.differ.sum() == 0 and (result.table.rate_high > 0).all()
    assert (result.worth.net_points_gain == 0).all() and (result.worth.net_points_gain_high > 0).all()


def test_positions_that_b_cannot_handle_are_reported():
    result = sim.explain("greedy", TrustsItsDraw, compile=False, **QUICK)
    assert "no legal answer" in result.notes[0] and "I never take" in result.notes[0]
    assert (
        list(result.worth.index) == ["draw", "play", "all"] and "discard is not measured" in result.notes[1]
    )


@pytest.mark.parametrize(("a", "b"), [(Cheat, "greedy"), ("greedy", Cheat)])
def test_a_strategy_at_fault_in_its_own_games_stops_the_analysis(a, b):
    with pytest.raises(sim.StrategyError, match="Cheat"):
        sim.explain(a, b, field=["random"], **QUICK)


def test_hybrids_of_compiled_strategies_compile():
    hybrid = Ablation(resolve("counter"), resolve("hoarder"), at.PLAY, ask_both=True)
    assert sim.simulate({"hybrid": hybrid, "other": "greedy"}, 2, seed=1).compiled["hybrid"]


@pytest.mark.filterwarnings("ignore::sim.CompileWarning")
def test_a_partly_compiled_strategy_keeps_its_notes_inside_a_hybrid():
    result = sim.explain(PartlyCompiled, "greedy", **QUICK)
    assert result.notes == [] and list(result.worth.net_points_gain) == [0, 0, 0, 0]


def test_one_game_against_a_field():
    result = sim.explain("greedy", "random", field=["greedy", "greedy"], n_games=1, seed=1)
    assert result.n_watched == 1 and len(result.opponents) == 2 and "nan" not in str(result).lower()


def test_in_gin_the_difference_is_traced_to_the_knock():
    class Waits(sim.Strategy):
        def knock(self, view):
            return view.deadwood() == 0

    result = sim.explain("gin-baseline", Waits, **QUICK | {"rules": "gin"})
    assert list(result.worth.index) == ["draw", "discard", "knock", "all"]
    assert set(result.table.query("differ > 0").decision) == {"knock"}
    assert result.worth.loc["knock"].equals(result.worth.loc["all"])
    assert (result.examples[0].a, result.examples[0].b) == ("knocks", "plays on")
    assert "rummy" not in repr(result)
