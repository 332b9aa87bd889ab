"""The questions about the strategies: who wins games, who wins matches, how they differ, and luck."""

import dataclasses
import itertools
import math
import random
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Unpack

import pandas as pd
from matplotlib.axes import Axes

from sim.analysis.compare.luck import skill_and_luck
from sim.analysis.compare.tournaments import Standing
from sim.analysis.habits import EARLY_TURNS, Habits
from sim.analysis.metrics import Measures, mean_race
from sim.analysis.result import Look, listed
from sim.analysis.stats.claims import leaders, stands_out
from sim.analysis.stats.intervals import Estimate, Sums
from sim.report.charts.accessor import ranked
from sim.report.charts.canvas import Canvas
from sim.report.charts.marks import as_number, paired_bars
from sim.report.study import words
from sim.report.study.content import Chart, Finding, Section, Table, bar_chart, line_chart
from sim.report.study.field import Field
from sim.rules.spec import GameSpec
from sim.runs.run import Run
from sim.text import count

# What each question may cost, in games of compiled heuristics. The round robin's is by table size.
_ROUND_ROBIN_BUDGETS = {2: 900_000, 4: 600_000, 6: 600_000}
_HABITS_BUDGET, _LUCK_BUDGET = 200_000, 300_000
_MOST_LINEUPS = 35
_EVEN_FIELD = (
    "Every strategy had as many seats as any other, and its figures are those of one seat. They hold against "
    "this field: other opponents could change the order."
)
#: What the leaders of a measure do.
_CLAIMS = {"win_rate": "win{s} most games", "net_points": "net{s} most points"}
# Every decision of the games that show the habits is held in memory.
_MOST_RECORDED = 20_000
# A turn with fewer decisions than this is left out of the charts by turn.
_FEWEST = 30
# Losses that are cheaper by this share say more than any one habit, and so open the answer.
_TELLING = 0.25
#: For each measure by turn, what a strategy does that has more of it, and one that has less.
_VERBS = {
    "holding_rate": ("holds back more often", "holds back less often"),
    "held_points": ("holds more points", "holds fewer points"),
}


def round_robin(field: Field, advance: Callable[[int], object]) -> tuple[list[Standing], str]:
    """The standing at each table size, and how they were played. Each line-up has deals of its own."""
    results, method = [], []
    for n in field.table_sizes:
        tables = lineups(field, n)
        n_games = field.size(_ROUND_ROBIN_BUDGETS[n], tables)
        results.append(standing := Standing(n, detailed=n == 2))
        for number, lineup in enumerate(tables):
            standing.add(lineup, field.measure(lineup, n_games, "standings", n, number))
        played = f"{count(len(tables), 'line-up')} played {count(standing.n_games)} in all"
        method.append(f"With {words.players(n)}, {played}.")
        advance(1)
    method[0] = f"Every pair of strategies played {count(results[0].n_games // len(lineups(field, 2)))}."
    return results, " ".join([*method, _EVEN_FIELD])


def lineups(field: Field, n_players: int) -> list[tuple[str, ...]]:
    """Line-ups that give every strategy as many seats: all combinations, or a sample if too many."""
    labels, n = list(field.strategies), len(field.strategies)
    most = n if field.slow() else max(_MOST_LINEUPS, n)
    if n_players == 2 or 0 < math.comb(n, n_players) <= most:
        return list(itertools.combinations(labels, n_players))
    shuffler = random.Random(field.options_for("tables", n_players).seed)
    circles = [shuffler.sample(range(n), n) for _ in range(most // n if n > n_players else 1)]
    tables = [
        sorted(circle[(start + seat) % n] for seat in range(n_players))
        for circle in circles
        for start in range(n)
    ]
    return [tuple(labels[i] for i in table) for table in (tables[:1] if n_players % n == 0 else tables)]


def standings(results: Sequence[Standing], game: GameSpec, method: str) -> Section:
    """Who wins most? The first of `results` gets the detail, and the others a sentence for each measure."""
    main, *larger = results
    table, whole = main.table(), pd.concat([result.table() for result in results]).reset_index()
    best = {name: leaders(main.sums[name]) for name in sorted(_CLAIMS, key=lambda name: name != game.aim)}

    def finding(name: str, more: str) -> Finding:
        text, file = who(main, name), "win-rates" if name == "win_rate" else "net-points"
        if len(best[name]) < len(table):
            unit, sign = ("", "") if name == "win_rate" else ("a game", "+")
            figure = words.amount(main.sums[name][best[name][0]].estimate(), unit, sign)
            text += f", {'up to ' * (len(best[name]) > 1)}{figure}"
        draw = partial(ranked, table, name, main.n_games, main.n_players)
        return Finding(f"With {words.players(main.n_players)}, {text}{more}".rstrip(), Chart(file, draw))

    (first, ahead), (second, also) = best.items()
    other = who(main, second).removeprefix(f"{ahead[0]} " if ahead[:1] == ahead == also else "")
    net = (
        "its leads over each other player, added up" if game.all_score else "what it scores less what it pays"
    )
    findings = [
        finding(first, f", {'and' if {*ahead} & {*also} else 'but'} {other}."),
        finding(second, f". A player's net points are {net}. {_head_to_head(main, best['net_points'][0])}"),
    ]
    for name, file, y, even in (
        ("win_rate", "wins", ("win_ratio", "Wins, times an even share"), 1),
        ("net_points", "net-points", ("net_points", "Net points a game"), 0),
    ):
        sizes: dict[str, list[int]] = {}
        for result in larger:
            sizes.setdefault(who(result, name), []).append(result.n_players)
        if sizes:
            title = f"{file.replace('-', ' ').capitalize()} by table size"
            chart = line_chart(f"{file}-by-table-size", whole, title, y, ("n_players", "Players"), even=even)
            text = " ".join(f"With {words.players(*counts)}, {claim}." for claim, counts in sizes.items())
            findings.append(Finding(text, chart))
    columns = {"win_rate": "Games won", "net_points": "Net points a game", "winner_points": "Points a win"}
    caption = f"The standings with {words.players(main.n_players)}"
    tables = [Table("wins", table, caption, columns), Table("standings", whole)]
    if len(main.meetings) > 2:
        tables.append(Table("head-to-head", pd.DataFrame(main.meetings)))
    return Section("standings", "Which strategy wins most, and which scores most?", findings, method, tables)


def who(result: Standing, name: str) -> str:
    """Such as "expert wins most games". Leaders that cannot be told apart are all named."""
    best, claim = leaders(result.sums[name]), _CLAIMS[name]
    if len(best) == len(result.sums[name]):
        return f"no strategy clearly {claim.format(s='s')}"
    if len(best) == 1:
        return f"{best[0]} {claim.format(s='s')}"
    return f"{listed(best)} jointly {claim.format(s='')}"


def _head_to_head(result: Standing, label: str) -> str:
    """A round robin can be won by routing the weak, so this says whom the leader really beats."""
    rows = [row for row in result.meetings if row["strategy"] == label]
    if len(rows) < 2:
        return ""
    opponents: dict[int, list[str]] = {1: [], -1: [], 0: []}
    for row in rows:
        opponents[Estimate.read(row, "net_points").sign].append(row["opponent"])
    if len(opponents[1]) == len(rows):
        return f"Head to head, {label} outscores each of the others."
    verbs = {1: "outscores", -1: "is outscored by", 0: "is too close to call against"}
    clauses = [f"{verbs[sign]} {listed(names)}" for sign, names in opponents.items() if names]
    return f"Head to head, {label} {'; it '.join(clauses)}."


def match_play(field: Field, rivals: tuple[str, str]) -> Section:
    return matches(field.duel(rivals, rivals, field.game.target))


def matches(run: Run) -> Section:
    """Do the games that a strategy wins add up to matches?"""
    summary, measures, race = run.summary(), Measures(run), mean_race(run)
    n_matches = count(int(summary["n_matches"].iloc[0]), "match")
    target, games = getattr(run.match_rules, "target", None), getattr(run.match_rules, "games", None)
    ends = [f"to {count(target, 'point')}"] if target else []
    ends += [f"of {'at most ' if target else ''}{count(games)}"] if games else []

    best, *level = leaders(measures.by_strategy("match_win_rate"))
    others, own = [label for label in run.labels if label != best], summary.to_dict("index")[best]
    of_matches, of_games = words.amount(Estimate.read(own, "match_win_rate")), words.amount(own["win_rate"])
    link = "and" if best in leaders(measures.by_strategy("win_rate")) else "though only"
    against = f"Against {others[0]}" if len(others) == 1 else f"At a table of {words.NUMBERS[run.n_players]}"
    answer = f"{against}, {best} wins {of_matches} of the matches, {link} {of_games} of the games in them."
    if level:
        answer = f"These matches do not settle whether {' or '.join([best, *level])} wins most of them."
    length = int(race["games"].max())
    last = race[race["games"] == length].set_index("strategy")["score"]
    chaser, behind = last[others].idxmax(), words.amount(last[others].max(), "points", brief=True)
    scores = (
        f"A match goes to the most points, however few games they came from. After {count(length)}, {best} "
        f"has {words.amount(last[best], 'points')} on average, and {chaser} {behind}."
    )
    chart = Chart("score-race", partial(run.plot.score_race, title=f"Score race ({count(run.n_games)})"))
    columns = {"match_win_rate": "Matches won", "win_rate": "Games won", "points": "Points a game"}
    return Section(
        "matches",
        f"Who wins a match {' '.join(ends)}?",
        [Finding(answer, Chart("match-win-rates", run.plot.match_win_rates)), Finding(scores, chart)],
        f"{n_matches}, {count(run.n_games)} in all.",
        [Table("matches", summary, "The matches and their games", columns), Table("score-race", race)],
    )


def habits(field: Field, rivals: tuple[str, str]) -> Section:
    """What does the better of two strategies do that the other does not?"""
    better, other = rivals
    n_games = min(field.size(_HABITS_BUDGET, [[label, other] for label in rivals]), _MOST_RECORDED)
    rates, holding, points, losses = {}, {}, {}, {}
    for label in rivals:
        run = field.run([label, other], n_games, field.options_for("habits"), record=True)
        own, result = Habits(run, label), Measures(run)
        rates[label], holding[label], points[label] = own.rates, own.holding, own.points
        paid, lost = (result.by_strategy(name)[run.labels[1]] for name in ("points", "win_rate"))
        losses[label] = dataclasses.replace(paid, sizes=lost.totals)
    all_rates = _table(rates, "habit", "rate", 0)
    paying = pd.DataFrame(
        [losses[label].estimate().columns("paid") for label in rivals], pd.Index(rivals, name="strategy")
    )

    def draw(ax: Axes, **look: Unpack[Look]) -> Axes:
        canvas, rows = Canvas(ax, look, grid="x"), all_rates.set_index("habit")
        series = {label: (rows[rows["strategy"] == label], "rate") for label in rivals}
        paired_bars(canvas, series, canvas.palette.strategies(rivals))
        return canvas.finish("Habits", x="Share of its chances")

    findings, by_turn = [Finding(widest_gap(rates), Chart("habits", draw))], []
    for sums, column, title, unit in (
        (holding, "holding_rate", "Holding back", "Share of its chances"),
        (points, "held_points", "Points in hand", "Mean points, melds included"),
    ):
        by_turn.append(table := _table(sums, "turn", column, _FEWEST))
        if len(table):
            file = f"habits-{column.replace('_', '-')}"
            chart = line_chart(file, table, title, (column, unit), ("turn", "Its own turn"))
            findings.append(Finding(_by_turn(sums, _VERBS[column]), chart))
    if (gap := losses[better].minus(losses[other])).sign and not field.game.all_score:
        mine, theirs = (words.amount(losses[label].estimate(), "points") for label in rivals)
        how = "cheaply" if gap.sign < 0 else "dearly"
        chart = bar_chart("habits-losses", paying, "paid", "What a loss costs", "Mean points paid", as_number)
        findings.append(
            Finding(f"{better} loses more {how}: a loss costs it {mine}, and costs {other} {theirs}.", chart)
        )
        if gap.value < -_TELLING * losses[other].value:
            findings = [*findings[:0:-1], findings[0]]
    holds, held = by_turn
    return Section(
        "habits",
        f"What does {better} do that {other} does not?",
        findings,
        f"Each played {count(n_games)} against {other}, from the same seed, and run.decisions listed its "
        f"choices. Its first {EARLY_TURNS} turns count as early. A habit's rate depends on the positions "
        "that the strategy gets into. It shows how the two differ, and not which difference makes the "
        "better player.",
        [
            Table("habits", all_rates),
            Table("habits-by-turn", holds.merge(held, how="outer") if len(holds) else held),
            *[Table("losses", paying)] * (not field.game.all_score),
        ],
    )


def widest_gap(rates: Mapping[str, Mapping[str, Sums]]) -> str:
    """The habit in which the first of two strategies differs most from the second."""
    (better, own), (other, others) = rates.items()
    gaps = {habit: own[habit].minus(others[habit]) for habit in own}
    clear = [habit for habit, gap in gaps.items() if stands_out(gap)]
    if not clear:
        return "These games show no clear difference in their habits."
    habit = max(clear, key=lambda name: abs(gaps[name].value))
    mine, theirs = (words.amount(sums[habit].estimate()) for sums in (own, others))
    return f"The widest gap in habits: {better} {habit} at {mine} of its chances, and {other} at {theirs}."


def _by_turn(sums: Mapping[str, Mapping[int, Sums]], verbs: tuple[str, str]) -> str:
    (better, own), (other, others) = sums.items()
    signs = {
        turn: own[turn].minus(others[turn]).sign
        for turn in own
        if min(own[turn].n, others[turn].n) >= _FEWEST
    }
    claims = [
        f"{verb} in turn{'s' * (len(turns) > 1)} {words.spans(turns, own)}"
        for verb, sign in zip(verbs, (1, -1), strict=True)
        if (turns := [turn for turn in signs if signs[turn] == sign])
    ]
    if not claims:
        return f"In no turn is it clear that {better} {verbs[0]} than {other}, or the reverse."
    return f"Compared with {other}, {better} {', and '.join(claims)}."


def _table(sums: Mapping[str, Mapping], key: str, name: str, fewest: int) -> pd.DataFrame:
    rows = [
        (label, value, *one.estimate())
        for label in sums
        for value, one in sums[label].items()
        if one.n >= fewest
    ]
    return pd.DataFrame(rows, columns=["strategy", key, name, f"{name}_low", f"{name}_high"])


def luck(field: Field, rivals: tuple[str, str]) -> Section:
    """How much is luck? The better of the two meets the other, then the baseline, for a wider gap."""
    better = rivals[0]
    opponents = [label for label in dict.fromkeys([rivals[1], field.game.baseline]) if label != better]
    n_games = max(field.size(_LUCK_BUDGET, [[better, label] for label in opponents]), 4)
    findings: list[Finding] = []
    shares, lengths = {}, {}
    for other in opponents:
        pair, options = map(field.strategy, (better, other)), field.options_for("luck").keywords()
        result = skill_and_luck(*pair, n_games=n_games, n_matches=0, **options)
        field.n_played += 2 * n_games
        names = dict(zip(result.labels, (better, other), strict=True))
        shares[other], lengths[other] = result.table, result.needed.replace({"leader": names})
        deal, draws, skill = (Estimate.read(row, "net_points_share") for _, row in result.table.iterrows())
        text = (
            f"the draws explain {words.amount(draws)} of the swings in a game's points and the deal "
            f"{words.amount(deal.value)}, which leaves {words.amount(skill.value)} to the gap in skill"
        )
        text = "nobody scored" if math.isnan(deal.value) else text
        chart = Chart(f"luck-{len(findings) + 1}", dataclasses.replace(result, labels=(better, other)).plot)
        findings.append(Finding(f"Between {better} and {other}, {text}.", chart))
    needed = pd.concat(lengths, names=["opponent"])
    if len(clear := needed.query("measure == 'net points'").droplevel("measure").dropna(subset="leader")):
        needs = [
            f"{leader} needs {count(int(length))} against {other if leader == better else better}"
            for other, leader, length, *_ in clear.itertuples()
        ]
        needs[1:] = [need.removeprefix(f"{clear['leader'].iloc[0]} needs ") for need in needs[1:]]
        bars = clear.rename(lambda other: f"{better} and {other}")
        chart = bar_chart(
            "luck-lengths", bars, "length", "How long skill takes to show", "Games", "{:,.0f}".format
        )
        findings.append(Finding(f"To be ahead on points nineteen times in twenty, {listed(needs)}.", chart))
    return Section(
        "luck",
        f"How much of {field.game.title} is luck?",
        findings,
        f"Each pair played {count(n_games)} twice, from the same hands but with the stock in another order. "
        "That splits the variance of the result into the deal, the draws and the gap in skill. Luck is the "
        "first two, so its share depends on who plays: between equals it is everything.",
        [Table("luck", pd.concat(shares, names=["opponent"])), Table("luck-lengths", needed)],
    )
