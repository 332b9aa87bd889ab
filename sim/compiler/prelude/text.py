"""Strings. A short one is taken apart in its word (see `text_word`), and a constant one beforehand."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sim.compiler.prelude.sequences import Sequence, place_in
from sim.compiler.primitives.objects import evaluated, is_known, plain, refuse, throw
from sim.compiler.primitives.scalars import is_scalar, may_be_float
from sim.compiler.registry import extends, helper, replaces
from sim.compiler.values import SHORT_TEXT, text_word, word_text
from sim.game.cards import Card

_FIRST_SHIFT, _CHAR_BITS = 53, 7
_LONG_TEXT = ("building a long string", "use a tuple of the parts")


def _short_word(text: str) -> int:
    word = text_word(text)
    if word < 0:
        raise OverflowError("a string that varies and is not up to eight ASCII characters")
    return word


@replaces(chr)
def _chr(code: int, /) -> str:
    if is_known(code):
        return evaluated(chr, code)
    if not 0 <= code < 128:
        raise OverflowError("a string that varies and is not up to eight ASCII characters")
    return word_text(code << _FIRST_SHIFT | 1)


@replaces(ord)
def _ord(char: str, /) -> int:
    if is_known(char):
        return evaluated(ord, char)
    if len(char) != 1:
        raise TypeError
    return text_word(char) >> _FIRST_SHIFT


def _is_int(text: str) -> bool:
    return not any(map(str.isalpha, text))


def _at_once(name: str, text: str, *args: Any) -> Any:
    return getattr(text, name)(*args)


@extends(str)
class _Text:
    def __len__(self: Any) -> int:
        return evaluated(len, self) if is_known(self) else _short_word(self) & 15

    def _at(self: Any, place: int) -> str:
        if is_known(self):
            return evaluated(tuple, self)[place]
        return word_text((text_word(self) >> _FIRST_SHIFT - _CHAR_BITS * place & 127) << _FIRST_SHIFT | 1)

    def __getitem__(self: Any, index: Any) -> str:
        if is_known(self) and is_known(index):
            return evaluated(_at_once, "__getitem__", self, index)
        if isinstance(index, slice):
            return joined(self._at(place) for place in index._places(len(self)))  # type: ignore[attr-defined]
        return self._at(place_in(index, len(self)))

    def __iter__(self: Any) -> Iterator[str]:
        return iter(evaluated(tuple, self)) if is_known(self) else Sequence.__iter__(self)

    def __reversed__(self: Any) -> Iterator[str]:
        return reversed(tuple(self))

    def __add__(self: Any, other: Any) -> Any:
        if not isinstance(other, str):
            return NotImplemented
        if is_known(self) and is_known(other):
            return evaluated(_at_once, "__add__", self, other)
        if (is_known(self) and len(self) > 4) or (is_known(other) and len(other) > 4):
            refuse(*_LONG_TEXT)
        count = len(self) + len(other)
        if count > SHORT_TEXT:
            raise OverflowError("a string that varies and is not up to eight ASCII characters")
        return word_text(text_word(self) & ~15 | (text_word(other) & ~15) >> _CHAR_BITS * len(self) | count)

    def find(self: Any, part: Any) -> int:
        if not isinstance(part, str):
            raise TypeError
        if is_known(self) and is_known(part):
            return evaluated(_at_once, "find", self, part)
        if len(part) == 1:
            for place, char in enumerate(self):
                if char == part:
                    return place
            return -1
        for start in range(len(self) - len(part) + 1):
            if self._has_at(part, start):
                return start
        return -1

    def _has_at(self: Any, part: str, start: int) -> bool:
        return all(self._at(start + place) == char for place, char in enumerate(part))

    def index(self: Any, part: Any) -> int:
        place = self.find(part)
        if place < 0:
            throw(ValueError)
        return place

    def __contains__(self: Any, part: Any) -> bool:
        return self.find(part) >= 0

    def startswith(self: Any, part: Any) -> bool:
        if isinstance(part, tuple):
            return any(self.startswith(each) for each in part)
        return len(part) <= len(self) and self._has_at(part, 0)

    def endswith(self: Any, part: Any) -> bool:
        if isinstance(part, tuple):
            return any(self.endswith(each) for each in part)
        return len(part) <= len(self) and self._has_at(part, len(self) - len(part))

    def lower(self: Any) -> str:
        if is_known(self):
            return evaluated(_at_once, "lower", self)
        return joined(chr(ord(char) + 32) if "A" <= char <= "Z" else char for char in self)

    def upper(self: Any) -> str:
        if is_known(self):
            return evaluated(_at_once, "upper", self)
        return joined(chr(ord(char) - 32) if "a" <= char <= "z" else char for char in self)

    def join(self: Any, parts: Any) -> str:
        if is_known(self) and is_known(parts):
            return evaluated(_at_once, "join", self, parts)
        return refuse("`str.join`", "keep the parts in a tuple, or the cards in a CardSet")

    def _as_int(self: Any) -> int:
        if is_known(self) and evaluated(_is_int, self):
            return evaluated(int, self)
        if not self or any("A" <= char <= "Z" or "a" <= char <= "z" for char in self):
            throw(ValueError)
        number = 0
        for char in self:
            if not "0" <= char <= "9":
                raise ValueError("`int` of a string with a sign or a space")
            number = 10 * number + ord(char) - 48
        return number


@helper
def joined(parts: Any) -> str:
    if isinstance(parts, tuple):
        return parts[0] + joined(parts[1:]) if parts else ""
    text = ""
    for part in parts:
        text += part
    return text


@helper
@replaces(str)
def formatted(value: Any = "", /) -> str:
    if is_scalar(plain(value)) and not is_scalar(value):
        refuse("the text of an enum member", "use its `.name`")
    if is_known(value):
        return evaluated(str, value)
    if isinstance(value, str):
        return value
    if isinstance(value, Card):
        return value.__str__()
    if not is_scalar(value) or isinstance(value, bool) or may_be_float(value):
        refuse("the text of anything but a card or an int", "use the value itself")
    text, rest = chr(48 + abs(value) % 10), abs(value) // 10
    while rest:
        text, rest = chr(48 + rest % 10) + text, rest // 10
    return "-" + text if value < 0 else text
