"""Plays a range of games on whatever workers suit it, and gives the chunks in order.

Every run starts in this process, which shows how fast its games are. joblib takes over once the rest
is worth it: with threads if all is compiled, else with processes. A backend that the user chose with
`joblib.parallel_config` plays every game.
"""

from __future__ import annotations

import contextlib
import functools
import math
import os
import threading
import time
import warnings
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor
from typing import Any

import joblib
import numpy as np
from joblib.parallel import get_active_backend

from sim.errors import InputError, SimError, SimWarning
from sim.runs.chunks import Chunk
from sim.runs.parallel import serialization
from sim.runs.parallel.cluster import Cluster, is_dask
from sim.runs.parallel.serialization import SOFTWARE, CannotSend, Failure, Outcome, pack, play_packed, timed
from sim.runs.runner import Runner

# Seconds of work in a chunk: short enough for a lively bar, long enough to hide the cost of a task.
_LOCAL_CHUNK = 0.1
_CLUSTER_CHUNK = 0.5
# Seconds to play before judging, and the seconds of work that must be left for workers to pay.
_THREADS_TIMING, _THREADS_PAY = 0.002, 0.03
_PROCESSES_TIMING, _PROCESSES_PAY = 0.05, 0.2
#: New processes first have to import pandas and load the engine.
_PROCESSES_START = 2.5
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


class _ProcessPool:
    """Whether to use joblib's processes, which cost seconds to start and then serve many runs."""

    def __init__(self) -> None:
        self.last_used = -math.inf
        self._forgone = 0.0

    def pays(self, seconds_left: float) -> bool:
        is_warm = time.monotonic() - self.last_used < _PROCESSES_LAST
        return seconds_left > _PROCESSES_PAY and (is_warm or seconds_left + self._forgone > _PROCESSES_START)

    def note_forgone(self, seconds: float) -> None:
        """Processes are started once the short runs so far, as in a sweep, would have paid for them."""
        self._forgone += seconds

    def note_used(self, alive: bool) -> None:
        self.last_used = time.monotonic() if alive else -math.inf
        self._forgone = 0.0


_pool = _ProcessPool()


def local_threads(n_jobs: int) -> int:
    """How many of this machine's cores `n_jobs` stands for. -1 gives way to `joblib.parallel_config`."""
    if n_jobs == -1:
        n_jobs = get_active_backend(prefer=None, require=None)[1] or -1
    return n_jobs if n_jobs > 0 else max(_cores() + 1 + n_jobs, 1)


@functools.cache
def _cores() -> int:
    return joblib.cpu_count()


class Workers:
    """The workers of a prepared runner. Making it checks that they can be had; nothing is played yet."""

    def __init__(self, runner: Runner, n_jobs: int) -> None:
        self._runner = runner
        # A program does its thinking outside Python, and its process must not outlive the run.
        compiled = all(runner.compiled.values()) or bool(runner.programs)
        self._halt = threading.Event()
        self._is_timed = False
        self._backend, _ = get_active_backend(prefer="threads" if compiled else None)
        self._chosen = n_jobs != 1 and not _shares_memory(get_active_backend(prefer="threads")[0])
        self._cluster = Cluster(self._backend) if self._chosen and is_dask(self._backend) else None
        self._count = max(self._cluster.n_threads, 1) if self._cluster else local_threads(n_jobs)
        if self._chosen and not self._cluster and not self._backend.supports_return_generator:
            raise InputError(
                "This joblib backend cannot hand over results as they come. Use 'loky' or 'dask'."
            )
        self._packed = pack(runner) if self._chosen else None
        self._token = serialization.token_of(runner)
        self._streaming = False

    def play(self, start: int, stop: int, streaming: bool = False) -> Generator[Chunk, None, None]:
        """The chunks of `start` up to `stop`. With `streaming`, few are ever held for a slow consumer."""
        max_moves = min(max(4_000_000 // self._count, 100_000), 500_000) if streaming else 2_000_000
        sizer = ChunkSizer(start, stop, max_moves)
        self._streaming = streaming
        try:
            if not self._chosen:
                for chunk in self._play_here(sizer, until_workers_pay=self._count > 1):
                    start = chunk.stop
                    yield chunk
            try:
                while sizer.left:
                    wave = self._play_on(self._cluster, sizer) if self._cluster else self._play_wave(sizer)
                    with contextlib.closing(wave):
                        for chunk in wave:
                            start = chunk.stop
                            yield chunk
            except CannotSend as error:
                if self._chosen:
                    raise
                warnings.warn(f"{error} Playing on one core.", SimWarning, stacklevel=2)
                yield from self._play_here(ChunkSizer(start, stop, max_moves), until_workers_pay=False)
            self._runner.conclude()
        finally:
            self._halt.set()
            self._runner.close()

    def _play_here(self, sizer: ChunkSizer, until_workers_pay: bool) -> Iterator[Chunk]:
        threads = _shares_memory(self._backend)
        timing = _THREADS_TIMING if threads else _PROCESSES_TIMING
        began, n_chunks = time.perf_counter(), 0
        while sizer.left:
            spent = time.perf_counter() - began
            # The first chunk pays for setting up, so alone it misjudges all but slow games.
            judged = spent > timing and (n_chunks > 1 or spent > _LOCAL_CHUNK)
            pays = sizer.seconds_left > _THREADS_PAY if threads else _pool.pays(sizer.seconds_left)
            if until_workers_pay and judged and pays and sizer.left > 1:
                return
            start, stop = sizer.take(timing if until_workers_pay and not judged else _LOCAL_CHUNK)
            yield from self._accept(timed(self._runner, start, stop), sizer)
            n_chunks += 1
        if until_workers_pay and not threads and (spent := time.perf_counter() - began) > _PROCESSES_PAY:
            _pool.note_forgone(spent)

    def _play_on(self, cluster: Cluster, sizer: ChunkSizer) -> Generator[Chunk, None, None]:
        assert self._packed
        fixed = cluster.share(self._packed), self._token, SOFTWARE, None

        def arguments() -> Iterator[tuple[Any, ...]]:
            while sizer.left:
                yield *fixed, *sizer.take(_CLUSTER_CHUNK, cluster.n_threads)

        with contextlib.closing(cluster.results(play_packed, arguments(), _BACKLOG)) as outcomes:
            for outcome in outcomes:
                yield from self._accept(outcome, sizer)

    def _play_wave(self, sizer: ChunkSizer) -> Generator[Chunk, None, None]:
        """One call of joblib. It has no back-pressure, so the wave ends if too many chunks are waiting."""
        processes = not _shares_memory(self._backend)
        task = functools.partial(joblib.delayed(timed), self._runner, halt=self._halt)
        if processes:
            self._packed = self._packed or pack(self._runner)
            # A large plan is sent once, not with each task: joblib maps an array into its processes.
            fixed = np.frombuffer(self._packed, np.uint8), self._token, SOFTWARE, os.getpid()
            task = functools.partial(joblib.delayed(play_packed), *fixed)
        issued = consumed = 0
        failed = False

        def tasks() -> Iterator[Any]:
            nonlocal issued
            while (
                sizer.left
                and not failed
                and not (self._streaming and issued - consumed >= _BACKLOG * self._count)
            ):
                issued += 1
                yield task(*sizer.take(_LOCAL_CHUNK, self._count))

        parallel = joblib.Parallel(self._count, backend=self._backend, batch_size=1, return_as="generator")
        outcomes = None
        try:
            outcomes = parallel(tasks())
            for outcome in outcomes:
                yield from self._accept(outcome, sizer)
                consumed += 1
        except BaseException as error:
            failed = True
            if isinstance(error, KeyboardInterrupt):
                serialization.name_the_workers_lines(error)
            if outcomes is not None:
                if processes:
                    # loky prints a traceback if it is shut down in the instant after it was given a task.
                    time.sleep(0.05)
                # Closing would work too, but joblib then warns of unused results.
                with contextlib.suppress(_Abandoned):
                    outcomes.throw(_Abandoned())
            if processes:
                _pool.note_used(alive=False)
            if isinstance(error, BrokenExecutor):
                raise SimError(
                    "A worker process died, perhaps for lack of memory or in a strategy's own native code. "
                    "Try n_jobs=1 (--jobs 1)."
                ) from error
            raise
        if processes:
            _pool.note_used(alive=True)

    def _accept(self, outcome: Outcome, sizer: ChunkSizer) -> Iterator[Chunk]:
        if isinstance(outcome, Failure):
            if (finished := outcome.error._finished) and finished.n_games:
                yield finished
            outcome.throw(self._runner)
        sizer.note(*outcome)
        self._runner.note(outcome[0])
        if not self._is_timed and outcome[0].n_games >= _GAMES_TO_TIME:
            self._is_timed = True
            self._runner.specialise_if_worthwhile(*outcome, sizer.seconds_left)
        yield outcome[0]


class _Abandoned(Exception):
    """Tells joblib to drop its tasks."""


def _shares_memory(backend: Any) -> bool:
    return bool(getattr(backend, "supports_sharedmem", False))
