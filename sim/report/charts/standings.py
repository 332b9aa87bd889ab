"""Charts that set strategies side by side, from a table with the columns of `Run.summary()`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from sim.report.charts import marks, style
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POINTS = {
    "points": ("Points scored", "Points scored a game"),
    "net_points": ("Net points", "Points scored less points paid, a game"),
}


def win_rates(
    summary: pd.DataFrame, n_games: int, n_players: int, colours: Mapping[str, str], ax: Axes | None = None
) -> Axes:
    """Each strategy's share of all games, beside what equal players would win."""
    ax = _ranked_bars(summary, "win_rate", colours, ax)
    # A void game has no winner, so equal players each win less than one game in `n_players`.
    even = summary["win_rate"].mean()
    marks.reference(ax, x=even)
    style.percent(ax, "x")
    style.caption(ax, f"Share of games won, {marks.INTERVAL_NOTE}. Dashed: an even share.")
    style.title(ax, f"Win rate, {n_players} players", n_games)
    return ax


def points(
    summary: pd.DataFrame,
    column: str,
    n_games: int,
    n_players: int,
    colours: Mapping[str, str],
    ax: Axes | None = None,
) -> Axes:
    """Each strategy's mean `points` or `net_points`."""
    ax = _ranked_bars(summary, column, colours, ax)
    name, meaning = _POINTS[column]
    style.caption(ax, f"{meaning}, {marks.INTERVAL_NOTE}")
    style.title(ax, f"{name}, {n_players} players", n_games)
    return ax


def match_win_rates(summary: pd.DataFrame, colours: Mapping[str, str], ax: Axes | None = None) -> Axes:
    """Each strategy's share of the matches, above its share of their games."""
    from matplotlib.patches import Patch

    table = summary.sort_values("match_win_rate", ascending=False, kind="stable")
    ax = style.axes(ax, marks.row_size(table.index, row=0.62), grid="x")
    fills = [colours[label] for label in table.index]
    hollow = {"facecolor": "none", "hatch": "////", "linewidth": 1}
    marks.bars(ax, table, "match_win_rate", fills, marks.as_percent, offset=-0.2, height=0.36)
    marks.bars(
        ax, table, "win_rate", fills, marks.as_percent, offset=0.2, height=0.34, edgecolor=fills, **hollow
    )
    marks.name_rows(ax, list(table.index))
    marks.fit_bars(ax, table, "match_win_rate", "win_rate")
    style.percent(ax, "x")
    keys = [Patch(color=style.NEUTRAL), Patch(edgecolor=style.NEUTRAL, **hollow)]  # type: ignore[arg-type]
    style.legend(ax, keys, ["matches", "games"])
    style.caption(ax, f"Share won, {marks.INTERVAL_NOTE}")
    matches = count(int(table["n_matches"].iloc[0]), "match")
    style.title(ax, f"Win rates in {matches}", int(table["n_games"].iloc[0]))
    return ax


def score_race(
    race: pd.DataFrame,
    title: str,
    n_games: int,
    target: int | None,
    colours: Mapping[str, str],
    ax: Axes | None = None,
) -> Axes:
    """Running scores, from a table of `strategy`, `games` and `score`, with intervals if it is a mean."""
    labels = list(race["strategy"].unique())
    ax = style.axes(ax, style.legend_size(labels))
    shapes = style.markers(labels) if race["games"].max() <= 30 else {}
    handles = [
        marks.line(ax, rows["games"], rows, "score", colours[label], shapes.get(label))
        for label in labels
        for rows in [race[race["strategy"] == label]]
    ]
    if target is not None:
        handles.append(marks.reference(ax, y=target))
        labels.append(f"target: {target:,}")
    style.legend(ax, handles, labels)
    marks.whole_ticks(ax)
    ax.set_ylim(bottom=0)
    is_mean = "score_low" in race
    ax.set_ylabel(f"Mean score, {marks.INTERVAL_NOTE}" if is_mean else "Score")
    ended = ". A finished match keeps its last score." if is_mean and target is not None else ""
    style.caption(ax, f"Games played{ended}")
    style.title(ax, title, n_games)
    return ax


def _ranked_bars(summary: pd.DataFrame, column: str, colours: Mapping[str, str], ax: Axes | None) -> Axes:
    table = summary.sort_values(column, ascending=False, kind="stable")
    ax = style.axes(ax, marks.row_size(table.index), grid="x")
    write = marks.as_percent if column == "win_rate" else marks.as_number
    marks.bars(ax, table, column, [colours[label] for label in table.index], write)
    marks.name_rows(ax, list(table.index))
    marks.fit_bars(ax, table, column)
    return ax


def by_table_size(
    table: pd.DataFrame, column: str, n_games: int, colours: Mapping[str, str], ax: Axes | None = None
) -> Axes:
    """Each strategy's `win_ratio` or `net_points` against `n_players`."""
    labels = list(table["strategy"].unique())
    ax = style.axes(ax, style.legend_size(labels))
    shapes = style.markers(labels)
    handles = [
        marks.line(ax, rows["n_players"], rows, column, colours[label], shapes[label])
        for label in labels
        for rows in [table[table["strategy"] == label]]
    ]
    is_wins = column == "win_ratio"
    marks.reference(ax, y=1 if is_wins else 0)
    style.legend(ax, handles, labels)
    ax.set_xticks(sorted(table["n_players"].unique()))
    ax.set_ylabel("Wins, as a multiple of an even share" if is_wins else "Net points a game", fontsize=9.5)
    style.caption(ax, "Players at the table. Bands are 95% intervals.")
    style.title(ax, f"{'Wins' if is_wins else 'Net points'} by table size", n_games)
    return ax
