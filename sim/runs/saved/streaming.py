"""Gathers chunks into parts and writes them while the games go on."""

from __future__ import annotations

import contextlib
import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from sim.errors import SimError, StorageError, StrategyError
from sim.runs.budget import MAX_GAMES
from sim.runs.chunks import Chunk
from sim.runs.plan import Plan
from sim.runs.saved.manifest import Part
from sim.runs.saved.writer import MAX_PART_GAMES, PART_MOVES, Writer, part_count, split
from sim.runs.tables import build_tables

#: Each writing thread holds one part in memory.
_MAX_THREADS = 8
#: A slow run closes a part after a tenth of its age, within these seconds. That bounds what a kill loses.
_MIN_WAIT, _MAX_WAIT = 2.0, 120.0
#: Seconds that a stopped run spends on saving the games that it has.
_GRACE = 0.3


def stream(plan: Plan, chunks: Iterable[Chunk], writer: Writer, n_threads: int) -> None:
    """Write `chunks` as the next parts of the writer's run."""
    parts = _Parts(plan, writer, min(n_threads, _MAX_THREADS))
    try:
        for chunk in chunks:
            parts.add(chunk)
        parts.finish()
    except StorageError as error:
        raise StorageError(
            f"{error} The first {writer.manifest.done:,} {writer.manifest.setup.unit} are safe. "
            "Put that right, then go on with resume=True (--resume)."
        ) from error.__cause__
    except StrategyError:
        raise
    except BaseException:
        with contextlib.suppress(SimError):
            parts.rescue()
        raise
    finally:
        parts.close()


class _Parts:
    def __init__(self, plan: Plan, writer: Writer, n_threads: int) -> None:
        self._plan = plan
        self._writer = writer
        self._n_threads = n_threads
        self._threads = ThreadPoolExecutor(n_threads)
        self._staging: deque[Future[list[Part]]] = deque()
        self._chunks: list[Chunk] = []
        self._n_games = self._n_moves = 0
        self._next_part = len(writer.manifest.parts)
        self._next_game = writer.manifest.rows("games")
        self._began = self._opened = time.monotonic()
        #: False while the fields above disagree, as they may if Ctrl-C comes in the middle of `add`.
        self._settled = True

    def add(self, chunk: Chunk) -> None:
        if self._next_game + self._n_games + chunk.n_games > MAX_GAMES:
            raise SimError(f"A run holds at most {MAX_GAMES:,} games. Play the rest with another seed.")
        self._settled = False
        if self._n_games + chunk.n_games > MAX_PART_GAMES:
            self._stage()
        self._chunks.append(chunk)
        self._n_games += chunk.n_games
        self._n_moves += chunk.n_moves * self._plan.record
        now = time.monotonic()
        patience = min(max((now - self._began) / 10, _MIN_WAIT), _MAX_WAIT)
        if self._n_moves >= PART_MOVES or now - self._opened >= patience:
            self._stage()
        self._commit(keep=self._n_threads)
        self._settled = True

    def finish(self) -> None:
        self._settled = False
        self._stage()
        self._commit(keep=0)

    def rescue(self) -> None:
        """Save what can be saved at once, after Ctrl-C or the loss of the workers."""
        if self._settled:
            self._stage()
            wait(self._staging, timeout=_GRACE)
            self._commit(keep=len(self._staging))

    def close(self) -> None:
        self._writer.cancelled.set()
        self._threads.shutdown(cancel_futures=True)

    def _stage(self) -> None:
        if self._chunks:
            count = part_count(self._n_games, self._n_moves)
            job = self._threads.submit(self._write, self._chunks, self._next_game, self._next_part, count)
            self._staging.append(job)
            self._next_part += count
            self._next_game += self._n_games
        self._chunks, self._n_games, self._n_moves = [], 0, 0
        self._opened = time.monotonic()

    def _write(self, chunks: list[Chunk], first_game: int, first_part: int, count: int) -> list[Part]:
        tables = build_tables(self._plan, chunks, first_game=first_game)
        chunks.clear()
        return [
            self._writer.stage(number, part) for number, part in enumerate(split(tables, count), first_part)
        ]

    def _commit(self, keep: int) -> None:
        """Commit the parts that are ready, in order, and wait until at most `keep` are not."""
        while self._staging and (self._staging[0].done() or len(self._staging) > keep):
            self._writer.commit(self._staging.popleft().result())
