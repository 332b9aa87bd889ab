"""What a learned player knows about a choice: a row of whole numbers, worked out from the View alone.

No single card is named, so what is learned in one position carries over to its like in other suits. These
counts are the whole row of a player in format 1, so they must not change. `reading.py` adds to them.
"""

from __future__ import annotations

from typing import NamedTuple

from sim.cards.cards import Card, CardSet
from sim.strategy.view import View

N_COUNTS = 62

DRAW, PLAY, STOP, DISCARD, KNOCK, PLAY_ON = range(6)
NO_CARDS = CardSet()
#: Points that are further than this from the end of a match count as this many.
HORIZON = 100

UP_TO_POINTS = tuple(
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


class Draws(NamedTuple):
    """What the next draw may bring. Each `helpful` card is unseen, and would meld or lay off."""

    helpful: CardSet
    helps: CardSet  # those that leave no more loose cards than now
    finishes: CardSet
    near_finishes: CardSet
    knocks: CardSet
    cards_saved: int
    points_saved: int
    used: CardSet  # the loose cards that some draw would meld
    later_outs: int  # over all the draws, the outs that are left
    later_finishes: int  # and those of them that would finish


def counts(
    view: View, situation: tuple[int, ...], choice: Choice, loose: CardSet, draws: Draws
) -> tuple[tuple[int, ...], ...]:
    """The counts for a choice, in parts. `situation` is `situation_of(view)`, the same for every choice."""
    hand, prospects = _hand(view, choice, loose), _prospects(view, loose, draws)
    return situation, _move(view, choice), hand, prospects, _gift(view, choice.dropped)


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
        len(discarded & UP_TO_POINTS[5]),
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


def draws_for(view: View, cards: CardSet, opened: CardSet, loose: CardSet) -> Draws:
    """Tries each helpful card with these, of which some are `loose`."""
    unseen, size, deadwood, limit = view.unseen, len(loose), view.points(loose), view.knock_limit
    accepted = view.lay_offs(unseen) | opened
    helpful = (view.outs(cards) | accepted) & unseen
    helps = finishes = near_finishes = knocks = used = NO_CARDS
    cards_saved = points_saved = later_outs = later_finishes = 0
    for card in helpful:
        drawn = CardSet(card)
        left = view.unmatched(cards + drawn) - opened
        points = view.points(left) - highest_points(view, left)  # after the next discard
        helps |= drawn if len(left) <= size else NO_CARDS
        finishes |= drawn if len(left) <= 1 else NO_CARDS
        near_finishes |= drawn if len(left) <= 2 else NO_CARDS
        knocks |= drawn if points <= limit else NO_CARDS
        cards_saved += max(size + 1 - len(left), 0)
        points_saved += max(deadwood - points, 0)
        used |= loose - left
        # With two loose cards left, one is discarded, and any card that fits then finishes.
        outs = view.outs(cards + drawn - left) | accepted if len(left) == 2 else view.outs(left)
        later = len(outs & unseen - drawn) * (len(left) <= size)
        later_outs += later
        later_finishes += later * (2 <= len(left) <= 4)
    return Draws(
        helpful,
        helps,
        finishes,
        near_finishes,
        knocks,
        cards_saved,
        points_saved,
        used,
        later_outs,
        later_finishes,
    )


def _prospects(view: View, loose: CardSet, draws: Draws) -> tuple[int, ...]:
    unseen, rival, highest = view.unseen, view.next_seat, highest_points(view, loose)
    # Any other card can only take the place of the highest loose one.
    others = unseen - draws.helpful
    lower = others & UP_TO_POINTS[min(highest, 10)]
    room = min(max(view.knock_limit - view.points(loose) + highest, 0), 10)
    outs = view.outs(loose) & unseen
    return (
        highest,
        len(draws.helps),
        draws.cards_saved,
        draws.points_saved,
        len(draws.finishes),
        len(draws.near_finishes),
        len(draws.knocks) + len(others & UP_TO_POINTS[room]),
        highest * len(lower) - view.points(lower),
        len(outs),
        view.points(outs),
        len(outs & view.partners(view.known[rival])),
        len(outs & view.partners(view.discarded[rival])),
    )


def highest_points(view: View, cards: CardSet) -> int:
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
        runs_through(rank, maybe_held),
        len(likely_held),
        len(discarded.of_rank(rank)),
        len(discarded & partners),
        len((view.discarded[view.seat] - known) & partners),
    )


def runs_through(rank: int, partners: CardSet) -> int:
    """How many runs of three a card of this rank makes with its partners."""
    below, above = len(partners.of_rank(rank - 1)), len(partners.of_rank(rank + 1))
    return below * (len(partners.of_rank(rank - 2)) + above) + above * len(partners.of_rank(rank + 2))
