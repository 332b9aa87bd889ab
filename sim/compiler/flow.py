"""Control flow: the paths still to be followed, and the points where they meet.

Paths whose states have one shape share a block, and their scalars become its phis. A path with another
shape (None where the first had a Card) gets a version of its own, so no type is ever guessed. A scalar
stays a constant until a path brings another value; the block is then translated again.
"""

from __future__ import annotations

import heapq
import itertools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from sim.compiler.blocks import Block, common_kind
from sim.compiler.state import State, freeze, thaw
from sim.compiler.values import LLVM_TYPES, Scalar

# These are set once, on entry, so they need no phi.
_EVERYWHERE = ("%view", "%root")


class JoinPoint:
    """A place and a shape of state. `slots` has, for each scalar, its constant value or its kind."""

    def __init__(self, frozen: Any, leaves: list[Scalar], block: Block) -> None:
        self.frozen = frozen
        self.slots: list[Scalar | str] = [
            leaf if leaf.known is not None or leaf.ir in _EVERYWHERE else leaf.kind for leaf in leaves
        ]
        self.block = block
        self.phis: list[Scalar] | None = None  # None while it waits to be translated
        self.version = 0
        self.arrivals: list[tuple[Block, list[Scalar]]] = []

    def widen(self, leaves: list[Scalar]) -> bool:
        """Make room for these scalars. True if anything changed."""
        slots = [
            slot
            if isinstance(slot, Scalar) and slot.ir == leaf.ir and slot.kind == leaf.kind
            else common_kind(slot if isinstance(slot, str) else slot.kind, leaf.kind)
            for slot, leaf in zip(self.slots, leaves, strict=True)
        ]
        changed, self.slots = slots != self.slots, slots
        return changed

    def open(self) -> State:
        block = self.block
        block.__init__(block.numbers)  # type: ignore[misc]
        self.phis = [
            Scalar(slot, block.name(), block.name() if slot == "mixed" else "")
            if isinstance(slot, str)
            else slot
            for slot in self.slots
        ]
        return thaw(self.frozen, iter(self.phis))

    def close(self, reachable: dict[Block, None]) -> None:
        """Write the phis, and the jumps to them."""
        arrivals = [(block, leaves) for block, leaves in self.arrivals if block in reachable]
        lines = []
        for index, (slot, phi) in enumerate(zip(self.slots, self.phis or (), strict=True)):
            if isinstance(slot, str):
                lines.append((phi, [block.as_kind(leaves[index], slot) for block, leaves in arrivals]))
        labels = [block.last_label for block, _ in arrivals]
        text = []
        for phi, sources in lines:
            text.append(_phi(phi.ir, LLVM_TYPES[phi.kind], [each.ir for each in sources], labels))
            if phi.is_int:
                text.append(_phi(phi.is_int, "i1", [each.is_int for each in sources], labels))
        # LLVM drops a block of nothing but phis before it can turn them into selects. This store is dead,
        # but outlasts that moment, so `if score > best:` needs no unpredictable branch.
        self.block.lines[:0] = [*text, "store i64 0, ptr %anchor"] if text and len(arrivals) > 1 else text
        for block, _ in arrivals:
            block.ending = f"br label %{self.block.label}"


def _phi(name: str, llvm_type: str, words: list[str], labels: list[str]) -> str:
    sources = ", ".join(f"[{word}, %{label}]" for word, label in zip(words, labels, strict=True))
    return f"{name} = phi {llvm_type} {sources}"


class Origin(NamedTuple):
    """The method that a path belongs to, and the last join_point on it."""

    method: int
    join_point: JoinPoint | None = None
    version: int = 0

    @property
    def is_stale(self) -> bool:
        return self.join_point is not None and self.join_point.version != self.version


class Path(NamedTuple):
    origin: Origin
    block: Block
    state: State
    first: Callable[[], None] | None = None  # what to do before the next step


class Flow:
    """The work list. Earlier places come first, so most paths have arrived when a join_point is opened."""

    def __init__(self) -> None:
        self._join_points: dict[Any, JoinPoint] = {}
        self._queue: list[tuple[tuple[int, ...], int, int, Path | JoinPoint]] = []
        self._order = itertools.count()

    def add(self, path: Path) -> None:
        self._push(path.origin.method, path.state, path)

    def arrive(self, origin: Origin, block: Block, state: State) -> None:
        frozen, leaves = freeze(state)
        join_point = self._join_points.get((origin.method, frozen))
        if join_point is None:
            join_point = self._join_points[origin.method, frozen] = JoinPoint(frozen, leaves, block.sibling())
            self._push(origin.method, state, join_point)
        elif join_point.widen(leaves) and join_point.phis is not None:
            join_point.phis = None
            join_point.version += 1
            self._push(origin.method, state, join_point)
        # The jump has a block of its own, which a second translation of `block` leaves behind.
        edge = block.sibling()
        block.ending, block.successors = f"br label %{edge.label}", [edge]
        edge.successors = [join_point.block]
        join_point.arrivals.append((edge, leaves))

    def _push(self, method: int, state: State, work: Path | JoinPoint) -> None:
        place = (method, *[frame.pc for frame in state.frames], sys.maxsize)
        heapq.heappush(self._queue, (place, next(self._order), method, work))

    def take(self) -> Path | None:
        while self._queue:
            _, _, method, work = heapq.heappop(self._queue)
            if isinstance(work, JoinPoint):
                return Path(Origin(method, work, work.version), work.block, work.open())
            if not work.origin.is_stale:
                return work
        return None

    def body(self, entry: Block) -> str:
        """The text of all the blocks that `entry` leads to."""
        reachable = {entry: None}
        pending = [entry]
        while pending:
            for block in pending.pop().successors:
                if block not in reachable:
                    reachable[block] = None
                    pending.append(block)
        for join_point in self._join_points.values():
            if join_point.block in reachable:
                join_point.close(reachable)
        return "\n".join(block.text() for block in reachable)
