import random

import numpy as np
import pytest

import sim
from sim import Card, CardSet, position
from strategies import Expert, Search
from strategies.search import DRAWS_PER_TURN, ROLLOUTS
from tests.frames import assert_frame_equal
from tests.stacked import Game

DECK = [Card.of(rank, suit) for suit in "cdhs" for rank in range(1, 14)]


def play_turn(strategy, game):
    """Plays one turn and returns its choices."""
    methods = {"draw": strategy.take_discard, "play": strategy.play, "discard": strategy.discard}
    seat, choices = game.seat, []
    while game.seat == seat and game.outcome is None:
        choices.append(methods[game.phase](game.view()))
        game.step(choices[-1])
    return tuple(choices)


def test_its_choices_do_not_depend_on_the_hidden_cards():
    chance = random.Random(1)
    departures = 0
    for _ in range(12):
        deck = chance.sample(DECK, 52)
        hidden = [*range(1, 20, 2), *range(22, 52)]  # All but its hand, the upcard and its draw.
        choices, opponents = set(), set()
        for _ in range(3):
            for place, card in zip(hidden, chance.sample([deck[place] for place in hidden], 40), strict=True):
                deck[place] = card
            game = Game(deck=deck)
            opponents.add(game.hands[1])
            choices.add(play_turn(Search(budget=16), game))
        assert (len(opponents), len(choices)) == (3, 1)
        departures += choices != {play_turn(Expert(), Game(deck=deck))}
    assert departures >= 3  # So the roll-outs did decide.


def test_without_a_budget_it_is_expert():
    search, expert = (
        sim.simulate({"a": a, "b": "hoarder"}, 200, seed=1, n_jobs=1) for a in (Search(budget=0), Expert())
    )
    assert_frame_equal(search.moves, expert.moves)


def test_it_finds_the_safe_discard_that_expert_misses():
    # The next player is known to hold Kd Kh alone, so Kc lets them out. Expert only counts its own pair.
    view = position(
        "Kc 7d 7h", ["2s 3s 4s", "9c Tc Jc"], known={1: "Kd Kh"}, hand_sizes={1: 2}, has_played=[True, True]
    )
    assert Expert().discard(view) == Card("Kc")
    assert Search().discard(view) in CardSet("7d 7h")


def test_imagined_draws_make_the_odds_between_equals_even():
    views = []
    for seed in range(150):
        game = Game(seed=seed)
        while game.outcome is None and game.turn < 11 + seed % 2:
            play_turn(Expert(), game)
        if game.outcome is None:
            views.append(game.view())

    def win_rate(draws):
        values = [ROLLOUTS.value(view, Expert().take_discard(view), 30, 1, draws) for view in views]
        return np.mean([value.win_rate for value in values])

    assert win_rate(0) > 0.7
    assert 0.45 < win_rate(DRAWS_PER_TURN * 5) < 0.6


def test_imagined_draws_leave_known_cards_in_the_hand():
    view = position("Kc 7d", known={1: "Kd Kh"}, hand_sizes={1: 3}, has_played=[True, True])
    assert ROLLOUTS.value(view, Card("Kc"), 200, 1, draws=30).win_rate == 0
    with pytest.raises(ValueError, match="draws from 0 to"):
        ROLLOUTS.value(view, Card("Kc"), 1, 1, draws=-1)


def test_a_position_that_does_not_say_its_phase_suits_every_method():
    view = position("7h 8h 2c 2d 2s Kc", top_discard="9h")
    assert Search().take_discard(view) is True
    assert Search().discard(view) in view.hand
