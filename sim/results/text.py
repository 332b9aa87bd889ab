"""A run in words and figures, for its plain-text and HTML forms."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from sim.game.rules import changed_options

if TYPE_CHECKING:
    from sim.results.run import Run

#: The summary's estimates, with their headings and number formats.
_ESTIMATES = {
    "match_win_rate": ("match win rate", ".1%"),
    "win_rate": ("win rate", ".1%"),
    "points": ("points a game", ".2f"),
    "net_points": ("net points a game", "+z.2f"),
}


def run_text(run: Run) -> str:
    """What was played, and a table of each strategy's results."""
    lines = heading(run)
    if run.n_games:
        labels, *columns = summary_columns(run.summary())
        # Matches add a column, which would take one table past 80 characters.
        for group in (columns[:2], columns[2:]) if run.match_rules else (columns,):
            lines += _table(labels, group)
        lines.append("95% intervals are in brackets.")
    return "\n".join(lines)


def _table(labels: list[str], columns: list[list[str]]) -> list[str]:
    padded = [[label.ljust(max(map(len, labels))) for label in labels]]
    padded += [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
    return ["  ".join(row) for row in zip(*padded, strict=True)]


def heading(run: Run) -> list[str]:
    """Lines that say what was played, whether it is whole, and which rules were changed."""
    done, planned = run._source.done, run._source.planned
    length = _count(run.n_games, "game", "games")
    if match := run.match_rules:
        end = f"to {match.target:,} points" if match.target else f"of {_count(match.cap, 'game', 'games')}"
        if match.target and match.games:
            end += f" or {_count(match.games, 'game', 'games')}"
        length = f"{_count(done, 'match', 'matches')} {end} ({length})"
    cards = _count(run.hand_size, "card", "cards")
    table = f"{run.n_players} players, {cards} each, seed {run.seed}"
    lines = [f"Run of {length}", table] if match else [f"Run of {length}, {table}"]
    if not run.complete:
        lines.append(f"Incomplete: {done:,} of {planned:,} were played.")
    if changed := changed_options(run.rules):
        lines.append("Rules: " + ", ".join(f"{name}={value}" for name, value in changed.items()))
    return lines


def summary_columns(summary: pd.DataFrame) -> list[list[str]]:
    """The labels and each estimate with its interval, as columns of text with the heading first."""
    columns = [["strategy", *map(str, summary.index)]]
    for name, (title, style) in _ESTIMATES.items():
        if name in summary:
            rows = summary[[name, f"{name}_low", f"{name}_high"]].to_numpy()
            columns.append(
                [title, *(f"{x:{style}} [{low:{style}}, {high:{style}}]" for x, low, high in rows)]
            )
    return columns


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"
