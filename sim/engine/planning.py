"""From the solver's plan to the plays of a turn, for the games in which cards go to the table."""

from sim.cards.cards import ALL_JOKERS, JOKERS, SECOND
from sim.engine import layout as at
from sim.engine.bits import first_copy, lowest_card
from sim.engine.melds import is_set, standing, stood_for, usual_meldable
from sim.engine.move_generation import (
    hand_twins,
    next_meld,
    propose,
    propose_lay_off,
    spare_cards,
    whole_hand,
)
from sim.engine.solver import solve
from sim.native.kernel import Words, kernel, routine
from sim.native.primitives import choose, count


@kernel
def meldable_within(game: Words, cards: int, most: int) -> int:
    """The cards that are in a meld of at most this many. One that needs several jokers has two more cards."""
    while count(cards & ALL_JOKERS) > max(most - 2, 1):
        cards ^= lowest_card(cards & ALL_JOKERS)
    return usual_meldable(game, cards)


@routine
def next_spare_meld(game: Words, cursor: int, needed: int) -> int:
    """The melds in the hand that it can spare the cards for, and that have any `needed` card."""
    while True:
        cursor = next_meld(game, whole_hand(game), cursor)
        if not cursor or (
            count(game[at.PLAY_CARDS]) <= spare_cards(game) and not needed & ~game[at.PLAY_CARDS]
        ):
            return cursor


@kernel
def solved_play(game: Words, melds: int) -> int:
    solve(game, game[at.HAND], hand_twins(game), melds, 1, 0)
    return planned_play(game)


@routine
def planned_play(game: Words) -> int:
    """Proposes the next play of the solver's last plan: a new meld whole, or else a lay-off that fits now."""
    unplayed = game[at.HAND] & ~game[at.PLAN_LEFT] | hand_twins(game) & ~game[at.PLAN_TWINS]
    n_melds = game[at.N_MELDS]
    if not unplayed:
        return at.STOP
    if game[at.PLAN_SIZE] > n_melds:
        propose(game, game[at.PLAN_CARDS + n_melds], game[at.PLAN_STANDS + n_melds], -1)
        return at.PUT_MELD
    for meld in range(n_melds):
        added = game[at.PLAN_CARDS + meld] & ~game[at.MELD_CARDS + meld]
        ready = added & game[at.MELD_OPEN + meld] & ~JOKERS
        if ready:
            propose(game, lowest_card(ready), 0, meld)
            return at.PUT_LAY_OFF
        jokers = choose(
            is_set(game[at.MELD_CARDS + meld]), 0, added & ALL_JOKERS & ~((added & JOKERS) >> SECOND)
        )
        while jokers:
            joker = lowest_card(jokers)
            card = stood_for(game[at.PLAN_STANDS + meld], joker)
            if card & game[at.MELD_OPEN + meld]:
                propose(game, first_copy(joker), standing(first_copy(joker), card), meld)
                return at.PUT_LAY_OFF
            jokers ^= joker
    return propose_lay_off(game, unplayed)  # Only jokers remain, and any room will do.
