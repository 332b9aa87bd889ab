"""Measures the built-ins' strength on seeds that tuning never saw, and prints Markdown tables.

python tests/benchmarks/strength.py [PART ...] [--jobs N]
"""

import argparse
import time
from pathlib import Path

import sim
from sim.games.basic import GAME as BASIC
from strategies import Master

SEED = 2026
HEURISTICS = ["expert", "hoarder", "counter", "greedy", "defensive", "high-card", "random"]
N_GAMES = 240_000
FIRST_MASTER = Path(__file__).parents[1] / "data" / "first-master"


def percent(row, column):
    return "{}% ({} to {})".format(*(f"{100 * row[column + end]:.1f}" for end in ("", "_low", "_high")))


def cells(row):
    points = [f"{row[f'net_points{end}']:+.1f}" for end in ("", "_low", "_high")]
    return [percent(row, "win_rate"), "{} ({} to {})".format(*points)]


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
        (
            [f"`{x}`", *cells(summary(["expert", "greedy"], jobs, 40_000, x).loc["expert"])]
            for x in BASIC.presets
        ),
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


def show_master(fields, jobs):
    """Each field is the opponents, the rules, and how many games and matches to play."""

    def row(field, rules, n_games, n_matches):
        lineup = ["master", *field]
        matches = sim.play_matches(lineup, n_matches, seed=SEED, rules=rules, n_jobs=jobs, record=False)
        return [
            f"{len(field)} `{getattr(field[0], 'name', field[0])}`".removeprefix("1 ")
            + (f", `{rules}`" if rules else ""),
            percent(matches.summary().loc["master"], "match_win_rate"),
            *cells(summary(lineup, jobs, n_games, rules).loc["master"]),
            f"{n_matches:,}; {n_games:,}",
        ]

    heading = ["`master` against", "matches won", "games won", "net points", "matches; games"]
    show(heading, (row(*field) for field in fields))


def master(jobs):
    """Master against the heuristics of both games."""
    fields = [(["expert"], None, 100_000, 4000)]
    fields += [([name], None, 20_000, 4000) for name in HEURISTICS[1:-1]]
    fields += [(["expert"] * n, None, 48_000, 4800) for n in (2, 3, 5)]
    fields += [([name], "gin", 20_000, 4000) for name in ("gin-baseline", "gin-expert", "gin-seeker")]
    show_master(fields, jobs)


def other_games(jobs):
    """The experts and master in Rummy 500, by matches, and in Indian Rummy, by net points."""

    def pairs(expert):
        return [[expert, "greedy"], ["master", "greedy"], ["master", expert], ["master", *[expert] * 3]]

    def names(lineup):
        return [f"`{lineup[0]}`", f"{len(lineup) - 1} `{lineup[1]}`".removeprefix("1 ")]

    def in_500(lineup):
        run = sim.play_matches(lineup, 4000, seed=SEED, rules="500", n_jobs=jobs, record=False)
        own = run.summary().loc[lineup[0]]
        return [*names(lineup), percent(own, "match_win_rate"), *cells(own)]

    def in_indian(lineup):
        return [*names(lineup), *cells(summary(lineup, jobs, 80_000 // len(lineup), "indian").loc[lineup[0]])]

    heading = ["against", "matches won", "games won", "net points"]
    show(["Rummy 500", *heading], map(in_500, pairs("five-hundred-expert")))
    show(["Indian Rummy", heading[0], *heading[2:]], map(in_indian, pairs("indian-expert")))


def master_first(jobs):
    """Master against the master of release 1."""
    two, many, gin = (FIRST_MASTER / f"{name}.npz" for name in ("two", "many", "gin"))
    fields = [([two], None, 40_000, 20_000), ([gin], "gin", 40_000, 20_000)]
    show_master([*fields, *(([many] * n, None, 12_000, 6000) for n in range(2, 6))], jobs)


def hiding(**shown):
    """A master whose View has these values in place of the true ones."""

    class Screen:
        def __init__(self, view):
            self.view = view

    def passed_on(name):
        return property(lambda screen: getattr(screen.view, name))

    for name in vars(sim.View):
        if not name.startswith("_"):
            setattr(Screen, name, shown[name] if name in shown else passed_on(name))

    class Hidden(Master):
        def best(self, view, choices):
            return super().best(Screen(view), choices)

    return Hidden()


def master_hidden(jobs):
    """The matches that master wins against itself when something is hidden from it."""
    hidden = {
        "the scores": {"scores": (0, 0)},
        "the target": {"target": None},
        "the history": {"history": ()},
    }

    def won(shown, rules):
        lineup = {"hidden": hiding(**shown), "master": "master"}
        run = sim.play_matches(lineup, 8000, seed=SEED, rules=rules, n_jobs=jobs, record=False)
        return percent(run.summary().loc["hidden"], "match_win_rate")

    rows = ([name, won(shown, "basic"), won(shown, "gin")] for name, shown in hidden.items())
    show(["hidden", "Basic Rummy", "Gin"], rows)


def master_search(jobs):
    show_master([(["search"], None, 2000, 500)], jobs)


def master_rules(jobs):
    """Master under rules that it was not trained for."""
    fields = [(["expert"], name, 10_000, 2000) for name in BASIC.presets if name != "basic"]
    show_master([*fields, (["gin-baseline"], "oklahoma", 10_000, 2000)], jobs)


def learning(jobs):
    """What `learn` gains from nothing with its defaults, and the processor time that it takes."""

    def row(rival, rules):
        start = time.process_time()
        result = sim.learn(rival, seed=SEED, rules=rules, n_jobs=jobs)
        seconds = time.process_time() - start
        own = result.test.run.summary().loc["learned"]
        return [f"`{rival}`, `{rules}`", percent(own, "match_win_rate"), *cells(own), f"{seconds:.0f}"]

    rivals = [("expert", "basic"), ("master", "basic"), ("master", "gin")]
    show(
        ["`learn` against", "matches won", "games won", "net points", "seconds"],
        (row(*rival) for rival in rivals),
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
    parts = {part.__name__: part for part in (heuristics, tables, rules, other_games, search, speed)}
    parts |= {
        part.__name__: part
        for part in (master, master_first, master_hidden, master_search, master_rules, learning)
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    for name in arguments.parts or parts:
        parts[name](arguments.jobs)
