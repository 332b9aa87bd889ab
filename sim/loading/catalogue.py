"""The built-in strategies: every public Strategy class in the `strategies` package beside `sim`."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import inspect
import pkgutil
import re
import sys
import warnings
from pathlib import Path

from sim.errors import InputError, SimWarning
from sim.loading import shipped
from sim.loading.files import failure
from sim.strategy.base import Strategy


def builtins() -> dict[str, type[Strategy]]:
    """The built-in strategies by name, in alphabetical order."""
    package = _package()
    found: dict[str, type[Strategy]] = {}
    for entry in pkgutil.iter_modules([str(shipped.FOLDER)]):
        if entry.name.startswith("_"):
            continue
        try:
            module = importlib.import_module(f"{package}.{entry.name}")
        except Exception as error:
            # One unfinished file must not take the other strategies with it.
            problem = failure(shipped.FOLDER / f"{entry.name}.py", error)
            warnings.warn(f"{problem} Its strategies are left out.", SimWarning, stacklevel=2)
            continue
        for cls in vars(module).values():
            name = builtin_name(cls) if isinstance(cls, type) and issubclass(cls, Strategy) else None
            if name and cls.__module__.startswith(module.__name__) and found.setdefault(name, cls) is not cls:
                raise InputError(
                    f"{found[name].__module__} and {cls.__module__} both define {name!r}. Rename one class."
                )
    return dict(sorted(found.items()))


def builtin_name(cls: type) -> str | None:
    """`high-card` for the built-in class HighCard; None for a class that is not built in."""
    if cls.__name__.startswith("_") or cls.__qualname__ != cls.__name__ or inspect.isabstract(cls):
        return None
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    if file is None or not _is_shipped(file):
        return None
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_", "-", cls.__name__).lower()


@functools.lru_cache(maxsize=256)
def _is_shipped(file: str) -> bool:
    return Path(file).resolve().is_relative_to(shipped.FOLDER)


def _package() -> str:
    """`strategies` if importing that name gives the built-ins, and otherwise their other name."""
    try:
        spec = importlib.util.find_spec("strategies")
        if spec and spec.origin and _is_shipped(spec.origin):
            return importlib.import_module("strategies").__name__
    except Exception:
        # The package itself is broken; the other name skips its __init__ and reports each file.
        pass
    return shipped.__name__
