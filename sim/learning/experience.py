"""Plays games with a learner that tries things out, and keeps each choice that it makes."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from sim.compiler.registry import OUTLINED
from sim.learning.kernels import TAPE_HEAD, TAPE_LENGTH, TAPE_NEXT
from sim.models.features import Choice, features, situation_of
from sim.models.learned import Learned, is_late, values_of
from sim.models.model import Model
from sim.models.steps import row_of
from sim.native import K
from sim.strategy.view import View

#: Values are written to the tape as whole multiples of the inverse of this.
_FIXED_POINT = 2**16
# A choice on the tape is its unit, game in the match and seat, its step, two values, and its features.
_STEP, _VALUE, _FEATURES = 3, 4, 6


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
