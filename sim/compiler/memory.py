"""Values in memory. Each place that holds values has an allocation Site, which lists their shapes.

A stored value is a tag (the number of its shape) and then its scalars, a word each. Sizes and offsets are
known only when translation ends, so the instructions that need them are written then.

Lists made at different places must be able to share a variable, or every mix of them would need its own copy
of the code. So where two meet their sites are unified: they join one group, which holds the same shapes.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sim.compiler import values as v
from sim.compiler.blocks import WIDE, Block
from sim.compiler.registry import MISSING

# A seat's memory begins with these words. An arena is a cursor and an end; one lasts a game, one a call.
GAME_ARENA, CALL_ARENA, CALL_ARENA_START, PRISTINE, PRISTINE_BYTES, GLOBALS = 0, 2, 4, 5, 6, 7
# Then two tables of long strings, which arena takes new ones, and where this call's view is to be kept.
KNOWN_TEXTS, MADE_TEXTS, TEXT_ARENA, KEPT_VIEW, ROOT = 8, 9, 10, 11, 12
KNOWN_CHAINS = 64
# A buffer's header. Only imported buffers and those marked "counted" have the last word.
LENGTH, CAPACITY, DATA, REMOVALS = range(4)

FULL_ARENA = "too many lists, dicts or objects in one decision or game"
UNSET: v.Shape = v.flatten(v.static(MISSING), [])


class Site:
    """An attribute, or the elements of all the buffers or arrays made at one place."""

    def __init__(self, key: Any, is_global: bool, common_tags: dict[Any, int] | None) -> None:
        self.arena = CALL_ARENA
        self.offset = 0  # of an attribute, in words from the start of its object
        self.made_at = key if type(key) is tuple else ()  # the context of the step that makes it, if any
        self.is_global = is_global
        self.is_imported = False  # it holds data that existed before the game
        self.is_written = False
        self.shapes: list[v.Shape] = []
        self.readers: list[Callable[[int, v.Shape], None]] = []  # each is told of every new tag and shape
        self.marks: set[str] = set()
        self.can_unify = common_tags is not None
        self.group = [self]  # the sites that it has been unified with
        self.stands_for: dict[Site, None] = {}  # those whose buffers may be held under this site's name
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
        if not self.can_unify:
            return self
        sites.append(self)
        return "counted" in self.marks

    @property
    def size(self) -> int:
        """The words that one value takes."""
        return 1 + max((n_words(v.kinds_of(shape)) for shape in self.shapes), default=0)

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
        self.samples: list[Any] = []

    @property
    def size(self) -> int:
        return sum(slot.size for slot in self.slots.values())

    @property
    def is_written(self) -> bool:
        return any(slot.is_written for slot in self.slots.values())

    def targets(self) -> list[Site | Layout]:
        return list(self.slots.values())


def reachable_from(start: Site | Layout) -> dict[Site | Layout, None]:
    found = {start: None}
    pending = [start]
    while pending:
        for target in pending.pop().targets():
            if target not in found:
                found[target] = None
                pending.append(target)
    return found


class Places:
    """All the sites and layouts of one translation, each made on first use of its key."""

    def __init__(self) -> None:
        self._places: dict[Any, Any] = {}
        self._common_tags: dict[Any, int] = {}

    def site(self, key: Any, is_global: bool = False) -> Site:
        return self._places.setdefault(key, Site(key, is_global, None))

    def made_site(self, key: Any) -> Site:
        """A site of buffers or arrays that are made during a game. Only these can be unified."""
        return self._places.setdefault(key, Site(key, False, self._common_tags))

    def sites(self) -> list[Site]:
        return [place for place in self._places.values() if isinstance(place, Site)]

    def layout(self, key: Any, cls: type, is_global: bool = False) -> Layout:
        return self._places.setdefault((key, cls), Layout(cls, is_global))

    def forget_paths(self) -> None:
        """Let go of what only translation needs."""
        for place in self._places.values():
            if isinstance(place, Site):
                place.readers, place.made_at = [], ()
            else:
                place.samples.clear()

    def lay_out(self, root: Layout) -> None:
        """Settle the offsets and arenas. Only what `self` can reach needs to last beyond a call."""
        for place in reachable_from(root):
            place.arena = GAME_ARENA
        for place in self._places.values():
            offset = 0
            for slot in place.slots.values() if isinstance(place, Layout) else ():
                slot.offset, offset = offset, offset + slot.size


def write(block: Block, site: Site, address: str, value: v.Value) -> None:
    leaves: list[v.Scalar] = []
    block.store(str(site.tag(v.flatten(value, leaves))), address)
    write_scalars(block, leaves, address)


def write_scalars(block: Block, leaves: list[v.Scalar], address: str) -> None:
    """Write them after the word at `address`."""
    offset = 1
    for leaf in leaves:
        if leaf.kind == "bool":
            block.store(block.let(f"zext i1 {leaf.ir} to i64"), address, offset)
        else:
            block.store(leaf.ir, address, offset, v.LLVM_TYPES[leaf.kind])
        if leaf.is_int:
            block.store(block.let(f"zext i1 {leaf.is_int} to i64"), address, offset + 1)
        offset += n_words([leaf.kind])


def read(block: Block, shape: v.Shape, address: str) -> v.Value:
    """The value at `address`, given that it has this shape."""
    return v.assemble(shape, iter(read_scalars(block, v.kinds_of(shape), address)))


def read_scalars(block: Block, kinds: list[str], address: str) -> list[v.Scalar]:
    leaves = []
    offset = 1
    for kind in kinds:
        leaf = v.Scalar(kind, block.load(address, offset, "i64" if kind == "bool" else v.LLVM_TYPES[kind]))
        if kind == "bool":
            leaf.ir = block.let(f"trunc i64 {leaf.ir} to i1")
        if kind == "mixed":
            leaf.is_int = block.let(f"trunc i64 {block.load(address, offset + 1)} to i1")
        offset += n_words([kind])
        leaves.append(leaf)
    return leaves


def n_words(kinds: list[str]) -> int:
    return len(kinds) + kinds.count("mixed") + (v.WIDE_BITS // 64 - 1) * kinds.count("wide")


def _growth() -> str:
    """The text of `@grow`. A buffer grows in the arena that has its header."""
    block = Block()
    start, end = (block.load("%self", word) for word in (CALL_ARENA_START, CALL_ARENA + 1))
    offset, span = block.let(f"sub i64 %buffer, {start}"), block.let(f"sub i64 {end}, {start}")
    is_inside, capacity = block.let(f"icmp ult i64 {offset}, {span}"), block.load("%buffer", CAPACITY)
    arena = block.let(f"select i1 {is_inside}, i64 {CALL_ARENA}, i64 {GAME_ARENA}")
    wanted = block.let(f"add i64 {block.let(f'shl i64 {capacity}, 1')}, 16")
    words, old_words = (block.let(f"mul i64 {count}, %size") for count in (wanted, capacity))
    address = block.let(f"call i64 @allocate(i64 %self, i64 {arena}, i64 {words})")
    block.require(block.let(f"icmp ne i64 {address}, 0"))
    block.copy(address, block.load("%buffer", DATA), block.let(f"shl i64 {old_words}, 3"))
    block.store(wanted, "%buffer", CAPACITY)
    block.store(address, "%buffer", DATA)
    return block.defining("internal i1 @grow(i64 %self, i64 %buffer, i64 %size) noinline", "i1 1", "i1 0")


def _reset() -> str:
    block = Block()
    block.copy("%self", block.load("%self", PRISTINE), block.load("%self", PRISTINE_BYTES))
    return block.defining("i64 @reset(i64 %view, i64 %self)")


_ARITHMETIC = "\n".join(
    f"declare {{{bits}, i1}} @llvm.s{name}.with.overflow.{bits}({bits}, {bits})"
    for bits in ("i64", WIDE)
    for name in ("add", "sub", "mul")
)
RUNTIME = f"""
define internal i64 @allocate(i64 %self, i64 %arena, i64 %words) alwaysinline {{
  %seat = inttoptr i64 %self to ptr
  %cursor_at = getelementptr i64, ptr %seat, i64 %arena
  %end_at = getelementptr i64, ptr %cursor_at, i64 1
  %cursor = load i64, ptr %cursor_at
  %end = load i64, ptr %end_at
  %free_bytes = sub i64 %end, %cursor
  %free = lshr i64 %free_bytes, 3
  %fits = icmp ult i64 %words, %free
  %bytes = shl i64 %words, 3
  %next = add i64 %cursor, %bytes
  store i64 %next, ptr %cursor_at
  %address = select i1 %fits, i64 %cursor, i64 0
  ret i64 %address
}}

define internal void @clear(i64 %address, i64 %words) alwaysinline {{
  %start = inttoptr i64 %address to ptr
  %bytes = shl i64 %words, 3
  call void @llvm.memset.p0.i64(ptr %start, i8 0, i64 %bytes, i1 false)
  ret void
}}

{_growth()}

define internal i1 @make_room(i1 %is_full, i64 %self, i64 %buffer, i64 %size) alwaysinline {{
  br i1 %is_full, label %full, label %done
full:
  %fits = call i1 @grow(i64 %self, i64 %buffer, i64 %size)
  ret i1 %fits
done:
  ret i1 true
}}

; With `optnone`, LLVM cannot narrow this to 128 bits, for which it would call a routine that we do not link.
define internal {WIDE} @wide_quotient({WIDE} %left, {WIDE} %right) noinline optnone {{
  %quotient = sdiv {WIDE} %left, %right
  ret {WIDE} %quotient
}}

{_reset()}

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
{_ARITHMETIC}
declare i64 @llvm.umin.i64(i64, i64)
declare double @llvm.fabs.f64(double)
!0 = !{{!"branch_weights", i32 100000, i32 1}}
!1 = !{{!"branch_weights", i32 1, i32 100000}}
"""
