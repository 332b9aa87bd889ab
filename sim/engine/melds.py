"""What makes a meld, what a meld accepts, and the table's index of that.

A meld is its cards and `stands`, which says what its jokers stand for (see `sim.cards.plays`). The *span* of
a run is the natural cards that it covers, by themselves or by a joker. No natural card is in a meld twice, so
these kernels need no twins: they take the second copies of jokers as a meld holds them.
"""

from sim.cards.cards import ACES, ALL_JOKERS, FIRST_JOKER, JOKERS, NATURALS, SECOND, SECOND_JOKERS
from sim.cards.plays import DOUBLED_SHIFT, FIRST_SHIFT, SUIT_SPREAD
from sim.engine import bits
from sim.engine import layout as at
from sim.native.kernel import Words, exported_kernel, exported_routine, kernel, routine
from sim.native.primitives import byte_field, choose, count, first_bit, last_bit, rarely

X1 = 1 << FIRST_JOKER
X2 = 2 << FIRST_JOKER

_NO_CARD = 1 << 15  # A bit between two suits, whose byte of TAKER is free to be written.


@kernel
def is_set(cards: int) -> bool:
    return cards & NATURALS & ~bits.same_rank(cards & NATURALS) == 0


@kernel
def doubled_in(cards: int, stands: int) -> int:
    """The twins of a meld's cards."""
    doubled = stands >> DOUBLED_SHIFT
    return (cards & SECOND_JOKERS) << SECOND | ((doubled & 15) * SUIT_SPREAD & ACES) << (doubled >> 4 & 15)


@kernel
def stand_ins(stands: int) -> int:
    """The cards that the jokers stand for. A byte holds a bit's place plus one, so 0 shifts out."""
    firsts = 1 << (stands & 63) | 1 << (stands >> 8 & 63)
    return (firsts | 1 << (stands >> 16 & 63) | 1 << (stands >> 24 & 63)) >> 1


@kernel
def byte_for(joker: int) -> int:
    """Where `stands` has this joker's byte."""
    return choose(joker & (X2 | X2 >> SECOND), 8, 0) + choose(joker & SECOND_JOKERS, 16, 0)


@kernel
def next_copy(cards: int, joker: int) -> int:
    """The bit that this joker gets in a meld of these cards."""
    return choose(cards & joker, joker >> SECOND, joker)


@kernel
def standing(joker: int, card: int) -> int:
    """The `stands` of one joker that stands for `card`."""
    return (first_bit(card) + 1) << byte_for(joker)


@kernel
def stood_for(stands: int, joker: int) -> int:
    return stand_ins(stands & 0xFF << byte_for(joker))


@kernel
def span_of(cards: int, stands: int) -> int:
    return cards & NATURALS | stand_ins(stands)


@kernel
def run_span(game: Words, start: int, size: int) -> int:
    """The span of the run of `size` cards from the card `start` up; 0 if the aces do not allow it."""
    rank = first_bit(start) & 15
    ranks = ((1 << size) - 1) << rank
    aces = game[at.ACE_RULE]
    if aces != at.ACES_WRAP and rank + size > 13 + (aces == at.ACES_EITHER):
        return 0
    return ((ranks | ranks >> 13) & bits.SUIT) << (first_bit(start) & 48)


@kernel
def run_body(game: Words, span: int) -> int:
    """The part of a run that it grows from. Unless runs wrap, nothing goes on from an ace."""
    return choose(game[at.ACE_RULE] == at.ACES_WRAP, span, span & ~ACES)


@kernel
def above_run(game: Words, span: int) -> int:
    """The card that extends a run at its top, or 0."""
    return bits.up(run_body(game, span)) & ~span & choose(game[at.ACE_RULE] == at.ACES_LOW, ~ACES, -1)


@kernel
def below_run(game: Words, span: int) -> int:
    return bits.down(run_body(game, span)) & ~span


@routine
def exotic_accepted_by(game: Words, cards: int, stands: int) -> int:
    span = span_of(cards, stands)
    naturals = choose(is_set(cards), missing_from_set(cards), above_run(game, span) | below_run(game, span))
    return choose(naturals, naturals | game[at.DECK] & JOKERS, 0)


@kernel
def missing_from_set(cards: int) -> int:
    return choose(count(cards) < 4, bits.same_rank(cards & NATURALS) & ~cards, 0)


@kernel
def accepted_by(game: Words, cards: int, stands: int) -> int:
    """The cards that can be laid off on a meld. A joker can, wherever a natural card can."""
    if rarely(game[at.EXOTIC]):
        return exotic_accepted_by(game, cards, stands)
    return choose(is_set(cards), missing_from_set(cards), bits.beside(cards) & ~cards)


@kernel
def complete_runs(game: Words, naturals: int) -> int:
    """The cards that make a run of three with two of these."""
    starts, second, third = game[at.RUN_STARTS], bits.unrolled(naturals) >> 1, bits.unrolled(naturals) >> 2
    first = starts & naturals
    return bits.rolled(starts & second & third | (first & third) << 1 | (first & second) << 2)


@exported_kernel
def partners(game: Words, naturals: int) -> int:
    """The cards that make a meld of three with one of these and any third card."""
    starts, second, third = game[at.RUN_STARTS], bits.unrolled(naturals) >> 1, bits.unrolled(naturals) >> 2
    runs = (
        starts & (second | third) | (starts & (naturals | third)) << 1 | (starts & (naturals | second)) << 2
    )
    return bits.rolled(runs) | bits.other_suits(naturals)


@kernel
def melds_of_naturals(game: Words, naturals: int) -> int:
    """The cards that make a meld of three with two of these."""
    return complete_runs(game, naturals) | bits.two_other_suits(naturals)


@kernel
def melds_with(game: Words, cards: int) -> int:
    """The natural cards that would be in a meld with these, whether or not they are among them."""
    naturals, jokers = cards & NATURALS, cards & ALL_JOKERS
    if not jokers:
        return melds_of_naturals(game, naturals)
    found, starts = partners(game, naturals), game[at.RUN_STARTS]
    below, gap = bits.down(bits.down(naturals)), 2
    for _ in range(count(jokers) - 1):  # 5h X1 X2 8h, and its like with more jokers, hold no meld of three.
        starts, below, gap = starts & bits.down(starts), bits.down(below), gap + 1
        above = starts & naturals
        for _ in range(gap):
            above = bits.up(above)
        found |= starts & below | above
    return found


@routine
def exotic_meldable(game: Words, cards: int) -> int:
    naturals = cards & melds_with(game, cards)
    return choose(naturals, naturals | cards & JOKERS, 0)


@kernel
def plain_meldable(naturals: int) -> int:
    """With no joker and no high ace."""
    return bits.in_runs(naturals) | naturals & bits.two_other_suits(naturals)


@exported_kernel
def meldable(game: Words, cards: int, twins: int) -> int:
    """The cards that are in some meld among them. A hook, with `near_melds` and `outs`, for other wilds."""
    return usual_meldable(game, bits.with_seconds(cards, twins))


@kernel
def usual_meldable(game: Words, cards: int) -> int:
    if rarely(game[at.EXOTIC] | cards & JOKERS):
        return exotic_meldable(game, cards)
    return plain_meldable(cards)


@exported_kernel
def near_melds(game: Words, cards: int) -> int:
    return usual_near_melds(game, cards)


@kernel
def usual_near_melds(game: Words, cards: int) -> int:
    if rarely(game[at.EXOTIC] | cards & JOKERS):
        return cards & (partners(game, cards & NATURALS) | JOKERS)
    return cards & (cards << 1 | cards >> 1 | cards << 2 | cards >> 2 | bits.other_suits(cards))


@exported_kernel
def outs(game: Words, cards: int, twins: int) -> int:
    return usual_outs(game, bits.with_seconds(cards, twins))


@kernel
def usual_outs(game: Words, cards: int) -> int:
    found = melds_with(game, cards)
    spare = game[at.DECK] & JOKERS & ~cards
    wants_joker = choose(cards & JOKERS, cards & found, found)
    if rarely(choose(wants_joker, 0, cards & JOKERS) and spare):  # Two jokers may bridge what one cannot.
        wants_joker = cards & melds_with(game, cards | bits.lowest_card(spare))
    return (found | choose(wants_joker, spare, 0)) & ~cards & ~game[at.TABLE_CARDS]


@kernel
def is_plain_meld(cards: int) -> bool:
    """With no joker and no high ace. Adding its lowest bit to an unbroken row of bits clears the row."""
    unbroken = (cards + bits.lowest_card(cards)) & cards == 0
    return (count(cards) >= 3) & (unbroken | (count(bits.ranks_of(cards)) == 1))


@routine
def place_jokers(game: Words, cards: int, stands: int) -> int:
    """The `stands` of a new meld, with unsaid jokers as high as they fit; -1 if it is no meld."""
    naturals, size = cards & NATURALS, count(cards)
    if size < 3 or size > 13 or count(naturals) < 2:
        return -1
    said = stand_ins(stands)
    if is_set(cards):
        return choose(size <= 4 and said & ~bits.same_rank(naturals) == 0, 0, -1)
    unsaid = choose(stands & 0xFF, 0, X1) | choose(stands & 0xFF00, 0, X2)
    unsaid |= (choose(stands >> 16 & 0xFF, 0, X1) | choose(stands >> 24, 0, X2)) >> SECOND
    unsaid, fixed = unsaid & cards, naturals | said
    if count(fixed | unsaid) != size or fixed & ~bits.same_suit(naturals):
        return -1
    for rank in range(12, -1, -1):
        start = 1 << ((first_bit(naturals) & 48) + rank)
        span = run_span(game, start, size)
        # Where runs wrap there is no highest, so a run begins on a fixed card and its jokers follow.
        if fixed & ~span == 0 and (game[at.ACE_RULE] != at.ACES_WRAP or start & fixed):
            while unsaid:
                if not start & fixed:
                    stands |= standing(bits.lowest_card(unsaid), start)
                    unsaid &= unsaid - 1
                start = bits.up(start)
            return stands
    return -1


@kernel
def settle_meld(game: Words, cards: int, stands: int) -> int:
    if rarely(stands >> FIRST_SHIFT):  # A natural card is there twice, or stands for another.
        return -1
    if rarely(game[at.EXOTIC]):
        return place_jokers(game, cards, stands)
    return choose(is_plain_meld(cards), 0, -1)


@routine
def place_joker(game: Words, meld: int, joker: int, stands: int) -> int:
    """The `stands` of a joker laid off on a meld that has room; -1 if it cannot stand for that card."""
    cards, said = game[at.MELD_CARDS + meld], stand_ins(stands)
    if is_set(cards):
        return choose(said & ~bits.same_rank(cards & NATURALS), -1, 0)
    if said:
        return choose(said & game[at.MELD_OPEN + meld], stands, -1)
    span = span_of(cards, game[at.MELD_STANDS + meld])
    return standing(joker, bits.or_else(above_run(game, span), below_run(game, span)))


@kernel
def index_meld(game: Words, meld: int) -> int:
    """Notes what a meld accepts. Returns the cards that it is now the taker of."""
    accepted = game[at.MELD_OPEN + meld]
    for_run = choose(is_set(game[at.MELD_CARDS + meld]), 0, accepted)
    game[at.TABLE_OPEN] = (game[at.TABLE_OPEN] | accepted) & ~game[at.TABLE_CARDS]
    game[at.RUN_OPEN] |= for_run
    return for_run | accepted & ~game[at.RUN_OPEN]


@routine
def index_table(game: Words) -> None:
    """With jokers or two decks a meld can shut out cards that are still to come, so all is found anew."""
    game[at.TABLE_OPEN] = game[at.RUN_OPEN] = 0
    for meld in range(game[at.N_MELDS]):
        cards = index_meld(game, meld)
        while cards:
            byte_field(game, at.TAKER)[first_bit(cards)] = meld
            cards &= cards - 1


@kernel
def lay(game: Words, meld: int, cards: int, stands: int) -> None:
    """Adds cards to a meld on the table, which may be a new and empty one."""
    gone = cards
    if rarely(game[at.DECK_TWINS]):
        last_copies = game[at.TABLE_ONCE] | ~game[at.DECK_TWINS]
        gone = cards & ~SECOND_JOKERS & last_copies | doubled_in(cards, stands)
        game[at.TABLE_ONCE] |= cards & ~SECOND_JOKERS
        if cards & game[at.MELD_CARDS + meld]:
            cards, stands = cards >> SECOND, stands << 16
    whole, stands = game[at.MELD_CARDS + meld] | cards, game[at.MELD_STANDS + meld] | stands
    game[at.MELD_CARDS + meld] = whole
    game[at.MELD_STANDS + meld] = stands
    game[at.MELD_OPEN + meld] = accepted_by(game, whole, stands)
    game[at.TABLE_CARDS] |= gone
    if rarely(game[at.EXOTIC] | game[at.DECK_TWINS]):
        index_table(game)
    else:
        ends = bits.or_else(index_meld(game, meld), _NO_CARD)  # Two cards at most.
        byte_field(game, at.TAKER)[first_bit(ends)] = byte_field(game, at.TAKER)[last_bit(ends)] = meld


@kernel
def add_meld(game: Words, cards: int, stands: int) -> int:
    meld = game[at.N_MELDS]
    game[at.N_MELDS] = meld + 1
    game[at.MELD_CARDS + meld] = game[at.MELD_STANDS + meld] = 0
    lay(game, meld, cards, stands)
    return meld


@exported_routine
def set_out_meld(game: Words, cards: int, stands: int) -> int:
    """Puts a meld on the table of a made-up position."""
    stands = settle_meld(game, cards, stands)
    return at.NOT_A_MELD if stands < 0 else add_meld(game, cards, stands)


@exported_routine
def is_one_meld(game: Words, cards: int, twins: int) -> bool:
    """A hook: whether these cards make one meld, wherever its jokers stand."""
    return not twins & NATURALS and place_jokers(game, bits.with_seconds(cards, twins), 0) >= 0
