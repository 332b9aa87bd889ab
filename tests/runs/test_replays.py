"""Games in which compiled code gives up are played again in the interpreter."""

import warnings

import pandas as pd

import sim


class Huge(sim.Strategy):
    """Its numbers outgrow 64 bits from turn `from_turn` on."""

    from_turn: int = 1

    def discard(self, view):
        power = 70 if view.turn >= self.from_turn else 2
        return max(view.discardable, key=lambda card: (card.rank + 1) ** power % 11)


def moves(strategy, **options):
    return sim.simulate([strategy, "greedy"], 300, seed=1, n_jobs=1, **options).moves


def test_giving_up_in_a_few_games_is_silent():
    rare = Huge(from_turn=50)
    with warnings.catch_warnings(action="error"):
        native = moves(rare)
    assert 0 < native[native.turn > 51].game.nunique() < 15
    pd.testing.assert_frame_equal(native, moves(rare, compile=False))
