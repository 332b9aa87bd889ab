"""Ufuncs, with their reductions and other methods, and the operators that stand for them."""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
from typing import Any

import numpy as np

from sim.compiler.arrays import strided, words
from sim.compiler.arrays.calling import METHODS, staged, stand_in
from sim.compiler.arrays.indexing import Selection, will_write
from sim.compiler.arrays.inner_loops import FLAGS, ignored_flags, run_loop, unless_it_warns
from sim.compiler.arrays.strided import Strided, as_array, cast, class_of, empty, order_of
from sim.compiler.arrays.words import Number, Word, all_of, each, each_index, require, select, when
from sim.compiler.registry import CLASS_MEMBERS, replaces

_COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)
_OPERATORS: dict[Any, str] = dict(zip(_COMPARISONS, words.COMPARISONS, strict=True))
_OPERATORS |= {np.add: "add", np.subtract: "sub", np.multiply: "mul", np.divide: "truediv", np.power: "pow"}
_OPERATORS |= {np.floor_divide: "floordiv", np.remainder: "mod", np.matmul: "matmul", np.bitwise_and: "and"}
_OPERATORS |= {np.bitwise_or: "or", np.bitwise_xor: "xor", np.left_shift: "lshift", np.right_shift: "rshift"}
_UNARY: dict[Any, str] = {np.negative: "neg", np.positive: "pos", np.absolute: "abs", np.invert: "invert"}
CLIP = vars(np)["_core"].umath.clip
_EXTREMES = (np.maximum, np.minimum, np.fmax, np.fmin)
_FOLDS = (*_EXTREMES, np.add, np.multiply, np.logaddexp)
_SUMS = (np.add, np.subtract, np.multiply, np.square, np.matmul)
# IEEE 754 fixes their results. The others may use another algorithm for other strides.
_EXACT = (*_EXTREMES, *_UNARY, *_SUMS, np.divide, np.sqrt, np.rint, np.floor_divide, np.remainder, CLIP)
# These tell 0.0 from -0.0, which compiled code does not.
_LEFT_OUT = (np.signbit, np.copysign, np.arctan2, np.spacing, np.nextafter)
_BUFFER = 8192
_UNSURE = "a NumPy operation whose last digits depend on how NumPy buffers it"


def _types_for(ufunc: Any, inputs: Any, dtype: Any = None) -> Any:
    """NumPy's own choice. A number that may be an int or a float forks the path only if that matters."""

    def resolved(classes: Any) -> Any:
        are_ints = ufunc in _COMPARISONS and all(np.dtype(cls).kind != "f" for cls in classes)
        if are_ints or all(isinstance(cls, type) for cls in classes):  # Python's numbers do not adapt here.
            classes = map(np.dtype, classes)
        wanted = (*[None] * ufunc.nin, None if dtype is None else np.dtype(dtype))
        return ufunc.resolve_dtypes((*classes, None), signature=wanted)

    choices = [(int, float) if strided.is_mixed(each) else (class_of(each),) for each in inputs]
    try:
        [types] = set(map(resolved, itertools.product(*choices)))
    except (TypeError, ValueError):
        types = resolved([class_of(each) for each in inputs])
    require(np.float16 not in types, f"`numpy.{ufunc.__name__}` of bools or bytes, which gives float16")
    return types


def _watched(ufunc: Any, dtype: np.dtype[Any], inputs: Any = ()) -> Any:
    """`errstate` cannot excuse a division by a float 0, since the result would show the sign of that."""
    is_quiet = ufunc in (*_EXTREMES, *_UNARY) or dtype.kind == "b" or (dtype.kind != "f" and ufunc in _SUMS)
    is_by_ints = ufunc is np.divide and inputs and (getattr(inputs[1], "dtype", None) or dtype).kind != "f"
    excused = ignored_flags() & ~(0 if is_by_ints or ufunc.__name__.startswith("log") else FLAGS["divide"])
    return contextlib.nullcontext() if is_quiet else unless_it_warns(excused)


def _run_flat(ufunc: Any, count: Number, *rows: Strided) -> None:
    run_loop(ufunc, rows, [count], [row.steps[0] * row.dtype.itemsize for row in rows])


def _rows(operands: list[Strided], types: Any) -> tuple[Any, list[Any]]:
    """Room for a result of the last type. Then the operands and it, each as one row in the same order."""
    spread = strided.broadcast(operands)
    result = empty(spread[0].shape, types[-1], order := order_of(spread))
    if len(operands) == 2 and operands[0].ndim == operands[1].ndim > 1:  # NumPy reuses a large temporary.
        require((result.size < 2**15) | words.are_equal(spread[0].steps, spread[1].steps), _UNSURE)
    rows = []
    for given, array, dtype in zip(operands, spread, types, strict=False):
        if result.ndim != 1 or array.dtype != dtype or not given.ndim:
            array = (array if given.ndim else given).compact(dtype, order).view((0,), (int(given.ndim > 0),))
        rows.append(array)
    return result, [*rows, result.view((0,), (1,))]


def apply(ufunc: Any, /, *inputs: Any, out: Any = None, where: Any = True, dtype: Any = None) -> Any:
    """Every operand is laid out as the result, so one call of the inner loop does it all."""
    given = [as_array(each) if isinstance(each, list | tuple) else each for each in inputs[: ufunc.nin]]
    [out] = inputs[ufunc.nin :] or (out if isinstance(out, tuple) else (out,))
    types = _types_for(ufunc, given, dtype)
    is_exact = types[-1].kind != "f" or ufunc in _EXACT
    if where is not True:  # What is left out must not warn.
        require(out is not None, "`where=` without `out=`, which leaves elements unset")
        given = [_where(where, as_array(x, cls), cast(1, cls)) for x, cls in zip(given, types, strict=False)]
    if out is not None:
        require(isinstance(out, Strided) and ufunc is not np.matmul, "this use of `out=`")
        require((is_exact or out.is_compact()), _UNSURE)
        return _store(out, apply(ufunc, *given, dtype=dtype), where)
    is_long = ufunc in (np.power, np.matmul) or (ufunc is np.divide and ignored_flags())
    if ufunc in _OPERATORS and not is_long and Strided not in map(type, given):
        first, second = map(cast, given, types)  # Two numbers mostly stay in registers.
        if (number := words.combined(_OPERATORS[ufunc], first, second, wraps=False)) is not None:
            return cast(number, types[-1])
    operands = list(map(as_array, given, types))
    if ufunc is np.matmul:
        return _matmul(*[each if each.dtype == types[0] else each.copied(types[0]) for each in operands])
    result, rows = _rows(operands, types)
    require(is_exact or result.ndim < 2 or all_of(k >= 0 for each in operands for k in each.steps), _UNSURE)
    if ufunc is np.power:
        _check_exponents(operands[1], result)
    with _watched(ufunc, result.dtype, given):
        _run_flat(ufunc, result.size, *rows)
    return result.or_number()


def _store(out: Strided, result: Any, where: Any = True) -> Any:
    require(bool(np.can_cast(result.dtype, out.dtype, "same_kind")))
    will_write(out)
    out[...] = result if where is True else _where(where, as_array(result).copied(out.dtype), out)
    return out


def _check_exponents(exponents: Strided, result: Strided) -> None:
    """NumPy raises for a negative power of ints, and has short cuts for an exponent whose stride is 0."""
    is_float = result.dtype.kind == "f"
    repeats = words.any_of(step == 0 for step in exponents.spread(result.shape).steps) | (result.size == 1)
    for _ in when(not is_float or (exponents.ndim > 0 and repeats)):
        for value in (exponents.read(*index) for index in each_index(exponents.shape)):
            is_usual = (value != -1) & (value != 0.5) & (value != 2)
            require(is_usual if is_float else value >= 0, _UNSURE if is_float else None)


def _power(base: Any, exponent: Any, out: Any = None) -> Any:
    """`**` has short cuts of its own, which differ between versions of NumPy, and numbers use C's `pow`."""
    if isinstance(exponent, Word | int | float) and isinstance(base, Word | int | float):
        dtype = _types_for(np.power, (base, exponent))[0]
        if dtype.kind == "f" and any(getattr(each, "dtype", None) is dtype for each in (base, exponent)):
            pair = as_array([base, exponent], dtype)
            held, name = strided.llvm_type(dtype), "pow" if dtype == np.float64 else "powf"
            given = [(held, words.machine().block.let(f"load {held}, ptr {pair.pointer(k)}")) for k in (0, 1)]
            power = words.machine().call_native(held, name, *given, attributes="nobuiltin nounwind")
            words.emit(f"store {held} {power}, ptr {pair.pointer()}")
            result = pair.read()
            require(result - result == 0, "a power that is not finite")
            return result
    elif isinstance(base, Strided) and not as_array(exponent, getattr(exponent, "dtype", None) or float).ndim:
        exponent = exponent.read() if isinstance(exponent, Strided) else exponent
        if base.dtype.kind == "f" and _types_for(np.power, (base, exponent))[0] == base.dtype:
            for special, ufunc in ((2, np.square), (0.5, np.sqrt), (-1, np.reciprocal)):
                if exponent == special:
                    return apply(ufunc, base, out=out)
        elif base.dtype != np.int64 and (base.dtype.kind == "b" or class_of(exponent) is not int):
            require(all_of(exponent != each for each in (-1, 0, 0.5, 1, 2)), _UNSURE)
    return apply(np.power, base, exponent, out=out)


def _where(condition: Any, x: Any = None, y: Any = None, /) -> Any:
    if x is None and y is None:
        return as_array(condition).nonzero()
    sides = [as_array(each) if isinstance(each, list | tuple) else each for each in (x, y)]
    dtype, tests = strided.common_type(sides, adapts=True), as_array(condition)
    operands = [tests, *[as_array(each, dtype) for each in sides]]
    result, (tests, yes, no, out) = _rows(operands, (tests.dtype, dtype, dtype, dtype))
    for k in each(result.size):
        out.at(k).write(Word(select(tests.read(k) != 0, yes.read(k), no.read(k)).scalar, dtype))
    return result


def chosen(condition: Any, choice: Any, others: Any) -> Any:
    """A step of `select`. With narrow types, promotion step by step could end at another type."""
    types = [as_array(each).dtype for each in (condition, choice, others)]
    require(types[0].kind == "b" and all(each.char in "?ld" for each in types), "`select` on these types")
    return _where(condition, choice, others).compact()


def reduce(
    ufunc: Any, /, array: Any, axis: Any = 0, dtype: Any = None, *, keepdims: Any = False, initial: Any = None
) -> Any:
    """NumPy goes through the array in the order of its memory.

    The inner loop reduces each run of the innermost axes in one call, which for a sum is pairwise. Along the
    other reduced axes it takes one term after another.
    """
    array = as_array(array)
    axes, dtype = strided.axes_of(axis, array.ndim), ufunc.reduce(np.ones(1, array.dtype), dtype=dtype).dtype
    kept, order, shape = [k for k in range(array.ndim) if k not in axes], order_of([array]), array.shape
    is_inner = {k: all_of((shape[other] == 1) | order(k, other) for other in kept) for k in axes}
    layer = [select(is_inner[k], 0, 2) if k in axes else 1 for k in range(array.ndim)]
    terms = array.compact(dtype, lambda j, k: (layer[j] < layer[k]) | ((layer[j] == layer[k]) & order(j, k)))
    length, n_outer = (math.prod(select(layer[k] == each, shape[k], 1) for k in axes) for each in (0, 2))
    if ufunc is np.add and dtype.kind == "f":
        require(words.machine().assume(lambda _: np.getbufsize() == _BUFFER, None), _UNSURE)
        require((length <= _BUFFER) & (len(axes) < 2 or not kept or array.is_compact(order)), _UNSURE)
    result = empty([shape[k] for k in kept], dtype, lambda j, k: order(kept[j], kept[k]))
    totals = result.view((result.size,), (1,))
    terms = terms.view((n_outer, result.size, length), (result.size * length, length, 1))
    if initial is None and ufunc in _EXTREMES:
        require(length * n_outer > 0)
    elif initial is None:
        initial = ufunc.reduce(np.ones(0, dtype)).item()
    for place in each(result.size):
        totals.at(place).write(terms.read(0, place) if initial is None else initial)
    with _watched(ufunc, dtype):
        for outer in each(n_outer):
            for _ in when(bool(kept) and length == 1):
                _run_flat(ufunc, result.size, totals, terms.at(outer), totals)
            for place in each(select(length > bool(kept), result.size, 0)):
                total = totals.view((), (0,), place)
                _run_flat(ufunc, length, total, terms.at(outer, place), total)
    places = [None if k in axes else slice(None) for k in range(array.ndim)]
    return result[tuple(places)] if keepdims else result.or_number()


def accumulate(ufunc: Any, /, array: Any, axis: Any = 0, *, dtype: Any = None) -> Any:
    array = as_array(array)
    result = array.copied(ufunc.accumulate(np.ones(1, array.dtype), dtype=dtype).dtype, order_of([array]))
    rows = result.moveaxis(axis, -1)
    with _watched(ufunc, result.dtype):
        for row in (rows.at(*index) for index in each_index(rows.shape[:-1])):
            _run_flat(ufunc, row[1:].size, row, row[1:], row[1:])
    return result


def _outer(ufunc: Any, left: Any, right: Any, /) -> Any:
    return apply(ufunc, as_array(left)[(..., *[None] * as_array(right).ndim)], as_array(right))


def at(ufunc: Any, array: Any, index: Any, values: Any, /) -> None:
    require(isinstance(array, Strided))
    for part, value in Selection(array, index).paired_with(as_array(values)):
        strided.put(part, apply(ufunc, part.or_number(), value.or_number()))


def _matmul(a: Strided, b: Strided) -> Any:
    """The inner loop picks a routine of BLAS by the strides, so it gets just those that NumPy would pass."""
    left, right = a if a.ndim > 1 else a[None, :], b if b.ndim > 1 else b[:, None]
    require(left.shape[-1] == right.shape[-2])
    batches = strided.broadcast([each.along(range(each.ndim - 2)) for each in (left, right)])
    strided.require_c_order(batches)
    batch = batches[0].shape
    result = empty((*batch, left.shape[-2], right.shape[-1]), a.dtype)
    arrays = [each.spread((*batch, *each.shape[-2:])) for each in (left, right, result)]
    strides = [select(x.shape[k] == 1, 0, x.steps[k]) * a.dtype.itemsize for x in arrays for k in (-2, -1)]
    sizes = (1, *left.shape[-2:], right.shape[-1])
    with _watched(np.matmul, a.dtype):
        for index in each_index(batch):
            run_loop(np.matmul, [each.at(*index) for each in arrays], sizes, (0, 0, 0, *strides))
    return result[..., slice(None) if a.ndim > 1 else 0, slice(None) if b.ndim > 1 else 0].or_number()


def _add_operator(name: str, function: Any) -> None:
    def operate(left: Any, right: Any) -> Any:
        if all(isinstance(each, Strided | Word | int | float | list | tuple) for each in (left, right)):
            return function(left, right)
        array = left if isinstance(left, Strided) else right
        if not isinstance(array, Strided):
            return NotImplemented
        require(array.size != 0, "an empty NumPy array beside strings or cards")
        raise strided.not_numbers(left, right)

    METHODS[f"__{name}__"] = staged(operate)
    METHODS[f"__r{name}__"] = staged(lambda right, left: operate(left, right))
    METHODS[f"__i{name}__"] = staged(lambda left, right: function(left, right, out=left))


strided.STAND_INS["apply"] = apply
stand_in("where", _where)
for _ufunc in {x for x in vars(np).values() if isinstance(x, np.ufunc)}.difference(_LEFT_OUT):
    if _ufunc.nout == 1 and (_ufunc.signature is None or _ufunc is np.matmul):
        replaces(_ufunc)(staged(functools.partial(apply, _ufunc), _ufunc.__name__))
    is_associative = _ufunc in _FOLDS or _ufunc.__name__.endswith(("_and", "_or"))
    for _method in (reduce, accumulate, at) if is_associative else (at,) if _ufunc is np.subtract else ():
        CLASS_MEMBERS[_ufunc, _method.__name__] = staged(functools.partial(_method, _ufunc), _method.__name__)
    if _ufunc.nin == 2 and _ufunc.nout == 1 and not _ufunc.signature:
        CLASS_MEMBERS[_ufunc, "outer"] = staged(functools.partial(_outer, _ufunc), "outer")
for _ufunc, _name in _OPERATORS.items():
    _add_operator(_name, _power if _name == "pow" else functools.partial(apply, _ufunc))
METHODS.update({f"__{name}__": staged(functools.partial(apply, ufunc)) for ufunc, name in _UNARY.items()})
