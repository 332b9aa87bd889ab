"""Gathers the units of one column over the pieces of a run, in constant memory."""

from __future__ import annotations

from collections import Counter

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sim.analysis.stats.intervals import Units


class RunningUnits:
    """Counts how many units had each total and size. Values are whole numbers, and units come in order.

    >>> wins = RunningUnits()
    >>> wins.add([True, False, True], units=[0, 0, 1])
    >>> wins.add([True], units=[1])
    >>> wins.units().rate().value
    0.75
    """

    def __init__(self) -> None:
        self._closed: Counter[tuple[int, int]] = Counter()
        # The last unit stays open, since the next piece may continue it.
        self._last = self._last_total = self._last_size = 0

    def add(self, values: ArrayLike, units: ArrayLike) -> None:
        """Count the next `values`; `units` gives the unit of each."""
        ids = np.asarray(units, dtype=np.int64)
        if len(ids):
            first = int(ids[0])
            totals = np.bincount(ids - first, weights=np.asarray(values, dtype=np.float64))
            self.add_totals(first, totals, np.bincount(ids - first))

    def add_totals(self, first: int, totals: NDArray[np.number], sizes: NDArray[np.integer]) -> None:
        """Count units `first`, `first + 1` and so on. One of size 0 is left out."""
        sums, lengths = totals.astype(np.int64), sizes.astype(np.int64)
        if first == self._last:
            sums[0] += self._last_total
            lengths[0] += self._last_size
        elif self._last_size:
            self._closed[self._last_total, self._last_size] += 1
        self._last, self._last_total, self._last_size = first + len(sums) - 1, int(sums[-1]), int(lengths[-1])

        base = int(lengths.max()) + 1
        keys, counts = np.unique((sums * base + lengths)[:-1][lengths[:-1] > 0], return_counts=True)
        for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
            self._closed[divmod(key, base)] += count

    def units(self) -> Units:
        """Everything so far, ready for `.mean(scale)` or `.rate()`."""
        counter = self._closed.copy()
        if self._last_size:
            counter[self._last_total, self._last_size] += 1
        rows = np.array([(*key, count) for key, count in sorted(counter.items())], dtype=np.float64)
        return Units(*rows.reshape(-1, 3).T)
