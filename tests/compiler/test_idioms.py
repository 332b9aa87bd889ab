"""The habits of hobby bots: cards as text, classes of their own, seeded generators and dicts as records."""

import collections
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
NEIGHBOURS = collections.defaultdict(list, {rank: [rank - 1, rank + 1] for rank in range(14)})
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
    return names, int(names[0].split(" of ")[0]), {str(ranks(v)): a}.get("[1]")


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


@case
def a_seeded_range(v, a, b):
    draw = random.Random(v.turn)
    return draw.randrange(7), draw.randrange(2, 9 + v.turn), draw.randrange(30, v.seat, -3)


@dataclasses.dataclass(frozen=True)
class Own:
    rank: int
    suit: str = "c"


class Settings:
    def __init__(self, scale=1, **others):
        self.scale = scale * others.pop("times", 1) + len(others)

    def weigh(self, rank, count):
        return self.scale * rank + count

    def __call__(self, *numbers):
        return self.scale * sum(numbers)


@case
def star_arguments(v, a, b):
    settings, pair = Settings(2, times=a, pair=b), tuple(ranks(v)[:2])
    return (
        settings.weigh(*pair),
        settings(*ranks(v)),
        (lambda x, y: x - y)(*ranks(v)[-2:]),
        Own(*(1, "d")).suit,
    )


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
def enums_by_name(v, a, b):
    cards = [Own(card.rank, card.suit) for card in v.hand if card.suit]
    match cards[0]:
        case Own(rank, "c"):
            return rank
    return [Suit[card.suit].value for card in cards]


@case
def names_that_an_enum_lacks(v, a, b):
    try:
        return Suit["y"] if v.turn % 3 == 0 else Suit["x" if v.turn % 2 else max(v.hand).suit].value
    except KeyError:
        return None


@case
def the_best_of_a_set_of_strings(v, a, b):
    names = {str(card) for card in v.hand}
    return max(names, key=lambda name: name[::-1]), {"only"}.pop()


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
    return list(rows[0]), list(rows[1])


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
