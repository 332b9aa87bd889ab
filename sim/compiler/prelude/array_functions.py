"""The functions of NumPy that give the same bits on every processor."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from sim.compiler.prelude.array_scalars import bare, cast, is_number, numpy_scalar, result_class, scalar_class
from sim.compiler.prelude.arrays import Array, as_array, beside, comparable, element_class, filled, one_row
from sim.compiler.prelude.sequences import index_of
from sim.compiler.primitives.objects import evaluated, is_known, refuse
from sim.compiler.registry import replaces


def _operand(value: Any) -> Any:
    return value if _is_single(value) else as_array(value)


def _is_single(value: Any) -> bool:
    return not isinstance(value, (list, tuple)) and is_number(value)


def _unary_class(function: Any, cls: type) -> type:
    return scalar_class(type(function(cls(1))))


def _add_unary(function: Any, on_number: Any) -> None:
    @replaces(function)
    def apply(value: Any, /) -> Any:
        value = _operand(value)
        cls = evaluated(_unary_class, function, element_class(value))
        if isinstance(value, np.ndarray):
            return filled(value.shape, cls, (on_number(each._value) for each in value._flat()))  # type: ignore[attr-defined]
        return numpy_scalar(on_number(bare(value)), cls)


def _add_choice(function: Any, choose: Any) -> None:
    def chosen(left: Any, right: Any, cls: type) -> Any:
        return choose(comparable(numpy_scalar(bare(left), cls)), comparable(numpy_scalar(bare(right), cls)))

    @replaces(function)
    def apply(left: Any, right: Any, /) -> Any:
        left, right = _operand(left), _operand(right)
        cls = evaluated(result_class, function, element_class(left), element_class(right))
        array = left if isinstance(left, np.ndarray) else right
        if not isinstance(array, np.ndarray):
            return numpy_scalar(chosen(left, right, cls), cls)
        pairs = zip(beside(array, left), beside(array, right))  # noqa: B905
        return filled(array.shape, cls, (chosen(first, second, cls) for first, second in pairs))


@replaces(np.clip)
def _clip(a: Any, a_min: Any, a_max: Any) -> Any:
    a = _operand(a)
    if not isinstance(a, (np.ndarray, np.generic)):
        a = numpy_scalar(a, evaluated(scalar_class, type(a)))
    if a_min is None and a_max is None:
        raise ValueError
    raised = a if a_min is None else np.maximum(a, a_min)
    return raised if a_max is None else np.minimum(raised, a_max)


def _where_class(first: type, second: type) -> type:
    return scalar_class(np.where(True, first(1), second(1)).dtype)


@replaces(np.where)
def _where(condition: Any, x: Any, y: Any, /) -> Any:
    if _is_single(condition):
        refuse("`numpy.where` on one number", "write `x if condition else y`")
    condition, x, y = as_array(condition), _operand(x), _operand(y)
    cls = evaluated(_where_class, element_class(x), element_class(y))
    rows = zip(condition._flat(), beside(condition, x), beside(condition, y))  # noqa: B905
    return filled(condition.shape, cls, (cast(bare(yes if test else no), cls) for test, yes, no in rows))


@replaces(np.flatnonzero)
def _flatnonzero(a: Any) -> Any:
    places = [place for place, each in enumerate(as_array(a)._flat()) if each]
    return filled(len(places), np.intp, places)


replaces(np.nonzero)(lambda a: (_flatnonzero(one_row(a)),))


def _are_ints(numbers: Any) -> bool:
    return not numbers or (type(numbers[0]) is int and _are_ints(numbers[1:]))


@replaces(np.arange)
def _arange(*bounds: Any) -> Any:
    if not bounds or len(bounds) > 3 or not _are_ints(bounds):
        refuse("`numpy.arange` of anything but Python's ints", "use `range`, and scale the result")
    numbers = range(*bounds)
    return filled(len(numbers), np.intp, numbers)


def _cumsum(a: Any) -> Any:
    row = one_row(a)
    sums = row.astype(evaluated(_unary_class, np.sum, row._element))
    for place in range(1, len(sums)):
        sums[place] += sums[place - 1]
    return sums


@replaces(np.diff)
def _diff(a: Any) -> Any:
    row = one_row(a)
    return row[1:] != row[:-1] if row._element is np.bool_ else row[1:] - row[:-1]


_COUNT_CLASS = type(np.count_nonzero([1]))  # It is Python's int in some versions of NumPy.


@replaces(np.count_nonzero)
def _count_nonzero(a: Any) -> Any:
    count = sum(1 for each in as_array(a)._flat() if each)
    return count if _COUNT_CLASS is int else numpy_scalar(count, _COUNT_CLASS)


@replaces(np.sort)
def _sort(a: Any) -> Any:
    row = one_row(a)
    return filled(row.shape, row._element, sorted(comparable(each) for each in row))


def _argsort(a: Any, *, kind: Any = None) -> Any:
    if not is_known(kind) or kind not in ("stable", "mergesort"):
        refuse("`argsort`, whose order of ties depends on the processor", 'pass `kind="stable"`')
    row = one_row(a)
    return filled(row.shape, np.intp, sorted(range(len(row)), key=lambda place: comparable(row[place])))


def _var(a: Any, *, ddof: Any = 0) -> Any:
    row = one_row(a)
    if len(row) <= index_of(ddof):
        raise ZeroDivisionError
    offsets = row - row.mean()
    return (offsets * offsets).sum() / (len(row) - ddof)


def _std(a: Any, *, ddof: Any = 0) -> Any:
    return np.sqrt(_var(a, ddof=ddof))


def _add_method(name: str, function: Any) -> None:
    setattr(Array, name, replaces(getattr(np, name))(function))


def _add_function(name: str) -> None:
    replaces(getattr(np, name))(lambda items: getattr(as_array(items), name)())


def _add_type(cls: type) -> None:
    @replaces(cls)
    def convert(number: Any, /) -> Any:
        if not _is_single(number):
            refuse("a NumPy type called on anything but a number", "use `astype`")
        return numpy_scalar(bare(number), cls)


_add_type(np.float64)
_add_type(np.int64)
_add_unary(np.abs, abs)
_add_unary(np.sqrt, math.sqrt)
_add_choice(np.minimum, min)
_add_choice(np.maximum, max)
Array.__abs__ = lambda self: np.abs(self)  # type: ignore[attr-defined]
Array.clip = _clip  # type: ignore[attr-defined]
replaces(np.sum)(lambda a, axis=None: as_array(a).sum(axis))
for _name in ("mean", "max", "min", "argmax", "argmin", "any", "all"):
    _add_function(_name)
for _function in (_cumsum, _argsort, _var, _std):
    _add_method(_function.__name__[1:], _function)
