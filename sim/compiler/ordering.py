"""Loops over sets. Their order is reproduced for some sets; for the others it must be shown not to matter.

At first only some built-ins are known to ignore it. If that is not enough, the class is translated again in
the mode TRACES_ORDER. Any loop may then keep totals, and add to sets and lists. These inherit the unknown
order, so each loop over a list is checked in the same way, and each use of a place in one.
"""

from __future__ import annotations

import collections
import enum
from typing import Any, NamedTuple

from sim.compiler.bytecode import Routine
from sim.compiler.commuting import Body, commuting_body
from sim.compiler.memory import Site
from sim.compiler.refusals import TRACES_ORDER, Unsupported
from sim.compiler.state import Frame
from sim.compiler.values import Cell, Generator, Member, Object, parts_of

# Library functions whose result does not depend on the order of their input, unless they say so.
_STOP_EARLY = ("any_of", "all_of", "is_among")
_INDIFFERENT = frozenset({*_STOP_EARLY, "total", "extreme", "sorted_list", "bits_of"})

Context = tuple[Any, ...]
#: A method's number, and the user's line.
Where = tuple[int, Any]


class Effect(enum.Enum):
    WRITE = enum.auto()
    APPEND = enum.auto()  # to a list
    ADD = enum.auto()  # to a set
    READ = enum.auto()


class _Loop(NamedTuple):
    site: Site
    body: Body | None  # None for a built-in that ignores the order


class Ordering:
    def __init__(self, is_tracked: bool, is_traced: bool) -> None:
        self.is_tracked = is_tracked  # whether sets keep CPython's tables, which slows them
        self.is_traced = is_traced
        self.must_track = False  # see `refusal`
        self.inexact_sums: set[tuple[Routine, int]] = set()
        self._sources: dict[Site, set[Site]] = {}
        # By the context of the consumer's caller, and the consumer.
        self._loops: dict[tuple[Context, Routine], dict[_Loop, Where]] = {}
        self._touched: dict[Any, dict[Site, set[Effect]]] = collections.defaultdict(dict)  # by loop
        self._needed: dict[Site, Where] = {}
        self._indexed: dict[Site, Where] = {}
        self._scrambled: set[Site] = set()
        self._appended_to: set[Site] = set()
        self._lists: set[Site] = set()  # those that are looped over
        self._sets: set[Site] = set()

    def scramble(self, site: Site) -> None:
        self._scrambled.add(site)

    def inherit(self, site: Site, source: Site) -> None:
        self._sources.setdefault(site, set()).add(source)

    def use_a_place(self, site: Site, where: Where) -> None:
        self._indexed.setdefault(site, where)

    @property
    def has_loops(self) -> bool:
        return bool(self._loops or self._needed)

    def begin_loop(
        self, site: Site, is_set: bool, frames: list[Frame], context: Context, place: Any, heap: list[Any]
    ) -> None:
        (self._sets if is_set else self._lists).add(site)
        depth = len(frames) - 1
        while _only_passes_on(frames[depth]):
            depth -= 1
        consumer = frames[depth].routine
        name = consumer.code.co_name
        may_leave_some = name in _STOP_EARLY and any(map(_holds_a_generator, frames[:depth]))
        may_catch = context[1][2].may_catch or any(frame.handler for frame in frames)
        may_take_some = any(_reaches_a_generator(frame, heap) for frame in frames[depth:])
        is_indifferent = consumer.is_library and name in _INDIFFERENT
        body = (
            commuting_body(consumer, frames[depth].pc - 1) if self.is_traced and not is_indifferent else None
        )
        if (is_indifferent or body) and not (may_leave_some or may_take_some or may_catch):
            self._loops.setdefault((context[: depth + 1], consumer), {})[_Loop(site, body)] = (
                context[0],
                place,
            )
        else:
            self._needed.setdefault(site, (context[0], place))

    def is_fed_in_no_order(self, context: Context) -> bool:
        loops = self._loops.get((context[:-1], context[-1][0]), ())
        return any(loop.site in self._sets and _has_no_order(loop.site) for loop in loops)

    def note(self, context: Context, target: Site | None, effect: Effect) -> None:
        """Tell the loops around a step of its effect, but for those inside which its target was made."""
        made_at = target.made_at if target else ()
        for depth in range(1, len(context)):
            key = context[:depth], context[depth][0]
            for loop, where in self._loops.get(key, {}).items():
                if not _is_inside(context, key, loop) or _is_inside(made_at, key, loop):
                    continue
                if target and loop.body and effect is not Effect.WRITE:
                    self._touched[key, loop].setdefault(target, set()).add(effect)
                elif effect is not Effect.READ:
                    self._needed.setdefault(loop.site, where)

    def _pass_on(self) -> None:
        """What a loop adds to has the loop's order. If the loop also looks at it, that order matters."""
        for key, loops in self._loops.items():
            for loop, where in loops.items():
                touched = self._touched[key, loop]
                grown = [site for site, effects in touched.items() if effects != {Effect.READ}]
                read = [site for site, effects in touched.items() if Effect.READ in effects]
                is_seen = not _with_aliases(grown).isdisjoint(_with_aliases(read))
                if is_seen or (loop.body and any((key[1], pc) in self.inexact_sums for pc in loop.body.sums)):
                    self._needed.setdefault(loop.site, where)
                for site in grown:
                    self.inherit(site, loop.site)
                    self._appended_to.update(site.twins if Effect.APPEND in touched[site] else ())

    def refusal(self) -> tuple[int, Unsupported] | None:
        """The first loop that needs an order which cannot be known, and its method. Sets `must_track`."""
        self._pass_on()
        self._needed = {
            site: where for site, where in self._indexed.items() if site in self._appended_to
        } | self._needed
        lists = self._lists | self._appended_to
        for site, (method, place) in self._needed.items():
            sites = [site]
            for each in sites:
                sites += self._sources.get(each, set()).difference(sites)
            sets = [each for each in sites if each not in lists]
            self.must_track |= not (self.is_tracked or self._sets.isdisjoint(sets))
            for each in sets:
                each.marks.add("ordered")
            if any(each in self._scrambled or "filled" in each.marks for each in sets) or any(
                map(_has_no_order, self._sets.intersection(sets))
            ):
                refusal = Unsupported(
                    "a use of the order of a `set` that holds strings or objects, or that `__init__` filled",
                    "use a list or a CardSet, or put the set itself through `sorted` first, with no key",
                    TRACES_ORDER,
                )
                refusal.place = place
                return method, refusal
        return None


def _has_no_order(site: Site) -> bool:
    """Whether its shapes alone show that a set's order cannot be known."""
    return any(
        part == "str" or part[0] in (Object, Member) for shape in site.shapes for part in parts_of(shape)
    )


def _with_aliases(sites: list[Site]) -> set[Site]:
    found = list(sites)
    for each in found:
        found += each.stands_for.keys() - found
    return set(found)


def _is_inside(context: Context, key: tuple[Context, Routine], loop: _Loop) -> bool:
    callers, consumer = key
    depth = len(callers)
    if len(context) <= depth or context[:depth] != callers or context[depth][0] is not consumer:
        return False
    return loop.body is None or context[depth][1] - 1 in loop.body.steps


def effect_in(context: Context, effect: Effect) -> Effect | None:
    """All that a set does to add an element counts as one effect."""
    for routine, _, _ in reversed(context[1:]):
        code = routine.code
        if not routine.is_prelude:
            break
        if code.co_qualname == "FrozenSet._add" or code.co_filename.endswith("set_tables.py"):
            return None if effect is Effect.READ else Effect.ADD
    return effect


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
    passers = ("FrozenSet._looped", "traced_items", "mapped", "filtered")
    return code.co_name == "<genexpr>" or (frame.routine.is_prelude and code.co_qualname in passers)
