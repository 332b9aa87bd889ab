"""Loops over sets. Their order is reproduced for some sets; for the others it must be shown not to matter.

It does not matter to a built-in such as `any` or `sorted`, unless the code that feeds it has an effect.
"""

from __future__ import annotations

from typing import Any

from sim.cards.cards import Card
from sim.compiler.bytecode import Routine
from sim.compiler.flow import Frame, State
from sim.compiler.memory import Site
from sim.compiler.refusals import Unsupported
from sim.compiler.values import Cell, Generator

# Library functions whose result does not depend on the order of their input, unless they say so.
_STOP_EARLY = ("any_of", "all_of", "is_among")
_INDIFFERENT = frozenset({*_STOP_EARLY, "total", "extreme", "sorted_list", "set_of"})

#: A step as it is inlined: the number of the method, then a (routine, step, function) for each frame.
Context = tuple[Any, ...]
#: A method's number, and the user's line.
Where = tuple[int, Any]


class Ordering:
    def __init__(self) -> None:
        #: The sites of the sets whose order matters, each with the first loop that shows it.
        self.needed: dict[Site, Where] = {}
        #: The sites of sets whose order cannot be reproduced.
        self.scrambled: set[Site] = set()
        # The sets that feed a built-in that ignores order, by the context of its caller, and the built-in.
        self._loops: dict[tuple[Context, Routine], dict[Site, Where]] = {}
        self._sources: dict[Site, set[Site]] = {}

    def inherit(self, site: Site, source: Site) -> None:
        """Note that the order of one site's sets depends on that of another's."""
        self._sources.setdefault(site, set()).add(source)

    @property
    def has_loops(self) -> bool:
        return bool(self._loops or self.needed)

    def begin_loop(self, site: Site, state: State, context: Context, place: Any) -> None:
        frames, where = state.frames, (context[0], place)
        depth = len(frames) - 1
        while _only_passes_on(frames[depth]):
            depth -= 1
        consumer = frames[depth].routine
        name = consumer.code.co_name
        may_leave_some = name in _STOP_EARLY and any(map(_holds_a_generator, frames[:depth]))
        may_catch = context[1][2].may_catch or any(frame.handler for frame in frames)
        may_take_some = any(_reaches_a_generator(frame, state.heap) for frame in frames[depth:])
        if (
            consumer.is_library
            and name in _INDIFFERENT
            and not (may_leave_some or may_take_some or may_catch)
        ):
            self._loops.setdefault((context[: depth + 1], consumer), {})[site] = where
        else:
            self.needed.setdefault(site, where)

    def is_fed_in_no_order(self, context: Context) -> bool:
        return any(map(_has_no_order, self._loops.get((context[:-1], context[-1][0]), ())))

    def note_effect(self, context: Context, target: Site | None) -> None:
        """The loops around a step that has an effect need their order, unless they made its target."""
        made_at = target.made_at if target else ()
        for depth in range(1, len(context)):
            callers, consumer = context[:depth], context[depth][0]
            if not (len(made_at) > depth and made_at[:depth] == callers and made_at[depth][0] is consumer):
                for site, where in self._loops.get((callers, consumer), {}).items():
                    self.needed.setdefault(site, where)

    def refusal(self) -> tuple[int, Unsupported] | None:
        """The first loop that needs an order which cannot be known, and its method."""
        for site, (method, place) in self.needed.items():
            sites = [site]
            for each in sites:
                sites += self._sources.get(each, set()).difference(sites)
                each.marks.add("ordered")
            if any(each in self.scrambled or "filled" in each.marks or _has_no_order(each) for each in sites):
                refusal = Unsupported(
                    "a use of the order of a `set` of more than ints and cards, or that `__init__` filled",
                    "use a list or a CardSet, or put the set itself through `sorted` first, with no key",
                )
                refusal.place = place
                return method, refusal
        return None


def _has_no_order(site: Site) -> bool:
    """Whether its shapes alone show that a set's order cannot be known."""
    return any(shape == "str" or not (type(shape) is str or shape[1] is Card) for shape in site.shapes)


def _holds_a_generator(frame: Frame) -> bool:
    """Whether the user's code has a name for a generator, and so could take what `any` leaves of it."""
    pairs = zip(frame.routine.names, frame.locals, strict=True)
    return not frame.routine.is_library and any(
        type(each) is Generator and name != ".0" for name, each in pairs
    )


def _reaches_a_generator(frame: Frame, heap: list[Any]) -> bool:
    """Whether the body of a loop could advance a generator that was made outside it."""
    values = [each for name, each in zip(frame.routine.names, frame.locals, strict=True) if name != ".0"]
    for value in values:
        if type(value) is Generator and type(heap[value.meta]) is Frame:
            return True
        inside = [heap[value.meta]] if type(value) is Cell else getattr(value, "items", ())
        values += [each for each in inside if each not in values]
    return False


def _only_passes_on(frame: Frame) -> bool:
    code = frame.routine.code
    passers = ("FrozenSet._looped", "mapped", "filtered")
    return code.co_name == "<genexpr>" or (frame.routine.is_prelude and code.co_qualname in passers)
