"""`tune`: search for a strategy's best parameters, then test them on deals that the search never saw."""

from __future__ import annotations

import dataclasses
import math
import numbers
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from sim import report
from sim.analysis.aim import Aim, AimedResult, length_of
from sim.analysis.compare.comparison import Comparison, compare
from sim.analysis.compare.sweeps import MOST_VALUES, listed_values
from sim.analysis.metrics import Scores
from sim.analysis.playing import SCORE_BYTES, Field, resolve_field, warn_once
from sim.analysis.result import Look, listed, readable
from sim.analysis.stats.intervals import Estimate, columns_of
from sim.errors import InputError, needs_extra, shown, suggestion
from sim.loading.names import StrategyLike, label, resolve
from sim.runs.budget import fitting, game_bytes
from sim.runs.plan import Options, Shared, plays
from sim.runs.simulation import play_games, play_like, progress_bar
from sim.strategy.base import Strategy
from sim.strategy.parameters import parameters, refuse_unannotated, with_parameters
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TIE_BREAK = 1e-6
#: A parameter's choices, or its range: of whole numbers if its ends are ints.
_Values = list[Any] | tuple[float, float]


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Tuning(AimedResult):
    """The result of `tune`.

    `best` is the strategy with the best `params`. `gain` is its lead over the starting parameters on fresh
    deals, `interval` the 95% interval of that, and `test` the whole comparison. `table` has a row a trial.
    """

    best: Strategy
    params: dict[str, Any]
    gain: float
    interval: tuple[float, float]
    n_games: int
    test: Comparison

    def plot(self, ax: Axes | None = None, parameter: str | None = None, **look: Unpack[Look]) -> Axes:
        """Each trial's score, in order or against one parameter."""
        return report.plot_tuning(self, parameter, ax, **look)

    def _title(self) -> str:
        return f"Tuning: {count(len(self.table), 'trial')} of {count(self.n_games)}"

    def _sentences(self) -> list[str]:
        aim, test = self._aim, self.test
        gains = {str(name): Estimate.read(row, "difference") for name, row in test.table.iterrows()}
        keep = ", so keep the starting ones" * (self.gain < 0)
        verdict = {1: "a clear gain", 0: "no clear gain", -1: "a loss"}[gains[self.metric].sign]
        opponents = listed([name for name in test.run.labels if name not in test.labels])
        to = f" to {aim.target:,}" if aim.target else ""
        return [
            f"Best found: {label(self.best)}. On {aim.metric.words} that is {verdict}{keep}.",
            f"In {length_of(test.run)}{to} against {opponents}, on fresh deals, these parameters give "
            f"{aim.changes(gains)}.",
        ]

    def _frames(self) -> dict[str, pd.DataFrame]:
        test = self.test._frames().popitem()[1].assign(strategy=["best", "start", "difference"])
        top = readable(self.table.sort_values(self.metric, ascending=False, kind="stable").head(5))
        return {"On fresh deals, with 95% intervals": test, "The best trials, which the search flatters": top}


@plays()
@warn_once()
def tune(
    cls: StrategyLike,
    space: Mapping[str, Any],
    *,
    against: Field = "greedy",
    metric: str | None = None,
    target: int | None = None,
    n_trials: int = 50,
    n_games: int = 10_000,
    n_test_games: int | None = None,
    **shared: Unpack[Shared],
) -> Tuning:
    """Search `space` with Optuna for the parameters of `cls` that do best `against` one or more opponents.

    `cls` is a class, a name or an instance; its parameters are the starting point. In `space` a tuple
    `(low, high)` is a range, and a list is a set of choices. Every trial plays the same `n_games`. The best
    is then compared with the start on `n_test_games` fresh ones, by default four times as many. `metric` and
    `target` are as in `compare`: by default the games are played in whole matches.
    """
    options = Options(**shared)
    start = resolve(cls)
    space = _read_space(space, start)
    aim = Aim.of(metric, target, options.rules)
    n_trials = fitting("n_trials", n_trials, most=MOST_VALUES)
    name = label(start, without=space)
    opponents = resolve_field(against, "against", [name])
    each = game_bytes(options.plan({name: start, **opponents})) + SCORE_BYTES
    # The test is two runs. By default each is four times as long as a trial.
    n_games = fitting("n_games", n_games, each * (8 if n_test_games is None else 1))
    n_test_games = fitting("n_test_games", 4 * n_games if n_test_games is None else n_test_games, 2 * each)
    sampler_seed, test_seed = (int(word) for word in np.random.SeedSequence(options.seed).generate_state(2))

    tried, scores, first = [], [], None
    study = _new_study(sampler_seed)
    places = {key: _place_of(parameters(start)[key], values) for key, values in space.items()}
    study.enqueue_trial({key: place for key, place in places.items() if place is not None})
    with progress_bar(n_trials * n_games, "games", options.progress) as advance:
        for _ in range(n_trials):
            trial = study.ask()
            tried.append({key: _suggest(trial, key, values) for key, values in space.items()})
            plan = aim.plan(options, {name: with_parameters(start, **tried[-1]), **opponents})
            run = play_like(plan, first, options.quiet) if first else play_games(plan, n_games, options.quiet)
            first = first or run
            scores.append(columns_of(Scores.of(run, name)))
            # Where every match is won, or none, the points show the way.
            tie_break = _TIE_BREAK * aim.is_match * scores[-1]["net_points"]
            study.tell(trial, scores[-1][aim.metric.name] + tie_break)
            advance(n_games)

    params = tried[study.best_trial.number]
    best = with_parameters(start, **params)
    test_seed += test_seed == options.seed
    fresh = options.but(seed=test_seed).keywords()
    test = compare(best, start, field=opponents, n_games=n_test_games, metric=metric, target=target, **fresh)
    table = pd.concat([pd.DataFrame(tried), pd.DataFrame(scores)], axis=1).rename_axis("trial")
    return Tuning(
        best, params, test.difference, test.interval, n_games, test, table=table, seed=options.seed, _aim=aim
    )


def _suggest(trial: Any, name: str, values: _Values) -> Any:
    if isinstance(values, list):  # By position, since Optuna stores only plain values.
        return values[trial.suggest_categorical(name, range(len(values)))]
    low, high = values
    if isinstance(low, int):
        return trial.suggest_int(name, low, high)
    # No run can tell closer values apart, and the best is there to be typed into a class.
    decimals = 3 - math.floor(math.log10(high - low or 1))
    return min(max(round(trial.suggest_float(name, low, high), decimals), low), high)


def _place_of(value: Any, values: _Values) -> Any:
    """What Optuna calls `value`, or None if it is outside the space."""
    if isinstance(values, list):
        return next((place for place, one in enumerate(values) if np.array_equal(one, value)), None)
    return value if isinstance(value, int | float) and values[0] <= value <= values[1] else None


def _read_space(space: object, start: Strategy) -> dict[str, _Values]:
    if not isinstance(space, Mapping) or not space:
        raise InputError(f"space must be a dict such as {{'bonus': (0.0, 10.0)}}, not {shown(space)}.")
    known, read = parameters(start), {}
    for name, values in space.items():
        if name not in known:
            refuse_unannotated(type(start), str(name))
            offer = f"It has {', '.join(known)}." if known else "Give it one, as in `bonus: float = 5.0`."
            raise InputError(
                f"{label(start)} has no parameter {shown(name)}.{suggestion(str(name), known)} {offer}"
            )
        read[name] = _read_values(name, values, start)
        for value in read[name]:
            with_parameters(start, **{name: value})
    return read


def _read_values(name: str, values: object, start: Strategy) -> _Values:
    if isinstance(values, range) and values.step == 1 and values:
        return values[0], values[-1]
    items = listed_values(name, values, "give a range as (low, high), or choices as a list")
    numeric = all(isinstance(item, numbers.Real) and not isinstance(item, bool) for item in items)
    if not (isinstance(values, tuple) and len(items) == 2 and numeric):
        return items
    if not -math.inf < items[0] <= items[1] < math.inf:
        raise InputError(f"The range of {name} must be finite and go from low to high, not {shown(values)}.")
    is_float = isinstance(getattr(start, name, parameters(start)[name]), float)
    kind = int if not is_float and all(isinstance(item, int) for item in items) else float
    return kind(items[0]), kind(items[1])


def _new_study(seed: int) -> Any:
    with needs_extra("tune"):
        import optuna
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # It would log that it has made one.
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    optuna.logging.set_verbosity(verbosity)
    return study
