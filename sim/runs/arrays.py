"""Arrays for the engine to fill.

The system charges for each page that is touched for the first time, and on a virtual machine that can cost
more than playing the games. So the memory of a large array is kept a few seconds for the next part or run.
"""

from __future__ import annotations

import _thread
import contextlib
import time
import weakref
from collections import defaultdict
from typing import Any

import numpy as np

# Smaller arrays are cheap anyway, and larger ones are too much to keep from the rest of the machine.
_SMALLEST, _LARGEST = 1 << 17, 1 << 29
_KEEP_SECONDS = 10.0

# Unused memory, by size. The collector can add to it at any point, so it is changed only by atomic steps.
_spare: defaultdict[int, list[np.ndarray]] = defaultdict(list)
_waiting = _thread.allocate_lock()
_last_kept = 0.0


def address(array: np.ndarray) -> int:
    return int(array.__array_interface__["data"][0])


def empty(n: int, dtype: Any) -> np.ndarray:
    size = n * np.dtype(dtype).itemsize
    if not _SMALLEST <= size <= _LARGEST:
        return np.empty(n, dtype)
    step = 1 << size.bit_length() - 3  # Four sizes to a doubling, so that similar arrays can share one.
    size = -(-size // step) * step
    try:
        memory = _spare[size].pop()
    except IndexError:
        release(size)  # Or spares of the wrong sizes would pile up.
        memory = np.empty(size, np.uint8)
    # Through a memoryview, so that every view of the array keeps the array itself alive.
    array = np.frombuffer(memory.data, dtype, n)
    weakref.finalize(array, _keep, memory).atexit = False
    return array


def release(size: float = float("inf")) -> None:
    """Gives back to the system at least `size` bytes of spare memory, or all of it."""
    for spares in list(_spare.values()):
        with contextlib.suppress(IndexError):
            while size > 0:
                size -= spares.pop().nbytes


def _keep(memory: np.ndarray) -> None:
    global _last_kept
    _last_kept = time.monotonic()
    _spare[memory.nbytes].append(memory)
    if _waiting.acquire(blocking=False):
        _thread.start_new_thread(_release_later, ())  # `threading` takes locks that may be held just now.


def _release_later() -> None:
    while (left := _last_kept + _KEEP_SECONDS - time.monotonic()) > 0:
        time.sleep(left)
    _waiting.release()
    release()
