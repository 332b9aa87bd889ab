"""Keeps a repeated Ctrl-C from cutting short the work that saves what the first one stopped."""

from __future__ import annotations

import contextlib
import signal
import threading
import time
from collections.abc import Iterator


class CtrlC:
    """A handler that interrupts once, and then lets Ctrl-C pass for a while."""

    _ignored_until = 0.0

    def ignore(self, seconds: float = 60) -> None:
        """Not for ever, so that a strategy in an endless loop can still be stopped."""
        self._ignored_until = time.monotonic() + seconds

    def __call__(self, *_: object) -> None:
        if time.monotonic() >= self._ignored_until:
            self.ignore()
            raise KeyboardInterrupt


@contextlib.contextmanager
def one_interrupt() -> Iterator[CtrlC]:
    """A CtrlC is the handler in this block, unless the program has its own. Nested blocks share one."""
    before, is_main = signal.getsignal(signal.SIGINT), threading.current_thread() is threading.main_thread()
    handler = before if is_main and isinstance(before, CtrlC) else CtrlC()
    with contextlib.ExitStack() as undo:
        if is_main and before is signal.default_int_handler:
            undo.callback(signal.signal, signal.SIGINT, before)
            signal.signal(signal.SIGINT, handler)
        yield handler
