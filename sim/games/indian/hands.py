"""What a hand holds once a rank is wild: the hooks behind a View's helpers, and the plain way to play it."""

from sim.cards.cards import ACES, NATURALS
from sim.engine import bits, determinization, melds
from sim.engine import layout as at
from sim.engine.move_generation import discardable, hand_twins, next_reply
from sim.engine.piles import top_of_pile
from sim.games.indian import groups
from sim.games.indian import layout as own
from sim.native.kernel import Words, exported_kernel, exported_routine, kernel, routine
from sim.native.primitives import choose, count, last_bit

NO_PURE, ONE_SEQUENCE, BOTH_SEQUENCES = range(3)


@kernel.instead_of(bits.card_points)
def indian_card_points(game: Words, index: int) -> int:
    return choose(game[at.WILD] >> index & 1, 0, bits.usual_card_points(game, index))


@routine.instead_of(bits.points)
def indian_points(game: Words, cards: int) -> int:
    return bits.usual_points(game, cards & ~game[at.WILD])


@routine.instead_of(bits.highest)
def indian_highest(game: Words, cards: int) -> int:
    """The wild cards count nothing, and so rank with any others that do."""
    dear = cards & ~game[at.WILD]
    if bits.usual_points(game, dear):
        return bits.usual_highest(game, dear)
    return bits.top_ranked(cards & NATURALS) if cards & NATURALS else last_bit(cards)


@kernel
def n_jokers_in(game: Words, cards: int, twins: int) -> int:
    return count(cards & groups.jokers_of(game)) + count(twins & groups.jokers_of(game))


@routine.instead_of(melds.meldable)
def indian_meldable(game: Words, cards: int, twins: int) -> int:
    naturals, jokers = cards & ~groups.jokers_of(game), n_jokers_in(game, cards, twins)
    found = naturals & choose(
        jokers,
        choose(jokers > 1, -1, melds.partners(game, naturals)),
        melds.melds_of_naturals(game, naturals),
    )
    return choose(found, found | cards ^ naturals, 0)


@routine.instead_of(melds.near_melds)
def indian_near_melds(game: Words, cards: int) -> int:
    return cards & (melds.partners(game, cards & ~groups.jokers_of(game)) | groups.jokers_of(game))


@routine.instead_of(melds.outs)
def indian_outs(game: Words, cards: int, twins: int) -> int:
    """Two jokers make a group of any card, and that is left out of account."""
    jokers = groups.jokers_of(game)
    naturals, partners = cards & ~jokers, melds.partners(game, cards & ~jokers)
    found = choose(cards & jokers, partners, melds.melds_of_naturals(game, naturals))
    return (
        found | choose(naturals & partners or (naturals and cards & jokers), jokers & game[at.DECK], 0)
    ) & ~cards


@routine.instead_of(melds.is_one_meld)
def is_one_group(game: Words, cards: int, twins: int) -> bool:
    naturals, size = cards & ~groups.jokers_of(game), count(cards) + count(twins)
    if size < 3 or not naturals or naturals & twins:
        return False
    high = bits.with_high_aces(naturals) ^ naturals & ACES
    shortest = min(count(groups.span_from(naturals)), count(groups.span_from(high)))
    is_run = not naturals & ~bits.same_suit(naturals) and shortest <= size <= 13
    return is_run or (melds.is_set(naturals) and size <= 4)


@exported_routine.instead_of(determinization.loose_in)
def rough_loose(game: Words, cards: int, twins: int) -> int:
    """Quickly, the cards in no meld, less a pair for each joker, whatever sequences the hand has."""
    naturals = cards & ~groups.jokers_of(game)
    loose = naturals & ~melds.melds_of_naturals(game, naturals) | naturals & twins
    game[at.LEFT_TWINS] = loose & twins & ~melds.melds_of_naturals(game, naturals)
    for _ in range(n_jokers_in(game, cards, twins)):
        paired = loose & melds.partners(game, loose)
        if paired:
            card = 1 << bits.usual_highest(game, paired)
            pair = card | bits.lowest_card(loose & melds.partners(game, card) & ~card)
            loose = bits.without(loose, game[at.LEFT_TWINS], pair)
            game[at.LEFT_TWINS] &= ~pair
    return loose


@exported_kernel
def pure_outs(cards: int) -> int:
    """The cards that would make a pure sequence with two of these."""
    return bits.rolled(bits.two_in_a_run(bits.with_high_aces(cards & NATURALS)) & groups.PLACES) & ~cards


@exported_kernel
def stage_of(game: Words, cards: int, twins: int) -> int:
    """How many of the two sequences the cards have. BEST_LEFT then has those that count."""
    groups.arrange_groups(game, cards, twins, 1 << 30)
    return choose(
        groups.pure_lacks(cards), NO_PURE, choose(game[own.N_BEST] > 1, BOTH_SEQUENCES, ONE_SEQUENCE)
    )


@kernel
def declaring_discard(game: Words, cards: int, twins: int, legal: int) -> int:
    """Follows `stage_of` for the same cards. The highest legal discard that declares them, or 0."""
    least = bits.points_with(game, game[own.BEST_LEFT], game[at.LEFT_TWINS])
    while legal and bits.card_points(game, bits.highest(game, legal)) >= least:
        card = 1 << bits.highest(game, legal)
        if not groups.arrange_groups(game, bits.without(cards, twins, card), twins & ~card, 1):
            return card
        legal ^= card
    return 0


@exported_routine
def plain_take(game: Words) -> bool:
    """Whether the top discard is a joker, gives the hand its next sequence, or joins a group after those."""
    if next_reply(game, at.DRAW, 1) != 1:
        return False
    hand, top = game[at.HAND], 1 << top_of_pile(game)
    cards, twins = hand | top, hand_twins(game) | hand & top
    if top & groups.jokers_of(game) or groups.pure_lacks(cards):
        return top & groups.jokers_of(game) != 0
    if not top & (indian_meldable(game, cards, twins) | pure_outs(hand)):
        return False
    before = stage_of(game, hand, hand_twins(game))
    n_loose = count(game[own.BEST_LEFT]) + count(game[at.LEFT_TWINS])
    after = stage_of(game, cards, twins)
    if after > before or (
        after == BOTH_SEQUENCES and count(game[own.BEST_LEFT]) + count(game[at.LEFT_TWINS]) <= n_loose
    ):
        return True
    return declaring_discard(game, cards, twins, hand & ~top) != 0


@exported_routine
def plain_discard(game: Words) -> int:
    """Until the hand has its sequences it keeps what may become one, and after that its pairs."""
    hand, twins, legal = game[at.HAND], hand_twins(game), discardable(game)
    has_both = stage_of(game, hand, twins) == BOTH_SEQUENCES
    loose, doubled = game[own.BEST_LEFT], game[at.LEFT_TWINS]
    declaring = declaring_discard(game, hand, twins, legal)
    if declaring:
        return last_bit(declaring)
    if has_both:
        idle = loose & ~melds.partners(game, loose) | doubled
    else:
        high = bits.with_high_aces(hand & NATURALS)
        lonely = loose & ~bits.rolled(high & groups.neighbours(high, 1)) | doubled
        loose &= ~bits.rolled(bits.in_runs(high)) | doubled
        idle = bits.or_else(lonely & ~bits.other_suits(hand & NATURALS) & legal, lonely)
    return bits.highest(game, bits.or_else(idle & legal, bits.or_else(loose & legal, legal)))
