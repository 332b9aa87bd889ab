"""Follows the default advice of `review` and `tune`, and measures it again in matches on other deals.

    python -m tests.benchmarks.review [names of CASES] [rounds] [patience] [equity]

The review's printed class is what is measured, as a user would paste it.
"""

import sys
import time

import numpy as np

import sim
import strategies
from sim.analysis.equity import by_strategy, equity_of
from sim.loading.names import resolve
from sim.runs.plan import Options
from tests.benchmarks.speed import KeepPairs


class Kitchen(sim.Strategy):
    """Takes low cards that pair, and counts its outs."""

    low: int = 3
    hope: float = 2.0

    def take_discard(self, view):
        top = view.top_discard
        return view.fits(top) or (top.rank <= self.low and bool(view.partners(top) & view.unmatched()))

    def discard(self, view):
        def worth(card):
            return view.points(card) + self.hope * len(view.outs(view.unmatched() - card) & view.unseen)

        return max(view.unmatched() & view.discardable or view.discardable, key=worth)


class Holder(Kitchen):
    """Holds its melds back until an opponent is down to `near` cards, or until turn `last`."""

    near: int = 3
    last: int = 30

    def play(self, view):
        is_safe = view.turn < self.last and view.hand_sizes[view.next_seat] > self.near
        return None if is_safe and not (view.can_go_rummy or view.has_played[view.seat]) else view.best_play


class Knocker(sim.Strategy):
    most: int = 5

    def knock(self, view):
        return view.deadwood() <= self.most


#: The strategy, its table, and the space to tune.
CASES = {
    "keep-pairs": (KeepPairs, {"against": "greedy"}, {"bonus": (0, 12)}),
    "kitchen": (Kitchen, {"against": "expert"}, {"low": (0, 13), "hope": (0, 8)}),
    "holder": (Holder, {"against": "master"}, {"near": (0, 9), "last": (0, 40)}),
    "expert": (strategies.Expert, {"against": "expert"}, {"nerve": (0, 6), "caution": (0, 1)}),
    "three": (strategies.Hoarder, {"against": ["greedy", "expert"]}, {"patience": (0, 20)}),
    "gin": (Knocker, {"against": "gin-expert", "rules": "gin"}, {"most": (0, 10)}),
}
N_GAMES = 200_000


def report(name, what, stated, better, start, table, began):
    took = time.perf_counter() - began
    again = sim.compare(
        better, start, field=table["against"], rules=table.get("rules"), n_games=N_GAMES, seed=2
    )
    said, found = (
        "{:+.1f} ({:+.1f} to {:+.1f})".format(*100 * np.array(one))
        for one in (stated, (again.difference, *again.interval))
    )
    print(
        f"{name}, {what}: stated {said}, found {found}, now {again.table.a.iloc[0]:.1%}; {took:.0f} s",
        flush=True,
    )


def reviewed(name, start, table, **options):
    began = time.perf_counter()
    review = sim.review(start, seed=1, **table, **options)
    names = {start.__name__: start}
    exec(review.code, names)
    stated = review.together.loc["match_win_rate", ["gain", "gain_low", "gain_high"]]
    fixed = names.get(f"Fixed{start.__name__}", start)
    report(name, f"review ({len(review.leaks)} rules)", stated, fixed, start, table, began)
    print(*(f"    {rule}" for rule in review.leaks.rule), sep="\n")


def check(name):
    start, table, space = CASES[name]
    reviewed(name, start, table)
    began = time.perf_counter()
    tuned = sim.tune(start, space, seed=1, **table)
    report(name, "tune", (tuned.gain, *tuned.interval), tuned.best, start, table, began)


def rounds():
    reviewed("greedy", strategies.Greedy, {"against": "expert"}, rounds=4)


def patience():
    """How much of the gain from holding melds back, at the best of a grid, one review finds."""
    options = {"metric": "net_points", "seed": 1}
    for rival in "greedy", "expert":
        grid = sim.sweep(
            [Holder, rival], {"near": range(8), "last": [0, 10, 20, 40]}, n_games=20_000, **options
        )
        best = grid.table[grid.table.strategy == "Holder"].sort_values("net_points").iloc[-1]
        held = Holder(near=int(best.near), last=int(best["last"]))
        by_hand = sim.compare(held, Kitchen, field=rival, n_games=N_GAMES, **options | {"seed": 2}).difference
        found = sim.review(Kitchen, against=rival, n_mistakes=0, **options).leaks.query("decision == 'play'")
        print(f"against {rival}: by hand {by_hand:+.1f} points a game, by review {found.gain.max():+.1f}")


def equity():
    """The largest gap between predicted and real chances, among the fifths of real games' starts."""
    lineups = [["master", "expert"], ["master"] * 2, ["greedy", "expert"], [Holder, "greedy", "expert"]]
    for rules, lineup in [*(("basic", one) for one in lineups), ("gin", ["master", "gin-expert"])]:
        table = equity_of(list(map(resolve, lineup)), 100, None, Options(rules=rules))
        run = sim.play_matches(lineup, 15_000, rules=rules, seed=3, record=False)
        chances = table.chance(by_strategy(run, "score"))
        won = (run.matches.winner == run.labels[0]).to_numpy()[run.games.match]
        fifths = np.array_split(np.argsort(chances, kind="stable"), 5)
        print(
            rules,
            run.labels,
            *(f"{100 * (chances[one] - won[one]).mean():+.1f}" for one in fifths),
            flush=True,
        )


if __name__ == "__main__":
    others = {"rounds": rounds, "patience": patience, "equity": equity}
    for name in sys.argv[1:] or [*CASES, *others]:
        others[name]() if name in others else check(name)
