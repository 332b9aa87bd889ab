"""The melds on the table, and the index of what they accept."""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.bits import or_else
from sim.engine.melds import accepted_by, is_set, settle_meld
from sim.native.kernel import (
    Words,
    byte_field,
    choose,
    exported_routine,
    first_bit,
    kernel,
    last_bit,
    rarely,
    routine,
)

_NO_CARD = 1 << 15  # A bit between two suits, whose byte of TAKER is free to be written.


@kernel
def index_meld(game: Words, meld: int) -> int:
    """Notes what a meld accepts. Returns the cards that it is now the taker of."""
    accepted = game[at.MELD_OPEN + meld]
    for_run = choose(is_set(game[at.MELD_CARDS + meld]), 0, accepted)
    game[at.TABLE_OPEN] = (game[at.TABLE_OPEN] | accepted) & ~game[at.TABLE_CARDS]
    game[at.RUN_OPEN] |= for_run
    return for_run | accepted & ~game[at.RUN_OPEN]


@routine
def index_table(game: Words) -> None:
    """With jokers a meld can fill up and shut out cards that it accepted, so all is worked out anew."""
    game[at.TABLE_OPEN] = game[at.RUN_OPEN] = 0
    for meld in range(game[at.N_MELDS]):
        cards = index_meld(game, meld)
        while cards:
            byte_field(game, at.TAKER)[first_bit(cards)] = meld
            cards &= cards - 1


@kernel
def lay(game: Words, meld: int, cards: int, stands: int) -> None:
    """Adds cards to a meld on the table, which may be a new and empty one."""
    whole, stands = game[at.MELD_CARDS + meld] | cards, game[at.MELD_STANDS + meld] | stands
    game[at.MELD_CARDS + meld] = whole
    game[at.MELD_STANDS + meld] = stands
    game[at.MELD_OPEN + meld] = accepted_by(game, whole, stands)
    game[at.TABLE_CARDS] |= cards
    if rarely(game[at.EXOTIC]):
        index_table(game)
    else:
        ends = or_else(index_meld(game, meld), _NO_CARD)  # Two cards at most.
        byte_field(game, at.TAKER)[first_bit(ends)] = byte_field(game, at.TAKER)[last_bit(ends)] = meld


@kernel
def add_meld(game: Words, cards: int, stands: int) -> int:
    meld = game[at.N_MELDS]
    game[at.N_MELDS] = meld + 1
    game[at.MELD_CARDS + meld] = game[at.MELD_STANDS + meld] = 0
    lay(game, meld, cards, stands)
    return meld


@exported_routine
def set_out_meld(game: Words, cards: int, stands: int) -> int:
    """Puts a meld on the table of a made-up position."""
    stands = settle_meld(game, cards, stands)
    return at.NOT_A_MELD if stands < 0 else add_meld(game, cards, stands)
