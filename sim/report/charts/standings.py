"""Charts that set strategies or seats side by side."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from numpy.typing import NDArray

from sim.analysis.result import Look
from sim.analysis.stats.sums import quantile
from sim.report.charts import marks
from sim.report.charts.canvas import Canvas
from sim.report.charts.lettering import as_number, as_percent
from sim.report.charts.palette import NEUTRAL
from sim.text import count

_RANKED = {
    "win_rate": ("Win rate", f"Games won, {marks.INTERVALS}. Dashed: an even share."),
    "points": ("Points scored", f"Points a game, {marks.INTERVALS}"),
    "net_points": ("Net points", f"Scored less paid a game, {marks.INTERVALS}"),
}
_BIN_WIDTHS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000)
_PEAK = 0.82


def ranked(
    summary: pd.DataFrame, column: str, n_games: int, n_players: int, ax: Axes | None, **look: Unpack[Look]
) -> Axes:
    """Each strategy's `win_rate`, `points` or `net_points`, the highest first."""
    canvas = Canvas(ax, look, grid="x")
    table = summary.sort_values(column, ascending=False, kind="stable")
    colours = canvas.palette.strategies(summary.index)
    write = as_percent if column == "win_rate" else as_number
    marks.bars(canvas, table, column, write, [colours[label] for label in table.index])
    if column == "win_rate":
        # A void game has no winner, so equal players each win less than one game in `n_players`.
        marks.reference(canvas, x=table[column].mean())
    name, meaning = _RANKED[column]
    return canvas.finish(f"{name}, {n_players} players", n_games, x=meaning)


def match_win_rates(summary: pd.DataFrame, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """Each strategy's share of the matches, above its share of their games."""
    canvas = Canvas(ax, look, grid="x")
    table = summary.sort_values("match_win_rate", ascending=False, kind="stable")
    colours = canvas.palette.strategies(summary.index)
    fills = [colours[label] for label in table.index]
    hollow: dict[str, Any] = {"facecolor": "none", "hatch": "////", "linewidth": 1}
    marks.bars(canvas, table, "match_win_rate", as_percent, fills, offset=-0.2, height=0.36)
    marks.bars(canvas, table, "win_rate", as_percent, fills, offset=0.2, height=0.34, ec=fills, **hollow)
    canvas.keys = {"matches": Patch(color=NEUTRAL), "games": Patch(edgecolor=NEUTRAL, **hollow)}
    title = f"Win rates in {count(int(table['n_matches'].iloc[0]), 'match')}"
    return canvas.finish(title, int(table["n_games"].iloc[0]), x=f"Share won, {marks.INTERVALS}")


def score_race(
    race: pd.DataFrame, name: str, n_games: int, target: int | None, ax: Axes | None, **look: Unpack[Look]
) -> Axes:
    """Running scores, from a table of `strategy`, `games` and `score`, with intervals if it is a mean."""
    canvas = Canvas(ax, look)
    marks.lines(canvas, race, "games", "score", by="strategy")
    if target is not None:
        marks.reference(canvas, y=target, name=f"target: {target:,}")
    canvas.ax.set_ylim(bottom=0)
    is_mean = "score_low" in race
    ended = ". A finished match keeps its score." if is_mean and target is not None else ""
    return canvas.finish(name, n_games, x=f"Games played{ended}", y="Mean score" if is_mean else "Score")


def seat_advantage(table: pd.DataFrame, n_games: int, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """Each seat's `win_share`."""
    canvas = Canvas(ax, look, grid="x")
    roles = {0: " (first)", len(table) - 1: " (dealer)"}
    marks.bars(
        canvas, table.rename(lambda seat: f"seat {seat}{roles.get(seat, '')}"), "win_share", as_percent
    )
    marks.reference(canvas, x=1 / len(table))
    meaning = f"Share of the wins, {marks.INTERVALS}. Dashed: an even share."
    return canvas.finish("Seat advantage", n_games, x=meaning)


def endings(table: pd.DataFrame, n_games: int, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """The `rate` of each outcome."""
    canvas = Canvas(ax, look, grid="x")
    marks.bars(canvas, table.rename(lambda outcome: outcome.replace("_", " ")), "rate", as_percent)
    return canvas.finish("How games end", n_games, x=f"Share of the games, {marks.INTERVALS}")


def score_distribution(
    scores: Mapping[str, NDArray[np.float64]], n_games: int, ax: Axes | None, **look: Unpack[Look]
) -> Axes:
    """A histogram of each strategy's winning scores. `scores` counts its wins by their points."""
    canvas = Canvas(ax, look, grid="x")
    ax, colours = canvas.ax, canvas.palette.strategies(scores)
    # The rarest 1% of each strategy's scores would take most of the axis.
    reach = max(quantile(counts, 0.99) for counts in scores.values()) + 1
    n_bins = np.clip(2 * np.sqrt(np.mean([counts.sum() for counts in scores.values()])), 15, 50)
    width = next((width for width in _BIN_WIDTHS if reach <= width * n_bins), _BIN_WIDTHS[-1])
    edges = np.arange(0, max(reach, 10) + width, width)
    medians = []
    for row, (label, counts) in enumerate(scores.items()):
        floor, median = row + _PEAK / 2, quantile(counts, 0.5)
        binned = np.histogram(np.arange(len(counts)) + 0.5, edges, weights=counts)[0]
        heights = binned * _PEAK / max(binned.max(), 1)
        ax.stairs(floor - heights, edges, baseline=floor, fill=True, color=colours[label])
        ax.axhline(floor, color=NEUTRAL, linewidth=0.6)
        if counts.any():
            ax.vlines(median, floor, floor - _PEAK * 0.9, color=canvas.ink, linewidth=1.1)
        medians.append(f"median\n{median:,}" if counts.any() else "no wins")
    canvas.rows(scores, lines=max(1.7, 8 / len(scores)))
    marks.notes(canvas, range(len(scores)), medians)
    ax.set_xlim(0, edges[-1])
    ax.spines["left"].set_visible(False)
    is_cut = any(counts[edges[-1] :].any() for counts in scores.values())
    meaning = "Points scored in a win" + (". Up to 1% lie further right." if is_cut else "")
    return canvas.finish("Winning scores", n_games, x=meaning)
