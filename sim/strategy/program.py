"""`Program`: a strategy that is another program, in any language. docs/programs.md has the protocol."""

from __future__ import annotations

import collections
import contextlib
import contextvars
import functools
import json
import math
import numbers
import os
import shlex
import shutil
import signal
import subprocess
import threading
import time
import weakref
from collections.abc import Sequence
from typing import IO, Any

from sim.cards.cards import JOKERS, NATURALS, CardSet, cards_of
from sim.cards.plays import meld_of
from sim.engine import layout as at
from sim.errors import InputError, shown
from sim.games import PHASES
from sim.native import K
from sim.native.memory import Block
from sim.rules.rules import Rules, game_of
from sim.rules.spec import Choice
from sim.strategy.base import Decider
from sim.strategy.setup import with_history
from sim.strategy.view import View

PREFIX = "program:"
_NAMES = {card._index: str(card) for card in cards_of(NATURALS | JOKERS)}
_LONGEST_LINE = 1 << 20
#: The end of its standard error that an error shows, and the seconds that it gets to leave by itself.
_TAIL_BYTES, _GRACE = 2_000, 1.0
_TICK = 0.05
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=str)


class Program(Decider):
    """A bot in any language. It reads a JSON object a line, and answers each question with a JSON string.

    Args:
        command: as typed in a shell, such as ``"node bot.js"``, or as a list of words. No shell runs it.
        time_limit: the seconds that it may take over one answer.
    """

    _ALWAYS_INTERPRETED = True

    def __init__(self, command: str | os.PathLike[str] | Sequence[str], time_limit: float = 10.0) -> None:
        self._words = _words_of(command)
        if not isinstance(time_limit, numbers.Real) or not 0 < time_limit < math.inf:
            raise InputError(f"time_limit must be a number of seconds above 0, not {shown(time_limit)}.")
        self._time_limit: float = float(time_limit)

    def __label__(self) -> str:
        return PREFIX + " ".join(map(os.path.basename, self._words))

    def start_game(self, view: View) -> None:
        self._link(view).begin(view)

    def decide(self, phase: int, view: View) -> Choice:
        return self._link(view).ask(PHASES[phase], view)

    def _link(self, view: View) -> _Link:
        """Outside a game, as when a method is tried on a position, the process lasts for this one call."""
        links = LINKS.get() or Links()
        # A View that is not the table's own belongs to one who only watches.
        block = links.block
        key = self._words, block.words[at.STRATEGY_AT + view.seat] if block and view._at == block.at else -1
        if key not in links.open or links.open[key].process.ended.is_set():
            links.open[key] = _Link(_Process(self._words, self._time_limit))
        if block:
            block.words[at.PAUSE_AFTER_GAME] = True
        return links.open[key]


def _words_of(command: object) -> tuple[str, ...]:
    try:
        if isinstance(command, str) and os.name == "nt":
            words = [word.strip('"') for word in shlex.split(command, posix=False)]
        elif isinstance(command, str):
            words = shlex.split(command)
        else:
            words = list(map(os.fspath, [command] if isinstance(command, os.PathLike) else command))  # type: ignore[call-overload]
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot read the command {shown(command)}: {error}.") from None
    if not words:
        raise InputError("A program needs a command, such as 'program:node bot.js'.")
    if not shutil.which(words[0]):
        raise InputError(
            f"There is no program {words[0]!r} that can be run. Give its path, or what runs it, as in "
            "'python bot.py'."
        )
    return tuple(words)


class ProgramError(Exception):
    """The program did not keep to the protocol."""


class _Process:
    """A child that must answer in time. A failure ends it; else call `end`, since its threads hold it."""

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


class _Link:
    """One process, and how much it has been told of the game that it is in."""

    def __init__(self, process: _Process) -> None:
        self.process = process
        weakref.finalize(self, process.end)  # When this is let go, or Python exits.
        self.seat: int | None = None
        self._n_told = 0

    def begin(self, view: View) -> None:
        words, seen = view._block.words, _seen(view)
        if words[at.MATCH_CAP] and not words[at.GAME_IN_MATCH]:
            self.process.tell({"notice": "match_start", "target": view.target, "scores": view.scores})
        self.seat, self._n_told = view.seat, 0
        # The seat's stream is left as it is, for any strategy that this one is a part of.
        seed = view.copy().rng.randrange(2**31)
        self.process.tell({"notice": "game_start", "seed": seed, "rules": view.rules.to_dict(), "view": seen})

    def ask(self, kind: str, view: View) -> Choice:
        if self.seat is None:
            self.begin(view)
        decision = game_of(view.rules).decisions[kind]
        choices = {decision.text(view, choice): choice for choice in decision.choices(view)}
        answer = self.process.ask(
            {"ask": kind, "choices": list(choices), "view": _seen(view), "events": self._news(view)}
        )
        if not isinstance(answer, str) or answer not in choices:
            raise self.process.failure(f"answered {shown(answer)}, which is not one of {list(choices)}.")
        return choices[answer]

    def _news(self, view: View) -> list[dict[str, Any]]:
        events, self._n_told = view._history_from(self._n_told), view._words[at.HISTORY_SIZE]
        return [event._asdict() | {"cards": _texts(event.cards)} for event in events]

    def end(self, block: Block, rules: Rules) -> None:
        view, words = View(with_history(block, 0), rules), block.words
        K.look_from(view._at, self.seat or 0)
        self.seat, winner, seats = None, words[at.WINNER], range(view.n_players)
        nets = [words[at.NET_POINTS + seat] for seat in seats]
        scores = [view.scores[seat] + words[at.SCORED + seat] for seat in seats]
        outcome = game_of(rules).outcomes[words[at.OUTCOME]]
        result = {"outcome": outcome, "winner": None if winner < 0 else winner}
        self.process.tell({"notice": "game_end", "events": self._news(view), **result, "net_points": nets})
        if words[at.MATCH_CAP] and not words[at.GAME_IN_MATCH]:
            leader = scores.index(max(scores)) if scores.count(max(scores)) == 1 else None
            self.process.tell({"notice": "match_end", "scores": scores, "winner": leader})


@functools.lru_cache(maxsize=2**14)
def _meld_texts(bits: int, stands: int) -> list[str]:
    return str(meld_of(bits, stands)).split()


def _texts(cards: CardSet) -> list[str]:
    return [_NAMES[card._index] for card in cards]


def _seen(view: View) -> dict[str, Any]:
    """A View as JSON, under its own names. This is most of the cost of a question, so it reads the words."""
    words, n_players = view._words, view.n_players
    pile = [_NAMES[K.pile_card(view._at, place)] for place in range(words[at.PILE_SIZE])]
    melds = range(words[at.N_MELDS])
    return {
        "seat": view.seat,
        "n_players": n_players,
        "turn": view.turn,
        "hand": _texts(view.hand),
        "unmatched": _texts(view.unmatched()),
        "taken": view.taken,
        "top_discard": pile[-1] if pile else None,
        "discard_pile": pile,
        "table": [_meld_texts(words[at.MELD_CARDS + n], words[at.MELD_STANDS + n]) for n in melds],
        "known": list(map(_texts, view.known)),
        "stock_size": view.stock_size,
        "hand_sizes": words[at.HAND_SIZES : at.HAND_SIZES + n_players].tolist(),
        "scores": words[at.SCORES : at.SCORES + n_players].tolist(),
        "target": view.target,
        **{name: getattr(view, name) for name in game_of(view.rules).own_view},
    }


class Links:
    """The processes of one table, which last from game to game, until `close` or until this is let go."""

    def __init__(self) -> None:
        self.open: dict[tuple[tuple[str, ...], int], _Link] = {}
        #: The game that they are playing.
        self.block: Block | None = None

    def tell_ending(self, rules: Rules) -> None:
        """If the game is over, tells those who have not heard. One that fails is blamed when next asked."""
        if self.block and self.block.words[at.PHASE] >= at.OVER:
            for link in self.open.values():
                if link.seat is not None:
                    link.end(self.block, rules)

    def close(self) -> None:
        for link in list(self.open.values()):
            link.process.end()
        self.open.clear()


#: Those of the table whose strategies are being asked.
LINKS: contextvars.ContextVar[Links | None] = contextvars.ContextVar("links", default=None)
