"""Copies, text, logging, wide ints and statistics, run both ways over many inputs."""

# The point is to write things in every way that a user might.
# ruff: noqa: UP031, UP032

import collections
import copy
import dataclasses
import functools
import itertools
import logging
import statistics

import numpy as np
import pytest

import sim
from sim.compiler import compile_strategy
from tests.compiler.harness import assert_bails_out, assert_same_values, probe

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


FIRST_BOARD = Board([Piece(1), Piece(2)], notes={"seen": {3}, "recent": collections.deque([1], 2)})
FIRST_BOARD.best = FIRST_BOARD.pieces[1]


@case
def deep_copies(v, a, b):
    board = copy.deepcopy(FIRST_BOARD)
    board.pieces += [Piece(card.rank) for card in v.hand]
    board.pieces[0].owner = board
    twin = copy.deepcopy(board)
    twin.best.rank = a
    twin.notes["seen"].add(v.turn)
    twin.notes["recent"].extend([2, 3])
    return [
        ([piece.rank for piece in each.pieces], sorted(each.notes["seen"]), sorted(each.notes["recent"]))
        for each in (FIRST_BOARD, board, twin)
    ], twin.pieces[0].owner is twin


@case
def shallow_copies(v, a, b):
    board = Board([Piece(a)])
    twin, other, grid = copy.copy(board), dataclasses.replace(board, best=Piece(b)), np.zeros(2)
    twin.pieces.append(Piece(b))
    twin.best = twin.pieces[0]
    copy.copy(grid)[0] = copy.deepcopy((grid, v.hand))[0][1] = 1
    return (
        len(board.pieces),
        board.best,
        other.best.rank,
        other.pieces is board.pieces,
        grid,
        copy.copy(v.hand),
    )


@case
def short_text(v, a, b):
    card = max(v.hand)
    name = "%d-%s" % (card.rank, SYMBOLS[card.suit])
    return (
        name.split("-"),
        "{}{}".format(card.rank, card.suit),
        "{1}{x}{0}".format(1, card, x="%"),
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
    LOG.info("%5.1f for %r" % (a, Board([piece])), piece, extra={})
    logging.getLogger("another").debug("-" * v.turn + ", ".join(map(str, (piece, v.table))))
    history.append("turn {:3d}: {!r}".format(v.turn, piece))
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
    return found, bin(rest).count("1"), rest.bit_length(), rest & -rest, rest % 7, -rest // 9, mask or 1


@case
def hashing(v, a, b):
    state = v.turn
    for card in v.hand:
        state = (state * 0x9E3779B97F4A7C15 + card.rank) & 0xFFFF_FFFF_FFFF_FFFF
        state ^= state >> 31
    return state, (state >> 20) / 2**44 < a, [1, 2, 3][state % 3]


@case
def spreads(v, a, b):
    ranks = [card.rank for card in v.hand]
    return [
        (statistics.mean(data), statistics.pvariance(data), statistics.pstdev(data), statistics.stdev(data))
        for data in (ranks, [a, b], [a, b, *[rank / 7 for rank in ranks]], [-a * 1000, 3, b])
    ], statistics.variance(ranks)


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
    ranks = sorted(v.hand, key=functools.cmp_to_key(lambda x, y: y.rank % 3 - x.rank % 3))
    counts = {1: a, 2: b} | {2: a}
    pairs = list(itertools.zip_longest(ranks, ranks[2:], fillvalue=0))
    sizes = [len(list(itertools.combinations(ranks, size))) for size in (2, 3)]
    return pairs, sizes, Bid(a) >= Bid(b), counts == {2: b, 1: a}, list(reversed(counts)), either(*[a, b])


class Row:
    def __init__(self, cards):
        self.cards = cards

    def __getitem__(self, place):
        return self.cards[place]


@case
def odds_and_ends(v, a, b):
    ranks = same = [card.rank for card in Row(list(v.hand))]
    ranks *= 2
    table = collections.OrderedDict(zip(ranks, itertools.repeat(a), strict=False))
    name = f"{ranks[0]}-10".replace("10", "T")
    return (
        same.index(ranks[0], b),
        table == collections.OrderedDict(sorted(table.items())),
        list(itertools.starmap(either, table.items())),
        (name, name[0].isalpha()),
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


@case
def recursive_generators(v, a, b):
    cards, chosen, steps = list(v.hand)[:5], [], 0

    def groups(start):
        nonlocal steps
        steps += 1
        yield len(chosen)
        for place in range(start, len(cards)):
            chosen.append(cards[place])
            yield from groups(place + 1)
            chosen.pop()

    seen = [(size, steps, list(chosen)) for size in itertools.islice(groups(0), 20)]
    return seen, list(subsets(cards[:3]))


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
        (lambda v, a, b: np.stack([WEIGHTS, WEIGHTS]), "numpy.stack", "sim.Model"),
        (lambda v, a, b: WEIGHTS.sum(axis=1, keepdims=True), "`keepdims=`", "sim.Model"),
        (lambda v, a, b: WEIGHTS + WEIGHTS[0], "broadcasting", "sim.Model"),
        (lambda v, a, b: WEIGHTS @ WEIGHTS[0], "matrix product", "sim.Model"),
        (lambda v, a, b: {f"turn {v.turn / 2}": 1}["turn"], "text of a float", "tuple"),
        (lambda v, a, b: copy.deepcopy(v), "copy of a view", "its data"),
    ],
)
def test_refusals_say_what_to_write(function, construct, rewrite):
    fallback = compile_strategy(probe(function)()).fallback
    assert construct in fallback.construct and rewrite in fallback.rewrite
