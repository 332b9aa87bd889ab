"""Calls with `*` on a list or `**` on a dict. The parameters of the callee say what to look for in them."""

from __future__ import annotations

import inspect
from types import CodeType, FunctionType
from typing import Any

from sim.compiler import calls
from sim.compiler.machine import Machine
from sim.compiler.prelude.language import unpacked
from sim.compiler.prelude.mappings import dict_of_keywords
from sim.compiler.primitives.objects import called_by_name, concatenated, is_keywords, pairs_in, refuse
from sim.compiler.registry import MISSING, REPLACEMENTS, helper, is_foreign, member_of, primitive
from sim.compiler.values import DICT, Bound, Closure, Spread, Static, Tuple, Value, literal, pack


def _signature(m: Machine, callee: Value) -> tuple[CodeType | None, int, dict[str, Any]]:
    """The code that a call would run, the number of arguments that are put first, and the defaults."""
    if isinstance(callee, Bound):
        code, n_bound, defaults = _signature(m, callee.items[0])
        return code, n_bound + 1, defaults
    if isinstance(callee, Closure):
        code, n_bound, last, named = callee.meta[0].code, 0, callee.items[0].items, {}
    else:
        target = REPLACEMENTS.get(callee.meta, callee.target) if isinstance(callee, Static) else None
        if n_bound := isinstance(target, type):
            new = m.assume(member_of, target, "__new__")
            target = (
                new.__func__ if isinstance(new, staticmethod) else m.assume(member_of, target, "__init__")
            )
        if type(target) is not FunctionType or is_foreign(target):
            return None, 0, {}
        code, last, named = (
            m.assume(getattr, target, f"__{part}__") for part in ("code", "defaults", "kwdefaults")
        )
    positional = zip(reversed(code.co_varnames[: code.co_argcount]), reversed(last or ()), strict=False)
    return code, n_bound, dict(positional) | {name: m.assume(dict.get, named, name) for name in named or ()}


@primitive
def _counts(m: Machine, callee: Value) -> Value:
    """The numbers of positional arguments that a call may have. None of them, if it may have any."""
    code, n_bound, defaults = _signature(m, callee)
    if code is None or code.co_flags & inspect.CO_VARARGS:
        return pack()
    names = code.co_varnames[n_bound : code.co_argcount]
    return pack(*map(literal, range(len(set(names) - set(defaults)), len(names) + 1)))


@primitive
def _named_parameters(m: Machine, callee: Value, args: Tuple) -> Value:
    """The name and default of each parameter that `args` leave over, and whether others are taken too."""
    code, n_bound, defaults = _signature(m, callee)
    if code is None:
        return pack(pack(), literal(True))
    first = max(min(n_bound + len(args.items), code.co_argcount), code.co_posonlyargcount)
    names = code.co_varnames[first : code.co_argcount + code.co_kwonlyargcount]
    pairs = [pack(literal(name), calls.as_value(m, defaults.get(name, MISSING))) for name in names]
    return pack(pack(*pairs), literal(bool(code.co_flags & inspect.CO_VARKEYWORDS)))


@primitive
def _call_spread(m: Machine, callee: Value, rest: Value, pairs: Tuple) -> None:
    """Call a function whose `*args` is to be this sequence of run-time length."""
    calls.call(
        m, callee, (Spread(None, (rest,)),), {each.items[0].known: each.items[1] for each in pairs.items}
    )


@helper
def called_with(function: Any, args: Any, keywords: Any) -> Any:
    if not is_keywords(keywords):
        refuse("a call with both `*` on a list and `**`", "pass the arguments by name")
    if keywords or not _counts(function):
        return _call_spread(function, tuple(args), pairs_in(keywords))
    return _called_unpacked(function, tuple(args), _counts(function))


def _called_unpacked(function: Any, args: Any, counts: Any) -> Any:
    if len(counts) > 1 and len(args) != counts[0]:
        return _called_unpacked(function, args, counts[1:])
    return function(*unpacked(args, counts[0]))


@helper
def called_with_dict(function: Any, args: Any, keywords: Any) -> Any:
    left = dict_of_keywords(keywords)
    parameters, takes_others = _named_parameters(function, args)
    pairs = _taken(left, parameters)
    if takes_others:
        return called_by_name(function, args, pairs, ((DICT, left),))
    if left:
        raise TypeError
    return called_by_name(function, args, pairs)


def _taken(left: Any, parameters: Any) -> Any:
    if not parameters:
        return ()
    name, default = parameters[0]
    if default is MISSING and name not in left:
        raise TypeError
    return concatenated(((name, left.pop(name, default)),), _taken(left, parameters[1:]))
