"""The next play of the best turn: one that goes out if it can, and else leaves the fewest points."""

from __future__ import annotations

from sim.cards.cards import JOKERS
from sim.engine import layout as at
from sim.engine.bits import beside, in_runs, lowest_card, lowest_row, same_rank, two_other_suits
from sim.engine.legal import can_go_rummy, lay_offs_now, may_meld, propose, propose_lay_off
from sim.engine.melds import is_plain_meld, is_set, meldable, plain_meldable, standing, stood_for
from sim.engine.solver import GOES_OUT, solve, turn_cost
from sim.native.kernel import Words, choose, count, exported_kernel, kernel, rarely, routine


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
    if game[at.SHOWDOWN_ONLY]:
        return at.STOP
    if not hand & JOKERS and not (meldable(game, hand) and (may_meld(game) or can_go_rummy(game))):
        cards = lay_offs_now(game)
        return propose_lay_off(game, cards) if cards else at.STOP
    kind = solved_play(game, choose(game[at.MULTIPLE_MELDS], at.MAX_MELDS, may_meld(game)))
    if count(game[at.PLAN_LEFT]) > 1 and can_go_rummy(game):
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
    if least >= GOES_OUT and can_go_rummy(game):
        return at.DECLARE_RUMMY
    if not best:
        return propose_lay_off(game, hand & game[at.TABLE_OPEN])
    propose(game, best, 0, -1)
    return at.PUT_MELD


@exported_kernel
def best_play(game: Words) -> int:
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
