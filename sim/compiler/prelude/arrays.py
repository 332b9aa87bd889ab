"""NumPy arrays: indexing, slices, element-wise arithmetic and reductions.

Matrix products and ufuncs such as `exp` are left out, since their last bits depend on the processor.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from sim.compiler.calls import FOR_A_MODEL
from sim.compiler.prelude.array_scalars import (
    COMPARISONS,
    OPERATIONS,
    NumpyScalar,
    bare,
    cast,
    is_number,
    numpy_scalar,
    result_class,
    scalar_class,
)
from sim.compiler.prelude.sequences import Sequence, index_of, place_in
from sim.compiler.primitives.buffers import new_memory, read_element, write_element
from sim.compiler.primitives.objects import concatenated, evaluated, is_fixed, is_known, record, refuse
from sim.compiler.primitives.scalars import is_scalar
from sim.compiler.registry import helper, replaces

_LONGEST_SUM_BLOCK = 128
_BY_ROWS = f"loop over the rows; {FOR_A_MODEL}"
_BY_PRODUCTS = f"write `(a * b).sum()`, or `sum(x * y for x, y in zip(a, b))`; {FOR_A_MODEL}"
_BY_INDICES = f"use whole numbers and slices, or one list or mask; {FOR_A_MODEL}"


@helper
class Array:
    """A window on some data: the element at `index` is `_start + sum(index * _steps)` elements in."""

    _REAL = np.ndarray
    _FIELDS = ("_data", "_start", "_element", "shape", "_steps")
    _data: Any
    _start: int
    _element: type
    shape: tuple[int, ...]
    _steps: tuple[int, ...]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return _product(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __bool__(self) -> bool:
        return refuse("the truth of an array", "use its `len`, `any` or `all`")

    def _window(self, indices: Any, axis: int = 0) -> Any:
        """What the indices select, as an array even if that has no dimensions."""
        if not is_fixed(indices):
            return self._window((indices,))
        if not indices:
            return self
        if indices[0] is None or indices[0] is ...:
            refuse("`None` or `...` as an index, as for broadcasting between arrays", _BY_ROWS)
        index, step = indices[0], self._steps[axis]
        if isinstance(index, slice):
            places = index._places(self.shape[axis])  # type: ignore[attr-defined]
            first, size, new_step = places.start, (len(places),), (step * places.step,)
        elif isinstance(index, bool) or not (is_scalar(index) or isinstance(index, (int, np.integer))):
            return refuse("this kind of NumPy index", _BY_INDICES)
        else:
            first, size, new_step = place_in(index, self.shape[axis]), (), ()  # type: ignore[assignment]
        shape, steps = _spliced(self.shape, axis, size), _spliced(self._steps, axis, new_step)
        window = record(Array, self._data, self._start + first * step, self._element, shape, steps)
        return window._window(indices[1:], axis + len(size))

    def _chosen(self, indices: Any) -> list[int]:
        """The places that a mask, or a list of whole numbers, selects."""
        count, step = len(one_row(self)), self._steps[0]
        if isinstance(indices, list) and not indices:
            return []
        indices = one_row(indices)
        if indices._element is np.bool_:
            if len(indices) != count:
                raise IndexError
            return [self._start + step * index for index in range(count) if indices[index]]
        if indices._element is np.float64 or indices._element is np.float32:
            raise IndexError
        return [self._start + step * place_in(index, count) for index in indices]

    def __getitem__(self, indices: Any) -> Any:
        if isinstance(indices, (list, np.ndarray)):
            places = self._chosen(indices)
            return filled(len(places), self._element, (self._read(place) for place in places))
        window = self._window(indices)
        return window if window.shape else window._read(window._start)

    _at = __getitem__
    __iter__: Any = Sequence.__iter__

    def _places(self) -> Iterator[int]:
        return _places(self._start, self.shape, self._steps)

    def _flat(self) -> Iterator[Any]:
        return (self._read(place) for place in self._places())

    def _read(self, place: int) -> Any:
        return record(NumpyScalar, read_element(self._data, place, self._element), self._element)

    def _write(self, place: int, value: Any) -> None:
        if not is_number(value):
            refuse("a NumPy array of anything but numbers", "use a list")
        write_element(self._data, place, self._element, cast(bare(value), self._element))

    def __setitem__(self, indices: Any, value: Any) -> None:
        if isinstance(indices, (list, np.ndarray)):
            places = self._chosen(indices)
            values = _zeros(len(places), self._element)
            values[()] = value
            for index, place in enumerate(places):
                self._write(place, values[index])
            return
        window = self._window(indices)
        if isinstance(value, np.ndarray):
            for place, each in zip(window._places(), beside(window, value.copy())):  # noqa: B905
                window._write(place, each)
        else:
            window.fill(value)

    def __contains__(self, value: Any) -> bool:
        return any(each == value for each in self._flat())

    def fill(self, value: Any) -> None:
        for place in self._places():
            self._write(place, value)

    def copy(self) -> Any:
        return self.astype(self._element)

    def astype(self, dtype: Any) -> Any:
        return filled(self.shape, dtype, self._flat())

    def tolist(self) -> list[Any]:
        return [each.tolist() if self.ndim > 1 else each.item() for each in self]

    def __neg__(self) -> Any:
        return filled(self.shape, self._element, (-each for each in self._flat()))

    def __invert__(self) -> Any:
        return filled(self.shape, self._element, (~each for each in self._flat()))

    def __reversed__(self) -> Iterator[Any]:
        return iter(self[::-1])

    def _sums(self, axis: Any) -> Any:
        is_float = self._element is np.float64 or self._element is np.float32
        if self.ndim != 2 or is_float or not is_known(axis) or axis not in (0, 1, -1):
            refuse("`axis=` for anything but a table of whole numbers", "sum one row at a time")
        count = self.shape[1 if axis == 0 else 0]
        sums = ((self[:, index] if axis == 0 else self[index]).sum() for index in range(count))
        return filled(count, evaluated(_sum_class, self._element), sums)

    def sum(self, axis: Any = None) -> Any:
        if axis is not None:
            return self._sums(axis)
        if self._element is not np.float64 and self._element is not np.float32:
            return numpy_scalar(
                sum(each._value for each in self._flat()), evaluated(_sum_class, self._element)
            )
        if self.ndim > 1:
            refuse("the sum of a table of floats", "sum one row at a time")
        if len(self) > _LONGEST_SUM_BLOCK:
            raise OverflowError("NumPy's sum of over 128 floats")
        # As NumPy adds: eight running sums, these in pairs, then the rest one by one.
        whole, result = len(self) & ~7, numpy_scalar(0, self._element)
        if whole:
            sums = self[:8].copy()
            for place in range(8, whole):
                sums[place & 7] += self[place]
            for pair in range(4):
                sums[pair] = sums[2 * pair] + sums[2 * pair + 1]
            result = (sums[0] + sums[1]) + (sums[2] + sums[3])
        for place in range(whole, len(self)):
            result += self[place]
        return result

    def mean(self) -> Any:
        if self._element is np.float32:
            refuse("the mean of float32", "divide the sum by the length")
        return self.sum() / self.size

    def any(self) -> Any:
        return numpy_scalar(any(self._flat()), np.bool_)

    def all(self) -> Any:
        return numpy_scalar(all(self._flat()), np.bool_)

    def argmax(self) -> Any:
        return numpy_scalar(max(enumerate(self._flat()), key=lambda pair: comparable(pair[1]))[0], np.intp)

    def argmin(self) -> Any:
        return numpy_scalar(min(enumerate(self._flat()), key=lambda pair: comparable(pair[1]))[0], np.intp)

    def max(self) -> Any:
        return max(self._flat(), key=comparable)

    def min(self) -> Any:
        return min(self._flat(), key=comparable)

    def dot(self, other: Any) -> Any:
        return refuse(
            "a NumPy matrix product, whose last digits depend on the processor",
            _BY_PRODUCTS,
        )

    __matmul__ = __rmatmul__ = dot


def comparable(element: Any) -> Any:
    if math.isnan(element._value):
        raise ValueError("a NaN in a sort or a search")
    return element._value


def _sum_class(cls: Any) -> type:
    return type(np.ones(1, cls).sum())


def _spliced(items: Any, place: int, new: Any) -> Any:
    return concatenated(concatenated(items[:place], new), items[place + 1 :])


def _product(sizes: Any) -> int:
    return sizes[0] * _product(sizes[1:]) if sizes else 1


def _places(start: int, shape: Any, steps: Any) -> Iterator[int]:
    if not shape:
        yield start
        return
    for index in range(shape[0]):
        yield from _places(start + index * steps[0], shape[1:], steps[1:])


def beside(array: Any, other: Any) -> Iterator[Any]:
    """The elements of `other` that go with those of `array`."""
    if not isinstance(other, np.ndarray):
        return (other for _ in range(array.size))
    if other.ndim != array.ndim:
        refuse("broadcasting between arrays", _BY_ROWS)
    if other.shape != array.shape:
        raise ValueError("broadcasting between arrays of different shapes")
    return other._flat()  # type: ignore[attr-defined]


def _elementwise(operation: Any, array: Any, other: Any, is_reflected: bool) -> Any:
    if isinstance(other, (list, tuple)):
        other = _array(other)
    if not isinstance(other, np.ndarray) and not is_number(other):
        return refuse("an array combined with something that is no number", "loop over the elements")
    if operation is operator.pow:
        is_square = not is_reflected and type(other) is int and is_known(other) and other == 2
        if not is_square or array._element is np.bool_:
            refuse("`**` on a whole array, other than `** 2`", "multiply, or loop over the elements")
        return array * array
    pairs = zip(array._flat(), beside(array, other))  # noqa: B905
    results = (
        operation(second, first) if is_reflected else operation(first, second) for first, second in pairs
    )
    return filled(
        array.shape, evaluated(result_class, operation, array._element, element_class(other)), results
    )


def _in_place(operation: Any, array: Any, other: Any) -> Any:
    result = _elementwise(operation, array, other, False)
    if not evaluated(np.can_cast, result._element, array._element, "same_kind"):
        raise TypeError
    array[()] = result
    return array


def _add_operator(name: str, operation: Any) -> None:
    setattr(Array, f"__{name}__", lambda self, other: _elementwise(operation, self, other, False))
    if name in OPERATIONS:
        setattr(Array, f"__r{name}__", lambda self, other: _elementwise(operation, self, other, True))
        setattr(Array, f"__i{name}__", lambda self, other: _in_place(operation, self, other))


def _sizes(shape: Any) -> Any:
    if isinstance(shape, (list, tuple)) and not is_fixed(shape):
        refuse("an array shape of varying length", "write the shape as a tuple")
    if not is_fixed(shape):
        return _sizes((shape,))
    if shape and shape[0] < 0:
        raise ValueError
    return concatenated((index_of(shape[0]),), _sizes(shape[1:])) if shape else ()


def _steps_in(shape: Any) -> Any:
    return concatenated((_product(shape[1:]),), _steps_in(shape[1:])) if shape else ()


@replaces(np.zeros)
def _zeros(shape: Any, dtype: Any = float) -> Any:
    shape = _sizes(shape)
    data = new_memory(_product(shape) + 1)
    return record(Array, data, 0, evaluated(scalar_class, dtype), shape, _steps_in(shape))


def filled(shape: Any, dtype: Any, elements: Any) -> Any:
    result = _zeros(shape, dtype)
    for place, each in enumerate(elements):
        result._write(place, each)
    return result


@replaces(np.full)
def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    result = _zeros(shape, type(fill_value) if dtype is None else dtype)
    result.fill(fill_value)
    return result


@replaces(np.array)
def _array(items: Any, dtype: Any = None) -> Any:
    if isinstance(items, np.ndarray):
        return items.copy() if dtype is None else items.astype(dtype)
    if not isinstance(items, (list, tuple, range)):
        refuse("`numpy.array` of anything but a list of numbers", "build a list first")
    shape = _shape_of(items)
    if dtype is None:
        for each in _leaves(items, shape):
            dtype = evaluated(_common_class, dtype or np.bool_, type(each))
    return filled(shape, dtype or np.float64, _leaves(items, shape))


def _shape_of(items: Any) -> Any:
    if not isinstance(items, (list, tuple, range, np.ndarray)):
        return ()
    return concatenated((len(items),), _shape_of(items[0]) if len(items) else ())


def _leaves(items: Any, shape: Any) -> Iterator[Any]:
    if bool(shape) != isinstance(items, (list, tuple, range, np.ndarray)) or (
        shape and len(items) != shape[0]
    ):
        raise ValueError
    if not shape:
        yield items
        return
    for each in items:
        yield from _leaves(each, shape[1:])


@replaces(np.bincount)
def _bincount(x: Any, minlength: Any = 0) -> Any:
    if minlength < 0 or any(index_of(each) < 0 for each in x):
        raise ValueError
    counts = _zeros(max(max((index_of(each) + 1 for each in x), default=0), minlength), np.intp)
    for each in x:
        counts[index_of(each)] += 1
    return counts


def _common_class(first: Any, second: Any) -> type:
    return scalar_class(np.result_type(first, second))


@replaces(np.asarray)
def as_array(items: Any) -> Any:
    return items if isinstance(items, np.ndarray) else _array(items)


def one_row(items: Any) -> Any:
    array = as_array(items)
    if array.ndim > 1:
        refuse("this NumPy operation on more than one dimension", "take one row at a time")
    return array


def element_class(value: Any) -> type:
    return value._element if isinstance(value, np.ndarray) else type(value)  # type: ignore[attr-defined]


replaces(np.ones)(lambda shape, dtype=float: _full(shape, 1, dtype))
replaces(np.dot, np.matmul)(Array.dot)
for _name, _operation in (COMPARISONS | OPERATIONS).items():
    _add_operator(_name, _operation)
