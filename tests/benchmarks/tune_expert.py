"""Tunes expert's parameters, starting from its defaults, and prints the best.

python tests/benchmarks/tune_expert.py [--jobs N]

`sim.tune` follows one metric at one table, and expert must do well on both metrics at every table. So each
group of parameters is tuned where it matters most, and a result is kept only if it raises `overall`.
"""

import argparse

import sim
from strategies import Expert

FULL_TABLE = ["greedy", "hoarder", "counter", "defensive", "high-card"]
TABLES = [["greedy"], ["hoarder"], FULL_TABLE[:3], FULL_TABLE]
KEEPING = {"borrowing": (0.0, 1.5), "pairing": (0.0, 1.5), "baiting": (0.0, 0.1)}
GIVING = {"feeding": (0.0, 4.0), "exposure": (0.0, 1.0), "caution": (0.0, 0.8)}
TAKING = {"speculation": (0.0, 3.0), "contentment": (0.0, 0.8)}
HOLDING = {"nerve": (0.5, 3.0), "suspicion": (0.0, 0.15)}
STAGES = [
    (KEEPING, ["greedy"], "win_rate"),
    (KEEPING, FULL_TABLE, "net_points"),
    (GIVING, ["hoarder"], "net_points"),
    (TAKING, ["hoarder"], "win_rate"),
    (TAKING, FULL_TABLE[:3], "net_points"),
    (HOLDING, FULL_TABLE[:3], "net_points"),
]


def overall(expert, jobs):
    """The mean over the tables of the win rate in percent plus the net points."""
    rows = [
        sim.simulate([expert, *field], 120_000, seed=0, n_jobs=jobs, record=False).summary().iloc[0]
        for field in TABLES
    ]
    return sum(100 * row.win_rate + row.net_points for row in rows) / len(rows)


def main(jobs):
    best = Expert()
    best_score = overall(best, jobs)
    print(f"start: {best_score:.2f}")
    for seed, (space, field, metric) in enumerate(STAGES, 1):
        tuning = sim.tune(
            best, space, against=field, metric=metric, n_trials=40, n_games=48_000, seed=seed, n_jobs=jobs
        )
        score = overall(tuning.best, jobs)
        print(f"{tuning.params}: {score:.2f}, {'kept' if score > best_score else 'dropped'}", flush=True)
        if score > best_score:
            best, best_score = tuning.best, score
    print(best)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int, default=-1)
    main(parser.parse_args().jobs)
