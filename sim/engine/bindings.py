"""How the engine asks a compiled strategy. A binding is its function for each phase, then RESET and SELF."""

from __future__ import annotations

from sim.engine import layout as at
from sim.native.kernel import Words, call, kernel


@kernel
def binding_at(game: Words, seat: int) -> int:
    return at.BINDINGS + at.BINDING_WORDS * game[at.STRATEGY_AT + seat]


@kernel
def is_interpreted(game: Words, binding: int, slot: int) -> bool:
    return game[binding + slot] == at.INTERPRETED


@kernel
def ask(game: Words, binding: int, slot: int) -> int:
    """The reply of the function in a binding's slot. Negative if it bailed out."""
    return call(game[binding + slot], game, game[binding + at.SELF])


@kernel
def reset_strategy(game: Words, seat: int) -> int:
    """Restores what a compiled strategy keeps on `self`. Negative if it bailed out."""
    binding = binding_at(game, seat)
    return ask(game, binding, at.RESET) if game[binding + at.RESET] else 0
