"""Charts of what a seat is worth, from `Measures.seat_table()`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from sim.report.charts import marks, style

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def seat_advantage(table: pd.DataFrame, n_games: int, ax: Axes | None = None) -> Axes:
    """Each seat's share of the games that had a winner."""
    names = [f"seat {seat}" for seat in table.index]
    names[0] += " (first)"
    names[-1] += " (dealer)"
    ax = style.axes(ax, marks.row_size(names), grid="x")
    marks.bars(ax, table, "win_share", style.PLAIN, marks.as_percent)
    marks.name_rows(ax, names)
    marks.fit_bars(ax, table, "win_share", include=1 / len(table))
    marks.reference(ax, x=1 / len(table))
    style.percent(ax, "x")
    style.caption(ax, f"Share of the wins, {marks.INTERVAL_NOTE}. Dashed: an even share.")
    style.title(ax, "Seat advantage", n_games)
    return ax


def seat_edges(table: pd.DataFrame, n_games: int, ax: Axes | None = None) -> Axes:
    """How far each `seat`'s share of the wins is from an even one, for several values of `n_players`."""
    ax = style.axes(ax)
    edges = table.filter(like="win_share").sub(1 / table["n_players"], axis=0) * 100
    handles, names = marks.lines_by_players(ax, table.assign(**edges), "seat", "win_share")
    style.legend(ax, [*handles, marks.reference(ax, y=0)], [*names, "even share"])
    marks.whole_ticks(ax)
    ax.set_ylabel("Share of the wins less an even share\n(percentage points)", fontsize=9.5)
    style.caption(ax, "Seat: 0 plays first, the last deals. Bands are 95% intervals.")
    style.title(ax, "Seat advantage", n_games)
    return ax
