"""How many questions a second a trivial program is asked and answers: python -m tests.benchmarks.programs"""

import sys
import time

import sim

BOT = """
import json, sys
for line in sys.stdin:
    if choices := json.loads(line).get("choices"):
        keen = [one for one in choices if one.startswith(("meld", "lay", "draw"))]
        print(json.dumps((keen or choices)[-1]), flush=True)
"""

if __name__ == "__main__":
    lineup = {"bot": sim.Program([sys.executable, "-c", BOT]), "greedy": "greedy"}
    for n_games in (10, 2000):
        began = time.perf_counter()
        run = sim.simulate(lineup, n_games, seed=1, n_jobs=1, progress=False)
        seconds = time.perf_counter() - began
    kinds = ("draw", "play", "discard")
    asked = sum((run.decisions(kind).strategy == "bot").sum() for kind in kinds)
    print(f"{asked / seconds:,.0f} decisions a second")
