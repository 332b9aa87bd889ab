"""Strings. A short one is taken apart in its word (see `text_word`), and a constant one beforehand."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any

from sim.compiler.prelude.formatting import at_once, format_braces, format_percent, is_prose, joined, message
from sim.compiler.prelude.sequences import Sequence, index_of, place_in
from sim.compiler.primitives.buffers import outlined
from sim.compiler.primitives.objects import choose, evaluated, is_fixed, is_known, throw
from sim.compiler.registry import extends, replaces
from sim.compiler.values import ALPHABET, FIRST_CHAR, FIRST_SYMBOL, SHORT_TEXT, text_word, word_text

_FIRST_SHIFT, _CHAR_BITS = 53, 7
_N_ASCII = 128 - FIRST_CHAR
_SPACES = tuple(char for char in ALPHABET if char.isspace())


def _short_word(text: str) -> int:
    word = text_word(text)
    if word < 0:
        raise OverflowError("a string that varies and is longer than eight characters, or not ASCII")
    return word


@replaces(chr)
def _chr(code: int, /) -> str:
    if is_known(code):
        return evaluated(chr, code)
    if FIRST_SYMBOL <= code < FIRST_SYMBOL + FIRST_CHAR:
        code += 128 - FIRST_SYMBOL
    elif not FIRST_CHAR <= code < 128:
        raise OverflowError("a string that varies and is longer than eight characters, or not ASCII")
    return word_text(index_of(code) - FIRST_CHAR << _FIRST_SHIFT | 1)


@replaces(ord)
def _ord(char: str, /) -> int:
    if is_known(char):
        return evaluated(ord, char)
    if len(char) != 1:
        raise TypeError
    code = text_word(char) >> _FIRST_SHIFT
    return code + choose(code < _N_ASCII, FIRST_CHAR, FIRST_SYMBOL - _N_ASCII)


def _is_int(text: str) -> bool:
    return not any(map(str.isalpha, text))


def _parts(text: str, separator: str | None) -> tuple[str, ...]:
    return tuple(text.split(separator))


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
            return evaluated(at_once, "__getitem__", self, index)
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
            return evaluated(at_once, "__add__", self, other)
        if is_prose(self) or is_prose(other):
            return message()
        count = len(self) + len(other)
        if count > SHORT_TEXT:
            raise OverflowError("a string that varies and is longer than eight characters, or not ASCII")
        return word_text(text_word(self) & ~15 | (text_word(other) & ~15) >> _CHAR_BITS * len(self) | count)

    def find(self: Any, part: Any) -> int:
        if not isinstance(part, str):
            raise TypeError
        if is_known(self) and is_known(part):
            return evaluated(at_once, "find", self, part)
        if is_known(self) and len(part) == 1:
            return self._place_of(text_word(part), 0)
        return self._search(part)

    def _place_of(self: Any, word: int, start: int) -> int:
        """The place of a character in a constant, without a branch."""
        if start == len(self) or len(self) > 32:
            return -1 if start == len(self) else self._search(word_text(word))
        return choose(word == text_word(self[start]), start, self._place_of(word, start + 1))

    @outlined
    def _search(self: Any, part: str) -> int:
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
            return evaluated(at_once, "lower", self)
        return joined(chr(ord(char) + 32) if "A" <= char <= "Z" else char for char in self)

    def upper(self: Any) -> str:
        if is_known(self):
            return evaluated(at_once, "upper", self)
        return joined(chr(ord(char) - 32) if "a" <= char <= "z" else char for char in self)

    def join(self: Any, parts: Any) -> str:
        if is_known(self) and is_known(parts):
            return evaluated(at_once, "join", self, parts)
        if is_known(self) and self == "":
            return joined(list(parts))
        if is_fixed(parts):
            return parts[0] + (self + self.join(parts[1:]) if len(parts) > 1 else "") if parts else ""
        for part in list(parts):
            if not isinstance(part, str):
                raise TypeError
        return message()

    def split(self: Any, sep: Any = None) -> list[str]:
        if is_known(self) and is_known(sep):
            return list(evaluated(_parts, self, sep))
        if sep is not None and len(sep) != 1:
            raise ValueError("`split` at more than one character")
        parts = [""]
        for char in self:
            if char in _SPACES if sep is None else char == sep:
                parts.append("")
            else:
                parts[-1] += char
        return [part for part in parts if part or sep is not None]

    def strip(self: Any, chars: Any = None, /) -> str:
        if is_known(self) and is_known(chars):
            return evaluated(at_once, "strip", self, chars)
        start, end, unwanted = 0, len(self), _SPACES if chars is None else chars
        while start < end and self[start] in unwanted:
            start += 1
        while start < end and self[end - 1] in unwanted:
            end -= 1
        return self[start:end]

    def replace(self: Any, old: Any, new: Any, /) -> str:
        if is_known((self, old, new)):
            return evaluated(at_once, "replace", self, old, new)
        if not len(old) or not isinstance(new, str):
            raise ValueError("`replace` of an empty string")
        done = ""
        while (place := self.find(old)) >= 0:
            done, self = done + self[:place] + new, self[place + len(old) :]
        return done + self

    def isalpha(self: Any) -> bool:
        if is_known(self):
            return evaluated(at_once, "isalpha", self)
        return self != "" and all("A" <= char <= "Z" or "a" <= char <= "z" for char in self)

    def isdigit(self: Any) -> bool:
        if is_known(self):
            return evaluated(at_once, "isdigit", self)
        return self != "" and all("0" <= char <= "9" for char in self)

    def __mul__(self: Any, times: Any) -> Any:
        count = index_of(times)
        return evaluated(operator.mul, self, count) if is_known((self, count)) else message()

    __rmul__ = __mul__
    format = format_braces
    __mod__ = format_percent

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
