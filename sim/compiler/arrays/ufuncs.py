"""Ufuncs, with their reductions and other methods, and matrix products."""

from __future__ import annotations

import functools
import itertools
import math
from typing import Any

import numpy as np

from sim.compiler.arrays import indexing, strided, words
from sim.compiler.arrays.calling import METHODS, staged, stands_for
from sim.compiler.arrays.inner_loops import Loop, loop_of, run, unless_it_warns
from sim.compiler.arrays.strided import (
    STAND_INS,
    Strided,
    as_array,
    as_result,
    broadcast,
    compact,
    copy_into,
    empty,
    order_of,
)
from sim.compiler.arrays.words import Number, all_of, any_of, each, each_index, require, select, when
from sim.compiler.inspection import is_plain_dtype
from sim.compiler.refusals import Unsupported
from sim.compiler.registry import CLASS_MEMBERS, replaces

CLIP = np._core.umath.clip  # type: ignore[attr-defined]
COMPARISONS = {"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal}
COMPARISONS |= {"eq": np.equal, "ne": np.not_equal}
_OPERATORS = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide, "pow": np.power}
_OPERATORS |= {"floordiv": np.floor_divide, "mod": np.remainder, "matmul": np.matmul, "and": np.bitwise_and}
_OPERATORS |= {"or": np.bitwise_or, "xor": np.bitwise_xor, "lshift": np.left_shift, "rshift": np.right_shift}
_UNARY = {"neg": np.negative, "pos": np.positive, "abs": np.absolute, "invert": np.invert}
_EXTREMES = (np.maximum, np.minimum, np.fmax, np.fmin)
_QUIET = (*_EXTREMES, *_UNARY.values(), CLIP)
_SUMS = (np.add, np.subtract, np.multiply, np.square, np.matmul)
# IEEE 754 fixes their results. The others may use another algorithm for other strides.
_EXACT = (*_QUIET, *_SUMS, np.divide, np.sqrt, np.rint, np.floor, np.ceil, np.floor_divide, np.remainder)
# These tell 0.0 from -0.0, which compiled code does not.
_LEFT_OUT = (np.signbit, np.copysign, np.arctan2, np.spacing, np.nextafter)
_BUFFER = 8192
_UNSURE = "a NumPy operation whose last digits depend on how NumPy buffers it"


def _loop_for(ufunc: Any, inputs: list[Any], dtype: Any) -> Loop:
    """NumPy's own choice of types. A number that may be an int or a float forks the path if that matters."""

    def resolved(classes: Any) -> Any:
        if all(isinstance(cls, type) for cls in classes):
            classes = map(np.dtype, classes)
        elif ufunc in COMPARISONS.values():  # An int that is too large for the other side is no error here.
            are_ints = all(np.dtype(cls).kind != "f" for cls in classes)
            classes = [np.dtype(cls) if are_ints else cls for cls in classes]
        wanted = (*[None] * len(inputs), None if dtype is None else np.dtype(dtype))
        return ufunc.resolve_dtypes((*classes, None), signature=wanted)

    choices = [(int, float) if strided.is_mixed(each) else (strided.class_of(each),) for each in inputs]
    try:
        [dtypes] = {resolved(classes) for classes in itertools.product(*choices)}
    except (TypeError, ValueError):
        dtypes = resolved([strided.class_of(each) for each in inputs])
    require(
        all(map(is_plain_dtype, dtypes)), f"`numpy.{ufunc.__name__}` of bools or bytes, which gives float16"
    )
    return loop_of(ufunc, *dtypes[:-1])


def _may_warn(ufunc: Any, dtype: np.dtype[Any]) -> bool:
    return ufunc not in _QUIET and dtype.kind != "b" and (dtype.kind == "f" or ufunc not in _SUMS)


def _run_flat(loop: Loop, count: Number, *rows: Strided) -> None:
    strides = [row.steps[0] * row.dtype.itemsize for row in rows]
    run(loop, [row.address() for row in rows], [count], strides)


def as_row(operand: Strided, dtype: Any, result: Strided, order: Any) -> Any:
    """An operand in one dimension, with its elements in the order that those of the result have in memory."""
    if not operand.ndim:
        return compact(operand, dtype).view((result.size,), (0,))
    spread = broadcast(operand, result.shape)
    if result.ndim == 1 and operand.dtype == dtype:
        return spread
    return compact(spread, dtype, order).view((result.size,), (1,))


def result_for(operands: list[Strided], dtype: Any) -> tuple[Any, Any]:
    """Room for the result of broadcasting, and its order."""
    shape = strided.common_shape([each.shape for each in operands])
    order = order_of([broadcast(each, shape) for each in operands])
    return empty(shape, dtype, order), order


def _apply(ufunc: Any, /, *inputs: Any, out: Any = None, where: Any = True, dtype: Any = None) -> Any:
    """Every operand is laid out as the result, so one call of the inner loop does it all."""
    given = [as_array(each) if isinstance(each, list | tuple) else each for each in inputs[: ufunc.nin]]
    [out] = inputs[ufunc.nin :] or (out if isinstance(out, tuple) else (out,))
    require(len(given) == ufunc.nin)
    if out is not None:
        return _apply_into(ufunc, given, out, where, dtype)
    if where is not True:
        raise Unsupported(
            "`where=` without `out=`, which leaves elements unset", "pass `out=np.zeros_like(a)`"
        )
    loop = _loop_for(ufunc, given, dtype)
    operands = [as_array(each, cls) for each, cls in zip(given, loop.dtypes, strict=False)]
    if ufunc is np.matmul:
        return _matmul(
            *[each if each.dtype == loop.dtypes[0] else _cast_for_matmul(each, loop) for each in operands]
        )
    result, order = result_for(operands, loop.dtypes[-1])
    if result.dtype.kind == "f" and ufunc not in _EXACT and result.ndim > 1:
        require(all_of(step >= 0 for each in operands for step in each.steps), _UNSURE)
    if ufunc is np.power:
        _check_exponent(operands[1], result)
    rows = [as_row(each, cls, result, order) for each, cls in zip(operands, loop.dtypes, strict=False)]
    for _ in unless_it_warns(_may_warn(ufunc, result.dtype)):
        _run_flat(loop, result.size, *rows, result.view((), (1,)))
    return as_result(result)


def _apply_into(ufunc: Any, inputs: list[Any], out: Any, where: Any, dtype: Any) -> Any:
    require(isinstance(out, Strided) and (where is True or as_array(where).dtype == bool))
    loop = _loop_for(ufunc, inputs, dtype)
    if where is not True:  # What is left out must not warn.
        pairs = zip(inputs, loop.dtypes, strict=False)
        inputs = [_where(where, as_array(each, cls), as_array(1, cls)) for each, cls in pairs]
    if loop.dtypes[-1].kind == "f" and ufunc not in _EXACT:
        require(out.is_contiguous(), _UNSURE)
    return _store(out, _apply(ufunc, *inputs, dtype=dtype), where, ufunc is np.matmul)


def _store(out: Strided, result: Strided, where: Any = True, is_whole: bool = False) -> Any:
    require(bool(np.can_cast(result.dtype, out.dtype, "same_kind")))
    indexing.will_write(out)
    if where is not True:
        result = _where(where, strided.copied(result, out.dtype), out)
    (strided.put_row if is_whole else copy_into)(out, result if is_whole else broadcast(result, out.shape))
    return out


def _check_exponent(exponent: Strided, result: Strided) -> None:
    """NumPy raises for a negative power of ints, and has short cuts for an exponent whose stride is 0."""
    is_float = result.dtype.kind == "f"
    is_repeated = any_of(step == 0 for step in exponent.steps) | (exponent.size != result.size)
    for _ in when(not is_float or (exponent.ndim > 0 and is_repeated | (result.size == 1))):
        for index in each_index(exponent.shape):
            value = exponent.at(*index).read()
            is_usual = (value != -1) & (value != 0.5) & (value != 2)
            require(is_usual if is_float else value >= 0, _UNSURE if is_float else None)


def _power(base: Any, exponent: Any) -> Any:
    """`**`, which has short cuts of its own. Which numbers take them differs between versions of NumPy."""
    if not isinstance(base, Strided) or isinstance(exponent, list | tuple) or getattr(exponent, "ndim", 0):
        return _apply(np.power, base, exponent)
    if isinstance(exponent, Strided):
        exponent = exponent.read()
    is_weak = isinstance(exponent, int | float) or getattr(exponent, "dtype", 0) is None
    if base.dtype.kind == "f" and is_weak:
        for special, ufunc in ((2, np.square), (0.5, np.sqrt), (-1, np.reciprocal)):
            if exponent == special:
                return _apply(ufunc, base)
    elif base.dtype.kind == "b" or (not is_weak and base.dtype != np.int64) or base.dtype.itemsize < 8:
        is_plain = type(exponent) is int and base.dtype.kind != "b"
        require(is_plain or all_of(exponent != each for each in (-1, 0, 0.5, 1, 2)), _UNSURE)
    return _apply(np.power, base, exponent)


@stands_for("where")
def _where(condition: Strided, x: Any = None, y: Any = None, /) -> Any:
    if x is None and y is None:
        return np.nonzero(condition)
    sides = [as_array(each) if isinstance(each, list | tuple) else each for each in (x, y)]
    has_floats = any(
        not strided.is_mixed(each) and np.dtype(strided.class_of(each)).kind == "f" for each in sides
    )
    classes = [float if has_floats and strided.is_mixed(each) else strided.class_of(each) for each in sides]
    dtype = np.result_type(*[cls(1) if isinstance(cls, type) else cls for cls in classes])
    operands = [condition, *[as_array(each, dtype) for each in sides]]
    result, order = result_for(operands, dtype)
    test, yes, no = map(as_row, operands, (condition.dtype, dtype, dtype), [result] * 3, [order] * 3)
    for place in each(result.size):
        chosen = select(test.at(place).read() != 0, yes.at(place).read(), no.at(place).read())
        result.view((), (), place).write(words.Word(chosen.scalar, dtype))
    return result


def _has_usual_buffer(_: Any) -> bool:
    return np.getbufsize() == _BUFFER


def reduce(
    ufunc: Any, /, array: Any, axis: Any = 0, dtype: Any = None, *, keepdims: Any = False, initial: Any = None
) -> Any:
    """NumPy goes through the array in the order of its memory.

    The inner loop reduces each run of the innermost axes in one call, which for a sum is pairwise. Along the
    other reduced axes it takes one term after another.
    """
    array = as_array(array)
    axes, dtype = strided.axes_of(axis, array.ndim), ufunc.reduce(np.ones(1, array.dtype), dtype=dtype).dtype
    kept = [k for k in range(array.ndim) if k not in axes]
    if ufunc.identity is None and ufunc not in _EXTREMES:
        raise Unsupported(f"`numpy.{ufunc.__name__}.reduce`", "write a loop")
    loop, order, shape = loop_of(ufunc, dtype, dtype), order_of([array]), array.shape
    is_inner = {k: all_of((shape[other] == 1) | order(k, other) for other in kept) for k in axes}
    layer = [select(is_inner[k], 0, 2) if k in axes else 1 for k in range(array.ndim)]
    terms = compact(array, dtype, lambda k, j: (layer[k] < layer[j]) | ((layer[k] == layer[j]) & order(k, j)))
    length, n_outer = (math.prod(select(layer[k] == each, shape[k], 1) for k in axes) for each in (0, 2))
    if ufunc is np.add and dtype.kind == "f":
        require(words.machine().assume(_has_usual_buffer, None) and length <= _BUFFER, _UNSURE)
        if len(axes) > 1:
            require(array.is_contiguous(order) | (not kept and array.size <= _BUFFER), _UNSURE)
    result = empty([shape[k] for k in kept], dtype, lambda k, j: order(kept[k], kept[j]))
    totals = result.view((result.size,), (1,))
    terms = terms.view((n_outer, result.size, length), (result.size * length, length, 1))
    if initial is None and ufunc.identity is None:
        require(length * n_outer > 0)
        first = terms.view(totals.shape, (length,))
    else:
        start = ufunc.reduce(np.ones(0, dtype)).item() if initial is None else initial
        first = broadcast(as_array(start, dtype), totals.shape)
    for _ in unless_it_warns(_may_warn(ufunc, dtype)):
        for place in each(result.size):
            totals.at(place).write(first.at(place).read())
        for outer in each(n_outer):
            for _ in when(bool(kept) and length == 1):
                _run_flat(loop, result.size, totals, terms.at(outer), totals)
            for _ in when(length > bool(kept)):
                for place in each(result.size):
                    total = totals.view((), (0,), place)
                    _run_flat(loop, length, total, terms.at(outer, place), total)
    if keepdims:
        result = result[tuple(None if k in axes else slice(None) for k in range(array.ndim))]
    return as_result(result)


def accumulate(ufunc: Any, /, array: Any, axis: Any = 0, dtype: Any = None) -> Any:
    array = as_array(array)
    dtype = ufunc.accumulate(np.ones(1, array.dtype), dtype=dtype).dtype
    if dtype.kind == "f" and ufunc not in _EXACT:
        raise Unsupported(f"`numpy.{ufunc.__name__}.accumulate`", "write a loop")
    result = empty(array.shape, dtype, order_of([array]))
    rows, loop = np.moveaxis(result, axis, -1), loop_of(ufunc, dtype, dtype)
    for _ in unless_it_warns(_may_warn(ufunc, dtype)):
        copy_into(result, array)
        for index in each_index(rows.shape[:-1]):
            row = rows.at(*index)
            for _ in when(row.size > 1):
                _run_flat(loop, row.size - 1, row, *[row.view((), row.steps, row.steps[0])] * 2)
    return result


def _outer(ufunc: Any, left: Any, right: Any, /) -> Any:
    left, right = as_array(left), as_array(right)
    return _apply(ufunc, left[(..., *[None] * right.ndim)], right)


def _at(ufunc: Any, array: Any, index: Any, values: Any, /) -> None:
    require(isinstance(array, Strided))
    items = index if isinstance(index, tuple) else (index,)
    chosen = indexing.selection(array, tuple(indexing.apart_from(array, each) for each in items))
    values = chosen.spread(indexing.apart_from(array, as_array(values)))
    if array.dtype.kind == "f" and ufunc not in _EXACT:
        raise Unsupported(f"`numpy.{ufunc.__name__}.at`", "write a loop")
    indexing.will_write(array)
    is_plain_sum = ufunc is np.add and array.dtype in (np.int64, np.float64) and not chosen.rest.ndim
    for place, part in chosen.parts():
        if is_plain_sum and np.can_cast(values.dtype, array.dtype):  # This saves a call for each element.
            total = part.read() + values.at(*place).read()
            require(total - total == 0, "a sum in `numpy.add.at` that is not finite")
            part.write(total)
        else:
            copy_into(part, _apply(ufunc, part, values.at(*place)))


def _cast_for_matmul(array: Strided, loop: Loop) -> Any:
    return strided.copied(array, loop.dtypes[0])


def _matmul(a: Strided, b: Strided) -> Any:
    """The inner loop picks a routine of BLAS by the strides, so it gets just those that NumPy would pass."""
    require(a.ndim > 0 and b.ndim > 0)
    left, right = a if a.ndim > 1 else a[None], b if b.ndim > 1 else b[:, None]
    require(left.shape[-1] == right.shape[-2])
    batch = strided.common_shape([left.shape[:-2], right.shape[:-2]])
    left, right = (broadcast(each, (*batch, *each.shape[-2:])) for each in (left, right))
    strided.require_c_order([each.along(range(len(batch))) for each in (left, right)])
    result = empty((*batch, left.shape[-2], right.shape[-1]), a.dtype)
    arrays = (left, right, result)
    steps = [select(each.shape[k] == 1, 0, each.steps[k]) for each in arrays for k in (-2, -1)]
    sizes, strides = (1, *left.shape[-2:], right.shape[-1]), [a.dtype.itemsize * each for each in steps]
    for _ in unless_it_warns(_may_warn(np.matmul, a.dtype)):
        for index in each_index(batch):
            addresses = [each.at(*index).address() for each in arrays]
            run(loop_of(np.matmul, a.dtype, a.dtype), addresses, sizes, (0, 0, 0, *strides))
    return as_result(result[..., slice(None) if a.ndim > 1 else 0, slice(None) if b.ndim > 1 else 0])


def _add_operator(name: str, function: Any) -> None:
    METHODS[f"__{name}__"] = staged(lambda left, right: function(left, right))
    if name in COMPARISONS:
        return
    METHODS[f"__r{name}__"] = staged(lambda right, left: function(left, right))
    if name == "pow":
        METHODS["__ipow__"] = staged(lambda left, right: _store(left, _power(left, right)))
    else:
        METHODS[f"__i{name}__"] = staged(lambda left, right: function(left, right, left))


_METHODS: dict[str, Any] = {"reduce": reduce, "accumulate": accumulate, "outer": _outer, "at": _at}
STAND_INS.update(_METHODS, __call__=_apply)
for _ufunc in {each for each in vars(np).values() if isinstance(each, np.ufunc)}.difference(_LEFT_OUT):
    if _ufunc.nout == 1 and (_ufunc.signature is None or _ufunc is np.matmul):
        replaces(_ufunc)(staged(functools.partial(_apply, _ufunc), f"numpy.{_ufunc.__name__}"))
        for _name, _method in _METHODS.items() if _ufunc.nin == 2 and not _ufunc.signature else ():
            _stand_in = staged(functools.partial(_method, _ufunc), f"numpy.{_ufunc.__name__}.{_name}")
            CLASS_MEMBERS[_ufunc, _name] = _stand_in
for _name, _ufunc in (COMPARISONS | _OPERATORS).items():
    _add_operator(_name, _power if _name == "pow" else functools.partial(_apply, _ufunc))
for _name, _ufunc in _UNARY.items():
    METHODS[f"__{_name}__"] = staged(functools.partial(_apply, _ufunc))
