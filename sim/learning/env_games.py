"""Games in which one seat waits for an outside agent, and the engine plays the others."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from sim.checks import shown
from sim.engine import layout as at
from sim.errors import InputError, StrategyError
from sim.games import ENCODERS, METHODS
from sim.learning import kernels as row
from sim.learning.env_policy import legal_action
from sim.learning.kernels import AGENT_IS_DUE, ENDED, NEXT_GAME, NO_ACTION
from sim.native import K
from sim.native.memory import Block
from sim.play.notation import broken_rule
from sim.play.seat import Seat
from sim.rules.decision import WrongReply
from sim.rules.rules import game_of
from sim.runs.plan import Plan
from sim.strategy.setup import new_block
from sim.strategy.view import View

#: Games in a row that may end before the agent's first turn.
_MOST_SKIPPED = 1000


class Games:
    """`n_tables` games side by side. The plan's first strategy only keeps the agent's place.

    Table i plays games i, i + n_tables and so on, with the cards and seats that `simulate` gives those games.
    """

    def __init__(self, plan: Plan, n_tables: int) -> None:
        plan.prepare()
        self._plan, self._n, self._encoding = plan, n_tables, game_of(plan.rules).encoding
        self._seats = [[self._seat(number) for number in range(1, plan.n_players)]]
        for _ in range(n_tables - 1):
            first = enumerate(self._seats[0], 1)
            self._seats.append([seat if self._keeps_nothing(seat) else self._seat(n) for n, seat in first])
        self._rows = np.zeros((len(row.ROWS), n_tables), np.int64)
        self._rows[row.STATUSES] = ENDED
        # Each table's actions so far, to play its game again if compiled code gives up.
        self._history = np.zeros((64, n_tables), np.int16)
        self._safe_steps = 0  # So many more steps are sure to fit in it.
        self._rows_at, self._history_at = self._rows.ctypes.data, self._history.ctypes.data
        self._masks, self._masks_at = np.empty(0, np.bool_), 0
        self._blocks: list[Block] = []

    def __reduce__(self) -> tuple[Any, ...]:
        """The games hold addresses, so a copy plays each of them again, as far as it has got."""
        units = [block.words[at.UNIT] for block in self._blocks]
        state = (self._seed, units, self._rows[row.LENGTHS], self._history, self._masks) if units else None
        return Games, (replace(self._plan), self._n), state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        seed, units, lengths, self._history, self._masks = state
        self._history_at, self._masks_at = self._history.ctypes.data, self._masks.ctypes.data
        self.seed(seed)
        for table, block in enumerate(self._blocks):
            block.words[at.UNIT] = units[table]
            for length, action in enumerate([NEXT_GAME, *self._history[: lengths[table], table].tolist()]):
                self._rows[row.LENGTHS, table] = length
                self._rows[row.STATUSES, table] = self._settle(table, K.advance(block.at, action, 0), False)

    @property
    def ended(self) -> np.ndarray:
        return self._rows[row.STATUSES] == ENDED

    def _seat(self, number: int) -> Seat:
        return Seat(self._plan.strategies[number], self._plan.compile, self._plan.methods)

    def _keeps_nothing(self, seat: Seat) -> bool:
        """Compiled code that keeps nothing from turn to turn can serve every table."""
        native = seat.native
        return native is not None and not native.reset and len(native.methods) == len(self._plan.methods)

    def seed(self, seed: int) -> None:
        plan, self._seed = self._plan, seed
        self._blocks = [new_block(plan.rules, plan.n_players, plan.hand_size, seed) for _ in range(self._n)]
        for table, block in enumerate(self._blocks):
            block.words[at.UNIT] = table - self._n
            block.words[at.BINDINGS + at.START] = at.SKIPPED
            self._rows[row.ADDRESSES, table] = block.at
            self._bind(table)

    def view(self, table: int) -> View:
        return View(self._blocks[table], self._plan.rules).copy()

    def step(self, actions: np.ndarray | int | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The observations, masks and rewards after the actions. With None, every table begins a game.

        So does a table whose game had ended, whatever its action. If an action is illegal, none is taken.
        """
        rows, n = self._rows, self._n
        if actions is None:
            rows[row.STATUSES] = ENDED
        else:
            rows[row.ACTIONS] = actions
            if (table := K.first_illegal(n, self._rows_at, self._masks_at)) >= 0:
                legal_action(
                    rows[row.ACTIONS, table], self._masks[table], self._encoding, f" in environment {table}"
                )
        self._make_room()
        observations = np.empty((n, self._encoding.observation_size), np.float32)
        self._masks = np.zeros((n, len(self._encoding.actions)), np.bool_)
        self._masks_at = self._masks.ctypes.data
        arrays = observations.ctypes.data, self._masks_at
        n_unsettled = K.advance_all(n, self._rows_at, self._history_at, *arrays)
        for table in rows[row.UNSETTLED, :n_unsettled].tolist():
            begins = not rows[row.LENGTHS, table]
            rows[row.STATUSES, table] = self._settle(table, int(rows[row.STATUSES, table]), begins)
            self._masks[table] = False
            rows[row.REWARDS, table] = K.show_agent(self._blocks[table].at, table, *arrays)
        return observations, self._masks, rows[row.REWARDS].astype(np.float64)

    def _make_room(self) -> None:
        if not self._safe_steps:
            longest = int(self._rows[row.LENGTHS].max())
            if 2 * longest > len(self._history):
                self._history = np.vstack([self._history, self._history])
                self._history_at = self._history.ctypes.data
            self._safe_steps = len(self._history) - longest
        self._safe_steps -= 1

    def _bind(self, table: int) -> None:
        words = self._blocks[table].words
        for number, seat in enumerate(self._seats[table], 1):
            seat.bind(words, number)
        words[at.PAUSE_EACH_GAME] = any(seat.interprets for seat in self._seats[table])

    def _settle(self, table: int, status: int, begins: bool) -> int:
        """Does what the engine cannot. A game that is over before the agent's first turn is skipped."""
        game = self._blocks[table].at
        for _ in range(_MOST_SKIPPED):
            if status == at.NEW_GAME:
                self._bind(table)
                status = self._restart(table)
            while (status := self._interpret(table, status)) not in (AGENT_IS_DUE, ENDED):
                status = self._play_again(table)
            if not (begins and status == ENDED):
                return status
            status = K.advance(game, NEXT_GAME, self._n)
        raise InputError(f"{_MOST_SKIPPED:,} games in a row ended before the agent had a turn.")

    def _restart(self, table: int) -> int:
        for seat in self._seats[table]:
            seat.begin_game()
        return K.restart_game(self._blocks[table].at) or K.advance(self._blocks[table].at, NO_ACTION, 0)

    def _play_again(self, table: int) -> int:
        """Compiled code gave up, so the game is played up to here with that opponent interpreted."""
        block = self._blocks[table]
        number = block.words[at.STRATEGY_AT + block.words[at.SEAT]]
        seat = self._seats[table][number - 1] = self._seat(number)
        seat.bind(block.words, number, natively=False)
        block.words[at.PAUSE_EACH_GAME] = 1
        status = self._restart(table)
        for action in self._history[: self._rows[row.LENGTHS, table], table].tolist():
            if (status := self._interpret(table, status)) != AGENT_IS_DUE:
                break
            status = K.advance(block.at, action, 0)
        return status

    def _interpret(self, table: int, status: int) -> int:
        """Answers for interpreted opponents until the engine has other news, which is returned."""
        block = self._blocks[table]
        while at.WAITING <= status < at.FINISHED:
            number, view = block.words[at.STRATEGY_AT + block.words[at.SEAT]], View(block, self._plan.rules)
            try:
                choice = getattr(self._seats[table][number - 1].instance, METHODS[status])(view)
            except Exception as error:
                raise self._failure(table, status, f"raised {type(error).__name__}: {error}") from error
            try:
                fault = K.step(block.at, ENCODERS[status](view, choice))
            except WrongReply as wanted:
                raise self._failure(table, status, f"returned {shown(choice)}, not {wanted}.") from None
            if fault:
                rule = broken_rule(fault, choice, view)
                raise self._failure(table, status, f"made an illegal choice, {choice!r}. {rule}")
            status = K.advance(block.at, NO_ACTION, 0)
        return status

    def _failure(self, table: int, phase: int, what: str) -> StrategyError:
        words = self._blocks[table].words
        label = self._plan.labels[words[at.STRATEGY_AT + words[at.SEAT]]]
        message = f"The opponent {label!r} failed: {METHODS[phase]}() {what}\n{self.view(table)!r}"
        return StrategyError(message, label, self._seed, words[at.UNIT], words[at.TURN])
