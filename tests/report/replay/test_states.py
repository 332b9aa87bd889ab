import pytest

from sim.play.game import views_of
from sim.report.replay.states import states
from tests.report.replay.games import KINDS, game_of


@pytest.mark.parametrize("kind", KINDS)
def test_each_state_is_the_one_that_the_engine_shows_before_the_next_move(kind):
    run, _ = game_of(kind)
    compared = 0
    for game in range(min(run.n_games, 8)):
        moves = run.game_moves(game)
        actions = moves.action.tolist()
        views = views_of(moves, run.rules)
        for state in list(states(moves, run.n_players, 52 + run.rules.jokers))[:-1]:
            if "reshuffle" in actions[state.move : state.move + 2]:
                continue  # To the engine, a reshuffle and its draw are one step.
            if "knock" in actions[: state.move]:
                break  # So is the showdown.
            view = views[state.move + 1]
            hand = state.hands[view.seat]
            assert (hand.cards, hand.points) == (view.hand, view.points())
            assert tuple(len(hand.cards) for hand in state.hands) == view.hand_sizes
            assert tuple(hand.known for hand in state.hands) == view.known
            assert state.pile == tuple(map(str, view.discard_pile))
            assert state.melds == tuple(map(str, view.table))
            assert state.stock_size == view.stock_size
            compared += 1
    assert compared > 30


@pytest.mark.parametrize("kind", KINDS)
def test_every_card_is_somewhere_after_every_move(kind):
    run, game = game_of(kind)
    deck = 52 + run.rules.jokers
    for state in states(run.game_moves(game), run.n_players, deck):
        on_table = sum(len(meld.split()) for meld in state.melds)
        assert state.stock_size >= 0
        assert state.stock_size + len(state.pile) + on_table + sum(len(h.cards) for h in state.hands) == deck
