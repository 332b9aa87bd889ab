"""The start of a game."""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.information_set import look_from
from sim.engine.log import record
from sim.engine.piles import put_on_pile, take_from_stock
from sim.engine.rng import STEP, scramble, seed_seats, stream_for
from sim.native.kernel import (
    Words,
    byte_field,
    count,
    exported_routine,
    high_product,
    kernel,
    rarely,
    wrapping_add,
)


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
    for word in range(at.CARD_BYTES):
        game[at.STOCK + word] = game[at.FULL_STOCK + word]
    game[at.STOCK_POOL] = deck
    game[at.STOCK_SIZE] = count(deck)


@kernel
def deal_hands(game: Words) -> None:
    """One card at a time, clockwise. Unless the deck is stacked, the stream is kept in a register."""
    stock, size, stream = byte_field(game, at.STOCK), game[at.STOCK_SIZE], game[at.CARD_STREAM]
    n_players, seat = game[at.N_PLAYERS], 0
    for _ in range(n_players * game[at.HAND_SIZE]):
        size -= 1
        if rarely(game[at.STACKED_SIZE]):
            index = take_from_stock(game)
        else:
            stream = wrapping_add(stream, STEP)
            place = high_product(scramble(stream), size + 1)
            index = stock[place]
            stock[place] = stock[size]
        game[at.HANDS + seat] |= 1 << index
        record(game, at.DEALT, seat, index)
        seat = 0 if seat + 1 == n_players else seat + 1
    game[at.STOCK_SIZE] = size
    game[at.CARD_STREAM] = stream


@kernel
def after_deal(game: Words, upcard: int) -> None:
    """A hook for whatever else begins a game."""


@exported_routine
def deal(game: Words, number: int, game_in_match: int) -> None:
    """Deals the cards that belong to these two numbers, and waits for seat 0's `start_game`."""
    game[at.CARD_STREAM] = stream_for(stream_for(game[at.DEAL_KEY], number), game_in_match)
    game[at.SHUFFLE_STREAM] = stream_for(stream_for(game[at.SHUFFLE_KEY], number), game_in_match)
    seed_seats(game, stream_for(stream_for(game[at.PLAYER_KEY], number), game_in_match))
    clear_table(game)
    deal_hands(game)
    for seat in range(game[at.N_PLAYERS]):
        game[at.HAND_SIZES + seat] = game[at.HAND_SIZE]
    upcard = take_from_stock(game)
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
