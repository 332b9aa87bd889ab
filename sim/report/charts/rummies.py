"""Charts of what going rummy is worth."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from sim.report.charts import marks, style

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def holding(table: pd.DataFrame, column: str, ax: Axes | None = None) -> Axes:
    """The `win_share` or `net_points` of those who hold melds back, against their `patience`."""
    ax = style.axes(ax)
    is_share = column == "win_share"
    handles, names = marks.lines_by_players(ax, table, "patience", column)
    handles.append(marks.reference(ax, y=0.5 if is_share else 0))
    style.legend(ax, handles, [*names, "no gain"])
    if is_share:
        style.percent(ax)
    ax.set_xticks(table["patience"].unique())
    ax.set_ylabel("Their share of the wins" if is_share else "Net points a game for each", fontsize=9.5)
    style.caption(ax, "Turns spent waiting for a rummy, at most. Bands are 95% intervals.")
    style.title(ax, f"{'Wins' if is_share else 'Points'} from holding melds", int(table["n_games"].sum()))
    return ax


def endings(table: pd.DataFrame, n_games: int, ax: Axes | None = None) -> Axes:
    """The mean `score` of each way of going out."""
    ax = style.axes(ax, marks.row_size(table.index), grid="x")
    marks.bars(ax, table, "score", style.PLAIN, marks.as_number)
    marks.name_rows(ax, list(table.index))
    marks.fit_bars(ax, table, "score")
    style.caption(ax, f"Mean points scored, {marks.INTERVAL_NOTE}")
    style.title(ax, "Score by ending", n_games)
    return ax
