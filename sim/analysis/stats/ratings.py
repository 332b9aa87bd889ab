"""Bradley-Terry ratings on the Elo scale, and what can be said of their order."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.analysis.stats.intervals import ALPHA, VERDICT_ALPHA, Floats, t_quantile

MEAN_RATING = 1500.0
_ELO = 400 / math.log(10)
_RESAMPLES = 1000
# Deals are independent, so resampling this many blocks of them is as valid as resampling each, and quicker.
_BLOCKS = 500
#: The memory that resampling takes for each pair of strategies: about eight matrices of floats at once.
PAIR_BYTES = 8 * 2 * 8 * _RESAMPLES


class Ratings(NamedTuple):
    """Each strategy's rating with its 95% interval. `above[i, j]`: the data put i above j."""

    value: Floats
    low: Floats
    high: Floats
    above: NDArray[np.bool_]


def rate(wins: NDArray[np.integer], seed: int, beats: NDArray[np.bool_] | bool = False) -> Ratings:
    """Ratings from `wins[deal, i, j]`, the games of a deal that i won with j at the table.

    `beats[i, j]` says that i clearly won more of their shared games.
    """
    n_deals, n, _ = wins.shape
    starts = np.linspace(0, n_deals, min(n_deals, _BLOCKS), endpoint=False).astype(int)
    blocks = np.add.reduceat(wins, starts, dtype=np.float64)
    # A prior of half a win and half a loss for each strategy keeps the rating of one that never wins finite.
    prior = (1 - np.eye(n)) / (2 * (n - 1))
    value = _ELO * _fit(blocks.sum(axis=0, keepdims=True) + prior)[0]

    # The Bayesian bootstrap. It weights the prior's games too, so no interval has zero width.
    rng = np.random.default_rng(seed)
    weights = rng.exponential(size=(_RESAMPLES, len(blocks)))
    weights /= weights.mean(axis=1, keepdims=True)
    prior_games = rng.gamma(prior, size=(_RESAMPLES, n, n)) + prior / 100
    resampled = _ELO * _fit(np.einsum("rb,bij->rij", weights, blocks) + prior_games)
    covariance = np.cov(resampled, rowvar=False) * (len(blocks) + 1) / max(len(blocks) - 1, 1)

    variance = np.diag(covariance)
    reach = t_quantile(len(blocks) - 1) * np.sqrt(variance)
    gap_error = np.sqrt(np.maximum(variance[:, None] + variance - 2 * covariance, 0))
    above = value[:, None] - value > t_quantile(len(blocks) - 1, pair_alpha(n)) * gap_error
    # After a shutout the gap could be any size, so its variance is huge although its sign is certain.
    least_gap = np.quantile(resampled[:, :, None] - resampled[:, None, :], pair_alpha(n) / 2, axis=0)
    above |= beats & (least_gap > 0)
    # A rating that rests on a few wins is skewed, which the percentiles show and the variance does not.
    low, high = np.quantile(resampled, [ALPHA / 2, 1 - ALPHA / 2], axis=0)
    low, high = np.minimum(low, value - reach), np.maximum(high, value + reach)
    return Ratings(value + MEAN_RATING, low + MEAN_RATING, high + MEAN_RATING, above)


def pair_alpha(n: int) -> float:
    """The error allowed to each pair of `n` strategies, so that all pairs together have under 5%."""
    return VERDICT_ALPHA / math.comb(n, 2)


def ranks(ratings: Ratings) -> NDArray[np.int64]:
    """Ranks from 1. A line is drawn only where each strategy over it is clearly above each one under it."""
    order = np.argsort(-ratings.value, kind="stable")
    result = np.ones(len(order), dtype=np.int64)
    for cut in range(1, len(order)):
        if ratings.above[np.ix_(order[:cut], order[cut:])].all():
            result[order[cut:]] = cut + 1
    return result


def cycles(beats: NDArray[np.bool_]) -> list[tuple[int, ...]]:
    """For each `beats[i, j]` that lies on a cycle, a shortest such cycle. Each is given once."""
    found = set()
    for first, second in np.argwhere(beats).tolist():
        paths, seen = [[second]], {second}
        while paths and (path := paths.pop(0))[-1] != first:
            onward = [node for node in np.flatnonzero(beats[path[-1]]).tolist() if node not in seen]
            seen.update(onward)
            paths += [[*path, node] for node in onward]
        if path[-1] == first:
            start = path.index(min(path))
            found.add((*path[start:], *path[:start]))
    return sorted(found, key=lambda cycle: (len(cycle), cycle))


def _fit(wins: Floats) -> Floats:
    """The most likely log strengths, with mean 0, for each matrix of wins: Newton's method on all at once."""
    n = wins.shape[1]
    games = wins + wins.transpose(0, 2, 1)
    strength = np.zeros(wins.shape[:2])
    for _ in range(200):
        chance = 1 / (1 + np.exp(strength[:, None, :] - strength[:, :, None]))
        slope = (wins - games * chance).sum(axis=2)
        weight = games * chance * (1 - chance)
        # Adding a constant to every strength changes nothing; the 1 pins their sum.
        curvature = weight.sum(axis=2)[:, :, None] * np.eye(n) - weight + 1
        step = np.linalg.solve(curvature, slope[:, :, None])[:, :, 0]
        longest = np.abs(step).max(axis=1, keepdims=True)
        strength += step / np.maximum(longest, 1)
        if longest.max() < 1e-7:
            break
    return strength - strength.mean(axis=1, keepdims=True)
