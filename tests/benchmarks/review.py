"""Reviews strategies with the default settings, and checks each stated gain on other deals.

    python -m tests.benchmarks.review [hearts lay-offs late thirds timid expert gin-expert master]

Each leak's printed code is put in a subclass, as a user would, and measured by `compare`.
"""

import sys
import textwrap
import time

import sim
from sim.loading.names import resolve
from sim.rules.rules import game_of
from tests.analysis.test_review import Planted

FEATURES = {"third": lambda view: view.stock_size % 3 == 0}
CASES = {
    "hearts": (Planted(leak="hearts"), {}),
    "lay-offs": (Planted(leak="lay-offs"), {}),
    "late": (Planted(leak="late"), {}),
    "thirds": (Planted(leak="thirds"), {"features": FEATURES}),
    "timid": (Planted(leak="timid"), {"rules": "gin"}),
    "expert": ("expert", {"against": "expert"}),
    "gin-expert": ("gin-expert", {"against": "gin-baseline", "rules": "gin"}),
    "master": ("master", {}),
}


def following(strategy, method, code):
    names = {"sim": sim, "Base": type(strategy), "features": FEATURES}
    body = textwrap.indent(f"choice = super().{method}(view)\n{code}\nreturn choice", " " * 8)
    exec(f"class Mended(Base):\n    def {method}(self, view):\n{body}", names)
    return names["Mended"](**({"leak": strategy.leak} if isinstance(strategy, Planted) else {}))


def check(name):
    strategy, options = CASES[name]
    wall, processor = time.perf_counter(), time.process_time()
    review = sim.review(strategy, seed=1, **options)
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    print(f"{name}: {wall:.0f} s, {processor:.0f} s of processor time, {len(review.leaks)} leaks", flush=True)
    strategy, rules = resolve(strategy), review.run.rules
    table = {"field": [options.get("against", "greedy")], "rules": rules, "metric": "net_points"}
    for leak in review.leaks.itertuples():
        mended = following(strategy, game_of(rules).decisions[leak.decision], leak.code)
        again = sim.compare(mended, strategy, n_games=100_000, seed=2, **table)
        stated = f"{leak.gain:+.2f} ({leak.gain_low:+.2f} to {leak.gain_high:+.2f})"
        found = "{:+.2f} ({:+.2f} to {:+.2f})".format(again.difference, *again.interval)
        print(f"  stated {stated}, found {found}: {leak.rule}", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["hearts"]:
        check(name)
