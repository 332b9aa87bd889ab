"""What cards are worth under the rules in force. `sim.cards.points` works out the values."""

from __future__ import annotations

from sim.cards.cards import FIRST_JOKER, JOKERS
from sim.engine import layout as at
from sim.engine.bits import top_ranked
from sim.native.kernel import Words, exported_kernel, exported_routine, routine
from sim.native.primitives import byte_field, choose, count, first_bit, rarely

_USUAL_DIGITS = 4


@exported_kernel
def card_points(game: Words, index: int) -> int:
    return byte_field(game, at.CARD_POINTS)[index]


@exported_kernel
def points(game: Words, cards: int) -> int:
    """Adds up the cards one binary digit of their points at a time."""
    total = 0
    for digit in range(_USUAL_DIGITS):
        total += count(cards & game[at.DIGIT_CARDS + digit]) << digit
    if rarely(cards & game[at.DEAR_CARDS]):
        for digit in range(_USUAL_DIGITS, at.POINT_DIGITS):
            total += count(cards & game[at.DIGIT_CARDS + digit]) << digit
    return total


@routine
def extreme_card(game: Words, cards: int, sign: int) -> int:
    """The last card by points, rank and suit if `sign` is 1; the first if it is -1."""
    best = -(1 << 30)
    while cards:
        index = first_bit(cards)
        rank = choose(index >= FIRST_JOKER, 0, (index & 15) + 1)
        order = sign * (card_points(game, index) << 10 | rank << 6 | index)
        best = choose(order > best, order, best)
        cards &= cards - 1
    return sign * best & 63


@exported_kernel
def highest(game: Words, cards: int) -> int:
    if rarely(cards & JOKERS | game[at.ODD_POINTS]):
        return extreme_card(game, cards, 1)
    return top_ranked(cards)


@exported_routine
def lowest(game: Words, cards: int) -> int:
    return extreme_card(game, cards, -1)
