"""Plays a range of games on whatever workers suit it, and gives the chunks in order.

Every run starts in this process, which shows how fast its games are. joblib takes over once the rest
is worth it: with threads if all is compiled, else with processes. A backend that the user chose with
`joblib.parallel_config` plays every game.
"""

import contextlib
import functools
import math
import os
import threading
import time
import warnings
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
from joblib.parallel import get_active_backend

from sim.errors import InputError, SimError, SimWarning
from sim.runs.chunks import Chunk
from sim.runs.parallel import serialization
from sim.runs.parallel.cluster import Cluster, is_dask
from sim.runs.parallel.serialization import CannotSend, Failure, Outcome, pack, timed
from sim.runs.runner import Runner

# Seconds of work in a chunk: short enough for a lively bar, long enough to hide the cost of a task.
_LOCAL_CHUNK = 0.1
_CLUSTER_CHUNK = 0.5
#: joblib keeps idle processes for 300 seconds.
_PROCESSES_LAST = 290
#: Chunks for each worker that may be under way or waiting for a slow consumer.
_BACKLOG = 6
#: A chunk of this many games shows how fast they are, whatever it cost to set up.
_GAMES_TO_TIME = 500
#: A small chunk says little about speed, so the next is at most this many times as large.
_GROWTH = 32
#: Less work than this many seconds is not worth sharing out.
_SHORTEST = 0.004
#: A quarter of the largest part, so that whole chunks fill parts well.
_MAX_GAMES = 50_000


class ChunkSizer:
    """Hands out consecutive ranges of games or matches. Their sizes never change what is played."""

    def __init__(self, start: int, stop: int, max_moves: int) -> None:
        self._next = start
        self.left = stop - start
        self._max_moves = max_moves
        self._seconds_each = 1.0
        self._largest = 1

    @property
    def seconds_left(self) -> float:
        """How long one worker would need for what has not been handed out."""
        return self.left * self._seconds_each

    def take(self, seconds: float, workers: int = 1) -> tuple[int, int] | None:
        """Any next range, of about `seconds` of work. Ranges shrink at the end, so workers end together."""
        if not self.left:
            return None
        if workers > 1:
            seconds = min(seconds, max(self.seconds_left / (2 * workers), _SHORTEST))
        size = max(min(int(seconds / self._seconds_each), self._largest, self.left), 1)
        self._next, self.left = self._next + size, self.left - size
        return self._next - size, self._next

    def note(self, chunk: Chunk, seconds: float) -> None:
        """Learn from a chunk that took `seconds` to play."""
        size = chunk.stop - chunk.start
        self._seconds_each = max(seconds, 1e-6) / size
        growth = min(_GROWTH, _MAX_GAMES / chunk.n_games, self._max_moves / max(chunk.n_moves, 1))
        self._largest = int(size * growth)


@dataclass
class _Pool:
    """When joblib's threads or processes are worth using. Once started, they serve many runs."""

    #: Seconds: to play before judging, of work that must be left for workers to pay, and to start them.
    timing: float
    least: float
    start: float
    last_used: float = -math.inf
    #: They are started once the short runs so far, as in a sweep, would have paid for them.
    forgone: float = 0.0

    def pays(self, seconds_left: float) -> bool:
        is_warm = time.monotonic() - self.last_used < _PROCESSES_LAST
        return seconds_left > self.least and (is_warm or seconds_left + self.forgone > self.start)


_threads = _Pool(timing=0.002, least=0.03, start=0)
#: New processes first have to import pandas and load the engine.
_processes = _Pool(timing=0.05, least=0.2, start=2.5)


def local_threads(n_jobs: int) -> int:
    """How many of this machine's cores `n_jobs` stands for. -1 gives way to `joblib.parallel_config`."""
    if n_jobs == -1:
        n_jobs = get_active_backend(prefer=None, require=None)[1] or -1
    return n_jobs if n_jobs > 0 else max(_cores() + 1 + n_jobs, 1)


@functools.cache
def _cores() -> int:
    return joblib.cpu_count()


class Workers:
    """The workers of a prepared runner. Making it checks that they can be had; nothing is played yet.

    With `streaming`, few chunks are ever held for a slow consumer.
    """

    def __init__(self, runner: Runner, n_jobs: int, streaming: bool = False) -> None:
        self._runner, self._streaming = runner, streaming
        # A program does its thinking outside Python, and its process must not outlive the run.
        compiled = all(runner.compiled.values()) or runner.has_programs
        self._halt = threading.Event()
        self._is_timed = False
        self._backend, _ = get_active_backend(prefer="threads" if compiled else None)
        self._pool = _threads if _shares_memory(self._backend) else _processes
        self._chosen = n_jobs != 1 and not _shares_memory(get_active_backend(prefer="threads")[0])
        self._cluster = Cluster(self._backend) if self._chosen and is_dask(self._backend) else None
        self._count = max(self._cluster.n_threads, 1) if self._cluster else local_threads(n_jobs)
        if self._chosen and not self._cluster and not self._backend.supports_return_generator:
            raise InputError(
                "This joblib backend cannot hand over results as they come. Use 'loky' or 'dask'."
            )
        self._packed = pack(runner) if self._chosen else b""
        self._task = serialization.task_of(runner)

    def play(self, start: int, stop: int) -> Generator[Chunk, None, None]:
        """The chunks of `start` up to `stop`."""
        max_moves = min(max(4_000_000 // self._count, 100_000), 500_000) if self._streaming else 2_000_000
        self._sizer, self._done = ChunkSizer(start, stop, max_moves), start
        try:
            if not self._chosen:
                yield from self._play_here(until_workers_pay=self._count > 1)
            while self._sizer.left:
                yield from self._play_on(self._cluster) if self._cluster else self._play_wave()
        except CannotSend as error:
            if self._chosen:
                raise
            warnings.warn(f"{error} Playing on one core.", SimWarning, stacklevel=2)
            self._sizer = ChunkSizer(self._done, stop, max_moves)
            yield from self._play_here(until_workers_pay=False)
        finally:
            self._halt.set()
            self._runner.close()
        self._runner.conclude()

    def _play_here(self, until_workers_pay: bool) -> Iterator[Chunk]:
        pool, sizer, began = self._pool, self._sizer, time.perf_counter()
        is_judging, n_chunks, spent = until_workers_pay, 0, 0.0
        while games := sizer.take(pool.timing if is_judging else _LOCAL_CHUNK):
            yield from self._accept(timed(self._runner, *games))
            n_chunks, spent = n_chunks + 1, time.perf_counter() - began
            # The first chunk pays for setting up, so alone it misjudges all but slow games.
            if until_workers_pay and spent > pool.timing and (n_chunks > 1 or spent > _LOCAL_CHUNK):
                is_judging = False
                if pool.pays(sizer.seconds_left) and sizer.left > 1:
                    return
        if until_workers_pay and spent > pool.least:
            pool.forgone += spent

    def _play_on(self, cluster: Cluster) -> Iterator[Chunk]:
        take = functools.partial(self._sizer.take, _CLUSTER_CHUNK)
        for outcome in cluster.results(self._packed, self._task, take, _BACKLOG):
            yield from self._accept(outcome)

    def _play_wave(self) -> Iterator[Chunk]:
        """One call of joblib. It has no back-pressure, so the wave ends if too many chunks are waiting."""
        task = functools.partial(timed, self._runner, halt=self._halt)
        if self._pool is _processes:
            self._packed = self._packed or pack(self._runner)
            # A large plan is sent once, not with each task: joblib maps an array into its processes.
            task = functools.partial(self._task, np.frombuffer(self._packed, np.uint8), parent=os.getpid())
        issued, allowed = 0, _BACKLOG * self._count if self._streaming else math.inf

        def tasks() -> Iterator[Any]:
            nonlocal issued
            while issued < allowed and (games := self._sizer.take(_LOCAL_CHUNK, self._count)):
                issued += 1
                yield joblib.delayed(task)(*games)

        parallel = joblib.Parallel(self._count, backend=self._backend, batch_size=1, return_as="generator")
        outcomes = None
        self._pool.last_used, self._pool.forgone = -math.inf, 0.0  # A failure ends joblib's processes.
        try:
            for outcome in (outcomes := parallel(tasks())):
                yield from self._accept(outcome)
                allowed += 1
        except BaseException as error:
            allowed = 0
            if isinstance(error, KeyboardInterrupt):
                serialization.name_the_workers_lines(error)
            if outcomes is not None:
                if self._pool is _processes:
                    # loky prints a traceback if it is shut down in the instant after it was given a task.
                    time.sleep(0.05)
                # Closing would work too, but joblib then warns of unused results.
                with contextlib.suppress(_Abandoned):
                    outcomes.throw(_Abandoned())
            if isinstance(error, BrokenExecutor):
                raise SimError(
                    "A worker process died, perhaps for lack of memory or in a strategy's own native code. "
                    "Try n_jobs=1 (--jobs 1)."
                ) from error
            raise
        self._pool.last_used = time.monotonic()

    def _accept(self, outcome: Outcome) -> Iterator[Chunk]:
        if isinstance(outcome, Failure):
            if (finished := outcome.error._finished).n_games:
                yield finished
            outcome.throw(self._runner)
        chunk, seconds = outcome
        self._sizer.note(chunk, seconds)
        self._runner.note(chunk)
        if not self._is_timed and chunk.n_games >= _GAMES_TO_TIME:
            self._is_timed = True
            self._runner.specialise_if_worthwhile(chunk, seconds, self._sizer.seconds_left)
        self._done = chunk.stop
        yield chunk


class _Abandoned(Exception):
    """Tells joblib to drop its tasks."""


def _shares_memory(backend: Any) -> bool:
    return bool(getattr(backend, "supports_sharedmem", False))
