"""How much faster strategies that use NumPy play when compiled, against `greedy` on one core.

    python -m tests.benchmarks.numpy_classes [MODULE ...]

Each module lists its classes in `CLASSES`, and may give some of them other rules in a dict, `RULES`.
"""

import dataclasses
import importlib
import sys
import time

from sim.compiler import compile_strategy
from tests.runs.support import make_plan, play_chunk


def games_a_second(plan):
    """The best of three batches, and the share of games that went back to the interpreter."""
    play_chunk(plan, 0, 1)
    count, times = 5, []
    while len(times) < 3:
        began = time.thread_time()
        chunk = play_chunk(plan, 0, count)
        seconds = time.thread_time() - began
        count, times = (count, [*times, seconds]) if times or seconds > 0.15 else (2 * count, [])
    return count / min(times), len(chunk.replays) / count


def measure(cls, rules=None):
    """Prints a line, and returns the ratio of the two speeds."""
    plan = make_plan([cls(), "greedy"], seed=1, rules=rules, record=False)
    began = time.thread_time()
    fallback = compile_strategy(cls(), plan.variant).fallback
    seconds = time.thread_time() - began
    if fallback:
        print(f"{cls.__name__:16} does not compile: {fallback.cause}", flush=True)
        return 1
    (native, replayed), (python, _) = map(games_a_second, (plan, dataclasses.replace(plan, compile=False)))
    print(
        f"{cls.__name__:16} {native / python:5.0f} times: {native:8,.0f} games a second, not {python:5,.0f}; "
        f"{replayed:.0%} replayed; compiled in {seconds:.1f} s",
        flush=True,
    )
    return native / python


if __name__ == "__main__":
    for name in sys.argv[1:] or ["tests.compiler.numpy_users"]:
        found = vars(importlib.import_module(name))
        ratios = [measure(cls, found.get("RULES", {}).get(cls)) for cls in found["CLASSES"]]
        print(
            f"{name}: {sum(ratio >= 20 for ratio in ratios)} of {len(ratios)} are at least 20 times as fast."
        )
