import io

import pytest
from matplotlib.figure import Figure

import sim
from tests.analysis.players import Lazy

ODD = r"<b>$\x$</b>"


@pytest.fixture(scope="module")
def results():
    odd = {ODD: "greedy", "_b": "random"}
    return {
        "compare": sim.compare("greedy", "random", n_games=40, seed=1),
        "tournament": sim.tournament(odd, n_games=40, seed=1),
        "sweep": sim.sweep(odd, {"hand_size": [7, 3, 5]}, n_games=40, seed=1),
        "choices": sim.sweep(odd, {"aces": ["low", "wrap"], "hand_size": [None, 5]}, n_games=40, seed=1),
        "grid": sim.sweep(["greedy"], {"n_players": [2, 6], "hand_size": [4, 6, 12]}, n_games=40, seed=1),
        "explain": sim.explain("greedy", "random", n_games=4, seed=1),
        "tune": sim.tune(Lazy, {"wait": (0, 40)}, n_trials=3, n_games=20, seed=1),
    }


def drawn(plot, **options):
    ax = Figure().add_subplot()
    assert plot(ax=ax, **options) is ax
    ax.figure.savefig(io.BytesIO(), format="png", dpi=30)
    return ax


@pytest.mark.parametrize(
    ("name", "method", "options"),
    [
        ("compare", "plot", {"metric": "net_points"}),
        ("tournament", "plot", {}),
        ("tournament", "plot_ratings", {}),
        ("choices", "plot", {"strategy": "_b"}),
        ("explain", "plot", {}),
        ("explain", "plot_worth", {}),
        ("tune", "plot", {}),
        ("tune", "plot", {"parameter": "wait"}),
    ],
)
def test_each_chart_draws_on_the_given_axes_and_counts_its_games(results, name, method, options):
    ax = drawn(getattr(results[name], method), **options)
    assert "games" in ax.get_title() and ax.has_data()


def test_a_sweep_has_a_line_for_each_strategy_in_the_order_of_x(results):
    ax = drawn(results["sweep"].plot)
    rows = results["sweep"].table.query("strategy == '_b'").sort_values("hand_size")
    assert ax.lines[1].get_xydata().tolist() == rows[["hand_size", "match_win_rate"]].to_numpy().tolist()


def test_a_heat_map_leaves_impossible_cells_blank(results):
    cells = drawn(results["grid"].plot, kind="heatmap").images[0].get_array()
    assert cells.mask.tolist() == [[False, False, False], [False, False, True]]
    assert cells.compressed().tolist() == list(results["grid"].cells.turns)


def test_labels_stay_text_in_a_notebook(results):
    for name in "tournament", "sweep":
        assert "&lt;b&gt;" in results[name]._repr_html_() and "<b>" not in results[name]._repr_html_()
    assert all(f"seed {result.seed}" in result._repr_html_() for result in results.values())


@pytest.mark.parametrize("options", [{"metric": "wins"}, {"strategy": "nobody"}, {"kind": "pie"}])
def test_bad_options(results, options):
    with pytest.raises(sim.InputError, match=next(iter(options.values()))):
        results["sweep"].plot(**options)
