"""A turn of Gin: draw, discard, perhaps knock. Each step returns 0, or the fault in the reply."""

from sim.cards.cards import ACES
from sim.engine import batch, encoding, loop, piles, replay
from sim.engine import layout as at
from sim.engine.bits import card_points
from sim.engine.determinization import own_moment, yet_to_meld
from sim.engine.encoding import FIGURES_AT, fraction, usual_observation
from sim.engine.log import NEW_TURN, record
from sim.engine.loop import begin_turn, draw_from_pile, draw_from_stock, shed
from sim.engine.move_generation import look_from, seat_after
from sim.engine.piles import top_of_pile
from sim.engine.replay import next_action, usual_recorded_reply
from sim.engine.solver import points_left, unmatched
from sim.games.gin.showdown import TURN_LIMIT, WALL, end_void, show_down
from sim.native.kernel import Words, exported_kernel, kernel, routine
from sim.native.primitives import choose, count, int32s, rarely
from sim.rules.options import NOT_A_NUMBER

KNOCK_RULE = at.RULE_WORDS["knock_limit"]  # the limit, or NOT_A_NUMBER if the upcard sets it
KNOCKS_BELOW = at.own_visible_words(1)  # one more than this game's limit, so that in other games it is -1
OFFERS = at.own_visible_words(1)  # the seats that are yet to answer the offer of the upcard
KNOCK_PHASE = at.own_phase()
PASSED, KNOCKED = at.OWN_ACTION, at.OWN_ACTION + 1
TOO_MUCH_DEADWOOD = at.OWN_FAULT
#: The game stops when the stock is down to this many cards.
_WALL_SIZE = 2
#: In a table of decisions, the code of a draw that declines the opening offer.
_PASS = 2


@exported_kernel.instead_of(piles.after_deal)
def offer_upcard(game: Words, upcard: int) -> None:
    """Follows the deal. In Oklahoma Gin the upcard sets the knock limit."""
    by_upcard = choose(1 << upcard & ACES, 0, card_points(game, upcard))
    game[KNOCKS_BELOW] = 1 + choose(game[KNOCK_RULE] == NOT_A_NUMBER, by_upcard, game[KNOCK_RULE])
    game[OFFERS] = game[at.N_PLAYERS]


@routine.instead_of(loop.take_draw)
def gin_draw(game: Words, take_discard: int) -> int:
    if rarely(choose(take_discard, not game[at.PILE_SIZE], 0)):
        return at.PILE_IS_EMPTY
    if game[OFFERS] and not take_discard:
        game[OFFERS] -= 1
        record(game, PASSED, game[at.SEAT], top_of_pile(game))
        look_from(game, seat_after(game, game[at.SEAT]))
        if game[OFFERS]:
            return 0
    game[OFFERS] = 0
    if take_discard:
        draw_from_pile(game, NEW_TURN)
    elif rarely(not game[at.STOCK_SIZE]):  # Only a made-up position has no stock.
        end_void(game, WALL)
        return 0
    else:
        draw_from_stock(game, NEW_TURN)
    game[at.PHASE] = at.DISCARD
    return 0


@kernel
def may_knock(game: Words) -> bool:
    return points_left(game, game[at.HAND], 0) < game[KNOCKS_BELOW]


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


@routine.instead_of(loop.take_discard)
def gin_discard(game: Words, index: int) -> int:
    """The discard is recorded once it is known whether it is a knock."""
    fault = shed(game, index)
    if rarely(fault):
        return fault
    if may_knock(game):
        game[at.PHASE] = KNOCK_PHASE
    else:
        end_gin_turn(game, index)
    return 0


@routine.instead_of(loop.take_own)
def knock(game: Words, knocks: int) -> int:
    if not knocks:
        end_gin_turn(game, top_of_pile(game))
        return 0
    if rarely(not may_knock(game)):  # Only a made-up position asks then.
        return TOO_MUCH_DEADWOOD
    record(game, KNOCKED, game[at.SEAT], top_of_pile(game))
    show_down(game)
    return 0


# The other hooks


@kernel.instead_of(batch.deal_passes)
def gin_deal_passes(game: Words) -> bool:
    return game[at.WINNER] >= 0


@kernel.instead_of(replay.recorded_reply)
def recorded_gin_reply(game: Words, log: Words) -> int:
    return next_action(log) == KNOCKED if game[at.PHASE] == KNOCK_PHASE else usual_recorded_reply(game, log)


@kernel.instead_of(replay.reply_code)
def gin_reply_code(game: Words, reply: int) -> int:
    return choose(game[OFFERS] > 0 and not reply, _PASS, reply)


@kernel.instead_of(encoding.observe)
def observe_gin(game: Words, phase: int, start: int) -> None:
    usual_observation(game, phase, start)
    figures = int32s(start + FIGURES_AT)
    figures[4], figures[9] = fraction(game[OFFERS], 0), fraction(game[KNOCKS_BELOW] - 1, 4)


@kernel.instead_of(yet_to_meld)
def loose_cards(game: Words) -> int:
    """Less any card just drawn, and four times over, since no table tells of the seat's progress as well."""
    return 4 * max(count(unmatched(game, game[at.HAND], 0)) - (game[at.PHASE] == at.DISCARD), 0)


@kernel.instead_of(own_moment)
def knock_limit(game: Words) -> int:
    return game[KNOCKS_BELOW] - 1
