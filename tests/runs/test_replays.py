"""Games in which compiled code gives up are played again in the interpreter."""

import inspect
import warnings

import pytest

import sim
from tests.frames import assert_frame_equal


def power(number, times):
    return number * power(number, times - 1) if times else 1


class Huge(sim.Strategy):
    """Its numbers outgrow 64 bits from turn `from_turn` on."""

    from_turn: int = 1

    def discard(self, view):
        times = 70 if view.turn >= self.from_turn else 2
        return max(view.discardable, key=lambda card: power(card.rank + 1, times) % 11)


def play(strategy, n_games=300, **options):
    return sim.simulate({"Huge": strategy, "greedy": "greedy"}, n_games, seed=1, n_jobs=1, **options)


@pytest.mark.parametrize("n_games, from_turn, is_compiled", [(2, 1, False), (100, 1, False), (300, 25, True)])
def test_giving_up_often_is_explained_once_and_changes_no_game(n_games, from_turn, is_compiled):
    line = inspect.getsourcelines(power)[1] + 1
    with pytest.warns(
        sim.CompileWarning, match=rf"Huge: .* beyond 6\d bits \(test_replays.py, line {line}\)"
    ) as caught:
        run = play(Huge(from_turn=from_turn), n_games)
    assert [warning.filename for warning in caught] == [__file__]
    assert run.compiled == {"Huge": is_compiled, "greedy": True}
    assert_frame_equal(run.moves, play(Huge(from_turn=from_turn), n_games, compile=False).moves)


def test_a_saved_run_and_the_check_say_that_it_was_not_compiled(tmp_path):
    with pytest.warns(sim.CompileWarning):
        play(Huge(), 10, out=tmp_path / "run")
    assert not sim.load(tmp_path / "run").compiled["Huge"]
    check = sim.check_strategy(Huge, n_games=10, seed=1)
    assert check.ok and not any(check.compiled.values()) and "bits" in check.reasons[0]


def test_giving_up_in_a_few_games_is_silent():
    rare = Huge(from_turn=50)
    with warnings.catch_warnings(action="error"):
        native = play(rare).moves
    assert 0 < native[native.turn > 51].game.nunique() < 15
    assert_frame_equal(native, play(rare, compile=False).moves)
