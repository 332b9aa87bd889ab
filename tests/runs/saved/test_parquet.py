"""Other programs must find in a saved run exactly the rows that it holds, whatever they filter on."""

import shutil
from pathlib import Path

import pandas as pd
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import sim
from tests.runs.parallel.support import LINEUP, assert_same, contents, small_parts

TABLES = ["games", "players", "moves", "matches"]
#: Matches from release 1.0.0, whose files give the last `deal` as the greatest.
OLD_MATCHES = Path(__file__).parents[2] / "data" / "format-2" / "matches"


@pytest.fixture(scope="module", params=["saved", "streamed"])
def run(request, tmp_path_factory):
    """Duplicate matches, in which `deal` rises and falls, in several parts of several row groups."""
    folder = tmp_path_factory.mktemp("parquet")
    with pytest.MonkeyPatch.context() as patch:
        small_parts(patch, 200)
        patch.setattr("sim.runs.saved.parts._ROW_GROUP", dict.fromkeys(TABLES, 1))
        if request.param == "saved":
            return sim.load(sim.play_matches(LINEUP, 90, seed=1).save(folder))
        return sim.play_matches(LINEUP, 90, seed=1, out=folder)


def wrong_statistics(folder):
    """The columns for which some row group gives another range, or count of nulls, than it has."""
    wrong = set()
    for path in folder.glob("*/*.parquet"):
        file = pq.ParquetFile(path)
        for group in range(file.num_row_groups):
            rows = file.read_row_group(group)
            for place, name in enumerate(rows.column_names):
                given = file.metadata.row_group(group).column(place).statistics
                if given is not None and given.has_min_max:
                    low, high = pc.min_max(rows[name]).as_py().values()
                    if (given.min, given.max, given.null_count) != (low, high, rows[name].null_count):
                        wrong.add(name)
    return wrong


def counts(folder, column, value):
    """How many rows with this value pandas, DuckDB and Polars each find."""
    duckdb, polars = pytest.importorskip("duckdb"), pytest.importorskip("polars")
    query = f'select count(*) from read_parquet(?) where "{column}" = ?'
    return [
        len(pd.read_parquet(folder, columns=[column], filters=[(column, "==", value)])),
        duckdb.execute(query, [str(folder / "*.parquet"), value]).fetchone()[0],
        len(polars.scan_parquet(folder).filter(polars.col(column) == value).collect()),
    ]


def test_every_columns_statistics_are_right(run):
    assert not run.games.deal.is_monotonic_increasing
    assert wrong_statistics(run.path) == set()


@pytest.mark.parametrize("table", TABLES)
def test_a_filter_on_any_column_loses_no_row(run, table):
    for column, values in run.read(table).items():
        known = sorted(set(values.dropna().tolist()))
        for value in {known[0], known[len(known) // 2], known[-1]}:
            assert counts(run.path / table, column, value) == [(values == value).sum()] * 3, (column, value)


def test_a_part_in_which_no_match_ends_can_be_read(tmp_path, monkeypatch):
    small_parts(monkeypatch)
    sim.play_matches(LINEUP, 1, match_games=100, seed=1, record=False, out=tmp_path)
    assert pq.read_metadata(tmp_path / "matches" / "part-00000000.parquet").num_rows == 0
    assert counts(tmp_path / "matches", "match", 0) == [1] * 3


def test_saving_old_matches_again_mends_their_statistics(tmp_path):
    old = shutil.copytree(OLD_MATCHES, tmp_path / "old")
    before = contents(old)
    assert wrong_statistics(old) == {"deal"}
    new = sim.load(old).save(tmp_path / "new")
    assert wrong_statistics(new) == set()
    assert counts(new / "games", "deal", 1004) == [1] * 3
    assert contents(old) == before
    resumed = sim.play_matches(LINEUP, 9, record=False, out=new, resume=True)
    assert_same(resumed, sim.play_matches(LINEUP, 9, record=False, seed=6))


def test_a_streamed_game_takes_under_400_bytes(tmp_path):
    run = sim.simulate(["greedy"] * 2, 14_000, seed=1, duplicate=False, out=tmp_path)
    assert sum(map(len, contents(tmp_path).values())) < 400 * run.n_games
