"""What the seat to move can tell about the cards that it cannot see."""

from __future__ import annotations

from sim.engine import layout as at
from sim.native.kernel import Words, exported_kernel, exported_routine
from sim.native.primitives import choose, count


@exported_kernel
def seat_after(game: Words, seat: int) -> int:
    return choose(seat + 1 == game[at.N_PLAYERS], 0, seat + 1)


@exported_kernel
def look_from(game: Words, seat: int) -> None:
    """Makes `seat` the one whose hand a View shows."""
    game[at.SEAT] = seat
    game[at.HAND] = game[at.HANDS + seat]


@exported_kernel
def unseen(game: Words) -> int:
    seen = game[at.HAND] | game[at.TABLE_CARDS] | game[at.PILE_CARDS]
    for seat in range(at.MAX_PLAYERS):
        seen |= game[at.KNOWN + seat]
    return game[at.DECK] & ~seen


@exported_kernel
def maybe_in_stock(game: Words) -> int:
    return choose(game[at.STOCK_SIZE], unseen(game) & game[at.STOCK_POOL], 0)


@exported_kernel
def hidden_in_hand(game: Words, seat: int) -> int:
    """How many of a seat's cards are unseen."""
    return choose(seat == game[at.SEAT], 0, game[at.HAND_SIZES + seat] - count(game[at.KNOWN + seat]))


@exported_kernel
def maybe_held(game: Words, seat: int) -> int:
    return choose(hidden_in_hand(game, seat), unseen(game) & game[at.HELD_POOL + seat], 0)


@exported_routine
def forget_hidden(game: Words) -> None:
    """Wipes all that the seat may not know, but for its own random stream."""
    own = at.SEAT_STREAMS + game[at.SEAT]
    for word in range(at.VISIBLE, at.GAME_WORDS):
        if word != own:
            game[word] = 0
    game[at.PLAY_CARDS] = game[at.PLAY_STANDS] = game[at.PLAY_MELD] = 0
