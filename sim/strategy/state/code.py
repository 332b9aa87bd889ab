"""A strategy's code: whose it is, what its bytecode refers to, and its part of a traceback."""

import dis
import functools
import os
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from sim.errors import StrategyError

#: The `strategies` package that sits beside `sim`.
BUILTINS_FOLDER = Path(__file__).resolve().parents[3] / "strategies"
_OUR_FOLDER = str(Path(__file__).parents[2]) + os.sep
_STANDARD_FOLDER = sysconfig.get_path("stdlib") + os.sep


def is_our_file(file: str) -> bool:
    """Whether the file is part of `sim`. The built-in strategies count as a user's."""
    return file.startswith(_OUR_FOLDER)


@functools.lru_cache(maxsize=256)
def is_builtin_file(file: str | Path) -> bool:
    """Whether the file is one of the built-in strategies."""
    return Path(file).resolve().is_relative_to(BUILTINS_FOLDER)


@functools.lru_cache(maxsize=4096)
def is_users_file(file: str) -> bool:
    """Whether the file is none of ours, of the standard library or of an installed package."""
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
    return not (is_installed or is_our_file(file) or file.startswith(_STANDARD_FOLDER))


def is_users_module(name: str | None) -> bool:
    """Whether the module of this name is the user's. One without a file is, unless Python has it built in."""
    name = name or ""
    if name.partition(".")[0] == "sim":
        return name.startswith("sim.loading.shipped")
    file = getattr(sys.modules.get(name), "__file__", None)
    return is_users_file(file) if file else name.partition(".")[0] not in sys.stdlib_module_names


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


def own_traceback(error: StrategyError) -> str:
    """The traceback of the exception that a strategy raised, without our frames. Empty if it raised none."""
    cause = error.__cause__
    frames = [] if cause is None else traceback.extract_tb(cause.__traceback__)
    own = [frame for frame in frames if not is_our_file(frame.filename)]
    if not own:
        return ""
    lines = ["Traceback (most recent call last):\n", *traceback.format_list(own)]
    return "".join([*lines, *traceback.format_exception_only(cause)]).rstrip()
