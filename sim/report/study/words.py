"""Figures and rules in plain words."""

from __future__ import annotations

import math
from collections.abc import Iterable

from sim.analysis.result import listed
from sim.analysis.stats.intervals import Estimate
from sim.rules.rules import Rules, all_options, changed_options

_NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six"}


def amount(value: float, unit: str = "", sign: str = "") -> str:
    """A figure for a sentence, such as "77%" or "6.1 points". A share has no `unit`."""
    number = value if unit in ("points", "turns", "cards") else 100 * value
    text = f"{number:{sign}z,.{0 if abs(number) >= 9.95 else 1}f}"
    if not unit and text == "100" and value < 1:
        text = f"{math.floor(10 * number) / 10}"
    return text.replace("-", "−") + (f" {unit}" if unit else "%")


def cell(estimate: Estimate, is_share: bool, sign: str = "") -> str:
    """A figure for a table, such as "52.1% (51.3 to 52.9)"."""
    if math.isnan(estimate.value):
        return "no data"
    value, low, high = (f"{x * (100 if is_share else 1):{sign}z,.1f}".replace("-", "−") for x in estimate)
    return f"{value}{'%' * is_share} ({low} to {high})"


def players(*counts: int) -> str:
    """Such as "two players" or "two, four and six players"."""
    return f"{listed([_NUMBERS[n] for n in counts])} players"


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


def house_rules(rules: Rules) -> list[str]:
    return [f"“{rule(name, value)}”" for name, value in changed_options(rules).items() if name != "game"]


def sentence(text: str) -> str:
    """`text`, which must not start with a label, with a capital and a full stop."""
    return f"{text[0].upper()}{text[1:]}."
