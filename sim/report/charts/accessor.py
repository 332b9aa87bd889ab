"""`run.plot`: the charts of one run. The functions below it draw from tables, and serve the study too."""

from __future__ import annotations

import math
from typing import Any, Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from sim.analysis.metrics import Measures, mean_race, one_race
from sim.analysis.result import Look
from sim.analysis.stats.intervals import quantile
from sim.errors import InputError, whole_number
from sim.report.charts import marks
from sim.report.charts.canvas import NEUTRAL, Canvas
from sim.report.charts.marks import INTERVALS, as_number, as_percent
from sim.runs.run import Run
from sim.text import count

_RANKED = {
    "win_rate": ("Win rate", f"Games won, {INTERVALS}. Dashed: an even share."),
    "points": ("Points scored", f"Points a game, {INTERVALS}"),
    "net_points": ("Net points", f"Net points a game, {INTERVALS}"),
}
# The height of a histogram's tallest bin, as a share of its row.
_PEAK = 0.82


class Plots:
    """The charts of a run. Each draws on `ax`, or on a new figure, and returns the axes.

    Each takes `legend=`, `title=` and `palette=`. None reads the moves, and a saved run is read one part at
    a time.
    """

    def __init__(self, run: Run) -> None:
        self._run = run

    def __call__(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """The main chart: win rates, of matches too if the run has any."""
        draw = self.win_rates if self._run.match_rules is None else self.match_win_rates
        return draw(ax, **look)

    def win_rates(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """Each strategy's share of all games."""
        return self._ranked("win_rate", ax, look)

    def points(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """The points that each strategy scores, a game."""
        return self._ranked("points", ax, look)

    def net_points(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """The points that each strategy scores less those that it pays, a game."""
        return self._ranked("net_points", ax, look)

    def scores(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """The distribution of each strategy's winning scores."""
        measures = Measures(self._played())
        return score_distribution(measures.scores, measures.n_games, ax, **look)

    def endings(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """The share of games that end in each way."""
        table = Measures(self._played()).ending_table()
        canvas = Canvas(ax, look, grid="x")
        marks.bars(canvas, table.rename(lambda outcome: outcome.replace("_", " ")), "rate", as_percent)
        return canvas.finish("How games end", self._run.n_games, x=f"Share of the games, {INTERVALS}")

    def seats(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """Each seat's share of the games that had a winner."""
        table, canvas = Measures(self._played()).seat_table(), Canvas(ax, look, grid="x")
        roles = {0: " (first)", len(table) - 1: " (dealer)"}
        table = table.rename(lambda seat: f"seat {seat}{roles.get(seat, '')}")
        marks.bars(canvas, table, "win_share", as_percent)
        marks.reference(canvas, x=1 / len(table))
        meaning = f"Share of the wins, {INTERVALS}. Dashed: an even share."
        return canvas.finish(f"Seat advantage, {len(table)} players", self._run.n_games, x=meaning)

    def match_win_rates(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """Each strategy's share of the matches, above its share of the games."""
        n_matches, canvas = self._n_matches(), Canvas(ax, look, grid="x")
        table = self._run.summary().sort_values("match_win_rate", ascending=False, kind="stable")
        colours = canvas.palette.strategies(self._run.labels)
        fills = [colours[label] for label in table.index]
        hollow: dict[str, Any] = {"facecolor": "none", "hatch": "////", "linewidth": 1}
        marks.bars(canvas, table, "match_win_rate", as_percent, fills, offset=-0.2, height=0.36)
        marks.bars(canvas, table, "win_rate", as_percent, fills, offset=0.2, height=0.34, ec=fills, **hollow)
        canvas.keys = {"matches": Patch(color=NEUTRAL), "games": Patch(edgecolor=NEUTRAL, **hollow)}
        title = f"Win rates in {count(n_matches, 'match')}"
        return canvas.finish(title, self._run.n_games, x=f"Share won, {INTERVALS}")

    def score_race(self, ax: Axes | None = None, *, match: int | None = None, **look: Unpack[Look]) -> Axes:
        """Running scores, game by game: the mean of all matches, or those of the one numbered `match`."""
        run, n_matches = self._run, self._n_matches()
        if match is None:
            race, which, n_games = mean_race(run), f"mean of {count(n_matches, 'match')}", run.n_games
        else:
            race, which = one_race(run, whole_number("match", match, 0, n_matches - 1)), f"match {match}"
            n_games = int(race["games"].max())
        canvas, x, y = Canvas(ax, look), "Games played", "Mean score" if match is None else "Score"
        marks.lines(canvas, race, "games", "score", by="strategy")
        if target := getattr(run.match_rules, "target", None):
            marks.reference(canvas, y=target, name=f"target: {target:,}")
            x += ". A finished match keeps its score." * (match is None)
        canvas.ax.set_ylim(bottom=0)
        return canvas.finish(f"Score race, {which}", n_games, x=x, y=y)

    def __repr__(self) -> str:
        names = ["win_rates", "points", "net_points", "scores", "endings", "seats"]
        if self._run.match_rules is not None:
            names += ["match_win_rates", "score_race"]
        return f"Charts of a run: run.plot(), or run.plot.NAME() with {', '.join(names)}"

    def _ranked(self, column: str, ax: Axes | None, look: Look) -> Axes:
        run = self._played()
        return ranked(run.summary(), column, run.n_games, run.n_players, ax, **look)

    def _played(self) -> Run:
        if not self._run.n_games:
            raise InputError("This run holds no games yet, so there is nothing to draw. Resume it first.")
        return self._run

    def _n_matches(self) -> int:
        if self._run.match_rules is None:
            raise InputError("This chart needs matches, and this run has single games. Use sim.play_matches.")
        return int(self._played().summary()["n_matches"].iloc[0])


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


def median_scores(scores: pd.DataFrame) -> pd.Series:
    """From a column of wins for each strategy, counted by their points. NaN for one that has none."""
    return scores.apply(lambda wins: wins.index[quantile(wins.to_numpy(), 0.5)] if wins.any() else np.nan)


def score_distribution(scores: pd.DataFrame, n_games: int, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """A histogram of each strategy's winning scores. `scores` counts its wins by their points."""
    canvas = Canvas(ax, look, grid="x")
    ax, colours = canvas.ax, canvas.palette.strategies(scores.columns)
    scores = scores if len(scores) else scores.reindex([0], fill_value=0)
    edges, medians = _bin_edges(scores), median_scores(scores)
    for row, label in enumerate(scores.columns):
        floor, binned = row + _PEAK / 2, np.histogram(scores.index + 0.5, edges, weights=scores[label])[0]
        heights = binned * _PEAK / max(binned.max(), 1)
        ax.stairs(floor - heights, edges, baseline=floor, fill=True, color=colours[label])
        ax.axhline(floor, color=NEUTRAL, linewidth=0.6)
        ax.vlines(medians[label], floor, floor - _PEAK * 0.9, color=canvas.ink, linewidth=1.1)
    canvas.rows(scores.columns, lines=max(1.7, 8 / len(medians)))
    texts = ["no wins" if np.isnan(one) else f"median\n{one:,.0f}".replace("-", "−") for one in medians]
    marks.notes(canvas, range(len(medians)), texts)
    ax.set_xlim(edges[0], edges[-1])
    ax.spines["left"].set_visible(False)
    meaning = "Points scored in a win" + ". Up to 1% lie further right." * bool(scores.index[-1] >= edges[-1])
    return canvas.finish("Winning scores", n_games, x=meaning)


def _bin_edges(scores: pd.DataFrame) -> np.ndarray:
    """Even bins, of the width that gives the smoothest outline among some that suit so many wins.

    Where scores are often doubled, bins of 5 would hold three even numbers and two in turn, and draw a saw.
    """
    # The rarest 1% of each strategy's scores would take most of the axis.
    reach = max(scores.index[quantile(wins.to_numpy(), 0.99)] for _, wins in scores.items())
    low, high = min(scores.index[0], 0), max(reach + 1, 10)
    least = math.ceil((high - low) / np.clip(2 * np.sqrt(scores.sum().mean()), 15, 50))

    def roughness(edges: np.ndarray) -> float:
        binned = np.histogram(scores.index + 0.5, edges, weights=scores.sum(axis=1))[0]
        return np.abs(np.diff(binned, 3)).sum()

    widths = range(least, 2 * least + 2)
    return min((np.arange(low // one * one, high + one, one) for one in widths), key=roughness)
