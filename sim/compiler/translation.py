"""Translates the methods of one strategy, together, to the text of an LLVM module."""

from __future__ import annotations

import collections
import itertools
import re
from collections.abc import Callable
from typing import Any

from sim.compiler import prelude  # noqa: F401  (it registers itself)
from sim.compiler.blocks import Block
from sim.compiler.destructuring import is_plain_class, own_attributes
from sim.compiler.handlers import follow
from sim.compiler.inference import ShapeInference
from sim.compiler.machine import Machine
from sim.compiler.memory import CALL_ARENA, CALL_ARENA_START, ROOT, RUNTIME, reachable_from
from sim.compiler.reach import Reach
from sim.compiler.refusals import PLAIN_REWRITE, Fallback, Unsupported, cannot_follow
from sim.compiler.registry import HELPERS, member_of
from sim.compiler.sharing import Sharing
from sim.compiler.values import Identity, Record, integer, literal, static
from sim.strategy.base import METHODS
from sim.strategy.code import functions_in
from sim.strategy.parameters import attributes
from sim.strategy.replies import ENCODERS
from sim.strategy.view import View

# A method beyond this would take more than some ten seconds to compile.
_MOST_STEPS = 300_000
# Turns of `while` and `range` loops in one call: about a second of the slowest helpers.
_FUEL = 10_000_000


class Translation:
    """The code for every strategy of one class whose data has the same shapes."""

    def __init__(self, strategy: Any, refused: Unsupported | None = None) -> None:
        self.fallbacks: dict[str, Fallback] = {}
        self._class = type(strategy)
        self._types = _types_in(strategy)
        self._assumptions: dict[Any, tuple[Callable[..., Any], tuple[Any, ...], Any]] = {}
        for method in range(len(METHODS)) if refused else ():
            self._refuse(method, refused)
        # A refused method may have left shapes behind, so the others start afresh.
        self._reached: Any = None
        tracks_order = fixes_switches = False
        while True:
            m = Machine(ShapeInference(strategy, fixes_switches), tracks_order)
            refusals = self._attempt(m)
            self._assumptions |= m.assumptions
            if not refusals and not m.ordering.must_track:
                break
            tracks_order |= m.ordering.must_track
            if refusals and m.survey.has_switches and not fixes_switches:
                fixes_switches = True  # The refused code may lie behind an `if self.verbose:`.
                continue
            for method, refusal in refusals.items():
                self._refuse(method, refusal)
        self.fallbacks = {name: self.fallbacks[name] for name in METHODS if name in self.fallbacks}
        self.root, self.globals = m.survey.root, m.survey.globals
        self.uses_arenas = bool(m.allocating)
        kept = reachable_from(self.root)
        self.has_state = bool(self.synced) or any(place.is_written for place in kept)
        self.text = self._module(m)
        m.survey.places.forget_paths()

    def is_current(self) -> bool:
        """Whether every function, global and class attribute that went into the code is as it was."""
        return all(read(*arguments) is value for read, arguments, value in self._assumptions.values())

    def is_for(self, strategy: Any) -> bool:
        """Whether the reasons for the fallbacks hold for this strategy too."""
        if self._reached is not None and self._reached != Reach(strategy, self.fallbacks).summary():
            return False
        return _types_in(strategy) == self._types

    def _refuse(self, method: int, refusal: Any) -> None:
        name = METHODS[method]
        codes = [function.__code__ for function in functions_in(member_of(self._class, name))]
        file, line = refusal.place or (
            (codes[-1].co_filename, codes[-1].co_firstlineno) if codes else ("?", 0)
        )
        self.fallbacks.setdefault(name, Fallback(name, file, line, refusal.construct, refusal.rewrite))

    def _attempt(self, m: Machine) -> dict[int, Unsupported]:
        """Translate all the methods not yet refused. Returns the new refusals."""
        self._entries = {i: self._start(m, i) for i, name in enumerate(METHODS) if name not in self.fallbacks}
        refusals = _run(m) or m.ordering.refusals()
        self.synced: list[str] = []
        if not refusals and self.fallbacks:
            sharing = Sharing(m, list(self.fallbacks))
            refusals = sharing.conflicts() or _run(m) or m.ordering.refusals()
            self.synced, self._reached = sharing.synced, sharing.reach.summary()
        for place in reachable_from(m.survey.root):
            refusals = dict(getattr(place, "if_kept", ())) | refusals
        return refusals

    def _start(self, m: Machine, method: int) -> Block:
        view = Record(View, (integer("%view"),))
        arguments = [m.root, view, literal(METHODS[method]), static(ENCODERS[method])]
        return m.begin(method, HELPERS["entry"], arguments)

    def _module(self, m: Machine) -> str:
        functions = [
            _function(m, f"i64 @{METHODS[method]}(i64 %view, i64 %self)", entry, method in m.allocating)
            for method, entry in self._entries.items()
        ]
        for function, entry in m.outlined.items():
            parameters = "".join(f", i64 %a{place}" for place in range(function.__code__.co_argcount))
            head = f"internal i64 @outlined_{function.__name__}(i64 %self, i64 %arena{parameters}) noinline"
            functions.append(_function(m, head, entry, False))
        measures = m.survey.places.measures(self.root)
        code = re.sub(r"\$(\w+)", lambda found: str(measures[found[1]]), "\n\n".join(functions))
        tables = [f"{name} = private unnamed_addr constant {content}" for content, name in m.tables.items()]
        return "\n".join([code, *tables, *m.declarations, RUNTIME])


def _function(m: Machine, head: str, entry: Block, empties_arena: bool) -> str:
    start = entry.sibling()
    if empties_arena:
        start.store(start.load("%self", CALL_ARENA_START), "%self", CALL_ARENA)
    start.lines += [
        f"%root = add i64 %self, {8 * ROOT}",
        "%fuel = alloca i64",
        "%anchor = alloca i64",
        f"%scratch = alloca i64, i64 {m.n_scratch_words}",
        f"store i64 {_FUEL}, ptr %fuel",
    ]
    start.ending, start.successors = f"br label %{entry.label}", [entry]
    return f"define {head} nounwind {{\n{m.flow.body(start)}\nbail:\n  ret i64 -1\nnever:\n  unreachable\n}}"


def _types_in(strategy: Any) -> list[Any]:
    def described(value: Any, depth: int) -> Any:
        if depth and is_plain_class(type(value)):
            return type(value), [described(each, depth - 1) for each in own_attributes(value).values()]
        return (
            Identity(value)
            if callable(value) or type(value) is bool
            else (type(value), str(getattr(value, "dtype", "")))
        )

    return [(name, described(value, 3)) for name, value in attributes(strategy).items()]


def _blame_the_call(m: Machine, refusal: Unsupported) -> None:
    """The user cannot rewrite what lies inside the library, so name the function of it that they called."""
    inside = list(itertools.takewhile(lambda frame: frame.routine.is_library, reversed(m.state.frames)))
    if refusal.place and inside and not inside[-1].routine.is_prelude and refusal.rewrite == PLAIN_REWRITE:
        name = inside[-1].routine.code.co_qualname.removesuffix(".__new__").removesuffix(".__init__")
        refusal.construct = f"this use of `{name}`"


def _run(m: Machine) -> dict[int, Unsupported]:
    refusals: dict[int, Unsupported] = {}
    steps: collections.Counter[int] = collections.Counter()
    while path := m.flow.take():
        method = path.origin.method
        if method in refusals:
            continue
        try:
            steps[method] += follow(m, path) + len(path.state.frames)
            if steps[method] > _MOST_STEPS:
                raise Unsupported(
                    "too much code once its calls are inlined",
                    "call large helpers from fewer places, and give each variable one type",
                )
        except Unsupported as refusal:
            refusals[method] = refusal
        except Exception as error:
            refusals[method] = cannot_follow(error)
        if method in refusals and refusals[method].place is None:
            refusals[method].place = m.place()
            _blame_the_call(m, refusals[method])
    return refusals
