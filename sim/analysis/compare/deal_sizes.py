"""`deal_sizes`: what the number of cards dealt changes."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from sim import report
from sim.analysis.compare.sweeps import sweep
from sim.analysis.metrics import Measures, win_kind_rates
from sim.analysis.result import Look, Result, readable
from sim.analysis.stats.intervals import Estimate, Sums, shifted, together
from sim.errors import InputError
from sim.loading.names import Lineup, resolve_lineup
from sim.rules.rules import game_of
from sim.rules.spec import GameSpec
from sim.runs.plan import Options, Shared, plays
from sim.runs.run import Run
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class DealSizes(Result):
    """The result of `deal_sizes`. `table` has a row for each player count and hand size that can be dealt."""

    labels: tuple[str, ...]
    skipped: pd.DataFrame
    game: GameSpec

    def plot(self, ax: Axes | None = None, metric: str = "win_share_by_seat", **look: Unpack[Look]) -> Axes:
        """A column of `table` against the hand size, for each player count, with the standard deal ringed."""
        return report.deal_size_effect(self, metric, ax, **look)

    def plot_panels(self, metric: str | Sequence[str] = "win_share_by_seat", **look: Unpack[Look]) -> Figure:
        """Small multiples: a panel for each player count, for one metric or a list of them."""
        return report.deal_size_panels(self, metric, **look)

    def _title(self) -> str:
        return f"Deal sizes, {self.labels[0]} against {self.labels[1]}"

    def _sentences(self) -> list[str]:
        skipped = f" Left out: {len(self.skipped)} that cannot be dealt." if len(self.skipped) else ""
        each = count(int(self.table["n_games"].iloc[0]))
        shares = self.table["win_share_by_seat"].dropna()
        found = f"Seat for seat, {self.labels[0]} takes {shares.min():.0%} to {shares.max():.0%} of the wins."
        return [
            *[found] * (len(shares) > 1),
            f"{count(len(self.table), 'deal size')}, {each} each.{skipped}",
            f"win_share_by_seat is what a seat of {self.labels[0]} wins, as a share of what it and a seat "
            f"of {self.labels[1]} win: 50% is even at any table. turns and score leave stalemates out.",
        ]

    def _frames(self) -> dict[str, pd.DataFrame]:
        columns = ["n_players", "hand_size", "win_share_by_seat", "turns", "score"]
        columns += [*win_kind_rates(self.game), "stalemate_rate"]
        return {"With 95% intervals": readable(self.table)[columns]}


@plays()
def deal_sizes(
    lineup: Lineup | None = None,
    *,
    n_games: int = 10_000,
    n_players: Iterable[int] | None = None,
    hand_sizes: Iterable[int] | None = None,
    **shared: Unpack[Shared],
) -> DealSizes:
    """Play two strategies for `n_games` at each player count and hand size. They take the seats in turn.

    By default the game's expert plays its baseline at tables of two, four and six, with 3 to 15 cards each,
    or 7 to 16 in Indian Rummy.

    >>> deal_sizes(["greedy", "random"], n_games=100, n_players=[2], hand_sizes=[7, 10]).table.shape[0]
    2
    """
    options = Options(**shared)
    game = game_of(options.rules)
    pair = resolve_lineup((game.strongest, game.baseline) if lineup is None else lineup)
    if len(pair) != 2:
        raise InputError(
            f"deal_sizes takes two strategies, not {len(pair)}. For other line-ups use sim.sweep."
        )
    grid = {
        "n_players": even_tables(game) if n_players is None else n_players,
        "hand_size": game.hand_sizes if hand_sizes is None else hand_sizes,
    }
    result = sweep(
        pair, grid, n_games=n_games, metric="win_rate", measure=_measure_deal, **options.keywords()
    )
    table = result.table.drop_duplicates(["n_players", "hand_size"])
    return DealSizes(tuple(pair), result.skipped, game, table=table, seed=result.seed)


def even_tables(game: GameSpec) -> list[int]:
    """The player counts at which two strategies get as many seats."""
    return [n for n in game.table_sizes if n % 2 == 0]


def first_share(measures: Measures) -> Sums:
    """The share of the wins that go to the first of two strategies that take the seats in turn."""
    return together(list(measures.by_strategy("win_share").values())[::2])


def _measure_deal(run: Run) -> pd.DataFrame:
    measures, n = Measures(run), run.n_players
    share, own, other = first_share(measures).estimate(), (n + 1) // 2, n // 2
    row = dict(hand_size=run.hand_size, n_games=run.n_games, even_share=own / n) | share.columns("win_share")
    for name in ("turns", "score", *win_kind_rates(measures.game), "stalemate_rate"):
        row |= measures.whole(name).estimate().columns(name)
    row |= shifted(measures.by_seat("win_share")[0].estimate(), -1 / n).columns("first_seat_edge")
    row |= Estimate(*(p / own / (p / own + (1 - p) / other) for p in share)).columns("win_share_by_seat")
    return pd.DataFrame([row])
