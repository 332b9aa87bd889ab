"""Prices the choices of a position: each is played out in the same imagined games, and valued by the aim."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.analysis.aim import Aim
from sim.analysis.equity import Equity, equity_of
from sim.analysis.positions.determinization import Imagined
from sim.analysis.stats.intervals import (
    ALPHA,
    SHARE,
    Estimate,
    Floats,
    mean_interval,
    rate_interval,
    stake_of,
    t_quantile,
)
from sim.engine import layout as at
from sim.rules.spec import Choice
from sim.runs.plan import Options
from sim.runs.runner import Runner
from sim.strategy.base import Strategy
from sim.strategy.setup import check_under_way
from sim.strategy.view import View

#: The least size of a surprise in the chance to win a match.
_LEAST_SWING = 0.1


def aim_at(view: View, metric: str | None, target: int | None) -> Aim:
    """The aim in a position. Unless a target is given, the position's own match is the one that counts."""
    aim = Aim.of(metric, target, view.rules)
    if aim.is_match and target is None and (view.target or view.games_left is not None):
        aim = dataclasses.replace(aim, target=view.target)
    check_under_way(view.scores, aim.target)
    return aim


@dataclasses.dataclass(frozen=True)
class Judge:
    """A table for imagined games, and what their results are worth.

    `order` has, for each strategy of `equity`, how many seats it is after the one that chooses.
    """

    table: Imagined
    aim: Aim
    equity: Equity | None
    order: Sequence[int]

    @classmethod
    def of(
        cls, lineup: list[Strategy], aim: Aim, games_left: int | None, n_games: int, options: Options
    ) -> Judge:
        """For about `n_games`. The first of `lineup` chooses. All get the checks and warnings of any run."""
        Runner(plan := options.plan(lineup)).prepare()
        in_match = aim.target or aim.is_match
        equity = equity_of(lineup, aim.target, games_left, options, n_games) if in_match else None
        return cls(Imagined(plan, options.n_jobs), aim, equity, range(len(lineup)))


class Playouts:
    """Some choices of one position, each played to the end in the same imagined games.

    To judge a choice that was made, put it first. Then play the `contenders` in fresh games, so that the
    `loss` owes nothing to the luck that picked them. With no choices, the hand is played from the deal.
    """

    def __init__(self, judge: Judge, view: View, choices: Sequence[Choice], n_games: int, seed: int) -> None:
        self._equity, self._aim, self.view, self.choices = judge.equity, judge.aim, view, choices
        if judge.aim.target:  # The strategies must know what they play for.
            view = view.copy()
            view._words[at.TARGET] = judge.aim.target
        table = judge.table
        winners, nets, points, self._units = (
            table.play(view, choices, n_games, seed) if choices else table.from_the_deal(view, n_games, seed)
        )
        #: By metric, then by choice and game.
        self._values: dict[str, Floats] = {
            "win_rate": (winners == view.seat).astype(float),
            "net_points": nets[..., view.seat].astype(float),
        }
        self._scales = {"win_rate": 1.0, "net_points": stake_of(nets[..., view.seat].ravel(), view.n_players)}
        if judge.equity:
            seats = (view.seat + np.array(judge.order)) % view.n_players
            self._scores = (view.scores + points)[..., seats]
            chances = self._values["match_win_rate"] = judge.equity.chance(self._scores)
            self._scales["match_win_rate"] = max(float(np.ptp(chances)) / 2, _LEAST_SWING)
        self._own = self._values[judge.aim.metric.name]
        #: The size of a surprise in the aim's metric.
        self.scale = self._scales[judge.aim.metric.name]

    def estimates(self, row: int = 0) -> dict[str, float]:
        """The columns of each metric for one choice."""
        values, scales, columns = self._values, self._scales, {}
        if equity := self._equity:
            name = "match_win_rate"
            chance = mean_interval(values[name][row], self._units, scale=scales[name], bounds=SHARE)
            value, low, high = _widened(chance, equity.error(self._scores[row]))
            columns = Estimate(value, max(low, 0.0), min(high, 1.0)).columns(name)
        points = mean_interval(values["net_points"][row], self._units, scale=scales["net_points"])
        wins = rate_interval(values["win_rate"][row], self._units)
        return columns | wins.columns("win_rate") | points.columns("net_points")

    def contenders(self, n_rivals: int) -> list[Choice]:
        """The first choice, and the best of the others."""
        return [self.choices[0], *[self.choices[row] for row in self._order() if row][:n_rivals]]

    def _order(self) -> list[int]:
        """Of choices that are level, as when each wins for certain, the other metrics pick the better."""
        keys = self._values["net_points"], self._values["win_rate"], self._own
        return np.lexsort([-one.mean(axis=1) for one in keys]).tolist()

    def lag(self) -> float:
        """The value of `loss`, which is quick to find without its interval."""
        means = self._own.mean(axis=1)
        return float(means[1:].max() - means[0])

    def loss(self, scale: float | None = None) -> Estimate:
        """How far the first choice is behind its best rival. `scale` is as in `mean_interval`."""
        rival = next(row for row in self._order() if row)
        gap = mean_interval(self._own[rival] - self._own[0], self._units, scale=scale)
        return self._with_doubt(gap, rival, 0)

    def _with_doubt(self, gap: Estimate, row: int, other: int) -> Estimate:
        """The gap between two choices, with the error that the equity table adds to it."""
        if self._equity and self._aim.is_match:
            return _widened(gap, self._equity.error(self._scores[row], self._scores[other]))
        return gap

    def ranked(self, texts: Sequence[str]) -> pd.DataFrame:
        """The table of `what_if`."""
        rows, order = [], self._order()
        for row in order:
            loss = self._with_doubt(loss_of(row, self._own, self._units, self.scale), order[0], row)
            loss = loss._replace(low=max(loss.low, 0.0))
            rows.append({"choice": texts[row], **self.estimates(row), **loss.columns("loss")})
        return pd.DataFrame(rows)


def _widened(estimate: Estimate, error: float) -> Estimate:
    """With an independent standard error added."""
    value, *ends = estimate
    below, above = (math.hypot(end - value, t_quantile(10**9) * error) for end in ends)
    return Estimate(value, value - below, value + above)


def loss_of(row: int, values: Floats, units: NDArray[np.int64], scale: float) -> Estimate:
    """How far one row's mean is behind the best row's, from their differences game by game.

    Luck helps to decide which row looks best, so the low end allows for having tried them all. The high
    end allows for any other being the true best, which is why the leader's can be above zero.
    """
    loss = low = high = 0.0
    for other in np.delete(values, row, axis=0):
        gaps = other - values[row]
        plain = mean_interval(gaps, units, scale=scale)
        loss, high = max(loss, plain.value), max(high, plain.high)
        if plain.low > low:
            low = max(low, mean_interval(gaps, units, scale=scale, alpha=ALPHA / (len(values) - 1)).low)
    return Estimate(loss, low, high)
