"""Calls that are not inlined: those of a recursive function, and of a large one.

A Python function becomes one native function for each structure of its arguments. The cells and generators
that the arguments can reach go in with them, and come back with the result. Each structure of what comes back
is an exit. The function returns the exit's number, and the caller goes on along one path for each.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from sim.compiler import limits, memory
from sim.compiler.flow import Entry, Frame, Frozen, Function, State, freeze, thaw
from sim.compiler.machine import Machine
from sim.compiler.memory import Site, unify
from sim.compiler.registry import HELPERS, OUTLINED
from sim.compiler.values import Error, Scalar, Shape, Tuple, Value, integer, pack


class Exit(NamedTuple):
    """Each source is a constant, the place of a parameter that is handed back, or a kind to be read."""

    number: int
    is_thrown: bool
    structure: Any
    sources: list[Scalar | int | str]
    sites: list[Site]


def call_without_inlining(m: Machine, frame: Frame, throw: Callable[[Machine, Error], None]) -> None:
    """Run a new frame in a native function. The path ends, and others go on from the function's exits."""
    given = freeze(State([frame], m.state.heap))
    entry = _entry(m, frame, given)
    function = entry.function
    function.calls[m.context(), *given.sites] = dict(zip(entry.sites, given.sites, strict=True))
    m.allocating.add(m.origin.function.method)
    if not frame.routine.is_prelude or frame.routine.code in OUTLINED:
        limits.tick(m.block)
    depth = limits.deeper(m.block, len(m.state.frames))
    call, result = m.block.go_on(), m.block.name()
    entry.arrivals.append((call, [integer(result), integer(depth), *given.leaves]))
    m.block = call.go_on()
    m.block.require(m.block.let(f"icmp sge i64 {result}, 0"))
    add_case = m.switch(result)

    def go_on(exit: Exit) -> None:
        value = _results(m, exit, given)
        if exit.is_thrown:
            throw(m, value)
        else:
            m.push(value)
            m.meet()

    def add_exit(exit: Exit) -> None:
        add_case(exit.number, functools.partial(go_on, exit))

    function.callers.append(add_exit)
    for each in function.exits.values():
        add_exit(each)


def _entry(m: Machine, frame: Frame, given: Frozen) -> Entry:
    frames, heap, _ = given.structure
    key, state = (given.structure, m.may_catch(), _likeness(frame, given)), State([frame], [])
    if key not in m.functions:
        number, method, block = len(m.functions), m.origin.function.method, m.block.sibling()
        # Its callers wait for its exits, so it goes first.
        function = m.functions[key] = Function(f"f{number}", method, block, -number, m.may_catch())
        # With sites of its own, one caller's lists need not last as long as another's.
        sites = [m.inference.places.made_site((function, place)) for place in range(len(given.sites))]
        for site, argument in zip(sites, given.sites, strict=True):
            site.marks, site.made_at = argument.marks & {"counted"}, ()
        function.entry = Entry(given._replace(structure=(frames, heap, len(heap)), sites=sites), function)
        m.flow.push(function, state, function.entry)
    function = m.functions[key]
    assert function.entry
    m.flow.admit(function, function.entry, given, state)
    return function.entry


def _likeness(frame: Frame, given: Frozen) -> Any:
    """What else must agree for two calls to share a function, which unifies their containers' sites.

    In the prelude they must hold the same shapes. Elsewhere, lists of numbers stay apart from all others.
    """
    if frame.routine.is_prelude and frame.routine.code not in OUTLINED:
        return tuple([frozenset(site.tagged) for site in given.sites])
    return tuple([frozenset(map(_is_number, site.shapes)) for site in given.sites])


def _is_number(shape: Shape) -> bool:
    return shape != "str" if type(shape) is str else shape[1] is HELPERS["NumpyScalar"]


def leave(m: Machine, value: Value, is_thrown: bool = False) -> None:
    """End a path of a function that was called."""
    function = m.origin.function
    assert function.entry and function.entry.phis is not None
    structure, leaves, sites, _ = freeze(State([value], m.state.heap, m.state.n_lent))
    parameters = function.entry.phis
    sources = [
        leaf
        if leaf.known is not None
        else next((place for place, each in enumerate(parameters) if each.is_same(leaf)), leaf.kind)
        for leaf in leaves
    ]
    key = is_thrown, structure, *[(each.kind, each.ir) if type(each) is Scalar else each for each in sources]
    if key not in function.exits:
        function.exits[key] = Exit(len(function.exits), is_thrown, structure, sources, sites)
        for caller in function.callers:
            caller(function.exits[key])
    unify(function.exits[key].sites, sites)
    written = [leaf for leaf, source in zip(leaves, sources, strict=True) if type(source) is str]
    m.n_result_words = max(m.n_result_words, memory.write(m.block, pack(*written), "%out"))
    m.end(f"ret i64 {function.exits[key].number}")


def _results(m: Machine, exit: Exit, given: Frozen) -> Any:
    """Take back what was lent of the heap, and return the result."""
    kinds = [each for each in exit.sources if type(each) is str]
    read = iter(memory.read(m.block, (Tuple, tuple, kinds), "%results").items)
    leaves = [
        next(read) if isinstance(each, str) else given.leaves[each] if isinstance(each, int) else each
        for each in exit.sources
    ]
    keys = given.keys + [m.state.allocate(None) for _ in exit.structure[1][len(given.keys) :]]
    state = thaw(exit.structure, leaves, exit.sites, keys)
    for key, content in zip(keys, state.heap, strict=True):
        m.state.heap[key] = content
    return state.frames[0]
