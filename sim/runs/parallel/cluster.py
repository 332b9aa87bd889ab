"""Plays on a Dask cluster: connects to a scheduler, and hands out tasks through its client."""

import contextlib
import logging
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from typing import Any

import joblib

from sim.errors import InputError, SimError, brief, needs_extra, shown

#: Plans up to this many bytes travel with every task.
_SMALL = 100_000
#: Seconds after which the workers are counted again, so that those that join late get work.
_RECOUNT = 5.0


def is_dask(backend: object) -> bool:
    """Whether a joblib backend stands for a Dask cluster."""
    distributed = sys.modules.get("distributed")
    return distributed is not None and isinstance(getattr(backend, "client", None), distributed.Client)


class Cluster:
    """One run's use of the client behind joblib's Dask backend.

    The backend itself would wait for ever on a task that Dask gave up on, or on a scheduler that is gone.
    """

    def __init__(self, backend: Any) -> None:
        self._client, self._options = backend.client, backend.submit_kwargs
        self._count()
        if not self.n_threads and (patience := backend.wait_for_workers_timeout):
            try:  # A task makes an adaptive cluster start a worker.
                self._client.submit(int, pure=False).result(timeout=patience)
            except TimeoutError:
                address = self._client.scheduler.address
                raise InputError(
                    f"The Dask scheduler at {address} has no workers. Start one: `dask worker {address}`."
                ) from None
            self._count()

    def results(
        self, packed: bytes, task: Callable[..., Any], take: Callable[[int], Any], backlog: int
    ) -> Generator[Any, None, None]:
        """`task` of `packed` and each range that `take` gives for so many threads, in order, until a None.

        At most `backlog` for each thread are under way.
        """
        # Unlike scattered data, a task's result survives its worker.
        shared = packed if len(packed) <= _SMALL else self._client.submit(bytes, packed, pure=False)
        futures: deque[Any] = deque()
        while True:
            while len(futures) < backlog * max(self.n_threads, 1) and (games := take(self.n_threads)):
                futures.append(self._client.submit(task, shared, *games, **self._options | {"pure": False}))
            if not futures:
                return
            if time.monotonic() > self._counted + _RECOUNT:
                self._count()
            try:
                result = futures[0].result(timeout=0.5)
            except TimeoutError:  # A run that has begun waits for workers, however long they are all away.
                continue
            except SimError:
                raise
            except Exception as error:
                self._count()
                raise SimError(f"The cluster could not play some games: {brief(error)}.") from error
            futures.popleft()
            yield result

    def _count(self) -> None:
        with contextlib.suppress(OSError, RuntimeError, CancelledError):
            if self._client.status == "running":
                self.n_threads: int = sum(self._client.nthreads().values())
                self._counted = time.monotonic()
                return
        raise SimError("The connection to the Dask scheduler was lost. Check that it runs.")


@contextlib.contextmanager
def connect(address: str, timeout: float = 4) -> Iterator[None]:
    """Within the block, games are played on the cluster whose scheduler is at `address`."""
    with needs_extra("dask"):
        from distributed import Client
        from distributed.comm import get_address_host_port
    try:
        # Given no address, Dask would start a cluster of its own.
        host, port = get_address_host_port(address.strip())
        readable = bool(host) and 0 < port < 65536
    except (ValueError, TypeError, AttributeError, NotImplementedError):
        readable = False
    if not readable:
        raise InputError(f"{shown(address)} is not a scheduler's address. Write it as tcp://HOST:PORT.")
    try:
        client = Client(address.strip(), timeout=timeout, set_as_default=False)
    except (OSError, TypeError, RuntimeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address}. "
            "Check the address, or start one with `dask scheduler`."
        ) from error
    with contextlib.ExitStack() as undo:
        # Dask logs a traceback for each transfer that Ctrl-C or a lost scheduler cuts off.
        for logger in map(logging.getLogger, ("distributed.client", "tornado.application")):
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        with client, joblib.parallel_config(backend="dask", client=client):
            yield
