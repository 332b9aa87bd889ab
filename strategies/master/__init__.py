"""The learned built-in. tests/benchmarks/train_master.py makes the weights in this folder."""

import hashlib
from pathlib import Path

from sim import Learned, Model, View

FILES = [Path(__file__).with_name(f"{name}.npz") for name in ("two", "many", "gin")]
PLAYERS = [Learned(file) for file in FILES]
TWO, MANY, GIN = range(3)


class Master(Learned):
    """The strongest: a trained network reads the history, values each choice, and plays to the scores.

    It has one network for two players, one for three to six, and one for Gin. Each was trained under the
    default rules of its game.
    """

    #: A saved run keeps this, so that it is not resumed or replayed with other weights.
    _edition = hashlib.sha256(b"".join(file.read_bytes() for file in FILES)).hexdigest()[:8]

    def __init__(self) -> None:
        pass

    def is_format_1(self, view: View) -> bool:
        return False

    def model_for(self, view: View) -> Model:
        network = GIN if view.rules.game == "gin" else TWO if view.n_players == 2 else MANY
        return PLAYERS[network].model_for(view)
