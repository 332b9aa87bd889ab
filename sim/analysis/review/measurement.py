"""Measures the chosen rules in real games or matches, on deals that played no part in choosing them."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from sim.analysis.aim import gain_columns
from sim.analysis.metrics import Scores
from sim.analysis.review.bench import Bench
from sim.analysis.review.forks import Evidence
from sim.analysis.review.players import ANY_TURN, Fixed
from sim.analysis.review.rules import Rule
from sim.analysis.review.search import Guess
from sim.analysis.review.trials import rules_of
from sim.analysis.stats.intervals import Estimate

_NOTHING = Estimate(0.0, 0.0, 0.0)


class Measurement:
    """What the strategy scores when it follows some of the `guesses`, always on the same deals."""

    def __init__(self, bench: Bench, guesses: Sequence[Guess], n_games: int) -> None:
        self._bench, self._guesses, self._rules = bench, guesses, rules_of(guesses)
        #: The strategy's own run.
        self.run = bench.run(bench.strategy, n_games)
        self._scores: dict[tuple[object, ...], Scores] = {(ANY_TURN,): Scores.of(self.run, bench.label)}

    def _play(self, rules: Sequence[Rule], turns: range = ANY_TURN) -> Scores:
        if (key := (*rules, turns)) not in self._scores:
            strategy = Fixed(self._bench.strategy).following(rules, self._rules, turns)
            self._scores[key] = Scores.of(self._bench.again(strategy, self.run), self._bench.label)
        return self._scores[key]

    def _gains(
        self, rules: Sequence[Rule], over: Sequence[Rule] = (), turns: range = ANY_TURN
    ) -> dict[str, Estimate]:
        if not rules:
            return dict.fromkeys(self._play(()), _NOTHING)
        return self._play(rules, turns).gains(self._play(over))

    def together(self) -> pd.DataFrame:
        gains, before, after = self._gains(self._rules), self._play(()), self._play(self._rules)
        rows = {
            name: gains[name].columns("gain") | {"before": before[name].value, "after": after[name].value}
            for name in (metric.name for metric in self._bench.aim.metrics)
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("metric")

    def leaks(self, in_turn: bool) -> pd.DataFrame:
        """What each rule gains alone, the largest first, or `in_turn`, what each adds to those before it."""
        rows = []
        for place, (rule, _, changes, _) in enumerate(self._guesses):
            before = self._rules[:place] if in_turn else []
            gains = gain_columns(self._gains([*before, rule], before))
            rows.append((rule.kind, rule.words, *gains.values(), changes, rule.code))
        numbers = [*gain_columns(self._gains(())), "times_a_game"]
        table = pd.DataFrame(rows, columns=["decision", "rule", *numbers, "code"])
        table = table.astype(dict.fromkeys(numbers, float))
        if not in_turn:
            table = table.sort_values(
                f"{self._bench.aim.metric.name}_gain", ascending=False, ignore_index=True
            )
        return table.rename(columns=lambda name: name.removeprefix("net_points_"))

    def losses(self, evidence: Sequence[Evidence]) -> pd.DataFrame:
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
            own = [rule for rule in self._rules if rule.kind == one.kind]
            for stage, words, span in stages:
                rows.append(
                    (one.kind, stage, words, *self._gains(own, turns=span)[self._bench.aim.metric.name])
                )
        return pd.DataFrame(rows, columns=["decision", "stage", "turns", *_NOTHING.columns("loss")])
