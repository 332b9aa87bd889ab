"""Puts a study together: of strategies that it plays, or of a run that was played already."""

from __future__ import annotations

import inspect
import warnings

from sim.analysis.measures import Measures
from sim.analysis.result import listed
from sim.errors import InputError, SimWarning
from sim.game.rules import Rules
from sim.game.rules_text import sections as rule_sections
from sim.report.charts.palette import strategy_colours
from sim.report.study import deals, house_rules, matches, rummy, scores, standings, words
from sim.report.study import first_seat as seats
from sim.report.study.content import Study
from sim.report.study.field import TABLE_SIZES, Field
from sim.runs.progress import progress_bar
from sim.runs.run import Run
from sim.strategy.base import Strategy
from sim.text import count

_INTERVALS = (
    "A figure in brackets is a 95% interval. It takes the deal as its unit, since the games of one deal are "
    "alike. Each interval stands alone, so about one in twenty misses the truth."
)
_CLAIMS = (
    "A strategy or rule is put first only if its lead over each other one has an interval clear of zero."
)
_PROGRAMS = "The players are programs. People may play differently, and so get other results."


def play(field: Field, command: str, progress: bool | None) -> Study:
    """Answer every question by playing games."""
    steps = len(field.table_sizes) + 5
    with progress_bar(steps, "parts", progress) as advance, warnings.catch_warnings():
        # Each strategy had its warnings when the field was made. They would now repeat for every line-up.
        warnings.simplefilter("ignore", SimWarning)
        field, results = field.with_lengths(), []
        for n_players in field.table_sizes:
            results.append(standings.round_robin(field, n_players))
            advance(1)
        ranking = list(results[0].table.index)
        pair = field.pair(ranking)
        sections = [
            standings.section(results, field.colours, standings.method(field, results)),
            scores.section(results[0], field.colours),
        ]
        for part in deals, seats, rummy, house_rules, matches:
            sections.append(part.study(field, pair))
            advance(1)

    limits = [_INTERVALS, _CLAIMS, _PROGRAMS]
    if field.n_games is None:
        limits += [f"{label} {why}, so fewer games were played." for label, why in field.slow().items()]
    if missing := [n for n in TABLE_SIZES if n not in field.table_sizes]:
        limits.append(f"Hands of {field.rules.hand_size} cards cannot be dealt to {words.players(*missing)}.")
    n_games = sum(section.n_games for section in sections)
    return Study(
        title="What wins at Basic Rummy?",
        introduction=f"A study of {len(ranking)} strategies in {count(n_games, 'simulated game')}"
        f"{_under(field.rules)}.",
        sections=sections,
        players={label: _description(field.strategies[label]) for label in ranking},
        colours=field.colours,
        rules=rule_sections(field.rules),
        limits=limits,
        seed=field.seed,
        command=command,
    )


def of_run(run: Run, command: str) -> Study:
    """Answer the questions that a run's own games can answer. It needs no strategy class and no moves."""
    if not run.n_games:
        raise InputError("This run holds no games yet, so there is nothing to report. Resume it first.")
    measures, colours = Measures(run), strategy_colours(run.labels)
    standing = standings.Standing(run.n_players)
    standing.add(run.labels, measures)
    seating = "rotated through the seats on each deal" if run.duplicate else "were seated at random"
    sections = [
        standings.section([standing], colours, f"All played at one table, and {seating}."),
        scores.section(standing, colours),
        seats.section([measures], f"The strategies {seating}."),
        rummy.of_run(measures),
    ]
    if run.match_rules is not None:
        sections.append(matches.section(run, colours))
    limits = [
        _INTERVALS if run.match_rules is None else _INTERVALS.replace("deal", "group of matches"),
        _CLAIMS,
        _PROGRAMS,
        "A run has one deal size and one set of rules, so it cannot say what others would change. A report "
        "on its strategies, given by name, plays those games.",
    ]
    unfinished = "" if run.complete else " The run is incomplete: these are the games that it holds so far."
    return Study(
        title="A run of Basic Rummy",
        introduction=f"{count(run.n_games, 'simulated game')} for {words.players(run.n_players)} with "
        f"{count(run.hand_size, 'card')} each{_under(run.rules)}.{unfinished}",
        sections=sections,
        players=dict.fromkeys(standing.table.index, ""),
        colours=colours,
        rules=rule_sections(run.rules),
        limits=limits,
        seed=run.seed,
        command=command,
    )


def _under(rules: Rules) -> str:
    changes = words.rule_changes(rules)
    return f", under the house rule{'s' * (len(changes) > 1)} {listed(changes)}" if changes else ""


def _description(strategy: Strategy) -> str:
    """The first paragraph of the class's own docstring."""
    return " ".join(inspect.cleandoc(type(strategy).__doc__ or "").partition("\n\n")[0].split()).replace(
        "`", ""
    )
