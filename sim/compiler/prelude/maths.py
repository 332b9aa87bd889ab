"""`math`, bit for bit. Python raises for most results that are not finite; so do these."""

from __future__ import annotations

import math
from typing import Any

from sim.compiler.prelude.numbers import finite, real
from sim.compiler.prelude.sequences import index_of
from sim.compiler.primitives.scalars import c_function, exact_function, truncated, widened
from sim.compiler.registry import MISSING, replaces

_FROM_C = (
    *("exp", "exp2", "expm1", "log2", "log10", "log1p", "cbrt", "erf", "erfc"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
)


def _from_c(name: str) -> Any:
    return lambda x: finite(c_function(name, real(x)))


for _name in _FROM_C:
    replaces(getattr(math, _name))(_from_c(_name))

replaces(math.fmod)(lambda x, y: finite(c_function("fmod", real(x), real(y))))
replaces(math.degrees)(lambda x: real(x) * (180.0 / math.pi))
replaces(math.radians)(lambda x: real(x) * (math.pi / 180.0))
replaces(math.copysign)(lambda x, y: exact_function("copysign", real(x), _signed(y)))
replaces(math.atan2)(lambda y, x: finite(c_function("atan2", _signed(y), _signed(x))))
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


def _signed(number: Any) -> float:
    """Native code does not keep the sign of a float zero, and only these two functions could show it."""
    if number != 0:
        return real(number)
    if not isinstance(number, int):
        raise ValueError("the sign of a float zero")
    return 0.0


@replaces(math.isqrt)
def _isqrt(n: Any, /) -> int:
    if not 0 <= index_of(n) < 2**52:
        raise ValueError
    return truncated(exact_function("sqrt", index_of(n)))


replaces(math.lcm)(lambda a, b: abs(index_of(a) // _gcd(a, b) * index_of(b)) if a and b else _gcd(a, b) * 0)


@replaces(math.hypot)
def _hypot(x: Any, y: Any, /) -> float:
    """CPython's result is the nearest float unless the exact one is all but halfway between two."""
    x, y = abs(real(x)), abs(real(y))
    if (x == 0 or y == 0) and math.isfinite(x + y):
        return x + y
    if not (1e-100 < x < 1e100 and 1e-100 < y < 1e100):
        raise OverflowError("`hypot` of a very large or small number")
    x, y = max(x, y), min(x, y)
    squares = x * x + y * y
    lost = y * y - (squares - x * x) + exact_function("fma", x, x, -(x * x))
    root = exact_function("sqrt", squares)
    lost += exact_function("fma", y, y, -(y * y)) + exact_function("fma", -root, root, squares)
    correction = lost / (2 * root)
    if root + correction * 0.999999 != root + correction * 1.000001:
        raise ArithmeticError("`hypot` all but halfway between two floats")
    return root + correction


@replaces(math.fsum)
def _fsum(items: Any, /) -> float:
    """Shewchuk's method: the exact sum is kept as floats that do not overlap, and rounded once."""
    partials: list[float] = []
    for each in items:
        x, kept = real(each), 0
        for y in partials:
            high = finite(x + y)
            low = x - (high - y) if abs(x) < abs(y) else y - (high - x)
            if low:
                partials[kept] = low
                kept += 1
            x = high
        del partials[kept:]
        if finite(x):
            partials.append(x)
    high, low = partials.pop() if partials else 0.0, 0.0
    while partials and not low:
        x, y = high, partials.pop()
        high = x + y
        low = y - (high - x)
    if partials and (low < 0) == (partials[-1] < 0) and high + 2 * low - high == 2 * low:
        return high + 2 * low  # it was a tie, and the rest breaks it
    return high
