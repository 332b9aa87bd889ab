"""Plays guessed rules for whole games: on one set of fresh deals to choose, and on another to measure."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import pandas as pd

from sim.analysis.metrics import Metric, Scores
from sim.analysis.review.forks import Evidence
from sim.analysis.review.players import ANY_TURN, Bench, Fixed
from sim.analysis.review.rules import Rule
from sim.analysis.review.search import Guess
from sim.analysis.stats.intervals import Estimate
from sim.errors import StrategyError

MOST_LEAKS = 5
#: Of each kind of decision, this many guesses are tried for their size, for their merit, and for being short.
TRIED = 3
#: A rule must gain this share of what the best one does, and keep that share of its gain beside better ones.
_LEAST_SHARE, _LEAST_ADDED = 0.05, 0.25
_NOTHING = Estimate(0.0, 0.0, 0.0)


def shortlist(guesses: Sequence[Guess]) -> list[Guess]:
    """Of the guesses for one kind of decision, those worth a trial."""
    largest = sorted(guesses, key=lambda guess: -guess.gain)
    best = sorted(guesses, key=lambda guess: -guess.merit(guess.gain))
    short = [guess for guess in largest if len(guess.rule.conditions) <= 1]
    picked = (*largest[:TRIED], *best[:TRIED], *short[:TRIED])
    return list({guess.rule.words: guess for guess in picked}.values())


def in_precedence(guesses: Iterable[Guess]) -> list[Rule]:
    """The narrowest first, so that a broad rule does not hide it."""
    ordered = sorted(guesses, key=lambda guess: (not guess.rule.conditions, guess.changes, guess.rule.words))
    return [guess.rule for guess in ordered]


class Trial:
    """One set of fresh deals, and what the strategy scores on them when it follows some of the guesses."""

    def __init__(self, bench: Bench, guesses: Sequence[Guess]) -> None:
        self._bench, self._known = bench, in_precedence(guesses)
        self._scores: dict[tuple[frozenset[Guess], range], Scores] = {}

    def gain(
        self, guesses: Sequence[Guess], metric: str, over: Sequence[Guess] = (), turns: range = ANY_TURN
    ) -> Estimate:
        return self._play(guesses, turns).minus(self._play(over, ANY_TURN), metric) if guesses else _NOTHING

    def _play(self, guesses: Sequence[Guess], turns: range) -> Scores:
        key, strategy = (frozenset(guesses), turns), self._bench.strategy
        if key not in self._scores:
            if guesses:
                strategy = Fixed(strategy).following([guess.rule for guess in guesses], self._known, turns)
            self._scores[key] = Scores.of(self._bench.run(strategy), self._bench.label)
        return self._scores[key]


def choose(bench: Bench, guesses: Sequence[Guess], metric: Metric) -> list[Guess]:
    """The guesses that gain when followed, each adding something to the better ones."""
    trial, gains = Trial(bench.fresh("choose"), guesses), {}
    for guess in guesses:
        try:
            gain = trial.gain([guess], metric.name)
        except StrategyError as error:
            bench.note_failure(f'The rule "{guess.rule.words}" could not be tried', error)
            continue
        if gain.low > 0:
            gains[guess] = gain.value
    chosen: list[Guess] = []
    for guess in sorted(gains, key=lambda guess: -guess.merit(gains[guess])):
        if len(chosen) < MOST_LEAKS and gains[guess] > _LEAST_SHARE * max(gains.values()):
            added = trial.gain([*chosen, guess], metric.name, chosen)
            if added.low > 0 and added.value > _LEAST_ADDED * gains[guess]:
                chosen.append(guess)
    return chosen


def confirm(trial: Trial, chosen: Sequence[Guess], metric: Metric) -> list[Guess]:
    """The chosen rules that also gain on deals that played no part in choosing them, the largest first."""
    gains = {guess: trial.gain([guess], metric.name) for guess in chosen}
    return sorted((guess for guess in chosen if gains[guess].low > 0), key=lambda guess: -gains[guess].value)


def leaks(trial: Trial, confirmed: Sequence[Guess]) -> pd.DataFrame:
    """What each rule gains alone."""
    rows = [
        {"decision": guess.rule.kind, "rule": guess.rule.words}
        | trial.gain([guess], "net_points").columns("gain")
        | trial.gain([guess], "win_rate").columns("win_rate_gain")
        | {"times_a_game": guess.changes, "code": guess.rule.code}
        for guess in confirmed
    ]
    numbers = [*_NOTHING.columns("gain"), *_NOTHING.columns("win_rate_gain"), "times_a_game"]
    table = pd.DataFrame(rows, columns=["decision", "rule", *numbers, "code"])
    return table.astype(dict.fromkeys(numbers, float))


def losses(trial: Trial, confirmed: Sequence[Guess], evidence: Sequence[Evidence]) -> pd.DataFrame:
    """What the rules gain in each kind of decision and stage. A stage holds a third of the decisions."""
    turns = pd.concat([pd.Series([1]), *(one.usual["turn"] for one in evidence)])
    early, middle = (int(turn) for turn in turns.quantile([1 / 3, 2 / 3]))
    middle = max(middle, early + 1)
    stages = [
        ("early", f"1 to {early}", range(early + 1)),
        ("middle", f"{early + 1} to {middle}", range(early + 1, middle + 1)),
        ("late", f"{middle + 1} on", ANY_TURN[middle + 1 :]),
    ]
    rows = []
    for one in evidence:
        own = [guess for guess in confirmed if guess.rule.kind == one.kind]
        for stage, words, span in stages:
            rows.append((one.kind, stage, words, *trial.gain(own, "net_points", turns=span)))
    return pd.DataFrame(rows, columns=["decision", "stage", "turns", *_NOTHING.columns("loss")])
