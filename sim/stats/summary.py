"""A run's summary, gathered piece by piece."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.stats.intervals import Units, stake

_Integers = NDArray[np.int64]

# Games are tallied this many at a time, so that the temporary arrays stay small.
_SLICE = 50_000


class Tally:
    """The sums behind `Run.summary()`.

    Give `add` the pieces of a run in order. A deal may straddle two pieces. Memory does not grow with the
    run, and all sums are whole numbers, so the summary does not depend on where the run was cut.
    """

    def __init__(self, labels: Sequence[str], duplicate: bool) -> None:
        self._labels = list(labels)
        self._duplicate = duplicate
        n = len(self._labels)
        self._wins, self._points, self._net_points = _Frequencies(n), _Frequencies(n), _Frequencies(n)
        self._match_wins = _Frequencies(n)
        self._rummies = np.zeros(n, dtype=np.int64)
        self._n_games = self._n_matches = self._n_stalemates = self._n_scores = self._squared_points = 0

    def add(self, games: pd.DataFrame, players: pd.DataFrame, matches: pd.DataFrame | None = None) -> None:
        """Count the next piece: some games, their rows of `players`, and the matches that they end."""
        n = len(self._labels)
        for start in range(0, len(games), _SLICE):
            stop = start + _SLICE
            self._add_games(games.iloc[start:stop], players.iloc[start * n : stop * n])
        if matches is not None and len(matches):
            first, units = _from_zero(self._match_units(matches))
            winners = self._codes(matches["winner"])
            won = winners >= 0
            sizes = np.bincount(units)
            wins = np.bincount(winners[won] * len(sizes) + units[won], minlength=n * len(sizes))
            self._match_wins.add(first, sizes, wins)
            self._n_matches += len(matches)

    def summary(self) -> pd.DataFrame:
        """A row for each label, with 95% intervals."""
        scale = stake(self._squared_points, self._n_scores, len(self._labels))
        n_games = self._n_games or math.nan
        rows = []
        for code in range(len(self._labels)):
            row = {
                "n_games": self._n_games,
                **self._wins.units(code).rate().columns("win_rate"),
                **self._points.units(code).mean(scale, (0.0, math.inf)).columns("points"),
                **self._net_points.units(code).mean(scale).columns("net_points"),
                "rummy_rate": int(self._rummies[code]) / n_games,
                "stalemate_rate": self._n_stalemates / n_games,
            }
            if self._n_matches:
                row["n_matches"] = self._n_matches
                row |= self._match_wins.units(code).rate().columns("match_win_rate")
            rows.append(row)
        return pd.DataFrame(rows, index=pd.Index(self._labels, name="strategy"))

    def _add_games(self, games: pd.DataFrame, players: pd.DataFrame) -> None:
        n = len(self._labels)
        first, units = _from_zero(self._match_units(games) if "match" in games else _integers(games["deal"]))
        sizes = np.bincount(units)
        cells = self._codes(players["strategy"]) * len(sizes) + np.repeat(units, n)
        for table, column in (self._wins, "won"), (self._points, "points"), (self._net_points, "net_points"):
            totals = np.bincount(cells, weights=players[column].to_numpy(), minlength=n * len(sizes))
            table.add(first, sizes, totals.astype(np.int64))

        rummy = (games["outcome"] == "rummy").to_numpy()
        self._rummies += np.bincount(self._codes(games["winner"])[rummy], minlength=n)
        self._n_stalemates += len(games) - int(rummy.sum()) - int((games["outcome"] == "out").sum())
        points = _integers(games["points"])
        self._squared_points += int(points @ points)
        self._n_scores += int(np.count_nonzero(points))
        self._n_games += len(games)

    def _match_units(self, table: pd.DataFrame) -> _Integers:
        return _integers(table["match"]) // (len(self._labels) if self._duplicate else 1)

    def _codes(self, column: pd.Series) -> _Integers:
        """Each row's place among the labels, or -1 where it is missing."""
        values = column.astype("category").cat
        places = [self._labels.index(label) for label in values.categories]
        return np.array([*places, -1], dtype=np.int64)[values.codes.to_numpy()]


class _Frequencies:
    """For each label, how many units had each size and total. The last unit stays open for more games."""

    def __init__(self, n_labels: int) -> None:
        self._closed: list[Counter[tuple[int, int]]] = [Counter() for _ in range(n_labels)]
        self._open_unit = -1
        self._open_size = 0
        self._open_totals = np.zeros(n_labels, dtype=np.int64)

    def add(self, first: int, sizes: _Integers, totals: _Integers) -> None:
        """Count the units from `first` on; `totals` holds all units of one label, then those of the next."""
        sizes, totals = sizes.copy(), totals.reshape(len(self._closed), -1).copy()
        if first == self._open_unit:
            sizes[0] += self._open_size
            totals[:, 0] += self._open_totals
        elif self._open_size:
            for counter, total in zip(self._closed, self._open_totals.tolist(), strict=True):
                counter[total, self._open_size] += 1
        self._open_unit = first + len(sizes) - 1
        self._open_size, self._open_totals = int(sizes[-1]), totals[:, -1].copy()

        base = int(sizes.max()) + 1
        for counter, row in zip(self._closed, totals, strict=True):
            keys, counts = np.unique((row * base + sizes)[:-1][sizes[:-1] > 0], return_counts=True)
            for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
                counter[divmod(key, base)] += count

    def units(self, code: int) -> Units:
        counter = self._closed[code].copy()
        if self._open_size:
            counter[int(self._open_totals[code]), self._open_size] += 1
        rows = np.array([(*key, count) for key, count in sorted(counter.items())], dtype=np.float64)
        return Units(*rows.reshape(-1, 3).T)


def _integers(column: pd.Series) -> _Integers:
    return column.to_numpy(dtype=np.int64)


def _from_zero(units: _Integers) -> tuple[int, _Integers]:
    return int(units[0]), units - units[0]
