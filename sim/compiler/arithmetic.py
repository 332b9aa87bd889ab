"""Operators on scalars, as in Python. Where Python would raise or outgrow the registers, they give up."""

from __future__ import annotations

import operator

from sim.compiler.blocks import INEXACT_INT, LONG_INT, Block, int_flag
from sim.compiler.refusals import Raises
from sim.compiler.values import EXACT, FALSE, LLVM_TYPES, TRUE, Scalar, integer, literal

_INTS = ("int", "bool", "wide")
_SIGNED = {"lt": "slt", "le": "sle", "gt": "sgt", "ge": "sge", "eq": "eq", "ne": "ne"}
_ORDERED = {"lt": "olt", "le": "ole", "gt": "ogt", "ge": "oge", "eq": "oeq", "ne": "une"}


def binary(block: Block, name: str, left: Scalar, right: Scalar) -> Scalar | None:
    """The result for two numbers, or None if the prelude defines it."""
    if left.known is not None and right.known is not None:
        return _folded(name, left.known, right.known)
    are_ints = left.kind in _INTS and right.kind in _INTS
    if name in ("and", "or", "xor"):
        if left.kind == right.kind == "bool":
            return Scalar("bool", block.let(f"{name} i1 {left.ir}, {right.ir}"))
        kind, first, second = _words(block, left, right)
        result = Scalar(kind, block.let(f"{name} {LLVM_TYPES[kind]} {first}, {second}"))
        is_masked = name == "and" and any(
            each.kind == "int" and (each.known or 0) > 0 for each in (left, right)
        )
        return integer(block.as_int(result)) if is_masked else result
    if name in ("lshift", "rshift"):
        kind, word, _ = _words(block, left, left)
        return _shift(block, name, kind, word, block.as_int(right))
    if name in ("add", "sub", "mul"):
        if are_ints:
            kind, first, second = _words(block, left, right)
            return block.checked(name, first, second, kind)
        return _inexact(block, name, left, right)
    if name == "truediv" and not (are_ints and "wide" in (left.kind, right.kind)):
        if "float" not in (left.kind, right.kind):  # Python divides large ints without rounding them first
            block.require(block.is_small(left), INEXACT_INT)
            block.require(block.is_small(right), INEXACT_INT)
        divisor = block.as_float(right)
        block.require(block.let(f"fcmp une double {divisor}, 0.0"))
        return Scalar("float", block.let(f"fdiv double {block.as_float(left)}, {divisor}"))
    if name in ("floordiv", "mod") and are_ints:
        result = _floor_division(block, name, *_words(block, left, right))
        return integer(block.as_int(result)) if name == "mod" and right.kind != "wide" else result
    return None


def _words(block: Block, left: Scalar, right: Scalar) -> tuple[str, str, str]:
    """The kind of int that holds both, and both as that kind."""
    if "wide" in (left.kind, right.kind):
        return "wide", block.as_wide(left), block.as_wide(right)
    return "int", block.as_int(left), block.as_int(right)


def _folded(name: str, left: float, right: float) -> Scalar:
    if name in ("pow", "lshift") and type(right) is int and right > 4096 and abs(left) > 1:
        raise Raises
    try:
        result = getattr(operator, f"__{name}__")(left, right)
    except (ArithmeticError, TypeError, ValueError):
        raise Raises from None
    if type(result) is complex:
        raise Raises
    return literal(result)


def _shift(block: Block, name: str, kind: str, word: str, count: str) -> Scalar:
    bits = LLVM_TYPES[kind]
    most = int(bits[1:]) - 1
    block.require(block.let(f"icmp sge i64 {count}, 0"))
    if name == "rshift":
        count = block.let(f"call i64 @llvm.umin.i64(i64 {count}, i64 {most})")
    else:
        block.require(block.let(f"icmp ult i64 {count}, {most}"), LONG_INT)
    count = block.as_kind(integer(count), kind).ir
    result = block.let(f"{'ashr' if name == 'rshift' else 'shl'} {bits} {word}, {count}")
    if name == "lshift" and word != "1":
        back = block.let(f"ashr {bits} {result}, {count}")
        block.require(block.let(f"icmp eq {bits} {back}, {word}"), LONG_INT)
    return Scalar(kind, result)


def _inexact(block: Block, name: str, left: Scalar, right: Scalar) -> Scalar:
    result = block.let(f"f{name} double {block.as_float(left)}, {block.as_float(right)}")
    if "float" in (left.kind, right.kind):
        return Scalar("float", result)
    is_int = block.let(f"and i1 {int_flag(left)}, {int_flag(right)}")
    size = block.let(f"call double @llvm.fabs.f64(double {result})")
    is_large = block.let(f"fcmp oge double {size}, {literal(float(EXACT)).ir}")
    block.forbid(block.let(f"and i1 {is_int}, {is_large}"), INEXACT_INT)
    return Scalar("mixed", result, is_int)


def _floor_division(block: Block, name: str, kind: str, left: str, right: str) -> Scalar:
    bits = LLVM_TYPES[kind]
    block.require(block.let(f"icmp ne {bits} {right}, 0"))
    block.require(block.let(f"icmp ne {bits} {left}, {-(2 ** (int(bits[1:]) - 1))}"), LONG_INT)
    # The machine rounds towards zero and Python downwards: they differ if the signs do and there is a rest.
    if kind == "wide":
        quotient = block.let(f"call {bits} @wide_quotient({bits} {left}, {bits} {right})")
        rest = block.let(f"sub {bits} {left}, {block.let(f'mul {bits} {quotient}, {right}')}")
    else:
        quotient, rest = block.let(f"sdiv i64 {left}, {right}"), block.let(f"srem i64 {left}, {right}")
    signs_differ = block.let(f"icmp slt {bits} {block.let(f'xor {bits} {rest}, {right}')}, 0")
    differs = block.let(f"and i1 {signs_differ}, {block.let(f'icmp ne {bits} {rest}, 0')}")
    if name == "mod":
        correction = block.let(f"select i1 {differs}, {bits} {right}, {bits} 0")
        return Scalar(kind, block.let(f"add {bits} {rest}, {correction}"))
    return Scalar(kind, block.let(f"sub {bits} {quotient}, {block.let(f'zext i1 {differs} to {bits}')}"))


def compare(block: Block, name: str, left: Scalar, right: Scalar) -> Scalar:
    if (left.kind == "str") != (right.kind == "str"):
        if name not in ("eq", "ne"):
            raise Raises
        return FALSE if name == "eq" else TRUE
    if left.known is not None and right.known is not None:
        return literal(getattr(operator, name)(left.known, right.known))
    if left.kind == "str":
        return Scalar("bool", block.let(f"icmp {_SIGNED[name]} i64 {left.ir}, {right.ir}"))
    if left.kind in _INTS and right.kind in _INTS:
        kind, first, second = _words(block, left, right)
        return Scalar("bool", block.let(f"icmp {_SIGNED[name]} {LLVM_TYPES[kind]} {first}, {second}"))
    words = f"{block.as_float(left)}, {block.as_float(right)}"
    is_small = block.is_small(left if left.kind in _INTS else right)
    if is_small != "true":  # rounding a large int can only mislead by making the two equal
        block.require(block.let(f"or i1 {is_small}, {block.let(f'fcmp une double {words}')}"), INEXACT_INT)
    return Scalar("bool", block.let(f"fcmp {_ORDERED[name]} double {words}"))


def unary(block: Block, name: str, value: Scalar) -> Scalar:
    if value.kind == "str" or (name == "invert" and value.kind == "float"):
        raise Raises
    if value.known is not None:
        known = int(value.known) if value.kind == "bool" else value.known
        return literal(getattr(operator, name)(known))
    if name == "invert" or value.kind in _INTS:
        kind, word, _ = _words(block, value, literal(0))
        if name == "invert":
            return Scalar(kind, block.let(f"xor {LLVM_TYPES[kind]} {word}, -1"))
        return Scalar(kind, word) if name == "pos" else block.checked("sub", "0", word, kind)
    return value if name == "pos" else Scalar(value.kind, block.let(f"fneg double {value.ir}"), value.is_int)


def truth(block: Block, value: Scalar) -> Scalar:
    if value.kind == "bool":
        return value
    if value.known is not None:
        return literal(bool(value.known))
    if value.kind in ("int", "wide", "str"):
        return Scalar("bool", block.let(f"icmp ne {LLVM_TYPES[value.kind]} {value.ir}, 0"))
    return Scalar("bool", block.let(f"fcmp une double {value.ir}, 0.0"))
