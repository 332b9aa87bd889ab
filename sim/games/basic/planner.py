"""What may be played in Basic Rummy, and the best turn: it goes out, or else leaves the fewest points."""

from sim.cards.cards import JOKERS
from sim.engine import layout as at
from sim.engine import move_generation
from sim.engine.bits import (
    beside,
    card_points,
    down,
    highest,
    in_runs,
    lowest_card,
    lowest_row,
    points,
    same_rank,
    two_other_suits,
    up,
)
from sim.engine.melds import is_plain_meld, plain_meldable, usual_meldable
from sim.engine.move_generation import (
    hand_size,
    hand_twins,
    lay_offs_now,
    propose,
    propose_lay_off,
    spare_cards,
    whole_hand,
)
from sim.engine.planning import meldable_within, next_spare_meld, solved_play
from sim.engine.solver import GOES_OUT, meets_twins, solve, turn_cost, unmatched
from sim.native.kernel import Words, kernel, routine
from sim.native.primitives import choose, count, rarely


@kernel
def may_meld(game: Words) -> int:
    return game[at.MULTIPLE_MELDS] | (game[at.MELDED_NOW] ^ 1)


@kernel
def may_go_rummy(game: Words) -> bool:
    return game[at.HAS_PLAYED] >> game[at.SEAT] & 1 == 0


@routine.instead_of(move_generation.can_go_rummy)
def can_empty_hand(game: Words) -> bool:
    """Whether at least one more play, and at most one discard, can empty the hand."""
    hand, twins = game[at.HAND], hand_twins(game)
    if not may_go_rummy(game):
        return False
    if hand_size(game) == 1:
        return lay_offs_now(game) != 0
    # A card that is laid off fits a meld as it lies, or follows its neighbour or a joker.
    naturals = hand & ~JOKERS
    chained = choose(hand & game[at.TABLE_OPEN], up(naturals) | down(naturals) | game[at.TABLE_OPEN], 0)
    may_bridge = hand & JOKERS and game[at.N_MELDS]
    if not may_bridge and count(naturals & ~(usual_meldable(game, whole_hand(game)) | chained)) > 1:
        return False
    if not game[at.HOUSE_PLAY] | hand & JOKERS | twins | chained | in_runs(hand) & two_other_suits(hand):
        return True  # All but one card are in melds, and no two melds want the same card.
    if game[at.EXOTIC] and not game[at.DECK_TWINS] | game[at.N_MELDS]:
        left = unmatched(game, hand, 0)  # It leaves the fewest points, which may not be the fewest cards.
        if count(left) == 1 or points(game, left) > card_points(game, highest(game, hand)):
            return count(left) == 1
    solve(game, hand, twins, at.MAX_MELDS, 1, 1)
    return game[at.PLAN_SIZE] != 0


@routine
def any_legal_play(game: Words) -> bool:
    spare = spare_cards(game)
    melds = meldable_within(game, whole_hand(game), spare)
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


@kernel.instead_of(move_generation.next_legal_meld)
def next_basic_meld(game: Words, cursor: int) -> int:
    return next_spare_meld(game, cursor, 0) if may_meld(game) else 0


@kernel
def twins_matter(game: Words) -> int:
    return meets_twins(game, game[at.HAND], game[at.HAND_TWINS]) if rarely(game[at.DECK_TWINS]) else 0


@routine
def searched_play(game: Words) -> int:
    hand = game[at.HAND]
    if not (hand & JOKERS or twins_matter(game)) and not (
        usual_meldable(game, hand) and (may_meld(game) or can_empty_hand(game))
    ):
        cards = lay_offs_now(game)
        return propose_lay_off(game, cards) if cards else at.STOP
    kind = solved_play(game, choose(game[at.MULTIPLE_MELDS], at.MAX_MELDS, may_meld(game)))
    if count(game[at.PLAN_LEFT]) + count(game[at.PLAN_TWINS]) > 1 and can_empty_hand(game):
        return at.DECLARE_RUMMY
    return kind


@kernel
def cost_after(game: Words, cards: int) -> int:
    """The solver's cost of what remains of the cards after every lay-off."""
    fitting = cards & game[at.RUN_OPEN]
    while fitting:
        cards ^= fitting
        fitting = cards & beside(fitting)
    return turn_cost(game, cards & ~game[at.TABLE_OPEN], hand_twins(game))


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


@kernel.instead_of(move_generation.best_play)
def best_basic_play(game: Words) -> int:
    """The kind of the next play; the PLAY words hold the rest. Most hands need no search.

    With no meld to make and no joker, any order of lay-offs is best: a card on a run shuts nothing else out.
    A lone meld that no chain of lay-offs can reach is best put down whole.
    """
    if rarely(game[at.HOUSE_PLAY]) or twins_matter(game):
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
