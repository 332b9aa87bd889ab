"""The match equity table: a strategy's chance to win a match from any scores.

One game's result is worth the change that it makes in that chance, which is far less noisy than waiting to
see who wins the match. The table starts by drawing the rest of the match many times from real games' results.
That misses how strategies play to the score, so it is then bent to fit the games at the scores that they had.
"""

from __future__ import annotations

import functools
import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.analysis.playing import one_by_one
from sim.analysis.stats.intervals import Floats
from sim.errors import InputError
from sim.rules.rules import MAX_PLAYERS
from sim.runs.plan import GAME_CAP, Options, Starts
from sim.runs.run import Run
from sim.runs.simulation import play
from sim.strategy.base import Strategy
from sim.strategy.state.fingerprint import fingerprint

#: The table has a row for each score below the target.
HIGHEST_TARGET = 2_000
#: How often the rest of the match is drawn. Any number of players divides it.
_FUTURES = 3_840
#: The games that a table may be fitted to. Equals win equally often, and so need only a fifth as many.
_GAMES, _FOR_EQUALS = (2_400, 6_000, 15_000), 5
_SEED = 0
#: How far the bending is expected to go in log odds, before the games are seen.
_LIKELY_BEND = 0.5
#: Each side of the table is cut into this many patches, which are expected to bend by that share as much.
_PATCHES, _LOCAL = 6, 0.4
_STRETCH, _SCORES_AT_ONCE = 16, 256
_FACTORS = np.random.default_rng(_SEED).integers(2**63, size=MAX_PLAYERS)

_Integers = NDArray[np.integer]


class Equity:
    """For the first strategy of a line-up, from games that began at `scores` and added `points` to them.

    Both have a row for each game and a column for each strategy. The match ends at `target`, or after
    `games_left` more games. `even` takes all to be equally strong.
    """

    def __init__(
        self,
        scores: _Integers,
        points: _Integers,
        target: int | None,
        games_left: int | None = None,
        even: bool = False,
    ) -> None:
        check_reach(target, games_left)
        self._target, self._games_left = target, games_left
        most_games = GAME_CAP if games_left is None else games_left
        #: The most points that a strategy is taken to need. That is more than the target if scores can fall.
        self._reach = reach = (target or 0) * (2 if points.min(initial=0) < 0 else 1)
        #: By future, games played and strategy: the points so far.
        self._totals = _futures(points, reach or math.inf, most_games, even)
        length = self._totals.shape[1] - 1
        #: By strategy, points needed and future: the games until it has them, or else until the last.
        self._finish = np.zeros((points.shape[1], reach + 1, _FUTURES), np.int16)
        for finish, totals in zip(self._finish, self._totals.transpose(2, 0, 1), strict=True):
            best = np.maximum.accumulate(totals, axis=1)[:, :length]
            future, game = np.nonzero(best < reach)
            np.add.at(finish, (best[future, game] + 1, future), np.int16(1))
            finish[:] = finish.cumsum(axis=0) if target else length
        self._known = pd.Series(np.empty(0), np.empty(0, np.int64))
        #: The mean score of a game in which someone scores.
        self.usual_win = (np.abs(points).sum() + 1) / (np.count_nonzero(points) + 1)
        if games_left is None:
            turns = range(points.shape[1] if even else 1)
            both = [np.roll([scores, scores + points], turn, axis=2) for turn in turns]
            self._bend, self._doubt = self._fit(np.concatenate(both, axis=1))
        else:
            self._doubt = np.array([[games_left / len(points)]])

    def chance(self, scores: _Integers) -> Floats:
        """The last axis has each strategy's score before a game, or after the last."""
        rows, places = _distinct(scores)
        keys, known = _keys(rows), self._known  # Threads may share the table.
        if (is_new := known.index.get_indexer(keys) < 0).any():
            chances = self._drawn(new := rows[is_new])
            if self._games_left is None:
                chances = np.clip(chances + (self._terms(new, chances) * self._bend).sum(axis=1), 0, 1)
            self._known = known = pd.concat([known, pd.Series(chances, keys[is_new])])
        return np.asarray(known, float)[known.index.get_indexer(keys)[places]]

    def error(self, scores: _Integers, less: _Integers | None = None) -> float:
        """The standard error, from the fitting, of the mean chance at `scores` less that at `less`."""
        slopes = self._slopes(scores) - (0 if less is None else self._slopes(less))
        return math.sqrt(max(float(slopes @ self._doubt @ slopes), 0.0))

    def _slopes(self, scores: _Integers) -> Floats:
        """How the mean chance at these scores moves with each thing that is in doubt."""
        rows, places = _distinct(scores)
        chances, shares = self.chance(rows), np.bincount(places.ravel()) / places.size
        if self._games_left is not None:  # That is the mean result, through the slope of a normal curve.
            return np.array([shares @ (1.6 * chances * (1 - chances))])
        return shares @ self._terms(rows, chances)

    def _terms(self, rows: _Integers, drawn: Floats) -> Floats:
        """The ways in which a chance can bend, from the scores of the strategy and of its best rival.

        Some grow as either nears the target. The others each cover one patch of the table.
        """
        leaders, target = np.stack([rows[:, 0], rows[:, 1:].max(axis=1)]), self._target or 1
        own, other = np.exp(np.minimum(leaders - target, 0) / self.usual_win)
        distances = abs(leaders[..., None].clip(0) / target * _PATCHES - np.arange(_PATCHES + 1))
        across, down = (1 - distances).clip(0)
        patches = (_LOCAL * across[:, :, None] * down[:, None]).reshape(len(rows), (_PATCHES + 1) ** 2)
        terms = np.column_stack([np.ones_like(own), own, other, own * other, own**3, other**3, patches])
        return terms * (drawn * (1 - drawn))[:, None]

    def _fit(self, scores: _Integers) -> tuple[Floats, Floats]:
        """The bend after which a game changes the chance by 0 on average, and its covariance.

        This is the method of least-squares temporal differences. `scores` has those before, and those after.
        """
        rows, places = _distinct(scores)
        drawn = self._drawn(rows)
        (before, after), changes = self._terms(rows, drawn)[places], drawn[places[1]] - drawn[places[0]]
        noise = np.mean(changes**2) + 1e-9
        prior = noise / _LIKELY_BEND**2 * np.eye(before.shape[1])
        inverse = np.linalg.inv(before.T @ (before - after) + prior)
        return inverse @ (changes @ before), noise * inverse @ (before.T @ before + prior) @ inverse.T

    def _drawn(self, scores: _Integers) -> Floats:
        """The share of the futures that are won."""
        if len(scores) > _SCORES_AT_ONCE:
            return np.concatenate([self._drawn(half) for half in np.array_split(scores, 2)])
        needs = np.clip((self._target or 0) - scores, 0, self._reach)
        own, *others = (finish[need] for finish, need in zip(self._finish, needs.T, strict=True))
        first_other = functools.reduce(np.minimum, others)
        wins = (own < first_other).sum(axis=1, dtype=np.int32)
        if (is_level := own == first_other).any():  # Then the totals decide.
            row, future = np.nonzero(is_level)
            totals = scores[row] + self._totals[future, own[row, future]]
            wins += np.bincount(row[totals[:, 0] > totals[:, 1:].max(axis=1)], minlength=len(scores))
        return wins / _FUTURES


def _keys(rows: _Integers) -> pd.Index:
    """A 64-bit hash of each row of scores."""
    return pd.Index(rows @ _FACTORS[: rows.shape[1]])


def _distinct(scores: _Integers) -> tuple[_Integers, _Integers]:
    """Each row of scores once, and the place of each that was given among them."""
    rows = scores.reshape(-1, scores.shape[-1])
    places = _keys(rows).factorize()[0]
    distinct = np.empty((places.max(initial=-1) + 1, rows.shape[1]), np.int64)
    distinct[places] = rows
    return distinct, places.reshape(scores.shape[:-1])


def check_reach(target: int | None, games_left: int | None = None) -> None:
    if (target or 0) > HIGHEST_TARGET or (games_left or 0) > GAME_CAP:
        raise InputError(
            f"The chance to win a match is worked out for a target of up to {HIGHEST_TARGET:,}, and up to "
            f"{GAME_CAP:,} more games. A longer match goes to the better scorer: use metric='net_points'."
        )


def _futures(points: _Integers, target: float, most_games: int, even: bool) -> NDArray[np.int32]:
    """Running totals from 0, until each future has someone at the target."""
    rng, n_players = np.random.default_rng(_SEED), points.shape[1]
    # Each step takes its games at even spaces from the worst to the best, so that little is left to chance.
    ordered = points[np.argsort(2 * points[:, 0] - points.sum(axis=1), kind="stable")]
    turns = n_players if even else 1
    steps = np.arange(_FUTURES // turns)[:, None]
    stretches, length = [np.zeros((_FUTURES, 1, n_players), np.int32)], 0
    while length < most_games and stretches[-1][:, -1].max(axis=1).min() < target:
        size = min(_STRETCH, most_games - length)
        places = (steps + rng.random(size)) * len(points) / len(steps)
        games = ordered[rng.permuted(places.astype(np.intp), axis=0)]
        games = np.concatenate([np.roll(games, turn, axis=2) for turn in range(turns)])
        stretches.append(stretches[-1][:, -1:] + games.cumsum(axis=1, dtype=np.int32))
        length += size
    return np.concatenate(stretches, axis=1)


def by_strategy(run: Run, column: str) -> NDArray[np.int32]:
    """A column of `players`, with a row for each game and a column for each label."""
    players = run.read("players", columns=["strategy", column])
    values = np.empty((run.n_games, run.n_players), np.int32)
    values[np.arange(len(players)) // run.n_players, players["strategy"].cat.codes] = players[column]
    return values


@functools.lru_cache(maxsize=8)
def _cached_table(key: tuple[object, ...]) -> list[Equity]:
    """A list that holds the table, once it has been fitted."""
    return []


def equity_of(
    lineup: list[Strategy],
    target: int | None,
    games_left: int | None,
    options: Options,
    to_value: float = math.inf,
) -> Equity:
    """The table of a line-up, from games at all scores. Those are played once in a process, with one seed.

    There are fewer if there are few games `to_value`, so that a quick question stays quick.
    """
    check_reach(target, games_left)
    prints = tuple(map(fingerprint, lineup))
    even, n_games = len(set(prints)) == 1, max(n for n in _GAMES if n < 1.5 * to_value or n == _GAMES[0])
    n_games //= _FOR_EQUALS if even else 1
    cached = _cached_table((prints, options.rules, target, games_left, n_games))
    if not cached:
        own = options.quiet.but(seed=_SEED)
        scores, starts = _at_all_scores(n_games, len(lineup), target, 1 if even else len(lineup))
        run = play(one_by_one(own.plan(lineup), starts), n_games, own)
        cached.append(Equity(scores, by_strategy(run, "points"), target, games_left, even))
    return cached[0]


def _at_all_scores(n_games: int, n_players: int, target: int | None, copies: int) -> tuple[_Integers, Starts]:
    """Random scores by strategy, and games that start there. Each deal has `copies`, the seats rotating."""
    rng, shape = np.random.default_rng(_SEED), (n_games // copies, n_players)
    deals, turns = np.divmod(np.arange(n_games), copies)
    seats = (rng.permuted(np.indices(shape)[1], axis=1)[deals] + turns[:, None]) % n_players
    # Many real games have someone at 0, and the more so the larger the table.
    scores = (rng.uniform(-n_players / 4, 1, shape).clip(0) * (target or 0)).astype(np.int32)[deals]
    return scores, Starts.of(target, deals, 0, seats, np.take_along_axis(scores, seats, axis=1))
