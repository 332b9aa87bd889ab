"""Forks: real games played again with one choice changed, the same stock, and the real strategies.

One fork says almost nothing about its position. But the decisions are sampled without regard to how the game
went. So over positions that look alike to the seat, the mean change is what the choice is worth.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
import pandas as pd

from sim.analysis.decisions.extractors import TURN, FeatureError, FeatureReplay, Function, function_of
from sim.analysis.decisions.table import joined
from sim.analysis.review.bench import Bench, Played
from sim.analysis.review.players import Forked
from sim.analysis.review.rules import Rule
from sim.errors import SimError, StrategyError
from sim.games.common import SCORE_FEATURES
from sim.native import K
from sim.rules.spec import Choice, Decision, Feature
from sim.runs.parallel.workers import local_threads
from sim.runs.replay import Record, record_of
from sim.runs.run import Run
from sim.strategy.view import View

FORKS_A_GAME = 12
#: A seat's later turns are not forked. Few games reach them, and each of those would count hundreds of times.
OWN_TURNS = 30
#: Games are measured in batches, and all the decisions of the first batch are kept.
_BATCH = 10_000
#: So many games are played again unchanged, to see that they go the same way.
_CONTROLS = 500
# Our own columns start with a space, so that no feature has their names.
GAME, MOVE, MADE = " game", " move", " made"
REMEDY, OTHER, WEIGHT, GAIN = " remedy", " other", " weight", " gain"


def remedy_column(number: int) -> str:
    return f" remedy {number}"


@dataclass
class Evidence:
    """What is known of one kind of decision.

    `usual` has every decision of the first games: its features, the code of the choice MADE and
    that of each remedy. `forks` has the same for each fork, with the OTHER choice, and its GAIN. A fork
    stands for WEIGHT decisions.
    """

    decision: Decision
    features: list[Feature]
    usual: pd.DataFrame
    forks: pd.DataFrame

    @property
    def kind(self) -> str:
        return self.decision.name


class Coded:
    """A remedy as a feature: the code of its choice."""

    def __init__(self, remedy: Function, decision: Decision) -> None:
        self.remedy = remedy
        self.encode = decision.encode

    def __call__(self, view: View, choice: Choice) -> int:
        return K.choice_code(view._at, self.encode(view, self.remedy(view, choice)))


class Surveyor:
    """Measures the decisions of one kind, without any feature of the user's that fails in them."""

    def __init__(self, bench: Bench, decision: Decision, own: Sequence[Feature]) -> None:
        self.decision, self.own, self._bench = decision, list(own), bench
        self.failures: list[FeatureError] = []
        self._standard = [feature for feature in decision.features if feature.verb]
        self._standard += SCORE_FEATURES if bench.aim.target else ()
        self._remedies = [
            Feature(remedy_column(number), "", own=Coded(function_of(remedy.code), decision))
            for number, remedy in enumerate(decision.remedies)
        ]
        self._replay: FeatureReplay | None = None

    @property
    def features(self) -> list[Feature]:
        return [*self.own, TURN, *self._standard]

    def measure(self, record: Record) -> pd.DataFrame:
        while True:
            self._replay = self._replay or FeatureReplay(
                record.variant,
                self.decision,
                [*self._standard, *self._remedies],
                self.own,
                compile=self._bench.options.compile,
                last_turn=OWN_TURNS * record.n_players,
            )
            try:
                return joined(
                    [self._frame(record, rows) for rows in self._replay.through(record, self._bench.label)]
                )
            except FeatureError as failure:
                self.failures.append(failure)
                self.own, self._replay = [one for one in self.own if one.name != failure.feature], None

    def _frame(self, record: Record, rows: dict[str, Any]) -> pd.DataFrame:
        columns = {
            GAME: record.games["game"].to_numpy()[rows["place"]],
            MOVE: rows["move"],
            MADE: rows["choice"],
        }
        columns |= {feature.name: rows[feature.name] for feature in (*self.features, *self._remedies)}
        for name, values in columns.items():  # Most fit in far fewer bytes.
            if values.dtype == np.int64 and np.abs(values).max(initial=0) < 2**15:
                columns[name] = values.astype(np.int16)
        return pd.DataFrame(columns, copy=False)


def fork_rules(decisions: Sequence[Decision]) -> list[Rule]:
    """All that a fork may follow: each remedy, and then each patient one, alone and with its escort."""
    patient = [one.patient for one in decisions if one.patient]
    return [
        *(Rule(remedy) for decision in decisions for remedy in decision.remedies),
        *map(Rule, patient),
        *(Rule(remedy, escorted=True) for remedy in patient if remedy.escort),
    ]


def gather(played: Played, surveyors: Sequence[Surveyor], own: Sequence[Feature]) -> list[Evidence]:
    """Forks each game up to FORKS_A_GAME times."""
    bench, run, decisions = played.bench, played.run, [surveyor.decision for surveyor in surveyors]
    chance = np.random.default_rng(bench.seed_for("forks"))
    usual: list[pd.DataFrame] = []
    batches = []
    for record in _records(run, bench.options.n_jobs):
        frames = [surveyor.measure(record) for surveyor in surveyors]
        usual = usual or frames
        batches.append(_sample(decisions, frames, chance))
    bench.advance(run.n_games)
    _note_features(bench, surveyors, own)

    evidence = []
    for surveyor, seen, sampled in zip(surveyors, usual, zip(*batches, strict=True), strict=True):
        forks = joined([frame[sampled[-1].columns] for frame in sampled])
        evidence.append(Evidence(surveyor.decision, surveyor.features, seen, forks))
    return _play(played, evidence, fork_rules(decisions))


def _records(run: Run, n_jobs: int) -> Iterator[Record]:
    """The games in batches. They are played again for their moves, so threads keep a few batches ahead."""
    n_threads = local_threads(n_jobs) if all(run.compiled.values()) and run.n_games > _BATCH else 1
    threads = joblib.Parallel(n_threads, backend="threading", return_as="generator")
    batches = [range(run.n_games)[start : start + _BATCH] for start in range(0, run.n_games, _BATCH)]
    for first in range(0, len(batches), 3 * n_threads):
        yield from threads(joblib.delayed(record_of)(run, one) for one in batches[first:][: 3 * n_threads])


def _note_features(bench: Bench, surveyors: Sequence[Surveyor], own: Sequence[Feature]) -> None:
    for feature in own:
        failures = {
            one.decision.name: error
            for one in surveyors
            for error in one.failures
            if error.feature == feature.name
        }
        if len(failures) == len(surveyors):
            raise next(iter(failures.values()))
        if failures:
            bench.note(f"{next(iter(failures.values()))}. It is left out for: {', '.join(failures)}.")


def _sample(
    decisions: Iterable[Decision], frames: Sequence[pd.DataFrame], chance: np.random.Generator
) -> list[pd.DataFrame]:
    """For each kind, the forks to play. Each game gives a fair sample of its remedies that differ."""
    options, earlier_remedies = [], 0
    for decision, frame in zip(decisions, frames, strict=True):
        names = [MADE, *map(remedy_column, range(len(decision.remedies)))]
        codes = frame[names].to_numpy(np.int64).T
        is_new = [(codes[number + 1] != codes[: number + 1]).all(axis=0) for number in range(len(names) - 1)]
        remedy, row = np.nonzero(is_new)
        options.append((row, remedy + earlier_remedies, codes[remedy + 1, row]))
        earlier_remedies += len(decision.remedies)
    games = np.concatenate(
        [frame[GAME].to_numpy()[row] for frame, (row, _, _) in zip(frames, options, strict=True)]
    )
    order = np.argsort(games + chance.random(len(games)))
    first = int(games.min()) if len(games) else 0
    counts = np.bincount(games - first)
    rounds = np.empty(len(games), np.int64)
    rounds[order] = np.arange(len(games)) - np.repeat(np.cumsum(counts) - counts, counts)
    weights = np.maximum(counts / FORKS_A_GAME, 1)[games - first]

    sampled, start = [], 0
    for frame, (row, remedy, other) in zip(frames, options, strict=True):
        its = slice(start, start := start + len(row))
        taken = rounds[its] < FORKS_A_GAME
        extra = {REMEDY: remedy, OTHER: other, WEIGHT: weights[its]}
        part = frame.take(row[taken]).reset_index(drop=True)
        sampled.append(part.assign(**{name: values[taken] for name, values in extra.items()}))
    return sampled


def play_forks(played: Played, rules: Sequence[Rule], games: np.ndarray, forks: np.ndarray) -> np.ndarray:
    """The gain of each fork, which is a game and a row for `Forked`. They are played in parts."""
    parts = np.array_split(np.arange(len(games)), len(games) // max(played.bench.n_games, _BATCH) + 1)
    return np.concatenate(
        [played.gains(Forked(played.strategy, rules, forks[part]), games[part]) for part in parts]
    )


def _play(played: Played, evidence: list[Evidence], rules: Sequence[Rule]) -> list[Evidence]:
    """Fills GAIN. A kind of decision is left out if the strategy cannot go on from another choice of it."""
    controls = np.arange(min(played.run.n_games, _CONTROLS))
    if play_forks(played, rules, controls, np.full((len(controls), 4), -1)).any():
        raise SimError(
            f"A game of {played.bench.label} went otherwise when it was played again, so it cannot be "
            "forked. Keep notes on self, and take random numbers from view.rng."
        )
    kept = []
    for one in evidence:
        try:
            forks = one.forks[["turn", "turn", "held", REMEDY]].to_numpy()
            one.forks[GAIN] = play_forks(played, rules, one.forks[GAME].to_numpy(), forks)
            kept.append(one)
        except StrategyError as error:
            played.bench.note_failure(f"The {one.kind} is not reviewed", error)
    return kept
