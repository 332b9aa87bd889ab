"""The games. Each folder or file here, but for `common`, defines one as `GAME`, and is found by itself."""

from __future__ import annotations

import importlib
import pkgutil
from typing import TYPE_CHECKING

from sim.engine import layout as at
from sim.engine.log import ACTION_MASK
from sim.games.common import encode_nothing
from sim.native.kernel import KERNELS

if TYPE_CHECKING:
    from sim.rules.spec import GameSpec

_MODULES = sorted(found.name for found in pkgutil.iter_modules(__path__) if found.name != "common")
_FOUND: list[GameSpec] = [importlib.import_module(f"{__name__}.{name}").GAME for name in _MODULES]
#: By name. The engine knows a game by its place here.
GAMES = {game.name: game for game in _FOUND}

for _number, _game in enumerate(GAMES.values()):
    for _shared, _own in _game.kernels.items():
        KERNELS[_shared.__name__].overrides[_number] = _own.__name__

#: The names of each game's actions in turn, filled up to the most that a game may have.
ACTIONS = tuple(name for game in _FOUND for name in (*game.actions, *[""] * ACTION_MASK)[: ACTION_MASK + 1])

_BY_PHASE = {decision.phase: decision for game in _FOUND for decision in game.decisions.values()}
#: A decision for each phase after START, from some game that has it.
DECISIONS = tuple(_BY_PHASE[phase] for phase in range(at.DRAW, len(_BY_PHASE) + 1))
#: By phase, over all games: its name, the method that it calls, and what encodes that method's choice.
PHASES = ("start", *(one.name for one in DECISIONS), *[""] * (at.OVER - 1 - len(DECISIONS)), "over")
METHODS = ("start_game", *(one.method for one in DECISIONS))
ENCODERS = (encode_nothing, *(one.encode for one in DECISIONS))
