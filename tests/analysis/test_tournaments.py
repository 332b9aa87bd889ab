import numpy as np
import pytest

import sim
from tests.analysis.players import Idle


def test_strategies_are_ranked_and_twins_are_not_parted():
    result = sim.tournament(["random", "greedy", "greedy"], n_games=600, metric="win_rate", seed=1)
    assert result.table["rank"].to_dict() == {"greedy#1": 1, "greedy#2": 1, "random": 3}
    assert result.table.rating.mean() == pytest.approx(1500)
    assert result.n_games == 1800 and result.cycles == []
    assert "share rank 1" in str(result)


def test_head_to_head_is_the_share_of_the_decided_games():
    result = sim.tournament(["greedy", "high-card", "random"], n_games=501, metric="win_rate", seed=1)
    winners = sim.simulate(["greedy", "high-card"], 501, seed=1, record=False).games.winner.dropna()
    share = (winners == "greedy").mean()
    assert result.head_to_head.loc["greedy", "high-card"] == pytest.approx(share)
    assert result.head_to_head.loc["high-card", "greedy"] == pytest.approx(1 - share)


def test_larger_tables_seat_every_combination():
    result = sim.tournament(
        ["greedy", "high-card", "random", "counter"], 3, n_games=300, metric="win_rate", seed=1
    )
    assert result.n_games == 1200 and set(result.table.n_games) == {900}
    assert result.table.index[-1] == "random" and result.table.net_points.sum() == pytest.approx(0)


def test_a_strategy_that_wins_no_game_has_a_finite_rating_and_a_note():
    result = sim.tournament(
        {"g": "greedy", "i": Idle, "j": Idle}, n_games=100, seed=1, rules={"max_turns": 80}
    )
    assert np.isfinite(result.table.to_numpy()).all()
    assert result.table["rank"].to_dict() == {"g": 1, "i": 2, "j": 2}
    assert "won no match" in str(result) and "nan" not in str(result).lower()


def test_one_game_ranks_nobody_apart():
    assert set(sim.tournament(["greedy", "random", "counter"], n_games=1, seed=1).table["rank"]) == {1}


def test_a_cycle_is_pointed_out(monkeypatch):
    from sim.analysis.compare import tournaments

    # Rummy has no known cycle, so each pair's table is seated with greedy for its winner.
    def rigged(plan, n_games, options):
        winner = {"ab": "a", "bc": "b", "ac": "c"}["".join(plan.labels)]
        return sim.simulate({x: "greedy" if x == winner else "random" for x in plan.labels}, n_games, seed=1)

    monkeypatch.setattr(tournaments, "play_games", rigged)
    result = sim.tournament(dict.fromkeys("abc", "greedy"), n_games=200, metric="win_rate", seed=1)
    assert result.cycles == [("a", "b", "c")] and set(result.table["rank"]) == {1}
    assert "a beats b, which beats c, which beats a" in " ".join(str(result).split())


def test_a_drawn_seed_reproduces_the_result():
    first = sim.tournament(["greedy", "random", "counter"], n_games=50)
    again = sim.tournament(["greedy", "random", "counter"], n_games=50, seed=first.seed, n_jobs=1)
    assert first.table.equals(again.table)


@pytest.mark.parametrize(
    ("strategies", "n_players", "message"),
    [(["greedy"], 2, "needs 2 strategies"), (["greedy"] * 3, 4, "needs 4"), (["greedy"] * 8, 7, "2 to 6")],
)
def test_bad_input(strategies, n_players, message):
    with pytest.raises(sim.InputError, match=message):
        sim.tournament(strategies, n_players)


@pytest.mark.parametrize("n_games", [30, 50, 200])
def test_a_shutout_earns_a_rank_of_its_own(n_games):
    result = sim.tournament(
        ["greedy", Idle, Idle], n_games=n_games, metric="win_rate", rules={"max_turns": 60}, seed=1
    )
    assert result.table["rank"].tolist() == [1, 2, 2]


def test_gin_is_rated_and_a_built_in_of_another_game_is_refused_before_any_game(monkeypatch):
    result = sim.tournament(["random", "gin-baseline"], n_games=400, rules="oklahoma", seed=1)
    assert result.table["rank"].to_dict() == {"gin-baseline": 1, "random": 2}
    monkeypatch.setattr("sim.analysis.compare.tournaments.play_games", lambda *_: pytest.fail("played"))
    with pytest.raises(sim.InputError, match="'expert' does not play Gin"):
        sim.tournament(["random", "gin-baseline", "expert"], rules="gin")
