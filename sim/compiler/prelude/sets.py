"""Sets: a buffer of the elements, searched one by one.

If the order of some loop over a set matters, every set also keeps the table that CPython would have, and
each operation takes CPython's steps. An element other than an int or a card makes its order unknown.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any

from sim.compiler.ordering import begin_loop, inherit_order, scramble
from sim.compiler.prelude import set_order
from sim.compiler.prelude.lists import remove_at
from sim.compiler.prelude.mappings import Keyed
from sim.compiler.prelude.sequences import buffer_of, each_in, kept, steady_places
from sim.compiler.primitives import buffers
from sim.compiler.primitives.objects import in_mode, is_fixed, model, record, throw
from sim.compiler.refusals import TRACKS_ORDER
from sim.compiler.registry import helper, replaces


def _with_a_set(method: Any) -> Any:
    """The operator for a method. Unlike that, it takes only another set."""
    return lambda self, other: method(self, other) if _is_set(other) else NotImplemented


def _in_place(update: Any, otherwise: Any) -> Any:
    def apply(self: Any, other: Any) -> Any:
        if not _is_set(other):
            return otherwise(self, other)
        update(self, other)
        return self

    return apply


@helper
class FrozenSet(Keyed):
    _REAL: type = frozenset
    _FIELDS = ("_keys", "_index", "_table")
    _table: Any

    def _add(self, value: Any, to_table: bool = True) -> None:
        if self._find(value) >= 0:
            return
        buffers.append(self._keys, kept(value))
        if in_mode(TRACKS_ORDER):
            code = set_order.python_hash(value)
            if code is None:
                scramble(self._keys)
            elif to_table:
                set_order.add(self._table, code)

    def _discard(self, value: Any) -> bool:
        place = self._find(value)
        if place < 0:
            return False
        if (
            in_mode(TRACKS_ORDER)
            and (code := set_order.python_hash(buffers.item(self._keys, place))) is not None
        ):
            set_order.remove(self._table, code)
        self._drop_index()
        remove_at(self._keys, place)
        return True

    def _ordered(self) -> Any:
        """A buffer of the elements in CPython's order, if that is known."""
        if not in_mode(TRACKS_ORDER) or buffers.is_global(self._keys):  # a global was copied in its own order
            return self._keys
        result, codes = buffers.new_buffer(), buffers.new_buffer()
        set_order.list_hashes(codes, self._table)
        for code in each_in(codes):
            place = 0
            while place < len(self) and set_order.python_hash(buffers.item(self._keys, place)) != code:
                place += 1
            if place < len(self):
                buffers.append(result, buffers.item(self._keys, place))
        if buffers.length(codes) != len(self):
            buffers.truncate(result, 0)
            for each in each_in(self._keys):
                buffers.append(result, each)
        return result

    def _feeding(self, target: Any) -> Iterator[Any]:
        inherit_order(target._keys, self._keys)
        return each_in(self._ordered())

    def _add_all(self, items: Any) -> None:
        is_copied = False
        if in_mode(TRACKS_ORDER) and _has_hashes(items):
            if items is self or (not items and _is_set(items)):
                return
            set_order.make_room(self._table, len(items))
        if _is_set(items):
            if in_mode(TRACKS_ORDER) and set_order.can_copy(self._table, items._table):
                set_order.copy(self._table, items._table)
                is_copied = True
            items = items._feeding(self)
        for each in items:
            self._add(each, not is_copied)

    def _take_away(self, other: Any, /) -> None:
        for each in each_in(buffer_of(each_in(other._keys))) if _is_set(other) else other:
            self._discard(each)
        if in_mode(TRACKS_ORDER):
            if other is self:
                buffers.truncate(self._table, 0)
            set_order.tidy(self._table)

    def _add_where(self, items: Any, other: Any, wanted: bool) -> None:
        """Add the items that are, or are not, in `other`."""
        for each in items._feeding(self) if _is_set(items) else items:
            if (each in other) is wanted:
                self._add(each)

    def __iter__(self) -> Iterator[Any]:
        return self._looped(buffers.version(self._keys))

    def _looped(self, first_version: int) -> Iterator[Any]:
        if not buffers.is_global(self._keys):
            begin_loop(self._keys)
        elements = self._ordered()
        for place in steady_places(self._keys, first_version):
            yield buffers.item(elements, place)

    def copy(self) -> Any:
        return _filled(Set, self) if isinstance(self, set) else self

    def union(self, *others: Any) -> Any:
        result = _filled(model(self), self)
        for other in others:
            if other is not self:
                result._add_all(other)
        return result

    def intersection(self, *others: Any) -> Any:
        if is_fixed(others) and len(others) == 1:
            return self._common(others[0])
        result = self if others else _filled(model(self), self)
        for other in others:
            result = result._common(other)
        return result

    def difference(self, *others: Any) -> Any:
        result = self._without(others[0]) if others else _filled(model(self), self)
        for other in others[1:]:
            result._take_away(other)
        return result

    def _common(self, other: Any) -> Any:
        result = _empty(model(self))
        if in_mode(TRACKS_ORDER) and other is self:
            result._add_all(self)
        elif _is_set(other) and len(other) > len(self):
            result._add_where(self, other, True)
        else:
            result._add_where(other, self, True)
        return result

    def _without(self, other: Any) -> Any:
        result = _empty(model(self))
        if _has_hashes(other) and (not in_mode(TRACKS_ORDER) or len(self) >> 2 <= len(other)):
            result._add_where(self, other, False)
        else:
            result._add_all(self)
            result._take_away(other)
        return result

    def isdisjoint(self, other: Any, /) -> bool:
        return not any(each in self for each in other)

    def issubset(self, other: Any, /) -> bool:
        other = other if _is_set(other) else set(other)
        return all(each in other for each in each_in(self._keys))

    def issuperset(self, other: Any, /) -> bool:
        return all(each in self for each in other)

    __or__, __and__, __sub__, __le__ = map(_with_a_set, (union, _common, difference, issubset))
    __eq__ = _with_a_set(lambda self, other: len(self) == len(other) and self.issubset(other))
    __lt__ = _with_a_set(lambda self, other: len(self) < len(other) and self.issubset(other))
    __ge__ = _with_a_set(lambda self, other: other <= self)
    __gt__ = _with_a_set(lambda self, other: other < self)


@helper
class Set(FrozenSet):
    _REAL = set

    def add(self, value: Any, /) -> None:
        self._add(value)

    def update(self, *others: Any) -> None:
        for other in others:
            self._add_all(other)

    def discard(self, value: Any, /) -> None:
        self._discard(value)

    def remove(self, value: Any, /) -> None:
        if not self._discard(value):
            throw(KeyError)

    def pop(self) -> Any:
        if not self:
            throw(KeyError)
        if len(self) > 1:
            raise ValueError("`pop` from a set of several elements")
        value = buffers.item(self._keys, 0)
        self._discard(value)
        return value

    def clear(self) -> None:
        self._drop_index()
        buffers.truncate(self._keys, 0)
        buffers.truncate(self._table, 0)

    difference_update = FrozenSet._take_away

    def intersection_update(self, other: Any, /) -> None:
        common = self.intersection(other)
        self.clear()
        for each in common._feeding(self):
            self._add(each, False)
        set_order.copy(self._table, common._table)

    __ior__ = _in_place(FrozenSet._add_all, operator.or_)
    __iand__ = _in_place(intersection_update, operator.and_)
    __isub__ = _in_place(difference_update, operator.sub)


def _is_set(value: Any) -> bool:
    return isinstance(value, (set, frozenset))


def _has_hashes(value: Any) -> bool:
    """Whether CPython reads its table. A `Counter` or a `defaultdict` is looped over like a list."""
    return _is_set(value) or type(value) is dict


def _empty(cls: type) -> Any:
    return record(cls, buffers.counted_buffer(), None, buffers.new_buffer())


def _filled(cls: type, items: Any) -> Any:
    result = _empty(cls)
    result._add_all(items)
    return result


@helper
@replaces(set)
def set_of(items: Any = (), /) -> Any:
    return _empty(Set) if is_fixed(items) and not items else _filled(Set, items)


@replaces(frozenset)
def _frozenset(items: Any = (), /) -> Any:
    return items if isinstance(items, frozenset) else _filled(FrozenSet, items)
