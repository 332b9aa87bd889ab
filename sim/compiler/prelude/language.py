"""The parts of statements and operators that take more than one step."""

from __future__ import annotations

import collections
from typing import Any

from sim.compiler.prelude.sequences import kept
from sim.compiler.primitives.objects import (
    call_spread,
    concatenated,
    has_identity,
    invoke,
    is_fixed,
    is_hashable,
    load_field,
    refuse,
    store_field,
    throw,
)
from sim.compiler.registry import MISSING, helper, replaces


@helper
def entry(strategy: Any, view: Any, method: str, encode: Any) -> int:
    return encode(view, getattr(strategy, method)(view))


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
        throw(ZeroDivisionError)
    return operation(left, right)


@helper
def opposite_of_equal(left: Any, right: Any) -> Any:
    result = invoke("__eq__", left, right)
    return result if result is NotImplemented else not result


@helper
def unequal(left: Any, right: Any) -> bool:
    return not left == right  # noqa: SIM201


@helper
def has_length(value: Any) -> bool:
    return invoke("__len__", value) != 0


@replaces(len)
def _len(value: Any) -> int:
    return invoke("__len__", value)


@helper
def store_item(value: Any, container: Any, key: Any) -> None:
    invoke("__setitem__", container, key, value)


@helper
def called(function: Any, first: Any, second: Any) -> Any:
    return function(first, second)


@helper
def called_with(function: Any, args: Any, keywords: tuple[Any, ...]) -> Any:
    if keywords and keywords[0]:
        refuse("a call with both `*` on a list and `**`", "pass the arguments by name")
    return call_spread(function, tuple(args))


@helper
def called_unpacked(function: Any, first: Any, rest: Any, count: int) -> Any:
    return function(*concatenated(first, unpacked(rest, count)))


@helper
def unpacked(items: Any, count: int) -> tuple[Any, ...]:
    if not isinstance(items, (list, tuple, str)):
        items = tuple(items)
    if len(items) != count:
        raise ValueError
    return _fixed(items, 0, count)


def _fixed(items: Any, start: int, count: int) -> tuple[Any, ...]:
    return concatenated((items[start],), _fixed(items, start + 1, count - 1)) if count else ()


@helper
def unpacked_around(items: Any, before: int, after: int) -> tuple[Any, ...]:
    """The values for `first, *rest, last = items`."""
    if not is_fixed(items):
        items = tuple(items)
    end = len(items) - after
    if end < before:
        raise ValueError
    front = concatenated(_fixed(items, 0, before), (list(items[before:end]),))
    return concatenated(front, _fixed(items, end, after))


@helper
def initialised(initialise: Any, instance: Any, /, *args: Any, **kwargs: Any) -> Any:
    if initialise is not object.__init__:
        initialise(*concatenated((instance,), args), **kwargs)
    elif args or kwargs:
        refuse("arguments for a class without `__init__`", "give it one, or make it a dataclass")
    return instance


@replaces(object.__init__)
def _initialise_nothing(instance: Any) -> None:
    pass


@helper
@replaces(object.__setattr__)
def keep_field(instance: Any, name: str, value: Any) -> None:
    store_field(instance, name, kept(value))


@helper
def cached(instance: Any, name: str, function: Any) -> Any:
    """A `functools.cached_property`."""
    if load_field(instance, name) is MISSING:
        keep_field(instance, name, function(instance))
    value = load_field(instance, name)
    if value is MISSING:
        raise AttributeError
    return value


@helper
def uncached(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A call of a function under `functools.cache`."""
    if not is_hashable(args):
        raise TypeError
    result = function(*args, **kwargs)
    if has_identity(result):
        refuse(
            "a cached function that returns a container, object or generator",
            "return a tuple, or drop the cache",
        )
    return result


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
def matched(subject: Any, cls: type, names: tuple[str, ...]) -> tuple[Any, ...] | None:
    """The attributes that a class pattern names, or None if it does not match."""
    if not isinstance(subject, cls):
        return None
    if not names:
        return ()
    first, rest = getattr(subject, names[0], MISSING), matched(subject, cls, names[1:])
    return None if first is MISSING or rest is None else concatenated((first,), rest)
