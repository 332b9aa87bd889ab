import itertools
from types import SimpleNamespace

import pytest

from sim.runs.parallel.workers import ChunkSizer


def sizes(total, games_a_second, workers, games_each=1, moves_each=0):
    sizer, ranges = ChunkSizer(7, 7 + total, max_moves=500_000), []
    while sizer.left:
        start, stop = sizer.take(0.1, workers)
        size = stop - start
        chunk = SimpleNamespace(start=start, stop=stop, n_games=size * games_each, n_moves=size * moves_each)
        sizer.note(chunk, size / games_a_second)
        ranges.append((start, stop))
    assert (ranges[0][0], ranges[-1][1]) == (7, 7 + total)
    assert all(before[1] == after[0] for before, after in itertools.pairwise(ranges))
    return [stop - start for start, stop in ranges]


@pytest.mark.parametrize("rate", [20, 5_000, 1_000_000])
def test_chunks_are_short_yet_few_at_any_speed(rate):
    found = sizes(10 * rate, rate, workers=8)
    assert max(found) <= 0.1 * rate
    assert len(found) < 300
    assert found[-1] <= max(0.005 * rate, 1)


def test_games_slower_than_a_chunk_go_one_at_a_time():
    assert sizes(5, 0.1, workers=2) == [1] * 5


def test_long_games_and_matches_make_smaller_chunks():
    assert max(sizes(100_000, 1e6, workers=1, moves_each=2_000)) == 250
    assert max(sizes(100_000, 1e6, workers=1, games_each=100)) == 500
