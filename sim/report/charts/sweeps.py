"""The charts of `sweep` and `deal_sizes`: a measure over a grid, as lines, panels or a heat map."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sim.analysis.metrics import metrics_of, win_kind_rates
from sim.analysis.result import Look
from sim.errors import InputError, shown, suggestion
from sim.report.charts import marks
from sim.report.charts.canvas import Canvas, check_look, label, letters, new_figure, wrapped
from sim.text import count

if TYPE_CHECKING:
    from sim.analysis.compare.sweeps import DealSizes, Sweep

_WORDS = {
    "turns": "turns a game",
    "winner_points": "winner's score",
    "first_seat_win_rate": "first seat's win rate",
}
_MOST_LINES = 6
# In inches: a panel's height, and its least width.
_PANEL = 1.4


def plot_sweep(
    result: Sweep,
    ax: Axes | None,
    metric: str | None,
    strategy: str | None,
    kind: str | None,
    **look: Unpack[Look],
) -> Axes:
    """The key with most values runs along the x axis; the others make the lines, or the rows."""
    if kind not in (None, "line", "heatmap"):
        raise InputError(f"kind must be 'line' or 'heatmap', not {shown(kind)}.")
    metric = _metric(result, metric)
    across = max(result.grid, key=lambda key: len(result.grid[key]))
    others = [key for key in result.grid if key != across and len(result.grid[key]) > 1]
    table, subject = _rows(result, metric, strategy, one_strategy=bool(others))
    groups = _groups(table, others, result.grid)
    words = _WORDS.get(metric, metric.removeprefix("any_").replace("_", " "))

    is_map = kind == "heatmap" or (kind is None and len(groups) > _MOST_LINES)
    canvas = Canvas(ax, look, grid=None if is_map else "y")
    (_draw_heat_map if is_map else _draw_lines)(canvas, groups, across, result.grid[across], metric)
    title = f"{words.capitalize()}{subject} by {across} ({count(result.n_games)} a cell)"
    return canvas.finish(title, x=across, y="" if is_map else words.capitalize())


def _metric(result: Sweep, metric: str | None) -> str:
    columns = [*result.table.select_dtypes("number"), *result.cells]
    known = [
        name
        for name in dict.fromkeys(map(str, columns))
        if name not in (*result.grid, "n_games") and not name.endswith(("_low", "_high"))
    ]
    if metric is None:
        alone = "strategy" in result.table and result.table["strategy"].nunique() == 1
        if result.metric not in known:
            return known[0]
        return "turns" if alone else result.metric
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
            name = ", ".join(f"{key}={value}" for key, value in zip(keys, point, strict=True))
            groups[name] = table[chosen]
    return groups


def _draw_lines(
    canvas: Canvas, groups: dict[str, pd.DataFrame], across: str, values: list[Any], metric: str
) -> None:
    places = marks.positions(canvas, values)
    are_strategies = all(name in set(rows.get("strategy", ())) for name, rows in groups.items())
    colours = (canvas.palette.strategies if are_strategies else canvas.palette.series)(groups)
    for number, ((name, rows), marker) in enumerate(zip(groups.items(), itertools.cycle(marks.MARKERS))):
        x = places[[values.index(value) for value in rows[across]]]
        rows, x = rows.iloc[np.argsort(x)], np.sort(x)
        if all(map(marks.is_number, values)):
            marks.line(canvas, x, rows, metric, colours[name], marker, name)
            continue
        # Choices have no order, so no line joins them.
        x = x + 0.1 * (number - (len(groups) - 1) / 2)
        for row in range(len(rows)):
            marks.line(canvas, x[[row]], rows.iloc[[row]], metric, colours[name], marker, name)
    if metric.endswith("rate"):
        canvas.percent()


def _draw_heat_map(
    canvas: Canvas, groups: dict[str, pd.DataFrame], across: str, values: list[Any], metric: str
) -> None:
    cells = np.full((len(groups), len(values)), np.nan)
    texts = np.full(cells.shape, "", dtype=object)
    factor, unit = (100, "%") if metric.endswith("rate") else (1, "")
    for row, rows in enumerate(groups.values()):
        for record in rows.to_dict("records"):
            cell = row, values.index(record[across])
            cells[cell] = record[metric] * factor
            texts[cell] = f"{cells[cell]:.1f}{unit}"
            if f"{metric}_low" in record:
                texts[cell] += f"\n±{(record[f'{metric}_high'] - record[f'{metric}_low']) / 2 * factor:.1f}"
    known = cells[~np.isnan(cells)]
    marks.heat_map(canvas, cells, texts, "cividis", (known.min(), known.max()) if len(known) else (0, 1))
    names = [label(f"{value:g}" if marks.is_number(value) else value, 12) for value in values]
    canvas.ax.set_xticks(range(len(values)), names)
    canvas.rows(groups, lines=1.8)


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
        known[name] = (
            measures[name].words.capitalize(),
            (measures[name].unit or "share of the games").capitalize(),
        )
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
