"""A method of `Strategy` that gives way to a subclass with another use for its name.

Only Gin calls `knock`, so a class for Basic Rummy may keep a counter or a parameter under that name. Such a
class must not find the method there, as the default of its field or as the answer to `hasattr`.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any, TypeVar, cast

from sim.strategy.hints import own_annotations
from sim.strategy.state.code import functions_in, names_in

F = TypeVar("F", bound=Callable[..., Any])


class Yielding:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self._answers: weakref.WeakKeyDictionary[type, bool] = weakref.WeakKeyDictionary()

    def __set_name__(self, owner: type, name: str) -> None:
        self._owner, self._name = owner, name

    def __get__(self, instance: object, cls: type) -> Any:
        if not self.yields_to(cls):
            return self.function.__get__(instance, cls)
        later = super(self._owner, cls if instance is None else instance)
        if not hasattr(later, self._name):
            raise AttributeError(f"{cls.__name__!r} object has no attribute {self._name!r}")
        return getattr(later, self._name)

    def yields_to(self, cls: type) -> bool:
        """Whether the class, without overriding the method, declares, assigns or inherits its name."""
        if cls not in self._answers:
            name = self._name
            first = next(base for base in cls.__mro__ if name in vars(base))
            others = [base for base in cls.__mro__ if base not in self._owner.__mro__]
            self._answers[cls] = first is self._owner and any(_uses(base, name) for base in others)
        return self._answers[cls]


def _uses(cls: type, name: str) -> bool:
    functions = [function for member in list(vars(cls).values()) for function in functions_in(member)]
    is_assigned = any(name in names_in(function, "STORE_ATTR") for function in functions)
    return is_assigned or name in vars(cls) or name in own_annotations(cls)


def yielding(method: F) -> F:
    return cast(F, Yielding(method))
