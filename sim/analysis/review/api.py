"""`review`, which puts the steps together, and its result."""

from __future__ import annotations

import dataclasses
import os
import time
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from sim import report
from sim.analysis.decisions.extractors import OwnFeatures, own_features
from sim.analysis.decisions.table import RESERVED
from sim.analysis.metrics import as_metric
from sim.analysis.playing import Field, resolve_field, warn_once
from sim.analysis.result import Look, Result, figures, listed, readable
from sim.analysis.review import search, trials
from sim.analysis.review.forks import FORKS_A_GAME, gather
from sim.analysis.review.mistakes import mistakes
from sim.analysis.review.players import Bench, Fixed
from sim.analysis.review.rules import OF_BETTER, class_code
from sim.analysis.stats.intervals import Estimate
from sim.errors import InputError, SimWarning, users_level, whole_number
from sim.loading.names import StrategyLike, resolve_lineup
from sim.rules.rules import game_of
from sim.runs.budget import fitting
from sim.runs.plan import Options, Shared, plays
from sim.runs.run import Run
from sim.runs.simulation import progress_bar
from sim.strategy.base import Strategy
from sim.strategy.labels import builtin_name
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sim.report.replay.stepper import Replay

#: A review plays about this many runs of `n_games`.
_RUNS = FORKS_A_GAME + 34
#: The memory that a game's forks and trials take, with room to spare.
_GAME_BYTES = 6_000
#: The mistakes come from the first games, which are kept with their moves.
_KEPT_GAMES = 2_000
_MOST_MISTAKES = 100
_LONG_SECONDS = 120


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
            points, wins = Estimate.read(leak, "gain"), Estimate.read(leak, "win_rate_gain")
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


@plays()
@warn_once()
def review(
    strategy: StrategyLike,
    *,
    against: Field = "greedy",
    n_games: int = 50_000,
    features: OwnFeatures | None = None,
    metric: str = "net_points",
    n_mistakes: int = 10,
    **shared: Unpack[Shared],
) -> Review:
    """Find what a strategy should do otherwise: rules in words with what each gains, and its worst moves.

    Args:
        strategy: a name, class or instance.
        against: the opponent, or a list of them. The advice is for playing against these.
        n_games: the games that are forked, and the length of each trial. About 50 times as many are played.
        features: more words for the rules: a dict of name to function of `(view)` or of `(view, choice)`.
        metric: what a rule must gain, "net_points" or "win_rate".
        n_mistakes: how many single positions to list.
    """
    options, aim = Options(**shared), as_metric(metric)
    game = game_of(options.rules)
    n_games = fitting("n_games", n_games, _GAME_BYTES)
    n_mistakes = whole_number("n_mistakes", n_mistakes, 0, _MOST_MISTAKES)
    standard = [feature for decision in game.decisions.values() for feature in decision.features]
    own = own_features(features, RESERVED | {feature.name for feature in (*standard, *OF_BETTER)})
    ((label, strategy),) = resolve_lineup([strategy]).items()
    opponents = resolve_field(against, "against", [label])

    with progress_bar(_RUNS, "runs", options.progress) as advance:
        bench = Bench(label, strategy, opponents, n_games, options, advance)
        kept = bench.run(strategy, min(n_games, _KEPT_GAMES), record=True)
        started = time.perf_counter()
        run = bench.run(strategy)
        _warn_if_long(_RUNS * (time.perf_counter() - started), n_games)
        evidence = gather(bench, run, own, aim)
        guesses = [
            guess for one in evidence for guess in trials.shortlist(search.guesses(one, run.rules, n_games))
        ]
        trial = trials.Trial(bench.fresh("confirm"), guesses)
        confirmed = trials.confirm(trial, trials.choose(bench, guesses, aim), aim)
        together = {name: trial.gain(confirmed, name).columns("gain") for name in ("net_points", "win_rate")}
        losses = trials.losses(trial, confirmed, evidence)
        worst = mistakes(bench, kept, evidence, n_mistakes)
    rules = trials.in_precedence(confirmed)
    return Review(
        label=label,
        opponents=tuple(opponents),
        metric=aim.name,
        n_games=n_games,
        n_forks=sum(len(one.forks) for one in evidence),
        leaks=trials.leaks(trial, confirmed),
        together=pd.DataFrame.from_dict(together, orient="index").rename_axis("metric"),
        fixed=Fixed(strategy).following(rules, rules) if rules else strategy,
        code=class_code(rules, _class_name(strategy), game),
        losses=losses,
        mistakes=worst,
        run=kept,
        notes=bench.notes,
        seed=options.seed,
    )


def _warn_if_long(seconds: float, n_games: int) -> None:
    if seconds > _LONG_SECONDS:
        fewer = int(float(f"{max(n_games * 60 / seconds, 1):.1g}"))
        warnings.warn(
            f"At this speed the review will take about {seconds / 60:.0f} minutes. With n_games={fewer:_} "
            "(--games) it takes about one, and finds only the larger leaks.",
            SimWarning,
            stacklevel=users_level(),
        )


def _class_name(strategy: Strategy) -> str:
    """What a subclass would call the strategy's class."""
    if isinstance(strategy, Fixed):
        return "Fixed" + _class_name(strategy.base).removeprefix("strategies.")
    return ("strategies." if builtin_name(type(strategy)) else "") + type(strategy).__name__
