"""Control flow: the state on a path, the paths still to be followed, and the join points where they meet.

The structure of a state is all of it but its scalars and the sites that can be unified. Paths whose states
have one structure share a block, and their scalars become its phis. A path with another structure (None where
the first had a Card) gets a version of its own, so no type is ever guessed. A scalar stays a constant until a
path brings another value; the block is then translated again.
"""

from __future__ import annotations

import heapq
import itertools
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sim.compiler import values as v
from sim.compiler.blocks import Block, Line, common_kind
from sim.compiler.bytecode import Routine
from sim.compiler.memory import Site, unify
from sim.compiler.refusals import Unsupported

#: What every function that is called gets before its own parameters. It writes its results to `%out`.
COMMON_PARAMETERS = "i64 %view, i64 %self, ptr noalias %fuel, ptr %scratch, i64 %depth, i64 %out"
# Each level of nesting is another shape, so `pair = (card, pair)` in a loop would never be done.
_DEEPEST_VALUE = 16
_MOST_GENERATORS = 24
_ENDLESS = ("a tuple or generator that is wrapped in a new one again and again", "use a list")


@dataclass(slots=True, eq=False)
class Frame:
    """One inlined call. An unbound variable, and CPython's NULL on the stack, are None."""

    routine: Routine
    globals: v.Identity
    locals: list[Any]
    stack: list[Any] = field(default_factory=list)
    pc: int = 0
    generator: v.Generator | None = None  # the one that this frame is running for
    has_forked: bool = False  # until it has, no other path can meet this one inside the frame

    def copy(self) -> Frame:
        return Frame(self.routine, self.globals, [*self.locals], [*self.stack], self.pc, self.generator, True)

    @property
    def handler(self) -> Any:
        """Where an exception goes from the step being run."""
        return self.routine.handlers[self.pc - 1] if self.pc else None


class State(NamedTuple):
    """The call stack, and a heap of the cells' values and the suspended generators' frames."""

    frames: list[Any]
    heap: list[Any]
    n_lent: int = 0  # the first entries of the heap are lent by the caller of a function that is not inlined

    def copy(self) -> State:
        return State([frame.copy() for frame in self.frames], self.heap.copy(), self.n_lent)

    def content(self, cell: v.Cell | v.Sealed) -> Any:
        held = self.heap[cell.meta] if type(cell) is v.Cell else cell
        return held.items[0] if type(held) is v.Sealed else held

    def allocate(self, content: Any) -> int:
        self.heap.append(content)
        return len(self.heap) - 1


class Frozen(NamedTuple):
    """A state taken apart. States with one structure can share code."""

    structure: Any
    leaves: list[v.Scalar]
    sites: list[Site]
    keys: list[int]  # where the structure's heap entries were


def freeze(state: State) -> Frozen:
    """What is dead is left out. The state's `frames` may also be plain values."""
    leaves: list[v.Scalar] = []
    sites: list[Site] = []
    renumbered = {key: key for key in range(state.n_lent)}
    reached = state.heap[: state.n_lent]

    def of_value(value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind is v.Scalar:
            leaves.append(value)
            return v.family(value)
        if value is None:
            return None
        if kind is v.Static:
            return kind, value.meta, ()
        if kind is v.Cell or kind is v.Generator:
            if value.meta not in renumbered:
                renumbered[value.meta] = len(reached)
                reached.append(state.heap[value.meta])
            return kind, renumbered[value.meta], ()
        if kind is Frame:
            live = value.routine.live[value.pc]
            variables = [of_value(each) if live >> i & 1 else None for i, each in enumerate(value.locals)]
            held = (of_value(value.generator), *map(of_value, value.stack))
            return kind, (value.routine, value.globals, value.pc, len(variables)), (*variables, *held)
        if depth > _DEEPEST_VALUE:
            raise Unsupported(*_ENDLESS)
        meta = value.meta.in_structure(sites) if kind is v.Buffer or kind is v.Memory else value.meta
        return kind, meta, tuple([of_value(item, depth + 1) for item in value.items])

    frames = tuple([of_value(frame) for frame in state.frames])
    heap = tuple([of_value(content) for content in reached])  # `reached` grows meanwhile
    if sum(type(content) is Frame for content in reached) > _MOST_GENERATORS:
        raise Unsupported(*_ENDLESS)
    return Frozen((frames, heap, state.n_lent), leaves, sites, list(renumbered))


def thaw(structure: Any, scalars: list[v.Scalar], sites: list[Site], keys: list[int] | None = None) -> State:
    """The inverse of `freeze`. With `keys`, values refer to the heap's entries by these."""
    leaves, remaining = iter(scalars), iter(sites)

    def to_value(shape: Any) -> Any:
        if shape is None:
            return None
        if type(shape) is str:
            return next(leaves)
        kind, meta, shapes = shape
        if (kind is v.Buffer or kind is v.Memory) and type(meta) is bool:
            meta = next(remaining)
        elif keys and (kind is v.Cell or kind is v.Generator):
            meta = keys[meta]
        items = [to_value(each) for each in shapes]
        if kind is not Frame:
            return kind(meta, tuple(items))
        routine, globals_, pc, count = meta
        return Frame(routine, globals_, items[:count], items[count + 1 :], pc, items[count], True)

    frames, heap, n_lent = structure
    return State([to_value(frame) for frame in frames], [to_value(content) for content in heap], n_lent)


@dataclass(eq=False)
class Function:
    """A native function: one of the strategy's methods, or a Python function that is not inlined."""

    name: str
    method: str  # the first that needed it
    block: Block  # the first
    rank: int  # A function of lower rank is translated earlier.
    may_catch: bool = False  # whether its callers have an exception handler ready
    entry: Entry | None = None  # None for a method
    exits: dict[Any, Any] = field(default_factory=dict)  # its ways to end, by the structure of the results
    callers: list[Callable[[Any], None]] = field(default_factory=list)  # each is told of every new exit
    calls: dict[Any, dict[Site, Site]] = field(default_factory=dict)  # by context: each parameter's argument


class JoinPoint:
    """A place and a structure of state. `slots` has, for each scalar, its unchanging value or its kind."""

    _STEADY: tuple[str, ...] = ("%view", "%root", "%p")  # A function has these from its start: no phi.

    def __init__(self, frozen: Frozen, block: Block) -> None:
        self.structure, self.sites = frozen.structure, frozen.sites
        self.slots: list[v.Scalar | str] = [
            leaf if leaf.known is not None or leaf.ir.startswith(self._STEADY) else leaf.kind
            for leaf in frozen.leaves
        ]
        self.block = block
        self.phis: list[v.Scalar] | None = None  # None while it waits to be translated
        self.arrivals: list[tuple[Block, list[v.Scalar]]] = []

    def widen(self, leaves: list[v.Scalar]) -> bool:
        """Make room for these scalars. True if anything changed."""
        slots = [
            slot
            if isinstance(slot, v.Scalar) and slot.is_same(leaf)
            else common_kind(slot if isinstance(slot, str) else slot.kind, leaf.kind)
            for slot, leaf in zip(self.slots, leaves, strict=True)
        ]
        changed, self.slots = slots != self.slots, slots
        return changed

    def open(self, function: Function) -> Path:
        self.block.__init__(self.block.numbers, self.block.note_exit)  # type: ignore[misc]
        self.phis = [
            v.Scalar(slot, (name := self._name(place)), f"{name}.int" if slot == "mixed" else "")
            if isinstance(slot, str)
            else slot
            for place, slot in enumerate(self.slots)
        ]
        state = thaw(self.structure, self.phis, self.sites)
        return Path(Origin(function, self, self.phis), self.block, state)

    def _name(self, place: int) -> str:
        return self.block.name()

    def passed(self, block: Block, leaves: list[v.Scalar]) -> list[tuple[str, str]]:
        """The type and the content of each register that these scalars fill, as they arrive from a block."""
        registers = []
        for slot, leaf in zip(self.slots, leaves, strict=True):
            if isinstance(slot, str):
                leaf = block.as_kind(leaf, slot)
                registers += [(v.LLVM_TYPES[slot], leaf.ir), *[("i1", leaf.is_int)] * (slot == "mixed")]
        return registers

    def close(self, reachable: dict[Block, None]) -> None:
        """Write the phis, and the jumps to them."""
        arrivals = {edge: self.passed(edge, leaves) for edge, leaves in self.arrivals if edge in reachable}
        text = []
        for place, (llvm_type, name) in enumerate(self.passed(self.block, self.phis or [])):
            sources = [f"[{passed[place][1]}, %{edge.last_label}]" for edge, passed in arrivals.items()]
            text.append(f"{name} = phi {llvm_type} {', '.join(sources)}")
        # LLVM drops a block of nothing but phis before it can turn them into selects. This store is dead,
        # but outlasts that moment, so `if score > best:` needs no unpredictable branch.
        self.block.lines[:0] = [*text, "store i64 0, ptr %anchor"] if text and len(arrivals) > 1 else text
        for edge in arrivals:
            edge.ending = f"br label %{self.block.label}"


class Entry(JoinPoint):
    """The start of a function that is called. Its calls meet here, and its phis are its parameters."""

    _STEADY = ("%view", "%root")

    def __init__(self, frozen: Frozen, function: Function) -> None:
        super().__init__(frozen, function.block)
        self.function = function

    def _name(self, place: int) -> str:
        return f"%p{place}"

    def typed(self, block: Block, leaves: list[v.Scalar]) -> str:
        """The text of an argument list, after the common part."""
        return "".join(f", {llvm_type} {word}" for llvm_type, word in self.passed(block, leaves))

    def close(self, reachable: dict[Block, None]) -> None:
        """Write the calls."""
        for block, (result, depth, *leaves) in self.arrivals:
            if block in reachable:
                common = f"i64 %view, i64 %self, ptr %fuel, ptr %scratch, i64 {depth.ir}, i64 %results"
                arguments = common + self.typed(block, leaves)
                block.lines.append(f"{result.ir} = call i64 @{self.function.name}({arguments})")


class Origin(NamedTuple):
    """The function that a path belongs to, and the last join point on it."""

    function: Function
    join_point: JoinPoint | None = None
    phis: list[v.Scalar] | None = None  # those that the join point had then

    @property
    def is_stale(self) -> bool:
        return self.join_point is not None and self.join_point.phis is not self.phis


class Path(NamedTuple):
    origin: Origin
    block: Block
    state: State
    first: Callable[[], None] | None = None  # what to do before the next step


class Flow:
    """The work list. Earlier places come first, so most paths have arrived when a join point is opened."""

    def __init__(self) -> None:
        self._join_points: dict[Any, JoinPoint] = {}
        self._queue: list[tuple[tuple[int, ...], int, Function, Path | JoinPoint]] = []
        self._order = itertools.count()

    def add(self, path: Path) -> None:
        self.push(path.origin.function, path.state, path)

    def arrive(self, function: Function, block: Block, state: State) -> None:
        frozen = freeze(state)
        join_point = self._join_points.get((function, frozen.structure))
        if join_point is None:
            join_point = self._join_points[function, frozen.structure] = JoinPoint(frozen, block.sibling())
            self.push(function, state, join_point)
        self.admit(function, join_point, frozen, state)
        # The jump has a block of its own, which a second translation of `block` leaves behind.
        edge = block.go_on()
        edge.successors = [join_point.block]
        join_point.arrivals.append((edge, frozen.leaves))

    def admit(self, function: Function, join_point: JoinPoint, frozen: Frozen, state: State) -> None:
        """Make the join point good for this state too."""
        unify(join_point.sites, frozen.sites)
        if join_point.widen(frozen.leaves) and join_point.phis is not None:
            join_point.phis = None
            self.push(function, state, join_point)

    def push(self, function: Function, state: State, work: Path | JoinPoint) -> None:
        place = (function.rank, *[frame.pc for frame in state.frames], sys.maxsize)
        heapq.heappush(self._queue, (place, next(self._order), function, work))

    def take(self) -> Path | None:
        while self._queue:
            _, _, function, work = heapq.heappop(self._queue)
            if isinstance(work, JoinPoint):
                return work.open(function)
            if not work.origin.is_stale:
                return work
        return None

    def bodies(self, functions: list[Function]) -> list[list[Line]]:
        """For each function, the lines of all the blocks that its first leads to."""
        bodies = [v.reachable(function.block, lambda block: block.successors) for function in functions]
        reachable = {block: None for body in bodies for block in body}
        for join_point in (*self._join_points.values(), *[function.entry for function in functions]):
            if join_point and join_point.block in reachable:
                join_point.close(reachable)
        return [[line for block in body for line in block.finished()] for body in bodies]
