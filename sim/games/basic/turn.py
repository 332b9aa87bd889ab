"""A turn of Basic Rummy: draw, play, discard. Each step returns 0, or the fault in the reply."""

from __future__ import annotations

from sim.cards.cards import JOKERS
from sim.engine import layout as at
from sim.engine.information_set import seat_after
from sim.engine.legal import (
    can_go_rummy,
    can_play,
    may_go_rummy,
    may_lay_off,
    may_meld,
    seat_bit,
    spare_cards,
)
from sim.engine.log import MELD_SHIFT, NEW_TURN, NO_CARDS, lay_off_key, record
from sim.engine.melds import place_joker, settle_meld
from sim.engine.piles import renew_stock
from sim.engine.table import add_meld, lay
from sim.engine.turn import begin_turn, draw_from_pile, draw_from_stock, hold, record_meld, release, shed
from sim.games.basic.ending import BLOCKED, TURN_LIMIT, end_game, go_out, is_blocked
from sim.games.basic.planner import solved_play
from sim.native.kernel import (
    Words,
    count,
    first_bit,
    kernel,
    rarely,
    routine,
)


@kernel
def draw(game: Words, take_discard: int) -> int:
    seat = game[at.SEAT]
    if take_discard:
        if rarely(not game[at.PILE_SIZE]):
            return at.PILE_IS_EMPTY
        index = draw_from_pile(game)
    else:
        new_turn = NEW_TURN
        if rarely(not game[at.STOCK_SIZE]):
            if game[at.STOCK_OUT] == at.BLOCK:
                game[at.TURN] -= 1
                end_game(game, BLOCKED)
                return 0
            record(game, at.RESHUFFLED, seat, NO_CARDS | NEW_TURN)
            renew_stock(game)
            new_turn = 0
        index = draw_from_stock(game, new_turn)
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
    record_meld(game, meld, cards, stands)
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
    seat = game[at.SEAT]
    fault = shed(game, index)
    if rarely(fault):
        return fault
    record(game, at.DISCARDED_CARD, seat, index)
    if not game[at.HAND]:
        go_out(game)
    elif is_blocked(game):
        end_game(game, BLOCKED)
    elif rarely(game[at.TURN] >= game[at.MAX_TURNS]):
        end_game(game, TURN_LIMIT)
    else:
        begin_turn(game, seat_after(game, seat))
    return 0


@kernel
def basic_step(game: Words, reply: int) -> int:
    if game[at.PHASE] == at.DRAW:
        return draw(game, reply)
    if game[at.PHASE] == at.PLAY:
        return play(game, reply)
    return discard(game, reply)
