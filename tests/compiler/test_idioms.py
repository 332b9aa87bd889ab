"""The habits of hobby bots: cards as text, classes of their own, seeded generators and settings in dicts."""

import collections
import copy
import dataclasses
import enum
import functools
import itertools
import math
import random

import pytest

import sim
from tests.compiler.harness import assert_bails_out, assert_same_games, assert_same_values

CASES = {}
WEIGHTS = {"scale": 2, "pair": 0.5, "unused": 1}
NEIGHBOURS = collections.defaultdict(list, {1: [2], 2: [1, 3]})
LISTED = collections.defaultdict(int)
SUIT_NAMES = {"c": "Clubs", "d": "Diamonds", "h": "Hearts", "s": "Spades", "": "Jökers"}


def case(function):
    CASES[function.__name__] = function
    return function


def ranks(view):
    return [card.rank for card in view.hand]


@case
def long_names(v, a, b):
    names = sorted(f"{card.rank} of {SUIT_NAMES[card.suit]}" for card in v.hand)
    return names, int(names[0].split(" of ")[0]), {str(ranks(v)): a}.get("[1]"), f"{v.turn:03}"


@case
def cards_from_text(v, a, b):
    return sim.CardSet(", ".join(str(card) for card in v.hand if card.rank != a))


@case
def rules_in_a_list(v, a, b):
    rules = [lambda card: card.rank > a, lambda card, extra=b: card.rank + v.turn + extra]
    return [rule(card) for rule in rules for card in v.hand]


@case
def a_seeded_generator(v, a, b):
    draw, items = random.Random(v.rng.randrange(2**40)), ranks(v)
    draw.shuffle(items)
    return items, draw.sample(items, 2), draw.gauss(a, 1), draw.choices(items, items), draw.randint(1, 6)


@dataclasses.dataclass(frozen=True)
class Own:
    rank: int
    suit: str = "c"


class Settings:
    def __init__(self, scale=1, **others):
        self.scale = scale * others.pop("times", 1)
        for name, value in others.items():
            setattr(self, name, value)


@case
def spread_arguments(v, a, b):
    settings = Settings(**WEIGHTS, times=a)
    cards = [Own(*pair) for pair in ([1], [2, "d"])]
    return [getattr(settings, name) for name in ("scale", "pair")], cards[1].suit, Own(**{"rank": b}).rank


class Hand(list):
    def __init__(self, cards, owner):
        super().__init__(cards)
        self.owner = owner


class Tally(dict):
    def __missing__(self, key):
        return 0


@case
def subclasses_of_containers(v, a, b):
    hand, tally = Hand(ranks(v), a), Tally(none=b)
    other = copy.copy(hand)
    other += [3]
    for rank in other:
        tally[rank] += 1
    return hand[1:], hand == other, other.owner, list(tally.items()), len(set.union(*[{1}, set(hand)]))


@functools.cache
def pairs_in(cards):
    return [[card, other] for card, other in itertools.combinations(cards, 2) if card.rank == other.rank]


@case
def cached_lists_and_global_defaults(v, a, b):
    pairs = pairs_in(tuple(Own(rank) for rank in ranks(v)))
    return [pair[0].rank for pair in pairs], [len(NEIGHBOURS[rank]) for rank in ranks(v)]


class Suit(enum.Enum):
    c, d, h, s = range(4)


class Rank(enum.IntEnum):
    JOKER, ACE, TWO, THREE, FOUR, FIVE, SIX, SEVEN, EIGHT, NINE, TEN, JACK, QUEEN, KING = range(14)

    @property
    def points(self):
        return min(self, Rank.TEN)


@case
def cards_of_enums(v, a, b):
    cards = sorted((Rank(card.rank), str(card), Suit(card.rank % 4)) for card in v.hand)
    pairs = [(x[0].points - y[0], x[2] is y[2]) for x, y in itertools.combinations(cards, 2)]
    return pairs, str(cards[0][2]), f"{cards[0][0]}"


@case
def names_and_identities(v, a, b):
    cards = [Own(card.rank, card.suit) for card in v.hand if card.suit]
    used = {id(card) for card in cards[:2]}
    match cards[0]:
        case Own(rank, "c"):
            return rank
    return [Suit[card.suit].value for card in cards if id(card) not in used]


@case
def the_best_of_a_set_of_strings(v, a, b):
    names = {str(card) for card in v.hand}
    return max(names, key=lambda name: name[::-1]), {"only"}.pop(), int(f"{v.turn:b}"[::-1], 2)


@case
def loops_that_ignore_the_order_of_strings(v, a, b):
    total, suits, names = 0, set(), {str(card) for card in v.hand}
    for name in names:
        if name[0] in "JQK":
            total += ord(name[1])
            suits.add(name[1])
    return total, sorted(suits), sum([len(name) for name in list(names) if name > "5"])


@case
def dicts_as_records(v, a, b):
    cards = [{"card": card, "name": str(card), "worth": a, "meld": None, "near": []} for card in v.hand]
    for each in cards:
        each["near"] += [other["name"] for other in cards if other["card"].suit == each["card"].suit]
    last, blanks = dict(cards[-1], meld=True), dict.fromkeys(["x", "y"], b).copy()
    return last["near"], last["worth"], last["meld"], cards[0].get("meld"), blanks["y"]


@case
def odds_from_factorials(v, a, b):
    n = len(v.unseen)
    return math.factorial(n) / (math.factorial(3) * math.factorial(n - 3)), v.turn / 2**64


@case
def rows_of_any_length(v, a, b):
    some = ranks(v)[: v.turn % 5]
    rows = itertools.permutations(some), itertools.product(*[range(rank % 3) for rank in some])
    return list(rows[0]), list(rows[1]), list(itertools.combinations_with_replacement(some, v.turn % 3))


@pytest.mark.parametrize("name", CASES)
def test_native_code_gives_pythons_value(name):
    assert_same_values(CASES[name], n_cases=40)


@pytest.mark.parametrize(
    "function",
    [
        lambda v, a, b: pairs_in((Own(1), Own(1)))[0].pop().rank,
        lambda v, a, b: LISTED[v.turn] + len(LISTED),
        lambda v, a, b: max({"c", "d"}, key=len),
        lambda v, a, b: {1, v.turn + 2}.pop(),
    ],
)
def test_what_would_not_be_exact_is_left_to_the_interpreter(function):
    assert_bails_out(function)


class KeepsViews(sim.Strategy):
    def start_game(self, view):
        self.first = self.view = view

    def discard(self, view):
        before, self.view = self.view, view
        luck = before.rng.randrange(3) + self.view.rng.randrange(3) + view.rng.randrange(3)
        cards = list(self.view.discardable)
        return cards[(luck + before.stock_size + self.first.deadwood()) % len(cards)]


class ByName(sim.Strategy):
    level: str = "hard"

    def discard(self, view):
        return getattr(self, "_" + self.level)(view)

    def _noisy(self, view):
        print(view)

    def _hard(self, view):
        return max(view.discardable, key=self._worth)

    @functools.cache  # noqa: B019
    def _worth(self, card):
        return card.rank % 7


class Diarist(sim.Strategy):
    def start_game(self, view):
        self.diary, self.random = [], random.Random(view.rng.randrange(2**32))

    def discard(self, view):
        self.diary.append(f"{SUIT_NAMES[view.best_discard.suit]} were worst")
        cards = list(view.discardable)
        return cards[(self.diary.count(self.diary[0]) + self.random.randrange(2)) % len(cards)]


@pytest.mark.parametrize("cls", [Diarist, KeepsViews, ByName])
def test_native_code_gives_pythons_games(cls):
    assert_same_games(cls(), n_games=10, rules=sim.Rules(max_turns=60))
