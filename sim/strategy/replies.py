"""Turns what a strategy returns into the number that the engine takes.

Compiled and interpreted strategies both pass through these functions.
"""

from __future__ import annotations

import numpy as np

from sim.cards.cards import Card
from sim.cards.plays import GoRummy, LayOff, Meld
from sim.engine import layout as at
from sim.native import K
from sim.strategy.view import View


class WrongReply(TypeError):
    """A method returned a value of the wrong type. The message says what it must return."""


def encode_start_game(view: View, reply: object) -> int:
    return 0


def encode_take_discard(view: View, reply: object) -> int:
    if isinstance(reply, (bool, np.bool_)):
        return 1 if reply else 0
    raise WrongReply("True or False")


def encode_play(view: View, reply: object) -> int:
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


def encode_discard(view: View, reply: object) -> int:
    if isinstance(reply, Card):
        return reply._index
    raise WrongReply("a Card, such as one of view.discardable")


encode_knock = encode_take_discard

#: By phase.
ENCODERS = (encode_start_game, encode_take_discard, encode_play, encode_discard, encode_knock)
