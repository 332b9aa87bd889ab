"""The speed figures of docs/performance.md, as ratios within one run.

    python -m tests.benchmarks.speed [--rounds 3] [--only WORD ...]

Run it from the top of the checkout, on an idle machine with a C compiler. Each measure is a fresh process: a
small warm-up, then one large call, with the clock running until every table is a DataFrame.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sim


class KeepPairs(sim.Strategy):
    bonus: float = 5.0

    def discard(self, view):
        def cost(card):
            return view.points(card) - self.bonus * len(view.hand.of_rank(card.rank))

        return max(view.discardable, key=cost)


TWO, EXPERTS, MINE = ["greedy"] * 2, ["expert"] * 2, [KeepPairs, "greedy"]
#: Ours are the arguments of `simulate`, and the yardstick's are those of its command.
MEASURES = {
    "C": "1000000 2 10",
    "C, 4 players": "1000000 4 7",
    "greedy": (TWO, 5_000_000, {}),
    "greedy, 4 players": (["greedy"] * 4, 5_000_000, {}),
    "greedy, a short run": (TWO, 500_000, {"rules": {"max_turns": 999}}),
    "KeepPairs v greedy": (MINE, 5_000_000, {}),
    "KeepPairs v greedy, interpreted": (MINE, 10_000, {"compile": False}),
    "greedy, recorded": (TWO, 1_000_000, {"record": True}),
    "greedy, streamed to Parquet": (TWO, 400_000, {"record": True, "out": True}),
    "expert": (EXPERTS, 800_000, {}),
    "expert, jokers and high aces": (EXPERTS, 300_000, {"rules": {"jokers": 2, "aces": "either"}}),
    "master": (["master"] * 2, 20_000, {}),
    "greedy, two decks": (TWO, 2_000_000, {"rules": {"decks": 2}}),
    "greedy, Rummy 500": (TWO, 600_000, {"rules": "500"}),
    "greedy, Indian Rummy": (TWO, 150_000, {"rules": "indian"}),
    "greedy, two cores": (TWO, 5_000_000, {"n_jobs": 2}),
}
AGAINST = {
    "greedy, 4 players": "C, 4 players",
    "KeepPairs v greedy, interpreted": "KeepPairs v greedy",
    "expert, jokers and high aces": "expert",
    "greedy, two cores": "greedy",
}
COMMAND = ["-m", "sim", "run", "greedy", "random", "--games", "1000"]


def measure_here(name):
    lineup, n_games, options = MEASURES[name]
    options = {"seed": 1, "record": False, "n_jobs": 1, "duplicate": False, "progress": False} | options
    with tempfile.TemporaryDirectory() as folder:
        for count in (100, n_games):
            out = Path(folder, str(count)) if options.get("out") else None
            began = time.perf_counter()
            run = sim.simulate(lineup, count, **options | {"out": out})
            tables = [] if out else [run.games, run.players, run.moves if options["record"] else None]
            seconds = time.perf_counter() - began
        turns = (tables[0] if tables else run.games).turns.sum()
    print(json.dumps({"turns_per_s": turns / seconds}))


def python(*arguments, cache):
    """The output and the wall time of a Python process."""
    began = time.perf_counter()
    variables = os.environ | {"RUMMY_SIM_CACHE": str(cache)}
    done = subprocess.run([sys.executable, *arguments], env=variables, capture_output=True, check=True)
    return done.stdout, time.perf_counter() - began


def measure(name, folder):
    if isinstance(MEASURES[name], str):
        printed = subprocess.check_output([folder / "yardstick", *MEASURES[name].split()])
    else:
        for noted in folder.glob("*-seconds.code") if "short" in name else ():
            noted.unlink()  # Or these runs would add up to a long one.
        printed, _ = python("-m", __spec__.name, "--one", name, cache=folder)
    return json.loads(printed)["turns_per_s"]


def spread(ratios):
    return f"**{statistics.median(ratios):#.2g}** ({min(ratios):#.2g} to {max(ratios):#.2g})"


def print_rates(folder, rounds, names):
    """The two sides take turns, so that drift hits both alike."""
    print("| what | turns/s | against | ratio (range) | the first time |\n| --- | --: | --- | --: | --: |")
    for name in names:
        other = AGAINST.get(name, "C")
        first, *pairs = [(measure(name, folder), measure(other, folder)) for _ in range(1 + rounds)]
        rate, ratios = statistics.median(a for a, _ in pairs), [a / b for a, b in pairs]
        cells = [name, f"{rate / 1e6:.3g} M", other, spread(ratios), f"{first[0] / first[1]:#.2g}"]
        print(f"| {' | '.join(cells)} |", flush=True)


def print_waits(folder, rounds):
    pairs = [[python(*COMMAND, cache=folder / str(each))[1] for _ in range(2)] for each in range(rounds)]
    cold, warm = map(statistics.median, zip(*pairs, strict=True))
    print(
        f"\nA command: {cold:.1f} s at first, then {warm:.2f} s: {spread([a / b for a, b in pairs])} times."
    )
    waits = []
    for _ in range(200):
        began = time.perf_counter()
        run = sim.simulate(MINE, 10, seed=1)
        assert len(run.games) == 10 and len(run.moves)
        waits.append(time.perf_counter() - began)
    print(f"Ten games with their tables: {1000 * statistics.median(waits):.1f} ms.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", default=[""], help="rows with these words, or 'waits'")
    parser.add_argument("--one", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        return measure_here(options.one)
    ours = [name for name, what in MEASURES.items() if not isinstance(what, str)]
    wanted = [name for name in [*ours, "waits"] if any(word in name for word in options.only)]
    with tempfile.TemporaryDirectory() as scratch:
        folder, source = Path(scratch), Path(__file__).with_name("yardstick.c")
        subprocess.run(["cc", "-O3", "-march=native", source, "-o", folder / "yardstick"], check=True)
        print_rates(folder, options.rounds, [name for name in wanted if name in ours])
        if "waits" in wanted:
            print_waits(folder, options.rounds)


if __name__ == "__main__":
    main()
