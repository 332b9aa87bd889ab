"""Spreads the packed results and moves into the columns of the tables.

`to` holds the address of each column, in the order of the names below.
"""

from sim.engine import batch
from sim.engine import layout as at
from sim.engine.log import (
    ACTION_MASK,
    ACTION_SHIFT,
    KEY_BITS,
    MELD_MASK,
    MELD_SHIFT,
    NEW_TURN_SHIFT,
    SEAT_SHIFT,
)
from sim.native.kernel import Words, exported_routine, kernel, vector_routine
from sim.native.primitives import address, choose, int8s, int16s, int32s, int64s, rarely

GAME_COLUMNS = ("outcome", "winner", "winner_seat", "points", "turns", "reshuffles", "game_in_match")
PLAYER_COLUMNS = ("seat", "strategy", "won", "points", "net_points", "hand_points")
MOVE_COLUMNS = (
    "game", "turn", "seat", "strategy", "action", "cards",
    "card_rank", "card_suit", "card_points", "meld", "held", "held_points",
    "card_rank_missing", "meld_missing",
)  # fmt: skip

# What is known of a key, in one word: its points (16 bits), its number of cards (8), its rank (8), its
# suit (8) and its code among the categories of `cards`. A missing rank, suit or code is -1.
SIZE_SHIFT, RANK_SHIFT, SUIT_SHIFT, CODE_SHIFT = 16, 24, 32, 40
_HELD = (1 << RANK_SHIFT) - 1

# Moves are spread a batch at a time, through two arrays of words that stay in the cache: the facts
# of each row's key, and its state: the hand's points and size as in a fact, the strategy, the turn, and the
# games since the batch began. After the addresses, `to` needs MOVE_WORK more words.
_BATCH = 1024
_STRATEGY_SHIFT, _TURN_SHIFT, _GAME_SHIFT = 24, 32, 48
_SEATS = len(MOVE_COLUMNS)
_FACTS = _SEATS + at.MAX_PLAYERS
_STATES = _FACTS + _BATCH
MOVE_WORK = at.MAX_PLAYERS + 2 * _BATCH


@exported_routine
def spread_results(to: Words, results: int, n_games: int, n_players: int) -> None:
    """Fills GAME_COLUMNS, then PLAYER_COLUMNS."""
    outcome, winner, winner_seat, points = int8s(to[0]), int8s(to[1]), int8s(to[2]), int32s(to[3])
    turns, reshuffles, game_in_match = int32s(to[4]), int32s(to[5]), int16s(to[6])
    seats, strategy, won = int8s(to[7]), int8s(to[8]), int8s(to[9])
    scored, net_points, hand_points = int32s(to[10]), int32s(to[11]), int32s(to[12])
    for game in range(n_games):
        row = int16s(results + 2 * game * (batch.RESULT_HEAD + batch.RESULT_SEAT * n_players))
        best = row[batch.RESULT_WINNER]
        column = batch.RESULT_HEAD + batch.RESULT_SEAT * choose(best < 0, 0, best)
        outcome[game] = row[batch.RESULT_OUTCOME]
        winner[game] = choose(best < 0, -1, row[column + batch.SEAT_STRATEGY])
        winner_seat[game] = best
        points[game] = choose(best < 0, 0, row[column + batch.SEAT_POINTS])
        turns[game] = row[batch.RESULT_TURNS]
        reshuffles[game] = row[batch.RESULT_RESHUFFLES]
        game_in_match[game] = row[batch.RESULT_GAME_IN_MATCH]
        for seat in range(n_players):
            place, column = game * n_players + seat, batch.RESULT_HEAD + batch.RESULT_SEAT * seat
            seats[place] = seat
            strategy[place] = row[column + batch.SEAT_STRATEGY]
            won[place] = seat == best
            scored[place] = row[column + batch.SEAT_POINTS]
            net_points[place] = row[column + batch.SEAT_NET_POINTS]
            hand_points[place] = row[column + batch.SEAT_HAND_POINTS]


@vector_routine
def field_of_moves(column: int, moves: int, n: int, shift: int, mask: int) -> None:
    for row in range(n):
        int8s(column)[row] = int32s(moves)[row] >> shift & mask


@vector_routine
def meld_of_moves(column: int, moves: int, n: int) -> None:
    for row in range(n):
        int16s(column)[row] = (int32s(moves)[row] >> MELD_SHIFT & MELD_MASK) - 1


@vector_routine
def byte_to_int16(column: int, words: int, n: int, shift: int) -> None:
    """Moving the byte to the top of the word and back keeps its sign."""
    for row in range(n):
        int16s(column)[row] = int64s(words)[row] << 56 - shift >> 56


@vector_routine
def mark_missing(mask: int, column: int, n: int) -> None:
    for row in range(n):
        int8s(mask)[row] = int16s(column)[row] < 0


@vector_routine
def field_to_int8(column: int, words: int, n: int, shift: int) -> None:
    for row in range(n):
        int8s(column)[row] = int64s(words)[row] >> shift


@vector_routine
def field_to_int16(column: int, words: int, n: int, shift: int) -> None:
    for row in range(n):
        int16s(column)[row] = int64s(words)[row] >> shift


@vector_routine
def field_to_int32(column: int, words: int, n: int, shift: int, mask: int, offset: int) -> None:
    for row in range(n):
        int32s(column)[row] = (int64s(words)[row] >> shift & mask) + offset


@kernel
def spread_batch(to: Words, row: int, n: int, moves: int, game: int, wide: int) -> None:
    facts, states = address(to) + 8 * _FACTS, address(to) + 8 * _STATES
    field_to_int32(to[0] + 4 * row, states, n, _GAME_SHIFT, -1, game)
    field_to_int16(to[1] + 2 * row, states, n, _TURN_SHIFT)
    field_of_moves(to[2] + row, moves, n, SEAT_SHIFT, 7)
    field_to_int8(to[3] + row, states, n, _STRATEGY_SHIFT)
    field_of_moves(to[4] + row, moves, n, ACTION_SHIFT, ACTION_MASK)
    if wide:
        field_to_int32(to[5] + 4 * row, facts, n, CODE_SHIFT, -1, 0)
    else:
        field_to_int16(to[5] + 2 * row, facts, n, CODE_SHIFT)
    byte_to_int16(to[6] + 2 * row, facts, n, RANK_SHIFT)
    field_to_int8(to[7] + row, facts, n, SUIT_SHIFT)
    field_to_int32(to[8] + 4 * row, facts, n, 0, 0xFFFF, 0)
    meld_of_moves(to[9] + 2 * row, moves, n)
    byte_to_int16(to[10] + 2 * row, states, n, SIZE_SHIFT)
    field_to_int32(to[11] + 4 * row, states, n, 0, 0xFFFF, 0)
    mark_missing(to[12] + row, to[6] + 2 * row, n)
    mark_missing(to[13] + row, to[9] + 2 * row, n)


@exported_routine
def spread_moves(
    to: Words,
    log: int,
    n_moves: int,
    results: int,
    n_players: int,
    first_game: int,
    keys: int,
    signs: int,
    wide: int,
) -> None:
    """Fills MOVE_COLUMNS.

    `signs` has two bits for each action: one more than its sign. `wide` says that the codes of `cards` take
    32 bits.
    """
    game, clock, previous = first_game - 1, 0, at.UPCARD
    for start in range(0, n_moves, _BATCH):
        n, moves = min(n_moves - start, _BATCH), log + 4 * start
        for row in range(n):
            move = int32s(moves)[row]
            action, seat = move >> ACTION_SHIFT & ACTION_MASK, move >> SEAT_SHIFT & 7
            if rarely(choose(action == at.DEALT, previous - at.DEALT, 0)):
                clock = (clock >> _GAME_SHIFT) + 1 << _GAME_SHIFT
                for other in range(n_players):
                    column = batch.RESULT_HEAD + batch.RESULT_SEAT * other
                    to[_SEATS + other] = int16s(results)[column + batch.SEAT_STRATEGY] << _STRATEGY_SHIFT
                results += 2 * (batch.RESULT_HEAD + batch.RESULT_SEAT * n_players)
            previous = action
            clock += (move >> NEW_TURN_SHIFT & 1) << _TURN_SHIFT
            fact = int64s(keys)[move & (1 << KEY_BITS) - 1]
            hand = to[_SEATS + seat] + ((signs >> 2 * action & 3) - 1) * (fact & _HELD)
            to[_SEATS + seat] = hand
            to[_FACTS + row] = fact
            to[_STATES + row] = hand | clock
        spread_batch(to, start, n, moves, game, wide)
        game += clock >> _GAME_SHIFT
        clock &= (1 << _GAME_SHIFT) - 1
