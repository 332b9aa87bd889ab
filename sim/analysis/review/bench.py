"""The table of a review, and games at it that another strategy can play again, to see what it gains."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sim.analysis.aim import Aim
from sim.analysis.equity import Equity, by_strategy
from sim.analysis.metrics import units_of
from sim.analysis.playing import one_by_one, starts_of
from sim.analysis.review.players import Fixed
from sim.analysis.review.rules import Rule
from sim.analysis.stats.intervals import Estimate, Floats, mean_interval
from sim.errors import InputError, StrategyError
from sim.runs.plan import Options, Starts
from sim.runs.run import Run
from sim.runs.simulation import play, play_games, play_like
from sim.strategy.base import Strategy

#: With a smaller share of the matches than this, or that much short of all, one game hardly moves the chance.
_LOPSIDED = 0.03


@dataclass(frozen=True)
class Bench:
    """One seat is the reviewed strategy's, and the others stay the same."""

    label: str
    strategy: Strategy
    opponents: dict[str, Strategy]
    aim: Aim
    n_games: int
    options: Options
    #: Is told of the games of each run, for the progress bar.
    advance: Callable[[int], None] = lambda games: None
    #: What could not be looked at, in sentences for the user.
    notes: list[str] = field(default_factory=list)

    def following(self, rules: Sequence[Rule], known: Sequence[Rule] = ()) -> Strategy:
        """The strategy with these rules. It is compiled once for all that are `known`."""
        return Fixed(self.strategy).following(rules, known or rules) if rules else self.strategy

    def run(self, strategy: Strategy, n_games: int | None = None, record: bool = False) -> Run:
        """About so many games, in whole matches if the aim has them."""
        plan = self.aim.plan(self.options, {self.label: strategy, **self.opponents}, record=record)
        return self._checked(play_games(plan, n_games or self.n_games, self.options.quiet))

    def again(self, strategy: Strategy, games: Run | Starts) -> Run:
        """The games or matches of a run at this bench, or single games from these starts."""
        plan, options = (
            self.aim.plan(self.options, {self.label: strategy, **self.opponents}),
            self.options.quiet,
        )
        if isinstance(games, Run):
            return self._checked(play_like(plan, games, options))
        return self._checked(play(one_by_one(plan, games), len(games.rows), options))

    def _checked(self, run: Run) -> Run:
        for label in run.unrepeatable:
            raise InputError(
                f"A review plays each game many times, and {label} does not play a game the same way twice. "
                "Keep notes on self, and take random numbers from view.rng."
            )
        self.advance(run.n_games)
        return run

    def seed_for(self, purpose: str) -> int:
        return int.from_bytes(hashlib.sha256(f"{purpose} {self.options.seed}".encode()).digest()[:5])

    def fresh(self, purpose: str) -> Bench:
        """The same table with other deals."""
        return replace(self, options=self.options.but(seed=self.seed_for(purpose)))

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def note_failure(self, what: str, error: StrategyError) -> None:
        """Notes that `what` had to be left out. An opponent's failure is raised, since nothing can go on."""
        if error.strategy != self.label:
            raise error
        reason = str(error).splitlines()[1]
        self.note(
            f"{what}, because {self.label} failed after a choice that was not its own: {reason} "
            "Let each method read the position from the view, not from its own earlier choices."
        )


class Played:
    """A strategy's games at a bench. In matches, each can be played again alone, from the scores that it had.

    A game's gain is then the change in the match's equity, times the games in a match. Its mean estimates
    the gain in the share of matches won. The table is that of `like`, or else is fitted to these games.
    """

    def __init__(self, bench: Bench, strategy: Strategy, like: Played | None = None) -> None:
        self.bench, self.strategy, self.run = bench, strategy, bench.run(strategy)
        self._starts, self._units = starts_of(self.run), units_of(self.run)
        self.equity: Equity | None = like.equity if like else self._fit() if bench.aim.is_match else None
        if self.equity:
            self._points, self._scores = by_strategy(self.run, "points"), by_strategy(self.run, "score")
            self._length: float = like._length if like else self.run.n_games / len(self.run.matches)
            self._values: Floats = self._length * self.equity.chance(self._scores + self._points)
        else:
            self._values = bench.aim.metric.by_game(self.run, bench.label)
        self._scale = float(self._values.std()) or 1.0

    def _fit(self) -> Equity:
        bench = self.bench
        share = bench.aim.metric.by_game(self.run, bench.label).mean()
        if even := not _LOPSIDED < share < 1 - _LOPSIDED:
            bench.note(
                f"At {share:.1%} of the matches, one game hardly changes who wins. So rules were looked for "
                "as if the rest of each match were between equals."
            )
        return Equity.of(self.run, even)

    def gains(self, strategy: Strategy, games: np.ndarray) -> Floats:
        """What `strategy` gains in each of these games. One may be named several times."""
        if not len(games):
            return np.zeros(0)
        run = self.bench.again(strategy, self._starts[games])
        if not self.equity:
            return self.bench.aim.metric.by_game(run, self.bench.label) - self._values[games]
        points, gains = by_strategy(run, "points"), np.zeros(len(games))
        differs = (points != self._points[games]).any(axis=1)
        chances = self.equity.chance(self._scores[games[differs]] + points[differs])
        gains[differs] = self._length * chances - self._values[games[differs]]
        return gains

    def mean(self, gains: Floats) -> Estimate:
        """Of the gains in the first games."""
        return mean_interval(gains, self._units[: len(gains)], scale=self._scale)
