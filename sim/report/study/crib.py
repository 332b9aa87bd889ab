"""The crib sheet: a few rules for a person at the table, found by rounds of `review`."""

import contextlib
import copy
import functools
import gc
import multiprocessing
import os
import warnings
from collections.abc import Callable, Iterator

import pandas as pd
from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

from sim.analysis.aim import Aim, length_of
from sim.analysis.metrics import Measures
from sim.analysis.review.api import find_rules
from sim.analysis.review.bench import Bench, Played
from sim.analysis.review.rules import glossary
from sim.analysis.review.trials import Measurement
from sim.analysis.stats.intervals import Estimate, shifted
from sim.errors import SimWarning
from sim.loading.names import resolve
from sim.report.study import words
from sim.report.study.content import Finding, Section, Table, bar_chart
from sim.report.study.field import Field
from sim.runs.parallel.serialization import serve
from sim.runs.parallel.workers import local_threads
from sim.text import count

_ROUNDS, _CRIB, _BEST = 3, "crib sheet", "master"
# What each trial of the review may cost, in games of compiled heuristics.
_REVIEW_BUDGET = 15_000
#: The table's columns: each one's heading, its column in the review's leaks, and its factor.
_GAINS = {
    "matches_in_100": ("More matches won in 100", "match_win_rate_gain", 100),
    "wins_in_100": ("More games won in 100", "win_rate_gain", 100),
    "net_points": ("More net points a game", "gain", 1),
}


@contextlib.contextmanager
def begun(field: Field) -> Iterator[Callable[[], tuple[Section, int]]]:
    """Gives a function that waits for the crib sheet.

    It takes half of a study's time, and much of that in Python. So it is left to another process, if there
    is a core for one, and the rest of the study goes on meanwhile.
    """
    cores, own = local_threads(field.options.n_jobs), copy.copy(field)
    if field.named or field.n_games or cores < 2 or multiprocessing.current_process().daemon:
        yield functools.partial(crib_sheet, own)
        return
    if cores < cpu_count():  # Together the two keep to the cores that they were given.
        own.options, field.options = (field.options.but(n_jobs=(cores + odd) // 2) for odd in (0, 1))
    pool = ProcessPoolExecutor(1, initializer=_serve, initargs=[os.getpid(), gc.get_threshold()])
    try:
        yield pool.submit(crib_sheet, own).result
    finally:
        pool.shutdown(kill_workers=True)


def _serve(parent: int, thresholds: tuple[int, int, int]) -> None:
    gc.set_threshold(*thresholds)
    serve(parent)


def crib_sheet(field: Field) -> tuple[Section, int]:
    """From the game's plainest player against its strongest heuristic, and the games that placed it."""
    plain, rival, options = field.game.baseline, field.game.strongest, field.options_for("crib")
    budget = _REVIEW_BUDGET * max(field.game.effort // 4, 1)  # With too few games a review finds nothing.
    aim, n_games = Aim.of(None, None, field.rules), field.size(budget, [[plain, rival]])
    bench = Bench(plain, resolve(plain), {"rival": resolve(rival)}, aim, n_games, options)
    with warnings.catch_warnings(action="ignore", category=SimWarning):
        chosen, *_ = find_rules(Played(bench, bench.strategy), [], _ROUNDS)
        leaks, fixed = Measurement(bench, chosen).leaks(in_turn=True), bench.following(chosen)
    numbered = [f"{number}. {rule}." for number, rule in enumerate(leaks["rule"], 1)]
    rules, headings = pd.DataFrame({"rule": numbered}), {}
    for name, (heading, column, factor) in _GAINS.items():
        if column in leaks:
            rules = rules.assign(**shifted(Estimate.read(dict(leaks), column), times=factor).columns(name))
            headings[name] = heading

    metric, results, n_played = aim.metric.name, {}, field.n_played
    for name, opponent in (plain, rival), (_CRIB, rival), (_BEST, rival), (_CRIB, _BEST):
        run = field.duel([fixed if name == _CRIB else name, opponent], [_BEST, rival], aim.target)
        results[name, opponent] = Measures(run).by_strategy(metric)[run.labels[0]].estimate()
    pairs = pd.MultiIndex.from_tuples(results, names=["player", "opponent"])
    table = pd.DataFrame([one.columns(metric) for one in results.values()], pairs)
    unit, sign, of = ("", "", f" of the {aim.matches}") if aim.is_match else ("net points a game", "+", "")
    bars = table.set_axis([" against ".join(pair) for pair in results])
    chart = bar_chart("crib-sheet", bars, metric, "What the rules gain", unit.capitalize() or f"Share{of}")
    findings = [Finding(f"These games found no simple rule that helps {plain} against {rival}.", chart)]
    if len(rules):
        before, _, best, _ = (words.amount(one.value, unit, sign, brief=True) for one in results.values())
        _, after, _, direct = (words.amount(one, unit, sign) + of for one in results.values())
        few = f"{words.NUMBERS[len(rules)]} rule{'s' * (len(rules) > 1)}"
        findings = [
            Finding(f"With {few}, plain play goes from {before} to {after} against {rival}.", chart),
            Finding(f"{_BEST} gets {best} against {rival}. Against {_BEST}, the rules get {direct}."),
            Finding(
                f"Plain play is that of {plain}: {field.game.plain_play} Where two rules apply, the later "
                f"has the last word. {glossary(leaks['rule'])}".strip()
            ),
        ]
    caption = "The crib sheet: what each rule adds to those above it"
    in_matches = "A rule's wins and points are those of the games in matches. " * aim.is_match
    section = Section(
        "crib-sheet",
        "Which few rules should a person learn?",
        findings,
        f"sim.review found the rules in up to {_ROUNDS} rounds of {count(n_games)} against {rival}, and "
        f"measured each on fresh deals. {in_matches}Each bar is from {length_of(run)} more.",
        [
            *[Table("crib-sheet", rules.set_index("rule"), caption, headings)] * bool(len(rules)),
            Table("crib-sheet-matches", table),
        ],
    )
    return section, field.n_played - n_played
