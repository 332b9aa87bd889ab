"""Small functions of a view and two numbers, run both ways over many inputs."""

# The point is to write things in every way that a user might.
# ruff: noqa: B031, B905, RUF005, RUF017, SIM118, E731

import bisect
import collections
import dataclasses
import enum
import functools
import heapq
import itertools
import math
import operator
import statistics
from typing import NamedTuple

import numpy as np
import pytest

import sim
from sim import Card, CardSet
from tests.compiler.harness import assert_same_values

FLOATS = np.linspace(-1, 2, 14)
SINGLES = FLOATS.astype(np.float32)
GRID = np.arange(2 * 14 * 3).reshape(2, 14, 3)[:, ::-1]
BYTES = np.arange(14, dtype=np.int8)
FLAGS = FLOATS > 0
VALUES = {"c": 1, "d": 2.5, "h": 3, "s": 4, "": 0}
BIG = {(rank, suit): rank * ord(suit) for rank in range(1, 13) for suit in "cdhs"}
NESTED = [[1, 2], [3], [], [4.5, 6]]
LONG = tuple(range(40, 0, -1))
WORDS = {"diamonds", "a rather long string", "é"}
HIGH_ACES = sim.Rules(aces="either", ace_points=11)
FIRST = operator.itemgetter(0)
BY_SUIT = operator.attrgetter("suit", "rank")
HALF = functools.partial(operator.mul, 0.5)


class Mood(enum.Enum):
    CALM = "calm"
    WILD = "wild"


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 5


class Pick(NamedTuple):
    score: float
    card: Card
    note: str = "none"

    def doubled(self):
        return 2 * self.score


@dataclasses.dataclass(order=True)
class Option:
    score: float
    card: Card
    tags: list = dataclasses.field(default_factory=list)


@dataclasses.dataclass(frozen=True, slots=True)
class Point:
    x: int
    y: int = 2


def ranks(view):
    return [card.rank for card in view.hand]


def pair(v):
    return len(v.hand) - 7, v.stock_size % 5 - 2


def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs) + 1

    return wrapper


@logged
def weighed(x, /, y=2, *rest, scale=1):
    return (x + y + len(rest)) * scale


@functools.cache
def cached_square(n):
    return n * n


EXPRESSIONS = {
    "arithmetic": lambda v, a, b: (a + b, a - b, a * b, -a, +a, abs(a), a < b, a == b, a >= 2, not a, a or b),
    "division": lambda v, a, b: (a / b, a // b, a % b, divmod(a, b)),
    "int division": lambda v, a, b: [(x // y, x % y, x / y) for x, y in [pair(v)]],
    "power": lambda v, a, b: (abs(a) ** (b % 5), a**2, 2 ** pair(v)[1], pow(v.turn, 3), 0.9**v.turn),
    "bits": lambda v, a, b: (
        a & b,
        a | 5,
        a ^ b,
        ~a,
        v.turn << 3,
        a >> abs(b),
        a.bit_length(),
        b.bit_count(),
    ),
    "bools": lambda v, a, b: ((a > 0) + (b > 0), (a > 0) & (b > 0), (a > b) * 2.5, -(a > b), (a > 0) is True),
    "conversions": lambda v, a, b: (int(a), float(a), bool(b), round(a), round(a * b, 2), round(b, 1)),
    "types": lambda v, a, b: (
        isinstance(a, int),
        isinstance(b, (str, float)),
        type(a) is type(b),
        callable(a),
    ),
    "chained": lambda v, a, b: (0 <= a < b <= 13, a if a > b else None, a and b, v.turn < math.inf),
    "math": lambda v, a, b: (math.exp(a / 7), math.tanh(b), math.floor(a), math.ceil(b), math.sin(a * b)),
    "math domain": lambda v, a, b: (
        math.sqrt(a),
        math.log(b),
        math.log(a + 1, 3),
        math.log2(b),
        math.pow(b, 0.3),
    ),
    "math on ints": lambda v, a, b: (
        math.comb(v.stock_size, 3),
        math.gcd(v.turn, 12),
        math.factorial(v.seat),
    ),
    "math tests": lambda v, a, b: (
        math.isclose(a, b),
        math.isinf(a),
        math.prod([a, b, 2]),
        float("-inf") < a,
    ),
    "sum": lambda v, a, b: (
        sum(r * 0.1 for r in ranks(v)),
        sum([a, 0.1, b, 1e16, 3, -1e16]),
        sum(ranks(v), a),
    ),
    "more math": lambda v, a, b: ((math.degrees(a), math.cbrt(b), math.perm(v.seat + 2, 2))),
    "statistics": lambda v, a, b: (statistics.mean(ranks(v)), statistics.median(ranks(v))),
    "mode": lambda v, a, b: statistics.mode(rank for rank in ranks(v) if rank > a),
    "deadwood": lambda v, a, b: (
        sim.deadwood(v.hand - v.highest(), v.table, v.rules),
        sim.deadwood(list(v.hand), v.table[:2], rules=v.rules),
        sim.deadwood(v.unseen.of_suit("h") | v.hand.of_suit("c"), rules=HIGH_ACES),
    ),
    "deadwood by default rules": lambda v, a, b: (sim.deadwood(v.hand, v.table), sim.deadwood(v.hand)),
    "deadwood of cards on the table": lambda v, a, b: sim.deadwood("7h 8h 3c", v.table, v.rules),
    "counter sums": lambda v, a, b: (
        list((collections.Counter(ranks(v)) + collections.Counter(dict(x=1))).values()),
        list(collections.Counter(ranks(v)) - collections.Counter([1, 2, 3])),
    ),
    "counter operators": lambda v, a, b: [
        (list((x & y).items()), list((x | y).items()), x <= y, x == y, x != dict(x), x.total())
        for x, y in [(collections.Counter(ranks(v)), collections.Counter([a, b, 7, 7]))]
    ],
    "numpy tables": lambda v, a, b: (
        np.array([[c.rank, a] for c in v.hand])[:, 1].tolist(),
        (np.bincount(ranks(v), minlength=3).tolist(), np.sqrt(abs(a)), np.abs(b)),
    ),
    "sum of lists": lambda v, a, b: (sum(NESTED, []), sum(c.rank > 5 for c in v.hand), sum(())),
    "max": lambda v, a, b: (max(a, b), min(a, b, 1), max(v.hand), min(v.hand, key=lambda c: c.points * a)),
    "max default": lambda v, a, b: (max(v.lay_offs(), default=None), max(ranks(v) + [a]), max(*ranks(v), 1)),
    "max of nothing": lambda v, a, b: max(c for c in v.hand if c.rank > 5 * a),
    "tuple keys": lambda v, a, b: max(v.hand, key=lambda c: (c.points * a, c.suit, -c.rank)),
    "sorted": lambda v, a, b: (sorted(v.hand), sorted(v.hand, key=v.points, reverse=a > 1)),
    "sorted pairs": lambda v, a, b: sorted(((c.points * a, c) for c in v.hand), reverse=True)[:3],
    "getters": lambda v, a, b: (
        sorted(v.hand, key=operator.attrgetter("points", "suit")),
        max([(c.points, c) for c in v.hand], key=FIRST),
        (operator.itemgetter(-1, 0)(ranks(v)), operator.attrgetter("rules.jokers")(v), HALF(a)),
        (isinstance(FIRST, functools.partial), isinstance(HALF, functools.partial)),
        (sorted(v.hand, key=BY_SUIT), hasattr(FIRST, "func")),
    ),
    "any and all": lambda v, a, b: (any(r > a for r in ranks(v)), all(ranks(v)), any([]), all(v.table)),
    "next": lambda v, a, b: (next((c for c in v.hand if c.rank > a), None), next(iter(v.table))),
    "zip": lambda v, a, b: [(i, x, y) for i, (x, y) in enumerate(zip(v.hand, ranks(v)[1:]), 1)],
    "zip strict": lambda v, a, b: list(zip(v.hand_sizes, (a, b), strict=True)),
    "unzip": lambda v, a, b: list(zip(*[(r, r + 1) for r in ranks(v)])),
    "map": lambda v, a, b: (list(map(v.points, v.hand)), list(filter(None, map(min, ranks(v), LONG)))),
    "range": lambda v, a, b: (list(range(a, b)), list(range(b, a, -2)), len(range(a)), 3 in range(a, b, 2)),
    "reversed": lambda v, a, b: (list(reversed(v.discard_pile)), list(reversed(range(v.seat, 7, 2)))),
    "nested": lambda v, a, b: [[c for c in v.hand if c.suit == s] for s in "cdhs" if s != "d"],
    "two loops": lambda v, a, b: sum(x.rank == y.rank for x in v.hand for y in v.hand if x != y),
    "walrus": lambda v, a, b: [y for c in v.hand if (y := c.rank * a) > 4],
    "index": lambda v, a, b: (ranks(v)[a], LONG[b], (1, 2.5, None, "x")[a]),
    "slices": lambda v, a, b: (ranks(v)[a:b], ranks(v)[::-1], v.discard_pile[-a:], (1, 2, 3)[a:], LONG[b::a]),
    "lists": lambda v, a, b: (ranks(v) + [a], [0] * 3, a in ranks(v), ranks(v).count(a), ranks(v) < [a, b]),
    "list index": lambda v, a, b: ranks(v).index(ranks(v)[-1] if a > 0 else a),
    "tuples": lambda v, a, b: ((a, b) < (b, a), (a, b) == (a, 2), (a,) + (b,), (*ranks(v), a), a in (1, 2.5)),
    "globals": lambda v, a, b: (NESTED[v.seat % 4], [VALUES[c.suit] for c in v.hand], a in {1, 2, 3}),
    "large dict": lambda v, a, b: ([BIG.get((c.rank, c.suit), -1) for c in v.hand], (a, "h") in BIG),
    "dicts": lambda v, a, b: list({c.rank: c for c in v.hand}.items()) + list({"x": a, "y": b}.values()),
    "missing key": lambda v, a, b: {1: "one", 2.5: "more", 3: None, v.turn: 0}[a],
    "counter": lambda v, a, b: (
        collections.Counter(ranks(v)).most_common(3),
        collections.Counter(ranks(v))[a],
    ),
    "sets": lambda v, a, b: (
        len(set(ranks(v))),
        sorted({1, 2, 3} | set(ranks(v)) - {5}),
        set(ranks(v)) >= {a},
    ),
    "set order": lambda v, a, b: (list({c.rank for c in v.hand}), list(set(v.unseen))),
    "set order, wide": lambda v, a, b: list({(c.rank - 7) * 8**c.rank for c in v.unseen | v.hand}),
    "unordered": lambda v, a, b: (
        sum(len(v.hand.of_suit(s)) for s in {c.suit for c in v.hand}),
        CardSet(set(v.hand) - set(v.meldable())),
        max({c.suit for c in v.hand}),
    ),
    "suits": lambda v, a, b: [
        (c.suit == "h", c.suit in "hd", c.suit < "h", "cdhs".find(c.suit)) for c in v.hand
    ],
    "text": lambda v, a, b: [(str(c), f"{c.rank}{c.suit}", Card(str(c).lower()), str(c)[0]) for c in v.hand],
    "long text": lambda v, a, b: (
        "diamonds" in WORDS,
        v.phase in WORDS,
        "A23456789TJQK"[v.seat],
        ["a", "b"],
    ),
    "cards": lambda v, a, b: [
        (c.rank, c.suit, c.points, c.is_joker, c == Card("7h"), c is v.taken) for c in v.hand
    ],
    "card of": lambda v, a, b: (
        Card.of(a, "h"),
        v.hand.of_rank(a),
        "7h" in v.hand,
        v.hand & CardSet("Ac Kd"),
    ),
    "card sets": lambda v, a, b: (
        (v.hand | v.unseen, v.hand - v.meldable(), v.hand ^ [v.highest()], v.hand.points, v.hand <= v.unseen),
        (CardSet().union(*v.known), v.hand == set(v.hand), v.hand != v.discardable, bool(v.lay_offs())),
    ),
    "table": lambda v, a, b: (v.table, v.discard_pile, v.top_discard, v.taken),
    "by seat": lambda v, a, b: [
        *v.known,
        *v.discarded,
        *v.maybe_held,
        *v.hand_sizes,
        *v.scores,
        *v.has_played,
    ],
    "view": lambda v, a, b: (v.phase, v.target, v.games_left, v.hand_sizes[v.next_seat], v.known[-1]),
    "helpers": lambda v, a, b: (
        v.melds(),
        v.outs(),
        v.deadwood(v.hand - v.highest()),
        len(v.plays),
        v.lowest(),
    ),
    "legal plays": lambda v, a, b: (
        [sim.LayOff(c, m) in v.plays for m in v.table for c in v.hand],
        [sim.Meld(m.cards) in v.plays for m in v.melds()],
    ),
    "melds": lambda v, a, b: [(m.is_run, len(m), m.cards, m.points, m == sim.Meld(m.cards)) for m in v.table],
    "rules": lambda v, a, b: (
        v.rules.jokers,
        v.rules.hand_size,
        v.rules.aces,
        v.rules.stock_out == "turn_over",
    ),
    "rng": lambda v, a, b: (v.rng.random(), v.rng.randrange(7), v.rng.choice(v.hand), v.rng.choice([a, b])),
    "combinations": lambda v, a, b: (
        [x.rank - y.rank for x, y in itertools.combinations(v.hand, 2)],
        [sum(each) for n in (0, 3, 4) for each in itertools.combinations(ranks(v)[:6], n)],
    ),
    "itertools": lambda v, a, b: (
        list(itertools.chain(v.hand, *[])),
        list(itertools.chain.from_iterable(v.table)),
        list(itertools.product((a, b), "cd")),
        list(itertools.permutations(ranks(v)[:3], 2)),
    ),
    "long rows": lambda v, a, b: (
        [list(itertools.combinations(ranks(v)[:5], n)) for n in (0, v.turn % 7)],
        [list(itertools.permutations(ranks(v)[:4], n)) for n in (0, v.turn % 6)],
        list(itertools.product((a, b), repeat=v.turn % 4)),
    ),
    "more itertools": lambda v, a, b: (
        [(suit, len(list(cards))) for suit, cards in itertools.groupby(v.hand, key=lambda c: c.suit)],
        list(itertools.pairwise(itertools.accumulate(itertools.islice(itertools.count(a), 1, 5)))),
    ),
    "tools": lambda v, a, b: (
        functools.reduce(operator.or_, v.known),
        heapq.nlargest(2, v.hand, key=v.points),
        bisect.bisect((1, 3, 7), a),
        functools.partial(weighed, a, scale=2)(b),
    ),
    "calls": lambda v, a, b: (
        weighed(a),
        weighed(a, b, 1, 2, scale=b),
        weighed(*pair(v)),
        cached_square(v.turn),
    ),
    "enums": lambda v, a, b: (
        [(m.value, m is Mood.CALM, m != Mood.WILD) for m in Mood],
        (Level.HIGH if a > 1 else Level.LOW) * b,
        Level(1 if a > 0 else a).name,
    ),
    "named tuples": lambda v, a, b: [
        (p, p.doubled()) for p in [max(Pick(c.points * a, card=c) for c in v.hand)]
    ],
    "dataclasses": lambda v, a, b: (
        max(Option(c.points * a, c) for c in v.hand).card,
        Point(a) == Point(1, b),
    ),
    "float64": lambda v, a, b: [(FLOATS[r] * a, FLOATS[r] > b, 1 - FLOATS[r] ** 2) for r in ranks(v)],
    "numpy sum": lambda v, a, b: (sum(FLOATS[r] for r in ranks(v)), round(FLOATS[v.turn % 14], 1)),
    "float32": lambda v, a, b: (SINGLES[v.turn % 14] * a, SINGLES[3] + FLOATS[4], SINGLES[5] < b),
    "numpy ints": lambda v, a, b: (GRID[1, a, 2] + b, GRID[0][a][-1] // 2, BYTES[a] * 9, LONG[BYTES[a]]),
    "numpy slices": lambda v, a, b: (
        GRID[:, a, 1:].tolist(),
        GRID[1, a:b].sum(),
        FLOATS[::-2][b],
        len(BYTES[a:]),
    ),
    "numpy sums": lambda v, a, b: (
        FLOATS[a:].sum(),
        SINGLES[:b].sum(),
        np.mean([r / 7 for r in ranks(v) * 3]),
    ),
    "numpy elementwise": lambda v, a, b: (
        (FLOATS[:3] * np.array([a, b, v.turn]) / 3).sum(),
        (a - BYTES[:2]).tolist(),
        (GRID[1] > 50 + b).sum(),
    ),
    "numpy bools": lambda v, a, b: (FLAGS[a] + FLAGS[9], FLAGS[a] + 1, ~FLAGS[a], 1 if FLAGS[a] else 2),
    "numpy whole": lambda v, a, b: (
        GRID.shape,
        GRID[1].sum(),
        np.argmax([a, b, 1]),
        np.mean(ranks(v)),
        FLOATS.max(),
    ),
    "numpy signs": lambda v, a, b: (-FLOATS[:2], ~FLAGS[3:6], abs(BYTES[:3] - 1), np.abs(a), np.sqrt(b)),
    "numpy squares": lambda v, a, b: ((FLOATS + a) ** 2, np.sqrt(SINGLES[5:]), list(reversed(BYTES))),
    "numpy limits": lambda v, a, b: (np.clip(a, 0, b), np.maximum(a, SINGLES), FLOATS.clip(None, b)),
    "numpy where": lambda v, a, b: (np.where(FLAGS, BYTES, a), np.where([True, False], b, 1)),
    "numpy masks": lambda v, a, b: (FLOATS[a < FLOATS], BYTES[ranks(v)], BYTES[[]]),
    "numpy axes": lambda v, a, b: (
        GRID[1].sum(axis=0),
        np.sum(GRID[0], 1),
        BYTES.cumsum(),
        np.arange(1, v.turn),
    ),
    "numpy order": lambda v, a, b: (np.argsort(ranks(v), kind="stable"), np.sort(-FLOATS), np.cumsum(FLOATS)),
    "numpy steps": lambda v, a, b: (np.diff(BYTES[v.turn :]), np.diff(FLAGS), np.count_nonzero(a < FLOATS)),
    "numpy spread": lambda v, a, b: (np.std(np.array(ranks(v), int)), (FLOATS * a).var(ddof=1)),
}


def statements(function):
    EXPRESSIONS[function.__name__.replace("_", " ")] = function
    return function


@statements
def best_so_far(v, a, b):
    best, best_score = None, -1
    for card in v.hand:
        if card.rank == a:
            continue
        if card.rank == b:
            break
        score = 0
        if card.suit == "h":
            score += 1.5
        if best is None or score + card.points > best_score:
            best, best_score = card, score + card.points
    else:
        return best
    return best, best_score


@statements
def unbound_local(v, a, b):
    if a > 1:
        x = 3
    return x


@statements
def shadowed_by_a_comprehension(v, a, b):
    r = a
    for _ in range(2):
        doubled = [r * 2 for r in ranks(v)]
        tests = [any(r == c.rank + 1 for c in v.hand) for r in doubled]
    return r, doubled, tests


@statements
def while_loops(v, a, b):
    n, steps = v.turn + 1, 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


@statements
def closures(v, a, b):
    count = 0

    def bump(by: float = 1) -> list[int] | None:
        nonlocal count
        count += by

    late = lambda: count * b
    for card in v.hand:
        bump(a) if card.rank > 6 else bump()
    return count, late()


@statements
def generators(v, a, b):
    def runs():
        yield a
        for card in v.hand:
            if card.rank > 10:
                return
            yield from (card.rank, None)
        yield b

    shared = runs()
    return next(shared), list(zip(shared, shared)), next(shared, "end")


@statements
def unpacking(v, a, b):
    first, *middle, last = v.hand
    (x, y), z = (a, b), first
    x, y = y, x
    p, q = ranks(v)[:2]
    return middle, last, x, y, z, p, q


@statements
def list_methods(v, a, b):
    items = ranks(v)
    alias = items
    alias += [a]
    items.insert(2, b)
    items.extend(items)
    items[0] += 1
    del items[1]
    items.remove(a)
    popped = items.pop(), items.pop(0)
    copy = items.copy()
    items.sort(key=lambda x: -x)
    copy.reverse()
    del copy[:-3]
    copy[1:2] = [a, b]
    return alias, popped, copy, alias is items, copy is items


@statements
def groups(v, a, b):
    by_suit = collections.defaultdict(list)
    counts, table = {}, [[0] * 3 for _ in range(2)]
    for card in v.hand:
        by_suit[card.suit].append(card.rank)
        counts[card.rank] = counts.get(card.rank, 0) + 1
        counts.setdefault(card, []).append(1)
        table[card.rank % 2][card.rank % 3] += a
    counts.pop(b, None)
    return list(by_suit.items()), [key for key in counts.keys()], table


@statements
def changed_during_a_loop(v, a, b):
    counts = dict.fromkeys(ranks(v), 0)
    for _ in counts:
        counts[a if a < 0 else ranks(v)[0]] = 1
    return len(counts)


@statements
def set_methods(v, a, b):
    seen = set()
    seen.update(ranks(v))
    seen.discard(a)
    seen |= {20, 21}
    seen -= {21}
    seen.add(b)
    return sorted(seen), seen.isdisjoint([1, 2]), frozenset(seen) == seen, seen != {1}


@statements
def order_of_set_operators(v, a, b):
    x, y = set(v.unseen), {c for c in v.hand | v.outs()}
    return [list(each) for each in (x | y, x & y, y - x, x - set(v.lay_offs(v.unseen)), x - y)]


@statements
def order_after_changes(v, a, b):
    numbers, orders = set(), []
    for _ in range(30):
        other = {v.rng.randrange(90) * 3 - 7 for _ in range(v.rng.randrange(30))}
        match v.rng.randrange(6):
            case 0:
                numbers |= other
            case 1:
                numbers -= other
            case 2:
                numbers = other | numbers
            case 3:
                numbers.update(dict.fromkeys(other))
            case 4:
                numbers &= other
        orders.append(list(numbers))
    return orders


@statements
def deques(v, a, b):
    recent = collections.deque(maxlen=3)
    for card in v.hand:
        recent.append(card)
    recent.appendleft(None)
    return list(recent), recent.popleft(), len(recent)


@statements
def numpy_counters(v, a, b):
    counts, grid = np.zeros(14, dtype=int), np.zeros((4, 14))
    for card in v.hand:
        counts[card.rank] += 1
        grid["cdhs".index(card.suit), card.rank] += a
    counts[0] = b
    return counts.tolist(), counts.argmax(), grid[2, 5], counts[3] / 2


@statements
def numpy_writes_through_masks(v, a, b):
    counts = np.arange(14)
    counts[np.array(ranks(v), int)] += 3
    counts[FLAGS] = a
    return counts


Row = collections.namedtuple("Row", "first second")


@statements
def last_items(v, a, b):
    counts = collections.Counter({1: True, a: b})
    return Row(1, a)._replace(first=b), counts.popitem(), list(collections.Counter(counts).values())


@statements
def counters_changed_in_place(v, a, b):
    counts = same = collections.Counter(ranks(v))
    counts += collections.Counter([a, b])
    counts -= collections.Counter(ranks(v)[:3])
    counts.subtract([a, 20])
    counts.subtract({b: 2})
    return list(same.items())


@statements
def groups_are_read_on_demand(v, a, b):
    found = []
    for label, group in itertools.groupby(v.hand, lambda card: v.rng.randrange(2)):
        if v.rng.randrange(3):
            found.append((label, next(group), np.int64(a) if v.rng.randrange(2) else list(group)))
    return found, [list(group) for _, group in itertools.islice(itertools.groupby(ranks(v)), 2)]


@statements
def insertion_in_order(v, a, b):
    numbers = [1, 7]
    bisect.insort(numbers, a)
    return numbers


@statements
def list_is_empty_while_it_is_sorted(v, a, b):
    items = ranks(v)
    items.sort(key=lambda rank: (items.count(rank), rank % 3))
    return items


@statements
def deque_turned_during_a_loop(v, a, b):
    recent = collections.deque(ranks(v))
    for rank in recent:
        if rank == a:
            recent.append(recent.popleft())
    return list(reversed(recent))


@statements
def changed_before_the_loop(v, a, b):
    counts, numbers = {1: 2}, {1}
    keys, others = iter(counts.items()), (number for number in numbers)
    counts[1 if a < 7 else a] = 0
    numbers.add(1 if b < 7 else 20)
    return list(keys), sum(others)


@statements
def walrus_over_a_set(v, a, b):
    any((found := card).rank > a for card in set(v.hand))
    return found


@statements
def side_effects_over_a_set(v, a, b):
    met = []
    return sum(met.append(card) or 1 for card in set(v.hand)), met


@statements
def rest_of_a_set(v, a, b):
    cards = (card for card in set(v.hand))
    return any(card.rank > a for card in cards), list(cards)


@statements
def lists_made_over_a_set_of_strings(v, a, b):
    return sum(len([card for card in v.hand if card.suit == suit]) ** 2 for suit in {c.suit for c in v.hand})


@statements
def match_statement(v, a, b):
    found = []
    for thing in (*v.plays, v.phase, (a, b), v.top_discard):
        match thing:
            case sim.LayOff(card=card) if card.rank > 3:
                found.append(card)
            case sim.Meld() | "draw":
                found.append(1)
            case (0, second):
                found.append(second)
            case None:
                found.append(2)
    return found


@statements
def assertions(v, a, b):
    import math as inner

    assert a != b, f"{a!r} and {b:>4} are the same"
    if a > 50:
        raise ValueError("too large: " + ", ".join(map(str, v.hand)))
    return inner.pi


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_native_code_gives_pythons_value(name):
    assert_same_values(EXPRESSIONS[name])
