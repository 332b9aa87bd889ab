"""The interpreter's state on one path, and its frozen form, by which paths are found to meet."""

from __future__ import annotations

from typing import Any, NamedTuple

from sim.compiler.bytecode import Handler, Routine
from sim.compiler.memory import Site
from sim.compiler.refusals import Unsupported
from sim.compiler.values import Buffer, Cell, Generator, Identity, Memory, Scalar, Sealed, Static, family

# Each level of nesting is another shape, so `pair = (card, pair)` in a loop would never be done.
_DEEPEST_VALUE = 16
_MOST_GENERATORS = 24
_ENDLESS = ("a tuple or generator that is wrapped in a new one again and again", "use a list")


class Frame:
    """One inlined call. An unbound variable, and CPython's NULL on the stack, are None."""

    __slots__ = ("generator", "globals", "has_forked", "locals", "pc", "routine", "stack")

    def __init__(self, routine: Routine, globals_: Identity, locals_: list[Any]) -> None:
        self.routine = routine
        self.globals = globals_
        self.locals = locals_
        self.stack: list[Any] = []
        self.pc = 0
        self.generator: Generator | None = None  # the one that this frame is running for
        self.has_forked = False  # until it has, no other path can meet this one inside the frame

    def copy(self) -> Frame:
        twin = Frame(self.routine, self.globals, self.locals.copy())
        twin.stack, twin.pc, twin.generator = self.stack.copy(), self.pc, self.generator
        twin.has_forked = True
        return twin

    @property
    def handler(self) -> Handler | None:
        """Where an exception goes from the step being run."""
        return self.routine.handlers[self.pc - 1] if self.pc else None


class State:
    """The call stack, and a heap of the cells' values and the suspended generators' frames.

    The first `n_lent` entries of the heap belong to the caller of a real call, and go back to it.
    """

    __slots__ = ("frames", "heap", "n_lent")

    def __init__(self, frames: list[Any], heap: list[Any], n_lent: int = 0) -> None:
        self.frames: list[Frame] = frames
        self.heap = heap
        self.n_lent = n_lent

    def copy(self) -> State:
        return State([frame.copy() for frame in self.frames], self.heap.copy(), self.n_lent)

    def content(self, cell: Cell | Sealed) -> Any:
        held = self.heap[cell.meta] if type(cell) is Cell else cell
        return held.items[0] if type(held) is Sealed else held

    def allocate(self, content: Any) -> int:
        self.heap.append(content)
        return len(self.heap) - 1


class Frozen(NamedTuple):
    """A state taken apart. States with one outline can share code."""

    outline: Any
    leaves: list[Scalar]
    sites: list[Site]
    keys: list[int]  # where the outline's heap entries were


def freeze(state: State) -> Frozen:
    """What is dead is left out. The state's `frames` may also be plain values."""
    leaves: list[Scalar] = []
    sites: list[Site] = []
    renumbered = {key: key for key in range(state.n_lent)}
    reached = state.heap[: state.n_lent]

    def of_value(value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind is Scalar:
            leaves.append(value)
            return family(value)
        if value is None:
            return None
        if kind is Static:
            return kind, value.meta, ()
        if kind is Cell or kind is Generator:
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
        meta = value.meta.outlined(sites) if kind is Buffer or kind is Memory else value.meta
        return kind, meta, tuple([of_value(item, depth + 1) for item in value.items])

    frames = tuple([of_value(frame) for frame in state.frames])
    heap = tuple([of_value(content) for content in reached])  # `reached` grows meanwhile
    if sum(type(content) is Frame for content in reached) > _MOST_GENERATORS:
        raise Unsupported(*_ENDLESS)
    return Frozen((frames, heap, state.n_lent), leaves, sites, list(renumbered))


def thaw(outline: Any, scalars: list[Scalar], sites: list[Site], keys: list[int] | None = None) -> State:
    """The inverse of `freeze`. With `keys`, values refer to the heap's entries by these."""
    leaves, remaining = iter(scalars), iter(sites)

    def to_value(shape: Any) -> Any:
        if shape is None:
            return None
        if type(shape) is str:
            return next(leaves)
        kind, meta, shapes = shape
        if (kind is Buffer or kind is Memory) and type(meta) is bool:
            meta = next(remaining)
        elif keys and (kind is Cell or kind is Generator):
            meta = keys[meta]
        items = [to_value(each) for each in shapes]
        if kind is not Frame:
            return kind(meta, tuple(items))
        routine, globals_, pc, count = meta
        frame = Frame(routine, globals_, items[:count])
        frame.generator, frame.stack, frame.pc, frame.has_forked = items[count], items[count + 1 :], pc, True
        return frame

    frames, heap, n_lent = outline
    return State([to_value(frame) for frame in frames], [to_value(content) for content in heap], n_lent)
