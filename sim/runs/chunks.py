"""Plays a range of games or matches in the calling thread."""

import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from sim.cards.cards import CardSet
from sim.engine import layout as at
from sim.engine.batch import MATCH_COLUMNS, RESULT_HEAD, RESULT_SEAT
from sim.engine.log import ACTION_MASK, ACTION_SHIFT, WIDE_MOVE
from sim.errors import StrategyError
from sim.native import K
from sim.native.library import without_gil
from sim.native.memory import address, empty
from sim.play.driver import Driver, Seat
from sim.runs.plan import UPCARD, Plan
from sim.strategy.setup import cards_at, most_moves, new_block, put_cards, with_history

#: The engine pauses about this often, so that Ctrl-C and a halt are seen.
_PAUSE_SECONDS = 0.05
_FIRST_FUEL, _MOST_FUEL = 4, 1 << 20
# First guesses at the buffers' sizes, on the generous side: memory that is never written costs nothing.
_MOVES_A_GAME = 160
_GAMES_A_MATCH = 16


@dataclass(frozen=True, eq=False)
class Chunk:
    """What happened in the units from `start` up to `stop`, packed as the engine wrote it."""

    start: int
    stop: int
    results: np.ndarray
    #: A row for each move: one number, or those of a wide log.
    moves: np.ndarray
    matches: np.ndarray
    #: For a strategy's number, the unit of each game that its compiled code gave up.
    replays: dict[int, list[int]]

    @property
    def n_games(self) -> int:
        return len(self.results)

    @property
    def n_moves(self) -> int:
        return len(self.moves)


class Halted(Exception):
    """The chunk was told to stop."""


class BatchDriver(Driver):
    """Plays chunks of a plan. The labels in `interpreted` are interpreted even if they compile."""

    def __init__(self, plan: Plan, interpreted: Collection[str] = ()) -> None:
        seats = {
            number: Seat(plan.strategies[number], plan.compile and label not in interpreted, plan.variant)
            for number, label in enumerate(plan.labels)
        }
        block = with_history(new_block(plan.rules, plan.n_players, plan.hand_size, plan.seed))
        super().__init__(block, plan.rules, plan.labels, seats, None if plan.starts else plan.seed)
        self.words[at.DUPLICATE] = plan.duplicate
        if plan.match:
            self.words[at.TARGET] = plan.match.target or 0
            self.words[at.MATCH_CAP] = plan.match.cap
            self.words[at.MATCH_IS_FIXED] = plan.match.games is not None
            for number, score in enumerate(plan.match.scores or ()):
                self.words[at.FIRST_TOTALS + number] = score
        for key, cards in plan.deal:
            if key in plan.labels:
                put_cards(self.words, at.GIVEN + plan.labels.index(key), CardSet(cards))
            else:
                self.words[at.GIVEN_UPCARD if key == UPCARD else at.GIVEN_CUT] = CardSet(cards)._bits
            put_cards(self.words, at.ALL_GIVEN, cards_at(self.words, at.ALL_GIVEN) + cards)
        self._starts = plan.starts  # The block holds its address.
        if plan.starts:
            self.words[at.TARGET], self.words[at.STARTS] = plan.starts.target or 0, address(plan.starts.rows)
        self._record, self._fuel = plan.record, _FIRST_FUEL
        self._general = without_gil("run_batch", 1)
        #: The turn loop compiled together with this line-up and these rules, if there is one.
        self.specialised: Callable[[int], int] | None = None
        #: The `replays` of the latest chunk.
        self.replays: dict[int, list[int]] = {}

    def play(self, start: int, stop: int, halt: threading.Event | None = None) -> Chunk:
        """Set `halt` from any thread, and this raises Halted within a fraction of a second."""
        try:
            return self.independently(lambda: self._play(start, stop, halt))
        except StrategyError as error:
            error._finished = self._finished(start)
            raise

    def _play(self, start: int, stop: int, halt: threading.Event | None) -> Chunk:
        words, game, resume = self.words, self.block.at, K.answer
        words[at.UNIT], words[at.STOP_UNIT], words[at.GAME_IN_MATCH] = start, stop, 0
        words[at.PHASE], words[at.FUEL] = at.BETWEEN_GAMES, self._fuel
        #: If play ends early, it has what was played until then.
        self.buffers = buffers = _Buffers(words, stop - start, self._record)
        self.replays = {}
        self.bind()
        refuelled = time.perf_counter()
        status = at.BUFFER_FULL
        while status != at.FINISHED:
            if halt is not None and halt.is_set():
                raise Halted
            # The specialised loop asks only compiled code.
            run = self._general if words[at.PAUSE_EACH_GAME] else self.specialised or self._general
            status = self.answer(run(game), resume)
            if status == at.PAUSED:
                refuelled = self._refuel(refuelled)
            elif status == at.BUFFER_FULL:
                buffers.grow()
            elif status == at.NEW_GAME:
                self.begin_game()
            elif status < 0:
                self.fall_back()
                self.restart_game()
        return Chunk(start, stop, *buffers.finish(), self.replays)

    def _finished(self, start: int) -> Chunk:
        """After a strategy's failure: the games or matches from `start` that came before it."""
        words, (results, moves, matches) = self.words, self.buffers.finish()
        n_games, stop = len(results) - words[at.GAME_IN_MATCH], words[at.UNIT]
        upcards = np.flatnonzero(moves[:, 0] >> ACTION_SHIFT & ACTION_MASK == at.UPCARD)
        if n_games < len(upcards):
            moves = moves[: upcards[n_games] - words[at.N_PLAYERS] * words[at.HAND_SIZE]]
        return Chunk(start, stop, results[:n_games], moves, matches[: stop - start], {})

    def fall_back(self) -> None:
        if not self.seats[self.mover].interprets:
            self.replays.setdefault(self.mover, []).append(self.words[at.UNIT])
        super().fall_back()

    def _refuel(self, refuelled: float) -> float:
        now = time.perf_counter()
        growth = min(_PAUSE_SECONDS / (now - refuelled + 1e-9), 8)
        self._fuel = self.words[at.FUEL] = min(int(self._fuel * growth) + 1, _MOST_FUEL)
        return now


class _Buffers:
    """The arrays that the engine writes one chunk into. They point the block's `words` at themselves."""

    def __init__(self, words: memoryview, n_units: int, record: bool) -> None:
        self._words = words
        in_matches = words[at.MATCH_CAP] > 0
        n_games = max(n_units * (min(_GAMES_A_MATCH, words[at.MATCH_CAP]) if in_matches else 1), 1)
        self._longest_game = most_moves(words[at.MAX_TURNS]) if record else 0
        self._results = np.empty((n_games, RESULT_HEAD + RESULT_SEAT * words[at.N_PLAYERS]), np.int16)
        n_moves, width = n_games * _MOVES_A_GAME + self._longest_game, WIDE_MOVE if words[at.WIDE_LOG] else 1
        self._moves = empty(n_moves * width * record, np.int32, used=0.35).reshape(-1, width)
        self._move_bytes = 4 * width
        self._matches = np.empty((n_units if in_matches else 0, len(MATCH_COLUMNS)), np.int32)
        words[at.MATCH_RESULTS] = address(self._matches)
        self._point(0, 0)

    def _point(self, n_games: int, n_moves: int) -> None:
        words, results, moves = self._words, self._results, self._moves
        words[at.RESULTS] = address(results) + n_games * results.strides[0]
        words[at.RESULTS_LIMIT] = address(results) + results.nbytes
        log = address(moves) if self._longest_game else 0
        words[at.LOG] = log + n_moves * self._move_bytes
        words[at.LOG_LIMIT] = log + moves.nbytes - self._longest_game * self._move_bytes

    def _used(self) -> tuple[int, int]:
        n_games = (self._words[at.RESULTS] - address(self._results)) // self._results.strides[0]
        log = self._words[at.LOG]
        return n_games, (log - address(self._moves)) // self._move_bytes if log else 0

    def grow(self) -> None:
        """Doubles whichever array is full."""
        n_games, n_moves = self._used()
        if n_games == len(self._results):
            self._results = np.concatenate([self._results, np.empty_like(self._results)])
        if self._words[at.LOG] > self._words[at.LOG_LIMIT]:
            self._moves = np.concatenate([self._moves, np.empty_like(self._moves)])
        self._point(n_games, n_moves)

    def finish(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The results, moves and match results, cut to size."""
        n_games, n_moves = self._used()
        return self._results[:n_games], self._moves[:n_moves], self._matches
