"""Translates the methods of one strategy, together, to the text of an LLVM module."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sim.compiler.assembly import Entries, module_of, translate
from sim.compiler.inference import ShapeInference
from sim.compiler.machine import Machine
from sim.compiler.memory import reachable_from
from sim.compiler.refusals import Fallback, fallback_of


class Translation:
    """The code for every strategy of one class whose data has the same shapes, or the reason for none.

    `text` defines `i64 f(i64 view, i64 self)` under the name of each entry, and `reset`.
    """

    def __init__(self, strategy: Any, entries: Entries) -> None:
        self.names = tuple(entries)
        #: Why there is no code, or why it was withdrawn.
        self.fallback: Fallback | None = None
        self.has_code = False
        #: Whether the code has been played against the interpreter.
        self.is_tried = False
        self._assumptions: dict[Any, tuple[Callable[..., Any], tuple[Any, ...], Any]] = {}
        tracks_order = fixes_switches = False
        while True:
            shapes = ShapeInference(strategy, fixes_switches)
            m = Machine(shapes, tracks_order)
            refused = translate(m, entries)
            self._assumptions |= m.assumptions
            if refused and shapes.has_switches and not fixes_switches:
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
        self.has_state = any(place.is_written for place in reachable_from(self.root))
        self.text = module_of(m)
        self.has_code = True
        shapes.places.forget_paths()

    def is_current(self) -> bool:
        """Whether every function, global and class attribute that went into the code is as it was."""
        return all(read(*arguments) is value for read, arguments, value in self._assumptions.values())
