"""NumPy arrays as values, and arrays from lists whose length varies. All else is in `sim.compiler.arrays`."""

from __future__ import annotations

import collections
from collections.abc import Iterator
from typing import Any

import numpy as np

from sim.compiler.arrays import functions, shapes, strided  # noqa: F401  (`functions` registers itself)
from sim.compiler.arrays.calling import METHODS, as_written, staged
from sim.compiler.prelude.array_scalars import NumpyScalar
from sim.compiler.prelude.language import unpacked
from sim.compiler.primitives.objects import concatenated, evaluated, is_fixed, record
from sim.compiler.registry import helper, replaces

_SEQUENCES = (list, tuple, range, collections.deque)
_get, _set, _as_array = (METHODS.pop(name) for name in ("__getitem__", "__setitem__", "as_array"))
_empty, _room_for, _put_piece = staged(strided.empty), staged(shapes.room_for), staged(shapes.put_piece)
_piece, _joined = staged(shapes.piece), staged(shapes.joined)
_put_row = staged(lambda array, place, row: strided.put_row(array.at(place), row))
_row = staged(lambda array, place: strided.as_result(array.at(place)))
_require_c_order = staged(lambda array: strided.require_c_order([array], counts_repeats=True))


@helper
class Array:
    """The fields are those of a `Strided`."""

    _REAL = np.ndarray
    _FIELDS = ("_data", "_start", "_element", "shape", "_steps")
    _element: type
    shape: tuple[int, ...]

    ndim = property(staged(lambda array: array.ndim))
    size = property(staged(lambda array: array.size))
    dtype = property(staged(lambda array: array.dtype))
    T = property(METHODS["transpose"])
    flat = property(lambda self: record(Flat, np.broadcast_to(self.ravel(), self.size)))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        return _get(self, _of_known_length(index, len(self.shape)))

    def __setitem__(self, index: Any, value: Any) -> None:
        _set(self, _of_known_length(index, len(self.shape)), value)

    def __iter__(self) -> Iterator[Any]:
        return _rows(self, len(self))

    def __reversed__(self) -> Iterator[Any]:
        return iter(self[::-1])

    def __contains__(self: Any, value: Any) -> bool:
        return bool((self == value).any())

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self._only())

    def __float__(self) -> float:
        return float(self._only())

    def _only(self) -> Any:
        if self.shape:
            raise TypeError
        return self[()]

    def item(self: Any, *index: Any) -> Any:
        if len(index) > 1:
            return self[index]._value
        return (self.ravel()[index[0]] if index else self.reshape(())[()])._value

    def tolist(self) -> Any:
        return [each.tolist() for each in self] if self.shape else self.item()


@helper
class ReadOnlyArray(Array):
    pass


class Flat:
    """What `flat` gives. It may hold a copy, so a write is refused."""

    _REAL = np.flatiter
    _FIELDS = ("_row",)
    _row: Any

    def __getitem__(self, index: Any) -> Any:
        return self._row[index].copy()

    def __iter__(self) -> Iterator[Any]:
        return iter(self._row)


def _rows(array: Any, count: int) -> Iterator[Any]:
    place = 0
    while place < count:
        yield _row(array, place)
        place += 1


def _of_known_length(index: Any, ndim: int) -> Any:
    return unpacked(index, ndim) if isinstance(index, tuple) and not is_fixed(index) else index


def _shape_of(items: Any) -> Any:
    if isinstance(items, _SEQUENCES):
        return concatenated((len(items),), _shape_of(items[0]))
    return items.shape if isinstance(items, np.ndarray) else ()


def _common_class(first: Any, second: Any) -> type:
    if not issubclass(second, int | float | np.generic):
        strided.class_of(None)
    return np.result_type(first, second).type


def _widest_class(items: Any, cls: Any) -> Any:
    """The type that holds `cls` and all the items. There is at least one."""
    if not isinstance(items, _SEQUENCES):
        return evaluated(_common_class, cls, items._element if isinstance(items, np.ndarray) else type(items))  # type: ignore[attr-defined]
    found = None
    for each in items:
        found = _widest_class(each, found or cls)
    if found is None:
        raise ValueError("a NumPy array from empty lists within a list")
    return found


def _fill(array: Any, items: Any) -> None:
    if len(items) != len(array):
        raise ValueError
    for place, each in enumerate(items):
        if isinstance(each, _SEQUENCES) and not is_fixed(each):
            _fill(_row(array, place), each)
        else:
            _put_row(array, place, each)


def _from_items(items: Any, dtype: Any, if_empty: Any = float) -> Any:
    if len(items) == 0:
        return _empty((0,), if_empty if dtype is None else dtype)
    array = _empty(_shape_of(items), _widest_class(items, np.bool_) if dtype is None else dtype)
    _fill(array, items)
    return array


@helper
def with_array(go_on: Any, others: Any, items: Any, if_empty: type) -> Any:
    return go_on(others, _from_items(items, None, if_empty))


@replaces(np.array)
def _array(object: Any, dtype: Any = None, *, copy: Any = True) -> Any:
    items = as_written(object)
    if not is_fixed(items) and isinstance(items, _SEQUENCES):
        return _from_items(items, dtype)
    return _as_array(items, dtype, copy)


replaces(np.asarray, np.asanyarray)(lambda a, dtype=None: _array(a, dtype, copy=None))


@replaces(np.fromiter)
def _fromiter(iter: Any, dtype: Any, count: Any = -1) -> Any:
    array = _from_items(list(iter), dtype)
    if array.ndim > 1 or count not in (-1, len(array)):
        raise ValueError("a `count` for `numpy.fromiter` that is not the length")
    return array


def _join(joiner: str, parts: Any, axis: Any) -> Any:
    parts = as_written(parts)
    if is_fixed(parts):
        return _joined(joiner, parts, axis)
    if not isinstance(parts, (list, tuple, collections.deque, np.ndarray)):
        raise TypeError
    pieces = [_piece(joiner, part, axis)[0] for part in parts]
    along, start = _piece(joiner, parts[0], axis)[1], 0
    length = sum(each.shape[along] for each in pieces)
    result = _room_for(pieces[0], along, length, _widest_class(pieces, np.bool_))
    for each in pieces:
        _require_c_order(each)
        start = _put_piece(result, each, along, start)
    return result


replaces(np.concatenate)(lambda arrays, /, axis=0: _join("concatenate", arrays, axis))
replaces(np.stack)(lambda arrays, axis=0: _join("stack", arrays, axis))
replaces(np.hstack)(lambda tup: _join("hstack", tup, 0))
replaces(np.vstack)(lambda tup: _join("vstack", tup, 0))
replaces(np.column_stack)(lambda tup: _join("column_stack", tup, 0))


def _add_type(cls: type) -> None:
    replaces(cls)(lambda value=0, /: _array(value, cls)[()])


for _name, _method in METHODS.items():
    setattr(Array, _name, _method)
for _name in ("astype", "clip", "round", "copy", "sum", "max", "min", "any", "all"):
    setattr(NumpyScalar, _name, METHODS[_name])
for _code in "?bBhHiIlLfd":
    _add_type(np.dtype(_code).type)
