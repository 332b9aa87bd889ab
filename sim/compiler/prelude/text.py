"""Strings. One that varies is taken apart by the kernels, and a constant one beforehand."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sim.compiler.prelude.formatting import at_once, checked, format_braces, is_prose, message
from sim.compiler.prelude.sequences import Sequence, index_of, place_in
from sim.compiler.primitives import kernels
from sim.compiler.primitives.buffers import outlined
from sim.compiler.primitives.objects import choose, evaluated, in_mode, is_fixed, is_known, refuse, throw
from sim.compiler.primitives.scalars import word_of
from sim.compiler.refusals import BUILDS_PROSE
from sim.compiler.registry import extends, replaces
from sim.compiler.values import text_word, word_text

_SPACES = "".join(char for char in map(chr, range(0x3001)) if char.isspace())


@replaces(text_word)
def _text_word(text: str) -> int:
    """For code that hands the word to Python."""
    if word_of(text) < 0 and not kernels.known_node(text):
        raise ValueError("a long string that was made during a game")
    return word_of(text)


@replaces(chr)
def _chr(code: int, /) -> str:
    return evaluated(chr, code) if is_known(code) else word_text(kernels.text_of_code(index_of(code)))


@replaces(ord)
def _ord(char: str, /) -> int:
    if is_known(char):
        return evaluated(ord, char)
    if len(_checked(char)) != 1:
        raise TypeError
    return kernels.text_code(char, 0)


def _checked(text: Any) -> Any:
    return word_text(word_of(checked(text)))


def _is_within(char: str, first: str, last: str) -> bool:
    if word_of(char) < 0:
        raise ValueError("a test of a character beyond ASCII")
    return word_of(first) <= word_of(char) <= word_of(last)


def _is_int(text: str) -> bool:
    return not any(map(str.isalpha, text))


@extends(str)
class _Text:
    def __len__(self: Any) -> int:
        return evaluated(len, self) if is_known(self) else kernels.text_length(self)

    def _at(self: Any, place: int) -> str:
        return evaluated(tuple, self)[place] if is_known(self) else self._part(place, 1)

    def _part(self: Any, start: int, count: int, step: int = 1) -> str:
        return word_text(kernels.text_part(self, start, count, step))

    def __getitem__(self: Any, index: Any) -> str:
        if isinstance(index, slice):
            places = index._places(len(self))  # type: ignore[attr-defined]
            return self._part(places.start, len(places), places.step)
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
        return word_text(kernels.text_sum(self, other))

    def find(self: Any, part: Any, start: Any = 0, /) -> int:
        if is_known((self, start)) and start == 0 and len(self) <= 32 and len(_checked(part)) == 1:
            return self._place_of(word_of(part), 0)
        return kernels.text_find(self, _checked(part), max(start + len(self), 0) if start < 0 else start)

    def _place_of(self: Any, word: int, start: int) -> int:
        """The place of a character in a constant, without a branch."""
        if start == len(self):
            return -1
        return choose(word == word_of(self[start]), start, self._place_of(word, start + 1))

    def count(self: Any, part: Any, /) -> int:
        return len(self.split(_checked(part))) - 1

    def index(self: Any, part: Any) -> int:
        place = self.find(part)
        if place < 0:
            throw(ValueError)
        return place

    def __contains__(self: Any, part: Any) -> bool:
        return self.find(part) >= 0

    def startswith(self: Any, part: Any, /) -> bool:
        if isinstance(part, tuple):
            return any(self.startswith(each) for each in part)
        return self[: len(_checked(part))] == part

    def endswith(self: Any, part: Any, /) -> bool:
        if isinstance(part, tuple):
            return any(self.endswith(each) for each in part)
        return self[len(self) - len(_checked(part)) :] == part

    def lower(self: Any) -> str:
        return word_text(kernels.text_moved(self, 65, 32))

    def upper(self: Any) -> str:
        return word_text(kernels.text_moved(self, 97, -32))

    def capitalize(self: Any) -> str:
        return self[:1].upper() + self[1:].lower()

    def join(self: Any, parts: Any, /) -> str:
        if is_fixed(parts):
            return parts[0] + (self + self.join(parts[1:]) if len(parts) > 1 else "") if parts else ""
        is_built = in_mode(BUILDS_PROSE) or (is_known(self) and len(self) < 2)
        text, gap = "" if is_built else message(), ""
        for part in map(checked, list(parts)):
            text, gap = text + (gap + part) if is_built else text, self
        return text

    def split(self: Any, sep: Any = None, maxsplit: Any = -1) -> list[str]:
        if is_known((self, sep, maxsplit)):
            return list(evaluated(split_at_once, self, sep, maxsplit))
        if sep == "":
            raise ValueError
        parts: list[str] = []
        rest = self.lstrip() if sep is None else self
        while len(parts) != maxsplit and (place := rest._space() if sep is None else rest.find(sep)) >= 0:
            parts.append(rest[:place])
            rest = rest[place:].lstrip() if sep is None else rest[place + len(sep) :]
        if rest or sep is not None:
            parts.append(rest)
        return parts

    @outlined
    def _space(self: Any) -> int:
        return next(
            (place for place, char in enumerate(self) if kernels.text_find(_SPACES, char, 0) >= 0), -1
        )

    @outlined
    def _stripped(self: Any, chars: Any, step: int) -> str:
        unwanted = _SPACES if chars is None else _checked(chars)
        while self and kernels.text_find(unwanted, self[-(step < 0)], 0) >= 0:
            self = self._part(step > 0, len(self) - 1)
        return self

    def lstrip(self: Any, chars: Any = None, /) -> str:
        return self._stripped(chars, 1)

    def rstrip(self: Any, chars: Any = None, /) -> str:
        return self._stripped(chars, -1)

    def strip(self: Any, chars: Any = None, /) -> str:
        return self.lstrip(chars).rstrip(chars)

    def replace(self: Any, old: Any, new: Any, count: Any = -1, /) -> str:
        return self._replaced(_checked(old), _checked(new), index_of(count))

    @outlined
    def _replaced(self: Any, old: str, new: str, count: int) -> str:
        if not old:
            raise ValueError("`replace` of an empty string")
        done = ""
        while count and (place := kernels.text_find(self, old, 0)) >= 0:
            done = word_text(kernels.text_sum(kernels.text_sum(done, self._part(0, place)), new))
            self, count = self[place + len(old) :], count - 1
        return word_text(kernels.text_sum(done, self))

    def isalpha(self: Any) -> bool:
        return self != "" and all(_is_within(char, "a", "z") for char in self.lower())

    def isdigit(self: Any) -> bool:
        return self != "" and all(_is_within(char, "0", "9") for char in self)

    isnumeric = isdecimal = isdigit

    def __mul__(self: Any, times: Any) -> Any:
        copies = (self for _ in range(times))
        return "".join(copies) if in_mode(BUILDS_PROSE) else message()

    __rmul__ = __mul__
    format = format_braces

    def __mod__(self: Any, args: Any) -> Any:
        refuse("`%` on a string, with a value that varies", "use an f-string")

    def _as_int(self: Any) -> int:
        if is_known(self) and evaluated(_is_int, self):
            return evaluated(int, self)
        if not self or self.isalpha():
            throw(ValueError)
        number, start = 0, len(self) > 1 and self[0] == "-"
        for char in self[start:]:
            if not _is_within(char, "0", "9"):
                if self.lower() != self.upper():
                    throw(ValueError)
                raise ValueError("`int` of a string with more than digits")
            number = 10 * number + ord(char) - 48
        return -number if start else number


def split_at_once(text: str, *args: Any) -> tuple[str, ...]:
    return tuple(text.split(*args))


def _at_once_if_known(name: str) -> None:
    method = getattr(_Text, name)

    def either(self: Any, *args: Any) -> Any:
        return evaluated(at_once, name, self, *args) if is_known((self, args)) else method(self, *args)

    setattr(_Text, name, either)


for _name in vars(_Text).keys() - {"index", "split", "format"}:
    if not _name.startswith("_") or _name in ("__getitem__", "__mul__", "__rmul__", "__mod__"):
        _at_once_if_known(_name)
