"""`compare`: is one strategy better than another, and by how much?"""

from __future__ import annotations

import dataclasses
import math
import numbers
from collections.abc import Callable
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from sim import report
from sim.analysis.metrics import METRICS, Metric, Scores, as_metric
from sim.analysis.playing import SCORE_BYTES, Field, resolve_field, warn_once
from sim.analysis.result import Look, Result, readable, with_interval
from sim.analysis.stats.intervals import VERDICT_ALPHA, Estimate
from sim.errors import InputError, shown, whole_number
from sim.loading.names import StrategyLike, resolve_lineup
from sim.runs.budget import fitting, game_bytes
from sim.runs.plan import Options, Shared, plays
from sim.runs.run import Run
from sim.runs.simulation import Series
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Before this many deals, skewed scores make the far tails of a t interval unreliable.
_FIRST_LOOK = 200
#: By metric, the default for a difference too small to matter.
_MARGINS = {"win_rate": 0.01, "net_points": 0.5}


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """The result of `compare`.

    `difference` is a minus b in `metric`, and `interval` its 95% interval. `winner` is a label, or None.
    `table` has both metrics. `runs` maps each of the two labels to the run it played in; `run` is a's.
    `n_looks` is how many looks at the data the interval allows for: 1 in a fixed test.
    """

    labels: tuple[str, str]
    metric: str
    margin: float
    winner: str | None
    difference: float
    interval: tuple[float, float]
    verdict: str
    n_games: int
    n_looks: int
    stopped_early: bool
    table: pd.DataFrame
    runs: dict[str, Run]
    seed: int

    @property
    def run(self) -> Run:
        return self.runs[self.labels[0]]

    def plot(self, ax: Axes | None = None, metric: str | None = None, **look: Unpack[Look]) -> Axes:
        """The difference with its interval, against zero and the margin."""
        return report.plot_comparison(self, as_metric(metric or self.metric), ax, **look)

    def _title(self) -> str:
        others = [label for label in self.run.labels if label not in self.labels]
        if others:
            return f"{self.labels[0]} or {self.labels[1]}, against {', '.join(others)}"
        return f"{self.labels[0]} against {self.labels[1]}"

    def _sentences(self) -> list[str]:
        if self.winner is None or not self.stopped_early:
            return [self.verdict]
        advice = "Stopping early tends to overstate the edge: to measure it, set n_games (--games)."
        return [self.verdict, advice]

    def _frames(self) -> dict[str, pd.DataFrame]:
        own = pd.concat([run.summary().loc[[label]] for label, run in self.runs.items()])
        frame = readable(own)[["strategy", *METRICS]]
        gaps = self.table[["difference", "difference_low", "difference_high"]]
        frame.loc[2] = ["difference", *(with_interval(Estimate(*gaps.loc[m]), f"{m}_gain") for m in METRICS)]
        caption = "With 95% intervals"
        if self.n_looks > 1:
            caption += "; only those of the difference allow for stopping early"
        return {caption: frame}


@plays()
@warn_once()
def compare(
    a: StrategyLike,
    b: StrategyLike,
    *,
    n_games: int | None = None,
    metric: str = "win_rate",
    field: Field | None = None,
    margin: float | None = None,
    max_games: int = 1_000_000,
    record: bool = False,
    **shared: Unpack[Shared],
) -> Comparison:
    """Play duplicate deals until `a` or `b` is clearly better, they are within `margin`, or `max_games`.

    With `n_games`, play exactly that many. `metric` is "win_rate" (margin 0.01 unless given) or "net_points"
    (margin 0.5). With `field`, a list of opponents, the two do not meet: each plays the games against the
    field, in the same seat with the same cards.

    >>> compare("greedy", "random", seed=1).winner
    'greedy'
    """
    chosen = as_metric(metric)
    margin = _checked_margin(_MARGINS[chosen.name] if margin is None else margin, chosen)
    options = Options(**shared)
    rivals = resolve_lineup([a, b])
    lineups = [rivals]
    if field is not None:
        opponents = resolve_field(field, "field", rivals)
        lineups = [{label: strategy, **opponents} for label, strategy in rivals.items()]
    plans = [options.plan(lineup, record=record) for lineup in lineups]
    # A test that may stop early is refused only at the first look that would not fit.
    max_games = whole_number("max_games", max_games, 1)
    if n_games is not None:
        n_games = fitting("n_games", n_games, sum(game_bytes(plan) + SCORE_BYTES for plan in plans))

    first, second = rivals
    remedy = f"Lower {'max_games' if n_games is None else 'n_games'}."
    series = [Series(plan, options, remedy) for plan in plans]
    runs: dict[str, Run] = {}
    scores: list[Scores] = []

    def estimate(size: int, alpha: float) -> Estimate:
        played = [one.extend_to(size) for one in series]
        runs.update({first: played[0], second: played[-1]})
        scores[:] = [Scores.of(run, label) for label, run in runs.items()]
        return scores[0].minus(scores[1], chosen.name, alpha)

    sizes = looks(max_games, plans[0].n_players) if n_games is None else [n_games]
    gap, alpha = look_until_clear(estimate, sizes, margin)
    gaps = {name: scores[0].minus(scores[1], name, alpha) for name in METRICS}
    played = runs[first].n_games
    games = count(played) + ("" if field is None else " each")
    rows = [
        {"a": scores[0][name].value, "b": scores[1][name].value, **one.columns("difference")}
        for name, one in gaps.items()
    ]
    return Comparison(
        labels=(first, second),
        metric=chosen.name,
        margin=margin,
        winner={1: first, -1: second}.get(gap.sign),
        difference=gap.value,
        interval=(gap.low, gap.high),
        verdict=_verdict((first, second), chosen, gaps, margin, games, capped=n_games is None),
        n_games=played,
        n_looks=len(sizes),
        stopped_early=played < sizes[-1],
        table=pd.DataFrame(rows, index=pd.Index(list(gaps), name="metric")),
        runs=runs,
        seed=options.seed,
    )


def looks(max_games: int, n_players: int) -> list[int]:
    """The numbers of games at which to look: whole deals, doubling, and last `max_games`."""
    sizes = []
    size = _FIRST_LOOK * n_players
    while size < max_games:
        sizes.append(size)
        size *= 2
    return [*sizes, max_games]


def look_until_clear(
    estimate: Callable[[int, float], Estimate], sizes: list[int], margin: float
) -> tuple[Estimate, float]:
    """Call `estimate(n_games, alpha)` at each size until its interval excludes zero or is within the margin.

    Gives the last estimate and `alpha`. This is a group-sequential test: each look gets an equal share of the
    error, so all the intervals hold at once at least 95% of the time, and so does the one at which we stop.
    """
    alpha = VERDICT_ALPHA / len(sizes)
    for size in sizes:
        result = estimate(size, alpha)
        if result.sign or _is_within(result, margin):
            break
    return result, alpha


def _is_within(estimate: Estimate, margin: float) -> bool:
    """Whether the whole interval is within `margin` of zero."""
    return -margin <= estimate.low and estimate.high <= margin


def _checked_margin(margin: object, metric: Metric) -> float:
    if isinstance(margin, bool) or not isinstance(margin, numbers.Real) or not 0 <= float(margin) < math.inf:
        usual = _MARGINS[metric.name]
        raise InputError(f"margin must be a number, 0 or more, such as {usual}, not {shown(margin)}.")
    if metric.name == "win_rate" and float(margin) >= 1:
        raise InputError(f"A margin of win rate is a share below 1, not {margin}: write 0.01 for 1%.")
    return float(margin)


def _verdict(
    labels: tuple[str, str],
    metric: Metric,
    gaps: dict[str, Estimate],
    margin: float,
    games: str,
    capped: bool,
) -> str:
    """One sentence on the chosen metric, and on the other if it tells another story."""
    gap = gaps[metric.name]
    both = f"{labels[0]} and {labels[1]}"
    if gap.sign:
        leader, trailer, lead = _oriented(labels, gap)
        text = f"{leader} beats {trailer} on {metric.words} by {metric.gap(lead)} over {games}"
    elif _is_within(gap, margin):
        number = f"{margin * metric.factor:g}"
        unit = metric.gap_unit.replace("points", "point") if number == "1" else metric.gap_unit
        text = (
            f"{both} are within {number} {unit} of each other on {metric.words}: "
            f"the difference is {metric.gap(gap, '+')} over {games}"
        )
    else:
        text = (
            f"{both} cannot be told apart on {metric.words} in {'the cap of ' * capped}{games}: "
            f"the difference is {metric.gap(gap, '+')}"
        )

    other = next(one for one in METRICS.values() if one is not metric)
    other_gap = gaps[other.name]
    leader, _, lead = _oriented(labels, other_gap)
    if other_gap.sign and other_gap.sign != gap.sign:
        text += f", but {leader} is ahead on {other.words} by {other.gap(lead)}"
    elif other_gap.value * gap.sign < 0:
        text += f", but {leader} may be ahead on {other.words}, by {other.gap(lead)}"
    return text + "."


def _oriented(labels: tuple[str, str], gap: Estimate) -> tuple[str, str, Estimate]:
    """The label in front, the other, and the lead."""
    if gap.value >= 0:
        return labels[0], labels[1], gap
    return labels[1], labels[0], Estimate(-gap.value, -gap.high, -gap.low)
