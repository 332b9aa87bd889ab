"""Writes a table of small integers and categories as a Parquet file.

Arrow's writer hashes and packs each value in turn, which takes several times as long as playing the games.
But a column of small integers already is what Parquet calls dictionary indices, bit-packed at a width of 8 or
16, so here it is only compressed and framed. Files are read by Arrow.

A dict with numbers as keys is a struct of `parquet.thrift`, in the Apache Parquet specification, by field id.
"""

from __future__ import annotations

import base64
import functools
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from sim.version import __version__

_BOOLEAN, _INT32, _INT64, _BYTE_ARRAY = 0, 1, 2, 6
_PLAIN, _RLE, _RLE_DICTIONARY = 0, 3, 8
_DATA_PAGE, _DICTIONARY_PAGE = 0, 2
_SNAPPY, _CODEC = 1, pa.Codec("snappy")
#: Parquet's "converted type" for those that it stores as something plainer.
_CONVERTED = {pa.string(): 0, pa.int8(): 15, pa.int16(): 16}
#: Integers with a wider range than this are written out, as their dictionary would be too long.
_WIDEST_RANGE = 1024
_MAGIC = b"PAR1"

_Struct = dict[int, Any]


def encode(frame: pd.DataFrame, schema: pa.Schema, group_rows: int, counters: Collection[str]) -> bytes:
    """The file. Each row group gives the range of the `counters`, which must be columns that never fall."""
    columns = [_Column(field, frame[field.name].array, field.name in counters) for field in schema]
    pieces, size, groups = [_MAGIC], len(_MAGIC), []
    for start in range(0, len(frame), group_rows):
        rows = slice(start, min(start + group_rows, len(frame)))
        chunks: list[_Struct] = []
        for column in columns:
            pages, metadata = column.chunk(rows, size)
            pieces.append(pages)
            chunks.append({2: _I64(0), 3: metadata})  # ColumnChunk
            size += len(pages)
        unpacked = sum(chunk[3][6] for chunk in chunks)
        groups.append({1: chunks, 2: _I64(unpacked), 3: _I64(rows.stop - start)})  # RowGroup
    notes = {**schema.metadata, b"ARROW:schema": base64.b64encode(schema.serialize())}
    footer = _thrift(
        {  # FileMetaData
            1: 2,  # version
            2: [{4: b"schema", 5: len(columns)}, *(column.element for column in columns)],
            3: _I64(len(frame)),
            4: groups,
            5: [{1: key, 2: value} for key, value in notes.items()],
            6: f"rummy-sim version {__version__}".encode(),
            7: [{1: {}}] * len(columns),  # Each column sorts as its type does.
        }
    )
    return b"".join([*pieces, footer, len(footer).to_bytes(4, "little"), _MAGIC])


class _Column:
    """One column, whose row groups share a dictionary: its categories, or all integers in its range."""

    def __init__(self, field: pa.Field, array: Any, is_counter: bool) -> None:
        self._name, self._is_counter = field.name.encode(), is_counter
        self._present = ~array.isna() if field.nullable else None
        self._low, n_entries, entries = 0, 0, b""
        if isinstance(array, pd.Categorical):
            kind, self._type, self._values = pa.string(), _BYTE_ARRAY, array.codes
            n_entries, entries = len(array.categories), _plain_texts(tuple(array.categories.tolist()))
        else:
            kind, self._type = field.type, {1: _BOOLEAN, 64: _INT64}.get(field.type.bit_width, _INT32)
            # The numbers behind a mask are read in place: `to_numpy` would copy them, to fill the gaps.
            self._values = np.asarray(getattr(array, "_data", array))
            if self._type == _INT32 and len(array) and not is_counter:
                low, high = int(self._values.min()), int(self._values.max())
                if high - low < _WIDEST_RANGE:
                    self._low, n_entries = low, high - low + 1
                    entries = np.arange(low, high + 1, dtype="<i4").tobytes()
        self._stored = np.dtype("<i8" if self._type == _INT64 else "<i4")
        self._dictionary = b"", 0
        if n_entries:
            self._stored = np.min_scalar_type(n_entries - 1).newbyteorder("<")
            self._dictionary = _page(_DICTIONARY_PAGE, {7: {1: n_entries, 2: _PLAIN}}, entries)
        self.element = {1: self._type, 3: int(field.nullable), 4: self._name}  # SchemaElement
        if kind in _CONVERTED:
            self.element[6] = _CONVERTED[kind]

    def chunk(self, rows: slice, offset: int) -> tuple[bytes, _Struct]:
        """The pages of these rows, and their ColumnMetaData if they start at `offset` in the file."""
        values, n_rows, body = self._values[rows], rows.stop - rows.start, []
        if self._present is not None:
            levels = _bit_packed(np.packbits(self._present[rows], bitorder="little"), n_rows, 1)
            body += [len(levels).to_bytes(4, "little"), levels]
            values = values[self._present[rows]]
        dictionary, dictionary_size = self._dictionary
        if dictionary:
            width = 8 * self._stored.itemsize
            indices = np.subtract(values, self._low).astype(self._stored)
            body += [bytes([width]), _bit_packed(indices, len(indices), width)]
        elif self._type == _BOOLEAN:
            body.append(np.packbits(values, bitorder="little").tobytes())
        else:
            body.append((values := values.astype(self._stored, copy=False)).tobytes())
        encoding = _RLE_DICTIONARY if dictionary else _PLAIN
        page, page_size = _page(_DATA_PAGE, {5: {1: n_rows, 2: encoding, 3: _RLE, 4: _RLE}}, b"".join(body))
        metadata: _Struct = {
            1: self._type,
            2: sorted({_PLAIN, _RLE, encoding}),
            3: [self._name],
            4: _SNAPPY,
            5: _I64(n_rows),
            6: _I64(dictionary_size + page_size),
            7: _I64(len(dictionary) + len(page)),
            9: _I64(offset + len(dictionary)),  # Where the data page starts.
        }
        if dictionary:
            metadata[11] = _I64(offset)
        if self._is_counter:  # Statistics: the number of nulls, the greatest value and the least.
            metadata[12] = {3: _I64(0), 5: values[-1:].tobytes(), 6: values[:1].tobytes()}
        return dictionary + page, metadata


@functools.lru_cache(maxsize=16)
def _plain_texts(texts: tuple[str, ...]) -> bytes:
    return b"".join(len(text).to_bytes(4, "little") + text for text in map(str.encode, texts))


def _bit_packed(content: np.ndarray, count: int, width: int) -> bytes:
    """`count` values of `width` bits as one run, which is a whole number of eights."""
    eights = -(-count // 8)
    return _varint(eights << 1 | 1) + content.tobytes().ljust(eights * width, b"\0") if count else b""


def _page(kind: int, details: _Struct, body: bytes) -> tuple[bytes, int]:
    """A compressed page with its PageHeader, and the size that it would have uncompressed."""
    packed = _CODEC.compress(body, asbytes=True)
    header = _thrift({1: kind, 2: len(body), 3: len(packed), **details})
    return header + packed, len(header) + len(body)


class _I64(int):
    """A long integer of Thrift's. A plain int is an i32."""


_THRIFT_TYPES = {int: 5, _I64: 6, bytes: 8, list: 9, dict: 12}


def _thrift(value: int | bytes | list[Any] | _Struct) -> bytes:
    """`value` in Thrift's compact protocol. No number may be negative, and a struct's ids must rise."""
    if isinstance(value, int):
        return _varint(value << 1)
    if isinstance(value, bytes):
        return _varint(len(value)) + value
    if isinstance(value, list):
        head = bytes([min(len(value), 15) << 4 | _THRIFT_TYPES[type(value[0]) if value else dict]])
        return head + (_varint(len(value)) if len(value) >= 15 else b"") + b"".join(map(_thrift, value))
    fields, previous = bytearray(), 0
    for number, item in value.items():
        fields.append(number - previous << 4 | _THRIFT_TYPES[type(item)])
        fields += _thrift(item)
        previous = number
    return bytes(fields) + b"\0"


@functools.lru_cache(maxsize=1024)
def _varint(number: int) -> bytes:
    """Seven bits to a byte, lowest first. The top bit says that more follow."""
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
