"""Drives the engine's walk through recorded games, and gives its rows as columns."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sim.analysis.decisions.extractors import Column, Gauge, column_of, measure_in_python
from sim.analysis.decisions.features import Feature
from sim.compiler import Fallback, NativeSeat, compile_methods
from sim.engine import layout as at
from sim.engine import replay as words_of
from sim.engine.log import ROWS_BESIDES_TURNS
from sim.errors import CompileWarning, SimError, users_level
from sim.native.library import without_gil
from sim.native.memory import Block
from sim.rules.rules import Rules
from sim.runs.arrays import address, empty
from sim.runs.card_names import key_facts
from sim.runs.plan import MatchRules
from sim.strategy.replies import encode_start_game
from sim.strategy.setup import new_block
from sim.strategy.view import View

#: The columns of `moves` that a walk reads.
MOVE_COLUMNS = ["game", "action", "cards", "meld"]
#: The walk returns to Python after this many rows, so that Ctrl-C is seen.
_PAUSE_ROWS = 2048


@dataclass(frozen=True, eq=False)
class Record:
    """Some whole games in order of play, as rows of a run's tables."""

    rules: Rules
    games: pd.DataFrame
    players: pd.DataFrame
    moves: pd.DataFrame
    #: In a run of matches: their rules, and each seat's score before each game, in the order of `players`.
    match: MatchRules | None = None
    scores: np.ndarray | None = None

    @property
    def n_players(self) -> int:
        return len(self.players) // len(self.games)

    @cached_property
    def starts(self) -> np.ndarray:
        """Each game's first row of `moves`, and then the end of the last."""
        games = self.moves["game"].to_numpy()
        return np.append(games.searchsorted(self.games["game"].to_numpy(games.dtype)), len(games))

    def facts(self, label: str | None) -> np.ndarray:
        """A row of GAME_FACTS for each game, and one more whose first row is the end of the moves."""
        facts = np.zeros((len(self.games) + 1, words_of.GAME_FACTS), np.int64)
        numbers, by_seat = self.games["game"].to_numpy(), (-1, self.n_players)
        facts[:-1, words_of.NUMBER] = numbers
        facts[:, words_of.FIRST_ROW] = self.starts
        facts[:, [words_of.SEATS, words_of.GAMES_LEFT]] = -1
        if label is not None:
            seats = (self.players["strategy"] == label).to_numpy().reshape(by_seat)
            facts[:-1, words_of.SEATS] = 1 << seats.argmax(axis=1)
        if self.match and self.match.games:
            facts[:-1, words_of.GAMES_LEFT] = self.match.games - 1 - self.games["deal"] % self.match.cap
        if self.scores is not None:
            facts[:-1, words_of.SCORES : words_of.SCORES + self.n_players] = self.scores.reshape(by_seat)
        return facts


class Walk:
    """Measures the decisions of one kind. `compile` is about the `own` features; the others always are."""

    def __init__(
        self,
        kind: str,
        standard: Sequence[Feature],
        own: Sequence[Feature] = (),
        *,
        candidates: bool = False,
        compile: bool = True,
        last_turn: int = 2**62,
    ) -> None:
        self._features = [*standard, *own]
        self._block = Block.zeros(words_of.FEATURES + 2 * len(self._features))
        words = self._block.words
        words[words_of.KIND], words[words_of.CANDIDATES] = at.PHASES.index(kind), candidates
        words[words_of.LAST_TURN] = last_turn
        self._groups = standard, own
        self._gauges = (
            Gauge(standard, kind, self._block.at, 0),
            Gauge(own, kind, self._block.at, len(standard)),
        )
        self._seats: list[NativeSeat] = []
        self._bind(0, bool(standard), True)
        self._bind(1, bool(own), compile)

    def _bind(self, number: int, is_needed: bool, compile: bool) -> None:
        words, place = self._block.words, words_of.GAUGES + 2 * number
        words[place] = at.INTERPRETED if is_needed else at.SKIPPED
        if not (is_needed and compile):
            return
        program = compile_methods(self._gauges[number], {"measure": encode_start_game})
        if isinstance(program, Fallback):
            warnings.warn(f"features: {program}", CompileWarning, stacklevel=users_level())
        elif not (seat := program.seat()).reset:  # A feature that keeps notes must keep them in Python.
            self._seats.append(seat)
            words[place], words[place + 1] = seat.methods["measure"], seat.self_at

    def through(self, record: Record, label: str | None = None) -> Iterator[dict[str, Column]]:
        """BASE_COLUMNS and the features, in pieces. `label` keeps only that strategy's decisions."""
        words, moves, rules, n_players = self._block.words, record.moves, record.rules, record.n_players
        given: dict[int, np.ndarray] = {
            words_of.ACTIONS: np.ascontiguousarray(moves["action"].cat.codes, np.int8),
            words_of.CARDS: np.ascontiguousarray(moves["cards"].cat.codes, np.int32),
            words_of.MELDS: np.ascontiguousarray(moves["meld"].to_numpy(np.int8, na_value=-1)),
            words_of.GAMES: record.facts(label),
            words_of.KEY_FACTS: key_facts(rules),
            words_of.SCRATCH: np.empty(ROWS_BESIDES_TURNS, np.int32),
        }
        for word, array in given.items():
            words[word] = address(array)
        words[words_of.N_GAMES], words[words_of.GAME], words[words_of.CURSOR] = len(record.games), -1, 0
        game = new_block(rules, n_players, rules.deal_size(n_players))
        game.words[at.PHASE] = at.OVER
        game.words[at.TARGET] = (record.match and record.match.target) or 0
        # Room for a decision a turn, and the opening offers of Gin.
        room = int(record.games["turns"].sum()) + 2 * len(record.games)
        room = max(room, _PAUSE_ROWS)
        status = at.PAUSED
        while status != at.FINISHED:
            base = {name: empty(room, np.int64) for name in words_of.BASE_COLUMNS}
            values = [(empty(room, np.int8), empty(room, np.int64)) for _ in self._features]
            for word, column in enumerate([*base.values(), *sum(values, ())], words_of.COLUMNS):
                words[word] = address(column)
            kept: list[str] = []
            status = self._fill(View(game, rules), room, kept, record, base["move"])
            n = words[words_of.WRITTEN]
            yield {name: column[:n] for name, column in base.items()} | {
                feature.name: column_of(feature.name, tags[:n], numbers[:n], kept)
                for feature, (tags, numbers) in zip(self._features, values, strict=True)
            }

    def _fill(self, view: View, room: int, kept: list[str], record: Record, moves: np.ndarray) -> int:
        """Writes rows until there is no room, or no game is left."""
        words, walk_on = self._block.words, without_gil("walk_on", 2)

        def game() -> str:
            return f"game {record.games['game'].iloc[words[words_of.GAME]]}"

        def where() -> str:
            return f"{game()}, move {moves[words[words_of.WRITTEN] - 1]} (a {view.phase})"

        words[words_of.WRITTEN], status = 0, at.PAUSED
        while status == at.WAITING or (status == at.PAUSED and words[words_of.WRITTEN] < room):
            words[words_of.PAUSE_AT] = min(words[words_of.WRITTEN] + _PAUSE_ROWS, room)
            status = walk_on(view._at, self._block.at)
            for number, gauge in enumerate(self._gauges if status == at.WAITING else ()):
                if words[words_of.LEFT_TO_PYTHON] >> number & 1:
                    measure_in_python(gauge, self._groups[number], view, kept, where)
        if status < 0:
            raise SimError(f"The recorded moves of {game()} are not a legal game under the run's rules.")
        return status
