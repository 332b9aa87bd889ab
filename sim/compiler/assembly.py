"""Runs the partial evaluator over a strategy's methods, and puts the LLVM module together."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping
from typing import Any

from sim.compiler import prelude  # noqa: F401  (it registers itself)
from sim.compiler.blocks import Block, DataAddress, Line
from sim.compiler.bytecode import routine_of
from sim.compiler.flow import COMMON_PARAMETERS, Function, Origin, Path
from sim.compiler.handlers import follow
from sim.compiler.machine import Machine
from sim.compiler.memory import CALL_ARENA, CALL_ARENA_START, MADE_TEXTS, ROOT, RUNTIME, Site
from sim.compiler.ordering import Effect, effect_in
from sim.compiler.refusals import PLAIN_REWRITE, Unsupported, cannot_follow
from sim.compiler.registry import HELPERS
from sim.compiler.state import Frame, State
from sim.compiler.values import Identity, Record, integer, literal, static
from sim.strategy.view import View

#: Each method to compile, with the function of `(view, result)` that turns its result into an int.
Entries = Mapping[str, Callable[[View, Any], int]]
#: A refusal, and the number of the method that met it.
Refused = tuple[int, Unsupported]

# A strategy beyond this would take more than some ten seconds to compile.
_MOST_STEPS = 300_000
# Real calls, and turns of `while` and `range` loops, in one decision: about a second of the slowest helpers.
_FUEL = 10_000_000


def translate(m: Machine, entries: Entries) -> Refused | None:
    """Follow every path of the methods, up to the first refusal."""
    entry, view = HELPERS["entry"], Record(View, (integer("%view"),))
    for number, (name, encode) in enumerate(entries.items()):
        function = m.functions[name] = Function(name, number, Block(), 1 + number)
        arguments = [m.root, view, literal(name), static(encode)]
        unbound = [None] * (entry.__code__.co_nlocals - len(arguments))
        frame = Frame(routine_of(entry.__code__), Identity(entry.__globals__), [*arguments, *unbound])
        m.flow.add(Path(Origin(function), function.block, State([frame], [])))
    return _run(m) or _check_order(m) or (None if m.ordering.must_track else _doubted(m))


def _run(m: Machine) -> Refused | None:
    total = checked = 0
    while path := m.flow.take():
        if total > 1.5 * checked and m.ordering.has_loops:  # Either finding makes the rest needless.
            checked = total
            if (refused := _check_order(m)) or m.ordering.must_track:
                return refused
        try:
            steps = follow(m, path) + len(path.state.frames)
            m.spent.update({frame.routine: steps for frame in path.state.frames})
            total += steps
            if total > _MOST_STEPS:
                raise Unsupported("too much code", "give each variable one type, and split long functions")
        except Exception as error:
            refusal = error if isinstance(error, Unsupported) else cannot_follow(error)
            if refusal.place is None:
                refusal.place = m.place()
                _blame_the_call(m, refusal)
            return path.origin.method, refusal
    return None


def _blame_the_call(m: Machine, refusal: Unsupported) -> None:
    """The user cannot rewrite what lies inside the library, so name the function of it that they called."""
    inside = list(itertools.takewhile(lambda frame: frame.routine.is_library, reversed(m.state.frames)))
    if refusal.place and inside and not inside[-1].routine.is_prelude and refusal.rewrite == PLAIN_REWRITE:
        name = inside[-1].routine.code.co_qualname.removesuffix(".__new__").removesuffix(".__init__")
        refusal.construct = f"this use of `{name}`"


def _check_order(m: Machine) -> Refused | None:
    """Tell the loops over sets of the effects inside them, which are known once all sites are unified."""
    for site in m.inference.places.sites():
        m.ordering.inherit(site, site.twins[0])
        m.ordering.inherit(site.twins[0], site)
    effects = list(m.effects)
    for context, written, done in effects:
        kind = effect_in(context, done) if written and m.ordering.is_traced else done
        if kind is None:
            continue
        function = context[1][2]
        for target in _meant_by(written) if written else [None]:
            made_at = target.made_at if target else ()
            m.ordering.note(context, target, kind)
            if not (target and target.can_unify and made_at and made_at[1][2] is function):  # callers see it
                other = None if kind is Effect.WRITE else target
                passed_on = {
                    (call[0], given.get(target, other), kind): None for call, given in function.calls.items()
                }
                effects += [effect for effect in passed_on if effect not in m.effects]
                m.effects |= passed_on
    return m.ordering.refusal()


def _meant_by(site: Site) -> list[Site]:
    """The site and those that it stands for. A parameter's site, made nowhere, is left to the callers."""
    found = [site]
    for each in found:
        found += [other for other in each.stands_for if each.made_at and other not in found]
    return found


def _doubted(m: Machine) -> Refused | None:
    return next(((method, refusal) for is_so, method, refusal in m.doubts if is_so()), None)


def module_of(m: Machine) -> list[Line]:
    """The module: `i64 f(i64 view, i64 self)` under the name of each method, and `reset`."""
    m.inference.places.lay_out(m.inference.root)
    functions = list(m.functions.values())
    pairs = zip(functions, m.flow.bodies(functions), strict=True)
    code = [line for function, body in pairs for line in _defined(m, function, body)]
    tables = [f"{name} = private unnamed_addr constant {content}" for content, name in m.tables.items()]
    return [*code, *tables, *m.declarations.values(), RUNTIME]


def _defined(m: Machine, function: Function, body: list[Line]) -> list[Line]:
    start = function.block.sibling()
    start.lines += [
        DataAddress("%root", ROOT),
        "%anchor = alloca i64",
        f"%scratch = alloca i64, i64 {m.n_scratch_words}",
        f"%room = alloca i64, i64 {m.n_result_words}",
        "%results = ptrtoint ptr %room to i64",
    ]
    if entry := function.entry:
        head = f"internal i64 @{function.name}({COMMON_PARAMETERS}{entry.typed(start, entry.phis or [])})"
    else:
        head = f"i64 @{function.name}(i64 %view, i64 %self)"
        start.lines += ["%depth = add i64 0, 0", "%fuel = alloca i64", f"store i64 {_FUEL}, ptr %fuel"]
        if function.method in m.allocating:
            start.store(start.load("%self", CALL_ARENA_START), "%self", CALL_ARENA)
            if not m.inference.has_state:  # so the strings of the last call were in that arena
                start.store("0", "%self", MADE_TEXTS)
    start.ending = f"br label %{function.block.label}"
    ending = "bail:\nret i64 -1\nnever:\nunreachable\n}\n"
    return [f"define {head} nounwind {{", *start.finished(), *body, ending]
