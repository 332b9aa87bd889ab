"""`Replay`: one game of a run, to step through and to question."""

from __future__ import annotations

import copy
import functools
import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from sim.analysis.metrics import METRICS, Metric
from sim.analysis.playing import Field, each_of
from sim.analysis.positions.advice import DEFAULT_STRATEGY, Advice, costs_of, what_if
from sim.analysis.positions.beliefs import reader_of
from sim.analysis.positions.playouts import aim_at
from sim.analysis.result import listed
from sim.analysis.stats.intervals import Estimate, shifted
from sim.cards.plays import GoRummy, Meld
from sim.errors import InputError, MissingTableError, shown, whole_number
from sim.loading.methods import check_for_game
from sim.loading.names import StrategyLike, label, resolve
from sim.native import K
from sim.play.record import Sheet, read_sheet, text_of
from sim.report.forms import as_drawn
from sim.report.replay.ending import Ending
from sim.report.replay.page import State, framed, page_html, percentages, states, write_page
from sim.rules.rules import game_of, title
from sim.rules.spec import Choice
from sim.runs.budget import fitting
from sim.runs.plan import Options, Shared, plays
from sim.runs.replay import Steps, record_of
from sim.runs.retold import Retold, moves_of, sheet_of
from sim.strategy.moves import Move
from sim.strategy.notation import action_text
from sim.strategy.state.copies import Copier
from sim.text import count, one_line

if TYPE_CHECKING:
    import pandas as pd

    from sim.play.game import Game
    from sim.runs.run import Run
    from sim.strategy.base import Strategy
    from sim.strategy.view import View

#: The memory that a reviewed decision needs for each imagined game.
_REVIEW_BYTES = 2_000


class Replay:
    """One game, move by move: a page in a notebook, a transcript in a terminal. `run.replay` gives one.

    A move's number is its row in `moves`. With `seat`, the page opens on what that seat can see.

    >>> import sim
    >>> replay = sim.simulate(["greedy", "random"], n_games=10, seed=1).replay(3)
    >>> replay.view(21).phase
    'draw'
    """

    _viewer: int | None = None
    _opens_at = 0
    _costs: pd.DataFrame | None = None
    _judges, _metric = "", METRICS["net_points"]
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
        self._look_from(seat)

    @classmethod
    def of(cls, sheet: Sheet, seat: int | None = None) -> Replay:
        """The game of a record."""
        self, retold = cls.__new__(cls), Retold(sheet)
        self._steps, self._moves = retold.steps, retold.steps.moves
        self._rules, self._labels, self._scores = sheet.rules, sheet.names, sheet.scores
        self._title, self._known = f"A game of {listed(sheet.names)}", sorted(sheet.hands)
        self._ending = Ending.of_record(sheet, retold)
        self._look_from(seat)
        return self

    def _look_from(self, seat: int | None) -> None:
        self._viewer = None if seat is None else whole_number("seat", seat, 0, len(self._labels) - 1)

    def record(self, seat: int | None = None) -> str:
        """The game as text, which `sim.read_game` reads. With `seat`, only what that seat saw."""
        return str(self._sheet(seat))

    def _sheet(self, seat: int | None) -> Sheet:
        seat = None if seat is None else whole_number("seat", seat, 0, len(self._labels) - 1)
        steps, rows = self._steps, self._moves[self._moves["action"] != "deal"]
        cards = (Meld(text if isinstance(text, str) else ()) for text in rows["cards"])
        melds = rows["meld"].astype(object).where(rows["meld"].notna(), None)
        moves = moves_of(zip(rows["seat"], rows["action"], cards, melds, strict=True), self._rules, seat)
        if steps.ended_at_the_stock:
            moves.append(
                Move.of("draw_stock", Meld(()), Meld(()), ((moves[-1].seat or 0) + 1) % len(self._labels))
            )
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
            raise InputError(
                f"The record does not name all the cards of {self._labels[view.seat]} at that move."
            )
        return view

    def _choices(self) -> list[Choice]:
        """Each choice of the seats whose cards are known, as `Game.step` takes it."""
        made = [one.choice for one in self._steps.decisions if self._is_known(one.view)]
        last = self._steps.after[-1]
        return made + [False] * (
            self._steps.ended_at_the_stock and (last.seat + 1) % last.n_players in self._known
        )

    def at(self, move: int) -> Replay:
        """This replay, with a page that opens at that move."""
        twin = copy.copy(self)
        twin._opens_at = self._move_number(move)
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
        twin._metric, unit = aim.metric, "net points"
        if not aim.metric.unit:
            match = f"a match to {aim.target:,}" if aim.target else "the match"
            unit = f"percentage points of the chance to win {match if aim.is_match else 'the game'}"
        twin._judges = (
            f"Each choice was played out in {count(n_games, 'imagined game')} by {label(judge)} against "
            f"{', '.join(dict.fromkeys(map(label, others)))} (seed {options.seed}). "
            f"Costs are {unit}, with 95% intervals."
        )
        return twin

    def with_beliefs(self, opponents: Field = DEFAULT_STRATEGY) -> Replay:
        """This replay, with a page on which one seat's view shows its `beliefs` about each other hand.

        `opponents` is one strategy for all seats, or a list by seat. It opens on a seat, by default 0.
        """
        players, options = each_of(opponents, len(self._labels), "seat"), Options(rules=self._rules)
        readers = [
            reader_of([*players[seat + 1 :], *players[:seat]], options) for seat in range(len(players))
        ]
        twin = copy.copy(self)
        twin._viewer = min(self._known, default=0) if self._viewer is None else self._viewer
        twin._believed = ", ".join(dict.fromkeys(map(label, players)))
        twin._beliefs = [
            [
                percentages(reader, view) if self._is_known(view := game.view(seat)) else [""] * len(readers)
                for seat, reader in enumerate(readers)
            ]
            for game in self._steps.after[self._states[0].move :]
        ]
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
        game, dealt = game_of(self._rules), self._steps.after[0].view()
        facts = [title(self._rules), *(term.brief for term in game.terms(dealt))]
        reckoning, result = self._ending.reckoning, self._ending.result
        texts = {"title": self._title, "subtitle": " · ".join([*facts, *self._ending.facts])}
        metric = self._metric
        chance, prize = ("match_win_rate", "match") if metric.table == "matches" else ("win_rate", "game")
        return page_html(
            self._states,
            functools.cache(functools.partial(game.worth, dealt)),
            texts | {"result": result, "reckoning": reckoning, "judges": self._judges, "prize": prize},
            labels=self._labels,
            viewer=self._viewer,
            beliefs=self._beliefs,
            believed=self._believed,
            opensAt=self._opens_at,
            scoresBefore=self._scores,
            scoresAfter=self._ending.scores_after(self._scores),
            winners=self._ending.winners(len(self._labels)) if prize == "game" else None,
            isOver=self._ending.is_over,
            costs=[
                {
                    "move": cost.move,
                    "seat": cost.seat,
                    "chance": [round(x, 3) for x in Estimate.read(cost._asdict(), chance)],
                    "loss": round(cost.loss * metric.factor, 1) if _is_mistake(cost, metric) else None,
                    "words": _judgement(cost, metric, as_drawn),
                }
                for cost in self._each_cost()
            ],
        )

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the page to a file, and return its path. Only an earlier replay is ever replaced."""
        return write_page(self.html, path)

    def __repr__(self) -> str:
        lines = [", ".join([self._title, *self._ending.facts])]
        for seat, (name, hand) in enumerate(zip(self._labels, self._states[0].hands, strict=True)):
            lines.append(
                f"Seat {seat}, {name}: {(hand.cards or 'not known') if self._sees(seat) else 'hidden'}"
            )
        lines += [*filter(None, [self._judges]), "move  turn"]
        mistakes = [
            cost for cost in self._each_cost() if _is_mistake(cost, self._metric) and self._sees(cost.seat)
        ]
        for state in self._states:
            action = state.action if self._sees(state.seat) else state.public_action
            lines.append(f"{state.move:4}  {state.turn:4}  {self._labels[state.seat]} {action}")
            lines += [
                f"{'':14}{_judgement(cost, self._metric)}" for cost in mistakes if cost.move == state.move
            ]
        reckoning, result = self._ending.reckoning, self._ending.result
        return "\n".join(map(one_line, [*lines, *reckoning, *result]))

    def _repr_html_(self) -> str:
        return framed(self.html, self._title)

    @cached_property
    def _steps(self) -> Steps:
        return Steps.of(self._record)

    @cached_property
    def _states(self) -> list[State]:
        return list(states(self._moves, self._steps))

    def _each_cost(self) -> Iterable[Any]:
        return () if self._costs is None else self._costs.itertuples()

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

    def _sees(self, seat: int) -> bool:
        return self._viewer in (None, seat)


def read_game(record: str | os.PathLike[str], seat: int | None = None) -> Replay:
    """A game from its record: the text itself, or a file's path. With `seat`, the page opens on that one.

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


def _is_mistake(cost: Any, metric: Metric) -> bool:
    """Whether a row of `costs` has a clear loss that is large enough to show."""
    return bool(cost.loss_low > 0 and round(cost.loss * metric.factor, 1))


def _judgement(cost: Any, metric: Metric, write: Callable[[str], str] = str) -> str:
    """What a row of a reviewed replay's `costs` says. `write` turns the cards in a text into their faces."""
    if cost.better == cost.choice or cost.loss <= 0:
        return "No better choice was found."
    better = write(action_text(cost.better))
    if better.startswith("discard") and action_text(cost.choice) == cost.choice:
        better = f"hold back and {better}"
    loss, low, high = shifted(Estimate.read(cost._asdict(), "loss"), times=metric.factor)
    size = f"{loss:z.1f} {metric.unit or 'percentage points'} ({low:z.1f} to {high:z.1f})"
    if _is_mistake(cost, metric):
        return f"Cost {size}. Better: {better}."
    return f"Too close to call: the other choice, to {better}, would gain {size}."
