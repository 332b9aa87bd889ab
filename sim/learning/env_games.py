"""Games in which one seat waits for an outside agent, and `Policy`. None of this needs Gymnasium."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex

import numpy as np

from sim.engine import layout as at
from sim.engine.log import ROWS_BESIDES_TURNS
from sim.errors import InputError, shown
from sim.games import PHASES
from sim.learning import kernels as row
from sim.learning.kernels import AGENT_IS_DUE, ENDED, NEXT_GAME, NO_ACTION
from sim.native import K
from sim.play.driver import Driver, Seat
from sim.rules.rules import game_of
from sim.rules.spec import Choice, Encoding
from sim.runs.plan import Plan
from sim.runs.runner import Runner
from sim.strategy.base import Decider
from sim.strategy.setup import new_block, with_history
from sim.strategy.view import View

#: Games in a row that may end before the agent's first turn.
_MOST_SKIPPED = 1000
_HEADING = "The opponent {label!r} failed: "


def observed(view: View, phase: int) -> tuple[np.ndarray, np.ndarray]:
    """The observation and the mask of a seat that is asked in this phase."""
    size, actions = game_of(view.rules).encoding
    observation, mask = np.empty(size, np.float32), np.zeros(len(actions), np.bool_)
    K.observe(view._at, phase, observation.ctypes.data)
    K.write_mask(view._at, phase, mask.ctypes.data)
    return observation, mask


def legal_action(action: Any, mask: np.ndarray, encoding: Encoding, where: str = "") -> int:
    """The action as an int, if the mask has it."""
    try:
        number = operator.index(action)
    except TypeError:
        raise InputError(f"An action is one whole number, not {shown(action)}{where}.") from None
    if not 0 <= number < len(mask):
        raise InputError(f"There is no action {number}{where}: they run from 0 to {len(mask) - 1}.")
    if not mask[number]:
        names = encoding.actions
        legal = ", ".join(f"{each} ({names[each]})" for each in np.flatnonzero(mask).tolist())
        raise InputError(f"Action {number} ({names[number]}) is illegal now{where}. The mask allows {legal}.")
    return number


def choice_for(view: View, phase: int, action: Any, mask: np.ndarray) -> Choice:
    """What a strategy would return to make the action, which the mask must have."""
    game = game_of(view.rules)
    reply = K.reply_for(view._at, legal_action(action, mask, game.encoding))
    return game.decisions[PHASES[phase]].decode(view, reply)


class Policy(Decider):
    """A strategy from a function of `(observation, mask)` to an action, as the environments define them.

    It brings a trained agent back into `simulate` or `compare`. It is always interpreted, and all games share
    the one function.

    >>> import sim
    >>> first_legal = Policy(lambda observation, mask: mask.argmax())
    >>> sim.simulate([first_legal, "greedy"], 10, seed=1).n_games
    10
    """

    _ALWAYS_INTERPRETED = True

    def __init__(self, function: Callable[[np.ndarray, np.ndarray], SupportsIndex]) -> None:
        if not callable(function):
            raise InputError(f"Policy takes a function of (observation, mask), not {shown(function)}.")
        self._agent = _Agent(function)

    def decide(self, phase: int, view: View) -> Choice:
        observation, mask = observed(view, phase)
        return choice_for(view, phase, self._agent.function(observation, mask.copy()), mask)


class _Agent:
    """Keeps the function, which may hold a large network, out of the copy that each game starts from."""

    def __init__(self, function: Callable[[np.ndarray, np.ndarray], SupportsIndex]) -> None:
        self.function = function

    def __deepcopy__(self, memo: object) -> _Agent:
        return self


class Games:
    """`n_tables` games side by side. The plan's first strategy only keeps the agent's place.

    Table i plays games i, i + n_tables and so on, with the cards and seats that `simulate` gives those games.
    """

    def __init__(self, plan: Plan, n_tables: int) -> None:
        (runner := Runner(plan)).prepare()
        self._has_programs = runner.has_programs
        self._plan, self._n, self.encoding = plan, n_tables, game_of(plan.rules).encoding
        first = {n: Seat(plan.strategies[n], plan.compile, plan.variant) for n in range(1, plan.n_players)}
        self._seats = [first]
        self._seats += [{n: self._seat(n, like) for n, like in first.items()} for _ in range(n_tables - 1)]
        self._rows = np.zeros((len(row.ROWS), n_tables), np.int64)
        # Each table's actions so far, to play its game again if compiled code gives up. Few rows are touched.
        most_actions = len(game_of(plan.rules).decisions) * plan.rules.max_turns + ROWS_BESIDES_TURNS
        self._history = np.zeros((most_actions, n_tables), np.int16)
        self._rows_at, self._history_at = self._rows.ctypes.data, self._history.ctypes.data
        #: What is legal at each table. None before the first games, and after a step that failed half way.
        self.masks: np.ndarray | None = None
        #: These two are by table, and empty before the first games.
        self.seeds: dict[int, int] = {}
        self._drivers: dict[int, Driver] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """The games hold addresses, so a copy plays each of them again, as far as it has got."""
        units = [driver.words[at.UNIT] for driver in self._drivers.values()]
        actions = [self._history[:length, table] for table, length in enumerate(self._rows[row.LENGTHS])]
        return Games, (self._plan, self._n), (self.seeds, units, actions, self.masks is not None)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        seeds, units, actions, are_under_way = state
        for table, seed in seeds.items():
            self.seed(table, seed)
            self._drivers[table].words[at.UNIT] = units[table]
            self._history[: len(actions[table]), table] = actions[table]
            for length, action in enumerate([NEXT_GAME, *actions[table].tolist()] * are_under_way):
                self._advance(table, length, action, 0)
        if are_under_way:
            self.reset(())

    @property
    def ended(self) -> np.ndarray:
        return self._rows[row.STATUSES] == ENDED

    def _seat(self, number: int, like: Seat) -> Seat:
        """It shares the compiled data of `like`, if that keeps nothing from turn to turn."""
        if like.native and like.is_native and not like.native.reset:
            return copy.copy(like)
        seat = Seat(self._plan.strategies[number], False, self._plan.variant)
        seat.native = like.native and like.native.another(self._n)
        return seat

    def seed(self, table: int, seed: int) -> None:
        """The table's next game is its first of this seed."""
        plan, self.masks = self._plan, None
        block = with_history(new_block(plan.rules, plan.n_players, plan.hand_size, seed))
        block.words[at.UNIT] = table - self._n
        self._drivers[table] = Driver(block, plan.rules, plan.labels, self._seats[table], seed, _HEADING)
        self._rows[row.ADDRESSES, table], self.seeds[table] = block.at, seed

    def reset(self, tables: Sequence[int]) -> np.ndarray:
        """Every table's observation, after these have begun their next games."""
        observations, masks, arrays = self._blank_arrays()
        for table in tables:
            self._advance(table, 0, NEXT_GAME, self._n)
        for table, driver in self._drivers.items():
            K.show_agent(driver.block.at, table, *arrays)
        self.masks = masks
        return observations

    def step(self, actions: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
        """The observations and rewards after legal actions. A table whose game had ended begins the next."""
        rows, n = self._rows, self._n
        rows[row.ACTIONS] = actions
        observations, masks, arrays = self._blank_arrays()
        n_unsettled = K.advance_all(n, self._rows_at, self._history_at, *arrays)
        for table in rows[row.UNSETTLED, :n_unsettled].tolist():
            begins = not rows[row.LENGTHS, table]
            rows[row.STATUSES, table] = self._settle(table, int(rows[row.STATUSES, table]), begins)
            masks[table] = False
            rows[row.REWARDS, table] = K.show_agent(self._drivers[table].block.at, table, *arrays)
        if self._has_programs:
            for driver in self._drivers.values():
                driver.links.tell_ending(self._plan.rules)
        self.masks = masks
        return observations, rows[row.REWARDS].astype(np.float64)

    def _blank_arrays(self) -> tuple[np.ndarray, np.ndarray, tuple[int, int]]:
        """For the observations and masks, and their addresses. No step can be taken until they are filled."""
        self.masks, (size, actions) = None, self.encoding
        observations = np.empty((self._n, size), np.float32)
        masks = np.zeros((self._n, len(actions)), np.bool_)
        return observations, masks, (observations.ctypes.data, masks.ctypes.data)

    def _advance(self, table: int, length: int, action: int, stride: int) -> None:
        """Takes an action that is not added to the history, which has `length` of this game's."""
        self._rows[row.LENGTHS, table] = length
        status = K.advance(self._drivers[table].block.at, action, stride)
        self._rows[row.STATUSES, table] = self._settle(table, status, stride > 0)

    def _settle(self, table: int, status: int, begins: bool) -> int:
        """Does what the engine cannot. A game that is over before the agent's first turn is skipped."""
        driver = self._drivers[table]
        for _ in range(_MOST_SKIPPED):
            if status == at.NEW_GAME:
                # This check can cost more than a game, so it follows the table's games 1, 2, 4, 8 and so on.
                if (driver.words[at.UNIT] // self._n).bit_count() <= 1:
                    driver.check_shared_values()
                driver.begin_game()
                status = K.advance(driver.block.at, NO_ACTION, 0)
            while (status := driver.answer(status, _resume)) not in (AGENT_IS_DUE, ENDED):
                status = self._play_again(table)
            if not (begins and status == ENDED):
                return status
            status = K.advance(driver.block.at, NEXT_GAME, self._n)
        raise InputError(f"{_MOST_SKIPPED:,} games in a row ended before the agent had a turn.")

    def _play_again(self, table: int) -> int:
        """An opponent gave up, so the game is played up to here with that opponent interpreted."""
        driver = self._drivers[table]
        driver.fall_back()
        driver.restart_game()
        status = K.advance(driver.block.at, NO_ACTION, 0)
        for action in self._history[: self._rows[row.LENGTHS, table], table].tolist():
            if (status := driver.answer(status, _resume)) != AGENT_IS_DUE:
                break
            status = K.advance(driver.block.at, action, 0)
        return status


def _resume(game: int, reply: int) -> int:
    return K.step(game, reply) or K.advance(game, NO_ACTION, 0)
