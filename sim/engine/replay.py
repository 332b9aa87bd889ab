"""A walk through recorded games: the engine plays their moves again, and stops at each decision of one kind.

`walk` is a block of words, laid out below. The engine logs the moves once more as it goes, and the length of
that log says which recorded row comes next, whatever a step did besides the move that was asked for.
"""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.columns import CODE_SHIFT
from sim.engine.deadwood import unmatched
from sim.engine.deal import deal
from sim.engine.legal import can_go_rummy, discardable, propose
from sim.engine.log import KEY_BITS, lay_off_key, meld_key
from sim.engine.loop import step
from sim.engine.move_generation import next_legal_lay_off, next_legal_meld
from sim.engine.piles import top_of_pile
from sim.engine.points import points
from sim.games.basic.planner import best_play
from sim.native.kernel import (
    Words,
    byte_field,
    call,
    choose,
    exported_kernel,
    exported_routine,
    first_bit,
    int8s,
    int32s,
    int64s,
    kernel,
    routine,
)

# What is given. The first six are addresses: the `action`, `cards` and `meld` codes of the moves, a row of
# GAME_FACTS for each game, the facts of each key of the log, and room for the log of one step.
ACTIONS, CARDS, MELDS, GAMES, KEY_FACTS, SCRATCH, N_GAMES, KIND, CANDIDATES, LAST_TURN = range(10)
# Where the walk is: the game, the next recorded row, the choice on offer, and the rows written.
GAME, ROW, ALL_STACKED, CURSOR, MADE, REPLY, OFFER_CARDS, OFFER_STANDS, OFFER_MELD = range(10, 19)
WRITTEN, PAUSE_AT, LEFT_TO_PYTHON = range(19, 22)
# What each seat remembers.
OPENING_DEADWOOD = 22
DECLINED = OPENING_DEADWOOD + at.MAX_PLAYERS
DRAWN = DECLINED + at.MAX_PLAYERS
#: Each gauge is a function that fills some columns of a row, and its `self`; or INTERPRETED or SKIPPED.
GAUGES, N_GAUGES = DRAWN + 1, 2
#: The addresses of BASE_COLUMNS. After them, each feature has that of its tags, then that of its words.
COLUMNS = GAUGES + 2 * N_GAUGES
BASE_COLUMNS = ("place", "move", "turn", "seat", "choice", "chosen", "hand", "opening", "declined", "drawn")
FEATURES = COLUMNS + len(BASE_COLUMNS)

#: A game's number, its first row, a bit for each seat whose decisions are wanted, and the state of its match.
NUMBER, FIRST_ROW, SEATS, GAMES_LEFT, SCORES = range(5)
GAME_FACTS = SCORES + at.MAX_PLAYERS

#: The code of a draw that declines the opening offer of Gin. The other draws are coded by their reply.
PASS = 2
#: A play's code is its reply, the key of its cards, and for a lay-off the key of the meld.
CARDS_SHIFT = 2
TARGET_SHIFT = CARDS_SHIFT + KEY_BITS
#: The fault of a recorded play that is not legal.
NO_SUCH_PLAY = -100

# Plays are listed in stages. The cursor holds the stage above the cursor of `listing`.
_STAGE_SHIFT = 32
_MELDS, _LAY_OFFS, _RUMMY, _STOP, _DONE = range(5)
_MOST_STACKED = 8 * at.CARD_BYTES


@kernel
def game_fact(walk: Words, fact: int) -> int:
    return int64s(walk[GAMES])[walk[GAME] * GAME_FACTS + fact]


@kernel
def rows_end(walk: Words) -> int:
    return game_fact(walk, GAME_FACTS + FIRST_ROW)


@kernel
def action_at(walk: Words, row: int) -> int:
    return int8s(walk[ACTIONS])[row] if row < rows_end(walk) else -1


@kernel
def card_in_row(game: Words, walk: Words, row: int) -> int:
    """Single cards are coded by their place in the deck."""
    return byte_field(game, at.FULL_STOCK)[int32s(walk[CARDS])[row]]


@routine
def stack_recorded(game: Words, walk: Words) -> None:
    """Stacks as many as it can of the cards that the record has still to take from the stock."""
    stacked, size, row, end = byte_field(game, at.STACKED), 0, walk[ROW], rows_end(walk)
    while row < end and size < _MOST_STACKED:
        action = int8s(walk[ACTIONS])[row]
        if (action <= at.DREW_STOCK or action == at.RESHUFFLED) and int32s(walk[CARDS])[row] >= 0:
            stacked[size] = card_in_row(game, walk, row)
            size += 1
        row += 1
    for place in range(size >> 1):  # The last byte comes off first.
        card = stacked[place]
        stacked[place] = stacked[size - 1 - place]
        stacked[size - 1 - place] = card
    game[at.STACKED_SIZE] = size
    walk[ALL_STACKED] = row == end


@kernel
def catch_up(game: Words, walk: Words) -> None:
    """Passes over the rows that the engine has just logged. No step takes more than two stacked cards."""
    walk[ROW] += (game[at.LOG] - walk[SCRATCH]) >> 2
    game[at.LOG] = walk[SCRATCH]
    if game[at.STACKED_SIZE] < 2 and not walk[ALL_STACKED]:
        stack_recorded(game, walk)


@routine
def open_recorded_game(game: Words, walk: Words) -> None:
    walk[ROW] = game_fact(walk, FIRST_ROW)
    game[at.GAMES_LEFT] = game_fact(walk, GAMES_LEFT)
    game[at.LOG] = walk[SCRATCH]
    stack_recorded(game, walk)
    deal(game, game_fact(walk, NUMBER), 0)
    for seat in range(game[at.N_PLAYERS]):
        game[at.SCORES + seat] = game_fact(walk, SCORES + seat)
        walk[OPENING_DEADWOOD + seat] = points(game, unmatched(game, game[at.HANDS + seat]))
    while game[at.PHASE] == at.START:
        step(game, 0)
    catch_up(game, walk)


@kernel
def offered_key(game: Words, reply: int) -> int:
    if reply == at.PUT_MELD:
        return meld_key(game[at.PLAY_CARDS], game[at.PLAY_STANDS])
    return lay_off_key(game[at.PLAY_CARDS], game[at.PLAY_STANDS])


@kernel
def is_recorded(game: Words, walk: Words, reply: int) -> bool:
    """Whether the play on offer is that of the next row."""
    row = walk[ROW]
    if reply != at.PUT_MELD and (reply != at.PUT_LAY_OFF or game[at.PLAY_MELD] != int8s(walk[MELDS])[row]):
        return False
    return int64s(walk[KEY_FACTS])[offered_key(game, reply)] >> CODE_SHIFT == int32s(walk[CARDS])[row]


@routine
def next_legal_play(game: Words, walk: Words) -> int:
    stage, cursor = walk[CURSOR] >> _STAGE_SHIFT, walk[CURSOR] & (1 << _STAGE_SHIFT) - 1
    reply = -1
    while reply < 0 and stage < _DONE:
        if stage == _MELDS:
            cursor = next_legal_meld(game, cursor)
            reply = choose(cursor, at.PUT_MELD, -1)
        elif stage == _LAY_OFFS:
            cursor = next_legal_lay_off(game, cursor)
            reply = choose(cursor, at.PUT_LAY_OFF, -1)
        else:
            reply = at.STOP if stage == _STOP else choose(can_go_rummy(game), at.DECLARE_RUMMY, -1)
        stage += not cursor
    walk[CURSOR] = stage << _STAGE_SHIFT | cursor
    return reply


@routine
def recorded_play(game: Words, walk: Words) -> int:
    """Going rummy is recorded as its melds and lay-offs, so it shows only in a turn with a second meld."""
    row, melds = walk[ROW], game[at.MELDED_NOW]
    while action_at(walk, row) == at.MELDED or action_at(walk, row) == at.LAID_OFF:
        melds += action_at(walk, row) == at.MELDED
        row += 1
    if row == walk[ROW]:
        return at.STOP
    if melds > 1 and not game[at.MULTIPLE_MELDS]:
        return at.DECLARE_RUMMY
    reply = best_play(game)  # It is the usual one, and listing all plays takes longer.
    if is_recorded(game, walk, reply):
        return reply
    cursor, walk[CURSOR] = walk[CURSOR], 0
    reply = next_legal_play(game, walk)
    while reply >= 0 and not is_recorded(game, walk, reply):
        reply = next_legal_play(game, walk)
    walk[CURSOR] = cursor
    return choose(reply < 0, NO_SUCH_PLAY, reply)


@kernel
def recorded_reply(game: Words, walk: Words) -> int:
    phase = game[at.PHASE]
    if phase == at.PLAY:
        return recorded_play(game, walk)
    if phase == at.DISCARD:
        return card_in_row(game, walk, walk[ROW])
    return action_at(walk, walk[ROW]) == choose(phase == at.DRAW, at.DREW_DISCARD, at.KNOCKED)


@exported_kernel
def choice_code(game: Words, reply: int) -> int:
    """One number for a reply and the play that goes with it, the same for the same choice."""
    if game[at.PHASE] == at.DRAW:
        return choose(game[at.OFFERS] > 0 and not reply, PASS, reply)
    if game[at.PHASE] != at.PLAY or reply == at.STOP or reply == at.DECLARE_RUMMY:
        return reply
    code = reply | offered_key(game, reply) << CARDS_SHIFT
    if reply == at.PUT_LAY_OFF:
        meld = game[at.PLAY_MELD]
        code |= meld_key(game[at.MELD_CARDS + meld], game[at.MELD_STANDS + meld]) << TARGET_SHIFT
    return code


@kernel
def next_offer(game: Words, walk: Words) -> int:
    """The reply of this decision's next row, or -1 after the last."""
    cursor, phase = walk[CURSOR], game[at.PHASE]
    if not cursor:
        walk[REPLY] = recorded_reply(game, walk)
        if walk[REPLY] < 0:
            return -1
        walk[MADE] = choice_code(game, walk[REPLY])
    if not walk[CANDIDATES]:
        walk[CURSOR] = 1
        return choose(cursor, -1, walk[REPLY])
    if phase == at.PLAY:
        return next_legal_play(game, walk)
    replies = choose(phase == at.DISCARD, discardable(game), 0b11) >> cursor << cursor
    if not replies:
        return -1
    walk[CURSOR] = first_bit(replies) + 1
    return first_bit(replies)


@kernel
def write_decision(game: Words, walk: Words, reply: int) -> None:
    """Adds a row of BASE_COLUMNS, and keeps the choice for `recall_choice`."""
    row, seat, code = walk[WRITTEN], game[at.SEAT], choice_code(game, reply)
    move = walk[ROW] + (action_at(walk, walk[ROW]) == at.RESHUFFLED)  # A pile is turned over before the draw.
    declined = walk[DECLINED + seat]
    if game[at.PHASE] == at.DRAW:
        declined = choose(reply, -1, top_of_pile(game))
    int64s(walk[COLUMNS])[row] = walk[GAME]
    int64s(walk[COLUMNS + 1])[row] = move - game_fact(walk, FIRST_ROW)
    int64s(walk[COLUMNS + 2])[row] = game[at.TURN]
    int64s(walk[COLUMNS + 3])[row] = seat
    int64s(walk[COLUMNS + 4])[row] = code
    int64s(walk[COLUMNS + 5])[row] = code == walk[MADE]
    int64s(walk[COLUMNS + 6])[row] = game[at.HAND]
    int64s(walk[COLUMNS + 7])[row] = walk[OPENING_DEADWOOD + seat]
    int64s(walk[COLUMNS + 8])[row] = declined
    int64s(walk[COLUMNS + 9])[row] = walk[DRAWN]
    walk[WRITTEN] = row + 1
    walk[REPLY] = reply
    for word in range(3):
        walk[OFFER_CARDS + word] = game[at.PLAY_CARDS + word]


@kernel
def follow_record(game: Words, walk: Words) -> int:
    """Makes the recorded choice. Returns 0, or the fault."""
    reply, drawing, seat = recorded_reply(game, walk), game[at.PHASE] == at.DRAW, game[at.SEAT]
    if reply < 0:
        return reply
    if drawing:
        walk[DECLINED + seat] = choose(reply, -1, top_of_pile(game))
    # After two passes in Gin, it is seat 0 that draws.
    held = game[at.HANDS] | game[at.HAND]
    fault = step(game, reply)
    if drawing and game[at.HAND] & ~held:
        walk[DRAWN] = first_bit(game[at.HAND] & ~held)
    catch_up(game, walk)
    return fault


@exported_routine
def walk_on(game: Words, walk: Words) -> int:
    """Walks until it is FINISHED, PAUSED at PAUSE_AT rows or WAITING for Python, or meets a fault.

    LEFT_TO_PYTHON then has a bit for each gauge that has not filled the last row. Calling it again resumes.
    """
    while True:
        if game[at.PHASE] == at.OVER:
            if walk[GAME] + 1 == walk[N_GAMES]:
                return at.FINISHED
            walk[GAME] += 1
            open_recorded_game(game, walk)
        wanted = game[at.PHASE] == walk[KIND] and game[at.TURN] <= walk[LAST_TURN]
        while wanted and game_fact(walk, SEATS) >> game[at.SEAT] & 1:
            if walk[WRITTEN] == walk[PAUSE_AT]:
                return at.PAUSED
            reply = next_offer(game, walk)
            if reply < 0:
                break
            write_decision(game, walk, reply)
            left = 0
            for gauge in range(N_GAUGES):
                function = walk[GAUGES + 2 * gauge]
                if function == at.INTERPRETED or (
                    function != at.SKIPPED and call(function, game, walk[GAUGES + 2 * gauge + 1]) < 0
                ):
                    left |= 1 << gauge
            if left:
                walk[LEFT_TO_PYTHON] = left
                return at.WAITING
        walk[CURSOR] = 0
        fault = follow_record(game, walk)
        if fault:
            return fault


@exported_kernel
def recall_choice(game: Words, walk: Words) -> int:
    """The reply of the row being filled. Its play is proposed again, as a feature may list others."""
    propose(game, walk[OFFER_CARDS], walk[OFFER_STANDS], walk[OFFER_MELD])
    return walk[REPLY]


@exported_kernel
def put_feature(walk: Words, column: int, tag: int, word: int) -> None:
    row = walk[WRITTEN] - 1
    int8s(walk[FEATURES + 2 * column])[row] = tag
    int64s(walk[FEATURES + 2 * column + 1])[row] = word


@exported_routine
def spell_hands(hands: Words, n: int, names: int, text: int, ends: Words) -> None:
    """Writes the hands one after another as text, and where each ends. `names` has two letters a bit."""
    place = 0
    for row in range(n):
        cards = hands[row]
        while cards:
            name = 2 * first_bit(cards)
            int8s(text)[place] = int8s(names)[name]
            int8s(text)[place + 1] = int8s(names)[name + 1]
            int8s(text)[place + 2] = 32  # A space. The next hand overwrites the last one.
            cards &= cards - 1
            place += 2 + (cards != 0)
        ends[row] = place
