"""Numbers, `math` and `statistics`, bit for bit as CPython computes them."""

from __future__ import annotations

import math
import statistics
from typing import Any

from sim.compiler.prelude.language import borrowed
from sim.compiler.prelude.sequences import index_of
from sim.compiler.primitives.objects import choose, evaluated, invoke, is_known, plain, refuse, throw
from sim.compiler.primitives.scalars import (
    as_float,
    as_index,
    c_function,
    count_bits,
    exact_function,
    is_scalar,
    truncated,
    widened,
)
from sim.compiler.registry import MISSING, extends, helper, replaces

_BIT_LENGTH = int.bit_length
_FROM_C = (
    *("exp", "exp2", "expm1", "log2", "log10", "log1p", "cbrt", "erf", "erfc"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
)
# `statistics.mean` is exact: it holds numbers as whole multiples of 2**-_PLACES.
_HIGH_PLACES, _LOW_PLACES = 28, 52
_PLACES = _HIGH_PLACES + _LOW_PLACES
# With more bits than a float has, and the last one set if anything was cut off, `float` rounds rightly.
_BITS = 58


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
        return evaluated(int, value, base)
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


# `math`


def _from_c(name: str) -> Any:
    return lambda x: finite(c_function(name, real(x)))


for _name in _FROM_C:
    replaces(getattr(math, _name))(_from_c(_name))

replaces(math.fmod)(lambda x, y: finite(c_function("fmod", real(x), real(y))))
replaces(math.degrees)(lambda x: real(x) * (180.0 / math.pi))
replaces(math.radians)(lambda x: real(x) * (math.pi / 180.0))
replaces(math.sqrt)(lambda x: finite(exact_function("sqrt", real(x))))
replaces(math.fabs)(lambda x: exact_function("fabs", real(x)))
replaces(math.isfinite)(lambda x: exact_function("fabs", real(x)) < math.inf)
replaces(math.isinf)(lambda x: exact_function("fabs", real(x)) == math.inf)
replaces(math.isnan)(lambda x: real(x) != real(x))
replaces(math.trunc)(lambda x: x + 0 if isinstance(x, int) else truncated(real(x)))
replaces(math.floor)(lambda x: x + 0 if isinstance(x, int) else truncated(exact_function("floor", real(x))))
replaces(math.ceil)(lambda x: x + 0 if isinstance(x, int) else truncated(exact_function("ceil", real(x))))


@replaces(math.log)
def _log(x: Any, base: Any = MISSING, /) -> float:
    result = finite(c_function("log", real(x)))
    return result if base is MISSING else result / finite(c_function("log", real(base)))


@replaces(math.isclose)
def _isclose(a: Any, b: Any, *, rel_tol: Any = 1e-09, abs_tol: Any = 0.0) -> bool:
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError
    a, b = real(a), real(b)
    if a == b or math.isinf(a) or math.isinf(b):
        return a == b
    gap = abs(b - a)
    return gap <= abs(rel_tol * b) or gap <= abs(rel_tol * a) or gap <= abs_tol


@replaces(math.prod)
def _prod(items: Any, /, *, start: Any = 1) -> Any:
    for each in items:
        start = start * each
    return start


@replaces(math.perm)
def _perm(n: Any, k: Any = None, /) -> int:
    n, k = index_of(n), index_of(n if k is None else k)
    if n < 0 or k < 0:
        raise ValueError
    return math.prod(range(n - k + 1, n + 1)) if k <= n else 0


@replaces(math.factorial)
def _factorial(n: Any, /) -> int:
    """It has room for 52!, from which odds are often worked out."""
    return _prod(range(21, n + 1), start=widened(_perm(min(index_of(n), 20))))


@replaces(math.comb)
def _comb(n: Any, k: Any, /) -> int:
    n, k = index_of(n), index_of(k)
    if n < 0 or k < 0:
        raise ValueError
    result = 1 if k <= n else 0
    for step in range(min(k, n - k)):
        result = result * (n - step) // (step + 1)
    return result


@replaces(math.gcd)
def _gcd(a: Any, b: Any, /) -> int:
    a, b = abs(index_of(a)), abs(index_of(b))
    while b:
        a, b = b, a % b
    return a


# `statistics`, which works with exact fractions and rounds once


def _exact(number: Any) -> int:
    if not is_scalar(number):
        refuse("`statistics` of anything but Python's numbers", "convert them with `float(...)`")
    high = int(number * 2**_HIGH_PLACES)
    low = (number * 2**_HIGH_PLACES - high) * 2.0**_LOW_PLACES
    if low != int(low):
        raise ValueError("`statistics` of a tiny float")
    return (widened(high) << _LOW_PLACES) + int(low)


def _rounded(top: int, bottom: int, places: int, items: list[Any]) -> Any:
    """`top / bottom / 2**places`: an int if it is whole and the items are ints."""
    power = _BITS + bottom.bit_length() - top.bit_length()
    dividend, divisor = widened(abs(top)) << max(power, 0), widened(bottom) << max(-power, 0)
    quotient = dividend // divisor
    is_cut = quotient * divisor != dividend
    result = float(quotient | is_cut) * 2.0 ** (-power - places) * (-1 if top < 0 else 1)
    is_whole = not is_cut and result.is_integer() and all(isinstance(each, int) for each in items)
    if is_whole and abs(result) >= 2**30:  # A fraction could have been rounded away.
        raise OverflowError("`statistics` of very large ints")
    return int(result) if is_whole else result


@helper
def number_truediv(top: int, bottom: int) -> float:
    """The ratio of two large ints, such as factorials."""
    if top % bottom == 0:
        top, bottom = top // bottom, 1
    return float(_rounded(-top if bottom < 0 else top, abs(bottom), 0, [0.0]))


@replaces(statistics.mean)
def _mean(data: Any) -> Any:
    items = list(data)
    if not items:
        throw(statistics.StatisticsError)
    if all(isinstance(each, int) for each in items):
        total = sum(items)
        return total / len(items) if total % len(items) else total // len(items)
    return _rounded(sum(_exact(each) for each in items), len(items), _PLACES, items)


replaces(statistics.median)(borrowed(statistics.median))
replaces(statistics.mode)(borrowed(statistics.mode))
