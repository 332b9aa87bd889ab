"""The metrics of a run: the one table of what can be measured, and `Measures`, which measures it.

A run is read part by part, so memory does not grow with its length.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.analysis.result import figures
from sim.analysis.stats.intervals import (
    ALPHA,
    POSITIVE,
    SHARE,
    UNBOUNDED,
    Estimate,
    Floats,
    Sums,
    added,
    columns_of,
    contrast,
    quantile,
    stake_of,
    together,
)
from sim.errors import InputError, shown, suggestion
from sim.rules.options import plain_word
from sim.rules.rules import game_of
from sim.rules.spec import GameSpec
from sim.runs.run import Run

_Integers = NDArray[np.int64]
_OfRows = Callable[[pd.DataFrame], pd.Series]
_POINTS, _NET_POINTS, _TURNS = map(itemgetter, ["points", "net_points", "turns"])

# A longer run's deals share this many batches, which are as independent of each other as the deals.
_BATCHES, _RACE_BATCHES = 1 << 16, 1 << 10
_LONGEST_RACE = 200
# Rows are added up about this many at a time, so that the temporary arrays stay small.
_SLICE = 100_000
#: The columns that metrics read. The first names the strategy that a row counts for.
_COLUMNS = {
    "games": ["winner", "winner_seat", "outcome", "points", "turns"],
    "players": ["strategy", "points", "net_points"],
    "matches": ["winner"],
}


class Metric(NamedTuple):
    """The mean of `value` over the rows of a table, or over those `among` them. A share has no `unit`.

    A strategy's or a seat's part of it counts the value only where that one won.
    """

    name: str
    words: str
    unit: str
    value: _OfRows
    among: _OfRows | None = None
    table: str = "games"

    @property
    def factor(self) -> int:
        """What turns a difference in this metric into `gap_unit`."""
        return 1 if self.unit else 100

    @property
    def gap_unit(self) -> str:
        return f"{self.unit} a game" if self.unit else "percentage points"

    @property
    def loss_unit(self) -> str:
        """The unit of a difference within one game."""
        return self.unit or f"percentage points of {self.words}"

    def gap(self, estimate: Estimate, sign: str = "") -> str:
        value, low, high = figures(estimate, self.factor, sign)
        return f"{value} {self.gap_unit} (95% interval {low} to {high})"

    def by_game(self, run: Run, label: str) -> Floats:
        """What each game, or each match, of a run in memory adds to one strategy's part."""
        rows = run.read(self.table, columns=_COLUMNS[self.table])
        values, is_own = self.value(rows).to_numpy(), (rows[_COLUMNS[self.table][0]] == label).to_numpy()
        return (values[is_own] if self.table == "players" else values * is_own).astype(float)


def _ends_in(*outcomes: str) -> _OfRows:
    return lambda games: games["outcome"].isin(outcomes)


def _has_winner(rows: pd.DataFrame) -> pd.Series:
    return rows["winner"].notna()


#: The metrics of strength, which `metric=` chooses from.
METRICS = {
    "match_win_rate": Metric("match_win_rate", "match win rate", "", _has_winner, table="matches"),
    "win_rate": Metric("win_rate", "win rate", "", _has_winner),
    "net_points": Metric("net_points", "net points", "points", _NET_POINTS, table="players"),
}


@functools.cache
def metrics_of(game: GameSpec) -> dict[str, Metric]:
    """Every metric of this game, by the name of its column."""
    ways_out = [outcome for outcome in game.outcomes if outcome not in game.stalemates]
    before_limit = [outcome for outcome in game.outcomes if outcome != "turn_limit"]
    others = [
        Metric("win_share", "share of the wins", "", _has_winner, _has_winner),
        Metric("points", "points a game", "points", _POINTS, table="players" if game.all_score else "games"),
        Metric("winner_points", "winner's score", "points", _POINTS, _has_winner),
        # These two leave out stalemates, of which one may be as long as fifty other games.
        Metric("score", "score", "points", _POINTS, _ends_in(*ways_out)),
        Metric("turns", "game length", "turns", _TURNS, _ends_in(*ways_out)),
        Metric("turns_before_limit", "game length", "turns", _TURNS, _ends_in(*before_limit)),
        Metric("stalemate_rate", "stalemate rate", "", _ends_in(*game.stalemates)),
    ]
    for way in game.outcomes:
        words = f"share of games that end by {by}" if (by := game.endings[way].by) else f"{way} rate"
        others.append(Metric(f"{way}_rate", words, "", _ends_in(way)))
    others += [Metric(f"{way}_score", f"{way} score", "points", _POINTS, _ends_in(way)) for way in ways_out]
    return METRICS | {metric.name: metric for metric in others}


def as_metric(name: object) -> Metric:
    """What a `metric=` argument means."""
    key = plain_word(str(name))
    if key not in METRICS:
        *some, last = map(repr, METRICS)
        hint = suggestion(key, METRICS)
        raise InputError(f"metric must be {', '.join(some)} or {last}, not {shown(name)}.{hint}")
    return METRICS[key]


def measured(name: str, names: Collection[str]) -> Metric:
    """What the `metric=` of a chart means, if the result has it among `names`."""
    metric = as_metric(name)
    if metric.name not in names:
        raise InputError(f"This result is of single games, so it has no {metric.words}. Give it a target=.")
    return metric


def win_kind_rates(game: GameSpec) -> list[str]:
    """The rates that every table reports: ["rummy_rate"], or those of gins, knocks and undercuts."""
    return [f"{kind}_rate" for kind in game.win_kinds]


class Measures:
    """The metrics of one run, by name. Each is read from the run's parts when it is asked for."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.game = game_of(run.rules)
        self.labels = list(run.labels)
        self.n_games = run.n_games

    def whole(self, name: str) -> Sums:
        """A metric of the game as a whole."""
        return together(self._sums(name)[name])

    def by_strategy(self, name: str) -> dict[str, Sums]:
        return dict(zip(self.labels, self._sums(name)[name][:-1], strict=True))

    def by_seat(self, name: str) -> list[Sums]:
        return self._sums(name, by_seat=True)[name][:-1]

    @functools.cached_property
    def scores(self) -> pd.DataFrame:
        """A column for each label: how many of its wins had each score. The scores, rising, are the index."""
        pieces = _pieces(self._run, "games", ["winner", "points"])
        wins = pd.concat([games.groupby(["points", "winner"], observed=True).size() for games, _ in pieces])
        table = wins.groupby(level=["points", "winner"], observed=True).sum().unstack(fill_value=0)
        return table.rename(columns=str).reindex(columns=self.labels, fill_value=0).sort_index()

    @functools.cached_property
    def _stake(self) -> float:
        """What a win is typically worth: the scale for intervals of points."""
        pieces = _pieces(self._run, "games", ["points"])
        counts = added(*(np.bincount(games["points"].to_numpy().clip(0)) for games, _ in pieces))
        return stake_of(np.arange(len(counts)), len(self.labels), counts)

    def seat_table(self) -> pd.DataFrame:
        """Each seat's share of the wins."""
        rows = [{"n_decided": one.n} | columns_of({"win_share": one}) for one in self.by_seat("win_share")]
        return pd.DataFrame(rows).rename_axis("seat")

    def ending_table(self) -> pd.DataFrame:
        """The share of the games that each outcome ends."""
        rows = {name: self.whole(f"{name}_rate").estimate().columns("rate") for name in self.game.outcomes}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("outcome")

    def summary(self) -> pd.DataFrame:
        """The table of `Run.summary`, with one pass over each table for all its metrics."""
        estimated, counted = ["win_rate", "points", "net_points"], win_kind_rates(self.game)
        of_matches = ["match_win_rate"] if self._run.match_rules else []
        sums, rows = self._sums(*estimated, *counted, "stalemate_rate", *of_matches), []
        for place in range(len(self.labels)):
            row = {"n_games": self.n_games} | columns_of({name: sums[name][place] for name in estimated})
            row |= {name: sums[name][place].value for name in counted}
            row["stalemate_rate"] = together(sums["stalemate_rate"]).value
            for name in of_matches:
                if (wins := sums[name][place]).n:
                    row |= {"n_matches": wins.n} | wins.estimate().columns(name)
            rows.append(row)
        return pd.DataFrame(rows, index=pd.Index(self.labels, name="strategy"))

    def _sums(self, *names: str, by_seat: bool = False) -> dict[str, list[Sums]]:
        """Each metric by batch: the part of each strategy or seat, and last that of the games nobody won.

        The sums are whole numbers, so they do not depend on where the run was cut into parts.
        """
        metrics, n = [metrics_of(self.game)[name] for name in names], len(self.labels)
        n_batches = min(self.n_games, _BATCHES)
        totals = {name: np.zeros((n + 1, n_batches)) for name in names}
        sizes, squares = {name: np.zeros(n_batches) for name in names}, dict.fromkeys(names, 0.0)
        used, scores, has_points = 0, np.zeros(0), any(metric.unit == "points" for metric in metrics)
        for table in dict.fromkeys(metric.table for metric in metrics):
            for rows, units in _pieces(self._run, table, _COLUMNS[table]):
                if by_seat:
                    owners = rows["winner_seat"].to_numpy("i8", na_value=n)
                else:
                    owners = _places(rows[_COLUMNS[table][0]], self.labels)
                if has_points and table == "games":  # For the stake, which would take a pass of its own.
                    scores = added(scores, np.bincount(rows["points"].to_numpy().clip(0)))
                batches = units % _BATCHES
                cells, used = owners * n_batches + batches, max(used, int(batches.max()) + 1)
                # `players` has a row for each seat.
                all_rows = np.bincount(batches, minlength=n_batches) / (n if table == "players" else 1)
                for metric in (one for one in metrics if one.table == table):
                    values, counted = metric.value(rows).to_numpy(float), all_rows
                    if metric.among:
                        among = metric.among(rows).to_numpy(float)
                        values, counted = values * among, np.bincount(batches, among, n_batches).astype(float)
                    totals[metric.name] += np.bincount(cells, values, (n + 1) * n_batches).reshape(n + 1, -1)
                    sizes[metric.name] += counted
                    squares[metric.name] += float(np.square(values).sum()) if metric.unit == "turns" else 0
        found = {}
        for metric, parts, size in zip(metrics, totals.values(), sizes.values(), strict=True):
            scale, bounds = 1.0, SHARE
            if metric.unit == "points":
                scale = stake_of(np.arange(len(scores)), n, scores) if len(scores) else self._stake
                bounds = UNBOUNDED if metric.name == "net_points" or self.game.all_score else POSITIVE
            elif metric.unit == "turns":
                mean, square = (total / max(size.sum(), 1) for total in (parts.sum(), squares[metric.name]))
                scale, bounds = math.sqrt(max(square - mean**2, 0)) or mean, (0.0, self._run.rules.max_turns)
            found[metric.name] = [Sums(part[:used], size[:used], scale, bounds) for part in parts]
        return found


def units_of(run: Run) -> _Integers:
    """Each game's unit: its deal, or its group of duplicate matches."""
    if not run.match_rules:
        return run.games["deal"].to_numpy(np.int64)
    return run.games["match"].to_numpy(np.int64) // (run.n_players if run.duplicate else 1)


class Scores(dict[str, Sums]):
    """One strategy's METRICS in each unit of a run in memory, to compare with another's on the same deals."""

    @classmethod
    def of(cls, run: Run, label: str) -> Scores:
        stake, scores = stake_of(run.games["points"], run.n_players), cls()
        for name, metric in METRICS.items():
            if metric.table != "matches" or run.match_rules:
                units = run.matches["group"] if metric.table == "matches" else units_of(run)
                scale, bounds = (stake, UNBOUNDED) if metric.unit else (1.0, SHARE)
                scores[name] = Sums.of(metric.by_game(run, label), units, scale, bounds)
        return scores

    def minus(self, other: Scores, metric: str, alpha: float = ALPHA) -> Estimate:
        """The difference between the two, paired by unit."""
        a, b = self[metric], other[metric]
        if not np.array_equal(a.sizes, b.sizes):  # Their matches differ in length.
            return contrast([(1, a), (-1, b)], alpha)
        scale, bounds = (1.0, (-1.0, 1.0)) if a.bounds == SHARE else (math.hypot(a.scale, b.scale), UNBOUNDED)
        return Sums(a.totals - b.totals, a.sizes, scale, bounds).estimate(alpha)

    def gains(self, other: Scores) -> dict[str, Estimate]:
        """That difference in each metric."""
        return {name: self.minus(other, name) for name in self}


def mean_race(run: Run) -> pd.DataFrame:
    """Each label's mean score after 0, 1, 2... games of a match. A match that is over keeps its last score.

    It stops when 19 matches in 20 are over.
    """
    labels = list(run.labels)
    lengths, sizes = np.zeros(1), np.zeros(0)
    for matches, units in _pieces(run, "matches", ["n_games"]):
        lengths = added(lengths, np.bincount(matches["n_games"]))
        sizes = added(sizes, np.bincount(units % _RACE_BATCHES))
    steps = min(quantile(lengths, 0.95), _LONGEST_RACE)
    totals = np.zeros((len(labels), steps + 1, len(sizes)))
    totals[:, 0] = np.outer(_first_scores(run), sizes)
    for seats, units in _pieces(run, "players", ["strategy", "points"]):
        match, points = seats["match"].to_numpy(), seats["points"].to_numpy()
        number = 1 + (np.arange(len(match)) - np.searchsorted(match, match)) // len(labels)
        counted = (points != 0) & (number <= steps)
        cells = _places(seats["strategy"], labels)[counted], number[counted], units[counted] % _RACE_BATCHES
        np.add.at(totals, cells, points[counted])
    rows, of_a_game = [], Measures(run).whole("winner_points")
    for label, running in zip(labels, totals.cumsum(axis=1), strict=True):
        for step, scores in enumerate(running):
            sums = Sums(scores, sizes, of_a_game.scale, of_a_game.bounds)
            score = sums.estimate() if step else Estimate(*[sums.value] * 3)
            rows.append({"strategy": label, "games": step} | score.columns("score"))
    return pd.DataFrame(rows)


def one_race(run: Run, match: int) -> pd.DataFrame:
    """Each label's score after 0, 1, 2... games of one match."""
    pieces = _pieces(run, "players", ["strategy", "points"])
    seats = next(piece[piece["match"] == match] for piece, _ in pieces if piece["match"].iloc[-1] >= match)
    rows = [
        {"strategy": label, "games": step, "score": score}
        for label, first in zip(run.labels, _first_scores(run), strict=True)
        for step, score in enumerate(np.cumsum([first, *seats["points"][seats["strategy"] == label]]))
    ]
    return pd.DataFrame(rows)


def _first_scores(run: Run) -> Sequence[int]:
    return (run.match_rules and run.match_rules.scores) or [0] * run.n_players


def _pieces(run: Run, table: str, columns: list[str]) -> Iterator[tuple[pd.DataFrame, _Integers]]:
    """A table in pieces of whole units, with each row's unit: its deal, or its group of duplicate matches."""
    key = "deal" if run.match_rules is None else "match"
    group = run.n_players if key == "match" and run.duplicate else 1
    rest: list[pd.DataFrame] = []
    for part in filter(len, run.parts(table, columns=[key, *columns])):
        rows = pd.concat([*rest, part], ignore_index=True) if rest else part
        units = rows[key].to_numpy() // group
        # The last slice waits for the next part, in which its last unit may go on.
        cuts = np.unique(np.searchsorted(units, units[::_SLICE])).tolist()
        for start, stop in itertools.pairwise(cuts):
            yield rows.iloc[start:stop], units[start:stop].astype(np.int64)
        rest = [rows.iloc[cuts[-1] :]]
    for rows in rest:
        yield rows, rows[key].to_numpy(np.int64) // group


def _places(column: pd.Series, labels: Sequence[str]) -> _Integers:
    """Each row's place among `labels`, or their number where it is missing."""
    values = pd.Categorical(column)
    return np.array([*map(labels.index, values.categories), len(labels)], np.int64).take(values.codes)
