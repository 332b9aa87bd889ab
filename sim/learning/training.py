"""Temporal-difference learning: play a round of games, then move each value towards what followed."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from sim.compiler.registry import OUTLINED
from sim.learning.kernels import TAPE_HEAD, TAPE_LENGTH, TAPE_NEXT
from sim.models.features import N_FEATURES, Choice, features, situation_of
from sim.models.learned import Learned, is_late, values_of
from sim.models.model import Model
from sim.models.network import Layers, Network, blank_layers
from sim.models.steps import row_of
from sim.native import K
from sim.runs.chunks import BatchDriver
from sim.runs.plan import MatchRules, Options
from sim.runs.sources import MemorySource
from sim.strategy.base import Strategy
from sim.strategy.view import View

#: How much of a choice's target comes from the choices after the next one: the lambda of TD(lambda).
_TRACE = 0.7
#: The learning rate, and the noise in the learner's values, at the start and at the end.
_RATES = (2e-3, 2e-5)
_NOISES = (0.03, 0.005)
_ROUNDS = 250
_ROUND_GAMES = (100, 4000)
_MOST_CHOICES_A_GAME = 400
#: A player's standing in a match is the inverse square of the points that it needs, plus this many.
_CUSHION = 60
#: How much of what earlier rounds showed is kept at each fit.
_MEMORY = 0.95
#: Values are written to the tape as whole multiples of the inverse of this.
_FIXED_POINT = 2**16
# A choice on the tape is its unit, game in the match and seat, its step, two values, and its features.
_STEP, _VALUE, _FEATURES = 3, 4, 6

HIDDEN = (32, 32)


@dataclass(frozen=True)
class Table:
    """One kind of game to learn from."""

    opponent: Strategy | None  # in every other seat; None for the learner itself
    n_players: int = 2
    target: int | None = None  # matches to this score, or else single games
    share: float = 1.0  # of the games, against the other tables' shares


def train(tables: Sequence[Table], n_games: int, options: Options) -> Iterator[tuple[int, Layers]]:
    """After each round, the games played so far and the weights. Matches may add a few games at the end."""
    rng = np.random.default_rng(options.seed)
    round_games = int(np.clip(n_games // _ROUNDS, *_ROUND_GAMES))
    tape = Tape(round_games * _MOST_CHOICES_A_GAME, N_FEATURES)
    teachers = [_Teacher(table, tape) for table in tables]
    shares = np.array([table.share for table in tables]) / sum(table.share for table in tables)
    layers = blank_layers(N_FEATURES, HIDDEN)
    network, played = None, 0
    while played < n_games:
        done = played / n_games
        explorer = Explorer(Model.from_layers(layers), _between(_NOISES, done), tape.at)
        counts = rng.multinomial(min(round_games, n_games - played), shares)
        lessons = []
        for teacher, count in zip(teachers, counts.tolist(), strict=True):
            if count:
                # Nobody types a seed this large, so training meets none of the deals that it is tested on.
                seed = 2**64 + int(rng.integers(2**63))
                lessons.append(teacher.lesson(explorer, count, options.but(seed=seed)))
        games, rows, targets = zip(*lessons, strict=True)
        played += sum(games)
        if len(positions := np.concatenate(rows)):
            network = network or Network(positions, rng, HIDDEN)
            network.fit(positions, np.concatenate(targets), _between(_RATES, done))
            layers = network.layers()
        yield played, layers


def _between(ends: tuple[float, float], done: float) -> float:
    return ends[0] + (ends[1] - ends[0]) * done


class _Teacher:
    """Plays one table's games, and says what each choice in them turned out to be worth."""

    def __init__(self, table: Table, tape: Tape) -> None:
        self._table, self._tape = table, tape
        self._odds = MatchOdds(table.target, table.n_players) if table.target else None
        self._games_a_unit = 5.0 if table.target else 1.0
        self._mean_square = 0.0

    def lesson(
        self, explorer: Explorer, n_games: int, options: Options
    ) -> tuple[int, np.ndarray, np.ndarray]:
        """The number of games played, and the features and target of each choice."""
        table, n_players = self._table, self._table.n_players
        lineup = {"learner": explorer} | {f"{n}": table.opponent or explorer for n in range(1, n_players)}
        match = MatchRules(table.target) if table.target else None
        plan = options.plan(lineup, duplicate=False, match=match)
        n_units = math.ceil(n_games / self._games_a_unit)
        # `simulate` would not do: its trial games would land on the tape, and its workers would share it.
        chunk = BatchDriver(plan).play(0, n_units)
        choices = self._tape.take()
        columns = ["strategy", *(("match", "points") if match else ("net_points",))]
        players = MemorySource(plan, [chunk], 1).read("players", None, columns)
        self._games_a_unit = chunk.n_games / n_units
        is_learner = (players["strategy"] == "learner").to_numpy().reshape(-1, n_players)
        is_learner = is_learner | (table.opponent is None)
        if self._odds:
            rewards = self._odds.gains(players, is_learner)
            first_games = np.searchsorted(players["match"].to_numpy()[::n_players], choices.unit)
            games = first_games + choices.game_in_match
        else:
            rewards, games = players["net_points"].to_numpy(float).reshape(-1, n_players), choices.unit
        # Every table's rewards get the same spread, so that none outweighs the others.
        square = float(np.mean(rewards[is_learner] ** 2))
        self._mean_square = 0.9 * self._mean_square + 0.1 * square if self._mean_square else square
        rewards = rewards / (math.sqrt(self._mean_square) or 1)
        targets = returns(choices, games * n_players + choices.seat, rewards[games, choices.seat])
        return chunk.n_games, choices.features, targets


def returns(choices: Choices, episodes: np.ndarray, rewards: np.ndarray) -> np.ndarray:
    """Each choice's target: the reward for the last of an episode, and else a blend of what came next.

    Where the noise made the next choice a worse one, what that cost is given back.
    """
    ends = np.searchsorted(episodes, episodes, side="right") - 1
    steps_left = ends - np.arange(len(episodes))
    targets = rewards.copy()
    for steps in range(1, steps_left.max(initial=0) + 1):
        later = np.flatnonzero(steps_left == steps) + 1
        targets[later - 1] = choices.best_value[later] + _TRACE * (targets[later] - choices.value[later])
    return targets.astype(np.float32)


class MatchOdds:
    """The learner's chance of winning a match at one table, from the scores. It is fitted as play goes on.

    Judging a game by the change in this chance is far less noisy than waiting to see who wins the match.
    """

    def __init__(self, target: int, n_players: int) -> None:
        self._target, self._n_players = target, n_players
        self._weights = np.array([0.0, 1.0])  # of a logistic regression on the log odds of the standings
        self._information = 10 * np.eye(2)

    def gains(self, players: pd.DataFrame, is_learner: np.ndarray) -> np.ndarray:
        """By game and seat. Only the entries of the learner's seats mean anything."""
        shape = (-1, self._n_players)
        points = players["points"].groupby([players["match"], players["strategy"]], observed=True)
        after = points.cumsum().to_numpy().reshape(shape)
        before = after - players["points"].to_numpy().reshape(shape)
        won = points.transform("sum").to_numpy().reshape(shape) >= self._target
        self._fit(self._terms(before)[is_learner], won[is_learner])
        is_over = after.max(axis=1, keepdims=True) >= self._target
        chance = np.where(is_over, won, expit(self._terms(after) @ self._weights))
        return chance - expit(self._terms(before) @ self._weights)

    def _terms(self, scores: np.ndarray) -> np.ndarray:
        standing = (np.maximum(self._target - scores, 0) + _CUSHION) ** -2.0
        log_odds = np.log(standing / (standing.sum(axis=1, keepdims=True) - standing))
        return np.stack([np.ones_like(log_odds), log_odds], axis=-1)

    def _fit(self, terms: np.ndarray, won: np.ndarray) -> None:
        """One Newton step. A chance's variance is taken at its largest, so the step never overshoots."""
        self._information = _MEMORY * self._information + terms.T @ terms / 4 + np.eye(2)
        self._weights += np.linalg.solve(self._information, terms.T @ (won - expit(terms @ self._weights)))


class Choices(NamedTuple):
    """A row for each choice made. Those of one seat in one game are together, and in order."""

    unit: np.ndarray  # the game, or the match
    game_in_match: np.ndarray
    seat: np.ndarray
    value: np.ndarray  # what the model made of this choice
    best_value: np.ndarray  # and of the best one, which it may have passed over
    features: np.ndarray


class Tape:
    """Room for the choices of some games. Memory that is never written costs nothing."""

    def __init__(self, n_choices: int, n_features: int) -> None:
        self._width = _FEATURES + n_features
        self._numbers = np.empty(TAPE_HEAD + n_choices * self._width, np.int32)
        self._numbers[[TAPE_NEXT, TAPE_LENGTH]] = TAPE_HEAD, len(self._numbers)
        self.at = self._numbers.ctypes.data

    def take(self) -> Choices:
        """Reads the tape and winds it back. A game that was played again counts once."""
        rows = self._numbers[TAPE_HEAD : self._numbers[TAPE_NEXT]].reshape(-1, self._width)
        self._numbers[TAPE_NEXT] = TAPE_HEAD
        places = rows[:, :_VALUE].T.astype(np.int64)
        keys = np.ravel_multi_index(tuple(places), places.max(axis=1, initial=0) + 1)
        rows = rows[np.unique(keys, return_index=True)[1]]
        value, best_value = rows[:, _VALUE:_FEATURES].T / _FIXED_POINT
        unit, game_in_match, seat = rows[:, :_STEP].T
        return Choices(unit, game_in_match, seat, value, best_value, rows[:, _FEATURES:])


class Explorer(Learned):
    """Adds noise to each value before it chooses, and writes its choice to a tape.

    It holds the tape's address, so it must play in this process, in one thread, and while the tape lives.
    """

    def __init__(self, weights: Model, noise: float, tape_at: int) -> None:
        super().__init__(weights)
        self._noise, self._tape, self._step = noise, tape_at, 0

    def best(self, view: View, choices: list[Choice]) -> int:
        values = values_of(view, self.model_for(view), choices)
        # With Gumbel noise, the chance of a choice grows exponentially with its value.
        noisy = [value - self._noise * math.log(-math.log(view.rng.random() or 0.5)) for value in values]
        place = noisy.index(max(noisy))
        if not is_late(view):
            self._step += 1
            _write(view, self._tape, self._step, choices[place], values[place], max(values))
        return place


def _write(view: View, tape: int, step: int, choice: Choice, value: float, best_value: float) -> None:
    K.write_place_to_tape(view._at, tape)
    for number in (step, int(value * _FIXED_POINT), int(best_value * _FIXED_POINT)):
        K.write_to_tape(tape, number)
    for feature in row_of(features(view, situation_of(view), choice), np.float32):
        K.write_to_tape(tape, int(feature))


OUTLINED.add(_write.__code__)
