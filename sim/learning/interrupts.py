"""Keeps a repeated Ctrl-C from cutting short the work that saves what the first one stopped."""

from __future__ import annotations

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Iterator


class CtrlC:
    """A handler that interrupts once, and then lets Ctrl-C pass, so that what it stopped can be saved."""

    _ignored_until = 0.0
    #: While this names some work, a first Ctrl-C waits for `release`.
    awaited = ""
    _is_pending = False

    def release(self) -> None:
        self.awaited = ""
        if self._is_pending:
            self.ignore()
            raise KeyboardInterrupt

    def ignore(self, seconds: float = 60) -> None:
        """Not for ever, so that a strategy in an endless loop can still be stopped."""
        self._ignored_until = time.monotonic() + seconds

    def __call__(self, *_: object) -> None:
        if time.monotonic() < self._ignored_until:
            return
        was_pending, self._is_pending = self._is_pending, True
        if was_pending or not self.awaited:
            self.release()
        self.ignore(1)
        with contextlib.suppress(RuntimeError):  # A progress bar may be in the middle of a write.
            print(f"\nFinishing {self.awaited}. Press Ctrl-C again to stop now.", file=sys.stderr)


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
