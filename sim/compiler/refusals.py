"""Why code is not compiled, and how the user is told."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from sim.strategy.code import functions_in

PLAIN_REWRITE = "write it with plain loops, numbers, lists and cards"


class Unsupported(Exception):
    """The method uses something that has no exact native form, so it must be interpreted."""

    def __init__(self, construct: str, rewrite: str = PLAIN_REWRITE) -> None:
        super().__init__(construct)
        self.construct = construct
        self.rewrite = rewrite
        self.place: tuple[str, int] | None = None


def cannot_follow(error: Exception) -> Unsupported:
    """The refusal for a failure of the compiler itself. Whatever the code is, the interpreter can run it."""
    refusal = Unsupported(f"code that the compiler cannot follow ({type(error).__name__})")
    refusal.__cause__ = error
    return refusal


class Raises(Exception):
    """Python would raise on this path. Native code bails out there, and the game is played again."""


class Fallback(NamedTuple):
    """Why a strategy runs in the interpreter: what its `method` met, where, and what to write instead."""

    method: str
    file: str
    line: int
    construct: str
    rewrite: str

    def __str__(self) -> str:
        return (
            f"It runs in the interpreter, roughly 100 times slower, because of {self.construct} "
            f"({os.path.basename(self.file)}, line {self.line}). To compile it, {self.rewrite}."
        )


def fallback_of(subject: Any, method: str | None, refusal: Unsupported) -> Fallback:
    """A refusal without a line gets the first of `method`, or else of the class's first method."""
    members = {method: getattr(type(subject), method, None)} if method else vars(type(subject))
    found = ((name, each.__code__) for name, member in members.items() for each in functions_in(member)[-1:])
    name, code = next(found, (method or "the class", None))
    file, line = refusal.place or ((code.co_filename, code.co_firstlineno) if code else ("?", 0))
    return Fallback(name, file, line, refusal.construct, refusal.rewrite)
