"""What the intervals allow a sentence to claim: who leads, what changes most, and the shape of a curve.

Two points of a curve differ if their intervals do not meet.
"""

from collections.abc import Mapping

from sim.analysis.stats.intervals import Estimate, Sums, contrast

Curve = Mapping[int, Estimate]

# Of a dozen equal points, the lowest and the highest seldom lie further apart than this times their margins.
_RANGE_OF_NOISE = 1.25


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


def course(curve: Curve) -> list[int]:
    """The lowest and the highest point, in their order, and each end that differs from the nearer of them.

    A curve that may be flat has none.
    """
    if len(curve) < 2:
        return []
    low, high = (extremes(curve, sign)[0] for sign in (-1, 1))
    margins = curve[low].high - curve[low].value + curve[high].value - curve[high].low
    if curve[high].value - curve[low].value <= _RANGE_OF_NOISE * margins:
        return []
    first, last = sorted([low, high])
    start, end = (
        [x] if compared(curve[x], curve[near]) else []
        for x, near in ((min(curve), first), (max(curve), last))
    )
    return [*start, first, last, *end]


def extremes(curve: Curve, sign: int) -> list[int]:
    """Where the curve is highest (1) or lowest (-1), then all points that do not differ from that."""
    top, *others = sorted(curve, key=lambda x: -sign * curve[x].value)
    return [top, *(x for x in others if not compared(curve[top], curve[x]))]


def turning_points(curve: Curve, sign: int) -> list[int]:
    """The points that are clearly above (1) or below (-1) both of their neighbours."""
    return [
        x for x in curve if all(y in curve and compared(curve[x], curve[y]) == sign for y in (x - 1, x + 1))
    ]


def compared(a: Estimate, b: Estimate) -> int:
    """1 if `a` is clearly above `b`, -1 if it is clearly below, else 0."""
    return int(a.low > b.high) - int(a.high < b.low)
