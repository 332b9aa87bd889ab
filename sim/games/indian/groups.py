"""The exact solver of Indian Rummy: a hand's points, and its distance from a declaration.

Both are one branch-and-bound search over the natural cards. The first card not yet decided starts a sequence
or a set, or is left. A group's *holes* are the places that its natural cards leave open. For points, the
hand's jokers must fill them all. For the distance any card may, but the groups must fit in a whole hand.

No sequence need be longer than five, since a longer one splits. A card that is left can still be a sequence
with two holes, and that is settled at the end. An ace that is in no low sequence or set moves above its king.
"""

from sim.cards.cards import ACES, JOKERS, NATURALS
from sim.engine import bits, solver
from sim.engine import layout as at
from sim.games.indian import layout as own
from sim.native.kernel import Words, exported_kernel, kernel, routine
from sim.native.primitives import choose, count, first_bit, last_bit

#: The places of a suit's cards, with the high ace.
PLACES = 0x3FFF * ACES
_HIGH_ACES = ACES << 13
# What is known of the groups so far is the bytes of one word: how many there are, how many of them are
# sequences, the cards in them, and the fewest cards that one of the sequences lacks to be pure.
_GROUP, _SEQUENCE, _CARD, _LACK = (1 << 8 * byte for byte in range(4))
_NO_GROUPS = 9 * _LACK


@kernel
def jokers_of(game: Words) -> int:
    return game[at.WILD] | JOKERS


@kernel
def neighbours(cards: int, holes: int) -> int:
    """The places in the same suit with at most so many between them and one of these, up to 3."""
    above, below = cards << 1 & PLACES, cards >> 1 & PLACES
    near = above | below
    for _ in range(min(holes, 3)):
        above, below = above << 1 & PLACES, below >> 1 & PLACES
        near |= above | below
    return near


@kernel
def span_from(group: int) -> int:
    """All the places from its first card to its last."""
    return (2 << last_bit(group)) - bits.lowest_card(group)


@kernel
def purity_lacks(game: Words, group: int) -> int:
    """How many cards a sequence of two or more natural ones lacks to be pure."""
    span, wilds = span_from(group), game[own.WILDS_HELD]
    return choose(count(span) == 2, not (span << 1 | span >> 1) & wilds, count(span & ~group & ~wilds))


@exported_kernel
def pure_lacks(cards: int) -> int:
    """The fewest cards that these lack for a pure sequence, with a wild card as itself."""
    high = bits.with_high_aces(cards & NATURALS)
    return 3 - (high != 0) - (high & neighbours(high, 1) != 0) - (bits.in_runs(high) != 0)


@kernel
def points_in(game: Words, left: int, twins: int) -> int:
    return bits.usual_points(game, bits.rolled(left)) + bits.usual_points(game, bits.rolled(left & twins))


@kernel
def settle_points(game: Words, left: int, twins: int, holes: int, state: int) -> None:
    """Each two jokers that are over make a sequence of the highest card that is left."""
    left, twins, size = bits.rolled(left), bits.rolled(twins & left), state & 255
    while holes >= 2 and left:
        card = game[own.GROUPS + size] = 1 << bits.usual_highest(game, left)
        left, twins = bits.without(left, twins, card), twins & ~card
        holes, size, state = holes - 2, size + 1, state + _SEQUENCE
    if state < _LACK and state >> 8 & 255 >= 2 and points_in(game, left, twins) < game[own.LEAST]:
        game[own.LEAST], game[own.N_BEST] = points_in(game, left, twins), size
        game[own.BEST_LEFT], game[at.LEFT_TWINS] = left, twins
        for group in range(size):
            game[own.BEST_GROUPS + group] = game[own.GROUPS + group]


@routine
def note_wanted(game: Words, singles: int, spare: int, state: int, for_pure: bool) -> None:
    """The cards that fill the holes and `spare` slots of these groups, or only those of the purest."""
    wanted = choose(for_pure and state >> 24 < 2, 0, neighbours(bits.with_high_aces(bits.rolled(singles)), 1))
    wanted |= choose(for_pure, 0, bits.other_suits(bits.rolled(singles)))
    for number in range(state & 255):
        group = game[own.GROUPS + number]
        may_grow = count(group) == 2 or (spare and not for_pure)
        if bits.other_suits(group & NATURALS) & group:
            wanted |= choose(may_grow and not for_pure, bits.same_rank(group) & ~group, 0)
        elif not for_pure or purity_lacks(game, group) == state >> 24:
            span = span_from(group)
            wanted |= span & ~group | choose(
                count(span) == 2 or (spare and not for_pure), neighbours(span, 0) & ~span, 0
            )
    game[own.WANTED] |= bits.rolled(wanted) | choose(for_pure, 0, jokers_of(game))


@kernel
def settle_distance(game: Words, left: int, twins: int, slots: int, state: int) -> None:
    """Each three slots that are over keep one card that is left, or else make a sequence of new cards.

    A sequence of new cards needs one that is no joker, so jokers in the hand cannot save that exchange.
    """
    sequences, lack, wilds = state >> 8 & 255, state >> 24, game[own.WILDS_HELD]
    singles = min(count(left) + count(left & twins), slots // 3)
    lacking = game[at.HAND_SIZE] - (state >> 16 & 255) - game[own.JOKERS_HELD]
    is_near = bits.with_high_aces(bits.rolled(left)) & neighbours(wilds, 1) != 0
    if game[own.LONE_SEQUENCE_FREE] and (state & 255) == sequences == 1:  # All the rest must be jokers.
        game[own.LEAST] = min(game[own.LEAST], max(lacking, lack))
    elif game[own.LONE_SEQUENCE_FREE] and singles and not state & 255:
        game[own.LEAST] = min(game[own.LEAST], max(lacking - 1, 2 - is_near))
    lack = min(lack, choose(singles, 2 - is_near, lack))
    if sequences + slots // 3 >= 2:
        forced = lack + max(2 - sequences - singles, 0)
        if slots // 3 > singles:
            forced = min(forced, 3 - (wilds != 0) + (sequences + singles == 0))
        if game[own.WANTED] >= 0 and max(lacking - singles, forced) <= game[own.LEAST]:
            game[own.WANTED] *= max(lacking - singles, forced) == game[own.LEAST]
            note_wanted(
                game, choose(singles, left, 0), slots - 3 * singles, state, forced >= lacking - singles
            )
        game[own.LEAST] = min(game[own.LEAST], max(lacking - singles, forced))


@kernel
def is_hopeless(game: Words, todo: int, twins: int, left: int, room: int, state: int) -> bool:
    """Whether even a group for every undecided card would not beat the best so far."""
    if game[own.N_BEST] >= 0:
        most = (
            bits.usual_card_points(game, bits.usual_highest(game, bits.rolled(left)))
            if room >= 2 and left
            else 0
        )
        return points_in(game, left, twins) - (room >> 1) * most >= game[own.LEAST]
    grouped = min(count(todo) + count(todo & twins), room)
    kept = (state >> 16 & 255) + grouped + min(count(left) + count(left & twins), (room - grouped) // 3)
    return game[at.HAND_SIZE] - kept - game[own.JOKERS_HELD] >= game[own.LEAST] + (game[own.WANTED] >= 0)


@kernel
def try_group(
    game: Words, group: int, size: int, todo: int, twins: int, left: int, room: int, state: int
) -> None:
    """`size` is its length with its holes."""
    cost = max(size, 3) - choose(game[own.N_BEST] < 0, 0, count(group))
    if cost <= room:
        game[own.GROUPS + (state & 255)] = group
        state += _GROUP + _CARD * count(group)
        find_groups(game, bits.without(todo, twins, group), twins & ~group, left, room - cost, state)


@routine
def find_groups(game: Words, todo: int, twins: int, left: int, room: int, state: int) -> None:
    """`room` is the jokers that are still free. For a distance, N_BEST is -1 and it is the free slots."""
    while game[own.LEAST] > game[own.FLOOR]:
        both = todo | (todo & ACES) << 13
        if game[own.N_BEST] >= 0 and not room:
            near, kin = bits.in_runs(both), bits.two_other_suits(todo & NATURALS)
        else:
            near = neighbours(both, room if game[own.N_BEST] >= 0 else 3)
            kin = bits.other_suits(todo & NATURALS)
        lonely = todo & ~(near | (near & _HIGH_ACES) >> 13 | kin)
        todo, left = todo ^ lonely, left | lonely
        if is_hopeless(game, todo, twins, left, room, state):
            return
        if not todo:
            if game[own.N_BEST] >= 0:
                settle_points(game, left, twins, room, state)
            else:
                settle_distance(game, left, twins, room, state)
            return
        card = bits.lowest_card(todo)
        pool = others = todo & card * 0b11110 & 0x3FFF << (first_bit(card) & 48)
        while others:
            lack = min(purity_lacks(game, card | others), state >> 24)
            with_it = (state & _LACK - 1) + _SEQUENCE + _LACK * lack
            try_group(game, card | others, count(span_from(card | others)), todo, twins, left, room, with_it)
            others = others - 1 & pool
        pool = others = todo & bits.other_suits(card & NATURALS)
        while others:
            try_group(game, card | others, 1 + count(others), todo, twins, left, room, state)
            others = others - 1 & pool
        moved = (card & ACES) << 13
        todo, twins = todo ^ card | moved, twins & ~(card & ACES) | choose(twins & card, moved, 0)
        left |= card & ~ACES


@kernel
def begin_search(game: Words, cards: int, twins: int) -> int:
    """Returns the natural cards."""
    jokers = jokers_of(game)
    game[own.JOKERS_HELD] = count(cards & jokers) + count(twins & jokers)
    game[own.WILDS_HELD] = bits.with_high_aces(cards & game[at.WILD])
    return cards & ~jokers


@kernel
def free_lone_sequence(game: Words, cards: int, twins: int) -> None:
    rows, naturals = bits.in_runs(bits.with_high_aces(cards & NATURALS)), cards & ~jokers_of(game)
    while rows:
        group = bits.rolled(bits.lowest_row(rows)) & naturals
        left, left_twins = bits.without(naturals, twins, group), twins & ~group
        if points_in(game, left, left_twins) < game[own.LEAST]:
            game[own.LEAST] = points_in(game, left, left_twins)
            game[own.BEST_LEFT], game[at.LEFT_TWINS] = left, left_twins
            game[own.N_BEST], game[own.BEST_GROUPS] = 1, bits.lowest_row(rows) & ~game[own.WILDS_HELD]
        rows ^= bits.lowest_row(rows)


@routine
def arrange_groups(game: Words, cards: int, twins: int, below: int) -> int:
    """The hand's points without any limit, if they are below this. BEST_LEFT has the cards that count."""
    naturals = game[own.BEST_LEFT] = begin_search(game, cards, twins)
    twins = game[at.LEFT_TWINS] = twins & naturals
    total = points_in(game, naturals, twins)
    game[own.LEAST], game[own.FLOOR], game[own.N_BEST] = min(total + 1, below), 0, 0
    if not pure_lacks(cards):
        find_groups(game, naturals, twins, 0, game[own.JOKERS_HELD], _NO_GROUPS)
        if game[own.LONE_SEQUENCE_FREE]:
            free_lone_sequence(game, cards, twins)
    return min(game[own.LEAST], total)


@routine
def find_distance(game: Words, cards: int, twins: int, floor: int) -> int:
    naturals = begin_search(game, cards, twins)
    all_jokers = max(game[at.HAND_SIZE] - game[own.JOKERS_HELD], 0)
    game[own.LEAST], game[own.FLOOR], game[own.N_BEST] = all_jokers, floor, -1
    find_groups(game, naturals, twins & naturals, 0, game[at.HAND_SIZE], _NO_GROUPS)
    return game[own.LEAST]


@exported_kernel
def distance_of(game: Words, cards: int, twins: int) -> int:
    game[own.WANTED] = -1
    return find_distance(game, cards, twins, pure_lacks(cards))


@exported_kernel
def wanted_by(game: Words, cards: int, twins: int) -> int:
    """Roughly, the cards that would bring these nearer to a declaration."""
    game[own.WANTED] = 0
    find_distance(game, cards, twins, -1)
    return game[own.WANTED]


@routine.instead_of(solver.unmatched)
def indian_unmatched(game: Words, cards: int, twins: int) -> int:
    arrange_groups(game, cards, twins & game[at.DECK_TWINS], 1 << 30)
    return game[own.BEST_LEFT]


@routine.instead_of(solver.deadwood)
def indian_deadwood(game: Words, cards: int, twins: int) -> int:
    return arrange_groups(game, cards, twins & game[at.DECK_TWINS], game[own.MAX_POINTS])
