"""Statistics, and the questions about strategies that are answered by playing them.

`Run` reaches the few names in `__init__.pyi` through this module, which imports each on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
