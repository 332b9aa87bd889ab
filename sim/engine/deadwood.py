"""What any number of melds and lay-offs must leave of some cards.

With low aces and no jokers, the only choice is for a card that both a set and a run want. Most hands have
no such card, or have them in a rank or two, and need no more than trying each use of those ranks.
"""

from __future__ import annotations

from sim.cards.cards import ACES, JOKERS
from sim.engine import layout as at
from sim.engine.bits import beside, in_runs, lowest_card, other_suits, ranks_of, same_rank, two_other_suits
from sim.engine.legal import discardable
from sim.engine.melds import meldable
from sim.engine.points import card_points, highest, points
from sim.engine.solver import solve
from sim.native.kernel import (
    Words,
    choose,
    count,
    exported_kernel,
    exported_routine,
    kernel,
    rarely,
    routine,
)

#: A contested rank has up to six uses, so beyond this many the solver's pruning is quicker.
_FEW_RANKS = 3


@kernel
def taken_by_runs(game: Words, cards: int) -> int:
    """The cards that go into new runs, or onto those on the table.

    A chain of three lay-offs would be a run itself, so following it for two is enough.
    """
    first = cards & game[at.RUN_OPEN]
    return in_runs(cards) | first | cards & beside(first)


@kernel
def lesser(game: Words, one: int, other: int) -> int:
    return choose(points(game, other) < points(game, one), other, one)


@routine
def settle_ranks(game: Words, cards: int, contested: int) -> int:
    """The least that is left of the cards, when only the ranks of `contested` may still become sets."""
    if not contested:
        return cards & ~(taken_by_runs(game, cards) | game[at.TABLE_OPEN])
    group = cards & same_rank(contested)
    later = contested & ~group
    left = lesser(game, settle_ranks(game, cards ^ group, later), settle_ranks(game, cards, later))
    spare = choose(count(group) == 4, contested & group, 0)
    while spare:
        left = lesser(game, left, settle_ranks(game, cards ^ group | lowest_card(spare), later))
        spare &= spare - 1
    return left


@kernel
def meets_exotic(game: Words, cards: int) -> int:
    """Not 0 if a high ace, or a joker on the table, may bear on what these natural cards can do."""
    reach = cards | game[at.RUN_OPEN]
    # A run may turn the corner: an ace with its king, or a card that a run takes at either end of a suit.
    corner = cards & ACES & reach >> 12 | cards & game[at.RUN_OPEN] & (ACES | ACES << 12)
    fitting = cards & game[at.TABLE_OPEN]
    # A set with a joker may lack two cards and have room for one. A joker in a run takes a card's place.
    crowded = fitting & other_suits(fitting) | cards & beside(fitting)
    return corner | choose(game[at.TABLE_CARDS] & JOKERS, crowded, 0)


@exported_kernel
def unmatched(game: Words, cards: int) -> int:
    """Cards that are on the table are ignored."""
    cards &= ~game[at.TABLE_CARDS]
    runs, sets = taken_by_runs(game, cards), cards & two_other_suits(cards)
    contested = runs & sets
    if rarely(game[at.EXOTIC] | cards & JOKERS) and cards & JOKERS | contested | meets_exotic(game, cards):
        return solve(game, cards, at.MAX_MELDS, 0, 0)
    if not rarely(contested):
        return cards & ~(runs | sets | game[at.TABLE_OPEN])
    ranks = ranks_of(contested)
    if count(ranks) > _FEW_RANKS:
        return solve(game, cards, at.MAX_MELDS, 0, 0)
    return settle_ranks(game, cards & ~(sets & ~(ranks * ACES)), contested)


@exported_routine
def best_discard(game: Words) -> int:
    """The bit of the legal discard that leaves the least deadwood; of equals, the highest."""
    hand, legal = game[at.HAND], discardable(game)
    loose = unmatched(game, hand)
    if loose & legal and not (loose & meldable(game, hand) | game[at.N_MELDS]):
        # No loose card could meld, so breaking a meld frees nothing.
        best = highest(game, loose & legal)
        if card_points(game, best):
            return best
    deadwood, best, least = points(game, loose), 0, 1 << 30
    while legal:
        index = highest(game, legal)
        if deadwood - card_points(game, index) >= least:  # A discard saves its own points at most.
            break
        left = points(game, unmatched(game, hand ^ 1 << index))
        if left < least:
            best, least = index, left
        legal ^= 1 << index
    return best
