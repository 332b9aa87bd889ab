"""Measures the strength of the built-in players, and writes docs/results.md.

    python -m tests.benchmarks.strength [PART ...] [--jobs N]

Each part writes one section of the page, and leaves the others as they are.
"""

import argparse
import inspect
import re
import textwrap
import time
from pathlib import Path

import sim
from sim.games.basic import GAME as BASIC
from strategies import Master

PAGE = Path(__file__).parents[2] / "docs" / "results.md"
FIRST_MASTER = Path(__file__).parents[1] / "data" / "first-master"
SEED = 2026
N_MATCHES, N_GAMES = 4800, 24_000
COLUMNS = ["matches won", "games won", "net points"]
#: What every run is given. The figures do not depend on the number of cores.
OPTIONS = {"seed": SEED, "n_jobs": -1, "progress": False}

INTRODUCTION = [
    "# Results",
    "How strong each [built-in player](strategies.md) is. `python -m tests.benchmarks.strength` writes this "
    "page, in about twelve minutes of processor time.",
    f"Unless a section says otherwise, a row is {N_MATCHES:,} matches to 100, for *matches won*, and "
    f"{N_GAMES:,} single games, for the other columns. *Games won* is a share of all games, stalemates "
    "included. *Net points* are the points scored less those paid, in a mean game. Brackets hold "
    f"[95% intervals](methods.md). The deals are duplicated, under seed {SEED}, which no tuning or training "
    "used. † marks an opponent that `master` never met in training.",
]


class RandomTies(sim.Strategy):
    """`gin-baseline`, but of the discards that leave the least deadwood it picks one by chance."""

    def discard(self, view):
        least = view.deadwood(view.hand - view.best_discard)
        return view.rng.choice(
            [card for card in view.discardable if view.deadwood(view.hand - card) == least]
        )


def percent(row, column):
    return "{}% ({} to {})".format(*(f"{100 * row[column + end]:.1f}" for end in ("", "_low", "_high")))


def points(row):
    return "{} ({} to {})".format(*(f"{row[f'net_points{end}']:+z.1f}" for end in ("", "_low", "_high")))


def table(labels, columns, rows):
    """A Markdown table, whose columns of figures are set to the right."""
    lines = [[*labels, *columns], ["---"] * len(labels) + ["--:"] * len(columns), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def in_matches(lineup, rules=None, n_matches=N_MATCHES):
    return sim.play_matches(lineup, n_matches, rules=rules, record=False, **OPTIONS).summary().iloc[0]


def in_games(lineup, rules=None, n_games=N_GAMES):
    return sim.simulate(lineup, n_games, rules=rules, record=False, **OPTIONS).summary().iloc[0]


def figures(lineup, rules=None, n_matches=N_MATCHES, n_games=N_GAMES):
    """The cells of `COLUMNS` for the first player. With no matches, the first is left out."""
    games = in_games(lineup, rules, n_games)
    matches = [percent(in_matches(lineup, rules, n_matches), "match_win_rate")] if n_matches else []
    return [*matches, percent(games, "win_rate"), points(games)]


def row(player, rival, n_rivals=1, *, note="", **how):
    name = "`master` of 1.0.0" if isinstance(rival, Path) else f"`{rival}`"
    against = f"{n_rivals} {name}" if n_rivals > 1 else name
    return [f"`{player}`", f"{against} {note}".strip(), *figures([player, *[rival] * n_rivals], **how)]


def meetings(rows, columns=COLUMNS):
    return table(["player", "against"], columns, rows)


def basic():
    """Basic Rummy, two players"""
    heuristics = ["expert", "hoarder", "counter", "defensive", "high-card", "random"]
    rows = [row(name, "greedy") for name in ["master", *heuristics]]
    rows += [row("master", "expert", n_games=100_000), row("hoarder", "expert"), row("master", "hoarder")]
    rows += [row("master", name, note="†") for name in ("counter", "defensive")]
    rows += [row("master", FIRST_MASTER / "two.npz")]
    within = percent(in_matches(["master", "expert"]), "win_rate")
    return [
        meetings(rows),
        "The row of `master` against `expert` has 100,000 single games. Within their matches, `master` wins "
        f"only {within} of the games: it gives up wins to keep its losses cheap.",
    ]


def search():
    """Search"""
    few = {"n_matches": 500, "n_games": 2000}
    return [
        "`search` is slow, so these rows have 500 matches and 2,000 games.",
        meetings([row("search", "expert", **few), row("master", "search", note="†", **few)]),
    ]


def tables():
    """Three to six players"""
    rows = [row("expert", "greedy", n) for n in (3, 5)] + [row("master", "expert", n) for n in (2, 3, 5)]
    rows += [row("master", FIRST_MASTER / "many.npz", 3, n_games=12_000)]
    return [
        "An even share is 33.3% against two opponents, 25% against three and 16.7% against five. "
        "The last row has 12,000 games.",
        meetings(rows),
    ]


def rules():
    """House rules"""

    def won(lineup, preset):
        return percent(in_matches(lineup, preset, 2000), "match_win_rate")

    rows = [
        [f"`{preset}`", won(["expert", "greedy"], preset), won(["master", "expert"], preset)]
        for preset in BASIC.presets
        if preset != "basic"
    ]
    return [
        "Matches won, of 2,000, under [presets](rules.md#presets) that no player was tuned or trained for.",
        table(["preset"], ["`expert` against `greedy`", "`master` against `expert`"], rows),
    ]


def gin():
    """Gin"""
    rows = [row(name, "gin-baseline", rules="gin") for name in ("master", "gin-expert", "gin-seeker")]
    rows += [row("master", "gin-baseline", note="in Oklahoma", rules="oklahoma")]
    rows += [row("master", "gin-expert", rules="gin"), row("master", "gin-seeker", note="†", rules="gin")]
    rows += [row("master", FIRST_MASTER / "gin.npz", rules="gin")]
    rows += [["`gin-baseline`", "itself, with random ties", *figures(["gin-baseline", RandomTies], "gin")]]
    return [
        meetings(rows),
        "`gin-baseline` is [not quite the EAAI 2021 challenge's player](strategies.md#gin-baseline), so "
        "these figures cannot be set beside published ones. The last row shows what it gains by shedding the "
        "highest of equal discards.",
    ]


def _against_expert(expert, **how):
    pairs = [(expert, "greedy"), ("master", "greedy"), ("master", expert), ("master", expert, 3)]
    return [row(*pair, **how) for pair in pairs]


def rummy500():
    """Rummy 500"""
    rows = _against_expert("five-hundred-expert", rules="500", n_matches=2000, n_games=8000)
    return ["2,000 matches to 500, and 8,000 single games.", meetings(rows)]


def indian():
    """Indian Rummy"""
    rows = _against_expert("indian-expert", rules="indian", n_matches=0)
    return ["It is played for a stake on each point, so there are no matches.", meetings(rows, COLUMNS[1:])]


def hiding(**shown):
    """A master whose View has these values in place of the true ones."""

    class Screen:
        def __init__(self, view):
            self.view = view

    def passed_on(name):
        return property(lambda screen: getattr(screen.view, name))

    for name in vars(sim.View):
        if not name.startswith("__"):
            setattr(Screen, name, shown[name] if name in shown else passed_on(name))

    class Hidden(Master):
        def best(self, view, choices):
            return super().best(Screen(view), choices)

    return Hidden()


def hidden():
    """What master gains from what it sees"""

    def won(shown, rules):
        return percent(in_matches({"hidden": hiding(**shown), "master": "master"}, rules), "match_win_rate")

    parts = {"the scores": {"scores": (0, 0)}, "the order of the moves": {"history": ()}}
    rows = [[name, won(shown, "basic"), won(shown, "gin")] for name, shown in parts.items()]
    return [
        "The matches that it wins against itself when something is hidden from it.",
        table(["hidden"], ["Basic Rummy", "Gin"], rows),
    ]


def learning():
    """A newly trained player"""

    def won(rival, rules):
        own = sim.learn(rival, rules=rules, **OPTIONS).test.run.summary().loc["learned"]
        return [f"`{rival}`", f"`{rules}`", percent(own, "match_win_rate")]

    rows = [won("expert", "basic"), won("master", "basic"), won("master", "gin")]
    return [
        "[`sim.learn`](learning.md) with its defaults, in its own test on fresh deals. Another processor "
        "may round the training differently, and so give slightly other figures.",
        table(["trained against", "rules"], ["matches won"], rows),
    ]


PARTS = {
    part.__name__: part for part in (basic, search, tables, rules, gin, rummy500, indian, hidden, learning)
}


def heading(part):
    """A part's docstring is its heading, and it returns the paragraphs and tables below that."""
    return f"## {inspect.getdoc(part)}"


def markdown(blocks):
    wrapped = (one if one[0] == "|" else textwrap.fill(one, 120, break_on_hyphens=False) for one in blocks)
    return "\n\n".join(wrapped) + "\n"


def write(part, page=PAGE):
    fresh = markdown([heading(part), *part()])
    old = re.split(r"\n(?=## )", page.read_text(encoding="utf-8"))[1:] if page.exists() else []
    sections = {text.splitlines()[0]: text for text in [*old, fresh]}
    kept = [sections[line] for line in map(heading, PARTS.values()) if line in sections]
    page.write_text("\n".join([markdown(INTRODUCTION), *kept]), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    OPTIONS["n_jobs"] = arguments.jobs
    for name in arguments.parts or PARTS:
        began = time.process_time()
        write(PARTS[name])
        print(f"{name}: {time.process_time() - began:.0f} s of processor time", flush=True)
