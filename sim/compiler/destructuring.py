"""Takes the Python objects that a strategy holds apart, into the forms that native code has for them."""

from __future__ import annotations

import collections
import contextlib
import enum
import functools
import inspect
import math
import operator
import random
import types
from typing import Any, NamedTuple

import numpy as np

from sim.cards.cards import Card, CardSet
from sim.cards.plays import GoRummy, LayOff, Meld
from sim.compiler.registry import HELPERS, is_foreign
from sim.compiler.values import Bound, Buffer, Identity, Member, Memory, Object, Record, Static, Tuple
from sim.rules.rules import Rules

SCALARS = {bool: "bool", int: "int", float: "float", str: "str"}
RECORDS = (Card, CardSet, Meld, LayOff, GoRummy)
LONGEST_FIXED_TUPLE = 16
_LONGEST_UNINDEXED = 16
_HEAP_TYPE = 1 << 9
#: Attributes of our own: the items of a subclass of `list` or `dict`, and a dict of those that no code names.
HIDDEN = CONTENTS, UNNAMED = "(contents)", "(unnamed)"
# Python's own code may bypass these in a subclass, and the prelude does not.
_READERS = {"__iter__", "__len__", "__getitem__", "keys", "items"}


class Parts(NamedTuple):
    """One level of an object. For a Buffer, `items` are its elements; for Memory and Object, the object."""

    kind: type
    meta: Any
    items: Any


class Handle(NamedTuple):
    """The `_at` of an object such as a Rollouts: an address, read when a seat is made."""

    owner: Any


def parts(value: Any, is_parameter: bool = False) -> Parts:
    """How any object but a scalar is held. A parameter's tuple has a run-time length: others may differ."""
    cls: Any = type(value)
    if cls is Parts:
        return value
    if cls in RECORDS:
        return Parts(Record, cls, [getattr(value, name) for name in cls._FIELDS])
    if cls is tuple and (len(value) > LONGEST_FIXED_TUPLE or (is_parameter and _is_uniform(value))):
        return _model("LongTuple", _buffer(value))
    if cls is tuple or (isinstance(value, tuple) and hasattr(cls, "_fields")):
        return Parts(Tuple, cls, value)
    if cls is list:
        return _model("List", _buffer(value))
    if cls is collections.deque:
        return _model("Deque", _buffer(value), value.maxlen)
    if cls in (dict, collections.defaultdict, collections.Counter):
        name = {dict: "Dict", collections.Counter: "Counter"}.get(cls, "DefaultDict")
        factory = getattr(value, "default_factory", None)
        return _model(name, _buffer(value), _index(value), Parts(Buffer, "values", value), factory)
    if cls in (set, frozenset):
        return _model("Set" if cls is set else "FrozenSet", _buffer(value), _index(value), _buffer(()))
    if cls in (range, slice):
        return _model(cls.__name__.title(), value.start, value.stop, value.step)
    if cls in (operator.itemgetter, operator.attrgetter):
        name = "ItemGetter" if cls is operator.itemgetter else "AttributeGetter"
        return _model(name, Parts(Tuple, tuple, value.__reduce__()[1]))
    if cls is types.MethodType:
        return Parts(Bound, None, (value.__func__, value.__self__))
    if cls is functools.partial and not value.keywords:
        return _model("Partial", value.func, Parts(Tuple, tuple, value.args))
    if isinstance(value, np.generic) and is_plain_dtype(value.dtype):
        return _model("NumpyScalar", value.item(), cls)
    if cls in (np.ndarray, np.memmap) and value.ndim and is_plain_dtype(value.dtype):
        return _model("Array", Parts(Memory, None, value), 0, value.dtype.type, *_geometry(value.shape))
    if getattr(cls, "_NATIVE_HANDLE", False):
        return Parts(Record, cls, (Handle(value),))
    if isinstance(value, enum.Enum):
        places = [place for place, member in enumerate(cls) if member is value]
        return Parts(Member, cls, places) if places else Parts(Static, Identity(value), ())
    if is_plain_class(cls):
        return Parts(Object, cls, value)
    return Parts(Static, Identity(value), ())


def _model(name: str, *fields: Any) -> Parts:
    return Parts(Record, HELPERS[name], fields)


def _geometry(shape: tuple[int, ...]) -> tuple[Parts, Parts]:
    """An array's shape, and the steps between its elements once it is in C order."""
    steps = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    return Parts(Tuple, tuple, shape), Parts(Tuple, tuple, steps)


def _buffer(elements: Any) -> Parts:
    return Parts(Buffer, None, elements)


def elements_of(buffer: Parts) -> Any:
    return buffer.items.values() if buffer.meta == "values" else buffer.items


def _is_uniform(items: tuple[Any, ...]) -> bool:
    return len({float if type(item) is int else type(item) for item in items}) <= 1


def _index(keys: Any) -> Parts | None:
    """A hash table of the places of the keys, if they are too many to search one by one."""
    if len(keys) <= _LONGEST_UNINDEXED:
        return None
    table = [-1] * (2 * len(keys) + 1)
    key_hash, home_slot = HELPERS["key_hash"], HELPERS["home_slot"]
    for place, key in enumerate(keys):
        code = key_hash(key)
        if code < 0:
            return None
        slot = home_slot(code, len(table))
        while table[slot] >= 0:
            slot = (slot + 1) % len(table)
        table[slot] = place
    return _buffer(table)


def is_plain_dtype(dtype: np.dtype[Any]) -> bool:
    return dtype.isnative and (dtype.kind in "biu" or dtype in (np.float32, np.float64))


def is_plain_class(cls: type) -> bool:
    """Whether an instance is no more than its attributes."""
    if cls in (types.SimpleNamespace, random.Random):
        return True
    bases = [base for base in cls.__mro__[:-1] if base.__module__ not in ("abc", "typing")]
    if (
        len(bases) > 1
        and bases[-1] in (list, dict)
        and not any(_READERS & vars(base).keys() for base in bases[:-1])
    ):
        bases.pop()  # See `prelude.subclasses`.
    if (
        not bases
        or cls is Rules
        or cls.__module__.startswith(("sim.compiler", "sim.native", "sim.strategy.view"))
    ):
        return False
    return all(base.__flags__ & _HEAP_TYPE and not is_foreign(base) for base in bases)


def own_attributes(value: Any) -> dict[str, Any]:
    """What an instance holds in its `__dict__` and its slots."""
    found = dict(getattr(value, "__dict__", ()))
    if isinstance(value, list | dict):
        found[CONTENTS] = list(value) if isinstance(value, list) else dict(value)
    for owner in type(value).__mro__[:-1]:
        for name, member in vars(owner).items():
            if inspect.ismemberdescriptor(member) and not name.startswith("__"):
                with contextlib.suppress(AttributeError):
                    found[name] = member.__get__(value)
    return found
