"""What cards are worth under the rules in force."""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.bits import top_ranked
from sim.engine.native.kernel import (
    Words,
    choose,
    count,
    exported_kernel,
    exported_routine,
    first_bit,
    rarely,
    routine,
)
from sim.game.cards import ACES, FIRST_JOKER, JOKERS

# The cards from two to king whose points have bit 0, 1, 2 or 3 set.
_ONES, _TWOS, _FOURS, _EIGHTS = (
    sum(ACES << rank - 1 for rank in range(2, 14) if min(rank, 10) >> bit & 1) for bit in range(4)
)


@exported_kernel
def card_points(game: Words, index: int) -> int:
    rank = index & 15
    plain = choose(rank == 0, game[at.ACE_POINTS], choose(rank > 9, 10, rank + 1))
    return choose(index >= FIRST_JOKER, game[at.JOKER_POINTS], plain)


@exported_kernel
def points(game: Words, cards: int) -> int:
    """Adds up the cards one binary digit of their points at a time."""
    total = count(cards & _ONES) + 2 * count(cards & _TWOS) + 4 * count(cards & _FOURS)
    total += 8 * count(cards & _EIGHTS) + game[at.ACE_POINTS] * count(cards & ACES)
    return total + game[at.JOKER_POINTS] * (((cards >> FIRST_JOKER) + 1) >> 1)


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
    if rarely(cards & JOKERS | game[at.ACE_POINTS] - 1):
        return extreme_card(game, cards, 1)
    return top_ranked(cards)


@exported_routine
def lowest(game: Words, cards: int) -> int:
    return extreme_card(game, cards, -1)
