"""Checks of arguments that several public functions share."""

from __future__ import annotations

import numbers
import reprlib

from sim.errors import InputError


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    """`value` as an int, if it is an integer from `low` to `high`. NumPy integers pass; bools do not.

    >>> whole_number("n_games", 10, 1)
    10
    """
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if low <= number and (high is None or number <= high):
            return number
        value = number
    hint = ""
    if isinstance(value, float) and value.is_integer() and low <= value <= (2**63 if high is None else high):
        hint = f" Write {int(value):_}."
    raise InputError(f"{name} must be {whole_numbers(low, high)}, not {shown(value)}.{hint}")


def check_flags(**flags: object) -> None:
    """Refuses any argument that is not True or False. NumPy's bools pass."""
    import numpy as np  # Here, so that `rummy-sim --help` does not load it.

    for name, flag in flags.items():
        if not isinstance(flag, bool | np.bool_):
            raise InputError(f"{name} must be True or False, not {shown(flag)}.")


def whole_numbers(low: int, high: int | None = None) -> str:
    """A range of integers in words, for an error message."""
    if high is None:
        return f"a whole number, {low:,} or more"
    return f"a whole number from {low:,} to {high:,}"


def shown(value: object) -> str:
    """A user's value as it appears in an error message: short, and on one line."""
    if isinstance(value, int) and value.bit_length() > 256:
        return "a number that large"  # Python refuses to write out very long integers.
    short = reprlib.Repr()
    short.maxstring = short.maxother = 60
    return " ".join(short.repr(value).split())
