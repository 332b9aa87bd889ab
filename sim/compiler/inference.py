"""Finds the shapes of the data that exists before a game: the strategy's attributes and the globals it reads.

Only shapes go into the code. The values are written to each seat's memory (see `marshalling`), so other
values of a parameter need no other code.
"""

from __future__ import annotations

from types import FunctionType
from typing import Any

from sim.compiler.bytecode import routine_of
from sim.compiler.destructuring import SCALARS, Handle, elements_of, own_attributes, parts
from sim.compiler.memory import UNSET, Layout, Places, Site, reachable_from
from sim.compiler.refusals import Unsupported
from sim.compiler.registry import MISSING
from sim.compiler.values import (
    EXACT,
    Buffer,
    Identity,
    Member,
    Memory,
    Object,
    Record,
    Shape,
    Static,
    Tuple,
    literal,
)
from sim.strategy.parameters import attributes, declared
from sim.strategy.state.code import functions_in
from sim.strategy.state.copies import OwnedState


class ShapeInference:
    def __init__(self, strategy: Any, fixes_switches: bool) -> None:
        # If so, a bool or string parameter is a constant, and what it switches off need not compile.
        self._fixes_switches = fixes_switches
        self.has_switches = False
        self.places = Places()
        self.strategy = strategy
        self.root = self.places.layout("root", type(strategy))
        self.root.is_imported = True
        self.root.samples.append(strategy)
        self.globals: dict[Identity, Site] = {}
        self._attributes = attributes(strategy)
        self._belongings = OwnedState(strategy)
        # Each game has a copy of what is on self, so an object that is also a global is then two objects.
        self._seen: dict[tuple[Identity, bool], Shape] = {}
        self._seen[Identity(strategy), False] = (Object, self.root, ("int",))

    @property
    def has_state(self) -> bool:
        return any(place.is_written for place in reachable_from(self.root))

    def attributes_of(self, instance: Any, layout: Layout) -> dict[str, Any]:
        return self._attributes if layout is self.root else own_attributes(instance)

    def slot(self, layout: Layout, name: str) -> Site:
        if name not in layout.slots:
            site = layout.slots[name] = self.places.site((layout, name), layout.is_global)
            if not layout.is_imported:
                site.tag(UNSET)  # the tag 0, as in fresh memory
            for instance in list(layout.samples):
                self._add_attribute(layout, name, instance)
        return layout.slots[name]

    def global_site(self, value: Any) -> Site:
        """The site that holds this object and nothing else."""
        key = Identity(value)
        if key not in self.globals:
            self.globals[key] = self.places.site(key, is_global=True)
            self._add(self.globals[key], value, False)
        return self.globals[key]

    def _add_attribute(self, layout: Layout, name: str, instance: Any) -> None:
        value = self.attributes_of(instance, layout).get(name, MISSING)
        is_parameter = not layout.is_global and not _is_assigned(layout.cls, name)
        if layout is self.root and type(value) is int and name in declared(layout.cls):
            is_parameter &= declared(layout.cls)[name].hint is not int
        is_switch = type(value) is bool or (type(value) is str and layout is self.root)
        if is_switch and not _is_assigned(layout.cls, name):
            self.has_switches = True
            if self._fixes_switches:
                layout.slots[name].tag((Static, Identity(value), ()))
                return
        self._add(layout.slots[name], value, is_parameter)

    def _add(self, site: Site, value: Any, is_parameter: bool) -> None:
        site.is_imported = True
        site.tag(self._shape(value, (site,), is_parameter))

    def _shape(self, value: Any, path: tuple[Any, ...], is_parameter: bool) -> Shape:
        """`path` is the site that holds the value, and the way from there to the value."""
        if type(value) in SCALARS:
            if type(value) is int and abs(value) >= EXACT:
                return literal(value).kind
            return "mixed" if is_parameter and type(value) in (int, float) else SCALARS[type(value)]
        if type(value) is Handle:
            return "int"
        is_global = path[0].is_global
        key = (Identity(value), is_global)
        if key in self._seen:
            return self._seen[key]
        kind, meta, items = found = parts(value, is_parameter)
        if type(value) is FunctionType and not is_global and self._belongings.is_tied_indirectly(value):
            raise Unsupported("a function from `__init__` that reaches self indirectly", "make it a method")
        if kind is Object and not is_global and self._belongings.is_constant(value):
            raise Unsupported(
                "a global without attributes kept on self", "use `None` or `object()` as the mark"
            )
        if kind is Object:
            layout = self.places.layout(path, meta, is_global)
            layout.is_imported = True
            self._seen[key] = (Object, layout, ("int",))
            layout.samples.append(value)
            for name in list(layout.slots):
                self._add_attribute(layout, name, value)
            return self._seen[key]
        if kind is Buffer or kind is Memory:
            site = self.places.site(path, is_global)
            site.is_imported = True
            if kind is Buffer:
                self._add_elements(site, elements_of(found), is_parameter)
            return kind, site, ("int",)
        is_parameter = (
            is_parameter and isinstance(value, tuple) and kind is not Member and not _has_wide(value)
        )
        shapes = [self._shape(item, (*path, meta, place), is_parameter) for place, item in enumerate(items)]
        shape = (kind, meta, tuple(shapes))
        if kind is Record and type(value).__hash__ is None:
            self._seen[key] = shape
        return shape

    def _add_elements(self, site: Site, elements: Any, is_parameter: bool) -> None:
        if elements:
            site.marks.add("filled")
        shapes: dict[Shape, None] = {}
        for element in elements:
            if type(element) is tuple and len(element) <= 8:
                items = [self._shape(each, (site, place), is_parameter) for place, each in enumerate(element)]
                shapes[Tuple, tuple, tuple(items)] = None
            else:
                shapes[self._shape(element, (site,), is_parameter)] = None
        # The elements of a set come in an order that differs between processes, and the code must not.
        for shape in sorted(shapes, key=_sort_key):
            site.tag(shape)


def _sort_key(shape: Shape) -> str:
    return shape if type(shape) is str else f"{shape[0].__name__}({','.join(map(_sort_key, shape[2]))})"


def _has_wide(items: Any) -> bool:
    return any(type(item) is int and abs(item) >= EXACT for item in items)


def _is_assigned(cls: type, name: str) -> bool:
    """Whether the attribute is state, which keeps its exact type, and not a parameter."""
    members = [vars(owner)[key] for owner in cls.__mro__[:-1] for key in vars(owner) if key != "__init__"]
    codes = [function.__code__ for member in members for function in functions_in(member)]
    step = ("store_attribute", name)
    return any(name in code.co_names and step in routine_of(code).steps for code in codes)
