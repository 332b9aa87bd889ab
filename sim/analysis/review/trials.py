"""Follows guessed rules for whole games: to choose among them, and then to measure them on other deals."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from sim.analysis.aim import gain_columns
from sim.analysis.metrics import Scores
from sim.analysis.review.bench import ANY_TURN, Bench, Fixed, Played
from sim.analysis.review.forks import Evidence
from sim.analysis.review.search import Guess
from sim.analysis.stats.intervals import Estimate, Floats
from sim.errors import StrategyError

#: The most rules from one round, and from all.
MOST_LEAKS, MOST_RULES = 5, 8
#: Of each kind of decision, this many guesses are tried for their size, for their merit, and for being short.
TRIED = 3
#: By metric, the least gain that is worth a rule.
LEAST_GAIN = {"match_win_rate": 0.005, "win_rate": 0.0025, "net_points": 0.1}
#: A rule must gain this share of what the best one does, and keep that share of its gain beside better ones.
_LEAST_SHARE, _LEAST_ADDED = 0.03, 0.25
#: All guesses play this share of the games, and of each kind of decision, that many play on.
_HEAT, _FINALISTS = 0.25, 4
#: A gain whose interval stays above this share of it is not the luck of having tried many.
_SURE = 0.6
#: Matches say less than their games do, so this many times the games measure a gain in them.
_FOR_MATCHES = 2
_NOTHING = Estimate(0.0, 0.0, 0.0)


def shortlist(guesses: Sequence[Guess]) -> list[Guess]:
    """Of the guesses for one kind of decision, those worth a trial."""
    largest = sorted(guesses, key=lambda guess: -guess.gain)
    best = sorted(guesses, key=lambda guess: -guess.merit(guess.gain))
    short = [guess for guess in largest if len(guess.conditions) <= 1]
    return [*largest[:TRIED], *best[:TRIED], *short[:TRIED]]


def in_order(guesses: Iterable[Guess]) -> list[Guess]:
    """The narrowest last, so that it has the last word."""
    return sorted(guesses, key=lambda guess: (bool(guess.conditions), -guess.changes, guess.words))


class Trial:
    """Fresh games with the `kept` rules, and what following other sets of the `known` ones gains in them."""

    def __init__(self, usual: Played, purpose: str, kept: Sequence[Guess], known: Sequence[Guess]) -> None:
        self._bench, self._kept, self._known = usual.bench.fresh(purpose), kept, known
        self._played = Played(self._bench, self._bench.following(kept, known), usual)
        self._gains: dict[frozenset[Guess], Floats] = {frozenset(kept): np.zeros(self._played.run.n_games)}

    def gain(self, guesses: Sequence[Guess], over: Sequence[Guess], share: float = 1.0) -> Estimate:
        """In the first `share` of the games."""
        n_games = max(int(share * self._played.run.n_games), 1)
        return self._played.mean(self._play(guesses, n_games) - self._play(over, n_games))

    def each(self, guesses: Sequence[Guess], share: float = 1.0) -> dict[Guess, Estimate]:
        """What each guess gains by itself. One that the strategy cannot follow is left out, with a note."""
        gains = {}
        for guess in guesses:
            try:
                gains[guess] = self.gain([*self._kept, guess], self._kept, share)
            except StrategyError as error:
                self._bench.note_failure(f'The rule "{guess.words}" could not be tried', error)
        return gains

    def _play(self, guesses: Sequence[Guess], n_games: int) -> Floats:
        key, strategy = frozenset(guesses), self._bench.following(guesses, self._known)
        gains = self._gains.get(key, np.zeros(0))
        self._gains[key] = np.append(gains, self._played.gains(strategy, np.arange(len(gains), n_games)))
        return self._gains[key][:n_games]


def choose(usual: Played, kept: Sequence[Guess], guesses: Sequence[Guess], for_strength: bool) -> list[Guess]:
    """The `kept` rules, then the guesses that gain beside them, each adding something to the better ones.

    The better are those that point at the trouble. `for_strength` they are those that gain most, and any rule
    that the others have made needless is dropped.
    """
    least = LEAST_GAIN[usual.bench.aim.metric.name]
    distinct = {guess.words: guess for guess in reversed([*kept, *guesses])}
    known = [*kept, *in_order(guess for guess in distinct.values() if guess not in kept)]
    if len(known) == len(kept):
        return known
    trial = Trial(usual, "choose", kept, known)
    heat = trial.each(known[len(kept) :], _HEAT)
    floor = max(least, _LEAST_SHARE * max((gain.value for gain in heat.values()), default=0))

    def ranked(gains: dict[Guess, Estimate]) -> list[Guess]:
        merits = {one: gain.value if for_strength else one.merit(gain.value) for one, gain in gains.items()}
        return sorted(merits, key=lambda one: -merits[one])

    hopeful = [guess for guess in ranked(heat) if heat[guess].high > floor]
    by_kind = {guess.kind: [one for one in hopeful if one.kind == guess.kind] for guess in hopeful}
    gains = trial.each([guess for own in by_kind.values() for guess in own[:_FINALISTS]])
    chosen: list[Guess] = []
    for guess in ranked(gains):
        gain = gains[guess]
        if len(chosen) < MOST_LEAKS and gain.low > 0 and gain.value > floor:
            added = trial.gain([*kept, *chosen, guess], [*kept, *chosen])
            if added.low > 0 and added.value > max(least, _LEAST_ADDED * gain.value):
                chosen.append(guess)
    if doubtful := [guess for guess in chosen if gains[guess].low < _SURE * gains[guess].value]:
        trial = Trial(usual, "check", kept, known)
        chosen = [one for one in chosen if one not in doubtful or trial.gain([*kept, one], kept).low > 0]
    rules = [*kept, *in_order(chosen)]
    return _pruned(trial, rules, least) if for_strength and chosen else rules


def _pruned(trial: Trial, rules: list[Guess], least: float) -> list[Guess]:
    """Without those that add too little to the rest, and the least useful if there are too many."""

    def added(guess: Guess) -> float:
        return trial.gain(rules, [one for one in rules if one != guess]).value

    for guess in sorted(rules, key=added):
        if len(rules) <= MOST_RULES and added(guess) >= least:
            break
        rules.remove(guess)
    return rules


class Measurement:
    """What the strategy scores when it follows some of the `rules`, always on the same fresh deals."""

    def __init__(self, bench: Bench, rules: Sequence[Guess], for_matches: int = _FOR_MATCHES) -> None:
        self._bench, self._rules = bench.fresh("measure"), rules
        n_games = bench.n_games * (for_matches if bench.aim.is_match and rules else 1)
        #: The strategy's own run.
        self.run = self._bench.run(bench.strategy, n_games)
        self._scores: dict[tuple[object, ...], Scores] = {(ANY_TURN,): Scores.of(self.run, bench.label)}

    def _play(self, rules: Sequence[Guess], turns: range = ANY_TURN) -> Scores:
        if (key := (*rules, turns)) not in self._scores:
            strategy = Fixed(self._bench.strategy).following(rules, self._rules, turns)
            self._scores[key] = Scores.of(self._bench.run(strategy, self.run), self._bench.label)
        return self._scores[key]

    def _gains(self, rules: Sequence[Guess], over: Sequence[Guess] = ()) -> dict[str, Estimate]:
        return self._play(rules).gains(self._play(over)) if rules else dict.fromkeys(self._play(()), _NOTHING)

    def together(self) -> pd.DataFrame:
        gains, before, after = self._gains(self._rules), self._play(()), self._play(self._rules)
        names = pd.Index([metric.name for metric in self._bench.aim.metrics], name="metric")
        rows = [(*gains[name], before[name].value, after[name].value) for name in names]
        return pd.DataFrame(rows, names, [*_NOTHING.columns("gain"), "before", "after"])

    def leaks(self, in_turn: bool) -> pd.DataFrame:
        """What each rule gains alone, the largest first, or `in_turn`, what each adds to those before it."""
        rows, metric = [], self._bench.aim.metric.name
        for place, rule in enumerate(self._rules):
            before = self._rules[:place] if in_turn else []
            gains = gain_columns(self._gains([*before, rule], before))
            rows.append((rule.kind, rule.words, *gains.values(), rule.changes, rule.code))
        numbers = [*gain_columns(self._gains(())), "times_a_game"]
        table = pd.DataFrame(rows, columns=["decision", "rule", *numbers, "code"])
        table = table.astype(dict.fromkeys(numbers, float))
        if not in_turn:
            table = table.sort_values(f"{metric}_gain", ascending=False, ignore_index=True)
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
        rows, metric = [], self._bench.aim.metric.name
        for one in evidence:
            own = [rule for rule in self._rules if rule.kind == one.kind]
            for stage, words, span in stages:
                loss = self._play(own, span).minus(self._play(()), metric) if own else _NOTHING
                rows.append((one.kind, stage, words, *loss))
        return pd.DataFrame(rows, columns=["decision", "stage", "turns", *_NOTHING.columns("loss")])
