"""The errors and warnings that rummy-sim raises."""

from __future__ import annotations

import difflib
import sys
from collections.abc import Iterable


class SimError(Exception):
    """The base of every error of ours."""


class InputError(SimError, ValueError):
    """A name, number, card, rule or path that cannot be used. The message is one line."""


class MissingTableError(InputError, AttributeError):
    """A run lacks this table. Also an AttributeError, so that `hasattr` and tab completion work."""


class StorageError(SimError):
    """A saved run cannot be written or read whole."""


class StrategyError(SimError):
    """A strategy raised an exception or made an illegal choice."""

    def __init__(
        self,
        message: str,
        strategy: str | None = None,
        seed: int | None = None,
        game: int | None = None,
        turn: int | None = None,
        match: int | None = None,
    ) -> None:
        super().__init__(message)
        self.strategy = strategy
        self.seed = seed
        self.game = game
        self.turn = turn
        self.match = match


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
