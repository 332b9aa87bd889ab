"""Runs the partial evaluator over a strategy's methods, and puts the LLVM module together."""

from __future__ import annotations

import collections
import itertools
import re
from collections.abc import Callable, Mapping
from typing import Any

from sim.compiler import prelude  # noqa: F401  (it registers itself)
from sim.compiler.blocks import Block
from sim.compiler.handlers import follow
from sim.compiler.inference import ShapeInference
from sim.compiler.machine import Machine
from sim.compiler.memory import CALL_ARENA, CALL_ARENA_START, ROOT, RUNTIME, reachable_from
from sim.compiler.refusals import PLAIN_REWRITE, Unsupported, cannot_follow
from sim.compiler.registry import HELPERS
from sim.compiler.values import Record, integer, literal, static
from sim.strategy.view import View

#: Each method to compile, with the function of `(view, result)` that turns its result into an int.
Entries = Mapping[str, Callable[[View, Any], int]]

# A method beyond this would take more than some ten seconds to compile.
_MOST_STEPS = 300_000
# Turns of `while` and `range` loops in one call: about a second of the slowest helpers.
_FUEL = 10_000_000


def translate(m: Machine, entries: Entries) -> tuple[int, Unsupported] | None:
    """Follow every path of the methods, up to the first refusal."""
    m.entries = {name: _begin(m, number, name, entries[name]) for number, name in enumerate(entries)}
    return _run(m) or m.ordering.refusal() or _wrongly_kept(m.inference)


def module_of(m: Machine) -> str:
    return _module(m, m.inference, m.entries)


def _begin(m: Machine, number: int, name: str, encode: Callable[..., int]) -> Block:
    view = Record(View, (integer("%view"),))
    return m.begin(number, HELPERS["entry"], [m.root, view, literal(name), static(encode)])


def _run(m: Machine) -> tuple[int, Unsupported] | None:
    """Follow every path. Returns the first refusal, and the number of the method that met it."""
    steps: collections.Counter[int] = collections.Counter()
    while path := m.flow.take():
        method = path.origin.method
        try:
            steps[method] += follow(m, path) + len(path.state.frames)
            if steps[method] > _MOST_STEPS:
                raise Unsupported(
                    "too much code once its calls are inlined",
                    "call large helpers from fewer places, and give each variable one type",
                )
        except Exception as error:
            refusal = error if isinstance(error, Unsupported) else cannot_follow(error)
            if refusal.place is None:
                refusal.place = m.place()
                _blame_the_call(m, refusal)
            return method, refusal
    return None


def _blame_the_call(m: Machine, refusal: Unsupported) -> None:
    """The user cannot rewrite what lies inside the library, so name the function of it that they called."""
    inside = list(itertools.takewhile(lambda frame: frame.routine.is_library, reversed(m.state.frames)))
    if refusal.place and inside and not inside[-1].routine.is_prelude and refusal.rewrite == PLAIN_REWRITE:
        name = inside[-1].routine.code.co_qualname.removesuffix(".__new__").removesuffix(".__init__")
        refusal.construct = f"this use of `{name}`"


def _wrongly_kept(shapes: ShapeInference) -> tuple[int, Unsupported] | None:
    """The refusal of a value that is good for one call only, if `self` can come to hold it."""
    places = reachable_from(shapes.root)
    return next((refused for place in places for refused in getattr(place, "if_kept", ())), None)


def _module(m: Machine, shapes: ShapeInference, entries: dict[str, Block]) -> str:
    functions = [
        _function(m, f"i64 @{name}(i64 %view, i64 %self)", entry, number in m.allocating)
        for number, (name, entry) in enumerate(entries.items())
    ]
    for function, entry in m.outlined.items():
        parameters = "".join(f", i64 %a{place}" for place in range(function.__code__.co_argcount))
        head = f"internal i64 @outlined_{function.__name__}(i64 %self, i64 %arena{parameters}) noinline"
        functions.append(_function(m, head, entry, False))
    measures = shapes.places.measures(shapes.root)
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
