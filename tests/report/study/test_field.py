from collections import Counter

import numpy as np
import pytest

import sim
from sim.games import GAMES
from sim.loading.names import resolve
from sim.report.study import players
from sim.report.study.field import Field, _seat_cost
from sim.runs.plan import Options
from sim.runs.runner import Runner


def field(entries, rules=None, **size):
    return Field(entries, Options(seed=1, rules=rules, n_jobs=1), **size)


def field_of(labels, costs=(), named=None):
    made = field(["greedy", "random"])
    made.strategies, made.named = dict.fromkeys(labels), list(labels) if named is None else named
    made.costs = dict.fromkeys(labels, 0) | dict(costs)
    return made


@pytest.mark.parametrize("n_strategies", [2, 3, 4, 5, 6, 7, 8, 12, 40])
@pytest.mark.parametrize("n_players", [2, 4, 6])
@pytest.mark.parametrize("cost", [0, 1000])
def test_every_strategy_gets_as_many_seats(n_strategies, n_players, cost):
    labels = [f"s{i}" for i in range(n_strategies)]
    tables = players.lineups(field_of(labels, {"s0": cost}), n_players)
    seats = Counter(label for table in tables for label in table)
    assert set(seats) == set(labels)
    assert len(set(seats.values())) == 1
    assert {len(table) for table in tables} == {n_players}
    assert {len(set(table)) for table in tables} == {min(n_players, n_strategies)}


class Interpreted(sim.Strategy):
    def discard(self, view):
        return eval("view.highest(view.discardable)")


class Searcher(sim.Strategy):
    rollouts = sim.Rollouts("greedy")

    def take_discard(self, view):
        return self.rollouts.value(view, False, 10, 1)[0] < 0.2


@pytest.mark.filterwarnings("ignore::sim.CompileWarning")
def test_slow_strategies_get_fewer_games_and_the_full_study_more():
    slow = field(["greedy", Interpreted, Searcher])
    assert slow.slow() == {"Interpreted": "runs in the interpreter", "Searcher": "plays roll-outs"}
    sizes = [slow.size(300_000, [["greedy", label]]) for label in slow.strategies]
    assert sizes[0] > 10 * sizes[1] > 100 * sizes[2] > 0
    assert all(size % 12 == 0 for size in sizes)
    assert field(["greedy", "random"], full=True).size(300_000, [["greedy"] * 2]) > 4 * sizes[0]


class Modelled(sim.Strategy):
    model = sim.Model.from_layers([(np.ones((1, 1)), np.zeros(1))])

    def discard(self, view):
        return max(view.discardable, key=lambda card: self.model([view.points(card)]))


def test_a_model_costs_more_than_a_heuristic_and_less_than_the_interpreter():
    assert field(["greedy", Modelled]).costs == {"greedy": 0, "Modelled": 35}


class Staller(sim.Strategy):
    def play(self, view):
        return None


def test_roll_outs_kept_in_a_global_are_found():
    assert _seat_cost(resolve("search")) == _seat_cost(Searcher()) > 0


def test_games_that_drag_on_count_more():
    made = field(["greedy", Staller])
    assert made.size(300_000, [["greedy", "Staller"]]) == made.size(300_000, [["greedy", "greedy"]])
    assert made.size(300_000, [["Staller", "Staller"]]) < 300_000 / 20


@pytest.mark.parametrize("game", GAMES.values())
@pytest.mark.parametrize("named", [[], ["Staller"]])
def test_the_games_own_built_ins_join_one_strategy_or_none(game, named, monkeypatch):
    monkeypatch.setattr(Runner, "prepare", lambda runner: dict.fromkeys(runner.plan.labels, True))
    made = field([Staller] * len(named), game.name)
    assert set(made.strategies) == {*named, *game.field} - {"search"} and made.named == named
    assert made.slow() == {}


@pytest.mark.parametrize(
    "ranking, named, rivals, pair",
    [
        (["master", "expert", "greedy"], [], ("master", "expert"), ("expert", "greedy")),
        (["master", "expert", "greedy"], None, ("master", "expert"), ("master", "greedy")),
        (["greedy", "random"], None, ("greedy", "random"), ("greedy", "random")),
        (["expert", "greedy", "mine"], ["mine"], ("expert", "mine"), ("mine", "greedy")),
        (["search", "b", "a"], None, ("b", "a"), ("b", "a")),
        (["search", "expert"], None, ("expert", "greedy"), ("expert", "greedy")),
        (["search", "greedy"], None, ("greedy", "expert"), ("greedy", "expert")),
    ],
)
def test_who_plays_the_later_questions(ranking, named, rivals, pair):
    made = field_of(ranking, {"search": 1000, "master": 10}, named)
    assert (made.rivals(ranking), made.pair(ranking)) == (rivals, pair)
