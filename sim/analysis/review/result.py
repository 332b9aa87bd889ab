"""`Review`, the result of `review`."""

from __future__ import annotations

import dataclasses
import os
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from sim import report
from sim.analysis.result import Look, Result, figures, listed, readable
from sim.analysis.stats.intervals import Estimate
from sim.checks import whole_number
from sim.errors import InputError
from sim.runs.run import Run
from sim.strategy.base import Strategy
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sim.report.replay.stepper import Replay


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Review(Result):
    """The result of `review`.

    `leaks` has the rules that gain, the largest first, and `together` what all of them gain, by metric.
    `fixed` is the strategy following them, and `code` is the same as a subclass. `losses` says in which
    decisions and stages the leaks cost their points. `mistakes` has the costliest positions of the games in
    `run`. `notes` tells of what could not be looked at.
    """

    label: str
    opponents: tuple[str, ...]
    metric: str
    n_games: int
    n_forks: int
    leaks: pd.DataFrame
    together: pd.DataFrame
    fixed: Strategy
    code: str
    losses: pd.DataFrame
    mistakes: pd.DataFrame
    run: Run
    notes: list[str]
    seed: int

    @property
    def table(self) -> pd.DataFrame:  # type: ignore[override]
        return self.leaks

    def plot(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """The points that the leaks lose, by kind of decision and stage of the game."""
        return report.plot_review(self, ax, **look)

    def replay(self, mistake: int = 0) -> Replay:
        """The game of a row of `mistakes`, opened at that move."""
        if self.mistakes.empty:
            raise InputError("This review lists no mistake. Any of its games is at review.run.replay(game).")
        row = self.mistakes.iloc[whole_number("mistake", mistake, 0, len(self.mistakes) - 1)]
        return self.run.replay(int(row["game"])).at(int(row["move"]))

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a page with links to the mistakes' replays, and the tables, to a new or empty folder."""
        return report.save_review(self, path)

    def __repr__(self) -> str:
        return "\n\n".join(
            filter(None, [super().__repr__(), self.code and f"The rules as code\n{self.code}"])
        )

    def _repr_html_(self) -> str:
        return report.review_html(self)

    def _title(self) -> str:
        return f"Review of {self.label} against {', '.join(self.opponents)}"

    def _sentences(self) -> list[str]:
        searched = f"{count(self.n_forks, 'fork')} of {count(self.n_games)}"
        if self.leaks.empty:
            aim = "points" if self.metric == "net_points" else "wins"
            nothing = (
                f"No leak was found: in {searched}, no simple rule gained {aim} that held up on fresh deals. "
                "More games, or features of your own, may find a small or unusual one."
            )
            return [nothing, *self.notes]
        lines = [
            f"{self.label} has {count(len(self.leaks), 'leak')}. Each gain is from following that rule alone."
        ]
        for number, leak in enumerate(self.leaks.to_dict("records"), 1):
            points, wins = (
                Estimate(*(leak[name + end] for end in ("", "_low", "_high")))
                for name in ("gain", "win_rate_gain")
            )
            lines.append(f"{number}. {leak['rule']}: {self._gains(points, wins)}.")
        if len(self.leaks) > 1:
            lines.append(
                f"All together: {self._gains(*(Estimate(*row) for row in self.together.to_numpy()))}."
            )
        if self.metric == "net_points" and (self.leaks["win_rate_gain_high"] < 0).any():
            lines.append('To aim at wins and not at points, give metric="win_rate" (--metric win_rate).')
        lines.append(
            f"The rules were found in {searched}. The gains, with 95% intervals, were measured on as many "
            f"fresh games, and hold against {listed(list(self.opponents))}."
        )
        return lines + self.notes

    def _gains(self, points: Estimate, wins: Estimate) -> str:
        parts = [
            "{} points a game ({} to {})".format(*figures(points, 1, "+")),
            "{:+z.1f} wins in 100 games ({:+z.1f} to {:+z.1f})".format(*(100 * end for end in wins)),
        ]
        joint = " but " if points.sign * wins.sign < 0 else " and "
        return joint.join(parts if self.metric == "net_points" else reversed(parts))

    def _frames(self) -> dict[str, pd.DataFrame]:
        if self.mistakes.empty:
            return {}
        caption = "The costliest positions seen, with the loss in points. replay(0) or --out opens them."
        shown = self.mistakes[["game", "move", "choice", "better", "loss", "loss_low", "loss_high"]]
        return {caption: readable(shown)}
