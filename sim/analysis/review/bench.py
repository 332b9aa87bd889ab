"""The table at which a review plays: one seat is the reviewed strategy's, and the others stay the same."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from sim.errors import InputError, StrategyError
from sim.runs.plan import Options
from sim.runs.run import Run
from sim.runs.simulation import play
from sim.strategy.base import Strategy


@dataclass(frozen=True)
class Bench:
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
