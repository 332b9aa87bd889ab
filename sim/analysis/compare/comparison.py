"""`compare`: is one strategy better than another, and by how much?"""

from __future__ import annotations

import dataclasses
import math
import numbers
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from sim import report
from sim.analysis.aim import Aim, AimedResult, length_of, wins_and_points
from sim.analysis.metrics import Metric, Scores, measured
from sim.analysis.playing import SCORE_BYTES, Field, resolve_field, warn_once
from sim.analysis.result import Look, listed, readable, with_interval
from sim.analysis.stats.intervals import VERDICT_ALPHA, Estimate
from sim.errors import InputError, shown, whole_number
from sim.loading.names import StrategyLike, resolve_lineup
from sim.runs.budget import fitting, game_bytes
from sim.runs.plan import DealLike, Options, Shared, deal_words, plays
from sim.runs.run import Run
from sim.runs.simulation import Series

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Before this many deals, skewed scores make the far tails of a t interval unreliable.
_FIRST_LOOK = 200
_FIRST_LOOK_AT_MATCHES = 1_000
#: By metric, the default for a difference too small to matter.
_MARGINS = {"match_win_rate": 0.02, "win_rate": 0.01, "net_points": 0.5}


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Comparison(AimedResult):
    """The result of `compare`.

    `difference` is a minus b in `metric`, and `interval` its 95% interval. `winner` is a label, or None.
    `table` has each metric. `runs` maps each of the two labels to the run it played in; `run` is a's.
    `n_looks` is how many looks at the data the interval allows for: 1 in a fixed test.
    """

    labels: tuple[str, str]
    margin: float
    winner: str | None
    difference: float
    interval: tuple[float, float]
    verdict: str
    n_games: int
    n_looks: int
    stopped_early: bool
    runs: dict[str, Run]

    @property
    def run(self) -> Run:
        return self.runs[self.labels[0]]

    @property
    def n_matches(self) -> int:
        """The matches that a's `n_games` were played in, or 0 for single games."""
        return len(self.run.matches) if self.target else 0

    def plot(self, ax: Axes | None = None, metric: str | None = None, **look: Unpack[Look]) -> Axes:
        """The difference with its interval, against zero and the margin."""
        return report.plot_comparison(self, measured(metric or self.metric, self.table.index), ax, **look)

    def _title(self) -> str:
        others = [label for label in self.run.labels if label not in self.labels]
        if others:
            return f"{self.labels[0]} or {self.labels[1]}, against {', '.join(others)}"
        return f"{self.labels[0]} against {self.labels[1]}"

    def _sentences(self) -> list[str]:
        advice = "Stopping early tends to overstate the edge: to measure it, set n_games (--games)."
        return [self.verdict, *[advice] * (self.winner is not None and self.stopped_early)]

    def _frames(self) -> dict[str, pd.DataFrame]:
        own = pd.concat([run.summary().loc[[label]] for label, run in self.runs.items()])
        frame = readable(own)[["strategy", *self.table.index]]
        gaps = {f"{name}_gain": Estimate.read(row, "difference") for name, row in self.table.iterrows()}
        frame.loc[2] = ["difference", *map(with_interval, gaps.values(), gaps)]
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
    metric: str | None = None,
    target: int | None = None,
    field: Field | None = None,
    deal: DealLike = None,
    margin: float | None = None,
    max_games: int = 1_000_000,
    record: bool = False,
    **shared: Unpack[Shared],
) -> Comparison:
    """Play duplicate deals until `a` or `b` is clearly better, they are within `margin`, or `max_games`.

    Args:
        n_games: play this many and no more. Matches are played whole, so they may add a few.
        metric: "match_win_rate" (margin 0.02 unless given), "win_rate" (0.01) or "net_points" (0.5). The
            default is the game's aim. The last two are measured in single games, unless there is a `target`.
        target: the score that ends a match. The default is the game's usual one.
        field: a list of opponents. The two then do not meet: each plays against the field, in the same seat
            with the same cards.
        deal: as in `play_matches`. With a field, cards given to `a` or to `b` go to each in its turn.

    >>> compare("greedy", "random", seed=1).winner
    'greedy'
    """
    options = Options(**shared)
    aim = Aim.of(metric, target, options.rules)
    margin = _MARGINS[aim.metric.name] if margin is None else _checked_margin(margin, aim.metric)
    rivals = resolve_lineup([a, b])
    opponents = {} if field is None else resolve_field(field, "field", rivals)
    apart = [({label: one, **opponents}, _deal_for(label, deal, rivals)) for label, one in rivals.items()]
    tables = apart if opponents else [(rivals, deal)]
    plans = [aim.plan(options, lineup, record=record, deal=own) for lineup, own in tables]
    # A test that may stop early is refused only at the first look that would not fit.
    max_games = whole_number("max_games", max_games, 1)
    if n_games is not None:
        n_games = fitting("n_games", n_games, sum(game_bytes(plan) + SCORE_BYTES for plan in plans))

    first, second = rivals
    remedy = f"Lower {'max_games' if n_games is None else 'n_games'}."
    series = [Series(plan, options, remedy) for plan in plans]
    runs: dict[str, Run] = {}
    scores: dict[str, Scores] = {}

    def estimate(size: int, alpha: float) -> Estimate:
        run = series[0].holding(size)
        runs.update({first: run, second: run if field is None else series[1].like(run)})
        scores.update({label: Scores.of(run, label) for label, run in runs.items()})
        return scores[first].minus(scores[second], aim.metric.name, alpha)

    first_look = _FIRST_LOOK_AT_MATCHES if aim.target else _FIRST_LOOK
    sizes = looks(max_games, plans[0].n_players, first_look) if n_games is None else [n_games]
    gap, alpha = look_until_clear(estimate, sizes, margin)
    gaps = {one.name: scores[first].minus(scores[second], one.name, alpha) for one in aim.metrics}
    played, is_capped = runs[first].n_games, n_games is None and not gap.sign and not _is_within(gap, margin)
    length = "the cap of " * is_capped + length_of(runs[first]) + " each" * bool(opponents)
    verdict = f"Against {listed(list(opponents))}, " * bool(opponents)
    verdict += _verdict(aim, (first, second), gaps, margin, length)
    verdict += " " + _results(aim, scores, _oriented((first, second), gap)[:2], have_met=not opponents)
    verdict += f" In these games {deal_words(plans[0].deal, bool(aim.target))}." * bool(plans[0].deal)
    rows = [
        {"a": scores[first][name].value, "b": scores[second][name].value, **one.columns("difference")}
        for name, one in gaps.items()
    ]
    return Comparison(
        labels=(first, second),
        _aim=aim,
        margin=margin,
        winner={1: first, -1: second}.get(gap.sign),
        difference=gap.value,
        interval=(gap.low, gap.high),
        verdict=verdict,
        n_games=played,
        n_looks=len(sizes),
        stopped_early=played < sizes[-1],
        table=pd.DataFrame(rows, index=pd.Index(list(gaps), name="metric")),
        runs=runs,
        seed=options.seed,
    )


def _deal_for(label: str, deal: DealLike, rivals: Collection[str]) -> DealLike:
    """The deal of one rival's run against the field. It gets its own cards, or else those of the other."""
    if not isinstance(deal, Mapping):
        return deal
    cards = [deal[one] for one in (label, *rivals) if one in deal]
    return {key: deal[key] for key in deal if key not in rivals} | {label: cards[0] if cards else ()}


def looks(max_games: int, n_players: int, first_deals: int = _FIRST_LOOK) -> list[int]:
    """The numbers of games at which to look: whole deals, doubling, and last `max_games`."""
    sizes = (first_deals * n_players * 2**look for look in range(max_games.bit_length()))
    return [*(size for size in sizes if size < max_games), max_games]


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
    if not metric.unit and float(margin) >= 1:
        raise InputError(f"A margin of {metric.words} is a share below 1, not {margin}: write 0.01 for 1%.")
    return float(margin)


def _results(aim: Aim, scores: Mapping[str, Scores], order: Sequence[str], have_met: bool) -> str:
    """What each of the two won, the one in front first. If they met, one's games tell of the other's."""
    each = "; ".join(f"{one} {wins_and_points(scores[one])}" for one in order[: 1 if have_met else 2])
    if not aim.target:
        return f"{aim.of_games}, {each}."
    first, second = (f"{scores[one]['match_win_rate'].value:.1%}" for one in order)
    return f"{order[0]} wins {first} of the {aim.matches}, and {order[1]} {second}. {aim.of_games}, {each}."


def _verdict(aim: Aim, labels: tuple[str, str], gaps: dict[str, Estimate], margin: float, length: str) -> str:
    metric, gap = aim.metric, gaps[aim.metric.name]
    both, difference = " and ".join(labels), f"the difference is {metric.gap(gap, '+')}"
    if gap.sign:
        leader, trailer, lead = _oriented(labels, gap)
        text = f"{leader} beats {trailer} on {metric.words} by {metric.gap(lead)} over {length}"
    elif _is_within(gap, margin):
        near = re.sub(r"^(1 .*?point)s", r"\1", f"{margin * metric.factor:g} {metric.gap_unit}")
        text = f"{both} are within {near} of each other on {metric.words}: {difference} over {length}"
    else:
        text = f"{both} cannot be told apart on {metric.words} in {length}: {difference}"
    if not aim.is_match:  # Neither games won nor points decide a match, so where they disagree that is said.
        other = aim.metrics[1]
        leader, _, lead = _oriented(labels, other_gap := gaps[other.name])
        if other_gap.sign and other_gap.sign != gap.sign:
            text += f", but {leader} is ahead on {other.words} by {other.gap(lead)}"
        elif other_gap.value * gap.sign < 0:
            text += f", but {leader} may be ahead on {other.words}, by {other.gap(lead)}"
    return f"{text}."


def _oriented(labels: tuple[str, str], gap: Estimate) -> tuple[str, str, Estimate]:
    """The label in front, the other, and the lead."""
    if gap.value >= 0:
        return labels[0], labels[1], gap
    return labels[1], labels[0], Estimate(-gap.value, -gap.high, -gap.low)
