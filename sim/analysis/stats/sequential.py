"""A group-sequential test: look at the data as it doubles, and share the error among the looks."""

from __future__ import annotations

from collections.abc import Callable

from sim.analysis.stats.intervals import VERDICT_ALPHA, Estimate

# Before this many deals, skewed scores make the far tails of a t interval unreliable.
FIRST_LOOK = 200


def looks(max_games: int, n_players: int) -> list[int]:
    """The numbers of games at which to look: whole deals, doubling, and last `max_games`."""
    sizes = []
    size = FIRST_LOOK * n_players
    while size < max_games:
        sizes.append(size)
        size *= 2
    return [*sizes, max_games]


def look_until_clear(
    estimate: Callable[[int, float], Estimate], sizes: list[int], margin: float
) -> tuple[Estimate, float]:
    """Call `estimate(n_games, alpha)` at each size until its interval excludes zero or is within the margin.

    Gives the last estimate and `alpha`. Each look gets an equal share of the error, so all the intervals hold
    at once at least 95% of the time, and so does the one at which we stop.
    """
    alpha = VERDICT_ALPHA / len(sizes)
    for size in sizes:
        result = estimate(size, alpha)
        if result.sign or is_within(result, margin):
            break
    return result, alpha


def is_within(estimate: Estimate, margin: float) -> bool:
    """Whether the whole interval is within `margin` of zero."""
    return -margin <= estimate.low and estimate.high <= margin
