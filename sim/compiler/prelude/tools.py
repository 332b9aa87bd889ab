"""The common parts of `itertools`, `operator`, `functools`, `heapq`, `bisect` and `copy`."""

from __future__ import annotations

import bisect
import collections
import copy
import enum
import functools
import heapq
import itertools
import operator
import types
import typing
from collections.abc import Iterator
from typing import Any

import numpy as np

from sim.compiler import operators
from sim.compiler.arrays.words import COMPARISONS
from sim.compiler.inspection import RECORDS
from sim.compiler.prelude.language import borrowed
from sim.compiler.prelude.lists import sorted_list
from sim.compiler.prelude.sequences import index_of, same, unrolled
from sim.compiler.prelude.text import split_at_once
from sim.compiler.primitives import objects
from sim.compiler.registry import CLASS_MEMBERS, MISSING, helper, primitive, replaces

for _name in (*COMPARISONS, "add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor"):
    _apply = operators.compare if _name in COMPARISONS else operators.binary
    _emit = primitive(lambda m, left, right, *, apply=_apply, name=_name: apply(m, name, left, right))
    replaces(getattr(operator, f"__{_name}__"))(_emit)
replaces(operator.neg)(lambda a: -a)
replaces(operator.not_)(lambda a: not a)
replaces(typing.cast)(lambda _, value: value)


@helper
class ItemGetter:
    _REAL = operator.itemgetter
    _FIELDS = ("_keys",)

    def __call__(self: Any, owner: Any, /) -> Any:
        found = unrolled(lambda key: owner[key], self._keys)
        return found[0] if len(self._keys) == 1 else found


@helper
class AttributeGetter:
    _REAL = operator.attrgetter
    _FIELDS = ("_names",)

    def __call__(self: Any, owner: Any, /) -> Any:
        paths = unrolled(lambda name: objects.evaluated(split_at_once, name, "."), self._names)
        found = unrolled(lambda path: _followed(owner, path), paths)
        return found[0] if len(paths) == 1 else found


def _followed(owner: Any, names: tuple[str, ...]) -> Any:
    return _followed(getattr(owner, names[0]), names[1:]) if names else owner


replaces(operator.itemgetter)(lambda *keys: objects.record(ItemGetter, keys))
replaces(operator.attrgetter)(lambda *names: objects.record(AttributeGetter, names))


@helper
class Partial:
    _REAL = functools.partial
    _FIELDS = ("func", "args")

    def __call__(self: Any, *args: Any, **kwargs: Any) -> Any:
        return self.func(*objects.concatenated(self.args, args), **kwargs)


@replaces(functools.partial)
def _partial(function: Any, /, *first: Any, **kwargs: Any) -> Any:
    if not kwargs:
        return objects.record(Partial, function, first)
    return lambda *args: function(*objects.concatenated(first, args), **kwargs)


@replaces(functools.reduce)
def _reduce(function: Any, items: Any, result: Any = MISSING, /) -> Any:
    for each in items:
        result = each if result is MISSING else function(result, each)
    if result is MISSING:
        raise TypeError
    return result


# The methods that `total_ordering` adds.
for _, _method in itertools.chain(*functools._convert.values()):  # type: ignore[attr-defined]
    replaces(_method)(borrowed(_method))


@replaces(itertools.chain)
def _chain(*iterables: Any) -> Iterator[Any]:
    return _flattened(iterables)


def _flattened(iterables: Any) -> Iterator[Any]:
    for iterable in iterables:
        yield from iterable


CLASS_MEMBERS[itertools.chain, "from_iterable"] = _flattened


@replaces(itertools.combinations)
def _combinations(iterable: Any, r: Any) -> Iterator[Any]:
    count, pool = _count_of(r), list(iterable)
    if objects.is_known(count) and count <= 3:
        return _nested(_repeated((pool,), count), lambda size, used: range(used[-1] + 1 if used else 0, size))
    rows = _odometer(list(range(len(pool) - count, len(pool))), 1)
    return (tuple(pool[place] for place in places) for places in rows)


@replaces(itertools.permutations)
def _permutations(iterable: Any, r: Any = None) -> Iterator[Any]:
    pool = list(iterable)
    count = len(pool) if r is None else _count_of(r)
    if objects.is_known(count) and count <= 3:
        return _nested(_repeated((pool,), count), lambda end, used: (n for n in range(end) if n not in used))
    rows = _odometer([len(pool) - 1 - n for n in range(count)], 0)
    return (tuple(map(pool.copy().pop, places)) for places in rows)


@replaces(itertools.product)
def _product(*iterables: Any, repeat: int = 1) -> Iterator[Any]:
    if objects.is_fixed(iterables) and objects.is_known(repeat):
        return _nested(_repeated(unrolled(list, iterables), _count_of(repeat)), lambda size, _: range(size))
    pools = [list(each) for each in iterables] * _count_of(repeat)
    rows = _odometer([len(pool) - 1 for pool in pools], 0)
    return (tuple(pools[column][place] for column, place in enumerate(places)) for places in rows)


def _count_of(number: Any) -> int:
    if index_of(number) < 0:
        raise ValueError
    return index_of(number)


def _repeated(items: Any, times: int) -> Any:
    return objects.concatenated(items, _repeated(items, times - 1)) if times > 0 else ()


def _nested(pools: Any, places_in: Any, used: tuple[int, ...] = ()) -> Iterator[Any]:
    """Fixed tuples, from a loop over each pool. `places_in` gets its size and the outer loops' places."""
    if not pools:
        yield ()
        return
    for place in places_in(len(pools[0]), used):
        first = pools[0]._at(place)
        for rest in _nested(pools[1:], places_in, objects.concatenated(used, (place,))):
            yield objects.concatenated((first,), rest)


def _odometer(lasts: list[int], rise: int) -> Iterator[list[int]]:
    """One list of places, which counts up to `lasts`. With a `rise` of 1, each is beyond the one before."""
    places = [rise * column for column in range(len(lasts))]
    moving = 0 if all(last >= rise * column for column, last in enumerate(lasts)) else -1
    while moving >= 0:
        yield places
        moving = len(places) - 1
        while moving >= 0 and places[moving] == lasts[moving]:
            moving -= 1
        if moving >= 0:
            places[moving] += 1
            for later in range(moving + 1, len(places)):
                places[later] = rise * (places[later - 1] + 1)


@replaces(itertools.pairwise)
def _pairwise(iterable: Any, /) -> Iterator[Any]:
    before = MISSING
    for each in iterable:
        if before is not MISSING:
            yield before, each
        before = each


@replaces(itertools.count)
def _count(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    float(start + step)  # They must be numbers.
    while True:
        yield start
        start += step


replaces(itertools.repeat)(
    lambda object, times=MISSING: (object for _ in (_count() if times is MISSING else range(times)))
)


@replaces(itertools.islice)
def _islice(iterable: Any, first: Any, second: Any = MISSING, /) -> Iterator[Any]:
    start, stop = (0, first) if second is MISSING else (_count_of(first or 0), second)
    places = _count() if stop is None else range(max(start, _count_of(stop)))
    return (each for place, each in zip(places, iterable) if place >= start)  # noqa: B905


@replaces(itertools.accumulate)
def _accumulate(iterable: Any, func: Any = operator.add, *, initial: Any = None) -> Iterator[Any]:
    result = MISSING
    if initial is not None:
        yield (result := initial)
    for each in iterable:
        result = each if result is MISSING else func(result, each)
        yield result


@replaces(itertools.groupby)
def _groupby(iterable: Any, key: Any = None) -> Iterator[Any]:
    """As lazy as CPython's, since the key may draw random numbers."""
    iterator = iter(iterable)
    ahead: Any = None  # the label and item that have been read, but not handed out
    latest = 0

    def look() -> bool:
        nonlocal ahead
        if ahead is None:
            for each in iterator:
                ahead = (each if key is None else key(each)), each
                break
        return ahead is not None

    def group(number: int, label: Any) -> Iterator[Any]:
        nonlocal ahead
        while number == latest and look() and same(label, ahead[0]):
            each, ahead = ahead[1], None
            yield each

    label: Any = MISSING
    while look():
        if label is not MISSING and same(label, ahead[0]):
            ahead = None
        else:
            label = ahead[0]
            yield label, group(latest, label)
            latest += 1


@replaces(heapq.nlargest)
def _nlargest(n: int, iterable: Any, key: Any = None) -> list[Any]:
    return sorted_list(iterable, key=key, reverse=True, _heap=True)[:n] if n > 0 else []


@replaces(heapq.nsmallest)
def _nsmallest(n: int, iterable: Any, key: Any = None) -> list[Any]:
    return sorted_list(iterable, key=key, _heap=True)[:n] if n > 0 else []


replaces(bisect.bisect_left)(lambda a, x, lo=0, hi=None: _bisected(a, lambda each: each < x, lo, hi))
replaces(bisect.bisect_right)(lambda a, x, lo=0, hi=None: _bisected(a, lambda each: not x < each, lo, hi))
replaces(bisect.insort)(lambda items, value: items.insert(bisect.bisect_right(items, value), value))


def _bisected(items: Any, is_before: Any, start: Any, stop: Any) -> int:
    low, high = _count_of(start), len(items) if stop is None else _count_of(stop)
    while low < high:
        middle = (low + high) >> 1
        if is_before(items[middle]):
            low = middle + 1
        else:
            high = middle
    return low


# `copy`, of containers

_ATOMS = (int, float, str, type(None), type, types.FunctionType, enum.Enum, np.generic)
_IMMUTABLE: Any = (*_ATOMS, tuple, frozenset, *RECORDS)


def _unchanged(value: Any) -> Any:
    """The copy of a value that cannot change."""
    has_own_copy = objects.defines(value, "__copy__") or objects.defines(value, "__deepcopy__")
    if has_own_copy or not isinstance(value, _IMMUTABLE):
        objects.refuse(
            "a copy of a view, or of an object that is no built-in container", "make a new one from its data"
        )
    return value


@replaces(copy.copy)
def _copy(x: Any) -> Any:
    if isinstance(x, (list, dict, set, np.ndarray)):
        return np.copy(x) if isinstance(x, np.ndarray) else x.copy()
    return collections.deque(x, x.maxlen) if isinstance(x, collections.deque) else _unchanged(x)


replaces(copy.deepcopy)(lambda x: _deep(x, []))


def _deep(value: Any, met: list[int]) -> Any:
    if isinstance(value, (list, collections.deque, dict, set, np.ndarray)):
        address = objects.address_of(objects.address_of(value))  # Its first field is its own memory.
        if address in met:
            raise ValueError("a deep copy that meets one container twice")
        met.append(address)
    if objects.is_fixed(value):
        return objects.retyped(unrolled(lambda each: _deep(each, met), _unchanged(value)), value)
    if isinstance(value, collections.deque):
        return collections.deque((_deep(each, met) for each in value), value.maxlen)
    if isinstance(value, (list, tuple)):
        return type(value)(_deep(each, met) for each in value)
    if isinstance(value, dict):
        _unchanged(value._factory)  # type: ignore[attr-defined]
        return value._copied(lambda each: _deep(each, met))  # type: ignore[attr-defined]
    if not isinstance(value, (set, frozenset)):
        return _copy(value)
    result: Any = type(value)()
    for each in value._feeding(result):  # type: ignore[union-attr]
        result._add(_deep(each, met))
    return result
