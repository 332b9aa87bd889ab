"""Three independent readers must find in our Parquet files exactly what was written."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sim.runs.saved import parquet, parts


def table(n, rng):
    def texts(count, missing):
        codes = np.where(rng.random(n) < missing, -1, rng.integers(count, size=n))
        return pd.Categorical.from_codes(codes, [f"ü{number}" for number in range(count)])

    def optional(low, high, missing):
        return pd.arrays.IntegerArray(rng.integers(low, high, n, dtype=np.int16), rng.random(n) < missing)

    return pd.DataFrame(
        {
            "game": np.sort(rng.integers(2**31 - 50, 2**31, n, dtype=np.int32)),
            "deal": np.sort(rng.integers(2**40, size=n)),
            "won": rng.random(n) < 0.5,
            "constant": np.full(n, -3, np.int8),
            "any_byte": rng.integers(-128, 128, n, dtype=np.int8),
            "over_a_byte": rng.integers(-129, 128, n, dtype=np.int16),
            "any_short": rng.integers(-(2**15), 2**15, n, dtype=np.int16),
            "far_from_zero": rng.integers(-(2**31), 9 - 2**31, n, dtype=np.int32),
            "some_missing": optional(-1, 14, 0.3),
            "wide_and_missing": optional(-9000, 9000, 0.3),
            "all_missing": optional(0, 5, 1),
            "strategy": texts(1, 0),
            **{f"texts_{count}": texts(count, 0.2) for count in (127, 256, 257)},
            "no_text": texts(2, 1),
            "many_texts": texts(70_000 if n == 9 else 5, 0.2),
        }
    )


@pytest.mark.parametrize(("n", "group_rows"), [(0, 8), (1, 8), (9, 8), (150, 10), (3001, 2000)])
def test_every_reader_finds_what_was_written(tmp_path, n, group_rows):
    frame, path = table(n, np.random.default_rng(n)), tmp_path / "part.parquet"
    schema = parts.schema(frame.dtypes.to_dict())
    path.write_bytes(parquet.encode(frame, schema, group_rows, ["game", "deal"]))

    rows = list(map(tuple, frame.astype(object).where(frame.notna(), None).to_numpy()))
    assert pq.read_schema(path) == schema
    assert [tuple(row.values()) for row in pq.read_table(path).to_pylist()] == rows
    assert pytest.importorskip("polars").read_parquet(path).rows() == rows
    assert pytest.importorskip("duckdb").execute("from read_parquet(?)", [str(path)]).fetchall() == rows


def test_a_query_that_skips_row_groups_loses_no_row():
    frame = table(500, np.random.default_rng(1))
    content = parquet.encode(frame, parts.schema(frame.dtypes.to_dict()), 16, ["game", "deal"])
    for name in ("game", "deal"):
        for value in frame[name].iloc[::60].tolist():
            found = pq.read_table(pa.BufferReader(content), filters=[(name, "==", value)])
            assert found.num_rows == (frame[name] == value).sum()
