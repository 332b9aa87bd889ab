"""`review`, which puts the steps together."""

from __future__ import annotations

import time
import warnings
from typing import Unpack

import pandas as pd

from sim.analysis.decisions.features import OwnFeatures, own_features
from sim.analysis.decisions.table import RESERVED
from sim.analysis.metrics import as_metric
from sim.analysis.review import search, trials
from sim.analysis.review.bench import Bench
from sim.analysis.review.forks import FORKS_A_GAME, Evidence, gather
from sim.analysis.review.mistakes import mistakes
from sim.analysis.review.players import Fixed
from sim.analysis.review.result import Review
from sim.analysis.review.rules import OF_BETTER, class_code
from sim.analysis.seating import Field, resolve_field
from sim.analysis.warning import warn_once
from sim.checks import whole_number
from sim.errors import SimWarning, users_level
from sim.loading.catalogue import builtin_name
from sim.loading.lineup import resolve_lineup
from sim.loading.names import StrategyLike
from sim.rules.rules import game_of
from sim.runs.budget import fitting
from sim.runs.options import Options, Shared, plays
from sim.runs.progress import progress_bar
from sim.strategy.base import Strategy

#: A review plays about this many runs of `n_games`.
_RUNS = FORKS_A_GAME + 34
#: The memory that a game's forks and trials take, with room to spare.
_GAME_BYTES = 6_000
#: The mistakes come from the first games, which are kept with their moves.
_KEPT_GAMES = 2_000
_MOST_MISTAKES = 100
_LONG_SECONDS = 120


@plays()
@warn_once()
def review(
    strategy: StrategyLike,
    *,
    against: Field = "greedy",
    n_games: int = 50_000,
    features: OwnFeatures | None = None,
    metric: str = "net_points",
    n_mistakes: int = 10,
    **shared: Unpack[Shared],
) -> Review:
    """Find what a strategy should do otherwise: rules in words with what each gains, and its worst moves.

    Args:
        strategy: a name, class or instance.
        against: the opponent, or a list of them. The advice is for playing against these.
        n_games: the games that are forked, and the length of each trial. About 50 times as many are played.
        features: more words for the rules: a dict of name to function of `(view)` or of `(view, choice)`.
        metric: what a rule must gain, "net_points" or "win_rate".
        n_mistakes: how many single positions to list.
    """
    options, aim = Options.of(**shared), as_metric(metric)
    game = game_of(options.rules)
    n_games = fitting("n_games", n_games, _GAME_BYTES)
    n_mistakes = whole_number("n_mistakes", n_mistakes, 0, _MOST_MISTAKES)
    standard = [feature for decision in game.decisions.values() for feature in decision.features]
    own = own_features(features, RESERVED | {feature.name for feature in (*standard, *OF_BETTER)})
    ((label, strategy),) = resolve_lineup([strategy]).items()
    opponents = resolve_field(against, "against", [label])

    with progress_bar(_RUNS, "runs", options.progress) as advance:
        bench = Bench(label, strategy, opponents, n_games, options, advance)
        kept = bench.run(strategy, min(n_games, _KEPT_GAMES), record=True)
        started = time.perf_counter()
        run = bench.run(strategy)
        _warn_if_long(_RUNS * (time.perf_counter() - started), n_games)
        evidence = gather(bench, run, own, aim)
        guesses = [
            guess for one in evidence for guess in trials.shortlist(search.guesses(one, run.rules, n_games))
        ]
        chosen = trials.choose(bench, guesses, aim)
        found = trials.confirm(
            bench, guesses, chosen, aim, [one.kind for one in evidence], _stage_ends(evidence)
        )
        worst = mistakes(bench, kept, evidence, n_mistakes)
    return Review(
        label=label,
        opponents=tuple(opponents),
        metric=aim.name,
        n_games=n_games,
        n_forks=sum(len(one.forks) for one in evidence),
        leaks=found.leaks,
        together=pd.DataFrame(
            [gain.columns("gain") for gain in found.together.values()],
            index=pd.Index(list(found.together), name="metric"),
        ),
        fixed=Fixed(strategy).following(found.rules, found.rules) if found.rules else strategy,
        code=class_code(found.rules, _class_name(strategy), game),
        losses=found.losses,
        mistakes=worst,
        run=kept,
        notes=bench.notes,
        seed=options.seed,
    )


def _warn_if_long(seconds: float, n_games: int) -> None:
    if seconds > _LONG_SECONDS:
        fewer = int(float(f"{max(n_games * 60 / seconds, 1):.1g}"))
        warnings.warn(
            f"At this speed the review will take about {seconds / 60:.0f} minutes. With n_games={fewer:_} "
            "(--games) it takes about one, and finds only the larger leaks.",
            SimWarning,
            stacklevel=users_level(),
        )


def _stage_ends(evidence: list[Evidence]) -> tuple[int, int]:
    """The last turns of the early and the middle stage, each of which holds a third of the decisions."""
    turns = pd.concat([pd.Series([1]), *(one.usual["turn"] for one in evidence)])
    early, middle = (int(turn) for turn in turns.quantile([1 / 3, 2 / 3]))
    return early, max(middle, early + 1)


def _class_name(strategy: Strategy) -> str:
    """What a subclass would call the strategy's class."""
    if isinstance(strategy, Fixed):
        return "Fixed" + _class_name(strategy.base).removeprefix("strategies.")
    return ("strategies." if builtin_name(type(strategy)) else "") + type(strategy).__name__
