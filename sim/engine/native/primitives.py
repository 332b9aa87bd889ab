"""The primitives of `sim.engine.native.kernel` as Numba intrinsics."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

INT = types.int64
WORDS = types.CPointer(INT)
_I1 = ir.IntType(1)
_I64 = ir.IntType(64)
_I128 = ir.IntType(128)
_ZERO_IS_UNDEFINED = _I1(1)


def _define(signature: Any, emit: Callable[..., Any]) -> Any:
    def typed() -> tuple[Any, Any]:
        return signature, lambda context, builder, signature, arguments: emit(builder, *arguments)

    # Numba reads the number of parameters from the definition.
    by_arity = (
        lambda context, a: typed(),
        lambda context, a, b: typed(),
        lambda context, a, b, c: typed(),
    )
    return intrinsic(by_arity[len(signature.args) - 1])


def _pointer(bits: int) -> Any:
    pointer = types.CPointer(types.Integer.from_bitwidth(bits))
    return _define(pointer(INT), lambda b, at: b.inttoptr(at, ir.IntType(bits).as_pointer()))


def _rotate(b: Any, x: Any, n: Any) -> Any:
    funnel = b.module.declare_intrinsic("llvm.fshl", [_I64], ir.FunctionType(_I64, [_I64] * 3))
    return b.call(funnel, [x, x, n])


def _rarely(b: Any, x: Any) -> Any:
    condition = b.icmp_signed("!=", x, _I64(0))
    expect = b.module.declare_intrinsic("llvm.expect", [_I1], ir.FunctionType(_I1, [_I1] * 2))
    return b.call(expect, [condition, _I1(0)])


def _choose(b: Any, condition: Any, x: Any, y: Any) -> Any:
    chosen = b.select(b.icmp_signed("!=", condition, _I64(0)), x, y)
    chosen.set_metadata("unpredictable", b.module.add_metadata([]))  # Or LLVM may make it a branch again.
    return chosen


def _high_product(b: Any, x: Any, y: Any) -> Any:
    return b.trunc(b.lshr(b.mul(b.zext(x, _I128), b.zext(y, _I128)), _I128(64)), _I64)


def _call(b: Any, function: Any, view: Any, own: Any) -> Any:
    callee = b.inttoptr(function, ir.FunctionType(_I64, [_I64, _I64]).as_pointer())
    return b.call(callee, [b.ptrtoint(view, _I64), own])


PRIMITIVES = {
    "count": _define(INT(INT), lambda b, x: b.ctpop(x)),
    "first_bit": _define(INT(INT), lambda b, x: b.cttz(x, _ZERO_IS_UNDEFINED)),
    "last_bit": _define(INT(INT), lambda b, x: b.xor(b.ctlz(x, _ZERO_IS_UNDEFINED), _I64(63))),
    "rotate": _define(INT(INT, INT), _rotate),
    "shift_down": _define(INT(INT, INT), lambda b, x, n: b.lshr(x, n)),
    "high_product": _define(INT(INT, INT), _high_product),
    # Numba's own + and * tell LLVM that they never overflow.
    "wrapping_add": _define(INT(INT, INT), lambda b, x, y: b.add(x, y)),
    "wrapping_product": _define(INT(INT, INT), lambda b, x, y: b.mul(x, y)),
    "choose": _define(INT(INT, INT, INT), _choose),
    "rarely": _define(types.boolean(INT), _rarely),
    "address": _define(INT(WORDS), lambda b, words: b.ptrtoint(words, _I64)),
    "byte_field": _define(
        types.CPointer(types.int8)(WORDS, INT),
        lambda b, words, offset: b.bitcast(b.gep(words, [offset]), ir.IntType(8).as_pointer()),
    ),
    "call": _define(INT(INT, WORDS, INT), _call),
    **{f"int{bits}s": _pointer(bits) for bits in (8, 16, 32, 64)},
}
