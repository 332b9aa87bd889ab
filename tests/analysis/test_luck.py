import math

import numpy as np
import pytest
from scipy import stats

import sim
import strategies
from sim.analysis.compare import luck
from sim.analysis.stats.intervals import mean_interval
from tests.report.charts.layout import faults

pytestmark = pytest.mark.usefixtures("quick_to_compile")


def test_known_shares_are_found_and_their_intervals_cover_them():
    chance, n_deals = np.random.default_rng(1), 300
    deals, truth, covered = np.arange(2 * n_deals) // 2, np.array([9, 15, 1]) / 25, np.zeros(3)
    for _ in range(300):
        hands = np.repeat(chance.normal(0, 3, n_deals), 2) * np.tile([1, -1], n_deals)
        found = np.array(luck.shares(1 + hands + chance.normal(0, 15**0.5, (2, 2 * n_deals)), deals))
        assert found[:, 0].sum() == pytest.approx(1)
        covered += (found[:, 1] <= truth) & (truth <= found[:, 2])
    assert all(0.92 < share < 0.99 for share in covered / 300)


@pytest.mark.parametrize("wins", [800, 600, 520])
def test_the_length_needed_is_that_of_the_binomial(wins):
    values = np.tile(np.repeat([-1.0, 1.0], [wins, 1000 - wins]), 100)
    found = luck.length_needed(values, mean_interval(values, np.arange(len(values))))
    exact = next(n for n in range(1, 5000) if stats.binom.sf(n // 2, n, wins / 1000) >= 0.95)
    assert found.low <= exact <= found.high
    assert found.value == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("rules", ["basic", "gin"])
def test_the_second_playing_has_the_same_deal_and_other_draws(rules):
    lineup = [strategies.Greedy(), strategies.HighCard()]
    one, other = (
        sim.simulate(players, 20, seed=1, rules=rules, n_jobs=1).moves
        for players in (lineup, [luck._OtherDraws(player) for player in lineup])
    )

    def cards(moves, *actions):
        return (
            moves[moves.action.isin(actions)]
            .groupby("game")
            .head(21 if "deal" in actions else 1)
            .cards.to_numpy()
        )

    assert (cards(one, "deal", "upcard") == cards(other, "deal", "upcard")).all()
    assert (cards(one, "draw_stock") == cards(other, "draw_stock")).mean() < 0.3


def test_the_leader_really_is_ahead_95_times_in_100_after_that_many_games():
    result = sim.skill_and_luck("greedy", "expert", n_games=20_000, n_matches=500, seed=1, n_jobs=1)
    assert list(result.needed.leader) == ["expert"] * 3
    length = int(result.needed.length["net points"])
    players = sim.simulate(["expert", "greedy"], 800 * length, seed=2, duplicate=False, record=False).players
    totals = players.net_points[players.strategy == "expert"].to_numpy().reshape(-1, length).sum(axis=1)
    assert (totals > 0).mean() == pytest.approx(0.95, abs=0.03)
    assert f"expert is ahead on points 95% of the time after {length:,} games." in str(result)
    assert str(result).splitlines()[1].startswith("Of the variance in who wins a match to 100, ")
    assert result.table.match_win_share.sum() == pytest.approx(1)
    assert faults(result.plot()) == []


@pytest.mark.parametrize("rules", ["basic", "gin"])
def test_equal_players_show_no_skill(rules):
    result = sim.skill_and_luck("greedy", "greedy", n_games=2000, rules=rules, seed=1, n_jobs=1)
    assert result.table.loc["skill", ["net_points_share", "win_share_low"]].tolist() == [0, 0]
    assert 0.05 < result.table.net_points_share["deal"] < result.table.net_points_share["draws"]
    assert result.needed.leader.isna().all() and (result.needed.length == math.inf).all()
    assert "Neither is clearly better on points." in str(result)


def test_the_result_is_the_same_interpreted():
    one, other = (
        sim.skill_and_luck("greedy", "high-card", n_games=60, n_matches=0, seed=1, n_jobs=1, compile=compile)
        for compile in (True, False)
    )
    assert str(one) == str(other) and one.table.equals(other.table)
    assert list(one.needed.index) == ["net points", "games won"]


def test_games_that_nobody_wins_have_no_shares():
    result = sim.skill_and_luck("greedy", "random", n_games=50, n_matches=0, rules={"max_turns": 1}, seed=1)
    assert "Nobody won" in str(result)
    assert faults(result.plot()) == []
