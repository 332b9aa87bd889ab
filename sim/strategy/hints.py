"""Checks a parameter's value against its annotation."""

from __future__ import annotations

import functools
import inspect
import numbers
import sys
import types
import typing
from typing import Any

_WORDS = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "text",
    tuple: "a tuple",
    list: "a list",
    dict: "a dict",
    type(None): "None",
}
_UNIONS = (typing.Union, types.UnionType)


# From 3.14 annotations are evaluated when they are read, and may name what only a type checker imports.
if sys.version_info >= (3, 14):
    from annotationlib import Format

    own_annotations = functools.partial(inspect.get_annotations, format=Format.FORWARDREF)
    signature_of = functools.partial(inspect.signature, annotation_format=Format.FORWARDREF)
else:
    own_annotations, signature_of = inspect.get_annotations, inspect.signature


def evaluated(hint: Any, owner: type) -> Any:
    """An annotation of class `owner` as an object, or Any if it is text that cannot be looked up."""
    holder = types.SimpleNamespace(__annotations__={"hint": hint})
    scope = getattr(sys.modules.get(owner.__module__), "__dict__", {})
    try:
        return typing.get_type_hints(holder, scope)["hint"]
    except Exception:
        return Any


def fit(value: Any, hint: Any) -> Any:
    """`value` as the type that `hint` names (2 becomes 2.0 for a float). Raises TypeError if it is none.

    Only plain types are checked: any value passes for an annotation such as a protocol or a model's class.
    """
    kind, inner = typing.get_origin(hint) or hint, typing.get_args(hint)
    if kind in _UNIONS:
        for option in sorted(inner, key=lambda option: option is not type(value)):
            try:
                return fit(value, option)
            except TypeError:
                continue
    elif kind is typing.Literal:
        if value in inner:
            return value
    elif kind in (bool, int, float):
        return _number(value, kind)
    elif kind in (tuple, list):
        if _is_named(type(value), "numpy", "ndarray"):
            return value
        if isinstance(value, tuple | list | range):
            return _sequence(value, kind, inner)
    elif kind in (str, dict, type(None)):
        if isinstance(value, kind):
            return value
    elif _is_named(kind, "numpy", "ndarray"):
        if isinstance(value, tuple | list):
            return sys.modules["numpy"].array(value)
        if not isinstance(value, str | numbers.Number):
            return value
    elif _is_named(kind, "sim.cards.cards", "Card", "CardSet"):
        if isinstance(value, str | kind):
            return kind(value) if isinstance(value, str) else value
    else:
        return value
    raise TypeError


def in_words(hint: Any) -> str:
    """What `hint` asks for, to end the sentence "It must be ..."."""
    kind, inner = typing.get_origin(hint) or hint, typing.get_args(hint)
    if kind in _UNIONS:
        return " or ".join(map(in_words, inner))
    if kind is typing.Literal:
        return "one of " + ", ".join(map(repr, inner))
    if inner and kind in (tuple, list):
        return f"a {hint}"
    return _WORDS.get(kind) or ("an array" if kind.__name__ == "ndarray" else f"a {kind.__name__}")


def _is_named(kind: Any, module: str, *names: str) -> bool:
    return isinstance(kind, type) and kind.__module__ == module and kind.__name__ in names


def _number(value: Any, kind: type) -> Any:
    is_flag = isinstance(value, bool) or _is_named(type(value), "numpy", "bool")
    if kind is bool:
        if is_flag or (isinstance(value, numbers.Integral) and value in (0, 1)):
            return bool(value)
    elif isinstance(value, numbers.Real) and not is_flag and (kind is float or value % 1 == 0):
        return kind(value)
    raise TypeError


def _sequence(value: Any, kind: type, inner: tuple[Any, ...]) -> Any:
    if hasattr(value, "_fields"):
        return value
    if not inner:
        return value if isinstance(value, kind) else kind(value)
    hints = [inner[0]] * len(value) if kind is list or inner[-1] is ... else inner
    if len(hints) != len(value):
        raise TypeError
    return kind(map(fit, value, hints))
