"""A turn: draw, play, discard. Each step checks the reply, and returns 0 or the fault that it found."""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.ending import end_game, go_out, is_blocked
from sim.engine.legal import (
    can_go_rummy,
    can_play,
    discardable,
    may_go_rummy,
    may_lay_off,
    may_meld,
    seat_bit,
    spare_cards,
)
from sim.engine.log import MELD_SHIFT, NEW_TURN, NO_CARDS, lay_off_key, meld_key, record
from sim.engine.melds import place_joker, settle_meld
from sim.engine.native.kernel import (
    Words,
    choose,
    count,
    exported_routine,
    first_bit,
    kernel,
    rarely,
    routine,
)
from sim.engine.piles import put_on_pile, renew_stock, take_from_pile, take_from_stock
from sim.engine.planner import solved_play
from sim.engine.sight import look_from, seat_after
from sim.engine.table import add_meld, lay
from sim.game.cards import JOKERS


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
def draw(game: Words, take_discard: int) -> int:
    seat = game[at.SEAT]
    if take_discard:
        if rarely(not game[at.PILE_SIZE]):
            return at.PILE_IS_EMPTY
        index = take_from_pile(game)
        game[at.TAKEN] = 1 << index
        game[at.KNOWN + seat] |= 1 << index
        record(game, at.DREW_DISCARD, seat, index | NEW_TURN)
    else:
        new_turn = NEW_TURN
        if rarely(not game[at.STOCK_SIZE]):
            if game[at.STOCK_OUT] == at.BLOCK:
                game[at.TURN] -= 1
                end_game(game, at.BLOCKED)
                return 0
            record(game, at.RESHUFFLED, seat, NO_CARDS | NEW_TURN)
            renew_stock(game)
            new_turn = 0
        index = take_from_stock(game)
        game[at.HELD_POOL + seat] |= game[at.STOCK_POOL]
        record(game, at.DREW_STOCK, seat, index | new_turn)
        if rarely(not game[at.STOCK_SIZE]) and game[at.STOCK_OUT] == at.SHUFFLE:
            renew_stock(game)
    hold(game, game[at.HAND] | 1 << index)
    game[at.PHASE] = at.PLAY if can_play(game) else at.DISCARD
    return 0


@kernel
def put_meld(game: Words, going_rummy: int) -> int:
    cards = game[at.PLAY_CARDS]
    if cards & ~game[at.HAND]:
        return at.NOT_IN_HAND
    stands = settle_meld(game, cards, game[at.PLAY_STANDS])
    if stands < 0:
        return at.NOT_A_MELD
    if not may_meld(game) | going_rummy:
        return at.SECOND_MELD
    if count(cards) > spare_cards(game):
        return at.MUST_KEEP_A_CARD
    meld = add_meld(game, cards, stands)
    game[at.HAS_MELDED] |= seat_bit(game)
    game[at.MELDED_NOW] = 1
    if game[at.LOG]:
        record(game, at.MELDED, game[at.SEAT], meld_key(cards, stands) | (meld + 1) << MELD_SHIFT)
    return 0


@kernel
def put_lay_off(game: Words) -> int:
    card, meld = game[at.PLAY_CARDS], game[at.PLAY_MELD]
    if not card & game[at.HAND]:
        return at.NOT_IN_HAND
    if not 0 <= meld < game[at.N_MELDS]:
        return at.NO_SUCH_MELD
    if not may_lay_off(game):
        return at.NO_MELD_YET
    if not card & game[at.MELD_OPEN + meld]:
        return at.DOES_NOT_FIT
    stands = place_joker(game, meld, card, game[at.PLAY_STANDS]) if rarely(card & JOKERS) else 0
    if stands < 0:
        return at.DOES_NOT_FIT
    if not spare_cards(game):
        return at.MUST_KEEP_A_CARD
    lay(game, meld, card, stands)
    key = lay_off_key(card, stands) if rarely(stands) else first_bit(card)
    record(game, at.LAID_OFF, game[at.SEAT], key | (meld + 1) << MELD_SHIFT)
    return 0


@kernel
def put_down(game: Words, kind: int, going_rummy: int) -> int:
    fault = put_meld(game, going_rummy) if kind == at.PUT_MELD else put_lay_off(game)
    if not fault:
        release(game, game[at.PLAY_CARDS])
        game[at.PLAYED_NOW] = seat_bit(game)
    return fault


@routine
def go_rummy(game: Words) -> int:
    if not may_go_rummy(game):
        return at.PLAYED_EARLIER
    if count(game[at.HAND]) > 1 and not can_go_rummy(game):
        return at.CANNOT_EMPTY_HAND
    while game[at.HAND]:
        kind = solved_play(game, at.MAX_MELDS)
        if kind == at.STOP:
            return discard(game, first_bit(game[at.HAND]))
        fault = put_down(game, kind, 1)
        if fault:
            return fault
    go_out(game)
    return 0


@kernel
def play(game: Words, kind: int) -> int:
    if kind == at.STOP:
        game[at.PHASE] = at.DISCARD
        return 0
    if rarely(kind == at.DECLARE_RUMMY):
        return go_rummy(game)
    fault = put_down(game, kind, 0)
    if fault:
        return fault
    if not game[at.HAND]:
        go_out(game)
    elif not can_play(game):
        game[at.PHASE] = at.DISCARD
    return 0


@kernel
def discard(game: Words, index: int) -> int:
    card, seat = 1 << index, game[at.SEAT]
    if rarely(not card & discardable(game)):
        return choose(card & game[at.HAND], at.JUST_TAKEN, at.NOT_IN_HAND)
    release(game, card)
    game[at.DISCARDED + seat] |= card
    put_on_pile(game, index)
    record(game, at.DISCARDED_CARD, seat, index)
    if not game[at.HAND]:
        go_out(game)
    elif is_blocked(game):
        end_game(game, at.BLOCKED)
    elif rarely(game[at.TURN] >= game[at.MAX_TURNS]):
        end_game(game, at.TURN_LIMIT)
    else:
        begin_turn(game, seat_after(game, seat))
    return 0


@kernel
def greet_next(game: Words) -> None:
    """Moves on from one seat's `start_game` to the next seat's, or to the first turn."""
    seat = seat_after(game, game[at.SEAT])
    if seat:
        look_from(game, seat)
    else:
        begin_turn(game, 0)


@exported_routine
def step(game: Words, reply: int) -> int:
    """Takes the reply that the phase waits for."""
    phase = game[at.PHASE]
    if phase == at.DRAW:
        return draw(game, reply)
    if phase == at.PLAY:
        return play(game, reply)
    if phase == at.DISCARD:
        return discard(game, reply)
    greet_next(game)
    return 0
