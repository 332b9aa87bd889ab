"""`copy.copy`, `copy.deepcopy` and `dataclasses.replace`."""

from __future__ import annotations

import collections
import copy
import copyreg
import dataclasses
import enum
import functools
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from sim.cards.cards import Card
from sim.compiler.destructuring import HIDDEN
from sim.compiler.prelude.mappings import empty_like
from sim.compiler.prelude.sequences import each_in
from sim.compiler.primitives.buffers import append, item, new_buffer, outlined
from sim.compiler.primitives.entries import entry_at, labelled_like, unlabelled
from sim.compiler.primitives.names import field_count, field_name
from sim.compiler.primitives.objects import (
    address_of,
    assumed,
    blank_like,
    called_by_name,
    concatenated,
    evaluated,
    is_fixed,
    is_instance,
    load_field,
    pairs_in,
    record,
    refuse,
    retyped,
    store_field,
)
from sim.compiler.primitives.scalars import is_scalar
from sim.compiler.registry import MISSING, member_of, replaces
from sim.strategy.base import Strategy
from sim.strategy.view import Rng, View

_HOOKS: tuple[str, ...] = (
    "__new__",
    "__reduce__",
    "__reduce_ex__",
    "__getstate__",
    "__setstate__",
    "__getattr__",
)
_BOUND = (types.MethodType, types.GeneratorType, functools.partial, View, Rng, Strategy)
_VIEWS: Any = (type({}.keys()), type({}.values()), type({}.items()))


def _is_copied_plainly(cls: type) -> bool:
    if issubclass(cls, _BOUND + _VIEWS) or getattr(cls, "_NATIVE_HANDLE", False):
        return False
    is_ours = cls.__module__.partition(".")[0] in (
        "sim",
        "builtins",
        "collections",
        "numpy",
        "logging",
        "types",
    )
    hooks = _HOOKS[issubclass(cls, tuple) :]  # A named tuple has a `__new__`.
    base = list if issubclass(cls, list) else dict if issubclass(cls, dict) else object
    if base is not object:  # A copy is filled through these.
        hooks += ("append", "extend", "__setitem__")
    has_hook = cls in copyreg.dispatch_table or any(
        member_of(cls, name) is not member_of(base, name) for name in hooks
    )
    return is_ours or issubclass(cls, enum.Enum | type) or not has_hook


def _check(value: Any) -> None:
    if not assumed(_is_copied_plainly, type(value)):
        refuse("a copy of a view, strategy, method or object that says how it is pickled", "copy its data")


@replaces(copy.copy)
def _copy(x: Any) -> Any:
    if is_instance(x) and hasattr(type(x), "__copy__"):
        return x.__copy__()
    _check(x)
    if isinstance(x, (list, dict, set, np.ndarray)) and not is_instance(x):
        return x.copy()
    if isinstance(x, collections.deque):
        return collections.deque(x, x.maxlen)
    if not is_instance(x):
        return x
    result = blank_like(x)
    for name in _names(x):
        _copy_field(x, result, name, None)
    return result


def _names(instance: Any) -> Iterator[Any]:
    for number in range(field_count(instance)):
        yield field_name(instance, number)


@outlined
def _copy_field(original: Any, result: Any, name: Any, memo: Any) -> None:
    """Each attribute has a function of its own, so that the copies of its lists are told from the others'."""
    value = load_field(original, name)
    if value is not MISSING:
        is_shared = memo is None and not evaluated(_is_hidden, name)
        store_field(
            result, name, value if is_shared else value.copy() if memo is None else _deep(value, memo)
        )


def _is_hidden(name: str) -> bool:
    return name in HIDDEN


class _Memo:
    """The addresses of what has been copied, and those of the copies."""

    _REAL = dict
    _FIELDS = ("_originals", "_copies")
    _originals: Any
    _copies: Any

    def _recall(self, original: Any) -> int:
        for place, address in enumerate(each_in(self._originals)):
            if address == address_of(original):
                return item(self._copies, place)
        return -1

    def _note(self, original: Any, address: int) -> None:
        append(self._originals, address_of(original))
        append(self._copies, address)

    def _meet_once(self, original: Any) -> None:
        if self._recall(original) >= 0:
            raise ValueError("a deep copy that meets one container twice")
        self._note(original, 0)


@replaces(copy.deepcopy)
def _deepcopy(x: Any, memo: Any = None) -> Any:
    if memo is not None and not hasattr(memo, "_originals"):
        refuse("`copy.deepcopy` with a memo of your own", "leave it out")
    return _deep(x, record(_Memo, new_buffer(), new_buffer()) if memo is None else memo)


def _deep(value: Any, memo: Any) -> Any:
    if is_instance(value) and hasattr(type(value), "__deepcopy__"):
        memo._meet_once(value)
        return value.__deepcopy__(memo)
    _check(value)
    if is_instance(value):
        return _deep_instance(value, memo)
    if is_fixed(value):
        return retyped(_deep_items(value, memo), value)
    if isinstance(value, tuple):
        return tuple(_deep(each, memo) for each in value)
    if isinstance(value, (list, collections.deque)):
        memo._meet_once(value._items)  # type: ignore[union-attr]
        items = [_deep(each, memo) for each in value]
        return items if isinstance(value, list) else collections.deque(items, value.maxlen)
    if isinstance(value, np.ndarray):
        memo._meet_once(value._data)  # type: ignore[attr-defined]
        return value.copy()
    if isinstance(value, dict):
        return _deep_dict(value, memo)
    return _deep_set(value, memo) if isinstance(value, (set, frozenset)) else value


def _deep_items(items: Any, memo: Any) -> Any:
    return concatenated((_deep(items[0], memo),), _deep_items(items[1:], memo)) if items else ()


def _deep_dict(value: Any, memo: Any) -> Any:
    memo._meet_once(value._keys)
    _check(value._factory)
    result = empty_like(value)
    for place in value._places():
        entry = entry_at(value._values, place)
        append(result._values, labelled_like(entry, _deep(unlabelled(entry), memo)))
        append(result._keys, _deep(item(value._keys, place), memo))
    return result


def _deep_set(value: Any, memo: Any) -> Any:
    if isinstance(value, set):
        memo._meet_once(value._keys)  # type: ignore[attr-defined]
    result: Any = set() if isinstance(value, set) else frozenset()
    for each in value._feeding(result):
        result._add(_deep(each, memo))
    return result


@outlined
def _deep_instance(value: Any, memo: Any) -> Any:
    if (address := memo._recall(value)) >= 0:
        return blank_like(value, address)
    result = blank_like(value)
    memo._note(value, address_of(result))
    for name in _names(value):
        _copy_field(value, result, name, memo)
    return result


def _init_fields(cls: type) -> tuple[str, ...]:
    fields = dataclasses.fields(cls)
    if len(fields) != len(cls.__dataclass_fields__):  # type: ignore[attr-defined]
        raise TypeError
    return tuple(each.name for each in fields if each.init)


@replaces(dataclasses.replace)
def _replace(obj: Any, /, **changes: Any) -> Any:
    return called_by_name(type(obj), (), _kept(obj, evaluated(_init_fields, type(obj))), pairs_in(changes))


def _kept(instance: Any, names: Any) -> Any:
    return (
        concatenated(((names[0], getattr(instance, names[0])),), _kept(instance, names[1:])) if names else ()
    )


@replaces(dataclasses.asdict)
def _asdict(obj: Any) -> dict[str, Any]:
    return dict(_plain_pairs(obj))


replaces(dataclasses.astuple)(lambda obj: tuple(value for _, value in _plain_pairs(obj)))


def _plain_pairs(instance: Any) -> Iterator[Any]:
    for name, value in _kept(instance, evaluated(_field_names, type(instance))):
        if not (is_scalar(value) or value is None or isinstance(value, Card)):
            refuse("`asdict` or `astuple` of more than numbers, strings and cards", "read the fields by name")
        yield name, value


def _field_names(cls: type) -> tuple[str, ...]:
    return tuple(each.name for each in dataclasses.fields(cls))
