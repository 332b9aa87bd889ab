"""The data that exists before a game: the strategy's attributes and the globals that it reads.

`ShapeInference` finds its shapes, and only those go into the code. `SeatData` writes its values to each
seat's memory, so other values of a parameter need no other code.
"""

import operator
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from sim.compiler import memory
from sim.compiler import values as v
from sim.compiler.bytecode import routine_of
from sim.compiler.inspection import SCALARS, Handle, Parts, elements_of, own_attributes, parts
from sim.compiler.refusals import Unsupported
from sim.compiler.registry import HELPERS, MISSING
from sim.strategy.parameters import attributes, declared
from sim.strategy.state.code import functions_in
from sim.strategy.state.copies import OwnedState


class ShapeInference:
    def __init__(self, strategy: Any, fixes_switches: bool) -> None:
        # If so, a bool or string parameter is a constant, and what it switches off need not compile.
        self._fixes_switches = fixes_switches
        self.has_switches = False
        self.places = memory.Places()
        self.strategy = strategy
        self.root = self.places.layout("root", type(strategy))
        self.root.is_imported = True
        self.root.samples.append(attributes(strategy))
        self.globals: dict[v.Identity, memory.Site] = {}
        self._belongings = OwnedState(strategy)
        # Each game has a copy of what is on self, so an object that is also a global is then two objects.
        self._seen: dict[tuple[v.Identity, bool], v.Shape] = {}
        self._seen[v.Identity(strategy), False] = (v.Object, self.root, ("int",))

    @property
    def has_state(self) -> bool:
        return any(place.is_written for place in memory.reachable_from(self.root))

    def slot(self, layout: memory.Layout, name: str) -> memory.Site:
        if name not in layout.slots:
            site = layout.slots[name] = self.places.site((layout, name), layout.is_global)
            if not layout.is_imported:
                site.tag(memory.UNSET)  # the tag 0, as in fresh memory
            for sample in list(layout.samples):
                self._add_attribute(layout, name, sample.get(name, MISSING))
        return layout.slots[name]

    def global_site(self, value: Any) -> memory.Site:
        """The site that holds this object and nothing else."""
        key = v.Identity(value)
        if key not in self.globals:
            site = self.globals[key] = self.places.site(key, is_global=True)
            site.tag(self._shape(value, (site,), False))
        return self.globals[key]

    def _add_attribute(self, layout: memory.Layout, name: str, value: Any) -> None:
        site, is_parameter = layout.slots[name], not layout.is_global and not _is_assigned(layout.cls, name)
        if layout is self.root and type(value) is int and name in declared(layout.cls):
            is_parameter &= declared(layout.cls)[name].hint is not int
        is_switch = type(value) is bool or (type(value) is str and layout is self.root)
        if is_switch and not _is_assigned(layout.cls, name):
            self.has_switches = True
            if self._fixes_switches:
                site.tag((v.Static, v.Identity(value), ()))
                return
        site.tag(self._shape(value, (site,), is_parameter))

    def _shape(self, value: Any, path: tuple[Any, ...], is_parameter: bool) -> v.Shape:
        """`path` is the site that holds the value, and the way from there to the value."""
        if type(value) in SCALARS:
            if type(value) is int and abs(value) >= v.EXACT:
                return v.literal(value).kind
            return "mixed" if is_parameter and type(value) in (int, float) else SCALARS[type(value)]
        if type(value) is Handle:
            return "int"
        is_global = path[0].is_global
        key = (v.Identity(value), is_global)
        if key in self._seen:
            return self._seen[key]
        kind, meta, items = found = parts(value, is_parameter)
        if type(value) is FunctionType and not is_global and self._belongings.is_tied_indirectly(value):
            raise Unsupported("a function from `__init__` that reaches self indirectly", "make it a method")
        if kind is v.Object and not is_global and self._belongings.is_constant(value):
            raise Unsupported(
                "a global without attributes kept on self", "use `None` or `object()` as the mark"
            )
        if kind is v.Object:
            layout = self.places.layout(path, meta, is_global)
            layout.is_imported = True
            self._seen[key] = (v.Object, layout, ("int",))
            layout.samples.append(sample := own_attributes(value))
            for name in list(layout.slots):
                self._add_attribute(layout, name, sample.get(name, MISSING))
            return self._seen[key]
        if kind is v.Buffer or kind is v.Memory:
            site = self.places.site(path, is_global)
            if kind is v.Buffer:
                self._add_elements(site, elements_of(found), is_parameter)
            return kind, site, ("int",)
        is_parameter = (
            is_parameter and isinstance(value, tuple) and kind is not v.Member and not _has_wide(value)
        )
        shapes = [self._shape(item, (*path, meta, place), is_parameter) for place, item in enumerate(items)]
        shape = (kind, meta, tuple(shapes))
        if kind is v.Record and type(value).__hash__ is None:
            self._seen[key] = shape
        return shape

    def _add_elements(self, site: memory.Site, elements: Any, is_parameter: bool) -> None:
        if elements:
            site.marks.add("scrambled")  # If it is a set, its order depends on how it was filled.
        shapes: dict[v.Shape, None] = {}
        for element in elements:
            if type(element) is tuple and len(element) <= 8:
                items = [self._shape(each, (site, place), is_parameter) for place, each in enumerate(element)]
                shapes[v.Tuple, tuple, tuple(items)] = None
            else:
                shapes[self._shape(element, (site,), is_parameter)] = None
        # The elements of a set come in an order that differs between processes, and the code must not.
        for shape in sorted(shapes, key=_sort_key):
            site.tag(shape)


def _sort_key(shape: v.Shape) -> str:
    return shape if type(shape) is str else f"{shape[0].__name__}({','.join(map(_sort_key, shape[2]))})"


def _has_wide(items: Any) -> bool:
    return any(type(item) is int and abs(item) >= v.EXACT for item in items)


def _is_assigned(cls: type, name: str) -> bool:
    """Whether the attribute is state, which keeps its exact type, and not a parameter."""
    members = [vars(owner)[key] for owner in cls.__mro__[:-1] for key in vars(owner) if key != "__init__"]
    codes = [function.__code__ for member in members for function in functions_in(member)]
    step = ("store_attribute", name)
    return any(name in code.co_names and step in routine_of(code).steps for code in codes)


class ShapeMismatch(Exception):
    """The data does not have the shapes that the code was made for."""


class Address(NamedTuple):
    is_restored: bool
    offset: int


class SeatData:
    """A strategy's data, ready to be copied into seats. ShapeMismatch if the code is not for it.

    Its `words` are two regions: what a game may change, which is restored for the next, and the rest. Those
    at the places in `addresses` count bytes from the first word. Those in `handles` are for a seat to fill.
    """

    def __init__(
        self,
        strategy: Any,
        root: memory.Layout,
        globals_: dict[v.Identity, memory.Site],
        texts: set[str] | None,
    ) -> None:
        self._restored: list[Any] = [0] * memory.ROOT
        self._fixed: list[Any] = []
        self._kept: list[Any] = []  # whatever the words point into
        # How to list each mutable thing that went in, and what that gave.
        self._contents: list[tuple[Callable[[], Any], list[Any]]] = []
        self._seen: dict[tuple[int, bool], tuple[Any, Address]] = {}
        self._texts = set(texts or ())
        self._attributes = attributes(strategy)
        self._object(strategy, root, self._attributes, True)
        table = self._restored[memory.GLOBALS] = self._reserve(len(globals_), False)
        for number, (key, site) in enumerate(globals_.items()):
            address = self._reserve(site.size, False)
            self._put(address, 0, self._stored(key.target, site))
            self._put(table, number, [address])
        if texts is not None:
            self._spell_out()
        words, self.n_restored = [*self._restored, *self._fixed], len(self._restored)
        del self._restored, self._fixed
        self.addresses = np.flatnonzero([type(word) is Address for word in words])
        self.handles = {place: word.owner for place, word in enumerate(words) if type(word) is Handle}
        for place in self.addresses.tolist():
            is_restored, offset = words[place]
            words[place] = 8 * (offset if is_restored else self.n_restored + offset)
        self.words = np.array([0 if type(word) is Handle else word for word in words], np.int64)

    def _spell_out(self) -> None:
        """Write the characters of the long strings, for code that reads them. See `primitives.kernels`."""
        table = self._restored[memory.KNOWN_TEXTS] = self._reserve(memory.KNOWN_CHAINS, False)
        for text in sorted(self._texts):
            if (word := v.text_word(text)) < 0:
                node, chain = self._reserve(3 + len(text), False), word % memory.KNOWN_CHAINS
                self._put(node, 0, [self._fixed[table.offset + chain], word, len(text), *map(ord, text)])
                self._put(table, chain, [node])

    def is_of(self, strategy: Any) -> bool:
        """Whether the strategy would give the same words again. This is far quicker than writing them."""
        return _are_same(_listed(attributes(strategy)), _listed(self._attributes)) and all(
            _are_same(list(read()), then) for read, then in self._contents
        )

    def _watch(self, read: Callable[[], Any]) -> None:
        self._contents.append((read, list(read())))

    def _stored(self, value: Any, site: memory.Site) -> list[Any]:
        """The tag and words of a value."""
        for tag, shape in enumerate(site.shapes):
            try:
                return [tag, *self._words(value, shape, site.is_global)]
            except ShapeMismatch:
                continue
        raise ShapeMismatch

    def _reserve(self, size: int, is_restored: bool) -> Address:
        region = self._restored if is_restored else self._fixed
        region += [0] * size
        return Address(is_restored, len(region) - size)

    def _put(self, address: Address, offset: int, words: list[Any]) -> None:
        start = address.offset + offset
        (self._restored if address.is_restored else self._fixed)[start : start + len(words)] = words

    def _words(self, value: Any, shape: v.Shape, is_global: bool) -> list[Any]:
        if type(value) is Handle:
            return [value]
        if type(shape) is str:
            if type(value) is str:
                self._texts.add(value)
            return _scalar_words(value, shape)
        kind, meta, shapes = shape
        if kind is v.Static:
            made, now = (
                meta.target,
                value.meta.target if type(value) is Parts and value.kind is kind else value,
            )
            if made is not now and not (type(made) is type(now) is str and made == now):
                raise ShapeMismatch
            return []
        if type(value) in SCALARS:
            raise ShapeMismatch
        if type(value) is tuple and kind is v.Tuple:
            found = Parts(v.Tuple, tuple, value)
        elif type(value) is tuple and meta is HELPERS["LongTuple"]:
            found = Parts(v.Record, meta, (Parts(v.Buffer, None, value),))
        else:
            found = parts(value, is_global=is_global)
        if found.kind is not kind:
            raise ShapeMismatch
        if kind in (v.Buffer, v.Memory, v.Object):
            return [self._pointer(found, meta, is_global)]
        if found.meta is not meta or len(found.items) != len(shapes):
            raise ShapeMismatch
        self._kept.append(value)
        pairs = zip(found.items, shapes, strict=True)
        return [word for item, each in pairs for word in self._words(item, each, is_global)]

    def _pointer(self, found: Parts, place: Any, is_global: bool) -> Any:
        if not place.is_imported:
            raise ShapeMismatch
        content = found.items
        # An object met twice stays one object. A dict is the content of two buffers, told apart by `meta`.
        key = (-id(content) if type(found.meta) is str else id(content), is_global)
        if type(content) not in (tuple, frozenset) and key in self._seen:
            if self._seen[key][0] is not place:
                raise ShapeMismatch
            return self._seen[key][1]
        self._kept.append(content)
        try:
            if found.kind is v.Memory:
                return self._array(content, found.meta, place, key)
            if found.kind is v.Buffer:
                self._watch(lambda: elements_of(found))
                return self._buffer(elements_of(found), place, key)
            if place.cls is not found.meta:
                raise ShapeMismatch
            self._watch(lambda: _listed(own_attributes(content)))
            return self._object(content, place, own_attributes(content), place.is_written)
        except ShapeMismatch:
            self._seen.pop(key, None)
            raise

    def _object(
        self, instance: Any, layout: memory.Layout, values: dict[str, Any], is_restored: bool
    ) -> Address:
        if not layout.methods.isdisjoint(values):
            raise ShapeMismatch
        address = self._reserve(max(layout.size, 1), is_restored)
        self._seen[id(instance), layout.is_global] = layout, address
        for name, slot in layout.slots.items():
            self._put(address, slot.offset, self._stored(values.get(name, MISSING), slot))
        return address

    def _buffer(self, elements: Any, site: memory.Site, key: tuple[int, bool]) -> Address:
        if elements and "ordered" in site.marks:
            raise ShapeMismatch  # The order of a set depends on how it was filled.
        size, length = site.size, len(elements)
        header = self._reserve(4, site.is_written)
        data = self._reserve(size * length, site.is_written)
        self._seen[key] = site, header
        self._put(header, 0, [length, length, data])
        for place, element in enumerate(elements):
            self._put(data, size * place, self._stored(element, site))
        return header

    def _array(self, array: np.ndarray, seen: np.ndarray, site: memory.Site, key: tuple[int, bool]) -> Any:
        # A change to what was copied would not show, and any array can be given another shape or type.
        form = None if site.is_written or seen is not array else array.__array_interface__
        self._contents.append((lambda: [form == array.__array_interface__], [True]))
        if not site.is_written:
            self._kept.append(seen)
            return seen.ctypes.data
        if not array.flags.writeable:
            raise ShapeMismatch
        words = np.frombuffer(array.tobytes("A") + bytes(-array.nbytes % 8), np.int64).tolist()
        self._reserve(2 + len(self._restored) % 2, True)  # It lies as in `arrays.strided.empty`.
        address = self._reserve(len(words), True)
        self._seen[key] = site, address
        self._put(address, 0, words)
        return address


def _listed(values: dict[str, Any]) -> list[Any]:
    return [*values, *values.values()]


def _are_same(now: list[Any], then: list[Any]) -> bool:
    return len(now) == len(then) and all(map(operator.is_, now, then))


def _scalar_words(value: Any, kind: str) -> list[int]:
    cls = type(value)
    if kind == "mixed" and (cls is float or (cls is int and abs(value) < v.EXACT)):
        return [v.float_word(value), int(cls is int)]
    if kind == "wide" and cls is int and value.bit_length() < v.WIDE_BITS:
        return np.frombuffer(value.to_bytes(v.WIDE_BITS // 8, sys.byteorder, signed=True), np.int64).tolist()
    if SCALARS.get(cls) != kind or (cls is int and not -(2**63) <= value < 2**63):
        raise ShapeMismatch
    return [v.float_word(value) if cls is float else v.text_word(value) if cls is str else int(value)]
