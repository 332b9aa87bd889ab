"""Observations and actions for one View, and `Policy`, which plays by them. None of it needs Gymnasium."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from sim.analysis.wrappers import Decider
from sim.checks import shown
from sim.errors import InputError
from sim.games import PHASES
from sim.native import K
from sim.rules.decision import Choice
from sim.rules.rules import game_of
from sim.rules.spec import Encoding
from sim.strategy.view import View


def observed(view: View, phase: int) -> tuple[np.ndarray, np.ndarray]:
    """The observation and the mask of a seat that is asked in this phase."""
    size, actions = game_of(view.rules).encoding
    observation, mask = np.empty(size, np.float32), np.zeros(len(actions), np.bool_)
    K.observe(view._at, phase, observation.ctypes.data)
    K.write_mask(view._at, phase, mask.ctypes.data)
    return observation, mask


def legal_action(action: Any, mask: np.ndarray, encoding: Encoding, where: str = "") -> int:
    """The action as an int, if the mask has it."""
    try:
        number = operator.index(action)
    except TypeError:
        raise InputError(f"An action is one whole number, not {shown(action)}{where}.") from None
    if not 0 <= number < len(mask):
        raise InputError(f"There is no action {number}{where}: they run from 0 to {len(mask) - 1}.")
    if not mask[number]:
        names = encoding.actions
        legal = ", ".join(f"{each} ({names[each]})" for each in np.flatnonzero(mask).tolist())
        raise InputError(f"Action {number} ({names[number]}) is illegal now{where}. The mask allows {legal}.")
    return number


def choice_for(view: View, phase: int, action: Any, mask: np.ndarray) -> Choice:
    """What a strategy would return to make the action, which the mask must have."""
    game = game_of(view.rules)
    reply = K.reply_for(view._at, legal_action(action, mask, game.encoding))
    return game.decisions[PHASES[phase]].decode(view, reply)


class Policy(Decider):
    """A strategy from a function of `(observation, mask)` to an action, as the environments define them.

    It brings a trained agent back into `simulate` or `compare`. It is always interpreted, and all games share
    the one function.

    >>> import sim
    >>> first_legal = Policy(lambda observation, mask: mask.argmax())
    >>> sim.simulate([first_legal, "greedy"], 10, seed=1).n_games
    10
    """

    _ALWAYS_INTERPRETED = True

    def __init__(self, function: Callable[[np.ndarray, np.ndarray], SupportsIndex]) -> None:
        if not callable(function):
            raise InputError(f"Policy takes a function of (observation, mask), not {shown(function)}.")
        self._agent = _Agent(function)

    def decide(self, phase: int, view: View) -> Choice:
        observation, mask = observed(view, phase)
        return choice_for(view, phase, self._agent.function(observation, mask.copy()), mask)


class _Agent:
    """Keeps the function, which may hold a large network, out of the copy that each game starts from."""

    def __init__(self, function: Callable[[np.ndarray, np.ndarray], SupportsIndex]) -> None:
        self.function = function

    def __deepcopy__(self, memo: object) -> _Agent:
        return self
