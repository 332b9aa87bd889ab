"""The engine's faults, each worded as the rule that was broken."""

from __future__ import annotations

from sim.cards.cards import Card
from sim.cards.plays import LayOff, Meld
from sim.engine import layout as at
from sim.rules.rules import Rules
from sim.strategy.view import View

_FIXED = {
    at.PILE_IS_EMPTY: "The discard pile is empty, so there is nothing to take.",
    at.JUST_TAKEN: "The card taken from the discard pile may not be discarded in the same turn, "
    "unless it is the last in hand. Choose from view.discardable.",
    at.SECOND_MELD: "Only one meld may be put down in a turn, unless going rummy with GoRummy().",
    at.NO_MELD_YET: "With lay_off_needs_meld, a player may lay off only after a meld of their own.",
    at.MUST_KEEP_A_CARD: "With discard_to_go_out, a meld or lay-off may not empty the hand.",
    at.PLAYED_EARLIER: "Only a player who played no card to the table in an earlier turn may go rummy.",
    at.CANNOT_EMPTY_HAND: "Rummy may be declared only if melds, lay-offs and at most one discard can "
    "empty the hand now. Test view.can_go_rummy first.",
    at.NO_PLAYS: "In Gin nothing is put on the table: the engine lays both hands down after a knock.",
}
_ACES = {"low": "Aces are low.", "either": "An ace is high or low, but K-A-2 is no run.", "wrap": ""}


def meld_rule(rules: Rules) -> str:
    jokers = "It needs two natural cards, and each joker must stand for a card that it lacks."
    sentences = [
        "A meld is three or four cards of one rank, or three or more in sequence in one suit.",
        _ACES[rules.aces],
        jokers if rules.jokers else "",
    ]
    return " ".join(filter(None, sentences))


def broken_rule(fault: int, choice: object, view: View) -> str:
    """Why `choice` is illegal for the seat of `view`."""
    if fault == at.NOT_IN_HAND:
        assert isinstance(choice, Card | Meld | LayOff)
        lacking = (choice if isinstance(choice, Card) else choice.cards) - view.hand
        return f"Only cards in the hand may be played or discarded, and {lacking} is not in the hand."
    if fault == at.NOT_A_MELD:
        return f"{choice} is not a meld. {meld_rule(view.rules)}"
    if fault == at.NO_SUCH_MELD:
        return f"There is no such meld on the table. It holds {len(view.table)}, numbered from 0."
    if fault == at.DOES_NOT_FIT:
        return (
            "The card does not fit that meld. A lay-off is the missing card of a set, or either end of a run."
        )
    if fault == at.TOO_MUCH_DEADWOOD:
        return f"A knock needs deadwood of at most {view.knock_limit}, and this hand has {view.deadwood()}."
    return _FIXED[fault]
