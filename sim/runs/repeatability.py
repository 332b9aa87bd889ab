"""Finds, by playing a few games twice, a strategy whose games the seed does not decide as it should.

Only interpreted strategies need this: compiled code can neither change a global nor call a generator.
"""

from __future__ import annotations

import collections
import random
from typing import Any, NamedTuple

import numpy as np

from sim.runs.plan import Plan
from sim.runs.trial import FINISHED, Moves, Trial, first_difference
from sim.strategy.state.copies import Copier
from sim.strategy.state.fingerprint import digest, fingerprint, is_global_generator, reached
from sim.strategy.state.isolation import without_trace

_GAMES, _SECONDS = 8, 0.1
_MOST_REMEMBERED = 1024

UNREPEATABLE = (
    "The same seed does not give the same games, so its results cannot be repeated. Something outlives a "
    "game or comes from outside it. Keep notes on self, not in a global or on the class, and take random "
    "numbers from view.rng."
)
GLOBAL_RANDOM = (
    "It uses the global random numbers of `random` or `numpy.random`, so the same seed will not give the "
    "same games. Use view.rng instead."
)
REWOUND = (
    "It keeps a random generator on self. Each game starts from a fresh copy of the strategy, so every game "
    "gets the same random numbers, and the results are biased. Use view.rng instead."
)


class Finding(NamedTuple):
    #: One of the sentences above, or None if all is well.
    fault: str | None
    #: If the strategy changes something outside itself, but played alike so far: those games.
    suspect_games: list[Moves] | None = None


_findings: collections.OrderedDict[Any, Finding] = collections.OrderedDict()


def examine(plan: Plan, number: int) -> Finding:
    """What a trial shows of strategy `number`. It is not repeated while the strategy stays the same."""
    strategy = plan.strategies[number]
    if type(strategy).__module__.startswith("sim.loading.shipped"):
        return Finding(None)
    key = fingerprint(strategy), plan.methods
    finding = _findings.get(key)
    if finding is None or finding.suspect_games:  # Those games may be of other rules or another table.
        finding = _findings[key] = _examine(plan, number, key[0])
        if len(_findings) > _MOST_REMEMBERED:
            _findings.popitem(last=False)
    return finding


def has_drifted(plan: Plan, number: int, before: list[Moves]) -> bool:
    """Whether, after a run, the strategy no longer plays the games of its trial as it did before."""
    with without_trace(plan.strategies[number]):
        return first_difference(before, Trial(plan, number, False).games(len(before), _SECONDS)) is not None


def _examine(plan: Plan, number: int, before: str) -> Finding:
    strategy = plan.strategies[number]
    trial = Trial(plan, number, compile=False)
    with without_trace(strategy):
        global_states = _global_states()
        games = list(trial.games(_GAMES, _SECONDS))
        if _global_states() != global_states:
            return Finding(GLOBAL_RANDOM)
        if first_difference(games, Trial(plan, number, False).games(len(games), _SECONDS)) is not None:
            return Finding(UNREPEATABLE)
        if _rewinds_a_generator(plan, number):
            return Finding(REWOUND)
        return Finding(None, games if fingerprint(strategy) != before else None)


def _global_states() -> str:
    return digest((random.getstate(), np.random.get_state()))


def _rewinds_a_generator(plan: Plan, number: int) -> bool:
    """Whether the numbers drawn in a game depend on where a generator on self stood before it.

    They do not if it is never used, or is seeded anew in each game.
    """
    strategy = plan.strategies[number]
    if not _generators(strategy):
        return False
    original, advanced = Copier(strategy).fresh(), Copier(strategy).fresh()
    shared = set(map(id, _generators(strategy)))  # Those that no copy has to itself are globals.
    for generator in _generators(advanced):
        if id(generator) not in shared:
            generator.random()

    def states(instance: Any) -> set[str]:
        return {digest(each) for each in _generators(instance) if id(each) not in shared}

    def new_states(start: Any) -> list[set[str]]:
        trial = Trial(plan, number, False, start)
        played = (game for game in trial.games(_GAMES, _SECONDS) if FINISHED in game)
        return [states(trial.player.seats[0].instance) - states(start) for _ in played]

    return any(one != other for one, other in zip(new_states(original), new_states(advanced), strict=False))


def _generators(strategy: Any) -> list[Any]:
    kinds = (random.Random, np.random.Generator, np.random.RandomState)
    return [each for each in reached(strategy) if isinstance(each, kinds) and not is_global_generator(each)]
