"""The figures for Gin Rummy: its speed beside OpenSpiel and RLCard, and the tuning of gin-expert.

    python -m tests.benchmarks.gin [speed] [tune]

Speed is by processor time on one core, and needs the `bench` extra.
"""

import statistics
import sys
import time

import sim
from sim.games.gin import GAME as GIN
from strategies import GinExpert
from tests.benchmarks import peers

SPACES = [
    {"nearness": (0, 5), "reserve": (2, 16)},
    {"hope": (0.0, 10.0), "borrowing": (0.0, 5.0), "tidiness": (0.0, 15.0), "fading": (0.0, 0.08)},
    {"feeding": (0.0, 10.0), "exposure": (0.0, 3.0), "safety": (0.0, 3.0), "speculation": (2.0, 20.0)},
]


def ours(name, n_games, **options):
    """A measure of turns a second in self-play. The clock runs until all three tables are DataFrames."""

    def measure(n_games=n_games):
        began = time.process_time()
        run = sim.simulate(
            [name] * 2, n_games, rules="gin", seed=1, n_jobs=1, duplicate=False, progress=False, **options
        )
        games, _, _ = run.games, run.players, run.moves
        return int(games.turns.sum()) / (time.process_time() - began)

    measure()  # Compiling is left out.
    return measure


def speed(rounds=5):
    measures = {
        "OpenSpiel, simple bots in its C++ loop": peers.spiel(simple=True, clock=time.process_time),
        "RLCard, novice agents": peers.rlcard(simple=True, clock=time.process_time),
        "`gin-baseline`, recorded": ours("gin-baseline", 200_000),
        "`gin-expert`, recorded": ours("gin-expert", 40_000),
        "`gin-baseline`, recorded and interpreted": ours("gin-baseline", 2000, compile=False),
    }
    if None in measures.values():
        sys.exit('The peers are missing: pip install -e ".[bench]"')
    rates = [[measure() for measure in measures.values()] for _ in range(rounds)]
    print("| self-play | turns/s | times OpenSpiel |\n| --- | --: | --: |")
    for place, name in enumerate(measures):
        rate = statistics.median(row[place] for row in rates)
        print(f"| {name} | {rate:,.0f} | {statistics.median(row[place] / row[0] for row in rates):,.2f} |")


def tune():
    best = GinExpert()
    for seed, space in enumerate(SPACES, 1):
        options = {"metric": "net_points", "n_trials": 40, "n_games": 30_000, "seed": seed, "n_jobs": 1}
        tuning = sim.tune(best, space, against=GIN.baseline, rules="gin", **options)
        best = tuning.best
        print(tuning, flush=True)
    print(best)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speed"]:
        {"speed": speed, "tune": tune}[part]()
