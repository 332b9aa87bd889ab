"""Tells the user, after Ctrl-C, which strategy was deciding and where: that names an endless loop."""

from __future__ import annotations

import ctypes
import os
import sys
import threading
import traceback
from types import FrameType

from sim.native import cache
from sim.strategy.state.code import is_our_file, is_users_file


def name_the_line(interrupt: KeyboardInterrupt) -> None:
    """Add a note to an interrupt that was raised inside a strategy."""
    *_, (frame, _) = traceback.walk_tb(interrupt.__traceback__)
    if found := _whereabouts(frame):
        interrupt.add_note(", in ".join(found))


def name_the_workers_lines(interrupt: KeyboardInterrupt) -> None:
    """Add a note on a worker that is inside a strategy, and interrupt the threads that are."""
    notes = [(cache.read(_key(os.getpid())) or b"").decode()]
    if notes[0]:
        cache.write(_key(os.getpid()), b"")
    for thread, frame in sys._current_frames().items():
        if thread != threading.get_ident() and (found := _whereabouts(frame)):
            notes.append(", in ".join(found))
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(RuntimeError))
    if note := max(notes, key=bool):
        interrupt.add_note(note)


class Lookout:
    """In a worker process, which Ctrl-C ends at once: leaves word for the parent while one turn goes on."""

    def __init__(self, parent: int) -> None:
        self._key = _key(parent)
        self._turn: str | None = None
        self._has_left_word = False

    def look(self) -> None:
        """Call it a few times a second, from a thread of its own."""
        found = _whereabouts(sys._current_frames()[threading.main_thread().ident or 0])
        word = ", in ".join(found) if found and found[0] == self._turn else ""
        if word or self._has_left_word:
            cache.write(self._key, word.encode(errors="backslashreplace"))
        self._turn, self._has_left_word = found[0] if found else None, bool(word)


def _key(parent: int) -> str:
    return f"slow-turn-{parent}"


def _whereabouts(innermost: FrameType) -> tuple[str, str] | None:
    """The strategy, game and turn that a thread is in, and the line; None if it is in no strategy."""
    places = []
    for frame, line in traceback.walk_stack(innermost):
        code = frame.f_code
        if not is_our_file(code.co_filename):
            places.append(
                (is_users_file(code.co_filename), f"{code.co_name}() at {code.co_filename}, line {line}.")
            )
        elif code.co_qualname == "Player._interpret" and places:
            return frame.f_locals["self"].describe("was stopped"), max(places, key=lambda place: place[0])[1]
    return None
