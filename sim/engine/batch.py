"""Plays a range of units, each a game or a match: who sits where, the running scores, and the results.

A game's result is a row of 16-bit numbers: RESULT_HEAD of them for the game, then RESULT_SEAT for each seat.
"""

from sim.engine import layout as at
from sim.engine.loop import play_on, reset_strategy, step
from sim.engine.move_generation import seat_after
from sim.engine.piles import below, deal, stream_for
from sim.native.kernel import Words, exported_kernel, exported_routine, kernel, routine
from sim.native.primitives import choose, count, int16s, int32s, rarely

RESULT_HEAD = 5
RESULT_OUTCOME, RESULT_WINNER, RESULT_TURNS, RESULT_RESHUFFLES, RESULT_GAME_IN_MATCH = range(RESULT_HEAD)
RESULT_SEAT = 4
SEAT_STRATEGY, SEAT_HAND_POINTS, SEAT_NET_POINTS, SEAT_POINTS = range(RESULT_SEAT)
#: A match's result is a row of 32-bit numbers.
MATCH_COLUMNS = ("winner", "n_games", "outcome", "margin")

#: A row of STARTS is in 32-bit numbers: these two, then each seat's strategy, then each seat's score.
START_GROUP, START_GAME_IN_MATCH, START_HEAD = range(3)

_SEATING = at.CARD_STREAM  # Borrowed until the deal sets it.


@routine
def cut_for_dealer(game: Words) -> int:
    """The chair that draws the lowest card, aces low and no jokers. Those tied for lowest draw again."""
    drawing = (1 << game[at.N_PLAYERS]) - 1
    while count(drawing) > 1:
        drawn, lowest, tied = 0, 13, 0
        for chair in range(game[at.N_PLAYERS]):
            if drawing >> chair & 1:
                card = below(game, _SEATING, 52)
                while drawn >> card & 1:
                    card = below(game, _SEATING, 52)
                drawn |= 1 << card
                if card >> 2 <= lowest:
                    tied = choose(card >> 2 == lowest, tied, 0) | 1 << chair
                    lowest = card >> 2
        drawing = tied
    return count(drawing - 1)


@kernel
def seat_players(game: Words) -> None:
    """Shuffles the chairs for the unit's group, and rotates them by its place in that group."""
    n_players, unit = game[at.N_PLAYERS], game[at.UNIT]
    group = unit // n_players if game[at.DUPLICATE] else unit
    rotation = choose(game[at.DUPLICATE], unit - group * n_players, 0)
    game[at.GROUP] = group
    game[_SEATING] = stream_for(game[at.SEATING_KEY], group)
    for chair in range(n_players):
        other = below(game, _SEATING, chair + 1)
        game[at.CHAIRS + chair] = game[at.CHAIRS + other]
        game[at.CHAIRS + other] = chair
        game[at.TOTALS + chair] = game[at.FIRST_TOTALS + chair]
    first = rotation + (seat_after(game, cut_for_dealer(game)) if game[at.MATCH_CAP] else 0)
    game[at.FIRST_CHAIR] = choose(first < n_players, first, first - n_players)


@exported_routine
def restart_game(game: Words) -> int:
    """Deals the current game, forgetting any moves of it. Negative if a strategy's reset bailed out."""
    game[at.LOG] = game[at.GAME_LOG]
    deal(game, game[at.GROUP], game[at.GAME_IN_MATCH])
    for seat in range(game[at.N_PLAYERS]):
        if reset_strategy(game, seat) < 0:
            game[at.SEAT] = seat
            return at.BAILED_OUT
    return 0


@routine
def seat_as_given(game: Words) -> None:
    """Sets the table for one game out of a match, as the unit's row of STARTS has it."""
    n_players = game[at.N_PLAYERS]
    row = int32s(game[at.STARTS] + 4 * (START_HEAD + 2 * n_players) * game[at.UNIT])
    game[at.GROUP], game[at.GAME_IN_MATCH] = row[START_GROUP], row[START_GAME_IN_MATCH]
    for seat in range(n_players):
        game[at.STRATEGY_AT + seat] = row[START_HEAD + seat]
        game[at.SCORES + seat] = row[START_HEAD + n_players + seat]


@kernel
def seat_in_turn(game: Words) -> None:
    if game[at.GAME_IN_MATCH] == 0:
        seat_players(game)
    chair = game[at.FIRST_CHAIR]
    for seat in range(game[at.N_PLAYERS]):
        strategy = game[at.CHAIRS + chair]
        game[at.STRATEGY_AT + seat] = strategy
        game[at.SCORES + seat] = game[at.TOTALS + strategy]
        chair = seat_after(game, chair)
    game[at.GAMES_LEFT] = choose(game[at.MATCH_IS_FIXED], game[at.MATCH_CAP] - 1 - game[at.GAME_IN_MATCH], -1)


@kernel
def begin_game(game: Words) -> int:
    if rarely(game[at.STARTS]):
        seat_as_given(game)
    else:
        seat_in_turn(game)
    game[at.GAME_LOG] = game[at.LOG]
    return restart_game(game)


@kernel
def write_result(game: Words) -> None:
    row = int16s(game[at.RESULTS])
    row[RESULT_OUTCOME] = game[at.OUTCOME]
    row[RESULT_WINNER] = game[at.WINNER]
    row[RESULT_TURNS] = game[at.TURN]
    row[RESULT_RESHUFFLES] = game[at.RESHUFFLES]
    row[RESULT_GAME_IN_MATCH] = game[at.GAME_IN_MATCH]
    column = RESULT_HEAD
    for seat in range(game[at.N_PLAYERS]):
        row[column + SEAT_STRATEGY] = game[at.STRATEGY_AT + seat]
        row[column + SEAT_HAND_POINTS] = game[at.HAND_POINTS + seat]
        row[column + SEAT_NET_POINTS] = game[at.NET_POINTS + seat]
        row[column + SEAT_POINTS] = game[at.SCORED + seat]
        column += RESULT_SEAT
    game[at.RESULTS] += 2 * column


@exported_kernel
def deal_passes(game: Words) -> bool:
    """A hook: whether the next game of the match has the next dealer."""
    return True


@routine
def score_match(game: Words) -> bool:
    """Adds the game to the match and passes the deal. If that ends the match, writes its result."""
    for seat in range(game[at.N_PLAYERS]):
        game[at.TOTALS + game[at.STRATEGY_AT + seat]] += game[at.SCORED + seat]
    game[at.GAME_IN_MATCH] += 1
    if deal_passes(game):
        game[at.FIRST_CHAIR] = seat_after(game, game[at.FIRST_CHAIR])
    leader, first, second = 0, -(1 << 62), -(1 << 62)
    for strategy in range(game[at.N_PLAYERS]):
        total = game[at.TOTALS + strategy]
        if total > first:
            leader, first, second = strategy, total, first
        elif total > second:
            second = total
    if 0 < game[at.TARGET] <= first and first > second:
        outcome = at.REACHED_TARGET
    elif game[at.GAME_IN_MATCH] == game[at.MATCH_CAP]:
        outcome = choose(game[at.MATCH_IS_FIXED], at.PLAYED_ALL_GAMES, at.REACHED_CAP)
    else:
        return False
    row = int32s(game[at.MATCH_RESULTS])
    row[0] = choose(first > second, leader, -1)
    row[1] = game[at.GAME_IN_MATCH]
    row[2] = outcome
    row[3] = first - second
    game[at.MATCH_RESULTS] += 4 * len(MATCH_COLUMNS)
    game[at.GAME_IN_MATCH] = 0
    return True


@exported_routine
def run_batch(game: Words) -> int:
    """Plays on until the batch is FINISHED or Python is needed. Calling it again resumes."""
    while True:
        if game[at.PHASE] == at.BETWEEN_GAMES:
            if game[at.UNIT] == game[at.STOP_UNIT]:
                return at.FINISHED
            if game[at.LOG] > game[at.LOG_LIMIT] or game[at.RESULTS] == game[at.RESULTS_LIMIT]:
                return at.BUFFER_FULL
            if begin_game(game) < 0:
                return at.BAILED_OUT
            if game[at.PAUSE_EACH_GAME]:
                return at.NEW_GAME
        status = play_on(game)
        if status != at.FINISHED:
            return status
        write_result(game)
        if not game[at.MATCH_CAP] or score_match(game):
            game[at.UNIT] += 1
        game[at.PHASE] = at.BETWEEN_GAMES
        if rarely(game[at.PAUSE_AFTER_GAME]):
            return at.GAME_ENDED


@exported_routine
def answer(game: Words, reply: int) -> int:
    """Takes an interpreted strategy's reply, and plays on."""
    return step(game, reply) or run_batch(game)


@exported_kernel
def game_number(game: Words) -> int:
    """Its number in a run of single games. No View offers it."""
    return game[at.UNIT]
