import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.container import BarContainer, ErrorbarContainer
from matplotlib.figure import Figure

import sim
from sim.report.charts import canvas
from sim.report.charts.accessor import score_distribution
from tests.report.charts.layout import LONG_LABELS, faults, new_axes, texts

OF_GAMES = ["win_rates", "points", "net_points", "scores", "endings", "seats"]
OF_MATCHES = ["match_win_rates", "score_race"]


@pytest.fixture(autouse=True)
def _no_windows():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def crowded():
    names = ["greedy", "counter", "hoarder", "random", "defensive", "high-card"]
    return sim.play_matches(dict(zip(LONG_LABELS, names, strict=True)), 60, seed=1, record=False)


@pytest.fixture(scope="module")
def run():
    return sim.simulate(["random", "greedy", "hoarder"], 1200, seed=1)


def drawn_bars(ax, which=0):
    """Each row's label, with its bar's length, its interval and its colour."""
    bars = [found for found in ax.containers if isinstance(found, BarContainer)][which]
    whiskers = [found for found in ax.containers if isinstance(found, ErrorbarContainer)][which]
    rows = zip(ax.get_yticklabels(), bars, whiskers.lines[2][0].get_segments(), strict=True)
    return {
        name.get_text(): ((bar.get_width(), *ends[:, 0]), to_hex(bar.get_facecolor()))
        for name, bar, ends in rows
    }


@pytest.mark.parametrize("name", OF_GAMES + OF_MATCHES)
def test_six_long_labels_are_neither_cut_nor_overlapping(crowded, name):
    ax = getattr(crowded.plot, name)()
    assert faults(ax) == []
    assert f"{crowded.n_games:,} games" in ax.get_title()
    if name not in ("seats", "endings"):
        assert {r"\$\frac\$ <b>x</b>", "_hidden", "=1+1 ../ü"} <= {text.get_text() for text in texts(ax)}


@pytest.mark.parametrize("name", OF_GAMES + OF_MATCHES)
def test_a_chart_uses_the_axes_given_and_changes_nothing_else(crowded, name):
    ax, settings = new_axes((9, 6)), dict(matplotlib.rcParams)
    assert getattr(crowded.plot, name)(ax=ax) is ax
    assert ax.has_data()
    assert tuple(ax.figure.get_size_inches()) == (9, 6)
    assert pyplot.get_fignums() == []
    assert dict(matplotlib.rcParams) == settings


@pytest.mark.parametrize("name", ["scores", *OF_MATCHES])
def test_nothing_is_cut_off_in_a_figure_without_a_layout(name):
    run = sim.play_matches(["greedy", "random"], 20, seed=1, record=False)
    assert faults(getattr(run.plot, name)(pyplot.subplots()[1])) == []


@pytest.mark.parametrize("name, column", [("win_rates", "win_rate"), ("points",) * 2, ("net_points",) * 2])
def test_bars_show_the_summary_in_each_strategys_colour(run, name, column):
    bars, summary = drawn_bars(getattr(run.plot, name)()), run.summary()
    assert list(bars) == list(summary[column].sort_values(ascending=False).index)
    for label, (numbers, colour) in bars.items():
        assert numbers == pytest.approx(
            tuple(summary.loc[label, [column, f"{column}_low", f"{column}_high"]])
        )
        assert colour.upper() == canvas.strategy_colours([label])[label]


def test_seats_show_the_share_of_decided_games(run):
    shares = [numbers[0] for numbers, _ in drawn_bars(run.plot.seats()).values()]
    assert shares == pytest.approx(list(run.games.winner_seat.value_counts(normalize=True).sort_index()))


@pytest.mark.parametrize("factor", [1, 2, 3])
@pytest.mark.parametrize("scale", [8, 20, 45])
def test_scores_that_are_often_multiplied_draw_no_saw(factor, scale):
    wins = pd.Series(1e5 * np.exp(-np.arange(10 * scale) / scale))
    wins = wins.add(wins.set_axis(factor * wins.index), fill_value=0)
    ax = score_distribution(wins.to_frame("a"), 1, new_axes())
    assert (np.diff(ax.patches[0].get_data().values) > 0).all()


def test_the_endings_of_gin_are_its_own():
    run = sim.simulate(["gin-baseline", "gin-seeker"], 300, seed=1, rules="gin", record=False)
    shares = {name: numbers[0] for name, (numbers, _) in drawn_bars(run.plot.endings()).items()}
    assert list(shares) == ["gin", "knock", "undercut", "wall", "turn limit"]
    assert list(shares.values()) == list(run.games.outcome.value_counts(normalize=True, sort=False))


def test_the_main_chart_of_matches_shows_games_too(crowded, run):
    ax, summary = crowded.plot(), crowded.summary()
    assert drawn_bars(ax, 0)["greedy"][0][0] == summary.match_win_rate["greedy"]
    assert drawn_bars(ax, 1)["greedy"][0][0] == summary.win_rate["greedy"]
    assert run.plot().get_title().startswith("Win rate")


def test_a_saved_run_is_drawn_without_its_moves(run, tmp_path):
    saved = sim.load(run.save(tmp_path / "run"))
    for part in (tmp_path / "run" / "moves").iterdir():
        part.unlink()
    for name in OF_GAMES:
        ours, theirs = (getattr(one.plot, name)(Figure().add_subplot()) for one in (run, saved))
        assert [text.get_text() for text in ours.texts] == [text.get_text() for text in theirs.texts] != []
    assert not {"games", "players", "moves"} & set(vars(saved))


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("rules", [{}, {"max_turns": 1}], ids=["one game", "no winner"])
def test_the_smallest_runs_are_drawn(rules):
    run = sim.play_matches(["greedy", "greedy"], 1, match_games=1, seed=1, rules=rules)
    for name in OF_GAMES + OF_MATCHES:
        ax = getattr(run.plot, name)()
        assert faults(ax) == []
        assert not any("nan" in text.get_text() for text in texts(ax))


def test_text_can_be_read_in_a_dark_style(run):
    with matplotlib.style.context("dark_background"):
        ax = run.plot()
        assert to_hex(ax.figure.get_facecolor(), keep_alpha=True) == "#000000ff"
        assert {to_hex(text.get_color()) for text in texts(ax)} == {"#ffffff"}


def test_what_cannot_be_drawn_is_refused_before_a_figure_opens(run, crowded):
    with pytest.raises(sim.InputError, match="play_matches"):
        run.plot.score_race()
    with pytest.raises(sim.InputError, match="from 0 to 59"):
        crowded.plot.score_race(match=60)
    assert pyplot.get_fignums() == []
