"""What a strategy's functions refer to, read from their bytecode."""

from __future__ import annotations

import dis
import functools
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any


def functions_in(member: Any) -> list[FunctionType]:
    """The plain functions behind a method, a property or a decorated function."""
    if isinstance(member, FunctionType):
        return [member, *functions_in(vars(member).get("__wrapped__"))]
    if isinstance(member, staticmethod | classmethod):
        return functions_in(member.__func__)
    if isinstance(member, property):
        return functions_in(member.fget) + functions_in(member.fset)
    if isinstance(member, functools.cached_property | functools.partialmethod):
        return functions_in(member.func)
    if callable(member) and "__wrapped__" in getattr(member, "__dict__", ()):
        return functions_in(member.__wrapped__)
    return []


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """`code` and that of the lambdas, comprehensions and functions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def names_in(function: FunctionType, *operations: str) -> frozenset[str]:
    """The global and attribute names that `function` uses: all, or those used by the given operations."""
    return _names_in(function.__code__, operations)


@functools.lru_cache(maxsize=1024)
def _names_in(outer: CodeType, operations: tuple[str, ...]) -> frozenset[str]:
    codes = nested_code(outer)
    if not operations:
        return frozenset(name for code in codes for name in code.co_names)
    steps = (step for code in codes for step in dis.get_instructions(code))
    return frozenset(step.argval for step in steps if step.opname in operations)
