"""The parts of statements and operators that take more than one step."""

from __future__ import annotations

import collections
import types
from typing import Any

from sim.compiler.prelude.sequences import for_each, kept
from sim.compiler.primitives import objects
from sim.compiler.registry import MISSING, extends, helper, replaces


def borrowed(function: Any) -> Any:
    """A copy of a function from Python's own library, which is compiled as a part of the prelude."""
    code, names = function.__code__, function.__globals__ | {"__name__": __name__}
    copy = types.FunctionType(code.replace(co_filename=__file__), names, None, function.__defaults__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


@helper
def either_way(left: Any, right: Any, forward: Any, backward: Any, if_identical: Any = None) -> Any:
    if forward is not None:
        result = forward(left, right)
        if result is not NotImplemented:
            return result
    if backward is not None:
        result = backward(right, left)
        if result is not NotImplemented:
            return result
    if if_identical is None:
        raise TypeError
    return (left is right) is if_identical


@helper
def divided(operation: Any, left: Any, right: Any) -> Any:
    """A division of numbers inside `try`."""
    if right == 0:
        objects.throw(ZeroDivisionError)
    return operation(left, right)


@helper
def opposite_of_equal(left: Any, right: Any) -> Any:
    result = objects.invoke("__eq__", left, right)
    return result if result is NotImplemented else not result


@helper
def has_length(value: Any) -> bool:
    return objects.invoke("__len__", value) != 0


@replaces(len)
def _len(value: Any) -> int:
    return objects.invoke("__len__", value)


@helper
def called(function: Any, first: Any, second: Any) -> Any:
    return function(first, second)


@helper
def called_with(function: Any, args: Any) -> Any:
    return objects.call_starred(function, tuple(args))


@helper
def called_unpacked(function: Any, first: Any, rest: Any, count: int) -> Any:
    return function(*objects.concatenated(first, unpacked(rest, count)))


@helper
def unpacked(items: Any, count: int) -> tuple[Any, ...]:
    if not isinstance(items, (list, tuple, str)):
        items = tuple(items)
    if len(items) != count:
        raise ValueError
    return _fixed(items, 0, count)


def _fixed(items: Any, start: int, count: int) -> tuple[Any, ...]:
    return objects.concatenated((items[start],), _fixed(items, start + 1, count - 1)) if count else ()


@helper
def unpacked_around(items: Any, before: int, after: int) -> tuple[Any, ...]:
    """The values for `first, *rest, last = items`."""
    if not objects.is_fixed(items):
        items = tuple(items)
    end = len(items) - after
    if end < before:
        raise ValueError
    front = objects.concatenated(_fixed(items, 0, before), (list(items[before:end]),))
    return objects.concatenated(front, _fixed(items, end, after))


@helper
def initialised(initialise: Any, instance: Any, /, *args: Any, **kwargs: Any) -> Any:
    if initialise is not object.__init__:
        initialise(*objects.concatenated((instance,), args), **kwargs)
    elif args or kwargs:
        objects.refuse("arguments for a class without `__init__`", "give it one, or make it a dataclass")
    return instance


@extends(types.SimpleNamespace)
class _Namespace:
    def __init__(self, /, **values: Any) -> None:
        for_each(lambda pair: keep_field(self, *pair), objects.pairs_in(values))


@replaces(object.__init__)
def _initialise_nothing(instance: Any) -> None:
    pass


@helper
@replaces(object.__setattr__)
def keep_field(instance: Any, name: str, value: Any) -> None:
    objects.store_field(instance, name, kept(value))


@helper
def cached(instance: Any, name: str, function: Any) -> Any:
    """A `functools.cached_property`."""
    if objects.load_field(instance, name) is MISSING:
        keep_field(instance, name, function(instance))
    value = objects.load_field(instance, name)
    if value is MISSING:
        raise AttributeError
    return value


@replaces(hasattr)
def _hasattr(owner: Any, name: str) -> bool:
    return getattr(owner, name, MISSING) is not MISSING


@helper
def enum_member(members: tuple[Any, ...], value: Any) -> Any:
    for member in members:
        if member is value or member.value == value:
            return member
    raise ValueError


@helper
def is_sequence(value: Any) -> bool:
    return isinstance(value, (list, tuple, range, collections.deque))


@helper
def matched(subject: Any, cls: Any, names: tuple[str, ...], n_unnamed: int = 0) -> tuple[Any, ...] | None:
    """The attributes that a class pattern names, or None if it does not match."""
    if not isinstance(subject, cls):
        return None
    if n_unnamed:
        if not hasattr(cls, "__match_args__"):
            objects.refuse("a positional pattern for this class", "use `isinstance`")
        if len(cls.__match_args__) < n_unnamed:
            raise TypeError
        names = objects.concatenated(cls.__match_args__[:n_unnamed], names)
    if not names:
        return ()
    first, rest = getattr(subject, names[0], MISSING), matched(subject, cls, names[1:])
    return None if first is MISSING or rest is None else objects.concatenated((first,), rest)
