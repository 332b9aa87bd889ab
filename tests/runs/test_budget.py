import pytest

import sim
from tests.runs.parallel.support import LINEUP


class Stubborn(sim.Strategy):
    """Two of these play every game to the turn limit."""

    def take_discard(self, view):
        return True

    def play(self, view):
        return None


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr("sim.runs.budget.available", lambda: 100_000_000)


@pytest.mark.parametrize("play", [sim.simulate, sim.play_matches])
def test_a_hopeless_run_is_refused_before_any_game(monkeypatch, little_memory, play):
    monkeypatch.setattr("sim.runs.runner.Runner.play", lambda *args: pytest.fail("played"))
    with pytest.raises(sim.InputError, match=r"GB of memory.*out='folder'.*record=False"):
        play(LINEUP, 10_000_000)


def test_long_games_are_refused_after_a_few(little_memory):
    assert sim.simulate(LINEUP, 10_000, seed=1).n_games == 10_000
    with pytest.raises(sim.InputError, match="10,000 games would need"):
        sim.simulate([Stubborn, Stubborn], 10_000, seed=1)


def test_the_ways_out_work(little_memory, tmp_path):
    with pytest.raises(sim.InputError, match="memory"):
        sim.simulate(LINEUP, 80_000, seed=1)
    assert sim.simulate(LINEUP, 80_000, seed=1, record=False).n_games == 80_000
    run = sim.simulate(LINEUP, 80_000, seed=1, out=tmp_path)
    with pytest.raises(sim.InputError, match=r"run\.parts\('moves'\).*run\.read\('moves', games="):
        run.read("moves")
    assert run.read("moves", games=range(10_000)).game.nunique() == 10_000
    assert sum(part.game.nunique() for part in run.parts("moves", ["game"])) == 80_000
