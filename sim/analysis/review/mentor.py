"""Asks `master` what it would do in the reviewed strategy's positions, and puts its ways into simple rules.

Its answers are free of luck, and look many turns ahead. But they are only hints: `trials` tests each rule.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from sim.analysis.decisions.extractors import FeatureReplay, Function
from sim.analysis.review import search
from sim.analysis.review.bench import Played
from sim.analysis.review.forks import GAIN, GAME, MADE, MOVE, OTHER, Evidence, coded, decisions_in
from sim.compiler import NativeSeat, compile_strategy
from sim.games.common import CONSIDERATIONS, WEIGHED, Consideration, weighted_discard
from sim.loading.names import resolve
from sim.native import K
from sim.rules.spec import Choice, Decision, Feature
from sim.runs.replay import record_of
from sim.strategy.view import View

_MENTOR = "master"
_GAMES, _GUESSES = 2_000, 2
_ADVISED = " advised"
_WEIGHTS = (0, -1, 1, -2, 2, -3, 3, -5, 5, -10, 10)
#: A person can keep this many considerations in mind. Each must explain that share more of the discards.
_MOST_CONSIDERATIONS, _LEAST_AGREEMENT = 3, 0.01


class _Advice:
    """The code of the mentor's choice, as a feature. The seat must outlive it.

    To ask a seat that is compiled already is far quicker than to compile the mentor into the feature.
    """

    def __init__(self, seat: NativeSeat, method: str) -> None:
        self.method, self.self_at = seat.methods[method], seat.self_at

    def __call__(self, view: View, choice: Choice) -> int:
        return K.code_of_answer(view._at, self.method, self.self_at)


class Mentor:
    """What it would do in the first games of a run."""

    def __init__(self, played: Played) -> None:
        self._label, mentor = played.bench.label, resolve(_MENTOR)
        self._record = record_of(played.run, range(min(played.run.n_games, _GAMES)))
        seat = compile_strategy(mentor, self._record.variant).seat()

        def advice(decision: Decision) -> Function:
            if decision.method in seat.methods:
                return _Advice(seat, decision.method)
            return coded(lambda view, choice: getattr(mentor, decision.method)(view), decision)

        self._advice = {
            kind: self._measure(decision, [Feature(_ADVISED, "", own=advice(decision))])
            for kind, decision in self._record.variant.game.decisions.items()
        }

    def _measure(self, decision: Decision, features: list[Feature], candidates: bool = False) -> pd.DataFrame:
        replay = FeatureReplay(self._record.variant, decision, features, candidates=candidates)
        return decisions_in(self._record, self._label, replay)

    def widened(self, decision: Decision) -> Decision:
        """The discard gets one more remedy: the count of points that most often picks the mentor's card."""
        advice = self._advice[decision.name]
        if decision.name != "discard" or (advice[MADE] == advice[_ADVISED]).all():
            return decision
        codes = [*WEIGHED, *(one.code for one in CONSIDERATIONS)]
        cards = self._measure(decision, [Feature(code, code) for code in codes], candidates=True)
        cards = cards[cards[WEIGHED[0]]].merge(advice[[GAME, MOVE, _ADVISED]])
        return replace(decision, remedies=(*decision.remedies, weighted_discard(_weights(cards))))

    def guesses(self, evidence: Evidence) -> list[search.Guess]:
        """Where it sides with a remedy, as if each time were a fork that gained. A discard is `widened`."""
        if evidence.kind == "discard":
            return []
        forks = evidence.forks.merge(self._advice[evidence.kind][[GAME, MOVE, _ADVISED]])
        forks[GAIN] = (forks[_ADVISED] == forks[OTHER]).astype(float) - (forks[_ADVISED] == forks[MADE])
        guesses = search.guesses(evidence, forks, len(self._record.games))
        return sorted(guesses, key=lambda guess: -guess.gain)[:_GUESSES]


def _weights(cards: pd.DataFrame) -> dict[Consideration, int]:
    """From a row for each card that might be discarded. One weight is changed at a time, while that helps."""
    starts = np.flatnonzero(~cards.duplicated([GAME, MOVE]))
    sizes, is_advised = np.diff(starts, append=len(cards)), (cards[MADE] == cards[_ADVISED]).to_numpy()
    columns = {one: cards[one.code].to_numpy(np.int32) for one in CONSIDERATIONS}

    def merit(weights: dict[Consideration, int]) -> float:
        counts = cards[WEIGHED[1]].to_numpy(np.int32) + sum(columns[one] * weights[one] for one in weights)
        is_top = counts == np.repeat(np.maximum.reduceat(counts, starts), sizes)
        agreed, tied = (np.add.reduceat(one, starts, dtype=int) for one in (is_top & is_advised, is_top))
        return float((agreed / tied).mean()) - _LEAST_AGREEMENT * len(weights)

    best: dict[Consideration, int] = {}
    while True:
        changed = (best | {one: weight} for one in CONSIDERATIONS for weight in _WEIGHTS)
        tidied = ({one: each[one] for one in CONSIDERATIONS if each.get(one)} for each in changed)
        better = max([best, *(one for one in tidied if len(one) <= _MOST_CONSIDERATIONS)], key=merit)
        if better is best:
            return best
        best = better
