"""Arrays for the engine to fill.

NumPy gives a large array's memory straight back to the system, and pays again for every page of the next,
which can cost more than playing the games. Arrow's allocator reuses it, but would keep it while idle.
"""

from __future__ import annotations

import _thread
import time
import weakref
from typing import Any

import numpy as np
import pyarrow as pa

_LARGE = 1 << 17
#: Freed memory waits this many seconds for the next part or run.
_KEEP_SECONDS = 10.0

_waiting = _thread.allocate_lock()


def address(array: np.ndarray) -> int:
    return int(array.__array_interface__["data"][0])


def empty(n: int, dtype: Any) -> np.ndarray:
    size = n * np.dtype(dtype).itemsize
    if size < _LARGE:
        return np.empty(n, dtype)
    array = np.frombuffer(pa.allocate_buffer(size), dtype)
    weakref.finalize(array, _release_later).atexit = False
    return array


def _release_later() -> None:
    # The collector can call this at any point, so it must take none of the locks of `threading`.
    if _waiting.acquire(blocking=False):
        _thread.start_new_thread(_wait_and_release, ())


def _wait_and_release() -> None:
    time.sleep(_KEEP_SECONDS)
    _waiting.release()
    pa.allocate_buffer(1)  # The allocator ignores a thread that has never used it.
    pa.default_memory_pool().release_unused()
