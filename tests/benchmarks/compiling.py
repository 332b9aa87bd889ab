"""How many of some strategies compile, and why the others do not.

    python -m tests.benchmarks.compiling MODULE ...

Each module lists its classes in `CLASSES`, and those of them that play Gin in `GIN`.
"""

import importlib
import sys
import time
import warnings

import sim


def compiles(cls, rules):
    """A class that falls back in most games, or plays differently when compiled, does not count."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        began = time.process_time()
        run = sim.simulate({"it": cls, "other": "greedy"}, 40, seed=1, rules=rules, n_jobs=1, record=False)
    seconds = time.process_time() - began
    print(f"{'yes' if run.compiled['it'] else 'NO ':3} {seconds:4.1f} s {cls.__name__}", end=" ")
    print(*(each.message for each in caught), flush=True)
    return run.compiled["it"]


if __name__ == "__main__":
    for name in sys.argv[1:]:
        found = vars(importlib.import_module(name))
        passed = [compiles(cls, "gin" if cls in found["GIN"] else None) for cls in found["CLASSES"]]
        print(f"{name}: {sum(passed)} of {len(passed)} compile.\n")
