"""What the seat to move may do. The View offers these answers, and each turn enforces the same ones."""

from __future__ import annotations

from sim.cards.cards import JOKERS
from sim.engine import layout as at
from sim.engine.bits import lowest_card, or_else, two_in_a_run, two_other_suits
from sim.engine.melds import meldable
from sim.native.kernel import (
    Words,
    byte_field,
    choose,
    count,
    exported_kernel,
    first_bit,
    kernel,
    rarely,
)


@kernel
def may_lay_off(game: Words) -> int:
    return (game[at.LAY_OFF_NEEDS_MELD] ^ 1) | game[at.HAS_MELDED] >> game[at.SEAT] & 1


@kernel
def spare_cards(game: Words) -> int:
    """How many cards may still go to the table."""
    return count(game[at.HAND]) - game[at.DISCARD_TO_GO_OUT]


@exported_kernel
def discardable(game: Words) -> int:
    hand = game[at.HAND]
    return or_else(hand & ~choose(game[at.ALLOW_REDISCARD], 0, game[at.TAKEN]), hand)


@exported_kernel
def can_lay_off(game: Words, cards: int) -> int:
    return cards & game[at.TABLE_OPEN] & -may_lay_off(game)


@exported_kernel
def fits(game: Words, card: int) -> int:
    if rarely(game[at.HOUSE_PLAY] | card & JOKERS):
        return card & meldable(game, game[at.HAND] | card) | can_lay_off(game, card)
    # Worked out from the hand alone, so that the processor need not wait for the last player's discard.
    hand = game[at.HAND]
    return card & (two_in_a_run(hand) | two_other_suits(hand) | game[at.TABLE_OPEN])


@kernel
def lay_offs_now(game: Words) -> int:
    return choose(spare_cards(game) > 0, can_lay_off(game, game[at.HAND]), 0)


@exported_kernel
def legal_replies(game: Words, phase: int) -> int:
    """A hook: a bit for each legal reply in a phase other than PLAY. A game's own is taken as yes or no."""
    if phase == at.DISCARD:
        return discardable(game)
    return choose(phase == at.DRAW and not game[at.PILE_SIZE], 0b01, 0b11)


@exported_kernel
def can_go_rummy(game: Words) -> bool:
    """A hook, for a game with plays."""
    return False


@exported_kernel
def best_play(game: Words) -> int:
    """A hook, for a game with plays: the reply for the next play of the best turn, which it proposes."""
    return at.STOP


@exported_kernel
def propose(game: Words, cards: int, stands: int, meld: int) -> None:
    game[at.PLAY_CARDS] = cards
    game[at.PLAY_STANDS] = stands
    game[at.PLAY_MELD] = meld


@exported_kernel
def find_meld(game: Words, cards: int) -> int:
    """The number of the meld with these cards, or -1."""
    for meld in range(game[at.N_MELDS]):
        if game[at.MELD_CARDS + meld] == cards:
            return meld
    return -1


@kernel
def propose_lay_off(game: Words, cards: int) -> int:
    """Proposes the first of these cards, each of which fits somewhere, on a run if one takes it."""
    propose(game, lowest_card(cards), 0, byte_field(game, at.TAKER)[first_bit(cards)])
    return at.PUT_LAY_OFF
