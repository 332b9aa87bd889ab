"""Times streaming to Parquet, and a replay from a saved run against one from memory.

python tests/benchmarks/saving.py [GAMES]
"""

import statistics
import sys
import tempfile
import time

import sim

LINEUP = ["greedy", "greedy"]
OPTIONS = {"seed": 1, "n_jobs": 1, "duplicate": False}


def seconds(work, *arguments, **options):
    """The result, and the processor time of all threads: what one core would need."""
    began = time.process_time()
    return work(*arguments, **options), time.process_time() - began


def replay_ms(run, games):
    return 1000 * statistics.median(seconds(run.replay, game)[1] for game in games)


def main(n_games=400_000):
    with tempfile.TemporaryDirectory() as folder:
        sim.simulate(LINEUP, 100, out=f"{folder}/warm", **OPTIONS).replay(0)
        saved, took = seconds(sim.simulate, LINEUP, n_games, out=f"{folder}/run", **OPTIONS)
        size = sum(path.stat().st_size for path in saved.path.rglob("*.parquet"))
        turns = saved.games.turns.sum()
        print(f"streamed: {turns / took:,.0f} turns a second, {size / n_games:.0f} bytes a game")

        fresh = sim.simulate(LINEUP, n_games, **OPTIONS)
        fresh.replay(0)
        scattered = [game * 7 % 20 * (n_games // 20) + 11 for game in range(20)]
        for name, games in ("scattered", scattered), ("consecutive", range(20)):
            ours, loaded = replay_ms(fresh, games), replay_ms(sim.load(saved.path), games)
            print(f"replay, {name}: {ours:.1f} ms fresh, {loaded:.1f} ms loaded, {loaded / ours:.1f} times")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
