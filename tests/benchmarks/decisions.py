"""The cost of the table of discards, against that of playing and recording its games on one core.

python tests/benchmarks/decisions.py [games]
"""

import sys
import time

import sim


def seconds(work):
    """The least processor time of three tries. The first also compiles."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def measure(rules, n_games):
    def record():
        run = sim.simulate(["greedy", "greedy"], n_games, seed=1, rules=rules, n_jobs=1, duplicate=False)
        assert len(run.moves)
        return run

    run, playing = record(), seconds(record)
    table = seconds(lambda: run.decisions("discard"))
    print(f"{rules}: play and record {playing:.3f} s, discards {table:.3f} s, ratio {table / playing:.1f}")


if __name__ == "__main__":
    for rules in ("basic", "gin"):
        measure(rules, int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
