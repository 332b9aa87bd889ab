"""The exact solver: the melds and lay-offs that leave the least of a hand.

It is a branch-and-bound search on a work copy of the table. The highest card not yet decided is laid off,
or starts the smallest kind of meld, or is given up. Longer melds arise as lay-offs on short ones.

The state passed down is `todo` (the undecided cards, with the unspent jokers), `left` (those given up), the
`twins` of both, and `more` (how many new melds are still allowed). The best table found is kept in the PLAN
words. What returns cards leaves their twins in LEFT_TWINS.

`unmatched` seldom needs the search. With low aces and no jokers, the only choice is for a card that both a
set and a run want. Most hands have no such card, or have them in a rank or two, and need no more than trying
each use of those ranks.
"""

from sim.cards.cards import ACES, JOKERS, NATURALS, SECOND, SECOND_JOKERS
from sim.engine import bits, melds
from sim.engine import layout as at
from sim.engine.bits import card_points, highest, points, points_with, twins_at, with_seconds, without
from sim.engine.move_generation import discardable, hand_twins
from sim.native.kernel import Words, exported_kernel, exported_routine, kernel, routine
from sim.native.primitives import choose, count, rarely

#: A plan that goes out costs less than this, and any other at least this.
GOES_OUT = 2

#: A contested rank has up to six uses, so beyond this many the solver's pruning is quicker.
_FEW_RANKS = 3
_TIED = 1 << 15  # A bit between two suits, which counts for nothing.
#: Two decks can give a hand so many melds that the search would take days. It then keeps its best so far.
MOST_STEPS = 500_000


@kernel
def card_cost(game: Words, left: int, twins: int) -> int:
    """Points, then the number of cards."""
    return points_with(game, left, twins) * 128 + count(left) + count(twins)


@kernel
def turn_cost(game: Words, left: int, twins: int) -> int:
    """In a turn, a last card is nearly as good as none: it is discarded."""
    size = count(left) + count(twins)
    return choose(size < 2, size & ~game[at.DISCARD_TO_GO_OUT], card_cost(game, left, twins))


@kernel
def cost_of(game: Words, left: int, twins: int) -> int:
    return (
        turn_cost(game, left, twins & left) if game[at.PLAN_FOR_TURN] else card_cost(game, left, twins & left)
    )


@kernel
def n_jokers(todo: int, twins: int) -> int:
    return count(todo & JOKERS) + count(twins & JOKERS)


@kernel
def open_ends(game: Words, todo: int, jokers: int) -> int:
    """At least the places that a chain of lay-offs from `todo` can reach. Each joker bridges one gap."""
    ends = 0
    for meld in range(game[at.WORK_SIZE]):
        ends |= game[at.WORK_OPEN + meld]
    ends &= NATURALS
    while True:
        reached = ends & todo
        grown = (bits.up(reached) | bits.down(reached)) & ~ends
        if not grown:
            if not jokers:
                return ends
            jokers -= 1
            grown = bits.up(ends) | bits.down(ends)
        ends |= grown


@kernel
def joined_by(gap: int, naturals: int) -> int:
    """The cards that a joker in this place joins: at most two on each side, as three need no joker."""
    above, below = bits.up(gap) & naturals, bits.down(gap) & naturals
    return (above | bits.up(above) | below | bits.down(below)) & naturals


@kernel
def floor_with_a_joker(game: Words, naturals: int) -> int:
    """No plan for these cards and one joker costs less: it is the best if no two melds want the same card."""
    ends = open_ends(game, naturals, 0)
    loose = naturals & ~(melds.melds_of_naturals(game, naturals) | ends)
    least, pairs = cost_of(game, loose, 0), loose & bits.other_suits(naturals)
    while pairs:
        least = min(least, cost_of(game, loose & ~bits.same_rank(pairs), 0))
        pairs &= ~bits.same_rank(pairs)
    gaps = (
        (melds.complete_runs(game, naturals) | ends) & (bits.up(naturals) | bits.down(naturals)) & ~naturals
    )
    while gaps:
        least = min(least, cost_of(game, loose & ~joined_by(bits.lowest_card(gaps), naturals), 0))
        gaps &= gaps - 1
    return least


@kernel
def set_work(game: Words, meld: int, cards: int, stands: int) -> None:
    game[at.WORK_CARDS + meld] = cards
    game[at.WORK_STANDS + meld] = stands
    game[at.WORK_OPEN + meld] = melds.accepted_by(game, cards, stands)


@kernel
def finish_plan(game: Words, jokers: int, twins: int, left: int) -> None:
    """Lays off the unspent jokers wherever there is room, and keeps the plan if it is the best so far."""
    size = game[at.WORK_SIZE]
    if game[at.PLAN_NEEDS_MELD] and size == game[at.N_MELDS]:
        return
    keep_one = game[at.PLAN_FOR_TURN] & game[at.DISCARD_TO_GO_OUT]
    spare, twins = twins & jokers, twins & left
    if jokers:
        room = 0
        for meld in range(size):
            cards = game[at.WORK_CARDS + meld]
            room += choose(melds.is_set(cards), 4, 13) - count(cards)
        while jokers and (n_jokers(jokers, spare) > room or (keep_one and not left)):
            joker = bits.lowest_card(jokers)
            left, twins = left | joker, twins | left & joker & game[at.DECK_TWINS]
            jokers, spare = without(jokers, spare, joker), spare & ~joker
    cost = cost_of(game, left, twins)
    if cost < game[at.PLAN_COST] and (left or not keep_one):
        game[at.PLAN_COST], game[at.PLAN_SIZE] = cost, size
        game[at.PLAN_LEFT], game[at.PLAN_TWINS] = left, twins
        for meld in range(size):
            game[at.PLAN_CARDS + meld] = game[at.WORK_CARDS + meld]
            game[at.PLAN_STANDS + meld] = game[at.WORK_STANDS + meld]


@routine
def try_lay_off(game: Words, way: int, card: int, todo: int, twins: int, left: int, more: int) -> None:
    """Grows a meld until it holds `card`. A run gets there by natural cards or jokers, from one end.

    `way` is twice the meld's number, plus one to grow it upward.
    """
    meld = way >> 1
    cards, stands = game[at.WORK_CARDS + meld], game[at.WORK_STANDS + meld]
    was_open = game[at.WORK_OPEN + meld]
    span = melds.span_of(cards, stands)
    step = choose(
        melds.is_set(cards), card, choose(way & 1, melds.above_run(game, span), melds.below_run(game, span))
    )
    if step & todo:
        set_work(game, meld, cards | step, stands)
        if step == card:
            search(game, without(todo, twins, step), twins & ~step, left, more)
        else:
            try_lay_off(game, way, card, without(todo, twins, step), twins & ~step, left, more)
    joker = bits.lowest_card(todo & JOKERS)
    if joker and step and step != card:
        copy = melds.next_copy(cards, joker)
        set_work(game, meld, cards | copy, stands | melds.standing(copy, step))
        try_lay_off(game, way, card, without(todo, twins, joker), twins & ~joker, left, more)
    game[at.WORK_CARDS + meld] = cards
    game[at.WORK_STANDS + meld] = stands
    game[at.WORK_OPEN + meld] = was_open


@routine
def try_meld(game: Words, cards: int, stands: int, todo: int, twins: int, left: int, more: int) -> None:
    size = game[at.WORK_SIZE]
    if game[at.PLAN_COST] <= game[at.PLAN_FLOOR]:
        return
    set_work(game, size, cards, stands)
    game[at.WORK_SIZE] = size + 1
    twins &= ~((cards & SECOND_JOKERS) << SECOND)
    search(game, without(todo, twins, cards & ~SECOND_JOKERS), twins & ~cards, left, more - 1)
    game[at.WORK_SIZE] = size


@routine
def try_bridge(game: Words, start: int, size: int, todo: int, twins: int, left: int, more: int) -> None:
    """The run whose ends are natural cards, with nothing but jokers between them."""
    cards, stands, place, jokers = start, 0, bits.up(start), with_seconds(todo, twins) & ~NATURALS
    for _ in range(size - 2):
        joker = bits.lowest_card(bits.or_else(jokers & JOKERS, jokers))
        cards, stands, jokers = cards | joker, stands | melds.standing(joker, place), jokers ^ joker
        place = bits.up(place)
    if melds.run_span(game, start, size) and not (start | place) & ~todo:
        try_meld(game, cards | place, stands, todo, twins, left, more)


@kernel
def try_runs(game: Words, card: int, todo: int, twins: int, left: int, more: int) -> None:
    """Every run of three through `card`, with at most one joker, and the longer ones that hold none such."""
    joker = bits.lowest_card(todo & JOKERS)
    start = far = bits.down(bits.down(card))
    for _ in range(3):
        span = melds.run_span(game, start, 3)
        missing = span & ~todo
        if span and not missing:
            try_meld(game, span, 0, todo, twins, left, more)
        others = choose(joker, span & ~card, 0)
        while others:
            wild = bits.lowest_card(others)
            if missing & ~wild == 0:
                try_meld(game, span ^ wild | joker, melds.standing(joker, wild), todo, twins, left, more)
            others ^= wild
        start = bits.up(start)
    for size in range(4, 3 + n_jokers(todo, twins)):
        far = bits.down(far)
        try_bridge(game, far, size, todo, twins, left, more)
        try_bridge(game, card, size, todo, twins, left, more)


@kernel
def try_sets(game: Words, card: int, todo: int, twins: int, left: int, more: int) -> None:
    pool = todo & bits.same_rank(card) & ~card | bits.lowest_card(todo & JOKERS)
    pair = choose(count(pool) >= 2, bits.next_subset(0, pool), 0)
    while pair:
        if count(pair) == 2:
            try_meld(game, card | pair, 0, todo, twins, left, more)
        pair = bits.next_subset(pair, pool)


@routine
def search(game: Words, todo: int, twins: int, left: int, more: int) -> None:
    """A card is given up with its twin, since to use one copy and give up the other is tried first."""
    twins &= game[at.DECK_TWINS]  # So that a specialised loop for one deck drops all that is done with them.
    if rarely(game[at.DECK_TWINS]):
        game[at.PLAN_STEPS] -= 1
        game[at.PLAN_FLOOR] = choose(game[at.PLAN_STEPS] < 0, game[at.PLAN_COST], game[at.PLAN_FLOOR])
    while game[at.PLAN_COST] > game[at.PLAN_FLOOR]:
        starters = melds.usual_meldable(game, with_seconds(todo, twins)) if more else 0
        layable = todo & open_ends(game, todo, n_jokers(todo, twins))
        hopeless = todo & NATURALS & ~(starters | layable)
        left |= hopeless
        todo ^= hopeless
        if cost_of(game, left, twins) >= game[at.PLAN_COST]:
            return
        if not todo & NATURALS:
            finish_plan(game, todo, twins, left)
            return
        card = 1 << bits.top_ranked(todo & NATURALS)
        for meld in range(choose(card & layable, game[at.WORK_SIZE], 0)):
            cards = game[at.WORK_CARDS + meld]
            if melds.is_set(cards):
                if card & game[at.WORK_OPEN + meld]:
                    try_lay_off(game, 2 * meld, card, todo, twins, left, more)
            elif cards & bits.same_suit(card):
                try_lay_off(game, 2 * meld + 1, card, todo, twins, left, more)
                try_lay_off(game, 2 * meld, card, todo, twins, left, more)
        if card & starters:
            try_runs(game, card, todo, twins, left, more)
            try_sets(game, card, todo, twins, left, more)
        todo ^= card
        left |= card


@kernel
def begin_plan(game: Words, cards: int, twins: int, for_turn: int) -> None:
    """Copies the table. Until the search finds a better plan, PLAN_SIZE is 0 and all the cards are left."""
    size = game[at.N_MELDS]
    for meld in range(size):
        game[at.WORK_CARDS + meld] = game[at.MELD_CARDS + meld]
        game[at.WORK_STANDS + meld] = game[at.MELD_STANDS + meld]
        game[at.WORK_OPEN + meld] = game[at.MELD_OPEN + meld]
    game[at.WORK_SIZE], game[at.PLAN_SIZE], game[at.PLAN_STEPS] = size, 0, MOST_STEPS
    game[at.PLAN_FOR_TURN] = for_turn
    game[at.PLAN_NEEDS_MELD] = (
        for_turn & game[at.LAY_OFF_NEEDS_MELD] & ~(game[at.HAS_MELDED] >> game[at.SEAT])
    )
    game[at.PLAN_LEFT], game[at.PLAN_TWINS] = cards, twins
    game[at.PLAN_COST] = cost_of(game, cards, twins)
    game[at.PLAN_FLOOR] = floor_with_a_joker(game, cards & NATURALS) if n_jokers(cards, twins) == 1 else 0


@routine
def solve(game: Words, cards: int, twins: int, more: int, for_turn: int, only_out: int) -> int:
    """The cards left by the best plan with at most `more` new melds. With `only_out`, by any that goes out.

    All of them are left if there is no such plan.
    """
    begin_plan(game, cards, twins, for_turn)
    if only_out:
        game[at.PLAN_COST], game[at.PLAN_FLOOR] = GOES_OUT, max(game[at.PLAN_FLOOR], GOES_OUT - 1)
    search(game, cards, twins, 0, more)
    game[at.LEFT_TWINS] = game[at.PLAN_TWINS]
    return game[at.PLAN_LEFT]


@kernel
def taken_by_runs(game: Words, cards: int) -> int:
    """The cards that go into new runs, or onto those on the table.

    A chain of three lay-offs would be a run itself, so following it for two is enough.
    """
    first = cards & game[at.RUN_OPEN]
    return bits.in_runs(cards) | first | cards & bits.beside(first)


@kernel
def lesser(game: Words, one: int, other: int) -> int:
    """Of equals the first, marked as _TIED if they differ."""
    saved = points(game, one) - points(game, other)
    return choose(saved > 0, other, one | choose((saved == 0) & (one != other), _TIED, 0))


@routine
def settle_ranks(game: Words, cards: int, contested: int) -> int:
    """The least that is left of the cards, when only the ranks of `contested` may still become sets."""
    if not contested:
        return cards & ~(taken_by_runs(game, cards) | game[at.TABLE_OPEN])
    group = cards & bits.same_rank(contested)
    later = contested & ~group
    left = lesser(game, settle_ranks(game, cards ^ group, later), settle_ranks(game, cards, later))
    spare = choose(count(group) == 4, contested & group, 0)
    while spare:
        left = lesser(game, left, settle_ranks(game, cards ^ group | bits.lowest_card(spare), later))
        spare &= spare - 1
    return left


@kernel
def meets_exotic(game: Words, cards: int) -> int:
    """Not 0 if a high ace, or a joker on the table, may bear on what these natural cards can do."""
    # A run may turn the corner: three in a row with an ace and its king, or a card at either end of a suit.
    corner = cards & ACES & cards >> 12 & (cards >> 11 | cards >> 1)
    corner |= cards & game[at.RUN_OPEN] & (ACES | ACES << 12)
    fitting = cards & game[at.TABLE_OPEN]
    # A set with a joker may lack two cards and have room for one. A joker in a run takes a card's place.
    crowded = fitting & bits.other_suits(fitting) | cards & bits.beside(fitting)
    return corner | choose(game[at.TABLE_CARDS] & JOKERS, crowded, 0)


@kernel
def meets_twins(game: Words, cards: int, twins: int) -> int:
    """Not 0 if a second deck may bear on what the cards can do: two copies, or two melds, want one place."""
    fitting = cards & game[at.TABLE_OPEN] & NATURALS
    rivals = (
        bits.up(fitting)
        | bits.down(fitting)
        | choose(game[at.TABLE_ONCE] & JOKERS, bits.other_suits(fitting), 0)
    )
    return twins & (fitting | melds.usual_meldable(game, cards)) | cards & rivals


@routine
def spend_joker(game: Words, naturals: int, joker: int, runs: int, sets: int) -> int:
    """What the search would leave of one joker and of cards whose melds do not compete, or -1 if in doubt.

    The joker takes the loose cards of one *window*: a rank, or the cards beside a gap. Of equal windows, the
    search keeps the one with the highest card. Doubt is where a window borrows from a meld or turns a corner.
    """
    loose = naturals & ~(runs | sets | game[at.TABLE_OPEN])
    ends = game[at.RUN_OPEN] | bits.up(runs) | bits.down(runs)
    near = bits.up(loose | naturals & bits.up(loose)) | bits.down(loose | naturals & bits.down(loose))
    gaps = (melds.complete_runs(game, naturals) | ends) & near & ~naturals
    pairs, best, most = loose & bits.other_suits(naturals), 0, 0
    is_sure = rivals = tangled = 0  # Of the best windows so far.
    while pairs | gaps:
        if pairs:
            window = naturals & bits.same_rank(pairs)
            pairs, borrowed = pairs & ~window, window & ~loose
        else:
            gap = bits.lowest_card(gaps)
            window, gaps = joined_by(gap, naturals), gaps ^ gap
            borrowed = window & ~(loose | runs) | (gap | window & (window | gap) >> 12) & ACES
        taken, gain = window & loose, card_cost(game, window & loose, 0)
        if gain > most:
            best, most, is_sure, rivals, tangled = taken, gain, 0, 0, 0
        if gain == most:
            top = 1 << bits.top_ranked(best | taken)
            is_sure, rivals = is_sure | (borrowed == 0), rivals | best ^ taken
            tangled |= borrowed | window ^ taken | choose(best ^ taken, top & best & taken, 0)
            best = choose(top & taken, taken, best)
    if most:
        return loose ^ best if is_sure and not (rivals and tangled) else -1
    if bits.in_runs(naturals) | count(sets) & 3:  # A meld of the hand has room.
        return loose
    return choose(loose == naturals, loose | joker & ~game[at.TABLE_OPEN], -1)


@kernel
def plain_unmatched(game: Words, cards: int, twins: int) -> int:
    runs, sets = taken_by_runs(game, cards), cards & bits.two_other_suits(cards)
    contested = runs & sets
    if not rarely(contested):
        return cards & ~(runs | sets | game[at.TABLE_OPEN])
    ranks = bits.ranks_of(contested)
    if count(ranks) > _FEW_RANKS:
        return solve(game, cards, twins, at.MAX_MELDS, 0, 0)
    return settle_ranks(game, cards & ~(sets & ~(ranks * ACES)), contested)


@routine
def exotic_unmatched(game: Words, cards: int, twins: int) -> int:
    """With jokers, high aces or two decks."""
    twins &= game[at.DECK_TWINS]
    if game[at.DECK_TWINS]:
        twins = game[at.LEFT_TWINS] = twins & ~game[at.TABLE_ONCE]
        if meets_twins(game, cards, twins):
            return solve(game, cards, twins, at.MAX_MELDS, 0, 0)
    joker, naturals, left = cards & JOKERS, cards & NATURALS, -1
    runs, sets = taken_by_runs(game, naturals), naturals & bits.two_other_suits(naturals)
    is_usual = not game[at.TABLE_ONCE] | game[at.TABLE_CARDS] & JOKERS  # No joker or twin is on the table.
    is_hard = meets_exotic(game, naturals) | choose(is_usual and not joker, 0, runs & sets)
    if not joker | choose(game[at.EXOTIC], is_hard, 0):
        left = plain_unmatched(game, cards, twins)
        left = choose(left & _TIED and game[at.EXOTIC], -1, left)  # Under these rules the search breaks ties.
    elif count(joker) == 1 and is_usual and not is_hard | game[at.DECK_TWINS]:
        left = spend_joker(game, naturals, joker, runs, sets)
    return left if left >= 0 else solve(game, cards, twins, at.MAX_MELDS, 0, 0)


@kernel
def recalled_unmatched(game: Words, cards: int) -> int:
    """With the table empty, only the meldable cards matter, and from turn to turn they seldom change.

    So each seat's last answer is kept. It still holds when cards that it left over have gone.
    """
    seat, core = game[at.SEAT], melds.usual_meldable(game, cards)
    if (core ^ game[at.SOLVED + seat]) & ~(game[at.SOLVED_LEFT + seat] & NATURALS):
        game[at.SOLVED + seat], game[at.SOLVED_LEFT + seat] = core, exotic_unmatched(game, core, 0)
    return game[at.SOLVED_LEFT + seat] | ~core


@kernel
def forget_solved(game: Words) -> None:
    for word in range(at.SOLVED, at.HANDS):
        game[word] = 0


@exported_kernel
def unmatched(game: Words, cards: int, twins: int) -> int:
    """Cards that are on the table are ignored. A hook, with `deadwood`."""
    cards &= ~game[at.TABLE_CARDS]
    if rarely(game[at.EXOTIC] | game[at.DECK_TWINS] | cards & JOKERS):
        if not game[at.DECK_TWINS] | game[at.N_MELDS]:
            return cards & recalled_unmatched(game, cards)
        return cards & exotic_unmatched(game, cards, twins)
    return cards & plain_unmatched(game, cards, 0)


@kernel
def points_left(game: Words, cards: int, twins: int) -> int:
    left = unmatched(game, cards, twins)
    return points_with(game, left, twins_at(game, at.LEFT_TWINS))


@exported_kernel
def deadwood(game: Words, cards: int, twins: int) -> int:
    return points_left(game, cards, twins)


@exported_routine
def best_discard(game: Words) -> int:
    """The bit of the legal discard that leaves the least deadwood; of equals, the highest."""
    hand, twins, legal = game[at.HAND], hand_twins(game), discardable(game)
    loose = unmatched(game, hand, twins)
    before, best, least = points_with(game, loose, twins_at(game, at.LEFT_TWINS)), 0, 1 << 30
    if loose & legal and not (loose & melds.meldable(game, hand, twins) | game[at.N_MELDS]):
        # No loose card could meld, so breaking a meld frees nothing.
        best = highest(game, loose & legal)
        if card_points(game, best):
            return best
    while legal:
        index = highest(game, legal)
        if before - card_points(game, index) >= least:  # A discard saves its own points at most.
            break
        left = points_left(game, without(hand, twins, 1 << index), twins & ~(1 << index))
        if left < least:
            best, least = index, left
        legal ^= 1 << index
    return best
