"""A hash of all that decides how a strategy plays, to tell whether a run may be resumed with it."""

import contextlib
import copyreg
import dis
import functools
import hashlib
import io
import logging
import pickle
import random
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

from sim.strategy.parameters import attributes, is_machinery, is_strategy_class
from sim.strategy.state.code import functions_in, is_users_module, names_in

_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range, type(...)})
_NOT_PLAY = ("__repr__", "__annotate_func__")


def fingerprint(value: Any) -> str:
    """A hash of any value. That of a strategy covers its code, helpers, globals and parameters.

    It is the same in every process, and ignores comments, docstrings and the file's place.
    The code of installed libraries is not read.
    """
    return _hash([_Hasher().of(value)])


def reached(value: Any) -> list[Any]:
    """All that goes into the fingerprint of a value, but for numbers and text: its data, code and globals."""
    hasher = _Hasher()
    hasher.of(value)
    return [each for each, _ in hasher.seen.values()]


class _Hasher:
    def __init__(self) -> None:
        # Each value is kept with its hash, so that its id is not used again.
        self.seen: dict[int, tuple[Any, str]] = {}
        # Packages that define a strategy are read even when they are installed.
        self._packages: set[str] = set()

    def of(self, value: Any) -> str:
        if type(value) in _ATOMS or (type(value) is tuple and _ATOMS.issuperset(map(type, value))):
            return repr(value)
        if id(value) not in self.seen:
            self.seen[id(value)] = value, "cycle"
            with contextlib.suppress(RecursionError):  # The far end of a very long chain goes unread.
                self.seen[id(value)] = value, _hash(self._parts(value))
        return self.seen[id(value)][1]

    def _parts(self, value: Any) -> Iterable[str]:
        kind = type(value)
        if kind in (tuple, list):
            return [kind.__name__, *self._each(value)]
        if kind in (dict, MappingProxyType):
            return ["dict", *self._each(value), *self._each(value.values())]
        if isinstance(value, set | frozenset):
            return ["set", *sorted(map(self.of, value))]
        if is_strategy_class(kind):
            return [self.of(kind), *self._named(attributes(value))]
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, MethodType):
            return [self.of(value.__func__), self.of(value.__self__)]
        if isinstance(value, ModuleType):
            return ["module", value.__name__ if self._is_library(value.__name__) else ""]
        if isinstance(value, pickle.PickleBuffer):
            return [hashlib.sha256(value.raw()).hexdigest()]
        if functions := functions_in(value):
            return [kind.__name__, *map(self.of, functions)]
        return self._object(value)

    def _each(self, values: Iterable[Any]) -> Iterable[str]:
        return [repr(list(values))] if _ATOMS.issuperset(map(type, values)) else map(self.of, values)

    def _named(self, values: dict[str, Any]) -> list[str]:
        return [f"{name}={self.of(values[name])}" for name in sorted(values)]

    def _class(self, cls: type) -> Iterator[str]:
        yield cls.__name__
        if is_strategy_class(cls):
            self._packages.add(cls.__module__.partition(".")[0])
        if not self._is_library(cls.__module__):
            yield from map(self.of, cls.__bases__)
            yield from self._named(
                {
                    name: member
                    for name, member in vars(cls).items()
                    if name not in _NOT_PLAY and (functions_in(member) or not is_machinery(name))
                }
            )

    def _function(self, function: FunctionType) -> Iterator[str]:
        if self._is_library(function.__globals__.get("__name__")):
            yield function.__qualname__
        else:
            yield _code_hash(function.__code__)
            yield self.of((function.__defaults__, function.__kwdefaults__))
            names, scope = names_in(function), function.__globals__
            read = names_in(function, "LOAD_GLOBAL", "LOAD_NAME")
            yield from self._reached({name: scope[name] for name in read if name in scope}, names, set())
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):
                yield from self._reached({"": cell.cell_contents}, names_in(function), set())

    def _reached(self, values: dict[str, Any], names: frozenset[str], modules: set[int]) -> Iterator[str]:
        """The values, and of a user's module among them the attributes that the code names."""
        yield from self._named({name: value for name, value in values.items() if not is_machinery(name)})
        for _, value in sorted(values.items()):
            is_own = isinstance(value, ModuleType) and not self._is_library(value.__name__)
            if is_own and id(value) not in modules:
                inner = {name: vars(value)[name] for name in names if name in vars(value)}
                yield from self._reached(inner, names, modules | {id(value)})

    def _object(self, value: Any) -> Iterator[str]:
        yield self.of(type(value))
        # These change by themselves, and say nothing about the strategy.
        if isinstance(value, io.IOBase | logging.Logger) or is_global_generator(value):
            return
        try:
            registered = copyreg.dispatch_table.get(type(value))
            recipe: Any = registered(value) if registered else value.__reduce_ex__(5)
        except Exception:
            return
        if isinstance(recipe, str):
            yield recipe
        else:
            yield from (self.of(list(part) if isinstance(part, Iterator) else part) for part in recipe[1:5])

    def _is_library(self, name: str | None) -> bool:
        package = (name or "").partition(".")[0]
        return not is_users_module(name) and (package == "sim" or package not in self._packages)


@functools.lru_cache(maxsize=1024)
def _code_hash(code: CodeType) -> str:
    """A hash of the instructions. Constants count where they are loaded, which leaves out the docstring."""
    parts = [repr((code.co_argcount, code.co_kwonlyargcount, code.co_exceptiontable))]
    for step in dis.get_instructions(code):
        if step.opcode in dis.hasconst:
            constant = code.co_consts[step.arg or 0]
            is_code = isinstance(constant, CodeType)
            parts.append(f"{step.opname} {_code_hash(constant) if is_code else fingerprint(constant)}")
        else:
            parts.append(f"{step.opname} {step.argval if step.opcode in dis.hasname else step.arg}")
    return _hash(parts)


def is_global_generator(value: Any) -> bool:
    """Whether `value` is the generator behind the functions of `random` or `numpy.random`."""
    numpy_random = sys.modules.get("numpy.random")
    functions = [random.seed, numpy_random.rand] if numpy_random else [random.seed]
    return any(value is getattr(function, "__self__", None) for function in functions)


def _hash(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()
