"""Judges choices by playing on from them: all those of a position in `what_if`, or those made in a game."""

from __future__ import annotations

import dataclasses
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim import report
from sim.analysis.metrics import METRICS, Metric, as_metric
from sim.analysis.playing import Field, each_of, warn_once
from sim.analysis.positions.determinization import Imagined
from sim.analysis.result import Look, Result, listed, readable
from sim.analysis.stats.intervals import ALPHA, Estimate, mean_interval, rate_interval, stake_of
from sim.cards.cards import words_of
from sim.errors import InputError, SimWarning, shown, users_level
from sim.loading.names import StrategyLike, label, resolve
from sim.play.notation import action_text, check_choice, choice_text, kind_of, legal_choices, read_choice
from sim.rules.rules import game_of
from sim.rules.spec import Choice
from sim.runs.budget import fitting
from sim.runs.plan import Options, Shared, plays
from sim.runs.runner import Runner
from sim.runs.simulation import progress_bar
from sim.strategy.base import Strategy
from sim.strategy.positions import Position, miscount
from sim.strategy.view import View
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULT_STRATEGY = "master"
#: By default the choices share this many games, which `master` plays in about a second.
_ALL_GAMES, _FEWEST_GAMES = 12_000, 500
#: The memory for a game of one choice, with what its intervals need, and for a set of hidden hands.
_GAME_BYTES, _WORLD_BYTES = 24, 200


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Advice(Result):
    """The result of `what_if`.

    `table` has a row for each choice, best first, and `choices` holds them in that order as a method would
    return them. `loss` is how far a choice is behind the best by `metric`, in the same imagined games.
    """

    view: View
    choices: tuple[Choice, ...]
    labels: tuple[str, ...]
    metric: str
    n_games: int
    table: pd.DataFrame
    seed: int

    @property
    def best(self) -> Choice:
        """The choice that did best."""
        return self.choices[0]

    @property
    def verdict(self) -> str:
        """The best choice, and whether it can be told from the next."""
        words = [action_text(text) for text in self.table["choice"]]
        if len(words) == 1:
            return f"The only choice that was tried is to {words[0]}."
        gap = METRICS[self.metric].gap(Estimate(*self.table[["loss", "loss_low", "loss_high"]].iloc[1]))
        close = [word for word, low in zip(words[1:], self.table["loss_low"][1:], strict=True) if low <= 0]
        if not close:
            return f"Best: {words[0]}. The next best, to {words[1]}, costs {gap}."
        rivals = f"the next best, to {words[1]}, which is behind by {gap}" if words[1] in close else None
        more = f", nor from {count(len(close) - 1, 'other')}" * (len(close) > 1)
        return (
            f"Best so far: {words[0]}. It cannot be told from {rivals or f'the choice to {close[0]}'}{more}. "
            "More games may settle it."
        )

    def plot(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """What each choice costs against the best."""
        return report.plot_advice(self, ax, **look)

    def _title(self) -> str:
        return f"What to do with {self.view.hand}"

    def _sentences(self) -> list[str]:
        own, *others = self.labels
        lines = [
            self.verdict,
            f"Each choice was played out in the same {count(self.n_games, 'imagined game')}, by {own} "
            f"against {listed(others if len(set(others)) > 1 else others[:1])}.",
        ]
        if isinstance(self.view, Position):
            lines.append(f"Assumed: {' '.join(self.view.assumed)}")
        return lines

    def _frames(self) -> dict[str, pd.DataFrame]:
        metric, table = METRICS[self.metric], self.table.copy()
        table[["loss", "loss_low", "loss_high"]] *= metric.factor
        printed = readable(table)[["choice", "loss", "win_rate", "net_points"]]
        return {f"With 95% intervals; loss is {metric.gap_unit} behind the best": printed}


@plays(without=("rules", "n_jobs", "progress"))
def what_if(
    view: View,
    *,
    choices: Iterable[Choice | str] | None = None,
    strategy: StrategyLike = DEFAULT_STRATEGY,
    opponents: Field | None = None,
    n_games: int | None = None,
    metric: str = "net_points",
    **shared: Unpack[Shared],
) -> Advice:
    """Make each choice in the same imagined games, play them out, and rank the choices.

    The hidden hands are imagined to be as good as those opponents' hands really are by then.

    Args:
        view: from `position`, `replay.view` or a strategy's method.
        choices: as a method would return them, or as text. By default, all that are legal.
        strategy: plays on for this seat after the choice.
        opponents: one strategy for all other seats, or a list from the next seat on. By default, `strategy`.
        n_games: imagined games for each choice. By default the choices share 12,000.
        metric: ``net_points`` or ``win_rate``: what the choices are ranked by, and `loss` is measured in.

    >>> import sim
    >>> view = sim.position("7h 8h 2c 2d 2s Kc Qd 5s 9c Jd", top_discard="9h")
    >>> what_if(view, strategy="greedy", n_games=1000, seed=1).table["choice"].tolist()
    ['take 9h', 'draw from the stock']
    """
    if not isinstance(view, View):
        raise InputError(f"what_if needs a View, not {shown(view)}. sim.position makes one from text.")
    options, by = Options(**shared).but(rules=view.rules), as_metric(metric)
    tried = _read_choices(view, choices)
    n_games = max(_ALL_GAMES // len(tried), _FEWEST_GAMES) if n_games is None else n_games
    n_games = fitting("n_games", n_games, _WORLD_BYTES + _GAME_BYTES * len(tried))
    own = resolve(strategy)
    others = each_of(own if opponents is None else opponents, view.n_players - 1, "other seat")
    drawn = game_of(view.rules).holds_draw(kind_of(view, next(iter(tried.values()))))
    if isinstance(view, Position) and (fault := miscount(view, drawn)):
        warnings.warn(f"{fault} The estimates may be far off.", SimWarning, users_level())
    table = _table_for(own, others, options)
    rows = Playouts(table, view, list(tried.values()), n_games, options.seed, by).ranked(list(tried))
    return Advice(
        view=view if isinstance(view, Position) else view.copy(),
        choices=tuple(tried[text] for text in rows["choice"]),
        labels=tuple(map(label, [own, *others])),
        metric=by.name,
        n_games=n_games,
        table=rows,
        seed=options.seed,
    )


@warn_once()
def costs_of(
    decisions: Sequence[tuple[int, View, Choice]],
    strategy: Strategy,
    opponents: Sequence[Strategy],
    n_games: int,
    options: Options,
) -> pd.DataFrame:
    """A row for each decision. `strategy` plays on for its seat, and `opponents`, by seat, for the others.

    Every legal choice gets `n_games`. If another then looks better than the one made, those two are measured
    again in twice as many fresh games, so a `loss` owes nothing to the luck that picked `better`.
    """
    tables = [
        _table_for(strategy, [*opponents[seat + 1 :], *opponents[:seat]], options)
        for seat in range(len(opponents))
    ]
    seeds = np.random.default_rng(options.seed).integers(2**63, size=(len(decisions), 2)).tolist()
    rows = []
    with progress_bar(len(decisions), "decisions", options.progress) as advance:
        for (move, view, made), (first, second) in zip(decisions, seeds, strict=True):
            choices = [made, *(choice for choice in legal_choices(view) if choice != made)]
            played = Playouts(tables[view.seat], view, choices, n_games, first)
            better, loss = made, Estimate(0.0, 0.0, 0.0)
            if played.rivals() and played.loss().value > 0:
                fresh = played.retest(1, 2 * n_games, second)
                better, loss = fresh.choices[1], fresh.loss(fresh.scale)
            rows.append(
                {
                    "move": move,
                    "turn": view.turn,
                    "seat": view.seat,
                    "decision": view.phase,
                    "choice": choice_text(view, made),
                    "better": choice_text(view, better),
                    **loss.columns("loss"),
                    **played.win_rate().columns("win_rate"),
                }
            )
            advance(1)
    return pd.DataFrame(rows)


def _table_for(strategy: Strategy, opponents: Sequence[Strategy], options: Options) -> Imagined:
    """A table for imagined games, once the strategies have had the checks and warnings of any run."""
    Runner(options.plan([strategy, *opponents])).prepare()
    return Imagined(strategy, opponents, options.rules, options.compile)


def _read_choices(view: View, choices: Iterable[Choice | str] | None) -> dict[str, Choice]:
    """The choices by their text, each once."""
    if choices is None:
        choices = legal_choices(view)
    elif isinstance(choices, str):
        choices = words_of(choices)
    elif not isinstance(choices, Iterable):
        raise InputError(f"choices must be a list, such as ['Kc', '2d'], not {shown(choices)}.")
    read = [read_choice(view, choice) for choice in choices]
    if not read:
        raise InputError("There are no choices to try." + " The hand is empty." * (not view.hand))
    for choice in read:
        check_choice(view, choice)
    if len({game_of(view.rules).holds_draw(kind_of(view, choice)) for choice in read}) > 1:
        raise InputError("A draw cannot be ranked with plays and discards. Ask about each in turn.")
    return {choice_text(view, choice): choice for choice in read}


class Playouts:
    """Some choices of one position, each played to the end in the same imagined games.

    To judge a choice that was made, put it first. `rivals` picks the best of the others, and `retest` plays
    those in fresh games, so that the `loss` owes nothing to the luck that picked them.
    """

    def __init__(
        self,
        table: Imagined,
        view: View,
        choices: Sequence[Choice],
        n_games: int,
        seed: int,
        metric: Metric = METRICS["net_points"],
    ) -> None:
        self._table, self.view, self.choices, self._metric = table, view, choices, metric
        winners, nets, self._units = table.play(view, choices, n_games, seed)
        self._won, self._points = (winners == view.seat).astype(float), nets[..., view.seat].astype(float)
        self._stake = stake_of(self._points.ravel(), view.n_players)
        #: `scale` is the size of a surprise in one of the values.
        self._values: NDArray[np.float64] = self._points if metric.unit else self._won
        self.scale = self._stake if metric.unit else 1.0

    def win_rate(self, row: int = 0) -> Estimate:
        return rate_interval(self._won[row], self._units)

    def rivals(self) -> list[int]:
        """The rows of all choices but the first, the best first."""
        return (1 + np.argsort(-self._values[1:].mean(axis=1), kind="stable")).tolist()

    def loss(self, scale: float | None = None) -> Estimate:
        """How far the first choice is behind its best rival. `scale` is as in `mean_interval`."""
        return mean_interval(self._values[self.rivals()[0]] - self._values[0], self._units, scale=scale)

    def retest(self, n_rivals: int, n_games: int, seed: int) -> Playouts:
        """The first choice and its best rivals, in other games."""
        choices = [self.choices[row] for row in (0, *self.rivals()[:n_rivals])]
        return Playouts(self._table, self.view, choices, n_games, seed, self._metric)

    def ranked(self, texts: Sequence[str]) -> pd.DataFrame:
        """The table of `what_if`."""
        # Of choices that are level, as when each wins for certain, the other metric picks the better.
        order = np.lexsort([-one.mean(axis=1) for one in (self._points, self._won, self._values)])
        rows = [
            {
                "choice": texts[row],
                **self.win_rate(row).columns("win_rate"),
                **mean_interval(self._points[row], self._units, scale=self._stake).columns("net_points"),
                **loss_of(row, self._values, self._units, self.scale).columns("loss"),
            }
            for row in order
        ]
        return pd.DataFrame(rows)


def loss_of(row: int, values: NDArray[np.float64], units: NDArray[np.int64], scale: float) -> Estimate:
    """How far one row's mean is behind the best row's, from their differences game by game.

    Luck helps to decide which row looks best, so the low end allows for having tried them all. The high
    end allows for any other being the true best, which is why the leader's can be above zero.
    """
    loss = low = high = 0.0
    for other in np.delete(values, row, axis=0):
        gaps = other - values[row]
        plain = mean_interval(gaps, units, scale=scale)
        loss, high = max(loss, plain.value), max(high, plain.high)
        if plain.low > low:
            low = max(low, mean_interval(gaps, units, scale=scale, alpha=ALPHA / (len(values) - 1)).low)
    return Estimate(loss, low, high)
