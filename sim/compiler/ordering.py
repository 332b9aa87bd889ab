"""Loops over sets. Their order is reproduced for some sets; for the others it must be shown not to matter."""

from __future__ import annotations

from typing import Any

from sim.compiler.memory import Site
from sim.compiler.refusals import Unsupported
from sim.compiler.state import Frame
from sim.compiler.values import Cell, Generator

# Library functions whose result does not depend on the order of their input, unless they say so.
_INDIFFERENT = frozenset({"any_of", "all_of", "total", "extreme", "sorted_list", "bits_of"})


class Ordering:
    def __init__(self, is_tracked: bool) -> None:
        self.is_tracked = is_tracked  # whether sets keep CPython's tables, which slows them
        self._sources: dict[Site, set[Site]] = {}
        self._loops: dict[tuple[tuple[Any, ...], Site], Any] = {}  # (the consumer's context, the set): place
        self._needed: dict[Site, tuple[int, Any]] = {}  # the method and the place
        self._scrambled: set[Site] = set()

    def scramble(self, site: Site) -> None:
        self._scrambled.add(site)

    def inherit(self, site: Site, source: Site) -> None:
        self._sources.setdefault(site, set()).add(source)

    @property
    def has_loops(self) -> bool:
        return bool(self._loops or self._needed)

    @property
    def must_track(self) -> bool:
        return bool(self._needed) and not self.is_tracked

    def begin_loop(
        self, site: Site, frames: list[Frame], context: tuple[Any, ...], place: Any, heap: list[Any]
    ) -> None:
        depth = len(frames) - 1
        while _only_passes_on(frames[depth]):
            depth -= 1
        consumer = frames[depth].routine
        name = consumer.code.co_name
        may_leave_some = name in ("any_of", "all_of") and any(map(_holds_a_generator, frames[:depth]))
        may_catch = context[1][2].may_catch or any(frame.handler for frame in frames)
        may_take_some = any(_reaches_a_generator(frame, heap) for frame in frames[depth:])
        if (
            consumer.is_library
            and name in _INDIFFERENT
            and not (may_leave_some or may_take_some or may_catch)
        ):
            self._loops[(*context[: depth + 1], consumer), site] = place
        else:
            self._need(site, context[0], place)

    def need(self, context: tuple[Any, ...], made_at: tuple[Any, ...] = ()) -> None:
        """The order matters to the loops around this step, but for those inside which its target was made."""
        for (loop, site), place in self._loops.items():
            if _is_inside(context, loop) and not _is_inside(made_at, loop):
                self._need(site, context[0], place)

    def _need(self, site: Site, method: int, place: Any) -> None:
        self._needed.setdefault(site, (method, place))

    def refusal(self) -> tuple[int, Unsupported] | None:
        """The first loop that needs an order which cannot be reproduced, and its method."""
        for site, (method, place) in self._needed.items():
            sites = [site]
            for each in sites:
                each.marks.add("ordered")
                sites += self._sources.get(each, set()).difference(sites)
            if any(each in self._scrambled or "filled" in each.marks for each in sites):
                refusal = Unsupported(
                    "a use of the order of a `set` that holds strings or objects, or that `__init__` filled",
                    "use a list or a CardSet, or put the set itself through `sorted` first, with no key",
                )
                refusal.place = place
                return method, refusal
        return None


def _is_inside(context: tuple[Any, ...], loop: tuple[Any, ...]) -> bool:
    depth = len(loop) - 1
    return len(context) > depth and context[:depth] == loop[:depth] and context[depth][0] is loop[depth]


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
    if frame.routine.is_prelude:
        return code.co_qualname in ("FrozenSet._looped", "mapped", "filtered")
    return code.co_name == "<genexpr>"
