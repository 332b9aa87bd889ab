"""Measures how often the 95% intervals hold the truth, in the cases that docs/methods.md sums up.

python -m tests.benchmarks.coverage [summary] [games] [compare] [ratings]
"""

import sys

import numpy as np

import sim
from sim.analysis.stats.intervals import stake_of
from tests.analysis.stats import simulations

SUMMARY_DEALS = (1, 5, 15, 50, 200, 1000)
SUMMARY_CASES = {
    "2 players, 55%": ((0.55, 0.445), {"luck": 0.5}),
    "2 players, the cards decide 95% of deals": ((0.5, 0.5), {"luck": 0.95}),
    "2 players, half the deals go wholly to one": ((0.5, 0.5), {"streak": 0.5}),
    "2 players, 2%": ((0.02, 0.98), {"streak": 0.3}),
    "2 players, 98%": ((0.98, 0.02), {}),
    "6 players, 25%": ((0.25, *[0.15] * 5), {"luck": 0.3}),
}
GAME_DEALS = (5, 15, 50, 200, 1000)
GAME_CASES = (
    ["greedy", "high-card"],
    ["hoarder", "greedy"],
    ["random", "greedy"],
    ["counter", "greedy", "high-card", "hoarder"],
)
RATING_DEALS = (5, 30, 1000)
RATING_CASES = ([0, 0, 0, 0], [0, 50, 100, 200], [0, 0, 40, -700], [0, -700])


def show(header, rows):
    print("| " + " | ".join(header) + " |\n| --- |" + " --: |" * (len(header) - 1))
    for name, *cells in rows:
        texts = [" / ".join(f"{100 * share:.1f}" for share in np.atleast_1d(cell)) for cell in cells]
        print("| " + " | ".join([name, *texts]) + " |", flush=True)
    print()


def by_deals(title, deals, cases, measure):
    rows = ([name, *(measure(case, n_deals) for n_deals in deals)] for name, case in cases)
    show([title, *(f"{n:,} deal{'s' * (n > 1)}" for n in deals)], rows)


def summary():
    def measure(case, n_deals):
        chances, correlation = case
        # One game short, so that the last deal is partial.
        return simulations.summary_coverage(chances, n_deals * len(chances) - 1, 4000, n_deals, **correlation)

    by_deals("made-up games", SUMMARY_DEALS, SUMMARY_CASES.items(), measure)


def games():
    """Draws small runs from the deals of a large one, whose means are then the truth."""

    def population(lineup):
        run = sim.simulate(lineup, 100_000 * len(lineup), seed=1, record=False)
        own = run.players[run.players.strategy == run.labels[0]]
        columns = own.won, own.points, own.net_points, run.games.points
        return np.array(columns, dtype=float).reshape(4, -1, len(lineup))

    def measure(deals, n_deals):
        rng, n = np.random.default_rng(n_deals), deals.shape[2]
        truth = dict(zip(("win_rate", "points", "net_points"), deals[:3].mean(axis=(1, 2)), strict=True))
        units, hits = np.arange(n_deals * n) // n, []
        for _ in range(4000):
            *own, scores = deals[:, rng.integers(deals.shape[1], size=n_deals)].reshape(4, -1)
            hits.append(simulations.summary_hits(*own, units, stake_of(scores, n), truth))
        return np.mean(hits, axis=0)

    by_deals("real games", GAME_DEALS, ((", ".join(one), population(one)) for one in GAME_CASES), measure)


def compare():
    fixed, sequential = {"sequential": False, "repeats": 4000}, {"sequential": True, "repeats": 1000}
    cases = {
        "equal, 20 games": ((0.5, 0.5), 20, fixed),
        "equal, 200 games": ((0.5, 0.5), 200, fixed),
        "equal, 2,000 games": ((0.5, 0.5), 2000, fixed),
        "98% to 2%, 100 games": ((0.98, 0.02), 100, fixed),
        "equal, sequential": ((0.5, 0.5), 50_000, sequential),
        "51% to 49%, sequential": ((0.51, 0.49), 50_000, sequential),
        "55% to 45%, sequential": ((0.55, 0.45), 50_000, sequential),
    }

    def row(name, chances, n_games, how):
        metrics = "win_rate", "net_points"
        rates = [simulations.compare_rates(chances, metric, n_games, luck=0.5, **how) for metric in metrics]
        return name, *np.transpose(rates)

    show(
        ["made-up games", "coverage", "a winner is named"], (row(name, *case) for name, case in cases.items())
    )


def ratings():
    cases = ((", ".join(map(str, elo)), elo) for elo in RATING_CASES)
    by_deals("true ratings", RATING_DEALS, cases, lambda elo, n: simulations.rating_rates(elo, n, 2000, n))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (summary, games, compare, ratings)}
    for name in sys.argv[1:] or parts:
        parts[name]()
