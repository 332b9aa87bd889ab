"""Repeats each method on data whose truth is known, and counts how often it is right."""

import itertools
import math

import numpy as np

from sim.analysis.compare.comparison import look_until_clear, looks
from sim.analysis.metrics import Scores
from sim.analysis.stats import ratings
from sim.analysis.stats.intervals import UNBOUNDED, Sums, mean_interval, rate_interval, stake_of
from tests.analysis.stats import models


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def summary_hits(won, points, net_points, deals, stake, truth):
    """Whether the intervals of win rate, points and net points hold the truth."""
    return (
        covers(rate_interval(won, deals), truth["win_rate"]),
        covers(mean_interval(points, deals, scale=stake), truth["points"]),
        covers(mean_interval(net_points, deals, scale=stake), truth["net_points"]),
    )


def summary_coverage(chances, n_games, repeats, seed=0, **correlation):
    rng, n, truth = np.random.default_rng(seed), len(chances), models.truth(chances)
    deals, hits = np.arange(n_games) // n, []
    for _ in range(repeats):
        winner, _, net = models.play(rng, chances, n_games, **correlation)
        stake = stake_of(net.max(axis=1), n)
        hits.append(summary_hits(winner == 0, np.maximum(net[:, 0], 0), net[:, 0], deals, stake, truth))
    return np.mean(hits, axis=0)


def duel(rng, chances, metric, **correlation):
    """`estimate(size, alpha)` for a head-to-head run that is played as far as it is asked for."""
    winner, net = np.empty(0, dtype=int), np.empty((0, 2), dtype=int)

    def estimate(size, alpha):
        nonlocal winner, net
        more = models.play(rng, chances, size - len(winner), **correlation)
        winner, net = np.concatenate([winner, more[0]]), np.concatenate([net, more[2]])
        deals, stake = np.arange(size) // 2, stake_of(np.maximum(*net.T), 2)
        a, b = (
            Scores(
                win_rate=Sums.of(winner == i, deals), net_points=Sums.of(net[:, i], deals, stake, UNBOUNDED)
            )
            for i in (0, 1)
        )
        return a.minus(b, metric, alpha)

    return estimate


def compare_rates(chances, metric, n_games, repeats, *, sequential, margin=0.0, seed=0, **correlation):
    """How often the interval holds the true difference, and how often a winner is named."""
    rng = np.random.default_rng(seed)
    truth = models.truth(chances)[metric] - models.truth(chances[::-1])[metric]
    sizes = looks(n_games, 2) if sequential else [n_games]
    gaps = [
        look_until_clear(duel(rng, chances, metric, **correlation), sizes, margin)[0] for _ in range(repeats)
    ]
    return np.mean([covers(gap, truth) for gap in gaps]), np.mean([gap.sign != 0 for gap in gaps])


def round_robin(rng, elo, n_deals, luck=0.5):
    """`wins[deal, i, j]`. In a share `luck` of the deals, the cards treat all pairs alike."""
    wins = np.zeros((n_deals, len(elo), len(elo)), dtype=np.int32)
    lucky = rng.random((n_deals, 1)) < luck
    cards = (rng.random((n_deals, 1)) + np.array([0, 0.5])) % 1
    for i, j in itertools.combinations(range(len(elo)), 2):
        chance = 1 / (1 + math.pow(10, (elo[j] - elo[i]) / 400))
        wins[:, i, j] = (np.where(lucky, cards, rng.random((n_deals, 2))) < chance).sum(axis=1)
        wins[:, j, i] = 2 - wins[:, i, j]
    return wins


def rating_rates(elo, n_deals, repeats, seed=0):
    """How often a rating's interval holds the truth, and how often any two equals are rated apart."""
    rng, elo = np.random.default_rng(seed), np.array(elo)
    truth = elo - elo.mean() + ratings.MEAN_RATING
    hits, mistakes = [], []
    for repeat in range(repeats):
        rated = ratings.rate(round_robin(rng, elo, n_deals), repeat)
        hits.append((rated.low <= truth) & (truth <= rated.high))
        mistakes.append((rated.above & (elo[:, None] <= elo)).any())
    return np.mean(hits), np.mean(mistakes)
