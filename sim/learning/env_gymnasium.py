"""The Gymnasium environments. Importing this imports Gymnasium."""

from __future__ import annotations

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from sim.engine.encoding import TAKE_DISCARD
from sim.errors import InputError
from sim.learning.env_games import Games, legal_action
from sim.rules.rules import game_of
from sim.rules.spec import Encoding
from sim.runs.plan import Plan, checked_seed

Info = dict[str, Any]


def observation_space(encoding: Encoding) -> spaces.Box:
    return spaces.Box(0, 1, (encoding.observation_size,), np.float32)


class _Legal:
    """A space whose `sample()` picks among the actions that are legal now, unless it is given a mask."""

    legal: np.ndarray | None = None
    np_random: np.random.Generator

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if mask is None and probability is None and self.legal is not None:
            tables, actions = np.divmod(np.flatnonzero(self.legal), self.legal.shape[-1])
            counts = np.bincount(tables)
            picked = actions[counts.cumsum() - 1 - self.np_random.integers(counts)]
            return picked if self.legal.ndim == 2 else picked[0]
        as_bytes = mask.astype(np.int8) if isinstance(mask, np.ndarray) else mask
        return super().sample(as_bytes, probability)  # type: ignore[misc]


class _Actions(_Legal, spaces.Discrete):
    def seed(self, seed: int | None = None) -> Any:
        """Gymnasium's checker seeds, samples, and only then resets. So the next sample is a first draw."""
        if seed is not None:
            self.legal = np.arange(self.n) <= TAKE_DISCARD
        return super().seed(seed)


class _ManyActions(_Legal, spaces.MultiDiscrete):
    pass


class RummyVectorEnv(VectorEnv):
    """See `sim.vector_env`."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}  # noqa: RUF012

    def __init__(self, plan: Plan, n_envs: int) -> None:
        self.num_envs, self.games = n_envs, Games(plan, n_envs)
        encoding = game_of(plan.rules).encoding
        self.single_observation_space = observation_space(encoding)
        self.single_action_space = spaces.Discrete(len(encoding.actions))
        self.observation_space = batch_space(self.single_observation_space, n_envs)
        self.action_space = self._actions = _ManyActions(np.full(n_envs, len(encoding.actions)))

    def action_masks(self) -> np.ndarray:
        """For each environment, whether each action is legal now."""
        if self._actions.legal is None:
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        return self._actions.legal

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        if seed is not None or self._actions.legal is None:
            seed = checked_seed(seed)
            super().reset(seed=seed)
            self.games.seed(seed)
        observations, self._actions.legal, _ = self.games.step(None)
        return observations, self._info()

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        self.action_masks()  # It refuses a step before the first reset.
        actions, n = np.asarray(actions), self.num_envs
        if actions.shape != (n,) or actions.dtype.kind not in "iu":
            raise InputError(f"step takes {n} whole numbers, not {actions.dtype} of shape {actions.shape}.")
        observations, self._actions.legal, rewards = self.games.step(actions)
        return observations, rewards, self.games.ended, np.zeros(n, np.bool_), self._info()

    def _info(self) -> Info:
        return {"action_mask": self.action_masks(), "_action_mask": np.ones(self.num_envs, np.bool_)}


class RummyEnv(gymnasium.Env):
    """See `sim.env`."""

    def __init__(self, plan: Plan) -> None:
        self._games, self._encoding = Games(plan, 1), game_of(plan.rules).encoding
        self.observation_space = observation_space(self._encoding)
        self.action_space = self._actions = _Actions(len(self._encoding.actions))
        self._mask: np.ndarray | None = None

    def action_masks(self) -> np.ndarray:
        """Whether each action is legal now."""
        if self._mask is None:
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        return self._mask.copy()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        if seed is not None or self._mask is None:
            seed = checked_seed(seed)
            super().reset(seed=seed)
            self._games.seed(seed)
        observation, *_, info = self._stepped(None)
        return observation, info

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Info]:
        if self._games.ended[0]:
            raise gymnasium.error.ResetNeeded("No game is under way. Call reset().")
        return self._stepped(legal_action(action, self.action_masks(), self._encoding))

    def _stepped(self, action: int | None) -> tuple[np.ndarray, float, bool, bool, Info]:
        (observation,), (self._mask,), (reward,) = self._games.step(action)
        self._actions.legal = self._mask
        info = {"action_mask": self.action_masks()}
        return observation, float(reward), bool(self._games.ended[0]), False, info
