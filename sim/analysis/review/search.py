"""Finds the situations in which a remedy pays: once, or for many turns. `trials` tests these guesses."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.analysis.decisions.extractors import function_of
from sim.analysis.review.bench import Forked, Played
from sim.analysis.review.forks import GAIN, GAME, MADE, OTHER, WEIGHT, Evidence, play_forks
from sim.analysis.review.rules import OF_BETTER, Condition, Rule
from sim.cards.cards import JOKERS, NATURALS, cards_of
from sim.errors import StrategyError
from sim.games.common import SCORE_FEATURES
from sim.rules.spec import Feature
from sim.runs.replay import record_of
from sim.strategy.setup import new_block
from sim.strategy.view import View

_MOST_CONDITIONS, _BEAM, _RULES_A_REMEDY = 3, 4, 3
_MOST_LEVELS, _QUANTILES, _FEW_LEVELS, _BUNDLE_LEVELS = 64, 32, 16, 600
#: A guess must be this many standard errors above zero, and more for each condition, since it is the best
#: of more tries.
_DOUBT, _MORE_DOUBT = 2.0, 0.7
_FEWEST_FORKS = 20
#: A condition must matter by this many standard errors, or rules would be full of superstition.
_CONTRAST = 3.0
#: A rule scores its gain over this power of the decisions that it changes: half as many are worth a sixth of
#: the gain. So a leak is pinned to where it happens.
_FOCUS = 0.25
#: A rule that names the one exception to a habit says more than another that gains a little more.
_EXCEPTION = 1.5
#: What is left of the score after one more condition. The user's own words come first, and bounds last.
_OWN, _PLAIN, _BOUND = 0.95, 0.92, 0.88
#: A condition that only describes a leak holds in this share of it, and in at most that share of the rest.
_ALL_BUT, _TELLING = 0.999, 0.7

#: The share of a review's games that are played patiently, and of those that show whether an escort helps.
_SHARE, _ESCORT_GAMES = 0.3, 2_000
#: Patience ends after this many of the seat's turns, and is ended sooner at up to that many places.
_LONGEST, _STOPS = 20, 14
_ANY_HAND = 99
#: A condition must add this share to the gain.
_LEAST_ADDED = 0.03


@dataclass(frozen=True, kw_only=True)
class Guess(Rule):
    #: The gain a game that the forks promise, less the doubt, and the decisions a game that the rule changes.
    gain: float = field(compare=False)
    changes: float = field(compare=False)
    #: Whether the strategy follows the remedy already, in every case but this.
    is_exception: bool = field(default=False, compare=False)

    def merit(self, gain: float) -> float:
        """How well it points at the trouble, if it gains that much."""
        return gain / self.changes**_FOCUS * (_EXCEPTION if self.is_exception else 1)


@dataclass(frozen=True, eq=False)
class Scale:
    """A feature cut into levels. Row `i` of `levels` marks those at which `conditions[i]` holds."""

    conditions: list[Condition]
    levels: np.ndarray
    #: The level of each fork, and of each usual decision.
    forks: np.ndarray
    usual: np.ndarray

    @cached_property
    def ease(self) -> np.ndarray:
        feature = self.conditions[0].feature
        is_plain = [one.operator == "==" and not feature.ends for one in self.conditions]
        return np.full(len(is_plain), _OWN) if feature.own else np.where(is_plain, _PLAIN, _BOUND)

    def holds(self, place: int, levels: np.ndarray) -> np.ndarray:
        return (self.levels[place] > 0)[levels]

    def counts(self, levels: np.ndarray) -> np.ndarray:
        """For each condition, at how many of the levels it holds."""
        return self.levels @ np.bincount(levels, minlength=self.levels.shape[1])


def scale_of(feature: Feature, forks: pd.Series, usual: pd.Series) -> Scale | None:
    """None for a feature that never varies, or has too many labels."""
    values = pd.concat([forks, usual], ignore_index=True)
    tests: list[tuple[str, bool | int | float | str, np.ndarray]] = []
    if values.dtype.kind not in "biuf":
        codes, found = pd.factorize(values, sort=True)
        codes, each = np.where(codes < 0, len(found), codes), np.arange(len(found) + 1)
        for level, name in enumerate(found if len(found) <= _MOST_LEVELS else ()):
            tests += [("==", str(name), each == level), ("!=", str(name), each != level)]
    elif values.dtype.kind == "b":
        codes = values.to_numpy()
        tests = [("==", flag, np.array([not flag, flag])) for flag in (True, False)]
    else:
        numbers = values.to_numpy()
        cuts = np.sort(pd.unique(numbers))
        cuts = cuts[np.isfinite(cuts)]
        is_whole, is_exact = bool((cuts % 1 == 0).all()), len(cuts) <= _MOST_LEVELS
        is_exact &= feature not in SCORE_FEATURES or len(cuts) < 2
        if not is_exact:
            cuts = np.quantile(numbers[np.isfinite(numbers)], np.linspace(0, 1, _QUANTILES), method="lower")
            if is_whole:  # A person remembers "50 or more" better than "52 or more".
                cuts = np.where(cuts > _FEW_LEVELS, (cuts + 3) // 5 * 5 - 1, cuts)
            cuts = np.unique(cuts if is_whole else [float(f"{cut:.3g}") for cut in cuts])
        # After the cuts come a level for larger values and one for missing ones.
        codes = np.where(np.isnan(numbers), len(cuts) + 1, np.searchsorted(cuts, numbers))
        each, named = np.arange(len(cuts) + 2), [int(cut) if is_whole else float(cut) for cut in cuts]
        for level, cut in enumerate(named[:-1]):
            above = (">=", named[level + 1]) if is_exact else (">=", cut + 1) if is_whole else (">", cut)
            below = "==" if is_whole and cut in (0, 1) and cut == np.nanmin(numbers) else "<="
            tests += [(below, cut, each <= level), (*above, (each > level) & (each <= len(cuts)))]
        if is_exact and len(cuts) <= _FEW_LEVELS:  # Before the bounds, which say the same at either end.
            tests[:0] = [("==", cut, each == level) for level, cut in enumerate(named)]
    if not tests or codes.min() == codes.max():
        return None
    has_gaps, codes = bool(values.isna().any()), codes.astype(np.uint8)
    conditions = [Condition(feature, operator, value, has_gaps) for operator, value, _ in tests]
    levels = np.array([holds for _, _, holds in tests], float)
    return Scale(conditions, levels, codes[: len(forks)], codes[len(forks) :])


class _Bundle:
    """Some scales whose levels are counted in one pass, since there are few ways to combine them."""

    def __init__(self, scales: list[Scale]) -> None:
        self.scales, shape = scales, [scale.levels.shape[1] for scale in scales]
        self._codes = np.ravel_multi_index([scale.forks for scale in scales], shape).astype(np.uint16)
        each = np.indices(shape).reshape(len(shape), -1)
        self._levels = np.concatenate([scale.levels[:, own] for scale, own in zip(scales, each, strict=True)])
        self._ends = np.cumsum([len(scale.levels) for scale in scales])[:-1]

    def sums(self, rows: np.ndarray, columns: Sequence[np.ndarray]) -> Iterator[tuple[Scale, np.ndarray]]:
        """For each scale, each column's total at each condition."""
        codes = self._codes[rows].astype(np.intp)
        totals = np.array([np.bincount(codes, column, self._levels.shape[1]) for column in columns])
        return zip(self.scales, np.split(totals @ self._levels.T, self._ends, axis=1), strict=True)


def _bundled(scales: Sequence[Scale | None]) -> list[_Bundle]:
    groups: list[list[Scale]] = []
    for scale in filter(None, scales):
        for group in groups:
            if math.prod(one.levels.shape[1] for one in (*group, scale)) <= _BUNDLE_LEVELS:
                group.append(scale)
                break
        else:
            groups.append([scale])
    return list(map(_Bundle, groups))


class _Path(NamedTuple):
    """Some conditions, each a scale and a place in it, with the forks at which all hold."""

    steps: tuple[tuple[Scale, int], ...]
    rows: np.ndarray
    ease: float
    score: float


class _Search:
    """The forks of one remedy."""

    def __init__(self, evidence: Evidence, forks: pd.DataFrame, number: int, bundles: list[_Bundle]) -> None:
        self._remedy, column = evidence.decision.remedies[number], evidence.remedies[number].name
        self._rows, self._n_usual = np.flatnonzero(forks[column] == forks[OTHER]), len(evidence.usual)
        self._weights = forks[WEIGHT].to_numpy()
        self._gains = self._weights * forks[GAIN].to_numpy()
        scales, rules = [], evidence.bench.options.rules
        for feature in OF_BETTER if evidence.kind == "discard" else ():
            view, function = View(new_block(rules, 2), rules), function_of(feature.code)
            values = {card._index: function(view, card) for card in cards_of(NATURALS | JOKERS)}
            by_card = pd.Series(values, dtype=None if feature.ends else "category")
            scales.append(scale_of(feature, by_card.loc[forks[OTHER]], by_card.loc[evidence.usual[column]]))
        self._bundles = [*bundles, *_bundled(scales)]
        order = [*evidence.features, *OF_BETTER]
        bundled = (scale for bundle in self._bundles for scale in bundle.scales)
        self._scales = sorted(bundled, key=lambda scale: order.index(scale.conditions[0].feature))

    def guesses(self, n_games: int) -> Iterator[Guess]:
        """The best rule and the best short one, then the best for the forks that it leaves, and so on."""
        rows = self._rows
        for number in range(_RULES_A_REMEDY):
            paths = [path for path in self._paths(rows) if path.score > 0]
            if not paths:
                return
            best = max(paths, key=lambda path: path.score)
            yield self._guess(best, n_games)
            short = [path for path in paths if len(path.steps) < min(len(best.steps), 2)]
            if short and not number:
                yield self._guess(max(short, key=lambda path: path.score), n_games)
            rows = np.setdiff1d(rows, best.rows, assume_unique=True)

    def _guess(self, path: _Path, n_games: int) -> Guess:
        """The rule stands alone, so it is judged on all the forks where it holds."""
        rows = self._rows
        for scale, place in path.steps:
            rows = rows[scale.holds(place, scale.forks[rows])]
        path, gains, weights = path._replace(rows=rows), self._gains[rows], self._weights[rows]
        steps = sorted(self._described(path), key=lambda step: self._scales.index(step[0]))
        return Guess(
            self._remedy,
            _tidy([scale.conditions[place] for scale, place in steps]),
            gain=float(gains.sum() - _DOUBT * np.sqrt(gains @ gains)) / n_games,
            changes=float(weights.sum()) / n_games,
            is_exception=bool(steps) and not path.steps,
        )

    def _paths(self, rows: np.ndarray) -> Iterator[_Path]:
        """All that a beam search meets, as it adds one condition at a time."""
        gains = self._gains[rows]
        score = _scores(gains.sum(), gains @ gains, self._weights[rows].sum(), 0)
        beam = [_Path((), rows, 1.0, float(score))]
        yield from beam
        for _ in range(_MOST_CONDITIONS):
            longer = [one for path in beam for one in self._longer(path)]
            paths: dict[tuple[int, int], _Path] = {}
            for _, path in sorted(longer, key=lambda one: -one[0]):
                scale, place = path.steps[-1]
                kept = path.rows[scale.holds(place, scale.forks[path.rows])]
                # One that keeps the same forks as another is only other words for it.
                paths.setdefault((len(kept), int(kept.sum())), path._replace(rows=kept))
                if len(paths) == _BEAM:
                    break
            beam = list(paths.values())
            yield from beam

    def _longer(self, path: _Path) -> Iterator[tuple[float, _Path]]:
        """The path with each feature's best condition added, and its promise. No row is dropped yet."""
        gains, weights = self._gains[path.rows], self._weights[path.rows]
        squared, total, size = gains * gains, gains.sum(), weights.sum()
        total_squares = squared.sum()
        sums = dict(one for each in self._bundles for one in each.sums(path.rows, (gains, squared, weights)))
        for scale in self._scales if size else ():
            totals, squares, sizes = sums[scale]
            scores = _scores(totals, squares, sizes, len(path.steps) + 1) * path.ease * scale.ease
            # How many standard errors better the forks that a condition keeps are than those that it drops.
            kept, dropped = np.maximum(sizes, 1), np.maximum(size - sizes, 1)
            rest = np.abs(total_squares - squares) + total_squares / len(gains) + 1e-9
            errors = np.sqrt(squares / kept**2 + rest / dropped**2)
            contrast = (totals / kept - (total - totals) / dropped) / errors
            if scale.conditions[0].feature in SCORE_FEATURES:
                # Less is at stake in a lopsided match, but the score matters only if it reverses the advice.
                harm = (totals - total) / np.sqrt(rest)
                contrast = np.where(harm > _DOUBT, contrast, 0)
            # A step that does not pay yet may lead to one that does, so it only ranks after them.
            promise = np.where(scores > 0, scores, -1 / np.maximum(contrast, 1))
            promise[(sizes < _FEWEST_FORKS) | (sizes > 0.98 * size) | (contrast < _CONTRAST)] = -np.inf
            place = int(promise.argmax())
            if np.isfinite(promise[place]):
                steps, ease = (*path.steps, (scale, place)), path.ease * scale.ease[place]
                yield promise[place], _Path(steps, path.rows, ease, scores[place])

    def _described(self, path: _Path) -> list[tuple[Scale, int]]:
        """The path's steps, and any that say where the strategy departs from the rule.

        A strategy that declines only hearts needs no word of hearts to be put right, but that word shows its
        author where to look.
        """
        steps, usual = list(path.steps), np.arange(self._n_usual)
        for scale, place in steps:
            usual = usual[scale.holds(place, scale.usual[usual])]
        while len(steps) < _MOST_CONDITIONS and len(usual):
            found = []
            for scale in self._scales:
                always = scale.counts(scale.forks[path.rows]) >= _ALL_BUT * len(path.rows)
                shares = scale.counts(scale.usual[usual]) / len(usual)
                costs = np.where(always & (shares <= _TELLING), shares / scale.ease**4, np.inf)
                found.append((costs.min(), scale, int(costs.argmin())))
            cost, scale, place = min(found, key=lambda one: one[0])
            if not np.isfinite(cost):
                break
            steps.append((scale, place))
            usual = usual[scale.holds(place, scale.usual[usual])]
        return steps


def _scores(totals: np.ndarray, squares: np.ndarray, sizes: np.ndarray, n_conditions: int) -> np.ndarray:
    sure = totals - (_DOUBT + _MORE_DOUBT * n_conditions) * np.sqrt(squares)
    return np.where(sizes >= _FEWEST_FORKS, sure / np.maximum(sizes, 1) ** _FOCUS, -np.inf)


def _tidy(conditions: Sequence[Condition]) -> tuple[Condition, ...]:
    """Without any condition that another on the same feature implies."""

    def implies(one: Condition, other: Condition) -> bool:
        if one is other or one.feature is not other.feature or one.operator == "!=":
            return False
        if one.operator != other.operator:
            return one.operator == "=="
        return (float(one.value) < float(other.value)) == (one.operator == "<=")

    return tuple(other for other in conditions if not any(implies(one, other) for one in conditions))


def guesses(evidence: Evidence, forks: pd.DataFrame, n_games: int) -> Iterator[Guess]:
    """From these of the evidence's forks, which are those of so many games."""
    if not forks.empty:
        scales = [scale_of(one, forks[one.name], evidence.usual[one.name]) for one in evidence.features]
        bundles = _bundled(scales)
        for number in range(len(evidence.remedies)):
            yield from _Search(evidence, forks, number, bundles).guesses(n_games)


def patient_guesses(usual: Played, evidence: Evidence, rules: Sequence[Rule]) -> list[Guess]:
    """Rules that pay only if followed for many turns. `rules` are those that a fork may follow.

    The strategy follows a patient remedy throughout some games. Each game is then played again for each turn
    in which it held back, with its patience ending there. That gives the worth of any rule for when to stop.
    """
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
        while len(conditions) < _MOST_CONDITIONS and self._fails:
            longer = [*conditions, self._best_beside(conditions)]
            for _ in conditions:  # The earlier ones are chosen again, now that they have company.
                longer = [*longer[1:], self._best_beside(longer[1:])]
            gains = self._gained(longer)
            added = gains - self._gained(conditions)
            if added.sum() <= max(_CONTRAST * np.sqrt(added @ added), _LEAST_ADDED * gains.sum()):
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
        rule, tidied = self._rule, _tidy([one for one in self._fails if one in conditions])
        changes = np.minimum(self._stops(conditions), self._counts).mean()
        gain = self._gained(conditions).mean()
        return Guess(rule.remedy, tidied, rule.escort, gain=gain, changes=changes)
