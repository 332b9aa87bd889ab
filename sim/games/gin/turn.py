"""A turn of Gin: draw, discard, perhaps knock. Each step returns 0, or the fault in the reply."""

from __future__ import annotations

from sim.cards.cards import ACES
from sim.engine import layout as at
from sim.engine.deadwood import unmatched
from sim.engine.information_set import look_from, seat_after
from sim.engine.log import NEW_TURN, record
from sim.engine.piles import top_of_pile
from sim.engine.points import card_points, points
from sim.engine.turn import begin_turn, draw_from_pile, draw_from_stock, hold, shed
from sim.games.gin.showdown import TURN_LIMIT, WALL, end_void, show_down
from sim.native.kernel import Words, choose, kernel, rarely

#: The game stops when the stock is down to this many cards.
_WALL_SIZE = 2


@kernel
def offer_upcard(game: Words, upcard: int) -> None:
    """Follows the deal. In Oklahoma Gin the upcard sets the knock limit."""
    game[at.OFFERS] = game[at.N_PLAYERS]
    if game[at.KNOCK_RULE] == at.BY_UPCARD:
        game[at.KNOCK_LIMIT] = choose(1 << upcard & ACES, 0, card_points(game, upcard))


@kernel
def gin_draw(game: Words, take_discard: int) -> int:
    if rarely(choose(take_discard, not game[at.PILE_SIZE], 0)):
        return at.PILE_IS_EMPTY
    if game[at.OFFERS] and not take_discard:
        record(game, at.PASSED, game[at.SEAT], top_of_pile(game))
        look_from(game, seat_after(game, game[at.SEAT]))
        game[at.OFFERS] -= 1
        if game[at.OFFERS]:
            return 0
    game[at.OFFERS] = 0
    if take_discard:
        index = draw_from_pile(game)
    elif rarely(not game[at.STOCK_SIZE]):  # Only a made-up position has no stock.
        end_void(game, WALL)
        return 0
    else:
        index = draw_from_stock(game, NEW_TURN)
    hold(game, game[at.HAND] | 1 << index)
    game[at.PHASE] = at.DISCARD
    return 0


@kernel
def may_knock(game: Words) -> bool:
    return points(game, unmatched(game, game[at.HAND])) <= game[at.KNOCK_LIMIT]


@kernel
def end_gin_turn(game: Words, discarded: int) -> None:
    """Follows a discard without a knock."""
    record(game, at.DISCARDED_CARD, game[at.SEAT], discarded)
    if rarely(game[at.STOCK_SIZE] <= _WALL_SIZE):
        end_void(game, WALL)
    elif rarely(game[at.TURN] >= game[at.MAX_TURNS]):
        end_void(game, TURN_LIMIT)
    else:
        begin_turn(game, seat_after(game, game[at.SEAT]))


@kernel
def gin_discard(game: Words, index: int) -> int:
    """The discard is recorded once it is known whether it is a knock."""
    fault = shed(game, index)
    if rarely(fault):
        return fault
    if may_knock(game):
        game[at.PHASE] = at.KNOCK
    else:
        end_gin_turn(game, index)
    return 0


@kernel
def knock(game: Words, knocks: int) -> int:
    if not knocks:
        end_gin_turn(game, top_of_pile(game))
        return 0
    if rarely(not may_knock(game)):  # Only a made-up position asks then.
        return at.TOO_MUCH_DEADWOOD
    record(game, at.KNOCKED, game[at.SEAT], top_of_pile(game))
    show_down(game)
    return 0


@kernel
def gin_step(game: Words, reply: int) -> int:
    if game[at.PHASE] == at.DRAW:
        return gin_draw(game, reply)
    if game[at.PHASE] == at.DISCARD:
        return gin_discard(game, reply)
    if game[at.PHASE] == at.KNOCK:
        return knock(game, reply)
    return at.NO_PLAYS
