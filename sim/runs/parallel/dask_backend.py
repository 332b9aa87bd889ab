"""joblib's Dask backend, made fit for runs that must end or say why. Importing this imports Dask."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Any

from joblib._dask import DaskDistributedBackend

from sim.errors import InputError, SimError

#: Plans up to this many bytes travel with every task.
_SMALL = 100_000


class ClusterBackend(DaskDistributedBackend):
    """One run's use of a Dask client."""

    @classmethod
    def like(cls, backend: DaskDistributedBackend) -> ClusterBackend:
        """A backend with the client and options of the user's."""
        timeout = backend.wait_for_workers_timeout
        return cls(client=backend.client, wait_for_workers_timeout=timeout, **backend.submit_kwargs)

    def effective_n_jobs(self, n_jobs: int) -> int:
        if self.client.status != "running":
            raise _lost()
        try:
            count = super().effective_n_jobs(n_jobs)
        except TimeoutError:
            address = self.client.scheduler.address
            raise InputError(
                f"The Dask scheduler at {address} has no workers. Start some with `dask worker {address}`."
            ) from None
        except OSError:
            raise _lost() from None
        # Once a run has begun it waits for workers, however long they are all away.
        self.wait_for_workers_timeout = 0
        # Given one worker, joblib would skip the cluster and play here.
        return max(count, 2)

    def share(self, packed: bytes) -> Any:
        """What a task carries to get `packed`. Unlike scattered data, a task's result survives its worker."""
        return packed if len(packed) <= _SMALL else self.client.submit(bytes, packed, pure=False)

    def start_call(self) -> None:
        super().start_call()
        self._ended = threading.Event()
        self._waiting: dict[Future[Any], Callable[[Any], None]] = {}
        threading.Thread(target=self._watch, args=(self._ended,), daemon=True).start()

    def stop_call(self) -> None:
        self._ended.set()
        super().stop_call()

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Future[Any]:
        def report(future: Future[Any]) -> None:
            # joblib never hears of a task that Dask gave up on, and would wait for it for ever.
            if error := future.exception():
                reason = " ".join(str(error).split())
                callback(SimError(f"The cluster could not play some games: {type(error).__name__}: {reason}"))

        future: Future[Any] = super().submit(func, callback)
        self._waiting[future] = callback
        future.add_done_callback(self._waiting.pop)
        future.add_done_callback(report)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        if isinstance(out, CancelledError):
            raise _lost()
        return super().retrieve_result_callback(out)

    def _watch(self, ended: threading.Event) -> None:
        """Nor does joblib hear of a task that was being sent or fetched when the scheduler went."""
        while not ended.wait(0.5):
            if self.client.status != "running":
                for callback in list(self._waiting.values())[:1]:
                    callback(_lost())


def _lost() -> SimError:
    return SimError("The connection to the Dask scheduler was lost. Check that it runs, and start again.")
