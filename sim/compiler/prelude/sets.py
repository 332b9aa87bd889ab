"""Sets: a buffer of the elements, in the order of insertion.

A loop must meet them in the order of CPython's hash table. That is reproduced for ints and cards that were
added one by one. Anything else scrambles the set, and then only loops whose order cannot matter compile.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sim.compiler.prelude.lists import remove_at
from sim.compiler.prelude.mappings import Keyed
from sim.compiler.prelude.sequences import each_in, kept
from sim.compiler.primitives.buffers import (
    append,
    begin_set_loop,
    is_global,
    item,
    length,
    new_buffer,
    put,
    scramble,
    truncate,
)
from sim.compiler.primitives.objects import record
from sim.compiler.primitives.scalars import is_scalar, may_be_float
from sim.compiler.registry import helper, replaces
from sim.game.cards import Card

# As in CPython's setobject.c.
_FIRST_SIZE, _LINEAR_PROBES, _PERTURB_SHIFT = 8, 9, 5
_HASH_MODULUS = 2**61 - 1


@helper
class FrozenSet(Keyed):
    _REAL: type = frozenset
    _FIELDS = ("_keys", "_index")

    def _model(self) -> type:
        return FrozenSet

    def _add(self, value: Any) -> None:
        if self._find(value) < 0:
            append(self._keys, kept(value))

    def _add_all(self, items: Any) -> None:
        if isinstance(items, (set, frozenset, dict)):  # CPython makes room for these in advance
            scramble(self._keys)
            items = each_in(items._keys)  # type: ignore[union-attr]
        for each in items:
            self._add(each)

    def _where(self, other: Any, wanted: bool) -> Any:
        result = _empty(self._model())
        scramble(result._keys)
        other = _as_set(other)
        for each in each_in(self._keys):
            if (each in other) is wanted:
                append(result._keys, each)
        return result

    def __iter__(self) -> Iterator[Any]:
        if is_global(self._keys):  # it was copied in its own order
            yield from each_in(self._keys)
            return
        begin_set_loop(self._keys)
        count = len(self)
        for place in each_in(_table(self._keys)):
            if place >= 0:
                yield item(self._keys, place)
                if len(self) != count:
                    raise RuntimeError

    def copy(self) -> Any:
        return self.union()

    def union(self, *others: Any) -> Any:
        result = _empty(self._model())
        result._add_all(self)
        for other in others:
            result._add_all(other)
        return result

    def intersection(self, other: Any) -> Any:
        return self._where(other, True)

    def difference(self, other: Any) -> Any:
        return self._where(other, False)

    def symmetric_difference(self, other: Any) -> Any:
        other = _as_set(other)
        return (self - other) | (other - self)

    def isdisjoint(self, other: Any) -> bool:
        return not any(each in self for each in other)

    def issubset(self, other: Any) -> bool:
        other = _as_set(other)
        return all(each in other for each in each_in(self._keys))

    def issuperset(self, other: Any) -> bool:
        return all(each in self for each in other)

    def __or__(self, other: Any) -> Any:
        return self.union(other) if _is_set(other) else NotImplemented

    def __and__(self, other: Any) -> Any:
        return self._where(other, True) if _is_set(other) else NotImplemented

    def __sub__(self, other: Any) -> Any:
        return self._where(other, False) if _is_set(other) else NotImplemented

    def __xor__(self, other: Any) -> Any:
        return self.symmetric_difference(other) if _is_set(other) else NotImplemented

    def __eq__(self, other: Any) -> Any:
        return len(self) == len(other) and self.issubset(other) if _is_set(other) else NotImplemented

    def __ne__(self, other: Any) -> Any:
        return not self == other if _is_set(other) else NotImplemented

    def __le__(self, other: Any) -> Any:
        return self.issubset(other) if _is_set(other) else NotImplemented

    def __lt__(self, other: Any) -> Any:
        return len(self) < len(other) and self.issubset(other) if _is_set(other) else NotImplemented

    def __ge__(self, other: Any) -> Any:
        return other <= self if _is_set(other) else NotImplemented

    def __gt__(self, other: Any) -> Any:
        return other < self if _is_set(other) else NotImplemented

    def _no_reflection(self, other: Any) -> Any:
        return NotImplemented

    __ror__ = __rand__ = __rsub__ = __rxor__ = _no_reflection


@helper
class Set(FrozenSet):
    _REAL = set

    def _model(self) -> type:
        return Set

    add = FrozenSet._add

    def update(self, *others: Any) -> None:
        for other in others:
            self._add_all(other)

    def discard(self, value: Any) -> None:
        scramble(self._keys)
        place = self._find(value)
        if place >= 0:
            self._drop_index()
            remove_at(self._keys, place)

    def remove(self, value: Any) -> None:
        if value not in self:
            raise KeyError
        self.discard(value)

    def clear(self) -> None:
        self._drop_index()
        truncate(self._keys, 0)

    def _become(self, other: Any) -> Any:
        self.clear()
        self._add_all(other)
        return self

    def difference_update(self, other: Any) -> None:
        self._become(self._where(other, False))

    def intersection_update(self, other: Any) -> None:
        self._become(self._where(other, True))

    def __ior__(self, other: Any) -> Any:
        if not _is_set(other):
            return self | other
        self._add_all(other)
        return self

    def __iand__(self, other: Any) -> Any:
        return self._become(self & other) if _is_set(other) else self & other

    def __isub__(self, other: Any) -> Any:
        return self._become(self - other) if _is_set(other) else self - other

    def __ixor__(self, other: Any) -> Any:
        return self._become(self ^ other) if _is_set(other) else self ^ other


def _is_set(value: Any) -> bool:
    return isinstance(value, (set, frozenset))


def _as_set(items: Any) -> Any:
    return items if _is_set(items) else set(items)


def _empty(model: type) -> Any:
    return record(model, new_buffer(), None)


def _hash(keys: Any, place: int) -> int:
    value = item(keys, place)
    if isinstance(value, Card):
        return value._index
    if is_scalar(value) and not isinstance(value, str) and not may_be_float(value):
        if abs(value) >= _HASH_MODULUS:
            raise OverflowError
        return -2 if value == -1 else int(value)
    scramble(keys)
    return place


def _table(keys: Any) -> Any:
    """CPython's table after adding the keys one by one: in each slot the place of a key, or -1."""
    hashes = new_buffer()
    table = _empty_table(_FIRST_SIZE)
    for place in range(length(keys)):
        append(hashes, _hash(keys, place))
        _insert(table, place, item(hashes, place))
        if (place + 1) * 5 >= (length(table) - 1) * 3:
            if place >= 50_000:
                raise OverflowError
            old = list(each_in(table))
            _clear(table, 1 << (4 * (place + 1)).bit_length())
            for moved in old:
                if moved >= 0:
                    _insert(table, moved, item(hashes, moved))
    return table


def _empty_table(size: int) -> Any:
    table = new_buffer()
    _clear(table, size)
    return table


def _clear(table: Any, size: int) -> None:
    truncate(table, 0)
    while length(table) < size:
        append(table, -1)


def _insert(table: Any, place: int, code: int) -> None:
    mask = length(table) - 1
    start, perturb = code & mask, code
    while True:
        slot, last = start, start + _LINEAR_PROBES if start + _LINEAR_PROBES <= mask else start
        while slot <= last:
            if item(table, slot) < 0:
                put(table, slot, place)
                return
            slot += 1
        perturb = perturb >> _PERTURB_SHIFT & 2 ** (64 - _PERTURB_SHIFT) - 1  # an unsigned shift
        start = (start * 5 + 1 + perturb) & mask


@helper
@replaces(set)
def set_of(items: Any = ()) -> Any:
    result = _empty(Set)
    result._add_all(items)
    return result


@replaces(frozenset)
def _frozenset(items: Any = ()) -> Any:
    result = _empty(FrozenSet)
    result._add_all(items)
    return result


@helper
def add_to(value: Any, target: Any) -> None:
    target._add(value)


@helper
def extend_set(items: Any, target: Any) -> None:
    target._add_all(items)
