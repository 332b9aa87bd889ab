"""Reading and writing by index: numbers, slices, `None`, `...`, masks and arrays of places."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from sim.compiler.arrays import strided, words
from sim.compiler.arrays.calling import stand_in, stand_ins
from sim.compiler.arrays.strided import Shape, Strided, as_array, copy_into, empty, order_of, whole
from sim.compiler.arrays.words import Number, Word, at_least, each_index, let, require, select
from sim.compiler.refusals import Unsupported


class Selection:
    """What an index selects.

    `rest` is what its numbers and slices leave. Its arrays broadcast to `shape`, and each picks places along
    an axis. In the result, that shape comes after `axis` of the axes of `rest`.
    """

    def __init__(self, array: Strided, index: Any) -> None:
        items = [_as_index(item) for item in (index if isinstance(index, tuple) else (index,))]
        n_used = sum(item.ndim if _is_mask(item) else item is not None and item is not ... for item in items)
        n_ellipses = sum(item is ... for item in items)
        require(n_used <= array.ndim and n_ellipses <= 1)
        axes, offset = zip(array.shape, array.steps, strict=True), 0
        kept, picks, self.picked, positions = list[Any](), list[Any](), list[Any](), {}
        for number, item in enumerate([*items, *[...] * (1 - n_ellipses)]):
            if item is None or item is ...:
                kept += [(1, 0)] if item is None else [next(axes) for _ in range(array.ndim - n_used)]
            elif isinstance(item, slice):
                size, step = next(axes)
                start, count, stride = _sliced(item, size)
                offset, kept = offset + start * step, [*kept, (count, stride * step)]
            elif isinstance(item, Strided):
                picks += item.nonzero() if _is_mask(item) else [item]
                used = [next(axes) for _ in picks[len(self.picked) :]]
                require(not _is_mask(item) or words.are_equal(item.shape, tuple(size for size, _ in used)))
                self.picked, positions[number] = self.picked + used, len(kept)
            else:
                size, step = next(axes)
                offset, positions[number] = offset + _place_in(item, size) * step, len(kept)
        self.rest = array.view([size for size, _ in kept], [step for _, step in kept], offset)
        self.picks = strided.broadcast(picks)
        self.shape = self.picks[0].shape if picks else ()
        are_together = picks and max(positions) - min(positions) < len(positions)
        self.axis = positions[min(positions)] if are_together else 0
        self.is_number = not (picks or kept or n_ellipses)

    def parts(self) -> Iterator[tuple[Shape, Any]]:
        """A loop over the picks: each one's index, and what it selects."""
        for index in each_index(self.shape):
            pairs = zip(self.picks, self.picked, strict=True)
            offset = sum(_place_in(each.read(*index), size) * step for each, (size, step) in pairs)
            yield index, self.rest.view(self.rest.shape, self.rest.steps, offset)

    def paired_with(self, value: Strided) -> Iterator[tuple[Any, Any]]:
        """A loop over what is selected and what is to be written there."""
        shape = (*self.rest.shape[: self.axis], *self.shape, *self.rest.shape[self.axis :])
        value = value.squeeze(tuple(range(value.ndim - len(shape))))
        if self.picks:  # Of two writes to one place the later counts, and NumPy follows the memory.
            strided.require_c_order(self.picks)
        will_write(self.rest)
        # What is read may be part of what is written.
        value, *self.picks = (each.copied_if(each.base == self.rest.base) for each in (value, *self.picks))
        first = range(self.axis, self.axis + len(self.shape))
        values = value.spread(shape).along([*first, *[k for k in range(len(shape)) if k not in first]])
        return ((part, values.at(*index)) for index, part in self.parts())


def _place_in(index: Number, size: Number) -> Number:
    place = select(index < 0, index + size, index)
    require((place >= 0) & (place < size) & (size > 0))
    return place


def count_of(start: Number, stop: Number, step: Number) -> Number:
    """The length of a range."""
    require((step != 0) & (step > -(2**62)) & (step < 2**62))
    return at_least(0, (stop - start + step - select(step > 0, 1, -1)) // step)


def _sliced(index: slice, size: Number) -> tuple[Number, Number, Number]:
    """The first place, the count and the step."""
    if index.start is index.stop is index.step is None:
        return 0, size, 1
    step = 1 if index.step is None else whole(index.step)
    low, high = select(step > 0, 0, -1), select(step > 0, size, size - 1)
    ends = [select(step > 0, low, high), select(step > 0, high, low)]
    for side, given in enumerate((index.start, index.stop)):
        if given is not None:
            place = whole(given)
            ends[side] = select(place < 0, at_least(low, place + size), select(place > high, high, place))
    return ends[0], count_of(ends[0], ends[1], step), step


def _as_index(item: Any) -> Any:
    if isinstance(item, list | tuple):
        item = as_array(item, None if strided.leaves(item) else np.intp)
    if isinstance(item, Word | bool) and words.scalar_of(item).kind == "bool":
        raise Unsupported("a single bool as a NumPy index", "write `int(flag)`")
    if isinstance(item, Strided):
        require(item.dtype.kind != "f" and item.ndim > 0)
    return item if item is None or item is ... or isinstance(item, slice | Strided) else whole(item)


def _is_mask(item: Any) -> bool:
    return isinstance(item, Strided) and item.dtype.kind == "b"


def will_write(array: Strided) -> None:
    require(array.is_writable)
    words.machine().will_write(array.data.meta)


def on_axis(axis: int, index: Any) -> tuple[Any, ...]:
    return *[slice(None)] * axis, index


@stand_ins
class _Indexing(Strided):
    def __getitem__(self, index: Any) -> Any:
        """NumPy puts the axes of the picks outermost in memory, wherever they are in the shape."""
        chosen = Selection(self, index)
        rest, count = chosen.rest, len(chosen.shape)
        if not chosen.picks:
            return rest.read() if chosen.is_number else rest
        if rest.ndim:
            strided.require_c_order(chosen.picks)
        inner = order_of([rest], True) if rest.ndim else order_of(chosen.picks)
        skip, shape = count if rest.ndim else 0, (*chosen.shape, *rest.shape)
        result = empty(shape, self.dtype, lambda j, k: inner(j - skip, k - skip) if j >= skip <= k else j > k)
        for place, part in chosen.parts():
            copy_into(result.at(*place), part)
        others = range(count, result.ndim)
        return result.along([*others[: chosen.axis], *range(count), *others[chosen.axis :]])

    def assign(self, index: Any, value: Any) -> None:
        chosen = Selection(self, index)
        if chosen.is_number:
            will_write(self)
            return strided.put(chosen.rest, value)
        values = as_array(value, self.dtype)
        require(not (_is_mask(index) and not chosen.rest.ndim and values.ndim > 1))
        for part, new in chosen.paired_with(values):
            copy_into(part, new)

    def nonzero(self) -> tuple[Any, ...]:
        require(self.ndim > 0)
        table = empty((self.size + 1, self.ndim), np.intp)
        words.emit("store i64 0, ptr %counter")
        for index in each_index(self.shape):  # Without a branch: a row that is not wanted is written over.
            count = let("load i64, ptr %counter")
            for axis, place in enumerate(index):
                table.at(count, axis).write(place)
            words.emit(f"store i64 {words.int_ir(count + (self.read(*index) != 0))}, ptr %counter")
        return tuple(table[: let("load i64, ptr %counter"), axis] for axis in range(self.ndim))

    def take(self, indices: Any, axis: Any = None) -> Any:
        array, axis = self.flat_unless(axis)
        places = as_array(indices).compact(np.intp if _is_mask(as_array(indices)) else None)
        return as_array(array[on_axis(axis, places.or_number())]).copied().or_number()

    def take_along_axis(self, indices: Strided, axis: Any) -> Any:
        require(self.ndim == indices.ndim and not _is_mask(indices))
        grids = list(_ix(*map(strided.STAND_INS["arange"], self.shape)))
        grids[strided.axis_of(axis, self.ndim)] = indices
        return self[tuple(grids)]

    def unravel_index(self, shape: Any) -> tuple[Any, ...]:
        sizes, places = strided.sizes_of(shape), self.astype(np.intp, copy=False).or_number()
        require(self.dtype.kind in "iu" and as_array((places >= 0) & (places < math.prod(sizes))).all() != 0)
        found = [places // math.prod(sizes[axis + 1 :]) % size for axis, size in enumerate(sizes)]
        return tuple(each.compact() if self.ndim else strided.cast(each, places.dtype) for each in found)


def _ix(*args: Any) -> tuple[Any, ...]:
    rows = [row.flatnonzero() if _is_mask(row) and row.ndim == 1 else row for row in map(_as_index, args)]
    require(all(getattr(row, "ndim", 0) == 1 for row in rows))
    return tuple(row[(*[None] * k, ..., *[None] * (len(rows) - 1 - k))] for k, row in enumerate(rows))


stand_in("ix_", _ix)
stand_in("fill", lambda self, value: self.assign(..., as_array(value, self.dtype).spread(())))
stand_in("flatnonzero", lambda self: self.ravel().nonzero()[0])
stand_in("argwhere", lambda self: as_array(self.nonzero()).transpose())
