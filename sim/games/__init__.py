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

#: A decision for each method, from some game that has it.
DECISIONS = tuple({one.method: one for game in _FOUND for one in game.decisions.values()}.values())
METHODS = ("start_game", *(one.method for one in DECISIONS))
#: By method: the phase that calls it, and what encodes its choice.
PHASE_OF = {"start_game": at.START} | {one.method: one.phase for one in DECISIONS}
ENCODERS = {"start_game": encode_nothing} | {one.method: one.encode for one in DECISIONS}
_NAMES = {at.START: "start", at.OVER: "over"} | {one.phase: one.name for one in DECISIONS}
PHASES = tuple(_NAMES.get(phase, "") for phase in range(at.OVER + 1))
#: By game and phase, the method that is called. A phase that the game lacks has that of another game.
METHOD_AT = tuple(
    tuple(
        next((name for name in (*game.methods, *METHODS) if PHASE_OF[name] == phase), "")
        for phase in range(at.OVER)
    )
    for game in _FOUND
)
