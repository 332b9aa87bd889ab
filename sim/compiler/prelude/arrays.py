"""NumPy arrays, element by element, and NumPy's scalars, whose arithmetic is not Python's.

Operations on whole arrays are left out: NumPy orders and fuses float arithmetic as the processor suggests.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from sim.compiler.anatomy import is_plain_dtype
from sim.compiler.prelude.sequences import Sequence, index_of, place_in
from sim.compiler.primitives.buffers import new_memory, read_element, write_element
from sim.compiler.primitives.objects import concatenated, evaluated, is_fixed, record, refuse
from sim.compiler.primitives.scalars import exact_function, is_scalar, single_precision
from sim.compiler.refusals import Unsupported
from sim.compiler.registry import helper, replaces

_WHOLE = (
    "arithmetic on whole NumPy arrays",
    "loop over the elements, as in `sum(w * x for w, x in zip(...))`",
)


def _scalar_class(dtype: Any) -> type:
    if not is_plain_dtype(np.dtype(dtype)):
        raise Unsupported(f"the NumPy type {np.dtype(dtype)}", "use ints, floats or bools")
    return np.dtype(dtype).type


def _limits(cls: Any) -> tuple[int, int]:
    return int(np.iinfo(cls).min), min(int(np.iinfo(cls).max), 2**63 - 1)


def _result_class(operation: Any, left: type, right: type) -> type:
    """NumPy's own answer, which depends on the types alone."""
    cls = _scalar_class(type(operation(left(1), right(1))))
    if cls is np.float32 and operation in (operator.pow, operator.floordiv, operator.mod):
        raise Unsupported("`**`, `//` or `%` on float32", "convert it with `float(...)`")
    return cls


def _cast(value: Any, cls: Any) -> Any:
    """A Python number as a type holds it. NumPy would wrap, warn or raise where this raises."""
    if cls is np.bool_:
        return bool(value)
    if cls is np.float64:
        return float(value)
    if cls is np.float32:
        return single_precision(value)
    low, high = evaluated(_limits, cls)
    if not low <= int(value) <= high:
        raise OverflowError
    return int(value)


def _bare(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        refuse(*_WHOLE)
    return value._value if isinstance(value, np.generic) else value  # type: ignore[attr-defined]


def _scalar(value: Any, cls: type) -> Any:
    return record(NumpyScalar, _cast(value, cls), cls)


def _is_number(value: Any) -> bool:
    if isinstance(value, (list, tuple, np.ndarray)):
        refuse(*_WHOLE)
    return isinstance(value, (np.generic, int, float))


def _arithmetic(operation: Any, left: Any, right: Any) -> Any:
    if not _is_number(left) or not _is_number(right):
        return NotImplemented
    cls = evaluated(_result_class, operation, type(left), type(right))
    if operation is operator.pow and cls is not np.float64 and right < 0:
        raise ValueError
    return _scalar(operation(_cast(_bare(left), cls), _cast(_bare(right), cls)), cls)


def _comparison(operation: Any, left: Any, right: Any) -> Any:
    if not _is_number(right):
        return NotImplemented
    cls = evaluated(_result_class, operator.add, type(left), type(right))
    left, right = _bare(left), _bare(right)
    if cls is np.float32 or cls is np.float64:
        left, right = _cast(left, cls), _cast(right, cls)
    return record(NumpyScalar, operation(left, right), np.bool_)


@helper
class NumpyScalar:
    _REAL = np.generic
    _FIELDS = ("_value", "_class")
    _value: Any
    _class: type

    def item(self) -> Any:
        return self._value

    def __bool__(self) -> bool:
        return bool(self._value)

    def __int__(self) -> int:
        return int(self._value)

    def __float__(self) -> float:
        return float(self._value)

    def __index__(self) -> int:
        if self._class is np.bool_:
            refuse("a NumPy bool as an index", "convert it with `int(...)`")
        return index_of(self._value)

    def __neg__(self) -> Any:
        if self._class is np.bool_:
            raise TypeError
        return _scalar(-self._value, self._class)

    def __invert__(self) -> Any:
        return _scalar(not self._value if self._class is np.bool_ else ~self._value, self._class)

    def __abs__(self) -> Any:
        return _scalar(abs(self._value), self._class)

    def __round__(self, digits: Any) -> Any:
        if self._class is np.bool_ or (digits is not None and self._class is not np.float64):
            refuse("`round` of this NumPy type", "convert it with `float(...)`")
        if digits is None:
            return round(self._value)
        if not 0 <= digits <= 15:
            raise OverflowError
        scale = float(10 ** index_of(digits))
        return _scalar(exact_function("rint", self._value * scale) / scale, np.float64)


def _add_operators(name: str, operation: Any) -> None:
    if name in ("lt", "le", "gt", "ge", "eq", "ne"):
        setattr(NumpyScalar, f"__{name}__", lambda self, other: _comparison(operation, self, other))
    else:
        setattr(NumpyScalar, f"__{name}__", lambda self, other: _arithmetic(operation, self, other))
        setattr(NumpyScalar, f"__r{name}__", lambda self, other: _arithmetic(operation, other, self))
    for prefix in ("", "r", "i"):
        setattr(Array, f"__{prefix}{name}__", lambda self, other: refuse(*_WHOLE))


@helper
class Array:
    """A C-ordered array, or a row of one, which begins `_start` elements into the data."""

    _REAL = np.ndarray
    _FIELDS = ("_data", "_start", "_element", "shape")
    _data: Any
    _start: int
    _element: type
    shape: tuple[int, ...]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return _product(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __bool__(self) -> bool:
        return refuse("the truth of an array", "test its `len`, or an element")

    def _row(self, index: Any) -> Any:
        """What an int or a tuple of ints selects, as an array even if that has no dimensions."""
        if is_fixed(index):
            return self._row(index[0])._row(index[1:]) if index else self
        if isinstance(index, bool) or not (is_scalar(index) or isinstance(index, (int, np.integer))):
            refuse("a slice, list, bool or mask as a NumPy index", "index with whole numbers, in a loop")
        rest = self.shape[1:]
        start = self._start + place_in(index, self.shape[0]) * _product(rest)
        return record(Array, self._data, start, self._element, rest)

    def __getitem__(self, index: Any) -> Any:
        row = self._row(index)
        return row if row.shape else row._flat_at(0)

    _at = __getitem__
    __iter__ = Sequence.__iter__

    def _flat_at(self, place: int) -> Any:
        return record(
            NumpyScalar, read_element(self._data, self._start + place, self._element), self._element
        )

    def _flat(self) -> Iterator[Any]:
        return (self._flat_at(place) for place in range(self.size))

    def _put(self, place: int, value: Any) -> None:
        if not _is_number(value):
            refuse("a NumPy array of anything but numbers", "use a list")
        write_element(self._data, self._start + place, self._element, _cast(_bare(value), self._element))

    def __setitem__(self, index: Any, value: Any) -> None:
        is_all = (
            isinstance(index, slice) and index.start is None and index.stop is None and index.step is None
        )
        (self if is_all else self._row(index)).fill(value)

    def __contains__(self, value: Any) -> bool:
        return any(each == value for each in self._flat())

    def fill(self, value: Any) -> None:
        for place in range(self.size) if self.shape else ():
            self._put(place, value)
        if not self.shape:
            self._put(0, value)

    def copy(self) -> Any:
        result = _zeros(self.shape, self._element)
        for place, each in enumerate(self._flat()):
            result._put(place, each)
        return result

    def tolist(self) -> list[Any]:
        return [each.tolist() if self.ndim > 1 else each.item() for each in self]

    def sum(self) -> Any:
        if self._element is np.float64 or self._element is np.float32:
            refuse("NumPy's sum of floats", "use Python's `sum`")
        return _scalar(sum(each._value for each in self._flat()), evaluated(_sum_class, self._element))

    def mean(self) -> Any:
        return self.sum() / self.size

    def any(self) -> Any:
        return _scalar(any(self._flat()), np.bool_)

    def all(self) -> Any:
        return _scalar(all(self._flat()), np.bool_)

    def argmax(self) -> Any:
        return _scalar(max(range(self.size), key=self._comparable), np.intp)

    def argmin(self) -> Any:
        return _scalar(min(range(self.size), key=self._comparable), np.intp)

    def max(self) -> Any:
        return self._flat_at(self.argmax()._value)

    def min(self) -> Any:
        return self._flat_at(self.argmin()._value)

    def _comparable(self, place: int) -> Any:
        value = self._flat_at(place)._value
        if math.isnan(value):
            raise ValueError
        return value


def _sum_class(cls: Any) -> type:
    return type(np.ones(1, cls).sum())


def _product(sizes: Any) -> int:
    return sizes[0] * _product(sizes[1:]) if sizes else 1


def _sizes(shape: Any) -> Any:
    if not is_fixed(shape):
        return _sizes((shape,))
    if shape and shape[0] < 0:
        raise ValueError
    return concatenated((index_of(shape[0]),), _sizes(shape[1:])) if shape else ()


@replaces(np.zeros)
def _zeros(shape: Any, dtype: Any = float) -> Any:
    if isinstance(shape, (list, tuple)) and not is_fixed(shape):
        refuse("an array shape of varying length", "write the shape as a tuple")
    shape = _sizes(shape)
    return record(Array, new_memory(_product(shape) + 1), 0, evaluated(_scalar_class, dtype), shape)


@replaces(np.full)
def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    result = _zeros(shape, type(fill_value) if dtype is None else dtype)
    result.fill(fill_value)
    return result


replaces(np.ones)(lambda shape, dtype=float: _full(shape, 1, dtype))


@replaces(np.array)
def _array(items: Any, dtype: Any = None) -> Any:
    if not isinstance(items, (list, tuple, range)):
        refuse("`numpy.array` of anything but a list of numbers", "index what you have, or `.copy()` it")
    if dtype is None:
        dtype = np.float64 if len(items) == 0 else np.bool_
        for each in items:
            dtype = evaluated(_common_class, dtype, type(each))
    result = _zeros(len(items), dtype)
    for place, each in enumerate(items):
        result._put(place, each)
    return result


def _common_class(first: Any, second: Any) -> type:
    return _scalar_class(np.result_type(first, second))


def _as_array(items: Any) -> Any:
    return items if isinstance(items, np.ndarray) else _array(items)


def _add_function(name: str) -> None:
    replaces(getattr(np, name))(lambda items: getattr(_as_array(items), name)())


replaces(np.asarray)(_as_array)
for _name in ("sum", "mean", "max", "min", "argmax", "argmin", "any", "all"):
    _add_function(_name)
for _name in ("lt", "le", "gt", "ge", "eq", "ne", "add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    _add_operators(_name, getattr(operator, _name))
for _name in ("and", "or", "xor"):
    _add_operators(_name, getattr(operator, f"__{_name}__"))
Array.__matmul__ = Array.__rmatmul__ = Array.__add__  # type: ignore[attr-defined]
