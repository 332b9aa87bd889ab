"""The strategies that a review plays: the reviewed one with some choices changed, or following some rules.

Both run the very code that a review prints. Which rules are in force is data, so that each is compiled once
however many are tried.
"""

from __future__ import annotations

import functools
import textwrap
from collections.abc import Sequence
from typing import Self

import numpy as np

from sim.analysis.decisions.extractors import scope
from sim.analysis.review.rules import Rule
from sim.analysis.wrappers import Overruled, Overruler
from sim.games import DECISIONS
from sim.native import K
from sim.strategy.base import Strategy
from sim.strategy.view import View

ANY_TURN = range(2**31)


@functools.lru_cache(maxsize=16)
def overruler(rules: tuple[Rule, ...], kind: str) -> Overruler:
    """A function that follows, in their order, those rules for this kind of decision whose bits are set."""
    lines = ["def overrule(view, choice, in_force):"]
    for bit, rule in enumerate(rules):
        if code := rule.lines_for(kind):
            lines += [f"    if in_force & {1 << bit}:", textwrap.indent(code, " " * 8)]
    names = scope(one.feature for rule in rules if rule.kind == kind for one in rule.conditions)
    exec("\n".join([*lines, "    return choice"]), names)
    return names["overrule"]


def _overrulers(rules: Sequence[Rule]) -> dict[int, Overruler]:
    return {one.phase: overruler(tuple(rules), one.name) for one in DECISIONS}


class Forked(Overruled):
    """Follows one of the rules for a part of each game.

    `forks` has a row for each game, or one for all: the first and the last turn, the most cards held, and the
    place of the rule. So a fork at a play lasts for the rest of that turn.
    """

    def __init__(self, base: Strategy, rules: Sequence[Rule], forks: np.ndarray) -> None:
        super().__init__(base)
        self.forks = np.ascontiguousarray(forks, np.int16)
        self.overrule(_overrulers(rules))

    def in_force(self, view: View) -> int:
        forks, game = self.forks, min(K.game_number(view._at), len(self.forks) - 1)
        is_due = forks[game, 0] <= view.turn <= forks[game, 1] and len(view.hand) <= forks[game, 2]
        return 1 << int(forks[game, 3]) if is_due else 0


class Fixed(Overruled):
    """`base` with a review's advice."""

    def following(self, rules: Sequence[Rule], known: Sequence[Rule], turns: range = ANY_TURN) -> Self:
        """Follows `rules` in these turns, in the order that they have among the `known` ones."""
        self.overrule(_overrulers(known))
        self.rules = sum(1 << known.index(rule) for rule in rules)
        self.first_turn, self.last_turn = turns[0], turns[-1]
        return self

    def in_force(self, view: View) -> int:
        return self.rules if self.first_turn <= view.turn <= self.last_turn else 0
