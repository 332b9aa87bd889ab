"""tests/benchmarks/strength.py measures `master` closely. These few games catch ill-fitting weights."""

import pytest

import sim
from sim.models.features import DISCARD, N_FEATURES, Choice, features, situation_of
from strategies import Master
from tests.referee.tables import check_run

QUIET = {"seed": 7, "n_jobs": 1, "record": False}


@pytest.mark.parametrize(
    ("field", "rules", "least"),
    [(["expert"], None, 15), (["expert"] * 3, None, 10), (["gin-baseline"], "gin", 4)],
)
def test_it_scores_far_more_than_the_heuristics(field, rules, least):
    run = sim.simulate(["master", *field], 4000, rules=rules, **QUIET)
    assert run.summary().loc["master", "net_points"] > least


@pytest.mark.parametrize(
    ("rival", "rules", "least"), [("expert", None, 0.6), ("counter", None, 0.8), ("gin-baseline", "gin", 0.7)]
)
def test_it_wins_matches(rival, rules, least):
    run = sim.play_matches(["master", rival], 600, rules=rules, **QUIET)
    assert (run.matches.winner == "master").mean() > least


def test_it_plays_to_the_scores_only_in_a_match_with_a_target():
    def first_games(**match):
        run = sim.play_matches(["master", "greedy"], 300, **match, **QUIET)
        return run.games.groupby("match").head(1)

    for_points, far_from_the_end, to_win = (first_games(match_games=1, target=x) for x in (None, 500, 5))
    assert for_points.equals(far_from_the_end)
    assert not for_points.equals(to_win)


@pytest.mark.parametrize(
    "rules", ["gin", "oklahoma", {"game": "gin", "hand_size": 3, "card_points": {"A": 15}}]
)
def test_it_plays_gin_legally_and_alike_in_both_modes(rules):
    compiled, interpreted = (
        sim.simulate(["master", "greedy"], 4, seed=1, rules=rules, n_jobs=1, compile=on)
        for on in (True, False)
    )
    assert all(compiled.compiled.values())
    assert compiled.moves.equals(interpreted.moves)
    check_run(compiled)


def test_it_takes_over_in_mid_game_and_discards_the_useless_king():
    view = sim.position("7h 8h 9h 4c 4d 4s 2d 3d Kc")
    assert Master().discard(view) == sim.Card("Kc")
    assert sim.Rollouts("master", "greedy").value(view, sim.Card("Kc"), n=200, seed=1).win_rate > 0.7


def test_the_features_count_the_draws_that_go_out():
    view = sim.position("7h 8h 9h 4c 4d 4s 2d 3d Kc")
    parts = features(view, situation_of(view), Choice(DISCARD, view.hand - "Kc", sim.CardSet("Kc")))
    assert sum(map(len, parts)) == N_FEATURES
    _, helps, _, _, finishes, near_finishes, *_ = parts[3]
    # Ad goes out, and so does 4h, which frees 4d. 6h, Th and 5d each leave two loose cards.
    assert (helps, finishes, near_finishes) == (5, 2, 5)
