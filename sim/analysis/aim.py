"""What an analysis judges by: a metric, and the matches in which it is measured."""

from __future__ import annotations

import dataclasses
from typing import Any

from sim.analysis.metrics import METRICS, Metric, Scores, as_metric
from sim.analysis.result import Result, figures, listed
from sim.analysis.stats.intervals import Estimate
from sim.loading.names import Lineup
from sim.rules.rules import Rules, game_of
from sim.runs.plan import MatchRules, Options, Plan
from sim.runs.run import Run
from sim.text import count


@dataclasses.dataclass(frozen=True)
class Aim:
    """With a `target`, games are played in matches to that score, whatever the metric."""

    metric: Metric
    target: int | None

    @classmethod
    def of(cls, metric: str | None, target: int | None, rules: Rules) -> Aim:
        """What the arguments `metric=` and `target=` mean. The game names the default of each."""
        game = game_of(rules)
        chosen = as_metric(game.aim if metric is None else metric)
        if target is None:
            return cls(chosen, game.target if chosen.table == "matches" else None)
        return cls(chosen, MatchRules(target).target)

    @property
    def is_match(self) -> bool:
        """Whether it is to win the match."""
        return self.metric.table == "matches"

    @property
    def metrics(self) -> list[Metric]:
        """All that its runs measure, its own first."""
        metrics = (one for one in METRICS.values() if self.target or self.is_match or one.table != "matches")
        return sorted(metrics, key=lambda one: one.name != self.metric.name)

    @property
    def matches(self) -> str:
        """Such as "matches to 100"."""
        return f"matches to {self.target:,}"

    @property
    def of_games(self) -> str:
        """How a sentence on wins and points begins."""
        return "Of the games in those matches" if self.target else "Of the games"

    @property
    def loss_unit(self) -> str:
        """That of what one choice costs."""
        match = f"a match to {self.target:,}" if self.target else "the match"
        chance = f"percentage points of the chance to win {match if self.is_match else 'the game'}"
        return "net points" if self.metric.unit else chance

    def loss(self, estimate: Estimate, brief: bool = False) -> str:
        """Such as "3.1 net points (1.2 to 5.0)"."""
        value, low, high = (f"{end * self.metric.factor:z.1f}" for end in estimate)
        unit = self.loss_unit.partition(" of ")[0] if brief else self.loss_unit
        return f"{value} {unit} ({low} to {high})"

    def plan(self, options: Options, lineup: Lineup, **more: Any) -> Plan:
        """`Options.plan`, in this aim's matches if it has any."""
        return options.plan(lineup, match=MatchRules(self.target) if self.target else None, **more)

    def changes(self, gains: dict[str, Estimate], brief: bool = False) -> str:
        """What a change gains in each metric: the aim, and the others beside it.

        Be `brief` only after a sentence that was not, and so has said which games the wins and points are of.
        """
        own, *others = (_gain(one, gains[one.name]) for one in self.metrics)
        if self.is_match and not brief:
            return f"{own}. In the games of those matches: {listed(others)}"
        return f"{own}, with {listed(others)}"


@dataclasses.dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class AimedResult(Result):
    """The result of an analysis that takes `metric=` and `target=`."""

    _aim: Aim

    @property
    def metric(self) -> str:
        return self._aim.metric.name

    @property
    def target(self) -> int | None:
        return self._aim.target


def _gain(metric: Metric, gain: Estimate) -> str:
    unit = {"matches": "matches in 100", "games": "wins in 100 games"}.get(metric.table, metric.gap_unit)
    value, low, high = figures(gain, metric.factor, "+")
    return f"{value} {unit} ({low} to {high})"


def wins_and_points(scores: Scores) -> str:
    """Such as "wins 46.0% and nets +20.1 points a game"."""
    return f"wins {scores['win_rate'].value:.1%} and nets {scores['net_points'].value:+z.1f} points a game"


def length_of(run: Run) -> str:
    """Such as "2,000 games" or "400 matches"."""
    return count(len(run.matches), "match") if run.match_rules else count(run.n_games)


def gain_columns(gains: dict[str, Estimate]) -> dict[str, float]:
    """What a change gains in each metric, as one row of a table."""
    return {key: x for name, gain in gains.items() for key, x in gain.columns(f"{name}_gain").items()}
