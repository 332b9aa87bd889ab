"""The strategies that a review plays: the reviewed one with a single choice changed, or following some rules.

Both run the very code that a review prints. Which rules are in force is data, so that each is compiled once
however many are tried.
"""

from __future__ import annotations

import functools
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from sim.analysis.decisions.features import scope
from sim.analysis.review.rules import REMEDIES, Rule
from sim.analysis.wrappers import Wrapper
from sim.cards.cards import Card
from sim.cards.plays import Play
from sim.engine import layout as at
from sim.native import K
from sim.strategy.base import Strategy
from sim.strategy.view import View

#: The columns of a table of forks, which has a row for each game. Turn 0 is no fork. A remedy is its place
#: in REMEDIES.
FORK_COLUMNS = ("turn", "held", "remedy")
ANY_TURN = range(2**31)
_EACH_REMEDY = tuple(Rule(remedy) for remedy in REMEDIES)


@functools.lru_cache(maxsize=16)
def _overruler(rules: tuple[Rule, ...], kind: str) -> Callable[[View, Any, int], Any]:
    """A function that follows the first of these rules that is of this kind, has its bit set, and holds."""
    lines = ["def overrule(view, choice, in_force):"]
    for bit, rule in enumerate(rules):
        if rule.kind == kind:
            lines += [f"    if in_force & {1 << bit}:", textwrap.indent(rule.code, " " * 8)]
    names = scope(one.feature for rule in rules if rule.kind == kind for one in rule.conditions)
    exec("\n".join([*lines, "    return choice"]), names)
    return names["overrule"]


class _Overruled(Wrapper):
    """Asks `base` first, so that its notes and random numbers go on as usual, and may then overrule it."""

    def _learn(self, rules: tuple[Rule, ...]) -> None:
        self.draws, self.plays, self.discards, self.knocks = (
            _overruler(rules, at.PHASES[phase]) for phase in (at.DRAW, at.PLAY, at.DISCARD, at.KNOCK)
        )

    def _in_force(self, view: View) -> int:
        raise NotImplementedError

    def take_discard(self, view: View) -> bool:
        return self.draws(view, self.base.take_discard(view), self._in_force(view))

    def play(self, view: View) -> Play | None:
        in_force = self._in_force(view)
        return self.plays(view, self.base.play(view), in_force)

    def discard(self, view: View) -> Card:
        return self.discards(view, self.base.discard(view), self._in_force(view))

    def knock(self, view: View) -> bool:
        return self.knocks(view, self.base.knock(view), self._in_force(view))


class Forked(_Overruled):
    """Follows a remedy at one decision of each game. At a play, it does so for the rest of that turn."""

    def __init__(self, base: Strategy, forks: np.ndarray) -> None:
        super().__init__(base)
        self.forks = forks
        self._learn(_EACH_REMEDY)

    def _in_force(self, view: View) -> int:
        forks, game = self.forks, K.game_number(view._at)
        is_due = view.turn == forks[game, 0] and len(view.hand) <= forks[game, 1]
        return 1 << int(forks[game, 2]) if is_due else 0


class Fixed(_Overruled):
    """`base` with a review's advice."""

    def following(self, rules: Sequence[Rule], known: Sequence[Rule], turns: range = ANY_TURN) -> Self:
        """Follows `rules` in these turns, in the order that they have among the `known` ones."""
        self._learn(tuple(known))
        self.rules = sum(1 << known.index(rule) for rule in rules)
        self.first_turn, self.last_turn = turns[0], turns[-1]
        return self

    def _in_force(self, view: View) -> int:
        return self.rules if self.first_turn <= view.turn <= self.last_turn else 0
