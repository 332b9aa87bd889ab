"""Trains the networks of `master`, and writes them to strategies/master/.

    python -m tests.benchmarks.train_master [two] [many] [gin] [500] [indian]

With no name, all. Each is trained from nothing. In Basic Rummy and Gin its main opponent is the master of
release 1, whose weights are in tests/data/. The built-ins that are not named below are left out on purpose,
so that tests/benchmarks/strength.py can try `master` on opponents that it has never met.
"""

import sys
from pathlib import Path

from tqdm import tqdm

from sim.analysis.aim import Aim
from sim.analysis.metrics import METRICS
from sim.folders import write_files
from sim.learning.training import Table, train
from sim.loading.names import resolve
from sim.models.learned import file_content
from sim.runs.plan import Options

ROOT = Path(__file__).resolve().parents[2]
TWO, MANY, GIN = (ROOT / "tests" / "data" / "first-master" / f"{name}.npz" for name in ("two", "many", "gin"))
ITSELF = None


def tables(field, n_players=2, target=100):
    """`field` gives each opponent's share of the single games, and of the games in matches."""
    aims = Aim(METRICS["net_points"], None), Aim(METRICS["match_win_rate"], target)
    return [
        Table(name and resolve(name), aim, n_players, share)
        for name, shares in field.items()
        for aim, share in zip(aims, shares, strict=True)
        if share
    ]


FOR_TWO = tables({ITSELF: (3, 9), TWO: (4, 38), "expert": (9, 13), "greedy": (4, 18), "hoarder": (0, 2)})
FOR_MANY = (
    tables({ITSELF: (0, 6), MANY: (0, 14), "expert": (6, 8), "greedy": (4, 0)}, 3)
    + tables({MANY: (3, 12), "expert": (6, 6), "greedy": (0, 7)}, 4)
    + tables({MANY: (0, 6), "expert": (0, 5)}, 5)
    + tables({MANY: (0, 7), "expert": (6, 0), "greedy": (0, 4)}, 6)
)
FOR_GIN = tables({ITSELF: (4, 14), GIN: (5, 43), "gin-baseline": (4, 19), "gin-expert": (3, 8)})
FOR_500 = (
    tables({ITSELF: (20, 10), "five-hundred-expert": (20, 15), "greedy": (8, 5)}, 2, 500)
    + tables({ITSELF: (3, 0), "five-hundred-expert": (5, 0)}, 3)
    + tables({"five-hundred-expert": (5, 0), "greedy": (3, 0)}, 4)
    + tables({"five-hundred-expert": (4, 0), "greedy": (2, 0)}, 6)
)
FOR_INDIAN = (
    tables({"greedy": (68, 0), "indian-expert": (17, 0)})
    + tables({"greedy": (3, 0), "indian-expert": (2, 0)}, 3)
    + tables({"greedy": (3, 0), "indian-expert": (2, 0)}, 4)
    + tables({"greedy": (3, 0), "indian-expert": (2, 0)}, 6)
)

#: The rules, the number of games and the tables.
RECIPES = {
    "two": ("basic", 5_000_000, FOR_TWO),
    "many": ("basic", 1_000_000, FOR_MANY),
    "gin": ("gin", 4_000_000, FOR_GIN),
    "500": ("500", 600_000, FOR_500),
    "indian": ("indian", 2_400_000, FOR_INDIAN),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or RECIPES:
        rules, n_games, recipe = RECIPES[name]
        with tqdm(desc=name, total=n_games, unit=" games", unit_scale=True, disable=None) as bar:
            for played, layers in train(recipe, n_games, Options(seed=1, rules=rules)):  # noqa: B007
                bar.update(played - bar.n)
        write_files({ROOT / "strategies" / "master" / f"{name}.npz": file_content(layers)})
