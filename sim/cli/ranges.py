"""Reads the values of `sweep --grid` and `tune --space`."""

from __future__ import annotations

import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from sim.errors import InputError
from sim.loading.literals import read_value, split_commas

_MOST_VALUES = 1_000
_NUMBER = r"-?\d+(?:\.\d+)?"
_OTHER_RANGE = re.compile(rf"({_NUMBER})\s*(?:-|–|:|to|\.\.\.|…)\s*({_NUMBER})(:{_NUMBER})?")


def read_grid(pairs: list[str]) -> dict[str, list[Any]]:
    """`hand_size=5..8,10` and `aces=low,either` as lists of values by name."""
    return _by_name(pairs, "--grid", "hand_size=5..10", _values)


def read_space(pairs: list[str]) -> dict[str, Any]:
    """`bonus=0..10` as the bounds `(0, 10)`, and `style=a,b` as a list of choices, by name."""
    return _by_name(pairs, "--space", "bonus=0..10", _bounds_or_values)


def _by_name(pairs: list[str], flag: str, example: str, read: Callable[[str], Any]) -> dict[str, Any]:
    found = {}
    for pair in pairs:
        # A label may hold `=` in its brackets, as in hoarder(a=1).b=2,3.
        start = pair.find(").") + 1 if "(" in pair.partition("=")[0] else 0
        name, _, text = pair[start:].partition("=")
        name = (pair[:start] + name).strip()
        if not name or not split_commas(text):
            raise InputError(f"{flag} takes NAME=VALUES, as in {flag} {example}, not {pair!r}.")
        if name in found:
            raise InputError(f"{flag} gives {name!r} twice. List its values once, with commas between them.")
        for part in split_commas(text):
            if ends := _OTHER_RANGE.fullmatch(part.strip()):
                meant = f"{ends[1]}..{ends[2]}{ends[3] or ''}"
                raise InputError(f"A range is written with two dots: {meant}, not {part.strip()}.")
        found[name] = read(text)
    return found


def _bounds_or_values(text: str) -> tuple[Any, ...] | list[Any]:
    return (
        tuple(_numbers(text))
        if text.count("..") == 1 and "," not in text and ":" not in text
        else _values(text)
    )


def _values(text: str) -> list[Any]:
    return [value for part in split_commas(text) for value in _expanded(part)]


def _expanded(text: str) -> list[Any]:
    """One value, or those of `LOW..HIGH` or `LOW..HIGH:STEP`, both ends included."""
    if ".." not in text or text[0] in "'\"([":
        return [read_value(text)]
    numbers = _numbers(text)
    # Fractions keep 0..0.3:0.1 from giving 0.30000000000000004, or stopping short of it.
    low, high, step = (Fraction(str(number)) for number in [*numbers, 1][:3])
    if step <= 0 or (high - low) // step >= _MOST_VALUES:
        raise InputError(
            f"The range {text!r} needs a step above 0 that gives at most {_MOST_VALUES:,} values."
        )
    kind = float if float in map(type, numbers) else int
    return [kind(low + index * step) for index in range((high - low) // step + 1)]


def _numbers(text: str) -> list[int | float]:
    low, _, rest = text.partition("..")
    high, *step = rest.split(":", 1)
    try:
        numbers = [
            int(part) if part.strip().lstrip("+-").isdigit() else float(part) for part in (low, high, *step)
        ]
        if numbers[0] <= numbers[1] and all(abs(number) < 1e18 for number in numbers):
            return numbers
    except ValueError:
        pass
    raise InputError(f"Cannot read the range {text!r}. Write LOW..HIGH or LOW..HIGH:STEP, as in 0..1:0.25.")
