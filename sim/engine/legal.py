"""What the seat to move may do. The View offers these answers, and `turn` enforces the same ones."""

from __future__ import annotations

from sim.cards.cards import JOKERS
from sim.engine import layout as at
from sim.engine.bits import down, in_runs, lowest_card, or_else, two_in_a_run, two_other_suits, up
from sim.engine.melds import X2, meldable, plain_meldable
from sim.engine.solver import solve
from sim.native.kernel import (
    Words,
    byte_field,
    choose,
    count,
    exported_kernel,
    exported_routine,
    first_bit,
    kernel,
    rarely,
    routine,
)


@kernel
def seat_bit(game: Words) -> int:
    return 1 << game[at.SEAT]


@kernel
def may_meld(game: Words) -> int:
    return game[at.MULTIPLE_MELDS] | (game[at.MELDED_NOW] ^ 1)


@kernel
def may_lay_off(game: Words) -> int:
    return (game[at.LAY_OFF_NEEDS_MELD] ^ 1) | game[at.HAS_MELDED] >> game[at.SEAT] & 1


@kernel
def may_go_rummy(game: Words) -> bool:
    return game[at.HAS_PLAYED] & seat_bit(game) == 0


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


@exported_routine
def can_go_rummy(game: Words) -> bool:
    """Whether at least one more play, and at most one discard, can empty the hand."""
    hand = game[at.HAND]
    if not may_go_rummy(game) or game[at.SHOWDOWN_ONLY]:
        return False
    if count(hand) == 1:
        return lay_offs_now(game) != 0
    # A card that is laid off fits a meld as it lies, or follows its neighbour or a joker.
    naturals = hand & ~JOKERS
    chained = choose(hand & game[at.TABLE_OPEN], up(naturals) | down(naturals) | game[at.TABLE_OPEN], 0)
    if not hand & JOKERS and count(hand & ~(meldable(game, hand) | chained)) > 1:
        return False
    if not game[at.HOUSE_PLAY] | hand & JOKERS | chained | in_runs(hand) & two_other_suits(hand):
        return True  # All but one card are in melds, and no two melds want the same card.
    return solve(game, hand, at.MAX_MELDS, 1, 1) != hand


@routine
def any_legal_play(game: Words) -> bool:
    hand, spare = game[at.HAND], spare_cards(game)
    # A meld that needs both jokers has four cards.
    melds = meldable(game, choose((spare == 3) & (hand & JOKERS == JOKERS), hand ^ X2, hand))
    if lay_offs_now(game) or (melds and spare >= 3 and may_meld(game)):
        return True
    return melds != 0 and can_go_rummy(game)


@kernel
def can_play(game: Words) -> bool:
    if rarely(game[at.HOUSE_PLAY]):
        return any_legal_play(game)
    hand = game[at.HAND]
    melds = plain_meldable(hand)
    if rarely(melds & -game[at.MELDED_NOW]):
        return any_legal_play(game)
    return melds | hand & game[at.TABLE_OPEN] != 0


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
