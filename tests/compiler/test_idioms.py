"""The habits of hobby bots: cards as text, classes of their own, seeded generators and settings in dicts."""

import random

import pytest

import sim
from tests.compiler.harness import assert_same_games, assert_same_values

CASES = {}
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


@pytest.mark.parametrize("name", CASES)
def test_native_code_gives_pythons_value(name):
    assert_same_values(CASES[name], n_cases=40)


class Diarist(sim.Strategy):
    def start_game(self, view):
        self.diary, self.random = [], random.Random(view.rng.randrange(2**32))

    def discard(self, view):
        self.diary.append(f"{SUIT_NAMES[view.best_discard.suit]} were worst")
        cards = list(view.discardable)
        return cards[(self.diary.count(self.diary[0]) + self.random.randrange(2)) % len(cards)]


@pytest.mark.parametrize("cls", [Diarist])
def test_what_is_kept_on_self_lasts_for_the_game(cls):
    assert_same_games(cls(), n_games=10, rules=sim.Rules(max_turns=60))
