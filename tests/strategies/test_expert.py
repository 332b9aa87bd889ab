import pytest

import sim
from sim import Card, GoRummy, LayOff, Meld, position
from strategies import Expert

FAR_FROM_RUMMY = "Kc Kd Ks Qc Qd Qh 2c 5d 8h 3s 9c"


def test_it_holds_while_the_opponent_has_many_cards():
    assert Expert().play(position(FAR_FROM_RUMMY)) is None


def test_it_melds_when_the_opponent_may_go_out():
    view = position(
        FAR_FROM_RUMMY, ["4h 5h 6h", "5s 6s 7s", "7d 8d 9d"], hand_sizes={1: 1}, has_played={1: True}
    )
    assert isinstance(Expert().play(view), Meld)


@pytest.mark.parametrize(
    "options",
    [
        {"has_played": True},
        {"turn": 100},
        {"turn": 9, "rules": {"max_turns": 10}},
        {"rules": "block", "hand_sizes": {1: 39}},
    ],
)
def test_it_does_not_hold_without_the_time_or_the_right_to_go_rummy(options):
    assert isinstance(Expert().play(position(FAR_FROM_RUMMY, **options)), Meld)


@pytest.mark.filterwarnings("ignore:No real game")
def test_it_finishes_the_turn_in_which_it_stopped_holding():
    assert Expert().play(position("7h Kc 2d 9s", ["4h 5h 6h"], melded_this_turn=True)) == LayOff("7h", 0)


def test_it_goes_rummy():
    assert Expert().play(position("7h 8h 9h Kc Kd Ks 2d")) == GoRummy()


def test_it_leaves_a_card_that_would_only_trade_one_meld_for_another():
    view = position("7h 8h 9h 9c Kd 2s", top_discard="9d", phase="draw")
    assert view.fits("9d")
    assert not Expert().take_discard(view)


def test_it_takes_a_card_that_brings_many_outs_but_only_early():
    def takes(top, turn):
        return Expert().take_discard(position("7h 8c Kd 2s", top_discard=top, phase="draw", turn=turn))

    assert takes("8h", turn=1)
    assert not takes("8h", turn=100)
    assert not takes("4d", turn=1)


def test_it_does_not_take_a_meld_that_it_could_never_put_down():
    def takes(rules):
        return Expert().take_discard(position("7h 8h", top_discard="9h", phase="draw", rules=rules))

    assert takes({})
    assert not takes({"discard_to_go_out": True})


def test_it_keeps_live_pairs_jokers_and_what_the_next_player_wants():
    assert Expert().discard(position("Kc Kd 3h 3s", discard_pile="3c 3d")).rank == 3
    assert Expert().discard(position("X1 7c", rules={"jokers": 1})) == Card("7c")
    assert Expert().discard(position("Kc Qh", known={1: "Kd"})) == Card("Qh")
    assert Expert().discard(position("Kc Qh", known={1: "Qd"})) == Card("Kc")


def test_it_wins_65_percent_against_greedy_and_is_ahead_on_points():
    row = sim.simulate(["expert", "greedy"], 20_000, seed=7, n_jobs=1, record=False).summary().loc["expert"]
    assert row.win_rate_low > 0.65
    assert row.net_points_low > 0


@pytest.mark.parametrize("n_players", [4, 6])
def test_it_leads_the_other_heuristics_at_a_full_table(n_players):
    lineup = ["expert", "hoarder", "counter", "greedy", "defensive", "high-card"][:n_players]
    summary = sim.simulate(lineup, 24_000, seed=7, n_jobs=1, record=False).summary()
    for metric in ("win_rate", "net_points"):
        assert summary.loc["expert", f"{metric}_low"] > summary.drop("expert")[f"{metric}_high"].max()
