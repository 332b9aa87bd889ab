"""Times streaming to Parquet, and a replay from a saved run against one from memory.

python tests/benchmarks/saving.py [GAMES]
"""

import statistics
import sys
import tempfile
import time

import sim
from sim.runs.saved import parts

LINEUP = ["greedy", "greedy"]
OPTIONS = {"seed": 1, "n_jobs": 1, "duplicate": False}


def seconds(work, *arguments, **options):
    """The result, and the processor time of all threads: what one core would need."""
    began = time.process_time()
    return work(*arguments, **options), time.process_time() - began


def replay_ms(run, games, show):
    return 1000 * statistics.median(seconds(lambda game: show(run.replay(game)), game)[1] for game in games)


def main(n_games=400_000):
    with tempfile.TemporaryDirectory() as folder:
        sim.simulate(LINEUP, 100, out=f"{folder}/warm", **OPTIONS).replay(0)
        saved, took = seconds(sim.simulate, LINEUP, n_games, out=f"{folder}/run", **OPTIONS)
        size = sum(path.stat().st_size for path in saved.path.rglob("*.parquet"))
        turns = saved.games.turns.sum()
        print(f"streamed: {turns / took:,.0f} turns a second, {size / n_games:.0f} bytes a game")

        fresh = sim.simulate(LINEUP, n_games, **OPTIONS)
        fresh.replay(0)
        walks = {
            "games in a row": range(20),
            "games far apart": range(0, n_games, 2000),
            "each in a new part": range(11, n_games, 40_000),
        }
        for name, show in ("with its page", lambda replay: replay._repr_html_()), ("alone", id):
            for where, games in walks.items():
                parts._footer.cache_clear()
                parts._decode_and_keep.cache_clear()
                ours, loaded = (replay_ms(run, games, show) for run in (fresh, sim.load(saved.path)))
                print(f"replay {name}, {where}: {ours:.1f} ms fresh, {loaded:.1f} ms loaded")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
