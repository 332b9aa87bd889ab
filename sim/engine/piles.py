"""The stock and the discard pile. The stock is never shuffled: a random card of it is drawn on demand."""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.log import record
from sim.engine.rng import STEP, below, next_word, scramble
from sim.native.kernel import Words, byte_field, exported_kernel, high_product, kernel, rarely, routine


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
    game[at.PILE_CARDS] |= 1 << index
    byte_field(game, at.PILE)[size] = index


@kernel
def take_from_pile(game: Words) -> int:
    size = game[at.PILE_SIZE] - 1
    index = pile_card(game, size)
    game[at.PILE_SIZE] = size
    game[at.PILE_CARDS] ^= 1 << index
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
        game[at.HELD_POOL + seat] &= ~cards
    game[at.STOCK_SIZE] = size
    game[at.STOCK_POOL] = cards
    game[at.PILE_SIZE] = 0
    game[at.PILE_CARDS] = 0
    game[at.RESHUFFLES] += 1
    if game[at.STOCK_OUT] == at.TURN_OVER:
        game[at.STOCK_IN_ORDER] = 1
        return
    game[at.CARD_STREAM] = next_word(game, at.SHUFFLE_STREAM)
    upcard = take_from_stock(game)
    put_on_pile(game, upcard)
    peek(game)
    record(game, at.RESHUFFLED, game[at.SEAT], upcard)
