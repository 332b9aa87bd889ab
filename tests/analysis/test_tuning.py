import sys

import pytest

import sim
from tests.analysis.players import Lazy, PartlyCompiled

QUICK = {"n_trials": 8, "n_games": 200, "seed": 1, "metric": "net_points"}


def test_the_best_is_found_and_measured_on_fresh_deals(capfd):
    result = sim.tune(Lazy, {"wait": [30, 0, 60]}, against=["greedy", "greedy"], **QUICK)
    assert result.params == {"wait": 0} and result.best.wait == 0
    assert result.table.wait[0] == 30 and len(result.table) == 8
    assert 0 < result.interval[0] < result.gain and result.test.seed != result.seed
    fresh = [
        sim.simulate([one, "greedy", "greedy"], 800, seed=result.test.seed).summary().net_points.iloc[0]
        for one in (result.best, Lazy())
    ]
    assert result.gain == pytest.approx(fresh[0] - fresh[1])
    assert capfd.readouterr().err == ""


def test_ranges_follow_the_parameter_s_type_and_the_search_is_seeded():
    first, again = (sim.tune(Lazy, {"wait": (0, 9), "spare": (0, 1)}, **QUICK).table for _ in range(2))
    assert first.equals(again)
    assert first.wait.dtype.kind == "i" and first.wait.between(0, 9).all()
    assert first.spare.nunique() == 8 and first.spare.equals(first.spare.round(3))


def test_a_parameter_that_does_nothing_gains_nothing():
    result = sim.tune(Lazy(wait=0), {"spare": (0, 1)}, **QUICK)
    assert result.gain == 0 and "no clear gain" in " ".join(str(result).split())


def test_a_compile_warning_is_not_repeated_for_each_trial():
    with pytest.warns(sim.CompileWarning) as caught:
        sim.tune(PartlyCompiled, {"spare": (1, 9)}, n_trials=3, n_games=4, seed=1)
    assert [warning.category for warning in caught].count(sim.CompileWarning) == 1


def test_without_optuna_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(sim.InputError, match=r"\[tune\]"):
        sim.tune(Lazy, {"wait": (0, 9)})


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({}, "space must be a dict"),
        ({"wiat": (0, 9)}, "Did you mean 'wait'"),
        ({"wait": 3}, "give a range"),
        ({"wait": []}, "no values"),
        ({"wait": (9, 0)}, "low to high"),
        ({"wait": (0.5, 9.5)}, "'wait' of Lazy must be"),
    ],
)
def test_bad_input(space, message):
    with pytest.raises(sim.InputError, match=message):
        sim.tune(Lazy, space)


class Brittle(sim.Strategy):
    size: int = 0
    bare = 3

    def start_game(self, view):
        raise LookupError


def test_an_unannotated_attribute_gets_the_hint():
    with pytest.raises(sim.InputError, match="annotate it: `bare: int = 3`"):
        sim.tune(Brittle, {"bare": (0, 9)})


def test_a_failing_trial_is_not_blamed_on_the_starting_values():
    with pytest.raises(sim.StrategyError) as caught:
        sim.tune(Brittle(size=20), {"size": (0, 9)}, compile=False)
    assert caught.value.strategy == "Brittle"


def test_a_player_of_gin_is_tuned():
    result = sim.tune(
        "gin-seeker", {"reserve": [4, 31]}, n_trials=6, n_games=200, metric="win_rate", rules="gin", seed=1
    )
    assert result.params == {"reserve": 31} and result.interval[0] > 0
