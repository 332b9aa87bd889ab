"""Plays recorded games again from their rows of `moves`, a decision at a time.

`log` is a block of words, laid out below. The engine records the moves once more as it goes, and how many it
has recorded says which row comes next, whatever a step did besides the move that was asked for.
"""

from sim.engine import layout as at
from sim.engine.log import WIDE_MOVE
from sim.engine.loop import step
from sim.engine.move_generation import can_go_rummy, may_stop, next_legal_lay_off, next_legal_meld, propose
from sim.engine.piles import deal
from sim.native.kernel import Words, exported_kernel, exported_routine, kernel, routine
from sim.native.primitives import byte_field, choose, first_bit, int8s, int32s, int64s

# What is given, as addresses: the `action`, `cards` and `meld` codes of the moves, a row of GAME_FACTS for
# each game, the two words of a meld for each code of `cards`, and room to record one step.
ACTIONS, CARDS, MELDS, GAMES, CODES, SCRATCH = range(6)
#: Going rummy is followed a play at a time, as it was recorded, and is not declared.
PLAY_BY_PLAY = 6
# Where the replay is: the game, its next row, whether all its draws are stacked, and the play last listed.
GAME, ROW, ALL_STACKED, CURSOR = range(7, 11)
LOG_WORDS: int = CURSOR + 1

#: A game's number, its first row, a bit for each seat whose decisions are wanted, and the state of its match.
NUMBER, FIRST_ROW, SEATS, GAMES_LEFT, SCORES = range(5)
GAME_FACTS = SCORES + at.MAX_PLAYERS

# Plays are listed in stages. The cursor holds the stage above the cursor of `move_generation`.
_STAGE_SHIFT = 32
_MELDS, _LAY_OFFS, _RUMMY, _STOP, _DONE = range(5)
_MOST_STACKED = 8 * at.CARD_BYTES


@kernel
def game_fact(log: Words, fact: int) -> int:
    return int64s(log[GAMES])[log[GAME] * GAME_FACTS + fact]


@kernel
def rows_end(log: Words) -> int:
    return game_fact(log, GAME_FACTS + FIRST_ROW)


@kernel
def action_at(log: Words, row: int) -> int:
    return int8s(log[ACTIONS])[row] if row < rows_end(log) else -1


@exported_kernel
def next_action(log: Words) -> int:
    return action_at(log, log[ROW])


@kernel
def word_in_row(log: Words, row: int, word: int) -> int:
    return int64s(log[CODES])[2 * int32s(log[CARDS])[row] + word]


@kernel
def card_in_row(log: Words, row: int) -> int:
    return first_bit(word_in_row(log, row, 0))


@kernel
def is_from_stock(game: Words, action: int) -> bool:
    """A hook: whether an action of the game's own takes its card from the stock."""
    return False


@routine
def stack_recorded(game: Words, log: Words) -> None:
    """Stacks as many as it can of the cards that the record has still to take from the stock."""
    stacked, size, row, end = byte_field(game, at.STACKED), 0, log[ROW], rows_end(log)
    while row < end and size < _MOST_STACKED:
        action = int8s(log[ACTIONS])[row]
        is_drawn = action <= at.DREW_STOCK or action == at.RESHUFFLED or is_from_stock(game, action)
        if is_drawn and int32s(log[CARDS])[row] >= 0:
            stacked[size] = card_in_row(log, row)
            size += 1
        row += 1
    for place in range(size >> 1):  # The last byte comes off first.
        card = stacked[place]
        stacked[place] = stacked[size - 1 - place]
        stacked[size - 1 - place] = card
    game[at.STACKED_SIZE] = size
    log[ALL_STACKED] = row == end


@kernel
def catch_up(game: Words, log: Words) -> None:
    """Passes over the rows that the engine has just logged. No step takes more than two stacked cards."""
    log[ROW] += (game[at.LOG] - log[SCRATCH] >> 2) // choose(game[at.WIDE_LOG], WIDE_MOVE, 1)
    game[at.LOG] = log[SCRATCH]
    if game[at.STACKED_SIZE] < 2 and not log[ALL_STACKED]:
        stack_recorded(game, log)


@exported_routine
def open_recorded_game(game: Words, log: Words) -> None:
    log[ROW] = game_fact(log, FIRST_ROW)
    game[at.GAMES_LEFT] = game_fact(log, GAMES_LEFT)
    game[at.LOG] = log[SCRATCH]
    stack_recorded(game, log)
    deal(game, game_fact(log, NUMBER), 0)
    for seat in range(game[at.N_PLAYERS]):
        game[at.SCORES + seat] = game_fact(log, SCORES + seat)
    while game[at.PHASE] == at.START:
        step(game, 0)
    catch_up(game, log)


@routine
def next_legal_play(game: Words, log: Words) -> int:
    stage, cursor = log[CURSOR] >> _STAGE_SHIFT, log[CURSOR] & (1 << _STAGE_SHIFT) - 1
    reply = -1
    while reply < 0 and stage < _DONE:
        if stage == _MELDS:
            cursor = next_legal_meld(game, cursor)
            reply = choose(cursor, at.PUT_MELD, -1)
        elif stage == _LAY_OFFS:
            cursor = next_legal_lay_off(game, cursor)
            reply = choose(cursor, at.PUT_LAY_OFF, -1)
        else:
            is_legal = may_stop(game) if stage == _STOP else can_go_rummy(game)
            reply = choose(is_legal, choose(stage == _STOP, at.STOP, at.DECLARE_RUMMY), -1)
        stage += not cursor
    log[CURSOR] = stage << _STAGE_SHIFT | cursor
    return reply


@routine
def recorded_play(game: Words, log: Words) -> int:
    """Going rummy is recorded as its melds and lay-offs, so it shows only in a turn with a second meld."""
    row, melds = log[ROW], game[at.MELDED_NOW]
    while action_at(log, row) == at.MELDED or action_at(log, row) == at.LAID_OFF:
        melds += action_at(log, row) == at.MELDED
        row += 1
    if row == log[ROW]:
        return at.STOP
    if melds > 1 and not game[at.MULTIPLE_MELDS]:
        if not log[PLAY_BY_PLAY]:
            return at.DECLARE_RUMMY
        game[at.MELDED_NOW] &= next_action(log) != at.MELDED  # The limit of one meld must let it by.
    row, is_meld = log[ROW], next_action(log) == at.MELDED
    propose(
        game, word_in_row(log, row, 0), word_in_row(log, row, 1), choose(is_meld, -1, int8s(log[MELDS])[row])
    )
    return choose(is_meld, at.PUT_MELD, at.PUT_LAY_OFF)


@kernel
def usual_recorded_reply(game: Words, log: Words) -> int:
    phase = game[at.PHASE]
    if phase == at.PLAY:
        return recorded_play(game, log)
    if phase == at.DISCARD:
        return card_in_row(log, log[ROW])
    return next_action(log) == at.DREW_DISCARD


@exported_routine
def recorded_reply(game: Words, log: Words) -> int:
    """A hook, for a game with a decision of its own: the reply that the next rows record, or a fault."""
    return usual_recorded_reply(game, log)


@exported_routine
def follow_log(game: Words, log: Words, reply: int) -> int:
    """Takes the recorded reply. Returns 0, or the fault."""
    if reply < 0:
        return reply
    fault = step(game, reply)
    catch_up(game, log)
    return fault


@kernel
def reply_code(game: Words, reply: int) -> int:
    """A hook: which of its decision's `labels` a reply has."""
    return reply
