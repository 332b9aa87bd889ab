"""A turn of Rummy 500: draw or dig, play, discard. Each step returns 0, or the fault in the reply."""

from sim.cards.cards import ACES
from sim.engine import encoding, log, loop, replay
from sim.engine import layout as at
from sim.engine.bits import points, points_in_hand, points_with
from sim.engine.encoding import (
    N_ACTIONS,
    N_CARDS,
    OBSERVATION_SIZE,
    fraction,
    number_of,
    usual_mask,
    usual_observation,
    usual_reply_for,
    write_plane,
)
from sim.engine.log import NEW_TURN, record
from sim.engine.melds import doubled_in, is_set, span_of
from sim.engine.move_generation import seat_after
from sim.engine.piles import pile_card
from sim.engine.replay import ROW, action_at, usual_recorded_reply
from sim.games.rummy500.planner import OWED, TOP_CARD_MUST_PLAY, best_500_play, has_a_play, next_draw
from sim.native.kernel import Words, kernel, routine
from sim.native.primitives import choose, count, int8s, int32s, rarely

PUT_DOWN = at.own_visible_words(at.MAX_PLAYERS)  # what each seat's cards on the table score
OUT, STOCK, TURN_LIMIT = range(3)
TOO_DEEP, DEEPEST_HAS_NO_PLAY, CARD_IS_OWED, NO_RUMMY = range(at.OWN_FAULT, at.OWN_FAULT - 4, -1)
#: The pile can never hold more.
DEEPEST = 2 * N_CARDS - 2
#: What an agent sees beside the usual: each card's depth in the pile, the owed card, and PUT_DOWN.
MORE_NUMBERS = 2 * N_CARDS + at.MAX_PLAYERS


@routine
def score_all(game: Words, outcome: int) -> None:
    n_players, total, winner, best = game[at.N_PLAYERS], 0, -1, -(1 << 30)
    for seat in range(n_players):
        game[at.HAND_POINTS + seat] = points_in_hand(game, seat)
        score = game[at.SCORED + seat] = game[PUT_DOWN + seat] - game[at.HAND_POINTS + seat]
        total += score
        if score >= best:
            winner, best = choose(score == best, -1, seat), score
    for seat in range(n_players):
        game[at.NET_POINTS + seat] = n_players * game[at.SCORED + seat] - total
    game[at.WINNER], game[at.OUTCOME], game[at.PHASE] = winner, outcome, at.OVER


@kernel.instead_of(log.points_played)
def score_of_play(game: Words, cards: int, stands: int, meld: int) -> int:
    """An ace counts 1 below a two, unless it makes the run 13 long."""
    score, whole = points_with(game, cards, doubled_in(cards, stands)), game[at.MELD_CARDS + meld]
    if cards & ACES and not is_set(whole):
        span = span_of(whole, game[at.MELD_STANDS + meld])
        if span & ACES << 1 and count(span) < 13:
            score += 1 - points(game, cards & ACES)
    return score


@kernel.instead_of(loop.after_play)
def count_play(game: Words, cards: int, stands: int, meld: int) -> None:
    game[OWED] = 0
    game[PUT_DOWN + game[at.SEAT]] += score_of_play(game, cards, stands, meld)


@routine.instead_of(loop.take_draw)
def draw_or_dig(game: Words, depth: int) -> int:
    if not depth:
        if rarely(not game[at.STOCK_SIZE]):  # Only a made-up position has no stock.
            score_all(game, STOCK)
            return 0
        loop.draw_from_stock(game, NEW_TURN)
    elif rarely(depth > game[at.PILE_SIZE]):
        return choose(game[at.PILE_SIZE], TOO_DEEP, at.PILE_IS_EMPTY)
    elif rarely(next_draw(game, depth, depth) != depth):
        return DEEPEST_HAS_NO_PLAY
    else:
        game[OWED] = choose(
            depth > 1 or game[TOP_CARD_MUST_PLAY], 1 << pile_card(game, game[at.PILE_SIZE] - depth), 0
        )
        for taken in range(depth):
            loop.draw_from_pile(game, choose(taken, 0, NEW_TURN))
        game[at.TAKEN] = choose(game[OWED], 0, game[at.TAKEN])
    game[at.PHASE] = at.PLAY if game[OWED] or has_a_play(game) else at.DISCARD
    return 0


@routine.instead_of(loop.take_play)
def play_500(game: Words, kind: int) -> int:
    if kind == at.STOP:
        if not game[OWED]:
            game[at.PHASE] = at.DISCARD
            return 0
        kind = best_500_play(game)
    if rarely(kind == at.DECLARE_RUMMY):
        return NO_RUMMY
    objection = choose(game[OWED] & ~game[at.PLAY_CARDS], CARD_IS_OWED, 0)
    fault = loop.put_meld(game, objection) if kind == at.PUT_MELD else loop.put_lay_off(game, objection)
    if fault:
        return fault
    if not game[at.HAND]:
        score_all(game, OUT)
    elif not has_a_play(game):
        game[at.PHASE] = at.DISCARD
    return 0


@routine.instead_of(loop.take_discard)
def discard_500(game: Words, index: int) -> int:
    fault = CARD_IS_OWED if rarely(game[OWED]) else loop.shed(game, index)
    if rarely(fault):
        return fault
    record(game, at.DISCARDED_CARD, game[at.SEAT], index)
    if not game[at.HAND] or not game[at.STOCK_SIZE] or game[at.TURN] >= game[at.MAX_TURNS]:
        score_all(game, choose(game[at.HAND], choose(game[at.STOCK_SIZE], TURN_LIMIT, STOCK), OUT))
    else:
        loop.begin_turn(game, seat_after(game, game[at.SEAT]))
    return 0


# The other hooks


@kernel.instead_of(replay.recorded_reply)
def recorded_depth(game: Words, log: Words) -> int:
    if game[at.PHASE] != at.DRAW:
        return usual_recorded_reply(game, log)
    depth = 0
    while action_at(log, log[ROW] + depth) == at.DREW_DISCARD:
        depth += 1
    return depth


@routine.instead_of(encoding.observe)
def observe_500(game: Words, phase: int, start: int) -> None:
    usual_observation(game, phase, start)
    more, size, seat = start + 4 * OBSERVATION_SIZE, game[at.PILE_SIZE], game[at.SEAT]
    write_plane(more, 0, 0, 0)
    write_plane(more, 1, choose(phase == at.OVER, 0, game[OWED]), 0)
    for place in range(size):
        int32s(more)[number_of(1 << pile_card(game, place))] = fraction(size - place, 7)
    for place in range(at.MAX_PLAYERS):
        int32s(more)[2 * N_CARDS + place] = fraction((place < game[at.N_PLAYERS]) * game[PUT_DOWN + seat], 9)
        seat = seat_after(game, seat)


@routine.instead_of(encoding.write_mask)
def mask_500(game: Words, phase: int, start: int) -> None:
    usual_mask(game, phase, start)
    depth = next_draw(game, 2, DEEPEST) if phase == at.DRAW else -1
    while depth > 0:
        int8s(start)[N_ACTIONS + depth - 2] = 1
        depth = next_draw(game, depth + 1, DEEPEST)


@kernel.instead_of(encoding.reply_for)
def reply_for_500(game: Words, action: int) -> int:
    return action - N_ACTIONS + 2 if action >= N_ACTIONS else usual_reply_for(game, action)
