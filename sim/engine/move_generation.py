"""What the seat to move may do, and can tell of the unseen cards. The View and each turn ask the same here.

Melds and lay-offs are listed one at a time. Each `next_` function takes a cursor, 0 at first, proposes the
next item in the PLAY words and returns the new cursor, or 0 at the end. No buffer is needed, though a large
hand with two jokers holds thousands of melds.
"""

from sim.cards.cards import ALL_JOKERS, FIRST_JOKER, JOKERS, NATURALS, SECOND, SECOND_JOKERS
from sim.engine import bits
from sim.engine import layout as at
from sim.engine.bits import lowest_card, next_subset, or_else, same_rank, twins_at, with_seconds
from sim.engine.melds import X1, X2, is_set, meldable, run_span, standing, usual_meldable
from sim.native.kernel import Words, exported_kernel, exported_routine, kernel
from sim.native.primitives import byte_field, choose, count, first_bit, rarely

# A meld's cursor is (its first card, its kind, its variant), and melds come in that order.
_A_SET = 14  # The kind of a run is its size.
_VARIANT_BITS = 16


@kernel
def hand_twins(game: Words) -> int:
    return twins_at(game, at.HAND_TWINS)


@kernel
def hand_size(game: Words) -> int:
    return count(game[at.HAND]) + count(hand_twins(game))


@kernel
def whole_hand(game: Words) -> int:
    """With the second copies of jokers."""
    return with_seconds(game[at.HAND], hand_twins(game))


@kernel
def may_lay_off(game: Words) -> int:
    return (game[at.LAY_OFF_NEEDS_MELD] ^ 1) | game[at.HAS_MELDED] >> game[at.SEAT] & 1


@kernel
def spare_cards(game: Words) -> int:
    """How many cards may still go to the table."""
    return hand_size(game) - game[at.DISCARD_TO_GO_OUT]


@exported_kernel
def discardable(game: Words) -> int:
    hand = game[at.HAND]
    return or_else(hand & ~choose(game[at.ALLOW_REDISCARD], 0, game[at.TAKEN] & ~hand_twins(game)), hand)


@exported_kernel
def can_lay_off(game: Words, cards: int) -> int:
    return cards & game[at.TABLE_OPEN] & -may_lay_off(game)


@exported_kernel
def fits(game: Words, card: int) -> int:
    if rarely(game[at.HOUSE_PLAY] | card & JOKERS):
        twins = hand_twins(game) | game[at.HAND] & card & game[at.DECK_TWINS]
        return card & meldable(game, game[at.HAND] | card, twins) | can_lay_off(game, card)
    # Worked out from the hand alone, so that the processor need not wait for the last player's discard.
    hand = game[at.HAND]
    return card & (bits.two_in_a_run(hand) | bits.two_other_suits(hand) | game[at.TABLE_OPEN])


@kernel
def lay_offs_now(game: Words) -> int:
    """A hook: the cards that may be laid off at this moment."""
    return usual_lay_offs(game)


@kernel
def usual_lay_offs(game: Words) -> int:
    return choose(spare_cards(game) > 0, can_lay_off(game, game[at.HAND]), 0)


@exported_kernel
def next_reply(game: Words, phase: int, first: int) -> int:
    """A hook: the least legal reply from `first` on, or -1, in a phase other than PLAY."""
    return usual_next_reply(game, phase, first)


@kernel
def usual_next_reply(game: Words, phase: int, first: int) -> int:
    """A decision of a game's own is taken as a yes or no."""
    replies = choose(phase == at.DRAW and not game[at.PILE_SIZE], 0b01, 0b11)
    replies = (discardable(game) if phase == at.DISCARD else replies) >> first << first
    return first_bit(replies) if replies else -1


@exported_kernel
def can_go_rummy(game: Words) -> bool:
    """A hook, for a game with plays."""
    return False


@exported_kernel
def may_stop(game: Words) -> bool:
    """A hook, for a game with plays: whether the seat may go on to its discard."""
    return True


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
    return first_bit(first) * 16 + kind << _VARIANT_BITS | variant


@kernel
def propose_variant(game: Words, cards: int, start: int, size: int, variant: int) -> bool:
    """The digits of a run's variant, the first joker's highest, are the jokers' places from 1, or 0 for none.

    Says whether the cards make that run. A second copy comes after the first, so that none is offered twice.
    """
    span, used, stands, later = run_span(game, start, size), 0, 0, 0
    for number in range(4):
        joker = cards & choose(number & 2, X1, X2) >> choose(number & 1, 0, SECOND)
        place = 0
        if joker:
            place, variant = variant % (size + 1), variant // (size + 1)
        if number & 1 and later and not 0 < place < later:
            return False
        if place:
            card = 1 << (first_bit(start) & 48) + ((first_bit(start) & 15) + place - 1) % 13
            if not span & card:
                return False
            span, used, stands = span ^ card, used | joker, stands | standing(joker, card)
        later = place
    propose(game, span | used, stands, -1)
    return not span & ~cards and count(span) >= 2


@kernel
def next_run(game: Words, cards: int, start: int, cursor: int) -> int:
    for size in range(3, 14):
        span, n_variants = run_span(game, start, size), 1
        if not span or count(span & ~cards) > count(cards & ALL_JOKERS):
            break
        if size == 13 and first_bit(start) & 15:
            break  # A whole suit is one run, wherever its ace sits.
        for _ in range(count(cards & ALL_JOKERS)):
            n_variants *= size + 1
        for variant in range(max(cursor + 1 - meld_cursor(start, size, 0), 0), n_variants):
            if propose_variant(game, cards, start, size, variant):
                return meld_cursor(start, size, variant)
    return 0


@kernel
def next_set(game: Words, cards: int, first: int, cursor: int) -> int:
    """A set's variant counts through the subsets of the cards that can join its first."""
    pool = cards & (same_rank(first) & -(first << 1) | ALL_JOKERS)
    others = choose(cards & first, next_subset(0, pool), 0)
    variant = 0
    while others:
        variant += 1
        found = meld_cursor(first, _A_SET, variant)
        is_once = not (others & SECOND_JOKERS) << SECOND & ~others
        if found > cursor and others & NATURALS and 2 <= count(others) <= 3 and is_once:
            propose(game, first | others, 0, -1)
            return found
        others = next_subset(others, pool)
    return 0


@exported_routine
def next_meld(game: Words, cards: int, cursor: int) -> int:
    """Every meld among the cards, which have any second copies of jokers."""
    firsts = usual_meldable(game, cards)
    firsts = choose(firsts & JOKERS, NATURALS, firsts) & -(1 << (cursor >> _VARIANT_BITS + 4))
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


@kernel
def seat_after(game: Words, seat: int) -> int:
    return choose(seat + 1 == game[at.N_PLAYERS], 0, seat + 1)


@exported_kernel
def next_seat(game: Words) -> int:
    """A hook: the seat that plays after the mover."""
    return seat_after(game, game[at.SEAT])


@exported_kernel
def look_from(game: Words, seat: int) -> None:
    """Makes `seat` the one whose hand a View shows."""
    game[at.SEAT] = seat
    game[at.HAND] = game[at.HANDS + seat]
    if rarely(game[at.DECK_TWINS]):
        game[at.HAND_TWINS] = game[at.HANDS_TWINS + seat]


@kernel
def in_sight(game: Words) -> int:
    """The cards off the table of which the mover can place a copy."""
    seen = game[at.HAND] | game[at.PILE_CARDS] | game[at.CUT]
    for seat in range(at.MAX_PLAYERS):
        seen |= game[at.KNOWN + seat]
    return seen


@kernel
def twice_in_sight(game: Words) -> int:
    once = game[at.HAND] | game[at.CUT]
    twice = (
        game[at.HAND_TWINS] | game[at.PILE_TWINS] | game[at.HAND] & game[at.CUT] | once & game[at.PILE_CARDS]
    )
    once |= game[at.PILE_CARDS]
    for seat in range(at.MAX_PLAYERS):
        known = choose(seat == game[at.SEAT], 0, game[at.KNOWN + seat])
        once, twice = once | known, twice | known & (once | game[at.KNOWN_TWINS + seat])
    return twice


@exported_kernel
def off_table_twins(game: Words) -> int:
    return game[at.DECK_TWINS] & ~game[at.TABLE_ONCE]


@exported_kernel
def unseen(game: Words) -> int:
    seen = in_sight(game)
    if rarely(game[at.DECK_TWINS]):
        seen &= twice_in_sight(game) | ~off_table_twins(game)
    return game[at.DECK] & ~seen & ~game[at.TABLE_CARDS]


@exported_kernel
def unseen_twins(game: Words) -> int:
    return off_table_twins(game) & ~in_sight(game)


@exported_kernel
def maybe_in_stock(game: Words) -> int:
    return choose(game[at.STOCK_SIZE], unseen(game) & game[at.STOCK_POOL], 0)


@exported_kernel
def hidden_in_hand(game: Words, seat: int) -> int:
    """How many of a seat's cards are unseen."""
    known = count(game[at.KNOWN + seat]) + count(twins_at(game, at.KNOWN_TWINS + seat))
    return choose(seat == game[at.SEAT], 0, game[at.HAND_SIZES + seat] - known)


@exported_kernel
def maybe_held(game: Words, seat: int) -> int:
    return choose(hidden_in_hand(game, seat), unseen(game) & game[at.HELD_POOL + seat], 0)
