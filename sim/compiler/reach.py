"""All that some methods may touch when they are interpreted, judged by the names in their code."""

from __future__ import annotations

import collections
import contextlib
import dis
import enum
import functools
import itertools
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any

from sim.compiler.bytecode import routine_of
from sim.compiler.destructuring import SCALARS, is_plain_class, own_attributes
from sim.compiler.opcodes import Step
from sim.compiler.registry import is_foreign
from sim.strategy.base import Strategy
from sim.strategy.code import functions_in, nested_code
from sim.strategy.parameters import attributes

_READING_METHODS = frozenset({"get", "items", "keys", "values", "index", "count", "copy", "shape"})
_REFLECTION = frozenset(
    {"vars", "setattr", "delattr", "__dict__", "globals", "eval", "exec", "__setattr__", "asdict", "astuple"}
)
_TAKING_NAMES = frozenset({"getattr", "hasattr", "attrgetter", "methodcaller"})
# The special methods of a strategy that its own code can run without naming them.
_PROTOCOLS = frozenset(
    f"__{name}__" for name in ("call", "getitem", "setitem", "contains", "iter", "getattr", "enter", "exit")
)
_LOADS = ("load", "load_cell", "constant", "global")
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
        self._computes_names = False
        self._seen: dict[int, Any] = {}
        self._modules: set[str] = set()
        self._packages = {_package_of(owner) for owner in type(strategy).__mro__}
        self._pending: list[Any] = [type(strategy)]
        while self._pending:
            while self._pending:
                self._visit(self._pending.pop())
            for holder, members in list(self._holders.values()):
                is_helper = isinstance(holder, type) and holder not in type(strategy).__mro__
                is_open = self.is_reflective and not isinstance(holder, types.ModuleType)
                for name, value in members.items():
                    if name.startswith("__"):
                        is_implied = (is_helper or name in _PROTOCOLS) and bool(functions_in(value))
                    else:
                        is_implied = is_open
                    if is_implied or name in self.names:
                        self._found(name, value)

    @property
    def is_reflective(self) -> bool:
        """Whether the code can get at names that it does not spell."""
        return self._computes_names or not _REFLECTION.isdisjoint(self.names)

    def summary(self) -> tuple[Any, ...]:
        return self.names, self.handled, self.assigned_attributes, self.assigned_globals, self.is_reflective

    def _is_others(self, definition: Any) -> bool:
        """Whether a function or class is of an installed package that the strategy is no part of."""
        package = _package_of(definition)
        if package == "sim":  # Its own strategies, such as hybrids, hold others.
            if isinstance(definition, type) and issubclass(definition, Strategy):
                self._modules.add(definition.__module__)
            return getattr(definition, "__module__", "") not in self._modules - {Strategy.__module__}
        if is_foreign(definition):
            return True
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        return package not in self._packages and ("site-packages" in file or "dist-packages" in file)

    def _found(self, name: str, value: Any) -> None:
        if (name, id(value)) not in self.values:
            self.values[name, id(value)] = value
            self._pending.append(value)

    def _visit(self, value: Any) -> None:
        if type(value) in SCALARS or id(value) in self._seen:
            return
        self._seen[id(value)] = value
        for function in functions_in(value):
            self._read(function)
        if isinstance(value, types.ModuleType):
            if not self._is_others(value):
                self._holders[id(value)] = value, dict(vars(value))
        elif isinstance(value, type):
            for owner in value.__mro__:
                if not self._is_others(owner):
                    self._holders[id(owner)] = owner, dict(vars(owner))
        elif is_plain_class(type(value)) and not self._is_others(type(value)):
            self._holders.setdefault(id(value), (value, own_attributes(value)))
            self._visit(type(value))
        else:
            self._pending += [item for item in _contents(value) if not _is_inert(item)]

    def _read(self, function: types.FunctionType) -> None:
        if self._is_others(function):
            return
        outer = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        modules = _local_modules(function, outer)
        for code in nested_code(function.__code__):
            self.names.update(code.co_names)
            if not _TAKING_NAMES.isdisjoint(code.co_names):
                texts = {part for text in code.co_consts if isinstance(text, str) for part in text.split(".")}
                self.names |= texts
                self.handled |= texts
            for instruction in dis.get_instructions(code):
                self._note(instruction, outer)
            routine = routine_of(code)
            steps = routine.steps
            for index, (step, name) in enumerate(steps):
                if step == "global":
                    self._follow(name, function.__globals__.get(name), steps[index + 1 :])
                elif step == "import" and steps[index + 1][0] == "copy":  # from name import ...
                    self._follow(name, sys.modules.get(name), steps[index + 2 :])
                elif step in ("load", "load_cell") and routine.names[name] in modules:
                    self._follow("", modules[routine.names[name]], steps[index + 1 :])
                if step in ("global", "attribute") and name in _TAKING_NAMES:
                    self._computes_names |= not _spells_the_name(name, steps[index + 1 :])
                if step in ("global", "attribute") and not _only_reads(steps[index + 1 : index + 12]):
                    self.handled.add(name)
        for name, cell in outer.items():
            self.handled.add(name)
            with contextlib.suppress(ValueError):
                if name not in modules:
                    self._found(name, cell.cell_contents)
        for default in (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
            self.handled.add("")
            self._found("", default)

    def _follow(self, name: str, value: Any, after: list[Step]) -> None:
        """Note what a name stands for. For `np.random.rand`, that is the function and not the modules."""
        for step, attribute in after:
            if step != "attribute" or not isinstance(value, types.ModuleType):
                break
            name, value = attribute, getattr(value, attribute, None)
        self._found(name, value)

    def _note(self, instruction: dis.Instruction, outer: dict[str, Any]) -> None:
        operation, name = instruction.opname, instruction.argval
        if operation in ("STORE_ATTR", "DELETE_ATTR"):
            self.assigned_attributes.add(name)
        elif operation in ("STORE_GLOBAL", "DELETE_GLOBAL") or (operation == "STORE_DEREF" and name in outer):
            self.assigned_globals.add(name)


def _local_modules(function: types.FunctionType, outer: dict[str, Any]) -> dict[str, Any]:
    """The variables that stand for modules: those that the function imports, and those around it."""
    found = {}
    for name, cell in outer.items():
        with contextlib.suppress(ValueError):
            found[name] = cell.cell_contents
    routine = routine_of(function.__code__)
    for (step, name), (following, variable) in itertools.pairwise(routine.steps):
        if step == "import" and following in ("store", "store_cell"):
            found[routine.names[variable]] = sys.modules.get(name.partition(".")[0])
    return {name: value for name, value in found.items() if isinstance(value, types.ModuleType)}


def _package_of(definition: Any) -> str:
    name = definition.__name__ if isinstance(definition, types.ModuleType) else definition.__module__
    return (name or "").partition(".")[0]


def _spells_the_name(function: str, after: list[Step]) -> bool:
    """Whether the steps that follow the load of `getattr` or its like call it with a constant name."""
    arguments = []
    for name, argument in after:
        if name in _LOADS:
            arguments.append(name == "constant" and isinstance(argument, str))
        elif name not in ("null", "attribute"):
            names = arguments[1:2] if function.endswith("attr") else arguments
            return name == "call" and argument[0] == len(arguments) and all(names)
    return False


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
        if name in _LOADS:
            depth += 1
        elif name == "binary" and depth > 1:
            depth -= 1
        elif name != "attribute" or depth == 0:
            break
    return False


def _is_inert(value: Any) -> bool:
    """Whether this is a scalar or a tuple of them, as the entries of a large table are."""
    return type(value) in SCALARS or (type(value) is tuple and SCALARS.keys() >= set(map(type, value)))


def _contents(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, types.MethodType):
        return value.__func__, value.__self__
    if isinstance(value, types.BuiltinMethodType) and isinstance(value.__self__, (dict, *_CONTAINERS)):
        return (value.__self__,)
    if isinstance(value, functools.partial):
        return value.func, *value.args, *value.keywords.values()
    return value if isinstance(value, _CONTAINERS) else ()


def mutables_in(value: Any, stop: Any, through_objects: bool = True) -> Iterator[Any]:
    """The objects that can be changed by whoever holds `value`, not counting those behind `stop`."""
    seen, pending = {id(stop)}, [value]
    while pending:
        value = pending.pop()
        if _is_inert(value) or id(value) in seen:
            continue
        if type(value).__module__.startswith("sim.") and not isinstance(value, Strategy):
            continue
        seen.add(id(value))
        is_plain = is_plain_class(type(value)) and not isinstance(value, enum.Enum)
        if is_plain and not through_objects:
            continue
        if is_plain or type(value).__hash__ is None:
            yield value
        pending += own_attributes(value).values() if is_plain else _contents(value)
