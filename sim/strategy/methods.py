"""Finds, before play, a method that the engine would never call or could not call."""

from __future__ import annotations

import difflib
import inspect
from types import FunctionType
from typing import Any

from sim.errors import InputError
from sim.strategy.base import METHODS, Strategy
from sim.strategy.code import functions_in, names_in

# What other card-game libraries call these decisions, without underscores.
_OTHER_NAMES = {
    "start_game": ("start", "newgame", "gamestart", "ongamestart", "onstart"),
    "take_discard": ("draw", "choosedraw", "drawcard", "drawdiscard", "shouldtakediscard", "take"),
    "play": ("meld", "chooseplay", "choosemeld", "playcards", "playturn"),
    "discard": ("choosediscard", "selectdiscard", "discardcard"),
}


def check_methods(strategy: Strategy) -> None:
    """Raise InputError if one of the four methods is misspelt or cannot be called with a view."""
    cls = type(strategy)
    for name in METHODS:
        if getattr(cls, name) is not getattr(Strategy, name) or name in vars(strategy):
            _check_signature(cls.__name__, name, getattr(strategy, name))
    for owner in cls.__mro__:
        if owner in Strategy.__mro__:
            continue
        for name, member in vars(owner).items():
            if name.startswith("_") or name in METHODS or isinstance(member, property):
                continue
            meant = _meant(name, member) if functions_in(member) else None
            if meant and meant not in vars(owner) and not _is_used(cls, name):
                raise InputError(
                    f"{cls.__name__}.{name} would never be called. Did you mean {meant!r}? "
                    f"If it is a helper, name it _{name}."
                )


def _check_signature(owner: str, name: str, method: Any) -> None:
    wanted = f"`def {name}(self, view):`"
    if not callable(method):
        raise InputError(f"{owner}.{name} must be a method, {wanted}. Give the attribute another name.")
    if inspect.isgeneratorfunction(method) or inspect.iscoroutinefunction(method):
        raise InputError(f"{owner}.{name} must return its choice: write {wanted} without yield or async.")
    try:
        inspect.signature(method, follow_wrapped=False).bind(None)
    except (TypeError, ValueError):
        raise InputError(f"{owner}.{name} is called with one argument, the view: write {wanted}") from None


def _meant(name: str, member: Any) -> str | None:
    """The method that `name` looks like an attempt at."""
    letters = name.lower().replace("_", "")
    code = functions_in(member)[-1].__code__
    takes_view = code.co_varnames[1 : code.co_argcount] == ("view",)
    for method in METHODS:
        right = method.replace("_", "")
        if letters == right or (takes_view and letters in _OTHER_NAMES[method]):
            return method
        edits = difflib.SequenceMatcher(None, letters, right).get_opcodes()
        slips = sum(max(b - a, d - c) for kind, a, b, c, d in edits if kind != "equal")
        is_near = slips <= (2 if len(right) > 7 else 1) or sorted(letters) == sorted(right)
        if is_near and code.co_argcount <= 2:
            return method
    return None


def _is_used(cls: type, name: str) -> bool:
    """Whether the class's other code, or a function that it calls, mentions `name`."""
    members = [value for owner in cls.__mro__ for key, value in vars(owner).items() if key != name]
    waiting = [function for member in members for function in functions_in(member)]
    seen: set[FunctionType] = set(functions_in(inspect.getattr_static(cls, name)))
    if seen.intersection(waiting):
        return True
    while waiting:
        function = waiting.pop()
        if function not in seen and function.__module__ != Strategy.__module__:
            seen.add(function)
            used = names_in(function)
            if name in used or name in function.__code__.co_consts:
                return True
            waiting += [found for each in used for found in functions_in(function.__globals__.get(each))]
    return False
