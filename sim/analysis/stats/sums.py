"""Ratios that are kept deal by deal, so that two of them can be compared on the same deals."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sim.analysis.stats.intervals import Estimate, Units, mean_interval

SHARE = (0.0, 1.0)

Floats = NDArray[np.float64]


@dataclasses.dataclass(frozen=True)
class Sums:
    """Deal `i` had `sizes[i]` observations that summed to `totals[i]`.

    The ratio lies within `bounds`, and `scale` is the size of a surprise in one game.
    """

    totals: Floats
    sizes: Floats
    scale: float = 1.0
    bounds: tuple[float, float] = SHARE

    @property
    def n(self) -> int:
        return int(self.sizes.sum())

    @property
    def value(self) -> float:
        return float(self.totals.sum()) / self.n if self.n else math.nan

    def estimate(self) -> Estimate:
        seen = self.sizes > 0
        units = Units(self.totals[seen], self.sizes[seen], np.ones(np.count_nonzero(seen)))
        return units.rate() if self.bounds == SHARE else units.mean(self.scale, self.bounds)

    def minus(self, other: Sums) -> Estimate:
        """This ratio less another, paired by deal."""
        return contrast([(1, self), (-1, other)])


def contrast(terms: Sequence[tuple[int, Sums]]) -> Estimate:
    """A weighted sum of ratios, paired by deal."""
    ends = [sorted(weight * end for end in sums.bounds) for weight, sums in terms if weight]
    low, high = map(sum, zip(*ends, strict=True))
    fewest = min(sums.n for _, sums in terms)
    if not fewest:
        return Estimate(math.nan, low, high)
    value = sum(weight * sums.value for weight, sums in terms)
    # How far each deal moves the sum, to first order.
    pulls = added(*(weight * (sums.totals - sums.value * sums.sizes) / sums.n for weight, sums in terms))
    n, scale = len(pulls), max(sums.scale for _, sums in terms)
    estimate = mean_interval(value + pulls * n, np.arange(n), scale=scale * n / fewest, bounds=(low, high))
    return estimate._replace(value=value)


def pooled(parts: Iterable[Sums]) -> Sums:
    """Several sets of games, or several seats, as one. The deals of one number make one unit."""
    parts = list(parts)
    totals, sizes = added(*(part.totals for part in parts)), added(*(part.sizes for part in parts))
    return Sums(totals, sizes, max(part.scale for part in parts), parts[0].bounds)


def together(parts: Sequence[Sums]) -> Sums:
    """The sum of several seats' ratios in the same games."""
    return dataclasses.replace(parts[0], totals=added(*(part.totals for part in parts)))


def leaders(candidates: Mapping[str, Sums]) -> list[str]:
    """The highest of `candidates`, then all that are not clearly below it on the same deals."""
    best, *others = sorted(candidates, key=lambda name: -candidates[name].value)
    return [best, *(name for name in others if candidates[best].minus(candidates[name]).sign <= 0)]


def largest_changes(results: Mapping[str, Sums], base: Sums) -> list[str]:
    """The result furthest from `base`, then all that are not clearly nearer; none if it may not differ."""
    gaps = {name: sums.value - base.value for name, sums in results.items() if sums.n and base.n}
    if not gaps:
        return []
    first, *others = sorted(gaps, key=lambda name: -abs(gaps[name]))
    # The largest of many changes is seldom small even if nothing changes, so it must clear twice its margin.
    change = results[first].minus(base)
    if not change.sign or abs(change.value) <= change.high - change.low:
        return []

    def is_clearly_less(name: str) -> bool:
        a, b = (1 if gaps[key] > 0 else -1 for key in (first, name))
        return contrast([(a, results[first]), (-b, results[name]), (b - a, base)]).sign > 0

    return [first, *(name for name in others if not is_clearly_less(name))]


def quantile(counts: Floats, share: float) -> int:
    """The least value that `share` of the observations do not exceed, from how often each occurred."""
    return int(np.searchsorted(np.cumsum(counts), share * counts.sum()))


def added(*arrays: ArrayLike) -> Floats:
    """The sum of some arrays, the shorter ones filled up with zeros."""
    total = np.zeros(max(map(np.size, arrays), default=0))
    for array in arrays:
        total[: np.size(array)] += np.asarray(array, dtype=float)
    return total
