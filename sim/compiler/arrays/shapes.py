"""Making arrays, changing their shape, and joining them."""

from __future__ import annotations

import dataclasses
import functools
import math
from typing import Any

import numpy as np

from sim.compiler.arrays import indexing, strided, words
from sim.compiler.arrays.calling import stands_for
from sim.compiler.arrays.strided import (
    Order,
    Strided,
    as_array,
    axes_of,
    axis_of,
    broadcast,
    c_order,
    copied,
    empty,
    f_order,
    sizes_of,
    whole,
)
from sim.compiler.arrays.words import Number, all_of, any_of, require, select
from sim.compiler.refusals import Unsupported

_ALL = slice(None)


def on_axis(axis: int, index: Any) -> tuple[Any, ...]:
    return *[_ALL] * axis, index


def order_named(name: str, like: Strided) -> Order:
    if name == "A":
        is_fortran = like.is_contiguous(f_order) & (like.is_contiguous() == 0)
        return lambda axis, other: is_fortran == (axis < other)
    require(name in ("C", "F", "K"))
    return strided.order_of([like], True) if name == "K" else c_order if name == "C" else f_order


@stands_for("full")
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    value = as_array(fill_value, dtype)
    return copied(broadcast(value, sizes_of(shape)), dtype)


@stands_for("zeros", "empty")
def zeros(shape: Any, dtype: Any = float) -> Any:
    result = empty(sizes_of(shape), dtype)
    count = (result.size * result.dtype.itemsize + 7) // 8
    words.block().lines.append(
        f"call void @clear(i64 {words.int_ir(result.base)}, i64 {words.int_ir(count)})"
    )
    return result


@stands_for("full_like")
def _full_like(a: Strided, fill_value: Any, dtype: Any = None) -> Any:
    result = empty(a.shape, a.dtype if dtype is None else dtype, order_named("K", a))
    result[...] = fill_value
    return result


stands_for("ones")(lambda shape, dtype=float: full(shape, 1, np.dtype(dtype)))
stands_for("zeros_like", "empty_like")(lambda a, dtype=None: _full_like(a, 0, dtype))
stands_for("ones_like")(lambda a, dtype=None: _full_like(a, 1, dtype))


@stands_for("arange")
def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    bounds = (0, start, step) if stop is None else (start, stop, step)
    if all(isinstance(each, int | float) for each in bounds) and len(np.arange(*bounds)) <= 1024:
        return strided.constant(np.arange(*bounds, dtype=dtype))
    if any(not strided.is_mixed(each) and np.dtype(strided.class_of(each)).kind == "f" for each in bounds):
        raise Unsupported("`numpy.arange` of floats that vary", "scale an `arange` of ints")
    start, stop, step = map(whole, bounds)
    require(all_of((each > -(2**24)) & (each < 2**24) for each in (start, stop, step)) & (step != 0))
    count = (stop - start + step - select(step > 0, 1, -1)) // step
    result = empty((select(count > 0, count, 0),), np.intp if dtype is None else dtype)
    for place in words.each(result.size):
        result.at(place).write(start + place * step)
    return result


@stands_for("linspace")
def _linspace(start: Any, stop: Any, num: Any = 50, endpoint: Any = True) -> Any:
    if all(isinstance(each, int | float) for each in (start, stop, num, endpoint)):
        return strided.constant(np.linspace(start, stop, num, endpoint))
    start, stop, num = as_array(start, float), as_array(stop, float), whole(num)
    require(not start.ndim and not stop.ndim and start.dtype == stop.dtype == float and num >= 0)
    divisor = select(num > 1, num - bool(endpoint), 1)
    result = arange(num, dtype=float) * ((stop - start) / divisor) + start
    for _ in words.when((num > 1) & bool(endpoint)):
        result.at(num - 1).write(stop.read())
    return result


@stands_for("eye")
def _eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Any:
    return copied(arange(N)[:, None] + k == arange(N if M is None else M), np.dtype(dtype))


def _below(m: Strided, k: Any) -> Any:
    return arange(m.shape[-2])[:, None] + k >= arange(m.shape[-1])


stands_for("identity")(lambda n, dtype=float: _eye(n, dtype=dtype))
stands_for("tril")(lambda m, k=0: np.where(_below(as_array(m), k), m, as_array(0, m.dtype)))
stands_for("triu")(lambda m, k=0: np.where(_below(as_array(m), whole(k) - 1), as_array(0, m.dtype), m))


def _diagonal(a: Strided) -> Any:
    (rows, columns), steps = a.shape, a.steps
    return a.view((select(rows < columns, rows, columns),), (sum(steps),))


@stands_for("diag")
def _diag(v: Strided) -> Any:
    if v.ndim != 1:
        return strided.read_only(_diagonal(v))
    _diagonal(result := zeros(v.shape * 2, v.dtype))[...] = v
    return result


stands_for("diagonal", ".diagonal")(lambda a: strided.read_only(_diagonal(as_array(a))))
stands_for("trace", ".trace")(lambda a: np.sum(_diagonal(as_array(a))))
stands_for("fill_diagonal")(lambda a, val: indexing.assign(_diagonal(a), ..., val))


@stands_for(".astype")
def astype(a: Strided, dtype: Any, order: str = "K", *, copy: Any = True) -> Any:
    if not copy and order == "K" and a.dtype == np.dtype(dtype):
        return a
    return dataclasses.replace(copied(a, np.dtype(dtype), order_named(order, a)), is_number=a.is_number)


@stands_for(".as_array")
def _asarray(a: Any, dtype: Any = None, copy: Any = False) -> Any:
    array = as_array(a, dtype)
    result = astype(array, array.dtype if dtype is None else dtype, copy=copy and array is a)
    return result.view(result.shape, result.steps)


stands_for(".copy")(lambda a, order="C": astype(a, as_array(a).dtype, order))
stands_for("copy")(lambda a: _asarray(a, copy=True))
stands_for(".flatten")(lambda a: copied(a).view((a.size,), (1,)))
stands_for("shape")(lambda a: as_array(a).shape)
stands_for("size")(lambda a: as_array(a).size)
stands_for("ndim")(lambda a: as_array(a).ndim)
stands_for("broadcast_to")(
    lambda array, shape: strided.read_only(broadcast(as_array(array), sizes_of(shape)))
)


def _kept_copy_if(flag: Number, a: Strided) -> Any:
    """As `copied_if`, for a result that the strategy may keep. The copy must then last as long as `a`."""
    if flag is not True and flag is not False:
        m = words.machine()
        site = m.inference.places.made_site(m.context())
        a.data.meta.stands_for[site], site.is_written = None, True
    return strided.copied_if(flag, a)


@stands_for("ravel", ".ravel")
def _ravel(a: Strided) -> Any:
    return _kept_copy_if(a.is_contiguous() == 0, a).view((a.size,), (1,))


@stands_for("reshape")
def _reshape(a: Strided, shape: Any, /) -> Any:
    """It is a view if each axis of `a` either continues the one inside it, or begins where a new one does."""
    sizes = sizes_of(shape)
    given = math.prod(select(size == -1, 1, size) for size in sizes)
    n_open = sum(select(size == -1, 1, 0) for size in sizes)
    require(all_of(size >= -1 for size in sizes) & ((n_open == 0) | ((n_open == 1) & (given > 0))))
    sizes = tuple(select(size == -1, a.size // select(given > 0, given, 1), size) for size in sizes)
    require(math.prod(sizes) == a.size)
    old, new = strided.steps_for(a.shape, c_order), strided.steps_for(sizes, c_order)
    is_view, extent = True, 0
    for size, step, inside in reversed(list(zip(a.shape, a.steps, old, strict=True))):
        is_view &= (size == 1) | (inside == 1) | (step == extent) | any_of(inside == each for each in new)
        extent = select(size == 1, extent, size * step)
    a = _kept_copy_if(is_view == 0, a)
    steps = list(new)
    for size, step, inside in zip(a.shape, a.steps, old, strict=True):
        for axis, each in enumerate(new):
            is_within = (inside <= each) & (each < inside * size)
            steps[axis] = select(is_within, step * each // select(inside > 0, inside, 1), steps[axis])
    return a.view(sizes, steps)


@stands_for("transpose")
def _transpose(a: Strided, axes: Any = None) -> Any:
    order = range(a.ndim)[::-1] if axes is None else axes_of(sizes_of(axes), a.ndim)
    require(len(order) == a.ndim)
    return a.along(order)


stands_for(".reshape")(lambda a, size, *sizes: _reshape(a, (size, *sizes) if sizes else size))
stands_for(".transpose")(lambda a, *axes: _transpose(a, axes[0] if len(axes) == 1 else axes or None))


@stands_for("moveaxis")
def _moveaxis(a: Strided, source: Any, destination: Any) -> Any:
    axes = list(range(a.ndim))
    axes.insert(axis_of(destination, a.ndim), axes.pop(axis_of(source, a.ndim)))
    return a.along(axes)


@stands_for("swapaxes", ".swapaxes")
def _swapaxes(a: Strided, axis1: Any, axis2: Any) -> Any:
    first, second = axis_of(axis1, a.ndim), axis_of(axis2, a.ndim)
    return a.along([{first: second, second: first}.get(axis, axis) for axis in range(a.ndim)])


@stands_for("squeeze", ".squeeze")
def _squeeze(a: Strided, axis: Any = None) -> Any:
    axes = [k for k in range(a.ndim) if a.shape[k] == 1] if axis is None else axes_of(axis, a.ndim)
    require(all_of(a.shape[k] == 1 for k in axes))
    return a.along([k for k in range(a.ndim) if k not in axes])


@stands_for("expand_dims")
def _expand_dims(a: Strided, axis: Any) -> Any:
    return a[(*on_axis(axis_of(axis, a.ndim + 1), None), ...)]


def at_least(ndim: int, a: Any) -> Any:
    a = as_array(a)
    return a[(*[None] * (ndim - a.ndim), ...)]


stands_for("atleast_1d")(functools.partial(at_least, 1))
stands_for("atleast_2d")(functools.partial(at_least, 2))


@stands_for("flip")
def _flip(m: Strided, axis: Any = None) -> Any:
    axes = axes_of(axis, m.ndim)
    return m[tuple(slice(None, None, -1 if k in axes else 1) for k in range(m.ndim))]


stands_for("flipud")(lambda m: _flip(m, 0))
stands_for("fliplr")(lambda m: _flip(m, 1))


@stands_for("lib.stride_tricks.sliding_window_view")
def _sliding_window_view(x: Strided, window_shape: Any, axis: Any = None) -> Any:
    widths, axes, shape = sizes_of(window_shape), axes_of(axis, x.ndim), list(x.shape)
    for width, k in zip(widths, axes, strict=True):
        require((width >= 0) & (width <= shape[k]))
        shape[k] -= width - 1
    return strided.read_only(x.view((*shape, *widths), (*x.steps, *[x.steps[k] for k in axes])))


@stands_for("roll")
def _roll(a: Strided, shift: Any, axis: Any = None) -> Any:
    if axis is None:
        return _reshape(_roll(_ravel(a), shift, 0), a.shape)
    shifts, axes = sizes_of(shift), axes_of(axis, a.ndim)
    for count, k in zip(shifts * len(axes) if len(shifts) == 1 else shifts, axes, strict=True):
        result, size = empty(a.shape, a.dtype, order_named("K", a)), a.shape[k]
        count %= select(size > 0, size, 1)
        result[on_axis(k, slice(count, None))] = a[on_axis(k, slice(size - count))]
        result[on_axis(k, slice(count))] = a[on_axis(k, slice(size - count, None))]
        a = result
    return a


@stands_for("pad")
def _pad(array: Strided, pad_width: Any, mode: Any = "constant", *, constant_values: Any = 0) -> Any:
    if mode not in ("constant", "edge", "wrap") or as_array(constant_values, array.dtype).ndim:
        raise Unsupported("this kind of `numpy.pad`", 'pad with one constant, or with "edge" or "wrap"')
    if isinstance(pad_width, Strided) or any(getattr(each, "ndim", 0) for each in strided.leaves(pad_width)):
        table = broadcast(as_array(pad_width), (array.ndim, 2))
    else:
        table = np.broadcast_to(np.array(pad_width, object), (array.ndim, 2))
    widths = [(whole(table[k, 0]), whole(table[k, 1]), size) for k, size in enumerate(array.shape)]
    require(all_of((before >= 0) & (after >= 0) for before, after, _ in widths))
    result = empty([sum(each) for each in widths], array.dtype, order_named("A", array))
    if mode == "constant":
        result[...] = constant_values
        result[tuple(slice(before, before + size) for before, _, size in widths)] = array
        return result
    rows = [(arange(0 - before, size + after), size) for before, after, size in widths]
    places = [row % size if mode == "wrap" else np.clip(row, 0, size - 1) for row, size in rows]
    result[...] = array[np.ix_(*places)]
    return result


@stands_for("tile")
def _tile(A: Strided, reps: Any) -> Any:
    counts = sizes_of(reps)
    a = at_least(len(counts), A)
    counts = (*[1] * (a.ndim - len(counts)), *counts)
    for _ in words.when(math.prod(counts) == 1):
        strided.require_c_order([a])
    pairs = list(zip(counts, a.shape, strict=True))
    tiles = copied(a.view([n for pair in pairs for n in pair], [n for step in a.steps for n in (0, step)]))
    return _reshape(tiles, [count * size for count, size in pairs])


@stands_for("repeat", ".repeat")
def _repeat(a: Strided, repeats: Any, axis: Any = None) -> Any:
    a, axis = (_ravel(a), 0) if axis is None else (a, axis_of(axis, a.ndim))
    counts = broadcast(as_array(repeats), (a.shape[axis],))
    require(counts.dtype.kind != "f" and np.min(counts, initial=0).read() >= 0)
    ends, is_even = np.cumsum(counts), isinstance(repeats, int)
    length = repeats * a.shape[axis] if is_even else whole(np.sum(counts))
    result = empty((*a.shape[:axis], length, *a.shape[axis + 1 :]), a.dtype)
    rows, sources = _moveaxis(result, axis, 0), _moveaxis(a, axis, 0)
    for place in words.each(counts.size):
        for back in words.each(counts.at(place).read()):
            strided.copy_into(rows.at(ends.at(place).read() - 1 - back), sources.at(place))
    return result


@stands_for("meshgrid")
def _meshgrid(*xi: Any, indexing: str = "xy") -> tuple[Any, ...]:
    require(indexing in ("xy", "ij"))
    rows = [_ravel(each) for each in xi]
    axes = [1, 0, *range(2, len(rows))] if indexing == "xy" and len(rows) > 1 else list(range(len(rows)))
    shape = [rows[axis].size for axis in axes]
    return tuple(copied(row.view(shape, [int(axis == k) for axis in axes])) for k, row in enumerate(rows))


def piece(joiner: str, part: Any, axis: Any) -> tuple[Any, int]:
    """An array as `concatenate`, `stack` or one of their kin takes it, and the axis along which they join."""
    a = as_array(part)
    if joiner == "stack":
        a = _expand_dims(a, axis)
    elif joiner == "concatenate":
        a, axis = (_ravel(a), 0) if axis is None else (a, axis)
    elif joiner == "column_stack":
        a, axis = at_least(2, a).along((1, 0)) if a.ndim < 2 else a, 1
    else:
        a, axis = at_least(1 + (joiner == "vstack"), a), int(joiner == "hstack" and a.ndim > 1)
    return a, axis_of(axis, a.ndim)


def room_for(first: Strided, axis: int, length: Number, dtype: Any, order: Order = c_order) -> Any:
    return empty((*first.shape[:axis], length, *first.shape[axis + 1 :]), dtype, order)


def put_piece(result: Strided, part: Strided, axis: int, start: Number) -> Number:
    strided.put_row(result[on_axis(axis, slice(start, start + part.shape[axis]))], part)
    return start + part.shape[axis]


def joined(joiner: str, parts: Any, axis: Any = 0) -> Any:
    pieces, axes = zip(*[piece(joiner, part, axis) for part in parts], strict=True)
    require(len({each.ndim for each in pieces}) == 1)
    length, dtype = (
        sum(each.shape[axes[0]] for each in pieces),
        np.result_type(*[each.dtype for each in pieces]),
    )
    result, start = room_for(pieces[0], axes[0], length, dtype, strided.order_of(pieces, True)), 0
    for each in pieces:
        start = put_piece(result, each, axes[0], start)
    return result


stands_for("append")(lambda arr, values, axis=None: joined("concatenate", (arr, values), axis))


@stands_for("delete")
def _delete(arr: Strided, obj: Any, axis: Any = None) -> Any:
    arr, axis = (_ravel(arr), 0) if axis is None else (arr, axis_of(axis, arr.ndim))
    indexing.assign(keep := full(arr.shape[axis], True), obj, False)
    rest = arr[on_axis(axis, keep)]
    if arr.ndim > 1 and isinstance(obj, Strided | list | tuple) and as_array(obj).size != 1:
        return rest
    return copied(rest, None, order_named("A", arr))
