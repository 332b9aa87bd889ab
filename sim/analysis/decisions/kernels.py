"""Writes a row for each decision of one kind, as the engine replays recorded games.

`log` is that of `sim.engine.replay`, with the words below after its own.
"""

from sim.engine import layout as at
from sim.engine import replay
from sim.engine.bits import twins_at, without
from sim.engine.history import action_of, past_move
from sim.engine.log import LONG_KEY_BITS, lay_off_key, meld_key
from sim.engine.move_generation import next_reply, next_seat, propose
from sim.engine.piles import top_of_pile
from sim.engine.solver import deadwood
from sim.native.kernel import Words, exported_kernel, exported_routine, kernel
from sim.native.primitives import call, choose, first_bit, int8s, int64s

# What is asked for.
N_GAMES, KIND, CANDIDATES, LAST_TURN = range(replay.LOG_WORDS, replay.LOG_WORDS + 4)
# The code of the choice that was made, the choice on offer, and the rows written.
MADE, REPLY, OFFER_CARDS, OFFER_STANDS, OFFER_MELD = range(LAST_TURN + 1, LAST_TURN + 6)
WRITTEN, PAUSE_AT, LEFT_TO_PYTHON = range(OFFER_MELD + 1, OFFER_MELD + 4)
# What each seat remembers.
OPENING_DEADWOOD = LEFT_TO_PYTHON + 1
DECLINED = OPENING_DEADWOOD + at.MAX_PLAYERS
DRAWN = DECLINED + at.MAX_PLAYERS
#: Each extractor is a function that fills some columns of a row, and its `self`; or INTERPRETED or SKIPPED.
EXTRACTORS, N_EXTRACTORS = DRAWN + 1, 2
#: The addresses of BASE_COLUMNS. After them, each feature has that of its tags, then that of its words.
COLUMNS = EXTRACTORS + 2 * N_EXTRACTORS
BASE_COLUMNS = (
    "place", "move", "turn", "seat", "choice", "chosen", "hand", "opening", "declined", "drawn", "next_hand",
    "hand_twins", "next_hand_twins",
)  # fmt: skip
FEATURES = COLUMNS + len(BASE_COLUMNS)

#: A play's code is its reply, the key of its cards, and for a lay-off the key of the meld.
CARDS_SHIFT = 2
TARGET_SHIFT = CARDS_SHIFT + LONG_KEY_BITS


@exported_kernel
def choice_code(game: Words, reply: int) -> int:
    """One number for a reply and the play that goes with it, the same for the same choice."""
    if game[at.PHASE] != at.PLAY or reply == at.STOP or reply == at.DECLARE_RUMMY:
        return replay.reply_code(game, reply)
    cards, stands, meld = game[at.PLAY_CARDS], game[at.PLAY_STANDS], game[at.PLAY_MELD]
    if reply == at.PUT_MELD:
        return reply | meld_key(cards, stands) << CARDS_SHIFT
    target = meld_key(game[at.MELD_CARDS + meld], game[at.MELD_STANDS + meld])
    return reply | lay_off_key(cards, stands) << CARDS_SHIFT | target << TARGET_SHIFT


@exported_routine
def code_of_answer(game: Words, method: int, self_at: int) -> int:
    """The code of the choice that a seat's compiled method makes, or -1 if it bails out."""
    reply = call(method, game, self_at)
    return -1 if reply < 0 else choice_code(game, reply)


@kernel
def next_offer(game: Words, log: Words) -> int:
    """The reply of this decision's next row, or -1 after the last."""
    cursor, phase = log[replay.CURSOR], game[at.PHASE]
    if not cursor:
        log[REPLY] = replay.recorded_reply(game, log)
        if log[REPLY] < 0:
            return -1
        log[MADE] = choice_code(game, log[REPLY])
    if not log[CANDIDATES]:
        log[replay.CURSOR] = 1
        return choose(cursor, -1, log[REPLY])
    if phase == at.PLAY:
        return replay.next_legal_play(game, log)
    reply = next_reply(game, phase, cursor)
    log[replay.CURSOR] = reply + 1
    return reply


@kernel
def write_decision(game: Words, log: Words, reply: int) -> None:
    """Adds a row of BASE_COLUMNS, and keeps the choice for `recall_choice`."""
    row, seat, code = log[WRITTEN], game[at.SEAT], choice_code(game, reply)
    # A pile is turned over before the draw.
    move = log[replay.ROW] + (replay.next_action(log) == at.RESHUFFLED)
    declined = log[DECLINED + seat]
    if game[at.PHASE] == at.DRAW:
        declined = choose(reply, -1, top_of_pile(game))
    int64s(log[COLUMNS])[row] = log[replay.GAME]
    int64s(log[COLUMNS + 1])[row] = move - replay.game_fact(log, replay.FIRST_ROW)
    int64s(log[COLUMNS + 2])[row] = game[at.TURN]
    int64s(log[COLUMNS + 3])[row] = seat
    int64s(log[COLUMNS + 4])[row] = code
    int64s(log[COLUMNS + 5])[row] = code == log[MADE]
    int64s(log[COLUMNS + 6])[row] = game[at.HAND]
    int64s(log[COLUMNS + 7])[row] = log[OPENING_DEADWOOD + seat]
    int64s(log[COLUMNS + 8])[row] = declined
    int64s(log[COLUMNS + 9])[row] = log[DRAWN]
    int64s(log[COLUMNS + 10])[row] = game[at.HANDS + next_seat(game)]
    int64s(log[COLUMNS + 11])[row] = twins_at(game, at.HAND_TWINS)
    int64s(log[COLUMNS + 12])[row] = twins_at(game, at.HANDS_TWINS + next_seat(game))
    log[WRITTEN] = row + 1
    log[REPLY] = reply
    for word in range(3):
        log[OFFER_CARDS + word] = game[at.PLAY_CARDS + word]


@kernel
def follow_and_remember(game: Words, log: Words) -> int:
    """Makes the recorded choice. Returns 0, or the fault."""
    reply, first = replay.recorded_reply(game, log), game[at.HISTORY_SIZE]
    if game[at.PHASE] == at.DRAW:
        log[DECLINED + game[at.SEAT]] = choose(reply, -1, top_of_pile(game))
    fault = replay.follow_log(game, log, reply)
    for place in range(first, game[at.HISTORY_SIZE]):
        if at.DREW_STOCK <= action_of(past_move(game, place)) <= at.DREW_DISCARD:
            log[DRAWN] = past_move(game, place) & 63
    return fault


@exported_routine
def write_decisions(game: Words, log: Words) -> int:
    """Replays until it is FINISHED, PAUSED at PAUSE_AT rows or WAITING for Python, or meets a fault.

    LEFT_TO_PYTHON then has a bit for each extractor that has not filled the last row. Another call resumes.
    """
    while True:
        if game[at.PHASE] == at.OVER:
            if log[replay.GAME] + 1 == log[N_GAMES]:
                return at.FINISHED
            log[replay.GAME] += 1
            replay.open_recorded_game(game, log)
            for seat in range(game[at.N_PLAYERS]):
                hand, twins = game[at.HANDS + seat], game[at.HANDS_TWINS + seat]
                log[OPENING_DEADWOOD + seat] = deadwood(game, hand, twins)
        wanted = game[at.PHASE] == log[KIND] and game[at.TURN] <= log[LAST_TURN]
        while wanted and replay.game_fact(log, replay.SEATS) >> game[at.SEAT] & 1:
            if log[WRITTEN] == log[PAUSE_AT]:
                return at.PAUSED
            reply = next_offer(game, log)
            if reply < 0:
                break
            write_decision(game, log, reply)
            left = 0
            for extractor in range(N_EXTRACTORS):
                function = log[EXTRACTORS + 2 * extractor]
                if function == at.INTERPRETED or (
                    function != at.SKIPPED and call(function, game, log[EXTRACTORS + 2 * extractor + 1]) < 0
                ):
                    left |= 1 << extractor
            if left:
                log[LEFT_TO_PYTHON] = left
                return at.WAITING
        log[replay.CURSOR] = 0
        fault = follow_and_remember(game, log)
        if fault:
            return fault


@exported_kernel
def recall_choice(game: Words, log: Words) -> int:
    """The reply of the row being filled. Its play is proposed again, as a feature may list others."""
    propose(game, log[OFFER_CARDS], log[OFFER_STANDS], log[OFFER_MELD])
    return log[REPLY]


@exported_kernel
def put_feature(log: Words, column: int, tag: int, word: int) -> None:
    row = log[WRITTEN] - 1
    int8s(log[FEATURES + 2 * column])[row] = tag
    int64s(log[FEATURES + 2 * column + 1])[row] = word


@exported_routine
def spell_hands(hands: Words, second: Words, n: int, names: int, text: int, ends: Words) -> None:
    """Writes the hands one after another as text, and where each ends. `names` has two letters a bit."""
    place = 0
    for row in range(n):
        cards, twins = hands[row], second[row]
        while cards:
            name = 2 * first_bit(cards)
            int8s(text)[place] = int8s(names)[name]
            int8s(text)[place + 1] = int8s(names)[name + 1]
            int8s(text)[place + 2] = 32  # A space. The next hand overwrites the last one.
            cards, twins = without(cards, twins, cards & -cards), twins & cards - 1
            place += 2 + (cards != 0)
        ends[row] = place
