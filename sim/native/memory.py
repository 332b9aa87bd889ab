"""Memory that Python and machine code share.

The system charges for each page that is touched for the first time, and that can cost more than playing the
games. Huge pages are usually the cheapest, but a virtual machine may have to fetch them from its host at five
times the price of small ones. So large arrays are paged in by steps, each in the way that was last quicker.
"""

from __future__ import annotations

import ctypes
import math
import sys
import time
from array import array
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

# Linux's advice for memory. Before Linux 5.14 the last is ignored, and pages come as they are touched.
_HUGE_PAGES, _SMALL_PAGES, _POPULATE = 14, 15, 23
_STEP = 1 << 21  # One huge page.
#: The slower way is remembered as a little quicker at each step, so that in time it is tried again.
_FORGETTING = 0.99

_seconds = {_HUGE_PAGES: 0.0, _SMALL_PAGES: 0.0}
_libc = ctypes.CDLL(None) if sys.platform == "linux" else None


class Block:
    """Signed 64-bit words at a fixed address."""

    __slots__ = ("at", "words")

    def __init__(self, content: bytes) -> None:
        store = array("q", content)
        self.at = store.buffer_info()[0]
        # The memoryview keeps the array alive and forbids resizing it.
        self.words = memoryview(store)

    @classmethod
    def zeros(cls, n_words: int) -> Block:
        return cls(bytes(8 * n_words))

    def copy(self) -> Block:
        return Block(self.words.tobytes())

    def write_bytes(self, word: int, content: bytes) -> None:
        self.words.cast("B")[8 * word : 8 * word + len(content)] = content

    def __reduce__(self) -> tuple[Any, ...]:
        return Block, (self.words.tobytes(),)


def address(array: np.ndarray) -> int:
    return int(array.__array_interface__["data"][0])


def empty(n: int, dtype: DTypeLike, used: float = 1.0) -> np.ndarray:
    """An array of any content, with its memory in place. `used` is the share of it that will be written."""
    array = np.empty(n, dtype)
    if array.nbytes >= 2 * _STEP:
        _page_in(array, used)
    return array


def _page_in(array: np.ndarray, used: float) -> None:
    end = (address(array) + array.nbytes) // _STEP * _STEP
    steps = range(-(-address(array) // _STEP) * _STEP, end, _STEP)
    way = None
    for start in steps[: math.ceil(used * len(steps))]:
        quicker, slower = sorted(_seconds, key=_seconds.__getitem__)
        if quicker != way:  # Only then, since this advice holds up other threads that are paging in.
            _advise(start, end - start, way := quicker)
        began = time.thread_time()
        _advise(start, _STEP, _POPULATE)
        _seconds.update({quicker: time.thread_time() - began, slower: _seconds[slower] * _FORGETTING})


def _advise(start: int, size: int, advice: int) -> None:
    if _libc:
        _libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), advice)
