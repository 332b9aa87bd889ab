"""The charts of `compare`, `tournament`, `explain` and `tune`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sim.checks import shown
from sim.errors import InputError
from sim.report.charts import marks, style
from sim.text import chart_text, count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sim.analysis.comparison import Comparison
    from sim.analysis.explanation import Explanation
    from sim.analysis.metrics import Metric
    from sim.analysis.tournaments import Tournament
    from sim.analysis.tuning import Tuning

_BLUE, _ORANGE = "#0072B2", "#E69F00"


def plot_comparison(result: Comparison, metric: Metric, ax: Axes | None) -> Axes:
    """The difference with its interval, against zero and the margin."""
    ax = style.axes(ax, (style.WIDTH, 2.9), grid="x")
    value, low, high = result.table.loc[metric.name].filter(like="difference").to_numpy(dtype=float)
    margin = result.margin if metric.name == result.metric else 0.0
    reach = 1.2 * max(abs(low), abs(high), margin)
    colours = list(style.colours(result.labels).values())
    value, low, high, reach, margin = (x * metric.factor for x in (value, low, high, reach, margin))
    if margin:
        ax.axvspan(-margin, margin, color=style.NEUTRAL, alpha=0.18, linewidth=0)
    marks.reference(ax, x=0)
    colour = colours[0] if low > 0 else colours[1] if high < 0 else style.ink()
    ax.errorbar([value], [0], xerr=[[value - low], [high - value]], fmt="o", color=colour, capsize=5, lw=2)
    ax.annotate(marks.as_number(value), (value, 0), (0, 10), textcoords="offset points", ha="center")
    for x, side, name in (0.99, "right", result.labels[0]), (0.01, "left", result.labels[1]):
        text = f"{style.label(name)} ahead"
        ax.text(
            x, 0.04, f"{text} →" if side == "right" else f"← {text}", ha=side, transform=ax.transAxes, size=9
        )
    ax.set(xlim=(-reach, reach), ylim=(-1.4, 1), yticks=[])
    ax.spines["left"].set_visible(False)
    ax.set_xlabel(f"{metric.unit}, with 95% interval" + ("; the band is the margin" if margin else ""))
    style.title(ax, f"Difference in {metric.words}", result.n_games)
    return ax


def plot_head_to_head(result: Tournament, ax: Axes | None) -> Axes:
    """A heat map of each row's share of the wins against each column."""
    shares = result.head_to_head
    labels = list(shares.index)
    ax = style.axes(ax, (style.WIDTH, marks.row_size(labels, row=0.5)[1] + 0.3), grid=None)
    ends = result.pairs.set_index(["strategy", "opponent"])
    margins = ((ends["win_share_high"] - ends["win_share_low"]) / 2).to_dict()

    def write(row: int, column: int) -> str:
        return f"{values[row, column]:.0%}\n±{100 * margins[labels[row], labels[column]]:.1f}"

    values = shares.to_numpy(dtype=float)
    reach = max(np.abs(np.nan_to_num(values, nan=0.5) - 0.5).max(), 0.1)
    heat_map(ax, values, write, "RdBu", (0.5 - reach, 0.5 + reach))
    numbers = [str(number) for number in range(1, len(labels) + 1)]
    ax.set_yticks(
        range(len(labels)), [f"{style.label(name)} ({n})" for n, name in zip(numbers, labels, strict=True)]
    )
    ax.set_xticks(range(len(labels)), [f"({number})" for number in numbers])
    ax.set_xlabel("opponent; ± is the 95% interval")
    style.title(ax, "Head to head: the row's share of the wins", result.n_games)
    return ax


def plot_ratings(result: Tournament, ax: Axes | None) -> Axes:
    """Ratings with their intervals, and a line between ranks."""
    table = result.table
    labels = list(table.index)
    ax = style.axes(ax, marks.row_size(labels), grid="x")
    colours = style.colours(labels)
    rows = table[["rating", "rating_low", "rating_high"]].itertuples()
    for row, (name, value, low, high) in enumerate(rows):
        ax.errorbar(
            [value], [row], xerr=[[value - low], [high - value]], fmt="o", color=colours[name], capsize=3
        )
        ax.annotate(f"{value:.0f}", (high, row), (7, 0), textcoords="offset points", va="center", size=9)
    for row in np.flatnonzero(np.diff(table["rank"])).tolist():
        marks.reference(ax, y=row + 0.5)
    marks.name_rows(ax, labels)
    ax.margins(x=0.15)
    ax.set_xlabel(f"Elo, {marks.INTERVAL_NOTE}; dashes part the ranks")
    style.title(ax, "Ratings", result.n_games)
    return ax


def plot_differences(result: Explanation, ax: Axes | None) -> Axes:
    """How often b would choose otherwise."""
    table = result.table
    rows = [f"{decision}, {stage}" for decision, stage in zip(table["decision"], table["stage"], strict=True)]
    colours = [_BLUE if stage == "early" else _ORANGE for stage in table["stage"]]
    ax = _bar_chart(ax, rows, table, "rate", colours, marks.as_percent)
    style.percent(ax, "x")
    ax.set_xlabel(f"share of positions, {marks.INTERVAL_NOTE}")
    style.title(ax, f"Where {result.labels[1]} differs from {result.labels[0]}", result.n_watched)
    return ax


def plot_worth(result: Explanation, metric: Metric, ax: Axes | None) -> Axes:
    """What a gains from each of b's decisions."""
    rows = list(result.worth.index)
    colours = [style.NEUTRAL if row == "all" else _BLUE for row in rows]
    ax = _bar_chart(ax, rows, result.worth * metric.factor, f"{metric.name}_gain", colours, marks.as_number)
    ax.set_xlabel(chart_text(f"change in {metric.words}, {metric.unit}, {marks.INTERVAL_NOTE}"))
    style.title(ax, f"What {result.labels[0]} gains from the decisions of {result.labels[1]}", result.n_games)
    return ax


def plot_tuning(result: Tuning, parameter: str | None, ax: Axes | None) -> Axes:
    """Each trial's score, in order or against a parameter."""
    if parameter is not None and parameter not in result.params:
        raise InputError(f"{shown(parameter)} was not tuned: choose from {', '.join(result.params)}.")
    ax = style.axes(ax)
    table, column = result.table, result.metric
    x = table.index.to_numpy() if parameter is None else positions(ax, list(table[parameter]))
    scores = table[column].to_numpy()
    best = int(scores.argmax())
    ax.vlines(x, table[f"{column}_low"], table[f"{column}_high"], color=_BLUE, alpha=0.35, linewidth=1)
    handles: dict[str, Any] = {
        "a trial": ax.scatter(x, scores, color=_BLUE, s=16),
        "the best": ax.scatter([x[best]], [scores[best]], color=_ORANGE, marker="*", s=170, zorder=3),
    }
    for name, side, colour in ("best", "a", _ORANGE), ("start", "b", style.NEUTRAL):
        level = float(result.test.table[side].loc[column])
        handles[f"{name}, on fresh deals"] = ax.axhline(level, color=colour, linestyle="--", linewidth=1.1)
    style.legend(ax, list(handles.values()), handles)
    if column == "win_rate":
        style.percent(ax)
    if parameter is None:
        marks.whole_ticks(ax)
    ax.set(
        xlabel=chart_text(parameter or "trial"), ylabel=f"{column.replace('_', ' ')}, {marks.INTERVAL_NOTE}"
    )
    style.title(ax, f"Tuning, {count(len(table), 'trial')}", len(table) * result.n_games)
    return ax


def heat_map(
    ax: Axes, values: np.ndarray, write: Callable[[int, int], str], colours: str, limits: tuple[float, float]
) -> None:
    """Coloured cells, each with the text `write(row, column)`. Missing ones stay blank."""
    image = ax.imshow(values, cmap=colours, vmin=limits[0], vmax=limits[1], aspect="auto")
    size = min(9.0, 8 * style.inches_wide(ax) / values.shape[1] * 1.6)
    for (row, column), value in np.ndenumerate(values):
        if not math.isnan(value):
            red, green, blue, _ = image.cmap(image.norm(value))
            ink = "black" if 0.3 * red + 0.59 * green + 0.11 * blue > 0.5 else "white"
            text = write(row, column).replace("-", "−")
            ax.text(column, row, text, ha="center", va="center", color=ink, size=size)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)


def positions(ax: Axes, values: Sequence[Any]) -> np.ndarray:
    """Where `values` go on the x axis: numbers at themselves, anything else at a named tick."""
    if all(map(is_number, values)):
        if all(float(value).is_integer() for value in values):
            marks.whole_ticks(ax)
        return np.array(values, dtype=float)
    names = list(dict.fromkeys(map(str, values)))
    ax.set_xticks(range(len(names)), [style.label(name, 14) for name in names])
    ax.set_xlim(-0.5, len(names) - 0.5)
    return np.array([names.index(str(value)) for value in values], dtype=float)


def is_number(value: object) -> bool:
    return isinstance(value, int | float | np.number) and not isinstance(value, bool)


def _bar_chart(
    ax: Axes | None,
    rows: list[str],
    table: pd.DataFrame,
    column: str,
    colours: list[str],
    write: Callable[[float], str],
) -> Axes:
    ax = style.axes(ax, marks.row_size(rows), grid="x")
    if rows:
        marks.bars(ax, table, column, colours, write)
        marks.fit_bars(ax, table, column)
        marks.name_rows(ax, rows)
    return ax
