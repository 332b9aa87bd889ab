"""Intervals for means and rates of games that come in correlated groups.

A *unit* is a group of games that is independent of the others: a deal, or a group of duplicate matches.
Every estimate is a ratio, the sum of the units' totals over the sum of their sizes, and its spread comes from
how far each unit's total is from its share. docs/methods.md has the formulas and their measured coverage.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

ALPHA = 0.05
# The intervals are approximate, so a verdict that may be wrong at most 5% of the time aims a little lower.
VERDICT_ALPHA = 0.045
UNBOUNDED, POSITIVE, SHARE = (-math.inf, math.inf), (0.0, math.inf), (0.0, 1.0)

Floats = NDArray[np.float64]

_Z = 1.959963984540054
# How much evidence, in events, it takes to drop the assumption that a unit's games all end alike.
_PRIOR_EVENTS = 1.5
# How far out the unit lies that a sample may have missed, in multiples of its scale.
_SURPRISE = 2.0
# The weight of the third moment. The Edgeworth expansion gives 0.75, but a sample with heavy tails is often
# skewed by chance, so skew is trusted less, and only ever moves an end outwards.
_SKEW_WEIGHT = 0.5


class Estimate(NamedTuple):
    """A value with its interval."""

    value: float
    low: float
    high: float

    def columns(self, name: str) -> dict[str, float]:
        """The three numbers as `name`, `name_low` and `name_high`."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    @classmethod
    def read(cls, row: Mapping[Any, Any] | pd.Series, name: str) -> Estimate:
        """The reverse of `columns`."""
        return cls(row[name], row[f"{name}_low"], row[f"{name}_high"])

    @property
    def sign(self) -> int:
        """1 if the whole interval is above zero, -1 if it is below, else 0."""
        return int(self.low > 0) - int(self.high < 0)


@dataclasses.dataclass(frozen=True)
class Sums:
    """Unit `i` had `sizes[i]` observations that summed to `totals[i]`.

    The ratio lies within `bounds`, and `scale` is the size of a surprise in one game.
    """

    totals: Floats
    sizes: Floats
    scale: float = 1.0
    bounds: tuple[float, float] = SHARE

    @classmethod
    def of(
        cls, values: ArrayLike, units: ArrayLike, scale: float = 1.0, bounds: tuple[float, float] = SHARE
    ) -> Sums:
        """Group `values` by the unit that each belongs to."""
        ids = np.asarray(units)
        if ids.dtype.kind != "i" or not len(ids) or ids.min() < 0 or ids.max() > 8 * len(ids):
            ids = np.unique(ids, return_inverse=True)[1]
        totals = np.bincount(ids, weights=np.asarray(values, dtype=np.float64))
        return cls(totals.astype(float), np.bincount(ids).astype(float), scale, bounds)

    @property
    def n(self) -> int:
        """The number of observations."""
        return round(self.sizes.sum())

    @property
    def value(self) -> float:
        return float(self.totals.sum()) / n if (n := self.n) else math.nan

    def estimate(self, alpha: float = ALPHA) -> Estimate:
        """The ratio, with the interval for rates if it is a share, and else with that for means."""
        return self._rate(alpha) if self.bounds == SHARE else self._mean(alpha)

    def minus(self, other: Sums) -> Estimate:
        """This ratio less another, paired by unit."""
        return contrast([(1, self), (-1, other)])

    def _mean(self, alpha: float) -> Estimate:
        """The mean with a t interval, corrected for skew.

        Each end allows for one more unit, twice `scale` out, than the sample happened to hold. That keeps
        the interval honest when the sample has no spread, and fades as the sample grows.
        """
        n, size, mean, squares, cubes = self._moments()
        least, most = self.bounds
        if not n:
            return Estimate(math.nan, least, most)
        t = t_quantile(n - 1, alpha)
        z = min(t, t_quantile(10**9, alpha))
        surprise = _SURPRISE * self.scale
        squares += surprise**2

        def reach(direction: int) -> float:
            # Solves d² = t² squares + 2 lean d: as in Wilson's interval, the variance is that at the end.
            jump = (direction * cubes + surprise**3) / squares
            lean = _SKEW_WEIGHT * max(jump, 0.0) * z * z / 2
            return (lean + math.sqrt(lean * lean + t * t * squares)) / size

        return Estimate(mean, max(mean - reach(-1), least), min(mean + reach(1), most))

    def _rate(self, alpha: float) -> Estimate:
        """The rate with an Agresti-Coull interval on the effective number of observations."""
        n, size, rate, squares, _ = self._moments()
        if not n:
            return Estimate(math.nan, 0.0, 1.0)
        design_effect = (squares + _PRIOR_EVENTS * size / n) / (size * rate * (1 - rate) + _PRIOR_EVENTS)
        t = t_quantile(n - 1, alpha)
        effective = size / design_effect + t * t
        centre = rate + (0.5 - rate) * t * t / effective
        reach = t * math.sqrt(centre * (1 - centre) / effective)
        return Estimate(rate, max(centre - reach, 0.0), min(centre + reach, 1.0))

    def _moments(self) -> tuple[int, int, float, float, float]:
        """Units, observations, the mean, and the sums of the units' squared and cubed residuals."""
        n, mean = int(np.count_nonzero(self.sizes)), self.value
        residuals = self.totals - mean * self.sizes
        squares = residuals * residuals
        return n, self.n, mean, float(squares.sum()) * n / max(n - 1, 1), float((squares * residuals).sum())


def mean_interval(
    values: ArrayLike,
    units: ArrayLike,
    *,
    scale: float | None = None,
    bounds: tuple[float, float] = UNBOUNDED,
    alpha: float = ALPHA,
) -> Estimate:
    """The mean of `values` with its 95% interval; `units` gives each value's deal.

    `scale` is the typical size of what one game can add: by default the values' standard deviation, or
    their size if all are equal. The interval is cut to `bounds`. With no values, the mean is NaN.
    """
    numbers = np.asarray(values, dtype=np.float64)
    if scale is None:
        varied = len(numbers) > 0 and numbers.min() < numbers.max()
        scale = float(numbers.std() if varied else np.abs(numbers).max(initial=1.0))
    return Sums.of(numbers, units, scale, bounds)._mean(alpha)


def rate_interval(flags: ArrayLike, units: ArrayLike, *, alpha: float = ALPHA) -> Estimate:
    """The share of `flags` that are true with its 95% interval; `units` gives each flag's deal."""
    return Sums.of(flags, units).estimate(alpha)


def contrast(terms: Sequence[tuple[int, Sums]], alpha: float = ALPHA) -> Estimate:
    """A weighted sum of ratios, paired by unit."""
    ends = [sorted(weight * end for end in sums.bounds) for weight, sums in terms if weight]
    low, high = map(sum, zip(*ends, strict=True))
    fewest = min(sums.n for _, sums in terms)
    if not fewest:
        return Estimate(math.nan, low, high)
    value = sum(weight * sums.value for weight, sums in terms)
    # Each unit's influence: how far it moves the sum, to first order.
    influence = added(*(weight * (sums.totals - sums.value * sums.sizes) / sums.n for weight, sums in terms))
    n, scale = len(influence), max(sums.scale for _, sums in terms)
    estimate = mean_interval(
        value + influence * n, np.arange(n), scale=scale * n / fewest, bounds=(low, high), alpha=alpha
    )
    return estimate._replace(value=value)


def pooled(parts: Iterable[Sums]) -> Sums:
    """Several sets of games, or several seats, as one. Units with the same number become one."""
    parts = list(parts)
    totals, sizes = added(*(part.totals for part in parts)), added(*(part.sizes for part in parts))
    return Sums(totals, sizes, max(part.scale for part in parts), parts[0].bounds)


def together(parts: Sequence[Sums]) -> Sums:
    """The sum of several seats' ratios in the same games."""
    return dataclasses.replace(parts[0], totals=added(*(part.totals for part in parts)))


def columns_of(metrics: Mapping[str, Sums]) -> dict[str, float]:
    """The estimates of these metrics as one row of a table."""
    return {key: x for name, sums in metrics.items() for key, x in sums.estimate().columns(name).items()}


def stake_of(points: ArrayLike, n_players: int, counts: Floats | float = 1.0) -> float:
    """What a win is typically worth, from scores that occurred `counts` times: the `scale` for points.

    It is the root mean square of the winners' scores, with one imagined win of 25 points an opponent so that
    it exists when nobody scored.
    """
    scores = np.asarray(points, dtype=np.float64)
    squares, n_wins = (counts * scores * scores).sum(), (counts * (scores != 0)).sum()
    return math.sqrt((squares + (25 * (n_players - 1)) ** 2) / (n_wins + 1))


def t_quantile(degrees: int, alpha: float = ALPHA) -> float:
    """The two-sided critical value of Student's t. No degrees of freedom count as one."""
    degrees = max(degrees, 1)
    if alpha != ALPHA:
        from scipy.special import stdtrit

        return -float(stdtrit(degrees, alpha / 2))
    # Every summary needs the 95% values, and importing SciPy would take longer than a short run.
    if degrees <= 4:
        return (12.706205, 4.302653, 3.182446, 2.776445)[degrees - 1]
    z = _Z
    fisher_terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return sum(term / degrees**power for power, term in enumerate(fisher_terms))


def shifted(estimate: Estimate, by: float = 0.0, times: float = 1.0) -> Estimate:
    """The estimate of `times * x + by`, for a positive `times`."""
    return Estimate(*(times * end + by for end in estimate))


def quantile(counts: Floats, share: float) -> int:
    """The least value that `share` of the observations do not exceed, from how often each occurred."""
    return int(np.searchsorted(np.cumsum(counts), share * counts.sum()))


def added(*arrays: ArrayLike) -> Floats:
    """The sum of some arrays, the shorter ones filled up with zeros."""
    total = np.zeros(max(map(np.size, arrays), default=0))
    for array in arrays:
        total[: np.size(array)] += np.asarray(array, dtype=float)
    return total
