import itertools
import shlex
import signal
from functools import partial

import numpy as np
import pytest

import sim
from sim.analysis.equity import by_strategy
from sim.analysis.metrics import Scores
from sim.analysis.stats.intervals import UNBOUNDED, Sums
from sim.cli import analyses, main
from sim.learning import interrupts, learner, training
from sim.learning.network import Network
from sim.learning.training import _TRACE, Choices, Explorer, MatchGains, Tape, returns
from sim.models.features import N_FEATURES
from sim.report import saving
from tests.compiling import unoptimised
from tests.report.charts.layout import faults
from tests.runs.support import make_plan, play_chunk

DEFAULT = signal.default_int_handler
TINY = {"n_games": 300, "test_games": 60, "seed": 1, "n_jobs": 1}


@pytest.fixture(scope="module")
def result():
    return sim.learn("expert", n_games=20_000, test_games=4000, seed=1, n_jobs=1)


def test_it_learns_to_beat_expert(result):
    curve = result.table
    assert curve.match_win_rate_high.iloc[0] < 0.5 < result.match_win_rate.low
    assert curve.games.is_monotonic_increasing and curve.games.iloc[-1] == result.n_games >= 20_000
    assert (result.test.winner, result.test.metric, result.test.target) == ("learned", "match_win_rate", 100)
    assert all(result.test.run.compiled.values())
    text = " ".join(str(result).split())
    assert (
        f"player wins {result.match_win_rate.value:.1%}" in text
        and "of the matches to 100 against expert" in text
    )
    assert (
        "Of the games in those matches, it wins" in text and "lower bound on how beatable expert is" in text
    )


def test_it_learns_for_another_metric_in_single_games():
    points, wins = (
        sim.learn("expert", metric=metric, n_games=10_000, test_games=4000, seed=1, n_jobs=1)
        for metric in ("net_points", "win_rate")
    )
    assert points.net_points.low > 0
    assert wins.tested("win_rate").low > points.tested("win_rate").high
    assert points.match_win_rate is None and points.test.n_games == 4000 and "match" not in str(points)
    with pytest.raises(sim.InputError, match="of single games"):
        points.plot(metric="match_win_rate")


@pytest.mark.parametrize("metric", [None, "net_points"])
def test_the_chart_shows_the_curve(result, metric):
    ax = result.plot(metric=metric)
    assert list(ax.lines[0].get_ydata()) == list(result.table[metric or "match_win_rate"])
    assert faults(ax) == []


def test_a_saved_player_is_a_name_and_plays_the_same_games(result, tmp_path):
    path = result.save(tmp_path / "new (2)" / "Mine.npz")
    for name in (path, str(path)):
        run = sim.play_matches([name, "expert"], result.test.n_matches, seed=1, n_jobs=1, record=False)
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

    checks, lessons = seeds_of(learner, "Series"), seeds_of(training, "BatchDriver")
    test = sim.learn("greedy", metric="net_points", **TINY).test
    assert len(set(checks)) == 1
    assert len({test.seed, checks[0], *lessons}) == 2 + len(lessons) == 5


@pytest.mark.parametrize(
    ("against", "options", "rival"),
    [
        (["hoarder", "greedy"], {"n_players": 6, "rules": "jokers", "target": 50}, "hoarder"),
        (None, {"metric": "net_points", "target": 5000}, "greedy"),
        ("greedy", {"rules": {"max_turns": 1}}, "greedy"),  # Nobody ever scores.
    ],
)
@unoptimised(level=1)
def test_it_trains_for_any_table_and_aim(against, options, rival):
    result = sim.learn(against, **TINY | {"n_games": 100}, **options)
    assert (result.rival, result.test.run.n_players) == (rival, options.get("n_players", 2))
    assert np.isfinite(result.table.net_points).all()


def test_ctrl_c_keeps_the_best_so_far(monkeypatch):
    def interrupted(*arguments, train=learner.train):
        yield from itertools.islice(train(*arguments), 2)
        raise KeyboardInterrupt

    monkeypatch.setattr(learner, "train", interrupted)
    result = sim.learn("greedy", **TINY | {"n_games": 20_000, "metric": "net_points"})
    assert result.interrupted and result.n_games == result.table.games.iloc[-1] == 200
    assert "interrupted after 200 games" in " ".join(str(result).split())


@pytest.mark.parametrize("first", ["first round", "later", "test"])
def test_no_number_of_ctrl_cs_loses_the_player(first, tmp_path, monkeypatch, request):
    request.addfinalizer(partial(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, DEFAULT)))

    def interrupted(*arguments, train=learner.train):
        if first == "later":
            yield next(train(*arguments))
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)
        yield next(train(*arguments))
        pytest.fail("It trained on.")

    def pressed_before(real):
        return lambda *arguments, **more: signal.raise_signal(signal.SIGINT) or real(*arguments, **more)

    if first != "test":
        monkeypatch.setattr(learner, "train", interrupted)
    for module, name in ((learner, "compare"), (saving, "result_files"), (analyses, "write_folder")):
        monkeypatch.setattr(module, name, pressed_before(getattr(module, name)))
    monkeypatch.setenv("MPLBACKEND", "agg")
    assert main(shlex.split(f"learn greedy --games 300 --test-games 60 --jobs 1 --out {tmp_path}")) == 0
    assert {path.name for path in tmp_path.iterdir()} >= {"learned.npz", "table.csv", "chart.png"}
    assert sim.simulate([tmp_path / "learned.npz", "greedy"], 2, n_jobs=1).labels[0] == "learned"
    assert signal.getsignal(signal.SIGINT) is DEFAULT


def test_ctrl_c_is_ignored_only_for_a_while():
    handler = interrupts.CtrlC()
    handler.awaited = "an endless loop"
    handler()
    handler.ignore(0)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            handler()
        handler()
        handler.ignore(0)


@pytest.mark.parametrize(("n_players", "label"), [(2, "'mine'"), (3, "'mine#[12]'")])
def test_an_opponent_that_fails_in_training_is_named(n_players, label, monkeypatch):
    class Buggy(sim.Strategy):
        def discard(self, view):
            return [view.best_discard][view.turn > 4]

    monkeypatch.setattr(learner.Runner, "prepare", lambda self: None)  # As if the fault were rare.
    with pytest.raises(sim.StrategyError, match=f"Strategy {label} failed"):
        sim.learn({"mine": Buggy}, n_players=n_players, compile=False, **TINY)


def test_the_latest_player_is_kept_unless_it_is_clearly_worse():
    luck = np.random.default_rng(1).normal(0, 10, (3, 400))
    luck -= luck.mean(axis=1, keepdims=True)

    def kept(*means):
        scores = [
            Scores(net_points=Sums.of(mean + row, np.arange(400), 10, UNBOUNDED))
            for mean, row in zip(means, luck, strict=True)
        ]
        checks = [learner._Check(n, [], each, {"net_points": means[n]}) for n, each in enumerate(scores)]
        return learner.best_check(checks, "net_points").games

    assert (kept(0, 10, 9.5), kept(0, 10, 5), kept(10, 0, 0)) == (2, 1, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_games": 0}, "n_games"),
        ({"n_players": 7}, "n_players"),
        ({"test_games": 10**12}, "test_games"),
        ({"target": 0}, "target"),
        ({"target": 5000}, "use metric='net_points'"),
        ({"metric": "wins"}, "metric must be"),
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


@pytest.mark.parametrize("lineup", [["expert", "greedy"], ["random", "expert"]])
def test_a_game_of_a_match_is_worth_more_the_more_it_nets_even_with_no_chance(lineup):
    run = sim.play_matches(lineup, 1500, seed=1, n_jobs=1, record=False)
    points = by_strategy(run, "points")
    gains = MatchGains(100, False).of(run.games.match.to_numpy(), points, 1)[:, 0]
    net = points[:, 0] - points[:, 1]
    assert np.corrcoef(gains, net)[0, 1] > 0.5
    assert gains[net < -40].mean() < -0.3 and gains[net < -40].mean() < gains[(net < 0) & (net >= -40)].mean()


def test_a_game_after_a_tie_beyond_the_target_has_a_worth():
    points = np.array([[300, 300], [400, 400], [60, 10], [520, 40], [40, 520]])
    gains = MatchGains(500, True).of(np.array([0, 0, 0, 1, 2]), points, 2)
    assert np.isfinite(gains).all() and gains[2, 0] > gains[2, 1]


def test_the_network_fits_a_curve_and_ignores_a_feature_that_never_varied():
    rng = np.random.default_rng(1)
    rows = np.column_stack([rng.integers(0, 50, 20_000), np.full(20_000, 2)])
    network = Network(rows, rng, (32, 32))
    for _ in range(10):
        network.fit(rows, np.float32(abs(rows[:, 0] - 25) / 25), 2e-3)
    model = sim.Model.from_layers(network.layers())
    assert [model([x, 2]) for x in (5, 20, 40)] == pytest.approx([0.8, 0.2, 0.6], abs=0.03)
    assert model([5, 6]) == model([5, 2])
