"""Reading and writing by index: numbers, slices, `None`, `...`, masks and arrays of places."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sim.compiler.arrays import strided, words
from sim.compiler.arrays.calling import stands_for
from sim.compiler.arrays.strided import Shape, Strided, as_array, axis_of, broadcast, copy_into, empty, whole
from sim.compiler.arrays.words import Number, Word, all_of, clipped, each_index, let, require, select
from sim.compiler.refusals import Unsupported


class Selection(NamedTuple):
    """`rest` is what the plain indices leave. Each pick is an array of places, with its axis' size and step."""

    rest: Any
    picks: list[tuple[Strided, Number, Number]]
    shape: Shape  # of the picks
    axis: int  # where that shape goes among those of `rest`

    def parts(self) -> Iterator[tuple[Shape, Any]]:
        """A loop over the picks: each one's index, and what it selects."""
        for index in each_index(self.shape):
            places = [place_in(each.at(*index).read(), size) * step for each, size, step in self.picks]
            yield index, self.rest.view(self.rest.shape, self.rest.steps, sum(places))

    def spread(self, value: Any) -> Any:
        """A value that is to be written, broadcast, with the axes of the picks first."""
        shape = (*self.rest.shape[: self.axis], *self.shape, *self.rest.shape[self.axis :])
        while value.ndim > len(shape):
            require(value.shape[0] == 1)
            value = value.at(0)
        if len(self.shape) > 1:  # Of two writes to one place the later counts, and NumPy follows the memory.
            strided.require_c_order([each for each, _, _ in self.picks])
        picked = range(self.axis, self.axis + len(self.shape))
        return broadcast(value, shape).along([*picked, *[k for k in range(len(shape)) if k not in picked]])


def place_in(index: Number, size: Number) -> Number:
    place = select(index < 0, index + size, index)
    require((place >= 0) & (place < size))
    return place


def _sliced(index: slice, size: Number) -> tuple[Number, Number, Number]:
    """The first place, the count and the step."""
    step = 1 if index.step is None else whole(index.step)
    require((step != 0) & (step > -(2**62)) & (step < 2**62))
    low, high = select(step > 0, 0, -1), select(step > 0, size, size - 1)

    def end(given: Any, default: Number) -> Number:
        place = default if given is None else whole(given)
        return place if given is None else clipped(select(place < 0, place + size, place), low, high)

    start, stop = end(index.start, select(step > 0, low, high)), end(index.stop, select(step > 0, high, low))
    if isinstance(step, int) and step == 1:
        return start, size if index.start is index.stop is None else select(stop > start, stop - start, 0), 1
    count = (stop - start + step - select(step > 0, 1, -1)) // step
    return start, select(count > 0, count, 0), step


def _as_index(item: Any) -> Any:
    if isinstance(item, list | tuple):
        item = as_array(item, None if strided.leaves(item) else np.intp)
    if isinstance(item, Word | bool) and words.scalar_of(item).kind == "bool":
        raise Unsupported("a single bool as a NumPy index", "write `int(flag)`")
    if isinstance(item, Strided) and item.ndim:
        require(item.dtype.kind != "f")
        return item
    return item if item is None or item is ... or isinstance(item, slice) else whole(item)


def selection(array: Strided, index: Any) -> Selection:
    items = [_as_index(item) for item in (index if isinstance(index, tuple) else (index,))]
    n_used = sum(item.ndim if _is_mask(item) else item is not None and item is not ... for item in items)
    n_ellipses = sum(item is ... for item in items)
    require(n_used <= array.ndim and n_ellipses <= 1)
    axes = zip(array.shape, array.steps, strict=True)
    kept, picks, offset, picking = (
        [],
        [],
        0,
        {},
    )  # The last maps a number or a pick to its axis in the result.
    for number, item in enumerate([*items, *[...] * (1 - n_ellipses)]):
        if item is None or item is ...:
            kept += [(1, 0)] if item is None else [next(axes) for _ in range(array.ndim - n_used)]
        elif isinstance(item, slice):
            size, step = next(axes)
            start, count, stride = _sliced(item, size)
            offset += start * step
            kept.append((count, stride * step))
        elif _is_mask(item):
            new = [(places, *next(axes)) for places in _nonzero(item)]
            require(all_of(size == pick[1] for size, pick in zip(item.shape, new, strict=True)))
            picks, picking[number] = picks + new, len(kept)
        elif isinstance(item, Strided):
            picks, picking[number] = [*picks, (item, *next(axes))], len(kept)
        else:
            size, step = next(axes)
            offset, picking[number] = offset + place_in(item, size) * step, len(kept)
    rest = array.view([size for size, _ in kept], [step for _, step in kept], offset)
    if not picks:
        return Selection(rest if n_ellipses else strided.as_result(rest), [], (), 0)
    shape = strided.common_shape([each.shape for each, _, _ in picks])
    axis = picking[min(picking)] if max(picking) - min(picking) < len(picking) else 0
    return Selection(rest, [(broadcast(each, shape), *others) for each, *others in picks], shape, axis)


def _is_mask(item: Any) -> bool:
    return isinstance(item, Strided) and item.dtype.kind == "b"


@stands_for(".__getitem__")
def _get(array: Strided, index: Any) -> Any:
    """NumPy puts the axes of the picks outermost in memory, wherever they are in the shape."""
    chosen = selection(array, index)
    rest, count = chosen.rest, len(chosen.shape)
    if not chosen.picks:
        return rest
    places = [each for each, _, _ in chosen.picks]
    if rest.ndim:
        strided.require_c_order(places)
    outer, inner = strided.order_of(places), strided.order_of([rest], counts_repeats=True)

    def order(one: int, other: int) -> Number:
        if min(one, other) >= count:
            return inner(one - count, other - count)
        return outer(one, other) if max(one, other) < count else one > other

    result = empty((*chosen.shape, *rest.shape), array.dtype, order)
    for place, part in chosen.parts():
        copy_into(result.at(*place), part)
    others = range(count, result.ndim)
    return result.along([*others[: chosen.axis], *range(count), *others[chosen.axis :]])


def will_write(array: Strided) -> None:
    require(array.is_writable and not array.is_number)
    words.machine().will_write(array.data.meta)


def apart_from(array: Strided, value: Any) -> Any:
    """The value, copied if a write to the array could change it."""
    return strided.copied_if(value.base == array.base, value) if isinstance(value, Strided) else value


@stands_for(".__setitem__")
def assign(array: Strided, index: Any, value: Any) -> None:
    items = index if isinstance(index, tuple) else (index,)
    chosen = selection(array, tuple(each if _is_mask(each) else apart_from(array, each) for each in items))
    will_write(array)
    if chosen.rest.is_number:
        return strided.put_row(chosen.rest, value)
    value = apart_from(array, value) if isinstance(value, Strided) else as_array(value, array.dtype)
    require(not (len(items) == 1 and _is_mask(items[0]) and not chosen.rest.ndim and value.ndim > 1))
    values = chosen.spread(value)
    for place, part in chosen.parts():
        copy_into(part, values.at(*place))
    return None


@stands_for(".fill")
def _fill(a: Strided, value: Any) -> None:
    require(not as_array(value, a.dtype).ndim)
    assign(a, ..., value)


def _argwhere(a: Strided) -> Any:
    require(a.ndim > 0)
    table, block = empty((a.size + 1, a.ndim), np.intp), words.block()
    block.lines.append("store i64 0, ptr %counter")
    for index in each_index(a.shape):  # Without a branch: a row that is not wanted is written over.
        count = let("load i64, ptr %counter")
        for axis, place in enumerate(index):
            table.at(count, axis).write(place)
        block.lines.append(f"store i64 {words.int_ir(count + (a.at(*index).read() != 0))}, ptr %counter")
    return table.view((let("load i64, ptr %counter"), a.ndim), table.steps)


@stands_for("nonzero", ".nonzero")
def _nonzero(a: Strided) -> tuple[Any, ...]:
    table = _argwhere(a)
    return tuple(table[:, axis] for axis in range(a.ndim))


stands_for("argwhere")(lambda a: strided.copied(_argwhere(as_array(a)), None, strided.f_order))
stands_for("flatnonzero")(lambda a: _nonzero(np.ravel(as_array(a)))[0])


@stands_for("take", ".take")
def _take(a: Strided, indices: Any, axis: Any = None) -> Any:
    a, axis = (np.ravel(a), 0) if axis is None else (a, axis_of(axis, a.ndim))
    places = as_array(indices)
    places = strided.compact(places, np.intp if _is_mask(places) else None)
    return strided.as_result(strided.copied(a[(*[slice(None)] * axis, places)]))


@stands_for("take_along_axis")
def _take_along_axis(arr: Strided, indices: Strided, axis: Any) -> Any:
    require(arr.ndim == indices.ndim and not _is_mask(indices))
    grids = list(_ix(*[strided.STAND_INS[np.arange](size) for size in arr.shape]))
    grids[axis_of(axis, arr.ndim)] = indices
    return arr[tuple(grids)]


@stands_for("ix_")
def _ix(*args: Any) -> tuple[Any, ...]:
    rows = [_as_index(each) for each in args]
    require(all(getattr(row, "ndim", 0) == 1 for row in rows))
    rows = [_nonzero(row)[0] if _is_mask(row) else row for row in rows]
    return tuple(row[(*[None] * k, slice(None), *[None] * (len(rows) - 1 - k))] for k, row in enumerate(rows))


@stands_for("unravel_index")
def _unravel_index(indices: Strided, shape: Any) -> tuple[Any, ...]:
    require(indices.dtype.kind in "iu")
    sizes = strided.sizes_of(shape)
    table = empty((*indices.shape, len(sizes)), np.intp)
    for index in each_index(indices.shape):
        place = indices.at(*index).read()
        require(place >= 0)
        for axis, size in reversed(list(enumerate(sizes))):
            require(size > 0)
            table.at(*index, axis).write(place % size)
            place //= size
        require(place == 0)
    return tuple(strided.as_result(table[..., axis]) for axis in range(len(sizes)))
