"""The strategies that a review plays: the reviewed one with a single choice changed, or following some rules.

Both run the very code that a review prints. Which rules are in force is data, so that each is compiled once
however many are tried.
"""

from __future__ import annotations

import functools
import hashlib
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from sim.analysis.decisions.extractors import scope
from sim.analysis.review.rules import Rule
from sim.analysis.wrappers import Overruled, Overruler
from sim.errors import InputError, StrategyError
from sim.games import DECISIONS
from sim.native import K
from sim.rules.spec import Remedy
from sim.runs.plan import Options
from sim.runs.run import Run
from sim.runs.simulation import play
from sim.strategy.base import Strategy
from sim.strategy.view import View

#: The columns of a table of forks, which has a row for each game. Turn 0 is no fork. A remedy is its place
#: among the game's.
FORK_COLUMNS = ("turn", "held", "remedy")
ANY_TURN = range(2**31)


@functools.lru_cache(maxsize=16)
def _overruler(rules: tuple[Rule, ...], kind: str) -> Overruler:
    """A function that follows the first of these rules that is of this kind, has its bit set, and holds."""
    lines = ["def overrule(view, choice, in_force):"]
    for bit, rule in enumerate(rules):
        if rule.kind == kind:
            lines += [f"    if in_force & {1 << bit}:", textwrap.indent(rule.code, " " * 8)]
    names = scope(one.feature for rule in rules if rule.kind == kind for one in rule.conditions)
    exec("\n".join([*lines, "    return choice"]), names)
    return names["overrule"]


def _overrulers(rules: tuple[Rule, ...]) -> dict[int, Overruler]:
    return {one.phase: _overruler(rules, one.name) for one in DECISIONS}


class Forked(Overruled):
    """Follows a remedy at one decision of each game. At a play, it does so for the rest of that turn."""

    def __init__(self, base: Strategy, forks: np.ndarray, remedies: Sequence[Remedy]) -> None:
        super().__init__(base)
        self.forks = forks
        self.overrule(_overrulers(tuple(map(Rule, remedies))))

    def in_force(self, view: View) -> int:
        forks, game = self.forks, K.game_number(view._at)
        is_due = view.turn == forks[game, 0] and len(view.hand) <= forks[game, 1]
        return 1 << int(forks[game, 2]) if is_due else 0


class Fixed(Overruled):
    """`base` with a review's advice."""

    def following(self, rules: Sequence[Rule], known: Sequence[Rule], turns: range = ANY_TURN) -> Self:
        """Follows `rules` in these turns, in the order that they have among the `known` ones."""
        self.overrule(_overrulers(tuple(known)))
        self.rules = sum(1 << known.index(rule) for rule in rules)
        self.first_turn, self.last_turn = turns[0], turns[-1]
        return self

    def in_force(self, view: View) -> int:
        return self.rules if self.first_turn <= view.turn <= self.last_turn else 0


@dataclass(frozen=True)
class Bench:
    """The table of a review: one seat is the reviewed strategy's, and the others stay the same."""

    label: str
    strategy: Strategy
    opponents: dict[str, Strategy]
    n_games: int
    options: Options
    #: Is told of each run, for the progress bar.
    advance: Callable[[int], None] = lambda runs: None
    #: What could not be looked at, in sentences for the user.
    notes: list[str] = field(default_factory=list)

    def run(self, strategy: Strategy, n_games: int | None = None, record: bool = False) -> Run:
        plan = self.options.plan({self.label: strategy, **self.opponents}, record=record)
        run = play(plan, n_games or self.n_games, self.options.quiet)
        for label in run.unrepeatable:
            raise InputError(
                f"A review plays each game many times, and {label} does not play a game the same way twice. "
                "Keep notes on self, and take random numbers from view.rng."
            )
        self.advance(n_games is None)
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
