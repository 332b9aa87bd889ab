"""`statistics`, bit for bit. Python works with exact fractions and rounds once, and so do these."""

from __future__ import annotations

import collections
import math
import statistics
from statistics import StatisticsError
from typing import Any

from sim.compiler.primitives.objects import refuse, throw
from sim.compiler.primitives.scalars import is_scalar, widened
from sim.compiler.registry import helper, replaces

# Numbers are held as whole multiples of 2**-_PLACES.
_HIGH_PLACES, _LOW_PLACES = 28, 52
_PLACES = _HIGH_PLACES + _LOW_PLACES
# With more bits than a float has, and the last one set if anything was cut off, `float` rounds rightly.
_BITS = 58


def _listed(data: Any, least: int) -> list[Any]:
    items = list(data)
    if len(items) < least:
        throw(StatisticsError)
    return items


def _exact(number: Any) -> int:
    if not is_scalar(number):
        refuse("`statistics` of anything but Python's numbers", "convert them with `float(...)`")
    high = int(number * 2**_HIGH_PLACES)
    low = (number * 2**_HIGH_PLACES - high) * 2.0**_LOW_PLACES
    if low != int(low):
        raise ValueError("`statistics` of a tiny float")
    return (widened(high) << _LOW_PLACES) + int(low)


def _scaled_ratio(top: int, bottom: int, bits: int) -> tuple[int, bool, int]:
    """`top / bottom` times an even power of two, in about so many bits; whether it was cut; that power."""
    power = (bits + bottom.bit_length() - top.bit_length()) & ~1
    top, bottom = widened(top) << max(power, 0), widened(bottom) << max(-power, 0)
    quotient = top // bottom
    return quotient, quotient * bottom != top, power


def _rounded(top: int, bottom: int, places: int, items: list[Any]) -> Any:
    """An int if it is whole and the items are ints."""
    quotient, is_cut, power = _scaled_ratio(abs(top), bottom, _BITS)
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


def _spread(items: list[Any]) -> int:
    """The sum of the squared deviations, times the number of items."""
    total = squares = widened(0)
    for each in items:
        total, squares = total + (number := _exact(each)), squares + number * number
    return len(items) * squares - total * total


def _variance(data: Any, lost: int) -> Any:
    items = _listed(data, 1 + lost)
    return _rounded(_spread(items), len(items) * (len(items) - lost), 2 * _PLACES, items)


def _deviation(data: Any, lost: int) -> float:
    items = _listed(data, 1 + lost)
    square, is_cut, power = _scaled_ratio(_spread(items), len(items) * (len(items) - lost), 2 * _BITS)
    root = widened(int(math.sqrt(square >> 60) * 2.0**30))
    while root * root > square:
        root -= 1
    while (root + 1) * (root + 1) <= square:
        root += 1
    return float(root | (is_cut or root * root != square)) * 2.0 ** (-power // 2 - _PLACES)


replaces(statistics.variance)(lambda data: _variance(data, 1))
replaces(statistics.pvariance)(lambda data: _variance(data, 0))
replaces(statistics.stdev)(lambda data: _deviation(data, 1))
replaces(statistics.pstdev)(lambda data: _deviation(data, 0))


@replaces(statistics.mean)
def _mean(data: Any) -> Any:
    items = _listed(data, 1)
    if all(isinstance(each, int) for each in items):
        total = sum(items)
        return total / len(items) if total % len(items) else total // len(items)
    return _rounded(sum(_exact(each) for each in items), len(items), _PLACES, items)


@replaces(statistics.fmean)
def _fmean(data: Any) -> float:
    items = _listed(data, 1)
    return math.fsum(items) / len(items)


@replaces(statistics.median)
def _median(data: Any) -> Any:
    items = _listed(sorted(data), 1)
    middle = len(items) // 2
    return items[middle] if len(items) % 2 else (items[middle - 1] + items[middle]) / 2


replaces(statistics.mode)(lambda data: collections.Counter(_listed(data, 1)).most_common(1)[0][0])
