"""Bit tricks on sets of cards, and their points under the rules in force (from `card_values`).

A suit takes 16 bits, so a shift changes rank and a rotation changes suit.
"""

from sim.cards.cards import ACES, FIRST_JOKER, JOKERS, NATURALS, SECOND, SECOND_JOKERS
from sim.engine import layout as at
from sim.native.kernel import Words, exported_kernel, exported_routine, kernel
from sim.native.primitives import byte_field, choose, count, first_bit, last_bit, rarely, rotate, shift_down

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
    """The bit of the last card by rank, then suit. The zeros above the top rank shift a mask onto it."""
    zeros = 63 ^ last_bit(naturals | other_suits(naturals))
    return last_bit(naturals & shift_down(ACES << 15, zeros))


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
def with_high_aces(naturals: int) -> int:
    """With each ace again above its king. `rolled` puts it back."""
    return naturals | (naturals & ACES) << 13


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


# Two decks. With one, the first test of each of these is all that runs, and a specialised loop drops it too.


@kernel
def twins_at(game: Words, word: int) -> int:
    return game[word] if rarely(game[at.DECK_TWINS]) else 0


@kernel
def add_twins(game: Words, word: int, cards: int) -> None:
    if rarely(game[at.DECK_TWINS]):
        game[word] |= cards


@kernel
def take_twins(game: Words, word: int, cards: int) -> int:
    """Takes one copy of each card from the twins in this word, if it is there. Returns the others."""
    if rarely(game[at.DECK_TWINS]):
        twins = game[word]
        game[word] = twins & ~cards
        return cards & ~twins
    return cards


@kernel
def without(cards: int, twins: int, gone: int) -> int:
    """The cards after one copy of each of `gone` has left. Their twins are then ``twins & ~gone``."""
    return cards ^ gone & ~twins


@kernel
def with_seconds(cards: int, twins: int) -> int:
    """As a meld holds them: with the second copies of jokers."""
    return cards | (twins & JOKERS) >> SECOND


@kernel
def first_copy(joker: int) -> int:
    return choose(joker & SECOND_JOKERS, joker << SECOND, joker)


@exported_kernel
def card_points(game: Words, index: int) -> int:
    """A hook, with `points`, for a game in which the deal decides what some cards count."""
    return usual_card_points(game, index)


@kernel
def usual_card_points(game: Words, index: int) -> int:
    return byte_field(game, at.CARD_POINTS)[index]


@exported_kernel
def points(game: Words, cards: int) -> int:
    return usual_points(game, cards)


@exported_kernel
def points_with(game: Words, cards: int, twins: int) -> int:
    return points(game, cards) + (points(game, twins) if rarely(twins) else 0)


@kernel
def points_in_hand(game: Words, seat: int) -> int:
    return points_with(game, game[at.HANDS + seat], twins_at(game, at.HANDS_TWINS + seat))


@kernel
def usual_points(game: Words, cards: int) -> int:
    """Adds up the cards one binary digit of their points at a time."""
    total = 0
    for digit in range(_USUAL_DIGITS):
        total += count(cards & game[at.DIGIT_CARDS + digit]) << digit
    if rarely(cards & game[at.DEAR_CARDS]):
        for digit in range(_USUAL_DIGITS, at.POINT_DIGITS):
            total += count(cards & game[at.DIGIT_CARDS + digit]) << digit
    return total


@exported_kernel
def highest(game: Words, cards: int) -> int:
    """The last card by points, rank and suit. A hook, as `points` is."""
    return usual_highest(game, cards)


@kernel
def usual_highest(game: Words, cards: int) -> int:
    if rarely(cards & JOKERS | game[at.ODD_POINTS]):
        for digit in range(at.POINT_DIGITS):
            cards = or_else(cards & game[at.DIGIT_CARDS + (at.POINT_DIGITS - 1 - digit)], cards)
        return top_ranked(cards & NATURALS) if cards & NATURALS else last_bit(cards)
    return top_ranked(cards)


@exported_routine
def lowest(game: Words, cards: int) -> int:
    least = 1 << 30
    while cards:
        index = first_bit(cards)
        rank = choose(index >= FIRST_JOKER, 0, (index & 15) + 1)
        least = min(least, card_points(game, index) << 10 | rank << 6 | index)
        cards &= cards - 1
    return least & 63
