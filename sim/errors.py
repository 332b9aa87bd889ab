"""The errors and warnings that rummy-sim raises, and the checks of arguments that raise them."""

from __future__ import annotations

import contextlib
import dataclasses
import difflib
import numbers
import reprlib
import sys
from collections.abc import Iterable, Iterator
from typing import Any


class SimError(Exception):
    """The base of every error of ours."""


class InputError(SimError, ValueError):
    """A name, number, card, rule or path that cannot be used. The message is one line."""


class MissingTableError(InputError, AttributeError):
    """A run lacks this table. Also an AttributeError, so that `hasattr` and tab completion work."""


class StorageError(SimError):
    """A saved run cannot be written or read whole."""


@dataclasses.dataclass(eq=False, repr=False)
class StrategyError(SimError):
    """A strategy raised an exception or made an illegal choice.

    `run` has the games before the failure, if the run was in memory and had finished any.
    """

    message: str
    strategy: str | None = None
    seed: int | None = None
    game: int | None = None
    turn: int | None = None
    match: int | None = None
    run: Any = None
    #: Those of them in the chunk that failed.
    _finished: Any = None

    def __post_init__(self) -> None:
        super().__init__(self.message)


class SimWarning(UserWarning):
    """The base of every warning of ours."""


class CompileWarning(SimWarning):
    """A strategy runs in the interpreter."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence naming the choice nearest to `word`, with a leading space; empty if none is near."""
    nearest = difflib.get_close_matches(word.lower(), list(choices), n=1, cutoff=0.5)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def users_level() -> int:
    """The `stacklevel` of the nearest caller outside this package, for a warning given by our caller."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in ("sim", "contextlib"):
        level, frame = level + 1, frame.f_back
    return level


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


def brief(error: Exception) -> str:
    """An error on one line, to go inside a sentence."""
    return " ".join(f"{type(error).__name__}: {error}".split()).rstrip(".")


@contextlib.contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turns a failed import in the block into the command that installs it."""
    try:
        yield
    except ImportError as error:
        raise InputError(f'This needs {error.name}. Install it with: pip install -e ".[{extra}]"') from None
