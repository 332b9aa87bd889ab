"""Temporal-difference learning: play a round of games, then move each value towards what followed."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sim.analysis.aim import Aim
from sim.analysis.equity import Equity
from sim.compiler.registry import OUTLINED
from sim.learning.kernels import TAPE_HEAD, TAPE_LENGTH, TAPE_NEXT
from sim.learning.network import Layers, Network, blank_layers
from sim.models.features import N_FEATURES, Choice, features, read
from sim.models.learned import Learned, Row, is_late, values_of
from sim.models.model import Model
from sim.models.steps import row_of
from sim.native import K
from sim.rules.rules import game_of
from sim.runs.chunks import BatchDriver
from sim.runs.plan import Options
from sim.runs.tables import build_tables
from sim.strategy.base import Strategy
from sim.strategy.view import View

#: How much of a choice's target comes from the choices after the next one: the lambda of TD(lambda).
_TRACE = 0.7
#: The learning rate, and the noise in the learner's values, at the start and at the end.
_RATES = (2e-3, 2e-5)
_NOISES = (0.03, 0.005)
#: A round's choices are learned in so many batches, but of a size within these bounds.
_BATCHES, _BATCH_SIZES = 100, (512, 1024)
_ROUNDS = 250
_ROUND_GAMES = (100, 8000)
_MOST_CHOICES_A_GAME = 400
#: The equity table is fitted again whenever the games have doubled, or there are this many new ones.
_TABLE_GAMES = 40_000
#: A learner that wins less than this part of an even share of the matches is taken to be an equal.
_HOPELESS = 0.5
#: Values are written to the tape as whole multiples of the inverse of this.
_FIXED_POINT = 2**16
# A choice on the tape is its unit, game in the match and seat, its step, two values, and its features.
_STEP, _VALUE, _FEATURES = 3, 4, 6

HIDDEN = (64, 32)


@dataclass(frozen=True)
class Table:
    """One kind of game to learn from."""

    opponent: Strategy | None  # in every other seat; None for the learner itself
    aim: Aim
    n_players: int = 2
    share: float = 1.0  # of the games, against the other tables' shares
    label: str = "opponent"  # in its errors


def train(tables: Sequence[Table], n_games: int, options: Options) -> Iterator[tuple[int, Layers]]:
    """After each round, the games played so far and the weights. Matches may add a few games at the end."""
    rng = np.random.default_rng(options.seed)
    round_games = int(np.clip(n_games // _ROUNDS, *_ROUND_GAMES))
    tutor = game_of(options.rules).tutor
    n_features = tutor.n_features if tutor else N_FEATURES
    tape = Tape(round_games * _MOST_CHOICES_A_GAME, n_features)
    teachers = [_Teacher(table, tape) for table in tables]
    shares = np.array([table.share for table in tables]) / sum(table.share for table in tables)
    layers = blank_layers(n_features, HIDDEN)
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
            batch_size = int(np.clip(len(positions) // _BATCHES, *_BATCH_SIZES))
            network.fit(positions, np.concatenate(targets), _between(_RATES, done), batch_size)
            layers = network.layers()
        yield played, layers


def _between(ends: tuple[float, float], done: float) -> float:
    return ends[0] + (ends[1] - ends[0]) * done


class _Teacher:
    """Plays one table's games, and says what each choice in them turned out to be worth."""

    def __init__(self, table: Table, tape: Tape) -> None:
        self._table, self._tape = table, tape
        self._gains = MatchGains(table.aim.target or 0, table.opponent is None)
        self._games_a_unit = 5.0 if table.aim.target else 1.0
        self._mean_square = 0.0

    def lesson(
        self, explorer: Explorer, n_games: int, options: Options
    ) -> tuple[int, np.ndarray, np.ndarray]:
        """The number of games played, and the features and target of each choice."""
        table, n_players = self._table, self._table.n_players
        others = [f"{table.label}#{n}" if n_players > 2 else table.label for n in range(1, n_players)]
        lineup = {"(the learner)": explorer} | dict.fromkeys(others, table.opponent or explorer)
        plan = table.aim.plan(options, lineup, duplicate=False)
        n_units = math.ceil(n_games / self._games_a_unit)
        # `simulate` would not do: its trial games would land on the tape, and its workers would share it.
        chunk = BatchDriver(plan).play(0, n_units)
        choices = self._tape.take()
        self._games_a_unit = chunk.n_games / n_units
        played, games = build_tables(plan, [chunk]), choices.unit
        players = played["players"]
        strategies = players["strategy"].cat.codes.to_numpy().reshape(-1, n_players)
        seats = strategies.argsort(axis=1)

        def by_strategy(values: ArrayLike) -> np.ndarray:
            return np.take_along_axis(np.reshape(values, seats.shape), seats, axis=1)

        n_learners = 1 if table.opponent else n_players
        if plan.match:
            matches = played["games"]["match"].to_numpy()
            games = np.searchsorted(matches, choices.unit) + choices.game_in_match
        if table.aim.is_match:
            rewards = self._gains.of(matches, by_strategy(players["points"]), n_learners)
        elif table.aim.metric.name == "win_rate":
            winners = played["games"][["winner_seat"]].to_numpy("i8", na_value=-1)
            rewards = by_strategy(winners == np.arange(n_players))[:, :n_learners] - 1 / n_players
        else:
            rewards = by_strategy(players["net_points"])[:, :n_learners].astype(float)
        # Every table's rewards get the same spread, so that none outweighs the others.
        square = float(np.mean(rewards**2))
        self._mean_square = 0.9 * self._mean_square + 0.1 * square if self._mean_square else square
        rewards = rewards / (math.sqrt(self._mean_square) or 1)
        earned = rewards[games, strategies[games, choices.seat]]
        return chunk.n_games, choices.features, returns(choices, games * n_players + choices.seat, earned)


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


class MatchGains:
    """What games did to the learner's chance to win its match, by an equity table that follows its play."""

    def __init__(self, target: int, is_self_play: bool) -> None:
        self._target, self._is_self_play = target, is_self_play
        self._unfitted: list[np.ndarray] = []
        self._n_fitted = 0

    def of(self, matches: np.ndarray, points: np.ndarray, n_learners: int) -> np.ndarray:
        """By game and strategy, as `points` are, but only for the first strategies, which are the learner.

        A gain is in units of the usual swing at its scores. That changes no best choice, and spares the
        network from learning that all swings grow as a match nears its end.
        """
        earlier = points.cumsum(axis=0) - points
        both = np.stack([earlier - earlier[np.searchsorted(matches, matches)], points])
        scores, points = both = np.concatenate([np.roll(both, -n, axis=2) for n in range(n_learners)], axis=1)
        self._unfitted.append(both)
        n_games = sum(each.shape[1] for each in self._unfitted)
        if n_games >= min(2 * self._n_fitted, _TABLE_GAMES):
            self._fit(*np.concatenate(self._unfitted, axis=1))
            self._unfitted, self._n_fitted = [], n_games
        before, after = self._equity.chance(np.stack([scores, scores + points]))
        needs = np.maximum(2 * self._target - scores[:, 0] - scores[:, 1:].max(axis=1), 0)  # Ties play on.
        # The variance of the match's result is shared among the games that are left.
        swing = np.sqrt((before * (1 - before) + 0.01) / (1 + needs / self._equity.usual_win))
        return ((after - before) / swing).reshape(n_learners, -1).T

    def _fit(self, scores: np.ndarray, points: np.ndarray) -> None:
        totals = scores + points
        winners = totals[totals.max(axis=1) >= self._target].argmax(axis=1)
        # The table of a learner with no chance is flat, and would teach it nothing.
        is_hopeless = np.sum(winners == 0) * points.shape[1] <= _HOPELESS * len(winners)
        if is_hopeless:
            points = np.random.default_rng(0).permuted(points, axis=1)
        self._equity = Equity(scores, points, self._target, even=self._is_self_play or bool(is_hopeless))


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
        return self._explore(view, values, lambda place: features(view, read(view), choices[place]))

    def pick(self, view: View, rows: list[Row]) -> int:
        return self._explore(view, [self.model_for(view)(*row) for row in rows], lambda place: rows[place])

    def _explore(self, view: View, values: list[float], row_at: Callable[[int], Row]) -> int:
        """With Gumbel noise, the chance of a choice grows exponentially with its value."""
        self._step += 1
        noisy = [value - self._noise * math.log(-math.log(view.rng.random() or 0.5)) for value in values]
        place = noisy.index(max(noisy))
        if not is_late(view):
            _write(view, self._tape, self._step, row_at(place), values[place], max(values))
        return place


def _write(view: View, tape: int, step: int, row: Row, value: float, best_value: float) -> None:
    K.write_place_to_tape(view._at, tape)
    for number in (step, int(value * _FIXED_POINT), int(best_value * _FIXED_POINT)):
        K.write_to_tape(tape, number)
    for feature in row_of(row, np.float32):
        K.write_to_tape(tape, int(feature))


OUTLINED.add(_write.__code__)
