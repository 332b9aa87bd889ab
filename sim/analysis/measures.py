"""The sums behind the charts and the report, gathered from a run's parts in constant memory."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sim.analysis.stats.intervals import UNBOUNDED, Estimate, Units, mean_interval, stake

if TYPE_CHECKING:
    from sim.runs.run import Run

_Floats = NDArray[np.float64]
_Integers = NDArray[np.int64]

# A longer run's deals share this many batches, which are as independent of each other as the deals.
_BATCHES = 1 << 16
_RACE_BATCHES = 1 << 10
_LONGEST_RACE = 200


@dataclasses.dataclass(frozen=True)
class Sums:
    """A ratio, deal by deal: deal `i` had `sizes[i]` observations that summed to `totals[i]`."""

    totals: _Floats
    sizes: _Floats

    @property
    def n(self) -> int:
        return int(self.sizes.sum())

    @property
    def value(self) -> float:
        return float(self.totals.sum()) / self.n if self.n else math.nan

    def rate(self) -> Estimate:
        return self._units().rate()

    def mean(self, scale: float, low: float = -math.inf) -> Estimate:
        return self._units().mean(scale, (low, math.inf))

    def minus(self, other: Sums, scale: float = 1.0) -> Estimate:
        """This ratio less another, paired by deal."""
        return contrast([(1, self), (-1, other)], scale)

    def _pulls(self) -> _Floats:
        """How far each deal moves the ratio, to first order."""
        return (self.totals - self.value * self.sizes) / self.n

    def _units(self) -> Units:
        seen = self.sizes > 0
        return Units(self.totals[seen], self.sizes[seen], np.ones(np.count_nonzero(seen)))


def contrast(terms: Sequence[tuple[int, Sums]], scale: float) -> Estimate:
    """A weighted sum of ratios, paired by deal. `scale` is the size of a surprise in one game."""
    fewest = min(sums.n for _, sums in terms)
    if not fewest:
        return Estimate(math.nan, *UNBOUNDED)
    value = sum(weight * sums.value for weight, sums in terms)
    pulls = added(*(weight * sums._pulls() for weight, sums in terms))
    n = len(pulls)
    return mean_interval(value + pulls * n, np.arange(n), scale=scale * n / fewest)._replace(value=value)


def pooled(parts: Iterable[Sums]) -> Sums:
    """Several sets of games as one. The deals of one number make one unit."""
    parts = list(parts)
    return Sums(added(*(part.totals for part in parts)), added(*(part.sizes for part in parts)))


class Measures:
    """What happened in a run's games. It reads `games`, and `players` only for net points.

    A *finished* game is one in which somebody went out. A *decided* game is one with a winner.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self.labels = list(run.labels)
        n = len(self.labels)
        #: For each label, how many of its wins scored 0, 1, 2... points.
        self.scores = {label: np.zeros(0) for label in self.labels}
        sums: dict[str, _Floats] = {}
        for games, units in _pieces(run, "games", ["outcome", "winner", "winner_seat", "points", "turns"]):
            rummy = (games["outcome"] == "rummy").to_numpy()
            finished = rummy | (games["outcome"] == "out").to_numpy()
            winners = _places(games["winner"], self.labels)
            seats = games["winner_seat"].to_numpy(dtype=np.int64, na_value=-1)
            points = games["points"].to_numpy()
            columns = {
                "games": np.ones(len(games)),
                "finished": finished,
                "rummy": rummy,
                "turns": games["turns"].to_numpy() * finished,
                "score": points * finished,
                "rummy_score": points * rummy,
            }
            for name, values in columns.items():
                sums[name] = added(sums.get(name, ()), np.bincount(units, values))
            for name, keys, weights in (
                ("seat", seats, None),
                ("wins", winners, None),
                ("points", winners, points),
            ):
                for place, totals in enumerate(_by_key(keys, n, units, weights)):
                    sums[f"{name}{place}"] = added(sums.get(f"{name}{place}", ()), totals)
            for place, label in enumerate(self.labels):
                self.scores[label] = added(self.scores[label], np.bincount(points[winners == place]))

        def column(name: str) -> _Floats:
            return sums.get(name, np.zeros(0))

        every, finishes = column("games"), column("finished")
        decided = np.sum([column(f"seat{seat}") for seat in range(n)], axis=0)
        self.n_games = int(every.sum())
        self.turns = Sums(column("turns"), finishes)
        self.score = Sums(column("score"), finishes)
        self.rummy_score = Sums(column("rummy_score"), column("rummy"))
        self.plain_score = Sums(column("score") - column("rummy_score"), finishes - column("rummy"))
        self.rummies = Sums(column("rummy"), every)
        self.stalemates = Sums(every - finishes, every)
        self.seats = [Sums(column(f"seat{seat}"), decided) for seat in range(n)]
        self.wins = {label: Sums(column(f"wins{i}"), every) for i, label in enumerate(self.labels)}
        self.shares = {label: Sums(wins.totals, decided) for label, wins in self.wins.items()}
        self.points = {label: Sums(column(f"points{i}"), every) for i, label in enumerate(self.labels)}

    @functools.cached_property
    def net_points(self) -> dict[str, Sums]:
        totals = {label: np.zeros(0) for label in self.labels}
        for players, units in _pieces(self._run, "players", ["strategy", "net_points"]):
            places = _places(players["strategy"], self.labels)
            rows = _by_key(places, len(self.labels), units, players["net_points"].to_numpy())
            totals = {label: added(totals[label], row) for label, row in zip(totals, rows, strict=True)}
        return {label: Sums(row, self.stalemates.sizes) for label, row in totals.items()}

    @property
    def stake(self) -> float:
        """What a win is typically worth: the scale for intervals of points."""
        counts = added(*self.scores.values())
        return stake(float(counts @ np.arange(len(counts)) ** 2), int(counts[1:].sum()), len(self.labels))

    @property
    def length(self) -> float:
        """How long a game typically is: the scale for intervals of turns."""
        return self.turns.value if self.turns.n else 1.0

    def seat_table(self) -> pd.DataFrame:
        """Each seat's share of the decided games."""
        rows = [{"n_decided": sums.n, **sums.rate().columns("win_share")} for sums in self.seats]
        return pd.DataFrame(rows).rename_axis("seat")


def match_wins(run: Run) -> dict[str, Sums]:
    """Each label's share of the matches."""
    labels = list(run.labels)
    sizes, totals = np.zeros(0), [np.zeros(0)] * len(labels)
    for matches, units in _pieces(run, "matches", ["winner"]):
        sizes = added(sizes, np.bincount(units))
        totals = list(
            map(added, totals, _by_key(_places(matches["winner"], labels), len(labels), units, None))
        )
    return {label: Sums(wins, sizes) for label, wins in zip(labels, totals, strict=True)}


def mean_race(run: Run) -> pd.DataFrame:
    """Each label's mean score after 0, 1, 2... games of a match. A match that is over keeps its last score.

    It stops when 19 matches in 20 are over.
    """
    labels = list(run.labels)
    lengths, sizes = np.zeros(1), np.zeros(0)
    for matches, units in _pieces(run, "matches", ["n_games"], _RACE_BATCHES):
        lengths = added(lengths, np.bincount(matches["n_games"]))
        sizes = added(sizes, np.bincount(units))
    steps = min(quantile(lengths, 0.95), _LONGEST_RACE)
    totals = np.zeros((len(labels), steps + 1, len(sizes)))
    open_match, played = -1, 0
    for games, units in _pieces(run, "games", ["winner", "points"], _RACE_BATCHES):
        match = games["match"].to_numpy()
        step = np.arange(1, len(match) + 1) - np.searchsorted(match, match) + played * (match == open_match)
        open_match, played = match[-1], step[-1]
        winners = _places(games["winner"], labels)
        shown = (winners >= 0) & (step <= steps)
        np.add.at(totals, (winners[shown], step[shown], units[shown]), games["points"].to_numpy()[shown])
    scale = Measures(run).stake
    rows = [
        {"strategy": label, "games": step}
        | (Sums(scores, sizes).mean(scale, low=0.0) if step else Estimate(0.0, 0.0, 0.0)).columns("score")
        for label, running in zip(labels, totals.cumsum(axis=1), strict=True)
        for step, scores in enumerate(running)
    ]
    return pd.DataFrame(rows)


def one_race(run: Run, match: int) -> pd.DataFrame:
    """Each label's score after 0, 1, 2... games of one match."""
    pieces = []
    for games, _ in _pieces(run, "games", ["winner", "points"]):
        if games["match"].iloc[0] > match:
            break
        pieces.append(games[games["match"] == match])
    games = pd.concat(pieces)
    rows = [
        {"strategy": label, "games": step, "score": score}
        for label in run.labels
        for step, score in enumerate([0, *games["points"].where(games["winner"] == label, 0).cumsum()])
    ]
    return pd.DataFrame(rows)


def quantile(counts: _Floats, share: float) -> int:
    """The least value that `share` of the observations do not exceed, from how often each occurred."""
    return int(np.searchsorted(np.cumsum(counts), share * counts.sum()))


def added(*arrays: ArrayLike) -> _Floats:
    """The sum of some arrays, the shorter ones filled up with zeros."""
    total = np.zeros(max(map(np.size, arrays), default=0))
    for array in arrays:
        total[: np.size(array)] += np.asarray(array, dtype=float)
    return total


def _pieces(
    run: Run, table: str, columns: list[str], batches: int = _BATCHES
) -> Iterator[tuple[pd.DataFrame, _Integers]]:
    """The parts of a table, each with the independent unit that its rows belong to."""
    in_matches = run.match_rules is not None
    key = "match" if in_matches else "deal"
    per_unit = run.n_players if in_matches and run.duplicate else 1
    for part in run.parts(table, columns=[key, *columns]):
        if len(part):
            yield part, part[key].to_numpy(dtype=np.int64) // per_unit % batches


def _places(column: pd.Series, labels: list[str]) -> _Integers:
    """Each row's place among `labels`, or -1 where it is missing."""
    return column.cat.set_categories(labels).cat.codes.to_numpy().astype(np.int64)


def _by_key(keys: _Integers, n_keys: int, units: _Integers, weights: NDArray | None) -> _Floats:
    """A row of totals by unit for each key from 0. Rows with the key -1 are left out."""
    n_units = int(units.max()) + 1
    totals = np.bincount((keys + 1) * n_units + units, weights, minlength=(n_keys + 1) * n_units)
    return totals.reshape(n_keys + 1, n_units)[1:].astype(float)
