"""NumPy's arrays and numbers as values, and arrays from lists. All else is in `sim.compiler.arrays`."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Iterator
from typing import Any

import numpy as np

from sim.cards.cards import Card
from sim.compiler.arrays import functions, inner_loops, models, shapes, strided, ufuncs  # noqa: F401
from sim.compiler.arrays.calling import METHODS, SEQUENCES, as_written, limit_empty_arrays, staged
from sim.compiler.arrays.words import Word
from sim.compiler.prelude.language import unpacked
from sim.compiler.prelude.sequences import Sequence, index_of
from sim.compiler.primitives.objects import concatenated, evaluated, is_fixed, record, refuse
from sim.compiler.registry import helper, replaces

_get, _set, _times = METHODS["__getitem__"], METHODS["assign"], METHODS["__mul__"]
_empty, _joined, _as_array = staged(strided.empty), staged(shapes.joined), staged(strided.as_array)
_chosen, _ignored = staged(ufuncs.chosen), staged(inner_loops.flags_of)
_put = staged(lambda array, place, row: strided.put(array.at(place), row))
_LIMITS: Any = {np.iinfo: namedtuple("iinfo", "min max")}
_LIMITS[np.finfo] = namedtuple("finfo", "min max eps tiny resolution")
_require_c_order = staged(lambda array: strided.require_c_order([array], counts_repeats=True))


@helper
class NumpyScalar:
    _REAL = np.generic
    _FIELDS = ("_value", "_class")
    _value: Any
    _class: type

    def item(self) -> Any:
        return self._value

    def astype(self, dtype: Any) -> Any:
        return _array(self, dtype)[()]

    def __bool__(self) -> bool:
        return bool(self._value)

    def __int__(self) -> int:
        return int(self._value)

    def __float__(self) -> float:
        return float(self._value)

    def __index__(self) -> int:
        if self._class is np.bool_:
            raise TypeError("a NumPy bool as an index")
        return index_of(self._value)

    def __round__(self: Any, digits: Any) -> Any:
        return round(self.round()._value) if digits is None else self.round(digits)

    def __mul__(self, other: Any) -> Any:
        return NotImplemented if isinstance(other, SEQUENCES) else _times(self, other)


@helper
class Array:
    """The fields are those of a `Strided`."""

    _REAL = np.ndarray
    _FIELDS = ("_data", "_start", "_element", "shape", "_steps")
    _IS_WRITABLE = True
    shape: tuple[int, ...]

    ndim = property(lambda self: len(self.shape))
    size, dtype = property(staged(lambda array: array.size)), property(staged(lambda array: array.dtype))
    T = property(METHODS["transpose"])
    flat = property(lambda self: record(Flat, self.ravel()))
    _at = staged(lambda array, place: array.at(place).or_number())
    __contains__ = staged(lambda array, value: strided.as_array(array == value).any())
    __bool__ = staged(lambda array: array.reshape(()).read() != 0)
    __float__ = staged(lambda array: Word(strided.cast(array.transpose(()).read(), np.dtype(float)).scalar))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        return _get(self, _of_known_length(index, len(self.shape)))

    def __setitem__(self, index: Any, value: Any) -> None:
        _set(self, _of_known_length(index, len(self.shape)), value)

    def __iter__(self) -> Iterator[Any]:
        return (self._at(place) for place in range(len(self)))

    def __reversed__(self) -> Iterator[Any]:
        return iter(self[::-1])

    def item(self: Any, *index: Any) -> Any:
        if len(index) == 1:
            return self.ravel()[index[0]]._value
        return (self if index else self.reshape(()))[index]._value

    def tolist(self) -> Any:
        return [each.tolist() if len(self.shape) > 1 else each._value for each in self]


@helper
class ReadOnlyArray(Array):
    _IS_WRITABLE = False


class Lookup:
    """An array of strings or cards, which can be indexed and compared. It holds their places in a list."""

    _REAL = np.ndarray
    _FIELDS = ("_items", "_places")

    def __len__(self: Any) -> int:
        return len(self._places)

    def __getitem__(self: Any, index: Any) -> Any:
        places = self._places[index]
        return record(Lookup, self._items, places) if isinstance(places, np.ndarray) else self._items[places]

    def __eq__(self: Any, other: Any) -> Any:
        if isinstance(other, (str, Card)):
            return np.array([each == other for each in self._items], bool)[self._places]
        table = np.array([[each == one for one in other._items] for each in self._items], bool)
        return table[self._places, other._places]

    _at, __iter__ = __getitem__, Sequence.__iter__

    def __ne__(self, other: Any) -> Any:
        return ~(self == other)


class Flat:
    _REAL = np.flatiter
    _FIELDS = ("_row",)

    def __getitem__(self: Any, index: Any) -> Any:
        return self._row[index].copy()


@helper
class Errstate:
    _REAL = np.errstate
    _FIELDS = ("_flags",)

    def _enter_or_leave(self, *error: Any) -> None:
        """It need do nothing: see `ignored_flags`."""


@helper
def exit_of(manager: Any) -> Any:
    is_errstate = isinstance(manager, np.errstate)
    return manager._enter_or_leave if is_errstate else refuse("`with`")


def _limits_of(info: Any, dtype: Any) -> Any:
    return _LIMITS[info](*[getattr(info(dtype), name) for name in _LIMITS[info]._fields])


def _of_known_length(index: Any, ndim: int) -> Any:
    return unpacked(index, ndim) if isinstance(index, tuple) and not is_fixed(index) else index


def _shape_of(items: Any) -> Any:
    if isinstance(items, SEQUENCES):
        return concatenated((len(items),), _shape_of(items[0]))
    return items.shape if isinstance(items, np.ndarray) else ()


def _widest_type(items: Any, dtype: Any) -> Any:
    """The type that holds `dtype` and all the items, of which there is at least one."""
    if isinstance(items, (int, float, np.generic, np.ndarray)):
        return evaluated(np.result_type, dtype, items.dtype if isinstance(items, np.ndarray) else type(items))
    found = None if isinstance(items, SEQUENCES) else refuse(*strided.NOT_NUMBERS)
    for each in items:
        found = _widest_type(each, dtype if found is None else found)
    if found is None:
        raise ValueError("a NumPy array from empty lists within a list")
    return found


def _filled(array: Any, items: Any) -> Any:
    if len(items) != len(array):
        raise ValueError
    for place, each in enumerate(items):
        is_nested = isinstance(each, SEQUENCES) and not is_fixed(each)
        _filled(array._at(place), each) if is_nested else _put(array, place, each)
    return array


def _from_items(items: Any, dtype: Any, if_empty: Any = float) -> Any:
    if dtype is None and if_empty is float:
        limit_empty_arrays(items)
    if len(items) == 0:
        return _empty((0,), if_empty if dtype is None else dtype)
    if (dtype is None or dtype is object) and isinstance(items[0], (str, Card)):
        if not all(type(each) is type(items[0]) for each in items):
            raise TypeError("a NumPy array of strings or cards together with other things")
        return record(Lookup, list(items), np.arange(len(items)))
    return _filled(_empty(_shape_of(items), _widest_type(items, bool) if dtype is None else dtype), items)


@helper
def with_array(go_on: Any, others: Any, items: Any, if_empty: type) -> Any:
    return go_on(others, _from_items(items, None, if_empty))


@replaces(np.array)
def _array(object: Any, dtype: Any = None, *, copy: Any = True) -> Any:
    if isinstance(object, np.ndarray):
        return object.astype(object.dtype if dtype is None else dtype, copy=copy)
    items = as_written(object)
    is_open = not is_fixed(items) and isinstance(items, SEQUENCES)
    return _from_items(items, dtype) if is_open else _as_array(items, dtype)


@replaces(np.fromiter)
def _fromiter(iter: Any, dtype: Any, count: Any = -1) -> Any:
    items = list(iter)
    return _filled(_empty((len(items) if count < 0 else count,), dtype), items)


def _join(joiner: str, parts: Any, axis: Any = 0) -> Any:
    """Parts whose number varies are joined one by one."""
    parts = as_written(parts)
    if is_fixed(parts):
        return _joined(joiner, parts, axis)
    result = _joined(joiner, (parts[0],), axis)
    for part in parts[1:]:
        _require_c_order(piece := _joined(joiner, (part,), axis))
        result = _joined("concatenate" if joiner == "stack" else joiner, (result, piece), axis)
    return result


@replaces(np.select)
def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    if len(condlist) != len(choicelist):
        raise ValueError
    result = _chosen(condlist[-1], choicelist[-1], default)
    for place in range(len(condlist) - 2, -1, -1):
        result = _chosen(condlist[place], choicelist[place], result)
    return result


@replaces(np.apply_along_axis)
def _apply_along_axis(func1d: Any, axis: Any, arr: Any, *args: Any, **kwargs: Any) -> Any:
    results = [np.array(func1d(row, *args, **kwargs)) for row in np.moveaxis(arr, axis, -1)]
    if np.asarray(arr).ndim != 2 or results[0].ndim > 1:
        refuse("`apply_along_axis` with other than two dimensions", "write a loop over the rows")
    table = _filled(_empty(_shape_of(results), results[0].dtype), results)
    return table if axis % 2 else table.T


replaces(np.errstate)(lambda **actions: record(Errstate, _ignored(**actions)))
replaces(np.concatenate)(lambda arrays, /, axis=0: _join("concatenate", arrays, axis))
replaces(np.stack)(lambda arrays, axis=0: _join("stack", arrays, axis))
replaces(np.hstack)(lambda tup: _join("hstack", tup))
replaces(np.vstack)(lambda tup: _join("vstack", tup))
replaces(np.column_stack)(lambda tup: _join("column_stack", tup))
replaces(np.finfo)(lambda dtype: evaluated(_limits_of, np.finfo, dtype))
replaces(np.iinfo)(lambda int_type: evaluated(_limits_of, np.iinfo, int_type))
replaces(np.shape)(lambda a: np.asarray(a).shape)
replaces(np.divmod)(lambda x1, x2, /: (np.floor_divide(x1, x2), np.remainder(x1, x2)))
replaces(np.asarray)(lambda a, dtype=None: _array(a, dtype, copy=False))
for _class in [np.dtype(code).type for code in "?bBhHiIlLfd"]:
    replaces(_class)(lambda value, /, *, cls=_class: _array(value, cls)[()])
for _name in METHODS.keys() & dir(np.ndarray) - vars(Array).keys():
    setattr(Array, _name, METHODS[_name])
for _name in METHODS.keys() & dir(np.int64) - vars(NumpyScalar).keys() - {"reshape", "squeeze", "transpose"}:
    setattr(NumpyScalar, _name, METHODS[_name])
