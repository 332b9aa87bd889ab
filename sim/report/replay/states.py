"""The table after each move of a game, read from its rows of `moves`.

This only moves cards from place to place as the rows say. It judges nothing: the engine did that.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from sim.cards.cards import CardSet
from sim.cards.plays import Meld

if TYPE_CHECKING:
    import pandas as pd

# What each action is called. A card drawn from the stock is the only one that the other seats do not see.
_DEEDS = {
    "upcard": "deals and turns up {cards}",
    "draw_stock": "draws {cards} from the stock",
    "draw_discard": "takes {cards} from the discard pile",
    "meld": "melds {cards}",
    "lay_off": "lays off {cards} on meld {meld}",
    "discard": "discards {cards}",
    "pass": "passes {cards}",
    "knock": "discards {cards} and knocks",
    "reshuffle": "shuffles the discard pile into a new stock and turns up {cards}",
}
_TURNS_OVER = "turns the discard pile over as the new stock"


class Hand(NamedTuple):
    cards: CardSet
    known: CardSet  # taken from the discard pile, in full view
    points: int


class State(NamedTuple):
    """A move, and the table just after it."""

    move: int
    turn: int
    seat: int
    deed: str  # what the seat did, in words that follow its name
    public_deed: str  # the same as the other seats saw it
    moved: str
    stock_size: int
    pile: tuple[str, ...]
    melds: tuple[str, ...]
    hands: tuple[Hand, ...]


def states(moves: pd.DataFrame, n_players: int, deck_size: int) -> Iterator[State]:
    """A state for each row of one game, from the upcard on."""
    hands = [Hand(CardSet(), CardSet(), 0)] * n_players
    stock_size = deck_size
    pile: list[str] = []
    melds: list[str] = []
    row: Any
    for move, row in enumerate(moves.itertuples()):
        text = row.cards if isinstance(row.cards, str) else ""
        cards = CardSet(" ".join(word.partition("=")[0] for word in text.split()))
        held, known, _ = hands[row.seat]
        match row.action:
            case "deal" | "draw_stock":
                held |= cards
                stock_size -= 1
            case "upcard":
                pile.append(text)
                stock_size -= 1
            case "draw_discard":
                held |= cards
                known |= cards
                pile.pop()
            case "reshuffle":
                stock_size = len(pile) - len(cards)
                pile = text.split()
            case "meld":
                held -= cards
                melds.append(text)
            case "lay_off":
                held -= cards
                melds[row.meld] = str(Meld(f"{melds[row.meld]} {text}"))
            case "discard" | "knock":
                held -= cards
                pile.append(text)
        hands[row.seat] = Hand(held, known & held, int(row.held_points))
        if row.action == "deal":
            continue
        deed = _DEEDS[row.action] if text else _TURNS_OVER
        public_text = "a card" if row.action == "draw_stock" else text
        yield State(
            move=move,
            turn=int(row.turn),
            seat=int(row.seat),
            deed=deed.format(cards=text, meld=row.meld),
            public_deed=deed.format(cards=public_text, meld=row.meld),
            moved=text,
            stock_size=stock_size,
            pile=tuple(pile),
            melds=tuple(melds),
            hands=tuple(hands),
        )
