"""The learned built-in. tests/benchmarks/train_master.py makes the weights in this folder."""

from pathlib import Path

from sim import Learned, Model, View

PLAYERS = [Learned(Path(__file__).with_name(f"{name}.npz")) for name in ("two", "many", "gin")]
TWO, MANY, GIN = range(3)


class Master(Learned):
    """The strongest: a small trained network values each choice. In a match it plays to the scores.

    It has one network for two players, one for three to six, and one for Gin. Each was trained under the
    default rules of its game.
    """

    def __init__(self) -> None:
        pass

    def model_for(self, view: View) -> Model:
        network = GIN if view.rules.game == "gin" else TWO if view.n_players == 2 else MANY
        return PLAYERS[network].model_for(view)
