"""Numbers, step for step as CPython computes them."""

from __future__ import annotations

import math
from typing import Any

from sim.compiler.prelude.sequences import index_of
from sim.compiler.primitives.objects import choose, evaluated, invoke, is_known, plain, refuse
from sim.compiler.primitives.scalars import (
    as_float,
    as_index,
    c_function,
    count_bits,
    exact_function,
    is_scalar,
    truncated,
)
from sim.compiler.registry import extends, helper, replaces

_BIT_LENGTH = int.bit_length


@extends(int, float)
class _Number:
    def bit_count(self: Any) -> int:
        return count_bits("ctpop", abs(self | 0))

    def bit_length(self: Any) -> int:
        size = abs(self | 0)
        if is_known(size):
            return evaluated(_BIT_LENGTH, size)
        return count_bits("ctlz", size ^ size) - count_bits("ctlz", size)

    def is_integer(self: Any) -> bool:
        return math.isfinite(self) and exact_function("floor", self) == self


@helper
def type_of_number(number: Any) -> type:
    return int if isinstance(number, int) else float


@replaces(int)
def _int(value: Any = 0, /, base: Any = None) -> int:
    value = plain(value)
    if base is not None:
        return evaluated(int, value, base) if is_known((value, base)) else value._in_base(index_of(base))
    if isinstance(value, str):
        return value._as_int()  # type: ignore[attr-defined]
    return truncated(value) if is_scalar(value) else invoke("__int__", value)


@replaces(float)
def _float(value: Any = 0.0, /) -> float:
    return evaluated(float, value) if isinstance(value, str) else real(value)


def real(value: Any) -> float:
    value = plain(value)
    return as_float(value) if is_scalar(value) else invoke("__float__", value)


@replaces(abs)
def _abs(value: Any, /) -> Any:
    value = plain(value)
    return choose(value < 0, -value, +value) if is_scalar(value) else invoke("__abs__", value)


@replaces(round)
def _round(number: Any, ndigits: Any = None) -> Any:
    number = plain(number)
    if not is_scalar(number):
        return invoke("__round__", number, ndigits)
    if ndigits is not None and not 0 <= index_of(ndigits) <= 15:
        if is_known(ndigits):
            refuse("`round` to tens or to more than 15 places", "divide first, as in `10 * round(x / 10)`")
        raise OverflowError("`round` to tens, or beyond 15 digits")
    if isinstance(number, int):
        return int(number)
    if ndigits is None:
        return truncated(exact_function("rint", number))
    # Python rounds the exact value. The product may have been rounded onto a tie; its error breaks that tie.
    scale = float(10 ** index_of(ndigits))
    scaled = number * scale
    if not abs(scaled) < 2.0**51:
        if math.isfinite(number):
            raise OverflowError("`round` to tens, or beyond 15 digits")
        return number
    whole, error = exact_function("rint", scaled), exact_function("fma", number, scale, -scaled)
    if abs(scaled - whole) == 0.5 and error != 0:
        whole = scaled + (0.5 if error > 0 else -0.5)
    return whole / scale


def _float_divmod(left: float, right: float) -> tuple[float, float]:
    if right == 0 or not math.isfinite(left):
        raise ZeroDivisionError
    rest = c_function("fmod", left, right)
    quotient = (left - rest) / right
    if rest != 0 and (right < 0) != (rest < 0):
        rest += right
        quotient -= 1.0
    whole = exact_function("floor", quotient)
    return whole + 1.0 if quotient - whole > 0.5 else whole, rest


@helper
def number_floordiv(left: Any, right: Any) -> Any:
    if isinstance(left, int) and isinstance(right, int):
        return as_index(left) // as_index(right)
    return _float_divmod(as_float(left), as_float(right))[0]


@helper
def number_mod(left: Any, right: Any) -> Any:
    if isinstance(left, int) and isinstance(right, int):
        return as_index(left) % as_index(right)
    return _float_divmod(as_float(left), as_float(right))[1]


@helper
def number_pow(base: Any, exponent: Any) -> Any:
    if not (isinstance(base, int) and isinstance(exponent, int) and exponent >= 0):
        return _float_pow(base, exponent)
    result, base, exponent = 1, as_index(base), as_index(exponent)
    while exponent:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent:
            base *= base
    return result


@replaces(math.pow)
def _float_pow(base: Any, exponent: Any, /) -> float:
    return finite(c_function("pow", real(base), real(exponent)))


replaces(pow)(lambda base, exp: base**exp)
replaces(divmod)(lambda left, right: (left // right, left % right))


def finite(result: float) -> float:
    """Python raises for most results that are not finite. The interpreter can sort out the rest."""
    if not math.isfinite(result):
        raise ValueError("a function of `math` whose result is not finite")
    return result
