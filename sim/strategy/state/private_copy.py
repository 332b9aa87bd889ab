"""A copy of a strategy that can play games without the user noticing, from any thread.

It has its own copies of the user's classes, functions and globals. What it prints, logs or writes to a file
goes nowhere. It may use the libraries that only compute, and is stopped if it uses anything else.
"""

import builtins
import contextlib
import copyreg
import enum
import functools
import io
import os
import random
import types
from typing import Any, NoReturn

import numpy as np

from sim.strategy.base import Strategy
from sim.strategy.parameters import is_machinery
from sim.strategy.state.code import functions_in, is_users_module, names_in
from sim.strategy.state.copies import ATOMS, cached, is_immutable
from sim.strategy.state.fingerprint import is_global_generator

_COMPUTING = frozenset(
    """abc array bisect builtins cmath collections contextlib copy copyreg csv dataclasses datetime decimal
    enum fractions functools hashlib heapq itertools json math numbers numpy operator pandas pyarrow random re
    scipy secrets sim sklearn statistics string struct time types typing uuid""".split()  # noqa: SIM905
)
_SILENCED = frozenset({"logging", "pprint", "warnings"})
#: These use NumPy's global generator without being its methods.
_NUMPY_GLOBAL = tuple(getattr(np.random, name) for name in ("seed", "sample", "ranf"))
#: A new class makes the first three for itself. The others would run at odd times.
_NOT_COPIED = ("__dict__", "__weakref__", "_abc_impl", "__init_subclass__", "__del__")
#: A larger array is not copied, and so cannot be used.
_LARGEST_ARRAY_BYTES = 2**28


class Escaped(BaseException):
    """A copy tried to use something outside itself. The user's `except Exception` does not catch this."""


class UsedGlobalRandom(Escaped):
    """A copy tried to use the global generator of `random` or `numpy.random`."""


def private_copy(strategy: Strategy) -> Strategy:
    """The copy. Making it, and any of its methods, may raise Escaped."""
    copy = _Copying().of(strategy)
    if not isinstance(copy, Strategy):
        raise Escaped
    return copy


class _Silent:
    """Stands in for a logger, a stream or `print`: it takes any call, and does nothing."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self()

    __enter__ = __call__

    def __exit__(self, *error: object) -> None:
        pass


class _Barred(_Silent):
    """Stands in for what a copy may not use."""

    def __init__(self, error: type[Escaped] = Escaped) -> None:
        self._error = error

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise self._error

    __enter__ = __call__


class _Copying:
    """Like `copy.deepcopy`, but code is copied too."""

    def __init__(self) -> None:
        #: By id, each value and its copy. The value is kept so that its id is not used again.
        self._copies: dict[int, tuple[Any, Any]] = {}
        #: By the id of a module's globals, the module that holds their copies.
        self._modules: dict[int, types.ModuleType] = {}
        #: Packages that define a strategy count as the user's even when they are installed.
        self._packages: set[str] = set()
        self._note(input, _Barred())
        self._note(breakpoint, _Barred())
        self._note(print, _Silent())
        self._note(open, lambda file, mode="r", *_, **__: _Barred()() if "r" in mode else _Silent())
        self._note(__import__, lambda *args, **kwargs: self.of(__import__(*args, **kwargs)))
        self._note(os.urandom, os.urandom)
        self._builtins = {
            name: self.of(one) if id(one) in self._copies else one for name, one in vars(builtins).items()
        }

    def of(self, value: Any) -> Any:
        if type(value) in ATOMS or (type(value) is tuple and ATOMS.issuperset(map(type, value))):
            return value
        if id(value) not in self._copies:
            try:
                self._note(value, self._copy(value))
            except Exception:  # Such as a generator, which cannot be copied.
                self._note(value, _Barred())
        return self._copies[id(value)][1]

    def _note(self, value: Any, copy: Any) -> Any:
        """A copy is noted before it is filled in, since its parts may refer back to it."""
        self._copies[id(value)] = value, copy
        return copy

    def _is_users(self, module: str | None) -> bool:
        package = (module or "").partition(".")[0]
        return package != "sim" and (package in self._packages or is_users_module(module))

    def _copy(self, value: Any) -> Any:
        kind = type(value)
        if isinstance(value, types.ModuleType):
            # Only the members that are used get copied, when they are first asked for.
            module = self._module(vars(value))
            copies = vars(module)
            copies["__getattr__"] = lambda name: copies.setdefault(name, self.of(getattr(value, name)))
            return module
        if kind is tuple:
            return tuple(map(self.of, value))
        if kind is types.CellType:
            cell = self._note(value, types.CellType())
            with contextlib.suppress(ValueError):  # Not assigned yet.
                cell.cell_contents = self.of(value.cell_contents)
            return cell
        owner = value.__self__ if kind in (types.MethodType, types.BuiltinMethodType) else value
        if is_global_generator(owner) or id(value) in map(id, _NUMPY_GLOBAL):
            return _Barred(UsedGlobalRandom)
        if kind is types.MethodType:
            return types.MethodType(self.of(value.__func__), self.of(owner))
        if kind is functools._lru_cache_wrapper and self._is_users(value.__module__):
            return cached(self.of(value.__wrapped__), value.cache_parameters())
        if any(self._is_users(each.__globals__.get("__name__")) for each in functions_in(value)):
            return self._function(value)
        if issubclass(value if isinstance(value, type) else kind, Strategy):
            self._packages.add(value.__module__.partition(".")[0])
        home = getattr(value, "__module__", None) or kind.__module__
        library = None if self._is_users(home) else home.partition(".")[0].lstrip("_")
        if library in _SILENCED or (isinstance(value, io.IOBase) and value.writable()):
            return _Silent()
        if library and library not in _COMPUTING:
            return _Barred()
        if isinstance(value, type) and not library and not issubclass(value, enum.Enum):
            return self._class(value)
        if is_immutable(value) or functions_in(value) or isinstance(value, random.SystemRandom):
            return value
        if kind in (np.ndarray, np.memmap) and not value.dtype.hasobject:
            return np.array(value) if value.nbytes <= _LARGEST_ARRAY_BYTES else _Barred()
        registered = copyreg.dispatch_table.get(kind)
        recipe: Any = registered(value) if registered else value.__reduce_ex__(4)
        return value if isinstance(recipe, str) else self._rebuilt(value, *recipe)

    def _module(self, scope: dict[str, Any]) -> types.ModuleType:
        if id(scope) not in self._modules:
            module = self._modules[id(scope)] = types.ModuleType(scope.get("__name__", ""))
            vars(module).update(__builtins__=self._builtins, __package__=scope.get("__package__"))
        return self._modules[id(scope)]

    def _function(self, value: Any) -> Any:
        """A function of the user's, or one of the usual wrappers round it."""
        kind = type(value)
        if kind in (staticmethod, classmethod):
            return kind(self.of(value.__func__))
        if kind is property:
            return property(*map(self.of, (value.fget, value.fset, value.fdel)))
        if kind is functools.cached_property:
            lazy = functools.cached_property(self.of(value.func))
            lazy.attrname = value.attrname
            return lazy
        if kind is not types.FunctionType:
            return self._rebuilt(value, *value.__reduce_ex__(4))
        scope, cells = vars(self._module(value.__globals__)), self.of(value.__closure__)
        copy = self._note(value, types.FunctionType(value.__code__, scope, value.__name__, None, cells))
        for name in ("__defaults__", "__kwdefaults__", "__dict__"):
            setattr(copy, name, self.of(getattr(value, name)))
        for name in names_in(value, "LOAD_GLOBAL", "LOAD_NAME") & value.__globals__.keys():
            scope.setdefault(name, self.of(value.__globals__[name]))
        return copy

    def _class(self, cls: type) -> Any:
        bases = self.of(cls.__bases__)
        if id(cls) in self._copies:  # A method of a base names it.
            return self.of(cls)
        members = {
            name: member
            for name, member in vars(cls).items()
            if name not in _NOT_COPIED and not isinstance(member, types.MemberDescriptorType)
        }
        kept = {name: one for name, one in members.items() if is_machinery(name) and not functions_in(one)}
        copy = self._note(cls, self.of(type(cls))(cls.__name__, bases, kept))
        for name in members.keys() - kept.keys():
            setattr(copy, name, self.of(members[name]))
        return copy

    def _rebuilt(
        self, value: Any, make: Any, args: Any, state: Any = None, items: Any = None, pairs: Any = None
    ) -> Any:
        """A copy by the recipe that `__reduce_ex__` gives."""
        copy = self._note(value, self.of(make)(*self.of(args)))
        if state is not None and hasattr(copy, "__setstate__"):
            copy.__setstate__(self.of(state))
        elif state is not None:
            for attributes in self.of(state if isinstance(state, tuple) else (state,)):
                for name, each in (attributes or {}).items():
                    object.__setattr__(copy, name, each)
        for item in items or ():
            copy.append(self.of(item))
        for key, item in pairs or ():
            copy[self.of(key)] = self.of(item)
        return copy
