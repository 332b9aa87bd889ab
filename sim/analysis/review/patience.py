"""Finds rules that pay only if they are followed for many turns, such as holding melds back.

The strategy follows a patient remedy throughout some games. Each game is then played again for each turn in
which it held back, with its patience ending there. That gives the worth of any rule for when to stop.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sim.analysis.review.bench import Forked, Played
from sim.analysis.review.forks import GAME, MADE, Evidence, play_forks
from sim.analysis.review.rules import Condition, Rule
from sim.analysis.review.search import CONTRAST, MOST_CONDITIONS, Guess, scale_of, tidy
from sim.errors import StrategyError
from sim.runs.replay import record_of

#: The share of a review's games that are played patiently, and of those that show whether an escort helps.
_SHARE, _ESCORT_GAMES = 0.3, 2_000
#: Patience ends after this many of the seat's turns, and is ended sooner at up to that many places.
_LONGEST, _STOPS = 20, 14
_ANY_HAND = 99
#: A condition must add this share to the gain.
_LEAST_ADDED = 0.03


def patient_guesses(usual: Played, evidence: Evidence, rules: Sequence[Rule]) -> list[Guess]:
    """For the evidence's kind of decision. `rules` are those that a fork may follow."""
    own = [rule for rule in rules if rule.remedy is evidence.decision.patient]
    try:
        return _Stopping(usual, evidence, rules, own).guesses() if own else []
    except StrategyError as error:
        usual.bench.note_failure(f'To "{own[0].remedy.words}" could not be tried', error)
        return []


class _Stopping:
    """A row for each game, and a column for each time that it held back. The last is for never stopping."""

    def __init__(self, usual: Played, evidence: Evidence, rules: Sequence[Rule], own: Sequence[Rule]) -> None:
        last_turn = _LONGEST * usual.run.n_players

        def patient(rule: Rule) -> Forked:
            return Forked(usual.strategy, rules, np.array([[0, last_turn, _ANY_HAND, rules.index(rule)]]))

        self._rule, few = own[0], np.arange(min(usual.run.n_games, _ESCORT_GAMES))
        if len(own) > 1:
            alone, escorted = (usual.gains(patient(rule), few) for rule in own)
            self._rule = own[usual.mean(escorted - alone).low > 0]
        bench = replace(usual.bench, n_games=int(_SHARE * usual.bench.n_games) + 1).fresh("patience")
        played = Played(bench, patient(self._rule), usual)
        n_games = played.run.n_games
        holds = evidence.measure(record_of(played.run, range(n_games)))
        holds = holds[(holds[MADE] == 0) & (holds["turn"] <= last_turn)].drop_duplicates([GAME, "turn"])
        holds = holds[holds.groupby(GAME).cumcount() < _STOPS]
        games, columns = holds[GAME].to_numpy(), holds.groupby(GAME).cumcount().to_numpy()
        forks = np.tile([0, 0, _ANY_HAND, rules.index(self._rule)], (len(holds), 1))
        forks[:, 1] = holds["turn"] - 1
        played.strategy = usual.strategy  # That is who plays on when patience ends.
        values = np.zeros((n_games, _STOPS + 1))
        values[games, columns] = play_forks(played, rules, games, forks)
        #: What stopping there gains over never holding back.
        self._gains = values - values[:, :1]
        self._counts = np.bincount(games, minlength=n_games)
        #: For each condition and game, a bit for each column in which it fails.
        self._fails = {
            one: np.bincount(games, ~scale.holds(place, scale.forks) << columns, n_games).astype(np.uint16)
            for feature in evidence.features
            if len(holds) and (scale := scale_of(feature, holds[feature.name], holds[feature.name][:0]))
            for place, one in enumerate(scale.conditions)
            if not (feature.ends and one.operator == "==")
        }

    def guesses(self) -> list[Guess]:
        """The best rule with one more condition each time, for as long as that clearly adds to it."""
        conditions: list[Condition] = []
        found = [self._guess(conditions)]
        while len(conditions) < MOST_CONDITIONS and self._fails:
            longer = [*conditions, self._best_beside(conditions)]
            for _ in conditions:  # The earlier ones are chosen again, now that they have company.
                longer = [*longer[1:], self._best_beside(longer[1:])]
            gains = self._gained(longer)
            added = gains - self._gained(conditions)
            if added.sum() <= max(CONTRAST * np.sqrt(added @ added), _LEAST_ADDED * gains.sum()):
                break
            found.append(self._guess(conditions := longer))
        return [guess for guess in found[-2:] if guess.gain > 0]

    def _stops(self, conditions: Sequence[Condition]) -> np.ndarray:
        """In each game, the first column in which a condition fails."""
        fails = np.full(len(self._gains), 1 << _STOPS, np.uint16)
        for condition in conditions:
            fails |= self._fails[condition]
        return np.bitwise_count(~fails & fails - 1)

    def _gained(self, conditions: Sequence[Condition]) -> np.ndarray:
        return self._gains[np.arange(len(self._gains)), self._stops(conditions)]

    def _best_beside(self, conditions: Sequence[Condition]) -> Condition:
        return max(self._fails, key=lambda one: self._gained([*conditions, one]).sum())

    def _guess(self, conditions: Sequence[Condition]) -> Guess:
        rule, tidied = self._rule, tidy([one for one in self._fails if one in conditions])
        changes = np.minimum(self._stops(conditions), self._counts).mean()
        gain = self._gained(conditions).mean()
        return Guess(rule.remedy, tidied, rule.escort, gain=gain, changes=changes)
