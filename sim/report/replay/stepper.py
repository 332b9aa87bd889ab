"""`Replay`: one game of a run, to step through and to question."""

from __future__ import annotations

import copy
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from sim.analysis.playing import Field, each_of
from sim.analysis.positions.advice import DEFAULT_STRATEGY, Advice, costs_of, what_if
from sim.analysis.positions.beliefs import reader_of
from sim.analysis.positions.playouts import aim_at
from sim.analysis.result import listed
from sim.cards.plays import GoRummy
from sim.errors import InputError, MissingTableError, shown, whole_number
from sim.loading.methods import check_for_game
from sim.loading.names import StrategyLike, label, resolve
from sim.native import K
from sim.play.game import Game
from sim.play.record import Sheet, read_sheet, text_of
from sim.report.forms import spoken, template
from sim.report.replay.page import MARKER, frames_of, percentages, write_page
from sim.report.replay.words import Ending, Verdict, action_words, verdicts
from sim.rules.rules import game_of, title
from sim.rules.spec import Choice
from sim.runs.budget import fitting
from sim.runs.plan import Options, Shared, plays
from sim.runs.replay import Steps, record_of
from sim.runs.retold import Retold, moves_of, sheet_of
from sim.runs.run import Run
from sim.strategy.base import Strategy
from sim.strategy.state.copies import Copier
from sim.strategy.view import View
from sim.text import count, one_line

#: The memory that a reviewed decision needs for each imagined game.
_REVIEW_BYTES = 2_000


class Replay:
    """One game, move by move: a page in a notebook, a transcript in a terminal. `run.replay` gives one.

    A move's number is its row in `moves`. With `seat`, the page holds only what that seat saw.

    >>> import sim
    >>> replay = sim.simulate(["greedy", "random"], n_games=10, seed=1).replay(3)
    >>> replay.view(21).phase
    'draw'
    """

    #: The only seat whose cards are given away, and the one whose view the page opens on.
    _only: int | None = None
    _viewer: int | None = None
    _opens_at = 0
    #: A move that the page is about, and what it says of it.
    _note: tuple[int, str] | None = None
    _costs: pd.DataFrame | None = None
    _verdicts: Mapping[int, Verdict] = {}
    _judges, _prize = "", "game"
    _beliefs: Sequence[list[list[str]]] = ()
    _believed = ""
    game = 0

    def __init__(self, run: Run, game: int, seat: int | None = None) -> None:
        self.game = whole_number("game", game, 0)
        self._moves = run.game_moves(self.game).reset_index(drop=True).rename_axis("move")
        self._record = record = record_of(run, range(self.game, self.game + 1), self._moves)
        self._rules, self._labels = run.rules, [str(label) for label in record.players["strategy"]]
        self._title, self._known = f"Game {self.game} of seed {run.seed}", list(range(run.n_players))
        self._scores = record.players["score"].tolist() if run.match_rules else [0] * run.n_players
        self._ending = Ending.of_run(run, record)
        self._only = self._viewer = self._seat_number(seat)

    @classmethod
    def of(cls, sheet: Sheet, seat: int | None = None) -> Replay:
        """The game of a record."""
        self, retold = cls.__new__(cls), Retold(sheet)
        self._steps, self._moves = retold.steps, retold.steps.moves
        self._rules, self._labels, self._scores = sheet.rules, sheet.names, sheet.scores
        self._title, self._known = f"A game of {listed(sheet.names)}", sorted(sheet.hands)
        self._ending = Ending.of_record(sheet, retold)
        self._only = self._viewer = self._seat_number(seat)
        return self

    def record(self, seat: int | None = None) -> str:
        """The game as text, which `sim.read_game` reads. With `seat`, only what that seat saw."""
        return str(self._sheet(seat))

    def _sheet(self, seat: int | None) -> Sheet:
        seat = self._seat_number(seat)
        steps = self._steps
        moves = moves_of(steps.game, seat)
        hands = {one: steps.after[0].hands[one] for one in self._known if seat in (None, one)}
        view, ending, all_score = steps.after[0].view(), self._ending, game_of(self._rules).all_score
        told = {one: n for one, n in enumerate(ending.scored or ()) if all_score or one == ending.winner}
        result = (told, 0) if told and len(hands) < len(self._labels) else None
        return Sheet(
            self._rules, self._labels, hands, moves, self._scores, view.target, view.games_left, None, result
        )

    @property
    def moves(self) -> pd.DataFrame:
        """The game's rows of the move table, numbered from 0."""
        return self._moves.copy()

    def view(self, move: int) -> View:
        """What the seat that made this move knew just before it."""
        return self._checked(self._steps.views[self._move_number(move)]).copy()

    def _is_known(self, view: View) -> bool:
        return view.seat in self._known and len(view.hand) == view.hand_sizes[view.seat]

    def _checked(self, view: View) -> View:
        if not self._is_known(view):
            name = self._labels[view.seat]
            raise InputError(f"The record does not name all the cards of {name} at that move.")
        return view

    def _choices(self) -> list[Choice]:
        """Each choice of the seats whose cards are known, as `Game.step` takes it."""
        made = [one.choice for one in self._steps.decisions if self._is_known(one.view)]
        drew = self._steps.game.ended_at_the_stock and self._steps.after[-1].view().next_seat in self._known
        return made + [False] * drew

    def at(self, move: int) -> Replay:
        """This replay, with a page that opens at that move."""
        twin = copy.copy(self)
        twin._opens_at = self._move_number(move)
        return twin

    def _before(self, move: int, words: str) -> Replay:
        """This replay, opening on what a seat saw before its move. `words` say what it does then."""
        twin, seat = self.at(move - 1), int(self._moves["seat"][move])
        twin._viewer, twin._note = seat, (move, words)
        return twin

    def ask(self, strategy: StrategyLike, move: int, decision: str | None = None) -> Choice:
        """What `strategy` would do in place of this move.

        At a draw, that is what it takes from the pile. After the draw it is a play, or the card that it would
        discard. `decision` asks about one that shares this move, such as "knock" or "drop".
        A fresh copy first goes through the seat's earlier decisions, to fill in its notes.
        """
        view = self._view_of(move, decision)
        check_for_game([instance := resolve(strategy)], self._rules)
        player = Copier(instance).fresh()
        player.start_game(self.view(int(self._moves["seat"].eq(view.seat).argmax())))
        for earlier, seen, _ in self._steps.decisions:
            if seen is view or earlier > move:
                break
            if seen.seat == view.seat:
                _choice(player, seen.copy())
        return _choice(player, view.copy())

    def what_if(self, move: int, decision: str | None = None, **options: Any) -> Advice:
        """`sim.what_if` for the seat that made this move, with its options. `decision` is as in `ask`."""
        return what_if(self._view_of(move, decision), **options)

    @plays(without=("rules",))
    def reviewed(
        self,
        *,
        strategy: StrategyLike = DEFAULT_STRATEGY,
        opponents: Field | None = None,
        n_games: int = 800,
        metric: str | None = None,
        target: int | None = None,
        **shared: Unpack[Shared],
    ) -> Replay:
        """This replay with each seat's chance to win, the cost of each decision, and the better choice.

        Each decision is judged as `what_if` judges it, with `n_games` for each choice and `strategy` playing
        on. `opponents` is one strategy for all seats, or a list by seat. By default it is `strategy`.
        `metric` and `target` are as in `what_if`: a single game is taken as the first of a match.
        """
        options, judge = Options(**shared).but(rules=self._rules), resolve(strategy)
        others = each_of(judge if opponents is None else opponents, len(self._labels), "seat")
        n_games = fitting("n_games", n_games, _REVIEW_BYTES)
        if not (decisions := [made for made in self._steps.decisions if self._is_known(made.view)]):
            raise InputError("There is nothing to review: no player whose hand is given has made a move.")
        twin, aim = copy.copy(self), aim_at(decisions[0].view, metric, target)
        twin._costs = costs_of(decisions, judge, others, aim, n_games, options)
        found = verdicts(decisions, twin._costs, aim, judge)
        twin._verdicts = {move: one for move, one in found.items() if self._sees(one.seat)}
        twin._prize = "match" if aim.is_match else "game"
        twin._judges = (
            f"Each choice was played out in {count(n_games, 'imagined game')} by {label(judge)} against "
            f"{', '.join(dict.fromkeys(map(label, others)))} (seed {options.seed}). "
            f"Costs are {aim.loss_unit}, with 95% intervals."
        )
        return twin

    def with_beliefs(self, opponents: Field = DEFAULT_STRATEGY) -> Replay:
        """This replay, with a page on which one seat's view shows its `beliefs` about each other hand.

        `opponents` is one strategy for all seats, or a list by seat. It opens on a seat, by default 0.
        """
        players, options = each_of(opponents, len(self._labels), "seat"), Options(rules=self._rules)
        seats, twin = range(len(players)), copy.copy(self)
        readers = [reader_of([*players[seat + 1 :], *players[:seat]], options) for seat in seats]

        def believed(view: View) -> list[str]:
            is_shown = self._sees(view.seat) and self._is_known(view)
            return percentages(readers[view.seat], view) if is_shown else [""] * len(seats)

        twin._viewer = min(self._known, default=0) if self._viewer is None else self._viewer
        twin._believed = ", ".join(dict.fromkeys(map(label, players)))
        games = self._steps.after[self._rows[0].Index :]
        twin._beliefs = [[believed(game.view(seat)) for seat in seats] for game in games]
        return twin

    @property
    def costs(self) -> pd.DataFrame:
        """A row for each decision of a reviewed replay."""
        if self._costs is None:
            raise MissingTableError("Only a reviewed replay has costs. Use replay.reviewed().costs.")
        return self._costs.copy()

    @property
    def html(self) -> str:
        """The whole page. It needs no network and no other file."""
        return self._page()

    def _page(self, back: str = "") -> str:
        """`back` is the address of the review that links to it."""
        ending = self._ending
        data = frames_of(self._steps, self._rows, self._only) | {
            "labels": self._labels,
            "only": self._only,
            "viewer": self._viewer,
            "beliefs": self._beliefs,
            "believed": self._believed,
            "opensAt": self._opens_at,
            "scoresBefore": self._scores,
            "scoresAfter": ending.scores_after(self._scores),
            "winners": ending.winners(len(self._labels)) if self._prize == "game" else None,
            "turnsUp": ending.is_over and self._only is None,
            "costs": [one._asdict() | {"words": spoken(one.words)} for one in self._verdicts.values()],
        }
        terms = [term.brief for term in game_of(self._rules).terms(self._steps.after[0].view())]
        facts, page = [title(self._rules), *terms, *ending.facts], template("replay/replay.html")
        return page.render(replay=self, data=data, facts=facts, marker=MARKER, back=back)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the page to a file, and return its path. Only an earlier replay is ever replaced."""
        return write_page(self.html, path)

    def __repr__(self) -> str:
        lines = [", ".join([self._title, *self._ending.facts])]
        for seat, (name, hand) in enumerate(zip(self._labels, self._steps.after[0].hands, strict=True)):
            lines.append(f"Seat {seat}, {name}: {(hand or 'not known') if self._sees(seat) else 'hidden'}")
        if any("=" in str(row.cards) for row in self._rows):
            lines.append("X1 and X2 are jokers. X1=5h is a joker that stands for 5h.")
        lines += [*filter(None, [self._judges]), "move  turn"]
        for row in self._rows:
            action = action_words(row, self._rules, self._sees(row.seat))
            lines.append(f"{row.Index:4}  {row.turn:4}  {self._labels[row.seat]} {action}")
            if (verdict := self._verdicts.get(row.Index)) and verdict.loss:
                lines.append(f"{'':14}{verdict.words}")
            if self._note and self._note[0] == row.Index:
                lines.append(f"{'':14}It {self._note[1]}")
        return "\n".join(map(one_line, [*lines, *self._ending.reckoning, *self._ending.result]))

    def _repr_html_(self) -> str:
        """An iframe keeps the page's styles, ids and keys apart from the notebook's."""
        return (
            f'<iframe title="{escape(self._title)}" srcdoc="{escape(self.html)}" '
            'style="display:block;width:100%;max-width:1100px;height:640px;border:0;border-radius:8px">'
            f"{escape(self._title)}: run this cell, or trust the notebook, to step through the game.</iframe>"
        )

    @cached_property
    def _steps(self) -> Steps:
        return Steps.of(self._record)

    @cached_property
    def _rows(self) -> list[Any]:
        """The moves from the upcard on."""
        return list(self._moves[self._moves["action"] != "deal"].itertuples())

    @property
    def _seating(self) -> str:
        """Who sits where, and whose cards are shown."""
        seats = listed([f"{name} is in seat {seat}" for seat, name in enumerate(self._labels)])
        only = "" if self._only is None else f" Only what {self._labels[self._only]} saw is shown."
        return f"{seats}.{only}"

    def _view_of(self, move: int, decision: str | None) -> View:
        """The View of a move's first decision, or of the one of that kind."""
        move = self._move_number(move)
        views = {view.phase: view for row, view, _ in self._steps.decisions if row == move}
        if not self._steps.decisions:
            raise InputError("Nobody has made a move in this game yet.")
        last, _, made = self._steps.decisions[-1]
        if move > last and isinstance(made, GoRummy):  # Its rows can also be reached one play at a time.
            views = {self._steps.views[move].phase: self._steps.views[move]}
        if not views:
            nearest = min((row for row, _, _ in self._steps.decisions), key=lambda row: abs(row - move))
            action = self._moves["action"][move]
            raise InputError(f"Move {move} ({action}) is nobody's choice. The nearest is move {nearest}.")
        if decision not in (None, *views):
            kinds = " and ".join(map(repr, views))
            raise InputError(f"Move {move} has no decision {shown(decision)}, only {kinds}.")
        usual = "draw" if "draw" in views else next(iter(views))
        return self._checked(views[decision or usual])

    def _move_number(self, move: int) -> int:
        return whole_number("move", move, 0, len(self._moves) - 1)

    def _seat_number(self, seat: int | None) -> int | None:
        return None if seat is None else whole_number("seat", seat, 0, len(self._labels) - 1)

    def _sees(self, seat: int) -> bool:
        return self._only in (None, seat)


def read_game(record: str | os.PathLike[str], seat: int | None = None) -> Replay:
    """A game from its record: the text itself, or a file's path. With `seat`, as that one saw it.

    >>> text = "players: Me, Dad\\nupcard: 6d\\nMe: stock, discard Qs\\nDad: take Qs, discard 9s"
    >>> read_game(text).moves.action.tolist()[-2:]
    ['draw_discard', 'discard']
    """
    return Replay.of(read_sheet(text_of(record)), seat)


def replay_of(game: Game) -> Replay:
    return Replay.of(sheet_of(game))


def _choice(player: Strategy, view: View) -> Choice:
    """The strategy's next move, asked as the engine asks for it."""
    choice = getattr(player, game_of(view.rules).decisions[view.phase].method)(view)
    if view.phase == "play" and choice is None:
        return player.discard(view) if K.may_stop(view._at) else view.best_play
    return choice
