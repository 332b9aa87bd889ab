"""One strategy at the table: its compiled functions, and its instance for the interpreter."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sim.engine import layout as at
from sim.strategy.base import METHODS, Strategy
from sim.strategy.copies import Copier

if TYPE_CHECKING:
    from sim.compiler import NativeSeat


class Seat:
    def __init__(self, strategy: Strategy, compile: bool) -> None:
        self.native: NativeSeat | None = None
        if compile:
            from sim.compiler import compile_strategy

            self.native = compile_strategy(strategy).seat()
        self.copier = Copier(strategy)
        start_game = strategy.start_game
        self._greets = getattr(start_game, "__func__", None) is not Strategy.start_game
        #: Whether any method is interpreted, as last bound.
        self.interprets = False
        #: The native state, where interpreted methods share it.
        self.shared: NativeSeat | None = None
        self.instance: Any = None
        #: The games played again because compiled code gave up, and whether the user was told.
        self.replays = 0
        self.warned = False

    def bind(self, words: memoryview, number: int, natively: bool = True) -> None:
        """Writes the binding of strategy `number`. Unless `natively`, every method is interpreted."""
        native = self.native if natively else None
        methods = list(native.methods) if native else [at.INTERPRETED] * len(METHODS)
        if not self._greets:
            methods[at.START] = at.SKIPPED
        binding = at.BINDINGS + number * at.BINDING_WORDS
        for phase, method in enumerate(methods):
            words[binding + phase] = method
        words[binding + at.RESET] = native.reset if native else 0
        words[binding + at.SELF] = native.self_at if native else 0
        self.interprets = at.INTERPRETED in methods
        self.shared = native if native and self.interprets and native.shares_state else None

    def begin_game(self) -> None:
        if self.interprets:
            self.instance = self.copier.fresh()
