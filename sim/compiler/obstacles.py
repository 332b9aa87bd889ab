"""Finds all that keeps a class from compiling, where translation stops at the first.

A step that is refused gives UNKNOWN, and the path goes on. So does a step that fails on UNKNOWN, but that is
no obstacle: it might well compile with the real value.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import re
from typing import Any

from sim.compiler import handlers, program, translation
from sim.compiler import values as v
from sim.compiler.exceptions import is_exceptional
from sim.compiler.flow import Frame
from sim.compiler.machine import Machine
from sim.compiler.memory import reachable_from
from sim.compiler.refusals import FIXES_SWITCHES, Fallback, Unsupported, fallback_of
from sim.rules.spec import Variant

_UNKNOWN = v.static(object())
_GIVE_ONE_VALUE = ("call", "call_starred", "helper", "method", "attribute", "store_attribute", "constant")
_OPERATORS = ("binary", "in_place", "compare", "unary", "truth", "contains", "is", "global")


def obstacles_beside(first: Fallback, strategy: Any, variant: Variant) -> list[Fallback]:
    """The other obstacles, in the order of their lines."""
    entries = {} if program.is_never_compiled(strategy) else program.decisions(variant)
    m, refusals, total = (
        translation.begin(strategy, entries, variant, {FIXES_SWITCHES}),
        list[Unsupported](),
        0,
    )
    steps: Any = {name: functools.partial(_attempt, refusals, name) for name in handlers.HANDLERS}
    while total < translation.MOST_STEPS and (path := m.flow.take()):
        with contextlib.suppress(Exception):
            total += handlers.follow(m, path, steps)
    # A refusal that asks for another mode may be none in that mode.
    found = {fallback_of(strategy, None, each) for each in refusals if not each.mode}
    return sorted(each for each in found if each[1:4] != first[1:4])


def _attempt(refusals: list[Unsupported], name: str, m: Machine, frame: Frame, argument: Any) -> None:
    frames, before = m.state.frames, frame.stack.copy()
    if name.startswith(("jump_", "iterate", "unpack")) and v.is_static(before[-1], _UNKNOWN.target):
        items = v.pack(*[_UNKNOWN] * (argument if name == "unpack" else 2))
        frame.stack[-1] = v.Scalar("bool", "undef") if name.startswith("jump") else items
    try:
        handlers.HANDLERS[name](m, frame, argument)
    except Exception as error:
        inside = list(itertools.takewhile(lambda each: each.routine.is_library, reversed(frames)))
        values = [*before[len(frame.stack) :], *[x for each in inside for x in (*each.locals, *each.stack)]]
        is_sure = not any(_is_unknown(value) for value in values if value is not None)
        if isinstance(error, Unsupported) and not is_exceptional(m):
            if is_sure or re.fullmatch(r"`(?!object)[\w.]+`", error.construct):  # whatever its arguments
                refusals.append(translation.located(m, error))
        elif is_sure:
            raise
        del frames[len(frames) - len(inside) :]
        if frames[-1].routine.steps[frames[-1].pc - 1][0] not in (*_GIVE_ONE_VALUE, *_OPERATORS):
            raise
        m.push(_UNKNOWN)


def _is_unknown(value: v.Value) -> bool:
    shapes = list(v.parts_of(v.flatten(value, [])))
    sites = [site for shape in shapes if shape[0] is v.Buffer for site in reachable_from(shape[1])]
    shapes += [part for site in sites for each in getattr(site, "shapes", ()) for part in v.parts_of(each)]
    return v.flatten(_UNKNOWN, []) in shapes
