"""`explain`: where two strategies choose differently, and what each kind of decision is worth."""

from __future__ import annotations

import dataclasses
import warnings
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from sim import report
from sim.analysis.compare.shadowing import Example, Notes, shadow
from sim.analysis.metrics import METRICS, Scores, as_metric
from sim.analysis.playing import SCORE_BYTES, Field, free_label, resolve_field, warn_once
from sim.analysis.result import Look, Result, readable
from sim.analysis.stats.intervals import Estimate, rate_interval
from sim.analysis.wrappers import Ablation
from sim.checks import whole_number
from sim.errors import CompileWarning, StrategyError
from sim.loading.lineup import resolve_lineup
from sim.loading.names import StrategyLike
from sim.rules.rules import game_of
from sim.runs.budget import fitting, game_bytes
from sim.runs.options import Options, Shared, plays
from sim.runs.simulation import play
from sim.strategy.base import Strategy
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The memory that the notes on one watched game take.
_WATCHED_BYTES = 10_000


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Explanation(Result):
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
    table: pd.DataFrame
    worth: pd.DataFrame
    examples: list[Example]
    notes: list[str]
    seed: int

    def plot(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """How often the two differ, by decision and stage."""
        return report.plot_differences(self, ax, **look)

    def plot_worth(self, ax: Axes | None = None, metric: str = "win_rate", **look: Unpack[Look]) -> Axes:
        """What a gains from each of b's decisions."""
        return report.plot_worth(self, as_metric(metric), ax, **look)

    def _title(self) -> str:
        return f"Where {self.labels[0]} and {self.labels[1]} differ"

    def _sentences(self) -> list[str]:
        a, b = self.labels
        met, differ = int(self.table["positions"].sum()), int(self.table["differ"].sum())
        lines = [
            f"{b} would choose otherwise in {differ:,} of the {count(met, 'position')} that {a} met in "
            f"{count(self.n_watched)} against {', '.join(self.opponents)}."
        ]
        single = self.worth.drop(index="all")
        for name, metric in METRICS.items():
            columns = [f"{name}_gain{end}" for end in ("", "_low", "_high")]
            gains = {str(row[0]): Estimate(*row[1:]) for row in single[columns].itertuples()}
            if clear := [decision for decision, gain in gains.items() if gain.sign]:
                most = max(clear, key=lambda decision: abs(gains[decision].value))
                lines.append(
                    f"For {metric.words} the {most} matters most: leaving it to {b} changes {a}'s by "
                    f"{metric.gap(gains[most], '+')}."
                )
            elif gains:
                lines.append(f"No one kind of decision clearly changes {metric.words}.")
        return lines + self.notes

    def _frames(self) -> dict[str, pd.DataFrame]:
        a, b = self.labels
        early = f"a seat's first {count(self.early_turns, 'turn')}"
        frames = {
            f"How often they differ, with 95% intervals (early: {early})": readable(self.table),
            f"What {a} gains by leaving a decision to {b}, over {count(self.n_games)}": readable(self.worth),
        }
        for decision in self.table["decision"].unique():
            if example := next((one for one in self.examples if one.decision == decision), None):
                view = example.view
                rows = {
                    "hand": str(view.hand),
                    **dict([game_of(view.rules).progress(view)]),
                    "top discard": str(view.top_discard or "none"),
                    "hand sizes": ", ".join(map(str, view.hand_sizes)),
                    "a": f"{a} {example.a}",
                    "b": f"{b} {example.b}",
                }
                where = {f"game {example.game}": rows, f"seat {view.seat}, turn {view.turn}": rows.values()}
                frames[f"An example of the {decision}"] = pd.DataFrame({k: list(v) for k, v in where.items()})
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
    **shared: Unpack[Shared],
) -> Explanation:
    """Put `b` in each position that `a` meets in `n_watched` games, and measure the differences' worth.

    For the worth, `a`, `b` and three hybrids (`a` with one of `b`'s methods) each play `n_games` on the same
    deals. The opponent is `b`, or the strategies in `field`.

    >>> list(explain("greedy", "high-card", n_games=200, seed=1).worth.index)
    ['draw', 'play', 'discard', 'all']
    """
    options = Options.of(**shared)
    (name_a, a), (name_b, b) = resolve_lineup([a, b]).items()
    opponents = {name_b: b} if field is None else resolve_field(field, "field", [name_a, name_b])
    plan = options.plan({name_a: a, **opponents})
    decisions = game_of(plan.rules).decisions
    n_games = fitting("n_games", n_games, game_bytes(plan) + 2 * SCORE_BYTES)
    n_watched = fitting("n_watched", min(whole_number("n_watched", n_watched, 1), n_games), _WATCHED_BYTES)

    def scores(name: str, strategy: Strategy) -> Scores:
        name = free_label(name, set(opponents))
        return Scores.of(play(options.plan({name: strategy, **opponents}), n_games, options), name)

    # Each plays its own games first: a fault there is the strategy's own, and stops the analysis.
    base, whole = scores(name_a, a), scores(name_b, b)
    seen = shadow(plan, b, n_watched, options.progress)
    notes = []
    if seen.failures:
        notes.append(
            f"{name_b} had no legal answer in {count(len(seen.failures), 'position')}, left out here; "
            f"it may rely on its own earlier choices. The first: {seen.failures[0]}"
        )

    variants = {}
    for decision in decisions:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", CompileWarning)  # a and b have had theirs.
                hybrid = Ablation(a, b, decisions[decision].phase, seen.stateful)
                variants[decision] = scores(f"{name_a} with the {decision} of {name_b}", hybrid)
        except StrategyError as error:
            where_and_why = " ".join(str(error).splitlines()[:2])
            notes.append(f"The worth of the {decision} is not measured: {where_and_why}")
    variants["all"] = whole
    worth = [
        {
            key: value
            for name in METRICS
            for key, value in one.minus(base, name).columns(f"{name}_gain").items()
        }
        for one in variants.values()
    ]
    table, early_turns = _differences(seen, list(decisions), plan.n_players)
    return Explanation(
        labels=(name_a, name_b),
        opponents=tuple(opponents),
        n_games=n_games,
        n_watched=n_watched,
        early_turns=early_turns,
        table=table,
        worth=pd.DataFrame(worth, index=pd.Index(list(variants), name="decision")),
        examples=seen.examples,
        notes=notes,
        seed=plan.seed,
    )


def _differences(seen: Notes, decisions: list[str], n_players: int) -> tuple[pd.DataFrame, int]:
    """How often b differs, for each decision and stage that came up, and the last early turn."""
    choices = pd.DataFrame(seen.choices, columns=["game", "decision", "turn", "differs"])
    early_turns = max(int(choices.groupby("game")["turn"].max().median()) // 2, 1) if len(choices) else 1
    early = choices["turn"] <= early_turns
    rows = []
    for decision in decisions:
        for stage, within in ("early", early), ("late", ~early):
            part = choices[within & (choices["decision"] == decision)]
            if len(part):
                rate = rate_interval(part["differs"], part["game"] // n_players)
                rows.append((decision, stage, len(part), int(part["differs"].sum()), *rate))
    columns = ["decision", "stage", "positions", "differ", "rate", "rate_low", "rate_high"]
    return pd.DataFrame(rows, columns=columns), early_turns
