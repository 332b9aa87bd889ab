"""Statistics, sorting, searching and products, put together from ufuncs step for step as NumPy does it."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from sim.compiler.arrays import strided, ufuncs, words
from sim.compiler.arrays.calling import METHODS, staged, stand_in, stand_ins
from sim.compiler.arrays.indexing import on_axis
from sim.compiler.arrays.inner_loops import run_on_row
from sim.compiler.arrays.shapes import arange, full, joined, order_named
from sim.compiler.arrays.strided import Strided, as_array, axis_of, cast, empty, whole
from sim.compiler.arrays.ufuncs import apply
from sim.compiler.arrays.words import Number, are_equal, at_least, each_index, require, when
from sim.compiler.refusals import Unsupported

_NAN = "a NaN in a sort or a search"
_SUM = "`numpy.einsum` with a sum whose order NumPy keeps to itself (`@` and `sum` compile)"
_SHORT_KERNEL = 11


def _reduced(ufunc: Any, self: Any, axis: Any = None, *, dtype: Any = None, keepdims: Any = False) -> Any:
    return ufuncs.reduce(ufunc, self, axis, dtype, keepdims=keepdims)


def _add_extreme(name: str, ufunc: Any, loser: float) -> None:
    def place_of(self: Any, axis: Any = None) -> Any:
        array, axis = self.flat_unless(axis)
        rows = array.moveaxis(axis, -1).compact()
        result = empty(rows.shape[:-1], np.intp)
        require(rows.shape[-1] > 0)
        for index in each_index(result.shape):
            run_on_row(f"arg{name}", rows.at(*index), rows.shape[-1], result.at(*index).address())
        return result.or_number()

    def value_of(self: Any, axis: Any = None, *, keepdims: Any = False, initial: Any = None) -> Any:
        return ufuncs.reduce(ufunc, self, axis, keepdims=keepdims, initial=initial)

    def without_nans(array: Any, axis: Any) -> Any:
        require(_holds((array == array).any(axis)))
        return (array == array).where(array, loser) if array.dtype.kind == "f" else array

    for prefix, function in (("", value_of), ("a", value_of), ("arg", place_of)):
        stand_in(prefix + name, function)
    stand_in(f"nanarg{name}", lambda self, axis=None: place_of(without_nans(self, axis), axis))
    stand_in(f"nan{name}", lambda self, axis=None: value_of(without_nans(self, axis), axis))


def _holds(tests: Any) -> Number:
    return as_array(tests).all() != 0


def _floats(array: Strided) -> np.dtype[Any]:
    return array.dtype if array.dtype.kind == "f" else np.dtype(float)


def _averaged(array: Strided, axis: Any, keepdims: Any, ddof: Number = 0, gaps: Any = None) -> Any:
    """The `gaps` are left out. NumPy's counts are int64, so the division has double precision."""
    count = cast(array.along(strided.axes_of(axis, array.ndim)).size - ddof, np.dtype(float))
    if gaps is not None:
        array, count = array.zeroed(gaps), apply(np.subtract, count, gaps.sum(axis, keepdims=keepdims))
    require(count > 0 if gaps is None else _holds(count > 0))
    totals = as_array(array.sum(axis, dtype=_floats(array), keepdims=keepdims))
    return as_array(totals / count).astype(totals.dtype, copy=False).or_number()


@functools.cache
def _longest_sorted(name: str, dtype: Any) -> int:
    """Where NumPy sorts in vector registers, it partitions a short row by sorting it, ties and all."""
    select, sort = getattr(np, name), getattr(np, name.replace("partition", "sort"))
    for size in range(1, 257):
        rows = (np.arange(size) ** 2 * 37 % 101 % np.array([[2], [7], [101]])).astype(dtype)
        if any((select(rows, k) != sort(rows)).any() for k in (0, size // 2, size - 1)):
            return size - 1 if size > 64 else 0
    return size


def _partitioned(name: str, self: Any, kth: Any, axis: Any = -1) -> Any:
    array, axis = self.flat_unless(axis)
    size, longest = array.shape[axis], _longest_sorted(name, self.dtype)
    if not longest:
        raise Unsupported(f"`{name}` of {self.dtype} on this processor", "slice `sort` or `argsort`")
    require((whole(kth) >= 0 - size) & (whole(kth) < size))
    require(size <= longest, f"`{name}` of more than {longest} numbers")
    require(_holds(array == array), _NAN)
    return array.sort(axis) if name == "partition" else array.argsort(axis)


def _lexsort(keys: Any) -> Any:
    count = strided.fixed(keys.shape[0], range(1, 5)) if isinstance(keys, Strided) else len(keys)
    order = arange(as_array(keys[0]).size)
    for key in (as_array(keys[place]) for place in range(count)):
        require(are_equal(key.shape, order.shape), "`lexsort` on anything but rows of one length")
        order = order[key[order].argsort(stable=True)]
    return order


@functools.cache
def _need_rounded_products(name: str, dtype: Any) -> None:
    """Some builds of NumPy add a product without rounding it first."""
    data, kernel = np.sqrt(np.arange(2.0, 202)), np.sqrt(np.arange(2.0, 4))
    sums = data[:-1] * kernel[0] + data[1:] * kernel[1]
    found = np.correlate(data, kernel), np.einsum("k,kn", kernel, np.stack([data[:-1], data[1:]]))
    line = np.interp(data, [0, 16], kernel) == (kernel[1] - kernel[0]) / 16 * data + kernel[0]
    if dtype.kind == "f" and not ((sums == found).all() and line.all()):
        raise Unsupported(f"`{name}` of floats in this build of NumPy", "write it with `*`, `+` and `sum`")


def _in_two_lanes(terms: Any, places: Any) -> Any:
    """How `einsum` adds up two or more float64 in a row: as pairs, with each block of four pairs reversed."""
    terms = terms[..., places ^ (places < places.size // 8 * 8) * 6]
    return terms[..., ::2].cumsum(-1)[..., -1] + terms[..., 1::2].cumsum(-1)[..., -1]


@functools.cache
def _has_two_lanes() -> bool:
    rows = np.sin(np.arange(1900.0)).reshape(100, 19)
    return np.array_equal(np.einsum("ij,j", rows, rows[0]), _in_two_lanes(rows * rows[0], np.arange(19)))


def _einsum(subscripts: str, /, *operands: Any) -> Any:
    """Along an outer axis NumPy adds term by term, and along rows in lanes. Any other sum must be exact."""
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    names, arrays = given.split(","), [as_array(each) for each in operands]
    if len(arrays) < 2 or "." in given or any(len(set(each)) < len(each) for each in names):
        raise Unsupported("this form of `numpy.einsum`", "use `@`, or multiply and `sum` along an axis")
    wanted = wanted if arrow else "".join(sorted(k for k in "".join(names) if given.count(k) == 1))
    labels, dtype = [*wanted, *sorted(set("".join(names)) - set(wanted))], strided.common_type(arrays)
    _need_rounded_products("einsum", dtype)
    require([len(each) for each in names] == [each.ndim for each in arrays] and set(wanted) <= set(given))
    for place, (name, array) in enumerate(zip(names, arrays, strict=True)):
        arrays[place] = array[..., None].along([name.find(k) for k in labels])  # -1 is the new axis.
    terms, summed = functools.reduce(lambda x, y: apply(np.multiply, x, y, dtype=dtype), arrays), len(wanted)
    require(len(arrays) == 2 or summed < 2, "`numpy.einsum` from three arrays to a table")
    is_outer = words.any_of((terms.steps[k] == 1) & (terms.shape[k] > 1) for k in range(summed))
    length, is_pair = math.prod(terms.shape[summed:]), len(arrays) == 2 and terms.ndim <= summed + 1
    are_rows = words.all_of(x.dtype == float and (x.steps[-1] == 1) & (x.shape[-1] == length) for x in arrays)
    are_rows &= is_pair and _has_two_lanes() and (length > 1) & (length < 2048)
    for _ in when(dtype.kind == "f" and (((is_outer | (length == 1)) & is_pair) | are_rows) == 0):
        are_short = words.all_of(_holds((each * 256.0 % 1 == 0) & (abs(each * 1.0) <= 64)) for each in arrays)
        require(dtype == np.float64 and len(arrays) < 4 and are_short & (terms.size < 2048), _SUM)
    totals = as_array(terms.sum(tuple(range(summed, terms.ndim)), dtype=dtype))
    for _ in when(are_rows):
        totals[...] = _in_two_lanes(terms, arange(length))
    return totals.or_number()


@stand_ins
class _Functions(Strided):
    def var(self, axis: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
        return _averaged(np.square(self - _averaged(self, axis, True)), axis, keepdims, whole(ddof))

    def std(self, axis: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
        return apply(np.sqrt, self.var(axis, ddof=ddof, keepdims=keepdims))

    def zeroed(self, gaps: Strided) -> Any:
        return self.full_like(gaps.where(0, self)) if self.dtype.kind == "f" else self

    def nanvar(self, axis: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
        squares = np.square(self - self.nanmean(axis, keepdims=True))
        gaps, squares = (self != self, self.full_like(squares)) if self.dtype.kind == "f" else (None, squares)
        return _averaged(squares, axis, keepdims, whole(ddof), gaps)

    def nanstd(self, axis: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
        return apply(np.sqrt, self.nanvar(axis, ddof=ddof, keepdims=keepdims))

    def quantile(self, q: Strided, axis: Any = None) -> Any:
        array, axis = self.flat_unless(axis)
        if np.float32 in (self.dtype, q.dtype) or q.ndim > 1 or array.ndim > 2:
            raise Unsupported("a quantile of this type or shape", "use float64 in one or two dimensions")
        require(_holds(array == array), _NAN)
        require(q.dtype.kind == "f" and _holds((q >= 0) & (q <= 1)), "a quantile at an int or beyond 0 to 1")
        rows, places = array.sort(axis).moveaxis(axis, 0), q.with_ndim(1) * (array.shape[axis] - 1)
        below = places.astype(np.intp)
        low, high = rows[below], rows[np.minimum(below + 1, array.shape[axis] - 1)]
        share = (places - below)[(..., *[None] * (array.ndim - 1))]
        found = (share >= 0.5).where(high - (high - low) * (1 - share), low + (high - low) * share)
        return found if q.ndim else found[0]

    def average(self, axis: Any = None, weights: Any = None) -> Any:
        if weights is None:
            return self.mean(axis)
        weights = as_array(weights)
        require(are_equal(weights.shape, self.shape if weights.ndim == self.ndim else (self.shape[axis],)))
        weights = weights if weights.ndim == self.ndim else weights.with_ndim(self.ndim).swapaxes(-1, axis)
        dtype = np.result_type(_floats(self), weights.dtype)
        terms = apply(np.multiply, self, weights, dtype=dtype)
        return apply(np.divide, terms.sum(axis), weights.sum(axis, dtype=dtype))

    def median(self, axis: Any = None) -> Any:
        array, axis = self.flat_unless(axis)
        require(_holds(array == array), _NAN)
        middle = slice((array.shape[axis] - 1) // 2, array.shape[axis] // 2 + 1)
        return array.sort(axis)[on_axis(axis, middle)].mean(axis)

    def nan_to_num(self, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
        result, top = self.copy(), float(np.finfo(_floats(self)).max)
        ends = {math.inf: top if posinf is None else posinf, -math.inf: -top if neginf is None else neginf}
        for end, value in ((None, nan), *ends.items()) if self.dtype.kind == "f" else ():
            result[...] = as_array(self != self if end is None else self == end).where(value, result)
        return result.or_number()

    def count_nonzero(self, axis: Any = None, *, keepdims: Any = False) -> Any:
        count = self.astype(bool, copy=False).sum(axis, keepdims=keepdims)
        return whole(count) if axis is None and not keepdims and type(np.count_nonzero([1])) is int else count

    def norm(self, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
        x = self.astype(_floats(self), copy=False)
        if axis is None and (ord is None or (x.ndim == 1 and ord == 2)):
            row = x.compact(None, order_named("K", x)).view((x.size,), (1,))
            return apply(np.sqrt, as_array(row @ row).with_ndim(x.ndim if keepdims else 0))
        if ord is not None and (len(strided.axes_of(axis, x.ndim)) > 1 or not (ord == 1 or ord == 2)):
            raise Unsupported("this `ord=` for `norm`", "write it with `abs`, `**`, `sum` or `max`")
        terms = (abs(x) if ord == 1 else x * x).sum(axis, keepdims=keepdims)
        return terms if ord == 1 else apply(np.sqrt, terms)

    def clip(self, a_min: Any = None, a_max: Any = None, out: Any = None, **named: Any) -> Any:
        low, high = named.pop("min", a_min), named.pop("max", a_max)
        ufunc = np.minimum if low is None else np.maximum if high is None else ufuncs.CLIP
        return apply(ufunc, self, *[each for each in (low, high) if each is not None], out=out, **named)

    def round(self, decimals: Any = 0) -> Any:
        places = whole(decimals)
        require(self.dtype != bool and (places >= 0) & (places <= 15), "`round` to tens, or beyond 15 digits")
        if self.dtype.kind != "f" or places == 0:
            return apply(np.rint, self) if self.dtype.kind == "f" else self.copy().or_number()
        scale = cast(as_array([10.0**k for k in range(16)]).read(places), self.dtype)
        rounded = apply(np.divide, apply(np.rint, self * scale), scale)
        return as_array(rounded).compact(None, order_named("A", self)).or_number()

    around = round

    def isclose(self, b: Strided, rtol: Any = 1e-05, atol: Any = 1e-08) -> Any:
        require(np.float32 not in (self.dtype, b.dtype), "`numpy.isclose` on float32")
        first, second = self.with_ndim(1), b.with_ndim(1).astype(float, copy=False)
        close = (abs(first - second) <= abs(second) * rtol + atol) & np.isfinite(second) | (first == second)
        return close if self.ndim or b.ndim else close[0]

    def diff(self, n: Any = 1, axis: Any = -1, prepend: Any = None, append: Any = None) -> Any:
        array, axis, times = self, axis_of(axis, self.ndim), strided.fixed(n, range(1, 8))
        edge = (*self.shape[:axis], 1, *self.shape[axis + 1 :])
        if len(parts := [as_array(each) for each in (prepend, self, append) if each is not None]) > 1:
            array = joined("concatenate", [each if each.ndim else each.spread(edge) for each in parts], axis)
        for _ in range(times):
            later, earlier = array[on_axis(axis, slice(1, None))], array[on_axis(axis, slice(-1))]
            array = later != earlier if array.dtype == bool else later - earlier
        return array

    def sort(self, axis: Any = -1, kind: Any = None) -> Any:
        array, axis = self.flat_unless(axis)
        return array.take_along_axis(array.argsort(axis), axis).compact(None, order_named("K", array))

    def argsort(self, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Any:
        require(kind in (None, "quicksort", "stable", "mergesort"), "this `kind` of `argsort`")
        name = "stable_argsort" if stable or kind in ("stable", "mergesort") else "argsort"
        array, axis = self.flat_unless(axis)
        rows = array.moveaxis(axis, -1).compact()
        order = arange(rows.shape[-1]).spread(rows.shape).copied()
        for index in each_index(rows.shape[:-1]):
            for _ in when(rows.shape[-1] > 1):
                run_on_row(name, rows.at(*index), order.at(*index).address(), rows.shape[-1])
        return order.moveaxis(-1, axis).compact()

    def searchsorted(self, v: Strided, side: str = "left") -> Any:
        require(self.ndim == 1 and side in ("left", "right"))
        require(_holds(self[1:] >= self[:-1]) & _holds(self == self) & _holds(v == v), "an unsorted search")
        places = (self < v[..., None] if side == "left" else self <= v[..., None]).sum(-1)
        return as_array(places).compact().or_number()

    def interp(self, xp: Strided, fp: Strided) -> Any:
        x, xp, fp = self.with_ndim(1).compact(float), xp.compact(float), fp.compact(float)
        _need_rounded_products("interp", x.dtype)
        require(are_equal(xp.shape, fp.shape) & _holds(np.isfinite(fp)) & _holds(xp.diff() > 0))
        x = x.clip(xp[0], xp[-1])
        left = xp[1:-1].searchsorted(x, "right")
        found = (x == xp[-1]).where(fp[-1], (fp.diff() / xp.diff())[left] * (x - xp[left]) + fp[left])
        return found if self.ndim else found[0]

    def isin(self, test_elements: Strided, *, invert: Any = False) -> Any:
        found = (test_elements.ravel()[:, None] == self.ravel()).any(0)
        return (~found if invert else found).reshape(self.shape)

    def unique(self, *, return_counts: Any = False) -> Any:
        row, is_first = self.sort(None), full(self.size, True)
        require(_holds(row == row), _NAN)
        is_first[1:] = row[1:] != row[:-1]
        values = row[is_first]
        return (values, is_first.flatnonzero().diff(append=row.size)) if return_counts else values

    def bincount(self, /, weights: Any = None, minlength: Any = 0) -> Any:
        require(self.ndim == 1 and self.dtype.kind != "f" and (whole(minlength) >= 0) & _holds(self >= 0))
        require(weights is None or are_equal(self.shape, as_array(weights).shape) & (self.size > 0))
        places, zero = self.astype(np.intp, copy=False), 0 if weights is None else 0.0
        counts = full(places.max(initial=whole(minlength) - 1) + 1, zero)
        ufuncs.at(np.add, counts, places, 1 if weights is None else weights)
        return counts

    def dot(self, b: Strided) -> Any:
        """It calls BLAS as `@` does, but first copies what BLAS could not read."""
        dtype, ready = strided.common_type([self, b]), []
        if b.ndim > 2 or (self.ndim > 2 and dtype.kind == "f"):
            raise Unsupported("`dot` in more than two dimensions", "use `@`")
        for x in (self.astype(dtype, copy=False), b.astype(dtype, copy=False)):
            is_row = words.any_of((x.shape[k] == x.size) & (x.steps[k] > 0) for k in range(x.ndim))
            ready.append(x.copied_if((x.is_compact() | x.is_compact(strided.F_ORDER) | is_row) == 0))
        return ready[0] @ ready[1] if self.ndim and b.ndim else self * b

    def tensordot(self, b: Strided, axes: Any = 2) -> Any:
        axes = axes if isinstance(axes, list | tuple) else (list(range(-axes, 0)), list(range(axes)))
        left, right = strided.axes_of(axes[0], self.ndim), strided.axes_of(axes[1], b.ndim)
        rows, columns = ([k for k in range(x.ndim) if k not in ks] for x, ks in ((self, left), (b, right)))
        require(are_equal(self.along(left).shape, b.along(right).shape))
        first = self.along(rows + left).reshape((self.along(rows).size, self.along(left).size))
        second = b.along(right + columns).reshape((first.shape[1], b.along(columns).size))
        return first.dot(second).reshape((*self.along(rows).shape, *b.along(columns).shape))

    def correlate(self, v: Strided, mode: str = "valid") -> Any:
        """Each output is a dot product, but where a short kernel overlaps whole, NumPy adds term by term."""
        require(self.ndim == v.ndim == 1 and mode in ("valid", "same", "full") and v.size > 0)
        require(self.size >= v.size, "a kernel that is longer than the data")
        dtype, width = strided.common_type([self, v]), v.size
        _need_rounded_products("convolve", dtype)
        data, kernel = self.compact(dtype), v.compact(dtype)
        before, after = {"valid": (0, 0), "same": (width // 2, (width - 1) // 2)}.get(mode, (width - 1,) * 2)
        result = full(before + data.size - width + 1 + after, 0, dtype)
        for place in words.each(result.size):
            window, total = data[at_least(0, place - before) : place - before + width], result.at(place)
            is_plain = (window.size == width) & (width <= _SHORT_KERNEL)
            for k in words.each(words.select(is_plain, width, 0)):
                total.write(apply(np.add, total.read(), apply(np.multiply, window.read(k), kernel.read(k))))
            for _ in when(is_plain == 0):
                total.write(window @ kernel[at_least(0, before - place) :][: window.size])
        return result

    def convolve(self, v: Strided, mode: str = "full") -> Any:
        return v.correlate(self[::-1], mode) if v.size > self.size else self.correlate(v[::-1], mode)


for _name, _ufunc in dict(sum=np.add, prod=np.multiply, any=np.logical_or, all=np.logical_and).items():
    stand_in(_name, functools.partial(_reduced, _ufunc))
_add_extreme("max", np.maximum, -math.inf)
_add_extreme("min", np.minimum, math.inf)
stand_in("cumsum", lambda self, axis=None: ufuncs.accumulate(np.add, *self.flat_unless(axis)))
stand_in("cumprod", lambda self, axis=None: ufuncs.accumulate(np.multiply, *self.flat_unless(axis)))
stand_in("mean", lambda self, axis=None, *, keepdims=False: _averaged(self, axis, keepdims))
stand_in("ptp", lambda self, axis=None: apply(np.subtract, self.max(axis), self.min(axis)))
stand_in("nanmean", lambda self, axis=None, keepdims=False: _averaged(self, axis, keepdims, 0, self != self))
stand_in("nansum", lambda self, axis=None: self.zeroed(self != self).sum(axis))
stand_in("percentile", lambda self, q, axis=None: self.quantile(as_array(q) / 100, axis))
stand_in("nanmedian", lambda self: self[self == self].median())
stand_in("partition", functools.partial(_partitioned, "partition"))
stand_in("argpartition", functools.partial(_partitioned, "argpartition"))
stand_in("allclose", lambda self, b, rtol=1e-05, atol=1e-08: _holds(self.isclose(b, rtol, atol)))
stand_in("array_equal", lambda self, a2: are_equal(self.shape, as_array(a2).shape) and _holds(self == a2))
stand_in("digitize", lambda self, bins: as_array(bins).searchsorted(self, "right"))
stand_in("setdiff1d", lambda self, ar2: self[self.isin(ar2, invert=True)].unique())
stand_in("intersect1d", lambda self, ar2: self[self.isin(ar2)].astype(self.append(ar2).dtype).unique())
stand_in("union1d", lambda self, ar2: self.append(ar2).unique())
stand_in("outer", lambda self, b: self.ravel()[:, None] * as_array(b).ravel())
stand_in("einsum", _einsum)
stand_in("lexsort", _lexsort)
METHODS["partition"] = staged(lambda self, kth: self.assign(..., self.partition(kth)), "partition")
METHODS["sort"] = staged(lambda self, axis=-1: self.assign(..., self.sort(whole(axis))), "sort")
