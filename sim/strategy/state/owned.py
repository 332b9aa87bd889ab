"""Which of the things that a strategy holds are its own, and so are copied for each game."""

from __future__ import annotations

import collections
import contextlib
import enum
import functools
import gc
import types
from typing import Any

import numpy as np

from sim.strategy.parameters import attributes
from sim.strategy.state.code import functions_in, is_users_module, names_in

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range, object})
_HOLDERS = (
    *(list, tuple, dict, set, frozenset, collections.deque, types.SimpleNamespace, functools.partial),
    *(types.CellType, types.MethodType, types.BuiltinMethodType),
)


class Belongings:
    def __init__(self, strategy: Any) -> None:
        self.strategy = strategy

    def is_constant(self, value: Any) -> bool:
        """Whether every game can have this very object."""
        kind = type(value)
        if kind in (tuple, frozenset):
            return ATOMS.issuperset(map(type, value)) or all(map(self.is_constant, value))
        if kind is types.FunctionType:
            return not self.is_tied(value)
        return is_immutable(value) or id(value) in self._sentinels

    def is_tied(self, value: Any) -> bool:
        """Whether it leads to the strategy or its data, as `lambda card: self.bonus` from `__init__` does."""
        pending, seen = [value], set()
        while pending:
            value = pending.pop()
            if id(value) in self._own:
                return True
            if id(value) not in seen and not is_immutable(value):
                seen.add(id(value))
                if isinstance(value, types.FunctionType):
                    pending += [value.__closure__, value.__defaults__, value.__kwdefaults__]
                elif isinstance(value, _HOLDERS) or is_users_module(type(value).__module__):
                    pending += gc.get_referents(value)
        return False

    def is_tied_indirectly(self, function: types.FunctionType) -> bool:
        """Whether the function is tied otherwise than by naming `self`."""
        held: list[Any] = [function.__defaults__, function.__kwdefaults__]
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # Not assigned yet.
                held += [] if cell.cell_contents is self.strategy else [cell]
        return self.is_tied(held)

    @functools.cached_property
    def _own(self) -> set[int]:
        values = attributes(self.strategy).values()
        data = [each for each in values if not (callable(each) or isinstance(each, tuple | frozenset))]
        return {id(self.strategy)} | {id(each) for each in data if not self.is_constant(each)}

    @functools.cached_property
    def _sentinels(self) -> set[int]:
        """The globals that the class's methods name and that hold nothing: only `is` can make use of them."""
        members = [member for owner in type(self.strategy).__mro__ for member in vars(owner).values()]
        functions = [function for member in members for function in functions_in(member)]
        named = [function.__globals__.get(name) for function in functions for name in names_in(function)]
        return {id(each) for each in named if _holds_nothing(each)}


def is_immutable(value: Any) -> bool:
    kind = type(value)
    return (
        kind in ATOMS
        or isinstance(value, type | types.ModuleType | enum.Enum | np.number | np.bool_)
        or kind.__module__.startswith(("sim.cards.", "sim.rules."))
        or getattr(kind, "_NATIVE_HANDLE", False)
    )


def _holds_nothing(value: Any) -> bool:
    with contextlib.suppress(Exception):
        return type(value).__bases__ == (object,) and value.__reduce_ex__(2)[1:3] == ((type(value),), None)
    return False
