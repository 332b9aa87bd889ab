"""Do the games that a strategy wins add up to matches?"""

from __future__ import annotations

import functools

from sim.analysis.measures import Measures
from sim.analysis.races import mean_race
from sim.analysis.stats.sums import leaders
from sim.report.charts import standings
from sim.report.study import words
from sim.report.study.content import Chart, Finding, Section, Table
from sim.report.study.field import Field
from sim.runs.run import Run
from sim.runs.simulation import play_matches
from sim.text import count

_BUDGET = 600_000
_GAMES_A_MATCH = 4


def study(field: Field, rivals: tuple[str, str]) -> Section:
    n_matches = -(-field.size(_BUDGET, [rivals]) // (2 * _GAMES_A_MATCH)) * 2
    run = play_matches(
        field.lineup(rivals), n_matches, record=False, **field.options_for("matches").keywords()
    )
    field.n_played += run.n_games
    return section(run)


def section(run: Run) -> Section:
    summary, measures, race = run.summary(), Measures(run), mean_race(run)
    n_matches = count(int(summary["n_matches"].iloc[0]), "match")
    target, games = getattr(run.match_rules, "target", None), getattr(run.match_rules, "games", None)
    ends = [f"to {count(target, 'point')}"] if target else []
    ends += [f"of {'at most ' if target else ''}{count(games)}"] if games else []

    best, *level = leaders(measures.by_strategy("match_win_rate"))
    others = [label for label in run.labels if label != best]
    of_matches, of_games = (words.amount(summary[name][best]) for name in ("match_win_rate", "win_rate"))
    link = "and" if best in leaders(measures.by_strategy("win_rate")) else "though only"
    against = f"Against {others[0]}" if len(others) == 1 else f"At this table of {len(others) + 1}"
    answer = f"{against}, {best} wins {of_matches} of the matches, {link} {of_games} of the games."
    if level:
        answer = f"These matches do not settle whether {' or '.join([best, *level])} wins most of them."
    points = words.amount(summary["points"][best], "points")
    draw_race = functools.partial(standings.score_race, race, "Score race", run.n_games, target)
    return Section(
        "matches",
        f"Who wins a match {' '.join(ends)}?",
        [
            Finding(answer, Chart("match-win-rates", functools.partial(standings.match_win_rates, summary))),
            Finding(
                f"A match goes to the most points, and {best} scores {points} a game, against "
                f"{'at most ' * (len(others) > 1)}{words.amount(summary['points'][others].max(), 'points')}.",
                Chart("score-race", draw_race),
            ),
        ],
        f"{n_matches}, {count(run.n_games)} in all.",
        [Table("matches", summary), Table("score-race", race)],
    )
