"""The common parts of `itertools`, `operator`, `functools`, `heapq` and `bisect`."""

from __future__ import annotations

import bisect
import functools
import heapq
import itertools
import operator
import types
import typing
from collections.abc import Iterator
from typing import Any

from sim.compiler import operators
from sim.compiler.arrays.words import COMPARISONS
from sim.compiler.prelude.lists import sorted_list
from sim.compiler.prelude.sequences import index_of, same
from sim.compiler.primitives.objects import concatenated, evaluated, is_fixed, is_known, record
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
    _keys: Any

    def __call__(self, owner: Any) -> Any:
        return _fetched(lambda key: owner[key], self._keys)


@helper
class AttributeGetter:
    _REAL = operator.attrgetter
    _FIELDS = ("_names",)
    _names: Any

    def __call__(self, owner: Any) -> Any:
        return _fetched(lambda name: _followed(owner, evaluated(_dotted, name)), self._names)


def _dotted(name: str) -> tuple[str, ...]:
    return tuple(name.split("."))


def _followed(owner: Any, names: tuple[str, ...]) -> Any:
    return _followed(getattr(owner, names[0]), names[1:]) if names else owner


def _fetched(fetch: Any, keys: Any) -> Any:
    return fetch(keys[0]) if len(keys) == 1 else _each_fetched(fetch, keys)


def _each_fetched(fetch: Any, keys: Any) -> Any:
    return concatenated((fetch(keys[0]),), _each_fetched(fetch, keys[1:])) if keys else ()


replaces(operator.itemgetter)(lambda *keys: record(ItemGetter, keys))
replaces(operator.attrgetter)(lambda *names: record(AttributeGetter, names))


@helper
class Partial:
    _REAL = functools.partial
    _FIELDS = ("func", "args")
    func: Any
    args: Any

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.func(*concatenated(self.args, args), **kwargs)


@replaces(functools.partial)
def _partial(function: Any, /, *first: Any, **kwargs: Any) -> Any:
    if not kwargs:
        return record(Partial, function, first)
    return lambda *args: function(*concatenated(first, args), **kwargs)


@replaces(functools.reduce)
def _reduce(function: Any, items: Any, result: Any = MISSING, /) -> Any:
    for each in items:
        result = each if result is MISSING else function(result, each)
    if result is MISSING:
        raise TypeError
    return result


# The methods that `total_ordering` adds are plain Python, and are compiled as they stand.
for _methods in functools._convert.values():  # type: ignore[attr-defined]
    for _, _original in _methods:
        replaces(_original)(types.FunctionType(_original.__code__, globals()))


@replaces(itertools.chain)
def _chain(*iterables: Any) -> Iterator[Any]:
    return _flattened(iterables)


def _flattened(iterables: Any) -> Iterator[Any]:
    for iterable in iterables:
        yield from iterable


CLASS_MEMBERS[itertools.chain, "from_iterable"] = _flattened


@replaces(itertools.combinations)
def _combinations(iterable: Any, r: Any) -> Iterator[Any]:
    if index_of(r) < 0:
        raise ValueError
    pool = list(iterable)
    if is_known(r) and r <= 3:
        return _short_combinations(pool, _blanks(r), 0)
    return _long_combinations(pool, index_of(r))


def _blanks(count: int) -> tuple[None, ...]:
    """A count as the length of a tuple, which stays known where paths with other counts join."""
    return _repeated((None,), count)


def _short_combinations(pool: list[Any], blanks: Any, start: int) -> Iterator[Any]:
    if not blanks:
        yield ()
        return
    for place in range(start, len(pool)):
        first = pool[place]
        for rest in _short_combinations(pool, blanks[1:], place + 1):
            yield concatenated((first,), rest)


def _long_combinations(pool: list[Any], count: int) -> Iterator[Any]:
    places = list(range(count))
    moving = count if count <= len(pool) else -1
    while moving >= 0:
        yield tuple(pool[place] for place in places)
        moving = count - 1
        while moving >= 0 and places[moving] == moving + len(pool) - count:
            moving -= 1
        if moving >= 0:
            shift = places[moving] + 1 - moving
            for later in range(moving, count):
                places[later] = later + shift


@replaces(itertools.permutations)
def _permutations(iterable: Any, r: Any = None) -> Iterator[Any]:
    pool = list(iterable)
    count = len(pool) if r is None else index_of(r)
    if count < 0:
        raise ValueError
    if is_known(count) and count <= 3:
        return _arrangements(pool, _blanks(count), ())
    return (_drawn(pool.copy(), row) for row in _long_product([range(len(pool) - n) for n in range(count)]))


def _drawn(pool: list[Any], places: Any) -> Any:
    return tuple(pool.pop(place) for place in places)


def _arrangements(pool: list[Any], blanks: Any, used: tuple[int, ...]) -> Iterator[Any]:
    if not blanks:
        yield ()
        return
    for place in range(len(pool)):
        if place not in used:
            for rest in _arrangements(pool, blanks[1:], concatenated(used, (place,))):
                yield concatenated((pool[place],), rest)


@replaces(itertools.product)
def _product(*iterables: Any, repeat: int = 1) -> Iterator[Any]:
    if not is_fixed(iterables) or not is_known(repeat):
        if repeat < 0:
            raise ValueError
        return _long_product([list(each) for each in iterables] * repeat)
    return _tuples(_repeated(_each_fetched(list, iterables), repeat))


def _long_product(pools: list[Any]) -> Iterator[Any]:
    places = [0] * len(pools)
    moving = 0 if all(pools) else -1
    while moving >= 0:
        yield tuple(pools[column][place] for column, place in enumerate(places))
        moving = len(pools) - 1
        while moving >= 0 and places[moving] == len(pools[moving]) - 1:
            places[moving], moving = 0, moving - 1
        if moving >= 0:
            places[moving] += 1


def _repeated(items: Any, times: int) -> Any:
    return concatenated(items, _repeated(items, times - 1)) if times > 0 else ()


def _tuples(pools: Any) -> Iterator[Any]:
    if not pools:
        yield ()
        return
    for first in pools[0]:
        for rest in _tuples(pools[1:]):
            yield concatenated((first,), rest)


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
    start, stop = (0, first) if second is MISSING else (first or 0, second)
    if index_of(start) < 0 or (stop is not None and index_of(stop) < 0):
        raise ValueError
    for place, each in zip(_count() if stop is None else range(max(start, stop)), iterable):  # noqa: B905
        if place >= start:
            yield each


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


def _bisected(items: Any, is_before: Any, start: Any = 0, stop: Any = None) -> int:
    low, high = index_of(start), len(items) if stop is None else index_of(stop)
    if low < 0 or high < 0:
        raise ValueError
    while low < high:
        middle = (low + high) >> 1
        if is_before(items[middle]):
            low = middle + 1
        else:
            high = middle
    return low
