"""All that some methods may touch when they are interpreted, judged by the names in their code."""

from __future__ import annotations

import collections
import contextlib
import dis
import enum
import functools
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any

from sim.compiler.anatomy import SCALARS, is_plain_class, own_attributes
from sim.compiler.opcodes import Step
from sim.compiler.registry import is_foreign
from sim.compiler.routines import routine_of
from sim.strategy.code import functions_in, nested_code
from sim.strategy.parameters import attributes

_READING_METHODS = frozenset({"get", "items", "keys", "values", "index", "count", "copy", "shape"})
_REFLECTION = frozenset({"vars", "setattr", "delattr", "__dict__", "globals", "eval", "exec", "__setattr__"})
_CONTAINERS = (list, tuple, set, frozenset, collections.deque)


class Reach:
    def __init__(self, strategy: Any, methods: Iterable[str]) -> None:
        self.names = set(methods)
        self.handled: set[str] = set()  # names whose value is not just indexed, searched or looped over
        self.assigned_attributes: set[str] = set()
        self.assigned_globals: set[str] = set()
        self.values: dict[tuple[str, int], Any] = {}  # what the names stand for, by name and id
        self._holders: dict[int, tuple[Any, dict[str, Any]]] = {
            id(strategy): (strategy, attributes(strategy))
        }
        self._seen: dict[int, Any] = {}
        self._packages = {_package_of(owner) for owner in type(strategy).__mro__}
        self._visit(type(strategy))
        count = -1
        while count != len(self.values):
            count = len(self.values)
            for holder, members in list(self._holders.values()):
                is_helper = isinstance(holder, type) and holder not in type(strategy).__mro__
                for name, value in members.items():
                    if name in self.names or (is_helper and name.startswith("__") and functions_in(value)):
                        self._found(name, value)

    @property
    def is_reflective(self) -> bool:
        """Whether the code can get at names that it does not spell."""
        return not _REFLECTION.isdisjoint(self.names)

    def _is_others(self, definition: Any) -> bool:
        """Whether a function or class is of an installed package that the strategy is no part of."""
        package = _package_of(definition)
        if is_foreign(definition) or package == "sim":
            return True
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        return package not in self._packages and ("site-packages" in file or "dist-packages" in file)

    def _found(self, name: str, value: Any) -> None:
        self.values[name, id(value)] = value
        self._visit(value)

    def _visit(self, value: Any) -> None:
        if type(value) in SCALARS or id(value) in self._seen:
            return
        self._seen[id(value)] = value
        for function in functions_in(value):
            self._read(function)
        if isinstance(value, types.ModuleType):
            self._holders[id(value)] = value, dict(vars(value)) | _lazy_members(value)
        elif isinstance(value, type):
            for owner in value.__mro__:
                if not self._is_others(owner):
                    self._holders[id(owner)] = owner, dict(vars(owner))
        elif is_plain_class(type(value)) and not self._is_others(type(value)):
            self._holders.setdefault(id(value), (value, own_attributes(value)))
            self._visit(type(value))
        else:
            for item in _contents(value):
                self._visit(item)

    def _read(self, function: types.FunctionType) -> None:
        if self._is_others(function):
            return
        outer = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        for code in nested_code(function.__code__):
            self.names.update(code.co_names)
            if "getattr" in code.co_names:
                texts = {constant for constant in code.co_consts if isinstance(constant, str)}
                self.names |= texts
                self.handled |= texts
            for instruction in dis.get_instructions(code):
                self._note(instruction, function, outer)
            steps = routine_of(code).steps
            for index, (step, name) in enumerate(steps):
                if step in ("global", "attribute") and not _only_reads(steps[index + 1 : index + 12]):
                    self.handled.add(name)
        for name, cell in outer.items():
            self.handled.add(name)
            with contextlib.suppress(ValueError):
                self._found(name, cell.cell_contents)
        for default in (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
            self.handled.add("")
            self._found("", default)

    def _note(
        self, instruction: dis.Instruction, function: types.FunctionType, outer: dict[str, Any]
    ) -> None:
        operation, name = instruction.opname, instruction.argval
        if operation in ("STORE_ATTR", "DELETE_ATTR"):
            self.assigned_attributes.add(name)
        elif operation in ("STORE_GLOBAL", "DELETE_GLOBAL") or (operation == "STORE_DEREF" and name in outer):
            self.assigned_globals.add(name)
        elif operation == "LOAD_GLOBAL" and name in function.__globals__:
            self._found(name, function.__globals__[name])
        elif operation == "IMPORT_NAME" and name in sys.modules:
            self._found(name, sys.modules[name])


def _package_of(definition: Any) -> str:
    return (definition.__module__ or "").partition(".")[0]


def _lazy_members(module: types.ModuleType) -> dict[str, Any]:
    """NumPy imports `random` on first use."""
    return {"random": module.random} if module.__name__ == "numpy" else {}


def _only_reads(after: list[Step]) -> bool:
    """Whether the steps that follow the load of a container just look inside it."""
    if after[0][0] in ("iterate", "contains") or (
        after[0][0] == "attribute" and after[0][1] in _READING_METHODS
    ):
        return True
    depth = 0
    for name, argument in after:
        if (name, argument) == ("method", ("__getitem__", 1)) and depth == 1:
            return True
        if name in ("load", "load_cell", "constant", "global"):
            depth += 1
        elif name == "binary" and depth > 1:
            depth -= 1
        elif name != "attribute" or depth == 0:
            break
    return False


def _contents(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, types.MethodType):
        return value.__func__, value.__self__
    if isinstance(value, functools.partial):
        return value.func, *value.args, *value.keywords.values()
    return value if isinstance(value, _CONTAINERS) else ()


def mutables_in(value: Any, stop: Any) -> Iterator[Any]:
    """The objects that can be changed by whoever holds `value`, not counting those behind `stop`."""
    seen, pending = {id(stop)}, [value]
    while pending:
        value = pending.pop()
        if type(value) in SCALARS or id(value) in seen or type(value).__module__.startswith("sim."):
            continue
        seen.add(id(value))
        is_plain = is_plain_class(type(value)) and not isinstance(value, enum.Enum)
        if is_plain or type(value).__hash__ is None:
            yield value
        pending += own_attributes(value).values() if is_plain else _contents(value)
