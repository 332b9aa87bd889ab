"""The `strategies` package that sits beside `sim`, under a name that a user's own cannot hide.

Having a `__path__` makes this module a package, so `sim.loading.shipped.x` is `strategies/x.py`.
"""

from sim.strategy.state.code import BUILTINS_FOLDER

__path__ = [str(BUILTINS_FOLDER)]
