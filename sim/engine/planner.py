"""The next play of the best turn: one that goes out if it can, and else leaves the fewest points."""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.bits import lowest_card
from sim.engine.legal import can_go_rummy, lay_offs_now, may_meld, propose, propose_lay_off, spare_cards
from sim.engine.melds import is_plain_meld, is_set, meldable, standing, stood_for
from sim.engine.solver import solve
from sim.game.cards import JOKERS
from sim.native.kernel import Words, choose, count, exported_kernel, kernel, routine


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
    kind = solved_play(game, choose(game[at.MULTIPLE_MELDS], at.MAX_MELDS, may_meld(game)))
    if count(game[at.PLAN_LEFT]) > 1 and can_go_rummy(game):
        return at.DECLARE_RUMMY
    return kind


@kernel
def plain_lay_off(game: Words) -> int:
    """With no meld to make and no joker, any order is best: a card on a run shuts nothing else out."""
    cards = lay_offs_now(game)
    return propose_lay_off(game, cards) if cards else at.STOP


@exported_kernel
def best_play(game: Words) -> int:
    """The kind of the next play; the PLAY words hold the rest. Most hands need no search."""
    hand = game[at.HAND]
    melds = meldable(game, hand)
    if not melds | hand & JOKERS:
        return plain_lay_off(game)
    alone = is_plain_meld(melds) & (hand & game[at.TABLE_OPEN] == 0) & (count(melds) <= spare_cards(game))
    if alone & may_meld(game) & ~game[at.EXOTIC]:
        propose(game, melds, 0, -1)
        return at.PUT_MELD
    return searched_play(game)
