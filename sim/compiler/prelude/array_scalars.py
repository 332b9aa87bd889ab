"""NumPy's scalars, whose arithmetic is not Python's: it keeps a type, and True + True is True."""

from __future__ import annotations

import collections
import operator
from typing import Any

import numpy as np

from sim.compiler.prelude.sequences import index_of
from sim.compiler.primitives.objects import evaluated, record, refuse
from sim.compiler.primitives.scalars import exact_function, single_precision
from sim.compiler.refusals import Unsupported
from sim.compiler.registry import helper

_LISTS = (list, tuple, range, collections.deque)


def _limits(cls: Any) -> tuple[int, int]:
    return int(np.iinfo(cls).min), min(int(np.iinfo(cls).max), 2**63 - 1)


def result_class(operation: Any, left: type, right: type) -> type:
    """NumPy's own answer, which depends on the types alone."""
    cls = type(operation(left(1), right(1)))
    if cls is np.float32 and operation in (operator.pow, operator.floordiv, operator.mod):
        raise Unsupported("`**`, `//` or `%` on float32", "convert it with `float(...)`")
    return cls


def cast(value: Any, cls: Any) -> Any:
    """A Python number as a type holds it. NumPy would wrap, warn or raise where this raises."""
    if cls is np.bool_:
        return bool(value)
    if cls is np.float64:
        return float(value)
    if cls is np.float32:
        return single_precision(value)
    low, high = evaluated(_limits, cls)
    if not low <= int(value) <= high:
        raise OverflowError("a NumPy integer that wraps around")
    return int(value)


def bare(value: Any) -> Any:
    return value._value if isinstance(value, np.generic) else value  # type: ignore[attr-defined]


def numpy_scalar(value: Any, cls: type) -> Any:
    return record(NumpyScalar, cast(value, cls), cls)


def is_number(value: Any) -> bool:
    return isinstance(value, (np.generic, int, float))


def _arithmetic(operation: Any, left: Any, right: Any) -> Any:
    if operation is not operator.mul and (isinstance(left, _LISTS) or isinstance(right, _LISTS)):
        return operation(np.asarray(left), np.asarray(right))
    if not is_number(left) or not is_number(right):
        return NotImplemented
    cls = evaluated(result_class, operation, type(left), type(right))
    if operation is operator.pow:
        if cls is not type(left) and cls is not type(right):  # NumPy leaves this to the ufunc.
            return np.power(left, right)
        if cls is not np.float64 and right < 0:
            raise ValueError
    return numpy_scalar(operation(cast(bare(left), cls), cast(bare(right), cls)), cls)


def _comparison(operation: Any, left: Any, right: Any) -> Any:
    if not is_number(right):
        return operation(left, np.asarray(right)) if isinstance(right, _LISTS) else NotImplemented
    cls = evaluated(result_class, operator.add, type(left), type(right))
    left, right = bare(left), bare(right)
    if cls is np.float32 or cls is np.float64:
        left, right = cast(left, cls), cast(right, cls)
    return record(NumpyScalar, operation(left, right), np.bool_)


@helper
class NumpyScalar:
    _REAL = np.generic
    _FIELDS = ("_value", "_class")
    _value: Any
    _class: type

    def item(self) -> Any:
        return self._value

    tolist = item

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

    def __neg__(self) -> Any:
        if self._class is np.bool_:
            raise TypeError
        return numpy_scalar(-self._value, self._class)

    def __invert__(self) -> Any:
        return numpy_scalar(not self._value if self._class is np.bool_ else ~self._value, self._class)

    def __abs__(self) -> Any:
        return numpy_scalar(abs(self._value), self._class)

    def __round__(self, digits: Any) -> Any:
        if self._class is np.bool_ or (digits is not None and self._class is not np.float64):
            refuse("`round` of this NumPy type", "convert it with `float(...)`")
        if digits is None:
            return round(self._value)
        if not 0 <= digits <= 15:
            raise OverflowError
        scale = float(10 ** index_of(digits))
        return numpy_scalar(exact_function("rint", self._value * scale) / scale, np.float64)


COMPARISONS = {name: getattr(operator, name) for name in ("lt", "le", "gt", "ge", "eq", "ne")}
OPERATIONS = {
    name: getattr(operator, name + "_" * (name in ("and", "or")))
    for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
}


def _add_operator(name: str, operation: Any) -> None:
    apply = _comparison if name in COMPARISONS else _arithmetic
    setattr(NumpyScalar, f"__{name}__", lambda self, other: apply(operation, self, other))
    if name in OPERATIONS:
        setattr(NumpyScalar, f"__r{name}__", lambda self, other: apply(operation, other, self))


for _name, _operation in (COMPARISONS | OPERATIONS).items():
    _add_operator(_name, _operation)
