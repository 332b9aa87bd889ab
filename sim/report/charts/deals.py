"""Charts of what the size of the deal changes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes

from sim.analysis.result import Look
from sim.checks import shown
from sim.errors import InputError, suggestion
from sim.game.rules import STANDARD_DEAL
from sim.report.charts import marks
from sim.report.charts.canvas import Canvas

if TYPE_CHECKING:
    from sim.analysis.deal_sizes import DealSizes

#: Each column that can be drawn, with its name and its meaning.
METRICS = {
    "win_share": ("Win rate", "Share of the wins"),
    "turns": ("Game length", "Turns"),
    "score": ("Score", "Points a win"),
    "rummy_rate": ("Rummy rate", "Share of games"),
    "stalemate_rate": ("Stalemates", "Share of games"),
    "first_seat_edge": ("First seat's edge", "Over an even share"),
}


def deal_size_effect(result: DealSizes, metric: str, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """One metric against the hand size: a line for each player count, with the standard deal ringed."""
    table: pd.DataFrame = result.table
    if not isinstance(metric, str) or metric not in METRICS:
        hint = suggestion(str(metric), METRICS)
        raise InputError(f"Cannot draw {shown(metric)}.{hint} The metrics are {', '.join(METRICS)}.")
    canvas = Canvas(ax, look)
    marks.lines(canvas, table, "hand_size", metric, by="n_players")
    standard = table[table["hand_size"] == table["n_players"].map(STANDARD_DEAL)]
    if len(standard):
        x, y, size = standard["hand_size"], standard[metric], 1.8 * rcParams["lines.markersize"]
        (rings,) = canvas.ax.plot(x, y, "o", ms=size, mfc="none", color=canvas.ink, clip_on=False)
        canvas.keys["standard deal"] = rings
    if metric in ("win_share", "first_seat_edge"):
        for even in set(table["even_share"]) if metric == "win_share" else {0.0}:
            marks.reference(canvas, y=even)
    else:
        canvas.ax.set_ylim(bottom=0, top=canvas.ax.get_ylim()[1] * 1.03)
    if metric not in ("turns", "score"):
        canvas.percent()
    name, meaning = METRICS[metric]
    return canvas.finish(name, int(table["n_games"].sum()), x="Cards dealt to each", y=meaning)
