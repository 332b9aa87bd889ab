"""Refuses a run or an analysis that would not fit in memory."""

from __future__ import annotations

from sim.checks import shown, whole_number
from sim.errors import InputError
from sim.runs.chunks import Chunk
from sim.runs.memory import COPY_ON_WRITE, room, row_bytes, shortage
from sim.runs.plan import Plan
from sim.runs.tables import dtypes

#: The tables number games in 32 bits.
MAX_GAMES = 2**31 - 1
# What a chunk holds for a move and for a seat in a game. Chunks and tables exist together for a moment.
_CHUNK_MOVE_BYTES = 4
_CHUNK_SEAT_BYTES = 12
#: Until this many games are in, one long game could triple the estimate, so the sample is discounted.
_SAMPLE = 200
#: No run of fewer games and moves than this is worth measuring.
_TRIFLE = 200_000


def fitting(name: str, value: object, bytes_each: float = 0, *, low: int = 1, most: int = MAX_GAMES) -> int:
    """`value` as an int, if it is at most `most` and that many things of `bytes_each` fit in memory.

    Every analysis passes each of its sizes through this before it builds or plays anything. `name` is the
    argument, or words such as "The number of cells in the grid".
    """
    count = whole_number(name, value, low)
    if count > most:
        size = f"{count:,}" if count < 10**30 else shown(count)
        raise InputError(f"{name} is {size}, and the limit is {most:,}. Ask for fewer.")
    if lack := shortage(count * bytes_each):
        limit = int(float(f"{0.95 * room() / bytes_each:.2g}"))
        raise InputError(f"{name} is {count:,}, which would need {lack}. Ask for {limit:,} or fewer.")
    return count


def game_bytes(plan: Plan, moves: float | None = None) -> float:
    """The memory that a game of `plan` takes in a Run, if it has `moves` moves. By default, the fewest."""
    if moves is None:  # The shortest game is the deal, the upcard, a draw and one more move.
        moves = plan.n_players * plan.hand_size + 3
    tables = dtypes(plan.labels, plan.rules, bool(plan.match))
    rows = {name: row_bytes(row) * (1 if COPY_ON_WRITE else 2) for name, row in tables.items()}
    results = rows["games"] + plan.n_players * (rows["players"] + _CHUNK_SEAT_BYTES)
    return results + plan.record * moves * (rows["moves"] + _CHUNK_MOVE_BYTES)


class Budget:
    """Checks the least that a run can need at once, and then what its first games show that it will need."""

    def __init__(self, plan: Plan, count: int, remedy: str) -> None:
        self._plan = plan
        self._remedy = remedy
        self._count = count
        self._done = self._games = self._moves = 0
        self._granted = 0.0
        games = count * plan.match.cap if plan.match and not plan.match.target else count
        self._check(games, None)

    def add(self, chunk: Chunk) -> None:
        """Count a chunk that is kept, and check what it says about the rest."""
        self._done += chunk.stop - chunk.start
        self._games += chunk.n_games
        self._moves += chunk.n_moves
        if self._done < self._count:
            scale = self._count / self._done * min(self._games / _SAMPLE, 1)
            self._check(self._games * scale, self._moves / self._games)

    def _check(self, games: float, moves_each: float | None) -> None:
        plan = self._plan
        size = games * (1 + plan.record * (moves_each or plan.n_players * plan.hand_size))
        if size < max(_TRIFLE, 1.05 * self._granted):
            return
        held = self._moves * _CHUNK_MOVE_BYTES + self._games * plan.n_players * _CHUNK_SEAT_BYTES
        if lack := shortage(games * game_bytes(plan, moves_each), held):
            unit = "matches" if plan.match else "games"
            raise InputError(f"{self._count:,} {unit} would need {lack}. {self._remedy}")
        self._granted = size
