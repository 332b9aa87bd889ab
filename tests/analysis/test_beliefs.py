import ctypes

import numpy as np
import pytest
from matplotlib.figure import Figure

import sim
from sim.analysis.positions import determinization
from sim.engine import layout as at
from sim.native import K
from sim.runs.plan import Options
from tests.benchmarks.beliefs import forecasts, gain, gaps

HAND = "Ac 2c 3d 4s 5s 9c Td Jd Qs Kc"
VIEW = sim.position(HAND, moves="upcard 7h; stock, discard 8s; take, discard Kh")


class KeepsHearts(sim.Strategy):
    def discard(self, view):
        return view.highest(view.discardable - view.hand.of_suit("h") or view.discardable)


def test_it_reads_what_was_taken_and_thrown():
    result = sim.beliefs(VIEW, opponents="expert", seed=1)
    table = result.table
    assert list(table.index) == list(map(str, VIEW.unseen)) and list(table) == [1, "stock"]
    assert table.loc["8d", 1] > table[1].mean() > table.loc["Kd", 1]
    assert str(result).splitlines()[1].startswith(f"Seat 1 (expert) is likeliest to hold {table[1].idxmax()}")
    assert table.equals(sim.beliefs(VIEW, opponents="expert", seed=1).table)


def test_it_fits_a_users_class_and_a_position_without_moves():
    view = sim.position(HAND, discard_pile="Kd Qc 9s 7c 6d 6s Ts", turn=13)
    chances = sim.beliefs(view, opponents=KeepsHearts).table[1]
    hearts = chances.index.str.endswith("h")
    assert chances[hearts].mean() > 1.4 * chances[~hearts].mean()


@pytest.mark.parametrize(("name", "rules", "least"), [("expert", "basic", 0.13), ("gin-expert", "gin", 0.12)])
def test_it_beats_an_even_share_and_is_calibrated(name, rules, least):
    cards, _ = forecasts([name, name], rules, 1200, seed=1)
    assert gain(cards) > least
    assert gaps(cards, (10 * cards.chance.rank(pct=True)).astype(int).clip(0, 9)).abs().max() < 3


@pytest.mark.parametrize(
    ("n_players", "rules"), [(2, {}), (3, {"jokers": 2, "aces": "wrap"}), (6, {"stock_out": "turn_over"})]
)
@pytest.mark.usefixtures("small_samples")
def test_the_chances_add_up_and_keep_to_what_is_possible(n_players, rules):
    run = sim.simulate(["random"] * n_players, 6, seed=1, rules=rules, n_jobs=1, duplicate=False)
    replay = run.replay(run.games.reshuffles.idxmax())
    views = [replay.view(move) for move in replay.moves.query("action == 'discard'").index[:90:3]]
    assert views[-1].reshuffles
    for view in views:
        table = sim.beliefs(view, opponents="greedy").table
        assert np.allclose(table.sum(axis=1), 1) and np.isclose(table["stock"].sum(), view.stock_size)
        assert not table["stock"].drop(list(map(str, view.maybe_in_stock))).any()
        for seat in table.columns[:-1]:
            assert np.isclose(table[seat].sum(), view.hand_sizes[seat] - len(view.known[seat]))
            assert not table[seat].drop(list(map(str, view.maybe_held[seat]))).any()


def test_what_if_imagines_hands_that_agree(monkeypatch):
    hands = []

    class Spy:
        def __getattr__(self, name):
            return getattr(K, name)

        def begin_imagined(self, game, world):
            hands.append(ctypes.c_int64.from_address(world + 8 * (at.HANDS + 1)).value)
            return K.begin_imagined(game, world)

    monkeypatch.setattr(determinization, "K", Spy())
    determinization.Imagined(Options().plan(["greedy", "expert"])).play(VIEW, [False], 1000, 1)
    shares = (np.array(hands)[:, None] >> [card._index for card in VIEW.unseen] & 1).mean(axis=0)
    gap = np.abs(shares - sim.beliefs(VIEW, opponents="expert").table[1])
    assert gap.mean() < 0.03 and gap.max() < 0.1


def test_the_picture_is_4_suits_by_13_ranks():
    result = sim.beliefs(VIEW, opponents="greedy")
    for place in (1, "stock"):
        cells = result.plot(Figure().add_subplot(), seat=place).images[0].get_array()
        assert cells.shape == (4, 13) and cells.compressed().tolist() == result.table[place].tolist()
    with pytest.raises(sim.InputError, match="seat must be one of"):
        result.plot(seat=0)


@pytest.mark.parametrize(
    ("view", "given", "message"),
    [
        (HAND, {}, "needs a View"),
        (VIEW, {"opponents": ["greedy", "expert"]}, "names 2 for 1 other seat"),
        (VIEW, {"opponents": "gin-expert"}, "does not play Basic Rummy"),
        (VIEW, {"seed": "one"}, "seed"),
    ],
)
def test_bad_input_is_refused(view, given, message):
    with pytest.raises(sim.InputError, match=message):
        sim.beliefs(view, **given)


def test_a_hand_is_even_until_its_seat_has_moved():
    view = sim.position("Kc 2d 3d 4d 8d Jh Kh 3s 8s Ks", moves="upcard 7d")
    assert sim.beliefs(view, opponents="expert").table[1].tolist() == pytest.approx([10 / 41] * 41)
