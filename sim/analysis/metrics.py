"""The two measures of strength, and differences in them between strategies on the same deals."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.analysis.result import figures
from sim.analysis.stats.intervals import ALPHA, UNBOUNDED, Estimate, mean_interval, stake_of
from sim.checks import shown
from sim.errors import InputError, suggestion
from sim.rules.options import plain_word

if TYPE_CHECKING:
    from sim.runs.run import Run


class Metric(NamedTuple):
    """A column of `summary()`, the column of `players` that it averages, and how to speak of a gap in it."""

    name: str
    column: str
    words: str
    unit: str
    factor: int
    margin: float

    def amount(self, gap: float) -> str:
        number = f"{gap * self.factor:g}"
        return f"{number} {self.unit.replace('points', 'point') if number == '1' else self.unit}"

    def gap(self, estimate: Estimate, sign: str = "") -> str:
        value, low, high = figures(estimate, self.factor, sign)
        return f"{value} {self.unit} (95% interval {low} to {high})"


METRICS = {
    "win_rate": Metric("win_rate", "won", "win rate", "percentage points", 100, 0.01),
    "net_points": Metric("net_points", "net_points", "net points", "points a game", 1, 0.5),
}


def as_metric(name: object) -> Metric:
    """What a `metric=` argument means."""
    key = plain_word(str(name))
    if key not in METRICS:
        raise InputError(
            f"metric must be 'win_rate' or 'net_points', not {shown(name)}.{suggestion(key, METRICS)}"
        )
    return METRICS[key]


class Scores(NamedTuple):
    """One strategy's results in a run, game by game."""

    values: dict[str, NDArray[np.float64]]
    deals: NDArray[np.integer]
    stake: float

    @classmethod
    def of(cls, run: Run, label: str) -> Scores:
        rows = run.players[run.players["strategy"] == label]
        values = {name: rows[metric.column].to_numpy(dtype=np.float64) for name, metric in METRICS.items()}
        return cls(values, rows["deal"].to_numpy(), stake_of(run.games["points"], run.n_players))

    def minus(self, other: Scores, metric: str, alpha: float = ALPHA) -> Estimate:
        """The mean of the differences between the two in each game."""
        gaps = self.values[metric] - other.values[metric]
        scale, bounds = math.hypot(self.stake, other.stake), UNBOUNDED
        if metric == "win_rate":
            scale, bounds = 1.0, (-1.0, 1.0)
        return mean_interval(gaps, self.deals, scale=scale, bounds=bounds, alpha=alpha)
