"""Bars and lines with their intervals. A table holds an estimate as `x`, `x_low` and `x_high`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sim.report.charts import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INTERVAL_NOTE = "with 95% intervals"
# The room at the end of the longest bar for its number, in inches.
_NUMBER_ROOM = 0.55


def row_size(labels: Iterable[object], row: float = 0.36, width: float = style.WIDTH) -> tuple[float, float]:
    """The size of a figure that has a row for each label, none touching the next."""
    lines = [style.label(text).count("\n") + 1 for text in labels]
    return width, 1.7 + len(lines) * max(row, 0.17 * max(lines, default=1) + 0.08)


def name_rows(ax: Axes, labels: Sequence[object]) -> None:
    """Label the rows 0, 1, 2... from the top down."""
    ax.set_yticks(range(len(labels)), [style.label(text) for text in labels])
    ax.set_ylim(len(labels) - 0.45, -0.6)
    ax.tick_params(axis="y", length=0)


def bars(
    ax: Axes,
    table: pd.DataFrame,
    column: str,
    colours: str | Sequence[str],
    write: Callable[[float], str],
    *,
    offset: float = 0.0,
    **bar_style: Any,
) -> None:
    """A horizontal bar for each row, with its interval and its value. `fit_bars` makes room for them."""
    values, lows, highs = _estimates(table, column)
    rows = np.arange(len(table)) + offset
    look: dict[str, Any] = {"height": 0.62, "color": colours, **bar_style}
    ax.barh(rows, np.nan_to_num(values), **look)
    ax.errorbar(values, rows, xerr=(values - lows, highs - values), **_whisker_style())
    for row, value, low, high in zip(rows, values, lows, highs, strict=True):
        end, side = (low, -1) if value < 0 else (high, 1)
        ax.annotate(
            "no data" if math.isnan(value) else write(value),
            (np.nan_to_num(end), row),
            (5 * side, 0),
            textcoords="offset points",
            ha="right" if side < 0 else "left",
            va="center",
            fontsize=9,
            bbox={"facecolor": ax.get_facecolor(), "edgecolor": "none", "pad": 1},
        )


def fit_bars(ax: Axes, table: pd.DataFrame, *columns: str, include: float = 0.0) -> None:
    """Set the x axis to hold the bars of `columns`, their numbers, zero and `include`."""
    values, lows, highs = np.nan_to_num(np.hstack([_estimates(table, column) for column in columns]))
    left, right = min(lows.min(), 0.0), max(highs.max(), include)
    # Long labels may yet take half of the width.
    room = (right - left or 1.0) * min(_NUMBER_ROOM / (0.45 * style.inches_wide(ax)), 0.6)
    ax.set_xlim(left - room * bool((values < 0).any()), right + room)
    if left < 0:
        ax.axvline(0, color=style.NEUTRAL, linewidth=0.9)
        ax.spines["left"].set_visible(False)


def line(ax: Axes, x: Any, table: pd.DataFrame, column: str, colour: str, marker: str | None) -> Any:
    """A line through the rows, in the band of its intervals if it has any. Returns its legend handle."""
    if f"{column}_low" in table:
        _, lows, highs = _estimates(table, column)
        if len(table) > 1:
            ax.fill_between(x, lows, highs, color=colour, alpha=0.22, linewidth=0)
        else:
            ax.vlines(x, lows, highs, color=colour)
    return ax.plot(x, table[column], color=colour, marker=marker, markersize=4.5, linewidth=1.6)[0]


def lines_by_players(ax: Axes, table: pd.DataFrame, x: str, column: str) -> tuple[list[Any], list[str]]:
    """A line for each value of `n_players`. Returns their handles and names, for the legend."""
    groups = table.sort_values(x).groupby("n_players")
    handles = [
        line(ax, rows[x], rows, column, *look)
        for (_, rows), look in zip(groups, style.shades(groups.ngroups), strict=True)
    ]
    return handles, [f"{n} players" for n, _ in groups]


def reference(ax: Axes, *, x: float | None = None, y: float | None = None) -> Any:
    """A dashed line to compare with, at `x` or at `y`. Returns its legend handle."""
    look: dict[str, Any] = {"color": style.ink(), "linestyle": (0, (4, 3)), "linewidth": 0.9, "alpha": 0.6}
    return ax.axhline(y or 0, **look) if x is None else ax.axvline(x, **look)


def whole_ticks(ax: Axes) -> None:
    """Keep the ticks of the x axis on whole numbers."""
    from matplotlib.ticker import MaxNLocator

    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def as_percent(share: float) -> str:
    return f"{share:.1%}".replace("-", "−")


def as_number(value: float) -> str:
    return f"{value:,.{2 if abs(value) < 1 else 1}f}".replace("-", "−")


def _estimates(table: pd.DataFrame, column: str) -> np.ndarray:
    """Rows of values, low ends and high ends. A missing value has no interval."""
    numbers = table[[column, f"{column}_low", f"{column}_high"]].to_numpy(dtype=float).T
    values, lows, highs = np.where(np.isfinite(numbers).all(axis=0), numbers, np.nan)
    return np.array([values, np.minimum(lows, values), np.maximum(highs, values)])


def _whisker_style() -> dict[str, Any]:
    return {"fmt": "none", "ecolor": style.ink(), "elinewidth": 1.1, "capsize": 2.5}
