"""One table of one part as a Parquet file: its schema, its bytes and its checks."""

import bisect
import contextlib
import functools
import hashlib
import io
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sim.cards.plays import Meld
from sim.errors import StorageError
from sim.runs.saved.manifest import Manifest, Part
from sim.runs.tables import Numbers, places, with_melds

#: Reading one game decodes one row group of each table, so groups are as small as writing can afford.
_ROW_GROUP = {"moves": 1 << 16, "games": 1 << 13, "players": 1 << 14, "matches": 1 << 15}
#: These rise through a run, so their statistics let a reader skip row groups. No other column's would.
_COUNTERS = ("game", "deal", "match", "group")
#: Text that is never missing. A column that says so is quicker to write.
_REQUIRED_TEXT = ("strategy", "action", "outcome")


def schema(dtypes: Mapping[str, Any]) -> pa.Schema:
    """The Arrow schema that every part of a table has."""
    fields = pa.schema(
        pa.field(
            name, _arrow_type(dtype), nullable=not (isinstance(dtype, np.dtype) or name in _REQUIRED_TEXT)
        )
        for name, dtype in dtypes.items()
    )
    # The pandas metadata lets `pandas.read_parquet` keep integers that have missing values.
    empty = pd.DataFrame({name: pd.Series([], dtype=dtype) for name, dtype in dtypes.items()})
    return pa.Table.from_pandas(empty, fields, preserve_index=False, nthreads=1).schema


def _arrow_type(dtype: Any) -> pa.DataType:
    if isinstance(dtype, pd.CategoricalDtype):
        return pa.dictionary(pa.int32(), pa.string())
    return pa.from_numpy_dtype(getattr(dtype, "numpy_dtype", dtype))


def encode(frame: pd.DataFrame, table: str, fields: pa.Schema) -> bytes:
    """`frame` as the bytes of a Parquet file with the schema `fields`."""
    # Each group repeats the dictionaries, and with jokers that of `cards` is long.
    longest = max(len(dtype.categories) for dtype in frame.dtypes if isinstance(dtype, pd.CategoricalDtype))
    # Packing the differences between integers is about twice as quick as finding each in a dictionary.
    integers = [field.name for field in fields if pa.types.is_integer(field.type)]
    pq.write_table(
        pa.Table.from_arrays([_arrow_array(frame[field.name], field) for field in fields], schema=fields),
        sink := io.BytesIO(),
        row_group_size=max(_ROW_GROUP[table], 32 * longest),
        compression="snappy",  # Zstandard's files are a tenth smaller, but take a fifth longer to encode.
        use_dictionary=[name for name in fields.names if name not in integers],
        column_encoding=dict.fromkeys(integers, "DELTA_BINARY_PACKED"),
        write_statistics=[name for name in fields.names if name in _COUNTERS],
        write_batch_size=1 << 14,
    )
    return sink.getvalue()


def _arrow_array(column: pd.Series, field: pa.Field) -> pa.Array:
    """Arrow's own conversion takes twice as long: it checks each code, and masks one at a time."""
    values: Any = column.array
    is_text = isinstance(values, pd.Categorical)
    kind = pa.int32() if is_text else field.type
    if not (is_text or isinstance(values, pd.arrays.IntegerArray)):
        return pa.array(column).cast(kind)
    numbers = np.ascontiguousarray(values.codes if is_text else values._data, kind.to_pandas_dtype())
    present = pa.py_buffer(np.packbits(~values.isna(), bitorder="little")) if field.nullable else None
    array = pa.Array.from_buffers(kind, len(numbers), [present, pa.py_buffer(numbers)])
    return pa.DictionaryArray.from_arrays(array, _texts(values.dtype), safe=False) if is_text else array


def _texts(dtype: pd.CategoricalDtype) -> pa.Array:
    return pa.array(dtype.categories.array).cast(pa.string())


def check_size(folder: Path, part: Part, table: str) -> Path:
    """The path of a part's file, if it is there and has the length that `run.json` gives."""
    with _reading(path := folder / table / part.name):
        size, expected = path.stat().st_size, part.files[table].bytes
    if size != expected:
        fault = "is cut short" if size < expected else "was altered"
        raise _damaged(path, f"{fault}: it has {size:,} bytes, not {expected:,}")
    return path


def checked_bytes(folder: Path, part: Part, table: str) -> bytes:
    """The content of a part's file, if it has the checksum that `run.json` gives."""
    with _reading(path := check_size(folder, part, table)):
        content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != part.files[table].sha256:
        raise _damaged(path, "was altered: its checksum is wrong")
    return content


def check_all(
    folder: Path, saved: Manifest, how: Callable[[Path, Part, str], object] = checked_bytes
) -> None:
    """Put every file of a run to one of the checks here."""
    for part in saved.parts:
        for table in part.files:
            how(folder, part, table)


def footer(folder: Path, part: Part, table: str) -> pq.FileMetaData:
    """The index of a part's file. Its checksum is checked at first, and again if the file changes."""
    status = check_size(folder, part, table).stat()
    return _footer(folder, part, table, (status.st_ino, status.st_mtime_ns, status.st_ctime_ns))


@functools.lru_cache(maxsize=128)
def _footer(folder: Path, part: Part, table: str, version: tuple[int, ...]) -> pq.FileMetaData:
    with _reading(folder / table / part.name):
        return pq.read_metadata(pa.BufferReader(checked_bytes(folder, part, table)))


def read(folder: Path, part: Part, table: str, dtypes: Mapping[str, Any], games: Numbers) -> dict[str, Any]:
    """The columns named in `dtypes` of a part's file, in those dtypes, for some or all of its games."""
    with _reading(folder / table / part.name):
        if len(games) == part.n_games:
            rows = pq.ParquetFile(pa.BufferReader(checked_bytes(folder, part, table))).read(list(dtypes))
            if rows.num_rows != part.files[table].rows:
                raise ValueError(f"it has {rows.num_rows:,} rows, not {part.files[table].rows:,}")
        else:
            groups = _groups(footer(folder, part, table), games)
            decode = _decode if len(groups) > 2 else _decode_and_keep
            rows = decode(folder, part, table, groups, tuple(dict.fromkeys(["game", *dtypes])))
            chosen = places(rows["game"].to_numpy(), games)
            rows = rows[chosen] if isinstance(chosen, slice) else rows.take(chosen)
        return {name: _column(rows[name], dtype) for name, dtype in dtypes.items()}


def _decode(folder: Path, part: Part, table: str, groups: range, names: tuple[str, ...]) -> pa.Table:
    with pa.OSFile(str(folder / table / part.name)) as source:
        file = pq.ParquetFile(source, metadata=footer(folder, part, table), pre_buffer=False)
        return file.read_row_groups(groups, list(names), use_threads=False)


#: One who reads a game often reads its neighbours next. The part in the key holds its checksums.
_decode_and_keep = functools.lru_cache(maxsize=8)(_decode)


def _groups(index: pq.FileMetaData, games: Numbers) -> range:
    """The row groups from that of the first of `games` to that of the last. `game` is the first column."""

    def span(group: int) -> pq.Statistics:
        return index.row_group(group).column(0).statistics

    every = range(index.num_row_groups)
    start = bisect.bisect_left(every, games[0], key=lambda group: span(group).max)
    return range(start, bisect.bisect_right(every, games[-1], start, key=lambda group: span(group).min))


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise _damaged(path, "is missing") from None
    except (pa.ArrowException, OSError, KeyError, ValueError) as error:
        if reason := getattr(error, "strerror", None):
            raise StorageError(f"Cannot read the part {str(path)!r}: {reason}.") from None
        raise _damaged(path, f"does not match run.json: {error}") from None


def _damaged(path: Path, fault: str) -> StorageError:
    remedy = "Restore it from a copy, or play the run again with the same seed."
    return StorageError(f"The part {str(path)!r} {fault}. {remedy}")


def _column(values: pa.ChunkedArray, dtype: Any) -> Any:
    """The values in today's type, which may be wider than the file's."""
    if isinstance(dtype, pd.CategoricalDtype):
        return _categorical(values.combine_chunks(), dtype)
    if isinstance(dtype, np.dtype):
        return np.require(values.to_numpy(), dtype, requirements="W")
    return dtype.__from_arrow__(values.cast(_arrow_type(dtype)))


def _categorical(array: pa.DictionaryArray, dtype: pd.CategoricalDtype) -> pd.Categorical:
    """Recode by text, since a file's dictionary need not be in the order of today's categories."""
    codes, texts = array.indices, _texts(dtype)
    if not array.dictionary.equals(texts):
        recode = pc.index_in(array.dictionary, texts)
        if recode.null_count:  # Only `cards` can have more values than are listed: see `lists_melds`.
            unknown = array.dictionary.filter(recode.is_null()).to_pylist()
            if "Ac" not in dtype.categories or any(str(Meld(text)) != text for text in unknown):
                raise ValueError(f"it holds the unknown value {unknown[0]!r}")
            dtype = with_melds(dtype, set(unknown) & set(array.dictionary.take(pc.unique(codes)).to_pylist()))
            recode = pc.index_in(array.dictionary, _texts(dtype))
        codes = recode.take(codes)
    plain = (codes.fill_null(-1) if codes.null_count else codes).to_numpy()
    return pd.Categorical.from_codes(plain.copy(), dtype=dtype)
