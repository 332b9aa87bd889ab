"""Python's built-ins, written in Python over a few primitives, and compiled along with the strategy.

This code is read, not run. A `raise` deoptimises: the interpreter plays the game again. Its message, if it
has one, says why. `throw` raises an exception that the strategy can catch.

A test on a type or on the length of a fixed tuple is settled at translation time, so the other branch costs
nothing, and recursion over a fixed tuple unrolls. A class with `_FIELDS` is an immutable record that models
the type `_REAL`.
"""

import importlib
import pkgutil

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
