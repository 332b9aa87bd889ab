"""Parameters, state on self, and when code is made again."""

# ruff: noqa: RUF012

import enum
import subprocess
import sys
import tracemalloc
import warnings
from pathlib import Path

import cloudpickle
import numpy as np
import pytest

import sim
from sim import CardSet
from sim.compiler import compile_strategy
from tests.compiler.harness import assert_same_games, call_native
from tests.compiler.users import Grid, Spy, Superstitious
from tests.compiling import unoptimised

VIEW = sim.position("Ah 4c 7d 7s Kc")


def discard_of(strategy, view=VIEW):
    with unoptimised():
        program = compile_strategy(strategy)
    assert not program.fallback, program.fallback
    reply = call_native(program.seat(), "discard", view)
    assert reply == strategy.discard(view)._index
    return str(strategy.discard(view))


class Taste(enum.Enum):
    HIGH = 1
    LOW = -1


class Tunable(sim.Strategy):
    bonus: float = 5.0
    least: int = 0
    wary: bool = False
    suit: str = "c"
    taste: Taste = Taste.HIGH

    def __init__(self, weights=(1, 0), table=None, shift=0, **fields):
        super().__init__(**fields)
        self.weights, self.shift = weights, shift
        self.table = np.zeros(14) if table is None else table

    def discard(self, view):
        def score(card):
            value = (
                self.taste.value * self.weights[0] * card.points + self.weights[-1] + self.table[card.rank]
            )
            value -= self.bonus * len(view.hand.of_rank(card.rank)) + self.shift * card.rank
            return value - 100 * (card.rank < self.least or (self.wary and card.suit == self.suit))

        return max(view.discardable, key=score)


@pytest.mark.parametrize(
    "changes, card",
    [
        ({"bonus": -9}, "7d"),
        ({"bonus": -9.5}, "7d"),
        ({"shift": 2}, "Ah"),
        ({"shift": 2.5, "least": 2}, "4c"),
        ({"wary": True}, "7d"),
        ({"wary": True, "suit": "a long name"}, "Kc"),
        ({"weights": (-0.5, 2, 3)}, "Ah"),
        ({"table": np.arange(20.0)[::-1] * 3}, "Ah"),
        ({"taste": Taste.LOW}, "Ah"),
    ],
)
def test_other_values_of_a_parameter_use_the_same_code(changes, card):
    assert discard_of(Tunable()) == "Kc"
    assert discard_of(Tunable(**changes)) == card
    assert compile_strategy(Tunable(**changes)).seat().methods == compile_strategy(Tunable()).seat().methods


class Notes:
    def __init__(self, owner):
        self.owner, self.takes = owner, 0


class Stateful(sim.Strategy):
    seen = CardSet()
    ranks = []

    def __init__(self):
        self.turns, self.total, self.last, self.seed = 0, 0, None, 12345
        self.counts, self.by_suit, self.odd = np.zeros(14, int), {"h": [1]}, set()
        self.alias = self.by_suit["h"]
        self.notes = Notes(self)
        self.weigh = lambda card: self.counts[card.rank] + self.turns % 3

    def take_discard(self, view):
        self.turns += 1
        self.seed = (self.seed * 1103515245 + 12345) % 2**31
        if top := view.top_discard:
            self.seen |= {top}
            self.ranks.append(top.rank)
            self.odd.add(top.rank | 1)
            self.counts[top.rank] += 1
            self.total += top.points / 4
            self.by_suit.setdefault(top.suit, []).append(top.rank)
        self.notes.takes += super().take_discard(view)
        return super().take_discard(view)

    def discard(self, view):
        cards = sorted(view.discardable, key=self.weigh)
        mood = (
            len(self.seen) + sum(self.ranks) + int(self.total) + len(self.alias) + len(self.odd) + self.seed
        )
        mood += self.notes.takes + self.notes.owner.turns + (self.last.rank if self.last else 0)
        self.last = cards[mood % len(cards)]
        return self.last


def test_state_lasts_one_game_and_leaves_the_instance_alone():
    strategy = Stateful()
    assert_same_games(strategy)
    assert (strategy.turns, strategy.ranks, strategy.alias, strategy.counts.sum()) == (0, [], [1], 0)


class Delegate(sim.Strategy):
    def __init__(self, first, second):
        self.first, self.second = first, second

    def take_discard(self, view):
        return self.first.take_discard(view)

    def discard(self, view):
        return (self.first if view.turn % 2 else self.second).discard(view)


class Counting(sim.Strategy):
    turns = 0

    def discard(self, view):
        self.turns += 1
        return view.lowest(view.discardable) if self.turns > 3 else sim.Strategy().discard(view)


def test_strategies_within_strategies_keep_their_own_state():
    assert_same_games(Delegate(Counting(), Delegate(Counting(), Tunable(bonus=1))))


def test_a_large_array_is_not_copied():
    strategy = Tunable(table=np.ones(2_000_000))
    discard_of(strategy)
    tracemalloc.start()
    seat = compile_strategy(strategy).seat()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < strategy.table.nbytes / 100 and seat.reset == 0


class Tabled(sim.Strategy):
    def __init__(self):
        self.table = {(size, rank): [rank] for size in range(200) for rank in range(14)}

    def discard(self, view):
        return max(view.discardable, key=lambda card: self.table[len(view.hand), card.rank][0])


def test_a_change_inside_a_large_table_takes_effect():
    strategy = Tabled()
    assert discard_of(strategy) == discard_of(strategy) == "Kc"
    strategy.table[5, 4][0] = 20
    assert discard_of(strategy) == "4c"
    strategy.table[5, 1] = [30]
    assert discard_of(strategy) == "Ah"
    assert discard_of(Tabled()) == "Kc"


SOURCE = """
import sim
SIGN = 1
EXTRA = {}
def worth(card, scale=1, *, turn=1):
    return SIGN * scale * turn * card.rank + EXTRA.get(card.rank, 0)
class Typed(sim.Strategy):
    def cards(self, view):
        return view.discardable
    def discard(self, view):
        return max(self.cards(view), key=worth)
"""


@pytest.mark.parametrize(
    "edit, card",
    [
        ("SIGN = -1", "Ah"),
        ("EXTRA[4] = 20.5", "4c"),
        ("def worth(card): return card.rank == 7", "7d"),
        ("worth.__defaults__ = (-1,)", "Ah"),
        ("worth.__kwdefaults__['turn'] = -1", "Ah"),
        ("worth.__code__ = (lambda card, scale: card.rank == 4).__code__", "4c"),
        ("Typed.cards = lambda self, view: view.hand.of_suit('s')", "7s"),
        ("strategy.cards = lambda view: view.hand.of_suit('s')", "7s"),
        ("max = min", "Ah"),
    ],
)
def test_a_class_without_source_compiles_and_edits_take_effect(edit, card):
    scope = {"__name__": "typed_in"}
    exec(SOURCE, scope)
    scope["strategy"] = strategy = scope["Typed"]()
    assert discard_of(strategy) == "Kc"
    exec(edit, scope)
    assert discard_of(strategy) == card


def test_a_pickled_class_gets_the_same_code():
    scope = {"__name__": "typed_in"}
    exec(SOURCE, scope)
    original = scope["Typed"]()
    twin = cloudpickle.loads(cloudpickle.dumps(original))
    assert compile_strategy(twin).seat().methods == compile_strategy(original).seat().methods


def test_programs_are_equal_while_nothing_changes():
    strategy = Tunable()
    before = compile_strategy(strategy)
    assert compile_strategy(strategy) == before
    strategy.bonus = 1.0
    assert compile_strategy(strategy) != before


def test_a_new_process_does_not_compile_again_and_finds_numpys_loops():
    script = """
from sim.native import library
from tests.compiler.harness import assert_same_games
from tests.compiler.users import Grid, Spy, Superstitious
library._compile = None
for cls in Grid, Spy, Superstitious:
    assert_same_games(cls(), n_games=2, others=[cls()], optimise=True)
"""
    for cls in Grid, Spy, Superstitious:
        assert not compile_strategy(cls()).fallback
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])


class Looking(sim.Strategy):
    rollouts = sim.Rollouts("greedy")

    def discard(self, view):
        return max(
            view.discardable, key=lambda card: self.rollouts.value(view, card, 2, view.turn).net_points
        )


def test_rollouts_compile():
    assert_same_games(Looking(), n_games=6)


class Chained(sim.Strategy):
    def __init__(self, link):
        self.chain = []
        for _ in range(50_000):
            self.chain = link(self.chain)

    def discard(self, view):
        return view.highest(view.discardable) if self.chain else None


@pytest.mark.parametrize("link", [lambda rest: [rest], lambda rest: (1, rest), lambda rest: {1: rest}, Notes])
def test_data_nested_too_deeply_gets_a_clear_error(link):
    with (
        warnings.catch_warnings(action="ignore"),
        pytest.raises(sim.InputError, match=r"Chained .* too deeply"),
    ):
        sim.simulate([Chained(link), "greedy"], 2, seed=1, n_jobs=1, compile=False)
    assert link is Notes or compile_strategy(Chained(link)).interpreted == ("discard",)


def test_a_parameter_that_is_nested_too_deeply_gets_it_too():
    with pytest.raises(sim.InputError, match="too deeply"):
        sim.simulate([Tunable(weights=Chained(lambda rest: [rest]).chain), "greedy"], 2, compile=False)


class Overflowing(sim.Strategy):
    def discard(self, view):
        cards = list(view.discardable)
        return cards[(view.turn + 2) ** 25 % len(cards)]


def test_large_integers_give_pythons_games():
    with pytest.warns(sim.CompileWarning, match="an int beyond 63 bits"):
        native = sim.simulate([Overflowing(), "greedy"], 10, seed=1, n_jobs=1)
    interpreted = sim.simulate([Overflowing(), "greedy"], 10, seed=1, n_jobs=1, compile=False)
    assert not native.compiled["Overflowing"] and native.moves.equals(interpreted.moves)


class RareFault(sim.Strategy):
    def discard(self, view):
        if len(view.hand.of_rank(13)) == 4:
            return view.table[99]
        return super().discard(view)

    def play(self, view):
        return view.best_play if view.turn > 20 else None


def test_a_rare_exception_is_the_users_own():
    assert not compile_strategy(RareFault()).fallback
    with pytest.raises(sim.StrategyError, match="IndexError") as caught:
        sim.simulate([RareFault(), "greedy"], 5000, seed=1, n_jobs=1)
    assert isinstance(caught.value.__cause__, IndexError) and caught.value.game > 0
