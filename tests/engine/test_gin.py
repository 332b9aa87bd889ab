"""Situations of Gin, set up card by card."""

import random

import pytest

import sim
from sim import Card, InputError, Rules
from tests.referee.gin import least_deadwood
from tests.referee.melds import deck, points
from tests.runs.support import random_card_points
from tests.stacked import Game

KNOCKER = "4h 5h 6h 9c 9d 9s Jc Qc Kc"  # and one more card
JUNK = "Ac 3c 5c 2d 4d 6d Qd As 3s Ks"


def dealt(first, second, then, **options):
    """A game in which the seats hold these cards, and `then` is the upcard and the top of the stock."""
    cards = [card for pair in zip(first.split(), second.split(), strict=True) for card in pair]
    return Game(2, Rules(game="gin", **options), deck=cards + then.split())


def knocked(first, second, **options):
    game = dealt(first, second, "Td Th", **options)
    for choice in (False, False, Card("Th"), True):
        game.step(choice)
    return game


def test_the_upcard_is_offered_to_each_seat_and_then_seat_0_draws_unasked():
    game = dealt(KNOCKER + " 8d", JUNK, "Td Th")
    for seat in (0, 1):
        assert (game.seat, game.phase, game.turn, game.view().opening) == (seat, "draw", 1, True)
        game.step(False)
    assert (game.seat, game.phase, game.turn, game.view().opening) == (0, "discard", 1, False)
    assert "Th" in game.hands[0] and game.view().top_discard == Card("Td")


def test_the_dealer_may_take_the_upcard_but_not_put_it_back():
    game = dealt(KNOCKER + " 8d", JUNK, "Td")
    game.step(False)
    game.step(True)
    with pytest.raises(InputError, match="may not be discarded in the same turn"):
        game.step(Card("Td"))
    game.step(Card("Ks"))
    assert (game.seat, game.phase, game.turn, game.view().opening) == (0, "draw", 2, False)


@pytest.mark.parametrize(
    ("last", "defender", "outcome", "net"),
    [
        ("8d", JUNK, "knock", 37),
        ("7h", JUNK, "gin", 70),
        ("8d", "2c 3c 4c 2s 3s 4s 7h 8h 3h 9h", "undercut", -33),  # Lay-offs chain.
        ("8d", "2c 3c 4c 2s 3s 4s 2d 3d 4d 8s", "undercut", -25),  # A tie.
        ("7h", "2c 3c 4c 2s 3s 4s 2d 3d 4d 8h", "gin", 33),  # No lay-off on gin.
        ("7h", "2c 3c 4c 2s 3s 4s 2d 3d 4d 5d", "gin", 25),  # Gin cannot be undercut.
    ],
)
def test_the_score(last, defender, outcome, net):
    game = knocked(f"{KNOCKER} {last}", defender)
    assert (game.outcome, game.net_points) == (outcome, (net, -net))


def test_of_equal_melds_the_knocker_shows_those_that_take_the_fewest_lay_offs():
    game = knocked("5c 6c 7c 5d 6d 7d 5h 6h 7h Ac", "8c 8d 4h Kc Kd Qs Js 2s 2d 9h")
    assert all(meld.is_set for meld in game.view().table)


@pytest.mark.parametrize(
    ("upcard", "limit", "phase"),
    [("Td", 10, "knock"), ("8s", 8, "knock"), ("7s", 7, "draw"), ("Ah", 0, "draw")],
)
def test_in_oklahoma_the_upcard_sets_the_limit(upcard, limit, phase):
    game = dealt(KNOCKER + " 8d", JUNK, f"{upcard} Th", knock_limit="upcard")
    for choice in (False, False, Card("Th")):
        game.step(choice)
    assert (game.view().knock_limit, game.phase) == (limit, phase)


@pytest.mark.parametrize(("knocks", "outcome"), [(True, "knock"), (False, "wall")])
def test_the_last_discard_may_be_a_knock(knocks, outcome):
    game = dealt(KNOCKER + " 2h", JUNK, "Td")
    game.step(False)
    while game.phase != "over":
        before = game.hands[game.seat] if game.turn > 1 else sim.CardSet(KNOCKER + " 2h")
        game.step(False)
        game.step(*(game.hands[game.seat] - before))
        if game.phase == "knock":
            game.step(knocks and game.view().stock_size == 2)
    assert (game.outcome, game.turn) == (outcome, 29)


def test_the_best_discard_is_the_highest_of_those_that_leave_the_least():
    rng = random.Random(1)
    for _ in range(80):
        rules = Rules(game="gin", aces=rng.choice(["low", "wrap"]), card_points=random_card_points(rng))
        ranks = rng.sample("A23456789TJQK", 13) if rng.random() < 0.3 else "A2345K"
        hand = rng.sample([card for card in deck(rules) if card[0] in ranks], 11)
        best = min(
            hand[1:],
            key=lambda card: (
                least_deadwood(set(hand) - {card}, rules),
                -points([card], rules),
                -Card(card)._order(),
            ),
        )
        assert sim.position(hand, taken=hand[0], rules=rules).best_discard == Card(best)
