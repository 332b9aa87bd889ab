"""The one table of what can be measured in a run, and `Measures`, which measures it in constant memory."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.analysis.stats.intervals import UNBOUNDED, stake
from sim.analysis.stats.sums import SHARE, Floats, Sums, added
from sim.rules.rules import game_of
from sim.rules.spec import GameSpec

if TYPE_CHECKING:
    from sim.runs.run import Run

POSITIVE = (0.0, math.inf)

_Integers = NDArray[np.int64]
_OfRows = Callable[[pd.DataFrame], pd.Series]

# A longer run's deals share this many batches, which are as independent of each other as the deals.
_BATCHES = 1 << 16
_COLUMNS = {
    "games": ["winner", "winner_seat", "outcome", "points", "turns"],
    "players": ["strategy", "net_points"],
    "matches": ["winner"],
}


class Measure(NamedTuple):
    """The mean of `value` over the rows of a table, or over those `among` them. A share has no `unit`.

    A strategy's or a seat's part of it counts the value only where that one won.
    """

    words: str
    unit: str
    value: _OfRows
    among: _OfRows | None = None
    table: str = "games"


@functools.cache
def measures_of(game: GameSpec) -> dict[str, Measure]:
    """Every measure of this game, by the name of its column."""

    def column(name: str) -> _OfRows:
        return lambda rows: rows[name]

    def ends_in(*outcomes: str) -> _OfRows:
        return lambda games: games["outcome"].isin(outcomes)

    def has_winner(rows: pd.DataFrame) -> pd.Series:
        return rows["winner"].notna()

    points, turns = column("points"), column("turns")
    ways_out = [outcome for outcome in game.outcomes if outcome not in game.stalemates]
    before_limit = [outcome for outcome in game.outcomes if outcome != "turn_limit"]
    return {
        "win_rate": Measure("win rate", "", has_winner),
        "win_share": Measure("share of the wins", "", has_winner, has_winner),
        "match_win_rate": Measure("match win rate", "", has_winner, table="matches"),
        "points": Measure("points a game", "points", points),
        "net_points": Measure("net points", "points", column("net_points"), table="players"),
        "winner_points": Measure("winner's score", "points", points, has_winner),
        # These two leave out stalemates, of which one may be as long as fifty other games.
        "score": Measure("score", "points", points, ends_in(*ways_out)),
        "turns": Measure("game length", "turns", turns, ends_in(*ways_out)),
        "turns_before_limit": Measure("game length", "turns", turns, ends_in(*before_limit)),
        "stalemate_rate": Measure("stalemate rate", "", ends_in(*game.stalemates)),
        **{f"{way}_rate": Measure(f"{way} rate", "", ends_in(way)) for way in game.outcomes},
        **{f"{way}_score": Measure(f"{way} score", "points", points, ends_in(way)) for way in ways_out},
    }


def feat_rates(game: GameSpec) -> list[str]:
    """The rates that every table reports: ["rummy_rate"], or those of gins, knocks and undercuts."""
    return [f"{feat}_rate" for feat in game.feats]


class Measures:
    """The measures of one run, by name. Each is read from the run's parts when it is asked for."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.game = game_of(run.rules)
        self.labels = list(run.labels)
        self.n_games = run.n_games

    def whole(self, name: str) -> Sums:
        """A measure of the game as a whole."""
        return self._split(name, 1, lambda rows: np.zeros(len(rows), dtype=np.int64))[0]

    def by_strategy(self, name: str) -> dict[str, Sums]:
        owner = "strategy" if measures_of(self.game)[name].table == "players" else "winner"
        parts = self._split(name, len(self.labels), lambda rows: places(rows[owner], self.labels))
        return dict(zip(self.labels, parts, strict=True))

    def by_seat(self, name: str) -> list[Sums]:
        return self._split(
            name, len(self.labels), lambda rows: rows["winner_seat"].to_numpy("i8", na_value=-1)
        )

    @functools.cached_property
    def scores(self) -> dict[str, Floats]:
        """For each label, how many of its wins scored 0, 1, 2... points."""
        counts = dict.fromkeys(self.labels, np.zeros(0))
        for games, _ in pieces(self._run, "games", ["winner", "points"]):
            winners, points = places(games["winner"], self.labels), games["points"].to_numpy()
            for place, label in enumerate(self.labels):
                counts[label] = added(counts[label], np.bincount(points[winners == place]))
        return counts

    @functools.cached_property
    def stake(self) -> float:
        """What a win is typically worth: the scale for intervals of points."""
        counts = added(*self.scores.values())
        return stake(float(counts @ np.arange(len(counts)) ** 2), int(counts[1:].sum()), len(self.labels))

    def seat_table(self) -> pd.DataFrame:
        """Each seat's share of the wins."""
        rows = [
            {"n_decided": one.n, **one.estimate().columns("win_share")} for one in self.by_seat("win_share")
        ]
        return pd.DataFrame(rows).rename_axis("seat")

    def ending_table(self) -> pd.DataFrame:
        """The share of the games that each outcome ends."""
        rows = {name: self.whole(f"{name}_rate").estimate().columns("rate") for name in self.game.outcomes}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("outcome")

    def _split(self, name: str, n_parts: int, part_of: Callable[[pd.DataFrame], _Integers]) -> list[Sums]:
        """The measure in `n_parts` parts. `part_of` gives each row's, or -1 for none."""
        measure = measures_of(self.game)[name]
        totals, sizes, squares = [np.zeros(0)] * n_parts, np.zeros(0), 0.0
        for rows, units in pieces(self._run, measure.table, _COLUMNS[measure.table]):
            counted = np.ones(len(rows)) if measure.among is None else measure.among(rows).to_numpy(float)
            values = measure.value(rows).to_numpy(float) * counted
            n_units = int(units.max()) + 1
            cells = np.bincount((part_of(rows) + 1) * n_units + units, values, (n_parts + 1) * n_units)
            totals = list(map(added, totals, cells.reshape(-1, n_units)[1:]))
            sizes, squares = added(sizes, np.bincount(units, counted)), squares + float(values @ values)
        scale, bounds = 1.0, SHARE
        if measure.table == "players":  # A row for each seat.
            sizes, scale, bounds = sizes / len(self.labels), self.stake, UNBOUNDED
        elif measure.unit == "points":
            scale, bounds = self.stake, POSITIVE
        elif measure.unit:
            n = max(sizes.sum(), 1)
            mean = added(*totals).sum() / n
            scale, bounds = math.sqrt(max(squares / n - mean**2, 0)) or mean, (0.0, self._run.rules.max_turns)
        return [Sums(part, sizes, scale, bounds) for part in totals]


def units_of(rows: pd.DataFrame, n_players: int, duplicate: bool) -> _Integers:
    """The independent unit that each row belongs to: its deal, or its group of duplicate matches."""
    if "match" in rows:
        return rows["match"].to_numpy(dtype=np.int64) // (n_players if duplicate else 1)
    return rows["deal"].to_numpy(dtype=np.int64)


def pieces(
    run: Run, table: str, columns: list[str], batches: int = _BATCHES
) -> Iterator[tuple[pd.DataFrame, _Integers]]:
    """The parts of a table, each with the batch of units that its rows belong to."""
    for part in run.parts(table, columns=["deal" if run.match_rules is None else "match", *columns]):
        if len(part):
            yield part, units_of(part, run.n_players, run.duplicate) % batches


def places(column: pd.Series, labels: Sequence[str]) -> _Integers:
    """Each row's place among `labels`, or -1 where it is missing."""
    values = column.astype("category").cat
    return np.array([*map(labels.index, values.categories), -1], dtype=np.int64)[values.codes.to_numpy()]
