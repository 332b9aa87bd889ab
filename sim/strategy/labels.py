"""What a strategy is called in tables and charts."""

from __future__ import annotations

import enum
import inspect
import numbers
import re
import sys
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from sim.cards.cards import Card, CardSet
from sim.strategy.parameters import REQUIRED, is_strategy_class, parameters
from sim.strategy.state.code import is_builtin_file
from sim.strategy.state.fingerprint import fingerprint

if TYPE_CHECKING:
    from sim.strategy.base import Strategy

_LONGEST_VALUE = 32


def label(strategy: Strategy, without: Collection[str] = ()) -> str:
    """A built-in's name or a user's class name, plus any parameters that are not the defaults.

    The parameters in `without` are left out, for a caller that varies them.
    """
    if own_label := vars(type(strategy)).get("__label__"):  # A learned player is named after its file.
        return str(own_label(strategy))
    name = builtin_name(type(strategy)) or type(strategy).__name__
    return call_text(name, strategy, without).removesuffix("()")


def builtin_name(cls: type) -> str | None:
    """`high-card` for the built-in class HighCard; None for a class that is not built in."""
    if cls.__name__.startswith("_") or cls.__qualname__ != cls.__name__ or inspect.isabstract(cls):
        return None
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    if file is None or not is_builtin_file(file):
        return None
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_", "-", cls.__name__).lower()


def call_text(name: str, strategy: Strategy, without: Collection[str] = ()) -> str:
    """`name(a=1, b=2)`, with the strategy's parameters that are not the defaults."""
    defaults = parameters(type(strategy))
    changed = [
        f"{key}={value_text(value)}"
        for key, value in parameters(strategy).items()
        if key not in without and not _same(value, defaults.get(key, REQUIRED))
    ]
    return f"{name}({', '.join(changed)})"


def value_text(value: Any) -> str:
    """A parameter's value, short and the same in every process: if need be, its type and a hash."""
    if is_strategy_class(type(value)):
        return label(value)
    try:
        text = _literal(value)
    except RecursionError:
        text = None
    if text is not None and len(text) <= _LONGEST_VALUE:
        return text
    kind = type(value).__name__
    return f"{'array' if kind == 'ndarray' else kind}:{fingerprint(value)[:6]}"


def without_hashes(text: str) -> str:
    """A label less the hashes that `value_text` put in it, but for those of plain data."""
    return re.sub(r"\b(?!(?:array|list|tuple|dict|str):)(\w+):[0-9a-f]{6}\b", r"\1", text)


def _literal(value: Any) -> str | None:
    if isinstance(value, enum.Enum):
        return value.name
    if type(value).__module__ == "numpy" and getattr(value, "shape", None) == ():
        value = value.item()
    if value is None or isinstance(value, numbers.Number | str):
        return repr(value)
    if isinstance(value, Card | CardSet):
        return repr(str(value))
    if inspect.isclass(value) or inspect.isfunction(value) or inspect.isbuiltin(value):
        return value.__name__ if value.__name__.isidentifier() else None
    if not isinstance(value, tuple | list | dict) or len(value) > _LONGEST_VALUE:
        return None
    if isinstance(value, dict):
        return "{" + ", ".join(f"{value_text(key)}: {value_text(value[key])}" for key in value) + "}"
    items = ", ".join(map(value_text, value))
    return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"


def _same(value: Any, default: Any) -> bool:
    if value is default or default is REQUIRED:
        return value is default
    if isinstance(value, numbers.Number | str) and isinstance(default, numbers.Number | str):
        return bool(value == default)
    if isinstance(value, tuple | list) and isinstance(default, tuple | list):
        return len(value) == len(default) and all(map(_same, value, default))
    return type(value) is type(default) and fingerprint(value) == fingerprint(default)
