"""The record of moves: 32 bits each, which `columns` later spreads into a table.

From the low bit up, a move holds the key of its cards (18 bits), its action (4), its seat (3), its meld plus
one (6), and a bit that marks the start of a turn. In a game's own history, its turn follows those.

That is too little where a meld can hold more than two jokers, or where the key does not settle what its cards
count. Such rules have a WIDE_LOG, in which each move is followed by its points, and by a meld's own words.
"""

from sim.cards.cards import ACES, FIRST_JOKER, NATURALS, SECOND, SECOND_JOKERS
from sim.cards.plays import SUIT_SPREAD
from sim.engine import layout as at
from sim.engine.bits import points_in_hand, points_with, ranks_of, twins_at, up
from sim.engine.melds import X1, doubled_in, is_set, span_of, stand_ins
from sim.native.kernel import Words, exported_kernel, kernel, routine
from sim.native.primitives import choose, count, first_bit, int32s, int64s, rarely

KEY_BITS = 18
KEY_MASK = (1 << KEY_BITS) - 1
#: The key of a meld with the second copies of jokers takes this many.
LONG_KEY_BITS = KEY_BITS + 8
ACTION_SHIFT, SEAT_SHIFT, MELD_SHIFT, NEW_TURN_SHIFT, TURN_SHIFT = 18, 22, 25, 31, 32
ACTION_MASK, MELD_MASK = (1 << SEAT_SHIFT - ACTION_SHIFT) - 1, (1 << NEW_TURN_SHIFT - MELD_SHIFT) - 1
NEW_TURN = 1 << NEW_TURN_SHIFT
#: The key of a row without cards, and that of any meld in a wide log. The key of one card is its bit.
NO_CARDS, WIDE_MELD = 63, 47
#: The 32-bit numbers of a wide move. The last two are the first halves of a meld's two words.
MOVE, CARD_POINTS, HELD, HELD_POINTS, CARDS, STANDS, WIDE_MOVE = 0, 1, 2, 3, 4, 6, 8
#: More rows than any game can have besides those of its turns: the deal, and each card played once.
ROWS_BESIDES_TURNS = 256

_A_SET = 14  # in the place of a run's size


@exported_kernel
def lay_off_key(card: int, stands: int) -> int:
    """A joker on a run: the card that it stands for, and 1 or 2 in the place of a meld's size."""
    index = first_bit(card)
    return choose(stands, first_bit(stand_ins(stands) | card) | (index - FIRST_JOKER + 1) << 6, index)


@exported_kernel
def meld_key(cards: int, stands: int) -> int:
    """A run: its first card (6 bits), its size (4), and the rank that each joker stands for (4 each).

    A set: its rank, _A_SET, its suits (4), and whether it holds each joker (4).
    """
    naturals = cards & NATURALS
    rank = first_bit(ranks_of(naturals))
    spread = naturals >> rank
    suits = (spread | spread >> 15 | spread >> 30 | spread >> 45) & 15
    jokers = cards >> FIRST_JOKER | (cards & SECOND_JOKERS) >> FIRST_JOKER - SECOND - 2
    span = span_of(cards, stands)
    start = span & ~up(span)
    ranks = stands & 15 | stands >> 4 & 0xF0 | stands >> 8 & 0xF00 | stands >> 12 & 0xF000
    for_run = first_bit(choose(start, start, span)) | count(cards) << 6 | ranks << 10
    return choose(is_set(cards), rank | _A_SET << 6 | suits << 10 | jokers << 14, for_run)


@exported_kernel
def stands_of_key(key: int) -> int:
    size, stands = key >> 6 & 15, 0
    for joker in range(4):
        rank = key >> 10 + 4 * joker & 15
        stands |= choose(rank, (key & 48) + rank << 8 * joker, 0)
    if size < 3:
        return choose(size, (key & 63) + 1 << 8 * (size >> 1), 0)
    return choose(size == _A_SET, 0, stands)


@exported_kernel
def cards_of_key(key: int) -> int:
    first, size, jokers = key & 63, key >> 6 & 15, key >> 14
    if size < 3:
        return choose(size, X1 << (size >> 1), 1 << first & ~(1 << NO_CARDS))
    cards = ((key >> 10 & 15) * SUIT_SPREAD & ACES) << (first & 15)
    if size != _A_SET:
        cards, jokers = 1 << first, 0
        for _ in range(size - 1):
            cards |= up(cards)
        cards &= ~stand_ins(stands_of_key(key))
        for joker in range(4):
            jokers |= (key >> 10 + 4 * joker & 15 != 0) << joker
    return cards | (jokers & 3) << FIRST_JOKER | jokers >> 2 << FIRST_JOKER - SECOND


@kernel
def meld_of_move(move: int) -> int:
    return (move >> MELD_SHIFT & MELD_MASK) - 1


@exported_kernel
def cards_moved(game: Words, move: int) -> int:
    """As a meld holds them. `game` is read only for a meld in a wide log."""
    key = move & KEY_MASK
    if rarely((key > NO_CARDS) | (key == WIDE_MELD)):
        return game[at.FIRST_CARDS + meld_of_move(move)] if key == WIDE_MELD else cards_of_key(key)
    return 1 << key & ~(1 << NO_CARDS)


@exported_kernel
def stands_moved(game: Words, move: int) -> int:
    key = move & KEY_MASK
    if rarely((key > NO_CARDS) | (key == WIDE_MELD)):
        return game[at.FIRST_STANDS + meld_of_move(move)] if key == WIDE_MELD else stands_of_key(key)
    return 0


@exported_kernel
def points_played(game: Words, cards: int, stands: int, meld: int) -> int:
    """A hook: what these cards count, now that they have been put on this meld."""
    return points_with(game, cards, doubled_in(cards, stands))


@kernel
def points_moved(game: Words, move: int) -> int:
    """For the game as it is just after the move."""
    cards, meld = cards_moved(game, move), meld_of_move(move)
    return (
        points_with(game, cards, 0)
        if meld < 0
        else points_played(game, cards, stands_moved(game, move), meld)
    )


@routine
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


@routine
def widen_move(game: Words, move: int, seat: int) -> None:
    """Completes the move that has just been logged."""
    row, cards, stands = int32s(game[at.LOG] - 4), cards_moved(game, move), stands_moved(game, move)
    row[CARD_POINTS], row[HELD_POINTS] = points_moved(game, move), points_in_hand(game, seat)
    row[HELD] = count(game[at.HANDS + seat]) + count(twins_at(game, at.HANDS_TWINS + seat))
    row[CARDS], row[CARDS + 1], row[STANDS], row[STANDS + 1] = cards, cards >> 32, stands, stands >> 32
    game[at.LOG] += 4 * (WIDE_MOVE - 1)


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
        if rarely(game[at.WIDE_LOG]):
            widen_move(game, move, seat)
        if rarely(game[at.SNAPSHOTS]):
            take_snapshot(game)


@kernel
def record_meld(game: Words, meld: int) -> None:
    """Of a meld that has just been put down."""
    cards, stands = game[at.MELD_CARDS + meld], game[at.MELD_STANDS + meld]
    if rarely(game[at.WIDE_LOG]):
        game[at.FIRST_CARDS + meld], game[at.FIRST_STANDS + meld] = cards, stands
    if game[at.LOG] | game[at.HISTORY_ROOM]:
        key = WIDE_MELD if game[at.WIDE_LOG] else meld_key(cards, stands)
        record(game, at.MELDED, game[at.SEAT], key | (meld + 1) << MELD_SHIFT)
