"""Makes the translator's values from Python's constants. A string becomes one word."""

from __future__ import annotations

import struct
from contextvars import ContextVar
from typing import Any

from sim.compiler.refusals import Unsupported
from sim.compiler.values import WIDE_BITS, Identity, Scalar, Static, Tuple

SHORT_TEXT = 8
TEXT_PRIME = 0x9E3779B97F4A7C15
# ASCII, in which eight control characters make way for the symbols of the suits.
FIRST_CHAR, FIRST_SYMBOL = 8, ord("♠")
ALPHABET = "".join(map(chr, [*range(FIRST_CHAR, 128), *range(FIRST_SYMBOL, FIRST_SYMBOL + FIRST_CHAR)]))


def static(target: Any) -> Static:
    return Static(Identity(target))


def is_static(value: Any, target: Any) -> bool:
    return type(value) is Static and value.target is target


def pack(*items: Any) -> Tuple:
    return Tuple(tuple, items)


def integer(ir: str) -> Scalar:
    return Scalar("int", ir)


def literal(value: Any) -> Scalar:
    """The scalar for a Python bool, int, float or str."""
    if type(value) is bool:
        return Scalar("bool", "true" if value else "false", known=value)
    if type(value) is int:
        if value.bit_length() >= WIDE_BITS:
            raise Unsupported(f"an integer beyond {WIDE_BITS - 1} bits", "use a smaller one, or `math.inf`")
        return Scalar("int" if -(2**63) <= value < 2**63 else "wide", str(value), known=value)
    if type(value) is float:
        return Scalar("float", f"0x{float_word(value) % 2**64:016X}", known=value)
    return Scalar("str", str(text_word(value)), known=value)


def float_word(value: float) -> int:
    return struct.unpack("q", struct.pack("d", value))[0]


LONG_TEXTS: dict[int, str] = {}
#: Collects the long strings that become words during a translation, which a seat may have to spell out.
TEXTS_MET: ContextVar[set[str]] = ContextVar("texts_met")


def text_word(text: str) -> int:
    """A string as one word.

    Up to eight characters of ALPHABET take seven bits each, first character highest, above four bits of
    length: such words order as their strings do. Any other string is a negative hash (`primitives.kernels`).
    """
    if len(text) <= SHORT_TEXT and all(char in ALPHABET for char in text):
        return sum(ALPHABET.index(char) << (53 - 7 * place) for place, char in enumerate(text)) | len(text)
    word = 0
    for char in text:
        word = (word ^ word >> 29 ^ ord(char) + 1) * TEXT_PRIME % 2**64
    word = ~(word >> 1)
    if LONG_TEXTS.setdefault(word, text) != text:
        raise Unsupported("two strings with one hash", "change one of them")
    TEXTS_MET.get(set()).add(text)
    return word


def word_text(word: int) -> str:
    if word < 0:
        return LONG_TEXTS[word]
    return "".join(ALPHABET[word >> (53 - 7 * place) & 127] for place in range(word & 15))


NONE = static(None)
TRUE, FALSE = literal(True), literal(False)
