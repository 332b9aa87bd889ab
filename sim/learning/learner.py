"""`learn`: trains a player, follows its progress, and measures it on fresh deals."""

from __future__ import annotations

import dataclasses
import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Unpack

import pandas as pd

from sim import report
from sim.analysis.aim import Aim, AimedResult, length_of, wins_and_points
from sim.analysis.compare.comparison import Comparison, compare
from sim.analysis.equity import check_reach
from sim.analysis.metrics import METRICS, Scores, measured
from sim.analysis.playing import SCORE_BYTES, Field, resolve_field, warn_once
from sim.analysis.result import Look, listed, readable, with_interval
from sim.analysis.stats.intervals import Estimate
from sim.errors import InputError, shown, whole_number
from sim.folders import write_files
from sim.learning.interrupts import one_interrupt
from sim.learning.network import Layers
from sim.learning.training import Table, train
from sim.models.learned import SUFFIX, Learned, file_content
from sim.models.model import Model
from sim.rules.rules import MAX_PLAYERS, MIN_PLAYERS, game_of
from sim.runs.budget import fitting, game_bytes
from sim.runs.plan import Options, Shared, plays
from sim.runs.run import Run
from sim.runs.runner import Runner
from sim.runs.simulation import Series, progress_bar
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The shares of the training after which the learner is measured. Most of its progress comes early.
_CHECKS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 1.0)
#: A check plays a fortieth of the games of training, but within these bounds. A test that is interrupted is
#: played again with the lower one.
_CHECK_GAMES = (200, 10_000)
#: Beside each game of a match, so many single games teach it to play for points where there is no target.
_SINGLE_GAMES = 0.2


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Learning(AimedResult):
    """The result of `learn`.

    `strategy` is the trained player, and `save` writes it to a file. `table` is the learning curve: its
    metrics against `rival` after so many `games`, always on the same deals. `kept` marks the row that
    `strategy` comes from. `test` is its comparison with `rival` on fresh deals. `match_win_rate` (None
    without a `target`) and `net_points` are what it made there.
    """

    strategy: Learned
    test: Comparison
    rival: str
    opponents: tuple[str, ...]
    n_players: int
    n_games: int
    interrupted: bool
    _layers: Layers

    @property
    def match_win_rate(self) -> Estimate | None:
        return self.tested("match_win_rate") if self.target else None

    @property
    def net_points(self) -> Estimate:
        return self.tested("net_points")

    def tested(self, metric: str) -> Estimate:
        """The player's own figure in the test."""
        return _estimate(self.test.run, measured(metric, self.test.table.index).name)

    def even(self, metric: str) -> float:
        """The figure of a player as strong as its rivals, if every game has a winner."""
        return 0.0 if METRICS[metric].unit else 1 / self.n_players

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Writes the player to a `.npz` file, replacing any there. Its path is a name in any line-up."""
        if not isinstance(path, str | os.PathLike) or not os.fspath(path).lower().endswith(SUFFIX):
            raise InputError(f"A player is saved in a file whose name ends in {SUFFIX}, not {shown(path)}.")
        file = Path(os.path.expanduser(path))
        write_files({file: self.to_bytes()})
        return file

    def to_bytes(self) -> bytes:
        """The content of the file that `save` writes."""
        return file_content(self._layers)

    def plot(self, ax: Axes | None = None, metric: str | None = None, **look: Unpack[Look]) -> Axes:
        """The learning curve, and the test."""
        return report.plot_learning(self, measured(metric or self.metric, self.test.table.index), ax, **look)

    def _title(self) -> str:
        table = "" if self.n_players == MIN_PLAYERS else f", {self.n_players} players"
        return f"Learning against {listed(list(self.opponents))}{table}"

    def _sentences(self) -> list[str]:
        aim, run, own = self._aim, self.test.run, self.tested(self.metric)
        games = aim.matches if aim.is_match else "games"
        feat = f"nets {aim.metric.gap(own, '+')}"
        if not aim.metric.unit:
            feat = f"wins {with_interval(own, self.metric).replace('(', '(95% interval ')} of the {games}"
        rivals = self.rival if self.n_players == MIN_PLAYERS else f"{self.n_players - 1} of {self.rival}"
        kept = int(self.table.loc[self.table["kept"], "games"].item())
        sentences = [
            f"After {count(kept)} of training, the learned player {feat} against {rivals}, over "
            f"{length_of(run)} on fresh deals.",
            f"{aim.of_games}, it {wins_and_points(Scores.of(run, run.labels[0]))}.",
        ]
        claim = f"does not show {self.rival} to be unbeatable"
        if own.low > self.even(self.metric):
            claim = f"is a lower bound on how beatable {self.rival} is"
        sentences.append(f"The result {claim}: other play may gain more.")
        if self.interrupted:
            sentences.append(f"Training was interrupted after {count(self.n_games)}.")
        if kept < self.n_games:
            sentences.append("It was no better later, so this is the player that was kept.")
        return sentences

    def _frames(self) -> dict[str, pd.DataFrame]:
        title = f"Against {self.rival} during training, with 95% intervals"
        return {title: readable(self.table.drop(columns="kept"))}


class _Check(NamedTuple):
    """The learner at one point of its training."""

    games: int
    layers: Layers
    scores: Scores
    row: dict[str, float]


@plays()
@warn_once()
def learn(
    against: Field | None = None,
    *,
    n_games: int = 200_000,
    n_players: int = 2,
    metric: str | None = None,
    target: int | None = None,
    test_games: int = 20_000,
    **shared: Unpack[Shared],
) -> Learning:
    """Train a player from nothing, and measure it on fresh deals. Ctrl-C keeps the best so far.

    Args:
        against: the opponent in every other seat, or a list of opponents that take turns. None is self-play.
            The learner is measured against the first, or after self-play, against the game's baseline.
        n_games: how many games to learn from.
        n_players: the size of the table.
        metric: what it learns for and is judged by: "match_win_rate", "win_rate" or "net_points". The default
            is the game's aim. The last two are of single games, unless there is a `target`.
        target: the score that ends a match. The default is the game's usual one.
        test_games: how many fresh games measure the result.

    Training uses one core, and the measuring `n_jobs`. A seed gives one player, whatever `n_jobs` is.

    >>> learn("greedy", n_games=300, test_games=100, seed=1).strategy.name
    'learned'
    """
    options = Options(**shared)
    n_games = fitting("n_games", n_games)
    n_players = whole_number("n_players", n_players, MIN_PLAYERS, MAX_PLAYERS)
    aim = Aim.of(metric, target, options.rules)
    check_reach(aim.target if aim.is_match else None)
    named = resolve_field(game_of(options.rules).baseline if against is None else against, "against", ())
    rival, strategy = next(iter(named.items()))
    plans = [aim.plan(options, [each] * n_players) for each in named.values()]  # Refuses what cannot play.
    test_games = fitting("test_games", test_games, 2 * (game_bytes(plans[0]) + SCORE_BYTES))
    for plan in plans:
        Runner(plan).prepare()  # Any warning about an opponent comes before the wait.
    shares = [(aim, 1.0), *[(Aim(METRICS["net_points"], None), _SINGLE_GAMES)] * aim.is_match]
    tables = [
        Table(None if against is None else each, goal, n_players, share, label)
        for goal, share in shares
        for label, each in named.items()
    ]

    rivals = [strategy] * (n_players - 1)
    # The test has the user's seed, so the checks that pick the player need another.
    check_options = options.quiet.but(seed=options.seed ^ 1 << 255)
    check_games = min(max(n_games // 40, _CHECK_GAMES[0]), _CHECK_GAMES[1])

    def check(games: int, layers: Layers) -> _Check:
        run = Series(aim.plan(check_options, [_player(layers), *rivals]), check_options).holding(check_games)
        scores = Scores.of(run, run.labels[0])
        row = {name: x for metric in scores for name, x in _estimate(run, metric).columns(metric).items()}
        return _Check(games, layers, scores, row)

    def tested(games: int) -> Learning:
        if not checks or checks[-1].games < latest[0]:
            checks.append(check(*latest))
        kept = best_check(checks, aim.metric.name)
        player, field = _player(kept.layers), rivals if n_players > MIN_PLAYERS else None
        test = compare(
            player,
            strategy,
            n_games=games,
            metric=aim.metric.name,
            target=aim.target,
            field=field,
            **options.keywords(),
        )
        ctrl_c.ignore()  # All that is left is to hand the player over.
        return Learning(
            strategy=player,
            table=pd.DataFrame([{"games": each.games, **each.row, "kept": each is kept} for each in checks]),
            test=test,
            rival=rival,
            opponents=("itself",) if against is None else tuple(named),
            n_players=n_players,
            n_games=latest[0],
            interrupted=latest[0] < n_games,
            seed=options.seed,
            _aim=aim,
            _layers=kept.layers,
        )

    checks: list[_Check] = []
    latest: tuple[int, Layers] = (0, [])
    with one_interrupt() as ctrl_c:
        ctrl_c.awaited = "the first round, so that there is a player to keep"
        try:
            with progress_bar(n_games, "games", options.progress) as advance:
                for reached in train(tables, n_games, options):
                    before, latest = latest[0], reached
                    ctrl_c.release()
                    advance(min(latest[0], n_games) - before)
                    if any(before < share * n_games <= latest[0] for share in _CHECKS):
                        checks.append(check(*latest))
        except KeyboardInterrupt:
            if not latest[0]:
                raise  # There is nothing to keep.
            ctrl_c.ignore(1)  # A later one shortens the test.
        try:
            return tested(test_games)
        except KeyboardInterrupt:
            return tested(min(test_games, _CHECK_GAMES[0]))


def best_check(checks: list[_Check], metric: str) -> _Check:
    """The latest that is not clearly worse than the best, since a small lead is more likely luck."""
    best = max(checks, key=lambda each: each.row[metric])
    return next(each for each in reversed(checks) if each.scores.minus(best.scores, metric).sign >= 0)


def _player(layers: Layers) -> Learned:
    return Learned(Model.from_layers(layers))


def _estimate(run: Run, metric: str) -> Estimate:
    """Of the first strategy in the line-up."""
    return Estimate(*map(float, Estimate.read(run.summary().iloc[0], metric)))
