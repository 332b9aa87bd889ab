"""Writes a strategy's data as the words that its code expects, and reads simple values back."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from sim.cards.cards import card_at, cards_of
from sim.cards.plays import GoRummy, lay_off_of, meld_of
from sim.compiler.destructuring import RECORDS, SCALARS, Handle, Parts, elements_of, own_attributes, parts
from sim.compiler.memory import GLOBALS, KNOWN_CHAINS, KNOWN_TEXTS, ROOT, Layout, Site
from sim.compiler.registry import HELPERS, MISSING
from sim.compiler.values import (
    EXACT,
    WIDE_BITS,
    Buffer,
    Identity,
    Memory,
    Object,
    Record,
    Shape,
    Static,
    Tuple,
    float_word,
    text_word,
    word_float,
    word_text,
)
from sim.strategy.parameters import attributes

_MAKERS: dict[type, Any] = dict(zip(RECORDS, (card_at, cards_of, meld_of, lay_off_of, GoRummy), strict=True))


class ShapeMismatch(Exception):
    """The data does not have the shapes that the code was made for."""


class Address(NamedTuple):
    is_restored: bool
    offset: int


class Marshaller:
    """Lays out a seat's words in two regions: what a game may change, restored for the next, and the rest."""

    def __init__(self) -> None:
        self.restored: list[Any] = [0] * ROOT
        self.fixed: list[Any] = []
        self.kept: list[Any] = []  # whatever the words point into
        # How to list each mutable thing that went in, and what that gave.
        self._contents: list[tuple[Callable[[], Any], list[Any]]] = []
        self._attributes: dict[str, Any] = {}
        self._seen: dict[tuple[int, bool], tuple[Any, Address]] = {}
        self._texts: dict[str, None] = {}

    def fill(self, strategy: Any, root: Layout, globals_: dict[Identity, Site]) -> None:
        self._attributes = attributes(strategy)
        self._object(strategy, root, self._attributes, True)
        table = self.restored[GLOBALS] = self._reserve(len(globals_), False)
        for number, (key, site) in enumerate(globals_.items()):
            address = self._reserve(site.size, False)
            self._put(address, 0, self.stored(key.target, site))
            self._put(table, number, [address])

    def spell_out(self, constants: set[str]) -> None:
        """Write the characters of the long strings, for code that reads them. See `kernels.texts`."""
        table = self.restored[KNOWN_TEXTS] = self._reserve(KNOWN_CHAINS, False)
        for text in sorted({*constants, *self._texts}):
            if (word := text_word(text)) < 0:
                node, chain = self._reserve(3 + len(text), False), word % KNOWN_CHAINS
                self._put(node, 0, [self.fixed[table.offset + chain], word, len(text), *map(ord, text)])
                self._put(table, chain, [node])

    def is_of(self, strategy: Any) -> bool:
        """Whether `fill` would give the same words again. This is far quicker than filling."""
        return _are_same(_listed(attributes(strategy)), _listed(self._attributes)) and all(
            _are_same(list(read()), then) for read, then in self._contents
        )

    def _watch(self, read: Callable[[], Any]) -> None:
        self._contents.append((read, list(read())))

    def words(self) -> tuple[np.ndarray, np.ndarray, dict[int, Any]]:
        """Both regions, with addresses counted in bytes from the first word; where those are; the handles."""
        words = [*self.restored, *self.fixed]
        places = [place for place, word in enumerate(words) if type(word) is Address]
        for place in places:
            is_restored, offset = words[place]
            words[place] = 8 * (offset if is_restored else len(self.restored) + offset)
        handles = {place: word.owner for place, word in enumerate(words) if type(word) is Handle}
        for place in handles:
            words[place] = 0
        return np.array(words, np.int64), np.array(places, np.intp), handles

    def stored(self, value: Any, site: Site) -> list[Any]:
        """The tag and words of a value."""
        for tag, shape in enumerate(site.shapes):
            try:
                return [tag, *self._words(value, shape, site.is_global)]
            except ShapeMismatch:
                continue
        raise ShapeMismatch

    def _reserve(self, size: int, is_restored: bool) -> Address:
        region = self.restored if is_restored else self.fixed
        region += [0] * size
        return Address(is_restored, len(region) - size)

    def _put(self, address: Address, offset: int, words: list[Any]) -> None:
        start = address.offset + offset
        (self.restored if address.is_restored else self.fixed)[start : start + len(words)] = words

    def _words(self, value: Any, shape: Shape, is_global: bool) -> list[Any]:
        if type(value) is Handle:
            return [value]
        if type(shape) is str:
            if type(value) is str:
                self._texts[value] = None
            return _scalar_words(value, shape)
        kind, meta, shapes = shape
        if kind is Static:
            if meta.target is not value and not (
                type(meta.target) is type(value) is str and meta.target == value
            ):
                raise ShapeMismatch
            return []
        if type(value) in SCALARS:
            raise ShapeMismatch
        if type(value) is tuple and kind is Tuple:
            found = Parts(Tuple, tuple, value)
        elif type(value) is tuple and meta is HELPERS["LongTuple"]:
            found = Parts(Record, meta, (Parts(Buffer, None, value),))
        else:
            found = parts(value)
        if found.kind is not kind:
            raise ShapeMismatch
        if kind in (Buffer, Memory, Object):
            return [self._pointer(found, meta, is_global)]
        if found.meta is not meta or len(found.items) != len(shapes):
            raise ShapeMismatch
        self.kept.append(value)
        pairs = zip(found.items, shapes, strict=True)
        return [word for item, each in pairs for word in self._words(item, each, is_global)]

    def _pointer(self, found: Parts, place: Any, is_global: bool) -> Any:
        if not place.is_imported:
            raise ShapeMismatch
        content = found.items
        # An object met twice stays one object. A dict is the content of two buffers, told apart by `meta`.
        key = (-id(content) if found.meta == "values" else id(content), is_global)
        if type(content) not in (tuple, frozenset) and key in self._seen:
            if self._seen[key][0] is not place:
                raise ShapeMismatch
            return self._seen[key][1]
        self.kept.append(content)
        try:
            if found.kind is Memory:
                return self._array(content, place, key)
            if found.kind is Buffer:
                self._watch(lambda: elements_of(found))
                return self._buffer(elements_of(found), place, key)
            if place.cls is not found.meta:
                raise ShapeMismatch
            self._watch(lambda: _listed(own_attributes(content)))
            return self._object(content, place, own_attributes(content), place.is_written)
        except ShapeMismatch:
            self._seen.pop(key, None)
            raise

    def _object(self, instance: Any, layout: Layout, values: dict[str, Any], is_restored: bool) -> Address:
        if not layout.methods.isdisjoint(values):
            raise ShapeMismatch
        address = self._reserve(max(layout.size, 1), is_restored)
        self._seen[id(instance), layout.is_global] = layout, address
        for name, slot in layout.slots.items():
            self._put(address, slot.offset, self.stored(values.get(name, MISSING), slot))
        return address

    def _buffer(self, elements: Any, site: Site, key: tuple[int, bool]) -> Address:
        if elements and "ordered" in site.marks:
            raise ShapeMismatch  # The order of a set depends on how it was filled.
        size, length = site.size, len(elements)
        header = self._reserve(4, site.is_written)
        data = self._reserve(size * length, site.is_written)
        self._seen[key] = site, header
        self._put(header, 0, [length, length, data])
        for place, element in enumerate(elements):
            self._put(data, size * place, self.stored(element, site))
        return header

    def _array(self, array: np.ndarray, site: Site, key: tuple[int, bool]) -> Any:
        if site.is_written or not (array.flags.c_contiguous and array.flags.aligned):
            self._watch(lambda: [object()])  # It is copied, and a change to it would not show.
        if not site.is_written:
            self.kept.append(np.require(array, requirements=["C", "A"]))
            return self.kept[-1].ctypes.data
        if not array.flags.writeable:
            raise ShapeMismatch
        words = np.frombuffer(array.tobytes() + bytes(-array.nbytes % 8), np.int64).tolist()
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
    if kind == "mixed" and (cls is float or (cls is int and abs(value) < EXACT)):
        return [float_word(value), int(cls is int)]
    if kind == "wide" and cls is int and value.bit_length() < WIDE_BITS:
        return np.frombuffer(value.to_bytes(WIDE_BITS // 8, sys.byteorder, signed=True), np.int64).tolist()
    if SCALARS.get(cls) != kind or (cls is int and not -(2**63) <= value < 2**63):
        raise ShapeMismatch
    return [float_word(value) if cls is float else text_word(value) if cls is str else int(value)]


def decoded(shape: Shape, words: Iterator[int]) -> Any:
    """The Python value for the words of a simple shape."""
    if shape == "mixed":
        number = word_float(next(words))
        return int(number) if next(words) else number
    if type(shape) is str:
        readers: dict[str, Any] = {"int": int, "bool": bool, "float": word_float, "str": word_text}
        return readers[shape](next(words))
    kind, meta, shapes = shape
    items = [decoded(each, words) for each in shapes]
    if kind is Static:
        return meta.target
    return tuple.__new__(meta, items) if kind is Tuple else _MAKERS[meta](*items)
