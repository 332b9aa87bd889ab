"""Lists melds and lay-offs one at a time.

Each function takes a cursor, 0 at first, proposes the next item in the PLAY words and returns the new cursor,
or 0 at the end. No buffer is needed, though a large hand with two jokers holds thousands of melds.
"""

from __future__ import annotations

from sim.cards.cards import FIRST_JOKER, JOKERS, NATURALS
from sim.engine import layout as at
from sim.engine.bits import lowest_card, next_subset, same_rank, up
from sim.engine.legal import lay_offs_now, propose
from sim.engine.melds import X1, X2, is_set, meldable, run_span, standing
from sim.native.kernel import Words, choose, count, exported_kernel, exported_routine, first_bit, kernel

# A meld's cursor is (its first card, its kind, its variant), and melds come in that order.
_A_SET = 14  # The kind of a run is its size.


@kernel
def meld_cursor(first: int, kind: int, variant: int) -> int:
    return (first_bit(first) * 16 + kind) * 256 + variant


@kernel
def card_in_run(start: int, place: int) -> int:
    """The card at `place` in a run, counting from 1; 0 for place 0."""
    for _ in range(place - 1):
        start = up(start)
    return choose(place, start, 0)


@kernel
def next_run(game: Words, cards: int, start: int, cursor: int) -> int:
    """A run's variant is the places of its two jokers."""
    for size in range(3, 14):
        span = run_span(game, start, size)
        missing = span & ~cards
        if not span or count(missing) > count(cards & JOKERS):
            break
        if size == 13 and first_bit(start) & 15:
            break  # A whole suit is one run, wherever its ace sits.
        for first in range(choose(cards & X1, size, 0) + 1):
            for second in range(choose(cards & X2, size, 0) + 1):
                found = meld_cursor(start, size, first * 16 + second)
                if found <= cursor:
                    continue
                one, two = card_in_run(start, first), card_in_run(start, second)
                naturals = span & ~(one | two)
                if not one & two and not naturals & missing and count(naturals) >= 2:
                    stands = (standing(X1, one) if one else 0) | (standing(X2, two) if two else 0)
                    propose(game, naturals | choose(one, X1, 0) | choose(two, X2, 0), stands, -1)
                    return found
    return 0


@kernel
def next_set(game: Words, cards: int, first: int, cursor: int) -> int:
    """A set's variant counts through the subsets of the cards that can join its first."""
    pool = cards & (same_rank(first) & -(first << 1) | JOKERS)
    others = choose(cards & first, next_subset(0, pool), 0)
    variant = 0
    while others:
        variant += 1
        found = meld_cursor(first, _A_SET, variant)
        if found > cursor and others & NATURALS and 2 <= count(others) <= 3:
            propose(game, first | others, 0, -1)
            return found
        others = next_subset(others, pool)
    return 0


@exported_routine
def next_meld(game: Words, cards: int, cursor: int) -> int:
    """Every meld among the cards."""
    firsts = meldable(game, cards)
    firsts = choose(firsts & JOKERS, NATURALS, firsts) & -(1 << (cursor >> 12))
    while firsts:
        first = lowest_card(firsts)
        found = next_run(game, cards, first, cursor) or next_set(game, cards, first, cursor)
        if found:
            return found
        firsts ^= first
    return 0


@exported_kernel
def next_legal_meld(game: Words, cursor: int) -> int:
    """A hook, for a game with plays."""
    return 0


@exported_routine
def next_legal_lay_off(game: Words, cursor: int) -> int:
    """The cursor is (the meld, the card, what a joker on a run stands for)."""
    ready = lay_offs_now(game)
    for meld in range(cursor >> 14, choose(ready, game[at.N_MELDS], 0)):
        accepted = game[at.MELD_OPEN + meld]
        cards = ready & accepted
        while cards:
            index = first_bit(cards)
            stands_in = index >= FIRST_JOKER and not is_set(game[at.MELD_CARDS + meld])
            places = choose(stands_in, accepted & NATURALS, 1 << index)
            while places:
                found = (meld << 14 | index << 7 | first_bit(places)) + 1
                if found > cursor:
                    propose(game, 1 << index, choose(stands_in, standing(1 << index, places), 0), meld)
                    return found
                places &= places - 1
            cards &= cards - 1
    return 0
