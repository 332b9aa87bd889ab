"""`functools.cache` and `lru_cache`.

A module's cached function is called every time. Python would hand out one result again and again, so
native code gives up if a container in it is changed, and `is` is refused for values of its classes.
"""

from __future__ import annotations

import collections.abc
import functools
import types
from typing import Any

import numpy as np

from sim.compiler.calls import CACHED
from sim.compiler.inspection import class_of
from sim.compiler.machine import Machine
from sim.compiler.memory import CAPACITY, reachable_from
from sim.compiler.prelude.mappings import check_hashable
from sim.compiler.prelude.sequences import each_in, for_each
from sim.compiler.primitives.buffers import outlined
from sim.compiler.primitives.objects import defines, is_fixed, is_instance, pairs_in, record, refuse
from sim.compiler.primitives.scalars import is_scalar
from sim.compiler.refusals import LOCKS_RESULTS, Unsupported
from sim.compiler.registry import MISSING, helper, procedure, replaces
from sim.compiler.values import Buffer, Object, Value, parts_of, shape_of
from sim.strategy.view import Rng, View

_OF_STATE = ("`functools.cache` on a function of a view, or of an object that changes", "drop the cache")
_BY_TUPLE = "return a tuple, or drop the cache"
_UNLOCKED = (
    np.ndarray,
    collections.deque,
    types.GeneratorType,
    types.FunctionType,
    collections.abc.MappingView,
)


@procedure
def _expect_steady(m: Machine, value: Value) -> None:
    """Refuse if the value could later stand for something else."""

    def is_changed(layout: Any) -> bool:
        return m.is_changed_after_it_is_made(reachable_from(layout))

    for part in parts_of(shape_of(value)):
        if part[1] in (View, Rng):
            raise Unsupported(*_OF_STATE)
        if part[0] is Object:
            m.refuse_if(functools.partial(is_changed, part[1]), Unsupported(*_OF_STATE))


@procedure
def _lock_buffer(m: Machine, buffer: Buffer) -> None:
    if LOCKS_RESULTS not in m.modes:
        raise Unsupported("a cached function that returns a container", mode=LOCKS_RESULTS)
    if not buffer.meta.is_imported:
        m.block.store("-1", buffer.items[0].ir, CAPACITY)


@procedure
def _note_class(m: Machine, value: Value) -> None:
    m.cached_classes.add(class_of(value))


def _lock(value: Any) -> None:
    if not is_scalar(value):
        _note_class(value)
        _lock_parts(value)


@outlined
def _lock_parts(value: Any) -> None:
    if is_instance(value) and defines(value, "__eq__"):
        _expect_steady(value)
    elif is_instance(value) or isinstance(value, _UNLOCKED):
        refuse(
            "a cached function that returns an array, a generator or an object without `__eq__`", _BY_TUPLE
        )
    elif is_fixed(value):
        for_each(_lock, value)
    elif isinstance(value, (list, tuple)):
        _lock_each(value._items, isinstance(value, list))  # type: ignore[union-attr]
    elif isinstance(value, (set, frozenset, dict)):
        _lock_each(value._keys, not isinstance(value, frozenset))  # type: ignore[union-attr]
        if isinstance(value, dict):
            _lock_each(value._values, True)  # type: ignore[attr-defined]


def _lock_each(buffer: Any, can_change: bool) -> None:
    if can_change:
        _lock_buffer(buffer)
    for_each(_lock, each_in(buffer))


@helper
def uncached(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    check_hashable((args, pairs_in(kwargs)))
    _expect_steady((args, kwargs))
    result = function(*args, **kwargs)
    _lock(result)
    return result


class _Memoised:
    """A function that a method has put under `lru_cache`."""

    _REAL = CACHED
    _FIELDS = ("__wrapped__", "_size", "_results")
    __wrapped__: Any
    _size: int | None
    _results: dict[Any, Any]

    def __call__(self, *args: Any) -> Any:
        key = args[0] if len(args) == 1 and type(args[0]) is int else args  # as CPython has it
        result = self._results.get(key, MISSING)
        if result is MISSING:
            result = self._results[key] = self.__wrapped__(*args)
        if self._size is not None and len(self._results) > self._size:
            raise OverflowError("an `lru_cache` that is full")
        return result

    def cache_clear(self) -> None:
        self._results.clear()


@replaces(functools.lru_cache)
def _lru_cache(maxsize: Any = 128) -> Any:
    if callable(maxsize):
        return _lru_cache()(maxsize)
    return lambda function: record(_Memoised, function, maxsize, {})


replaces(functools.cache)(lambda function: _lru_cache(None)(function))
