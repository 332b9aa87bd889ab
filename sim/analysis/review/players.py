"""The strategies that a review plays: the reviewed one with a single choice changed, or following some rules.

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
from sim.rules.spec import Remedy
from sim.strategy.base import Strategy
from sim.strategy.view import View

#: The columns of a table of forks, which has a row for each game. Turn 0 is no fork. A remedy is its place
#: among the game's.
FORK_COLUMNS = ("turn", "held", "remedy")
ANY_TURN = range(2**31)


@functools.lru_cache(maxsize=16)
def _overruler(rules: tuple[Rule, ...], kind: str) -> Overruler:
    """A function that follows the first of these rules that is of this kind, has its bit set, and holds."""
    lines = ["def overrule(view, choice, in_force):"]
    for bit, rule in enumerate(rules):
        if rule.kind == kind:
            lines += [f"    if in_force & {1 << bit}:", textwrap.indent(rule.code, " " * 8)]
    names = scope(one.feature for rule in rules if rule.kind == kind for one in rule.conditions)
    exec("\n".join([*lines, "    return choice"]), names)
    return names["overrule"]


def _overrulers(rules: tuple[Rule, ...]) -> dict[int, Overruler]:
    return {one.phase: _overruler(rules, one.name) for one in DECISIONS}


class Forked(Overruled):
    """Follows a remedy at one decision of each game. At a play, it does so for the rest of that turn."""

    def __init__(self, base: Strategy, forks: np.ndarray, remedies: Sequence[Remedy]) -> None:
        super().__init__(base)
        self.forks = forks
        self.overrule(_overrulers(tuple(map(Rule, remedies))))

    def in_force(self, view: View) -> int:
        forks, game = self.forks, K.game_number(view._at)
        is_due = view.turn == forks[game, 0] and len(view.hand) <= forks[game, 1]
        return 1 << int(forks[game, 2]) if is_due else 0


class Fixed(Overruled):
    """`base` with a review's advice."""

    def following(self, rules: Sequence[Rule], known: Sequence[Rule], turns: range = ANY_TURN) -> Self:
        """Follows `rules` in these turns, in the order that they have among the `known` ones."""
        self.overrule(_overrulers(tuple(known)))
        self.rules = sum(1 << known.index(rule) for rule in rules)
        self.first_turn, self.last_turn = turns[0], turns[-1]
        return self

    def in_force(self, view: View) -> int:
        return self.rules if self.first_turn <= view.turn <= self.last_turn else 0
