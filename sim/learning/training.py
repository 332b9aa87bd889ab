"""Temporal-difference learning: play a round of games, then move each value towards what followed."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sim.learning.experience import Choices, Explorer, Tape
from sim.learning.network import Network, blank_layers
from sim.learning.rewards import MatchOdds, net_points
from sim.models.features import N_FEATURES
from sim.models.learned import Layers
from sim.models.model import Model
from sim.runs.chunks import play_chunk
from sim.runs.options import Options
from sim.runs.plan import MatchRules
from sim.runs.sources import MemorySource
from sim.strategy.base import Strategy

#: How much of a choice's target comes from the choices after the next one: the lambda of TD(lambda).
_TRACE = 0.7
#: The learning rate, and the noise in the learner's values, at the start and at the end.
_RATES = (2e-3, 2e-5)
_NOISES = (0.03, 0.005)
_ROUNDS = 250
_ROUND_GAMES = (100, 4000)
_MOST_CHOICES_A_GAME = 400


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
    layers = blank_layers(N_FEATURES)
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
            network = network or Network(positions, rng)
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
        chunk = play_chunk(plan, 0, n_units)
        choices = self._tape.take()
        columns = ["strategy", *(("match", "points") if match else ("net_points",))]
        players = MemorySource(plan, [chunk], 1).read("players", None, columns)
        self._games_a_unit = chunk.n_games / n_units
        is_learner = (players["strategy"] == "learner").to_numpy().reshape(-1, n_players) | (
            not table.opponent
        )
        if self._odds:
            rewards = self._odds.gains(players, is_learner)
            games = (
                np.searchsorted(players["match"].to_numpy()[::n_players], choices.unit)
                + choices.game_in_match
            )
        else:
            rewards, games = net_points(players, n_players), choices.unit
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
