"""Observations and actions for one View, and `Policy`, which plays by them. None of it needs Gymnasium."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from sim.cards.cards import Card, card_at
from sim.cards.plays import GoRummy, Play
from sim.checks import shown
from sim.engine import encoding as coding
from sim.engine import layout as at
from sim.errors import InputError
from sim.native import K
from sim.strategy.base import Strategy
from sim.strategy.view import View

_PLAIN_ACTIONS = (
    "draw from the stock",
    "take the discard",
    "stop playing",
    "make the best play",
    "go rummy",
    "do not knock",
    "knock",
)
_CARD_ACTIONS = (
    "discard {}",
    "meld the run from {}",
    "meld the set without {}",
    "lay off {} on a run",
    "lay off {} on a set",
)


def action_name(action: int) -> str:
    if action < coding.DISCARD:
        return _PLAIN_ACTIONS[action]
    kind, number = divmod(action - coding.DISCARD, coding.N_CARDS)
    return _CARD_ACTIONS[kind].format(card_at(number + 3 * min(number // 13, 3)))


def observed(view: View, phase: int) -> tuple[np.ndarray, np.ndarray]:
    """The observation and the mask of a seat that is asked in this phase."""
    observation, mask = np.empty(coding.OBSERVATION_SIZE, np.float32), np.zeros(coding.N_ACTIONS, np.bool_)
    K.observe(view._at, phase, observation.ctypes.data)
    K.write_mask(view._at, phase, mask.ctypes.data)
    return observation, mask


def legal_action(action: Any, mask: np.ndarray, where: str = "") -> int:
    """The action as an int, if the mask has it."""
    try:
        number = operator.index(action)
    except TypeError:
        raise InputError(f"An action is one whole number, not {shown(action)}{where}.") from None
    if not 0 <= number < coding.N_ACTIONS:
        raise InputError(f"There is no action {number}{where}: they run from 0 to {coding.N_ACTIONS - 1}.")
    if not mask[number]:
        legal = ", ".join(f"{each} ({action_name(each)})" for each in np.flatnonzero(mask).tolist())
        raise InputError(
            f"Action {number} ({action_name(number)}) is illegal now{where}. The mask allows {legal}."
        )
    return number


def choice_for(view: View, phase: int, action: int) -> Any:
    """What a strategy would return to make a legal action."""
    reply = K.reply_for(view._at, action)
    if phase == at.DISCARD:
        return card_at(reply)
    if phase != at.PLAY:
        return bool(reply)
    if reply in (at.PUT_MELD, at.PUT_LAY_OFF):
        return view._offered_meld() if reply == at.PUT_MELD else view._offered_lay_off()
    return GoRummy() if reply == at.DECLARE_RUMMY else None


class Policy(Strategy):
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

    def _choose(self, view: View, phase: int) -> Any:
        observation, mask = observed(view, phase)
        return choice_for(view, phase, legal_action(self._agent.function(observation, mask.copy()), mask))

    def take_discard(self, view: View) -> bool:
        return self._choose(view, at.DRAW)

    def play(self, view: View) -> Play | None:
        return self._choose(view, at.PLAY)

    def discard(self, view: View) -> Card:
        return self._choose(view, at.DISCARD)

    def knock(self, view: View) -> bool:
        return self._choose(view, at.KNOCK)


class _Agent:
    """Keeps the function, which may hold a large network, out of the copy that each game starts from."""

    def __init__(self, function: Callable[[np.ndarray, np.ndarray], SupportsIndex]) -> None:
        self.function = function

    def __deepcopy__(self, memo: object) -> _Agent:
        return self
