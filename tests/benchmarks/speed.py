"""Every speed figure of docs/performance.md, as ratios within one run.

    python -m tests.benchmarks.speed [--yardstick FILE.c] [--rounds 5] [--only WORD ...]

Run it from the top of the checkout, on an idle machine, with the `bench` extra installed.
"""

import argparse
import os
import platform
import statistics
import tempfile
import time
from pathlib import Path

import sim
from sim.runs import arrays
from sim.strategy.names import builtins
from tests.benchmarks import peers, processes


class KeepPairs(sim.Strategy):
    bonus: float = 5.0

    def discard(self, view):
        return max(
            view.discardable,
            key=lambda card: view.points(card) - self.bonus * len(view.hand.of_rank(card.rank)),
        )


def ours(lineup, n_games, record=False, n_jobs=1, **options):
    """A measure of turns a second. The clock runs until every table is a DataFrame."""

    def measure():
        began = time.perf_counter()
        run = sim.simulate(
            lineup, n_games, seed=1, record=record, n_jobs=n_jobs, duplicate=False, progress=False, **options
        )
        tables = [run.games, run.players, *([run.moves] if record else [])]
        return int(tables[0].turns.sum()) / (time.perf_counter() - began)

    sim.simulate(lineup, 2, record=record, n_jobs=1, **options)  # Compiling is measured apart.
    return measure


def in_fresh_memory(measure):
    """As in a process's first run, with no memory left over from an earlier one."""

    def fresh():
        arrays.release()
        return measure()

    return fresh


def streamed(n_games):
    def measure():
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            run = sim.simulate(
                ["greedy"] * 2, n_games, seed=1, n_jobs=1, duplicate=False, out=folder, progress=False
            )
            seconds = time.perf_counter() - began
            return int(run.games.turns.sum()) / seconds

    return measure


def comparisons(yardstick):
    """Rows of (what, against, target, a function that gives the two measures or None if one is missing)."""
    two, four, mixed = ["greedy"] * 2, ["greedy"] * 4, [KeepPairs, "greedy"]
    n = 500_000
    return [
        ("greedy, 2 players", "C", "≥ 0.5", lambda: (ours(two, n), yardstick(n, 2, 10))),
        ("greedy, 4 players", "C", "≥ 0.5", lambda: (ours(four, n), yardstick(n, 4, 7))),
        ("greedy, 2 players, recorded", "C", "≥ 0.33", lambda: (ours(two, n, True), yardstick(n, 2, 10))),
        (
            "the same, in fresh memory",
            "C",
            "",
            lambda: (in_fresh_memory(ours(two, n, True)), yardstick(n, 2, 10)),
        ),
        ("KeepPairs v greedy", "greedy v greedy", "≥ 0.5", lambda: (ours(mixed, n), ours(two, n))),
        ("KeepPairs v greedy, recorded", "OpenSpiel", "≥ 100", lambda: (ours(mixed, n, True), peers.spiel())),
        (
            "the same, compile=False",
            "OpenSpiel",
            "≥ 2",
            lambda: (ours(mixed, 4000, True, compile=False), peers.spiel()),
        ),
        ("KeepPairs v greedy, recorded", "RLCard", "", lambda: (ours(mixed, n, True), peers.rlcard())),
        ("two cores", "one core", "≥ 1.7", lambda: (ours(two, 4 * n, n_jobs=2), ours(two, 4 * n))),
        (
            "two cores, recorded",
            "one core",
            "≥ 1.7",
            lambda: (ours(two, 2 * n, True, n_jobs=2), ours(two, 2 * n, True)),
        ),
        ("ten times the games", "500,000 games", "≥ 0.91", lambda: (ours(two, 10 * n), ours(two, n))),
        (
            "streamed to Parquet",
            "recorded in memory",
            "",
            lambda: (streamed(n // 2), ours(two, n // 2, True)),
        ),
        ("the engine with all options", "one built without", "≥ 0.9", lambda: processes.options_cost(2 * n)),
    ]


def paired(first, second, rounds):
    """The medians of two measures and of their ratio, taken in turn so that drift hits both alike."""
    pairs = [(first(), second()) for _ in range(1 + rounds)][1:]  # The first round warms up.
    ratios = sorted(a / b for a, b in pairs)
    return *map(statistics.median, zip(*pairs, strict=True)), ratios


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def rate(turns):
    return f"{turns / 1e6:.3g} M" if turns >= 1e6 else f"{turns:,.0f}"


def spread(ratios):
    low, middle, high = (
        f"{r:,.0f}" if r >= 100 else f"{r:.2f}" for r in (ratios[0], statistics.median(ratios), ratios[-1])
    )
    return f"**{middle}** ({low} to {high})"


def print_ratios(yardstick, rounds, wanted):
    row("what", "turns/s", "against", "turns/s", "ratio (range)", "target")
    row("---", "--:", "---", "--:", "--:", "--:")
    for what, against, target, make in comparisons(yardstick):
        if wanted(f"{what} {against}"):
            first, second = make()
            if second is None:
                row(what, "", against, "not at hand", "", target)
            else:
                a, b, ratios = paired(first, second, rounds)
                row(what, rate(a), against, rate(b), spread(ratios), target)


def small_call():
    began = time.perf_counter()
    for _ in range(50):
        run = sim.simulate([KeepPairs, "greedy"], 10, seed=1)
        assert len(run.games) == 10 and len(run.moves)
    return (time.perf_counter() - began) / 50


def print_waits(rounds):
    row("wait", "measured", "target")
    row("---", "--:", "--:")
    command, imports, ratios = paired(processes.warm_command, processes.bare_imports, rounds)
    what = f"`rummy-sim run greedy random --games 1000` ({command:.2f} s) over importing Numba and pandas"
    row(f"{what} ({imports:.2f} s)", spread(ratios), "≤ 2.5")
    row("the same command with an empty cache", f"{processes.cold_command():.1f} s", "< 45 s")
    row("compiling KeepPairs", f"{processes.compile_class():.2f} s", "< 3 s")
    small_call()
    seconds = statistics.median(small_call() for _ in range(rounds))
    row("`simulate` of 10 games, with its three tables", f"{1000 * seconds:.1f} ms", "< 10 ms")


def print_builtins(rounds):
    row("self-play", "turns/s", "against greedy (range)")
    row("---", "--:", "--:")
    greedy = ours(["greedy"] * 2, 200_000)
    for name in builtins():
        n_games = 10 if name == "search" else 100_000
        own, _, ratios = paired(ours([name] * 2, n_games), greedy, rounds)
        row(f"`{name}`", rate(own), f"{statistics.median(ratios):.2g} ({ratios[0]:.2g} to {ratios[-1]:.2g})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--yardstick", type=Path, help="a C file, run as: PROGRAM GAMES PLAYERS HAND_SIZE")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", help="rows with these words, or 'waits' or 'built-ins'")
    options = parser.parse_args()

    def wanted(name):
        return not options.only or any(word in name for word in options.only)

    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}.")
    print("OpenSpiel and RLCard play gin rummy, not Basic Rummy: compare turns, not games.\n")
    with tempfile.TemporaryDirectory() as folder:
        print_ratios(peers.yardstick(options.yardstick, Path(folder)), options.rounds, wanted)
    for name, show in (("waits", print_waits), ("built-ins", print_builtins)):
        if wanted(name):
            print()
            show(options.rounds)


if __name__ == "__main__":
    main()
