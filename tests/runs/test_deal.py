import pandas as pd
import pytest
from scipy.stats import chisquare

import sim

LINEUP, DEAL = {"me": "expert", "you": "greedy"}, {"me": "7h 8h 9h", "upcard": "Kc"}


def test_the_given_cards_are_dealt_and_the_others_evenly():
    moves = sim.simulate(LINEUP, 6000, deal=DEAL, seed=1, duplicate=False).moves
    assert set(moves.query("action == 'upcard'").cards) == {"Kc"}
    dealt = moves.query("action == 'deal'")
    mine, yours = (dealt[dealt.strategy == one].cards.astype(str).value_counts() for one in LINEUP)
    assert mine[["7h", "8h", "9h"]].tolist() == [6000] * 3
    first_draws = moves.query("action == 'draw_stock'").groupby("game").cards.first().astype(str)
    for counts in (mine.drop(["7h", "8h", "9h"]), yours):
        assert len(counts) == 48 and chisquare(counts).pvalue > 0.001
    assert first_draws.nunique() == 48


@pytest.mark.parametrize("record", [True, False])
def test_such_a_run_saves_resumes_and_replays(tmp_path, record):
    whole = sim.simulate(LINEUP, 40, deal=DEAL, seed=1, compile=False)
    sim.simulate(LINEUP, 10, deal=DEAL, seed=1, out=tmp_path, record=record)
    with pytest.raises(sim.InputError, match="with deal="):
        sim.simulate(LINEUP, 40, seed=1, out=tmp_path, resume=True, record=record)
    sim.simulate(LINEUP, 40, deal=DEAL, seed=1, out=tmp_path, resume=True, record=record)
    run = sim.load(tmp_path)
    pd.testing.assert_frame_equal(run.players, whole.players)
    assert run.deal == DEAL and "me is dealt 7h 8h 9h, and the upcard is Kc" in str(run)
    assert run.replay(33).record() == whole.replay(33).record()
    assert len(run.decisions("discard")) == len(whole.decisions("discard"))


def test_compare_and_sweep_value_a_starting_hand():
    deal = {"greedy": "7h 8h 9h Kc Kd Ks 2c 3c 4c"}
    result = sim.compare("greedy", "expert", deal=deal, metric="win_rate", seed=1)
    assert result.winner == "greedy" and "greedy is dealt" in result.verdict
    options = {"n_games": 400, "seed": 1, "metric": "win_rate"}
    table = sim.sweep(["greedy", "expert"], {"hand_size": [9, 10]}, deal=deal, **options).table
    assert (table.query("strategy == 'greedy'").win_rate > 0.7).all()


def test_a_match_has_the_deal_in_its_first_game_only():
    moves = sim.play_matches(LINEUP, 30, match_games=2, deal=DEAL, seed=1).moves
    upcards = moves.query("action == 'upcard'").cards
    assert set(upcards[::2]) == {"Kc"} and upcards[1::2].nunique() > 5


@pytest.mark.parametrize(
    ("deal", "message"),
    [
        ({"mee": "7h"}, "Did you mean 'me'"),
        ({"me": "7h", "you": "7h"}, "none left"),
        ({"me": "X1"}, "0 jokers"),
        ({"upcard": "7h 8h"}, "gets only 1"),
        ({"me": "7z"}, "not a card"),
        ({"me": 7}, "needs cards"),
        ("7h 8h", "must be a dict"),
    ],
)
def test_a_deal_that_cannot_be_is_refused(deal, message):
    with pytest.raises(sim.InputError, match=message):
        sim.simulate(LINEUP, 2, deal=deal)
