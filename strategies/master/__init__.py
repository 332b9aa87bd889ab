"""The learned built-in. tests/benchmarks/train_master.py makes the weights in this folder."""

import hashlib
from pathlib import Path

from sim import Learned, Model, View

FILES = [Path(__file__).with_name(f"{name}.npz") for name in ("two", "many", "gin", "500", "indian")]
PLAYERS = [Learned(file) for file in FILES]
TWO, MANY, GIN, FIVE_HUNDRED, INDIAN = range(5)


class Master(Learned):
    """The strongest: a trained network reads the history, values each choice, and plays to the scores.

    In Basic Rummy it has one network for two players and one for more, and it has one for each other game.
    Each was trained under the default rules of its game.
    """

    #: A saved run keeps this, so that it is not resumed or replayed with other weights.
    _edition = hashlib.sha256(b"".join(file.read_bytes() for file in FILES)).hexdigest()[:8]

    def __init__(self) -> None:
        pass

    def _check_game(self, game: object) -> None:
        """It plays them all."""

    def is_format_1(self, view: View) -> bool:
        return False

    def model_for(self, view: View) -> Model:
        game = view.rules.game
        if game == "basic":
            return PLAYERS[TWO if view.n_players == 2 else MANY].model_for(view)
        return PLAYERS[GIN if game == "gin" else FIVE_HUNDRED if game == "500" else INDIAN].model_for(view)
