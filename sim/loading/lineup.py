"""A line-up: the strategies at one table, each under its own label."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from sim.checks import shown
from sim.errors import InputError
from sim.loading.names import StrategyLike, label, resolve
from sim.strategy.base import Strategy

#: Strategies in a list, or by label.
Lineup = Iterable[StrategyLike] | Mapping[str, StrategyLike]
# Python makes these of bytes that it cannot decode. No table or file can hold one.
_SURROGATE = re.compile("[\ud800-\udfff]")


def resolve_lineup(lineup: Lineup) -> dict[str, Strategy]:
    """Instances by label, from a list of names, classes or instances, or a dict of label to those.

    Repeats in a list are numbered: `greedy#1`, `greedy#2`.
    """
    if isinstance(lineup, Mapping):
        for key in lineup:
            if not isinstance(key, str) or not key.strip():
                raise InputError(f"A label must be text that is not empty, such as 'mine', not {key!r}.")
            if half := _SURROGATE.search(key):
                raise InputError(
                    f"The label {shown(key)} holds {half[0]!r}, half a character. Choose another."
                )
        return {str(key): resolve(entry) for key, entry in lineup.items()}
    if isinstance(lineup, set | frozenset):
        raise InputError(
            "A set has no order, so the seed would not fix the games. Give the line-up as a list."
        )
    if isinstance(lineup, str | bytes) or not isinstance(lineup, Iterable):
        raise InputError("The line-up must be a list of strategies, such as ['greedy', 'random'].")
    strategies = [resolve(entry) for entry in lineup]
    labels = [label(strategy) for strategy in strategies]
    totals, seen = Counter(labels), Counter[str]()
    resolved = {}
    for name, strategy in zip(labels, strategies, strict=True):
        seen[name] += 1
        resolved[f"{name}#{seen[name]}" if totals[name] > 1 else name] = strategy
    return resolved
