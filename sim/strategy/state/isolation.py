"""Runs a strategy's code without the user noticing, for games that they did not ask for."""

from __future__ import annotations

import builtins
import collections
import contextlib
import io
import logging
import operator
import random
import sys
import threading
import types
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from sim.strategy.state.code import is_users_module
from sim.strategy.state.fingerprint import reached

_ABSENT = object()
_LARGEST_ARRAY_BYTES = 2**24
# Two threads that each hid the output would put back the wrong streams.
_lock = threading.RLock()


@contextlib.contextmanager
def without_trace(strategy: Any) -> Iterator[None]:
    """Hide all output, and afterwards put back the globals and other data that the strategy can reach.

    What it does to files, or inside a library, stays done.
    """
    with _lock, contextlib.ExitStack() as undo:
        undo.enter_context(contextlib.redirect_stdout(io.StringIO()))
        undo.enter_context(contextlib.redirect_stderr(io.StringIO()))
        undo.enter_context(warnings.catch_warnings(action="ignore"))
        undo.callback(logging.disable, logging.root.manager.disable)
        logging.disable()
        undo.callback(setattr, sys, "breakpointhook", sys.breakpointhook)
        undo.callback(setattr, builtins, "input", input)
        sys.breakpointhook, builtins.input = lambda *_, **__: None, _no_input
        undo.callback(np.random.set_state, np.random.get_state())
        undo.callback(random.setstate, random.getstate())
        for value in reached(strategy):
            _remember(value, undo)
        yield


def _no_input(prompt: object = "") -> str:
    raise EOFError


def _remember(value: Any, undo: contextlib.ExitStack) -> None:
    """Have `undo` put back what the value itself holds."""
    if isinstance(value, list | collections.deque | set):
        undo.callback(_refill, value, list(value))
    elif isinstance(value, dict):
        undo.callback(_reset, value, dict(value))
    elif isinstance(value, np.ndarray) and value.flags.writeable and value.nbytes < _LARGEST_ARRAY_BYTES:
        undo.callback(np.copyto, value, value.copy())
    elif isinstance(value, random.Random) and not isinstance(value, random.SystemRandom):
        undo.callback(value.setstate, value.getstate())
    elif isinstance(value, np.random.BitGenerator):
        undo.callback(setattr, value, "state", value.state)
    elif isinstance(value, type) and is_users_module(value.__module__):
        undo.callback(_reset_class, value, dict(vars(value)))
    elif isinstance(value, types.FunctionType) and is_users_module(value.__module__):
        for namespace in (value.__globals__, vars(value)):
            undo.callback(_reset, namespace, dict(namespace))
        for cell in value.__closure__ or ():
            with contextlib.suppress(ValueError):  # Not assigned yet.
                undo.callback(setattr, cell, "cell_contents", cell.cell_contents)
    elif hasattr(value, "__dict__") and not isinstance(value, type):
        module = value.__name__ if isinstance(value, types.ModuleType) else type(value).__module__
        if is_users_module(module) or type(value) is types.SimpleNamespace:
            undo.callback(_reset, vars(value), dict(vars(value)))


def _refill(container: Any, items: list[Any]) -> None:
    if len(container) != len(items) or not all(map(operator.is_, container, items)):
        container.clear()
        (container.update if isinstance(container, set) else container.extend)(items)


def _reset(mapping: dict[Any, Any], before: dict[Any, Any]) -> None:
    for key in mapping.keys() - before.keys():
        del mapping[key]
    for key, value in before.items():
        if mapping.get(key, _ABSENT) is not value:
            mapping[key] = value


def _reset_class(cls: type, before: dict[str, Any]) -> None:
    for name in vars(cls).keys() - before.keys():
        delattr(cls, name)
    for name, value in before.items():
        if vars(cls).get(name, _ABSENT) is not value:
            setattr(cls, name, value)
