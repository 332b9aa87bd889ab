"""Puts a study together: of strategies that it plays, or of a run that was played already."""

from __future__ import annotations

import inspect
import warnings

from sim.analysis.compare.deal_sizes import even_tables
from sim.analysis.measures import Measures
from sim.analysis.result import listed
from sim.analysis.standings import Standing
from sim.errors import InputError, SimWarning
from sim.report.charts.palette import strategy_colours
from sim.report.study import (
    deals,
    endings,
    first_seat,
    habits,
    holding,
    house_rules,
    luck,
    matches,
    standings,
    words,
)
from sim.report.study.content import Study
from sim.report.study.field import Field
from sim.rules.rules import Rules
from sim.runs.progress import progress_bar
from sim.runs.run import Run
from sim.strategy.base import Strategy
from sim.text import count

_INTERVALS = (
    "Whiskers, bands and figures in brackets in a table are 95% intervals. They take the deal as their unit, "
    "since the games of one deal are alike. Each stands alone, so about one in twenty misses the truth."
)
_CLAIMS = (
    "Every sentence is computed from the games. A strategy or rule is put first only if its lead over each "
    "other one has an interval clear of zero."
)
_PROGRAMS = "The players are programs. People may play differently, and so get other results."


def play(field: Field, command: str, progress: bool | None) -> Study:
    """Answer every question by playing games."""
    of_players, of_game = (matches, habits, holding, luck), (deals, first_seat, house_rules)
    steps = len(field.table_sizes) + len(of_players) + len(of_game)
    with progress_bar(steps, "parts", progress) as advance, warnings.catch_warnings():
        # Each strategy had its warnings when the field was made. They would now repeat for every line-up.
        warnings.simplefilter("ignore", SimWarning)
        field.time_games()
        results = []
        for n_players in field.table_sizes:
            results.append(standings.round_robin(field, n_players))
            advance(1)
        ranking = list(results[0].table().sort_values("net_points", ascending=False, kind="stable").index)
        sections = [standings.section(results, standings.method(field, results))]
        for part in (*of_players, *of_game):
            sections.append(
                part.study(field, field.rivals(ranking) if part in of_players else field.pair(ranking))
            )
            advance(1)
        sections.append(endings.section(results[0], field.game))

    limits = [_INTERVALS, _CLAIMS, _PROGRAMS]
    if field.n_games is None:
        limits += [f"{label} {why}, so fewer games were played." for label, why in field.slow().items()]
    if missing := [n for n in even_tables(field.game) if n not in field.table_sizes]:
        limits.append(f"Hands of {field.rules.hand_size} cards cannot be dealt to {words.players(*missing)}.")
    return Study(
        title=f"What wins at {field.game.title}?",
        introduction=f"A study of {len(ranking)} strategies in {count(field.n_played, 'simulated game')}"
        f"{_under(field.rules)}.",
        sections=sections,
        players={label: _description(field.strategies[label]) for label in ranking},
        colours=strategy_colours(field.strategies),
        rules=field.game.sections(field.rules),
        limits=limits,
        seed=field.options.seed,
        command=command,
    )


def of_run(run: Run, command: str) -> Study:
    """Answer the questions that a run's own games can answer. It needs no strategy class and no moves."""
    if not run.n_games:
        raise InputError("This run holds no games yet, so there is nothing to report. Resume it first.")
    measures, standing = Measures(run), Standing(run.n_players, detailed=True)
    standing.add(run.labels, measures)
    seating = "rotated through the seats on each deal" if run.duplicate else "were seated at random"
    sections = [
        standings.section([standing], f"All played at one table, and {seating}."),
        *([] if run.match_rules is None else [matches.section(run)]),
        first_seat.section([measures], f"The strategies {seating}."),
        endings.section(standing, measures.game, of_run=True),
    ]
    limits = [
        _INTERVALS if run.match_rules is None else _INTERVALS.replace("deal", "group of matches"),
        _CLAIMS,
        _PROGRAMS,
        "A run has one deal size and one set of rules, so it cannot say what others would change. A report "
        "on its strategies, given by name, plays those games.",
    ]
    unfinished = "" if run.complete else " The run is incomplete: these are the games that it holds so far."
    return Study(
        title=f"A run of {measures.game.title}",
        introduction=f"{count(run.n_games, 'simulated game')} for {words.players(run.n_players)} with "
        f"{count(run.hand_size, 'card')} each{_under(run.rules)}.{unfinished}",
        sections=sections,
        players=dict.fromkeys(standing.table().index, ""),
        colours=strategy_colours(run.labels),
        rules=measures.game.sections(run.rules),
        limits=limits,
        seed=run.seed,
        command=command,
    )


def _under(rules: Rules) -> str:
    changes = words.house_rules(rules)
    return f", under the house rule{'s' * (len(changes) > 1)} {listed(changes)}" if changes else ""


def _description(strategy: Strategy) -> str:
    """The first paragraph of the class's own docstring."""
    return " ".join(inspect.cleandoc(type(strategy).__doc__ or "").partition("\n\n")[0].split()).replace(
        "`", ""
    )
