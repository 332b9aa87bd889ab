"""Lets a feature ask a strategy that is compiled already, which is far quicker than compiling it in."""

from __future__ import annotations

from sim.analysis.decisions.kernels import choice_code
from sim.native.kernel import Words, exported_routine
from sim.native.primitives import call


@exported_routine
def code_of_answer(game: Words, method: int, self_at: int) -> int:
    """The code of the choice that a seat's compiled method makes, or -1 if it bails out."""
    reply = call(method, game, self_at)
    return -1 if reply < 0 else choice_code(game, reply)
