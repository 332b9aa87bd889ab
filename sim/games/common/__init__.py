"""What the games are built from: the decisions, actions, faults and encoding that they share.

Compiled and interpreted strategies both pass through these encoders.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.cards.cards import JOKERS, NATURALS, Card, card_at, cards_of
from sim.cards.plays import GoRummy, LayOff, Meld
from sim.engine import layout as at
from sim.engine.encoding import OBSERVATION_SIZE
from sim.games.common import features
from sim.native import K
from sim.rules.spec import Action, Choice, Decision, Encoding, Ending, WrongReply

if TYPE_CHECKING:
    from sim.rules.rules import Rules
    from sim.strategy.view import View


def encode_nothing(view: View, reply: object) -> int:
    return 0


def _encode_flag(view: View, reply: object) -> int:
    if isinstance(reply, (bool, np.bool_)):
        return 1 if reply else 0
    raise WrongReply("True or False")


def _encode_play(view: View, reply: object) -> int:
    if reply is None:
        return at.STOP
    if isinstance(reply, Meld):
        K.propose(view._at, reply._bits, reply._stands, -1)
        return at.PUT_MELD
    if isinstance(reply, LayOff):
        number = reply._number if reply._number >= 0 else K.find_meld(view._at, reply._meld_bits)
        K.propose(view._at, 1 << reply._index, reply._stands, number)
        return at.PUT_LAY_OFF
    if isinstance(reply, GoRummy):
        return at.DECLARE_RUMMY
    raise WrongReply("Meld(cards), LayOff(card, meld), GoRummy() or None")


def _encode_discard(view: View, reply: object) -> int:
    if isinstance(reply, Card):
        return reply._index
    raise WrongReply("a Card, such as one of view.discardable")


def _decode_flag(view: View, reply: int) -> bool:
    return reply == 1


def _decode_play(view: View, reply: int) -> Choice:
    return view._offered(reply)


def _decode_discard(view: View, reply: int) -> Card:
    return card_at(reply)


def _play_text(view: View, play: Choice) -> str:
    if isinstance(play, LayOff):
        card = play.card if play.stands_for is play.card else f"{play.card}={play.stands_for}"
        return f"lay off {card} on {view.table[play.meld] if isinstance(play.meld, int) else play.meld}"
    return f"meld {play}" if isinstance(play, Meld) else "stop playing" if play is None else "go rummy"


def yes_or_no(phase: int, labels: tuple[str, str], **fields: Any) -> Decision:
    """A decision that is answered with a bool. `labels` are the words for False and True."""
    usual: dict[str, Any] = {
        "types": (bool, np.bool_),
        "encode": _encode_flag,
        "decode": _decode_flag,
        "choices": lambda view: [yes for yes in (True, False) if K.legal_replies(view._at, phase) >> yes & 1],
        "text": lambda view, yes: labels[bool(yes)],
        "features": features.POSITION_FEATURES,
    }
    return Decision(phase=phase, labels=labels, **usual | fields)


DRAW = yes_or_no(
    at.DRAW,
    ("stock", "take"),
    name="draw",
    method="take_discard",
    other_names=("draw", "choosedraw", "drawcard", "drawdiscard", "shouldtakediscard", "take"),
    text=lambda view, takes: f"take {view.top_discard}" if takes else "draw from the stock",
    actions=("draw_stock", "draw_discard"),
    flag="took",
    features=(*features.POSITION_FEATURES, *features.DRAW_FEATURES),
    remedies=features.DRAW_REMEDIES,
)
PLAY = Decision(
    name="play",
    phase=at.PLAY,
    method="play",
    other_names=("meld", "chooseplay", "choosemeld", "playcards", "playturn"),
    types=(Meld, LayOff, GoRummy, type(None)),
    encode=_encode_play,
    decode=_decode_play,
    choices=lambda view: [*view.plays, None],
    text=_play_text,
    actions=("meld", "lay_off"),
    flag="played",
    features=(*features.POSITION_FEATURES, *features.PLAY_FEATURES),
    remedies=features.PLAY_REMEDIES,
)
DISCARD = Decision(
    name="discard",
    phase=at.DISCARD,
    method="discard",
    other_names=("choosediscard", "selectdiscard", "discardcard"),
    types=(Card,),
    encode=_encode_discard,
    decode=_decode_discard,
    choices=lambda view: list(view.discardable),
    text=lambda view, card: str(card),
    actions=("discard",),
    features=(*features.POSITION_FEATURES, *features.DISCARD_FEATURES),
    remedies=features.DISCARD_REMEDIES,
)


def in_order(*decisions: Decision) -> dict[str, Decision]:
    return {decision.name: decision for decision in decisions}


ACTIONS = {
    "deal": Action(1, "is dealt {cards}"),
    "upcard": Action(0, "deals and turns up {cards}"),
    "draw_stock": Action(1, "draws {cards} from the stock"),
    "draw_discard": Action(1, "takes {cards} from the discard pile"),
    "meld": Action(-1, "melds {cards}"),
    "lay_off": Action(-1, "lays off {cards} on meld {meld}"),
    "discard": Action(-1, "discards {cards}"),
    "reshuffle": Action(0, "shuffles the discard pile into a new stock and turns up {cards}"),
}
TURN_LIMIT = Ending("the turn limit was reached", "The turn limit is reached. {stalemate}")

_ACES = {"low": "Aces are low.", "either": "An ace is high or low, but K-A-2 is no run.", "wrap": ""}


def meld_rule(rules: Rules) -> str:
    jokers = "It needs two natural cards, and each joker must stand for a card that it lacks."
    sentences = [
        "A meld is three or four cards of one rank, or three or more in sequence in one suit.",
        _ACES[rules.aces],
        jokers if rules.jokers else "",
    ]
    return " ".join(filter(None, sentences))


def _not_in_hand(view: View, choice: Card | Meld | LayOff) -> str:
    lacking = (choice if isinstance(choice, Card) else choice.cards) - view.hand
    return f"Only cards in the hand may be played or discarded, and {lacking} is not in the hand."


FAULTS: Mapping[int, str | Callable[[View, Choice], str]] = {
    at.PILE_IS_EMPTY: "The discard pile is empty, so there is nothing to take.",
    at.NOT_IN_HAND: _not_in_hand,
    at.JUST_TAKEN: "The card taken from the discard pile may not be discarded in the same turn, "
    "unless it is the last in hand. Choose from view.discardable.",
    at.NOT_A_MELD: lambda view, meld: f"{meld} is not a meld. {meld_rule(view.rules)}",
    at.NO_SUCH_PHASE: "This game has no such choice.",
}


def usual_encoding(no: str = "unused", yes: str = "unused") -> Encoding:
    """That of `sim.engine.encoding`, with the names of the two actions for the game's own decision."""
    plain = ("draw from the stock", "take the discard", "stop playing", "make the best play", "go rummy")
    by_card = (
        "discard {}",
        "meld the run from {}",
        "meld the set without {}",
        "lay off {} on a run",
        "lay off {} on a set",
    )
    deck = cards_of(NATURALS | JOKERS)
    return Encoding(
        OBSERVATION_SIZE, (*plain, no, yes, *(one.format(card) for one in by_card for card in deck))
    )
