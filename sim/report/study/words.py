"""Figures and rules in plain words."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from sim.analysis.result import listed
from sim.analysis.stats.intervals import Estimate
from sim.rules.rules import Rules, changed_options

_NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six"}
#: For each option, the words for some of its values, and under None a pattern for the others.
_RULES: dict[str, dict[Any, str]] = {
    "hand_size": {None: "hands of {} cards"},
    "max_turns": {None: "at most {} turns"},
    "rummy_multiplier": {1: "no bonus for rummy", 2: "rummy scores double", None: "rummy scores {} times"},
    "multiple_melds": {True: "several melds a turn", False: "one meld a turn"},
    "lay_off_needs_meld": {True: "meld before laying off", False: "lay off at any time"},
    "discard_to_go_out": {True: "go out by a discard", False: "go out without a discard"},
    "allow_rediscard": {True: "may throw back a card", False: "no throwing back a card"},
    "stock_out": {
        "shuffle": "pile is reshuffled",
        "turn_over": "pile is not reshuffled",
        "block": "no second stock",
    },
    "stalemate": {"void": "stalemates are void", "lowest_hand": "low hand wins stalemate"},
    "aces": {"low": "aces low", "either": "aces high or low", "wrap": "runs round the corner"},
    "ace_points": {None: "aces count {}"},
    "jokers": {0: "no jokers", 1: "one joker", 2: "two jokers", None: "{} jokers"},
    "joker_points": {None: "jokers count {}"},
    "card_points": {None: "cards count {}"},
    "knock_limit": {
        "upcard": "upcard sets knock limit",
        0: "knock only with gin",
        None: "knock with {} or less",
    },
    "gin_bonus": {None: "{} for gin"},
    "undercut_bonus": {None: "{} for an undercut"},
}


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
    known = _RULES[name]
    return next((text for key, text in known.items() if key is not None and key == value), "") or known[
        None
    ].format(value)


def house_rules(rules: Rules) -> list[str]:
    return [f"“{rule(name, value)}”" for name, value in changed_options(rules).items() if name != "game"]


def sentence(text: str) -> str:
    """`text`, which must not start with a label, with a capital and a full stop."""
    return f"{text[0].upper()}{text[1:]}."
