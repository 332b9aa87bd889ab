"""Reads a sweep's grid, and makes the plan of each of its cells."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from sim.analysis.seating import free_label
from sim.checks import shown
from sim.errors import InputError, suggestion
from sim.loading.labels import label as label_of
from sim.rules.options import plain_word
from sim.rules.rules import OPTIONS, Rules, game_of, refuse_if_lacking
from sim.runs.budget import fitting
from sim.strategy.base import Strategy
from sim.strategy.parameters import parameters, refuse_unannotated, with_parameters

#: The most cells in a grid, and the most values or trials in a search.
MOST_VALUES = 100_000


class Axis(NamedTuple):
    """One key of the grid: a rule or "n_players", or with `label`, a parameter of that strategy."""

    key: str
    name: str
    label: str | None
    values: list[Any]


class Cell(NamedTuple):
    """What is played at one point of the grid. `owners` maps each seated label to the line-up's label."""

    lineup: dict[str, Strategy]
    owners: dict[str, str]
    rules: Rules


def read_grid(grid: object, lineup: dict[str, Strategy], rules: Rules) -> list[Axis]:
    """The axes of `grid`, each with a known name and some values."""
    if not isinstance(grid, Mapping) or not grid:
        raise InputError(f"grid must be a dict such as {{'hand_size': [5, 7, 10]}}, not {shown(grid)}.")
    axes: list[Axis] = []
    for key, values in grid.items():
        name, label = _target(str(key), lineup, rules)
        if any((axis.name, axis.label) == (name, label) for axis in axes):
            raise InputError(f"The grid names {name} twice: put all its values in one list.")
        axes.append(Axis(name if label is None else str(key), name, label, _values(key, values)))
    fitting("The number of cells in the grid", math.prod(len(axis.values) for axis in axes), most=MOST_VALUES)
    return axes


def listed_values(key: object, values: Iterable[Any]) -> list[Any]:
    """The values as a list, with NumPy's scalars as Python's. Too many, or endless ones, are refused."""
    first = list(itertools.islice(values, MOST_VALUES + 1))
    if len(first) > MOST_VALUES:
        raise InputError(f"There are too many values for {shown(key)}: the limit is {MOST_VALUES:,}.")
    return [value.item() if isinstance(value, np.generic) else value for value in first]


def relabelled(axes: list[Axis], lineup: dict[str, Strategy]) -> tuple[list[Axis], dict[str, Strategy]]:
    """Both with the swept parameters dropped from generated labels, as those values are not played."""
    labels = {label: label for label in lineup}
    for label, strategy in lineup.items():
        swept = [axis.name for axis in axes if axis.label == label]
        shorter = label_of(strategy, without=swept) + label.removeprefix(label_of(strategy))
        if shorter != label:
            labels[label] = free_label(shorter, set(labels.values()))
    return (
        [axis._replace(label=labels[axis.label]) if axis.label else axis for axis in axes],
        {labels[label]: strategy for label, strategy in lineup.items()},
    )


def make_cell(axes: list[Axis], point: tuple[Any, ...], lineup: dict[str, Strategy], rules: Rules) -> Cell:
    """The cell with a value from each axis. An impossible one raises InputError."""
    changes: dict[str | None, dict[str, Any]] = {label: {} for label in (None, *lineup)}
    for axis, value in zip(axes, point, strict=True):
        changes[axis.label][axis.name] = value
    n_players = changes[None].pop("n_players", len(lineup))
    rules = rules.replace(**changes[None])
    rules.deal_size(n_players)
    if n_players < len(lineup):
        raise InputError(f"{len(lineup)} strategies do not fit {n_players} seats: shorten the line-up.")

    changed = {
        label: with_parameters(strategy, **changes[label]) if changes[label] else strategy
        for label, strategy in lineup.items()
    }
    owners: dict[str, str] = {}
    for label in itertools.islice(itertools.cycle(lineup), n_players):
        owners[free_label(label, set(owners))] = label
    return Cell({seated: changed[label] for seated, label in owners.items()}, owners, rules)


def _target(key: str, lineup: dict[str, Strategy], rules: Rules) -> tuple[str, str | None]:
    """What a key names: a rule or parameter, and for a parameter the strategy's label."""
    if plain_word(key) in (*OPTIONS, "n_players"):
        return plain_word(key), None
    full = {f"{label}.{name}": (name, label) for label, one in lineup.items() for name in parameters(one)}
    if key in full:
        return full[key]
    # "hoarder.patience" also finds the parameter of a strategy labelled "hoarder(patience=3)" or "hoarder#1".
    matches = [spelt for spelt, (name, label) in full.items() if key in (name, f"{_stem(label)}.{name}")]
    if len(matches) == 1:
        return full[matches[0]]
    if matches:
        raise InputError(f"Several strategies have {shown(key)}: write {' or '.join(map(repr, matches))}.")
    owner, _, attribute = key.rpartition(".")
    for label, strategy in lineup.items():
        if owner in ("", label, _stem(label)):
            refuse_unannotated(type(strategy), attribute)
    refuse_if_lacking(key)
    names = ["n_players", *game_of(rules).options, *full]
    nearest = suggestion(key, [*names, *(name for name, _ in full.values())])
    raise InputError(f"Cannot sweep {shown(key)}.{nearest} The grid takes {', '.join(names)}.")


def _stem(label: str) -> str:
    return label.partition("(")[0].partition("#")[0]


def _values(key: object, values: object) -> list[Any]:
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"The grid needs a list of values for {shown(key)}, such as [{shown(values)}].")
    plain = listed_values(key, values)
    if not plain:
        raise InputError(f"The grid has no values for {shown(key)}: list one or more.")
    if isinstance(values, set | frozenset):
        plain.sort(key=lambda value: (str(type(value)), value))
    return list({repr(value): value for value in plain}.values())
