from collections import Counter

import pytest

import sim
from sim.report.study import standings
from sim.report.study.field import Field
from sim.strategy.names import builtins


def field_of(labels, costs=(), named=None, full=False):
    costs = dict.fromkeys(labels, 0) | dict(costs)
    return Field(dict.fromkeys(labels), named or list(labels), costs, sim.Rules(), 1, full, None, 1)


@pytest.mark.parametrize("n_strategies", [2, 3, 4, 5, 6, 7, 8, 12, 40])
@pytest.mark.parametrize("n_players", [2, 4, 6])
@pytest.mark.parametrize("cost", [0, 1000])
def test_every_strategy_gets_as_many_seats(n_strategies, n_players, cost):
    labels = [f"s{i}" for i in range(n_strategies)]
    tables = standings.lineups(field_of(labels, {"s0": cost}), n_players)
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


def test_slow_strategies_get_fewer_games_and_the_full_study_more():
    with pytest.warns(sim.CompileWarning):
        field = Field.of(["greedy", Interpreted, Searcher], sim.Rules(), 1, False, None, 1)
    assert field.slow() == {"Interpreted": "runs in the interpreter", "Searcher": "plays roll-outs"}
    sizes = [field.size(300_000, [["greedy", label]]) for label in field.strategies]
    assert sizes[0] > 10 * sizes[1] > 100 * sizes[2] > 0
    assert all(size % 12 == 0 for size in sizes)
    assert field_of("ab", full=True).size(300_000, ["ab"]) > 4 * sizes[0]


class Staller(sim.Strategy):
    def play(self, view):
        return None


@pytest.mark.filterwarnings("ignore::sim.CompileWarning")
def test_roll_outs_kept_in_a_global_are_found():
    assert Field.of(["search"], sim.Rules(), 1, False, None, 1).slow() == {"search": "plays roll-outs"}


def test_games_that_drag_on_count_more():
    field = Field.of(["greedy", Staller], sim.Rules(), 1, False, None, 1).with_lengths()
    assert field.size(300_000, [["greedy", "Staller"]]) == field.size(300_000, [["greedy", "greedy"]])
    assert field.size(300_000, [["Staller", "Staller"]]) < 300_000 / 20


def test_the_default_field_is_quick_and_draws_a_seed():
    fields = [Field.of([], sim.Rules(), None, False, None, 1) for _ in range(2)]
    assert set(fields[0].strategies) == set(builtins()) - {"search"}
    assert fields[0].slow() == {}
    assert fields[0].seed != fields[1].seed


@pytest.mark.parametrize(
    "ranking, named, pair",
    [
        (["expert", "counter", "greedy"], None, ("expert", "greedy")),
        (["greedy", "random"], None, ("greedy", "random")),
        (["expert", "greedy", "mine"], ["mine"], ("mine", "greedy")),
        (["search", "b", "a"], None, ("b", "a")),
        (["search", "expert"], None, ("expert", "greedy")),
        (["search", "greedy"], None, ("greedy", "expert")),
    ],
)
def test_who_plays_the_questions_about_the_game(ranking, named, pair):
    assert field_of(ranking, {"search": 1000}, named).pair(ranking) == pair
