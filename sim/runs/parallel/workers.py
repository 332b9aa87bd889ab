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
import time
import warnings
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor
from typing import Any

import joblib
import numpy as np
from joblib.parallel import get_active_backend

from sim.errors import InputError, SimError, SimWarning
from sim.runs import interruption
from sim.runs import preflight as vetting
from sim.runs.chunks import Chunk, Halt
from sim.runs.parallel.chunk_sizing import Pace
from sim.runs.parallel.cluster import Cluster, is_dask
from sim.runs.parallel.serialization import (
    SOFTWARE,
    CannotShip,
    Failure,
    Outcome,
    pack,
    play_packed,
    timed,
    token_of,
)
from sim.runs.plan import Plan
from sim.runs.specialization import fuse_if_worthwhile

# Seconds of work in a chunk: short enough for a lively bar, long enough to hide the cost of a task.
_LOCAL_CHUNK = 0.1
_CLUSTER_CHUNK = 0.5
# Seconds to play before judging, and the seconds of work that must be left for workers to pay.
_THREADS_TRIAL, _THREADS_PAY = 0.002, 0.03
_PROCESSES_TRIAL, _PROCESSES_PAY = 0.05, 0.2
#: New processes first have to import pandas and load the engine.
_PROCESSES_START = 2.5
#: joblib keeps idle processes for 300 seconds.
_PROCESSES_LAST = 290
#: Chunks for each worker that may be under way or waiting for a slow consumer.
_BACKLOG = 6
#: A chunk of this many games shows how fast they are, whatever it cost to set up.
_GAMES_TO_TIME = 500


class _ProcessPool:
    """Whether to use joblib's processes, which cost seconds to start and then serve many runs."""

    def __init__(self) -> None:
        self.last_used = -math.inf
        self._forgone = 0.0

    def pays(self, seconds_left: float) -> bool:
        is_warm = time.monotonic() - self.last_used < _PROCESSES_LAST
        return seconds_left > _PROCESSES_PAY and (is_warm or seconds_left + self._forgone > _PROCESSES_START)

    def note_forgone(self, seconds: float) -> None:
        """Many middling runs, as in a sweep, add up to a reason to start."""
        self._forgone += seconds

    def note_used(self, alive: bool) -> None:
        self.last_used = time.monotonic() if alive else -math.inf
        self._forgone = 0.0


_pool = _ProcessPool()


def local_threads(n_jobs: int) -> int:
    """The number of threads on this machine that `n_jobs` stands for."""
    return n_jobs if n_jobs > 0 else max(_cores() + 1 + n_jobs, 1)


@functools.cache
def _cores() -> int:
    return joblib.cpu_count()


class Workers:
    """The workers of a prepared plan. Making it checks that they can be had; nothing is played yet."""

    def __init__(self, plan: Plan, n_jobs: int) -> None:
        self._plan = plan
        compiled = all(plan.compiled().values())
        self._halt = Halt()
        self._is_timed = False
        self._backend, _ = get_active_backend(prefer="threads" if compiled else "processes")
        self._chosen = n_jobs != 1 and not _shares_memory(get_active_backend(prefer="threads")[0])
        self._cluster = Cluster(self._backend) if self._chosen and is_dask(self._backend) else None
        if n_jobs == -1:
            n_jobs = get_active_backend()[1] or -1
        self._count = local_threads(n_jobs)
        if self._cluster:
            self._count = max(self._cluster.n_threads, 1)
        if self._chosen and not self._cluster and not self._backend.supports_return_generator:
            raise InputError(
                "This joblib backend cannot hand over results as they come. Use 'loky' or 'dask'."
            )
        self._packed = pack(plan) if self._chosen else None
        self._token = token_of(plan)
        self._streaming = False

    def play(self, start: int, stop: int, streaming: bool = False) -> Generator[Chunk, None, None]:
        """The chunks of `start` up to `stop`. With `streaming`, few are ever held for a slow consumer."""
        max_moves = min(max(4_000_000 // self._count, 100_000), 500_000) if streaming else 2_000_000
        pace = Pace(start, stop, max_moves)
        self._streaming = streaming
        try:
            if not self._chosen:
                for chunk in self._play_here(pace, until_workers_pay=self._count > 1):
                    start = chunk.stop
                    yield chunk
            try:
                while pace.left:
                    wave = self._play_on(self._cluster, pace) if self._cluster else self._play_wave(pace)
                    with contextlib.closing(wave):
                        for chunk in wave:
                            start = chunk.stop
                            yield chunk
            except CannotShip as error:
                if self._chosen:
                    raise
                warnings.warn(f"{error} Playing on one core.", SimWarning, stacklevel=2)
                yield from self._play_here(Pace(start, stop, max_moves), until_workers_pay=False)
            vetting.conclude(self._plan)
        finally:
            self._halt.set()

    def _play_here(self, pace: Pace, until_workers_pay: bool) -> Iterator[Chunk]:
        threads = _shares_memory(self._backend)
        trial = _THREADS_TRIAL if threads else _PROCESSES_TRIAL
        began, n_chunks = time.perf_counter(), 0
        while pace.left:
            spent = time.perf_counter() - began
            # The first chunk pays for setting up, so alone it misjudges all but slow games.
            judged = spent > trial and (n_chunks > 1 or spent > _LOCAL_CHUNK)
            pays = pace.seconds_left > _THREADS_PAY if threads else _pool.pays(pace.seconds_left)
            if until_workers_pay and judged and pays and pace.left > 1:
                return
            start, stop = pace.take(trial if until_workers_pay and not judged else _LOCAL_CHUNK)
            yield from self._accept(timed(self._plan, start, stop), pace)
            n_chunks += 1
        if until_workers_pay and not threads and (spent := time.perf_counter() - began) > _PROCESSES_PAY:
            _pool.note_forgone(spent)

    def _play_on(self, cluster: Cluster, pace: Pace) -> Generator[Chunk, None, None]:
        assert self._packed
        fixed = cluster.share(self._packed), self._token, SOFTWARE, None

        def arguments() -> Iterator[tuple[Any, ...]]:
            while pace.left:
                yield *fixed, *pace.take(_CLUSTER_CHUNK, cluster.n_threads)

        with contextlib.closing(cluster.results(play_packed, arguments(), _BACKLOG)) as outcomes:
            for outcome in outcomes:
                yield from self._accept(outcome, pace)

    def _play_wave(self, pace: Pace) -> Generator[Chunk, None, None]:
        """One call of joblib. It has no back-pressure, so the wave ends if too many chunks are waiting."""
        processes = not _shares_memory(self._backend)
        task = functools.partial(joblib.delayed(timed), self._plan, halt=self._halt)
        if processes:
            self._packed = self._packed or pack(self._plan)
            # A large plan is sent once, not with each task: joblib maps an array into its processes.
            fixed = np.frombuffer(self._packed, np.uint8), self._token, SOFTWARE, os.getpid()
            task = functools.partial(joblib.delayed(play_packed), *fixed)
        issued = consumed = 0
        failed = False

        def tasks() -> Iterator[Any]:
            nonlocal issued
            while (
                pace.left
                and not failed
                and not (self._streaming and issued - consumed >= _BACKLOG * self._count)
            ):
                issued += 1
                yield task(*pace.take(_LOCAL_CHUNK, self._count))

        parallel = joblib.Parallel(self._count, backend=self._backend, batch_size=1, return_as="generator")
        outcomes = None
        try:
            outcomes = parallel(tasks())
            for outcome in outcomes:
                yield from self._accept(outcome, pace)
                consumed += 1
        except BaseException as error:
            failed = True
            if isinstance(error, KeyboardInterrupt):
                interruption.name_the_workers_lines(error)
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

    def _accept(self, outcome: Outcome, pace: Pace) -> Iterator[Chunk]:
        if isinstance(outcome, Failure):
            if self._streaming:
                yield from outcome.finished(self._plan)
            outcome.throw(self._plan)
        pace.note(*outcome)
        vetting.note(self._plan, outcome[0])
        if not self._is_timed and outcome[0].n_games >= _GAMES_TO_TIME:
            self._is_timed = True
            fuse_if_worthwhile(self._plan, *outcome, pace.seconds_left)
        yield outcome[0]


class _Abandoned(Exception):
    """Tells joblib to drop its tasks."""


def _shares_memory(backend: Any) -> bool:
    return bool(getattr(backend, "supports_sharedmem", False))
