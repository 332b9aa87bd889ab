"""Estimates in words, and claims that go no further than their intervals."""

from __future__ import annotations

import math
from collections.abc import Mapping

from sim.analysis.measures import Sums
from sim.analysis.result import figures, listed
from sim.analysis.stats.intervals import Estimate
from sim.game.rules import Rules, changed_options

_NO_DATA = "no data"
_NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six"}


def percent(estimate: Estimate) -> str:
    """Such as "52.1% (51.3 to 52.9)"."""
    return _written(estimate, 100, "", "%")


def number(estimate: Estimate, unit: str = "") -> str:
    """Such as "21.4 turns (21.2 to 21.6)"."""
    return _written(estimate, 1, "", unit and f" {unit}")


def signed(estimate: Estimate, unit: str = "", factor: float = 1) -> str:
    """Such as "+1.2 points (+0.4 to +2.0)"."""
    return _written(estimate, factor, "+", unit and f" {unit}")


def edge(estimate: Estimate) -> str:
    """A difference of shares, such as "+1.2 percentage points (+0.4 to +2.0)"."""
    return signed(estimate, "percentage points", 100)


def players(*counts: int) -> str:
    """Such as "two players" or "two, four and six players"."""
    return f"{listed([_NUMBERS[n] for n in counts])} players"


def rule_changes(rules: Rules) -> list[str]:
    """The options that differ from Basic Rummy, as `--rule` takes them."""
    return [setting(name, value) for name, value in changed_options(rules).items()]


def setting(name: str, value: object) -> str:
    return f"{name}={str(value).lower()}"


def sentence(text: str) -> str:
    """`text`, which must not start with a label, with a capital and a full stop."""
    return f"{text[0].upper()}{text[1:]}."


def leaders(candidates: Mapping[str, Sums], scale: float = 1.0) -> list[str]:
    """The highest of `candidates`, then all that are not clearly below it on the same deals."""
    best, *others = sorted(candidates, key=lambda name: -candidates[name].value)
    return [best, *(name for name in others if candidates[best].minus(candidates[name], scale).sign <= 0)]


def _written(estimate: Estimate, factor: float, sign: str, unit: str) -> str:
    if math.isnan(estimate.value):
        return _NO_DATA
    value, low, high = (text.replace("-", "−") for text in figures(estimate, factor, sign))
    return f"{value}{unit} ({low} to {high})"
