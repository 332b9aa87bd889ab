"""What each card counts under some rules. The engine is handed these values, and has none of its own."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from sim.cards.cards import JOKERS, NATURALS, RANKS, Card, cards_of
from sim.errors import InputError, shown, whole_number

if TYPE_CHECKING:
    from sim.rules.rules import Rules

MOST_POINTS = 100
#: By `Card.rank`.
_RANK_NAMES = "X" + RANKS
_DECK = cards_of(NATURALS | JOKERS)
_KEYS = (*RANKS, "X", *map(str, sorted(_DECK)))


class CardPoints(Mapping[str, int]):
    """The value of the option `card_points`: points by rank or by card, which cannot be changed.

    >>> print(CardPoints({"q♠": 40, "2-4": 5}))
    2-4=5 Qs=40
    """

    def __init__(self, given: Mapping[Any, object]) -> None:
        points: dict[str, int] = {}
        for written, value in given.items():
            for key in _keys(written):
                number = whole_number(f"In card_points, {key}", value, 0, MOST_POINTS)
                if points.setdefault(key, number) != number:
                    raise InputError(f"card_points gives {key} twice, with different points. Keep one.")
        self._points = {key: points[key] for key in _KEYS if key in points}

    def __getitem__(self, key: str) -> int:
        return self._points[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._points)

    def __len__(self) -> int:
        return len(self._points)

    def __hash__(self) -> int:
        return hash(tuple(self._points.items()))

    def __repr__(self) -> str:
        return repr(self._points)

    def __str__(self) -> str:
        return " ".join(f"{cards}={points}" for cards, points in self.grouped().items())

    def grouped(self) -> dict[str, int]:
        """The same points, with each row of equal ranks as one key, such as ``2-9``."""
        found = {}
        for points, row in itertools.groupby(RANKS, self.get):
            if points is not None:
                first, *others = row
                found[f"{first}-{others[-1]}" if others else first] = points
        return found | {key: points for key, points in self.items() if key not in set(RANKS)}


def _keys(written: object) -> list[str]:
    """The card, rank or ranks that a key of `card_points` names, as we spell them."""
    text = "".join(str(written).upper().split())
    ends = [rank_named(end) for end in re.split(r"-|\.\.|TO", text)]
    if len(ends) <= 2 and min(ends) >= 0 and ends[0] <= ends[-1]:
        return list(_RANK_NAMES[ends[0] : ends[-1] + 1])
    try:
        return [str(Card(text))]
    except InputError:
        raise InputError(
            f"card_points has {shown(written)}, which is no rank ('A', '7', 'K', or 'X' for jokers), "
            "range of ranks ('2-9') or card ('Qs'). In a file, put other rules above [card_points]."
        ) from None


def rank_named(text: str) -> int:
    """The rank with this letter or number, or -1."""
    if re.fullmatch("[1-9]|1[0-3]", text):
        return int(text)
    return _RANK_NAMES.find(text) if len(text) == 1 else -1


def card_values(rules: Rules) -> dict[Card, int]:
    """The points of all 54 cards. A card's own entry comes before its rank's, and that before the rest."""
    given = {"A": rules.ace_points, "X": rules.joker_points, **(rules.card_points or {})}
    return {card: given.get(str(card), given.get(_RANK_NAMES[card.rank], card.points)) for card in _DECK}
