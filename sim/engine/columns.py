"""Spreads the packed results and moves into the columns of the tables.

`to` holds the address of each column, in the order of the names below.
"""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.batch import (
    RESULT_GAME_IN_MATCH,
    RESULT_HEAD,
    RESULT_OUTCOME,
    RESULT_RESHUFFLES,
    RESULT_SEAT,
    RESULT_TURNS,
    RESULT_WINNER,
    SEAT_HAND_POINTS,
    SEAT_NET_POINTS,
    SEAT_STRATEGY,
)
from sim.engine.log import ACTION_SHIFT, KEY_BITS, MELD_SHIFT, NEW_TURN_SHIFT, SEAT_SHIFT
from sim.native.kernel import Words, choose, exported_routine, int8s, int16s, int32s, int64s

GAME_COLUMNS = ("outcome", "winner", "winner_seat", "points", "turns", "reshuffles", "game_in_match")
PLAYER_COLUMNS = ("seat", "strategy", "won", "points", "net_points", "hand_points")
MOVE_COLUMNS = (
    "game", "turn", "seat", "strategy", "action", "cards",
    "card_rank", "card_suit", "card_points", "meld", "held", "held_points",
)  # fmt: skip

# What is known of a key, in one word: its points (16 bits), its number of cards (8), its rank (8), its
# suit (8) and its code among the categories of `cards`. A missing rank, suit or code is -1.
SIZE_SHIFT, RANK_SHIFT, SUIT_SHIFT, CODE_SHIFT = 16, 24, 32, 40
_HELD = (1 << RANK_SHIFT) - 1

# Two bits for each action: one more than the sign with which its cards change the hand.
_GAINS = {at.DEALT: 1, at.DREW_STOCK: 1, at.DREW_DISCARD: 1, at.UPCARD: 0, at.RESHUFFLED: 0}
_SIGNS = sum(_GAINS.get(action, -1) + 1 << 2 * action for action in range(len(at.ACTIONS)))


@exported_routine
def spread_results(to: Words, results: int, n_games: int, n_players: int) -> None:
    """Fills GAME_COLUMNS, then PLAYER_COLUMNS."""
    outcome, winner, winner_seat, points = int8s(to[0]), int8s(to[1]), int8s(to[2]), int32s(to[3])
    turns, reshuffles, game_in_match = int32s(to[4]), int32s(to[5]), int16s(to[6])
    seats, strategy, won = int8s(to[7]), int8s(to[8]), int8s(to[9])
    scored, net_points, hand_points = int32s(to[10]), int32s(to[11]), int32s(to[12])
    for game in range(n_games):
        row = int16s(results + 2 * game * (RESULT_HEAD + RESULT_SEAT * n_players))
        best = row[RESULT_WINNER]
        column = RESULT_HEAD + RESULT_SEAT * choose(best < 0, 0, best)
        outcome[game] = row[RESULT_OUTCOME]
        winner[game] = choose(best < 0, -1, row[column + SEAT_STRATEGY])
        winner_seat[game] = best
        points[game] = row[column + SEAT_NET_POINTS]
        turns[game] = row[RESULT_TURNS]
        reshuffles[game] = row[RESULT_RESHUFFLES]
        game_in_match[game] = row[RESULT_GAME_IN_MATCH]
        for seat in range(n_players):
            place, column = game * n_players + seat, RESULT_HEAD + RESULT_SEAT * seat
            net = row[column + SEAT_NET_POINTS]
            seats[place] = seat
            strategy[place] = row[column + SEAT_STRATEGY]
            won[place] = seat == best
            scored[place] = choose(seat == best, net, 0)
            net_points[place] = net
            hand_points[place] = row[column + SEAT_HAND_POINTS]


@exported_routine
def spread_moves(
    to: Words, log: int, n_moves: int, results: int, n_players: int, first_game: int, keys: int, wide: int
) -> None:
    """Fills MOVE_COLUMNS. `wide` says that the codes of `cards` take 32 bits. `to` has six spare words."""
    games, turns, seats, strategy = int32s(to[0]), int16s(to[1]), int8s(to[2]), int8s(to[3])
    actions, codes, ranks, suits = int8s(to[4]), to[5], int8s(to[6]), int8s(to[7])
    card_points, melds, held, held_points = int32s(to[8]), int8s(to[9]), int8s(to[10]), int32s(to[11])
    moves, facts, hands = int32s(log), int64s(keys), len(MOVE_COLUMNS)
    game, turn, seating, previous = first_game - 1, 0, 0, at.UPCARD
    for row in range(n_moves):
        move = moves[row]
        action, seat = move >> ACTION_SHIFT & 7, move >> SEAT_SHIFT & 7
        if (action == at.DEALT) & (previous != at.DEALT):
            game, turn, seating = game + 1, 0, 0
            for other in range(n_players):
                to[hands + other] = 0
                seating |= int16s(results)[RESULT_HEAD + RESULT_SEAT * other + SEAT_STRATEGY] << 8 * other
            results += 2 * (RESULT_HEAD + RESULT_SEAT * n_players)
        previous = action
        turn += move >> NEW_TURN_SHIFT
        fact = facts[move & (1 << KEY_BITS) - 1]
        hand = to[hands + seat] + ((_SIGNS >> 2 * action & 3) - 1) * (fact & _HELD)
        to[hands + seat] = hand
        games[row] = game
        turns[row] = turn
        seats[row] = seat
        strategy[row] = seating >> 8 * seat
        actions[row] = action
        if wide:
            int32s(codes)[row] = fact >> CODE_SHIFT
        else:
            int16s(codes)[row] = fact >> CODE_SHIFT
        ranks[row] = fact >> RANK_SHIFT
        suits[row] = fact >> SUIT_SHIFT
        card_points[row] = fact & 0xFFFF
        melds[row] = (move >> MELD_SHIFT & 31) - 1
        held[row] = hand >> SIZE_SHIFT
        held_points[row] = hand & 0xFFFF
