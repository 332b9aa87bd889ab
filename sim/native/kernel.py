"""How a kernel is written.

A kernel's parameters are annotated `int`, `bool` or `Words`, and all its arithmetic is on signed 64-bit
integers, which wrap round. It may assign, use `if`, `while` and `for` over a `range`, and call other kernels
(itself included), the `primitives`, and `min`, `max` and `abs`. Whatever names only globals is a constant.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from types import ModuleType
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
    #: The kernel of the engine that this is one game's own version of.
    shared: Callable[..., Any] | None = None
    #: By the value of `game[SELECTOR]`, the name of the kernel that runs in place of this one.
    overrides: dict[int, str] = field(default_factory=dict)


KERNELS: dict[str, Kernel] = {}
#: The word of `game` that picks among a kernel's overrides.
SELECTOR = 0
#: The number of words in the field of `game` at each offset. `game[FIELD + n]` must stay within its field.
FIELDS: dict[int, int] = {}


@dataclass(frozen=True)
class _Marker:
    exported: bool
    inlined: bool
    vectorised: bool = False
    shared: Callable[..., Any] | None = None

    def __call__(self, function: F) -> F:
        kernel = Kernel(function, **vars(self))
        if KERNELS.setdefault(function.__name__, kernel) is not kernel:
            raise NameError(f"Two kernels are named {function.__name__}.")
        return function

    def instead_of(self, shared: Callable[..., Any]) -> _Marker:
        """Marks a game's own version of a kernel of the engine."""
        return replace(self, shared=shared)


def overrides_in(*modules: ModuleType) -> dict[Callable[..., Any], Callable[..., Any]]:
    """For each kernel of the engine that these modules do otherwise, their own."""
    own = (one for one in KERNELS.values() if inspect.getmodule(one.function) in modules)
    return {one.shared: one.function for one in own if one.shared}


#: Copied into each caller.
kernel = _Marker(exported=False, inlined=True)
#: Called, not copied: for what is large, rare or recursive.
routine = _Marker(exported=False, inlined=False)
#: A long loop that is worth vector instructions.
vector_routine = _Marker(exported=False, inlined=False, vectorised=True)
#: The first two, also callable from Python and from compiled strategies as ``K.name``.
exported_kernel = _Marker(exported=True, inlined=True)
exported_routine = _Marker(exported=True, inlined=False)
