"""`explain`: where two strategies choose differently, and what each kind of decision is worth.

One strategy is shadowed: it plays its games, and the other is asked what it would do in each position.
"""

from __future__ import annotations

import dataclasses
import warnings
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import joblib
import numpy as np
import pandas as pd

from sim import report
from sim.analysis.aim import Aim, AimedResult, gain_columns
from sim.analysis.metrics import Scores, measured
from sim.analysis.playing import (
    SCORE_BYTES,
    Field,
    free_label,
    one_by_one,
    resolve_field,
    starts_of,
    warn_once,
)
from sim.analysis.result import Look, listed, readable
from sim.analysis.stats.intervals import Estimate, rate_interval
from sim.analysis.wrappers import Ablation
from sim.errors import CompileWarning, StrategyError, brief, whole_number
from sim.games import PHASES
from sim.loading.names import StrategyLike, resolve_lineup
from sim.rules.rules import game_of
from sim.rules.spec import Decision
from sim.runs.budget import fitting, game_bytes
from sim.runs.chunks import BatchDriver
from sim.runs.plan import Options, Plan, Shared, plays
from sim.runs.simulation import play_games, play_like, progress_bar
from sim.strategy.base import Decider, Strategy
from sim.strategy.notation import action_text, check_choice, choice_text
from sim.strategy.state.copies import Copier
from sim.strategy.view import View
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Hashing a strategy can be slow, so only the first games are checked for notes kept on `self`.
_GAMES_CHECKED_FOR_STATE = 20
_EXAMPLES_OF_A_DECISION = 20

#: The memory that the notes on one watched game take.
_WATCHED_BYTES = 10_000


class Example(NamedTuple):
    """A position in which two strategies choose differently, with each one's choice in words."""

    game: int
    decision: str
    view: View
    a: str
    b: str


class _Shadow:
    """Plays the first games of a plan, with b looking over the shoulder of the plan's first strategy.

    One instance of b is shown the whole of a game, so that what it remembers stays current.
    """

    def __init__(self, plan: Plan, copiers: Sequence[Copier], n_games: int, progress: bool | None) -> None:
        #: By game, since one may be begun again. A row is (game, decision, own turn, whether b differs).
        self.choices: dict[int, list[tuple[int, str, int, bool]]] = {}
        self.failures: dict[int, list[str]] = {}
        self.examples: list[Example] = []
        self.stateful, self._copiers = False, copiers
        start, decide, decisions = self._start, self._decide, game_of(plan.rules).decisions

        # A strategy's attributes are copied for each game, so this one reaches the notes by a closure.
        class Shadowed(Decider):
            def start_game(self, view: View) -> None:
                start(view)

            def decide(self, phase: int, view: View) -> Any:
                return decide(decisions[PHASES[phase]], view)

        strategies = Shadowed(), *plan.strategies[1:]
        driver = BatchDriver(dataclasses.replace(plan, strategies=strategies, compile=False))
        with progress_bar(n_games, "games", progress) as advance:
            for self._game in range(n_games):
                driver.play(self._game, self._game + 1)
                self.stateful |= self._state != self._hash()
                advance(1)

    def _start(self, view: View) -> None:
        self._a, self._b = (copier.fresh() for copier in self._copiers)
        self.choices[self._game], self.failures[self._game] = [], []
        self._b.start_game(view.copy())
        self._a.start_game(view)
        self._state = self._hash()

    def _decide(self, decision: Decision, view: View) -> Any:
        """a's choice. b gets a copy of the view, so its use of `rng` cannot change a's game."""
        position, method, kind = view.copy(), decision.method, decision.name
        choice = getattr(self._a, method)(view)
        try:
            other = _legal(decision, position, getattr(self._b, method)(position.copy()))
        except Exception as error:
            self.failures[self._game].append(f"game {self._game}, turn {view.turn}, {kind}: {brief(error)}")
            return choice
        own = _legal(decision, position, choice)
        differs = own != other  # A joker that is left to the default agrees with any stand-in.
        self.choices[self._game].append((self._game, kind, (view.turn - 1) // view.n_players + 1, differs))
        games = [example.game for example in self.examples if example.decision == kind]
        if differs and self._game not in games and len(games) < _EXAMPLES_OF_A_DECISION:
            words = _in_words(position, own), _in_words(position, other)
            self.examples.append(Example(self._game, kind, position, *words))
        return choice

    def _hash(self) -> object:
        try:
            return self._game < _GAMES_CHECKED_FOR_STATE and joblib.hash((vars(self._a), vars(self._b)))
        except Exception:
            return object()  # What cannot be compared counts as changed.


def _legal(decision: Decision, view: View, choice: Any) -> Any:
    """`choice` as the View would spell it. One of the wrong type, or against the rules, raises."""
    spelt = decision.decode(view, decision.encode(view, choice))
    check_choice(view, choice)
    return spelt


def _in_words(view: View, choice: Any) -> str:
    """Such as "takes 7h"."""
    if choice is None:
        return "plays nothing"
    verb, space, rest = action_text(choice_text(view, choice)).partition(" ")
    return verb + ("es" if verb.endswith(("s", "o")) else "s") + space + rest


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Explanation(AimedResult):
    """The result of `explain`.

    `table` says how often b would choose otherwise than a, by decision and stage: a seat's first
    `early_turns` turns are early. `worth` says what a gains by leaving one kind of decision, or all, to b.
    Each of `examples` has the `view` and both choices. `notes` tells of what could not be measured.
    """

    labels: tuple[str, str]
    opponents: tuple[str, ...]
    n_games: int
    n_watched: int
    early_turns: int
    worth: pd.DataFrame
    examples: list[Example]
    notes: list[str]

    def plot(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """How often the two differ, by decision and stage."""
        return report.plot_differences(self, ax, **look)

    def plot_worth(self, ax: Axes | None = None, metric: str | None = None, **look: Unpack[Look]) -> Axes:
        """What a gains from each of b's decisions."""
        names = [one.name for one in self._aim.metrics]
        return report.plot_worth(self, measured(metric or self.metric, names), ax, **look)

    def _title(self) -> str:
        return f"Where {self.labels[0]} and {self.labels[1]} differ"

    def _sentences(self) -> list[str]:
        a, b = self.labels
        aim, gain = self._aim, f"{self.metric}_gain"
        finding = f"no one kind of decision clearly changes {a}'s {aim.metric.words}"
        if len(clear := self.worth.drop(index="all").query(f"{gain}_low > 0 or {gain}_high < 0")):
            most = clear.iloc[clear[gain].abs().argmax()]
            gains = {one.name: Estimate.read(most, f"{one.name}_gain") for one in aim.metrics}
            finding = f"the {most.name} matters most. Leaving it to {b} gives {a} {aim.changes(gains)}"
        met, differ = int(self.table["positions"].sum()), int(self.table["differ"].sum())
        return [
            f"In {aim.matches if aim.target else 'games'} against {listed(list(self.opponents))}, {finding}.",
            f"{b} would choose otherwise in {differ:,} of the {count(met, 'position')} that {a} met in "
            f"{count(self.n_watched)}.",
            *self.notes,
        ]

    def _frames(self) -> dict[str, pd.DataFrame]:
        a, b = self.labels
        early = f"a seat's first {count(self.early_turns, 'turn')}"
        frames = {
            f"How often they differ, with 95% intervals (early: {early})": readable(self.table),
            f"What {a} gains by leaving a decision to {b}, over {count(self.n_games)}": readable(self.worth),
        }
        for kind in self.table.query("differ > 0")["decision"].unique():
            game, _, view, own, other = next(one for one in self.examples if one.decision == kind)
            rows = [
                ("hand", str(view.hand)),
                game_of(view.rules).progress(view),
                ("top discard", str(view.top_discard or "none")),
                ("hand sizes", ", ".join(map(str, view.hand_sizes))),
                ("a", f"{a} {own}"),
                ("b", f"{b} {other}"),
            ]
            where = [f"game {game}", f"seat {view.seat}, turn {view.turn}"]
            frames[f"An example of the {kind}"] = pd.DataFrame(rows, columns=where)
        return frames


@plays()
@warn_once()
def explain(
    a: StrategyLike,
    b: StrategyLike,
    *,
    n_games: int = 20_000,
    n_watched: int = 500,
    field: Field | None = None,
    metric: str | None = None,
    target: int | None = None,
    **shared: Unpack[Shared],
) -> Explanation:
    """Put `b` in each position that `a` meets in `n_watched` games, and measure the differences' worth.

    For the worth, `a`, `b` and three hybrids (`a` with one of `b`'s methods) each play `n_games` on the same
    deals. The opponent is `b`, or the strategies in `field`. `metric` and `target` are as in `compare`.

    >>> list(explain("greedy", "high-card", n_games=200, seed=1).worth.index)
    ['draw', 'play', 'discard', 'all']
    """
    options = Options(**shared)
    (name_a, a), (name_b, b) = resolve_lineup([a, b]).items()
    opponents = {name_b: b} if field is None else resolve_field(field, "field", [name_a, name_b])
    aim = Aim.of(metric, target, options.rules)
    plan = aim.plan(options, {name_a: a, **opponents})
    decisions = game_of(plan.rules).decisions
    n_games = fitting("n_games", n_games, game_bytes(plan) + 2 * SCORE_BYTES)
    n_watched = fitting("n_watched", min(whole_number("n_watched", n_watched, 1), n_games), _WATCHED_BYTES)

    # Each plays its own games first: a fault there is the strategy's own, and stops the analysis.
    run = play_games(plan, n_games, options)

    def scores(name: str, strategy: Strategy) -> Scores:
        name = free_label(name, set(opponents))
        return Scores.of(play_like(aim.plan(options, {name: strategy, **opponents}), run, options), name)

    base, whole = Scores.of(run, name_a), scores(name_b, b)
    singly, copiers = one_by_one(plan, starts_of(run)), (Copier(plan.strategies[0]), Copier(b))
    seen = _Shadow(singly, copiers, n_watched, options.progress)
    if [copier for copier in copiers if copier.tampered() and copier.stop_sharing()]:
        seen = _Shadow(singly, copiers, n_watched, options.progress)
    notes = []
    if failures := list(chain(*seen.failures.values())):
        notes.append(
            f"{name_b} had no legal answer in {count(len(failures), 'position')}, left out here; "
            f"it may rely on its own earlier choices. The first: {failures[0]}"
        )

    variants = {}
    for kind, decision in decisions.items():
        hybrid = Ablation(a, b, decision.phase, seen.stateful)
        try:
            with warnings.catch_warnings(action="ignore", category=CompileWarning):  # a and b had theirs.
                variants[kind] = scores(f"{name_a} with the {kind} of {name_b}", hybrid)
        except StrategyError as error:
            notes.append(f"The worth of the {kind} is not measured: {' '.join(str(error).splitlines()[:2])}")
    variants["all"] = whole
    worth = [gain_columns(one.gains(base)) for one in variants.values()]
    table, early_turns = _differences(seen, list(decisions), run.games["deal"].to_numpy())
    return Explanation(
        labels=(name_a, name_b),
        opponents=tuple(opponents),
        _aim=aim,
        n_games=run.n_games,
        n_watched=n_watched,
        early_turns=early_turns,
        table=table,
        worth=pd.DataFrame(worth, index=pd.Index(list(variants), name="decision")),
        examples=seen.examples,
        notes=notes,
        seed=plan.seed,
    )


def _differences(seen: _Shadow, decisions: list[str], deals: np.ndarray) -> tuple[pd.DataFrame, int]:
    """How often b differs, for each decision and stage that came up, and the last early turn."""
    choices = pd.DataFrame(chain(*seen.choices.values()), columns=["game", "decision", "turn", "differs"])
    early_turns = max(int(choices.groupby("game")["turn"].max().median()) // 2, 1) if len(choices) else 1
    kinds = pd.Categorical(choices["decision"], decisions)
    stages = np.where(choices["turn"] <= early_turns, "early", "late")
    rows = [
        (*key, len(differs), differs.sum(), *rate_interval(differs, deals[choices["game"][differs.index]]))
        for key, differs in choices["differs"].groupby([kinds, stages], observed=True)
    ]
    columns = ["decision", "stage", "positions", "differ", "rate", "rate_low", "rate_high"]
    return pd.DataFrame(rows, columns=columns), early_turns
