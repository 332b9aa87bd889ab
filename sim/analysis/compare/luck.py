"""`skill_and_luck`: how much of a result is the deal, the draws and the players.

Each game is played twice from the same hands and upcard, with the stock in another order. If `x` and `y` are
one player's two results, the mean of `x * y` is what the deal and the players explain, the square of the mean
result is the players' part of that, and half the mean of `(x - y) ** 2` is what the draws add.
"""

from __future__ import annotations

import dataclasses
import math
from typing import TYPE_CHECKING, Unpack

import numpy as np
import pandas as pd

from sim import report
from sim.analysis.metrics import METRICS
from sim.analysis.playing import SCORE_BYTES, warn_once
from sim.analysis.result import Look, Result, readable
from sim.analysis.stats.intervals import Estimate, mean_interval
from sim.analysis.wrappers import Wrapper
from sim.loading.names import StrategyLike, resolve_lineup
from sim.native import K
from sim.runs.budget import fitting, game_bytes
from sim.runs.plan import MatchRules, Options, Shared, plays
from sim.runs.simulation import play
from sim.strategy.view import View
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SOURCES = ("deal", "draws", "skill")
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
class SkillAndLuck(Result):
    """The result of `skill_and_luck`.

    `table` has the share of the variance that comes from the `deal`, the `draws` and the gap in `skill`: for
    a game's net points, and for who wins it. `needed` has the `length`, in games or matches, after which the
    `leader` is ahead 95% of the time.
    """

    labels: tuple[str, str]
    n_games: int
    n_matches: int
    target: int
    table: pd.DataFrame
    needed: pd.DataFrame
    seed: int

    def plot(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """The three shares, for net points and for who wins."""
        return report.plot_luck(self, ax, **look)

    def _title(self) -> str:
        return f"Skill and luck in {self.labels[0]} against {self.labels[1]}"

    def _sentences(self) -> list[str]:
        shares = self.table["net_points_share"]
        lines = ["Nobody scored in any game, so there is no variance to share out."]
        if shares.notna().all():
            deal, draws, skill = (f"{share:.{2 if share < 0.001 else 1}%}" for share in shares)
            lines = [
                f"Of the variance in one game's net points, {deal} comes from the deal, {draws} from the "
                f"draws and {skill} from the gap between the players."
            ]
        aims = ("on points", "on games won", f"on matches to {self.target}")
        for aim, (measure, leader, length, *_) in zip(aims, self.needed.itertuples(), strict=False):
            if pd.isna(leader):
                lines.append(f"Neither is clearly better {aim}.")
            else:
                unit = "match" if measure == "matches won" else "game"
                lines.append(f"{leader} is ahead {aim} 95% of the time after {count(int(length), unit)}.")
        return lines

    def _frames(self) -> dict[str, pd.DataFrame]:
        def length(value: float) -> str:
            return f"{value:,.0f}" if math.isfinite(value) else "any"

        needed = [
            (measure, "-", f"at least {length(low)}" if math.isfinite(low) else "-")
            if pd.isna(leader)
            else (measure, leader, f"{length(value)} ({length(low)} to {length(high)})")
            for measure, leader, value, low, high in self.needed.itertuples()
        ]
        matches = f" and {count(self.n_matches, 'match')}" if self.n_matches else ""
        return {
            f"Shares of the variance, with 95% intervals, from {count(self.n_games)}": readable(self.table),
            f"How long the better player needs, from those games{matches}": pd.DataFrame(
                needed, columns=["measure", "leader", "length"]
            ),
        }


@plays()
@warn_once()
def skill_and_luck(
    a: StrategyLike,
    b: StrategyLike,
    *,
    n_games: int = 100_000,
    n_matches: int | None = None,
    target: int = 100,
    **shared: Unpack[Shared],
) -> SkillAndLuck:
    """How much of a result between two strategies is the deal, the draws and the gap between them.

    Each of `n_games` is played twice. `n_matches` to `target` points are played too: by default a tenth as
    many as games, and none for 0.

    >>> list(skill_and_luck("greedy", "random", n_games=1000, seed=1).table.index)
    ['deal', 'draws', 'skill']
    """
    options, lineup, match = Options(**shared), resolve_lineup([a, b]), MatchRules(target)
    plan, matches = options.plan(lineup), options.plan(lineup, match=match)
    n_games = fitting("n_games", n_games, 2 * (game_bytes(plan) + SCORE_BYTES), low=4)
    n_matches = n_games // 10 if n_matches is None else n_matches
    n_matches = fitting("n_matches", n_matches, (1 + target / 10) * game_bytes(matches), low=0)
    labels = (plan.labels[0], plan.labels[1])

    run = play(plan, n_games, options)
    other = play(options.plan({name: _OtherDraws(one) for name, one in lineup.items()}), n_games, options)
    deals = run.games["deal"].to_numpy()
    points = np.stack([METRICS["net_points"].by_game(one, labels[0]) for one in (run, other)])
    wins = np.stack([_signs(one.games["winner"], labels[0]) for one in (run, other)])
    table = pd.DataFrame(
        [
            of_points.columns("net_points_share") | of_wins.columns("win_share")
            for of_points, of_wins in zip(shares(points, deals), shares(wins, deals), strict=True)
        ],
        index=pd.Index(SOURCES, name="source"),
    )

    results = {
        "net points": (points.ravel(), np.tile(deals, 2)),
        "games won": (wins.ravel(), np.tile(deals, 2)),
    }
    if n_matches:
        played = play(matches, n_matches, options).matches
        results["matches won"] = (_signs(played["winner"], labels[0]), played["group"].to_numpy())
    rows = []
    for values, units in results.values():
        gap = mean_interval(values, units)
        leader = labels[gap.sign < 0] if gap.sign else None
        rows.append({"leader": leader} | length_needed(values, gap).columns("length"))
    needed = pd.DataFrame(rows, index=pd.Index(list(results), name="measure"))
    return SkillAndLuck(labels, n_games, n_matches, target, table, needed, options.seed)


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
