"""Primitives for a generator that calls itself. Its nesting has no bound, so it is kept in memory.

A box holds the suspended frame and the cells and generators that only it can reach. Those that it shares
with other code stay in the heap, and travel beside the box as a tuple.
"""

from __future__ import annotations

from typing import Any

from sim.compiler import memory
from sim.compiler.machine import Machine
from sim.compiler.refusals import Raises, Unsupported
from sim.compiler.registry import primitive
from sim.compiler.state import State, freeze, thaw
from sim.compiler.values import NONE, Cell, Compound, Generator, Memory, Tuple, Value, integer, literal, pack


class Suspended(Compound):
    """A frozen generator: its outline and constants as `meta`, its other scalars and its sites as items."""


def _reached(state: State, *roots: Any) -> list[int]:
    return freeze(State(list(roots), state.heap)).keys


@primitive
def shared_by(m: Machine, generator: Generator) -> Value:
    """What a new generator shares with the code that called the running helper."""
    state = m.state
    others = freeze(State(state.frames[:-1], state.heap, state.n_lent)).keys
    return pack(*[Cell(key) for key in _reached(state, generator) if key in others])


@primitive
def new_box(m: Machine) -> Value:
    site = m.inference.places.made_site(m.context())
    m.allocating.add(m.origin.method)
    return Memory(site, (integer(memory.allocate(m.block, site, m.block.measure(lambda: site.size))),))


@primitive
def suspend(m: Machine, box: Memory, shared: Tuple, generator: Generator, yielded: Value = NONE) -> Value:
    state, keys = m.state, [cell.meta for cell in shared.items]
    heap = [None if key in keys else content for key, content in enumerate(state.heap)]
    outline, leaves, sites, own = freeze(State([shared, generator], heap))
    outside = [*_reached(state, shared, yielded), *range(state.n_lent if yielded is not NONE else 0)]
    if any(key in outside for key in own[len(keys) :]):
        raise Unsupported("a recursive generator that hands out an inner function", "yield plain values")
    constants = tuple(None if leaf.known is None else (leaf.known, leaf.ir) for leaf in leaves)
    items = (*[leaf for leaf in leaves if leaf.known is None], *[Memory(site) for site in sites])
    m.need_order(box.meta)
    memory.write(m.block, box.meta, box.items[0].ir, Suspended((outline, constants, len(keys)), items))
    return NONE


@primitive
def resume(m: Machine, box: Memory, shared: Tuple) -> None:
    def unpack(suspended: Any) -> None:
        (outline, constants, n_shared), items = suspended.meta, iter(suspended.items)
        if n_shared != len(shared.items):
            raise Raises
        leaves = [literal(constant[0]) if constant else next(items) for constant in constants]
        keys = [cell.meta for cell in shared.items] + [m.state.allocate(None) for _ in outline[1][n_shared:]]
        state = thaw(outline, leaves, [each.meta for each in items], keys)
        for key, content in list(zip(keys, state.heap, strict=True))[n_shared:]:
            m.state.heap[key] = content
        m.push(state.frames[1])  # type: ignore[arg-type]

    m.load(box.meta, box.items[0].ir, unpack)
