"""Measures the built-ins' strength on seeds that tuning never saw, and prints Markdown tables.

python tests/benchmarks/strength.py [heuristics] [tables] [rules] [search] [speed] [--jobs N]
"""

import argparse
import time

import sim
from sim.game.rules import PRESETS

SEED = 2026
HEURISTICS = ["expert", "hoarder", "counter", "greedy", "defensive", "high-card", "random"]
N_GAMES = 240_000


def cells(row):
    wins = [f"{100 * row[f'win_rate{end}']:.1f}" for end in ("", "_low", "_high")]
    points = [f"{row[f'net_points{end}']:+.1f}" for end in ("", "_low", "_high")]
    return ["{}% ({} to {})".format(*wins), "{} ({} to {})".format(*points)]


def show(heading, rows):
    for row in [heading, ["---"] + ["--:"] * (len(heading) - 1)]:
        print("|", " | ".join(row), "|")
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)
    print()


def summary(lineup, jobs, n_games=N_GAMES, rules=None):
    return sim.simulate(lineup, n_games, seed=SEED, rules=rules, n_jobs=jobs, record=False).summary()


def heuristics(jobs):
    """Each heuristic against greedy and against expert, with two players."""
    for rival in ("greedy", "expert"):
        names = [name for name in HEURISTICS if name != rival]
        show(
            [f"against `{rival}`", "wins", "net points"],
            ([f"`{name}`", *cells(summary([name, rival], jobs).loc[name])] for name in names),
        )


def tables(jobs):
    """Four and six players: each heuristic among greedy players, then the best at one table."""
    heading = [f"{n}: {metric}" for n in (4, 6) for metric in ("wins", "net points")]

    def among_greedy(name, n_players):
        lineup = {"tested": name} | {f"greedy {seat}": "greedy" for seat in range(1, n_players)}
        return cells(summary(lineup, jobs).loc["tested"])

    names = [name for name in HEURISTICS if name != "greedy"]
    show(["among `greedy`", *heading], ([f"`{x}`", *among_greedy(x, 4), *among_greedy(x, 6)] for x in names))
    four, six = (summary(HEURISTICS[:n_players], jobs) for n_players in (4, 6))
    show(
        ["at one table", *heading],
        (
            [f"`{name}`", *(cells(four.loc[name]) if name in four.index else ["", ""]), *cells(six.loc[name])]
            for name in HEURISTICS[:6]
        ),
    )


def rules(jobs):
    """Expert against greedy under each preset."""
    show(
        ["preset", "wins", "net points"],
        ([f"`{x}`", *cells(summary(["expert", "greedy"], jobs, 40_000, x).loc["expert"])] for x in PRESETS),
    )


def search(jobs):
    """Search at its default budget."""
    fields = [(["expert"], 8000), (["greedy"], 4000), (["expert"] * 3, 4000)]
    show(
        ["`search` against", "games", "wins", "net points"],
        (
            [
                f"{len(field)} `{field[0]}`",
                f"{n:,}",
                *cells(summary(["search", *field], jobs, n).loc["search"]),
            ]
            for field, n in fields
        ),
    )


def speed(jobs):
    """Games and turns for each second of processor time, on one core."""

    def measure(lineup, n_games):
        sim.simulate(lineup, 2, seed=SEED, n_jobs=1, record=False)
        start = time.process_time()
        run = sim.simulate(lineup, n_games, seed=SEED, n_jobs=1, record=False, duplicate=False)
        seconds = time.process_time() - start
        return [", ".join(lineup), f"{n_games / seconds:,.0f}", f"{run.games.turns.sum() / seconds:,.0f}"]

    lineups = [
        (["search", *field], 300) for field in (["greedy"], ["expert"], ["expert"] * 3, ["expert"] * 5)
    ]
    show(["line-up", "games/s", "turns/s"], (measure(*lineup) for lineup in lineups))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (heuristics, tables, rules, search, speed)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    for name in arguments.parts or parts:
        parts[name](arguments.jobs)
