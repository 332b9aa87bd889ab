"""Judges choices by playing on from them: all those of a position in `what_if`, or those made in a game."""

from __future__ import annotations

import dataclasses
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Unpack

import numpy as np
import pandas as pd

from sim import report
from sim.analysis.aim import Aim, AimedResult
from sim.analysis.metrics import METRICS
from sim.analysis.playing import Field, each_of, warn_once
from sim.analysis.positions.playouts import Judge, Playouts, aim_at
from sim.analysis.result import Look, listed, readable
from sim.analysis.stats.intervals import Estimate
from sim.cards.cards import card_words
from sim.engine import layout as at
from sim.errors import InputError, SimWarning, shown, users_level
from sim.loading.names import StrategyLike, label, resolve
from sim.rules.rules import game_of
from sim.rules.spec import Choice
from sim.runs.budget import fitting
from sim.runs.plan import Options, Shared, plays
from sim.runs.simulation import progress_bar
from sim.strategy.base import Strategy
from sim.strategy.notation import (
    action_text,
    check_choice,
    check_playable,
    choice_text,
    kind_of,
    legal_choices,
    read_choice,
)
from sim.strategy.positions import Position, miscount
from sim.strategy.view import View
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULT_STRATEGY = "master"
#: By default the choices share this many games, which `master` plays in about a second.
_ALL_GAMES, _FEWEST_GAMES = 12_000, 500
#: The memory for a game of one choice, with what its intervals need, and for a set of hidden hands.
_GAME_BYTES, _WORLD_BYTES = 400, 200


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Advice(AimedResult):
    """The result of `what_if`.

    `table` has a row for each choice, best first, and `choices` holds them in that order as a method would
    return them. `loss` is how far a choice is behind the best by `metric`, in the same imagined games. A
    starting hand has one row, and no choices.
    """

    view: View
    choices: tuple[Choice, ...]
    labels: tuple[str, ...]
    n_games: int

    @property
    def best(self) -> Choice:
        """The choice that did best. A starting hand has None."""
        return self.choices[0] if self.choices else None

    @property
    def verdict(self) -> str:
        """The best choice and what it achieves, and whether it can be told from the next."""
        words = [action_text(text) for text in self.table["choice"]]
        if not self.choices:
            return f"With this starting hand in seat {self.view.seat}, {self._outlook()}"
        if len(words) == 1:
            return f"The only choice that was tried is to {words[0]}. Then {self._outlook()}"
        gap = self._aim.metric.gap(Estimate.read(self.table.iloc[1], "loss"))
        close = [word for word, low in zip(words[1:], self.table["loss_low"][1:], strict=True) if low <= 0]
        if not close:
            return f"Best: {words[0]}. Then {self._outlook()} The next best, to {words[1]}, costs {gap}."
        rivals = f"the next best, to {words[1]}, which is behind by {gap}" if words[1] in close else None
        more = f", nor from {count(len(close) - 1, 'other')}" * (len(close) > 1)
        return (
            f"Best so far: {words[0]}. Then {self._outlook()} The choice cannot be told from "
            f"{rivals or f'that to {close[0]}'}{more}. More games may settle it."
        )

    def _outlook(self) -> str:
        """The rest of a sentence on the first row: the aim, and the other metrics beside it."""
        row, (own, *others) = readable(self.table).iloc[0], self.labels
        chance, wins, points = map(row.get, METRICS)
        against = f"against {listed(others if len(set(others)) > 1 else others[:1])}"
        of_game = [f"wins {wins} of games like this one", f"nets {points} points"]
        if self.metric == "net_points":
            return f"{own} nets {points} points {against}, and {of_game[0]}."
        if self.metric == "win_rate":
            return f"{own} {of_game[0]} {against}, and {of_game[1]}."
        scores = " to ".join(map(str, np.roll(self.view.scores, -self.view.seat)))
        match = f"matches to {self.target:,}" if self.target else "the matches"
        return f"{own} wins {chance} of {match} {against}, from {scores}. It {listed(of_game)}."

    def plot(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """What each choice costs against the best."""
        return report.plot_advice(self, ax, **look)

    def _title(self) -> str:
        return f"What to do with {self.view.hand}" if self.choices else f"The worth of {self.view.hand}"

    def _sentences(self) -> list[str]:
        games = count(self.n_games, "imagined game")
        if not self.choices:
            return [
                self.verdict,
                f"It was played in {games}, with the upcard and the other hands dealt by chance. For advice "
                "on a move, give the top discard, or the hand after the draw.",
            ]
        lines = [self.verdict, f"Each choice was played out in the same {games}."]
        if isinstance(self.view, Position):
            lines.append(f"Assumed: {' '.join(self.view.assumed)}")
        return lines

    def _frames(self) -> dict[str, pd.DataFrame]:
        metric, table = self._aim.metric, self.table.copy()
        table[["loss", "loss_low", "loss_high"]] *= metric.factor
        printed = readable(table)[["choice", "loss", *(name for name in METRICS if name in table)]]
        caption = f"With 95% intervals; loss is {metric.loss_unit} behind the best"
        return {caption: printed} if self.choices else {}


@plays(without=("rules", "progress"))
@warn_once()
def what_if(
    view: View,
    *,
    choices: Iterable[Choice | str] | None = None,
    strategy: StrategyLike = DEFAULT_STRATEGY,
    opponents: Field | None = None,
    n_games: int | None = None,
    metric: str | None = None,
    target: int | None = None,
    **shared: Unpack[Shared],
) -> Advice:
    """Make each choice in the same imagined games, play them out, and rank the choices.

    The hidden hands are imagined to be as good as those opponents' hands really are by then. A position
    that is only a dealt hand, with no upcard, is played from the deal to give its value.

    Args:
        view: from `position`, `replay.view` or a strategy's method.
        choices: as a method would return them, or as text. By default, all that are legal.
        strategy: plays on for this seat after the choice.
        opponents: one strategy for all other seats, or a list from the next seat on. By default, `strategy`.
        n_games: imagined games for each choice. By default the choices share 12,000.
        metric: what the choices are ranked by, and `loss` is measured in: ``match_win_rate``, from the
            position's scores, or ``win_rate`` or ``net_points`` in this game. By default, the game's aim.
        target: the score that ends the match. By default the position's, or else the game's usual one.

    >>> import sim
    >>> view = sim.position("7h 8h 2c 2d 2s Kc Qd 5s 9c Jd", top_discard="9h")
    >>> what_if(view, strategy="greedy", n_games=1000, seed=1).table["choice"].tolist()
    ['take 9h', 'draw from the stock']
    """
    if not isinstance(view, View):
        raise InputError(f"what_if needs a View, not {shown(view)}. sim.position makes one from text.")
    check_playable(view)
    options, aim = Options(**shared).but(rules=view.rules), aim_at(view, metric, target)
    tried = {} if choices is None and _is_starting_hand(view) else _read_choices(view, choices)
    texts = list(tried) or ["play this hand"]
    if n_games is None:
        n_games = max(_ALL_GAMES // game_of(view.rules).effort // len(texts), _FEWEST_GAMES)
    n_games = fitting("n_games", n_games, _WORLD_BYTES + _GAME_BYTES * len(texts))
    own = resolve(strategy)
    others = each_of(own if opponents is None else opponents, view.n_players - 1, "other seat")
    drawn = any(game_of(view.rules).holds_draw(kind_of(view, choice)) for choice in tried.values())
    if isinstance(view, Position) and not game_of(view.rules).digs and (fault := miscount(view, drawn)):
        warnings.warn(f"{fault} The estimates may be far off.", SimWarning, users_level())
    judge = Judge.of([own, *others], aim, view.games_left, n_games * len(texts), options)
    rows = Playouts(judge, view, list(tried.values()), n_games, options.seed).ranked(texts)
    return Advice(
        view=view if isinstance(view, Position) else view.copy(),
        choices=tuple(tried[text] for text in rows["choice"] if tried),
        labels=tuple(map(label, [own, *others])),
        _aim=aim,
        n_games=n_games,
        table=rows,
        seed=options.seed,
    )


@warn_once()
def costs_of(
    decisions: Sequence[tuple[int, View, Choice]],
    strategy: Strategy,
    opponents: Sequence[Strategy],
    aim: Aim,
    n_games: int,
    options: Options,
) -> pd.DataFrame:
    """A row for each decision. `strategy` plays on for its seat, and `opponents`, by seat, for the others.

    Every legal choice gets `n_games`. If another then looks better than the one made, those two are measured
    again in twice as many fresh games, so a `loss` owes nothing to the luck that picked `better`.
    """
    games_left, judges = decisions[0][1].games_left, {}
    for seat in sorted({view.seat for _, view, _ in decisions}):
        lineup = [strategy, *opponents[seat + 1 :], *opponents[:seat]]
        judges[seat] = Judge.of(lineup, aim, games_left, n_games * len(decisions), options)
    seeds = np.random.default_rng(options.seed).integers(2**63, size=(len(decisions), 2)).tolist()
    rows = []
    with progress_bar(len(decisions), "decisions", options.progress) as advance:
        for (move, view, made), (first, second) in zip(decisions, seeds, strict=True):
            choices = [made, *(choice for choice in legal_choices(view) if choice != made)]
            played = Playouts(judges[view.seat], view, choices, n_games, first)
            better, loss = made, Estimate(0.0, 0.0, 0.0)
            if len(choices) > 1 and played.lag() > 0:
                fresh = Playouts(judges[view.seat], view, played.contenders(1), 2 * n_games, second)
                better, loss = fresh.choices[1], fresh.loss(fresh.scale)
            where = {"move": move, "turn": view.turn, "seat": view.seat, "decision": view.phase}
            what = {"choice": choice_text(view, made), "better": choice_text(view, better)}
            rows.append(where | what | loss.columns("loss") | played.estimates())
            advance(1)
    return pd.DataFrame(rows)


def _is_starting_hand(view: View) -> bool:
    """Whether a position is a whole hand before the draw, with no discard to take. That must be a deal."""
    undrawn = view._words[at.ANY_PHASE] or not game_of(view.rules).follows(view.phase, "draw")
    if not isinstance(view, Position) or view.discard_pile or not undrawn or miscount(view, drawn=False):
        return False
    if not view.table and len(set(view.hand_sizes)) > 1:
        raise InputError(f"A deal gives each seat as many cards, not {list(view.hand_sizes)}.")
    if view.table or view.turn > view.n_players or any(view.known) or any(view.discarded):
        raise InputError(
            "This seat has yet to draw, and the game is under way, so there is a discard that it could take. "
            "Give top_discard (--pile), or add the card that it drew to the hand."
        )
    return True


def _read_choices(view: View, choices: Iterable[Choice | str] | None) -> dict[str, Choice]:
    """The choices by their text, each once."""
    if choices is None:
        choices = legal_choices(view)
    elif isinstance(choices, str):
        choices = card_words(choices)
    elif not isinstance(choices, Iterable):
        raise InputError(f"choices must be a list, such as ['Kc', '2d'], not {shown(choices)}.")
    read = [read_choice(view, choice) for choice in choices]
    if not read:
        raise InputError("There are no choices to try.")
    for choice in read:
        check_choice(view, choice)
    if len({game_of(view.rules).holds_draw(kind_of(view, choice)) for choice in read}) > 1:
        raise InputError("A draw cannot be ranked with plays and discards. Ask about each in turn.")
    return {choice_text(view, choice): choice for choice in read}
