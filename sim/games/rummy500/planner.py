"""What may be drawn and played in Rummy 500, which dig gains most, and the best turn."""

from sim.cards.cards import ACES, JOKERS, NATURALS
from sim.engine import bits, move_generation, solver
from sim.engine import layout as at
from sim.engine.melds import is_set, next_copy, span_of, usual_meldable
from sim.engine.move_generation import (
    hand_twins,
    next_legal_lay_off,
    propose,
    propose_lay_off,
    spare_cards,
    usual_lay_offs,
    usual_next_reply,
    whole_hand,
)
from sim.engine.piles import pile_card
from sim.engine.planning import meldable_within, next_spare_meld, solved_play
from sim.native.kernel import Words, exported_kernel, exported_routine, kernel, routine
from sim.native.primitives import choose, rarely

TOP_CARD_MUST_PLAY = at.RULE_WORDS["top_card_must_play"]
OWED = at.own_visible_words(1)  # the card from the pile that must be in the turn's first play


@kernel
def playable(game: Words, cards: int, spare: int) -> int:
    """The cards that are in a legal play, if so many may leave the hand."""
    melds = meldable_within(game, cards, spare) if rarely(cards & JOKERS) else usual_meldable(game, cards)
    return choose(spare >= 3, melds, 0) | choose(spare > 0, cards & game[at.TABLE_OPEN], 0)


@kernel
def has_a_play(game: Words) -> bool:
    return playable(game, whole_hand(game), spare_cards(game)) != 0


@kernel
def next_draw(game: Words, first: int, last: int) -> int:
    """The least number of cards, from `first` up to `last`, that may be taken from the pile; or -1."""
    cards, twins, size = game[at.HAND], hand_twins(game), game[at.PILE_SIZE]
    for depth in range(1, min(size, last) + 1):
        card = 1 << pile_card(game, size - depth)
        cards, twins = cards | card, twins | cards & card & game[at.DECK_TWINS]
        if depth >= first:
            is_free = depth == 1 and not game[TOP_CARD_MUST_PLAY]
            if is_free or card & playable(game, bits.with_seconds(cards, twins), spare_cards(game) + depth):
                return depth
    return -1


@kernel.instead_of(move_generation.next_reply)
def next_500_reply(game: Words, phase: int, first: int) -> int:
    if phase == at.DRAW and first:
        return next_draw(game, first, game[at.PILE_SIZE])
    return usual_next_reply(game, phase, first)


@exported_routine
def dig_gain(game: Words, depth: int) -> int:
    """What is taken is put down or kept, so the gain is its points less twice what the deadwood grows by."""
    cards, twins, size = game[at.HAND], hand_twins(game), game[at.PILE_SIZE]
    gain = 2 * solver.points_left(game, cards, twins)
    for place in range(size - depth, size):
        index = pile_card(game, place)
        cards, twins = cards | 1 << index, twins | cards & 1 << index & game[at.DECK_TWINS]
        gain += bits.card_points(game, index)
    return gain - 2 * solver.points_left(game, cards, twins)


@kernel
def surely_left(game: Words, cards: int) -> int:
    """Some of the cards that no play can take. A chain of three lay-offs would be a run itself."""
    fitting = cards & game[at.TABLE_OPEN]
    reached = usual_meldable(game, cards) | fitting | bits.up(fitting) | bits.down(fitting)
    return choose(cards & JOKERS, 0, cards & ~reached)


@exported_kernel
def best_dig(game: Words, least: int) -> int:
    """The shallowest of the digs that gain most, if that is at least `least`; else 0."""
    cards, twins, size = game[at.HAND], hand_twins(game), game[at.PILE_SIZE]
    everything = cards | game[at.PILE_CARDS]
    hopeful = (usual_meldable(game, everything) | game[at.TABLE_OPEN]) & game[at.PILE_CARDS]
    hopeful = choose(game[at.DECK_TWINS] & JOKERS, game[at.PILE_CARDS], hopeful)
    best, before, taken, depth = 0, -1, 0, 0
    while hopeful and depth < size:
        depth += 1
        index = pile_card(game, size - depth)
        cards, twins = cards | 1 << index, twins | cards & 1 << index & game[at.DECK_TWINS]
        taken += bits.card_points(game, index)
        hopeful &= ~(1 << index) | game[at.PILE_TWINS]
        ready = playable(game, bits.with_seconds(cards, twins), spare_cards(game) + depth)
        if (ready >> index & 1) & (depth > 1):
            if before < 0:
                before = solver.points_left(game, game[at.HAND], hand_twins(game))
            if taken + 2 * (before - bits.points(game, surely_left(game, cards))) >= least:
                gain = taken + 2 * (before - solver.points_left(game, cards, twins))
                best, least = choose(gain >= least, depth, best), max(least, gain + 1)
    return best


@kernel.instead_of(move_generation.may_stop)
def may_stop_500(game: Words) -> bool:
    return not game[OWED]


@kernel.instead_of(move_generation.lay_offs_now)
def lay_offs_500(game: Words) -> int:
    return usual_lay_offs(game) & bits.or_else(game[OWED], -1)


@kernel.instead_of(move_generation.next_legal_meld)
def next_500_meld(game: Words, cursor: int) -> int:
    return next_spare_meld(game, cursor, game[OWED])


@routine
def solved_opening(game: Words) -> int:
    """Solves the rest of the turn after each play of the owed card, and proposes the best of those."""
    hand, twins, owed = game[at.HAND], hand_twins(game), game[OWED]
    solver.begin_plan(game, hand, twins, 1)
    least = game[at.PLAN_COST] = 1 << 30
    best_cards, best_stands, best_meld, cursor = 0, 0, -1, next_500_meld(game, 0)
    while cursor:
        cards, stands = game[at.PLAY_CARDS], game[at.PLAY_STANDS]
        solver.try_meld(game, cards, stands, hand, twins, 0, at.MAX_MELDS)
        if game[at.PLAN_COST] < least:
            least, best_cards, best_stands = game[at.PLAN_COST], cards, stands
        cursor = next_500_meld(game, cursor)
    cursor = next_legal_lay_off(game, 0)
    while cursor:
        stands, meld = game[at.PLAY_STANDS], game[at.PLAY_MELD]
        cards, was = game[at.MELD_CARDS + meld], game[at.MELD_STANDS + meld]
        solver.set_work(
            game, meld, cards | next_copy(cards, owed), was | stands << choose(cards & owed, 16, 0)
        )
        solver.search(game, bits.without(hand, twins, owed), twins & ~owed, 0, at.MAX_MELDS)
        solver.set_work(game, meld, cards, was)
        if game[at.PLAN_COST] < least:
            least, best_cards, best_stands, best_meld = game[at.PLAN_COST], owed, stands, meld
        cursor = next_legal_lay_off(game, cursor)
    propose(game, best_cards, best_stands, best_meld)
    return choose(best_meld < 0, at.PUT_MELD, at.PUT_LAY_OFF)


@kernel
def lay_off_dearly(game: Words, cards: int) -> int:
    """Nothing goes on from an ace, so it may as well go where it is not low."""
    propose_lay_off(game, cards)
    ace = game[at.PLAY_CARDS] & ACES
    for meld in range(choose(ace, game[at.N_MELDS], 0)):
        whole = game[at.MELD_CARDS + meld]
        if ace & game[at.MELD_OPEN + meld] and (
            is_set(whole) or not span_of(whole, game[at.MELD_STANDS + meld]) & ace << 1
        ):
            game[at.PLAY_MELD] = meld
    return at.PUT_LAY_OFF


@kernel.instead_of(move_generation.best_play)
def best_500_play(game: Words) -> int:
    """The kind of the next play. Unless two plays want one card, all are made, the owed card's first."""
    hand, wanted = game[at.HAND], bits.or_else(game[OWED], -1)
    runs = bits.in_runs(bits.with_high_aces(hand & NATURALS))
    sets = hand & bits.two_other_suits(hand & NATURALS)
    fitting = hand & game[at.TABLE_OPEN]
    links = fitting & game[at.RUN_OPEN] & (bits.up(hand) | bits.down(hand))
    contested = (bits.rolled(runs) | links) & sets | runs & runs >> 13 & ACES
    is_odd = game[at.DISCARD_TO_GO_OUT] | (hand | game[at.TABLE_CARDS] | game[at.TABLE_ONCE]) & JOKERS
    if rarely(game[at.DECK_TWINS]):
        is_odd |= solver.meets_twins(game, hand, game[at.HAND_TWINS])
    if contested | is_odd:
        return solved_opening(game) if game[OWED] else solved_play(game, at.MAX_MELDS)
    while runs:
        run = bits.rolled(bits.lowest_row(runs))
        if run & wanted:
            propose(game, run, 0, -1)
            return at.PUT_MELD
        runs ^= bits.lowest_row(runs)
    if sets & wanted:
        propose(game, sets & bits.same_rank(sets & wanted), 0, -1)
        return at.PUT_MELD
    return lay_off_dearly(game, fitting & wanted) if fitting else at.STOP
