import itertools

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure

import sim
from sim.report.charts.canvas import Palette, label, strategy_colours
from tests.report.charts.layout import LONG_LABELS, faults, new_axes

# Machado, Oliveira and Fernandes (2009), for linear RGB.
EYES = {
    "usual": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
}


@pytest.fixture(scope="module")
def run():
    return sim.simulate(["greedy", "random"], 200, seed=1, record=False)


@pytest.fixture(scope="module")
def sizes():
    return sim.deal_sizes(["greedy", "random"], n_games=60, n_players=range(2, 7), hand_sizes=[6, 7], seed=1)


def fills(ax):
    return [to_hex(bar.get_facecolor()) for bar in ax.containers[0]]


def lab(colour, eye):
    linear = np.clip(np.array(eye) @ np.array(to_rgb(colour)) ** 2.2, 0, 1)
    x, y, z = np.cbrt([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]] @ linear)
    return np.array([116 * y, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("eye", EYES)
def test_colours_differ_for_the_colour_blind_too(eye):
    names = ["greedy", "expert", "counter", "defensive", "hoarder", "high-card", "master", "random"]
    for colours in strategy_colours(names), Palette().player_counts(range(2, 7)):
        for a, b in itertools.combinations(colours.values(), 2):
            assert np.linalg.norm(lab(a, EYES[eye]) - lab(b, EYES[eye])) > 15, (a, b)


def test_a_strategy_keeps_its_colour():
    assert (
        strategy_colours(["greedy", "a"])["greedy"] == strategy_colours(["b", "random", "greedy"])["greedy"]
    )
    assert strategy_colours(["greedy", "a"])["a"] == strategy_colours(["a", "expert", "random"])["a"]
    assert strategy_colours(["a", "b"]) == strategy_colours(["b", "a"])


@pytest.mark.parametrize("built_ins", [[], ["greedy", "expert"], ["greedy", "random", "search", "hoarder"]])
def test_fourteen_strategies_get_fourteen_colours(built_ins):
    labels = built_ins + [f"mine {i}" for i in range(14 - len(built_ins))]
    assert len(set(strategy_colours(labels).values())) == 14


@pytest.mark.parametrize(
    ("palette", "expected"),
    [
        (["red", "blue"], ["#ff0000", "#0000ff"]),
        ({"random": "black"}, ["#0072b2", "#000000"]),
        ("Dark2", ["#1b9e77", "#d95f02"]),
    ],
)
def test_a_palette_sets_the_colours(run, palette, expected):
    assert fills(run.plot(new_axes(), palette=palette)) == expected


def test_the_callers_settings_are_followed(run):
    settings = {"font.size": 7, "axes.titlesize": 15, "axes.edgecolor": "red", "figure.figsize": (3.5, 2)}
    with matplotlib.rc_context(settings | {"axes.prop_cycle": matplotlib.cycler(color=["lime", "black"])}):
        ax = run.plot()
        assert faults(ax) == []
    pyplot.close(ax.figure)
    assert ax.figure.get_figwidth() == 3.5
    assert (ax.title.get_size(), ax.xaxis.label.get_size(), ax.get_yticklabels()[0].get_size()) == (15, 7, 7)
    assert ax.spines["top"].get_visible() and to_hex(ax.spines["top"].get_edgecolor()) == "#ff0000"
    assert fills(ax) == ["#00ff00", "#000000"]


def test_the_title_and_the_legend_are_the_callers(sizes):
    assert sizes.plot(new_axes(), title="$5 a game").get_title() == r"\$5 a game"
    ax = sizes.plot(new_axes(), title=False, legend=False)
    assert ax.get_title() == "" and ax.get_legend() is None


def test_a_grid_of_four_has_one_legend_and_no_text_on_other_text(sizes):
    axes = Figure((7, 6), layout="constrained").subplots(2, 2).ravel()
    for ax, metric in zip(axes, ["turns", "score", "rummy_rate", "first_seat_edge"], strict=True):
        sizes.plot(ax, metric)
    assert sum(ax.get_legend() is not None for ax in axes) == 1
    assert faults(*axes) == []
    assert sizes.plot(axes[3], legend=True).get_legend() is not None


def test_no_axis_of_shares_passes_100_percent(run):
    assert run.summary().win_rate_high.max() > 0.96
    assert run.plot(new_axes()).get_xlim() == (0, 1)


def test_long_labels_are_wrapped_and_stay_distinct():
    shown = [label(text) for text in LONG_LABELS]
    assert len(set(shown)) == len(shown)
    assert all(len(text.splitlines()) <= 4 and max(map(len, text.splitlines())) <= 24 for text in shown)
    assert label("high-card") == "high-card"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ax": [1, 2]}, "one matplotlib Axes"),
        ({"palete": "Dark2"}, "Did you mean 'palette'"),
        ({"palette": "nope"}, "palette must be"),
        ({"palette": []}, "palette must be"),
        ({"palette": {"greedy": "bleu"}}, "palette must be"),
        ({"legend": "left"}, "legend must be"),
        ({"title": 3}, "title must be"),
    ],
)
def test_bad_options_are_refused_before_a_figure_opens(run, options, message):
    before = pyplot.get_fignums()
    with pytest.raises(sim.InputError, match=message):
        run.plot(**options)
    assert pyplot.get_fignums() == before
