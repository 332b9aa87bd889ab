"""The `strategies` package that sits beside `sim`, under a name that a user's own cannot hide.

Having a `__path__` makes this module a package, so `sim.loading.shipped.x` is `strategies/x.py`.
"""

from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "strategies"
__path__ = [str(FOLDER)]
