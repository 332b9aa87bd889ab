"""The crib sheet: a few rules for a person at the table, found by rounds of `review`."""

from __future__ import annotations

import pandas as pd

from sim.analysis.aim import Aim
from sim.analysis.metrics import Scores
from sim.analysis.review.api import review
from sim.analysis.review.rules import glossary
from sim.analysis.stats.intervals import Estimate, shifted
from sim.report.study import words
from sim.report.study.content import Finding, Section, Table, bar_chart
from sim.report.study.field import Field
from sim.runs.simulation import play_games
from sim.strategy.base import Strategy
from sim.text import count

_ROUNDS, _CRIB, _BEST = 4, "crib sheet", "master"
# In games of compiled heuristics: each trial of the review, and the matches that place its result.
_REVIEW_BUDGET, _PLACING_BUDGET = 15_000, 900_000
#: The table's columns: each one's heading, its column in the review's leaks, and its factor.
_GAINS = {
    "matches_in_100": ("Adds matches in 100", "match_win_rate_gain", 100),
    "wins_in_100": ("Wins in 100 games", "win_rate_gain", 100),
    "net_points": ("Points a game", "gain", 1),
}


def crib_sheet(field: Field) -> Section:
    """From the game's plainest player, against its strongest heuristic."""
    plain, rival, options = field.game.baseline, field.game.strongest, field.options_for("crib")
    budget = _REVIEW_BUDGET * max(field.game.effort // 4, 1)  # With too few games a review finds nothing.
    aim, n_games = Aim.of(None, None, field.rules), field.size(budget, [[plain, rival]])
    found = review(
        plain,
        against=rival,
        metric=aim.metric.name,
        rounds=_ROUNDS,
        n_games=n_games,
        n_mistakes=0,
        **options.keywords(),
    )
    rows: list[dict[str, object]] = []
    gains, unit = {name: gain for name, gain in _GAINS.items() if gain[1] in found.leaks}, aim.metric.unit
    measure = "net points a game" if unit else f"of the {aim.matches}"
    for number, leak in enumerate(found.leaks.to_dict("records"), 1):
        rows.append({"rule": f"{number}. {leak['rule']}."})
        for name, (_, column, factor) in gains.items():
            rows[-1] |= shifted(Estimate.read(leak, column), times=factor).columns(name)
    n_placing, placing = (
        field.size(_PLACING_BUDGET, [[plain], [plain], [_BEST], [_BEST]]),
        field.options_for("placing"),
    )

    def share(strategy: Strategy | str, opponent: str) -> Estimate:
        run = play_games(aim.plan(placing, {"it": strategy, "other": opponent}), n_placing, placing)
        field.n_played += run.n_games
        return Scores.of(run, "it")[aim.metric.name].estimate()

    shares = {name: share(one, rival) for name, one in ((plain, plain), (_CRIB, found.fixed), (_BEST, _BEST))}
    table = pd.DataFrame(
        [one.columns(aim.metric.name) for one in shares.values()], pd.Index(list(shares), name="player")
    )
    before, after, best = (
        words.amount(one.value, unit, "+" * bool(unit)).removesuffix(f" {unit}") for one in shares.values()
    )
    chart = bar_chart(
        "crib-sheet",
        table,
        aim.metric.name,
        f"Against {rival}",
        "Net points a game" if unit else f"Share of the {aim.matches}",
    )
    findings = [Finding(f"These games found no simple rule that helps {plain} against {rival}.", chart)]
    if rows:
        answer = f"With {count(len(rows), 'rule')}, plain play goes from {before} to {after}"
        direct = words.cell(share(found.fixed, _BEST), not unit, "+" * bool(unit)).replace(
            "(", "(95% interval "
        )
        start = f"Plain play is that of {plain}: {field.game.plain_play}"
        order = "Where two rules apply, the later has the last word."
        findings = [
            Finding(f"{answer} {measure} against {rival}, and {_BEST} gets {best}.", chart),
            Finding(f"Against {_BEST} itself, the rules get {direct} {measure}."),
            Finding(f"{start} {order} {glossary(found.leaks['rule'])}".strip()),
        ]
    headings = {"rule": "Rule"} | {name: heading for name, (heading, _, _) in gains.items()}
    caption = "The crib sheet: what each rule adds to those above it"
    return Section(
        "crib-sheet",
        "Which few rules should a person learn?",
        findings,
        f"sim.review found the rules in up to {_ROUNDS} rounds of {count(n_games)} against {rival}, and "
        "measured each on fresh deals. "
        f"{'Wins and points are those of the games in matches. ' * aim.is_match}Each bar is from "
        f"{count(n_placing)} more.",
        [
            *([Table("crib-sheet", pd.DataFrame(rows), caption, headings)] if rows else []),
            Table("crib-sheet-matches", table),
        ],
    )
