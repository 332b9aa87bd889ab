"""The built-in functions that make or consume iterators. Every iterator is a generator."""

from __future__ import annotations

import itertools
import math
import operator
import sys
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from sim.cards.cards import Card
from sim.compiler.ordering import is_fed_in_no_order, need_order
from sim.compiler.prelude.sequences import for_each, index_of, unrolled
from sim.compiler.primitives.objects import concatenated, invoke, is_fixed, refuse, throw
from sim.compiler.primitives.scalars import is_scalar, may_be_float
from sim.compiler.registry import MISSING, helper, replaces

_SUM_IS_COMPENSATED = sys.version_info >= (3, 12)
_COMPENSATED = (int, float) if sys.version_info >= (3, 14) else float  # what is added with care to a float


@replaces(next)
def _next(iterator: Any, default: Any = MISSING, /) -> Any:
    if not isinstance(iterator, types.GeneratorType):
        return invoke("__next__", iterator)
    for each in iterator:
        return each
    if default is MISSING:
        throw(StopIteration)
    return default


@helper
def indexed(items: Any) -> Iterator[Any]:
    """A loop over an object that has `__getitem__` and no `__iter__`."""
    for place in itertools.count():
        try:
            each = items[place]
        except IndexError:
            return
        yield each


@replaces(any)
def any_of(items: Any, /) -> bool:
    for each in items:  # noqa: SIM110
        if each:
            return True
    return False


@replaces(all)
def all_of(items: Any, /) -> bool:
    for each in items:  # noqa: SIM110
        if not each:
            return False
    return True


@replaces(sum)
def total(items: Any, /, start: Any = 0) -> Any:
    if isinstance(start, str):
        raise TypeError
    result, lost = start, 0.0
    for each in items:
        if may_be_float(each) or not isinstance(each, (int, np.integer, np.bool_)):
            need_order()
        if not _SUM_IS_COMPENSATED:
            result = result + each
        elif (
            is_scalar(each)
            and is_scalar(result)
            and isinstance(result, float)
            and isinstance(each, _COMPENSATED)
        ):
            # Neumaier's method, as CPython has it.
            before, term = float(result), float(each)
            result = before + term
            lost += (before - result) + term if abs(before) >= abs(term) else (term - result) + before
        elif is_scalar(each):
            result = result + each
        else:
            result, lost = _restored(result, lost) + each, 0.0
    return _restored(result, lost)


def _restored(result: Any, lost: float) -> Any:
    return result + lost if may_be_float(result) and lost and math.isfinite(lost) else result


@replaces(max)
def _max(*args: Any, key: Any = None, default: Any = MISSING) -> Any:
    return extreme(args, key, default, True)


@replaces(min)
def _min(*args: Any, key: Any = None, default: Any = MISSING) -> Any:
    return extreme(args, key, default, False)


def extreme(args: Any, key: Any, default: Any, is_max: bool) -> Any:
    if not is_fixed(args):
        if len(args) < 2:
            raise TypeError
    elif len(args) == 1:
        args = args[0]
    elif default is not MISSING:
        raise TypeError
    elif len(args) == 2 and key is None:
        first, second = args
        return second if (second > first if is_max else second < first) else first
    best = best_score = MISSING
    rivals: Any = None
    may_not_tie = False
    for each in args:
        score = each if key is None else key(each)
        can_tell_ties = key is not None or not _is_plain_value(each)
        if is_fed_in_no_order():
            rivals, may_not_tie = rivals or [], may_not_tie | can_tell_ties
            rivals.append(score)
        elif can_tell_ties:
            need_order()
        if best_score is MISSING:
            best, best_score = each, score
        else:
            is_better = score > best_score if is_max else score < best_score
            best, best_score = _either(is_better, (each, score), (best, best_score))
    if may_not_tie:
        _check_winner(best_score, rivals, operator.gt if is_max else operator.lt)
    if best is not MISSING:
        return best
    if default is MISSING:
        throw(ValueError)
    return default


def _is_plain_value(value: Any) -> bool:
    """Whether values like this have one order, in which those that tie are alike."""
    if is_fixed(value):
        return not value or (_is_plain_value(value[0]) and _is_plain_value(value[1:]))
    return is_scalar(value) or isinstance(value, Card)


def _check_winner(best: Any, scores: list[Any], beats: Any) -> None:
    """The order of the set is not known. It has no say if one element beats all others."""
    if sum(1 for score in scores if beats(best, score) and not beats(score, best)) != len(scores) - 1:
        raise ValueError("a tie in `max` or `min` on a set of more than ints and cards")


def _either(condition: Any, yes: Any, no: Any) -> Any:
    """Only these two paths meet at the return, so LLVM can choose without a branch."""
    return yes if condition else no


@replaces(enumerate)
def _enumerate(iterable: Any, start: Any = 0) -> Iterator[Any]:
    return _numbered(iter(iterable), index_of(start))


def _numbered(iterator: Any, number: int) -> Iterator[Any]:
    for each in iterator:
        yield number, each
        number += 1


@replaces(reversed)
def _reversed(items: Any, /) -> Iterator[Any]:
    return invoke("__reversed__", items)


@replaces(zip)
def _zip(*iterables: Any, strict: Any = False) -> Iterator[Any]:
    return _zipped(unrolled(iter, iterables), strict) if is_fixed(iterables) else _transposed(iterables)


def _zipped(iterators: Any, strict: Any) -> Iterator[Any]:
    for first in iterators[0] if iterators else ():
        rest = _one_from_each(iterators[1:])
        if rest is None:
            if strict:
                raise ValueError
            return
        yield concatenated((first,), rest)
    if strict and for_each(lambda iterator: _one_from_each((iterator,)) is not None, iterators[1:]):
        raise ValueError


def _one_from_each(iterators: Any) -> Any:
    if not iterators:
        return ()
    for first in iterators[0]:
        rest = _one_from_each(iterators[1:])
        return None if rest is None else concatenated((first,), rest)
    return None


def _transposed(rows: Any) -> Iterator[Any]:
    for row in rows:
        if not isinstance(row, (list, tuple, str, np.ndarray)):
            refuse("`zip(*...)` on anything but sequences", "make each of them a list")
    for place in range(min((len(row) for row in rows), default=0)):
        yield tuple(row[place] for row in rows)


@replaces(map)
def _map(function: Any, /, *iterables: Any) -> Iterator[Any]:
    if not iterables:
        raise TypeError
    if len(iterables) == 1:
        return (function(each) for each in iter(iterables[0]))
    return (function(*row) for row in zip(*iterables))  # noqa: B905


@replaces(filter)
def _filter(function: Any, iterable: Any, /) -> Iterator[Any]:
    return (each for each in iter(iterable) if (each if function is None else function(each)))
