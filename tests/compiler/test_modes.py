"""Code that a compiler could easily get wrong is either exact or refused, without the help of the net."""

import collections
import dataclasses
import enum
import functools
import heapq
import itertools
import math
import warnings
from types import SimpleNamespace

import numpy as np
import pytest

import sim
from sim.compiler import Fallback, compile_strategy
from tests.compiler.harness import (
    BAILED_OUT,
    assert_same_values,
    call_native,
    compiled,
    digest,
    positions,
    probe,
)
from tests.compiling import unoptimised

VIEW = sim.position("Ah 4c 7d 7s Kc")
MARK = object()


class Unset:
    pass


UNSET = Unset()


def assert_never_wrong(function):
    """Native code gives Python's value, or gives up, or there is none."""
    strategy = probe(function)()
    for view in positions()[::12]:
        try:
            strategy.expected, allowed = digest(function(view, 0, 0)), (1, BAILED_OUT)
        except Exception:
            allowed = (BAILED_OUT,)
        program = compiled(strategy)
        assert isinstance(program, Fallback) or call_native(program.seat(), "take_discard", view) in allowed


class Equal:
    def __init__(self, rank, suit=0):
        self.rank, self.suit = rank, suit

    def __eq__(self, other):
        return self.rank == other.rank

    __hash__ = object.__hash__


class HashesMore(Equal):
    def __hash__(self):
        return hash((self.rank, self.suit))


class HashesTheSame(Equal):
    def __hash__(self):
        return hash((self.rank, "rank"))


class NeverEqual(Equal):
    def __eq__(self, other):
        return False

    __hash__ = object.__hash__


@dataclasses.dataclass(frozen=True, order=True)
class Frozen:
    rank: int
    suit: str


class AtMost(Equal):
    def __lt__(self, other):
        return self.rank % 3 <= other.rank % 3


class Circular(Equal):
    def __lt__(self, other):
        return (other.rank - self.rank) % 3 == 1


class Contrary(Circular):
    def __gt__(self, other):
        return False


class Wild(Equal):
    def __eq__(self, other):
        return self.rank > 9 or self.rank == other.rank


class Cost:
    def __init__(self, card):
        self.card = card

    def __lt__(self, other):
        return self.card.rank // 5 < other.card.rank // 5


class Tossing:
    def __init__(self, view, rank):
        self.view, self.rank = view, rank

    def __lt__(self, other):
        return self.rank < other.rank if self.rank != other.rank else self.view.rng.random() < 0.5


class Counted(Equal):
    def __lt__(self, other):
        self.suit += 1
        return self.rank < other.rank


class Lenient(collections.namedtuple("Lenient", "rank")):
    """Its `!=` is still that of a tuple."""

    def __eq__(self, other):
        return True


LENIENT = Lenient(1), Lenient(2)


class Backwards(enum.IntEnum):
    LOW = 0
    HIGH = 1

    def __lt__(self, other):
        return self.value > other.value

    def __add__(self, other):
        return 7


@functools.cache
def spent(n):
    return (each for each in range(n))


@functools.cache
def doubled(n):
    return len(n * 2)


@functools.cache
def box(n):
    return (Unset(), n)


GROWS, MISSES = collections.defaultdict(int, {1: 3}), []


def grows_a_global(view, a, b):
    return GROWS[view.turn] if view.seat else GROWS.get(view.turn, 1)


def notes_a_miss(view, a, b):
    try:
        return view.table[0].points + len(MISSES)
    except IndexError:
        MISSES.append(1)


def changes_a_key(view, a, b):
    keys = {key := HashesTheSame(1)}
    key.rank = 2
    return key in keys


def wild_searches(view, a, b):
    faces, wanted = [Wild(card.rank) for card in view.hand], Wild(12)
    return wanted in faces, faces.count(Wild(3)), wanted in (faces[0], faces[1]), wanted in iter(faces)


def sets_of_counters(view, a, b):
    counts = collections.Counter(list(view.unseen)[: 5 + view.turn % 3])
    return list(set(counts)), list(set(view.unseen).difference(counts)), list(set(dict(counts)))


def ranks(view):
    return {card.rank for card in view.hand}


def next_in_a_sum(view, a, b):
    numbers = itertools.count()
    return sum(rank * next(numbers) for rank in ranks(view))


def loop_in_a_sum(view, a, b):
    numbers = (each for each in range(99))
    return sum(rank for rank in ranks(view) if any(each % 3 == 0 for each in itertools.islice(numbers, 1)))


def holds_itself(view, a, b):
    one = NeverEqual(1)
    return one in [one], one in {one}, [one] == [one], [one].count(one)


@pytest.mark.parametrize(
    "function",
    [
        lambda v, a, b: len({Equal(1), Equal(1)}),
        lambda v, a, b: len({(0, Equal(1)): n for n in (1, 2)}),
        lambda v, a, b: len({HashesMore(1, 0), HashesMore(1, 1)}),
        holds_itself,
        lambda v, a, b: [each.rank for each in sorted(AtMost(c.rank) for c in v.hand)],
        lambda v, a, b: [each.rank for each in sorted(Circular(c.rank) for c in v.hand)],
        lambda v, a, b: Circular(1) < Contrary(2),
        lambda v, a, b: Backwards.LOW < Backwards.HIGH,
        lambda v, a, b: Backwards.LOW + 1,
        lambda v, a, b: LENIENT[0] != LENIENT[1],
        lambda v, a, b: (sum(spent(5)), sum(spent(5)))[1],
        lambda v, a, b: box(1)[0] is box(1)[0],
        lambda v, a, b: sum(range(2, None)),
        lambda v, a, b: sum(range(stop=2, first=0)),
        lambda v, a, b: list(map(abs)),
        lambda v, a, b: getattr(owner=v, name="turn"),
        lambda v, a, b: divmod(left=7, right=2),
        lambda v, a, b: round(2, 1.5),
        lambda v, a, b: math.log(2, None),
        lambda v, a, b: list(itertools.combinations([], 1.5)),
        lambda v, a, b: list(itertools.islice([1, 2], 0.5, None)),
        lambda v, a, b: next(itertools.count(None)),
        lambda v, a, b: len(collections.defaultdict(0)),
        lambda v, a, b: [r for r, _ in sorted({(c.rank % 3, c.suit) for c in v.hand}, key=lambda p: 0)],
        lambda v, a, b: sorted({(c.rank, c.points - 2) for c in v.hand}, key=lambda pair: pair[0] % 3),
        lambda v, a, b: sorted({tuple(v.hand.of_rank(c.rank)) for c in v.hand}, key=len),
        lambda v, a, b: list({v.hand.of_rank(c.rank) for c in v.hand}),
        lambda v, a, b: [sum(each) for each in {frozenset({c.rank, -1}) for c in v.hand}],
        lambda v, a, b: max({(c.rank, c.points) for c in v.hand}, key=lambda pair: pair[1]),
        lambda v, a, b: [each.card for each in heapq.nsmallest(3, [Cost(c) for c in v.unseen])],
        lambda v, a, b: heapq.nlargest(3, v.unseen, key=Cost),
        lambda v, a, b: sorted(v.hand, reverse=v.table),
        lambda v, a, b: len({Frozen([1], "c")}),
        lambda v, a, b: (1, Frozen([1], "c")) in {0: 0},
        lambda v, a, b: {}.get(tuple([c.rank] for c in v.hand)),
        lambda v, a, b: doubled(n=[1]),
    ],
)
def test_what_is_not_refused_is_exact(function):
    assert_never_wrong(function)


@pytest.mark.parametrize(
    "function",
    [
        next_in_a_sum,
        loop_in_a_sum,
        wild_searches,
        sets_of_counters,
        lambda v, a, b: [each.rank for each in heapq.nsmallest(3, [Frozen(c.rank, "") for c in v.hand])],
        lambda v, a, b: len({HashesTheSame(c.rank, c.points) for c in v.hand}),
        lambda v, a, b: len({Frozen(c.rank % 3, c.suit) for c in v.hand}),
        lambda v, a, b: [each.rank for each in sorted(Frozen(c.rank % 3, c.suit) for c in v.hand)],
        lambda v, a, b: sorted({(c.rank, c.suit) for c in v.hand}, key=lambda pair: (pair[1], -pair[0])),
    ],
)
def test_common_keys_and_orders_compile(function):
    assert_same_values(function, n_cases=30)


@pytest.mark.parametrize(
    "function, construct",
    [
        (
            lambda v, a, b: sorted(Tossing(v, c.points) for c in v.hand)[0].rank,
            "random number inside `__lt__`",
        ),
        (lambda v, a, b: sorted(Counted(c.rank) for c in v.hand)[0].suit, "attribute inside `__lt__`"),
        (grows_a_global, "global `defaultdict`"),
        (notes_a_miss, "change to a global"),
        (changes_a_key, "`__hash__` of `rank`"),
    ],
)
def test_what_could_differ_unseen_is_refused(function, construct):
    assert construct in compiled(probe(function)()).construct


class Marked(sim.Strategy):
    last = MARK

    def holds(self):
        return self.last is MARK


class MarkedByAClass(sim.Strategy):
    last = UNSET

    def holds(self):
        return self.last is UNSET


class Closures(sim.Strategy):
    """`self.read`, which `__init__` makes in one of several ways, must see this game's `self.seen`."""

    def __init__(self, way):
        seen = self.seen = []

        def inner():
            return self.seen

        self.read = [
            lambda: self.seen,
            lambda: inner(),
            lambda: seen,
            lambda me=self: me.seen,
            (lambda method: lambda: method())(self.listed),
            functools.partial(lambda holder: holder.seen, SimpleNamespace(seen=seen)),
        ][way]

    def listed(self):
        return self.seen

    def holds(self):
        self.seen.append(1)
        return len(self.read()) == len(self.seen)


class Namespaced(sim.Strategy):
    def __init__(self):
        self.notes, self.turns = SimpleNamespace(weights=np.ones(1)), 0

    def __len__(self):
        return self.turns

    def play(self, view):
        self.notes.weights[0] += eval("1")
        self.turns += 1
        return view.best_play

    def holds(self):
        return self.notes.weights[0] == len(self) + 1


BY_RANK, TURNS, BAG = {1: 0}, [], Unset()


class FromGlobals(sim.Strategy):
    def __init__(self):
        self.by_rank, self.turns, self.bag, self.count = BY_RANK, TURNS, BAG, 0

    def holds(self):
        self.by_rank[1] += 1
        self.turns.append(1)
        self.bag.count = getattr(self.bag, "count", 0) + 1
        self.count += 1
        return self.by_rank[1] == len(self.turns) == self.bag.count == self.count and not (
            TURNS or BY_RANK[1]
        )


class LargeInTry(sim.Strategy):
    def __init__(self):
        self.visits, self.notes, self.count = np.zeros(140_000), SimpleNamespace(rows=np.zeros(140_000)), 0

    def holds(self):
        self.count += 1
        try:
            self.visits[0] += 1
            self.notes.rows[0] += 1
        except Exception:
            return False
        return self.visits[0] == self.notes.rows[0] == self.count


class LargeByUfunc(sim.Strategy):
    def __init__(self):
        self.visits, self.count = np.zeros(140_000), 0

    def holds(self):
        self.count += 1
        np.add.at(self.visits, [0], 1)
        return self.visits[0] == self.count


class CachedOnSelf(sim.Strategy):
    def __init__(self):
        self.count, self.counted = 0, functools.cache(self.count_once)

    def count_once(self):
        self.count += 1

    def holds(self):
        self.counted()
        return self.count == 1


def checking(cls):
    def discard(self, view):
        return view.highest(view.discardable) if self.holds() else view.lowest(view.discardable)

    return type(cls.__name__, (cls,), {"discard": discard})


class Highest(sim.Strategy):
    def discard(self, view):
        return view.highest(view.discardable)


@pytest.mark.parametrize(
    "strategy",
    [
        *(checking(cls)() for cls in (Marked, MarkedByAClass, Namespaced, FromGlobals, CachedOnSelf)),
        *(checking(cls)() for cls in (LargeInTry, LargeByUfunc)),
        *map(checking(Closures), range(6)),
    ],
    ids=repr,
)
@pytest.mark.parametrize("compile", [True, False])
def test_a_games_copy_behaves_as_the_original_would(strategy, compile):
    def moves(player):
        return sim.simulate({"a": player, "b": "greedy"}, 4, seed=1, n_jobs=1, compile=compile).moves

    with warnings.catch_warnings(record=True, action="always") as caught:
        assert moves(strategy).equals(moves(Highest()))
    assert not [each for each in caught if "difference" in str(each.message)]


CACHED = """
import functools, types, sim
SIGN, SIGNS = 1, [1]
class Taste:
    sign = 1
    @functools.cache
    def of(self, rank):
        return self.sign * rank
TASTE = Taste()
@functools.lru_cache
def worth(rank):
    return SIGN * SIGNS[0] * rank
class Subject(sim.Strategy):
    def discard(self, view):
        return max(view.discardable, key=lambda card: worth(card.rank) * TASTE.of(1))
"""


@pytest.mark.parametrize("edit", ["SIGN = -1", "SIGNS[0] = -1", "TASTE.sign = -1"])
def test_a_cached_helper_sees_an_edit_in_both_modes_and_otherwise_keeps_its_results(edit):
    def moves(compile):
        return sim.simulate([scope["Subject"], "greedy"], 2, seed=1, n_jobs=1, compile=compile).moves

    exec(CACHED, scope := {"__name__": "typed_in"})
    before, misses = moves(False), scope["worth"].cache_info()
    assert moves(False).equals(before) and scope["worth"].cache_info().hits > 2 * misses.hits
    exec(edit, scope)
    assert moves(False).equals(moves(True)) and not moves(False).equals(before)


EDITED = """
import enum, sys, types, typing, sim
class Mode(enum.Enum):
    A = 1
Mode.A.weight = 0
class Row(typing.NamedTuple):
    weight: int = 0
class Inner(sim.Strategy):
    weight: int = 0
class Base: pass
class Other: pass
class Thing(Base): pass
sys.modules["made_up"] = made_up = types.ModuleType("made_up")
made_up.weight = 0
def imported():
    import made_up
    return made_up.weight
class Subject(sim.Strategy):
    def take_discard(self, view):
        return Mode.A.weight + Row().weight + Inner().weight + isinstance(Thing(), Other) + imported() > 0
"""


@pytest.mark.parametrize(
    "edit",
    [
        "Mode.A.weight = 5",
        "Row.__new__.__defaults__ = (1,)",
        "Inner.weight = 1",
        "Thing.__bases__ = (Other,)",
        "sys.modules['made_up'] = new = types.ModuleType('made_up'); new.weight = 1",
    ],
)
@unoptimised()
def test_an_edit_between_runs_takes_effect(edit):
    scope = {"__name__": "typed_in"}
    exec(EDITED, scope)
    strategy = scope["Subject"]()
    assert call_native(compile_strategy(strategy).seat(), "take_discard", VIEW) == 0
    exec(edit, scope)
    assert (
        call_native(compile_strategy(strategy).seat(), "take_discard", VIEW)
        == strategy.take_discard(VIEW)
        == 1
    )
