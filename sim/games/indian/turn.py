"""A turn of Indian Rummy: drop or not, draw, discard. Each step returns 0, or the fault in the reply."""

from sim.cards.cards import ACES, FIRST_JOKER, NATURALS
from sim.cards.plays import DOUBLED_SHIFT, FIRST_SHIFT
from sim.engine import bits, encoding, loop, move_generation, piles, replay
from sim.engine import layout as at
from sim.engine.encoding import (
    FIGURES_AT,
    N_CARDS,
    OBSERVATION_SIZE,
    fraction,
    usual_observation,
    write_plane,
)
from sim.engine.log import CARD_POINTS, HELD_POINTS, NEW_TURN, NO_CARDS, WIDE_MOVE, record
from sim.engine.melds import is_set
from sim.engine.move_generation import hand_twins, seat_after, usual_next_reply
from sim.engine.piles import renew_stock, take_from_stock, top_of_pile
from sim.engine.replay import next_action, usual_recorded_reply
from sim.games.indian import groups
from sim.games.indian import layout as own
from sim.native.kernel import Words, exported_routine, kernel, routine
from sim.native.primitives import choose, count, first_bit, int32s, rarely

DROP_PHASE = at.own_phase()
CUT, DROPS_OUT, DECLARES = range(at.OWN_ACTION, at.OWN_ACTION + 3)
DECLARED, DROPPED, TURN_LIMIT = range(3)
JOKER_WAS_DISCARDED, NO_DROPPING = at.OWN_FAULT, at.OWN_FAULT - 1
#: What an agent sees beside the usual: the jokers, and who has dropped.
MORE_NUMBERS = N_CARDS + at.MAX_PLAYERS


@routine.instead_of(piles.after_deal)
def cut_for_wild(game: Words, upcard: int) -> None:
    """Follows the deal. The rows that are logged already are valued again, now that the jokers are known."""
    index = first_bit(game[at.CUT]) if game[at.CUT] else take_from_stock(game)
    game[at.CUT], game[at.WILD] = 1 << index, ACES << choose(index >= FIRST_JOKER, 0, index & 15)
    n_players = game[at.N_PLAYERS]
    n_rows = choose(game[at.LOG], n_players * game[at.HAND_SIZE] + 1, 0)
    for number in range(n_rows):
        row = int32s(game[at.LOG] - 4 * WIDE_MOVE * (n_rows - number))
        row[CARD_POINTS] = bits.card_points(game, row[0] & 63)
        earlier = row[HELD_POINTS - WIDE_MOVE * n_players] if number >= n_players else 0
        row[HELD_POINTS] = (
            earlier + row[CARD_POINTS] if number + 1 < n_rows else bits.points_in_hand(game, n_players - 1)
        )
    record(game, CUT, n_players - 1, index)


@kernel
def drop_cost(game: Words, seat: int) -> int:
    return choose(game[own.HAS_DRAWN] >> seat & 1, game[own.DROPS] & 0xFFFF, game[own.DROPS] >> 16)


@routine
def settle_stakes(game: Words, outcome: int, winner: int) -> None:
    total = 0
    for seat in range(game[at.N_PLAYERS]):
        paid = 0
        if winner >= 0 and game[own.DROPPED] >> seat & 1:
            paid = drop_cost(game, seat)
        elif winner >= 0 and seat != winner:
            paid = groups.indian_deadwood(game, game[at.HANDS + seat], game[at.HANDS_TWINS + seat])
        game[at.HAND_POINTS + seat], game[at.NET_POINTS + seat], total = paid, -paid, total + paid
    if winner >= 0:
        game[at.NET_POINTS + winner] = total
    loop.end_with(game, outcome, winner)


@kernel.instead_of(move_generation.next_seat)
def next_seat_in(game: Words) -> int:
    seat = seat_after(game, game[at.SEAT])
    while game[own.DROPPED] >> seat & 1:
        seat = seat_after(game, seat)
    return seat


@kernel.instead_of(loop.first_phase)
def first_indian_phase(game: Words) -> int:
    return choose(game[own.DROPS] < 0, at.DRAW, DROP_PHASE)


@kernel
def pass_turn(game: Words) -> None:
    if rarely(game[at.TURN] >= game[at.MAX_TURNS]):
        settle_stakes(game, TURN_LIMIT, -1)
    else:
        loop.begin_turn(game, next_seat_in(game))


@routine.instead_of(loop.take_own)
def drop(game: Words, drops: int) -> int:
    if not drops:
        game[at.PHASE] = at.DRAW
        return 0
    if rarely(game[own.DROPS] < 0):  # Only a made-up position asks then.
        return NO_DROPPING
    game[own.DROPPED] |= 1 << game[at.SEAT]
    record(game, DROPS_OUT, game[at.SEAT], NO_CARDS | NEW_TURN)
    if count(game[own.DROPPED]) + 1 == game[at.N_PLAYERS]:
        settle_stakes(game, DROPPED, next_seat_in(game))
    else:
        pass_turn(game)
    return 0


@kernel
def is_barred(game: Words) -> bool:
    """Whether the top of the pile is a joker that a player discarded: only the first upcard was not."""
    return game[own.HAS_DRAWN] != 0 and groups.jokers_of(game) >> top_of_pile(game) & 1 != 0


@kernel.instead_of(move_generation.next_reply)
def next_indian_reply(game: Words, phase: int, first: int) -> int:
    reply = usual_next_reply(game, phase, first)
    return -1 if phase == at.DRAW and reply == 1 and is_barred(game) else reply


@routine.instead_of(loop.take_draw)
def indian_draw(game: Words, take_discard: int) -> int:
    if take_discard and rarely(not game[at.PILE_SIZE] or is_barred(game)):
        return choose(game[at.PILE_SIZE], JOKER_WAS_DISCARDED, at.PILE_IS_EMPTY)
    game[own.HAS_DRAWN] |= 1 << game[at.SEAT]
    if take_discard:
        loop.draw_from_pile(game, NEW_TURN)
    elif rarely(not game[at.STOCK_SIZE]):  # Only a made-up position has no stock.
        settle_stakes(game, TURN_LIMIT, -1)
        return 0
    else:
        loop.draw_from_stock(game, NEW_TURN)
        if rarely(not game[at.STOCK_SIZE]):
            renew_stock(game)
    game[at.PHASE] = at.DISCARD
    return 0


@routine.instead_of(loop.take_discard)
def indian_discard(game: Words, index: int) -> int:
    fault = loop.shed(game, index)
    if rarely(fault):
        return fault
    if game[at.IS_LENT] or groups.arrange_groups(game, game[at.HAND], hand_twins(game), 1):
        record(game, at.DISCARDED_CARD, game[at.SEAT], index)
        pass_turn(game)
    else:
        record(game, DECLARES, game[at.SEAT], index)
        lay_groups(game)
        settle_stakes(game, DECLARED, game[at.SEAT])
    return 0


@kernel
def lay_group(game: Words, group: int, wilds: int, size: int) -> None:
    """Puts down a group of natural cards, with these wild cards and then jokers to make it `size` long."""
    cards, twins, stands = bits.rolled(group | wilds), 0, 0
    for _ in range(size - count(cards)):
        free = (game[at.HAND] & ~cards | hand_twins(game) & ~twins) & groups.jokers_of(game)
        cards, twins = cards | bits.lowest_card(free), twins | cards & bits.lowest_card(free)
    if count(group) == 1 or not is_set(bits.rolled(group)):
        first = first_bit(group | wilds)
        stands = 1 + (first & 48) + min(first & 15, 14 - size) << FIRST_SHIFT
    doubled = twins & NATURALS
    if doubled:
        spread = doubled >> (first_bit(doubled) & 15)
        suits = (spread | spread >> 15 | spread >> 30 | spread >> 45) & 15
        stands |= ((first_bit(doubled) & 15) << 4 | suits) << DOUBLED_SHIFT
    loop.release_one(game, doubled)
    loop.meld_from_hand(game, bits.with_seconds(cards, twins), stands)
    game[at.TABLE_OPEN] = 0


@routine
def lay_groups(game: Words) -> None:
    """Puts down BEST_GROUPS, the pure sequence first. The jokers that are over lengthen another sequence."""
    spare, pure = game[own.JOKERS_HELD], -1
    for number in range(game[own.N_BEST]):
        group = game[own.BEST_GROUPS + number]
        spare -= length_of(group) - count(group)
        if pure < 0 and not is_set(bits.rolled(group)) and not groups.purity_lacks(game, group):
            pure, span, wilds = number, groups.span_from(group), game[own.WILDS_HELD]
            wilds &= choose(count(span) == 2, span << 1 | span >> 1, span)
            lay_group(game, group, bits.lowest_card(wilds), length_of(group))
    for number in range(game[own.N_BEST]):
        group = game[own.BEST_GROUPS + number]
        if number != pure:
            more = choose(
                count(group) > 1 and is_set(bits.rolled(group)), 0, min(spare, 12 - length_of(group))
            )
            lay_group(game, group, 0, length_of(group) + more)
            spare -= more


@exported_routine
def show_groups(game: Words) -> None:
    """Lays down the hand of a copy of a View, in its best arrangement."""
    groups.arrange_groups(game, game[at.HAND], hand_twins(game), 1 << 30)
    lay_groups(game)


@kernel
def length_of(group: int) -> int:
    return max(count(group) if is_set(bits.rolled(group)) else count(groups.span_from(group)), 3)


# The other hooks


@kernel.instead_of(replay.is_from_stock)
def is_cut(game: Words, action: int) -> bool:
    return action == CUT


@kernel.instead_of(replay.recorded_reply)
def recorded_drop(game: Words, log: Words) -> int:
    return next_action(log) == DROPS_OUT if game[at.PHASE] == DROP_PHASE else usual_recorded_reply(game, log)


@routine.instead_of(encoding.observe)
def observe_indian(game: Words, phase: int, start: int) -> None:
    usual_observation(game, phase, start)
    figures, more, seat = int32s(start + FIGURES_AT), start + 4 * OBSERVATION_SIZE, game[at.SEAT]
    figures[4] = fraction(game[own.HAS_DRAWN] >> seat & 1, 0)
    figures[9] = fraction(groups.distance_of(game, game[at.HAND], hand_twins(game)), 4)
    write_plane(more, 0, groups.jokers_of(game) & game[at.DECK], 0)
    for place in range(at.MAX_PLAYERS):
        int32s(more)[N_CARDS + place] = fraction((place < game[at.N_PLAYERS]) & game[own.DROPPED] >> seat, 0)
        seat = seat_after(game, seat)
