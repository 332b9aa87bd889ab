"""The charts of `sweep` and `deal_sizes`: a measure over a grid, as lines, panels or a heat map."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sim.analysis.compare.deal_sizes import DealSizes
from sim.analysis.compare.sweeps import Sweep
from sim.analysis.metrics import metrics_of, win_kind_rates
from sim.analysis.result import Look
from sim.errors import InputError, shown, suggestion
from sim.report.charts import marks
from sim.report.charts.canvas import Canvas, check_look, label, letters, new_figure, wrapped
from sim.text import count

_WORDS = {
    "turns": "turns a game",
    "winner_points": "winner's score",
    "first_seat_win_rate": "first seat's win rate",
}
_ENDS = ("_low", "_high")
_MOST_LINES = 6
# In inches: a panel's height, and its least width.
_PANEL = 1.4


def plot_sweep(
    result: Sweep, ax: Axes | None, metric: str | None, strategy: str | None, kind: str | None, look: Look
) -> Axes:
    """The key with most values runs along the x axis. The others, or else the strategies, make the lines."""
    labels = list(dict.fromkeys(result.table.get("strategy", ())))
    if kind not in (None, "line", "heatmap"):
        raise InputError(f"kind must be 'line' or 'heatmap', not {shown(kind)}.")
    if strategy not in (None, *labels):
        raise InputError(f"There is no strategy {shown(strategy)} in this sweep. It has {', '.join(labels)}.")
    metric = _metric(result, metric, "turns" if len(labels) == 1 else result.metric)
    across = max(result.grid, key=lambda key: len(result.grid[key]))
    others = [key for key in result.grid if key != across and len(result.grid[key]) > 1]
    table, whose = result.cells if metric in result.cells else result.table, ""
    if "strategy" in table and (others or strategy):
        strategy = strategy or labels[0]
        table, whose = table[table["strategy"] == strategy], f" of {strategy}"
    # The table has 1.0 for a 1 that is among floats.
    as_given = {key: {value: value for value in result.grid[key]} for key in others}
    rows = table.to_dict("records")
    names = [", ".join(f"{key}={as_given[key].get(row[key], row[key])}" for key in others) for row in rows]
    table, by = table.assign(_line=names), "strategy" if "strategy" in table and not others else "_line"

    is_map = kind == "heatmap" or (kind is None and table[by].nunique() > _MOST_LINES)
    canvas = Canvas(ax, look, grid=None if is_map else "y")
    if is_map:
        _draw_heat_map(canvas, table, across, result.grid[across], metric, by)
    else:
        marks.lines(canvas, table, across, metric, by)
        if metric.endswith("rate"):
            canvas.percent()
    words = _WORDS.get(metric, metric.removeprefix("any_").replace("_", " ")).capitalize()
    title = f"{words}{whose} by {across} ({count(result.n_games)} a cell)"
    return canvas.finish(title, x=across, y="" if is_map else words)


def _metric(result: Sweep, metric: str | None, usual: str) -> str:
    """The column to draw. A table of the caller's own measures may lack the `usual` one."""
    columns = dict.fromkeys(map(str, [*result.table.select_dtypes("number"), *result.cells]))
    known = [name for name in columns if name not in (*result.grid, "n_games") and not name.endswith(_ENDS)]
    if metric not in (None, *known):
        nearest = suggestion(str(metric), known)
        raise InputError(f"Cannot plot {shown(metric)}.{nearest} Choose from {', '.join(known)}.")
    return metric or (usual if result.metric in known else known[0])


def _draw_heat_map(canvas: Canvas, table: pd.DataFrame, x: str, values: list, metric: str, by: str) -> None:
    rows = list(table[by].unique())
    cells = np.full((len(rows), len(values)), np.nan)
    texts = np.full(cells.shape, "", dtype=object)
    factor, unit = (100, "%") if metric.endswith("rate") else (1, "")
    for record in table.to_dict("records"):
        cell = rows.index(record[by]), values.index(record[x])
        cells[cell] = record[metric] * factor
        texts[cell] = f"{cells[cell]:.1f}{unit}"
        if f"{metric}_low" in record:
            texts[cell] += f"\n±{(record[f'{metric}_high'] - record[f'{metric}_low']) / 2 * factor:.1f}"
    known = cells[~np.isnan(cells)]
    marks.heat_map(canvas, cells, texts, "cividis", (known.min(), known.max()) if len(known) else (0, 1))
    names = [label(f"{value:g}" if marks.is_number(value) else value, 12) for value in values]
    canvas.ax.set_xticks(range(len(values)), names)
    canvas.rows(rows, lines=1.8)


def deal_size_effect(result: DealSizes, metric: str, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """One metric against the hand size: a line for each player count, with the standard deal ringed."""
    title, unit = _deal_size_words(result, metric)
    canvas = Canvas(ax, look)
    _draw_deal_sizes(canvas, result, result.table, metric)
    return canvas.finish(title, int(result.table["n_games"].sum()), x="Cards dealt", y=unit)


def deal_size_panels(result: DealSizes, metric: str | Sequence[str], **look: Unpack[Look]) -> Figure:
    """A panel for each player count and metric."""
    names = list(metric) if isinstance(metric, list | tuple) and metric else [metric]
    words = [_deal_size_words(result, name) for name in names]
    check_look(look)
    tables = result.table.groupby("n_players")
    figure = new_figure()
    # Where the player counts would be too narrow side by side, they go down and the metrics across.
    is_turned = figure.get_figwidth() < _PANEL * tables.ngroups and len(names) < tables.ngroups
    shape = (tables.ngroups, len(names)) if is_turned else (len(names), tables.ngroups)
    figure.set_figheight(1.1 + _PANEL * shape[0] * (0.75 if is_turned else 1))
    grid = figure.subplots(*shape, sharex=True, sharey="col" if is_turned else "row", squeeze=False)
    for i, (name, (title, unit)) in enumerate(zip(names, words, strict=True)):
        for j, (n, table) in enumerate(tables):
            row, column = (j, i) if is_turned else (i, j)
            canvas = Canvas(grid[row, column], {"legend": False, "palette": look.get("palette")})
            _draw_deal_sizes(canvas, result, table, str(name))
            above, beside = (f"{n} players", title if len(names) > 1 else unit)[:: -1 if is_turned else 1]
            canvas.finish("", y="" if column else beside)
            if not row:
                canvas.ax.set_title(wrapped(above, letters(canvas.width, "medium")), size="medium")
    width = letters(figure.get_figwidth(), rcParams["figure.titlesize"])
    heading = look.get("title")
    if heading is not False:
        ours = words[0][0] if len(names) == 1 else "What the deal size changes"
        figure.suptitle(wrapped(heading if isinstance(heading, str) else ours, width))
    key = "" if look.get("legend") is False else " (ringed: standard)"
    figure.supxlabel(wrapped(f"Cards dealt{key}", width), size=rcParams["axes.labelsize"])
    return figure


def _deal_size_words(result: DealSizes, metric: object) -> tuple[str, str]:
    """The title and the unit of a column. Refuses one that cannot be drawn."""
    measures = metrics_of(result.game)
    known = {
        "win_share_by_seat": (f"Wins of {result.labels[0]}", "Share, seat for seat"),
        "win_share": (f"Wins of {result.labels[0]}", "Share of all wins"),
    }
    for name in "turns", "score", *win_kind_rates(result.game), "stalemate_rate":
        words, unit = measures[name].words, measures[name].unit or "share of the games"
        known[name] = words.capitalize(), unit.capitalize()
    known["first_seat_edge"] = "First seat's edge", "Over an even share"
    if not isinstance(metric, str) or metric not in known:
        hint = suggestion(str(metric), known)
        raise InputError(f"Cannot draw {shown(metric)}.{hint} The metrics are {', '.join(known)}.")
    return known[metric]


def _draw_deal_sizes(canvas: Canvas, result: DealSizes, table: pd.DataFrame, metric: str) -> None:
    ax = canvas.ax
    ax.autoscale(axis="y")  # A panel that shares this axis may have fixed it.
    marks.lines(canvas, table, "hand_size", metric, by="n_players")
    standard = table[table["hand_size"] == table["n_players"].map(result.game.standard_deal)]
    if len(standard):
        x, y, size = standard["hand_size"], standard[metric], 1.8 * rcParams["lines.markersize"]
        (canvas.keys["standard deal"],) = ax.plot(x, y, "o", ms=size, mfc="none", c=canvas.ink, clip_on=False)
    evens = {"win_share": set(table["even_share"]), "win_share_by_seat": {0.5}, "first_seat_edge": {0.0}}
    for even in evens.get(metric, ()):
        marks.reference(canvas, y=even)
    if metric not in ("turns", "score"):
        canvas.percent()
    if metric not in evens:
        ax.set_ylim(bottom=0, top=ax.get_ylim()[1] * 1.04)  # With room for a ring.
