"""What the intervals allow a sentence to claim: who leads, what changes most, and the shape of a curve.

Two points of a curve differ if their intervals do not meet.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from sim.analysis.stats.intervals import Estimate, Sums, contrast

Curve = Mapping[int, Estimate]

# The rank correlation from which points that go up and down still count as rising or falling.
_STEADY = 0.7


def leaders(candidates: Mapping[str, Sums]) -> list[str]:
    """The highest of `candidates`, then all that are not clearly below it on the same deals."""
    best, *others = sorted(candidates, key=lambda name: -candidates[name].value)
    return [best, *(name for name in others if candidates[best].minus(candidates[name]).sign <= 0)]


def stands_out(gap: Estimate) -> bool:
    """The largest of many gaps is seldom small even by chance, so it must clear twice its margin."""
    return bool(gap.sign) and abs(gap.value) > gap.high - gap.low


def largest_changes(results: Mapping[str, Sums], base: Sums) -> list[str]:
    """The result furthest from `base`, then all that are not clearly nearer; none if it may not differ."""
    gaps = {name: sums.value - base.value for name, sums in results.items() if sums.n and base.n}
    if not gaps:
        return []
    first, *others = sorted(gaps, key=lambda name: -abs(gaps[name]))
    if not stands_out(results[first].minus(base)):
        return []

    def is_clearly_less(name: str) -> bool:
        a, b = (1 if gaps[key] > 0 else -1 for key in (first, name))
        return contrast([(a, results[first]), (-b, results[name]), (b - a, base)]).sign > 0

    return [first, *(name for name in others if not is_clearly_less(name))]


class Shape(NamedTuple):
    """From `start` to its end the curve rises (1) or falls (-1). With no such trend, `direction` is 0.

    `start` is its first point, or else its peak or its trough.
    """

    start: int
    direction: int


def shape(curve: Curve) -> Shape:
    first, *_, last = xs = sorted(curve)
    for start in (*(extremes(curve, sign)[0] for sign in (1, -1)), first):
        tail = pd.Series([curve[x].value for x in xs if x >= start])
        direction = compared(curve[last], curve[start])
        if not direction:
            continue
        is_turn = compared(curve[first], curve[start]) == direction and len(tail) > 2
        if (start == first or is_turn) and direction * tail.rank().corr(tail.index.to_series()) >= _STEADY:
            return Shape(start, direction)
    return Shape(first, 0)


def extremes(curve: Curve, sign: int) -> list[int]:
    """Where the curve is highest (1) or lowest (-1), then all points that do not differ from that."""
    top, *others = sorted(curve, key=lambda x: -sign * curve[x].value)
    return [top, *(x for x in others if not compared(curve[top], curve[x]))]


def zigzag(curve: Curve, period: int) -> int:
    """1 if each of several multiples of `period` is above the mean of its neighbours, -1 if each is below."""
    signs = [
        compared(curve[x], Estimate(*((a + b) / 2 for a, b in zip(curve[x - 1], curve[x + 1], strict=True))))
        for x in curve
        if x % period == 0 and x - 1 in curve and x + 1 in curve
    ]
    return signs[0] if len(signs) > 1 and len(set(signs)) == 1 else 0


def compared(a: Estimate, b: Estimate) -> int:
    """1 if `a` is clearly above `b`, -1 if it is clearly below, else 0."""
    return int(a.low > b.high) - int(a.high < b.low)
