"""Bars, dots and lines with their intervals. A table holds an estimate as `x`, `x_low` and `x_high`."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from sim.report.charts.canvas import NEUTRAL, Canvas, inches, label

INTERVALS = "with 95% intervals"
MARKERS = "osD^vPX*<>hp"
# A line of more points than this has no markers.
_MOST_MARKERS = 31
#: Puts a figure into text.
Write = Callable[[float], str]


def as_percent(share: float) -> str:
    return f"{share:z.1%}".replace("-", "−")


def as_number(value: float) -> str:
    return f"{value:z,.{2 if abs(value) < 1 else 1}f}".replace("-", "−")


def as_signed(value: float) -> str:
    return ("+" if round(value, 2) > 0 else "") + as_number(value)


def bars(
    canvas: Canvas,
    table: pd.DataFrame,
    column: str,
    write: Write = as_number,
    colours: Sequence[str] | None = None,
    *,
    offset: float = 0.0,
    **style: Any,
) -> None:
    """A bar for each row of `table`, named by its index, with its interval, and its value at the right."""
    values, lows, highs = estimates(table, column)
    rows = np.arange(len(table)) + offset
    style = {"height": 0.66, "color": colours or canvas.palette.main, **style}
    canvas.ax.barh(rows, np.nan_to_num(values), **style)
    canvas.ax.errorbar(
        values, rows, xerr=(values - lows, highs - values), fmt="none", ecolor=canvas.ink, lw=1, capsize=2
    )
    canvas.rows(table.index, lines=2 if offset else 1)
    notes(canvas, rows, ["no data" if math.isnan(value) else write(value) for value in values])
    if (lows < 0).any():
        canvas.ax.use_sticky_edges = False
        canvas.ax.axvline(0, color=NEUTRAL, linewidth=0.9)
        canvas.ax.spines["left"].set_visible(False)
    else:
        canvas.ax.set_xlim(0, 1.05 * np.nan_to_num(canvas.ax.dataLim.x1) or 1)
    if write is as_percent:
        canvas.percent("x")


def paired_bars(
    canvas: Canvas, series: Mapping[str, tuple[pd.DataFrame, str]], colours: Mapping[str, str]
) -> None:
    """A few bars of shares in each row. `series` gives a table and its column for each name in the legend."""
    room = 0.8 / len(series)
    for place, (name, (table, column)) in enumerate(series.items()):
        offset = (place + 0.5) * room - 0.4
        bars(canvas, table, column, as_percent, [colours[name]], offset=offset, height=0.95 * room)
        canvas.keys[name] = canvas.ax.patches[-1]


def notes(canvas: Canvas, rows: ArrayLike, texts: Sequence[str]) -> None:
    """A column of text at the right of the axes, where no line can cross it."""
    for row, text in zip(np.asarray(rows), texts, strict=True):
        place: dict[str, Any] = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
        canvas.ax.annotate(text, (1, row), (4, 0), va="center", fontsize="small", **place)


def lines(canvas: Canvas, table: pd.DataFrame, x: str, column: str, by: str) -> None:
    """`column` against `x`, with a line for each value of the column `by`."""
    table, palette = table.assign(_place=positions(canvas, list(table[x]))), canvas.palette
    groups: dict[Any, pd.DataFrame] = dict(iter(table.groupby(by, sort=by == "n_players", observed=True)))
    kinds: dict[str, Callable] = {"strategy": palette.strategies, "n_players": palette.player_counts}
    colours, are_numbers = kinds.get(by, palette.series)(groups), all(map(is_number, table[x]))
    for number, (key, rows) in enumerate(groups.items()):
        style = colours[key], MARKERS[number % len(MARKERS)], f"{key} players" if by == "n_players" else key
        # Choices have no order, so no line joins them. Those of one choice stand side by side.
        shift = 0 if are_numbers else 0.1 * (number - (len(groups) - 1) / 2)
        for part in [rows.sort_values(x)] if are_numbers else (one for _, one in rows.groupby("_place")):
            line(canvas, part["_place"] + shift, part, column, *style)


def line(
    canvas: Canvas, x: ArrayLike, rows: pd.DataFrame, column: str, colour: str, marker: str, name: str
) -> None:
    """A line through the rows, in the band of its intervals if it has any. `name` goes in the legend."""
    if f"{column}_low" in rows:
        _, lows, highs = estimates(rows, column)
        if len(rows) > 1:
            canvas.ax.fill_between(x, lows, highs, color=colour, alpha=0.22, linewidth=0)
        else:
            canvas.ax.vlines(x, lows, highs, color=colour)
    marker, size = marker if len(rows) <= _MOST_MARKERS else "", 0.7 * rcParams["lines.markersize"]
    (drawn,) = canvas.ax.plot(x, rows[column], color=colour, marker=marker, markersize=size)
    if name:
        canvas.keys[name] = drawn


def reference(canvas: Canvas, *, x: float | None = None, y: float | None = None, name: str = "") -> None:
    """A dashed line to compare with, at `x` or at `y`. `name` goes in the legend."""
    style: dict[str, Any] = {"color": canvas.ink, "linestyle": (0, (4, 3)), "linewidth": 0.9, "alpha": 0.6}
    drawn = canvas.ax.axhline(y or 0, **style) if x is None else canvas.ax.axvline(x, **style)
    if name:
        canvas.keys[name] = drawn


def heat_map(
    canvas: Canvas, values: np.ndarray, texts: np.ndarray, colours: str, limits: tuple[float, float]
) -> None:
    """Coloured cells, each with its text. Missing ones stay blank, and all do if there is no room."""
    ax = canvas.ax
    image = ax.imshow(values, canvas.palette.gradient(colours), vmin=limits[0], vmax=limits[1], aspect="auto")
    longest = max(len(line) for text in texts.flat for line in f"{text} ".splitlines())
    size = 72 * min(inches("small"), 0.9 * canvas.width / values.shape[1] / longest)
    for (row, column), value in np.ndenumerate(values):
        if not math.isnan(value) and size >= 4:
            red, green, blue, _ = image.cmap(image.norm(value))
            ink = "black" if 0.3 * red + 0.59 * green + 0.11 * blue > 0.5 else "white"
            text = str(texts[row, column]).replace("-", "−")
            ax.text(column, row, text, ha="center", va="center", color=ink, size=size)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)


def positions(canvas: Canvas, values: Sequence[Any]) -> np.ndarray:
    """Where `values` go on the x axis: numbers at themselves, anything else at a named tick."""
    if all(map(is_number, values)):
        if all(float(value).is_integer() for value in values):
            whole = MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
            canvas.ax.xaxis.set_major_locator(whole)
        return np.array(values, dtype=float)
    names = list(dict.fromkeys(map(str, values)))
    canvas.ax.set_xticks(range(len(names)), [label(name, 14) for name in names])
    canvas.ax.set_xlim(-0.5, len(names) - 0.5)
    return np.array([names.index(str(value)) for value in values], dtype=float)


def is_number(value: object) -> bool:
    return isinstance(value, int | float | np.number) and not isinstance(value, bool)


def estimates(table: pd.DataFrame, column: str) -> np.ndarray:
    """Rows of values, low ends and high ends. A missing value has no interval."""
    numbers = table[[column, f"{column}_low", f"{column}_high"]].to_numpy(dtype=float).T
    values, lows, highs = np.where(np.isfinite(numbers).all(axis=0), numbers, np.nan)
    return np.array([values, np.minimum(lows, values), np.maximum(highs, values)])
