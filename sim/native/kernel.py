"""How a kernel is written.

A kernel's parameters are annotated `int`, `bool` or `Words`, and all its arithmetic is on signed 64-bit
integers, which wrap round. It may assign, use `if`, `while` and `for` over a `range`, and call other kernels
(itself included), the primitives here, and `min`, `max` and `abs`. Whatever names only globals is a constant.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


class Words(Protocol):
    """A pointer to 64-bit integers."""

    def __getitem__(self, index: int) -> int: ...
    def __setitem__(self, index: int, value: int) -> None: ...


@dataclass(frozen=True, eq=False)
class Kernel:
    function: Callable[..., Any]
    exported: bool
    inlined: bool
    vectorised: bool
    #: By the value of `game[SELECTOR]`, the name of the kernel that runs in place of this one.
    overrides: dict[int, str] = field(default_factory=dict)


KERNELS: dict[str, Kernel] = {}
#: The word of `game` that picks among a kernel's overrides.
SELECTOR = 0
#: The number of words in the field of `game` at each offset. `game[FIELD + n]` must stay within its field.
FIELDS: dict[int, int] = {}


def _marker(exported: bool, inlined: bool, vectorised: bool = False) -> Callable[[F], F]:
    def mark(function: F) -> F:
        kernel = Kernel(function, exported, inlined, vectorised)
        if KERNELS.setdefault(function.__name__, kernel) is not kernel:
            raise NameError(f"Two kernels are named {function.__name__}.")
        return function

    return mark


#: Copied into each caller.
kernel = _marker(exported=False, inlined=True)
#: Called, not copied: for what is large, rare or recursive.
routine = _marker(exported=False, inlined=False)
#: A long loop that is worth vector instructions.
vector_routine = _marker(exported=False, inlined=False, vectorised=True)
#: The first two, also callable from Python and from compiled strategies as ``K.name``.
exported_kernel = _marker(exported=True, inlined=True)
exported_routine = _marker(exported=True, inlined=False)


def _primitive(name: str) -> Callable[..., Any]:
    def primitive(*arguments: object) -> Any:
        raise TypeError(f"{name} exists only in compiled kernels.")

    primitive.__name__ = name
    return primitive


# Each of these is a machine instruction or two, given in `sim.native.primitives`.
count: Callable[[int], int] = _primitive("count")  # of the bits set
first_bit: Callable[[int], int] = _primitive("first_bit")  # the place of the lowest; undefined for 0
last_bit: Callable[[int], int] = _primitive("last_bit")
rotate: Callable[[int, int], int] = _primitive("rotate")  # to the left
shift_down: Callable[[int, int], int] = _primitive("shift_down")  # unsigned
high_product: Callable[[int, int], int] = _primitive("high_product")  # the top 64 bits, unsigned
wrapping_add: Callable[[int, int], int] = _primitive("wrapping_add")
wrapping_product: Callable[[int, int], int] = _primitive("wrapping_product")
choose: Callable[[object, int, int], int] = _primitive("choose")  # a conditional without a branch
rarely: Callable[[object], bool] = _primitive("rarely")  # a condition that is false in the usual game
address: Callable[[Words], int] = _primitive("address")
# Pointers to an address. One to numbers of 16 or 32 bits must not point into a game, or to words.
int8s: Callable[[int], Words] = _primitive("int8s")
int16s: Callable[[int], Words] = _primitive("int16s")
int32s: Callable[[int], Words] = _primitive("int32s")
int64s: Callable[[int], Words] = _primitive("int64s")
byte_field: Callable[[Words, int], Words] = _primitive("byte_field")  # the bytes from this word on
call: Callable[[int, Words, int], int] = _primitive("call")  # a strategy's function: (view, self) -> reply
