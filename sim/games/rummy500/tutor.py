"""What a learned player of Rummy 500 chooses among, and the row of numbers that it sees for each choice."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sim.cards.cards import Card, CardSet
from sim.rules.spec import Choice, Tutor

if TYPE_CHECKING:
    from sim.strategy.view import View

Row = tuple[tuple[int, ...], ...]
STOCK, TAKE, PLAY, STOP, DISCARD = range(5)
NO_CARDS = CardSet()
#: It weighs this many discards. Points further than HORIZON from the end of a match count as that many.
_DISCARDS, _HORIZON = 7, 300


def draw(player: Any, view: View) -> int:
    draws, pile = view.draws, view.discard_pile
    situation, rows = _situation(view), []
    for depth in draws:
        taken = CardSet(pile[place] for place in range(len(pile) - depth, len(pile)))
        rows.append(_row(view, situation, TAKE if depth else STOCK, view.hand + taken, depth, NO_CARDS))
    return draws[player.pick(view, rows)]


def play(player: Any, view: View) -> Choice:
    """It may hold back only where playing on would end the game."""
    best = view.best_play
    if view.owed or len(view.unmatched()) > 1 or len(view.hand) > 4:
        return best
    situation = _situation(view)
    rows = [_row(view, situation, kind, view.hand, 0, NO_CARDS) for kind in (PLAY, STOP)]
    return None if player.pick(view, rows) else best


def discard(player: Any, view: View) -> Card:
    legal = view.discardable - view.jokers() or view.discardable
    cards = sorted(legal, key=lambda card: len(view.outs(view.hand - card) & view.unseen), reverse=True)[
        :_DISCARDS
    ]
    situation = _situation(view)
    rows = [_row(view, situation, DISCARD, view.hand - card, 0, CardSet(card)) for card in cards]
    card: Card = cards[player.pick(view, rows)]
    return card


def _situation(view: View) -> tuple[int, ...]:
    unseen, rival, best_other, smallest, best_score = view.unseen, view.next_seat, -1000, 100, -1000
    mean = view.points(unseen) // (len(unseen) + 1)
    for seat in range(view.n_players):
        if seat != view.seat:
            size, known = view.hand_sizes[seat], view.known[seat]
            held = view.points(known) + (size - len(known)) * mean
            best_other, smallest = max(best_other, view.table_points[seat] - held), min(smallest, size)
            best_score = max(best_score, view.scores[seat] + view.table_points[seat])
    target, own = view.target or 2**20, view.table_points[view.seat]
    return (
        view.n_players,
        view.stock_size,
        min(view.stock_size // view.n_players, 4),
        own - best_other,
        smallest,
        min(smallest, 4),
        view.hand_sizes[rival],
        len(view.known[rival]),
        len(view.lay_offs(unseen)),
        min(target - view.scores[view.seat] - own, _HORIZON),
        min(target - best_score, _HORIZON),
    )


def _row(
    view: View, situation: tuple[int, ...], kind: int, cards: CardSet, depth: int, dropped: CardSet
) -> Row:
    """For the choice that leaves these cards, takes `depth` from the pile, and adds `dropped` to it."""
    loose, unseen, known = view.unmatched(cards), view.unseen, view.known[view.next_seat]
    pile = CardSet(view.discard_pile[place] for place in range(len(view.discard_pile) - depth)) + dropped
    outs, paired, partners = view.outs(loose), view.near_melds(loose), view.partners(dropped)
    diggable, shared = view.meldable(loose + pile), view.meldable(known + pile) | view.lay_offs(pile)
    move = (
        int(kind == STOCK),
        int(kind == TAKE),
        int(kind == PLAY),
        int(kind == STOP),
        depth,
        view.points(cards - loose),
        len(cards - loose),
        int(len(loose) <= (kind != DISCARD and kind != STOCK)),
    )
    hand = (
        len(loose),
        min(len(loose), 4),
        view.points(loose),
        len(paired),
        view.points(paired),
        len(outs & unseen),
        view.points(outs & unseen),
        len(view.outs(cards - loose) & unseen),
        len(view.partners(loose) & unseen),
        len(loose.of_rank(1)),
    )
    in_pile = (
        len(pile),
        view.points(pile),
        len(outs & pile),
        view.points(diggable & loose),
        view.points(diggable & pile),
        view.points(view.near_melds(loose + pile) & loose),
        len(view.outs(loose + pile) & unseen),
        view.points(shared),
        len(view.outs(pile + known) & unseen),
        view.points(view.outs(pile + known) & unseen),
        view.points(view.partners(pile) & unseen),
    )
    gift = (
        view.points(dropped),
        len(view.lay_offs(dropped)),
        len(dropped & outs),
        len(partners & loose),
        len(partners & pile),
        len(partners & unseen),
        len(dropped & view.outs(unseen & partners)),
        len(partners & known),
        len(partners & view.discarded[view.next_seat]),
    )
    return situation, move, hand, in_pile, gift


TUTOR = Tutor(49, {"draw": draw, "play": play, "discard": discard})
