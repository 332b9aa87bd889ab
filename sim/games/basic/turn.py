"""A turn of Basic Rummy: draw, play, discard. Each step returns 0, or the fault in the reply."""

from sim.engine import layout as at
from sim.engine import loop
from sim.engine.bits import points_in_hand, with_seconds
from sim.engine.log import NEW_TURN, NO_CARDS, record
from sim.engine.melds import usual_meldable
from sim.engine.move_generation import hand_size, off_table_twins, seat_after
from sim.engine.piles import renew_stock
from sim.engine.planning import planned_play, solved_play
from sim.engine.solver import solve
from sim.games.basic.planner import can_empty_hand, can_play, may_go_rummy, may_meld
from sim.native.kernel import Words, kernel, routine
from sim.native.primitives import choose, count, first_bit, rarely

RUMMY_MULTIPLIER, STALEMATE = at.RULE_WORDS["rummy_multiplier"], at.RULE_WORDS["stalemate"]
VOID = 0  # the first choice of `stalemate`
OUT, RUMMY, BLOCKED, TURN_LIMIT = range(4)
SECOND_MELD, PLAYED_EARLIER, CANNOT_EMPTY_HAND = range(at.OWN_FAULT, at.OWN_FAULT - 3, -1)

#: More cards than this hold three of one rank, and so a meld.
_MOST_WITHOUT_MELD = 26


@routine
def end_game(game: Words, outcome: int) -> None:
    """Scores the game. A winner is paid the difference between each other hand and their own."""
    n_players = game[at.N_PLAYERS]
    for seat in range(n_players):
        game[at.HAND_POINTS + seat] = points_in_hand(game, seat)
    winner = game[at.SEAT] if outcome <= RUMMY else stalemate_winner(game)
    factor = choose(outcome == RUMMY, game[RUMMY_MULTIPLIER], winner >= 0)
    own = game[at.HAND_POINTS + choose(winner < 0, 0, winner)]
    total = 0
    for seat in range(n_players):
        paid = factor * (game[at.HAND_POINTS + seat] - own)
        game[at.NET_POINTS + seat] = -paid
        total += paid
    if winner >= 0:
        game[at.NET_POINTS + winner] = total
    loop.end_with(game, outcome, winner)


@kernel
def stalemate_winner(game: Words) -> int:
    if game[STALEMATE] == VOID:
        return -1
    winner, least = 0, game[at.HAND_POINTS]
    for seat in range(1, game[at.N_PLAYERS]):
        held = game[at.HAND_POINTS + seat]
        if held <= least:
            winner, least = choose(held == least, -1, seat), held
    return winner


@kernel
def go_out(game: Words) -> None:
    end_game(game, choose(may_go_rummy(game), RUMMY, OUT))


@routine
def no_meld_to_come(game: Words, off_table: int) -> bool:
    """Whether no hand is large enough to meld after a draw, or no meld is left to be had."""
    largest = 0
    for seat in range(game[at.N_PLAYERS]):
        largest = max(largest, game[at.HAND_SIZES + seat])
    cards = with_seconds(off_table, off_table_twins(game))
    return largest <= 1 + game[at.DISCARD_TO_GO_OUT] or not usual_meldable(game, cards)


@kernel
def is_blocked(game: Words) -> bool:
    off_table = game[at.DECK] & ~game[at.TABLE_CARDS]
    # One test that nearly always fails is quicker than several that often pass.
    suspect = (count(game[at.HAND]) <= 2) | (count(off_table) <= _MOST_WITHOUT_MELD)
    if rarely(choose(game[at.TABLE_OPEN], 0, suspect)):
        return no_meld_to_come(game, off_table)
    return False


@kernel.instead_of(loop.take_draw)
def draw(game: Words, take_discard: int) -> int:
    seat = game[at.SEAT]
    if take_discard:
        if rarely(not game[at.PILE_SIZE]):
            return at.PILE_IS_EMPTY
        loop.draw_from_pile(game, NEW_TURN)
    else:
        new_turn = NEW_TURN
        if rarely(not game[at.STOCK_SIZE]):
            if game[at.STOCK_OUT] == at.BLOCK:
                game[at.TURN] -= 1
                end_game(game, BLOCKED)
                return 0
            renew_stock(game)
            record(game, at.RESHUFFLED, seat, NO_CARDS | NEW_TURN)
            new_turn = 0
        loop.draw_from_stock(game, new_turn)
        if rarely(not game[at.STOCK_SIZE]) and game[at.STOCK_OUT] == at.SHUFFLE:
            renew_stock(game)
    game[at.PHASE] = at.PLAY if can_play(game) else at.DISCARD
    return 0


@kernel
def put_down(game: Words, kind: int, going_rummy: int) -> int:
    if kind == at.PUT_MELD:
        return loop.put_meld(game, choose(may_meld(game) | going_rummy, 0, SECOND_MELD))
    return loop.put_lay_off(game, 0)


@routine
def go_rummy(game: Words) -> int:
    if not may_go_rummy(game):
        return PLAYED_EARLIER
    if hand_size(game) > 1 and not can_empty_hand(game):
        return CANNOT_EMPTY_HAND
    if game[at.RESULTS] | game[at.IS_IMAGINED] and not game[at.LOG] | game[at.PAUSE_AFTER_GAME]:
        game[at.HAND_TWINS] = 0  # Only the result of this game is kept, so the melds need not be found.
        loop.hold(game, 0)
    elif rarely(game[at.DECK_TWINS]):  # A search that is cut short might not find its way again.
        solve(game, game[at.HAND], game[at.HAND_TWINS], at.MAX_MELDS, 1, 1)
    while game[at.HAND]:
        kind = planned_play(game) if rarely(game[at.DECK_TWINS]) else solved_play(game, at.MAX_MELDS)
        if kind == at.STOP:
            return discard(game, first_bit(game[at.HAND]))
        fault = put_down(game, kind, 1)
        if fault:
            return fault
    go_out(game)
    return 0


@kernel.instead_of(loop.take_play)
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


@kernel.instead_of(loop.take_discard)
def discard(game: Words, index: int) -> int:
    seat = game[at.SEAT]
    fault = loop.shed(game, index)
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
        loop.begin_turn(game, seat_after(game, seat))
    return 0
