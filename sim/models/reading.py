"""The rest of a learned player's row: what the history tells of the next player's cards, and the stakes.

Each clue is a set of cards. The row counts how many of the draws that a choice waits for, of the cards that
it keeps and of its discard are in each, and the network learns what that is worth.
"""

from __future__ import annotations

from typing import NamedTuple

from sim.cards.cards import ACES, NATURALS, CardSet, cards_of
from sim.models.features import (
    NO_CARDS,
    UP_TO_POINTS,
    Choice,
    Draws,
    counts,
    draws_for,
    highest_points,
    runs_through,
    situation_of,
)
from sim.strategy.view import View

N_FEATURES = 119

#: The history is read this many rounds back. Older moves count only through `known` and `discarded`.
_ROUNDS = 5
#: The points that stand for a discard that was not seen, as in a made-up position.
_USUAL_DISCARD = 8
#: A gap between a stake and the points that end the match counts as at most this.
_NEAR = 25


class Reading(NamedTuple):
    """What holds for every choice of a decision. The sets of cards are about the next player."""

    situation: tuple[int, ...]
    story: tuple[int, ...]
    near_discards: CardSet  # the partners of its last two discards
    near_passes: CardSet  # and of what it has lately left on the pile
    likely: CardSet  # what it may hold, but for the neighbours of the cards that it did not want
    in_sets: CardSet  # these three would make a meld with likely cards
    in_runs: CardSet
    in_two_runs: CardSet
    wanted_for_set: CardSet  # and these two with a card that it took
    wanted_for_run: CardSet
    useless: CardSet  # these meld with nothing that it may hold
    their_need: int  # the points that it lacks to win the match


def read(view: View) -> Reading:
    rival, n_players = view.next_seat, view.n_players
    last = second = third = passed = taken = NO_CARDS
    since_take = since_play = _ROUNDS
    takes, has_passed = 0, False
    for event in reversed(view.history):
        age = (view.turn - event.turn) // n_players
        if age >= _ROUNDS:
            break
        if event.seat == rival and event.action == "discard":
            if not last:
                last = event.cards
            elif not second:
                second = event.cards
            elif not third:
                third = event.cards
        elif event.action == "discard" or event.action == "upcard":
            passed |= event.cards if has_passed else NO_CARDS
            has_passed = False
        elif event.seat == rival and event.action == "draw_discard":
            taken, since_take, takes = taken or event.cards, min(since_take, age), takes + 1
        elif event.seat == rival and (event.action == "draw_stock" or event.action == "pass"):
            has_passed = True
        elif event.action == "meld" or event.action == "lay_off":
            since_play = min(since_play, age)

    known, discarded = view.known[rival], view.discarded[rival]
    possible, refused = view.maybe_held[rival] | known, (discarded | passed) - known
    likely = possible - _moved(refused, 1) - _moved(refused, -1) | known
    in_sets = _in_sets(possible - _of_ranks(refused) | known)
    in_runs = _in_runs(likely, likely)
    melds = view.meldable(possible) | view.outs(possible)

    unseen, size = view.unseen, view.hand_sizes[rival]
    held = view.points(known) + (size - len(known)) * view.points(unseen) // (len(unseen) + 1)
    own_need, their_need = _need(view, view.seat), _need(view, rival)
    story = (
        _points_of(view, last),
        _points_of(view, second),
        _points_of(view, third),
        _points_of(view, taken),
        since_take,
        takes,
        since_play,
        len(known & view.near_melds(known)),
        len(view.meldable(known)),
        len(unseen & (in_sets | in_runs)),
        len(unseen & UP_TO_POINTS[3]),
        _gap(own_need, held if view.knock_limit < 0 else 0),
        _gap(own_need, _at_most(view, view.seat, held if view.knock_limit < 0 else _USUAL_DISCARD)),
    )
    return Reading(
        situation_of(view),
        story,
        view.partners(last | second),
        view.partners(passed),
        likely,
        in_sets,
        in_runs,
        _moved(likely, 1) & _moved(likely, -1) & (_moved(likely, 2) | _moved(likely, -2)),
        _of_ranks(known) & _in_sets(possible),
        _in_runs(known, possible) | _in_runs(possible, known),
        cards_of(NATURALS) - melds,
        their_need,
    )


def features(view: View, reading: Reading, choice: Choice) -> tuple[tuple[int, ...], ...]:
    """The row for a choice, in parts."""
    # From here on, code for one deck knows that no set has twins, and does no work for them.
    given, (kind, kept, dropped, played, opened, taken) = view._given, choice
    choice = Choice(kind, given(kept), given(dropped), given(played), given(opened), given(taken))
    cards = choice.kept - choice.opened
    loose = view.unmatched(cards)
    draws = draws_for(view, cards, choice.opened, loose)
    situation, move, hand, prospects, gift = counts(view, reading.situation, choice, loose, draws)
    return (
        situation,
        move,
        hand,
        prospects,
        gift,
        reading.story,
        _shape(view, choice, loose, draws),
        _stakes(view, reading, view.points(choice.kept if view.knock_limit < 0 else loose)),
        _clues(view, reading, draws.helps),
        _clues(view, reading, draws.finishes if draws.finishes else draws.near_finishes),
        _clues(view, reading, choice.dropped),
        _risks(view, reading, choice, loose, draws),
    )


def _shape(view: View, choice: Choice, loose: CardSet, draws: Draws) -> tuple[int, ...]:
    """How the loose cards hang together, and what a second draw may bring."""
    melded, unseen = choice.kept - loose, view.unseen
    return (
        len(loose - draws.used),
        draws.later_outs,
        draws.later_finishes,
        len(view.partners(loose) & unseen),
        highest_points(view, loose - view.highest(loose)) if loose else 0,
        int(len(loose) <= 1),
        int(len(loose) <= 2),
        int(len(loose) <= 3),
        len(melded & _in_sets(melded)),
        100 * len(draws.finishes) // (len(unseen) + 1),
    )


def _stakes(view: View, reading: Reading, points: int) -> tuple[int, ...]:
    """Whether being caught with these points would lose the match."""
    most, need = _at_most(view, view.next_seat, points), reading.their_need
    return _gap(need, points), _gap(need, most), int(points >= need), int(most >= need)


def _clues(view: View, reading: Reading, cards: CardSet) -> tuple[int, ...]:
    """How many of the cards the next player may have a use for, and so holds or would take."""
    return (
        len(cards & reading.in_sets),
        len(cards & reading.in_runs),
        len(cards & reading.in_two_runs),
        len(cards & reading.wanted_for_set),
        len(cards & reading.wanted_for_run),
        len(cards & reading.useless),
        len(cards & reading.near_discards),
        len(cards & reading.near_passes),
    )


def _risks(view: View, reading: Reading, choice: Choice, loose: CardSet, draws: Draws) -> tuple[int, ...]:
    """What the next player may gain from the discard, from later ones, and from laying off."""
    dropped, known = choice.dropped, view.known[view.next_seat]
    wanted, idle = reading.wanted_for_set | reading.wanted_for_run | view.outs(known), loose - draws.used
    usable = reading.in_sets | reading.in_runs
    return (
        runs_through(view.highest(dropped).rank if dropped else 0, view.partners(dropped) & reading.likely),
        len(view.partners(dropped) & loose),
        len(loose & wanted),
        view.points(loose & usable),
        len(idle & wanted),
        len(idle - wanted - usable),
    )


def _points_of(view: View, card: CardSet) -> int:
    return view.points(card) if card else _USUAL_DISCARD


def _at_most(view: View, seat: int, points: int) -> int:
    """What the seat scores for these points in another hand, with its bonus for gin or for going rummy."""
    if view.knock_limit >= 0:
        return points + view.rules.gin_bonus
    return points if view.has_played[seat] else points * view.rules.rummy_multiplier


def _need(view: View, seat: int) -> int:
    """The points that the seat lacks to win the match. With no target, more than any game gives."""
    return (view.target or 2**20) - view.scores[seat]


def _gap(need: int, points: int) -> int:
    return min(max(need - points, -_NEAR), _NEAR)


def _of_ranks(cards: CardSet) -> CardSet:
    """All four cards of each of their ranks: the suits are folded onto one, which is then repeated."""
    bits = cards._bits
    return cards_of(((bits | bits >> 16 | bits >> 32 | bits >> 48) & 0x1FFF) * ACES)


def _in_sets(cards: CardSet) -> CardSet:
    """The cards that share a rank with two of these, other than themselves."""
    bits = cards._bits
    clubs, diamonds, hearts, spades = bits & 0x1FFF, bits >> 16 & 0x1FFF, bits >> 32 & 0x1FFF, bits >> 48
    two = (clubs | diamonds) & (hearts | spades) | clubs & diamonds | hearts & spades
    three = clubs & diamonds & (hearts | spades) | hearts & spades & (clubs | diamonds)
    return cards_of(two * ACES & ~bits | three * ACES)


def _in_runs(lower: CardSet, higher: CardSet) -> CardSet:
    """The cards that make a run with one of `lower` and one of `higher`, in that order."""
    below, above = _moved(lower, -1) & _moved(higher, -2), _moved(lower, 2) & _moved(higher, 1)
    return below | _moved(lower, 1) & _moved(higher, -1) | above


def _moved(cards: CardSet, ranks: int) -> CardSet:
    """Each card moved up its suit by at most two ranks, or down, with aces low."""
    bits = cards._bits & NATURALS
    return cards_of((bits << ranks if ranks > 0 else bits >> -ranks) & NATURALS)
