"""Statistics, sorting, searching and products, put together from ufuncs step for step as NumPy does it."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from sim.compiler.arrays import indexing, shapes, strided, ufuncs
from sim.compiler.arrays.calling import stands_for
from sim.compiler.arrays.inner_loops import run_on_row
from sim.compiler.arrays.shapes import arange, astype, on_axis
from sim.compiler.arrays.strided import Strided, as_array, as_result, axis_of, compact, copied, empty, whole
from sim.compiler.arrays.words import Number, all_of, any_of, each, each_index, require, select, when
from sim.compiler.refusals import Unsupported

_NAN = "a NaN in a sort or a search"
_SHORT_KERNEL = 11


def _add_reduction(ufunc: Any, *names: str) -> None:
    def plain(a: Any, axis: Any = None, *, keepdims: Any = False, initial: Any = None) -> Any:
        return ufuncs.reduce(ufunc, a, axis, keepdims=keepdims, initial=initial)

    def typed(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: Any = False) -> Any:
        return ufuncs.reduce(ufunc, a, axis, dtype, keepdims=keepdims)

    stands_for(*names)(typed if ufunc in (np.add, np.multiply) else plain)


def _flat_unless(axis: Any, a: Any) -> tuple[Any, int]:
    a = as_array(a)
    return (np.ravel(a), 0) if axis is None else (a, axis_of(axis, a.ndim))


_add_reduction(np.add, "sum", ".sum")
_add_reduction(np.multiply, "prod", ".prod")
_add_reduction(np.maximum, "max", "amax", ".max")
_add_reduction(np.minimum, "min", "amin", ".min")
_add_reduction(np.logical_or, "any", ".any")
_add_reduction(np.logical_and, "all", ".all")
stands_for("cumsum", ".cumsum")(
    lambda a, axis=None, dtype=None: np.add.accumulate(*_flat_unless(axis, a), dtype)
)
stands_for("cumprod", ".cumprod")(lambda a, axis=None: np.multiply.accumulate(*_flat_unless(axis, a)))


def _holds(test: Any) -> Number:
    return np.all(test).read() != 0


def _floats(a: Strided) -> np.dtype[Any]:
    return a.dtype if a.dtype.kind == "f" else np.dtype(float)


def _divided(total: Any, count: Number) -> Any:
    """NumPy's counts are int64, so the division has double precision."""
    return astype(total / as_array(count, float), total.dtype, copy=False)


def _count(a: Strided, axis: Any) -> Number:
    return math.prod(a.shape[k] for k in strided.axes_of(axis, a.ndim))


@stands_for("mean", ".mean")
def _mean(a: Strided, axis: Any = None, *, keepdims: Any = False) -> Any:
    require(_count(a, axis) > 0)
    return _divided(np.sum(a, axis, _floats(a), keepdims=keepdims), _count(a, axis))


@stands_for("var", ".var")
def _var(a: Strided, axis: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
    count = _count(a, axis) - whole(ddof)
    require(count > 0)
    return _divided(np.sum(np.square(a - _mean(a, axis, keepdims=True)), axis, keepdims=keepdims), count)


@stands_for("std", ".std")
def _std(a: Strided, axis: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
    return np.sqrt(_var(a, axis, ddof=ddof, keepdims=keepdims))


@stands_for("average")
def _average(a: Strided, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return _mean(a, axis)
    weights = as_array(weights)
    if weights.ndim == a.ndim:
        require(all_of(one == other for one, other in zip(a.shape, weights.shape, strict=True)))
    else:
        require(weights.ndim == 1 and weights.size == a.shape[axis_of(axis, a.ndim)])
        weights = weights[(..., *[None] * (a.ndim - 1 - axis_of(axis, a.ndim)))]
    dtype, weights = np.result_type(_floats(a), weights.dtype), shapes.at_least(a.ndim, weights)
    require(_holds((total := np.sum(weights, axis, dtype)) != 0))
    return np.sum(np.multiply(a, weights, dtype=dtype), axis) / total


@stands_for("median")
def _median(a: Strided, axis: Any = None) -> Any:
    a, axis = _flat_unless(axis, a)
    require(_holds(a == a), _NAN)
    return _mean(_sort(a, axis)[on_axis(axis, slice((a.shape[axis] - 1) // 2, a.shape[axis] // 2 + 1))], axis)


@stands_for("ptp")
def _ptp(a: Strided, axis: Any = None, *, keepdims: Any = False) -> Any:
    return np.max(a, axis, keepdims=keepdims) - np.min(a, axis, keepdims=keepdims)


@stands_for("count_nonzero")
def _count_nonzero(a: Strided, axis: Any = None, *, keepdims: Any = False) -> Any:
    count = np.sum(astype(a, bool, copy=False), axis, keepdims=keepdims)
    is_pythons = axis is None and not keepdims and type(np.count_nonzero([1])) is int
    return count.read() if is_pythons else count


@stands_for("linalg.norm")
def _norm(x: Strided, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    x = astype(x, _floats(x), copy=False)
    if axis is None and (ord is None or (x.ndim == 1 and ord == 2)):
        row = compact(x, None, strided.order_of([x], True)).view((x.size,), (1,))
        return shapes.at_least(x.ndim, np.sqrt(row @ row)) if keepdims else np.sqrt(row @ row)
    if ord is not None and (isinstance(axis, tuple) or (axis is None and x.ndim > 1)):
        raise Unsupported("`ord=` for the norm of a matrix", "pass one `axis`, or leave `ord` out")
    if ord is None or ord == 2:
        return np.sqrt(np.sum(x * x, axis, keepdims=keepdims))
    require((ord == 1) | (ord == math.inf), "a norm whose `ord` is not 1, 2 or infinity")
    return (np.sum if ord == 1 else np.max)(abs(x), axis, keepdims=keepdims)


@stands_for("clip", ".clip")
def _clip(a: Strided, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    require(low is not None or high is not None)
    if low is None or high is None:
        return np.minimum(a, high) if low is None else np.maximum(a, low)
    return ufuncs.CLIP(a, low, high)


@stands_for("round", "around", ".round")
def _round(a: Strided, decimals: Any = 0) -> Any:
    places = whole(decimals)
    require(a.dtype.kind != "b" and (places >= 0) & (places <= 15), "`round` to tens, or beyond 15 digits")
    if a.dtype.kind != "f" or places == 0:
        return np.rint(a) if a.dtype.kind == "f" else astype(a, a.dtype)
    scale = (
        10.0**places
        if isinstance(places, int)
        else as_array([10.0**k for k in range(16)]).at(places).read() + 0
    )
    return as_result(compact(np.rint(a * scale) / scale, None, shapes.order_named("A", a)))


@stands_for("nan_to_num")
def _nan_to_num(x: Strided, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    result = astype(x, x.dtype)
    if x.dtype.kind == "f":
        largest = float(np.finfo(x.dtype).max)
        ends = (largest if posinf is None else posinf, -largest if neginf is None else neginf)
        for test, value in zip((x != x, x == math.inf, x == -math.inf), (nan, *ends), strict=True):
            result[...] = np.where(test, as_array(value, x.dtype), result)
    return as_result(result)


@stands_for("isclose")
def _isclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08) -> Any:
    a, b = as_array(a), as_array(b)
    require(np.float32 not in (a.dtype, b.dtype), "`numpy.isclose` on float32")
    b = astype(b, float, copy=False)
    return (abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b) | (a == b)


@stands_for("array_equal")
def _array_equal(a1: Strided, a2: Strided) -> Number:
    is_alike = a1.ndim == a2.ndim and all_of(
        one == other for one, other in zip(a1.shape, a2.shape, strict=True)
    )
    return _holds(a1 == a2) if is_alike else False


stands_for("allclose")(lambda a, b, rtol=1e-05, atol=1e-08: _holds(_isclose(a, b, rtol, atol)))


@stands_for("select")
def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    if isinstance(condlist, Strided) or isinstance(choicelist, Strided):
        raise Unsupported("`numpy.select` on lists that are built beforehand", "write them out in the call")
    choices = [as_array(each) if isinstance(each, list | tuple) else each for each in (*choicelist, default)]
    dtype = np.result_type(
        *[cls(1) if isinstance(cls, type) else cls for cls in map(strided.class_of, choices)]
    )
    result = as_array(choices.pop(), dtype)
    for test, choice in reversed(list(zip(map(as_array, condlist), choices, strict=True))):
        require(test.dtype == bool)
        result = np.where(test, as_array(choice, dtype), result)
    return compact(result, dtype)


@stands_for("diff")
def _diff(a: Strided, n: Any = 1, axis: Any = -1, prepend: Any = None, append: Any = None) -> Any:
    axis, times = axis_of(axis, a.ndim), strided.fixed(n, range(8))
    edge = (*a.shape[:axis], 1, *a.shape[axis + 1 :])
    parts = [as_array(each) for each in (prepend, a, append) if each is not None]
    if len(parts) > 1 and times:
        a = shapes.joined("concatenate", [p if p.ndim else strided.broadcast(p, edge) for p in parts], axis)
    for _ in range(times):
        later, earlier = a[on_axis(axis, slice(1, None))], a[on_axis(axis, slice(-1))]
        a = later != earlier if a.dtype == bool else later - earlier
    return a


def _arg_extreme(name: str, a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    array = as_array(a)
    rows = compact(np.moveaxis(*_flat_unless(axis, array), -1))
    require(rows.shape[-1] > 0)
    result = empty(rows.shape[:-1], np.intp)
    for index in each_index(result.shape):
        run_on_row(name, rows.dtype, rows.at(*index).address(), rows.shape[-1], result.at(*index).address())
    if keepdims:
        result = shapes.at_least(array.ndim, result) if axis is None else np.expand_dims(result, axis)
    return as_result(result)


stands_for("argmax", ".argmax")(functools.partial(_arg_extreme, "argmax"))
stands_for("argmin", ".argmin")(functools.partial(_arg_extreme, "argmin"))


def _add_nan_function(name: str, stand_in: float) -> None:
    @stands_for(f"nan{name}")
    def without_nans(a: Strided, axis: Any = None) -> Any:
        if a.dtype.kind == "f":
            is_number = a == a
            require(name == "sum" or _holds(np.any(is_number, axis)))
            a = _nan_to_num(a, nan=stand_in, posinf=math.inf, neginf=-math.inf)
            if name == "mean":
                return astype(np.sum(a, axis) / np.sum(is_number, axis), a.dtype)
        return getattr(np, name)(a, axis)


for _name, _stand_in in {"sum": 0.0, "mean": 0.0, "max": -math.inf, "min": math.inf}.items():
    for _prefix in ("", "arg") if _stand_in else ("",):
        _add_nan_function(_prefix + _name, _stand_in)


def _sorter(name: str, kind: Any, stable: Any) -> str:
    require(kind in (None, "quicksort", "stable", "mergesort") and (kind is None or stable is None))
    return f"stable_{name}" if stable or kind in ("stable", "mergesort") else name


@stands_for("sort")
def _sort(a: Strided, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Any:
    (a, axis), name = _flat_unless(axis, a), _sorter("sort", kind, stable)
    rows = copied(np.moveaxis(a, axis, -1))
    for index in each_index(rows.shape[:-1]):
        for _ in when(rows.shape[-1] > 1):
            run_on_row(name, a.dtype, rows.at(*index).address(), rows.shape[-1])
    return compact(np.moveaxis(rows, -1, axis), None, shapes.order_named("K", a))


@stands_for("argsort", ".argsort")
def _argsort(a: Strided, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Any:
    (a, axis), name = _flat_unless(axis, a), _sorter("argsort", kind, stable)
    rows = compact(np.moveaxis(a, axis, -1))
    order = copied(strided.broadcast(arange(rows.shape[-1]), rows.shape))
    for index in each_index(rows.shape[:-1]):
        for _ in when(rows.shape[-1] > 1):
            run_on_row(name, a.dtype, rows.at(*index).address(), order.at(*index).address(), rows.shape[-1])
    return compact(np.moveaxis(order, -1, axis))


stands_for(".sort")(lambda a, axis=-1, kind=None: indexing.assign(a, ..., _sort(a, whole(axis), kind)))


@stands_for("lexsort")
def _lexsort(keys: Any) -> Any:
    if isinstance(keys, Strided):
        keys = [keys[place] for place in range(strided.fixed(keys.shape[0], range(1, 6)))]
    rows = [as_array(key) for key in keys]
    require(all_of(row.ndim == 1 and row.size == rows[0].size for row in rows), "`lexsort` on tables")
    order = _argsort(rows[0], stable=True)
    for row in rows[1:]:
        order = order[_argsort(row[order], stable=True)]
    return order


@stands_for("searchsorted", ".searchsorted")
def _searchsorted(a: Strided, v: Strided, side: str = "left") -> Any:
    require(a.ndim == 1 and side in ("left", "right"))
    require(
        _holds(a[1:] >= a[:-1]) & _holds(a[:1] == a[:1]) & _holds(v == v), "a search in an unsorted array"
    )
    return as_result(compact(np.sum(a < v[..., None] if side == "left" else a <= v[..., None], -1)))


stands_for("digitize")(lambda x, bins, right=False: _searchsorted(bins, x, "left" if right else "right"))


@stands_for("isin")
def _isin(element: Strided, test_elements: Strided, *, invert: Any = False) -> Any:
    found = np.any(np.ravel(test_elements)[:, None] == np.ravel(element), 0)
    return np.reshape(~found if invert else found, element.shape)


@stands_for("unique")
def _unique(ar: Strided, *, return_counts: Any = False) -> Any:
    row = _sort(ar, None)
    require(_holds(row == row), _NAN)
    is_first = shapes.full(row.size, True)
    is_first[1:] = row[1:] != row[:-1]
    if return_counts:
        return row[is_first], _diff(np.flatnonzero(is_first), append=row.size)
    return row[is_first]


stands_for("union1d")(lambda ar1, ar2: _unique(shapes.joined("concatenate", (ar1, ar2), None)))
stands_for("setdiff1d")(lambda ar1, ar2: _unique(np.ravel(as_array(ar1))[np.ravel(~_isin(ar1, ar2))]))


@stands_for("bincount")
def _bincount(x: Strided, /, weights: Any = None, minlength: Any = 0) -> Any:
    least, amounts = whole(minlength), as_array(1 if weights is None else weights)
    require(x.ndim == 1 and x.dtype.kind != "f" and (least >= 0) & (np.min(x, initial=0).read() >= 0))
    require(weights is None or (amounts.ndim == 1 and (amounts.size == x.size) & (x.size > 0)))
    places = astype(x, np.intp, copy=False)
    length = np.max(places, initial=least - 1).read() + 1
    np.add.at(counts := shapes.zeros(length, np.intp if weights is None else float), places, amounts)
    return counts


@stands_for("dot", ".dot")
def _dot(a: Strided, b: Strided) -> Any:
    """It calls BLAS as `@` does, but first copies what BLAS could not read."""
    if not a.ndim or not b.ndim:
        return a * b
    dtype, ready = np.result_type(a.dtype, b.dtype), []
    if b.ndim > 2 or (a.ndim > 2 and dtype.kind == "f"):
        raise Unsupported("`numpy.dot` in more than two dimensions", "use `@`")
    for each_one in (astype(a, dtype, copy=False), astype(b, dtype, copy=False)):
        is_whole = each_one.is_contiguous() | each_one.is_contiguous(strided.f_order)
        is_row = any_of(size == each_one.size for size in each_one.shape)
        is_forward = all_of(
            (n == 1) | (step > 0) for n, step in zip(each_one.shape, each_one.steps, strict=True)
        )
        ready.append(strided.copied_if((is_whole | (is_row & is_forward)) == 0, each_one))
    return ready[0] @ ready[1]


@stands_for("tensordot")
def _tensordot(a: Strided, b: Strided, axes: Any = 2) -> Any:
    if not isinstance(axes, list | tuple):
        count = strided.fixed(axes, range(a.ndim + 1))
        axes = list(range(-count, 0)), list(range(count))
    left, right = (strided.axes_of(strided.sizes_of(k), x.ndim) for k, x in zip(axes, (a, b), strict=True))
    require(all_of(a.shape[k] == b.shape[j] for k, j in zip(left, right, strict=True)))
    rows, columns = [k for k in range(a.ndim) if k not in left], [k for k in range(b.ndim) if k not in right]
    shape, inner = (*a.along(rows).shape, *b.along(columns).shape), a.along(left).size
    first = np.reshape(a.along(rows + left), (a.along(rows).size, inner))
    return np.reshape(
        _dot(first, np.reshape(b.along(right + columns), (inner, b.along(columns).size))), shape
    )


stands_for("outer")(lambda a, b: np.ravel(as_array(a))[:, None] * np.ravel(as_array(b)))
stands_for("vdot")(lambda a, b: _dot(np.reshape(as_array(a), -1), np.reshape(as_array(b), -1)))


@functools.cache
def _adds_short_kernels_plainly() -> bool:
    """Whether NumPy was built so that it rounds each product before it adds it."""
    data, kernel = np.sqrt(np.arange(2.0, 202)), np.sqrt(np.arange(2.0, 5))
    plain = data[:-2] * kernel[0] + data[1:-1] * kernel[1] + data[2:] * kernel[2]
    return np.array_equal(np.correlate(data, kernel), plain)


@stands_for("correlate")
def _correlate(a: Strided, v: Strided, mode: str = "valid") -> Any:
    """Each output is a dot product, but where a short kernel overlaps whole, NumPy adds term by term."""
    require(a.ndim == v.ndim == 1 and mode in ("valid", "same", "full") and (v.size > 0) & (a.size > 0))
    require(a.size >= v.size, "a kernel that is longer than the data")
    dtype, width = np.result_type(a.dtype, v.dtype), v.size
    if dtype.kind == "f" and not _adds_short_kernels_plainly():
        raise Unsupported("a convolution of floats in this build of NumPy", "add up shifted slices")
    a, v = compact(a, dtype), compact(v, dtype)
    before = {"valid": 0, "same": width // 2, "full": width - 1}[mode]
    n_whole = a.size - width + 1
    result = empty(({"valid": n_whole, "same": a.size, "full": a.size + width - 1}[mode],), dtype)
    is_short = width <= _SHORT_KERNEL
    for place in each(result.size):
        for _ in when((is_short & (place >= before) & (place < before + n_whole)) == 0):
            skipped = select(place < before, before - place, 0)
            window = a[place - before + skipped : place - before + width]
            result.at(place).write((window @ v[skipped : skipped + window.size]).read())
    for _ in when(is_short):
        sums = result[before : before + n_whole]
        sums[...] = 0
        for place in each(width):
            sums[...] = sums + a.view(sums.shape, (1,), place) * v.at(place)
    return result


@stands_for("convolve")
def _convolve(a: Strided, v: Strided, mode: str = "full") -> Any:
    a, v = (v, a) if v.size > a.size else (a, v)
    return _correlate(a, v[::-1], mode)
