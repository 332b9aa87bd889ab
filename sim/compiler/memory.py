"""Values in memory. Each place that holds values has an allocation Site, which lists their shapes.

A stored value is a tag (the number of its shape) and then its scalars, a word each. Sizes and offsets are
known only when translation ends, so the instructions that need them are written then.

Lists made at different places must be able to share a variable, or every mix of them would need its own copy
of the code. So where two meet their sites are unified: they join one group, which holds the same shapes.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from sim.compiler import values as v
from sim.compiler.blocks import Block
from sim.compiler.registry import MISSING

# A seat's memory begins with these words. An arena is a cursor and an end; one lasts a game, one a call.
GAME_ARENA, CALL_ARENA, CALL_ARENA_START, PRISTINE, PRISTINE_BYTES, GLOBALS = 0, 2, 4, 5, 6, 7
# Then two tables of long strings, which arena takes new ones, and where this call's view is to be kept.
KNOWN_TEXTS, MADE_TEXTS, TEXT_ARENA, KEPT_VIEW = 8, 9, 10, 11
# Then the line and the cause of an exit, if those are traced, and the strategy.
EXIT_PLACE, EXIT_CAUSE, ROOT = 12, 13, 14
KNOWN_CHAINS = 64
# A buffer's header. Only imported buffers and those marked "counted" have the last word.
LENGTH, CAPACITY, DATA, REMOVALS = range(4)

_WIDTHS = {"mixed": 2, "wide": v.WIDE_BITS // 64}
UNSET: v.Shape = v.shape_of(v.static(MISSING))


class Site:
    """An attribute, or the elements of all the buffers or arrays made at one place."""

    def __init__(self, is_global: bool, made_at: Any = (), common_tags: dict[Any, int] | None = None) -> None:
        self.arena = CALL_ARENA
        self.offset = 0  # of an attribute, in words from the start of its object
        self.made_at = made_at  # the context of the step that makes it, if any
        self.is_global = is_global
        self.is_imported = common_tags is None  # if not, a game makes its buffers, and it can be unified
        self.is_written = False
        self.shapes: list[v.Shape] = []
        self.readers: list[Callable[[int, v.Shape], None]] = []  # each is told of every new tag and shape
        self.marks: set[str] = set()
        self.group = [self]  # the sites that it has been unified with
        self.stands_for: dict[Site, None] = {}  # those whose buffers may be held under this site's name
        self.order_sources: set[Site] = set()  # those on whose order that of its sets depends
        self.tagged: dict[int, v.Shape] = {}
        self._tags = {} if common_tags is None else common_tags

    def tag(self, shape: v.Shape) -> int:
        """The number of a shape, which the site holds from now on."""
        sites: list[Site] = []
        tag = self._tags.setdefault(structure_of(shape, sites), len(self._tags))
        group = self.group
        for member in group:
            if tag not in member.tagged:
                member.tagged[tag] = shape
                member.shapes.append(shape)
                for reader in member.readers:
                    reader(tag, shape)
            elif sites:
                own: list[Site] = []
                structure_of(member.tagged[tag], own)
                unify(own, sites)
        return tag if self.group is group else self.tag(shape)  # Lists of lists may have enlarged the group.

    def in_structure(self, sites: list[Site]) -> Any:
        """What stands for the site in a structure. One that can be unified is added to `sites`."""
        if self.is_imported:
            return self
        sites.append(self)
        return "counted" in self.marks

    @property
    def size(self) -> int:
        """The words that one value takes."""
        return 1 + max(map(_n_words, self.shapes), default=0)

    def targets(self) -> list[Site | Layout]:
        """What its values point to."""
        parts = (part for shape in self.shapes for part in v.parts_of(shape))
        return [*self.stands_for, *[part[1] for part in parts if part[0] in (v.Buffer, v.Memory, v.Object)]]


def structure_of(shape: v.Shape, sites: list[Site]) -> Any:
    """A shape without the sites that can be unified. These are added to `sites`."""
    if type(shape) is str:
        return shape
    kind, meta, items = shape
    if kind is v.Buffer or kind is v.Memory:
        return kind, meta.in_structure(sites), items
    return kind, meta, tuple([structure_of(item, sites) for item in items])


def unify(sites: list[Site], others: list[Site]) -> None:
    """Let each site stand for the other at its place."""
    for site, other in zip(sites, others, strict=True):
        if site is other or other in site.stands_for:
            continue
        site.stands_for[other] = None
        if site.group is not other.group:
            group = site.group + other.group
            for member in group:
                member.group = group
            for shape in site.shapes + other.shapes:
                site.tag(shape)


class Layout:
    """The instances of a class that games make, or that are found at one place, and the attributes used."""

    def __init__(self, cls: type, is_global: bool) -> None:
        self.arena = CALL_ARENA
        self.cls = cls
        self.is_global = is_global
        self.is_imported = False
        self.slots: dict[str, Site] = {}
        self.methods: set[str] = set()  # the names that were looked up on the class
        self.samples: list[dict[str, Any]] = []  # the attributes of each instance that exists already

    @property
    def size(self) -> int:
        return sum(slot.size for slot in self.slots.values())

    @property
    def is_written(self) -> bool:
        return any(slot.is_written for slot in self.slots.values())

    def targets(self) -> list[Site | Layout]:
        return list(self.slots.values())


def reachable_from(start: Site | Layout) -> dict[Site | Layout, None]:
    return v.reachable(start, lambda place: place.targets())


class Places:
    """All the sites and layouts of one translation, each made on first use of its key."""

    def __init__(self) -> None:
        self._sites: dict[Any, Site] = {}
        self._layouts: dict[Any, Layout] = {}
        self._common_tags: dict[Any, int] = {}

    def site(self, key: Any, is_global: bool = False) -> Site:
        return self._sites.setdefault(key, Site(is_global))

    def made_site(self, key: Any) -> Site:
        """A site of buffers or arrays that are made during a game. Only these can be unified."""
        return self._sites.setdefault(key, Site(False, key, self._common_tags))

    def layout(self, key: Any, cls: type, is_global: bool = False) -> Layout:
        return self._layouts.setdefault((key, cls), Layout(cls, is_global))

    def settle(self, root: Layout) -> None:
        """Fix the arenas and offsets, and let go of what only translation needs."""
        for place in reachable_from(root):  # Nothing else needs to last beyond a call.
            place.arena = GAME_ARENA
        for site in self._sites.values():
            site.readers, site.made_at = [], ()
        for layout in self._layouts.values():
            layout.samples, offset = [], 0
            for slot in layout.slots.values():
                slot.offset, offset = offset, offset + slot.size


def write(block: Block, value: v.Value, address: str, offset: int = 1) -> int:
    """Write a value's scalars, by default after its tag. Returns the offset at which they end."""
    if isinstance(value, v.Compound):
        for item in value.items:
            offset = write(block, item, address, offset)
        return offset
    if value.kind == "bool":
        value = v.integer(block.as_int(value))
    block.store(value.ir, address, offset, v.LLVM_TYPES[value.kind])
    if value.is_int:
        write(block, v.Scalar("bool", value.is_int), address, offset + 1)
    return offset + _n_words(value.kind)


def read(block: Block, shape: v.Shape, address: str, offset: int = 1) -> Any:
    """The value that was written there, given that it has this shape."""
    if type(shape) is not str:
        kind, meta, shapes = shape
        parts = zip(shapes, itertools.accumulate(map(_n_words, shapes), initial=offset), strict=False)
        return kind(meta, tuple([read(block, each, address, start) for each, start in parts]))
    if shape == "bool":
        return v.Scalar(shape, block.let(f"trunc i64 {block.load(address, offset)} to i1"))
    is_int = read(block, "bool", address, offset + 1).ir if shape == "mixed" else ""
    return v.Scalar(shape, block.load(address, offset, v.LLVM_TYPES[shape]), is_int)


def _n_words(shape: v.Shape) -> int:
    return _WIDTHS.get(shape, 1) if type(shape) is str else sum(map(_n_words, shape[2]))
