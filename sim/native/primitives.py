"""The operators and primitives of kernels as LLVM instructions.

In each template `{0}` is the first operand, `%_` the result, and a name such as `%_a` a step towards it.
"""

import ast
from collections.abc import Callable
from typing import Any

_TRUTH = "\n%_ = zext i1 %_c to i64"


def _intrinsic(name: str, operands: str) -> str:
    return f"%_ = call i64 @llvm.{name}.i64({operands})"


# LLVM's division rounds towards zero. Python's rounds down, which is one less if the remainder and the
# divisor differ in sign. Dividing by zero gives the dividend, where the processor would end the process.
_DIVISION = """%_z = icmp eq i64 {1}, 0
    %_d = select i1 %_z, i64 1, i64 {1}
    %_q = sdiv i64 {0}, %_d
    %_r = srem i64 {0}, %_d
    %_x = xor i64 %_r, %_d
    %_s = ashr i64 %_x, 63
    %_e = icmp eq i64 %_r, 0
    %_f = select i1 %_e, i64 0, i64 %_s
"""
_INSTRUCTIONS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.LShift: "shl",
    ast.RShift: "ashr",
}
OPERATORS: dict[type, str] = {
    **{node: f"%_ = {name} i64 {{0}}, {{1}}" for node, name in _INSTRUCTIONS.items()},
    ast.FloorDiv: _DIVISION + "%_ = add i64 %_q, %_f",
    ast.Mod: _DIVISION + "%_m = and i64 %_d, %_f\n%_ = add i64 %_r, %_m",
    ast.USub: "%_ = sub i64 0, {0}",
    ast.Invert: "%_ = xor i64 {0}, -1",
    ast.Not: "%_c = icmp eq i64 {0}, 0" + _TRUTH,
}
_TESTS = {ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "slt", ast.LtE: "sle", ast.Gt: "sgt", ast.GtE: "sge"}
COMPARISONS: dict[type, str] = {
    node: f"%_c = icmp {name} i64 {{0}}, {{1}}" + _TRUTH for node, name in _TESTS.items()
}
#: By name: Python's own functions, and those that are declared below.
PRIMITIVES = {
    "min": _intrinsic("smin", "i64 {0}, i64 {1}"),
    "max": _intrinsic("smax", "i64 {0}, i64 {1}"),
    "abs": _intrinsic("abs", "i64 {0}, i1 false"),
    "int": "%_ = add i64 {0}, 0",
    "bool": "%_c = icmp ne i64 {0}, 0" + _TRUTH,
}
#: For each primitive that gives a pointer, the type that it points to.
POINTERS = {"byte_field": "i8", **{f"int{bits}s": f"i{bits}" for bits in (8, 16, 32, 64)}}


def _primitive(name: str, template: str) -> Callable[..., Any]:
    def primitive(*arguments: object) -> Any:
        raise TypeError(f"{name} exists only in compiled kernels.")

    primitive.__name__, PRIMITIVES[name] = name, template
    return primitive


#: The number of bits that are set.
count = _primitive("count", _intrinsic("ctpop", "i64 {0}"))
#: The place of the lowest or highest bit; undefined for 0.
first_bit = _primitive("first_bit", _intrinsic("cttz", "i64 {0}, i1 true"))
last_bit = _primitive("last_bit", "%_z = call i64 @llvm.ctlz.i64(i64 {0}, i1 true)\n%_ = xor i64 %_z, 63")
rotate = _primitive("rotate", _intrinsic("fshl", "i64 {0}, i64 {0}, i64 {1}"))  # to the left
shift_down = _primitive("shift_down", "%_ = lshr i64 {0}, {1}")  # unsigned
#: The top 64 bits of the unsigned product.
high_product = _primitive(
    "high_product",
    """%_a = zext i64 {0} to i128
    %_b = zext i64 {1} to i128
    %_p = mul i128 %_a, %_b
    %_h = lshr i128 %_p, 64
    %_ = trunc i128 %_h to i64""",
)
#: A conditional without a branch. Unless it is marked as unpredictable, LLVM may make it a branch again.
choose = _primitive(
    "choose", "%_c = icmp ne i64 {0}, 0\n%_ = select i1 %_c, i64 {1}, i64 {2}, !unpredictable !{{}}"
)
#: A condition that is false in the usual game.
rarely = _primitive(
    "rarely", "%_a = icmp ne i64 {0}, 0\n%_c = call i1 @llvm.expect.i1(i1 %_a, i1 false)" + _TRUTH
)
#: Calls a strategy's function, at an address, with a game and its `self`.
call = _primitive(
    "call",
    "%_f = inttoptr i64 {0} to ptr\n%_g = ptrtoint ptr {1} to i64\n%_ = call i64 %_f(i64 %_g, i64 {2})",
)
#: The C function, which counts whole seconds. The module must declare it.
time = _primitive("time", "%_p = inttoptr i64 {0} to ptr\n%_ = call i64 @time(ptr %_p)")
address = _primitive("address", "%_ = ptrtoint ptr {0} to i64")
#: Pointers to an address. One to numbers of 16 or 32 bits must not point into a game, or to words.
int8s, int16s, int32s, int64s = (
    _primitive(f"int{bits}s", "%_ = inttoptr i64 {0} to ptr") for bits in (8, 16, 32, 64)
)
#: A pointer to a game's bytes from this word on.
byte_field = _primitive("byte_field", "%_ = getelementptr i64, ptr {0}, i64 {1}")
