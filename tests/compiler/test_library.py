"""Copies, text, logging, wide ints and statistics, run both ways over many inputs."""

# The point is to write things in every way that a user might.
# ruff: noqa: UP031, UP032

import collections
import copy
import dataclasses
import functools
import itertools
import logging
import math
import statistics

import numpy as np
import pytest

import sim
from sim.compiler import compile_strategy
from tests.compiler.harness import assert_bails_out, assert_same_values, compiled, probe

CASES = {}
LOG = logging.getLogger(__name__)
ALL_ONES = 2**64 - 1
MASKS = [0xFFFF << 48, 1 << 63, 7, ALL_ONES]
SYMBOLS = {"c": "♣", "d": "♦", "h": "♥", "s": "♠", "": "*"}
WEIGHTS = np.ones((2, 3))


def case(function):
    CASES[function.__name__] = function
    return function


class Piece:
    def __init__(self, rank):
        self.rank, self.shown = rank, 0

    def __repr__(self):
        self.shown += 1
        return f"a piece of rank {self.rank}"


@dataclasses.dataclass
class Board:
    pieces: list
    best: Piece | None = None
    notes: dict = dataclasses.field(default_factory=dict)


NOTES = {"seen": {3}, "recent": collections.deque([1], 2)}


@case
def deep_copies(v, a, b):
    notes = copy.deepcopy(NOTES)
    notes["seen"].add(v.turn)
    notes["recent"].extend([2, 3])
    rows = [list(v.hand), [a, None, "x"], list(v.table)]
    others = copy.deepcopy(rows)
    others[1].append(b)
    sizes = [len(each) for each in (*rows, *others, NOTES["seen"], notes["seen"])]
    return sizes, others[1][-1], others[0] == rows[0], [sorted(each["recent"]) for each in (NOTES, notes)]


@case
def shallow_copies(v, a, b):
    board, grid, rows = Board([Piece(a)]), np.zeros(2), [[a]]
    other = Board(board.pieces, best=Piece(b))
    copy.copy(rows).pop().append(b)
    copy.copy(grid)[0] = copy.deepcopy((grid, v.hand))[0][1] = 1
    return rows, other.best.rank, other.pieces is board.pieces, grid, copy.copy(v.hand) == v.hand


@case
def short_text(v, a, b):
    card = max(v.hand)
    name = f"{card.rank}-{SYMBOLS[card.suit]}"
    return (
        name.split("-"),
        "{}{}".format(card.rank, card.suit),
        "{{{} of {}}}".format(card.rank, card),
        "%d%%" % 5,
        " {} ".format(card).strip(),
        f"{card!s} {card.rank}".split(),
        "".join(str(card)[0] for card in list(v.hand)[:8]),
        "/".join((name, "x")),
        [char.isdigit() for char in name],
        sorted([name, "1-z", "1-♥"]),
        "A23456789TJQK".find(str(card)[0]),
        "23" in name + "3",
    )


@case
def messages_run_the_users_code(v, a, b):
    piece, history = Piece(a), []
    LOG.debug(f"{piece} at {a:.2f} {v.hand!r:>9} {[piece, {1: piece}]} {b:d}")
    LOG.info("{:5.1f} for {}".format(a, Board([piece])), piece, extra={})
    logging.getLogger("another").debug("-" * v.turn + ", ".join(map(str, (piece, v.table))))
    history.append("turn {:3d}: {}".format(v.turn, piece))
    if LOG.isEnabledFor(logging.DEBUG):
        print(history)
    return piece.shown, len(history)


@case
def masks(v, a, b):
    mask = 0
    for card in v.hand:
        mask |= 1 << (50 + card.rank)
    rest = ~mask & ALL_ONES
    found = [(mask & each, (rest ^ each) >> 3, rest > each) for each in MASKS]
    return found, rest.bit_count(), rest.bit_length(), rest & -rest, rest % 7, -rest // 9, mask or 1


@case
def hashing(v, a, b):
    state = v.turn
    for card in v.hand:
        state = (state * 0x9E3779B97F4A7C15 + card.rank) & 0xFFFF_FFFF_FFFF_FFFF
        state ^= state >> 31
    return state, (state >> 20) / 2**44 < a, [1, 2, 3][state % 3]


@case
def means(v, a, b):
    ranks = [card.rank for card in v.hand]
    samples = ranks, [a, b], [a, b, *[rank / 7 for rank in ranks]], [-a * 1000, 3, b]
    return [statistics.mean(data) for data in samples]


@case
def a_cache_inside_a_method(v, a, b):
    calls = []

    @functools.lru_cache(maxsize=None)  # noqa: UP033
    def ways(n):
        calls.append(n)
        return 1 if n < 2 else ways(n - 1) + ways(n - 2)

    return ways(v.turn), ways(a % 9), calls


@functools.total_ordering
class Bid:
    def __init__(self, worth):
        self.worth = worth

    def __eq__(self, other):
        return self.worth == other.worth

    def __lt__(self, other):
        return self.worth < other.worth


@case
def orders_and_dicts(v, a, b):
    ranks = sorted(v.hand, key=lambda card: -(card.rank % 3))
    counts = {1: a, 2: b} | {2: a}
    sizes = [len(list(itertools.combinations(ranks, size))) for size in (2, 3)]
    return sizes, Bid(a) >= Bid(b), counts == {2: b, 1: a}, list(reversed(counts)), either(*[a, b])


class Row:
    def __init__(self, cards):
        self.cards = cards

    def __getitem__(self, place):
        return self.cards[place]


@case
def odds_and_ends(v, a, b):
    ranks = same = [card.rank for card in Row(list(v.hand))]
    ranks *= 2
    table = dict(zip(ranks, itertools.repeat(a), strict=False))
    name = f"{ranks[0]}-10".replace("10", "T")
    return (
        same.index(ranks[0], b),
        (name.count("T"), name * v.seat == name),
        [either(*pair) for pair in table.items()],
        (name, name[0].isalpha()),
    )


@case
def rarer_forms(v, a, b):
    counts = {1: a}
    counts |= {b: 2}
    return (
        list(counts.items()),
        list(range(v.turn)[::-1]),
        sorted({a, b}.intersection({b}, [1, b])),
        list(collections.Counter([a, b, a]).elements()),
        (chr(65 + v.turn), math.fmod(v.turn, 3), math.radians(a)),
    )


def either(first, second):
    return first or second


def subsets(items):
    if not items:
        yield []
        return
    for rest in subsets(items[1:]):
        yield rest
        yield [items[0], *rest]


class Hand(list):
    pass


HAND = Hand([1])


def passed_on(**options):
    return either(1, **options, **options)


@case
def numpy_integers_as_arguments(v, a, b):
    rank = np.array([card.rank for card in v.hand]).max()
    seat = np.argmin(np.array(v.hand_sizes))
    return (
        v.hand.of_rank(rank),
        sim.Card.of(rank, "s"),
        v.known[seat],
        np.nonzero(WEIGHTS[0] - a)[0],
        range(rank),
    )


@pytest.mark.parametrize("name", CASES)
def test_native_code_gives_pythons_value(name):
    assert_same_values(CASES[name], n_cases=60)


def test_logging_compiles_only_while_it_is_off(caplog):
    strategy = probe(lambda v, a, b: LOG.info("turn %d", v.turn))()
    assert compile_strategy(strategy).fallback is None
    with caplog.at_level(logging.INFO, LOG.name):
        assert "logging that is switched on" in compile_strategy(strategy).fallback.construct
    assert compile_strategy(strategy).fallback is None


@pytest.mark.parametrize(
    "function",
    [
        lambda v, a, b: LOG.warning("it is on"),
        lambda v, a, b: copy.deepcopy([[0]] * 2),
        lambda v, a, b: statistics.mean([1e-30, a]),
    ],
)
def test_what_would_not_be_exact_is_left_to_the_interpreter(function):
    assert_bails_out(function)


@pytest.mark.parametrize(
    "function, construct, rewrite",
    [
        (lambda v, a, b: np.linalg.inv(WEIGHTS), "`numpy.linalg.inv`", "docs/compiler.md"),
        (lambda v, a, b: WEIGHTS.sum(where=WEIGHTS > 0), "`where=` for `sum`", "axis, dtype, keepdims"),
        (lambda v, a, b: np.array([v.hand, v.unseen]), "may not be numbers", "a list"),
        (lambda v, a, b: WEIGHTS.astype(complex), "complex128", "float64"),
        (lambda v, a, b: {f"turn {v.turn / 2}": 1}["turn"], "text of a float", "tuple"),
        (lambda v, a, b: copy.deepcopy(v), "copy of a view", "its data"),
        (lambda v, a, b: copy.deepcopy([Piece(a)]), "no built-in container", "its data"),
        (lambda v, a, b: copy.copy(Piece(a)), "no built-in container", "its data"),
        (lambda v, a, b: dataclasses.asdict(Board([])), "`dataclasses.asdict`", "loops"),
        (lambda v, a, b: either(**{"first": a, "second": b}), "`**` on a dict", "write the arguments out"),
        (lambda v, a, b: either(*(a,), second=b), "named arguments beside `*`", "write the arguments out"),
        (lambda v, a, b: passed_on(second=b), "beside `*` or `**`", "write the arguments out"),
        (lambda v, a, b: Piece(*[a]), "`*` on a sequence", "unpack"),
        (lambda v, a, b: range(*[1, v.turn]), "`*` on a sequence", "unpack"),
        (lambda v, a, b: Hand(v.hand), "`Hand`, a subclass", "holds one"),
        (lambda v, a, b: HAND[0], "`Hand`, a subclass", "holds one"),
        (lambda v, a, b: set.union({1}, {a}), "`set.union`", "on the container"),
        (lambda v, a, b: list(subsets(list(v.hand))), "generator that calls itself", "return a list"),
        (lambda v, a, b: [getattr(v, name) for name in ("turn", "seat")], "name varies", "dict"),
        (lambda v, a, b: setattr(Piece(a), v.phase, b), "name varies", "dict"),
        (lambda v, a, b: id(Piece(a)), "`id`", "`is`"),
        (lambda v, a, b: "%d" % v.turn, "`%` on a string", "f-string"),
        (lambda v, a, b: "{0}{x}".format(a, x=b), "`str.format`", "f-string"),
        (lambda v, a, b: f"{v.turn:03}" == "001", "`{value:format}`", "tuple"),
        (lambda v, a, b: bin(v.turn)[2:], "`bin`", "bit_count"),
        (lambda v, a, b: dataclasses.replace(Board([]), best=None), "`dataclasses.replace`", "the class"),
        (lambda v, a, b: v.phase.title(), "`str.title` on a value that varies", "numbers"),
        (lambda v, a, b: int(str(v.turn), 16), "`int` on a value that varies", "numbers"),
        (lambda v, a, b: collections.OrderedDict(), "OrderedDict", "a dict"),
        (lambda v, a, b: {a: b}.keys() | {1}, "`dict_keys.__or__`", "`set` of the keys"),
        (lambda v, a, b: {a} ^ {b}, "`set.__xor__`", "(a | b)"),
        (lambda v, a, b: list({(c.rank, 1) for c in v.hand}), "order of a `set`", "sorted"),
        (lambda v, a, b: functools.cmp_to_key(either), "cmp_to_key", "key="),
        (lambda v, a, b: statistics.stdev([a, b]), "`statistics.stdev`", "squares"),
        (lambda v, a, b: itertools.takewhile(bool, [a]), "`itertools.takewhile`", "loops"),
    ],
)
def test_refusals_say_what_to_write(function, construct, rewrite):
    fallback = compiled(probe(function)())
    assert construct in fallback.construct and rewrite in fallback.rewrite
