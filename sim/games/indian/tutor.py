"""What a learned player of Indian Rummy chooses among, and the numbers that it sees for each choice."""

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
_DISCARDS, _AFTER_TAKING = 5, 2
#: Its turns before it takes only what brings it nearer, so that games end.
_PATIENCE = 30


def drop(player: Any, view: View) -> bool:
    costs, top = view.rules.drops, view.top_discard
    if costs is None or view.deadwood() <= _drop_cost(view, costs):
        return False
    distance = view.distance()
    helps = top is not None and 1 in view.draws and view.distance(view.hand + top) < distance
    situation = _situation(view, helps)
    rows = [_row(view, situation, kind, view.hand, distance, NO_CARDS) for kind in (STAY, DROP)]
    return bool(player.pick(view, rows))


def _drop_cost(view: View, costs: tuple[int, int]) -> int:
    return costs[1] if view.discarded[view.seat] else costs[0]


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
    for card, after in _shortlist(view, cards, view.hand - top, _AFTER_TAKING):
        rows.append(_row(view, situation, DISCARD, cards - card, after, CardSet(card)))
    return bool(player.pick(view, rows))


def discard(player: Any, view: View) -> Card:
    listed = _shortlist(view, view.hand, view.discardable, _DISCARDS)
    if not listed[0][1]:
        return listed[0][0]
    situation = _situation(view, False)
    rows = [_row(view, situation, DISCARD, view.hand - card, after, CardSet(card)) for card, after in listed]
    card: Card = listed[player.pick(view, rows)][0]
    return card


def _shortlist(view: View, cards: CardSet, legal: CardSet, size: int) -> list[tuple[Card, int]]:
    """The likeliest discards, with the distance that each leaves. One that declares comes first."""
    ranked = []
    for card in (
        legal.distinct if len(view.jokers(cards)) > 3 else legal.distinct - view.jokers(cards) or legal
    ):
        kept, company = cards - card, len(view.partners(card) & cards) * (2 - cards.count(card))
        distance, lacks = view.distance(kept), K.pure_lacks(kept._bits)
        cost = 30 * (distance + lacks) + view.deadwood(kept) + 4 * company - view.points(card)
        ranked.append((cost if distance else -100, card, distance))
    return [(card, distance) for _, card, distance in sorted(ranked)[:size]]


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
    wanted, drops = unseen._among(K.wanted_by(view._at, cards._bits, cards._twins)), view.rules.drops
    cost = 0 if drops is None or kind != DROP else _drop_cost(view, drops)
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
        len(wanted),
        min(len(wanted), 16),
        len(wanted) if distance == 1 else 0,
        len(wanted) if distance == 2 else 0,
        len(view.jokers(wanted)),
        len(view.unmatched(cards)) if stage == 2 else 0,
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


TUTOR = Tutor(48, {"drop": drop, "take_discard": take_discard, "discard": discard})
