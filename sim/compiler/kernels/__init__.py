"""Loops over bare words. They are written and lowered as the engine's kernels are, so they cost no steps.

To the prelude each is a primitive on ints. A first parameter named `seat` is supplied: the seat's memory.
A result of FAILED deoptimises.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from sim.compiler.machine import Machine
from sim.compiler.registry import primitive
from sim.compiler.values import Scalar, Value, integer
from sim.native.kernel import Kernel
from sim.native.lowering import Lowering, parameters, signature

FAILED = 2**63 - 1
_KERNELS: dict[str, Kernel] = {}


@functools.cache
def _definitions(name: str) -> dict[str, str]:
    """The LLVM function of a kernel and of all that it calls, by name. None of them is the engine's."""
    kernel, found = _KERNELS[name], {}

    def symbol(callee: str, *_: Any) -> str:
        found.update(_definitions(callee))
        return callee

    body = Lowering(kernel, symbol, {}, kernels=_KERNELS).body
    manner = "alwaysinline" if kernel.inlined else "noinline optsize"
    return {name: f"define internal {signature(name, kernel)} {manner} nounwind {{\n{body}\n}}"} | found


def _call(name: str, why: str | None, m: Machine, *args: Scalar) -> Value:
    m.declarations |= _definitions(name)
    words = [arg.ir if arg.kind == "str" else m.block.as_int(arg) for arg in args]
    kinds = parameters(_KERNELS[name])
    if "seat" in kinds:
        m.allocating.add(m.origin.method)
        words.insert(0, "%self")
    pairs = zip(kinds.values(), words, strict=True)
    typed = [f"{kind} {m.block.pointer(word) if kind == 'ptr' else word}" for kind, word in pairs]
    result = m.block.let(f"call i64 @{name}({', '.join(typed)})")
    m.block.require(m.block.let(f"icmp ne i64 {result}, {FAILED}"), why)
    return integer(result)


def native(why: str | None = None, is_inlined: bool = False) -> Callable[[Callable[..., int]], Any]:
    """Marks a kernel. `why` is the reason that it fails, if it can."""

    def mark(function: Callable[..., int]) -> Any:
        _KERNELS[function.__name__] = Kernel(function, False, is_inlined, False)
        marked = primitive(functools.partial(_call, function.__name__, why))
        marked.__name__ = function.__name__
        return marked

    return mark
