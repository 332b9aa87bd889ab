"""Charts of what the size of the deal changes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from sim.checks import shown
from sim.errors import InputError, suggestion
from sim.game.rules import STANDARD_DEAL
from sim.report.charts import marks, style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Each column that can be drawn, with its name and its meaning.
METRICS = {
    "win_share": ("Win rate", "Share of the wins that go to\n{a}"),
    "turns": ("Game length", "Turns until somebody goes out"),
    "score": ("Score", "Points for going out"),
    "rummy_rate": ("Rummy rate", "Games that end in rummy"),
    "stalemate_rate": ("Stalemates", "Games in which nobody goes out"),
    "first_seat_edge": ("First seat's edge", "First seat's share of the wins\nless an even share"),
}


def deal_size_effect(table: pd.DataFrame, metric: str, labels: Sequence[str], ax: Axes | None = None) -> Axes:
    """One metric against the hand size: a line for each player count, with the standard deal ringed."""
    if not isinstance(metric, str) or metric not in METRICS:
        hint = suggestion(str(metric), METRICS)
        raise InputError(f"Cannot draw {shown(metric)}.{hint} The metrics are {', '.join(METRICS)}.")
    ax = style.axes(ax)
    handles, names = marks.lines_by_players(ax, table, "hand_size", metric)
    standard = table[table["hand_size"] == table["n_players"].map(STANDARD_DEAL)]
    if len(standard):
        x, y = standard["hand_size"], standard[metric]
        handles += ax.plot(x, y, "o", ms=12, mfc="none", mec=style.ink(), clip_on=False)
        names.append("standard deal")
    if metric in ("win_share", "first_seat_edge"):
        evens = set(table["even_share"]) if metric == "win_share" else {0.0}
        handles.append([marks.reference(ax, y=even) for even in sorted(evens)][-1])
        names.append("even share")
    else:
        ax.set_ylim(bottom=0, top=ax.get_ylim()[1] * 1.03)
    if metric not in ("turns", "score"):
        style.percent(ax)
    style.legend(ax, handles, names)
    marks.whole_ticks(ax)
    name, meaning = METRICS[metric]
    ax.set_ylabel(meaning.format(a=style.label(labels[0], width=32)), fontsize=9.5)
    style.caption(ax, "Cards dealt to each player. Bands are 95% intervals.")
    style.title(ax, f"{name} by deal size", int(table["n_games"].sum()))
    return ax
