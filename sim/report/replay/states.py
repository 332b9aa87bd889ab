"""The table after each move of a game, with the move in words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from sim.cards.cards import CardSet
from sim.rules.rules import game_of

if TYPE_CHECKING:
    import pandas as pd

    from sim.runs.replay import Steps

_TURNS_OVER = "turns the discard pile over as the new stock"


class Hand(NamedTuple):
    cards: CardSet
    known: CardSet  # taken from the discard pile, in full view


class State(NamedTuple):
    """A move, and the table just after it."""

    move: int
    turn: int
    seat: int
    action: str  # what the seat did, in words that follow its name
    public_action: str  # the same as the other seats saw it
    moved: str
    stock_size: int
    pile: tuple[str, ...]
    melds: tuple[str, ...]
    hands: tuple[Hand, ...]


def states(moves: pd.DataFrame, steps: Steps) -> Iterator[State]:
    """A state for each row of one game, from the upcard on."""
    actions = game_of(steps.after[0].rules).actions
    row: Any
    for move, (row, game) in enumerate(zip(moves.itertuples(), steps.after, strict=True)):
        if row.action == "deal":
            continue
        view, text = game.view(), row.cards if isinstance(row.cards, str) else ""
        words = _TURNS_OVER if row.action == "reshuffle" and not text else actions[row.action].words
        # A card drawn from the stock is the only one that the other seats do not see.
        public_text = "a card" if row.action == "draw_stock" else text
        yield State(
            move=move,
            turn=int(row.turn),
            seat=int(row.seat),
            action=words.format(cards=text, meld=row.meld),
            public_action=words.format(cards=public_text, meld=row.meld),
            moved=text,
            stock_size=view.stock_size,
            pile=tuple(map(str, view.discard_pile)),
            melds=tuple(map(str, view.table)),
            hands=tuple(map(Hand, game.hands, view.known)),
        )
