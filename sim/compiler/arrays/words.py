"""Numbers that are known only at run time, and the tests and loops on them."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import Any

import numpy as np

from sim.compiler import blocks
from sim.compiler.machine import Machine
from sim.compiler.primitives.objects import choose
from sim.compiler.refusals import Raises
from sim.compiler.values import Scalar, integer, literal

#: The machine, and the answers on this path to the tests of Words that the running function makes.
STAGE: ContextVar[tuple[Machine, Iterator[bool]]] = ContextVar("stage")
#: A Python number, or a Word.
Number = Any

_NEUTRAL = {"add": 0, "mul": 1, "and": True, "or": False}
_ABSORBING = {"mul": 0, "and": False, "or": True}
_COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")


class Undecided(Exception):
    """Python's `if` met a Word. The path forks, and the function runs again with each answer."""


class Word:
    """A scalar whose operators emit code. Sums and products of ints wrap. A NumPy number has a `dtype`."""

    def __init__(self, scalar: Scalar, dtype: np.dtype[Any] | None = None) -> None:
        self.scalar, self.dtype = scalar, dtype

    def __bool__(self) -> bool:
        flag = blocks.truth(block(), self.scalar)
        answer = next(STAGE.get()[1], None) if flag.known is None else flag.known
        if answer is None:
            raise Undecided(flag)
        return answer


def machine() -> Machine:
    return STAGE.get()[0]


def block() -> blocks.Block:
    return machine().block


def number_of(scalar: Scalar) -> Number:
    return Word(scalar) if scalar.known is None else scalar.known


def scalar_of(number: Number) -> Scalar:
    return number.scalar if isinstance(number, Word) else literal(number)


def let(expression: str, kind: str = "int") -> Number:
    return Word(Scalar(kind, block().let(expression)))


def int_ir(number: Number) -> str:
    return block().as_int(scalar_of(number))


def _combined(name: str, left: Number, right: Number) -> Number:
    if not isinstance(left, Word | int | float) or not isinstance(right, Word | int | float):
        return NotImplemented
    first, second = scalar_of(left), scalar_of(right)
    are_ints = {first.kind, second.kind} <= {"int", "bool"}
    if name in _COMPARISONS:
        if are_ints and first.is_same(second):
            return name in ("eq", "le", "ge")
        return number_of(blocks.compare(block(), name, first, second))
    for this, other in ((first, right), (second, left)) if are_ints and name in _NEUTRAL else ():
        if this.known is not None and this.known in (_NEUTRAL[name], _ABSORBING.get(name)):
            return other if this.known == _NEUTRAL[name] else this.known
    if are_ints and name in ("add", "sub", "mul"):
        return let(f"{name} i64 {int_ir(left)}, {int_ir(right)}")
    result = blocks.binary(block(), name, first, second)
    assert result is not None
    return number_of(result)


def _add_operator(name: str) -> None:
    setattr(Word, f"__{name}__", lambda self, other: _combined(name, self, other))
    setattr(Word, f"__r{name}__", lambda self, other: _combined(name, other, self))


for _name in (*_COMPARISONS, "add", "sub", "mul", "truediv", "floordiv", "mod", "and", "or"):
    _add_operator(_name)


def all_of(flags: Iterable[Number]) -> Number:
    return functools.reduce(operator.and_, flags, True)


def any_of(flags: Iterable[Number]) -> Number:
    return functools.reduce(operator.or_, flags, False)


def select(flag: Number, yes: Number, no: Number) -> Number:
    first, second = scalar_of(yes), scalar_of(no)
    return yes if first.is_same(second) else number_of(choose.emit(machine(), scalar_of(flag), first, second))


def clipped(number: Number, low: Number, high: Number) -> Number:
    return select(number < low, low, select(number > high, high, number))


def require(flag: Number, why: str | None = None) -> None:
    """Give the game to the interpreter unless this holds. Without a `why`, NumPy would raise."""
    if flag is False:
        raise Raises(why)
    block().require(scalar_of(flag).ir, why)


def label(name: str, ending: str | None = None) -> None:
    """End the code so far, by default with a jump to the label, and go on there."""
    block().lines += [ending or f"br label %{name}", f"{name}:"]
    block().last_label = name


def when(flag: Number) -> Iterator[None]:
    """The body of a `for` over this runs only if the flag is set."""
    if not isinstance(flag, Word):
        yield from [None] * flag
        return
    name = block().name()[1:]
    label(f"{name}.then", f"br i1 {flag.scalar.ir}, label %{name}.then, label %{name}.done")
    yield
    label(f"{name}.done")


def each(count: Number) -> Iterator[Number]:
    """A `range` at run time: the body of a `for` over it is emitted once, and must not test a Word."""
    if isinstance(count, int) and count == 1:
        yield 0
        return
    end, index, before = int_ir(count), block().name(), block().last_label
    label(f"{index[1:]}.test")
    block().lines.append(f"{index} = phi i64 [0, %{before}], [{index}.next, {index}.step]")
    goes_on = block().let(f"icmp slt i64 {index}, {end}")
    label(f"{index[1:]}.body", f"br i1 {goes_on}, label {index}.body, label {index}.done")
    yield Word(integer(index))
    label(f"{index[1:]}.step")
    block().lines.append(f"{index}.next = add nsw i64 {index}, 1")
    label(f"{index[1:]}.done", f"br label {index}.test")


def each_index(shape: tuple[Number, ...]) -> Iterator[tuple[Number, ...]]:
    """Nested loops, with the last axis innermost."""
    if not shape:
        yield ()
        return
    for first in each(shape[0]):
        for rest in each_index(shape[1:]):
            yield first, *rest
