"""Refuses a run that would not fit in memory."""

from __future__ import annotations

from sim.errors import InputError
from sim.runs.chunks import Chunk
from sim.runs.memory import row_bytes, shortage
from sim.runs.plan import Plan
from sim.runs.tables import dtypes

# What a chunk holds for a move and for a seat in a game. Chunks and tables exist together for a moment.
_CHUNK_MOVE_BYTES = 4
_CHUNK_SEAT_BYTES = 12
#: Until this many games are in, one long game could triple the estimate, so the sample is discounted.
_SAMPLE = 200
#: No run of fewer games and moves than this is worth measuring.
_TRIFLE = 200_000


class Budget:
    """Checks the least that a run can need at once, and then what its first games show that it will need."""

    def __init__(self, plan: Plan, count: int) -> None:
        self._plan = plan
        self._count = count
        self._done = self._games = self._moves = 0
        self._granted = 0.0
        games = count * plan.match.cap if plan.match and not plan.match.target else count
        # The shortest game is the deal, the upcard, a draw and one more move.
        self._check(games, games * (plan.n_players * plan.hand_size + 3))

    def add(self, chunk: Chunk) -> None:
        """Count a chunk that is kept, and check what it says about the rest."""
        self._done += chunk.stop - chunk.start
        self._games += chunk.n_games
        self._moves += chunk.n_moves
        if self._done < self._count:
            scale = self._count / self._done * min(self._games / _SAMPLE, 1)
            self._check(self._games * scale, self._moves * scale)

    def _check(self, games: float, moves: float) -> None:
        plan = self._plan
        moves *= plan.record
        if games + moves < max(_TRIFLE, 1.05 * self._granted):
            return
        rows = {
            name: row_bytes(row) for name, row in dtypes(plan.labels, plan.rules, bool(plan.match)).items()
        }
        needed = games * (rows["games"] + plan.n_players * (rows["players"] + _CHUNK_SEAT_BYTES))
        needed += moves * (rows["moves"] + _CHUNK_MOVE_BYTES)
        held = self._moves * _CHUNK_MOVE_BYTES + self._games * plan.n_players * _CHUNK_SEAT_BYTES
        if lack := shortage(needed, held):
            other = ", skip the moves with record=False" if plan.record else ""
            raise InputError(
                f"{self._count:,} {'matches' if plan.match else 'games'} would need {lack}. "
                f"Write them to disk with out='folder' (--out){other}, or play fewer."
            )
        self._granted = games + moves
