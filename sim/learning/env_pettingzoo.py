"""The PettingZoo environment. Importing this imports PettingZoo."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from sim.engine import layout as at
from sim.errors import InputError, shown
from sim.games import PHASES
from sim.learning.env_games import choice_for, observed
from sim.learning.env_gymnasium import Actions, NeedsReset, observation_space
from sim.play.game import Game
from sim.rules.rules import Rules, game_of
from sim.runs.plan import checked_seed

#: What `reset` makes, and every other call needs.
_STATE = ("_game", "agents", "agent_selection", "rewards", "terminations", "truncations", "infos")


class RummyAECEnv(AECEnv):
    """See `sim.aec_env`."""

    metadata = {"name": "rummy_v1", "render_modes": ["ansi"], "is_parallelizable": False}  # noqa: RUF012
    render_mode = "ansi"

    def __init__(self, n_players: int, rules: Rules) -> None:
        super().__init__()
        self._rules, encoding = rules, game_of(rules).encoding
        n_actions = len(encoding.actions)
        self.possible_agents = [f"player_{seat}" for seat in range(n_players)]
        self._observation_spaces = [
            spaces.Dict(
                observation=observation_space(encoding), action_mask=spaces.Box(0, 1, (n_actions,), np.int8)
            )
            for _ in range(n_players)
        ]
        self._action_spaces = [Actions(n_actions) for _ in range(n_players)]
        self._seeds = np.random.default_rng()

    def __getattr__(self, name: str) -> Any:
        raise NeedsReset if name in _STATE else AttributeError(f"The environment has no attribute {name!r}.")

    def _seat(self, agent: str) -> int:
        if agent not in self.possible_agents:
            raise InputError(f"There is no agent {shown(agent)}. They are {', '.join(self.possible_agents)}.")
        return self.possible_agents.index(agent)

    def observation_space(self, agent: str) -> spaces.Dict:
        return self._observation_spaces[self._seat(agent)]

    def action_space(self, agent: str) -> spaces.Discrete:
        return self._action_spaces[self._seat(agent)]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._seeds = np.random.default_rng(checked_seed(seed))
        self.agents = list(self.possible_agents)
        self._game = Game(len(self.agents), rules=self._rules, seed=int(self._seeds.integers(2**63)))
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0), dict.fromkeys(self.agents, 0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[self._game.seat]

    def _phase(self, seat: int) -> int:
        """A seat that is not to move is asked nothing, as when the game is over."""
        return PHASES.index(self._game.phase) if seat == self._game.seat else at.OVER

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        seat = self._seat(agent)
        observation, mask = observed(self._game.view(seat), self._phase(seat))
        return {"observation": observation, "action_mask": mask.astype(np.int8)}

    def step(self, action: Any) -> None:
        if not self.agents:
            raise NeedsReset
        if self.terminations[self.agent_selection]:
            return self._was_dead_step(action)
        game = self._game
        view, phase = game.view(), self._phase(game.seat)
        game.step(choice_for(view, phase, action, observed(view, phase)[1]))
        self.agent_selection = self.agents[game.seat]
        if game.outcome:
            self.rewards = dict(zip(self.agents, game.net_points, strict=True))
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()

    def last(self, observe: bool = True) -> Any:
        if not self.agents:
            raise NeedsReset
        return super().last(observe)

    def render(self) -> str:
        """What the seat to move can see."""
        return repr(self._game.view())

    def close(self) -> None:
        """There is nothing to release."""
