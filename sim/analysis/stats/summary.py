"""A run's summary, gathered piece by piece."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from sim.analysis.measures import POSITIVE, feat_rates, measures_of, places, units_of
from sim.analysis.stats.intervals import stake
from sim.analysis.stats.running import RunningUnits
from sim.rules.spec import GameSpec

# Games are tallied this many at a time, so that the temporary arrays stay small.
_SLICE = 50_000


class Tally:
    """The sums behind `Run.summary()`.

    Give `add` the pieces of a run in order. A deal may straddle two pieces. Memory does not grow with the
    run, and all sums are whole numbers, so the summary does not depend on where the run was cut.
    """

    def __init__(self, labels: Sequence[str], duplicate: bool, game: GameSpec) -> None:
        self._labels = list(labels)
        self._duplicate = duplicate
        n = len(self._labels)
        self._columns = {name: [RunningUnits() for _ in labels] for name in ("won", "points", "net_points")}
        self._match_wins = [RunningUnits() for _ in labels]
        self._measures = measures_of(game)
        self._feats = {name: np.zeros(n, dtype=np.int64) for name in feat_rates(game)}
        self._n_games = self._n_matches = self._n_stalemates = self._n_scores = self._squared_points = 0

    def add(self, games: pd.DataFrame, players: pd.DataFrame, matches: pd.DataFrame | None = None) -> None:
        """Count the next piece: some games, their rows of `players`, and the matches that they end."""
        n = len(self._labels)
        for start in range(0, len(games), _SLICE):
            stop = start + _SLICE
            self._add_games(games.iloc[start:stop], players.iloc[start * n : stop * n])
        if matches is not None and len(matches):
            winners, units = places(matches["winner"], self._labels), units_of(matches, n, self._duplicate)
            for code, wins in enumerate(self._match_wins):
                wins.add(winners == code, units)
            self._n_matches += len(matches)

    def summary(self) -> pd.DataFrame:
        """A row for each label, with 95% intervals."""
        scale = stake(self._squared_points, self._n_scores, len(self._labels))
        n_games = self._n_games or math.nan
        rows = []
        for code in range(len(self._labels)):
            wins, points, net_points = (column[code].units() for column in self._columns.values())
            row = {
                "n_games": self._n_games,
                **wins.rate().columns("win_rate"),
                **points.mean(scale, POSITIVE).columns("points"),
                **net_points.mean(scale).columns("net_points"),
                **{name: int(counts[code]) / n_games for name, counts in self._feats.items()},
                "stalemate_rate": self._n_stalemates / n_games,
            }
            if self._n_matches:
                row["n_matches"] = self._n_matches
                row |= self._match_wins[code].units().rate().columns("match_win_rate")
            rows.append(row)
        return pd.DataFrame(rows, index=pd.Index(self._labels, name="strategy"))

    def _add_games(self, games: pd.DataFrame, players: pd.DataFrame) -> None:
        n = len(self._labels)
        units = units_of(games, n, self._duplicate)
        first = int(units[0])
        sizes = np.bincount(units - first)
        cells = places(players["strategy"], self._labels) * len(sizes) + np.repeat(units - first, n)
        for name, column in self._columns.items():
            totals = np.bincount(cells, weights=players[name].to_numpy(), minlength=n * len(sizes))
            for running, row in zip(column, totals.reshape(n, -1), strict=True):
                running.add_totals(first, row, sizes)

        winners = places(games["winner"], self._labels)
        for name, counts in self._feats.items():
            counts += np.bincount(winners[self._measures[name].value(games).to_numpy()], minlength=n)
        self._n_stalemates += int(self._measures["stalemate_rate"].value(games).sum())
        points = games["points"].to_numpy(dtype=np.int64)
        self._squared_points += int(points @ points)
        self._n_scores += int(np.count_nonzero(points))
        self._n_games += len(games)
