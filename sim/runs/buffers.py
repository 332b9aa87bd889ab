"""The arrays that the engine writes a batch's results and moves into."""

from __future__ import annotations

import numpy as np

from sim.engine import layout as at
from sim.engine.batch import MATCH_COLUMNS, RESULT_HEAD, RESULT_SEAT
from sim.engine.log import ROWS_BESIDES_TURNS
from sim.runs.arrays import address, empty

# First guesses, on the generous side: memory that is never written costs nothing.
_MOVES_A_GAME = 160
_GAMES_A_MATCH = 16


class Buffers:
    """Made for one batch, whose words it points at itself."""

    def __init__(self, words: memoryview, n_units: int, record: bool) -> None:
        self._words = words
        in_matches = words[at.MATCH_CAP] > 0
        n_games = max(n_units * (min(_GAMES_A_MATCH, words[at.MATCH_CAP]) if in_matches else 1), 1)
        self._longest_game = 3 * words[at.MAX_TURNS] + ROWS_BESIDES_TURNS if record else 0
        self._results = np.empty((n_games, RESULT_HEAD + RESULT_SEAT * words[at.N_PLAYERS]), np.int16)
        self._moves = empty(
            n_games * _MOVES_A_GAME + self._longest_game if record else 0, np.int32, used=0.35
        )
        self._matches = np.empty((n_units if in_matches else 0, len(MATCH_COLUMNS)), np.int32)
        words[at.MATCH_RESULTS] = address(self._matches)
        self._point(0, 0)

    def _point(self, n_games: int, n_moves: int) -> None:
        words, results, moves = self._words, self._results, self._moves
        words[at.RESULTS] = address(results) + n_games * results.strides[0]
        words[at.RESULTS_LIMIT] = address(results) + results.nbytes
        log = address(moves) if self._longest_game else 0
        words[at.LOG] = log + n_moves * moves.itemsize
        words[at.LOG_LIMIT] = log + moves.nbytes - self._longest_game * moves.itemsize

    def _used(self) -> tuple[int, int]:
        n_games = (self._words[at.RESULTS] - address(self._results)) // self._results.strides[0]
        log = self._words[at.LOG]
        return n_games, (log - address(self._moves)) // self._moves.itemsize if log else 0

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
        self._results.resize((n_games, self._results.shape[1]), refcheck=False)
        return self._results, self._moves[:n_moves], self._matches
