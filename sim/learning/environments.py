"""`env`, `vector_env` and `aec_env`: the engine behind the interfaces of Gymnasium and PettingZoo."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from sim.errors import needs_extra, whole_number
from sim.loading.names import Lineup, StrategyLike, resolve_lineup
from sim.rules.rules import MAX_PLAYERS, MIN_PLAYERS, RulesLike, as_rules
from sim.runs.plan import Options, Plan
from sim.strategy.base import Strategy

if TYPE_CHECKING:
    from sim.learning.env_gymnasium import RummyEnv, RummyVectorEnv
    from sim.learning.env_pettingzoo import RummyAECEnv

_MOST_ENVS = 16_384


def env(opponents: StrategyLike | Lineup, *, rules: RulesLike = None) -> RummyEnv:
    """A Gymnasium `Env` in which you play one seat against one opponent, or a list of them.

    An episode is a game, and its reward is your net points. `action_masks()` and `info["action_mask"]` say
    which actions are legal, and any other raises InputError.

    >>> observation, info = env("greedy").reset(seed=1)
    >>> info["action_mask"].nonzero()[0].tolist()  # draw from the stock, or take the discard
    [0, 1]
    """
    with needs_extra("rl"):
        from sim.learning.env_gymnasium import RummyEnv
    return RummyEnv(_plan(opponents, rules))


def vector_env(n_envs: int, opponents: StrategyLike | Lineup, *, rules: RulesLike = None) -> RummyVectorEnv:
    """`n_envs` copies of `env` as a Gymnasium `VectorEnv`, stepped in one native call.

    A game that has ended is reset by the next step, which ignores its action (`AutoresetMode.NEXT_STEP`).
    """
    with needs_extra("rl"):
        from sim.learning.env_gymnasium import RummyVectorEnv
    return RummyVectorEnv(_plan(opponents, rules), whole_number("n_envs", n_envs, 1, _MOST_ENVS))


def aec_env(n_players: int = 2, *, rules: RulesLike = None) -> RummyAECEnv:
    """A PettingZoo `AECEnv` in which you play every seat, with the observations and actions of `env`."""
    with needs_extra("rl"):
        from sim.learning.env_pettingzoo import RummyAECEnv
    n_players, rules = whole_number("n_players", n_players, MIN_PLAYERS, MAX_PLAYERS), as_rules(rules)
    rules.deal_size(n_players)
    return RummyAECEnv(n_players, rules)


def _plan(opponents: StrategyLike | Lineup, rules: RulesLike) -> Plan:
    is_one = isinstance(opponents, str | os.PathLike | type | Strategy)
    others = resolve_lineup([opponents] if is_one else opponents)  # type: ignore[arg-type, list-item]
    return Options(rules=rules).plan({"(the agent)": "greedy", **others}, duplicate=False)
