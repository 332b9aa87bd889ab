import pytest

import sim
from sim.report.charts.deals import METRICS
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


@pytest.mark.parametrize("metric", METRICS)
def test_each_chart_marks_the_standard_deals(sizes, metric):
    ax = sizes.plot(new_axes(), metric)
    (rings,) = [line.get_xydata().tolist() for line in ax.lines if line.get_markerfacecolor() == "none"]
    values = sizes.table.set_index(["n_players", "hand_size"])[metric]
    assert rings == [[cards, values[n, cards]] for n, cards in ((2, 10), (4, 7), (6, 6))]
    assert "4,800 games" in ax.get_title()
    assert faults(ax) == []


def test_bad_input_is_refused(sizes):
    with pytest.raises(sim.InputError, match="Did you mean 'turns'"):
        sizes.plot(metric="turn")
    with pytest.raises(sim.InputError, match="two strategies"):
        sim.deal_sizes(["greedy"])
