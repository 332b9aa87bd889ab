"""Loops over bare words. They are written and lowered as the engine's kernels are, so they cost no steps.

To the prelude each is a primitive on ints. A first parameter named `seat` is supplied: the seat's memory.
A result of FAILED deoptimises.
"""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Callable
from typing import Any

from sim.compiler.machine import Machine
from sim.compiler.registry import Primitive
from sim.compiler.values import Scalar, Value, integer
from sim.native.kernel import Kernel
from sim.native.lowering import Lowering, Pointer, parameters

FAILED = 2**63 - 1


class _Lowering(Lowering):
    """These kernels call each other, and none of the engine's."""

    def __init__(self, kernel: Kernel) -> None:
        self.callees: list[_Native] = []
        super().__init__(kernel, lambda name, *_: name, {})

    def _call(self, node: ast.Call, values: list[Any]) -> Any:
        callee = self._kernel.function.__globals__.get(ast.unparse(node.func))
        if not isinstance(callee, _Native):
            return super()._call(node, values)
        self.callees.append(callee)
        typed = [f"ptr {each.address}" if isinstance(each, Pointer) else f"i64 {each}" for each in values]
        return self._let(f"%_ = call i64 @{callee.__name__}({', '.join(typed)})")


class _Native(Primitive):
    def __init__(self, function: Callable[..., int], why: str | None, is_inlined: bool) -> None:
        super().__init__(self._emit)
        self.__name__ = function.__name__
        self._kernel, self._why = Kernel(function, False, is_inlined, False), why

    @functools.cached_property
    def definitions(self) -> dict[str, None]:
        """Its own, and those of all that it calls."""
        lowering = _Lowering(self._kernel)
        typed = ", ".join(f"{kind} %{name}" for name, kind in parameters(self._kernel).items())
        body = re.sub(r", !(tbaa|llvm\.loop) \S+", "", lowering.body)
        manner = "alwaysinline" if self._kernel.inlined else "noinline optsize"
        own = f"define internal i64 @{self.__name__}({typed}) {manner} nounwind {{\n{body}\n}}"
        return {own: None} | {text: None for callee in lowering.callees for text in callee.definitions}

    def _emit(self, m: Machine, *args: Scalar) -> Value:
        m.declarations |= self.definitions
        words = [arg.ir if arg.kind == "str" else m.block.as_int(arg) for arg in args]
        kinds = parameters(self._kernel)
        if "seat" in kinds:
            m.allocating.add(m.origin.method)
            words.insert(0, "%self")
        pairs = zip(kinds.values(), words, strict=True)
        typed = [f"{kind} {m.block.pointer(word) if kind == 'ptr' else word}" for kind, word in pairs]
        result = m.block.let(f"call i64 @{self.__name__}({', '.join(typed)})")
        m.block.require(m.block.let(f"icmp ne i64 {result}, {FAILED}"), self._why)
        return integer(result)


def native(why: str | None = None, is_inlined: bool = False) -> Callable[[Callable[..., int]], Any]:
    """Marks a kernel. `why` is the reason that it fails, if it can."""
    return lambda function: _Native(function, why, is_inlined)
