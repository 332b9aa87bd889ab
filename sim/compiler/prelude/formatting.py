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
import string
from types import FunctionType
from typing import Any

import numpy as np

from sim.cards.cards import Card, CardSet
from sim.cards.plays import Meld
from sim.compiler.prelude.sequences import for_each, unrolled
from sim.compiler.primitives import objects
from sim.compiler.primitives.buffers import outlined
from sim.compiler.primitives.kernels import text_of_int
from sim.compiler.primitives.scalars import is_scalar, may_be_float, word_of
from sim.compiler.refusals import BUILDS_PROSE, Unsupported
from sim.compiler.registry import helper, is_foreign, member_of, replaces
from sim.compiler.values import word_text

_MOST_FIELDS = 12
_class_of: Any = type
_CONTAINERS: Any = (list, tuple, collections.deque, type({}.keys()), type({}.values()))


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


def at_once(name: str, text: str, *args: Any) -> Any:
    """Python's own method of a string, for `evaluated`."""
    return getattr(text, name)(*args)


def message() -> Any:
    return objects.record(Message)


def is_prose(text: Any) -> bool:
    """Whether a string that has this one as a part is a Message."""
    text = objects.plain(text)
    return not is_scalar(text) or (
        not objects.in_mode(BUILDS_PROSE) and objects.is_known(text) and objects.evaluated(_is_wordy, text)
    )


def _is_wordy(text: str) -> bool:
    return len(text) > 4 or (" " in text and len(text) > 1)


@helper
def joined(parts: Any) -> Any:
    """The text of an f-string, or of any other fixed tuple of strings."""
    if objects.is_known(parts):
        return objects.evaluated(at_once, "join", "", parts)
    return message() if for_each(is_prose, parts) else parts[0] + joined(parts[1:])


def _is_own(cls: type, name: str) -> bool:
    """Whether the user wrote this method of the class."""
    member = member_of(cls, name)
    is_generated = name == "__repr__" and hasattr(member, "__wrapped__") and dataclasses.is_dataclass(cls)
    is_library = is_foreign(member) or getattr(member, "__module__", "").startswith("sim.")
    return isinstance(member, FunctionType) and not is_generated and not is_library


def _has_own(value: Any, name: str) -> bool:
    return objects.assumed(_is_own, type(value), name)


def _texts_of(cls: Any) -> tuple[str, ...]:
    return tuple(map(str, cls))


def checked(text: Any) -> Any:
    if not isinstance(text, str):
        raise TypeError
    return text


@helper
@replaces(str)
def text_of(value: Any = "", /) -> Any:
    if _has_own(value, "__str__"):
        return checked(_class_of(value).__str__(value))
    if isinstance(value, enum.Enum):
        return objects.evaluated(_texts_of, type(value))[objects.address_of(value)]
    if isinstance(value, str):
        return value
    if objects.is_known(value) and (is_scalar(value) or value is None or isinstance(value, Card)):
        return objects.evaluated(str, value)
    if isinstance(value, Card) or (isinstance(value, (CardSet, Meld)) and objects.in_mode(BUILDS_PROSE)):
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
        return checked(_class_of(value).__repr__(value))
    if objects.is_known(value) and is_scalar(value):
        return objects.evaluated(repr, value)
    if objects.in_mode(BUILDS_PROSE) and (text := _spelt_out(value)) is not None:
        return text
    if isinstance(value, (dict, type({}.items()))):
        for key, item in value.items() if isinstance(value, dict) else value:
            for_each(representation, (key, item))
    elif isinstance(value, (set, frozenset)):
        all(representation(each) is not None for each in value)  # in any order
    elif isinstance(value, _CONTAINERS):
        for_each(representation, value)
    elif objects.is_instance(value):
        _show_fields(value)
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


def _shown_fields(cls: type) -> tuple[str, ...]:
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    return tuple(each.name for each in fields if each.repr)


@outlined
def _show_fields(instance: Any) -> None:
    names = objects.evaluated(_shown_fields, type(instance))
    for_each(lambda name: representation(getattr(instance, name)), names)


@helper
@replaces(format)
def formatted(value: Any, spec: Any = "", /) -> Any:
    if _has_own(value, "__format__"):
        return checked(_class_of(value).__format__(value, spec))
    if not objects.is_known(spec):
        objects.refuse("a format that varies", "write it out")
    if spec == "":
        return text_of(value)
    if isinstance(value, enum.Enum):
        value = objects.plain(value) if isinstance(value, enum.ReprEnum) else text_of(value)
    if objects.is_known(value) and is_scalar(value):
        return objects.evaluated(format, value, spec)
    objects.evaluated(_try_out, type(value), spec)
    return message()


def _try_out(cls: type, spec: str) -> None:
    """Raise if the format does not suit this class."""
    if spec.endswith("c"):
        raise Unsupported("the format `c`", "use `chr`")
    is_simple = cls in (bool, int, float, str) or issubclass(cls, np.number)
    format(cls(1) if is_simple else Card("2c") if cls is Card else object(), spec)


@helper
def converted(value: Any, conversion: str) -> Any:
    """The `!s`, `!r` or `!a` of a format."""
    text = text_of(value) if conversion == "s" else representation(value)
    return message() if conversion == "a" else text


def _fields_of(template: str) -> tuple[Any, ...]:
    """For each field of `str.format`: the text before it, its argument's place or None, and its format."""
    fields: list[Any] = []
    for text, name, spec, conversion in string.Formatter().parse(template):
        if name or conversion or "{" in (spec or "") or len(fields) == _MOST_FIELDS:
            raise Unsupported(
                "`str.format` with other fields than a few `{}` or `{:spec}`", "use an f-string"
            )
        fields.append((text, None if name is None else sum(each[1] is not None for each in fields), spec))
    return tuple(fields)


def format_braces(template: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not (objects.is_known(template) and objects.is_fixed(args)):
        objects.refuse("`str.format` of a template or a number of values that varies", "use an f-string")
    return joined(unrolled(lambda field: _filled(args, *field), objects.evaluated(_fields_of, template)))


def _filled(args: Any, text: str, place: int | None, spec: str) -> Any:
    return text if place is None else joined((text, formatted(args[place], spec)))


@replaces(logging.Logger.isEnabledFor)
def _is_enabled_for(self: Any, level: Any) -> bool:
    return objects.assumed(logging.Logger.isEnabledFor, self, level)


@replaces(logging.Logger.log)
def _log(self: Any, level: Any, msg: Any, *args: Any, **kwargs: Any) -> None:
    if _is_enabled_for(self, level):
        if level >= logging.WARNING:  # These are rare, so the interpreter can play the games that have one.
            raise RuntimeError("a warning or error that is logged")
        objects.refuse("logging that is switched on", "raise the logger's level, or pass compile=False")


def _add_level(name: str, level: int) -> None:
    replaces(getattr(logging.Logger, name))(lambda self, msg, *args, **kwargs: _log(self, level, msg))
    replaces(getattr(logging, name))(lambda msg, *args, **kwargs: _log(logging.root, level, msg))


for _name in ("debug", "info", "warning", "error", "critical"):
    _add_level(_name, getattr(logging, _name.upper()))
_add_level("exception", logging.ERROR)
replaces(logging.getLogger)(lambda name=None: objects.evaluated(logging.getLogger, name))
