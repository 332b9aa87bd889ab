import itertools

import pytest

from sim import CardSet, Meld
from tests.report.replay.games import KINDS, game_of


def states_of(run, game):
    """Each row from the upcard on, with the hands and the table just after it."""
    replay = run.replay(game)
    after = replay._steps.after
    return [(row, after[row.Index].hands, after[row.Index].view()) for row in replay._rows]


@pytest.mark.parametrize("kind", KINDS)
def test_each_row_moves_its_own_cards_and_no_others(kind):
    """The engine takes several rows in one step when it reshuffles, goes rummy or shows down."""
    run, special = game_of(kind)
    compared = 0
    for game in {special, *range(min(run.n_games, 4))}:
        for (_, hands, before), (row, hands_after, after) in itertools.pairwise(states_of(run, game)):
            cards = Meld(row.cards if isinstance(row.cards, str) else ()).cards
            hands, pile = list(hands), before.discard_pile
            if row.action.startswith("draw"):
                hands[row.seat] |= cards
                pile = pile[:-1] if row.action == "draw_discard" else pile
            elif row.action == "reshuffle":
                pile = tuple(cards)
            elif row.action != "pass":
                hands[row.seat] -= cards
                pile += tuple(cards) * (row.action in ("discard", "knock"))
            assert (list(hands_after), after.discard_pile) == (hands, pile)
            assert len(hands[row.seat]) == row.held
            taken = cards if row.action == "draw_discard" else CardSet()
            assert after.known[row.seat] == (before.known[row.seat] | taken) & hands[row.seat]
            if row.action in ("meld", "lay_off"):
                assert cards <= after.table[row.meld].cards
            places = [*hands, pile, *after.table]
            assert 0 <= after.stock_size == 52 + run.rules.jokers - sum(map(len, places))
            compared += 1
    assert compared > 15
