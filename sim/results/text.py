"""A run as plain text, for terminals."""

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
    "net_points": ("net points a game", "+.2f"),
}


def run_text(run: Run, done: int, planned: int) -> str:
    """What was played, and each strategy's results. `done` and `planned` count games or matches."""
    length = f"{run.n_games:,} game{'s' * (run.n_games != 1)}"
    if match := run.match_rules:
        end = f"to {match.target:,} points" if match.target else f"of {match.games:,} games"
        length = f"{done:,} match{'es' * (done != 1)} {end} ({length})"
    lines = [f"Run of {length}, {run.n_players} players, {run.hand_size} cards each, seed {run.seed}"]
    if not run.complete:
        lines.append(f"Incomplete: {done:,} of {planned:,} were played.")
    if changed := [f"{name}={value}" for name, value in changed_options(run.rules).items()]:
        lines.append(f"Rules: {', '.join(changed)}")
    if run.n_games:
        lines += [*_table(run.summary()), "95% intervals are in brackets."]
    return "\n".join(lines)


def _table(summary: pd.DataFrame) -> list[str]:
    columns = [["strategy", *map(str, summary.index)]]
    for name, (heading, style) in _ESTIMATES.items():
        if name in summary:
            rows = summary[[name, f"{name}_low", f"{name}_high"]].to_numpy()
            columns.append(
                [heading, *(f"{x:{style}} [{low:{style}}, {high:{style}}]" for x, low, high in rows)]
            )
    padded = [
        [(cell.rjust if number else cell.ljust)(max(map(len, column))) for cell in column]
        for number, column in enumerate(columns)
    ]
    return ["  ".join(row) for row in zip(*padded, strict=True)]
