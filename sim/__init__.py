"""A strategy simulator and analytics tool for Basic Rummy.

>>> import sim
>>> run = sim.simulate(["greedy", "random"], n_games=1000, seed=1)
>>> len(run.games)
1000
"""

import importlib
from typing import TYPE_CHECKING, Any

from sim.errors import CompileWarning, InputError, SimError, SimWarning, StorageError, StrategyError
from sim.version import __version__

if TYPE_CHECKING:
    from sim.analysis.check import check_strategy
    from sim.analysis.comparison import compare
    from sim.analysis.explanation import explain
    from sim.analysis.sweeps import sweep
    from sim.analysis.tournaments import tournament
    from sim.analysis.tuning import tune
    from sim.game.cards import Card, CardSet
    from sim.game.plays import GoRummy, LayOff, Meld
    from sim.game.rules import Rules
    from sim.play.rollouts import Rollouts
    from sim.report.api import write_report
    from sim.report.deal_sizes import deal_sizes
    from sim.results.run import Run, load
    from sim.running.api import play_matches, simulate
    from sim.strategy.base import Strategy
    from sim.strategy.positions import deadwood, position
    from sim.strategy.view import View

# Each name is imported on first use, so that `rummy-sim --help` does not wait for pandas.
_MODULES = {
    "Card": "game.cards",
    "CardSet": "game.cards",
    "GoRummy": "game.plays",
    "LayOff": "game.plays",
    "Meld": "game.plays",
    "Rollouts": "play.rollouts",
    "Rules": "game.rules",
    "Run": "results.run",
    "Strategy": "strategy.base",
    "View": "strategy.view",
    "check_strategy": "analysis.check",
    "compare": "analysis.comparison",
    "deadwood": "strategy.positions",
    "deal_sizes": "report.deal_sizes",
    "explain": "analysis.explanation",
    "load": "results.run",
    "play_matches": "running.api",
    "position": "strategy.positions",
    "simulate": "running.api",
    "sweep": "analysis.sweeps",
    "tournament": "analysis.tournaments",
    "tune": "analysis.tuning",
    "write_report": "report.api",
}

__all__ = [
    "Card",
    "CardSet",
    "CompileWarning",
    "GoRummy",
    "InputError",
    "LayOff",
    "Meld",
    "Rollouts",
    "Rules",
    "Run",
    "SimError",
    "SimWarning",
    "StorageError",
    "Strategy",
    "StrategyError",
    "View",
    "__version__",
    "check_strategy",
    "compare",
    "deadwood",
    "deal_sizes",
    "explain",
    "load",
    "play_matches",
    "position",
    "simulate",
    "sweep",
    "tournament",
    "tune",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sim' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"sim.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return list(__all__)
