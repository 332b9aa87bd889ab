import random

from pandas.testing import assert_frame_equal

import sim
from sim import Card, CardSet, position
from sim.strategy.game import Game
from strategies import Expert, Search

DECK = [Card.of(rank, suit) for suit in "cdhs" for rank in range(1, 14)]


def first_turn(strategy, game):
    """Plays seat 0's turn and returns its choices."""
    methods = {"draw": strategy.take_discard, "play": strategy.play, "discard": strategy.discard}
    choices = []
    while game.seat == 0 and game.outcome is None:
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
            choices.add(first_turn(Search(budget=16), game))
        assert (len(opponents), len(choices)) == (3, 1)
        departures += choices != {first_turn(Expert(), Game(deck=deck))}
    assert departures >= 3  # So the roll-outs did decide.


def test_without_a_budget_it_is_expert():
    search, expert = (
        sim.simulate({"a": a, "b": "hoarder"}, 200, seed=1, n_jobs=1) for a in (Search(budget=0), Expert())
    )
    assert_frame_equal(search.moves, expert.moves)


def test_it_keeps_the_card_that_the_opponent_needs_to_go_out():
    view = position(
        "Kc 7d 7h 4s",
        known={1: "Kd Kh"},
        hand_sizes={1: 2},
        has_played=[True, True],
        phase="discard",
    )
    assert Search().discard(view) in CardSet("7d 7h 4s")
