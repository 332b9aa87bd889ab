"""Plays recorded games again on the engine: for the table of decisions, and move by move for a `Replay`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from sim.cards.plays import GoRummy
from sim.engine import layout as at
from sim.engine import replay
from sim.engine.log import ROWS_BESIDES_TURNS, WIDE_MOVE
from sim.errors import InputError, SimError
from sim.native import K
from sim.native.memory import Block, address
from sim.play.game import Game
from sim.rules.rules import Rules, game_of, variant_of
from sim.rules.spec import Choice, Variant
from sim.runs.budget import shortage
from sim.runs.plan import MatchRules
from sim.runs.tables import meld_words
from sim.strategy.setup import new_block, with_history
from sim.strategy.view import View

if TYPE_CHECKING:
    from sim.runs.run import Run

#: The columns of `moves` that a replay reads.
MOVE_COLUMNS = ["game", "seat", "action", "cards", "meld"]
#: Each move of a replay has a game and a View, and each of those the history so far, at 8 bytes a move.
_HISTORY_BYTES = 8


@dataclass(frozen=True, eq=False)
class Record:
    """Some whole games in order of play, as rows of a run's tables."""

    rules: Rules
    games: pd.DataFrame
    players: pd.DataFrame
    moves: pd.DataFrame
    match: MatchRules | None = None

    @property
    def n_players(self) -> int:
        return len(self.players) // len(self.games)

    @property
    def variant(self) -> Variant:
        return variant_of(self.rules, self.n_players)

    @cached_property
    def starts(self) -> np.ndarray:
        """Each game's first row of `moves`, and then the end of the last."""
        games = self.moves["game"].to_numpy()
        return np.append(games.searchsorted(self.games["game"].to_numpy(games.dtype)), len(games))

    def facts(self, label: str | None) -> np.ndarray:
        """A row of GAME_FACTS for each game, and one more whose first row is the end of the moves."""
        facts = np.zeros((len(self.games) + 1, replay.GAME_FACTS), np.int64)
        numbers, by_seat = self.games["game"].to_numpy(), (-1, self.n_players)
        facts[:-1, replay.NUMBER] = numbers
        facts[:, replay.FIRST_ROW] = self.starts
        facts[:, [replay.SEATS, replay.GAMES_LEFT]] = -1
        if label is not None:
            seats = (self.players["strategy"] == label).to_numpy().reshape(by_seat)
            facts[:-1, replay.SEATS] = 1 << seats.argmax(axis=1)
        if self.match and self.match.games:
            facts[:-1, replay.GAMES_LEFT] = self.match.games - 1 - self.games["deal"] % self.match.cap
        if self.match:
            scores = self.players["score"].to_numpy().reshape(by_seat)
            facts[:-1, replay.SCORES : replay.SCORES + self.n_players] = scores
        return facts


def record_of(run: Run, numbers: range | np.ndarray, moves: pd.DataFrame | None = None) -> Record:
    """These games of a run. Unless their `moves` are given or were recorded, they are played again."""
    games, players = run.read("games", numbers), run.read("players", numbers)
    moves = run._moves_of(numbers, MOVE_COLUMNS) if moves is None else moves
    return Record(run.rules, games, players, moves, run.match_rules)


class Replayer:
    """A table for the games of a record. It points `log` at their rows, and so must outlive that use."""

    def __init__(self, record: Record, log: Block, label: str | None = None) -> None:
        moves, rules, n_players = record.moves, record.rules, record.n_players
        self._record, self._log = record, log
        self._given: dict[int, np.ndarray] = {
            replay.ACTIONS: np.ascontiguousarray(moves["action"].cat.codes, np.int8),
            replay.CARDS: np.ascontiguousarray(moves["cards"].cat.codes, np.int32),
            replay.MELDS: np.ascontiguousarray(moves["meld"].to_numpy(np.int8, na_value=-1)),
            replay.GAMES: record.facts(label),
            replay.CODES: meld_words(rules, moves["cards"].cat.categories),
            replay.SCRATCH: np.empty((ROWS_BESIDES_TURNS, WIDE_MOVE), np.int32),
        }
        for word, array in self._given.items():
            log.words[word] = address(array)
        log.words[replay.GAME] = log.words[replay.CURSOR] = 0
        self.block = with_history(new_block(rules, n_players, rules.deal_size(n_players)))
        self.block.words[at.TARGET] = (record.match and record.match.target) or 0

    @property
    def game(self) -> str:
        """The one being played, in words."""
        return f"game {self._record.games['game'].iloc[self._log.words[replay.GAME]]}"

    def check(self, status: int) -> None:
        if status < 0:
            raise SimError(f"The recorded moves of {self.game} are not a legal game under the run's rules.")


class Made(NamedTuple):
    """A decision: its row of the game's moves, what the seat knew, and what it chose."""

    move: int
    view: View
    choice: Choice


def check_length(n_moves: int) -> None:
    if lack := shortage(_HISTORY_BYTES * n_moves**2):
        raise InputError(f"To step through {n_moves:,} moves would need {lack}.")


class Steps:
    """A record of one game, move by move."""

    def __init__(self, moves: pd.DataFrame, game: Game, after: list[Game], asked: list[Made]) -> None:
        #: The rows, and the game as it stands after all of them.
        self.moves, self.game = moves, game
        #: For each row, the game just after it. The rows of the deal have it just after the whole deal.
        self.after = after
        game.ended_at_the_stock = bool(asked) and asked[-1].move >= len(after)
        #: Every time that a seat was asked. Several may share a row, as a discard and a knock do.
        self.asked = asked[:-1] if game.ended_at_the_stock else asked

    @classmethod
    def of(cls, record: Record) -> Steps:
        check_length(len(record.moves))
        after: list[Game] = []
        asked: list[Made] = []
        log = Block.zeros(replay.LOG_WORDS)
        log.words[replay.PLAY_BY_PLAY] = True
        replayer = Replayer(record, log)
        block, game = replayer.block, Game.of(replayer.block, record.rules)
        K.open_recorded_game(block.at, log.at)
        after += [game.copy()] * log.words[replay.ROW]
        snapshots = np.empty((ROWS_BESIDES_TURNS, at.SNAPSHOT_WORDS), np.int64)
        while game.phase != "over":
            row, view, reply = len(after), game.view(), K.recorded_reply(block.at, log.at)
            replayer.check(reply)
            choice = game_of(record.rules).decisions[game.phase].decode(View(block, record.rules), reply)
            # A pile that is turned over has its row before that of the draw.
            asked.append(Made(row + (K.next_action(log.at) == at.RESHUFFLED), view, choice))
            block.words[at.SNAPSHOTS] = address(snapshots)
            replayer.check(K.follow_log(block.at, log.at, reply))
            for snapshot in snapshots[: log.words[replay.ROW] - row]:
                after.append(game._as_in(snapshot.tobytes()))
        return cls(record.moves, game, after, asked)

    @cached_property
    def views(self) -> list[View]:
        """For each row, the View of its seat just before it.

        A row that the engine makes by itself, such as a reshuffle, has that of the decision that led to it.
        """
        spec = game_of(self.game.rules)
        chosen = {action for decision in spec.decisions.values() for action in decision.actions}
        first, last = dict[int, View](), dict[int, View]()
        for move, view, choice in self.asked:
            last[move] = view
            if not (choice is False and spec.follows("draw", view.phase)):
                first.setdefault(move, view)
        views, latest, latest_row = [], self.after[0].view(), 0
        for row, (seat, action) in enumerate(zip(self.moves["seat"], self.moves["action"], strict=True)):
            if row in first:
                view, latest = first[row], last[row]
            elif action == "reshuffle":
                view = latest if row - 1 in first and latest.phase == "draw" else first[row + 1]
            elif action in chosen:  # It is a choice at other times, and was forced here.
                view = self.after[row - 1].view(seat)
            else:
                view = latest if latest.seat == seat else self.after[latest_row].view(seat)
            views.append(view)
            latest_row = row if row in last else latest_row
        return views

    @cached_property
    def decisions(self) -> list[Made]:
        """As a player counts them: to stop playing and discard is one, and so is going rummy."""
        last_turn, emptied = self.after[-1].turn, not all(self.after[-1].view().hand_sizes)
        decisions: list[Made] = []
        for move, view, choice in self.asked:
            if decisions and decisions[-1].choice is None:
                decisions[-1] = decisions[-1]._replace(choice=choice)
            elif view.phase == "play" and choice and view.can_go_rummy and emptied and view.turn == last_turn:
                return [*decisions, Made(move, view, GoRummy())]
            else:
                decisions.append(Made(move, view, choice))
        return decisions
