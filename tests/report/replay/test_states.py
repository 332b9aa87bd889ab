import itertools

import pytest

from sim import CardSet, Meld
from sim.report.replay.page import states
from sim.runs.replay import Steps, record_of
from tests.report.replay.games import KINDS, game_of


def states_of(run, game):
    return list(states(run.game_moves(game), Steps.of(record_of(run, range(game, game + 1)))))


@pytest.mark.parametrize("kind", KINDS)
def test_each_row_moves_its_own_cards_and_no_others(kind):
    """The engine takes several rows in one step when it reshuffles, goes rummy or shows down."""
    run, special = game_of(kind)
    compared = 0
    for game in {special, *range(min(run.n_games, 8))}:
        rows, shown = list(run.game_moves(game).itertuples()), states_of(run, game)
        for before, after in itertools.pairwise(shown):
            row = rows[after.move]
            cards = Meld(after.moved).cards
            hands, pile = [hand.cards for hand in before.hands], before.pile
            if row.action.startswith("draw"):
                hands[row.seat] |= cards
                pile = pile[:-1] if row.action == "draw_discard" else pile
            elif row.action == "reshuffle":
                pile = tuple(after.moved.split())
            elif row.action != "pass":
                hands[row.seat] -= cards
                pile += (after.moved,) * (row.action in ("discard", "knock"))
            assert ([hand.cards for hand in after.hands], after.pile) == (hands, pile)
            assert len(hands[row.seat]) == row.held
            taken = cards if row.action == "draw_discard" else CardSet()
            assert after.hands[row.seat].known == (before.hands[row.seat].known | taken) & hands[row.seat]
            if row.action in ("meld", "lay_off"):
                assert cards <= Meld(after.melds[row.meld]).cards
            compared += 1
    assert compared > 30


@pytest.mark.parametrize("kind", KINDS)
def test_every_card_is_somewhere_after_every_move(kind):
    run, game = game_of(kind)
    deck = 52 + run.rules.jokers
    for state in states_of(run, game):
        on_table = sum(len(meld.split()) for meld in state.melds)
        assert state.stock_size >= 0
        assert state.stock_size + len(state.pile) + on_table + sum(len(h.cards) for h in state.hands) == deck
