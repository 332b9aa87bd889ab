"""LLVM basic blocks under construction, and Python's arithmetic on the scalars in them.

Where Python would raise or outgrow the registers, the code gives up.
"""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sim.compiler.refusals import Raises
from sim.compiler.values import EXACT, FALSE, LLVM_TYPES, TRUE, Scalar, integer, literal

WIDE = LLVM_TYPES["wide"]
LONG_INT = "an int beyond 63 bits"
INEXACT_INT = "an int beyond 2**52 that meets a float"
#: What every module needs for the instructions of this file.
RUNTIME = f"""
; With `optnone`, LLVM cannot narrow this to 128 bits, for which it would call a routine that we do not link.
define internal {WIDE} @wide_quotient({WIDE} %left, {WIDE} %right) noinline optnone {{
  %quotient = sdiv {WIDE} %left, %right
  ret {WIDE} %quotient
}}
!0 = !{{!"branch_weights", i32 100000, i32 1}}
"""
_INTS = ("int", "bool", "wide")
_SIGNED = {"lt": "slt", "le": "sle", "gt": "sgt", "ge": "sge", "eq": "eq", "ne": "ne"}
_ORDERED = {"lt": "olt", "le": "ole", "gt": "ogt", "ge": "oge", "eq": "oeq", "ne": "une"}


@dataclass(frozen=True)
class GameRead:
    """A load of a word of the game in play."""

    result: str
    word: int

    def __str__(self) -> str:
        return (
            f"{self.result}.game = inttoptr i64 %view to ptr\n"
            f"{self.result}.at = getelementptr i64, ptr {self.result}.game, i64 {self.word}\n"
            f"{self.result} = load i64, ptr {self.result}.at"
        )


@dataclass(frozen=True)
class KernelCall:
    """A call of one of the engine's exported kernels."""

    result: str
    kernel: str
    words: tuple[str, ...]
    prefix: str = "rummy_"

    def __str__(self) -> str:
        arguments = ", ".join(f"i64 {word}" for word in self.words)
        return f"{self.result} = call i64 @{self.prefix}{self.kernel}({arguments})"


#: Text of LLVM's, or an instruction that is kept as a record because specialization may replace it.
Line = str | GameRead | KernelCall


def text_of(lines: Iterable[Line]) -> str:
    return "\n".join(map(str, lines))


class Block:
    """Straight-line code. It may leave for `%bail` anywhere, and by default it ends there."""

    def __init__(self, numbers: Iterator[int] | None = None, note_exit: Any = None) -> None:
        self.numbers = numbers or itertools.count()
        self.note_exit = note_exit  # if given, it is told of each `require`
        self.label = self.last_label = f"b{next(self.numbers)}"
        self.lines: list[Line | Callable[[], Line]] = []  # A function is called when translation ends.
        self.ending = "br label %bail"
        self.successors: list[Block] = []
        self.cases: list[int] | None = None  # if `ending` begins a switch: those of the successors

    def sibling(self) -> Block:
        return Block(self.numbers, self.note_exit)

    def go_on(self) -> Block:
        """End with a jump to a new block, which is returned."""
        following = self.sibling()
        self.ending, self.successors = f"br label %{following.label}", [following]
        return following

    def name(self) -> str:
        return f"%v{next(self.numbers)}"

    def let(self, expression: str) -> str:
        name = self.name()
        self.lines.append(f"{name} = {expression}")
        return name

    def measure(self, number: Callable[[], int]) -> str:
        """A constant, such as a size, that is known only when translation ends."""
        name = self.name()
        self.lines.append(lambda: f"{name} = add i64 {number():d}, 0")
        return name

    def require(self, condition: str, why: str | None = None) -> None:
        """Deoptimise unless `condition` holds. `why` is for a limit of ours, and not an error of Python's."""
        if condition != "true":
            if self.note_exit:
                self.note_exit(self, condition, why)
            label = self.last_label = f"b{next(self.numbers)}"
            self.lines += [f"br i1 {condition}, label %{label}, label %bail, !prof !0", f"{label}:"]

    def pointer(self, address: str, words: int | str = 0) -> str:
        base = self.let(f"inttoptr i64 {address} to ptr")
        return self.let(f"getelementptr i64, ptr {base}, i64 {words}") if words else base

    def load(self, address: str, words: int | str = 0, llvm_type: str = "i64") -> str:
        return self.let(f"load {llvm_type}, ptr {self.pointer(address, words)}, align 8")

    def store(self, word: str, address: str, words: int | str = 0, llvm_type: str = "i64") -> None:
        self.lines.append(f"store {llvm_type} {word}, ptr {self.pointer(address, words)}, align 8")

    def copy(self, target: str, source: str, n_bytes: str) -> None:
        ends = f"ptr {self.pointer(target)}, ptr {self.pointer(source)}"
        self.lines.append(f"call void @llvm.memmove.p0.p0.i64({ends}, i64 {n_bytes}, i1 false)")

    def clear(self, address: str, n_words: int | str) -> None:
        start, n_bytes = self.pointer(address), self.let(f"shl i64 {n_words}, 3")
        self.lines.append(f"call void @llvm.memset.p0.i64(ptr {start}, i8 0, i64 {n_bytes}, i1 false)")

    def defining(self, head: str) -> str:
        """The text of a function that is this block alone."""
        return text_of([f"define {head} {{", *self.finished()[:-1], "ret i64 0\nbail:\nret i64 -1\n}"])

    def as_int(self, value: object) -> str:
        """An i64 for a value that Python would accept as an index."""
        if not isinstance(value, Scalar) or value.kind in ("float", "str"):
            raise Raises
        if value.kind == "bool":
            return self.let(f"zext i1 {value.ir} to i64")
        if value.kind == "wide":
            word = self.let(f"trunc {WIDE} {value.ir} to i64")
            self.require(self.let(f"icmp eq {WIDE} {self.as_wide(integer(word))}, {value.ir}"), LONG_INT)
            return word
        if value.kind == "mixed":
            self.require(value.is_int)
            return self.let(f"fptosi double {value.ir} to i64")
        return value.ir

    def as_wide(self, value: Scalar) -> str:
        return value.ir if value.kind == "wide" else self.let(f"sext i64 {self.as_int(value)} to {WIDE}")

    def as_float(self, value: Scalar) -> str:
        if value.kind in ("float", "mixed"):
            return value.ir
        if value.known is not None:
            return literal(float(value.known)).ir
        return self.let(f"sitofp i64 {self.as_int(value)} to double")

    def is_small(self, value: Scalar) -> str:
        """Whether a number, if it is an int, is one that a mixed number can hold."""
        if value.kind not in ("int", "wide"):
            return "true"
        if value.known is not None:
            return literal(abs(value.known) < EXACT).ir
        return self.let(f"icmp ult i64 {self.let(f'add i64 {self.as_int(value)}, {EXACT}')}, {2 * EXACT}")

    def as_kind(self, value: Scalar, kind: str) -> Scalar:
        """`value` in the registers of `kind`, which is its own, "wide" or "mixed"."""
        if value.kind == kind:
            return value
        if kind == "wide":
            return Scalar(kind, self.as_wide(value))
        self.require(self.is_small(value), INEXACT_INT)
        return Scalar("mixed", self.as_float(value), int_flag(value))

    def checked(self, operation: str, left: str, right: str, kind: str = "int") -> Scalar:
        bits = LLVM_TYPES[kind]
        both = f"{{{bits}, i1}}"
        pair = self.let(f"call {both} @llvm.s{operation}.with.overflow.{bits}({bits} {left}, {bits} {right})")
        self.require(self.let(f"xor i1 {self.let(f'extractvalue {both} {pair}, 1')}, true"), LONG_INT)
        return Scalar(kind, self.let(f"extractvalue {both} {pair}, 0"))

    def finished(self) -> list[Line]:
        ending = self.ending
        if self.cases is not None:
            pairs = zip(self.cases, self.successors, strict=True)
            ending += f", label %never [{' '.join(f'i64 {case}, label %{to.label}' for case, to in pairs)}]"
        return [f"{self.label}:", *[line() if callable(line) else line for line in self.lines], ending]


def int_flag(value: Scalar) -> str:
    """An i1 that says whether a number is an int."""
    return value.is_int or ("false" if value.kind == "float" else "true")


def common_kind(first: str, second: str) -> str:
    return first if first == second else "wide" if {first, second} == {"int", "wide"} else "mixed"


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
    block.require(block.let(f"xor i1 {block.let(f'and i1 {is_int}, {is_large}')}, true"), INEXACT_INT)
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


def unary(block: Block, name: str, value: Scalar) -> Scalar | None:
    if value.kind == "str" or (name == "invert" and value.kind == "float"):
        raise Raises
    if name == "invert" or value.kind in _INTS:
        operation, first = {"invert": ("xor", -1), "neg": ("sub", 0), "pos": ("or", 0)}[name]
        return binary(block, operation, literal(first), value)
    if value.known is not None:
        return literal(getattr(operator, name)(value.known))
    return value if name == "pos" else Scalar(value.kind, block.let(f"fneg double {value.ir}"), value.is_int)


def truth(block: Block, value: Scalar) -> Scalar:
    nothing = literal("" if value.kind == "str" else 0)
    return value if value.kind == "bool" else compare(block, "ne", value, nothing)
