"""From a name, a class or an instance to a strategy that is fit to play."""

from __future__ import annotations

import importlib
import importlib.util
import os
import re
import reprlib
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from sim.errors import InputError, suggestion
from sim.loading import shipped
from sim.loading.catalogue import builtins
from sim.loading.files import failure, load_file
from sim.loading.labels import label
from sim.loading.literals import read_arguments
from sim.loading.methods import check_methods
from sim.models.learned import Learned
from sim.models.learned_file import SUFFIX
from sim.strategy.base import Strategy
from sim.strategy.parameters import build, declared

__all__ = ["builtins", "label", "nearest_spelling", "read_name", "resolve"]

_ARGUMENTS = r"\s*(?:\((?P<arguments>.*)\))?"
_NAME = re.compile(rf"(?P<head>[^()]*?){_ARGUMENTS}", re.DOTALL)
# A file's path may hold brackets of its own, in pairs.
_FILE = re.compile(rf"(?P<head>(?:[^()]|\([^()]*\))*?\.(?:npz|py(?:\s*:[^():]*)?)){_ARGUMENTS}", re.DOTALL)


#: A strategy as a name, a class or an instance.
StrategyLike = str | os.PathLike[str] | type[Strategy] | Strategy


def resolve(strategy: StrategyLike) -> Strategy:
    """The instance that a line-up's entry stands for.

    A name is `greedy`, `greedy(param=1)`, `package.module:Class`, `path/to/file.py:Class`, or the
    `path/to/file.npz` of a player that `learn` trained.
    """
    found: Any = strategy
    if isinstance(found, str | os.PathLike):
        found = build(*read_name(os.fspath(found)))
    elif _is_strategy_class(found):
        found = build(found, {})
    elif not isinstance(found, Strategy):
        raise _not_a_strategy(found)
    check_methods(found)
    return found


def read_name(name: str) -> tuple[type[Strategy], dict[str, Any]]:
    """The class that `name` stands for, and the parameters that it gives."""
    parts = _FILE.fullmatch(name.strip()) or _NAME.fullmatch(name.strip())
    if parts is None:
        raise InputError(f"Cannot read the strategy {name!r}. Write name, or name(parameter=value, ...).")
    head = parts["head"].strip()
    values: dict[str, Any] = {}
    if head.lower().endswith(SUFFIX):
        cls: type[Strategy] = Learned
        values["weights"] = _path(head)
    elif head.lower().endswith(".py"):
        cls = _class_in(load_file(_path(head)), head, "")
    elif ":" in head:
        source, _, class_name = (part.strip() for part in head.rpartition(":"))
        is_path = source.lower().endswith(".py") or "/" in source or os.sep in source
        cls = _class_in(load_file(_path(source)) if is_path else _module(source), source, class_name)
    else:
        cls = _builtin(head)
    for typed, value in read_arguments(parts["arguments"] or ""):
        key = nearest_spelling(typed, declared(cls)) or typed
        if key in values:
            raise InputError(f"{name!r} gives the parameter {key!r} twice. Keep one.")
        values[key] = value
    return cls, values


def nearest_spelling(typed: str, names: Iterable[str]) -> str | None:
    """The one of `names` that differs from `typed` at most in case, spaces, `-` and `_`."""
    alike = [name for name in names if _letters(name) == _letters(typed)]
    return typed if typed in alike else next(iter(alike), None)


def _letters(name: str) -> str:
    return re.sub(r"[\s_\-\ufeff]", "", name).casefold()


def _path(text: str) -> Path:
    return Path(os.path.expanduser(text))


def _builtin(typed: str) -> type[Strategy]:
    known = builtins()
    name = nearest_spelling(typed, known)
    if name is None:
        raise InputError(
            f"Unknown strategy {typed!r}.{suggestion(typed, known)} "
            f"Give one of {', '.join(known)}, or your own as file.py:Class."
        )
    return known[name]


def _module(name: str) -> ModuleType:
    """The module of this name. As for `python -m`, the working folder is searched first."""
    if not all(part.replace("-", "_").isidentifier() for part in name.split(".")):
        raise InputError(f"{name!r} is no module or file. Write package.module:Class or file.py:Class.")
    stem = Path(*name.split("."))
    local = next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)
    if local and shipped.FOLDER not in local.resolve().parents:
        imported = getattr(sys.modules.get(name), "__file__", None)
        if imported is None or Path(imported).resolve() != local.resolve():
            return load_file(local)
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise InputError(
                f"There is no module {name!r}. Install it, or give its file as path/to/file.py:Class."
            ) from None
        raise InputError(failure(Path(name), error)) from error


def _class_in(module: ModuleType, source: str, typed: str) -> type[Strategy]:
    classes = {name: value for name, value in vars(module).items() if _is_strategy_class(value)}
    classes.pop("Strategy", None)
    own = [name for name, cls in classes.items() if cls.__module__ == module.__name__] or list(classes)
    if name := nearest_spelling(typed, classes):
        return classes[name]
    if typed in vars(module):
        if isinstance(vars(module)[typed], Strategy):
            raise InputError(f"{source}:{typed} is an instance. Name its class, with parameters in brackets.")
        raise _not_a_strategy(vars(module)[typed])
    if not own:
        raise InputError(f"{source} has no strategy. Define one as `class {typed or 'Mine'}(sim.Strategy):`.")
    if not typed and len(own) == 1:
        return classes[own[0]]
    if not typed:
        raise InputError(
            f"{source} has several strategies: {', '.join(own)}. Name one, as {source}:{own[0]}."
        )
    raise InputError(f"{source} has no class {typed!r}.{suggestion(typed, own)} It has: {', '.join(own)}.")


def _is_strategy_class(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, Strategy)


def _not_a_strategy(value: Any) -> InputError:
    cls = value if isinstance(value, type) else type(value)
    if isinstance(value, type) or (hasattr(cls, "discard") and not isinstance(value, set)):
        return InputError(
            f"{cls.__name__} is no strategy. Define it as `class {cls.__name__}(sim.Strategy):`."
        )
    shown = " ".join(reprlib.repr(value).split())
    return InputError(f"{shown} is no strategy. Give a name such as 'greedy', or a subclass of sim.Strategy.")
