"""The sentences that the descriptions of all games share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sim.cards.points import CardPoints
from sim.text import count

if TYPE_CHECKING:
    from sim.rules.rules import Rules

_ACES = {
    "low": "Aces are low: A-2-3 is a run, but Q-K-A is not.",
    "either": "Aces are low or high: A-2-3 and Q-K-A are runs, but K-A-2 is not.",
    "wrap": "Runs go round the corner: A-2-3, Q-K-A and K-A-2 are all runs.",
}


def cards(rules: Rules) -> str:
    deck = f"52 cards and {count(rules.jokers, 'joker')}" if rules.jokers else "52 cards, no jokers"
    joker = f", a joker {rules.joker_points}" if rules.jokers else ""
    ace = count(rules.ace_points, "point")
    text = f"{deck}. An ace counts {ace}{joker}, a face card 10, any other card its number."
    if not rules.card_points:
        return text
    exceptions = ", ".join(
        f"{key}: {points}" for key, points in CardPoints(rules.card_points).grouped().items()
    )
    return f"{text} The exceptions are {exceptions}."


def melds(rules: Rules) -> str:
    return (
        "A meld is a set (three or four cards of one rank) or a run (three or more cards in sequence in one "
        f"suit). {_ACES[rules.aces]}"
    )
