"""One table of one part as a Parquet file: its schema, its bytes and its checks."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from sim.errors import StorageError
from sim.runs.saved.manifest import Part

#: Writing can be abandoned between row groups, and readers skip those that a query rules out.
ROW_GROUP = 1 << 18
#: These only ever rise, so their differences take a few bits.
_COUNTERS = ("game", "deal", "match", "group")
_REMEDY = "Restore it from a copy, or play the run again with the same seed."


def schema(dtypes: Mapping[str, Any]) -> pa.Schema:
    """The Arrow schema that every part of a table has."""
    return pa.schema([(name, _arrow_type(dtype)) for name, dtype in dtypes.items()])


def _arrow_type(dtype: Any) -> pa.DataType:
    dtype = pd.api.types.pandas_dtype(dtype)
    if isinstance(dtype, pd.CategoricalDtype):
        return pa.dictionary(pa.int32(), pa.string())
    return pa.from_numpy_dtype(getattr(dtype, "numpy_dtype", dtype))


def encode(frame: pd.DataFrame, dtypes: Mapping[str, Any], check: Callable[[], None]) -> pa.Buffer:
    """`frame` as the bytes of a Parquet file. `check` is called often, and may raise to stop the work."""
    fields = schema(dtypes)
    # The pandas metadata lets `pandas.read_parquet` keep integers that have missing values.
    fields = pa.Table.from_pandas(frame.iloc[:0], fields, preserve_index=False, nthreads=1).schema
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(
        sink,
        fields,
        compression="zstd",
        write_batch_size=1 << 14,
        use_dictionary=[name for name in dtypes if name not in _COUNTERS],
        column_encoding={name: "DELTA_BINARY_PACKED" for name in dtypes if name in _COUNTERS},
        write_statistics=[name for name in dtypes if name in _COUNTERS],
    ) as writer:
        for start in range(0, len(frame), ROW_GROUP):
            check()
            rows = frame.iloc[start : start + ROW_GROUP]
            columns = [pa.array(rows[field.name]).cast(field.type) for field in fields]
            writer.write_table(pa.Table.from_arrays(columns, schema=fields))
    return sink.getvalue()


def check_size(folder: Path, part: Part, table: str) -> Path:
    """The path of a part's file, if it is there and has the length that `run.json` gives."""
    path = folder / table / part.name
    try:
        size = path.stat().st_size
    except OSError as error:
        raise _unreadable(path, error) from None
    expected = part.files[table].bytes
    if size != expected:
        fault = "is cut short" if size < expected else "was altered"
        raise StorageError(
            f"The part {str(path)!r} {fault}: it has {size:,} bytes, not {expected:,}. {_REMEDY}"
        )
    return path


def checked_bytes(folder: Path, part: Part, table: str) -> bytes:
    """The content of a part's file, if it has the checksum that `run.json` gives."""
    path = check_size(folder, part, table)
    try:
        content = path.read_bytes()
    except OSError as error:
        raise _unreadable(path, error) from None
    if hashlib.sha256(content).hexdigest() != part.files[table].sha256:
        raise StorageError(f"The part {str(path)!r} was altered: its checksum is wrong. {_REMEDY}")
    return content


def _unreadable(path: Path, error: OSError) -> StorageError:
    if isinstance(error, FileNotFoundError):
        return StorageError(f"The part {str(path)!r} is missing. {_REMEDY}")
    return StorageError(f"Cannot read the part {str(path)!r}: {error.strerror}.")


def read(folder: Path, part: Part, table: str, dtypes: Mapping[str, Any]) -> pd.DataFrame:
    """The columns named in `dtypes` of a part's file, with those dtypes."""
    content = checked_bytes(folder, part, table)
    try:
        columns = pq.ParquetFile(pa.BufferReader(content)).read(list(dtypes))
        if columns.num_rows != part.files[table].rows:
            raise ValueError(f"it has {columns.num_rows:,} rows, not {part.files[table].rows:,}")
        return pd.DataFrame({name: _column(columns[name], dtypes[name]) for name in dtypes}, copy=False)
    except (pa.ArrowException, OSError, KeyError, ValueError) as error:
        path = folder / table / part.name
        raise StorageError(f"The part {str(path)!r} does not match run.json: {error}. {_REMEDY}") from None


def _column(values: pa.ChunkedArray, dtype: Any) -> Any:
    dtype = pd.api.types.pandas_dtype(dtype)
    if isinstance(dtype, pd.CategoricalDtype):
        return _categorical(values, dtype)
    values = values.cast(_arrow_type(dtype))
    if isinstance(dtype, np.dtype):
        return np.require(values.to_numpy(), requirements="W")
    return dtype.__from_arrow__(values)


def _categorical(values: pa.ChunkedArray, dtype: pd.CategoricalDtype) -> pd.Categorical:
    """Recode by text, since a file's dictionary need not be in the order of today's categories."""
    array = values.combine_chunks()
    texts = array.dictionary.to_pandas()
    codes = dtype.categories.get_indexer(texts)
    if (codes < 0).any():
        raise ValueError(f"it holds the unknown value {texts[codes < 0].iloc[0]!r}")
    # A missing value has index -1, which picks the -1 at the end.
    recode = np.append(codes, -1).astype(np.min_scalar_type(-len(dtype.categories) - 1))
    return pd.Categorical.from_codes(recode[array.indices.fill_null(-1).to_numpy()], dtype=dtype)
