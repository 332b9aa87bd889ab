"""A run in words and figures, for its plain-text and HTML forms."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from sim.rules.rules import changed_options, game_of
from sim.text import count, one_line

if TYPE_CHECKING:
    from sim.runs.run import Run

_WIDTH = 80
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
        lines += _tables(*summary_columns(run.summary()))
        lines.append("95% intervals are in brackets.")
    return "\n".join(lines)


def _tables(labels: list[str], *columns: list[str]) -> list[str]:
    """Columns that would pass the width of a terminal go into another table below."""
    stubs = [label.ljust(max(map(len, labels))) for label in labels]
    lines: list[str] = []
    rows = stubs
    for column in columns:
        width = max(map(len, column)) + 2
        if rows is not stubs and len(rows[0]) + width > _WIDTH:
            lines += [*rows, ""]
            rows = stubs
        rows = [row + cell.rjust(width) for row, cell in zip(rows, column, strict=True)]
    return lines + rows


def heading(run: Run) -> list[str]:
    """Lines that say what was played, whether it is whole, and which rules were changed."""
    done, planned = run._source.done, run._source.planned
    length = count(run.n_games)
    if match := run.match_rules:
        end = f"to {match.target:,} points" if match.target else f"of {count(match.cap)}"
        if match.target and match.games:
            end += f" or {count(match.games)}"
        length = f"{count(done, 'match')} {end} ({length})"
    cards = count(run.hand_size, "card")
    table = f"{run.n_players} players, {cards} each, seed {run.seed}"
    lines = [f"Run of {length}", table] if match else [f"Run of {length}, {table}"]
    if not run.complete:
        lines.append(f"Incomplete: {done:,} of {planned:,} were played.")
    if run.unrepeatable:
        labels = ", ".join(map(one_line, run.unrepeatable))
        lines.append(f"Unrepeatable: the seed does not decide the games of {labels}.")
    changed = changed_options(run.rules)
    game = [game_of(run.rules).title] if changed.pop("game", None) else []
    if rules := [*game, *(f"{name}={value}" for name, value in changed.items())]:
        lines.append(f"Rules: {', '.join(rules)}")
    return lines


def summary_columns(summary: pd.DataFrame) -> list[list[str]]:
    """The labels and each estimate with its interval, as columns of text with the heading first."""
    columns = [["strategy", *map(one_line, summary.index)]]
    for name, (title, style) in _ESTIMATES.items():
        if name in summary:
            rows = summary[[name, f"{name}_low", f"{name}_high"]].to_numpy()
            columns.append(
                [title, *(f"{x:{style}} [{low:{style}}, {high:{style}}]" for x, low, high in rows)]
            )
    # Where a game has several ways to win, the summary has the rate of each. They are shown as counts.
    ways = summary.filter(regex="_rate$").columns.difference([*_ESTIMATES, "stalemate_rate"], sort=False)
    for name in ways if len(ways) > 1 else ():
        wins = summary[name] * summary["n_games"]
        columns.append([f"wins by {name.removesuffix('_rate')}", *(f"{number:,.0f}" for number in wins)])
    return columns
