"""Tuples, ranges and slices, and what every sequence shares."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from sim.compiler.primitives import objects
from sim.compiler.primitives.buffers import append, item, length, new_buffer, version
from sim.compiler.primitives.scalars import as_index, forbid_nan, is_scalar
from sim.compiler.registry import MISSING, extends, helper, replaces

# A tuple that grows in a loop would otherwise have a version of the loop for every length.
_LONGEST_SUM = 8


@replaces(operator.index)
def index_of(value: Any) -> int:
    value = objects.plain(value)
    return as_index(value) if is_scalar(value) else objects.invoke("__index__", value)


def place_in(index: Any, count: int) -> int:
    """A Python index as a place that is in range."""
    place = index_of(index)
    if place < 0:
        place += count
    if place < 0 or place >= count:
        objects.throw(IndexError)
    return place


def same(first: Any, second: Any) -> Any:
    """Equality as containers see it. In a search, the item is asked first."""
    forbid_nan(first)
    if objects.defines(first, "__eq__") and first is second:
        return True
    return first == second


@helper
def is_among(wanted: Any, items: Any) -> bool:
    for each in items:  # noqa: SIM110
        if same(each, wanted):
            return True
    return False


def unrolled(function: Any, items: Any) -> Any:
    """The function's result for each item of a fixed tuple, as another fixed tuple."""
    return objects.concatenated((function(items[0]),), unrolled(function, items[1:])) if items else ()


def for_each(function: Any, items: Any) -> bool:
    """Call the function on every item, and say whether any call returned True.

    The loop over a fixed tuple is unrolled, so that each item keeps its type and stays a constant.
    """
    if objects.is_fixed(items):
        return bool(items) and (function(items[0]) is True) | for_each(function, items[1:])
    found = False
    for each in items:
        found |= function(each) is True
    return found


def kept(value: Any) -> Any:
    """A value fit to be stored: one that does not change as the game goes on."""
    if not objects.is_live(value):
        return value
    return objects.retyped(unrolled(kept, value), value) if objects.is_fixed(value) else value._of(value)


def buffer_of(items: Any) -> Any:
    buffer = new_buffer()
    for each in items:
        append(buffer, kept(each))
    return buffer


def _ordering(test: Any) -> Any:
    return lambda one, other: _ordered(one, other, test) if isinstance(other, one._FAMILY) else NotImplemented


class Sequence:
    """A subclass has `__len__`, `_at` for a place in range, and `_of` to make another from some items."""

    _FAMILY: Any = tuple
    __len__: Any
    _at: Any

    def _of(self, items: Any) -> Any:
        return objects.record(LongTuple, buffer_of(items))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self._of(self._at(place) for place in index._places(len(self)))  # type: ignore[attr-defined]
        return self._at(place_in(index, len(self)))

    def __iter__(self) -> Iterator[Any]:
        place = 0
        while place < len(self):
            yield self._at(place)
            place += 1

    def __reversed__(self) -> Iterator[Any]:
        return self._down_from(len(self) - 1)

    def _down_from(self, place: int) -> Iterator[Any]:
        while 0 <= place < len(self):
            yield self._at(place)
            place -= 1

    def __contains__(self, wanted: Any) -> bool:
        return is_among(wanted, self)

    def index(self, wanted: Any, start: Any = MISSING, /) -> int:
        first = 0 if start is MISSING else _clipped(start, len(self), 0, len(self))
        if start is not MISSING and isinstance(self, range):
            raise TypeError
        for place, each in enumerate(self):
            if place >= first and same(each, wanted):
                return place
        return objects.throw(ValueError)

    def count(self, wanted: Any, /) -> int:
        return sum(1 for each in self if same(each, wanted))

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, self._FAMILY):
            return NotImplemented
        if (
            objects.is_fixed(self)
            and objects.is_fixed(other)
            and len(self) + len(other) <= _LONGEST_SUM
            and not objects.may_grow(self, other)
        ):
            return objects.concatenated(self, other)
        return self._of(each for part in (self, other) for each in part)

    def __mul__(self, times: Any) -> Any:
        if isinstance(times, np.ndarray):
            return NotImplemented
        return self._of(each for _ in range(times) for each in self)

    __rmul__ = __mul__

    def __eq__(self, other: Any) -> Any:
        if not isinstance(other, self._FAMILY):
            return NotImplemented
        return len(self) == len(other) and _ordered(self, other, None)

    def __ne__(self, other: Any) -> Any:
        return not Sequence.__eq__(self, other) if isinstance(other, self._FAMILY) else NotImplemented

    __lt__, __le__, __gt__, __ge__ = map(_ordering, (operator.lt, operator.le, operator.gt, operator.ge))


def _ordered(left: Any, right: Any, test: Any) -> Any:
    """The test on the first items that differ, or else on the lengths. With no test: whether none differ."""
    if objects.is_fixed(left) and objects.is_fixed(right):
        return _ordered_from(left, right, test, 0)
    for first, second in zip(left, right):  # noqa: B905
        if not same(first, second):
            return test is not None and test(first, second)
    return test is None or test(len(left), len(right))


def _ordered_from(left: Any, right: Any, test: Any, place: int) -> Any:
    if place == objects.fixed_length(left) or place == objects.fixed_length(right):
        return test is None or test(objects.fixed_length(left), objects.fixed_length(right))
    first, second = objects.fixed_item(left, place), objects.fixed_item(right, place)
    if same(first, second):
        return _ordered_from(left, right, test, place + 1)
    return test is not None and test(first, second)


@helper
@extends(tuple)
class FixedTuple(Sequence):
    __len__ = objects.fixed_length
    _at = objects.fixed_item

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return objects.fixed_item(self, place_in(index, objects.fixed_length(self)))
        return (objects.fixed_slice if objects.is_known(index) else Sequence.__getitem__)(self, index)

    def __contains__(self, wanted: Any) -> bool:
        if objects.fixed_length(self) > 4:
            return is_among(wanted, self)
        return objects.fixed_length(self) > 0 and (bool(same(self[0], wanted)) or wanted in self[1:])


class Buffered(Sequence):
    _FIELDS: tuple[str, ...] = ("_items",)
    _items: Any

    def __len__(self) -> int:
        return length(self._items)

    def _at(self, place: int) -> Any:
        return item(self._items, place)

    def __iter__(self) -> Iterator[Any]:
        return each_in(self._items)


def each_in(buffer: Any) -> Iterator[Any]:
    place = 0
    while place < length(buffer):
        yield item(buffer, place)
        place += 1


def steady_places(buffer: Any, first_version: int) -> Iterator[int]:
    """The places in a dict, set or deque. A loop over one that has changed is left to the interpreter."""
    place = 0
    while True:
        if version(buffer) != first_version:
            raise RuntimeError("a dict, set or deque that changes in a loop over it")
        if place >= length(buffer):
            return
        yield place
        place += 1


@helper
class LongTuple(Buffered):
    """A tuple whose length is known only at run time."""

    _REAL = tuple


@helper
@replaces(tuple)
def tuple_of(items: Any = ()) -> Any:
    if objects.is_fixed(items):
        return items[:]
    return items if isinstance(items, tuple) else objects.record(LongTuple, buffer_of(items))


@helper
def extended_tuple(first: Any, rest: Any) -> Any:
    return first + (rest if isinstance(rest, tuple) else tuple(rest))


@helper
class Range(Sequence):
    _REAL = range
    _FIELDS = ("start", "stop", "step")
    _FAMILY = range
    start: int
    stop: int
    step: int

    def __len__(self) -> int:
        count = (self.stop - self.start + self.step + (-1 if self.step > 0 else 1)) // self.step
        return count if count > 0 else 0

    def _at(self, place: int) -> int:
        return self.start + place * self.step

    def __bool__(self) -> bool:
        return len(self) > 0

    def _of(self, items: Any) -> Any:
        raise TypeError

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return self._at(place_in(index, len(self)))
        places = index._places(len(self))  # type: ignore[attr-defined]
        return range(self._at(places.start), self._at(places.stop), self.step * places.step)

    def __iter__(self) -> Iterator[int]:
        return _counted(self.start, self.stop, self.step)


def _counted(number: int, stop: int, step: int) -> Iterator[int]:
    while True:
        if number >= stop if step > 0 else number <= stop:
            return
        yield number
        number += step


@replaces(range)
def _range(first: Any, stop: Any = MISSING, step: Any = 1, /) -> Any:
    if stop is MISSING:
        return objects.record(Range, 0, index_of(first), 1)
    if step == 0:
        raise ValueError
    return objects.record(Range, index_of(first), index_of(stop), index_of(step))


@helper
class Slice:
    _REAL = slice
    _FIELDS = ("start", "stop", "step")
    start: Any
    stop: Any
    step: Any

    def _places(self, count: int) -> range:
        step = 1 if self.step is None else index_of(self.step)
        low, high = (0, count) if step > 0 else (-1, count - 1)
        start = (low if step > 0 else high) if self.start is None else _clipped(self.start, count, low, high)
        stop = (high if step > 0 else low) if self.stop is None else _clipped(self.stop, count, low, high)
        return range(start, stop, step)


def _clipped(index: Any, count: int, low: int, high: int) -> int:
    place = index_of(index)
    if place < 0:
        place += count
    return low if place < low else high if place > high else place


@helper
@replaces(slice)
def slice_of(start: Any, stop: Any = MISSING, step: Any = None, /) -> Any:
    return slice_of(None, start) if stop is MISSING else objects.record(Slice, start, stop, step)
