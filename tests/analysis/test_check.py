import itertools
import random

import pytest

import sim
from sim.analysis import check as checking

COUNTER = itertools.count()


class Highest(sim.Strategy):
    def discard(self, view):
        return view.highest(view.discardable)


def test_a_sound_strategy_passes_at_every_player_count():
    check = sim.check_strategy(Highest, n_games=103, seed=1)
    assert check and check.legal and check.agree
    assert check.table["n_players"].tolist() == [2, 3, 4, 5, 6]
    assert check.table["n_games"].tolist() == [21, 21, 21, 20, 20]
    assert all(check.compiled.values())
    assert set(check.speed) == {"compiled", "interpreted"}
    assert "Highest passed the check (seed 1)" in str(check)
    assert "103 games" in check._repr_html_()


def test_a_fault_at_one_player_count_is_found_and_shown():
    class Crowded(sim.Strategy):
        def discard(self, view):
            return view.discardable.of_rank(1 // (view.n_players - 5) + 20) or super().discard(view)

    check = sim.check_strategy(Crowded, n_games=50, seed=1)
    assert not check
    assert check.table.query("not legal")["n_players"].tolist() == [5]
    assert isinstance(check.error.__cause__, ZeroDivisionError)
    assert "FAILED" in str(check)
    assert "view.n_players - 5" in str(check)
    assert "driver.py" not in str(check)


def test_an_illegal_choice_is_reported():
    class Stubborn(sim.Strategy):
        def discard(self, view):
            return sim.Card("Ks")

    check = sim.check_strategy(Stubborn, n_games=50, seed=1)
    assert not check.legal
    assert "illegal choice" in str(check)


def test_an_interpreted_method_is_named_and_still_passes(recwarn):
    class Textual(sim.Strategy):
        def discard(self, view):
            return sim.Card(eval(repr(str(view.highest(view.discardable)))))

    check = sim.check_strategy(Textual, n_games=20, seed=1)
    assert check.ok
    assert [method for method, is_compiled in check.compiled.items() if not is_compiled] == ["discard"]
    assert "test_check.py" in check.reasons[0]
    assert not [warning for warning in recwarn if warning.category is sim.CompileWarning]


@pytest.mark.filterwarnings("ignore::sim.SimWarning")
@pytest.mark.parametrize("draw", [lambda: random.random() < 0.5, lambda: next(COUNTER) % 11 == 0])
def test_play_that_the_seed_does_not_fix_fails(draw):
    class Fickle(sim.Strategy):
        def take_discard(self, view):
            return draw()

    check = sim.check_strategy(Fickle, n_games=30, seed=1)
    assert check.legal and not check.agree and not check.ok
    assert "view.rng" in check.difference


def test_modes_that_differ_are_told_from_unrepeatable_play(monkeypatch):
    moves = checking._moves

    def spoilt(runner, games):
        table = moves(runner, games)
        table.loc[(table["game"] == 2) & (table["turn"] == 3), "held"] += runner.plan.compile
        return table

    monkeypatch.setattr(checking, "_moves", spoilt)
    difference = sim.check_strategy(Highest, n_games=30, seed=1).difference
    assert "Compiled and interpreted play differ, first in game 2, turn 3 with 2 players" in difference


def test_player_counts_that_the_rules_do_not_allow_are_left_out():
    check = sim.check_strategy("greedy", n_games=6, seed=1, rules={"hand_size": 15})
    assert check.ok
    assert check.table["n_players"].tolist() == [2, 3]


def test_a_slow_check_is_cut_short_only_by_default_and_says_so(monkeypatch):
    monkeypatch.setattr(checking, "_PATIENCE", -1)
    assert "not all 3,000" in " ".join(str(sim.check_strategy(Highest, seed=1)).split())
    assert sim.check_strategy(Highest, n_games=70, seed=1).table["n_games"].sum() == 70


@pytest.mark.parametrize("options", [{"n_games": 0}, {"seed": -1}, {"rules": {"hand_size": 30}}])
def test_bad_input_is_raised(options):
    with pytest.raises(sim.InputError):
        sim.check_strategy(Highest, **options)
