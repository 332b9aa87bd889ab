"""What does not compile is explained, and still plays the same games."""

import contextlib
import dataclasses
import functools
import inspect
import random
import re
import statistics
import warnings

import numpy as np
import pytest

import sim
from sim.compiler import compile_strategy
from tests.compiler.harness import assert_same_games

MEMO = {}
WEIGHTS = np.ones(3)
GENERATOR = np.random.default_rng(1)
calls = 0


def printing(self, view):
    print(view.hand)  # here


def guarding(self, view):
    with contextlib.suppress(IndexError):  # here
        return view.table[0]


def counting(self, view):
    global calls
    calls += 1  # here


def memoising(self, view):
    MEMO[view.hand] = 1  # here


def tallying(self, view):
    type(self).turns = view.turn  # here


def drawing(self, view):
    return random.choice(list(view.hand))  # here


def averaging(self, view):
    return statistics.multimode(card.rank for card in view.hand)  # here


def multiplying(self, view):
    return np.einsum("...i,i", WEIGHTS, WEIGHTS)  # here


def ordering(self, view):
    return next(iter({card.suit for card in view.hand}))  # here


def taking_the_first(self, view):
    suits = list({card.suit for card in view.hand})  # here
    return suits[0]


def taking_two(self, view):
    suits = []
    for suit in {card.suit for card in view.hand}:  # here
        if len(suits) < 2:
            suits.append(suit)
    return sorted(suits)


def adding_floats(self, view):
    total = 0
    for suit in {card.suit for card in view.hand}:  # here
        total += 1 / ord(suit)
    return total


def formatting(self, view):
    return len(f"{view.turn / 3:.1f}")  # here


def widening(self, view):
    return view.turn & 2**300  # here


def staging(self, view):
    return sim.position(view.hand)  # here


def seeding(self, view):
    return GENERATOR.random()  # here


def generating(self, view):
    return np.random.default_rng(view.turn)  # here


def subset_sorting(self, view):
    return sorted(view.known)  # here


def nesting(self, view):
    self.history = (view.turn, getattr(self, "history", ()))  # here


def chaining(self, view):
    cards = iter(view.hand)
    for _ in range(view.turn):  # here
        cards = (card for card in cards)  # here
    return list(cards)


def binding_late(self, view):
    tests = []
    for card in view.hand:  # here
        tests.append(lambda: card)  # noqa: B023
    return tests


def naming_the_default(self, view):
    return RANK_WORTH.get(view.turn, default=0)  # here


def overlapping(self, view):
    return next(iter({(view.turn, 0), (1, 2)}))  # here


def ranking(self, view):
    return np.argpartition(np.arange(9) > view.turn, 1)  # here


@functools.cache
def remembered(strategy):
    return 1


def caching(self, view):
    self.turn = view.turn
    return remembered(self)  # here


@dataclasses.dataclass(frozen=True)
class Rank:
    number: int


@functools.cache
def shared(number):
    return [number], Rank(number)


def telling_lists_apart(self, view):
    return shared(view.turn)[0] is shared(view.turn)[0]  # here


def telling_objects_apart(self, view):
    return shared(view.turn)[1] is shared(view.turn)[1]  # here


@pytest.mark.parametrize(
    "method, construct, rewrite",
    [
        (printing, "`print`", "compile=False"),
        (guarding, "contextlib.suppress", "loops"),
        (counting, "write to a global", "on self"),
        (memoising, "change to a global", "on self"),
        (tallying, "Subject.turns", "on self"),
        (drawing, "random", "view.rng"),
        (averaging, "`statistics.multimode`", "loops"),
        (multiplying, "`numpy.einsum`", "`@`"),
        (ordering, "order of a `set`", "sorted"),
        (taking_the_first, "order of a `set`", "sorted"),
        (taking_two, "order of a `set`", "sorted"),
        (adding_floats, "order of a `set`", "sorted"),
        (formatting, "text of a float", "tuple"),
        (widening, "255 bits", "smaller"),
        (staging, "`position`", "loops"),
        (seeding, "Generator.random", "view.rng"),
        (generating, "`numpy.random.default_rng`", "view.rng"),
        (subset_sorting, "subset", "key="),
        (nesting, "again and again", "list"),
        (chaining, "again and again", "list"),
        (binding_late, "set after an inner function", "default"),
        (naming_the_default, "`default=` for `get`", "loops"),
        (overlapping, "order of a `set`", "sorted"),
        (ranking, "`argpartition` of bool", "argsort"),
        (caching, "functools.cache", "drop"),
        (telling_lists_apart, "cached function", "`==`"),
        (telling_objects_apart, "cached function", "`==`"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_the_reason_names_the_users_line(method, construct, rewrite):
    fallback = compile_strategy(type("Subject", (sim.Strategy,), {"start_game": method})()).fallback
    assert fallback.method == "start_game"
    assert construct in fallback.construct and rewrite in fallback.rewrite
    assert fallback.file == __file__
    assert inspect.getsourcelines(inspect.getmodule(method))[0][fallback.line - 1].endswith("# here\n")


def slow(number):
    """The number, by a route that does not compile."""
    return int(re.sub("x", "", str(number)))


def pick(view, number):
    cards = list(view.discardable)
    return cards[number % len(cards)]


class Slow(sim.Strategy):
    def discard(self, view):
        return pick(view, slow(view.turn))


def test_one_warning_at_the_users_call_and_none_without_compiling():
    with pytest.warns(sim.CompileWarning) as caught:
        run = sim.simulate([Slow(), "greedy"], 2, seed=1, n_jobs=1)
    assert run.compiled == {"Slow": False, "greedy": True}
    assert [each.filename for each in caught] == [__file__]
    pattern = r"Slow: It runs in the interpreter, .* slower, .*`re.sub` \(test_fallbacks.py, line \d+\)\. To"
    assert re.match(pattern, str(caught[0].message))
    with warnings.catch_warnings(action="error"):
        sim.simulate([Slow(), "greedy"], 2, seed=1, n_jobs=1, compile=False)


class Obstructed(sim.Strategy):
    def start_game(self, view):
        self.began = random.random()  # obstacle

    def worth(self, card, spread):
        print(card)  # obstacle
        return np.array([spread, card.rank]).sum() + self.began

    def discard(self, view):
        inverse = np.linalg.inv(np.eye(2) * view.turn)  # obstacle
        first, second = np.stack([inverse[0], inverse.sum(axis=0)]) @ inverse
        for row in inverse:
            if row.max() > 0:
                first += np.polyval(row, 30)  # obstacle
        MEMO[view.turn] = 1  # obstacle
        best = max(view.discardable, key=lambda card: self.worth(card, first + second))
        return best if len(f"{first}") else None


def test_check_lists_every_obstacle_and_nothing_that_only_follows_from_one(monkeypatch):
    monkeypatch.setattr("sim.analysis.check._TIMED_SECONDS", 0)
    with warnings.catch_warnings(action="ignore"):
        reasons = sim.check_strategy(Obstructed, n_games=1).reasons
    lines, start = inspect.getsourcelines(Obstructed)
    marked = [start + place for place, line in enumerate(lines) if line.endswith("# obstacle\n")]
    assert sorted(int(re.search(r"line (\d+)", reason)[1]) for reason in reasons) == marked
    assert all(reason.startswith("Another obstacle is ") for reason in reasons[1:])


class Talkative(sim.Strategy):
    verbose: bool = False

    def discard(self, view):
        if self.verbose:
            print(f"holding {view.hand}")
        return super().discard(view)


def test_code_behind_a_switch_that_is_off_need_not_compile():
    for verbose in (False, True, False):
        assert compile_strategy(Talkative(verbose=verbose)).interpreted == ("discard",) * verbose


RANK_WORTH = {rank: rank % 4 for rank in range(14)}


class SharesAList(sim.Strategy):
    def start_game(self, view):
        self.seen = []

    def take_discard(self, view):
        return len(self.seen) % 3 == 1 and view.top_discard is not None

    def discard(self, view):
        self.seen.append(slow(view.turn))
        return super().discard(view)


class ReplacesADefault(sim.Strategy):
    def start_game(self, view):
        self.discard = lambda view: pick(view, slow(view.turn))


class ChangesClass(sim.Strategy):
    def start_game(self, view):
        self.__class__ = Slow


@pytest.mark.parametrize(
    "strategy, interpreted",
    [
        (SharesAList(), {"start_game", "take_discard", "discard"}),
        (ReplacesADefault(), {"start_game"}),
        (ChangesClass(), {"start_game"}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_one_refusal_leaves_all_of_a_class_to_the_interpreter_but_what_it_inherits(strategy, interpreted):
    assert_same_games(strategy, interpreted, n_games=15, rules=sim.Rules(max_turns=60))


class SwapsWhileLooping(sim.Strategy):
    def discard(self, view):
        ranks, total = {card.rank for card in view.hand}, 0
        for rank in ranks:
            if rank == 3:
                ranks.remove(3)
                ranks.add(20)
            total += rank
        return pick(view, total)


def test_a_set_that_changes_but_keeps_its_size_in_a_loop_gives_pythons_games():
    play = functools.partial(sim.simulate, [SwapsWhileLooping(), "greedy"], 10, seed=1, n_jobs=1)
    with warnings.catch_warnings(action="ignore", category=sim.SimWarning):
        assert play().moves.equals(play(compile=False).moves)
