import numpy as np
import pandas as pd
import pytest

import sim
from sim.analysis.metrics import Measures, mean_race, one_race
from sim.analysis.stats.intervals import UNBOUNDED, Sums, pooled, rate_interval


@pytest.fixture(scope="module")
def run():
    # A low turn limit, so that there are stalemates.
    rules = {"max_turns": 30}
    return sim.simulate(["greedy", "hoarder", "counter"], 1000, seed=1, rules=rules, record=False)


@pytest.fixture(scope="module")
def matches():
    return sim.play_matches(["greedy", "hoarder"], 60, seed=2, record=False)


class InPieces:
    """A run whose parts are cut anywhere."""

    def __init__(self, run, rows):
        self._run, self._rows = run, rows

    def __getattr__(self, name):
        return getattr(self._run, name)

    def parts(self, table, columns):
        whole = self._run.read(table, columns=columns)
        return (whole.iloc[start : start + self._rows] for start in range(0, len(whole), self._rows))


def test_measures_agree_with_pandas(run):
    games, found = run.games, Measures(InPieces(run, 77))
    finished, decided = games[games.outcome.isin(["out", "rummy"])], games[games.winner.notna()]
    assert 0 < len(finished) < len(games)
    assert found.whole("turns").value == pytest.approx(finished.turns.mean())
    assert found.whole("score").value == pytest.approx(finished.points.mean())
    assert found.whole("rummy_rate").value == pytest.approx((games.outcome == "rummy").mean())
    assert found.whole("rummy_score").value == pytest.approx(games.points[games.outcome == "rummy"].mean())
    assert found.whole("out_score").value == pytest.approx(games.points[games.outcome == "out"].mean())
    assert found.whole("stalemate_rate").value == pytest.approx(1 - len(finished) / len(games))
    for seat in range(3):
        expected = rate_interval((decided.winner_seat == seat).to_numpy(bool), decided.deal)
        assert found.by_seat("win_share")[seat].estimate() == pytest.approx(expected)
    for label in run.labels:
        assert dict(found.scores[label].loc[lambda n: n > 0]) == dict(
            games.points[games.winner == label].value_counts()
        )


@pytest.mark.parametrize("name", ["run", "matches"])
def test_intervals_are_those_of_the_summary(name, request):
    run = request.getfixturevalue(name)
    found = Measures(InPieces(run, 101))
    for label, row in run.summary().iterrows():
        for column in ["win_rate", "points", "net_points"] + ["match_win_rate"] * (name == "matches"):
            expected = tuple(row.filter(regex=f"^{column}"))
            assert found.by_strategy(column)[label].estimate() == pytest.approx(expected)


@pytest.mark.parametrize("name", ["run", "matches"])
def test_a_summary_keeps_a_unit_whole_across_parts_and_slices(name, request, monkeypatch):
    run = request.getfixturevalue(name)
    whole = run.summary()
    monkeypatch.setattr("sim.analysis.metrics._SLICE", 13)
    pd.testing.assert_frame_equal(Measures(InPieces(run, 47)).summary(), whole, check_exact=True)


def test_every_table_of_gin_has_the_same_rates_of_its_own_endings():
    pair, options = ["gin-baseline", "gin-seeker"], {"n_games": 400, "seed": 1, "rules": "gin"}
    run, grid = sim.simulate(pair, **options), {"hand_size": [10]}
    summary, swept = run.summary(), sim.sweep(pair, grid, metric="win_rate", **options)
    (dealt,) = sim.deal_sizes(pair, hand_sizes=[10], **options).table.to_dict("records")
    shares = run.games.outcome.value_counts(normalize=True)
    assert "rummy_rate" not in [*summary, *swept.table, *dealt]
    for feat in "gin", "knock", "undercut":
        name, won = f"{feat}_rate", run.games.winner[run.games.outcome == feat].value_counts()
        assert shares[feat] > 0
        assert list(summary[name]) == list(swept.table[name]) == [won[label] / 400 for label in pair]
        assert dealt[name] == swept.cells[f"any_{name}"][0] == shares[feat]
    assert dealt["stalemate_rate"] == swept.cells.stalemate_rate[0] == summary.stalemate_rate.iloc[0]
    assert dealt["stalemate_rate"] == shares["wall"] + shares["turn_limit"]


def test_the_mean_race_carries_finished_matches_forward(matches):
    race = mean_race(InPieces(matches, 7))
    games = matches.games
    step = games.groupby("match").cumcount() + 1
    for row in race.itertuples():
        scored = games.points[(games.winner == row.strategy) & (step <= row.games)].sum()
        assert row.score == pytest.approx(scored / 60)
        assert row.score_low <= row.score <= row.score_high
    assert (matches.matches.n_games <= race.games.max()).mean() >= 0.95


def test_the_race_of_one_match_ends_in_its_result(matches):
    race = one_race(InPieces(matches, 7), 5)
    final = race.groupby("strategy").score.last()
    row = matches.matches.iloc[5]
    assert (final.idxmax(), final.max() - final.min(), race.games.max()) == (
        row.winner,
        row.margin,
        row.n_games,
    )


def test_a_paired_difference_covers_the_truth_and_gains_from_the_pairing():
    rng = np.random.default_rng(1)
    covered, widths = [], []
    for _ in range(600):
        luck, sizes = rng.normal(0, 5, 200), rng.integers(1, 4, 200).astype(float)
        a, b = (Sums((luck + mean + rng.normal(0, 1, 200)) * sizes, sizes, 1.0, UNBOUNDED) for mean in (3, 2))
        gap = a.minus(b)
        covered.append(gap.low <= 1 <= gap.high)
        widths.append((gap.high - gap.low) / np.ptp(a.estimate()))
    assert 0.93 <= np.mean(covered) <= 0.98
    assert np.mean(widths) < 0.5


def test_pooling_adds_deals_of_one_number():
    both = pooled([Sums(np.array([1.0]), np.array([2.0])), Sums(np.array([0.0, 2.0]), np.array([2.0, 2.0]))])
    assert (list(both.totals), list(both.sizes)) == ([1, 2], [4, 2])


def test_a_difference_from_no_games_claims_nothing():
    gap = Sums(np.ones(5), np.ones(5)).minus(Sums(np.zeros(5), np.zeros(5)))
    assert pd.isna(gap.value)
    assert gap.sign == 0


def test_a_difference_of_shares_stays_within_what_is_possible():
    assert Sums(np.ones(2), np.ones(2)).minus(Sums(np.zeros(2), np.ones(2))) == (1, -1, 1)
