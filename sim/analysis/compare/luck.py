"""`skill_and_luck`: how much of a result is the deal, the draws and the players.

Each game is played twice from the same hands and upcard, with the stock in another order. If `x` and `y` are
one player's two results, the mean of `x * y` is what the deal and the players explain, the square of the mean
result is the players' part of that, and half the mean of `(x - y) ** 2` is what the draws add. Matches
are split in the same way: each is played twice from the same deals.
"""

from __future__ import annotations

import dataclasses
import math
from typing import TYPE_CHECKING, Unpack

import numpy as np
import pandas as pd

from sim import report
from sim.analysis.aim import Aim, AimedResult
from sim.analysis.metrics import METRICS
from sim.analysis.playing import SCORE_BYTES, warn_once
from sim.analysis.result import Look, readable
from sim.analysis.stats.intervals import Estimate, mean_interval
from sim.analysis.wrappers import Wrapper
from sim.loading.names import StrategyLike, resolve_lineup
from sim.native import K
from sim.rules.rules import game_of
from sim.runs.budget import fitting, game_bytes
from sim.runs.plan import Options, Plan, Shared, plays
from sim.runs.run import Run
from sim.runs.simulation import play
from sim.strategy.view import View
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SOURCES = ("deal", "draws", "skill")
#: The columns of the table: each one's words in a chart, and in a sentence.
RESULTS = {
    "match_win_share": ("who wins the match", "who wins a match to {target:,}"),
    "net_points_share": ("net points", "one game's net points"),
    "win_share": ("who wins the game", "who wins one game"),
}
_SURE, _Z_SURE = 0.95, 1.6448536269514722
#: Up to this length the chance of being ahead is worked out exactly. Beyond it the total is close to normal.
_LONGEST_EXACT = 400
_MOST_CELLS = 1 << 20


class _OtherDraws(Wrapper):
    """Changes all the luck after the deal. Seat 0 does it, since its `start_game` is called first."""

    def start_game(self, view: View) -> None:
        if view.seat == 0:
            K.change_luck(view._at)
        self.base.start_game(view)


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class SkillAndLuck(AimedResult):
    """The result of `skill_and_luck`.

    `table` has the share of the variance that comes from the `deal`, the `draws` and the gap in `skill`: for
    who wins a match, for a game's net points, and for who wins a game. `needed` has the `length`, in games or
    matches, after which the `leader` is ahead 95% of the time.
    """

    labels: tuple[str, str]
    n_games: int
    n_matches: int
    needed: pd.DataFrame

    def plot(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """The three shares, for each kind of result."""
        return report.plot_luck(self, ax, **look)

    def _title(self) -> str:
        return f"Skill and luck in {self.labels[0]} against {self.labels[1]}"

    def _sentences(self) -> list[str]:
        lines, first = [], f"{self.metric.removesuffix('_rate')}_share"
        for name in sorted(RESULTS.keys() & set(self.table), key=lambda name: (name != first, name)):
            subject = RESULTS[name][1].format(target=self.target)
            deal, draws, skill = (f"{share:.{2 if share < 0.001 else 1}%}" for share in self.table[name])
            if self.table[name].isna().any():
                lines.append(f"Nobody won, so there is no variance in {subject} to share out.")
            elif lines:
                lines.append(f"For {subject} the shares are {deal}, {draws} and {skill}.")
            else:
                lines.append(
                    f"Of the variance in {subject}, {deal} comes from the deal, {draws} from the draws and "
                    f"{skill} from the gap between {self.labels[0]} and {self.labels[1]}."
                )
        for measure, leader, length, *_ in self.needed.iloc[::-1].itertuples():
            aim, unit = measure.removeprefix("net "), "match" if measure == "matches won" else "game"
            if pd.isna(leader):
                lines.append(f"Neither is clearly better on {aim}.")
            else:
                lines.append(f"{leader} is ahead on {aim} 95% of the time after {count(int(length), unit)}.")
        return lines

    def _frames(self) -> dict[str, pd.DataFrame]:
        def length(value: float) -> str:
            return f"{value:,.0f}" if math.isfinite(value) else "any"

        rows = [
            (measure, "-", f"at least {length(low)}" if math.isfinite(low) else "-")
            if pd.isna(leader)
            else (measure, leader, f"{length(value)} ({length(low)} to {length(high)})")
            for measure, leader, value, low, high in self.needed.itertuples()
        ]
        needed = pd.DataFrame(rows, columns=["measure", "leader", "length"])
        matches = f" and {count(self.n_matches, 'match')}" if self.n_matches else ""
        return {
            f"Shares of the variance, with 95% intervals, from {count(self.n_games)}": readable(self.table),
            f"How long the better player needs, from those games{matches}": needed,
        }


@plays()
@warn_once()
def skill_and_luck(
    a: StrategyLike,
    b: StrategyLike,
    *,
    n_games: int = 100_000,
    n_matches: int | None = None,
    metric: str | None = None,
    target: int | None = None,
    **shared: Unpack[Shared],
) -> SkillAndLuck:
    """How much of a result between two strategies is the deal, the draws and the gap between them.

    Each of `n_games` is played twice, and so is each of `n_matches` to `target` points: by default a tenth as
    many as games, and none for 0. The verdict leads with `metric`, by default the game's aim.

    >>> list(skill_and_luck("greedy", "random", n_games=1000, seed=1).table.index)
    ['deal', 'draws', 'skill']
    """
    options, lineup = Options(**shared), resolve_lineup([a, b])
    aim = Aim.of(metric, game_of(options.rules).target if target is None else target, options.rules)
    plan, matches = options.plan(lineup), aim.plan(options, lineup)
    n_games = fitting("n_games", n_games, 2 * (game_bytes(plan) + SCORE_BYTES), low=4)
    n_matches = n_games // 10 if n_matches is None else n_matches
    n_matches = fitting("n_matches", n_matches, (2 + (aim.target or 0) / 5) * game_bytes(matches), low=0)
    labels = (plan.labels[0], plan.labels[1])

    def twice(first: Plan, count: int) -> list[Run]:
        second = dataclasses.replace(first, strategies=tuple(map(_OtherDraws, first.strategies)))
        return [play(one, count, options) for one in (first, second)]

    runs = twice(plan, n_games)
    deals = runs[0].games["deal"].to_numpy()
    nets = [METRICS["net_points"].by_game(run, labels[0]) for run in runs]
    #: By measure: its column, its results in the two playings, and their units.
    results = {
        "net points": ("net_points_share", nets, deals),
        "games won": ("win_share", [_signs(run.games["winner"], labels[0]) for run in runs], deals),
    }
    if n_matches:
        tables = [run.matches for run in twice(matches, n_matches)]
        signs = [_signs(one["winner"], labels[0]) for one in tables]
        results["matches won"] = ("match_win_share", signs, tables[0]["group"].to_numpy())
    table, rows = pd.DataFrame(index=pd.Index(SOURCES, name="source")), []
    for name, both, units in results.values():
        table[[name, f"{name}_low", f"{name}_high"]] = np.array(shares(np.stack(both), units))
        values = np.concatenate(both)
        gap = mean_interval(values, np.tile(units, 2))
        leader = labels[gap.sign < 0] if gap.sign else None
        rows.append({"leader": leader} | length_needed(values, gap).columns("length"))
    needed = pd.DataFrame(rows, index=pd.Index(list(results), name="measure"))
    return SkillAndLuck(labels, n_games, n_matches, needed, table=table, seed=options.seed, _aim=aim)


def _signs(winners: pd.Series, label: str) -> np.ndarray:
    """1 for a win, -1 for a loss and 0 where nobody won."""
    return np.where(winners == label, 1.0, np.where(winners.isna(), 0.0, -1.0))


def shares(results: np.ndarray, deals: np.ndarray) -> tuple[Estimate, Estimate, Estimate]:
    """The shares of SOURCES. `results` has a row for each of the two playings of the games."""
    x, y = results
    squares, means = (x * x + y * y) / 2, (x + y) / 2
    total, gap = float(squares.mean()), mean_interval(means, deals)
    if not total:
        return (Estimate(math.nan, 0.0, 1.0),) * 3

    def share(part: np.ndarray) -> Estimate:
        """A ratio of two means varies as the mean of `part - ratio * squares` does."""
        ratio = float(part.mean()) / total
        moves = (part - ratio * squares) / total
        spread = mean_interval(moves, deals, scale=float(moves.std()) or 1.0)
        return Estimate(*(min(max(ratio + end - spread.value, 0.0), 1.0) for end in spread))

    near, far = sorted([gap.low**2, gap.high**2])
    skill = Estimate(*(min(end / total, 1.0) for end in (gap.value**2, near * abs(gap.sign), far)))
    # The last two terms have the mean of minus the squared gap, and vary as it does.
    deal = share(x * y - 2 * gap.value * means + gap.value**2)
    # In a small sample the deal's share can come out below zero, and is cut off. The draws get the rest.
    draws, rest = share((x - y) ** 2 / 2), 1 - deal.value - skill.value
    return deal, Estimate(rest, min(draws.low, rest), draws.high), skill


def length_needed(values: np.ndarray, gap: Estimate) -> Estimate:
    """How many independent results like `values` it takes for their sum to favour the leader 95% of the time.

    The length goes as the inverse square of the gap, which gives its interval.
    """
    spread = float(values.std())

    def normal(size: float) -> float:
        return max((_Z_SURE * spread / size) ** 2, 1.0) if size else math.inf

    near, far = sorted([abs(gap.low), abs(gap.high)])
    if not gap.sign:
        return Estimate(math.inf, math.floor(normal(far)) if spread else math.inf, math.inf)
    rough = normal(abs(gap.value))
    exact = _exact_length(gap.sign * values.astype(np.int64)) if rough < _LONGEST_EXACT else None
    length = exact or math.ceil(rough)
    low, high = (length * normal(end) / rough for end in (far, near))
    return Estimate(float(length), float(max(math.floor(low), 1)), float(math.ceil(high)))


def _exact_length(values: np.ndarray) -> int | None:
    """The least count whose sum is above zero 95% of the time, by adding one result at a time."""
    from scipy.signal import convolve

    least = int(values.min())
    one = np.bincount(values - least) / len(values)
    total = one
    for length in range(1, 2 * _LONGEST_EXACT):
        if total[max(1 - length * least, 0) :].sum() >= _SURE:
            return length
        if len(total) > _MOST_CELLS:
            break
        total = convolve(total, one)
    return None
