import pytest
from matplotlib import pyplot

import sim
from tests.report.charts.layout import faults, new_axes

PAIR = ["hoarder", "greedy"]


@pytest.fixture(scope="module")
def sizes():
    return sim.deal_sizes(PAIR, n_games=600, hand_sizes=[6, 7, 10], seed=4)


def test_a_cell_is_what_simulate_gives(sizes):
    games = sim.simulate(PAIR * 2, 600, rules={"hand_size": 7}, seed=4, record=False).games
    row = sizes.table.query("n_players == 4 and hand_size == 7").iloc[0]
    finished = games[games.outcome.isin(["out", "rummy"])]
    assert row.win_share == pytest.approx(finished.winner.astype(str).str.startswith("hoarder").mean())
    assert row.turns == pytest.approx(finished.turns.mean())
    assert row.score == pytest.approx(finished.points.mean())
    assert row.rummy_rate == pytest.approx((games.outcome == "rummy").mean())
    assert row.first_seat_edge == pytest.approx((finished.winner_seat == 0).mean() - 0.25)


def test_a_deal_too_large_is_left_out(sizes):
    assert sizes.skipped[["n_players", "hand_size"]].to_numpy().tolist() == [[6, 10]]
    assert "8 deal sizes, 600 games each" in repr(sizes)
    assert "<table" in sizes._repr_html_()


@pytest.mark.parametrize(
    "metric",
    ["win_share", "win_share_by_seat", "turns", "score", "rummy_rate", "stalemate_rate", "first_seat_edge"],
)
def test_each_chart_marks_the_standard_deals(sizes, metric):
    ax = sizes.plot(new_axes(), metric)
    (rings,) = [line.get_xydata().tolist() for line in ax.lines if line.get_markerfacecolor() == "none"]
    values = sizes.table.set_index(["n_players", "hand_size"])[metric]
    assert rings == [[cards, values[n, cards]] for n, cards in ((2, 10), (4, 7), (6, 6))]
    assert "4,800 games" in ax.get_title()
    assert faults(ax) == []


def test_the_share_by_seat_is_even_for_equals_at_any_table():
    table = sim.deal_sizes(
        ["greedy", "greedy"], n_games=3000, n_players=[2, 3, 5], hand_sizes=[6], seed=1
    ).table
    assert list(table.win_share) == pytest.approx([1 / 2, 2 / 3, 3 / 5], abs=0.03)
    assert (table.win_share_by_seat_low < 0.5).all() and (table.win_share_by_seat_high > 0.5).all()


def test_the_share_by_seat_compares_one_seat_of_each():
    (row,) = sim.deal_sizes(PAIR, n_games=300, n_players=[3], hand_sizes=[7], seed=4).table.itertuples()
    first, other, third = sim.simulate([*PAIR, PAIR[0]], 300, seed=4).summary().win_rate
    assert row.win_share_by_seat == pytest.approx((first + third) / 2 / ((first + third) / 2 + other))


def test_small_multiples_share_their_axes_and_show_every_point(sizes):
    figure = sizes.plot_panels(["turns", "score"])
    assert [ax.get_title() for ax in figure.axes] == ["2 players", "4 players", "6 players", "", "", ""]
    (limits,) = {ax.get_ylim() for ax in figure.axes[3:]}
    assert limits[0] == 0 and limits[1] > sizes.table.score_high.max()
    assert faults(*figure.axes) == []
    pyplot.close(figure)


def test_bad_input_is_refused(sizes):
    with pytest.raises(sim.InputError, match="Did you mean 'turns'"):
        sizes.plot(metric="turn")
    with pytest.raises(sim.InputError, match="two strategies"):
        sim.deal_sizes(["greedy"])
