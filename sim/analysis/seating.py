"""Line-ups in which one strategy after another faces the same opponents."""

from __future__ import annotations

import itertools
from collections.abc import Iterable

from sim.errors import InputError
from sim.loading.lineup import Lineup, resolve_lineup
from sim.loading.names import StrategyLike
from sim.rules.rules import MAX_PLAYERS
from sim.strategy.base import Strategy

#: One opponent or several.
Field = StrategyLike | Lineup
#: The memory that an analysis needs beside a run, for each game, to work out a strategy's scores.
SCORE_BYTES = 100


def resolve_field(field: Field, argument: str, taken: Iterable[str]) -> dict[str, Strategy]:
    """The opponents, one strategy or several, under labels that are not `taken`."""
    members = resolve_lineup(field if isinstance(field, Iterable) and not isinstance(field, str) else [field])
    if not 1 <= len(members) < MAX_PLAYERS:
        raise InputError(f"{argument} must hold 1 to {MAX_PLAYERS - 1} opponents, not {len(members)}.")
    used = set(taken)
    opponents = {}
    for label, strategy in members.items():
        opponents[free_label(label, used)] = strategy
        used.update(opponents)
    return opponents


def free_label(label: str, used: set[str]) -> str:
    """`label`, or if that is in use, the first of `label#2`, `label#3`... that is not."""
    stem, _, number = label.rpartition("#")
    stem = stem if stem and number.isdigit() else label
    numbered = (f"{stem}#{n}" for n in itertools.count(2))
    return next(name for name in itertools.chain([label], numbered) if name not in used)
