"""One strategy at the table: its compiled functions, and its instance for the interpreter."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sim.engine import layout as at
from sim.games import METHODS
from sim.strategy.base import Strategy
from sim.strategy.state.copies import Copier

if TYPE_CHECKING:
    from sim.compiler import NativeSeat


class Seat:
    def __init__(self, strategy: Strategy, compile: bool, methods: Sequence[str] = METHODS) -> None:
        self._methods = methods
        self.native: NativeSeat | None = None
        if compile:
            from sim.compiler import compile_strategy

            self.native = compile_strategy(strategy, methods).seat()
        self.copier = Copier(strategy)
        self._class = type(strategy)
        start_game = strategy.start_game
        self._greets = getattr(start_game, "__func__", None) is not Strategy.start_game
        #: Whether any method is interpreted, as last bound.
        self.interprets = False
        #: The inherited methods that run natively beside interpreted ones, as last bound.
        self.defaults: frozenset[str] = frozenset()
        self.instance: Any = None

    def bind(self, words: memoryview, number: int, natively: bool = True) -> None:
        """Writes the binding of strategy `number`. Unless `natively`, every method is interpreted."""
        native = self.native if natively else None
        compiled = native.methods if native else {}
        functions = {name: compiled.get(name, at.INTERPRETED) for name in self._methods}
        if not self._greets:
            functions["start_game"] = at.SKIPPED
        binding = at.BINDINGS + number * at.BINDING_WORDS
        for phase, name in enumerate(METHODS):
            words[binding + phase] = functions.get(name, at.INTERPRETED)
        words[binding + at.RESET] = native.reset if native else 0
        words[binding + at.SELF] = native.self_at if native else 0
        self.interprets = at.INTERPRETED in functions.values()
        self.defaults = frozenset(compiled)

    def has_replaced_a_default(self) -> bool:
        """Whether the instance has, during this game, put a method of its own in place of a native one."""
        return type(self.instance) is not self._class or not self.defaults.isdisjoint(self.instance.__dict__)

    def begin_game(self) -> None:
        if self.interprets:
            self.instance = self.copier.fresh()
