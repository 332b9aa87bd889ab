"""`review`, which puts the steps together, and its result."""

from __future__ import annotations

import dataclasses
import os
import time
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from sim import report
from sim.analysis.aim import Aim, AimedResult, length_of
from sim.analysis.decisions.extractors import OwnFeatures, own_features
from sim.analysis.decisions.table import RESERVED
from sim.analysis.equity import check_reach
from sim.analysis.playing import Field, resolve_field, warn_once
from sim.analysis.result import Look, listed, readable
from sim.analysis.review import search, trials
from sim.analysis.review.bench import Bench, Fixed, Played
from sim.analysis.review.forks import FORKS_A_GAME, Evidence, fork_rules, gather
from sim.analysis.review.mentor import Mentor
from sim.analysis.review.mistakes import Example, Pricer
from sim.analysis.review.rules import OF_BETTER, class_code, glossary
from sim.analysis.review.search import Guess
from sim.analysis.stats.intervals import Estimate
from sim.errors import InputError, SimWarning, users_level, whole_number
from sim.games.common import SCORE_FEATURES
from sim.loading.names import StrategyLike, resolve_lineup
from sim.rules.rules import game_of
from sim.rules.spec import Feature
from sim.runs.budget import fitting
from sim.runs.plan import Options, Shared, plays
from sim.runs.run import Run
from sim.runs.simulation import progress_bar
from sim.strategy.base import Strategy, builtin_name
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sim.report.replay.stepper import Replay

#: A round plays about this many runs of `n_games`.
_RUNS = FORKS_A_GAME + 34
#: The memory that a game's forks and trials take, with room to spare.
_GAME_BYTES = 6_000
#: The mistakes come from the first games, which are kept with their moves.
_KEPT_GAMES = 2_000
_MOST_MISTAKES, _MOST_ROUNDS = 100, 20
_LONG_SECONDS = 120


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Review(AimedResult):
    """The result of `review`.

    `leaks` has the rules that gain, and `together` what all of them gain, by metric. `fixed` is the strategy
    following them, and `code` is the same as a subclass. `losses` says in which decisions and stages the
    leaks cost most. `mistakes` has the costliest positions of the games in `run`. `notes` tells of what could
    not be looked at.
    """

    label: str
    opponents: tuple[str, ...]
    rounds: int
    n_games: int
    n_forks: int
    leaks: pd.DataFrame
    together: pd.DataFrame
    fixed: Strategy
    code: str
    losses: pd.DataFrame
    mistakes: pd.DataFrame
    run: Run
    notes: list[str]
    _measured_in: str
    #: For each row of `leaks`, a position in which it applies, and each row of `mistakes` in words.
    _examples: list[Example | None]
    _slips: list[Example]

    def plot(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """What the leaks lose, by kind of decision and stage of the game."""
        return report.plot_review(self, ax, **look)

    def replay(self, mistake: int = 0) -> Replay:
        """The game of a row of `mistakes`, opened just before that move, with its cost and the better one."""
        if self.mistakes.empty:
            raise InputError("This review lists no mistake. Any of its games is at review.run.replay(game).")
        row = self.mistakes.iloc[whole_number("mistake", mistake, 0, len(self.mistakes) - 1)]
        slip, note = self._slips[mistake], self._verdicts()[mistake]
        return self.run.replay(int(row["game"]))._before(int(row["move"]), f"chooses to {slip.made}. {note}")

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a page with links to the mistakes' replays, and the tables, to a new or empty folder."""
        return report.save_review(self, path)

    def _verbatim(self) -> list[str]:
        return [f"The rules as code\n{self.code}"] if self.code else []

    def _repr_html_(self) -> str:
        return report.review_html(self)

    def _title(self) -> str:
        return f"Review of {self.label} against {', '.join(self.opponents)}"

    def _sentences(self) -> list[str]:
        lines = self._findings()
        for number, (leak, gain) in enumerate(zip(self.leaks.itertuples(), self._gains(), strict=True), 1):
            lines += ["", f"{number}. {leak.rule}. {gain}"]
            lines += [f"For example: {leak.example}"] * bool(leak.example)
        return [*lines, "", *filter(None, [self._glossary()]), *self._method()]

    def _findings(self) -> list[str]:
        aim, against = self._aim, listed(list(self.opponents))
        if self.leaks.empty:
            return [
                f"No leak was found: no simple rule raised the {aim.metric.words} against {against} by "
                "enough to matter. More games, or features of your own, may find one."
            ]
        total = {str(name): Estimate.read(row, "gain") for name, row in self.together.iterrows()}
        style = "+z.1f" if aim.metric.unit else ".1%"
        before, after = (f"{self.together[end][self.metric]:{style}}" for end in ("before", "after"))
        of = f"of the {aim.matches if aim.is_match else 'games'}" if style == ".1%" else "net points a game"
        lines = [
            f"Against {against}, following {count(len(self.leaks), 'rule')} takes {self.label} from "
            f"{before} to {after} {of}: {aim.changes(total)}."
        ]
        if self.rounds > 1 and len(self.leaks) > 1:
            lines.append("Where two rules apply, the later has the last word.")
        if total[self.metric].sign <= 0:
            lines.append("The rules gained in their trials, but these games do not confirm it.")
        return lines

    def _gains(self) -> list[str]:
        """What each rule is worth."""
        start = "It adds" if self.rounds > 1 else "Alone, that is worth"
        columns = {name: f"{name}_gain".removeprefix("net_points_") for name in self.together.index}
        leaks = self.leaks.to_dict("records")
        gains = ({name: Estimate.read(leak, column) for name, column in columns.items()} for leak in leaks)
        return [f"{start} {self._aim.changes(one, brief=True)}." for one in gains]

    def _verdicts(self) -> list[str]:
        """For each mistake, its cost and the better choice."""
        losses = (self._aim.loss(Estimate.read(row, "loss")) for row in self.mistakes.to_dict("records"))
        return [
            f"That costs {loss}. Better: {one.better}." for loss, one in zip(losses, self._slips, strict=True)
        ]

    def _glossary(self) -> str:
        return glossary(self.leaks["rule"])

    def _method(self) -> list[str]:
        method = f"The review played {count(self.n_games)} again with {count(self.n_forks, 'other choice')}."
        if not self.leaks.empty:
            method += f" The gains, with 95% intervals, were measured in {self._measured_in} on fresh deals."
        return [method, *self.notes]

    def _frames(self) -> dict[str, pd.DataFrame]:
        if self.mistakes.empty:
            return {}
        metric, losses = self._aim.metric, ["loss", "loss_low", "loss_high"]
        caption = f"The costliest single moves, in {self._aim.loss_unit}. replay(0) or --out opens them."
        choices = pd.DataFrame([{"chose to": slip.made, "better": slip.better} for slip in self._slips])
        shown = self.mistakes[["game", "move"]].join([choices, self.mistakes[losses] * metric.factor])
        return {caption: readable(shown)}


@plays()
@warn_once()
def review(
    strategy: StrategyLike,
    *,
    against: Field = "greedy",
    n_games: int = 50_000,
    features: OwnFeatures | None = None,
    metric: str | None = None,
    target: int | None = None,
    rounds: int = 1,
    n_mistakes: int = 10,
    **shared: Unpack[Shared],
) -> Review:
    """Find what a strategy should do otherwise: rules in words with what each gains, and its worst moves.

    Args:
        strategy: a name, class or instance.
        against: the opponent, or a list of them. The advice is for playing against these.
        n_games: the games that are forked, and the length of each trial. A round plays about 50 times that.
        features: more words for the rules: a dict of name to function of `(view)` or of `(view, choice)`.
        metric: what a rule must gain: "match_win_rate", "win_rate" or "net_points". None is the game's aim.
        target: the score that ends a match. Without it, the last two metrics are measured in single games.
        rounds: with more than one, it reviews its own `fixed` again, and keeps the best eight rules at most.
        n_mistakes: how many single positions to list.
    """
    options = Options(**shared)
    aim, game = Aim.of(metric, target, options.rules), game_of(options.rules)
    check_reach(aim.target if aim.is_match else None)
    n_games = fitting("n_games", n_games, _GAME_BYTES)
    rounds = whole_number("rounds", rounds, 1, _MOST_ROUNDS)
    n_mistakes = whole_number("n_mistakes", n_mistakes, 0, _MOST_MISTAKES)
    standard = [feature for decision in game.decisions.values() for feature in decision.features]
    standard += [*OF_BETTER, *(SCORE_FEATURES if aim.target else ())]
    own = own_features(features, RESERVED | {feature.name for feature in standard})
    ((label, strategy),) = resolve_lineup([strategy]).items()
    opponents = resolve_field(against, "against", [label])

    with progress_bar(rounds * _RUNS * n_games, "games", options.progress) as advance:
        bench = Bench(label, strategy, opponents, aim, n_games, options, advance)
        recorded = bench.run(strategy, min(n_games, _KEPT_GAMES), record=True)
        started = time.perf_counter()
        played = Played(bench, strategy)
        _warn_if_long(rounds * _RUNS * (time.perf_counter() - started), n_games)
        rules, evidence, n_forks = find_rules(played, own, rounds)
        pricer, examples = Pricer(bench, played.equity), {}
        worst, slips = pricer.mistakes(recorded, evidence, n_mistakes)
        measured = trials.Measurement(bench, rules)
        leaks, together = measured.leaks(in_turn=rounds > 1), measured.together()
        shorter = trials.Measurement(bench, rules, for_matches=1) if aim.is_match and rules else measured
        losses = shorter.losses(evidence)
        for place, rule in enumerate(rules):
            run = recorded
            if place and rounds > 1:  # A later rule may only make an exception to the earlier ones.
                run = bench.run(bench.following(rules[:place], rules), recorded.n_games, record=True)
            examples[rule.words] = pricer.example(rule, run)
    shown = [examples[words] for words in leaks["rule"]]
    leaks["example"] = [one.words() if one else "" for one in shown]
    return Review(
        label=label,
        opponents=tuple(opponents),
        _aim=aim,
        rounds=rounds,
        n_games=n_games,
        n_forks=n_forks,
        table=leaks,
        leaks=leaks,
        together=together,
        fixed=bench.following(rules),
        code=class_code(rules, _class_name(strategy), game),
        losses=losses,
        mistakes=worst,
        run=recorded,
        notes=list(dict.fromkeys(bench.notes)),
        seed=options.seed,
        _measured_in=length_of(measured.run),
        _examples=shown,
        _slips=slips,
    )


def find_rules(played: Played, own: list[Feature], rounds: int) -> tuple[list[Guess], list[Evidence], int]:
    """The rules that some rounds choose, the evidence of the first, and the number of forks in all."""
    bench, n_forks = played.bench, 0
    rules: list[Guess] = []
    for number in range(rounds):
        if number:
            played = Played(bench.fresh(f"round {number}"), bench.following(rules))
        evidence, guesses = _look(played, own)
        if not number:
            first = evidence
        n_forks += sum(len(one.forks) for one in evidence)
        before, rules = rules, trials.choose(played, rules, guesses, for_strength=rounds > 1)
        if rules == before:
            break
    return rules, first, n_forks


def _look(played: Played, own: list[Feature]) -> tuple[list[Evidence], list[Guess]]:
    """The forks of some games, and the rules that they, the mentor and patience suggest."""
    mentor, guesses = Mentor(played), []
    decisions = list(map(mentor.widened, game_of(played.run.rules).decisions.values()))
    rules = fork_rules(decisions)
    evidence = list(gather(played, [Evidence(played.bench, one, own) for one in decisions], rules))
    for one in evidence:
        guesses += trials.shortlist(list(search.guesses(one, one.forks, played.run.n_games)))
        guesses += mentor.guesses(one) + search.patient_guesses(played, one, rules)
    return evidence, guesses


def _warn_if_long(seconds: float, n_games: int) -> None:
    if seconds > _LONG_SECONDS:
        fewer = int(float(f"{max(n_games * 60 / seconds, 1):.1g}"))
        warnings.warn(
            f"At this speed the review will take about {seconds / 60:.0f} minutes. With {fewer:,} as "
            "n_games= (--games) it takes about one, and finds only the larger leaks.",
            SimWarning,
            stacklevel=users_level(),
        )


def _class_name(strategy: Strategy) -> str:
    """What a subclass would call the strategy's class."""
    if isinstance(strategy, Fixed):
        return "Fixed" + _class_name(strategy.base).removeprefix("strategies.")
    return ("strategies." if builtin_name(type(strategy)) else "") + type(strategy).__name__
