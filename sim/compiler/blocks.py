"""LLVM basic blocks under construction, and the conversions between kinds of number."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass

from sim.compiler.refusals import Raises
from sim.compiler.values import EXACT, LLVM_TYPES, Scalar, integer, literal

WIDE = LLVM_TYPES["wide"]
LONG_INT = "an int beyond 63 bits"
INEXACT_INT = "an int beyond 2**52 that meets a float"
#: While it is set, each exit is noted. See `translation.ExitTrace`.
EXIT_TRACE: ContextVar[Callable[[str, str | None], str] | None] = ContextVar("exit_trace", default=None)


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


@dataclass(frozen=True)
class DataAddress:
    """The address of a word of the seat's memory, in which the strategy or one of its attributes begins."""

    result: str
    word: int

    def __str__(self) -> str:
        return f"{self.result} = add i64 %self, {8 * self.word}"


#: Text of LLVM's, or an instruction that is kept as a record because specialization may replace it.
Line = str | GameRead | KernelCall | DataAddress


def text_of(lines: Iterable[Line]) -> str:
    return "\n".join(map(str, lines))


class Block:
    """Straight-line code. It may leave for `%bail` anywhere, and by default it ends there."""

    def __init__(self, numbers: Iterator[int] | None = None) -> None:
        self.numbers = numbers or itertools.count()
        self.label = self.last_label = f"b{next(self.numbers)}"
        self.lines: list[Line | Callable[[], Line]] = []  # A function is called when translation ends.
        self.ending = "br label %bail"
        self.successors: list[Block] = []
        self.cases: list[int | None] | None = None  # if `ending` begins a switch: those of the successors

    def sibling(self) -> Block:
        return Block(self.numbers)

    def go_on(self) -> Block:
        """End with a jump to a new block, which is returned."""
        following = self.sibling()
        self.ending, self.successors = f"br label %{following.label}", [following]
        return following

    def name(self) -> str:
        return f"%v{next(self.numbers)}"

    def let(self, expression: str) -> str:
        name = f"%v{next(self.numbers)}"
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
            self.note_exit(condition, "false", why)
            self._split(f"br i1 {condition}, label %{{}}, label %bail, !prof !0")

    def forbid(self, condition: str, why: str | None = None) -> None:
        self.note_exit(condition, "true", why)
        self._split(f"br i1 {condition}, label %bail, label %{{}}, !prof !1")

    def note_exit(self, condition: str, taken_if: str, why: str | None) -> None:
        if trace := EXIT_TRACE.get():
            self.lines.append(trace(self.let(f"icmp eq i1 {condition}, {taken_if}"), why))

    def _split(self, branch: str) -> None:
        self.last_label = f"b{next(self.numbers)}"
        self.lines += [branch.format(self.last_label), f"{self.last_label}:"]

    def pointer(self, address: str, words: int | str = 0) -> str:
        base = self.let(f"inttoptr i64 {address} to ptr")
        return self.let(f"getelementptr i64, ptr {base}, i64 {words}") if words else base

    def load(self, address: str, words: int | str = 0, llvm_type: str = "i64") -> str:
        return self.let(f"load {llvm_type}, ptr {self.pointer(address, words)}{_aligned(llvm_type)}")

    def store(self, word: str, address: str, words: int | str = 0, llvm_type: str = "i64") -> None:
        self.lines.append(
            f"store {llvm_type} {word}, ptr {self.pointer(address, words)}{_aligned(llvm_type)}"
        )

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
        self.forbid(self.let(f"extractvalue {both} {pair}, 1"), LONG_INT)
        return Scalar(kind, self.let(f"extractvalue {both} {pair}, 0"))

    def finished(self) -> list[Line]:
        ending = self.ending
        if self.cases is not None:
            labels = {case: block.label for case, block in zip(self.cases, self.successors, strict=True)}
            ending += f", label %{labels.pop(None, 'never')}"
            ending += f" [{' '.join(f'i64 {case}, label %{label}' for case, label in labels.items())}]"
        return [f"{self.label}:", *[line() if callable(line) else line for line in self.lines], ending]


def int_flag(value: Scalar) -> str:
    """An i1 that says whether a number is an int."""
    return value.is_int or ("false" if value.kind == "float" else "true")


def common_kind(first: str, second: str) -> str:
    return first if first == second else "wide" if {first, second} == {"int", "wide"} else "mixed"


def _aligned(llvm_type: str) -> str:
    return ", align 8" if llvm_type == WIDE else ""
