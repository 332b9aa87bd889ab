"""The parts of a turn that all games share."""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.information_set import look_from, seat_after
from sim.engine.legal import discardable
from sim.engine.log import MELD_SHIFT, NEW_TURN, lay_off_key, meld_key, record
from sim.engine.piles import put_on_pile, take_from_pile, take_peeked
from sim.engine.table import add_meld, lay
from sim.native.kernel import Words, choose, count, first_bit, kernel, rarely


@kernel
def hold(game: Words, hand: int) -> None:
    seat = game[at.SEAT]
    game[at.HAND] = hand
    game[at.HANDS + seat] = hand
    game[at.HAND_SIZES + seat] = count(hand)


@kernel
def release(game: Words, cards: int) -> None:
    hand = game[at.HAND] ^ cards
    game[at.KNOWN + game[at.SEAT]] &= hand
    hold(game, hand)


@kernel
def begin_turn(game: Words, seat: int) -> None:
    game[at.HAS_PLAYED] |= game[at.PLAYED_NOW]
    game[at.PLAYED_NOW] = game[at.MELDED_NOW] = game[at.TAKEN] = 0
    game[at.TURN] += 1
    game[at.PHASE] = at.DRAW
    look_from(game, seat)


@kernel
def draw_from_pile(game: Words) -> None:
    index = take_from_pile(game)
    game[at.TAKEN] = 1 << index
    game[at.KNOWN + game[at.SEAT]] |= 1 << index
    hold(game, game[at.HAND] | 1 << index)
    record(game, at.DREW_DISCARD, game[at.SEAT], index | NEW_TURN)


@kernel
def draw_from_stock(game: Words, new_turn: int) -> None:
    """`new_turn` is NEW_TURN, unless the turn already has a row."""
    seat = game[at.SEAT]
    index = take_peeked(game)
    game[at.HELD_POOL + seat] |= game[at.STOCK_POOL]
    hold(game, game[at.HAND] | 1 << index)
    record(game, at.DREW_STOCK, seat, index | new_turn)


@kernel
def meld_from_hand(game: Words, cards: int, stands: int) -> None:
    meld = add_meld(game, cards, stands)
    release(game, cards)
    if game[at.LOG]:
        record(game, at.MELDED, game[at.SEAT], meld_key(cards, stands) | (meld + 1) << MELD_SHIFT)


@kernel
def lay_off_from_hand(game: Words, meld: int, card: int, stands: int) -> None:
    lay(game, meld, card, stands)
    release(game, card)
    key = lay_off_key(card, stands) if rarely(stands) else first_bit(card)
    record(game, at.LAID_OFF, game[at.SEAT], key | (meld + 1) << MELD_SHIFT)


@kernel
def shed(game: Words, index: int) -> int:
    """Moves a card from the hand to the pile. Returns 0, or the fault if that is not allowed."""
    card, seat = 1 << index, game[at.SEAT]
    if rarely(not card & discardable(game)):
        return choose(card & game[at.HAND], at.JUST_TAKEN, at.NOT_IN_HAND)
    release(game, card)
    game[at.DISCARDED + seat] |= card
    put_on_pile(game, index)
    return 0


@kernel
def greet_next(game: Words) -> None:
    """Moves on from one seat's `start_game` to the next seat's, or to the first turn."""
    seat = seat_after(game, game[at.SEAT])
    if seat:
        look_from(game, seat)
    else:
        begin_turn(game, 0)
