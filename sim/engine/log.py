"""The record of moves: 32 bits each, which `columns` later spreads into a table.

From the low bit up, a move holds the key of its cards (19 bits), its action (4), its seat (3), its meld plus
one (5), and a bit that marks the start of a turn. In a game's own history, its turn follows those.
"""

from __future__ import annotations

from sim.cards.cards import FIRST_JOKER, NATURALS
from sim.engine import layout as at
from sim.engine.bits import ranks_of, up
from sim.engine.melds import X1, X2, is_set, span_of, stand_ins
from sim.native.kernel import Words, exported_kernel, exported_routine, kernel, routine
from sim.native.primitives import choose, count, first_bit, int32s, int64s, rarely

KEY_BITS = 19
KEY_MASK = (1 << KEY_BITS) - 1
ACTION_SHIFT, SEAT_SHIFT, MELD_SHIFT, NEW_TURN_SHIFT, TURN_SHIFT = 19, 23, 26, 31, 32
ACTION_MASK = (1 << SEAT_SHIFT - ACTION_SHIFT) - 1
NEW_TURN = 1 << NEW_TURN_SHIFT
#: The key of a row without cards. The key of one card is its bit.
NO_CARDS = 63
#: More rows than any game can have besides three a turn: the deal, and each card played once.
ROWS_BESIDES_TURNS = 128


@exported_kernel
def lay_off_key(card: int, stands: int) -> int:
    """A joker on a run: the card that it stands for, and 1 or 2 in the place of a meld's size."""
    index = first_bit(card)
    return choose(stands, first_bit(stand_ins(stands) | card) | (index - FIRST_JOKER + 1) << 7, index)


@exported_kernel
def meld_key(cards: int, stands: int) -> int:
    """A run: its first card (7 bits), its size (4), and the rank that each joker stands for (4 each).

    A set: 64 plus its rank, its suits, and whether it holds each joker.
    """
    naturals = cards & NATURALS
    rank = first_bit(ranks_of(naturals))
    spread = naturals >> rank
    suits = (spread | spread >> 15 | spread >> 30 | spread >> 45) & 15
    for_set = 64 + rank | suits << 7 | choose(cards & X1, 1 << 11, 0) | choose(cards & X2, 1 << 15, 0)
    span = span_of(cards, stands)
    start = span & ~up(span)
    for_run = first_bit(choose(start, start, span)) | count(cards) << 7
    return choose(is_set(cards), for_set, for_run | (stands & 15) << 11 | (stands >> 8 & 15) << 15)


@kernel
def cards_of_meld_key(key: int) -> int:
    first, size, one, two = key & 127, key >> 7 & 15, key >> 11 & 15, key >> 15 & 15
    jokers = choose(one, X1, 0) | choose(two, X2, 0)
    if first >= 64:
        return (size & 1 | (size & 2) << 15 | (size & 4) << 30 | (size & 8) << 45) << first - 64 | jokers
    span = 1 << first
    for _ in range(size - 1):
        span |= up(span)
    return span & ~((1 << one | 1 << two) >> 1 << (first & 48)) | jokers


@exported_kernel
def cards_moved(move: int) -> int:
    key = move & KEY_MASK
    if rarely(key > NO_CARDS):
        is_meld = move >> ACTION_SHIFT & ACTION_MASK == at.MELDED
        return cards_of_meld_key(key) if is_meld else X1 << (key >> 7) - 1
    return 1 << key & ~(1 << NO_CARDS)


@exported_routine
def add_to_history(game: Words, move: int) -> None:
    size = game[at.HISTORY_SIZE]
    turn = game[at.TURN] if move & NEW_TURN or not size else game[at.HISTORY + (size - 1)] >> TURN_SHIFT
    if size < game[at.HISTORY_ROOM]:
        game[at.HISTORY + size] = move | turn << TURN_SHIFT
        game[at.HISTORY_SIZE] = size + 1


@routine
def take_snapshot(game: Words) -> None:
    snapshot = int64s(game[at.SNAPSHOTS])
    for word in range(at.SNAPSHOT_WORDS):
        snapshot[word] = game[word]
    game[at.SNAPSHOTS] += 8 * at.SNAPSHOT_WORDS


@kernel
def record(game: Words, action: int, seat: int, detail: int) -> None:
    """Adds a move to the history and the log, if kept. `detail` is the key, with any meld and NEW_TURN.

    Move the cards first: a replay shows the game as it is when the move is recorded.
    """
    move, place = detail | action << ACTION_SHIFT | seat << SEAT_SHIFT, game[at.LOG]
    if rarely(game[at.HISTORY_ROOM]) and action != at.DEALT:
        add_to_history(game, move)
    if place:
        int32s(place)[0] = move
        game[at.LOG] = place + 4
        if rarely(game[at.SNAPSHOTS]):
            take_snapshot(game)
