"""Drives the engine through a batch, and does what it cannot: interpret a method, and explain a fault.

Compiled code reports no errors. When it bails out, or makes an illegal choice, that game is played again with
that strategy interpreted, which either raises the user's own error or gives the right game.
"""

from __future__ import annotations

import sys
import threading
import time
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from sim.checks import shown
from sim.engine import layout as at
from sim.errors import StrategyError
from sim.games import ENCODERS, METHODS
from sim.native import K
from sim.native.library import without_gil
from sim.play.notation import broken_rule
from sim.play.seat import Seat
from sim.rules.decision import WrongReply
from sim.runs.buffers import Buffers
from sim.runs.interruption import name_the_line
from sim.strategy.setup import new_block
from sim.strategy.view import View

if TYPE_CHECKING:
    from sim.runs.plan import Plan

#: The engine pauses about this often, so that Ctrl-C and a halt are seen.
_PAUSE_SECONDS = 0.05
_FIRST_FUEL, _MOST_FUEL = 4, 1 << 20

#: The results, moves and match results of a batch.
_Played = tuple[np.ndarray, np.ndarray, np.ndarray]


class Halted(Exception):
    """The batch was told to stop."""


class _Tampered(Exception):
    """A strategy changed a value that its games shared."""


class Player:
    """One thread's table for a plan."""

    def __init__(self, plan: Plan) -> None:
        # The plan keeps its players, so holding it here would leave both to the cycle collector.
        self._labels, self._seed, self._rules, self._record = plan.labels, plan.seed, plan.rules, plan.record
        self._block = new_block(plan.rules, plan.n_players, plan.hand_size, plan.seed)
        self.words = words = self._block.words
        words[at.DUPLICATE] = plan.duplicate
        if plan.match:
            words[at.TARGET] = plan.match.target or 0
            words[at.MATCH_CAP] = plan.match.cap
            words[at.MATCH_IS_FIXED] = plan.match.games is not None
        self.seats = [
            Seat(strategy, plan.compile and label not in plan.interpreted, plan.methods)
            for label, strategy in zip(plan.labels, plan.strategies, strict=True)
        ]
        self._run = without_gil("run_batch", 1)
        self._fused = plan.fused
        self._fuel = _FIRST_FUEL
        self._replaying = False
        #: For a strategy's number, the unit of each game of the last batch that its compiled code gave up.
        self.replays: dict[int, list[int]] = {}

    def play(self, start: int, stop: int, halt: threading.Event | None) -> _Played:
        while True:
            try:
                return self._play(start, stop, halt)
            except _Tampered:
                pass

    def _play(self, start: int, stop: int, halt: threading.Event | None) -> _Played:
        words = self.words
        words[at.UNIT], words[at.STOP_UNIT], words[at.GAME_IN_MATCH] = start, stop, 0
        words[at.PHASE], words[at.FUEL] = at.BETWEEN_GAMES, self._fuel
        self.buffers = buffers = Buffers(words, stop - start, self._record)
        self.replays = {}
        self._bind_all()
        refuelled = time.perf_counter()
        status = at.BUFFER_FULL
        while status != at.FINISHED:
            if halt is not None and halt.is_set():
                raise Halted
            # The fused loop asks only compiled code.
            run = self._fused[0] if self._fused and not words[at.PAUSE_EACH_GAME] else self._run
            status = run(self._block.at)
            if at.WAITING <= status < at.FINISHED:
                status = self._interpret(status)
            if status == at.PAUSED:
                refuelled = self._refuel(refuelled)
            elif status == at.BUFFER_FULL:
                buffers.grow()
            elif status == at.NEW_GAME:
                self._begin_game()
            elif status < 0:
                self._replay_interpreted()
        self._check_shared_values()
        del self.buffers
        return buffers.finish()

    def _bind_all(self) -> None:
        for number, seat in enumerate(self.seats):
            seat.bind(self.words, number)
        self.words[at.PAUSE_EACH_GAME] = any(seat.interprets for seat in self.seats)
        self._replaying = False

    def _refuel(self, refuelled: float) -> float:
        now = time.perf_counter()
        growth = min(_PAUSE_SECONDS / (now - refuelled + 1e-9), 8)
        self._fuel = self.words[at.FUEL] = min(int(self._fuel * growth) + 1, _MOST_FUEL)
        return now

    def _begin_game(self) -> None:
        if self._replaying:
            self._bind_all()
            self._restart_game()
        else:
            for seat in self.seats:
                seat.begin_game()

    def _restart_game(self) -> None:
        for seat in self.seats:
            seat.begin_game()
        if K.restart_game(self._block.at) < 0:
            self._replay_interpreted()

    def _current(self) -> int:
        return self.words[at.STRATEGY_AT + self.words[at.SEAT]]

    def _replay_interpreted(self) -> None:
        seat = self.seats[self._current()]
        if not seat.interprets:
            self.replays.setdefault(self._current(), []).append(self.words[at.UNIT])
        seat.bind(self.words, self._current(), natively=False)
        self.words[at.PAUSE_EACH_GAME] = self._replaying = True
        self._restart_game()

    def _check_shared_values(self) -> None:
        tampered = [seat.copier for seat in self.seats if seat.copier.tampered()]
        for copier in tampered:
            copier.stop_sharing()
        if tampered:
            raise _Tampered

    def _interpret(self, phase: int) -> int:
        """Answers for interpreted methods until the engine has other news, which is returned."""
        words, game, seats = self.words, self._block.at, self.seats
        answer, references = K.answer, sys.getrefcount
        view = View(self._block, self._rules)
        unkept = references(view)
        while True:
            seat = seats[words[at.STRATEGY_AT + words[at.SEAT]]]
            try:
                choice = getattr(seat.instance, METHODS[phase])(view)
            except (Exception, SystemExit) as error:
                return self._raised(seat, phase, error)
            except KeyboardInterrupt as interrupt:
                name_the_line(interrupt)
                raise
            try:
                reply = ENCODERS[phase](view, choice)
            except WrongReply as wanted:
                self._fail(f"{METHODS[phase]}() returned {shown(choice)}, but must return {wanted}.")
            if references(view) > unkept:  # The strategy kept it, so it must not show what happens next.
                view._detach()
                view = View(self._block, self._rules)
            if seat.defaults and seat.has_replaced_a_default():
                seat.bind(words, self._current(), natively=False)
            status = answer(game, reply)
            if not at.WAITING <= status < at.FINISHED:
                if status < at.BAILED_OUT and self._is_interpreted():
                    rule = broken_rule(status, choice, view)
                    self._fail(f"{METHODS[phase]}() made an illegal choice, {choice!r}. {rule}")
                return status
            phase = status

    def _is_interpreted(self) -> bool:
        binding = at.BINDINGS + at.BINDING_WORDS * self._current()
        return self.words[binding + self.words[at.PHASE]] == at.INTERPRETED

    def _raised(self, seat: Seat, phase: int, error: BaseException) -> int:
        """A write to a shared, read-only array is no fault: the game is played again with a copy."""
        if type(error).__name__ == "BdbQuit":  # The user left the debugger.
            raise error
        self._check_shared_values()
        if seat.copier.stop_sharing():
            return at.BAILED_OUT
        self._fail(f"{METHODS[phase]}() raised {type(error).__name__}: {error}", error)

    def describe(self, verb: str) -> str:
        """Such as "Strategy 'x' failed in game 3, turn 5 (seed 1)", of the strategy whose move it is."""
        game, match = self._game_and_match()
        where = f"game {game}" if match is None else f"game {game} of match {match}"
        label = self._labels[self._current()]
        return f"Strategy {label!r} {verb} in {where}, turn {self.words[at.TURN]} (seed {self._seed})"

    def _game_and_match(self) -> tuple[int, int | None]:
        words = self.words
        return (words[at.GAME_IN_MATCH], words[at.UNIT]) if words[at.MATCH_CAP] else (words[at.UNIT], None)

    def _fail(self, what: str, cause: BaseException | None = None) -> NoReturn:
        self._check_shared_values()
        label, (game, match) = self._labels[self._current()], self._game_and_match()
        message = f"{self.describe('failed')}.\n{what}\n{View(self._block, self._rules)!r}"
        raise StrategyError(message, label, self._seed, game, self.words[at.TURN], match) from cause
