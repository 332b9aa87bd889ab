"""The chart of how much each of several changes moves one measure."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from sim.report.charts import marks, style

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def changes(
    table: pd.DataFrame, column: str, title: str, meaning: str, n_games: int, ax: Axes | None = None
) -> Axes:
    """A bar from zero for each row of `table`, in the table's order, so that charts can be read across."""
    ax = style.axes(ax, marks.row_size(table.index, row=0.27), grid="x")
    marks.bars(ax, table, column, style.PLAIN, _signed)
    marks.name_rows(ax, list(table.index))
    marks.fit_bars(ax, table, column)
    style.caption(ax, f"{meaning}, {marks.INTERVAL_NOTE}")
    style.title(ax, title, n_games)
    return ax


def _signed(value: float) -> str:
    return f"{value:+,.1f}".replace("-", "−") if round(value, 1) else "0.0"
