"""Turning values into text, and logging.

Short text such as `f"{rank}{suit}"` is built. Prose is nearly always for a log that is off, or for an
exception, so it becomes a Message, which can be passed around but not read. If one is read after all, the
class is translated again, and builds all the text that it can. The user's own `__str__` and `__repr__` always
run, as they might raise or change something.
"""

from __future__ import annotations

import collections
import dataclasses
import enum
import logging
import re
import string
from types import FunctionType
from typing import Any

import numpy as np

from sim.cards.cards import Card, CardSet
from sim.cards.plays import Meld
from sim.compiler.kernels.texts import text_of_int
from sim.compiler.prelude.sequences import index_of
from sim.compiler.primitives.buffers import outlined
from sim.compiler.primitives.objects import (
    address_of,
    assumed,
    evaluated,
    is_fixed,
    is_instance,
    is_known,
    pairs_in,
    plain,
    record,
    refuse,
)
from sim.compiler.primitives.scalars import builds_prose, is_scalar, may_be_float, word_of
from sim.compiler.refusals import Unsupported
from sim.compiler.registry import helper, is_foreign, member_of, replaces
from sim.compiler.values import word_text

_DIRECTIVE = re.compile(r"(%[-+ #0]*\d*(?:\.\d+)?.?)")
_class_of: Any = type
_CONTAINERS: Any = (list, tuple, set, frozenset, collections.deque, type({}.keys()), type({}.values()))


class Message:
    """A string that is never built."""

    _REAL = str
    _FIELDS: tuple[str, ...] = ()

    def __add__(self, other: Any) -> Any:
        return message() if isinstance(other, str) else NotImplemented

    def _read(self, *args: Any) -> Any:
        word_of(self)  # type: ignore[arg-type]

    __radd__ = __add__
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _read
    __len__ = __iter__ = __getitem__ = __contains__ = __mul__ = _as_int = _read


class _Binary(Message):
    """The result of `bin`, which is good for counting bits."""

    _FIELDS = ("_number",)
    _number: int

    def count(self, part: Any) -> int:
        return self._number.bit_count() if is_known(part) and part == "1" else self._read()


@replaces(bin)
def _bin(number: Any, /) -> Any:
    number = number if type(number) is int else index_of(number)
    if not builds_prose():
        return record(_Binary, number)
    return ("-0b" if number < 0 else "0b") + _bits(abs(number))


def _bits(number: int) -> str:
    return joined("01"[number >> place & 1] for place in reversed(range(max(number.bit_length(), 1))))


def at_once(name: str, text: str, *args: Any) -> Any:
    """Python's own method of a string, for `evaluated`."""
    return getattr(text, name)(*args)


def message() -> Any:
    return record(Message)


def is_prose(text: Any) -> bool:
    """Whether a string that has this one as a part is a Message."""
    text = plain(text)
    return not is_scalar(text) or (not builds_prose() and is_known(text) and evaluated(_is_wordy, text))


def _is_wordy(text: str) -> bool:
    return len(text) > 4 or (" " in text and len(text) > 1)


@helper
def joined(parts: Any) -> Any:
    """The text of an f-string, or any other strings end to end."""
    if is_fixed(parts):
        if is_known(parts):
            return evaluated(at_once, "join", "", parts)
        return message() if _has_prose(parts) else parts[0] + joined(parts[1:])
    text = ""
    for part in parts:
        text += part
    return text


def _has_prose(parts: Any) -> bool:
    return bool(parts) and (is_prose(parts[0]) or _has_prose(parts[1:]))


def _is_own(cls: type, name: str) -> bool:
    """Whether the user wrote this method of the class."""
    member = member_of(cls, name)
    is_generated = name == "__repr__" and hasattr(member, "__wrapped__") and dataclasses.is_dataclass(cls)
    is_library = is_foreign(member) or getattr(member, "__module__", "").startswith("sim.")
    return isinstance(member, FunctionType) and not is_generated and not is_library


def _has_own(value: Any, name: str) -> bool:
    return assumed(_is_own, type(value), name)


def _texts_of(cls: Any) -> tuple[str, ...]:
    return tuple(map(str, cls))


def _checked(text: Any) -> Any:
    if not isinstance(text, str):
        raise TypeError
    return text


@helper
@replaces(str)
def text_of(value: Any = "", /) -> Any:
    if _has_own(value, "__str__"):
        return _checked(_class_of(value).__str__(value))
    if isinstance(value, enum.Enum):
        return evaluated(_texts_of, type(value))[address_of(value)]
    if isinstance(value, str):
        return value
    if is_known(value) and (is_scalar(value) or value is None or isinstance(value, Card)):
        return evaluated(str, value)
    if isinstance(value, Card):
        return value.__str__()
    if isinstance(value, (CardSet, Meld)) and builds_prose():
        return value.__str__()
    if isinstance(value, bool):
        return "True" if value else "False"
    if isinstance(value, BaseException) or may_be_float(value):
        return message()
    if not isinstance(value, (int, np.integer)):
        return representation(value)
    return word_text(text_of_int(int(value)))


@helper
@replaces(repr)
def representation(value: Any, /) -> Any:
    if _has_own(value, "__repr__"):
        return _checked(_class_of(value).__repr__(value))
    if is_known(value) and is_scalar(value):
        return evaluated(repr, value)
    if builds_prose() and (text := _spelt_out(value)) is not None:
        return text
    if isinstance(value, (dict, type({}.items()))):
        for key, item in value.items() if isinstance(value, dict) else value:
            _show_each((key, item))
    elif is_fixed(value):
        _show_each(value)
    elif isinstance(value, (set, frozenset)):
        all(representation(each) is not None for each in value)  # in any order
    elif isinstance(value, _CONTAINERS):
        for each in value:
            representation(each)
    elif is_instance(value):
        _show_fields(value, evaluated(_shown_fields, type(value)))
    return message()


def _spelt_out(value: Any) -> Any:
    """The `repr` of what may serve as a key, or None."""
    if type(value) is list or type(value) is tuple:
        inside = ", ".join([representation(each) for each in value])
        return f"[{inside}]" if type(value) is list else f"({inside},)" if len(value) == 1 else f"({inside})"
    if isinstance(value, (Card, CardSet, Meld)):
        return value.__repr__()
    if not is_scalar(value) and value is not None:
        return None
    if not isinstance(value, str):
        return text_of(value)
    if any(word_of(char) < 0 or char < " " or char in "'\\\x7f" for char in value):
        raise ValueError("the `repr` of a string with a quote or a special character")
    return f"'{value}'"


def _show_each(items: Any) -> None:
    if items:
        representation(items[0])
        _show_each(items[1:])


def _shown_fields(cls: type) -> tuple[str, ...]:
    return (
        tuple(each.name for each in dataclasses.fields(cls) if each.repr)
        if dataclasses.is_dataclass(cls)
        else ()
    )


@outlined
def _show_fields(instance: Any, names: Any) -> None:
    if names:
        representation(getattr(instance, names[0]))
        _show_fields(instance, names[1:])


@helper
@replaces(format)
def formatted(value: Any, spec: Any = "", /) -> Any:
    if _has_own(value, "__format__"):
        return _checked(_class_of(value).__format__(value, spec))
    if not is_known(spec):
        refuse("a format that varies", "write it out")
    if spec == "":
        return text_of(value)
    if isinstance(value, enum.Enum):
        value = plain(value) if isinstance(value, enum.ReprEnum) else text_of(value)
    if is_known(value) and is_scalar(value):
        return evaluated(format, value, spec)
    evaluated(_try_out, format, type(value), spec)
    if (
        not builds_prose()
        or may_be_float(value)
        or not (type(value) in (int, str) or isinstance(value, Card))
    ):
        return message()
    fill, side, width, kind = evaluated(_padding, spec, type(value) is int)
    if kind is None:
        return message()
    if kind == "b":
        return _padded(("-" if value < 0 else "") + _bits(abs(value)), fill, side, width)
    return _padded(text_of(value), fill, side, width)


def _padding(spec: str, is_number: bool) -> tuple[Any, ...]:
    found = re.fullmatch(r"(?:(.)?([<>]))?(0?)(\d*)([dsb]?)", spec)
    fill, side, zero, width, kind = found.groups() if found else (None,) * 5
    return (
        fill or zero or " ",
        side or ("<" if not is_number else "=" if zero else ">"),
        int(width or 0),
        kind,
    )


def _padded(text: str, fill: str, side: str, width: int) -> str:
    if side == "=" and text[0] == "-":
        return "-" + text[1:].rjust(width - 1, fill)
    return text.ljust(width, fill) if side == "<" else text.rjust(width, fill)


def _try_out(apply: Any, cls: type, spec: str) -> None:
    """Raise if the format does not suit this class."""
    if spec.endswith("c"):
        raise Unsupported("the format `c`", "use `chr`")
    apply(cls(1) if cls in (bool, int, float, str) or issubclass(cls, np.number) else _sample(cls), spec)


def _sample(cls: type) -> Any:
    return Card("2c") if cls is Card else object()


def _brace_fields(template: str, names: tuple[tuple[str], ...], count: int) -> tuple[Any, ...]:
    """For each field: the text before it, the place of its argument, its conversion and its format."""
    fields: list[Any] = []
    places = {name: count + place for place, (name,) in enumerate(names)}
    template.format(*[_Anything()] * count, **dict.fromkeys(places, _Anything()))  # It raises if it would.
    for text, name, spec, conversion in string.Formatter().parse(template):
        if (name and not name.isdigit() and name not in places) or "{" in (spec or ""):
            raise Unsupported("this kind of field in `str.format`", "use an f-string")
        automatic = sum(field[1] is not None for field in fields)
        place = None if name is None else places[name] if name in places else int(name or automatic)
        fields.append((text, place, conversion, spec))
    return tuple(fields)


class _Anything:
    def __format__(self, spec: str) -> str:
        return ""

    def __getattr__(self, name: Any) -> _Anything:
        return self

    __getitem__ = __getattr__


def _percent_fields(template: str, count: int) -> tuple[Any, ...]:
    fields, place, (*pairs, last) = [], 0, _DIRECTIVE.split(template)
    for text, directive in zip(pairs[::2], pairs[1::2], strict=True):
        if directive[-1] in "(*":
            raise Unsupported("this kind of `%` format", "use an f-string")
        fields.append((text + "%", None, None, "") if directive == "%%" else (text, place, "%", directive))
        place += directive != "%%"
    if place != count:
        raise TypeError
    return (*fields, (last, None, None, ""))


def _percent(value: Any, directive: str) -> str:
    return directive % (value,)


def _filled(fields: Any, args: Any) -> Any:
    if not is_fixed(fields) or not is_fixed(args):
        refuse("a format with this many fields", "use an f-string")
    if not fields:
        return ()
    text, place, conversion, spec = fields[0]
    field = "" if place is None else _field(args[place], conversion, spec)
    return (
        (text, field, *_filled(fields[1:], args))
        if len(fields) < 4 or builds_prose()
        else _long(fields, args)
    )


def _long(fields: Any, args: Any) -> Any:
    _filled(fields[1:], args)
    return (message(),)


def _field(value: Any, conversion: Any, spec: str) -> Any:
    if conversion != "%":
        return formatted(value if conversion is None else converted(value, conversion), spec)
    if evaluated(at_once, "endswith", spec, ("s", "r", "a")):
        text = converted(value, spec[-1])
    else:
        evaluated(_try_out, _percent, type(value), spec)
        text = text_of(int(value)) if evaluated(at_once, "endswith", spec, ("d", "i", "u")) else message()
    if len(spec) == 2:
        return text
    plain_spec = evaluated(_as_format, spec)
    return message() if plain_spec is None else formatted(int(value), plain_spec)


def _as_format(directive: str) -> str | None:
    return directive[1:] if re.fullmatch(r"%\d+d", directive) else None


@helper
def converted(value: Any, conversion: str) -> Any:
    """The `!s`, `!r` or `!a` of a format."""
    text = text_of(value) if conversion == "s" else representation(value)
    return message() if conversion == "a" else text


def format_braces(template: Any, /, *args: Any, **kwargs: Any) -> Any:
    named = pairs_in(kwargs)
    fields = evaluated(_brace_fields, template, _column(named, 0), len(args))
    return joined(_filled(fields, _flat(args, _column(named, 1))))


def _column(pairs: Any, place: int) -> Any:
    return ((pairs[0][place],), *_column(pairs[1:], place)) if pairs else ()


def _flat(args: Any, singles: Any) -> Any:
    return _flat(args + singles[0], singles[1:]) if singles else args


def format_percent(template: Any, args: Any) -> Any:
    if not isinstance(args, tuple):
        args = (args,)
    return joined(_filled(evaluated(_percent_fields, template, len(args)), args))


def _is_logged(logger: logging.Logger, level: int) -> bool:
    return bool(logger.isEnabledFor(level))


@replaces(logging.Logger.isEnabledFor)
def _is_enabled_for(self: Any, level: Any) -> bool:
    return assumed(_is_logged, self, level)


@replaces(logging.Logger.log)
def _log(self: Any, level: Any, msg: Any, *args: Any, **kwargs: Any) -> None:
    if assumed(_is_logged, self, level):
        if level >= logging.WARNING:  # These are rare, so the interpreter can play the games that have one.
            raise RuntimeError("a warning or error that is logged")
        refuse("logging that is switched on", "raise the logger's level, or pass compile=False")


def _add_level(name: str, level: int) -> None:
    replaces(getattr(logging.Logger, name))(lambda self, msg, *args, **kwargs: _log(self, level, msg))
    replaces(getattr(logging, name))(lambda msg, *args, **kwargs: _log(logging.root, level, msg))


for _name in ("debug", "info", "warning", "error", "critical"):
    _add_level(_name, getattr(logging, _name.upper()))
_add_level("exception", logging.ERROR)
replaces(logging.getLogger)(lambda name=None: evaluated(logging.getLogger, name))
