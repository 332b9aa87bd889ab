"""Games in which one seat waits for an outside agent, and the engine plays the others."""

from __future__ import annotations

import numpy as np

from sim.checks import shown
from sim.engine import layout as at
from sim.engine.env_coding import N_ACTIONS, OBSERVATION_SIZE
from sim.engine.env_steps import AGENT_IS_DUE, ENDED, NEXT_GAME, NO_ACTION
from sim.engine.native import K
from sim.errors import InputError, StrategyError
from sim.runs.plan import Plan
from sim.runs.seat import Seat
from sim.strategy.base import METHODS
from sim.strategy.faults import broken_rule
from sim.strategy.replies import ENCODERS, WrongReply
from sim.strategy.setup import new_block
from sim.strategy.view import View

_ADDRESSES, _ACTIONS, _STATUSES, _REWARDS = range(4)
#: Games in a row that may end before the agent's first turn.
_MOST_SKIPPED = 1000


class Games:
    """`n_tables` games side by side. The plan's first strategy only keeps the agent's place.

    Table i plays games i, i + n_tables and so on, with the cards and seats that `simulate` gives those games.
    """

    def __init__(self, plan: Plan, n_tables: int) -> None:
        plan.prepare()
        self._plan, self._n = plan, n_tables
        self._seats = [[self._seat(number) for number in range(1, plan.n_players)]]
        for _ in range(n_tables - 1):
            first = enumerate(self._seats[0], 1)
            self._seats.append([seat if self._keeps_nothing(seat) else self._seat(n) for n, seat in first])
        self._rows = np.zeros((4, n_tables), np.int64)
        # Each table's actions so far, to play its game again if compiled code gives up.
        self._history = np.zeros((n_tables, 64), np.int16)
        self._lengths = np.zeros(n_tables, np.intp)
        self._tables = np.arange(n_tables)
        self.ended = np.ones(n_tables, np.bool_)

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
            self._rows[_ADDRESSES, table] = block.at
            self._bind(table)

    def view(self, table: int) -> View:
        return View(self._blocks[table], self._plan.rules).copy()

    def step(self, actions: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The observations, masks and rewards after legal actions. With None, every table begins a game.

        So does a table whose game had ended, whatever its action.
        """
        rows = self._rows
        begins = np.ones(self._n, np.bool_) if actions is None else self.ended
        rows[_ACTIONS] = NEXT_GAME if actions is None else np.where(begins, NEXT_GAME, actions)
        self._remember(begins)
        observations = np.empty((self._n, OBSERVATION_SIZE), np.float32)
        masks = np.zeros((self._n, N_ACTIONS), np.bool_)
        arrays = observations.ctypes.data, masks.ctypes.data
        K.advance_all(self._n, rows.ctypes.data, *arrays)
        statuses = rows[_STATUSES]
        for table in np.flatnonzero((statuses != AGENT_IS_DUE) & (begins | (statuses != ENDED))).tolist():
            statuses[table] = self._settle(table, int(statuses[table]), bool(begins[table]))
            masks[table] = False
            rows[_REWARDS, table] = K.show_agent(self._blocks[table].at, table, *arrays)
        self.ended = statuses == ENDED
        masks[:, 0] |= self.ended  # The next action is ignored, but a sampler needs one to pick.
        return observations, masks, rows[_REWARDS].astype(np.float64)

    def _remember(self, begins: np.ndarray) -> None:
        if self._lengths.max() == self._history.shape[1]:
            self._history = np.hstack([self._history, self._history])
        self._history[self._tables, self._lengths] = self._rows[_ACTIONS]
        self._lengths = np.where(begins, 0, self._lengths + 1)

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
        for action in self._history[table, : self._lengths[table]].tolist():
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
