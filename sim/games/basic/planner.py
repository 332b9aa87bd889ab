"""What may be played in Basic Rummy, and the best turn: it goes out, or else leaves the fewest points."""

from __future__ import annotations

from sim.cards.cards import JOKERS
from sim.engine import layout as at
from sim.engine.bits import beside, down, in_runs, lowest_card, lowest_row, same_rank, two_other_suits, up
from sim.engine.melds import X2, is_plain_meld, is_set, meldable, plain_meldable, standing, stood_for
from sim.engine.move_generation import lay_offs_now, next_meld, propose, propose_lay_off, spare_cards
from sim.engine.solver import GOES_OUT, solve, turn_cost
from sim.native.kernel import Words, kernel, routine
from sim.native.primitives import choose, count, rarely


@kernel
def seat_bit(game: Words) -> int:
    return 1 << game[at.SEAT]


@kernel
def may_meld(game: Words) -> int:
    return game[at.MULTIPLE_MELDS] | (game[at.MELDED_NOW] ^ 1)


@kernel
def may_go_rummy(game: Words) -> bool:
    return game[at.HAS_PLAYED] & seat_bit(game) == 0


@routine
def can_empty_hand(game: Words) -> bool:
    """Whether at least one more play, and at most one discard, can empty the hand."""
    hand = game[at.HAND]
    if not may_go_rummy(game):
        return False
    if count(hand) == 1:
        return lay_offs_now(game) != 0
    # A card that is laid off fits a meld as it lies, or follows its neighbour or a joker.
    naturals = hand & ~JOKERS
    chained = choose(hand & game[at.TABLE_OPEN], up(naturals) | down(naturals) | game[at.TABLE_OPEN], 0)
    if not hand & JOKERS and count(hand & ~(meldable(game, hand) | chained)) > 1:
        return False
    if not game[at.HOUSE_PLAY] | hand & JOKERS | chained | in_runs(hand) & two_other_suits(hand):
        return True  # All but one card are in melds, and no two melds want the same card.
    return solve(game, hand, at.MAX_MELDS, 1, 1) != hand


@routine
def any_legal_play(game: Words) -> bool:
    hand, spare = game[at.HAND], spare_cards(game)
    # A meld that needs both jokers has four cards.
    melds = meldable(game, choose((spare == 3) & (hand & JOKERS == JOKERS), hand ^ X2, hand))
    if lay_offs_now(game) or (melds and spare >= 3 and may_meld(game)):
        return True
    return melds != 0 and can_empty_hand(game)


@kernel
def can_play(game: Words) -> bool:
    if rarely(game[at.HOUSE_PLAY]):
        return any_legal_play(game)
    hand = game[at.HAND]
    melds = plain_meldable(hand)
    if rarely(melds & -game[at.MELDED_NOW]):
        return any_legal_play(game)
    return melds | hand & game[at.TABLE_OPEN] != 0


@routine
def next_basic_meld(game: Words, cursor: int) -> int:
    while may_meld(game):
        cursor = next_meld(game, game[at.HAND], cursor)
        if not cursor or count(game[at.PLAY_CARDS]) <= spare_cards(game):
            return cursor
    return 0


@routine
def solved_play(game: Words, melds: int) -> int:
    """Proposes the first play of the solver's plan: a new meld whole, or else a lay-off that fits now."""
    hand, n_melds = game[at.HAND], game[at.N_MELDS]
    left = solve(game, hand, melds, 1, 0)
    if left == hand:
        return at.STOP
    if game[at.PLAN_SIZE] > n_melds:
        propose(game, game[at.PLAN_CARDS + n_melds], game[at.PLAN_STANDS + n_melds], -1)
        return at.PUT_MELD
    for meld in range(n_melds):
        added = game[at.PLAN_CARDS + meld] & hand
        ready = added & game[at.MELD_OPEN + meld] & ~JOKERS
        if ready:
            propose(game, lowest_card(ready), 0, meld)
            return at.PUT_LAY_OFF
        jokers = choose(is_set(game[at.MELD_CARDS + meld]), 0, added & JOKERS)
        while jokers:
            joker = lowest_card(jokers)
            card = stood_for(game[at.PLAN_STANDS + meld], joker)
            if card & game[at.MELD_OPEN + meld]:
                propose(game, joker, standing(joker, card), meld)
                return at.PUT_LAY_OFF
            jokers ^= joker
    return propose_lay_off(game, hand & ~left)  # Only jokers remain, and any room will do.


@routine
def searched_play(game: Words) -> int:
    hand = game[at.HAND]
    if not hand & JOKERS and not (meldable(game, hand) and (may_meld(game) or can_empty_hand(game))):
        cards = lay_offs_now(game)
        return propose_lay_off(game, cards) if cards else at.STOP
    kind = solved_play(game, choose(game[at.MULTIPLE_MELDS], at.MAX_MELDS, may_meld(game)))
    if count(game[at.PLAN_LEFT]) > 1 and can_empty_hand(game):
        return at.DECLARE_RUMMY
    return kind


@kernel
def cost_after(game: Words, cards: int) -> int:
    """The solver's cost of what remains of the cards after every lay-off."""
    fitting = cards & game[at.RUN_OPEN]
    while fitting:
        cards ^= fitting
        fitting = cards & beside(fitting)
    return turn_cost(game, cards & ~game[at.TABLE_OPEN])


@routine
def choose_plain_meld(game: Words, melds: int) -> int:
    """The default game's one meld: a whole run, a whole set, or four of a kind less a card to lay off."""
    hand = game[at.HAND]
    best, least = 0, cost_after(game, hand)
    runs, sets = in_runs(melds), melds & two_other_suits(melds)
    spare = 0
    while runs | sets | spare:
        if runs:
            meld = lowest_row(runs)
            runs ^= meld
        elif spare:
            meld = hand & same_rank(spare) ^ lowest_card(spare)
            spare &= spare - 1
        else:
            meld = sets & same_rank(sets)
            sets ^= meld
            spare = choose(count(meld) == 4, meld & (beside(hand) | game[at.RUN_OPEN]), 0)
        cost = cost_after(game, hand ^ meld)
        best, least = choose(cost < least, meld, best), choose(cost < least, cost, least)
    if least >= GOES_OUT and can_empty_hand(game):
        return at.DECLARE_RUMMY
    if not best:
        return propose_lay_off(game, hand & game[at.TABLE_OPEN])
    propose(game, best, 0, -1)
    return at.PUT_MELD


@kernel
def best_basic_play(game: Words) -> int:
    """The kind of the next play; the PLAY words hold the rest. Most hands need no search.

    With no meld to make and no joker, any order of lay-offs is best: a card on a run shuts nothing else out.
    A lone meld that no chain of lay-offs can reach is best put down whole.
    """
    if rarely(game[at.HOUSE_PLAY]):
        return searched_play(game)
    hand, accepted = game[at.HAND], game[at.TABLE_OPEN]
    melds, fitting = plain_meldable(hand), hand & accepted
    if not melds:
        return propose_lay_off(game, fitting) if fitting else at.STOP
    reachable = accepted | choose(fitting, beside(hand ^ melds), 0)
    if rarely(game[at.MELDED_NOW]):
        return searched_play(game)
    if rarely(melds & reachable | (is_plain_meld(melds) ^ 1)):
        return choose_plain_meld(game, melds)
    propose(game, melds, 0, -1)
    return at.PUT_MELD
