"""Every analysis refuses at once what cannot fit, and they all take the same options."""

import inspect
import itertools
import re

import pytest

import sim
from tests.analysis.players import Lazy

PAIR = ["greedy", "random"]
ANALYSES = {
    "compare": lambda **options: sim.compare(*PAIR, **options),
    "tournament": lambda **options: sim.tournament(PAIR, **options),
    "sweep": lambda **options: sim.sweep(PAIR, {"hand_size": [5]}, **options),
    "explain": lambda **options: sim.explain(*PAIR, **options),
    "tune": lambda **options: sim.tune(Lazy, {"wait": range(10**12)}, **options),
}


class Played(Exception):
    pass


@pytest.fixture(autouse=True)
def _little_memory_and_no_games(monkeypatch):
    def refuse(*_):
        raise Played

    monkeypatch.setattr("sim.runs.budget.available", lambda: 10**9)
    monkeypatch.setattr("sim.runs.runner.Runner.prepare", refuse)


@pytest.mark.parametrize("name", ANALYSES)
def test_too_many_games_are_refused_with_a_number_that_is_accepted(name):
    with pytest.raises(sim.InputError, match="n_games is 1,000,000,000,000, and the limit is 2,147,483,647"):
        ANALYSES[name](n_games=10**12)
    with pytest.raises(sim.InputError, match="GB of memory") as caught:
        ANALYSES[name](n_games=10**8)
    limit = re.search(r"\. Ask for ([\d,]+) or fewer\.$", str(caught.value))[1]
    with pytest.raises(Played):
        ANALYSES[name](n_games=int(limit.replace(",", "")))


@pytest.mark.parametrize(
    "call",
    [
        lambda: sim.sweep([Lazy, "greedy"], dict.fromkeys(["wait", "spare", "max_turns"], range(1, 668))),
        lambda: sim.sweep([Lazy, "greedy"], {"wait": itertools.count()}),
        lambda: sim.tune(Lazy, {"wait": range(0, 10**12, 2)}),
        lambda: sim.tune(Lazy, {"wait": (0, 9)}, n_trials=10**9),
        lambda: sim.tournament(["greedy"] * 60, n_players=6),
    ],
)
def test_too_many_cells_values_trials_or_tables_are_refused(call):
    with pytest.raises(sim.InputError, match="the limit is 100,000"):
        call()


@pytest.mark.parametrize("name", ["simulate", "play_matches", *ANALYSES])
def test_help_shows_the_shared_options(name):
    function = getattr(sim, name)
    defaults = {key: one.default for key, one in inspect.signature(function).parameters.items()}
    assert defaults.items() >= {"seed": None, "rules": None, "n_jobs": -1, "compile": True}.items()
    assert "n_jobs: how many cores" in function.__doc__
    with pytest.raises(TypeError, match=rf"{name}\(\) got .* 'njobs'\. Did you mean 'n_jobs'"):
        function(njobs=1)
