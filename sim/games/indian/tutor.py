"""What a learned player of Indian Rummy chooses among, and the row of numbers that it sees for each choice."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sim.cards.cards import NATURALS, Card, CardSet, cards_of
from sim.native import K
from sim.rules.spec import Tutor

if TYPE_CHECKING:
    from sim.strategy.view import View

Row = tuple[tuple[int, ...], ...]
DROP, STAY, STOCK, DISCARD = range(4)
NO_CARDS = CardSet()
#: It weighs this many discards, and fewer when it only thinks of taking a card.
_DISCARDS, _AFTER_TAKING = 6, 2
#: Its turns before it takes only what brings it nearer, so that games end.
_PATIENCE = 30


def drop(player: Any, view: View) -> bool:
    distance, top = view.distance(), view.top_discard
    if distance <= 2:
        return False
    helps = top is not None and 1 in view.draws and view.distance(view.hand + top) < distance
    situation = _situation(view, helps)
    rows = [_row(view, situation, kind, view.hand, distance, NO_CARDS) for kind in (STAY, DROP)]
    return bool(player.pick(view, rows))


def take_discard(player: Any, view: View) -> bool:
    top = view.top_discard
    if top is None or 1 not in view.draws:
        return False
    distance, cards = view.distance(), view.hand + top
    nearer = view.distance(cards)
    if not nearer or view.jokers(top) or view.turn > _PATIENCE * view.n_players:
        return nearer < distance or bool(view.jokers(top))
    if nearer == distance and not view.fits(top):
        return False
    situation = _situation(view, nearer < distance)
    rows = [_row(view, situation, STOCK, view.hand, distance, NO_CARDS)]
    for card, after in _shortlist(view, cards, view.hand - top, nearer, _AFTER_TAKING):
        rows.append(_row(view, situation, DISCARD, cards - card, after, CardSet(card)))
    return bool(player.pick(view, rows))


def discard(player: Any, view: View) -> Card:
    listed = _shortlist(view, view.hand, view.discardable, view.distance(), _DISCARDS)
    if not listed[0][1]:
        return listed[0][0]
    situation = _situation(view, False)
    rows = [_row(view, situation, DISCARD, view.hand - card, after, CardSet(card)) for card, after in listed]
    card: Card = listed[player.pick(view, rows)][0]
    return card


def _shortlist(
    view: View, cards: CardSet, legal: CardSet, distance: int, size: int
) -> list[tuple[Card, int]]:
    """Discards with the distance that they leave: the loneliest of those that keep it, or else one that does not."""

    def company(card: Card) -> int:
        return (
            100
            if view.jokers(card)
            else 8 * len(view.partners(card) & cards) * (2 - cards.count(card)) - view.points(card)
        )

    ordered, listed = sorted(legal.distinct, key=company), []
    for card in ordered:
        if (
            len(listed) < size
            and not (listed and view.jokers(card))
            and view.distance(cards - card) == distance
        ):
            listed.append((card, distance))
    return listed or [(card, view.distance(cards - card)) for card in ordered[:1]]


def _situation(view: View, top_helps: bool) -> tuple[int, ...]:
    most_known, n_in, rounds = 0, 0, len(view.discarded[view.seat])
    for seat in range(view.n_players):
        if seat != view.seat and not view.dropped[seat]:
            most_known, n_in = max(most_known, len(view.known[seat])), n_in + 1
    return (
        n_in,
        view.n_players - 1 - n_in,
        int(not rounds),
        min(rounds, 4),
        min(rounds, 16),
        int(view.turn > 1),
        most_known,
        len(view.jokers(view.unseen)),
        int(top_helps),
    )


def _row(
    view: View, situation: tuple[int, ...], kind: int, cards: CardSet, distance: int, dropped: CardSet
) -> Row:
    """For the choice that leaves these cards. A drop is told nothing of them, since they do not matter."""
    if kind == DROP:
        cards, distance = NO_CARDS, 0
    unseen, jokers, rival = view.unseen, view.jokers(cards), view.next_seat
    loose = cards._among(K.rough_loose(view._at, cards._bits, cards._twins))
    lacks, naturals, partners = K.pure_lacks(cards._bits), cards - jokers, view.partners(dropped)
    for_pure, unmelded = unseen._among(K.pure_outs(cards._bits)), naturals - view.meldable(naturals)
    stage = K.stage_of(view._at, cards._bits, cards._twins)
    drops = view.rules.drops
    cost = 0 if drops is None or kind != DROP else drops[1] if view.discarded[view.seat] else drops[0]
    move = (int(kind == DROP), cost, int(kind == STAY), int(kind == STOCK))
    progress = (
        distance,
        min(distance, 2),
        min(distance, 4),
        len(jokers),
        lacks,
        int(lacks >= distance),
        len(for_pure) if lacks else 0,
        len(for_pure) if stage == 1 else 0,
        len(for_pure),
        int(stage == 2),
        view.deadwood(cards),
        view.points(cards),
    )
    prospects = (
        len(loose),
        view.points(loose),
        len(view.outs(loose) & unseen),
        len(view.partners(loose) & unseen),
        len(view.near_melds(loose)),
        len(unmelded),
        len(view.outs(unmelded) & unseen),
        len(view.near_melds(unmelded)),
        len(view.outs(naturals) & unseen),
        len(view.partners(naturals) & unseen),
        len(cards_of(cards._twins & NATURALS) - jokers),
        _finishers(view, cards) if distance == 1 else 0,
    )
    gift = (
        view.points(dropped),
        len(partners & view.known[rival]),
        len(dropped & view.outs(view.known[rival])),
        len(partners & view.discarded[rival]),
        len(dropped & view.discarded[rival]),
        len(partners & unseen),
    )
    return situation, move, progress, prospects, gift


def _finishers(view: View, cards: CardSet) -> int:
    """The unseen cards with which these could be declared."""
    unseen = view.unseen
    hopeful = unseen & (view.partners(cards - view.jokers(cards)) | cards + cards) | view.jokers(unseen)
    return sum(unseen.count(card) for card in hopeful.distinct if not view.distance(cards + card))


TUTOR = Tutor(43, {"drop": drop, "take_discard": take_discard, "discard": discard})
