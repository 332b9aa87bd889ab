"""How the prelude tells the translator what it stands in for."""

import sys
import types
from collections.abc import Callable, Hashable
from typing import Any

from sim.compiler.values import NONE, Identity, T, literal
from sim.strategy.state.code import is_users_module

MISSING: Any = type("Missing", (), {})
"""No such attribute, key or argument."""

REPLACEMENTS: dict[Identity, Any] = {}
CLASS_MEMBERS: dict[tuple[Any, str], Any] = {}
HELPERS: dict[str, Any] = {}
OUTLINED: set[types.CodeType] = set()
_EXTENSIONS: dict[type, type] = {}

_NATIVE_PACKAGES = frozenset({"numpy", "pandas", "scipy", "sklearn", "numba", "torch"})


class Primitive:
    """An operation that the translator performs itself: `emit(machine, *values)`.

    `emit` returns the result, or None if it has arranged for the result to be pushed.
    """

    def __init__(self, emit: Callable[..., Any]) -> None:
        self.emit = emit


def primitive(emit: Callable[..., Any]) -> Any:
    return Primitive(emit)


def procedure(emit: Callable[..., Any]) -> Any:
    """A primitive that gives the prelude None."""
    return Primitive(lambda *arguments: emit(*arguments) or NONE)


def predicate(holds: Callable[..., bool]) -> Any:
    """A primitive that gives a bool which is settled at translation time."""
    return Primitive(lambda *arguments: literal(holds(*arguments)))


def replaces(*originals: Any) -> Callable[[T], T]:
    """Calls of these functions or classes are compiled as calls of the decorated one."""

    def register(replacement: T) -> T:
        REPLACEMENTS.update({Identity(original): replacement for original in originals})
        return replacement

    return register


def extends(*classes: type) -> Callable[[T], T]:
    """The members of the decorated class are found before those of these classes."""

    def register(extension: Any) -> Any:
        _EXTENSIONS.update(dict.fromkeys(classes, extension))
        return extension

    return register


def helper(function: T) -> T:
    """A prelude function that the translator calls by name."""
    HELPERS[function.__name__] = function  # type: ignore[attr-defined]
    return function


def member_of(cls: type, name: str, after: type | None = None) -> Any:
    """A class's attribute as it was defined, unbound. A prelude class names what it models as `_REAL`."""
    owners: list[type] = []
    for owner in cls.__mro__[:-1]:
        owners += [*_EXTENSIONS.get(owner, object).__mro__[:-1], owner]
    owners += getattr(cls, "_REAL", object).__mro__
    if after is not None:
        owners = owners[owners.index(after) + 1 :] if after in owners else []
    for owner in owners:
        if name in vars(owner):
            return vars(owner)[name]
    return MISSING


def stand_in_for(owner: Any, name: str) -> Any:
    return CLASS_MEMBERS.get((owner, name)) if isinstance(owner, Hashable) else None


def is_foreign(definition: Any) -> bool:
    """Whether a function, class or module is of a library that rests on C, and so not worth following."""
    is_module = isinstance(definition, types.ModuleType)
    name = getattr(definition, "__name__" if is_module else "__module__", None) or ""
    package = name.partition(".")[0]
    if package in sys.stdlib_module_names:
        return not is_users_module(name)
    return package in _NATIVE_PACKAGES or package.startswith("_cython")
