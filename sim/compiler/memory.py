"""Values in memory. Each place that holds values has a Site, which lists the shapes that can be there.

A stored value is a tag (the number of its shape) and then its scalars, a word each. Sizes and offsets are
known only when translation ends, so the code has `$names` for them until then.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from sim.compiler.blocks import Block
from sim.compiler.refusals import Unsupported
from sim.compiler.registry import MISSING
from sim.compiler.values import (
    Buffer,
    Memory,
    Object,
    Scalar,
    Shape,
    Value,
    assemble,
    flatten,
    kinds_of,
    parts_of,
    static,
)

# A seat's memory begins with these words. An arena is a cursor and an end; one lasts a game, one a call.
GAME_ARENA, CALL_ARENA, CALL_ARENA_START, PRISTINE, PRISTINE_BYTES, GLOBALS, ROOT = 0, 2, 4, 5, 6, 7, 8
# A buffer's header. Only imported buffers and those marked "counted" have the last word.
LENGTH, CAPACITY, DATA, REMOVALS = range(4)

# The site of the buffers that an outlined function is given. Its caller says which arena is theirs.
BORROWED = "borrowed"
UNSET: Shape = flatten(static(MISSING), [])


class Site:
    """An attribute, or the elements of all the buffers or arrays made at one place."""

    def __init__(self, number: int, key: Any, is_global: bool) -> None:
        self.number = number
        self.made_at = key if type(key) is tuple else ()  # the context of the step that makes it, if any
        self.is_global = is_global
        self.is_imported = False  # it holds data that existed before the game
        self.is_written = False
        self.shapes: list[Shape] = []
        self.readers: list[Callable[[int], None]] = []  # each is told the tag of every new shape
        self.marks: set[str] = set()
        self.if_kept: list[tuple[int, Unsupported]] = []  # by method: why it may not outlast a call

    def tag(self, shape: Shape) -> int:
        if shape not in self.shapes:
            self.shapes.append(shape)
            for reader in self.readers:
                reader(len(self.shapes) - 1)
        return self.shapes.index(shape)

    @property
    def size(self) -> int:
        """The words that one value takes."""
        kinds = map(kinds_of, self.shapes)
        return 1 + max((len(each) + each.count("mixed") for each in kinds), default=0)

    def targets(self) -> list[Site | Layout]:
        """What its values point to."""
        parts = (part for shape in self.shapes for part in parts_of(shape))
        return [part[1] for part in parts if part[0] in (Buffer, Memory, Object)]


class Layout:
    """The instances of a class that are made, or found, at one place. It has the attributes that are used."""

    def __init__(self, number: int, cls: type, is_global: bool) -> None:
        self.number = number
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

    def offsets(self) -> Iterator[tuple[str, Site, int]]:
        offset = 0
        for name, slot in self.slots.items():
            yield name, slot, offset
            offset += slot.size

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

    def site(self, key: Any, is_global: bool = False) -> Site:
        return self._places.setdefault(key, Site(len(self._places), key, is_global))

    def layout(self, key: Any, cls: type, is_global: bool = False) -> Layout:
        return self._places.setdefault((key, cls), Layout(len(self._places), cls, is_global))

    def forget_paths(self) -> None:
        """Let go of what only translation needs."""
        for place in self._places.values():
            if isinstance(place, Site):
                place.readers, place.made_at = [], ()
            else:
                place.samples.clear()

    def measures(self, root: Layout) -> dict[str, int | str]:
        """The value of each `$name`. Only what `self` can reach needs to last beyond a call."""
        kept = reachable_from(root)
        found: dict[str, int | str] = {}
        for place in self._places.values():
            found[f"size{place.number}"] = place.size
            found[f"arena{place.number}"] = GAME_ARENA if place in kept else CALL_ARENA
            if isinstance(place, Layout):
                found |= {f"offset{slot.number}": offset for _, slot, offset in place.offsets()}
        if BORROWED in self._places:
            found[f"arena{self._places[BORROWED].number}"] = "%arena"
        return found


def write(block: Block, site: Site, address: str, value: Value) -> None:
    leaves: list[Scalar] = []
    block.store(str(site.tag(flatten(value, leaves))), address)
    words = []
    for leaf in leaves:
        if leaf.kind in ("float", "mixed"):
            words.append(block.let(f"bitcast double {leaf.ir} to i64"))
        else:
            words.append(block.let(f"zext i1 {leaf.ir} to i64") if leaf.kind == "bool" else leaf.ir)
        if leaf.is_int:
            words.append(block.let(f"zext i1 {leaf.is_int} to i64"))
    for offset, word in enumerate(words, 1):
        block.store(word, address, offset)


def read(block: Block, shape: Shape, address: str) -> Value:
    """The value at `address`, given that it has this shape."""
    leaves = []
    offset = 1
    for kind in kinds_of(shape):
        leaf = Scalar(kind, block.load(address, offset, "double" if kind in ("float", "mixed") else "i64"))
        if kind == "bool":
            leaf.ir = block.let(f"trunc i64 {leaf.ir} to i1")
        if kind == "mixed":
            offset += 1
            leaf.is_int = block.let(f"trunc i64 {block.load(address, offset)} to i1")
        offset += 1
        leaves.append(leaf)
    return assemble(shape, iter(leaves))


def advanced(block: Block, address: str, words: str) -> str:
    return block.let(f"add i64 {address}, {block.let(f'shl i64 {words}, 3')}")


def allocate(block: Block, place: Site | Layout, words: str) -> str:
    """The address of some zeroed words."""
    address = block.let(f"call i64 @allocate(i64 %self, i64 $arena{place.number}, i64 {words})")
    block.require(block.let(f"icmp ne i64 {address}, 0"))
    block.lines.append(f"call void @clear(i64 {address}, i64 {words})")
    return address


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

define internal i1 @grow(i64 %self, i64 %arena, i64 %buffer, i64 %size) noinline {{
  %header = inttoptr i64 %buffer to ptr
  %capacity_at = getelementptr i64, ptr %header, i64 {CAPACITY}
  %data_at = getelementptr i64, ptr %header, i64 {DATA}
  %capacity = load i64, ptr %capacity_at
  %doubled = shl i64 %capacity, 1
  %wanted = add i64 %doubled, 16
  %words = mul i64 %wanted, %size
  %address = call i64 @allocate(i64 %self, i64 %arena, i64 %words)
  %fits = icmp ne i64 %address, 0
  br i1 %fits, label %move, label %done
move:
  %old = load ptr, ptr %data_at
  %new = inttoptr i64 %address to ptr
  %old_words = mul i64 %capacity, %size
  %bytes = shl i64 %old_words, 3
  call void @llvm.memcpy.p0.p0.i64(ptr %new, ptr %old, i64 %bytes, i1 false)
  store i64 %wanted, ptr %capacity_at
  store i64 %address, ptr %data_at
  br label %done
done:
  ret i1 %fits
}}

define internal i1 @make_room(i1 %is_full, i64 %self, i64 %arena, i64 %buffer, i64 %size) alwaysinline {{
  br i1 %is_full, label %full, label %done
full:
  %fits = call i1 @grow(i64 %self, i64 %arena, i64 %buffer, i64 %size)
  ret i1 %fits
done:
  ret i1 true
}}

define i64 @reset(i64 %view, i64 %self) {{
  %seat = inttoptr i64 %self to ptr
  %pristine_at = getelementptr i64, ptr %seat, i64 {PRISTINE}
  %bytes_at = getelementptr i64, ptr %seat, i64 {PRISTINE_BYTES}
  %pristine = load ptr, ptr %pristine_at
  %bytes = load i64, ptr %bytes_at
  call void @llvm.memcpy.p0.p0.i64(ptr %seat, ptr %pristine, i64 %bytes, i1 false)
  ret i64 0
}}

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare {{i64, i1}} @llvm.sadd.with.overflow.i64(i64, i64)
declare {{i64, i1}} @llvm.ssub.with.overflow.i64(i64, i64)
declare {{i64, i1}} @llvm.smul.with.overflow.i64(i64, i64)
declare i64 @llvm.umin.i64(i64, i64)
declare double @llvm.fabs.f64(double)
!0 = !{{!"branch_weights", i32 100000, i32 1}}
!1 = !{{!"branch_weights", i32 1, i32 100000}}
"""
