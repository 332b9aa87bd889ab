"""Trains the networks of `master`, and writes them to strategies/master/.

    python tests/benchmarks/train_master.py [two] [many] [gin]

With no name, all three. The built-ins that are not named below are left out on purpose, so that
tests/benchmarks/strength.py can try `master` on opponents that it has never met.
"""

import sys
from pathlib import Path

from tqdm import tqdm

from sim.folders import write_files
from sim.learning.training import Table, train
from sim.loading.names import resolve
from sim.models.learned import file_content
from sim.runs.plan import Options

FOLDER = Path(__file__).resolve().parents[2] / "strategies" / "master"
SEED = 1
ITSELF = None


def tables(field, n_players=2):
    """`field` gives each opponent's share of the single games, and of the games in matches to 100."""
    return [
        Table(name and resolve(name), n_players, target, share)
        for name, shares in field.items()
        for target, share in zip((None, 100), shares, strict=True)
        if share
    ]


RECIPES = {
    "two": (
        "basic",
        2_400_000,
        tables({ITSELF: (8, 12), "expert": (22, 22), "greedy": (6, 22), "hoarder": (4, 4)}),
    ),
    "many": (
        "basic",
        250_000,
        tables({ITSELF: (0, 6), "expert": (10, 0), "greedy": (6, 0)}, 3)
        + tables({ITSELF: (4, 0), "expert": (14, 8), "greedy": (0, 8)}, 4)
        + tables({"expert": (0, 8), "hoarder": (4, 0)}, 5)
        + tables({ITSELF: (0, 3), "expert": (14, 0), "greedy": (6, 0)}, 6),
    ),
    "gin": (
        "gin",
        700_000,
        tables({ITSELF: (15, 20), "gin-baseline": (13, 22), "gin-expert": (13, 17)}),
    ),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or RECIPES:
        rules, n_games, recipe = RECIPES[name]
        with tqdm(desc=name, total=n_games, unit=" games", unit_scale=True, disable=None) as bar:
            for played, layers in train(recipe, n_games, Options(seed=SEED, rules=rules)):  # noqa: B007
                bar.update(played - bar.n)
        write_files({FOLDER / f"{name}.npz": file_content(layers)})
