"""A strategy simulator and analytics tool for Basic Rummy and Gin Rummy.

>>> import sim
>>> run = sim.simulate(["greedy", "random"], n_games=1000, seed=1)
>>> len(run.games)
1000
"""

import lazy_loader as _lazy_loader

# `__init__.pyi` lists the public names. Each is imported on first use, so that `rummy-sim --help` does not
# wait for pandas.
__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
