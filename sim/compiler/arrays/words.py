"""Numbers that are known only at run time, and the tests and loops on them."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import Any

from sim.compiler import blocks
from sim.compiler.machine import Machine
from sim.compiler.primitives.objects import choose
from sim.compiler.refusals import Raises
from sim.compiler.values import Scalar, integer, literal

#: The machine, and the answers on this path to the tests of Words that the running function makes.
STAGE: ContextVar[tuple[Machine, Iterator[bool]]] = ContextVar("stage")
#: A Python number, or a Word.
Number = Any
COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")

_NEUTRAL = {"add": 0, "mul": 1, "and": True, "or": False}
_ABSORBING = {"mul": 0, "and": False, "or": True}


class Undecided(Exception):
    """Python's `if` met a Word. The path forks, and the function runs again with each answer."""


class Word:
    """A scalar whose operators emit code. Sums and products of ints wrap. A NumPy number has a `dtype`."""

    def __init__(self, scalar: Scalar, dtype: Any = None) -> None:
        self.scalar, self.dtype = scalar, dtype

    def __bool__(self) -> bool:
        flag = blocks.truth(machine().block, self.scalar)
        answer = next(STAGE.get()[1], None) if flag.known is None else flag.known
        if answer is None:
            raise Undecided(flag)
        return answer


def machine() -> Machine:
    return STAGE.get()[0]


def number_of(scalar: Scalar) -> Number:
    return Word(scalar) if scalar.known is None else scalar.known


def scalar_of(number: Number) -> Scalar:
    return number.scalar if isinstance(number, Word) else literal(number)


def let(expression: str, kind: str = "int") -> Number:
    return Word(Scalar(kind, machine().block.let(expression)))


def emit(line: str) -> None:
    machine().block.lines.append(line)


def int_ir(number: Number) -> str:
    return machine().block.as_int(scalar_of(number))


def combined(name: str, left: Number, right: Number, wraps: bool = True) -> Number:
    """The result of an operator, or None if that takes more than a few instructions."""
    first, second = scalar_of(left), scalar_of(right)
    are_ints = wraps and {first.kind, second.kind} <= {"int", "bool"}
    if name in COMPARISONS and are_ints and first.is_same(second):
        return name in ("eq", "le", "ge")
    for this, other in ((first, right), (second, left)) if are_ints and name in _NEUTRAL else ():
        if this.known is not None and this.known in (_NEUTRAL[name], _ABSORBING.get(name)):
            return other if this.known == _NEUTRAL[name] else this.known
    if are_ints and name in ("add", "sub", "mul"):
        return let(f"{name} i64 {int_ir(left)}, {int_ir(right)}")
    result = (blocks.compare if name in COMPARISONS else blocks.binary)(machine().block, name, first, second)
    return result and number_of(result)


for _name in (*COMPARISONS, "add", "sub", "mul", "floordiv", "mod", "and", "or"):
    setattr(Word, f"__{_name}__", lambda self, other, name=_name: combined(name, self, other))
    setattr(Word, f"__r{_name}__", lambda self, other, name=_name: combined(name, other, self))


def all_of(flags: Iterable[Number]) -> Number:
    return functools.reduce(operator.and_, flags, True)


def any_of(flags: Iterable[Number]) -> Number:
    return functools.reduce(operator.or_, flags, False)


def are_equal(first: tuple[Number, ...], second: tuple[Number, ...]) -> Number:
    return len(first) == len(second) and all_of(map(operator.eq, first, second))


def select(flag: Number, yes: Number, no: Number) -> Number:
    first, second = scalar_of(yes), scalar_of(no)
    return yes if first.is_same(second) else number_of(choose.emit(machine(), scalar_of(flag), first, second))


def at_least(low: Number, number: Number) -> Number:
    return select(number < low, low, number)


def require(flag: Number, why: str | None = None) -> None:
    """Give the game to the interpreter unless this holds. Without a `why`, NumPy would raise."""
    if flag is False:
        raise Raises(why)
    machine().block.require(scalar_of(flag).ir, why)


def _label(name: str, ending: str | None = None) -> None:
    """End the code so far, by default with a jump to the label, and go on there."""
    machine().block.lines += [ending or f"br label {name}", f"{name[1:]}:"]
    machine().block.last_label = name[1:]


def when(flag: Number) -> Iterator[None]:
    """The body of a `for` over this runs only if the flag is set."""
    if isinstance(flag, Word):
        name = machine().block.name()
        _label(f"{name}.then", f"br i1 {flag.scalar.ir}, label {name}.then, label {name}.done")
        yield
        _label(f"{name}.done")
    elif flag:
        yield


def each(count: Number) -> Iterator[Number]:
    """A `range` at run time. The body of a `for` over it is emitted once, and has no `if` on a Word."""
    block = machine().block
    end, index, before = int_ir(count), block.name(), block.last_label
    _label(f"{index}.test")
    emit(f"{index} = phi i64 [0, %{before}], [{index}.next, {index}.step]")
    goes_on = block.let(f"icmp slt i64 {index}, {end}")
    _label(f"{index}.body", f"br i1 {goes_on}, label {index}.body, label {index}.done")
    yield Word(integer(index))
    _label(f"{index}.step")
    emit(f"{index}.next = add nsw i64 {index}, 1")
    _label(f"{index}.done", f"br label {index}.test")


def each_index(shape: tuple[Number, ...], outer: tuple[Number, ...] = ()) -> Iterator[tuple[Number, ...]]:
    """Nested loops, with the last axis innermost."""
    if not shape:
        yield outer
    for place in each(shape[0]) if shape else ():
        yield from each_index(shape[1:], (*outer, place))
