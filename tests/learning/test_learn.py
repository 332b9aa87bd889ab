import itertools
import shlex

import numpy as np
import pandas as pd
import pytest

import sim
from sim.analysis.metrics import Scores
from sim.analysis.stats.intervals import UNBOUNDED, Sums
from sim.cli import main
from sim.learning import learner, training
from sim.learning.training import _TRACE, Choices, Explorer, MatchOdds, Tape, returns
from sim.models.features import N_FEATURES
from sim.models.network import Network
from tests.report.charts.layout import faults
from tests.runs.support import make_plan, play_chunk

TINY = {"n_games": 300, "test_games": 60, "seed": 1, "n_jobs": 1}


@pytest.fixture(scope="module")
def result():
    return sim.learn("expert", n_games=6000, test_games=2000, seed=1, n_jobs=1)


def test_it_learns_to_beat_expert(result):
    curve = result.table
    assert curve.net_points_high.iloc[0] < 0 < result.net_points.low
    assert curve.games.is_monotonic_increasing and curve.games.iloc[-1] == result.n_games == 6000
    assert result.test.winner == "learned" and result.test.n_games == 2000
    assert all(result.test.run.compiled.values())
    assert "lower bound on how beatable expert is" in " ".join(str(result).split())


def test_the_chart_shows_the_curve(result):
    ax = result.plot()
    assert list(ax.lines[0].get_ydata()) == list(result.table.net_points)
    assert faults(ax) == []


def test_a_saved_player_is_a_name_and_plays_the_same_games(result, tmp_path):
    path = result.save(tmp_path / "new (2)" / "Mine.npz")
    for name in (path, str(path)):
        run = sim.simulate([name, "expert"], 2000, seed=1, n_jobs=1, record=False)
        assert run.labels[0] == "Mine"
        assert run.players.net_points.equals(result.test.run.players.net_points)
    with pytest.raises(sim.InputError, match=r"ends in \.npz"):
        result.save(tmp_path / "mine.pkl")


def test_a_file_that_is_no_player_is_refused(result, tmp_path):
    path = result.save(tmp_path / "mine.npz")
    with np.load(path) as saved:
        arrays = dict(saved)
    (tmp_path / "cut.npz").write_bytes(path.read_bytes()[:-100])
    np.savez(tmp_path / "other.npz", x=[1])
    np.savez(tmp_path / "pickled.npz", **arrays | {"W0": np.array([print], object)})
    np.savez(tmp_path / "later.npz", **arrays | {"version": 99})
    reasons = {"cut": "damaged", "other": "not a player", "pickled": "pickle", "later": "another release"}
    for name, reason in (reasons | {"absent": "No such file"}).items():
        with pytest.raises(sim.InputError, match=f"{name}.npz.*{reason}"):
            sim.simulate([tmp_path / f"{name}.npz", "greedy"], 2)


def test_a_seed_gives_one_result():
    first, again, other = (
        sim.learn("greedy", **TINY | change) for change in ({}, {"n_jobs": 2}, {"seed": 2})
    )
    assert first.to_bytes() == again.to_bytes() != other.to_bytes()
    assert str(first) == str(again)


def test_training_checks_and_test_share_no_seed(monkeypatch):
    def seeds_of(module, name):
        seeds, real = [], getattr(module, name)
        monkeypatch.setattr(module, name, lambda plan, *rest: seeds.append(plan.seed) or real(plan, *rest))
        return seeds

    checks, lessons = seeds_of(learner, "play"), seeds_of(training, "BatchDriver")
    test = sim.learn("greedy", **TINY).test
    assert len(set(checks)) == 1
    assert len({test.seed, checks[0], *lessons}) == 2 + len(lessons) == 5


@pytest.mark.parametrize(
    ("against", "options", "rival"),
    [
        (None, {"rules": "gin", "target": 100}, "gin-baseline"),
        (["hoarder", "greedy"], {"n_players": 6, "rules": "jokers", "target": 50}, "hoarder"),
        ("greedy", {"rules": {"max_turns": 1}}, "greedy"),  # Nobody ever scores.
    ],
)
def test_it_trains_for_any_game_and_table(against, options, rival):
    result = sim.learn(against, **TINY, **options)
    assert (result.rival, result.test.run.n_players) == (rival, options.get("n_players", 2))
    assert np.isfinite(result.table.net_points).all()


def test_ctrl_c_keeps_the_best_so_far(monkeypatch):
    def interrupted(*arguments, train=learner.train):
        yield from itertools.islice(train(*arguments), 2)
        raise KeyboardInterrupt

    monkeypatch.setattr(learner, "train", interrupted)
    result = sim.learn("greedy", **TINY | {"n_games": 20_000})
    assert result.interrupted and result.n_games == result.table.games.iloc[-1] == 200
    assert "interrupted after 200 games" in " ".join(str(result).split())


def test_the_latest_player_is_kept_unless_it_is_clearly_worse():
    luck = np.random.default_rng(1).normal(0, 10, (3, 400))
    luck -= luck.mean(axis=1, keepdims=True)

    def kept(*means):
        scores = [
            Scores(net_points=Sums.of(mean + row, np.arange(400), 10, UNBOUNDED))
            for mean, row in zip(means, luck, strict=True)
        ]
        checks = [learner._Check(n, [], each, {"net_points": means[n]}) for n, each in enumerate(scores)]
        return learner.best_check(checks).games

    assert (kept(0, 10, 9.5), kept(0, 10, 5), kept(10, 0, 0)) == (2, 1, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_games": 0}, "n_games"),
        ({"n_players": 7}, "n_players"),
        ({"test_games": 10**12}, "test_games"),
        ({"target": 0}, "target"),
        ({"against": []}, "against"),
        ({"against": "exprt"}, "expert"),
        ({"rules": "gin", "n_players": 3}, "Gin"),
        ({"rules": "gin", "against": ["greedy", "expert"]}, "gin-expert"),
    ],
)
def test_bad_input_is_refused_before_training(options, message, monkeypatch):
    monkeypatch.setattr(learner, "train", None)
    with pytest.raises(sim.InputError, match=message):
        sim.learn(**options)


def test_the_command_saves_a_player_that_other_commands_take(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    assert main(shlex.split("learn greedy --games 300 --test-games 60 --seed 1 --jobs 1 --out trained")) == 0
    assert {path.name for path in (tmp_path / "trained").iterdir()} >= {
        "learned.npz",
        "table.csv",
        "chart.png",
    }
    assert main(shlex.split("run trained/learned.npz greedy --games 10 --jobs 1")) == 0
    assert "\nlearned " in capsys.readouterr().out


def test_the_tape_is_the_same_interpreted_and_counts_a_game_played_twice_once():
    tape = Tape(2000, N_FEATURES)
    layers = Network(np.eye(N_FEATURES), np.random.default_rng(1), (32, 32)).layers()
    explorer = Explorer(sim.Model.from_layers(layers), 0.1, tape.at)

    def choices(*modes):
        for compiled in modes:
            play_chunk(make_plan([explorer, "greedy"], seed=1, compile=compiled), 0, 3)
        return np.column_stack(tape.take())

    compiled = choices(True)
    assert set(compiled[:, 0]) == {0, 1, 2}
    assert np.array_equal(compiled, choices(False))
    assert np.array_equal(compiled, choices(True, True))


def test_a_target_blends_later_values_and_gives_back_the_cost_of_exploring():
    choices = Choices(None, None, None, np.array([0, 2.0, 3, 0]), np.array([0, 5.0, 3, 0]), None)
    second = (1 - _TRACE) * 3 + _TRACE * 10
    first = (1 - _TRACE) * 2 + _TRACE * second + (5 - 2)
    targets = returns(choices, np.array([0, 0, 0, 1]), np.array([10.0, 10, 10, -1]))
    assert targets == pytest.approx([first, second, 10, -1])


def test_the_gains_of_a_match_add_up_to_its_result_less_the_fitted_chance():
    run = sim.play_matches(["expert", "greedy"], 1500, seed=1, n_jobs=1, record=False)
    mine = (run.players.strategy == "expert").to_numpy().reshape(-1, 2)
    odds = MatchOdds(100, 2)
    for _ in range(30):
        gains = odds.gains(run.players, mine)[mine]
    won = (run.matches.winner == "expert").to_numpy()
    chance = won - pd.Series(gains).groupby(run.games.match).sum()
    assert np.ptp(chance) < 1e-9
    assert chance[0] == pytest.approx(won.mean(), abs=0.03)


def test_the_network_fits_a_curve_and_ignores_a_feature_that_never_varied():
    rng = np.random.default_rng(1)
    rows = np.column_stack([rng.integers(0, 50, 20_000), np.full(20_000, 2)])
    network = Network(rows, rng, (32, 32))
    for _ in range(10):
        network.fit(rows, np.float32(abs(rows[:, 0] - 25) / 25), 2e-3)
    model = sim.Model.from_layers(network.layers())
    assert [model([x, 2]) for x in (5, 20, 40)] == pytest.approx([0.8, 0.2, 0.6], abs=0.03)
    assert model([5, 6]) == model([5, 2])


def test_a_logistic_network_learns_chances():
    rng = np.random.default_rng(1)
    rows = rng.integers(2, size=(20_000, 1))
    outcomes = rng.random((len(rows), 2)) < np.where(rows, [0.9, 0.5], [0.2, 0.05])
    network = Network(rows, rng, (8,), n_outputs=2, logistic=True)
    for rate in (0.03, 0.03, 0.01, 0.003, 0.001):
        network.fit(rows, outcomes, rate)
    model = sim.Model.from_layers(network.layers(), output="logistic")
    assert [*model([1]), *model([0])] == pytest.approx([0.9, 0.5, 0.2, 0.05], abs=0.02)
