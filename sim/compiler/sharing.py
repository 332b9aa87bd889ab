"""A class with both compiled and interpreted methods has its data in two places.

Simple values on self are copied across around each interpreted call. A compiled method that shares anything
else which the interpreted ones may change, or may see changed, is interpreted too.
"""

from __future__ import annotations

import collections
from typing import Any

import numpy as np

from sim.compiler.machine import Machine
from sim.compiler.marshalling import is_simple
from sim.compiler.memory import UNSET, Layout, Site, reachable_from
from sim.compiler.reach import Reach, mutables_in
from sim.compiler.refusals import Unsupported
from sim.compiler.values import NONE, flatten
from sim.strategy.parameters import attributes

_NONE = flatten(NONE, [])


def _is_sealed(container: Any) -> bool:
    """Whether indexing it can neither fill in a key nor hand out a row through which it could be changed."""
    if isinstance(container, np.ndarray):
        return container.ndim < 2
    return not isinstance(container, collections.defaultdict)


class Sharing:
    def __init__(self, m: Machine, interpreted: list[str]) -> None:
        self._m = m
        self._interpreted = interpreted
        self._strategy = strategy = m.survey.strategy
        self._attributes = attributes(strategy)
        self.reach = reach = Reach(strategy, interpreted)
        self._seen: set[int] = set()  # the mutable objects that interpreted code can get at
        self._changed: set[int] = set()  # and those that it may change
        for (name, _), value in reach.values.items():
            self._seen.update(map(id, mutables_in(value, strategy)))
            # What lies in an object's attributes comes up under the names of those.
            found = list(mutables_in(value, strategy, through_objects=False))
            if name in reach.handled or not all(each is value and _is_sealed(each) for each in found):
                self._changed.update(map(id, found))
        #: The attributes to copy across.
        self.synced: list[str] = []

    def conflicts(self) -> dict[int, Unsupported]:
        """The compiled methods that must be interpreted too."""
        refusals = {}
        for method, uses in self._m.uses.items():
            for (kind, name), place in uses.items():
                if method not in refusals and self._is_at_risk(kind, name, place is not None):
                    others = " and ".join(f"`{each}`" for each in self._interpreted)
                    what = {"self": f"`self.{name}`", "data": "a global object"}.get(kind, f"`{name}`")
                    refusals[method] = Unsupported(
                        f"{what}, which it shares with the interpreted {others}", f"make {others} compile"
                    )
                    refusals[method].place = place
        return refusals

    def _is_at_risk(self, kind: str, name: Any, is_users: bool) -> bool:
        reach = self.reach
        if kind == "self":
            return not self._can_share(name, self._m.survey.root.slots[name])
        if kind == "method":  # An instance's own attribute hides it, and so does another class.
            return not reach.assigned_attributes.isdisjoint((name, "__class__"))
        if not is_users:
            return False
        if kind == "data":
            return self._may_change(name.target, self._m.survey.globals[name])
        return name in reach.assigned_globals or name in reach.assigned_attributes

    def _any_of(self, value: Any, among: set[int]) -> bool:
        return any(id(each) in among for each in mutables_in(value, self._strategy))

    def _can_share(self, name: str, slot: Site) -> bool:
        reach = self.reach
        is_named = name in reach.names or reach.is_reflective
        is_assigned = name in reach.assigned_attributes or reach.is_reflective
        if all(map(is_simple, slot.shapes)):
            if is_assigned and not self._expect_assignments(name, slot):
                return False
            if (is_assigned or slot.is_written) and name not in self.synced:
                self.synced.append(name)
            return True
        value = self._attributes.get(name)
        if any(place.is_written for place in reachable_from(slot) if place is not self._m.survey.root):
            return not is_named and not self._any_of(value, self._seen)
        return not is_assigned and not self._may_change(value, slot)

    def _may_change(self, value: Any, site: Site) -> bool:
        layouts = [place for place in reachable_from(site) if isinstance(place, Layout)]
        names = {name for layout in layouts for name in layout.slots}
        reach = self.reach
        return (
            reach.is_reflective
            or bool(names & reach.assigned_attributes)
            or self._any_of(value, self._changed)
        )

    def _expect_assignments(self, name: str, slot: Site) -> bool:
        """Make room for what interpreted code is likely to assign. False if there is no telling."""
        if all(shape in (UNSET, _NONE) or shape[2:] == ((),) for shape in slot.shapes):
            return False
        # `Class.name = ...` cannot be told from `self.name = ...`, and would not reach the instance's copy.
        if any(value is type(self._strategy) for value in self.reach.values.values()) or not {
            "type",
            "__class__",
        }.isdisjoint(self.reach.names):
            return name in vars(self._strategy)
        if "int" in slot.shapes or "float" in slot.shapes:
            slot.tag("mixed")
        slot.tag(_NONE)
        return True
