"""Gathers chunks into parts and writes them while the games go on."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from sim.errors import SimError, StorageError, StrategyError
from sim.runs.budget import MAX_GAMES
from sim.runs.chunks import Chunk
from sim.runs.plan import Plan
from sim.runs.saved.setup import VOUCH
from sim.runs.saved.writer import MAX_PART_GAMES, PART_MOVES, Writer, part_count, split
from sim.runs.tables import build_tables

#: Each writing thread holds one part in memory.
_MAX_THREADS = 8
#: A slow run closes a part after a tenth of its age, within these seconds. That bounds what a kill loses.
_MIN_WAIT, _MAX_WAIT = 2.0, 120.0


def stream(plan: Plan, chunks: Iterable[Chunk], writer: Writer, n_threads: int) -> None:
    """Write `chunks` as the next parts of the writer's run.

    Whatever ends them early, those that came are saved, and the error says how much that is and how to go on.
    """
    n_threads, before = min(n_threads, _MAX_THREADS), writer.manifest.parts
    try:
        with ThreadPoolExecutor(n_threads) as threads:
            parts = _Parts(plan, writer, threads)
            try:
                for chunk in chunks:
                    parts.add(chunk)
                    parts.wait(keep=n_threads)
            finally:
                parts.close_part()
            parts.wait(keep=0)
        if writer.manifest.parts != before:
            writer.amend(writer.manifest.setup.as_found(plan))
    except BaseException as error:
        _say_what_is_saved(error, writer)
        raise


def _say_what_is_saved(error: BaseException, writer: Writer) -> None:
    saved = writer.manifest
    if not saved.parts:
        writer.discard()
        words = f"Nothing was saved in {writer.path}."
    else:
        first = "mend the strategy and " if isinstance(error, StrategyError) else ""
        first = "put that right and " if isinstance(error, StorageError) else first
        words = (
            f"{saved.done:,} of {saved.planned:,} {saved.setup.unit} are saved in {writer.path}. "
            f"To go on, {first}repeat the command with resume=True (--resume)."
        )
    if isinstance(error, StrategyError):
        vouch = f" {VOUCH} Otherwise choose another folder." if saved.parts else ""
        error.args = (f"{error}\n{words}{vouch}",)
    elif isinstance(error, SimError):
        error.args = (f"{error} {words}",)
    else:
        error.add_note(f"Stopped. {words}")


class _Parts:
    """Parts are encoded side by side, and each thread then waits its turn to write."""

    def __init__(self, plan: Plan, writer: Writer, threads: ThreadPoolExecutor) -> None:
        self._plan, self._writer, self._threads = plan, writer, threads
        self._jobs: deque[Future[None]] = deque()
        self._last: Future[None] | None = None
        self._chunks: list[Chunk] = []
        self._n_games = self._n_moves = 0
        self._first_game = writer.manifest.rows("games")
        self._began = self._opened = time.monotonic()

    def add(self, chunk: Chunk) -> None:
        if self._first_game + self._n_games + chunk.n_games > MAX_GAMES:
            raise SimError(f"A run holds at most {MAX_GAMES:,} games. Play the rest with another seed.")
        if self._n_games + chunk.n_games > MAX_PART_GAMES:
            self.close_part()
        self._n_games += chunk.n_games
        self._n_moves += chunk.n_moves
        self._chunks.append(chunk)
        now = time.monotonic()
        patience = min(max((now - self._began) / 10, _MIN_WAIT), _MAX_WAIT)
        if self._n_moves >= PART_MOVES or now - self._opened >= patience:
            self.close_part()

    def close_part(self) -> None:
        # The chunks are taken first, so that a second call after Ctrl-C cannot write them twice.
        chunks, self._chunks = self._chunks, []
        if chunks:
            count = part_count(self._n_games, self._n_moves)
            self._last = self._threads.submit(self._write, chunks, self._first_game, count, self._last)
            self._jobs.append(self._last)
        self._first_game += self._n_games
        self._n_games = self._n_moves = 0
        self._opened = time.monotonic()

    def wait(self, keep: int) -> None:
        """Wait until at most `keep` jobs are under way, and raise the error of any that failed."""
        while self._jobs and (self._jobs[0].done() or len(self._jobs) > keep):
            self._jobs.popleft().result()

    def _write(self, chunks: list[Chunk], first_game: int, count: int, previous: Future[None] | None) -> None:
        tables = build_tables(self._plan, chunks, first_game=first_game)
        chunks.clear()
        encoded = [self._writer.encode(part) for part in split(tables, count)]
        del tables
        if previous:
            previous.result()
        self._writer.commit(encoded)
