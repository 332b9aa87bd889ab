"""Figures and rules in plain words."""

import math
from collections.abc import Iterable

from sim.analysis.result import listed
from sim.analysis.stats.intervals import Estimate
from sim.rules.rules import all_options

NUMBERS = dict(enumerate(["one", "two", "three", "four", "five", "six", "seven", "eight"], 1))


def amount(figure: float | Estimate, unit: str = "", sign: str = "", brief: bool = False) -> str:
    """Such as "6.1 points", or with an interval "77.4% (77.3 to 77.5)". A share has no `unit`.

    Be `brief`, without the unit's name, after a figure that had it.
    """
    factor = 100 if unit in ("", "percentage points") else 1
    name = "%" if not unit else "" if brief else f" {unit}"
    ends = figure if isinstance(figure, Estimate) else [figure]
    value, *interval = (f"{factor * end:{sign}z.1f}".replace("-", "−") for end in ends)
    return "no data" if math.isnan(ends[0]) else value + name + f" ({' to '.join(interval)})" * bool(interval)


def players(*counts: int) -> str:
    """Such as "two players" or "two, four and six players"."""
    return f"{listed([NUMBERS[n] for n in counts])} players"


def spans(chosen: Iterable[int], tried: Iterable[int], word: str = "and") -> str:
    """Such as "3 and 5 to 8". Three or more that follow each other among those `tried` make a span."""
    runs: list[list[int]] = [[]]
    for x in sorted(tried):
        runs[-1:] = [[*runs[-1], x]] if x in chosen else [runs[-1], []]
    parts = [text for run in runs for text in ([f"{run[0]} to {run[-1]}"] if len(run) > 2 else map(str, run))]
    return listed(parts).replace(" and ", f" {word} ")


def rule(name: str, value: object) -> str:
    """One option's value as a player would say it."""
    return all_options()[name].phrase(value)
