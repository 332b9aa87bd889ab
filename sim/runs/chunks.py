"""Plays a range of games or matches in the calling thread."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field

import numpy as np

from sim.runs.driver import Halted, Player
from sim.runs.plan import Plan

__all__ = ["Chunk", "Halt", "Halted", "play_chunk"]

#: Set it from any thread, and `play_chunk` raises Halted within a fraction of a second.
Halt = threading.Event


@dataclass(frozen=True, eq=False)
class Chunk:
    """What happened in the units from `start` up to `stop`, packed as the engine wrote it."""

    start: int
    stop: int
    results: np.ndarray
    moves: np.ndarray
    matches: np.ndarray
    #: For a strategy's number, the unit of each game that its compiled code gave up.
    replays: dict[int, list[int]] = field(default_factory=dict)

    @property
    def n_games(self) -> int:
        return len(self.results)

    @property
    def n_moves(self) -> int:
        return len(self.moves)


def play_chunk(plan: Plan, start: int, stop: int, halt: Halt | None = None) -> Chunk:
    thread = threading.get_ident()
    # Taken out while in use, so that one left in mid-game by an error is never used again.
    player = plan.players.pop(thread, None) or Player(plan)
    chunk = Chunk(start, stop, *player.play(start, stop, halt), player.replays)
    plan.players[thread] = player
    return chunk
