"""Why code is not compiled, and how the user is told."""

import os
from typing import Any, NamedTuple

from sim.strategy.state.code import functions_in

PLAINLY = "write it with plain loops, numbers, lists and cards"
ON_SELF = "keep it on self, where it lasts for one game"
GLOBAL_CHANGE = ("a change to a global or shared object", ON_SELF)
DICT_ARGUMENTS = (
    "a call with `**` on a dict, or with named arguments beside `*` or `**`",
    "write the arguments out, or pass the dict itself",
)
LATE_VARIABLE = (
    "a variable that is set after an inner function that uses it was put in a container or attribute",
    "pass the value as a default, as in `lambda card, rank=rank: ...`",
)
# Modes: ways to translate that cost more. When a refusal asks for one, the class is translated again.
BUILDS_PROSE = "builds prose"  # Long text is built: see `prelude.formatting`.
FIXES_SWITCHES = "fixes switches"  # A bool or string parameter is a constant: see `seat_data`.
KEEPS_VIEWS = "keeps views"  # A view on self moves to a copy of the game: see `primitives.kernels`.
LOCKS_RESULTS = "locks results"  # A change to a cached result is caught: see `prelude.caches`.
TRACES_EXITS = "traces exits"  # The code notes where it deoptimises: see `Machine.note_exit`.
TRACKS_ORDER = "tracks order"  # Sets keep the hash tables that CPython would: see `prelude.set_order`.
UNBUILT_TEXT = (
    "reading or comparing the text of a float, dict, set or object, or of a `{value:format}`",
    "use a tuple of the parts",
    BUILDS_PROSE,
)


class Unsupported(Exception):
    """The method uses something that has no exact native form, so it must be interpreted."""

    def __init__(self, construct: str, rewrite: str = PLAINLY, mode: str | None = None) -> None:
        super().__init__(construct)
        self.construct = construct
        self.rewrite = rewrite
        self.mode = mode
        self.method: str | None = None
        self.place: tuple[str, int] | None = None


class Raises(Exception):
    """Python would raise on this path. Native code bails out there, and the game is played again."""


class Fallback(NamedTuple):
    """Why a strategy runs in the interpreter: what its `method` met, where, and what to write instead."""

    method: str
    file: str
    line: int
    construct: str
    rewrite: str

    @property
    def cause(self) -> str:
        return self.construct + f" ({os.path.basename(self.file)}, line {self.line})" * bool(self.line)

    def told(self, opening: str) -> str:
        return f"{opening} {self.cause}." + f" To compile it, {self.rewrite}." * bool(self.rewrite)

    def __str__(self) -> str:
        return self.told("It runs in the interpreter, roughly 100 times slower, because of")


def fallback_of(subject: Any, method: str | None, refusal: Unsupported) -> Fallback:
    """A refusal without a line gets the first of `method`, or else of the class's first method."""
    members = {method: getattr(type(subject), method, None)} if method else vars(type(subject))
    found = ((name, each.__code__) for name, member in members.items() for each in functions_in(member)[-1:])
    name, code = next(found, (method or "the class", None))
    file, line = refusal.place or ((code.co_filename, code.co_firstlineno) if code else ("", 0))
    return Fallback(name, file, line, refusal.construct, refusal.rewrite)
