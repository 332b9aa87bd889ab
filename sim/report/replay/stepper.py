"""`Replay`: one game of a run, to step through and to question."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.checks import whole_number
from sim.errors import InputError
from sim.game.rules import changed_options
from sim.report.replay.page import framed, page_html, write_page
from sim.report.replay.states import states
from sim.strategy.copies import Copier
from sim.strategy.names import resolve

if TYPE_CHECKING:
    import pandas as pd

    from sim.game.cards import Card
    from sim.game.plays import Play
    from sim.runs.run import Run
    from sim.strategy.base import Strategy
    from sim.strategy.view import View

_NO_CHOICE = ("deal", "upcard", "reshuffle")
_ENDINGS = {
    "out": "{winner} goes out and scores {points}.",
    "rummy": "{winner} goes rummy and scores {points}.",
    "blocked": "The game is blocked. {stalemate}",
    "turn_limit": "The turn limit is reached. {stalemate}",
}


class Replay:
    """One game, move by move: a page in a notebook, a transcript in a terminal. `run.replay` gives one.

    A move's number is its row in `moves`. With `seat`, the page opens on what that seat can see.

    >>> import sim
    >>> replay = sim.simulate(["greedy", "random"], n_games=10, seed=1).replay(3)
    >>> replay.view(21).phase
    'draw'
    """

    def __init__(self, run: Run, game: int, seat: int | None = None) -> None:
        self.game = whole_number("game", game, 0)
        self._viewer = None if seat is None else whole_number("seat", seat, 0, run.n_players - 1)
        self._moves = run.game_moves(self.game).reset_index(drop=True).rename_axis("move")
        self._rules = run.rules
        self._seed = run.seed
        self._match_rules = run.match_rules
        self._row = run.read("games", self.game).iloc[0]
        self._players = run.read("players", self.game)
        self._labels = [str(label) for label in self._players["strategy"]]
        self._games_before, self._scores = 0, [0] * run.n_players
        if run.match_rules:
            earlier = run.read("players", range(max(self.game - run.match_rules.cap, 0), self.game))
            earlier = earlier[earlier["match"] == self._row["match"]]
            self._games_before = len(earlier) // run.n_players
            self._scores = [int(earlier["points"][earlier["strategy"] == who].sum()) for who in self._labels]

    @property
    def moves(self) -> pd.DataFrame:
        """The game's rows of the move table, numbered from 0."""
        return self._moves.copy()

    def view(self, move: int) -> View:
        """What the seat that made this move knew just before it."""
        return self._views[self._move_number(move)].copy()

    def ask(self, strategy: str | type[Strategy] | Strategy, move: int) -> bool | Play | Card:
        """What `strategy` would do in place of this move.

        At a draw, that is whether it takes the discard. After the draw it is a play, or the card that it
        would discard. A fresh copy first goes through the seat's earlier decisions, to fill in its notes.
        """
        move = self._move_number(move)
        actions, seats = self._moves["action"], self._moves["seat"]
        choices = self._moves.index[~actions.isin(_NO_CHOICE)]
        if move not in choices:
            nearest = min(choices, key=lambda choice: abs(choice - move))
            raise InputError(
                f"Move {move} ({actions[move]}) is nobody's choice. The nearest is move {nearest}."
            )
        own = self._moves.index[seats == seats[move]]
        player = Copier(resolve(strategy)).fresh()
        player.start_game(self.view(own[0]))
        for earlier in own.intersection(choices[choices < move]):
            _choice(player, self.view(earlier))
        return _choice(player, self.view(move))

    @cached_property
    def html(self) -> str:
        """The whole page. It needs no network and no other file."""
        changes = [f"{name}={value}" for name, value in changed_options(self._rules).items()]
        return page_html(
            list(states(self._moves, len(self._labels), 52 + self._rules.jokers)),
            title=self._title(),
            subtitle=" · ".join([*self._match_facts(), *changes]),
            result=self._result(),
            labels=self._labels,
            viewer=self._viewer,
            scoresBefore=self._scores,
            scoresAfter=(self._players["points"].astype(int) + self._scores).tolist(),
        )

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the page to a file, and return its path. Only an earlier replay is ever replaced."""
        return write_page(self.html, path)

    def __repr__(self) -> str:
        table = list(states(self._moves, len(self._labels), 52 + self._rules.jokers))
        lines = [", ".join([self._title(), *self._match_facts()])]
        for seat, (label, hand) in enumerate(zip(self._labels, table[0].hands, strict=True)):
            lines.append(f"Seat {seat}, {label}: {hand.cards if self._sees(seat) else 'hidden'}")
        lines.append("move  turn")
        for state in table:
            caption = state.caption if self._sees(state.seat) else state.public_caption
            lines.append(f"{state.move:4}  {state.turn:4}  {caption}")
        return "\n".join([*lines, self._result()])

    def _repr_html_(self) -> str:
        return framed(self.html, self._title())

    @cached_property
    def _views(self) -> list[View]:
        from sim.strategy.game import views_of

        match: dict[str, Any] = {}
        if rules := self._match_rules:
            games_left = None if rules.games is None else rules.games - self._games_before - 1
            match = {"scores": self._scores, "target": rules.target, "games_left": games_left}
        return views_of(self._moves, self._rules, **match)

    def _move_number(self, move: int) -> int:
        return whole_number("move", move, 0, len(self._moves) - 1)

    def _sees(self, seat: int) -> bool:
        return self._viewer in (None, seat)

    def _title(self) -> str:
        return f"Game {self.game} of seed {self._seed}"

    def _match_facts(self) -> list[str]:
        if not (rules := self._match_rules):
            return []
        length = f" of {rules.games}" if rules.games else ""
        target = f", to {rules.target} points" if rules.target else ""
        return [f"match {self._row['match']}{target}", f"games before this one: {self._games_before}{length}"]

    def _result(self) -> str:
        winner, points = self._row["winner"], self._row["points"]
        won = isinstance(winner, str)
        stalemate = f"{winner} has the lowest hand and scores {points}." if won else "Nobody scores."
        return _ENDINGS[self._row["outcome"]].format(winner=winner, points=points, stalemate=stalemate)


def _choice(player: Strategy, view: View) -> bool | Play | Card:
    """The strategy's next move, asked as the engine asks for it."""
    if view.phase == "draw":
        return player.take_discard(view)
    play = player.play(view) if view.plays else None
    return player.discard(view) if play is None else play
