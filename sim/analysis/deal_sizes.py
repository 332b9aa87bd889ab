"""`deal_sizes`: what the number of cards dealt changes."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from sim import report
from sim.analysis.measures import Measures, Sums, added
from sim.analysis.result import Look, Result, readable
from sim.analysis.stats.intervals import shifted
from sim.analysis.sweeps import sweep
from sim.errors import InputError
from sim.game.rules import RulesLike
from sim.runs.run import Run
from sim.strategy.lineup import Lineup, resolve_lineup
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

HAND_SIZES = range(3, 16)


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class DealSizes(Result):
    """The result of `deal_sizes`. `table` has a row for each player count and hand size that can be dealt."""

    labels: tuple[str, ...]
    table: pd.DataFrame
    skipped: pd.DataFrame
    seed: int

    def plot(self, ax: Axes | None = None, metric: str = "win_share", **look: Unpack[Look]) -> Axes:
        """A column of `table` against the hand size, for each player count, with the standard deal marked.

        `metric` is "win_share", "turns", "score", "rummy_rate", "stalemate_rate" or "first_seat_edge".
        """
        return report.deal_size_effect(self, metric, ax, **look)

    def _title(self) -> str:
        return f"Deal sizes, {self.labels[0]} against {self.labels[1]}"

    def _sentences(self) -> list[str]:
        skipped = f" Left out: {len(self.skipped)} that cannot be dealt." if len(self.skipped) else ""
        each = count(int(self.table["n_games"].iloc[0]))
        return [
            f"{count(len(self.table), 'deal size')}, {each} each.{skipped}",
            f"win_share is that of {self.labels[0]}. turns and score leave stalemates out.",
        ]

    def _frames(self) -> dict[str, pd.DataFrame]:
        columns = ["n_players", "hand_size", "win_share", "turns", "score", "rummy_rate", "stalemate_rate"]
        return {"With 95% intervals": readable(self.table)[columns]}


def deal_sizes(
    lineup: Lineup = ("expert", "greedy"),
    *,
    n_games: int = 10_000,
    n_players: Iterable[int] = (2, 4, 6),
    hand_sizes: Iterable[int] = HAND_SIZES,
    seed: int | None = None,
    rules: RulesLike = None,
    n_jobs: int = -1,
    progress: bool | None = None,
) -> DealSizes:
    """Play two strategies for `n_games` at each player count and hand size. They take the seats in turn.

    >>> deal_sizes(["greedy", "random"], n_games=100, n_players=[2], hand_sizes=[7, 10]).table.shape[0]
    2
    """
    pair = resolve_lineup(lineup)
    if len(pair) != 2:
        raise InputError(
            f"deal_sizes takes two strategies, not {len(pair)}. For other line-ups use sim.sweep."
        )
    grid = {"n_players": n_players, "hand_size": hand_sizes}
    result = sweep(
        pair,
        grid,
        n_games=n_games,
        measure=_measure,
        seed=seed,
        rules=rules,
        n_jobs=n_jobs,
        progress=progress,
    )
    table = result.table.drop(columns="hand_size").rename(columns={"dealt": "hand_size"})
    return DealSizes(
        tuple(pair), table.drop_duplicates(["n_players", "hand_size"]), result.skipped, result.seed
    )


def first_share(measures: Measures) -> Sums:
    """The share of the wins that go to the first of two strategies that take the seats in turn."""
    own = [measures.shares[label] for label in measures.labels[::2]]
    return Sums(added(*(sums.totals for sums in own)), own[0].sizes)


def _measure(run: Run) -> pd.DataFrame:
    measures, n = Measures(run), run.n_players
    row = {
        "dealt": run.hand_size,
        "n_games": run.n_games,
        "even_share": (n + 1) // 2 / n,
        **first_share(measures).rate().columns("win_share"),
        **measures.turns.mean(measures.length, low=0.0).columns("turns"),
        **measures.score.mean(measures.stake, low=0.0).columns("score"),
        **measures.rummies.rate().columns("rummy_rate"),
        **measures.stalemates.rate().columns("stalemate_rate"),
        **shifted(measures.seats[0].rate(), -1 / n).columns("first_seat_edge"),
    }
    return pd.DataFrame([row])
