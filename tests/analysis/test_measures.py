import numpy as np
import pandas as pd
import pytest

import sim
from sim.analysis import measures
from sim.analysis.measures import Measures, Sums, pooled
from sim.analysis.stats.intervals import rate_interval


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
    assert found.turns.value == pytest.approx(finished.turns.mean())
    assert found.score.value == pytest.approx(finished.points.mean())
    assert found.rummies.value == pytest.approx((games.outcome == "rummy").mean())
    assert found.rummy_score.value == pytest.approx(games.points[games.outcome == "rummy"].mean())
    assert found.plain_score.value == pytest.approx(games.points[games.outcome == "out"].mean())
    assert found.stalemates.value == pytest.approx(1 - len(finished) / len(games))
    for seat in range(3):
        expected = rate_interval((decided.winner_seat == seat).to_numpy(bool), decided.deal)
        assert found.seats[seat].rate() == pytest.approx(expected)
    for label in run.labels:
        assert list(found.scores[label]) == list(np.bincount(games.points[games.winner == label]))


@pytest.mark.parametrize("name", ["run", "matches"])
def test_intervals_are_those_of_the_summary(name, request):
    run = request.getfixturevalue(name)
    found = Measures(InPieces(run, 101))
    for label, row in run.summary().iterrows():
        assert found.wins[label].rate() == pytest.approx(tuple(row.filter(regex="^win_rate")))
        assert found.net_points[label].mean(found.stake) == pytest.approx(
            tuple(row.filter(like="net_points"))
        )
        if name == "matches":
            assert measures.match_wins(run)[label].rate() == pytest.approx(
                tuple(row.filter(like="match_win"))
            )


def test_the_mean_race_carries_finished_matches_forward(matches):
    race = measures.mean_race(InPieces(matches, 7))
    games = matches.games
    step = games.groupby("match").cumcount() + 1
    for row in race.itertuples():
        scored = games.points[(games.winner == row.strategy) & (step <= row.games)].sum()
        assert row.score == pytest.approx(scored / 60)
        assert row.score_low <= row.score <= row.score_high
    assert (matches.matches.n_games <= race.games.max()).mean() >= 0.95


def test_the_race_of_one_match_ends_in_its_result(matches):
    race = measures.one_race(InPieces(matches, 7), 5)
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
        a, b = (Sums((luck + mean + rng.normal(0, 1, 200)) * sizes, sizes) for mean in (3, 2))
        gap = a.minus(b)
        covered.append(gap.low <= 1 <= gap.high)
        widths.append((gap.high - gap.low) / np.ptp(a.mean(1.0)))
    assert 0.93 <= np.mean(covered) <= 0.98
    assert np.mean(widths) < 0.5


def test_pooling_adds_deals_of_one_number():
    both = pooled([Sums(np.array([1.0]), np.array([2.0])), Sums(np.array([0.0, 2.0]), np.array([2.0, 2.0]))])
    assert (list(both.totals), list(both.sizes)) == ([1, 2], [4, 2])


def test_a_difference_from_no_games_claims_nothing():
    gap = Sums(np.ones(5), np.ones(5)).minus(Sums(np.zeros(5), np.zeros(5)))
    assert pd.isna(gap.value)
    assert gap.sign == 0
