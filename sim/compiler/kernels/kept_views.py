"""A view that is kept on self. As in the interpreter, it moves to a copy of the game when the call ends.

So memory holds the address of that copy from the start, and reading it in the same call gives the game.
"""

from __future__ import annotations

from sim.compiler.kernels import FAILED, native
from sim.compiler.memory import FULL_ARENA, GAME_ARENA, KEPT_VIEW
from sim.compiler.registry import helper
from sim.engine.layout import GAME_WORDS
from sim.native.kernel import Words, int64s


@helper
@native(FULL_ARENA)
def stored_view(seat: Words, game: int, view: int) -> int:
    if view != game:
        return view
    if not seat[KEPT_VIEW]:
        if seat[GAME_ARENA + 1] - seat[GAME_ARENA] <= 8 * GAME_WORDS:
            return FAILED
        seat[KEPT_VIEW] = seat[GAME_ARENA]
        seat[GAME_ARENA] += 8 * GAME_WORDS
    return seat[KEPT_VIEW]


@helper
@native(is_inlined=True)
def loaded_view(seat: Words, game: int, view: int) -> int:
    return game if view == seat[KEPT_VIEW] else view


@native()
def copy_if_kept(seat: Words, game: Words) -> int:
    """The address of the copy, or 0."""
    copy, seat[KEPT_VIEW] = seat[KEPT_VIEW], 0
    for word in range(GAME_WORDS if copy else 0):
        int64s(copy)[word] = game[word]
    return copy
