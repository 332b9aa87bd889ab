"""Operators on scalars, with Python's results. Where Python would raise or outgrow 64 bits, they bail out."""

from __future__ import annotations

import operator

from sim.compiler.blocks import INEXACT_INT, LONG_INT, Block, int_flag
from sim.compiler.refusals import Raises
from sim.compiler.values import EXACT, FALSE, TRUE, Scalar, integer, literal

_INTS = ("int", "bool")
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
        return integer(block.let(f"{name} i64 {block.as_int(left)}, {block.as_int(right)}"))
    if name in ("lshift", "rshift"):
        return _shift(block, name, block.as_int(left), block.as_int(right))
    if name in ("add", "sub", "mul"):
        if are_ints:
            return block.checked(name, block.as_int(left), block.as_int(right))
        return _inexact(block, name, left, right)
    if name == "truediv":
        if "float" not in (left.kind, right.kind):  # Python divides large ints without rounding them first
            block.require(block.is_small(left), INEXACT_INT)
            block.require(block.is_small(right), INEXACT_INT)
        divisor = block.as_float(right)
        block.require(block.let(f"fcmp une double {divisor}, 0.0"))
        return Scalar("float", block.let(f"fdiv double {block.as_float(left)}, {divisor}"))
    if name in ("floordiv", "mod") and are_ints:
        return _floor_division(block, name, block.as_int(left), block.as_int(right))
    return None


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


def _shift(block: Block, name: str, word: str, count: str) -> Scalar:
    if name == "rshift":
        block.require(block.let(f"icmp sge i64 {count}, 0"))
        count = block.let(f"call i64 @llvm.umin.i64(i64 {count}, i64 63)")
        return integer(block.let(f"ashr i64 {word}, {count}"))
    block.require(block.let(f"icmp ult i64 {count}, 63"), LONG_INT)
    result = block.let(f"shl i64 {word}, {count}")
    if word != "1":
        block.require(block.let(f"icmp eq i64 {block.let(f'ashr i64 {result}, {count}')}, {word}"), LONG_INT)
    return integer(result)


def _inexact(block: Block, name: str, left: Scalar, right: Scalar) -> Scalar:
    result = block.let(f"f{name} double {block.as_float(left)}, {block.as_float(right)}")
    if "float" in (left.kind, right.kind):
        return Scalar("float", result)
    is_int = block.let(f"and i1 {int_flag(left)}, {int_flag(right)}")
    size = block.let(f"call double @llvm.fabs.f64(double {result})")
    is_large = block.let(f"fcmp oge double {size}, {literal(float(EXACT)).ir}")
    block.forbid(block.let(f"and i1 {is_int}, {is_large}"), INEXACT_INT)
    return Scalar("mixed", result, is_int)


def _floor_division(block: Block, name: str, left: str, right: str) -> Scalar:
    block.require(block.let(f"icmp ne i64 {right}, 0"))
    block.require(block.let(f"icmp ne i64 {left}, {-(2**63)}"))
    # The machine rounds towards zero and Python downwards: they differ if the signs do and there is a rest.
    rest = block.let(f"srem i64 {left}, {right}")
    signs_differ = block.let(f"icmp slt i64 {block.let(f'xor i64 {rest}, {right}')}, 0")
    differs = block.let(f"and i1 {signs_differ}, {block.let(f'icmp ne i64 {rest}, 0')}")
    if name == "mod":
        return integer(block.let(f"add i64 {rest}, {block.let(f'select i1 {differs}, i64 {right}, i64 0')}"))
    quotient = block.let(f"sdiv i64 {left}, {right}")
    return integer(block.let(f"sub i64 {quotient}, {block.let(f'zext i1 {differs} to i64')}"))


def compare(block: Block, name: str, left: Scalar, right: Scalar) -> Scalar:
    if (left.kind == "str") != (right.kind == "str"):
        if name not in ("eq", "ne"):
            raise Raises
        return FALSE if name == "eq" else TRUE
    if left.known is not None and right.known is not None:
        return literal(getattr(operator, name)(left.known, right.known))
    if left.kind == "str":
        if name not in ("eq", "ne"):
            block.require(
                block.let(f"icmp sge i64 {block.let(f'or i64 {left.ir}, {right.ir}')}, 0"),
                "ordering a long string",
            )
        return Scalar("bool", block.let(f"icmp {_SIGNED[name]} i64 {left.ir}, {right.ir}"))
    if left.kind in _INTS and right.kind in _INTS:
        words = f"{block.as_int(left)}, {block.as_int(right)}"
        return Scalar("bool", block.let(f"icmp {_SIGNED[name]} i64 {words}"))
    words = f"{block.as_float(left)}, {block.as_float(right)}"
    is_small = block.is_small(left if left.kind == "int" else right)
    if is_small != "true":  # rounding a large int can only mislead by making the two equal
        block.require(block.let(f"or i1 {is_small}, {block.let(f'fcmp une double {words}')}"), INEXACT_INT)
    return Scalar("bool", block.let(f"fcmp {_ORDERED[name]} double {words}"))


def unary(block: Block, name: str, value: Scalar) -> Scalar:
    if value.kind == "str" or (name == "invert" and value.kind == "float"):
        raise Raises
    if value.known is not None:
        known = int(value.known) if value.kind == "bool" else value.known
        return literal(getattr(operator, name)(known))
    if name == "invert":
        return integer(block.let(f"xor i64 {block.as_int(value)}, -1"))
    if value.kind in _INTS:
        word = block.as_int(value)
        return integer(word) if name == "pos" else block.checked("sub", "0", word)
    return value if name == "pos" else Scalar(value.kind, block.let(f"fneg double {value.ir}"), value.is_int)


def truth(block: Block, value: Scalar) -> Scalar:
    if value.kind == "bool":
        return value
    if value.known is not None:
        return literal(bool(value.known))
    if value.kind in ("int", "str"):
        return Scalar("bool", block.let(f"icmp ne i64 {value.ir}, 0"))
    return Scalar("bool", block.let(f"fcmp une double {value.ir}, 0.0"))
