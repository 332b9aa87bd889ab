"""A few games of one strategy, played apart from any run, to see how it behaves."""

from __future__ import annotations

import dataclasses
import threading
import time
from collections.abc import Iterable, Iterator

from sim.errors import StrategyError
from sim.runs.driver import Halted, Player
from sim.runs.plan import Plan
from sim.strategy.base import Strategy

#: What follows the last move of a game. One that ran out of time has neither.
FINISHED, FAILED = None, "failed"
SEED = 0

Moves = list[int | str | None]


class Trial:
    """Strategy `number` of a plan against interpreted defaults, under the plan's rules and a fixed seed."""

    def __init__(self, plan: Plan, number: int, compile: bool, strategy: Strategy | None = None) -> None:
        opponents = {
            f"{plan.labels[number]}'s opponent {seat}": Strategy() for seat in range(1, plan.n_players)
        }
        self.player = Player(
            dataclasses.replace(
                plan,
                labels=(plan.labels[number], *opponents),
                strategies=(plan.strategies[number] if strategy is None else strategy, *opponents.values()),
                seed=SEED,
                duplicate=False,
                compile=compile,
                record=True,
                interpreted=set(opponents),
            )
        )
        #: How many of the games so far compiled code played to their end, or as far as there was time for.
        self.n_native = 0

    def games(self, count: int, seconds: float) -> Iterator[Moves]:
        """The moves of each game or match, until there are `count`, one fails, or the time is used up."""
        deadline = _Deadline(seconds)
        for unit in range(count):
            ending: Moves = [FINISHED]
            try:
                moves = self.player.play(unit, unit + 1, deadline)[1]
            except (Halted, StrategyError) as stop:
                moves, ending = self.player.buffers.finish()[1], [] if type(stop) is Halted else [FAILED]
            self.n_native += not self.player.replays
            yield moves.tolist() + ending
            if ending != [FINISHED]:
                return


def first_difference(one: Iterable[Moves], other: Iterable[Moves]) -> int | None:
    """The first game in which two trials differ, as far as both went."""
    for game, pair in enumerate(zip(one, other, strict=False)):
        if any(first != second for first, second in zip(*pair, strict=False)):
            return game
    return None


class _Deadline(threading.Event):
    """Set once this thread has worked for so long. A busy machine does not shorten a trial."""

    def __init__(self, seconds: float) -> None:
        self._end = time.thread_time() + seconds

    def is_set(self) -> bool:
        return time.thread_time() > self._end
