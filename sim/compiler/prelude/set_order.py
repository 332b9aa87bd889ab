"""The hash table of a CPython set (see setobject.c), kept only to know the order of a loop over the set.

It holds hashes, which tell its elements apart. It is a buffer: two counts, and then the slots.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sim.cards.cards import Card
from sim.compiler.prelude.sequences import buffer_of, each_in
from sim.compiler.primitives.buffers import append, item, length, outlined, put, truncate
from sim.compiler.primitives.scalars import is_scalar, is_sometimes_int

_FILLED, _USED, _SLOTS = range(3)  # filled slots include those of removed elements
_EMPTY, _REMOVED = -(2**51), -1
_FIRST_SIZE, _LINEAR_PROBES, _PERTURB_SHIFT = 8, 9, 5
_LARGEST = 50_000  # beyond this CPython grows its tables differently


def python_hash(value: Any) -> int | None:
    """`hash(value)` for ints and cards. None for anything else."""
    if isinstance(value, Card):
        return value._index
    if not is_scalar(value) or not is_sometimes_int(value):
        return None
    if abs(value) >= 2**51 or value != int(value):
        raise OverflowError("a fraction or a very large int in a set whose order matters")
    return -2 if value == -1 else int(value)


def _used(table: Any) -> int:
    return item(table, _USED) if length(table) else 0


@outlined
def list_hashes(codes: Any, table: Any) -> None:
    for code in _hashes(table):
        append(codes, code)


def _hashes(table: Any) -> Iterator[int]:
    place = _SLOTS
    while place < length(table):
        code, place = item(table, place), place + 1
        if code != _EMPTY and code != _REMOVED:
            yield code


def _mask(table: Any) -> int:
    if not length(table):
        _reset(table, _FIRST_SIZE)
    return length(table) - _SLOTS - 1


def _reset(table: Any, size: int) -> None:
    truncate(table, 0)
    while length(table) < _SLOTS + size:
        append(table, 0 if length(table) < _SLOTS else _EMPTY)


def _place(table: Any, code: int) -> None:
    """Put a new hash in the slot where its search ends, or in the last vacated one on the way there."""
    mask = length(table) - _SLOTS - 1
    slot = start = code & mask
    perturb, vacated = code, -1
    while (found := item(table, _SLOTS + slot)) != _EMPTY:
        if found == code:
            raise ValueError("two elements with one hash in a set whose order matters")
        if found == _REMOVED:
            vacated = slot
        if start + _LINEAR_PROBES <= mask and slot < start + _LINEAR_PROBES:
            slot += 1
        else:
            perturb = perturb >> _PERTURB_SHIFT & 2 ** (64 - _PERTURB_SHIFT) - 1  # an unsigned shift
            slot = start = (start * 5 + 1 + perturb) & mask
    put(table, _SLOTS + (slot if vacated < 0 else vacated), code)
    put(table, _FILLED, item(table, _FILLED) + (vacated < 0))
    put(table, _USED, item(table, _USED) + 1)


def _resize(table: Any, beyond: int) -> None:
    if beyond > _LARGEST:
        raise OverflowError("a very large set whose order matters")
    old = buffer_of(_hashes(table))
    _reset(table, max(_FIRST_SIZE, 1 << beyond.bit_length()))
    for code in each_in(old):
        _place(table, code)


@outlined
def add(table: Any, code: int) -> None:
    mask, filled = _mask(table), item(table, _FILLED)
    _place(table, code)
    if item(table, _FILLED) > filled and (filled + 1) * 5 >= mask * 3:
        _resize(table, 4 * _used(table))


@outlined
def remove(table: Any, code: int) -> None:
    for place in range(_SLOTS, length(table)):
        if item(table, place) == code:
            put(table, place, _REMOVED)
            put(table, _USED, _used(table) - 1)


@outlined
def make_room(table: Any, count: int) -> None:
    if _mask(table) * 3 <= (item(table, _FILLED) + count) * 5:
        _resize(table, 2 * (_used(table) + count))


@outlined
def tidy(table: Any) -> None:
    """After a difference, the marks of removed elements go if they are many."""
    if _mask(table) // 4 < item(table, _FILLED) - _used(table):
        _resize(table, 4 * _used(table))


@outlined
def can_copy(table: Any, other: Any) -> bool:
    """Whether a merge takes the other table over slot for slot."""
    return (
        length(table) == length(other) and item(table, _FILLED) == 0 and item(other, _FILLED) == _used(other)
    )


@outlined
def copy(table: Any, other: Any) -> None:
    truncate(table, 0)
    for word in each_in(other):
        append(table, word)
