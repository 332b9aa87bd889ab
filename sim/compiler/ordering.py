"""Loops over sets. Their order is reproduced for some sets; for the others it must be shown not to matter."""

from __future__ import annotations

from typing import Any

from sim.compiler.memory import Site
from sim.compiler.refusals import Unsupported
from sim.compiler.state import Frame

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
    def must_track(self) -> bool:
        return bool(self._needed) and not self.is_tracked

    def begin_loop(self, site: Site, frames: list[Frame], context: tuple[Any, ...], place: Any) -> None:
        depth = len(frames) - 1
        while _only_passes_on(frames[depth]):
            depth -= 1
        consumer = frames[depth].routine
        if consumer.is_library and consumer.code.co_name in _INDIFFERENT:
            self._loops[(*context[: depth + 1], consumer), site] = place
        else:
            self._need(site, context[0], place)

    def need(self, context: tuple[Any, ...]) -> None:
        for ((*outer, consumer), site), place in self._loops.items():
            depth = len(outer)
            if context[:depth] == tuple(outer) and len(context) > depth and context[depth][0] is consumer:
                self._need(site, context[0], place)

    def _need(self, site: Site, method: int, place: Any) -> None:
        self._needed.setdefault(site, (method, place))

    def refusals(self) -> dict[int, Unsupported]:
        found = {}
        for site, (method, place) in self._needed.items():
            sites = [site]
            for each in sites:
                each.marks.add("ordered")
                sites += self._sources.get(each, set()).difference(sites)
            if any(each in self._scrambled or "filled" in each.marks for each in sites):
                found[method] = Unsupported(
                    "a loop over a `set`, whose order Python does not define",
                    "loop over `sorted(...)`, or use a list or a CardSet",
                )
                found[method].place = place
        return found


def _only_passes_on(frame: Frame) -> bool:
    code = frame.routine.code
    if frame.routine.is_prelude:
        return code.co_qualname in ("FrozenSet.__iter__", "mapped", "filtered")
    return code.co_name == "<genexpr>"
