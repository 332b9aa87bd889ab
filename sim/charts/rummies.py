"""Charts of what going rummy is worth."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from sim.charts import marks, style

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def holding(table: pd.DataFrame, column: str, label: str, n_games: int, ax: Axes | None = None) -> Axes:
    """The `win_share` or `net_points` of a strategy that holds its melds back, by player count."""
    names = [f"{n} players" for n in table.index]
    ax = style.axes(ax, marks.row_size(names), grid="x")
    is_share = column == "win_share"
    marks.bars(
        ax, table, column, style.colours([label])[label], marks.as_percent if is_share else marks.as_number
    )
    marks.name_rows(ax, names)
    marks.fit_bars(ax, table, column, include=0.5 * is_share)
    if is_share:
        marks.reference(ax, x=0.5)
        style.percent(ax, "x")
    meaning = "Share of the wins" if is_share else "Net points a game for each seat"
    style.caption(ax, f"{meaning}, {marks.INTERVAL_NOTE}{'. Dashed: an even share.' * is_share}")
    style.title(ax, f"{'Wins' if is_share else 'Net points'} of {label}", n_games)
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
