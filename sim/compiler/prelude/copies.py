"""`copy.copy` and `copy.deepcopy` of containers."""

from __future__ import annotations

import collections
import copy
import enum
import types
from typing import Any

import numpy as np

from sim.compiler.inspection import RECORDS
from sim.compiler.prelude.mappings import empty_like
from sim.compiler.primitives import objects
from sim.compiler.primitives.buffers import append, entry_at, item, labelled_like, unlabelled
from sim.compiler.registry import replaces

_IMMUTABLE: Any = (
    int,
    float,
    str,
    type(None),
    tuple,
    frozenset,
    type,
    types.FunctionType,
    enum.Enum,
    np.generic,
    *RECORDS,
)


def _unchanged(value: Any) -> Any:
    """The copy of a value that cannot change."""
    if (
        not isinstance(value, _IMMUTABLE)
        or objects.defines(value, "__copy__")
        or objects.defines(value, "__deepcopy__")
    ):
        objects.refuse(
            "a copy of a view, or of an object that is no built-in container", "make a new one from its data"
        )
    return value


@replaces(copy.copy)
def _copy(x: Any) -> Any:
    if isinstance(x, (list, dict, set, np.ndarray)):
        return np.copy(x) if isinstance(x, np.ndarray) else x.copy()
    return collections.deque(x, x.maxlen) if isinstance(x, collections.deque) else _unchanged(x)


replaces(copy.deepcopy)(lambda x: _deep(x, []))


def _meet_once(storage: Any, met: list[int]) -> None:
    if objects.address_of(storage) in met:
        raise ValueError("a deep copy that meets one container twice")
    met.append(objects.address_of(storage))


def _deep(value: Any, met: list[int]) -> Any:
    if objects.is_fixed(value):
        return objects.retyped(_deep_items(_unchanged(value), met), value)
    if isinstance(value, tuple):
        return tuple(_deep(each, met) for each in value)
    if isinstance(value, (list, collections.deque)):
        _meet_once(value._items, met)  # type: ignore[union-attr]
        items = [_deep(each, met) for each in value]
        return items if isinstance(value, list) else collections.deque(items, value.maxlen)
    if isinstance(value, np.ndarray):
        _meet_once(value._data, met)  # type: ignore[attr-defined]
        return np.copy(value)
    if isinstance(value, dict):
        return _deep_dict(value, met)
    return _deep_set(value, met) if isinstance(value, (set, frozenset)) else _unchanged(value)


def _deep_items(items: Any, met: list[int]) -> Any:
    return objects.concatenated((_deep(items[0], met),), _deep_items(items[1:], met)) if items else ()


def _deep_dict(value: Any, met: list[int]) -> Any:
    _meet_once(value._keys, met)
    _unchanged(value._factory)
    result = empty_like(value)
    for place in value._places():
        entry = entry_at(value._values, place)
        append(result._values, labelled_like(entry, _deep(unlabelled(entry), met)))
        append(result._keys, _deep(item(value._keys, place), met))
    return result


def _deep_set(value: Any, met: list[int]) -> Any:
    if isinstance(value, set):
        _meet_once(value._keys, met)  # type: ignore[attr-defined]
    result: Any = set() if isinstance(value, set) else frozenset()
    for each in value._feeding(result):
        result._add(_deep(each, met))
    return result
