"""Do the games that a strategy wins add up to matches?"""

from __future__ import annotations

import functools
from collections.abc import Mapping

from sim.analysis.measures import match_wins, mean_race
from sim.analysis.stats.intervals import Estimate
from sim.report.charts import standings
from sim.report.study import words
from sim.report.study.content import Chart, Section, Table
from sim.report.study.field import Field
from sim.runs.run import Run
from sim.runs.simulation import play_matches
from sim.text import count

_BUDGET = 100_000
_GAMES_A_MATCH = 10


def study(field: Field, pair: tuple[str, str]) -> Section:
    run = play_matches(
        {label: field.strategy(label) for label in pair},
        -(-field.size(_BUDGET, [pair]) // (2 * _GAMES_A_MATCH)) * 2,
        seed=field.seed_for("matches"),
        rules=field.rules,
        n_jobs=field.n_jobs,
        record=False,
        progress=False,
    )
    return section(run, field.colours, run.n_games)


def section(run: Run, colours: Mapping[str, str], n_played: int = 0) -> Section:
    summary = run.summary().sort_values("match_win_rate", ascending=False, kind="stable")
    n_matches = int(summary["n_matches"].iloc[0])
    target, games = getattr(run.match_rules, "target", None), getattr(run.match_rules, "games", None)
    ends = [f"to {count(target, 'point')}"] if target else []
    ends += [f"of {'at most ' if target else ''}{count(games)}"] if games else []

    def rate(label: str, name: str) -> str:
        return words.percent(Estimate(*summary.loc[label, [name, f"{name}_low", f"{name}_high"]]))

    best, *rivals = words.leaders(match_wins(run))
    others = [label for label in run.labels if label != best]
    against = f"Against {others[0]}" if len(others) == 1 else f"At this table of {len(others) + 1}"
    answer = f"{against}, {best} wins most matches: {rate(best, 'match_win_rate')}."
    if rivals:
        answer = f"These matches do not settle whether {' or '.join([best, *rivals])} wins most of them."
    findings = [
        f"{label} wins {rate(label, 'win_rate')} of the games and "
        f"{rate(label, 'match_win_rate')} of the matches."
        for label in summary.index
    ]
    race = mean_race(run)
    title = f"Score race, mean of {count(n_matches, 'match')}"
    return Section(
        "matches",
        f"Who wins a match {' '.join(ends)}?",
        answer,
        findings,
        f"{count(n_matches, 'match')}, {count(run.n_games)} in all. A match goes to the most "
        "points, so a strategy can win most games and still lose it.",
        [
            Chart("match-win-rates", functools.partial(standings.match_win_rates, summary)),
            Chart(
                "score-race",
                functools.partial(standings.score_race, race, title, run.n_games, target),
            ),
        ],
        [Table("matches", summary), Table("score-race", race)],
        n_played,
    )
