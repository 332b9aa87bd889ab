"""The charts of `sweep`: lines, or a heat map."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sim.checks import shown
from sim.errors import InputError, suggestion
from sim.report.charts import marks, style
from sim.report.charts.analysis import heat_map, is_number, positions
from sim.text import chart_text, count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sim.analysis.sweeps import Sweep

_WORDS = {
    "turns": "turns a game",
    "winner_points": "winner's score",
    "any_rummy_rate": "share of games won by rummy",
    "first_seat_win_rate": "first seat's win rate",
}
_MOST_LINES = 6


def plot_sweep(
    result: Sweep, ax: Axes | None, metric: str | None, strategy: str | None, kind: str | None
) -> Axes:
    """The key with most values runs along the x axis; the others make the lines, or the rows."""
    if kind not in (None, "line", "heatmap"):
        raise InputError(f"kind must be 'line' or 'heatmap', not {shown(kind)}.")
    metric = _metric(result, metric)
    across = max(result.grid, key=lambda key: len(result.grid[key]))
    others = [key for key in result.grid if key != across and len(result.grid[key]) > 1]
    table, subject = _rows(result, metric, strategy, one_strategy=bool(others))
    groups = _groups(table, others, result.grid)
    words = _WORDS.get(metric, metric.replace("_", " "))

    if kind == "heatmap" or (kind is None and len(groups) > _MOST_LINES):
        ax = style.axes(ax, marks.row_size(groups, row=0.42), grid=None)
        _draw_heat_map(ax, groups, across, result.grid[across], metric)
    else:
        ax = style.axes(ax)
        _draw_lines(ax, groups, across, result.grid[across], metric)
        ax.set_ylabel(chart_text(words + (f", {marks.INTERVAL_NOTE}" if f"{metric}_low" in table else "")))
    ax.set_xlabel(chart_text(across))
    style.title(ax, f"{words.capitalize()}{subject} by {across} ({count(result.n_games)} a cell)")
    return ax


def _metric(result: Sweep, metric: str | None) -> str:
    columns = [*result.table.select_dtypes("number"), *result.cells]
    known = [
        name
        for name in dict.fromkeys(map(str, columns))
        if name not in (*result.grid, "n_games") and not name.endswith(("_low", "_high"))
    ]
    if metric is None:
        alone = "strategy" in result.table and result.table["strategy"].nunique() == 1
        return "turns" if alone and known[0] == "win_rate" else known[0]
    if metric not in known:
        nearest = suggestion(str(metric), known)
        raise InputError(f"Cannot plot {shown(metric)}.{nearest} Choose from {', '.join(known)}.")
    return metric


def _rows(result: Sweep, metric: str, strategy: str | None, one_strategy: bool) -> tuple[pd.DataFrame, str]:
    """The rows to draw, and the words that say whose they are."""
    table = result.table
    labels = list(dict.fromkeys(table["strategy"])) if "strategy" in table else []
    if strategy is not None and strategy not in labels:
        raise InputError(f"There is no strategy {shown(strategy)} in this sweep. It has {', '.join(labels)}.")
    if metric in result.cells:
        return result.cells, ""
    if labels and (one_strategy or strategy is not None):
        strategy = strategy or labels[0]
        return table[table["strategy"] == strategy], f" of {strategy}"
    return table, ""


def _groups(table: pd.DataFrame, keys: list[str], grid: dict[str, list[Any]]) -> dict[str, pd.DataFrame]:
    """The rows of each line, by its name: one for each combination of `keys`, or else for each strategy."""
    if not keys:
        if "strategy" not in table:
            return {"": table}
        return {str(name): rows for name, rows in table.groupby("strategy", sort=False, observed=True)}
    groups = {}
    for point in itertools.product(*(grid[key] for key in keys)):
        matches = [[cell == value for cell in table[key]] for key, value in zip(keys, point, strict=True)]
        if (chosen := np.all(matches, axis=0)).any():
            groups[", ".join(f"{key}={value}" for key, value in zip(keys, point, strict=True))] = table[
                chosen
            ]
    return groups


def _draw_lines(
    ax: Axes, groups: dict[str, pd.DataFrame], across: str, values: list[Any], metric: str
) -> None:
    places = positions(ax, values)
    colours, markers = style.colours(groups), style.markers(groups)
    handles = []
    for number, (name, rows) in enumerate(groups.items()):
        x = places[[values.index(value) for value in rows[across]]]
        rows, x = rows.iloc[np.argsort(x)], np.sort(x)
        if all(map(is_number, values)):
            handles.append(marks.line(ax, x, rows, metric, colours[name], markers[name]))
            continue
        # Choices have no order, so no line joins them.
        x = x + 0.1 * (number - (len(groups) - 1) / 2)
        if f"{metric}_low" in rows:
            ax.vlines(x, rows[f"{metric}_low"], rows[f"{metric}_high"], color=colours[name])
        handles.append(ax.scatter(x, rows[metric], color=colours[name], marker=markers[name], zorder=3))
    if list(groups) != [""]:
        style.legend(ax, handles, groups)
    if metric.endswith("rate"):
        style.percent(ax)


def _draw_heat_map(
    ax: Axes, groups: dict[str, pd.DataFrame], across: str, values: list[Any], metric: str
) -> None:
    cells, margins = np.full((2, len(groups), len(values)), np.nan)
    factor, unit = (100, "%") if metric.endswith("rate") else (1, "")
    for row, rows in enumerate(groups.values()):
        columns = [values.index(value) for value in rows[across]]
        cells[row, columns] = rows[metric] * factor
        if f"{metric}_low" in rows:
            margins[row, columns] = (rows[f"{metric}_high"] - rows[f"{metric}_low"]) / 2 * factor

    def write(row: int, column: int) -> str:
        margin = margins[row, column]
        return f"{cells[row, column]:.1f}{unit}" + ("" if np.isnan(margin) else f"\n±{margin:.1f}")

    known = cells[~np.isnan(cells)]
    heat_map(ax, cells, write, "cividis", (known.min(), known.max()) if len(known) else (0, 1))
    ax.set_xticks(range(len(values)), [style.label(f"{v:g}" if is_number(v) else v, 12) for v in values])
    ax.set_yticks(range(len(groups)), [style.label(name) for name in groups])
