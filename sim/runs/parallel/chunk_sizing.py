"""Sizes each chunk of games by how the last one went."""

from __future__ import annotations

from sim.runs.chunks import Chunk

#: A small chunk says little about speed, so the next is at most this many times as large.
_GROWTH = 32
#: Less work than this many seconds is not worth sharing out.
_SHORTEST = 0.004
#: A quarter of the largest part, so that whole chunks fill parts well.
_MAX_GAMES = 50_000


class Pace:
    """Hands out consecutive ranges of games or matches. Their sizes never change what is played."""

    def __init__(self, start: int, stop: int, max_moves: int) -> None:
        self._next = start
        self._stop = stop
        self._max_moves = max_moves
        self._seconds_each = 1.0
        self._largest = 1

    @property
    def left(self) -> int:
        return self._stop - self._next

    @property
    def seconds_left(self) -> float:
        """How long one worker would need for what has not been handed out."""
        return self.left * self._seconds_each

    def take(self, seconds: float, workers: int = 1) -> tuple[int, int]:
        """The next range, of about `seconds` of work. Ranges shrink at the end, so workers end together."""
        if workers > 1:
            seconds = min(seconds, max(self.seconds_left / (2 * workers), _SHORTEST))
        start = self._next
        self._next += max(min(int(seconds / self._seconds_each), self._largest, self.left), 1)
        return start, self._next

    def note(self, chunk: Chunk, seconds: float) -> None:
        """Learn from a chunk that took `seconds` to play."""
        size = chunk.stop - chunk.start
        self._seconds_each = max(seconds, 1e-6) / size
        growth = min(_GROWTH, _MAX_GAMES / chunk.n_games, self._max_moves / max(chunk.n_moves, 1))
        self._largest = int(size * growth)
