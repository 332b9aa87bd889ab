"""How much of the game is luck?"""

from __future__ import annotations

import dataclasses

import pandas as pd

from sim.analysis.compare.luck import skill_and_luck
from sim.report.study import words
from sim.report.study.content import Chart, Finding, Section, Table
from sim.report.study.field import Field
from sim.text import count

_BUDGET = 300_000


def study(field: Field, rivals: tuple[str, str]) -> Section:
    """The better of the two meets the other, and then the baseline, which is further from it."""
    better = rivals[0]
    opponents = [label for label in dict.fromkeys([rivals[1], field.game.baseline]) if label != better]
    n_games = max(field.size(_BUDGET, [[better, label] for label in opponents]), 4)
    findings: list[Finding] = []
    shares, lengths = {}, {}
    for other in opponents:
        pair, options = field.lineup([better, other]).values(), field.options_for("luck").keywords()
        result = skill_and_luck(*pair, n_games=n_games, n_matches=0, **options)
        field.n_played += 2 * n_games
        names = dict(zip(result.labels, (better, other), strict=True))
        shares[other], lengths[other] = result.table, result.needed.replace({"leader": names})
        deal, draws, _ = result.table["net_points_share"]
        leader, length = (lengths[other][name]["net points"] for name in ("leader", "length"))
        share = words.amount(deal + draws)
        text = f"Between {better} and {other}, luck explains {share} of the swings in a game's points"
        if pd.isna(deal):
            text = f"Between {better} and {other}, nobody scored"
        elif pd.notna(leader):
            text += f", and {leader} needs {count(int(length))} to be ahead nineteen times in twenty"
        chart = Chart(f"luck-{len(findings) + 1}", dataclasses.replace(result, labels=(better, other)).plot)
        findings.append(Finding(f"{text}.", chart))
    return Section(
        "luck",
        f"How much of {field.game.title} is luck?",
        findings,
        f"Each pair played {count(n_games)} twice, from the same hands but with the stock in another order. "
        "That splits the variance of the result into the deal, the draws and the gap in skill. Luck is the "
        "first two, so its share depends on who plays: between equals it is everything.",
        [
            Table(name, pd.concat(tables, names=["opponent"]))
            for name, tables in (("luck", shares), ("luck-lengths", lengths))
        ],
    )
