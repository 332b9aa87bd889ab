"""Peak memory of a streamed run against one a tenth as long, the printed summary included.

    python tests/benchmarks/memory.py [--games 10000000] [--folder DIR]

Each run is a process of its own, and its output is deleted afterwards. Needs Linux or macOS.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

MAX_PEAK, MAX_RATIO = 1.5e9, 1.3

CHILD = """
import resource, sys
import sim

run = sim.simulate(["greedy", "random"], int(sys.argv[1]), seed=1, out=sys.argv[2])
print(run, file=sys.stderr)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def measure(n_games, parent):
    """Peak resident bytes, and bytes on disk."""
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        peak = subprocess.check_output([sys.executable, "-c", CHILD, str(n_games), folder])
        return int(peak), sum(path.stat().st_size for path in Path(folder).rglob("*.parquet"))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", type=int, default=10_000_000)
    parser.add_argument("--folder", help="where to write; the default is the system's temporary folder")
    options = parser.parse_args()
    measure(100, options.folder)  # Fills the compile cache, so that neither figure includes compiling.
    peaks = []
    for n_games in (options.games // 10, options.games):
        peak, size = measure(n_games, options.folder)
        peaks.append(peak)
        print(f"{n_games:>12,} games: peak {peak / 1e6:,.0f} MB, {size / 1e6:,.0f} MB on disk")
    ratio = peaks[1] / peaks[0]
    print(f"ratio {ratio:.2f} (targets: at most {MAX_RATIO}, and under {MAX_PEAK / 1e9} GB)")
    return 0 if ratio <= MAX_RATIO and peaks[1] < MAX_PEAK else 1


if __name__ == "__main__":
    sys.exit(main())
