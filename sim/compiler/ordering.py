"""Loops over sets. Their order is reproduced for some sets; for the others it must be shown not to matter.

It does not matter to a built-in such as `any` or `sorted`, unless the code that feeds it has an effect.
The machine's `set_loops` has the sets that feed such a built-in, by the context of its caller and the
built-in. Under _NEEDED it has those whose order matters. Each comes with the refusal of its loop.
"""

from typing import Any

from sim.cards.cards import Card
from sim.compiler.flow import Frame
from sim.compiler.machine import Context, Machine
from sim.compiler.memory import Site
from sim.compiler.refusals import TRACKS_ORDER, Unsupported
from sim.compiler.registry import predicate, procedure
from sim.compiler.values import Buffer, Cell, Generator, pack, reachable

# Library functions whose result does not depend on the order of their input, unless they say so.
_STOP_EARLY = ("any_of", "all_of", "is_among")
_INDIFFERENT = frozenset({*_STOP_EARLY, "total", "extreme", "sorted_list", "set_of"})
_NEEDED = "needed"
_UNKNOWN_ORDER = (
    "a use of the order of a `set` of more than ints and cards, or that `__init__` filled",
    "use a list or a CardSet, or put the set itself through `sorted` first, with no key",
)

#: Notes that the order of any set whose loop feeds this step matters after all.
need_order = procedure(Machine.need_order)


@procedure
def scramble(m: Machine, keys: Buffer) -> None:
    """Note that the order of the sets made at this site cannot be reproduced."""
    keys.meta.marks.add("scrambled")


@procedure
def inherit_order(m: Machine, keys: Buffer, source: Buffer) -> None:
    keys.meta.order_sources.add(source.meta)


@procedure
def begin_loop(m: Machine, keys: Buffer) -> None:
    frames = m.state.frames
    depth = len(frames) - 1
    while _only_passes_on(frames[depth]):
        depth -= 1
    consumer = frames[depth].routine
    name = consumer.code.co_name
    # If the user's code has a name for a generator, it could take what `any` leaves of it.
    outer = _variables([frame for frame in frames[:depth] if not frame.routine.is_library])
    may_leave_some = name in _STOP_EARLY and Generator in map(type, outer)
    may_take_some = _reaches_a_generator(_variables(frames[depth:]), m.state.heap)
    is_indifferent = consumer.is_library and name in _INDIFFERENT
    may_matter = not is_indifferent or may_leave_some or may_take_some or m.may_catch()
    loops = m.set_loops.setdefault(_NEEDED if may_matter else (m.context()[: depth + 1], consumer), {})
    loops.setdefault(keys.meta, m.located(Unsupported(*_UNKNOWN_ORDER)))


@predicate
def is_fed_in_no_order(m: Machine) -> bool:
    """Whether the running function loops over a set of unknown order, perhaps through generators."""
    return any(map(_has_no_order, m.set_loops.get((m.context()[:-1], m.state.frames[-1].routine), ())))


def order_refusal(m: Machine) -> Unsupported | None:
    """That of the first loop which needs an order that cannot be known, or is not tracked."""
    _spread_effects(m)
    for site, refusal in m.set_loops[_NEEDED].items():
        for source in reachable(site, lambda each: [*each.order_sources, *each.group]):
            source.marks.add("ordered")
            if "scrambled" in source.marks or _has_no_order(source):
                return refusal
    is_untracked = m.set_loops[_NEEDED] and TRACKS_ORDER not in m.modes
    return Unsupported("a use of the order of a `set`", mode=TRACKS_ORDER) if is_untracked else None


def _spread_effects(m: Machine) -> None:
    """Tell the loops over sets of the effects inside them, which are known once all sites are unified."""
    needed, effects = m.set_loops.setdefault(_NEEDED, {}), list(m.effects)
    for context, written in effects:
        function = context[1][2]
        # A parameter's site, made nowhere, is left to the callers.
        for target in reachable(written, lambda site: site.stands_for if site and site.made_at else ()):
            made_at = target.made_at if target else ()
            makers = _loops_around(made_at)  # A loop may change what it has made itself.
            for key in _loops_around(context):
                for site, refusal in m.set_loops.get(key, {}).items() if key not in makers else ():
                    needed.setdefault(site, refusal)
            if not (made_at and made_at[1][2] is function):  # callers see it
                passed_on = {(call[0], given.get(target)): None for call, given in function.calls.items()}
                effects += [effect for effect in passed_on if effect not in m.effects]
                m.effects |= passed_on


def _loops_around(context: Context) -> list[Any]:
    return [(context[:depth], context[depth][0]) for depth in range(1, len(context))]


def _has_no_order(site: Site) -> bool:
    """Whether its shapes alone show that a set's order cannot be known."""
    return any(shape == "str" or not (type(shape) is str or shape[1] is Card) for shape in site.shapes)


def _variables(frames: list[Frame]) -> list[Any]:
    """The values that these frames have names for. The iterator of a comprehension has none."""
    pairs = (pair for frame in frames for pair in zip(frame.routine.names, frame.locals, strict=True))
    return [value for name, value in pairs if name != ".0"]


def _reaches_a_generator(values: list[Any], heap: list[Any]) -> bool:
    """Whether the body of a loop with these variables could advance a generator that was made outside it."""
    found = reachable(pack(*values), lambda x: [heap[x.meta]] if type(x) is Cell else getattr(x, "items", ()))
    return any(type(each) is Generator and type(heap[each.meta]) is Frame for each in found)


def _only_passes_on(frame: Frame) -> bool:
    name = frame.routine.code.co_name
    return name == "<genexpr>" or (frame.routine.is_prelude and name == "_looped")
