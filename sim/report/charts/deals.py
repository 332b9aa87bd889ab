"""Charts of what the size of the deal changes."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sim.analysis.measures import feat_rates, measures_of
from sim.analysis.result import Look
from sim.checks import shown
from sim.errors import InputError, suggestion
from sim.report.charts import marks
from sim.report.charts.canvas import Canvas, check_look, new_figure
from sim.report.charts.lettering import letters, wrapped

if TYPE_CHECKING:
    from sim.analysis.compare.deal_sizes import DealSizes

# In inches: a panel's height, and its least width.
_PANEL = 1.4


def metrics(result: DealSizes) -> dict[str, tuple[str, str]]:
    """Each column that can be drawn, with its title and its unit."""
    measures = measures_of(result.game)
    names = ["turns", "score", *feat_rates(result.game), "stalemate_rate"]
    return {
        "win_share_by_seat": (f"Wins of {result.labels[0]}", "Share, seat for seat"),
        "win_share": (f"Wins of {result.labels[0]}", "Share of all wins"),
        **{
            name: (measures[name].words.capitalize(), (measures[name].unit or "games").title())
            for name in names
        },
        "first_seat_edge": ("First seat's edge", "Over an even share"),
    }


def deal_size_effect(result: DealSizes, metric: str, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """One metric against the hand size: a line for each player count, with the standard deal ringed."""
    title, unit = _words(result, metric)
    canvas = _draw(Canvas(ax, look), result, metric)
    return canvas.finish(title, int(result.table["n_games"].sum()), x="Cards dealt", y=unit)


def deal_size_panels(result: DealSizes, metric: str | Sequence[str], **look: Unpack[Look]) -> Figure:
    """A panel for each player count and metric."""
    names = list(metric) if isinstance(metric, list | tuple) and metric else [metric]
    words = [_words(result, name) for name in names]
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
            _draw(canvas, dataclasses.replace(result, table=table), str(name))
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


def _words(result: DealSizes, metric: object) -> tuple[str, str]:
    known = metrics(result)
    if not isinstance(metric, str) or metric not in known:
        hint = suggestion(str(metric), known)
        raise InputError(f"Cannot draw {shown(metric)}.{hint} The metrics are {', '.join(known)}.")
    return known[metric]


def _draw(canvas: Canvas, result: DealSizes, metric: str) -> Canvas:
    ax, table = canvas.ax, result.table
    ax.autoscale(axis="y")  # A panel that shares this axis may have fixed it.
    marks.lines(canvas, table, "hand_size", metric, by="n_players")
    standard = table[table["hand_size"] == table["n_players"].map(result.game.standard_deal)]
    if len(standard):
        x, y, size = standard["hand_size"], standard[metric], 1.8 * rcParams["lines.markersize"]
        (canvas.keys["standard deal"],) = ax.plot(x, y, "o", ms=size, mfc="none", c=canvas.ink, clip_on=False)
    evens = {"win_share": set(table["even_share"]), "win_share_by_seat": {0.5}, "first_seat_edge": {0.0}}
    for even in evens.get(metric, ()):
        marks.reference(canvas, y=even)
    if metric not in evens:
        ax.set_ylim(bottom=0, top=ax.get_ylim()[1] * 1.03)
    if metric not in ("turns", "score"):
        canvas.percent()
    return canvas
