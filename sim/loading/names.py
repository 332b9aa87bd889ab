"""Reads a line-up, and each strategy's name in it, such as `greedy(param=1)` or `file.py:Class`."""

from __future__ import annotations

import importlib
import importlib.util
import os
import pkgutil
import re
import sys
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from sim.errors import InputError, SimWarning, shown, suggestion
from sim.loading import shipped
from sim.loading.files import failure, load_file
from sim.loading.methods import check_methods
from sim.models.learned import SUFFIX, Learned
from sim.rules.options import letters_of
from sim.strategy.base import Strategy, builtin_name, label
from sim.strategy.parameters import build, declared, is_strategy_class
from sim.strategy.program import PREFIX, Program
from sim.strategy.state.code import is_builtin_file
from sim.text import read_value, split_commas

_ARGUMENTS = r"\s*(?:\((?P<arguments>.*)\))?"
_NAME = re.compile(rf"(?P<head>[^()]*?){_ARGUMENTS}", re.DOTALL)
# A file's path may hold brackets of its own, in pairs.
_FILE = re.compile(rf"(?P<head>(?:[^()]|\([^()]*\))*?\.(?:npz|py(?:\s*:[^():]*)?)){_ARGUMENTS}", re.DOTALL)

#: A strategy as a name, a class or an instance.
StrategyLike = str | os.PathLike[str] | type[Strategy] | Strategy

#: Strategies in a list, or by label.
Lineup = Iterable[StrategyLike] | Mapping[str, StrategyLike]
# Python makes these of bytes that it cannot decode. No table or file can hold one.
_SURROGATE = re.compile("[\ud800-\udfff]")


def resolve(strategy: StrategyLike) -> Strategy:
    """The instance that a line-up's entry stands for.

    A name is `greedy`, `greedy(param=1)`, `package.module:Class`, `path/to/file.py:Class`, the
    `path/to/file.npz` of a player that `learn` trained, or `program:COMMAND`.
    """
    found: Any = strategy
    if isinstance(found, str | os.PathLike):
        found = build(*_read_name(os.fspath(found)))
    elif is_strategy_class(found):
        found = build(found, {})
    elif not isinstance(found, Strategy):
        raise _not_a_strategy(found)
    check_methods(found)
    return found


def _read_name(name: str) -> tuple[type[Strategy], dict[str, Any]]:
    """The class that `name` stands for, and the parameters that it gives."""
    if name.strip().lower().startswith(PREFIX):
        return Program, {"command": name.strip()[len(PREFIX) :]}
    parts = _FILE.fullmatch(name.strip()) or _NAME.fullmatch(name.strip())
    if parts is None:
        raise InputError(f"Cannot read the strategy {name!r}. Write name, or name(parameter=value, ...).")
    head = parts["head"].strip()
    values: dict[str, Any] = {}
    if head.lower().endswith(SUFFIX):
        cls: type[Strategy] = Learned
        values["weights"] = Path(os.path.expanduser(head))
    elif head.lower().endswith(".py"):
        cls = _class_in(head, "")
    elif ":" in head:
        cls = _class_in(*map(str.strip, head.rsplit(":", 1)))
    else:
        cls = _builtin(head)
    for part in split_commas(parts["arguments"] or ""):
        typed, equals, value = part.partition("=")
        if not equals or not re.fullmatch(r"\w[\w -]*", typed):
            raise InputError(f"Cannot read the parameter {part!r}. Write it as name=value.")
        key = _nearest_spelling(typed.strip(), declared(cls)) or typed.strip()
        if key in values:
            raise InputError(f"{name!r} gives the parameter {key!r} twice. Keep one.")
        values[key] = read_value(value)
    return cls, values


def _nearest_spelling(typed: str, names: Iterable[str]) -> str | None:
    """The one of `names` that differs from `typed` at most in case, spaces, `-` and `_`."""
    alike = [name for name in names if letters_of(name) == letters_of(typed)]
    return typed if typed in alike else next(iter(alike), None)


def builtins() -> dict[str, type[Strategy]]:
    """The public Strategy classes of the `strategies` package beside `sim`, by name, alphabetically."""
    package = _package()
    found: dict[str, type[Strategy]] = {}
    for entry in pkgutil.iter_modules(shipped.__path__):
        if entry.name.startswith("_"):
            continue
        try:
            module = importlib.import_module(f"{package}.{entry.name}")
        except Exception as error:
            # One unfinished file must not take the other strategies with it.
            problem = failure(Path(shipped.__path__[0], f"{entry.name}.py"), error)
            warnings.warn(f"{problem} Its strategies are left out.", SimWarning, stacklevel=2)
            continue
        for cls in vars(module).values():
            name = builtin_name(cls) if is_strategy_class(cls) else None
            if name and cls.__module__.startswith(module.__name__) and found.setdefault(name, cls) is not cls:
                raise InputError(
                    f"{found[name].__module__} and {cls.__module__} both define {name!r}. Rename one class."
                )
    return dict(sorted(found.items()))


def _package() -> str:
    """`strategies` if importing that name gives the built-ins, and otherwise their other name."""
    try:
        spec = importlib.util.find_spec("strategies")
        if spec and spec.origin and is_builtin_file(spec.origin):
            return importlib.import_module("strategies").__name__
    except Exception:
        # The package itself is broken; the other name skips its __init__ and reports each file.
        pass
    return shipped.__name__


def _builtin(typed: str) -> type[Strategy]:
    known = builtins()
    name = _nearest_spelling(typed, known)
    if name is None:
        raise InputError(
            f"Unknown strategy {typed!r}.{suggestion(typed, known)} "
            f"Give one of {', '.join(known)}, or your own as file.py:Class."
        )
    return known[name]


def _module(name: str) -> ModuleType:
    """The module of this name or path. As for `python -m`, the working folder is searched first."""
    if name.lower().endswith(".py") or "/" in name or os.sep in name:
        return load_file(Path(os.path.expanduser(name)))
    if not all(part.replace("-", "_").isidentifier() for part in name.split(".")):
        raise InputError(f"{name!r} is no module or file. Write package.module:Class or file.py:Class.")
    stem = Path(*name.split("."))
    local = next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)
    if local and not is_builtin_file(local.absolute()):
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


def _class_in(source: str, typed: str) -> type[Strategy]:
    module = _module(source)
    classes = {name: value for name, value in vars(module).items() if is_strategy_class(value)}
    classes.pop("Strategy", None)
    own = [name for name, cls in classes.items() if cls.__module__ == module.__name__] or list(classes)
    if name := _nearest_spelling(typed, classes):
        return classes[name]
    if typed in vars(module):
        if isinstance(vars(module)[typed], Strategy):
            raise InputError(f"{source}:{typed} is an instance. Name its class, with parameters in brackets.")
        raise _not_a_strategy(vars(module)[typed])
    if not own:
        raise InputError(f"{source} has no strategy. Define one as `class {typed or 'Mine'}(sim.Strategy):`.")
    if not typed and len(own) == 1:
        return classes[own[0]]
    problem = f"no class {typed!r}.{suggestion(typed, own)}" if typed else "several strategies."
    raise InputError(f"{source} has {problem} Name one of {', '.join(own)}, as in {source}:{own[0]}.")


def _not_a_strategy(value: Any) -> InputError:
    if isinstance(value, type) or (hasattr(value, "discard") and not isinstance(value, set)):
        name = (value if isinstance(value, type) else type(value)).__name__
        return InputError(f"{name} is no strategy. Define it as `class {name}(sim.Strategy):`.")
    return InputError(
        f"{shown(value)} is no strategy. Give a name such as 'greedy', or a subclass of sim.Strategy."
    )


def resolve_lineup(lineup: Lineup) -> dict[str, Strategy]:
    """Instances by label, from a list of names, classes or instances, or a dict of label to those.

    Repeats in a list are numbered: `greedy#1`, `greedy#2`.
    """
    if isinstance(lineup, Mapping):
        for key in lineup:
            if not isinstance(key, str) or not key.strip():
                raise InputError(f"A label must be text that is not empty, such as 'mine', not {key!r}.")
            if half := _SURROGATE.search(key):
                raise InputError(
                    f"The label {shown(key)} holds {half[0]!r}, half a character. Choose another."
                )
        return {str(key): resolve(entry) for key, entry in lineup.items()}
    if isinstance(lineup, str | bytes | set | frozenset) or not isinstance(lineup, Iterable):
        why = " A set has no order, so the seed would not fix the games." * isinstance(
            lineup, set | frozenset
        )
        raise InputError(f"The line-up must be a list of strategies, such as ['greedy', 'random'].{why}")
    strategies = [resolve(entry) for entry in lineup]
    labels = [label(strategy) for strategy in strategies]
    return {
        f"{name}#{labels[:place].count(name) + 1}" if labels.count(name) > 1 else name: strategies[place]
        for place, name in enumerate(labels)
    }
