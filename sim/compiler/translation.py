"""Translates the methods of one strategy, together, to the text of an LLVM module."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any

from sim.compiler.assembly import Entries, module_of, translate
from sim.compiler.blocks import text_of
from sim.compiler.inference import ShapeInference
from sim.compiler.machine import Machine, Place
from sim.compiler.refusals import Fallback, fallback_of
from sim.compiler.values import TEXTS_MET

_TRACE_RUNTIME = """
@exit = internal global <2 x i32> zeroinitializer

define internal void @note_exit(i1 %is_taken, <2 x i32> %numbers) noinline {
  %old = load <2 x i32>, ptr @exit
  %is_unset = icmp eq <2 x i32> %old, zeroinitializer
  %first = select <2 x i1> %is_unset, <2 x i32> %numbers, <2 x i32> %old
  %new = select i1 %is_taken, <2 x i32> %first, <2 x i32> %old
  store <2 x i32> %new, ptr @exit
  ret void
}

define i64 @take_exit() {
  %numbers = load i64, ptr @exit
  store i64 0, ptr @exit
  ret i64 %numbers
}
"""


class ExitTrace:
    """Makes code that notes the user's line and the cause where it deoptimises. Such code is slow.

    An exit from a called function is followed by one from its caller, so the first of each is kept.
    """

    def __init__(self) -> None:
        self.machine: Machine | None = None
        self._numbers: dict[Any, int] = {None: 0}

    def __call__(self, is_taken: str, why: str | None) -> str:
        """The instruction to put before an exit."""
        place = self.machine.place() if self.machine else None
        first, second = (self._numbers.setdefault(each, len(self._numbers)) for each in (place, why))
        return f"call void @note_exit(i1 {is_taken}, <2 x i32> <i32 {first}, i32 {second}>)"

    def read(self, word: int) -> tuple[Place | None, str | None]:
        """The place and cause, from what `take_exit` returned."""
        place, why = (list(self._numbers)[number] for number in struct.unpack("2i", struct.pack("q", word)))
        return place, why


class Translation:
    """The code for every strategy of one class whose data has the same shapes, or the reason for none.

    `text` defines `i64 f(i64 view, i64 self)` under the name of each entry, and `reset`.
    """

    def __init__(self, strategy: Any, entries: Entries, trace: ExitTrace | None = None) -> None:
        self.names = tuple(entries)
        #: Why there is no code, or why it was withdrawn.
        self.fallback: Fallback | None = None
        self.has_code = False
        #: Whether the code has been played against the interpreter.
        self.is_tried = False
        self._assumptions: dict[Any, tuple[Callable[..., Any], tuple[Any, ...], Any]] = {}
        tracks_order = fixes_switches = False
        modes: set[str] = set()
        while True:
            TEXTS_MET.set(texts := set[str]())
            shapes = ShapeInference(strategy, fixes_switches)
            m = Machine(shapes, tracks_order, modes)
            if trace:
                trace.machine = m
            refused = translate(m, entries)
            self._assumptions |= m.assumptions
            if refused and refused[1].mode and refused[1].mode not in modes:
                modes.add(refused[1].mode)
            elif (
                refused
                and shapes.has_switches
                and not (fixes_switches or refused[1].construct == "too much code")
            ):
                fixes_switches = True  # The refused code may lie behind an `if self.verbose:`.
            elif refused:
                self.fallback = fallback_of(strategy, self.names[refused[0]], refused[1])
                return
            elif m.ordering.must_track:
                tracks_order = True
            else:
                break
        self.root, self.globals = shapes.root, shapes.globals
        self.uses_arenas = bool(m.allocating)
        self.has_state = shapes.has_state
        if trace:
            trace.machine = None
        self.lines = (*module_of(m), *[_TRACE_RUNTIME] * bool(trace))
        self.text = text_of(self.lines)
        #: The long strings in the code, if it reads the characters of any.
        self.long_texts = set(texts) if "known_node" in m.declarations else None
        self.has_code = True
        shapes.places.forget_paths()

    def is_current(self) -> bool:
        """Whether its guards hold: every function, global and class attribute that it read is as it was."""
        try:
            return all(read(*arguments) is value for read, arguments, value in self._assumptions.values())
        except Exception:  # What was read has gone.
            return False
