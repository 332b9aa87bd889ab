"""Lists and deques, and sorting."""

from __future__ import annotations

import collections
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from sim.cards.cards import Card, CardSet
from sim.compiler.ordering import is_fed_in_no_order, need_order
from sim.compiler.prelude.sequences import (
    Buffered,
    buffer_of,
    each_in,
    for_each,
    index_of,
    kept,
    place_in,
    same,
    steady_places,
)
from sim.compiler.prelude.set_order import python_hash
from sim.compiler.primitives.buffers import (
    append,
    counted_buffer,
    item,
    length,
    move,
    new_buffer,
    put,
    truncate,
    version,
)
from sim.compiler.primitives.objects import defines, is_fixed, record, refuse
from sim.compiler.primitives.scalars import forbid_nan
from sim.compiler.registry import helper, replaces

_REVERSE_IS_AN_INT = sys.version_info < (3, 12)


def insert_at(buffer: Any, place: int, value: Any) -> None:
    append(buffer, value)
    move(buffer, place + 1, place, length(buffer) - 1 - place)
    put(buffer, place, value)


def remove_at(buffer: Any, place: int, count: int = 1) -> None:
    left = length(buffer) - count
    move(buffer, place, place + count, left - place)
    truncate(buffer, left)


class _Mutable(Buffered):
    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(index, slice):
            if index.step is not None or not isinstance(self, list):
                refuse("an assignment to a slice with a step", "build a new list")
            start, new = index._places(len(self)).start, list(value)  # type: ignore[attr-defined]
            del self[index]
            for place, each in enumerate(new, start):
                insert_at(self._items, place, each)
        else:
            put(self._items, place_in(index, len(self)), kept(value))

    def __delitem__(self, index: Any) -> None:
        if not isinstance(index, slice):
            remove_at(self._items, place_in(index, len(self)))
        elif index.step is None:
            places = index._places(len(self))  # type: ignore[attr-defined]
            remove_at(self._items, places.start, len(places))
        else:
            refuse("`del` of a slice with a step", "build a new list")

    def append(self, value: Any, /) -> None:
        append(self._items, kept(value))

    def extend(self, items: Any, /) -> None:
        self._add_all(list(items) if isinstance(items, (list, collections.deque)) else items)

    def _add_all(self, items: Any) -> None:
        for each in items:
            self.append(each)

    def __iadd__(self, items: Any) -> Any:
        if isinstance(items, (np.ndarray, np.generic)):  # Python asks NumPy first.
            return np.add(self, items)
        self.extend(items)
        return self

    def pop(self, index: Any = -1, /) -> Any:
        place = place_in(index, len(self))
        value = item(self._items, place)
        remove_at(self._items, place)
        return value

    def remove(self, value: Any, /) -> None:
        remove_at(self._items, self.index(value))

    def clear(self) -> None:
        truncate(self._items, 0)

    def reverse(self) -> None:
        self._refill(buffer_of(reversed(self)))

    def _refill(self, buffer: Any) -> None:
        truncate(self._items, 0)
        for each in each_in(buffer):
            append(self._items, each)


@helper
class List(_Mutable):
    _REAL = _FAMILY = list

    def _of(self, items: Any) -> Any:
        return record(List, buffer_of(items))

    def copy(self) -> Any:
        return self._of(self)

    def __imul__(self, times: Any) -> Any:
        if isinstance(times, np.ndarray):
            return self * times
        self._refill((self * times)._items)
        return self

    def insert(self, index: Any, value: Any, /) -> None:
        insert_at(self._items, len(self) - len(self[index_of(index) :]), kept(value))

    def sort(self, *, key: Any = None, reverse: Any = False) -> None:
        items = buffer_of(self)
        self.clear()  # A key that looks at the list finds it empty, as in CPython.
        result = sorted_list(each_in(items), key=key, reverse=reverse)
        if self:
            raise ValueError
        self._refill(result._items)


@helper
class Deque(_Mutable):
    _REAL = _FAMILY = collections.deque
    _FIELDS = ("_items", "maxlen")
    maxlen: int | None

    def _of(self, items: Any) -> Any:
        refuse("a slice or sum of deques", "use a list")

    def __iter__(self) -> Iterator[Any]:
        return (self._at(place) for place in steady_places(self._items, version(self._items)))

    def __reversed__(self) -> Iterator[Any]:
        return (self._at(len(self) - 1 - place) for place in steady_places(self._items, version(self._items)))

    def append(self, value: Any, /) -> None:
        append(self._items, kept(value))
        if self.maxlen is not None and len(self) > self.maxlen:
            remove_at(self._items, 0)

    def appendleft(self, value: Any, /) -> None:
        insert_at(self._items, 0, kept(value))
        if self.maxlen is not None and len(self) > self.maxlen:
            truncate(self._items, self.maxlen)

    def popleft(self) -> Any:
        return self.pop(0)


@replaces(collections.deque)
def _deque(iterable: Any = (), maxlen: Any = None) -> Any:
    if maxlen is not None and maxlen < 0:
        raise ValueError
    result = record(Deque, counted_buffer(), None if maxlen is None else index_of(maxlen))
    result._add_all(iterable)
    return result


@helper
@replaces(list)
def list_of(items: Any = ()) -> Any:
    return record(List, new_buffer(kept(items)) if is_fixed(items) else buffer_of(items))


@replaces(sorted)
def sorted_list(iterable: Any, /, *, key: Any = None, reverse: Any = False, _heap: bool = False) -> Any:
    """Any stable sort gives Python's result, provided that the keys are totally ordered.

    `_heap` is for `heapq`, which is stable only if the keys that tie are equal.
    """
    reverse = bool(index_of(reverse) if _REVERSE_IS_AN_INT else reverse)
    items, may_not_tie, has_own_order = new_buffer(), False, False
    for each in iterable:
        if key is not None or not isinstance(each, (int, float, str, tuple, Card, np.generic)):
            if is_fed_in_no_order() or (isinstance(iterable, (set, frozenset)) and python_hash(each) is None):
                may_not_tie = True  # Ties would show the order of the set, which cannot be known.
            else:
                need_order()
        append(items, kept(each))
    keys = items
    if key is not None:
        keys = buffer_of(key(each) for each in each_in(items))
    order = new_buffer()
    for place, new in enumerate(each_in(keys)):
        has_own_order = _check_orderable(new) or has_own_order
        low, high = 0, place
        while low < high:
            middle = (low + high) >> 1
            old = item(keys, item(order, middle))
            if old < new if reverse else new < old:
                high = middle
            else:
                low = middle + 1
        insert_at(order, low, place)
    if may_not_tie or has_own_order:
        in_order = buffer_of(item(keys, place) for place in each_in(order))
        _check_sorted(in_order, reverse, may_not_tie, has_own_order, _heap)
    return record(List, buffer_of(item(items, place) for place in each_in(order)))


def _check_orderable(key: Any, is_part: bool = False) -> bool:
    """True if the user's own `<` or `>` has a say, or that of sets. Either may contradict itself."""
    forbid_nan(key)
    if isinstance(key, (CardSet, set, frozenset)):
        return is_part or refuse(
            "sorting by sets, where `<` means subset", "pass a `key=` that gives numbers"
        )
    is_own = defines(key, "__lt__") or defines(key, "__gt__")
    parts = key if isinstance(key, (list, tuple)) else ()
    return for_each(lambda part: _check_orderable(part, True), parts) or is_own


def _check_sorted(keys: Any, reverse: Any, may_not_tie: bool, has_own_order: bool, heap: bool) -> None:
    """Every stable sort agrees if the sorted keys form groups of ties, each before all that follow it."""
    groups = new_buffer((0,))
    for place in range(1, length(keys)):
        is_new = bool(item(keys, place - (not reverse)) < item(keys, place - reverse))
        if may_not_tie and not is_new:
            raise ValueError("a tie in `sorted` on a set of more than ints and cards")
        append(groups, item(groups, place - 1) + (-is_new if reverse else is_new))
    for first in range(length(keys) if has_own_order else 0):
        for second in range(length(keys)):
            is_less = item(groups, first) < item(groups, second)
            if first != second and bool(item(keys, first) < item(keys, second)) is not is_less:
                raise ValueError("a `<` that contradicts itself in a sort")
            if heap and same(item(keys, first), item(keys, second)) != (
                item(groups, first) == item(groups, second)
            ):
                raise ValueError("`heapq` on objects whose `==` does not go with their `<`")
