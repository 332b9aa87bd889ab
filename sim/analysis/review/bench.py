"""The table of a review, the variants of the strategy that sit at it, and what they gain in the same games.

A variant runs the very code that a review prints. Which rules are in force is data, so that it is compiled
once however many are tried.
"""

from __future__ import annotations

import functools
import hashlib
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from sim.analysis.aim import Aim
from sim.analysis.decisions.extractors import scope
from sim.analysis.equity import Equity, by_strategy
from sim.analysis.metrics import units_of
from sim.analysis.playing import one_by_one, starts_of
from sim.analysis.review.rules import Rule
from sim.analysis.stats.intervals import Estimate, Floats, mean_interval
from sim.analysis.wrappers import Overruled, Overruler
from sim.errors import InputError, StrategyError
from sim.games import DECISIONS
from sim.native import K
from sim.runs.plan import Options, Starts
from sim.runs.run import Run
from sim.runs.simulation import play, play_games, play_like
from sim.strategy.base import Strategy
from sim.strategy.view import View

#: With a smaller share of the matches than this, or that much short of all, one game hardly moves the chance.
_LOPSIDED = 0.03
ANY_TURN = range(2**31)


@functools.lru_cache(maxsize=16)
def overruler(rules: tuple[Rule, ...], kind: str) -> Overruler:
    """A function that follows, in their order, those rules for this kind of decision whose bits are set."""
    lines = ["def overrule(view, choice, in_force):"]
    for bit, rule in enumerate(rules):
        if code := rule.lines_for(kind):
            lines += [f"    if in_force & {1 << bit}:", textwrap.indent(code, " " * 8)]
    names = scope(one.feature for rule in rules if rule.kind == kind for one in rule.conditions)
    exec("\n".join([*lines, "    return choice"]), names)
    return names["overrule"]


def _overrulers(rules: Sequence[Rule]) -> dict[int, Overruler]:
    return {one.phase: overruler(tuple(rules), one.name) for one in DECISIONS}


class Forked(Overruled):
    """Follows one of the rules for a part of each game.

    `forks` has a row for each game, or one for all: the first and the last turn, the most cards held, and the
    place of the rule. So a fork at a play lasts for the rest of that turn.
    """

    def __init__(self, base: Strategy, rules: Sequence[Rule], forks: np.ndarray) -> None:
        super().__init__(base)
        self.forks = np.ascontiguousarray(forks, np.int16)
        self.overrule(_overrulers(rules))

    def in_force(self, view: View) -> int:
        forks, game = self.forks, min(K.game_number(view._at), len(self.forks) - 1)
        is_due = forks[game, 0] <= view.turn <= forks[game, 1] and len(view.hand) <= forks[game, 2]
        return 1 << int(forks[game, 3]) if is_due else 0


class Fixed(Overruled):
    """`base` with a review's advice."""

    def following(self, rules: Sequence[Rule], known: Sequence[Rule], turns: range = ANY_TURN) -> Self:
        """Follows `rules` in these turns, in the order that they have among the `known` ones."""
        self.overrule(_overrulers(known))
        self.rules = sum(1 << known.index(rule) for rule in rules)
        self.first_turn, self.last_turn = turns[0], turns[-1]
        return self

    def in_force(self, view: View) -> int:
        return self.rules if self.first_turn <= view.turn <= self.last_turn else 0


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
    #: What could not be looked at, in sentences for the user. One may be there several times.
    notes: list[str] = field(default_factory=list)

    def following(self, rules: Sequence[Rule], known: Sequence[Rule] = ()) -> Strategy:
        """The strategy with these rules. It is compiled once for all that are `known`."""
        return Fixed(self.strategy).following(rules, known or rules) if rules else self.strategy

    def run(self, strategy: Strategy, games: int | Run | Starts, record: bool = False) -> Run:
        """About so many games, or the games or matches of another run here, or single games from starts."""
        plan = self.aim.plan(self.options, {self.label: strategy, **self.opponents}, record=record)
        if isinstance(games, Starts):
            run = play(one_by_one(plan, games), len(games.rows), self.options.quiet)
        elif isinstance(games, Run):
            run = play_like(plan, games, self.options.quiet)
        else:
            run = play_games(plan, games, self.options.quiet)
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

    def note_failure(self, what: str, error: StrategyError) -> None:
        """Notes that `what` had to be left out. An opponent's failure is raised, since nothing can go on."""
        if error.strategy != self.label:
            raise error
        reason = str(error).splitlines()[1]
        self.notes.append(
            f"{what}, because {self.label} failed after a choice that was not its own: {reason} "
            "Let each method read the position from the view, not from its own earlier choices."
        )


class Played:
    """A strategy's games at a bench. In matches, each can be played again alone, from the scores that it had.

    A game's gain is then the change in the match's equity, times the games in a match. Its mean estimates
    the gain in the share of matches won. The table is that of `like`, or else is fitted to these games.
    """

    def __init__(self, bench: Bench, strategy: Strategy, like: Played | None = None) -> None:
        self.bench, self.strategy, self.run = bench, strategy, bench.run(strategy, bench.n_games)
        self._starts, self._units = starts_of(self.run), units_of(self.run)
        self.equity: Equity | None = None
        if bench.aim.is_match:
            self._points, self._scores = by_strategy(self.run, "points"), by_strategy(self.run, "score")
            self.equity = (like and like.equity) or self._fit()
            self._length: float = like._length if like else self.run.n_games / len(self.run.matches)
            self._values: Floats = self._length * self.equity.chance(self._scores + self._points)
        else:
            self._values = bench.aim.metric.by_game(self.run, bench.label)
        self._scale = float(self._values.std()) or 1.0

    def _fit(self) -> Equity:
        bench = self.bench
        share = bench.aim.metric.by_game(self.run, bench.label).mean()
        if even := not _LOPSIDED < share < 1 - _LOPSIDED:
            bench.notes.append(
                f"At {share:.1%} of the matches, one game hardly changes who wins. So rules were looked for "
                "as if the rest of each match were between equals."
            )
        return Equity(self._scores, self._points, bench.aim.target, even=even)

    def gains(self, strategy: Strategy, games: np.ndarray) -> Floats:
        """What `strategy` gains in each of these games. One may be named several times."""
        if not len(games):
            return np.zeros(0)
        run = self.bench.run(strategy, self._starts[games])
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
