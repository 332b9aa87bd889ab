"""The Gymnasium environments. Importing this imports Gymnasium."""

from __future__ import annotations

import sys
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils.env_checker import check_step_determinism
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from sim.errors import InputError, shown
from sim.learning.env_games import Games, legal_action
from sim.rules.spec import Encoding
from sim.runs.plan import Plan, checked_seed

Info = dict[str, Any]


class NeedsReset(InputError, gymnasium.error.ResetNeeded):
    """An environment was used while no game was under way."""

    def __init__(self, message: str = "No game is under way. Call reset() first.") -> None:
        super().__init__(message)


def observation_space(encoding: Encoding) -> spaces.Box:
    return spaces.Box(0, 1, (encoding.observation_size,), np.float32)


class _Legal:
    """A space whose `sample()` picks among the actions that are legal now, unless it is given a mask."""

    _legal: np.ndarray | None = None
    #: An action that was legal just after the last `reset`.
    _opening: Any = None
    np_random: np.random.Generator

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if mask is not None or probability is not None or self._legal is None:
            # Gymnasium takes only int8 masks and float64 chances, and those of many tables only as a tuple.
            given = _by_table(mask, np.int8), _by_table(probability, np.float64)
            return super().sample(*given)  # type: ignore[misc]
        # This part of Gymnasium's `check_env` samples in mid-game, and takes that action after a `reset`.
        if sys._getframe(1).f_code is check_step_determinism.__code__:
            return self._opening
        tables, actions = np.divmod(np.flatnonzero(self._legal), self._legal.shape[-1])
        counts = np.bincount(tables)
        picked = actions[counts.cumsum() - 1 - self.np_random.integers(counts)]
        return picked if isinstance(self, spaces.MultiDiscrete) else picked[0]


def _by_table(values: Any, dtype: type) -> Any:
    array: np.ndarray | None = None if values is None else np.asarray(values, dtype)
    return tuple(array) if array is not None and array.ndim == 2 else array


class Actions(_Legal, spaces.Discrete):
    pass


class _ManyActions(_Legal, spaces.MultiDiscrete):
    pass


def _masks_of(games: Games) -> np.ndarray:
    if games.masks is None:
        raise NeedsReset
    return games.masks


def _reset(games: Games, n_tables: int, seed: int | None, options: Info | None) -> np.ndarray:
    """The observations after a new game begins at each table in the option `reset_mask`, or at all."""
    if unknown := [name for name in options or () if name != "reset_mask"]:
        raise InputError(f"reset has no option {shown(unknown[0])}. Its only one is 'reset_mask'.")
    mask = np.asarray((options or {}).get("reset_mask", [True] * n_tables))
    if mask.shape != (n_tables,) or mask.dtype != np.bool_:
        raise InputError(f"reset_mask must be {n_tables} bools, not {mask.dtype} of shape {mask.shape}.")
    if games.masks is None and not mask.all():
        raise NeedsReset("No game is under way, so reset_mask can keep none. Call reset() without it first.")
    tables = np.flatnonzero(mask).tolist()
    if seed is not None or len(games.seeds) < n_tables:
        seed = checked_seed(seed)
        for table in tables:
            games.seed(table, seed)
    return games.reset(tables)


class RummyVectorEnv(VectorEnv):
    """See `sim.vector_env`."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}  # noqa: RUF012

    def __init__(self, plan: Plan, n_envs: int) -> None:
        self.num_envs, self._games = n_envs, Games(plan, n_envs)
        encoding = self._games.encoding
        self.single_observation_space = observation_space(encoding)
        self.single_action_space = Actions(len(encoding.actions))
        self.observation_space = batch_space(self.single_observation_space, n_envs)
        self.action_space = self._actions = _ManyActions(np.full(n_envs, len(encoding.actions)))

    def action_masks(self) -> np.ndarray:
        """For each environment, whether each action is legal now."""
        return _masks_of(self._games).copy()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        observations = _reset(self._games, self.num_envs, seed, options)
        super().reset(seed=None if seed is None else int(seed))
        return observations, self._info()

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        masks, actions, n = _masks_of(self._games), np.asarray(actions), self.num_envs
        if actions.shape != (n,) or actions.dtype.kind not in "iu":
            raise InputError(f"step takes {n} whole numbers, not {actions.dtype} of shape {actions.shape}.")
        known = actions.astype(np.intp).clip(0, masks.shape[1] - 1)
        is_legal = masks[np.arange(n), known] & (known == actions)
        for table in np.flatnonzero(~(is_legal | self._games.ended)):  # It raises before any action is taken.
            legal_action(actions[table], masks[table], self._games.encoding, f" in environment {table}")
        return *self._games.step(actions), self._games.ended, np.zeros(n, np.bool_), self._info()

    def _info(self) -> Info:
        self._actions._legal = self._games.masks
        return {"action_mask": self.action_masks(), "_action_mask": np.ones(self.num_envs, np.bool_)}


class RummyEnv(gymnasium.Env):
    """See `sim.env`."""

    def __init__(self, plan: Plan) -> None:
        self._games = Games(plan, 1)
        self.observation_space = observation_space(self._games.encoding)
        self.action_space = self._actions = Actions(len(self._games.encoding.actions))

    def action_masks(self) -> np.ndarray:
        """Whether each action is legal now."""
        return _masks_of(self._games)[0].copy()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        (observation,) = _reset(self._games, 1, seed, options)
        super().reset(seed=None if seed is None else int(seed))
        self._actions._opening = self.action_masks().argmax()
        return observation, self._info()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Info]:
        mask = _masks_of(self._games)[0]
        if self._games.ended[0]:
            raise NeedsReset
        (observation,), (reward,) = self._games.step(legal_action(action, mask, self._games.encoding))
        return observation, float(reward), bool(self._games.ended[0]), False, self._info()

    def _info(self) -> Info:
        self._actions._legal = self._games.masks
        return {"action_mask": self.action_masks()}
