"""The stock, the discard pile and the deal. The stock is never shuffled: a random card is drawn on demand.

Random numbers are SplitMix64's, whose whole state is one word, so each deal and seat has its own stream.
"""

from sim.engine import layout as at
from sim.engine.bits import add_twins, take_twins, twins_at, without
from sim.engine.log import record
from sim.engine.move_generation import look_from
from sim.native.kernel import Words, exported_kernel, exported_routine, kernel, routine
from sim.native.primitives import byte_field, count, first_bit, high_product, rarely, shift_down

STEP = 0x9E3779B97F4A7C15 - 2**64
_FIRST_FACTOR = 0xBF58476D1CE4E5B9 - 2**64
_SECOND_FACTOR = 0x94D049BB133111EB - 2**64


@exported_kernel
def pile_card(game: Words, place: int) -> int:
    return byte_field(game, at.PILE)[place]


@kernel
def top_of_pile(game: Words) -> int:
    return pile_card(game, game[at.PILE_SIZE] - 1)


@exported_kernel
def put_on_pile(game: Words, index: int) -> None:
    size = game[at.PILE_SIZE]
    game[at.PILE_SIZE] = size + 1
    add_twins(game, at.PILE_TWINS, game[at.PILE_CARDS] & 1 << index)
    game[at.PILE_CARDS] |= 1 << index
    byte_field(game, at.PILE)[size] = index


@kernel
def take_from_pile(game: Words) -> int:
    size = game[at.PILE_SIZE] - 1
    index = pile_card(game, size)
    game[at.PILE_SIZE] = size
    game[at.PILE_CARDS] ^= take_twins(game, at.PILE_TWINS, 1 << index)
    return index


@routine
def ordered_place(game: Words) -> int:
    """The place of the next card when chance does not pick it: the deck is stacked, or was turned over."""
    stock, last = byte_field(game, at.STOCK), game[at.STOCK_SIZE] - 1
    if game[at.STACKED_SIZE]:
        game[at.STACKED_SIZE] -= 1
        wanted = byte_field(game, at.STACKED)[game[at.STACKED_SIZE]]
        for place in range(last):
            if stock[place] == wanted:
                return place
    return last


@kernel
def take_from_stock(game: Words) -> int:
    stock, size = byte_field(game, at.STOCK), game[at.STOCK_SIZE]
    if rarely(game[at.STACKED_SIZE] | game[at.STOCK_IN_ORDER]):
        place = ordered_place(game)
    else:
        place = below(game, at.CARD_STREAM, size)
    index = stock[place]
    stock[place] = stock[size - 1]
    game[at.STOCK_SIZE] = size - 1
    return index


@kernel
def peek(game: Words) -> None:
    """Works out the next draw a turn early, so that the processor need not wait for it when it comes."""
    place = high_product(scramble(game[at.CARD_STREAM] + STEP), game[at.STOCK_SIZE])
    game[at.NEXT_PLACE], game[at.NEXT_CARD] = place, byte_field(game, at.STOCK)[place]


@kernel
def take_peeked(game: Words) -> int:
    """As `take_from_stock`, if the stock has not changed since `peek`."""
    if rarely(game[at.STACKED_SIZE] | game[at.STOCK_IN_ORDER]):
        index = take_from_stock(game)
    else:
        stock, last, index = byte_field(game, at.STOCK), game[at.STOCK_SIZE] - 1, game[at.NEXT_CARD]
        stock[game[at.NEXT_PLACE]] = stock[last]
        game[at.STOCK_SIZE] = last
        game[at.CARD_STREAM] += STEP
    peek(game)
    return index


@routine
def renew_stock(game: Words) -> None:
    """The pile becomes the stock: shuffled, with a new upcard, or turned over."""
    stock, size, cards = byte_field(game, at.STOCK), game[at.PILE_SIZE], game[at.PILE_CARDS]
    for place in range(size):
        stock[place] = pile_card(game, size - 1 - place)
    for seat in range(game[at.N_PLAYERS]):
        game[at.HELD_POOL + seat] &= ~cards | game[at.DECK_TWINS] & ~game[at.PILE_TWINS]
    game[at.STOCK_SIZE] = size
    game[at.STOCK_POOL], game[at.STOCK_POOL_TWINS] = cards, game[at.PILE_TWINS]
    game[at.PILE_SIZE] = game[at.PILE_CARDS] = game[at.PILE_TWINS] = 0
    game[at.RESHUFFLES] += 1
    if game[at.STOCK_OUT] == at.TURN_OVER:
        game[at.STOCK_IN_ORDER] = 1
        return
    game[at.CARD_STREAM] = next_word(game, at.SHUFFLE_STREAM)
    upcard = take_from_stock(game)
    put_on_pile(game, upcard)
    peek(game)
    record(game, at.RESHUFFLED, game[at.SEAT], upcard)


@kernel
def clear_table(game: Words) -> None:
    for word in range(at.TURN, at.STOCK_POOL):
        game[word] = 0
    game[at.TABLE_CARDS] = game[at.TABLE_OPEN] = game[at.RUN_OPEN] = 0
    game[at.N_MELDS] = game[at.STOCK_IN_ORDER] = 0
    deck = game[at.DECK]
    for seat in range(at.MAX_PLAYERS):
        game[at.HANDS + seat] = 0
        game[at.HELD_POOL + seat] = deck
    for word in range(at.DECK_BYTES):
        game[at.STOCK + word] = game[at.FULL_STOCK + word]
    game[at.STOCK_POOL] = deck
    game[at.STOCK_SIZE] = count(deck) + count(game[at.DECK_TWINS])
    if rarely(game[at.DECK_TWINS]):
        game[at.TABLE_ONCE], game[at.STOCK_POOL_TWINS] = 0, game[at.DECK_TWINS]
        for seat in range(at.MAX_PLAYERS):
            game[at.HANDS_TWINS + seat] = 0
        for word in range(at.DECK_BYTES, at.CARD_BYTES):
            game[at.STOCK + word] = game[at.FULL_STOCK + word]


@kernel
def deal_card(game: Words, seat: int, index: int) -> None:
    add_twins(game, at.HANDS_TWINS + seat, game[at.HANDS + seat] & 1 << index)
    game[at.HANDS + seat] |= 1 << index
    record(game, at.DEALT, seat, index)


@kernel
def deal_hands(game: Words) -> None:
    """One card at a time, clockwise. Unless the deck is stacked, the stream is kept in a register."""
    stock, size, stream = byte_field(game, at.STOCK), game[at.STOCK_SIZE], game[at.CARD_STREAM]
    for _ in range(game[at.HAND_SIZE]):
        for seat in range(game[at.N_PLAYERS]):
            size -= 1
            if rarely(game[at.STACKED_SIZE]):
                index = take_from_stock(game)
            else:
                stream += STEP
                place = high_product(scramble(stream), size + 1)
                index = stock[place]
                stock[place] = stock[size]
            deal_card(game, seat, index)
    game[at.STOCK_SIZE] = size
    game[at.CARD_STREAM] = stream


@routine
def deal_given(game: Words) -> int:
    """Deals each strategy its GIVEN cards first, and the rest by chance. Returns the upcard."""
    stock, size, given, twins = byte_field(game, at.STOCK), 0, game[at.ALL_GIVEN], game[at.ALL_GIVEN_TWINS]
    for place in range(game[at.STOCK_SIZE]):
        stock[size], gone = stock[place], given & 1 << stock[place]
        size, given, twins = size + (not gone), without(given, twins, gone), twins & ~gone
    game[at.STOCK_SIZE] = size
    for _ in range(game[at.HAND_SIZE]):
        for seat in range(game[at.N_PLAYERS]):
            due = game[at.GIVEN + game[at.STRATEGY_AT + seat]] & ~game[at.HANDS + seat]
            due |= game[at.GIVEN_TWINS + game[at.STRATEGY_AT + seat]] & ~twins_at(game, at.HANDS_TWINS + seat)
            deal_card(game, seat, first_bit(due) if due else take_from_stock(game))
    return first_bit(game[at.GIVEN_UPCARD]) if game[at.GIVEN_UPCARD] else take_from_stock(game)


@kernel
def after_deal(game: Words, upcard: int) -> None:
    """A hook for whatever else begins a game. If a card to cut was given, it is in CUT."""


@exported_routine
def deal(game: Words, number: int, game_in_match: int) -> None:
    """Deals the cards that belong to these two numbers, and waits for seat 0's `start_game`."""
    game[at.CARD_STREAM] = stream_for(stream_for(game[at.DEAL_KEY], number), game_in_match)
    game[at.SHUFFLE_STREAM] = stream_for(stream_for(game[at.SHUFFLE_KEY], number), game_in_match)
    seed_seats(game, stream_for(stream_for(game[at.PLAYER_KEY], number), game_in_match))
    clear_table(game)
    if rarely(game[at.ALL_GIVEN]) and not game_in_match:
        upcard, game[at.CUT] = deal_given(game), game[at.GIVEN_CUT]
    else:
        deal_hands(game)
        upcard = take_from_stock(game)
    for seat in range(game[at.N_PLAYERS]):
        game[at.HAND_SIZES + seat] = game[at.HAND_SIZE]
    put_on_pile(game, upcard)
    record(game, at.UPCARD, game[at.N_PLAYERS] - 1, upcard)
    after_deal(game, upcard)
    game[at.PHASE] = at.START
    look_from(game, 0)


@exported_routine
def change_luck(game: Words) -> None:
    """Keeps the hands and the upcard, and changes all the chance that is still to come. No View offers it."""
    game[at.CARD_STREAM] = stream_for(game[at.CARD_STREAM], 1)
    game[at.SHUFFLE_STREAM] = stream_for(game[at.SHUFFLE_STREAM], 1)
    seed_seats(game, stream_for(game[at.SEAT_STREAMS], 1))


@kernel
def scramble(word: int) -> int:
    word = (word ^ shift_down(word, 30)) * _FIRST_FACTOR
    word = (word ^ shift_down(word, 27)) * _SECOND_FACTOR
    return word ^ shift_down(word, 31)


@kernel
def stream_for(key: int, number: int) -> int:
    """The start of stream `number` of those that belong to `key`."""
    return scramble(key + number * STEP)


@kernel
def next_word(game: Words, stream: int) -> int:
    """64 random bits from the stream kept in the word `stream`."""
    game[stream] += STEP
    return scramble(game[stream])


@kernel
def below(game: Words, stream: int, n: int) -> int:
    """A number from 0 to n - 1: the random bits, read as a fraction, times n. The bias is n in 2**64."""
    return high_product(next_word(game, stream), n)


@exported_kernel
def seat_random(game: Words) -> int:
    """53 bits, as many as a float holds."""
    return shift_down(next_word(game, at.SEAT_STREAMS + game[at.SEAT]), 11)


@exported_kernel
def seat_below(game: Words, n: int) -> int:
    return below(game, at.SEAT_STREAMS + game[at.SEAT], n)


@kernel
def seed_seats(game: Words, stream: int) -> None:
    """Gives each seat its own stretch of one stream, 2**56 numbers long."""
    for seat in range(at.MAX_PLAYERS):
        game[at.SEAT_STREAMS + seat] = stream + (seat << 56) * STEP
