"""Forks: real games played again with one choice changed, the same stock, and the real strategies.

One fork says almost nothing about its position. But the decisions are sampled without regard to how the game
went. So over positions that look alike to the seat, the mean change is what the choice is worth.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import joblib
import numpy as np
import pandas as pd

from sim.analysis.decisions.extractors import TURN, FeatureError, FeatureReplay, Function, function_of
from sim.analysis.decisions.table import joined
from sim.analysis.review.bench import Bench, Forked, Played
from sim.analysis.review.rules import Rule
from sim.errors import SimError, StrategyError
from sim.games.common import SCORE_FEATURES
from sim.native import K
from sim.rules.spec import Decision, Feature
from sim.runs.parallel.workers import local_threads
from sim.runs.replay import Record, record_of
from sim.runs.run import Run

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


def coded(remedy: Function, decision: Decision) -> Function:
    """A remedy as a feature: the code of its choice."""
    encode = decision.encode
    return lambda view, choice: K.choice_code(view._at, encode(view, remedy(view, choice)))


def decisions_in(record: Record, label: str, replay: FeatureReplay) -> pd.DataFrame:
    """A row for each decision of one strategy in its OWN_TURNS: GAME, MOVE, MADE, turn and the features."""
    frames, games = [], record.games["game"].to_numpy()
    for rows in replay.through(record, label, last_turn=OWN_TURNS * record.n_players):
        columns: dict[str, Any] = {GAME: games[rows["place"]], MOVE: rows["move"], MADE: rows["choice"]}
        columns |= {feature.name: rows[feature.name] for feature in (TURN, *replay.features)}
        for name, values in columns.items():  # Most fit in far fewer bytes.
            if values.dtype == np.int64 and np.abs(values).max(initial=0) < 2**15:
                columns[name] = values.astype(np.int16)
        frames.append(pd.DataFrame(columns, copy=False))
    return joined(frames)


class Evidence:
    """What is known of one kind of decision. `gather` fills the tables."""

    #: Every decision of the first games: its features, the code of the choice MADE and that of each remedy.
    usual: pd.DataFrame
    #: The same for each fork, with the OTHER choice, and its GAIN. A fork stands for WEIGHT decisions.
    forks: pd.DataFrame

    def __init__(self, bench: Bench, decision: Decision, own: Sequence[Feature]) -> None:
        self.bench, self.decision, self.kind = bench, decision, decision.name
        #: By name, the user's features that failed here, and are left out.
        self.failures: dict[str, FeatureError] = {}
        self._standard = [feature for feature in decision.features if feature.verb]
        self._standard += SCORE_FEATURES if bench.aim.target else ()
        self.features = [*own, TURN, *self._standard]
        #: The code of each remedy's choice.
        self.remedies = [
            Feature(f" remedy {number}", "", own=coded(function_of(remedy.code), decision))
            for number, remedy in enumerate(decision.remedies)
        ]
        self._replay: FeatureReplay | None = None

    def measure(self, record: Record) -> pd.DataFrame:
        if not self._replay:
            standard, compile = [*self._standard, *self.remedies], self.bench.options.compile
            own = [one for one in self.features if one.own]
            self._replay = FeatureReplay(record.variant, self.decision, standard, own, compile=compile)
        try:
            return decisions_in(record, self.bench.label, self._replay)
        except FeatureError as failure:
            self.failures[failure.feature] = failure
            self.features, self._replay = [one for one in self.features if one.name != failure.feature], None
            return self.measure(record)


def fork_rules(decisions: Sequence[Decision]) -> list[Rule]:
    """All that a fork may follow: each remedy, and then each patient one, alone and with its escort."""
    patient = [one.patient for one in decisions if one.patient]
    return [
        *(Rule(remedy) for decision in decisions for remedy in decision.remedies),
        *map(Rule, patient),
        *(Rule(remedy, escort=remedy.escort) for remedy in patient if remedy.escort),
    ]


def gather(played: Played, evidence: Sequence[Evidence], rules: Sequence[Rule]) -> Iterator[Evidence]:
    """Forks each game up to FORKS_A_GAME times. Gives the kinds from which the strategy could go on."""
    bench, run = played.bench, played.run
    chance = np.random.default_rng(bench.seed_for("forks"))
    usual: list[pd.DataFrame] = []
    batches = []
    for record in _records(run, bench.options.n_jobs):
        frames = [one.measure(record) for one in evidence]
        usual = usual or frames
        batches.append(_sample(evidence, frames, chance))
    bench.advance(run.n_games)
    _note_features(bench, evidence)
    controls = np.arange(min(run.n_games, _CONTROLS))
    if play_forks(played, rules, controls, np.full((len(controls), 4), -1)).any():
        raise SimError(
            f"A game of {bench.label} went otherwise when it was played again, so it cannot be "
            "forked. Keep notes on self, and take random numbers from view.rng."
        )

    for one, seen, sampled in zip(evidence, usual, zip(*batches, strict=True), strict=True):
        one.usual, one.forks = seen, joined([frame[sampled[-1].columns] for frame in sampled])
        forks = one.forks[["turn", "turn", "held", REMEDY]].to_numpy()
        try:
            one.forks[GAIN] = play_forks(played, rules, one.forks[GAME].to_numpy(), forks)
            yield one
        except StrategyError as error:
            bench.note_failure(f"The {one.kind} is not reviewed", error)


def _records(run: Run, n_jobs: int) -> Iterator[Record]:
    """The games in batches. They are played again for their moves, so threads keep a few batches ahead."""
    n_threads = local_threads(n_jobs) if all(run.compiled.values()) and run.n_games > _BATCH else 1
    threads = joblib.Parallel(n_threads, backend="threading", return_as="generator")
    batches = [range(run.n_games)[start : start + _BATCH] for start in range(0, run.n_games, _BATCH)]
    for first in range(0, len(batches), 3 * n_threads):
        yield from threads(joblib.delayed(record_of)(run, one) for one in batches[first:][: 3 * n_threads])


def _note_features(bench: Bench, evidence: Sequence[Evidence]) -> None:
    for name in dict.fromkeys(name for one in evidence for name in one.failures):
        failed = [one for one in evidence if name in one.failures]
        if len(failed) == len(evidence):
            raise failed[0].failures[name]
        kinds = ", ".join(one.kind for one in failed)
        bench.notes.append(f"{failed[0].failures[name]}. It is left out for: {kinds}.")


def _sample(
    evidence: Sequence[Evidence], frames: Sequence[pd.DataFrame], chance: np.random.Generator
) -> list[pd.DataFrame]:
    """For each kind, the forks to play. Each game gives a fair sample of its remedies that differ."""
    options, in_games, earlier_remedies = [], [], 0
    for one, frame in zip(evidence, frames, strict=True):
        codes = frame[[MADE, *(remedy.name for remedy in one.remedies)]].to_numpy(np.int64).T
        remedy, row = np.nonzero([(codes[n] != codes[:n]).all(axis=0) for n in range(1, len(codes))])
        options.append((row, remedy + earlier_remedies, codes[remedy + 1, row]))
        in_games.append(frame[GAME].to_numpy()[row])
        earlier_remedies += len(one.remedies)
    games = np.concatenate(in_games)
    order = np.argsort(games + chance.random(len(games)))
    counts, rounds = np.bincount(games), np.empty(len(games), np.int64)
    rounds[order] = np.arange(len(games)) - np.repeat(np.cumsum(counts) - counts, counts)
    weights = np.maximum(counts / FORKS_A_GAME, 1)[games]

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
    gains = [played.gains(Forked(played.strategy, rules, forks[part]), games[part]) for part in parts]
    return np.concatenate(gains)
