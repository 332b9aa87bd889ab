"""What the seat to move may do, and can tell of the unseen cards. The View and each turn ask the same here.

Melds and lay-offs are listed one at a time. Each `next_` function takes a cursor, 0 at first, proposes the
next item in the PLAY words and returns the new cursor, or 0 at the end. No buffer is needed, though a large
hand with two jokers holds thousands of melds.
"""

from __future__ import annotations

from sim.cards.cards import FIRST_JOKER, JOKERS, NATURALS
from sim.engine import layout as at
from sim.engine.bits import lowest_card, next_subset, or_else, same_rank, two_in_a_run, two_other_suits, up
from sim.engine.melds import X1, X2, is_set, meldable, run_span, standing
from sim.native.kernel import Words, exported_kernel, exported_routine, kernel
from sim.native.primitives import byte_field, choose, count, first_bit, rarely

# A meld's cursor is (its first card, its kind, its variant), and melds come in that order.
_A_SET = 14  # The kind of a run is its size.


@kernel
def may_lay_off(game: Words) -> int:
    return (game[at.LAY_OFF_NEEDS_MELD] ^ 1) | game[at.HAS_MELDED] >> game[at.SEAT] & 1


@kernel
def spare_cards(game: Words) -> int:
    """How many cards may still go to the table."""
    return count(game[at.HAND]) - game[at.DISCARD_TO_GO_OUT]


@exported_kernel
def discardable(game: Words) -> int:
    hand = game[at.HAND]
    return or_else(hand & ~choose(game[at.ALLOW_REDISCARD], 0, game[at.TAKEN]), hand)


@exported_kernel
def can_lay_off(game: Words, cards: int) -> int:
    return cards & game[at.TABLE_OPEN] & -may_lay_off(game)


@exported_kernel
def fits(game: Words, card: int) -> int:
    if rarely(game[at.HOUSE_PLAY] | card & JOKERS):
        return card & meldable(game, game[at.HAND] | card) | can_lay_off(game, card)
    # Worked out from the hand alone, so that the processor need not wait for the last player's discard.
    hand = game[at.HAND]
    return card & (two_in_a_run(hand) | two_other_suits(hand) | game[at.TABLE_OPEN])


@kernel
def lay_offs_now(game: Words) -> int:
    return choose(spare_cards(game) > 0, can_lay_off(game, game[at.HAND]), 0)


@exported_kernel
def legal_replies(game: Words, phase: int) -> int:
    """A hook: a bit for each legal reply in a phase other than PLAY. A game's own is taken as yes or no."""
    if phase == at.DISCARD:
        return discardable(game)
    return choose(phase == at.DRAW and not game[at.PILE_SIZE], 0b01, 0b11)


@exported_kernel
def can_go_rummy(game: Words) -> bool:
    """A hook, for a game with plays."""
    return False


@exported_kernel
def best_play(game: Words) -> int:
    """A hook, for a game with plays: the reply for the next play of the best turn, which it proposes."""
    return at.STOP


@exported_kernel
def propose(game: Words, cards: int, stands: int, meld: int) -> None:
    game[at.PLAY_CARDS] = cards
    game[at.PLAY_STANDS] = stands
    game[at.PLAY_MELD] = meld


@exported_kernel
def find_meld(game: Words, cards: int) -> int:
    """The number of the meld with these cards, or -1."""
    for meld in range(game[at.N_MELDS]):
        if game[at.MELD_CARDS + meld] == cards:
            return meld
    return -1


@kernel
def propose_lay_off(game: Words, cards: int) -> int:
    """Proposes the first of these cards, each of which fits somewhere, on a run if one takes it."""
    propose(game, lowest_card(cards), 0, byte_field(game, at.TAKER)[first_bit(cards)])
    return at.PUT_LAY_OFF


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
