"""What is printed on a card."""

from __future__ import annotations

import re
from typing import NamedTuple

# U+FE0E asks for the plain glyph where a font would draw an emoji.
_SYMBOLS = {"c": "♣\ufe0e", "d": "♦\ufe0e", "h": "♥\ufe0e", "s": "♠\ufe0e"}


class Face(NamedTuple):
    rank: str
    suit: str
    kind: str  # "red" or "black", "joker", or both for a joker that stands for a card


def face(text: str) -> Face:
    """The face of a card written as `7h`, `X1` or `X1=8h`."""
    card, _, stands_for = text.partition("=")
    if stands_for:
        rank, suit, colour = face(stands_for)
        return Face(rank, suit, f"{colour} joker")
    rank, suit = card[0], card[1]
    if rank == "X":
        return Face(card, "", "joker")
    return Face("10" if rank == "T" else rank, _SYMBOLS[suit], "red" if suit in "dh" else "black")


def as_drawn(text: str) -> str:
    """The text with each card in it written as on its face: `Th` becomes 10♥."""
    return re.sub(r"\b[2-9TJQKA][cdhs]\b", lambda card: "".join(face(card[0])[:2]), text)
