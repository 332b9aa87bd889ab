"""Bit tricks on sets of cards, and their points under the rules in force (from `sim.cards.points`).

A suit takes 16 bits, so a shift changes rank and a rotation changes suit.
"""

from __future__ import annotations

from sim.cards.cards import ACES, FIRST_JOKER, JOKERS, NATURALS
from sim.engine import layout as at
from sim.native.kernel import Words, exported_kernel, exported_routine, kernel, routine
from sim.native.primitives import byte_field, choose, count, first_bit, last_bit, rarely, rotate

SUIT = 0x1FFF

_USUAL_DIGITS = 4


@kernel
def lowest_card(cards: int) -> int:
    """Negation flips every bit above the lowest, so only that one is in both."""
    return cards & -cards


@kernel
def lowest_row(cards: int) -> int:
    """The unbroken row of bits from the lowest up. Adding that bit carries through the row and clears it."""
    return cards & ~(cards + lowest_card(cards))


@kernel
def ranks_of(naturals: int) -> int:
    """The four suits folded onto one."""
    folded = naturals | naturals >> 32
    return (folded | folded >> 16) & SUIT


@kernel
def same_rank(card: int) -> int:
    """All four cards of the rank of this natural card."""
    return ACES << (first_bit(card) & 15)


@kernel
def same_suit(card: int) -> int:
    return SUIT << (first_bit(card) & 48)


@kernel
def top_ranked(naturals: int) -> int:
    """The bit of the last card by rank, then suit."""
    return last_bit(naturals & ACES << last_bit(ranks_of(naturals)))


@kernel
def up(naturals: int) -> int:
    """Each card moved one rank up its suit, the king round to the ace."""
    return naturals << 1 & NATURALS | naturals >> 12 & ACES


@kernel
def down(naturals: int) -> int:
    return naturals >> 1 & NATURALS | (naturals & ACES) << 12


@kernel
def unrolled(naturals: int) -> int:
    """With each ace and two again above the king, so that plain shifts turn the corner."""
    return naturals | (naturals & 3 * ACES) << 13


@kernel
def rolled(cards: int) -> int:
    return cards & NATURALS | cards >> 13 & 3 * ACES


@kernel
def beside(naturals: int) -> int:
    """The cards one rank above or below these, aces low."""
    return (naturals << 1 | naturals >> 1) & NATURALS


@kernel
def in_runs(naturals: int) -> int:
    """The cards in a row of three or more, aces low. The spare bits between the suits break each row."""
    starts = naturals & naturals >> 1 & naturals >> 2
    return starts | starts << 1 | starts << 2


@kernel
def two_in_a_run(naturals: int) -> int:
    """The places that make a row of three with two of these, aces low. Some may lie between the suits."""
    above, below = naturals >> 1, naturals << 1
    return above & (naturals >> 2 | below) | below & naturals << 2


@kernel
def other_suits(naturals: int) -> int:
    """The cards that share a rank with at least one of these, other than themselves."""
    return rotate(naturals, 16) | rotate(naturals, 32) | rotate(naturals, 48)


@kernel
def two_other_suits(naturals: int) -> int:
    """The cards that share a rank with at least two of these, other than themselves."""
    a, b, c = rotate(naturals, 16), rotate(naturals, 32), rotate(naturals, 48)
    return a & b | (a | b) & c


@kernel
def next_subset(subset: int, whole: int) -> int:
    """Counts up in the bits of `whole` alone, as the borrow skips the others. It ends back at 0."""
    return (subset - whole) & whole


@exported_kernel
def nth_card(cards: int, n: int) -> int:
    """The bit of the card at place `n`, in the order of iteration."""
    for _ in range(n):
        cards &= cards - 1
    return first_bit(cards)


@kernel
def or_else(cards: int, fallback: int) -> int:
    return choose(cards, cards, fallback)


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
