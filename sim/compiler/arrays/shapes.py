"""Making arrays, changing their shape, and joining them."""

from __future__ import annotations

import functools
import math
from dataclasses import replace
from typing import Any

import numpy as np

from sim.compiler.arrays import strided, words
from sim.compiler.arrays.calling import METHODS, staged, stand_in, stand_ins
from sim.compiler.arrays.indexing import count_of, on_axis
from sim.compiler.arrays.strided import Order, Strided, as_array, axes_of, axis_of, empty, sizes_of, whole
from sim.compiler.arrays.words import Number, all_of, at_least, require, select
from sim.compiler.refusals import Unsupported
from sim.compiler.registry import CLASS_MEMBERS


def order_named(name: str, like: Strided) -> Order:
    require(name in ("C", "F", "K", "A"))
    is_fortran = like.is_compact(strided.F_ORDER) & (like.is_compact() == 0) if name == "A" else name == "F"
    return strided.order_of([like], True) if name == "K" else lambda j, k: is_fortran == (j < k)


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    return as_array(fill_value, dtype).spread(sizes_of(shape)).copied(dtype)


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    bounds = (0, start, step) if stop is None else (start, stop, step)
    if all(isinstance(each, int | float) for each in bounds) and float in map(type, bounds):
        require(abs(bounds[1] - bounds[0]) <= 1000 * abs(step), "a long `numpy.arange` of floats")
        return as_array(np.arange(*bounds, dtype=dtype).tolist(), dtype)
    if any(words.scalar_of(each).kind == "float" for each in bounds):
        raise Unsupported("`numpy.arange` of floats that vary", "scale an `arange` of ints")
    start, stop, step = map(whole, bounds)
    require(all_of((each > -(2**24)) & (each < 2**24) for each in (start, stop)))
    result = empty((count_of(start, stop, step),), np.intp if dtype is None else dtype)
    for place in words.each(result.size):
        result.at(place).write(start + place * step)
    return result


def linspace(start: Any, stop: Any, num: Any = 50, endpoint: Any = True) -> Any:
    ends, count = as_array([start, stop], float), whole(num)
    require(ends.ndim == 1 and strided.common_type([start, stop], adapts=True) != np.float32 and count >= 0)
    result = arange(count) * ((ends[1:] - ends[0]) / at_least(1, count - bool(endpoint))) + ends[0]
    for _ in words.when((count > 1) & bool(endpoint)):
        result.at(count - 1).write(ends[1])
    return result


def eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Any:
    return (arange(N)[:, None] + k == arange(N if M is None else M)).copied(np.dtype(dtype))


def meshgrid(*xi: Any, indexing: str = "xy") -> tuple[Any, ...]:
    require(indexing in ("xy", "ij"))
    axes = [1, 0, *range(2, len(xi))] if indexing == "xy" and len(xi) > 1 else range(len(xi))
    rows = [as_array(x).ravel()[(..., *[None] * (len(xi) - 1 - k))] for x, k in zip(xi, axes, strict=True)]
    return tuple(each.copied() for each in strided.broadcast(rows))


def indices(dimensions: Any) -> Any:
    return as_array(meshgrid(*map(arange, sizes_of(dimensions)), indexing="ij"))


def joined(joiner: str, parts: Any, axis: Any = 0) -> Any:
    """`concatenate`, `stack` or one of their kin."""
    pieces = [as_array(part) for part in parts]
    if joiner == "stack":
        pieces = [each.expand_dims(axis) for each in pieces]
    elif joiner == "column_stack":
        pieces, axis = [each.atleast_2d().transpose() if each.ndim < 2 else each for each in pieces], 1
    elif joiner != "concatenate":
        pieces = [each.with_ndim(2 if joiner == "vstack" else 1) for each in pieces]
        axis = int(joiner == "hstack" and pieces[0].ndim > 1)
    elif axis is None:
        pieces, axis = [each.ravel() for each in pieces], 0
    require(len({each.ndim for each in pieces}) == 1)
    axis, shape, start = axis_of(axis, pieces[0].ndim), list(pieces[0].shape), 0
    shape[axis] = sum(each.shape[axis] for each in pieces)
    result = empty(shape, strided.common_type(pieces), strided.order_of(pieces, True))
    for each in pieces:
        strided.put(result[on_axis(axis, slice(start, start := start + each.shape[axis]))], each)
    return result


def _in_brackets(joiner: str, index: Any) -> Any:
    """`r_[...]` and `c_[...]`, in which Python's numbers adapt to the arrays."""
    items = [as_array(x) if isinstance(x, list) else x for x in (index if type(index) is tuple else (index,))]
    dtype = strided.common_type(items, adapts=True)
    return joined(joiner, [as_array(each, dtype).with_ndim(1) for each in items])


def _kept_copy_if(flag: Number, array: Strided) -> Any:
    """As `copied_if`, for a result that the strategy may keep. The copy must last as long as the array."""
    if isinstance(flag, words.Word):
        site = words.machine().inference.places.made_site(words.machine().context())
        array.data.meta.stands_for[site], site.is_written = None, True
    return array.copied_if(flag)


@stand_ins
class _Shapes(Strided):
    def full_like(self, fill_value: Any, dtype: Any = None) -> Any:
        result = empty(self.shape, self.dtype if dtype is None else dtype, order_named("K", self))
        result[...] = fill_value
        return result

    def astype(self, dtype: Any, order: str = "K", *, copy: Any = True) -> Any:
        is_ready = not copy and order == "K" and self.dtype == np.dtype(dtype)
        return self if is_ready else self.copied(np.dtype(dtype), order_named(order, self))

    def ravel(self) -> Any:
        return _kept_copy_if(self.is_compact() == 0, self).view((self.size,), (1,))

    def reshape(self, shape: Any, /) -> Any:
        """It is a view if each old axis continues the one inside it, or begins where a new one does."""
        sizes = sizes_of(shape)
        given = math.prod(select(size == -1, 1, size) for size in sizes)
        n_open = sum(select(size == -1, 1, 0) for size in sizes)
        require(all_of(size >= -1 for size in sizes) & ((n_open == 0) | ((n_open == 1) & (given > 0))))
        sizes = tuple(select(size == -1, self.size // at_least(1, given), size) for size in sizes)
        require(math.prod(sizes) == self.size)
        old, new = (strided.steps_for(each, strided.C_ORDER) for each in (self.shape, sizes))
        is_view, extent = True, 0
        for size, step, inside in reversed(list(zip(self.shape, self.steps, old, strict=True))):
            is_view &= (size == 1) | (step == extent) | words.any_of(inside == each for each in (1, *new))
            extent = select(size == 1, extent, size * step)
        array, steps = _kept_copy_if(is_view == 0, self), list(new)
        for size, step, inside in zip(array.shape, array.steps, old, strict=True):
            for axis, each in enumerate(new):
                is_within = (inside <= each) & (each < inside * size)
                steps[axis] = select(is_within, step * each // at_least(1, inside), steps[axis])
        return array.view(sizes, steps)

    def transpose(self, axes: Any = None) -> Any:
        order = range(self.ndim)[::-1] if axes is None else axes_of(axes, self.ndim)
        require(len(order) == self.ndim)
        return self.along(order)

    def moveaxis(self, source: Any, destination: Any) -> Any:
        axes = list(range(self.ndim))
        axes.insert(axis_of(destination, self.ndim), axes.pop(axis_of(source, self.ndim)))
        return self.along(axes)

    def swapaxes(self, axis1: Any, axis2: Any) -> Any:
        first, second = axis_of(axis1, self.ndim), axis_of(axis2, self.ndim)
        return self.along([{first: second, second: first}.get(axis, axis) for axis in range(self.ndim)])

    def squeeze(self, axis: Any = None) -> Any:
        axes = [k for k in axes_of(axis, self.ndim) if axis is not None or self.shape[k] == 1]
        require(all_of(self.shape[k] == 1 for k in axes))
        return self.along([k for k in range(self.ndim) if k not in axes])

    def flip(self, axis: Any = None) -> Any:
        axes = axes_of(axis, self.ndim)
        return self[tuple(slice(None, None, -1 if k in axes else None) for k in range(self.ndim))]

    def sliding_window_view(self, window_shape: Any, axis: Any = None) -> Any:
        widths, axes, shape = sizes_of(window_shape), axes_of(axis, self.ndim), list(self.shape)
        for width, k in zip(widths, axes, strict=True):
            require((width >= 0) & (width <= shape[k]))
            shape[k] -= width - 1
        windows = self.view((*shape, *widths), (*self.steps, *[self.steps[k] for k in axes]))
        return windows.broadcast_to(windows.shape)

    def diag(self) -> Any:
        if self.ndim == 1:
            return eye(self.size).where(self, strided.cast(0, self.dtype))
        return _diagonal(self).broadcast_to(_diagonal(self).shape)

    def roll(self, shift: Any, axis: Any = None) -> Any:
        require(not isinstance(axis, tuple), "`numpy.roll` along several axes at once")
        array, k = self.flat_unless(axis)
        result, size = array.empty_like(), array.shape[k]
        count = whole(shift) % at_least(1, size)
        result[on_axis(k, slice(count, None))] = array[on_axis(k, slice(size - count))]
        result[on_axis(k, slice(count))] = array[on_axis(k, slice(size - count, None))]
        return result.reshape(self.shape) if axis is None else result

    def pad(self, pad_width: Any, mode: Any = "constant", *, constant_values: Any = 0) -> Any:
        if mode not in ("constant", "edge", "wrap") or as_array(constant_values, self.dtype).ndim:
            raise Unsupported("this kind of `numpy.pad`", 'pad with one constant, or with "edge" or "wrap"')
        table = as_array(pad_width).spread((self.ndim, 2))
        widths = [(whole(table[k, 0]), size, whole(table[k, 1])) for k, size in enumerate(self.shape)]
        require(all_of((before >= 0) & (after >= 0) for before, _, after in widths))
        result = empty([sum(each) for each in widths], self.dtype, order_named("A", self))
        if mode == "constant":
            result[...] = constant_values
            result[tuple(slice(before, before + size) for before, size, _ in widths)] = self
        else:
            rows = [(arange(0 - before, size + after), size) for before, size, after in widths]
            first, *others = (row % size if mode == "wrap" else row.clip(0, size - 1) for row, size in rows)
            result[...] = self[first.ix_(*others)]
        return result

    def tile(self, reps: Any) -> Any:
        array = self.with_ndim(len(sizes_of(reps)))
        pairs = list(zip((*[1] * array.ndim, *sizes_of(reps))[-array.ndim :], array.shape, strict=True))
        for _ in words.when(math.prod(count for count, _ in pairs) == 1):
            strided.require_c_order([array], True)
        tiles = array.view(sum(pairs, ()), [each for step in array.steps for each in (0, step)])
        return tiles.copied().reshape([count * size for count, size in pairs])

    def repeat(self, repeats: Strided, axis: Any = None) -> Any:
        array, axis = self.flat_unless(axis)
        counts = repeats.spread((array.shape[axis],))
        require(counts.min(initial=0) >= 0)
        ends, places = counts.cumsum(), empty((whole(counts.sum()),), np.intp)
        for place in words.each(counts.size):
            for back in words.each(counts.read(place)):
                places.at(ends.read(place) - 1 - back).write(place)
        return array.take(places, axis)

    def delete(self, obj: Strided, axis: Any = None) -> Any:
        array, axis = self.flat_unless(axis)
        (keep := full(array.shape[axis], True)).assign(obj.or_number(), False)
        is_single = obj.dtype != bool and array.ndim > 1 and obj.size == 1
        rest = array[on_axis(axis, keep)]
        return rest.copied(None, order_named("A", array)) if is_single else rest


def _diagonal(array: Strided) -> Any:
    rows, columns = array.shape
    return array.view((select(rows < columns, rows, columns),), (sum(array.steps),))


for _name, _value in (("zeros", 0), ("empty", 0), ("ones", 1)):
    stand_in(_name, functools.partial(lambda x, shape, dtype=float: full(shape, x, np.dtype(dtype)), _value))
    stand_in(f"{_name}_like", functools.partial(lambda x, self, dtype=None: self.full_like(x, dtype), _value))
for _function in (full, arange, linspace, eye, meshgrid, indices):
    stand_in(_function.__name__, _function)
stand_in("with_ndim", lambda self, ndim: self[(*[None] * (ndim - self.ndim), ...)])
stand_in("flat_unless", lambda self, k: (self.ravel(), 0) if k is None else (self, axis_of(k, self.ndim)))
stand_in("copy", lambda self, order="K": self.astype(self.dtype, order))
stand_in("ascontiguousarray", lambda self: _kept_copy_if(self.is_compact() == 0, self.with_ndim(1)))
stand_in("flatten", lambda self: self.copied().view((self.size,), (1,)))
stand_in("expand_dims", lambda self, axis: self[on_axis(axis_of(axis, self.ndim + 1), None)])
stand_in("atleast_1d", lambda self: self.with_ndim(1))
stand_in("atleast_2d", lambda self: self.with_ndim(2))
stand_in("fliplr", lambda self: self.flip(1))
stand_in("flipud", lambda self: self.flip(0))
stand_in("broadcast_to", lambda self, shape: replace(self.spread(sizes_of(shape)), is_writable=False))
stand_in("append", lambda self, values, axis=None: joined("concatenate", (self, values), axis))
stand_in("fill_diagonal", lambda self, val: _diagonal(self).fill(val))
stand_in("trace", lambda self: _diagonal(self).sum())
stand_in("above_diagonal", lambda self: arange(self.shape[-1]) - arange(self.shape[-2])[:, None])
stand_in("triu", lambda self, k=0: (self.above_diagonal() >= k).where(self, strided.cast(0, self.dtype)))
stand_in("tril", lambda self, k=0: (self.above_diagonal() <= k).where(self, strided.cast(0, self.dtype)))
stand_in("identity", lambda n, dtype=float: eye(n, dtype=dtype))
CLASS_MEMBERS[np.r_, "__getitem__"] = staged(lambda index: _in_brackets("concatenate", index))
CLASS_MEMBERS[np.c_, "__getitem__"] = staged(lambda index: _in_brackets("column_stack", index))
METHODS["copy"] = staged(lambda self, order="C": as_array(self).copy(order).or_number(), "copy")
METHODS["reshape"] = staged(lambda self, n, *more: self.reshape((n, *more) if more else n), "reshape")
METHODS["transpose"] = staged(lambda self, k=None, *more: self.transpose((k, *more) if more else k))
