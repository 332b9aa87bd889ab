"""Finds the loops whose variables end the same in whatever order the turns are taken."""

from __future__ import annotations

import functools
from typing import NamedTuple

from sim.compiler.bytecode import Routine

_SUMS = {"add": "add", "sub": "add", "or": "or"}  # Those of one value commute with each other.


class Body(NamedTuple):
    """The steps of a loop, and those of them that add to a running total. These must prove to be exact."""

    steps: range
    sums: frozenset[int]


@functools.lru_cache(maxsize=1024)
def commuting_body(routine: Routine, head: int) -> Body | None:
    """None if the loop at this step may end early, or if a turn can tell what the earlier ones did."""
    steps = routine.steps
    jumps = {
        pc: target for pc, (name, target) in enumerate(steps) if name.startswith("jump") or name == "next"
    }
    span = range(head, 1 + max((pc for pc, target in jumps.items() if target == head), default=0))
    body = {pc: steps[pc] for pc in span[1:]}
    if not body or any(jumps.get(pc, head) not in span for pc in body):
        return None
    if any(name in ("return", "yield", "delegate") for name, _ in body.values()):
        return None
    sums: set[int] = set()
    is_nested = any(target < head < pc for pc, target in jumps.items())
    for name, variable in {step for step in body.values() if step[0] in ("store", "store_cell")}:
        stores = [pc for pc, step in body.items() if step[0] == name and step[1] == variable]
        uses = [
            pc for pc, step in enumerate(steps) if step[0] in ("load", "load_cell") and step[1] == variable
        ]
        captures = [pc for pc in uses if steps[pc][0] == "load"]
        is_shared = name == "store_cell" and (is_nested or min(captures, default=span.stop) < span.stop)
        if is_shared:  # Cells always count as live, so see that each turn begins by setting it.
            first = min(pc for pc in (*uses, *jumps, span.stop) if pc > head)
            if stores[0] > first or any(pc not in span for pc in uses):
                return None
        elif routine.live[head] >> variable & 1:
            sources, n_reads = [steps[pc - 1] for pc in stores], sum(pc in span for pc in uses)
            kinds = {_SUMS.get(what) if step == "in_place" else None for step, what in sources}
            is_flag = not n_reads and all(
                step == "constant" and what is sources[0][1] for step, what in sources
            )
            if len(kinds) == 1 and None not in kinds and n_reads == len(stores):
                sums.update(pc - 1 for pc in stores)
            elif not is_flag or any(target in stores for target in jumps.values()):
                return None
    return Body(span, frozenset(sums))
