"""What a learned player knows about a choice: a row of whole numbers, worked out from the View alone.

No single card is named, so what is learned in one position carries over to its like in other suits.
"""

from __future__ import annotations

from typing import NamedTuple

from sim.cards.cards import Card, CardSet
from sim.strategy.view import View

#: Weights fit one list of features. Raise this when the list changes, so that older files are refused.
FEATURES_VERSION = 1
N_FEATURES = 62

DRAW, PLAY, STOP, DISCARD, KNOCK, PLAY_ON = range(6)
NO_CARDS = CardSet()
#: Points that are further than this from the end of a match count as this many.
HORIZON = 100

_UP_TO_POINTS = tuple(
    CardSet(Card.of(rank, suit) for rank in range(1, 14) for suit in "cdhs" if min(rank, 10) <= points)
    for points in range(11)
)


class Choice(NamedTuple):
    """A choice of one `kind`, as where it leaves the seat's cards."""

    kind: int
    kept: CardSet
    dropped: CardSet = NO_CARDS  # the discard, or before a play, a guess at it
    played: CardSet = NO_CARDS
    opened: CardSet = NO_CARDS  # the cards that the table accepts only after the play
    taken: CardSet = NO_CARDS  # from the pile, in this turn


def features(view: View, situation: tuple[int, ...], choice: Choice) -> tuple[tuple[int, ...], ...]:
    """The row for a choice, in parts. `situation` is `situation_of(view)`, the same for every choice."""
    loose = view.unmatched(choice.kept | choice.played) - choice.played
    prospects = _prospects(view, choice, loose)
    return situation, _move(view, choice), _hand(view, choice, loose), prospects, _gift(view, choice.dropped)


def situation_of(view: View) -> tuple[int, ...]:
    """The stage of the game and of the match, and what the opponents have shown."""
    unseen, rival = view.unseen, view.next_seat
    known, discarded = view.known[rival], view.discarded[rival]
    smallest, held, exposed, shown, best_score = 52, 0, 0, 0, 0
    for seat in range(view.n_players):
        if seat != view.seat:
            smallest = min(smallest, view.hand_sizes[seat])
            held += view.hand_sizes[seat]
            exposed += view.has_played[seat]
            shown += len(view.known[seat])
            best_score = max(best_score, view.scores[seat])
    target = view.target or 0
    own_need, their_need = target - view.scores[view.seat], target - best_score
    near_the_end = target > 0 and min(own_need, their_need) <= HORIZON
    return (
        view.n_players,
        (view.turn - 1) // view.n_players,
        view.stock_size,
        min(view.reshuffles, 1),
        10 * view.points(unseen) // (len(unseen) + 1),
        len(view.lay_offs(unseen)),
        int(near_the_end),
        min(own_need, HORIZON) if near_the_end else HORIZON,
        min(their_need, HORIZON) if near_the_end else HORIZON,
        smallest,
        held,
        exposed,
        shown,
        view.hand_sizes[rival],
        int(view.has_played[rival]),
        len(known),
        view.points(known),
        len(discarded & _UP_TO_POINTS[5]),
        10 * view.points(discarded) // (len(discarded) + 1),
    )


def _move(view: View, choice: Choice) -> tuple[int, ...]:
    kind, played = choice.kind, choice.played
    return (
        int(kind == DRAW),
        int(kind in (PLAY, KNOCK)),
        int(kind in (STOP, PLAY_ON)),
        int(view.has_played[view.seat] or view.played_this_turn or kind == PLAY),
        len(played),
        len(choice.opened & (view.unseen | view.known[view.next_seat])),
        len((view.known[view.seat] | choice.taken) & choice.kept),
    )


def _hand(view: View, choice: Choice, loose: CardSet) -> tuple[int, ...]:
    """The cards kept. The loose ones are those that no meld or lay-off takes."""
    kept, unseen, known = choice.kept, view.unseen, view.known[view.next_seat]
    paired, extensions = view.near_melds(loose), view.outs(kept - loose)
    return (
        len(kept),
        view.points(kept),
        len(loose),
        view.points(loose),
        min(view.points(loose), max(view.knock_limit + 1, 0)),
        int(view.points(loose) <= view.knock_limit),
        len(paired),
        view.points(paired),
        len(view.partners(loose - paired) & unseen),
        len(view.lay_offs(kept)),
        len(extensions & unseen),
        len(extensions & known),
        view.points(loose & view.partners(known)),
    )


def _prospects(view: View, choice: Choice, loose: CardSet) -> tuple[int, ...]:
    """What the next draw may bring. Each unseen card that would meld or lay off is tried in the hand."""
    cards, unseen, rival = choice.kept | choice.played, view.unseen, view.next_seat
    size, deadwood, limit = len(loose), view.points(loose), view.knock_limit
    highest = _highest_points(view, loose)
    helpful = (view.outs(cards) | view.lay_offs(unseen) | choice.opened) & unseen
    helps = cards_saved = points_saved = finishes = near_finishes = knocks = 0
    for card in helpful:
        left = view.unmatched(cards | card) - choice.opened
        points = view.points(left) - _highest_points(view, left)  # after the next discard
        helps += len(left) <= size
        cards_saved += max(size + 1 - len(left), 0)
        points_saved += max(deadwood - points, 0)
        finishes += len(left) <= 1
        near_finishes += len(left) <= 2
        knocks += points <= limit
    # Any other card can only take the place of the highest loose one.
    others = unseen - helpful
    lower = others & _UP_TO_POINTS[min(highest, 10)]
    outs = view.outs(loose) & unseen
    return (
        highest,
        helps,
        cards_saved,
        points_saved,
        finishes,
        near_finishes,
        knocks + len(others & _UP_TO_POINTS[min(max(limit - deadwood + highest, 0), 10)]),
        highest * len(lower) - view.points(lower),
        len(outs),
        view.points(outs),
        len(outs & view.partners(view.known[rival])),
        len(outs & view.partners(view.discarded[rival])),
    )


def _highest_points(view: View, cards: CardSet) -> int:
    return view.points(view.highest(cards)) if cards else 0


def _gift(view: View, dropped: CardSet) -> tuple[int, ...]:
    """How well the discard may suit the next player, who seldom holds a partner of its own discards."""
    rival, partners = view.next_seat, view.partners(dropped)
    known, discarded = view.known[rival], view.discarded[rival]
    rank = view.highest(dropped).rank if dropped else 0
    maybe_held = (view.unseen | known) & partners
    likely_held = maybe_held - (view.partners(discarded) - known)
    return (
        view.points(dropped),
        len(view.lay_offs(dropped)),
        len(dropped & view.outs(known)),
        len(known.of_rank(rank)),
        len(known & partners),
        len(maybe_held.of_rank(rank)),
        _runs_through(rank, maybe_held),
        len(likely_held),
        len(discarded.of_rank(rank)),
        len(discarded & partners),
        len((view.discarded[view.seat] - known) & partners),
    )


def _runs_through(rank: int, partners: CardSet) -> int:
    """How many runs of three a card of this rank makes with its partners."""
    below, above = len(partners.of_rank(rank - 1)), len(partners.of_rank(rank + 1))
    return below * (len(partners.of_rank(rank - 2)) + above) + above * len(partners.of_rank(rank + 2))
