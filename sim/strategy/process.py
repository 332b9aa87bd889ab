"""A child process that is sent lines of JSON, answers within a time limit, and is always shut down."""

from __future__ import annotations

import collections
import contextlib
import json
import math
import os
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from typing import IO, Any

from sim.errors import shown

_LONGEST_LINE = 1 << 20
#: The end of its standard error that an error shows, and the seconds that it gets to leave by itself.
_TAIL_BYTES, _GRACE = 2_000, 1.0
_TICK = 0.05
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=str)


class ProgramError(Exception):
    """The program did not keep to the protocol."""


class Process:
    """It ends on any failure. Its threads hold it, so its owner must otherwise call `end`."""

    def __init__(self, words: Sequence[str], time_limit: float) -> None:
        pipe = subprocess.PIPE
        try:
            # In a session of its own it gets no Ctrl-C, and whatever it starts can be ended with it.
            self.popen = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
        except OSError as error:
            raise ProgramError(f"The program could not be started: {error.strerror}.") from None
        self._time_limit = time_limit
        assert self.popen.stdin and self.popen.stdout
        self.input, self.output, errors = self.popen.stdin, self.popen.stdout, self.popen.stderr
        self.deadline, self.is_late, self.ended = math.inf, False, threading.Event()
        self.tail: collections.deque[int] = collections.deque(maxlen=_TAIL_BYTES)
        self._listener = threading.Thread(target=self._listen, args=[errors], daemon=True)
        self._listener.start()
        threading.Thread(target=self._watch, daemon=True).start()

    def _listen(self, errors: IO[bytes]) -> None:
        with errors:
            while text := os.read(errors.fileno(), 1 << 16):
                self.tail.extend(text[-_TAIL_BYTES:])

    def _watch(self) -> None:
        """Reads and writes block, which is quickest. Killing the child ends one that takes too long."""
        while not self.ended.wait(_TICK):
            if time.monotonic() > self.deadline:
                self.is_late = True
                self._kill()

    def _kill(self) -> None:
        with contextlib.suppress(OSError):
            os.killpg(self.popen.pid, signal.SIGKILL) if hasattr(os, "killpg") else self.popen.kill()

    def end(self) -> None:
        if self.ended.is_set():
            return
        self.ended.set()
        try:
            if self.deadline == math.inf:  # It is not in the middle of an answer, so it may finish reading.
                with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                    self.input.close()
                    self.popen.wait(_GRACE)
        finally:
            self._kill()
            self.popen.wait()
            self._listener.join(_GRACE)
            for pipe in self.input, self.output:
                with contextlib.suppress(OSError):
                    pipe.close()

    def ask(self, message: dict[str, Any]) -> Any:
        line = self.tell(message, is_question=True)
        if self.is_late:
            raise self.failure(
                f"did not answer within its time_limit of {self._time_limit:g} s. Does it flush its output?"
            )
        if len(line) > _LONGEST_LINE:
            raise self.failure("wrote a line of over 1 MB.")
        if not line:
            raise self.failure("ended without an answer.")
        try:
            return json.loads(line)
        except (ValueError, RecursionError):
            text = shown(line.decode(errors="replace").strip())
        raise self.failure(f'wrote {text}, which is no JSON string such as "Kc". Log to standard error.')

    def tell(self, message: dict[str, Any], is_question: bool = False) -> bytes:
        """Sends a line, and returns any answer. If the program is gone, the next `ask` finds that out."""
        self.deadline, line = time.monotonic() + self._time_limit, b""
        with contextlib.suppress(OSError, ValueError):  # The pipe is broken, or another thread has closed it.
            self.input.write(_ENCODER.encode(message).encode() + b"\n")
            self.input.flush()
            line = self.output.readline(_LONGEST_LINE + 1) if is_question else b""
        self.deadline = math.inf
        return line

    def failure(self, what: str) -> ProgramError:
        """Ends the program, and gives the error that says what it did."""
        self.end()
        code, tail = self.popen.returncode, bytes(self.tail).decode(errors="replace").strip()
        text = f"The program {what}" + f" Its exit code was {code}." * (code > 0)
        return ProgramError(text + (f" Its standard error ended with:\n{tail}" if tail else ""))
