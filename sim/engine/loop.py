"""The two ways to move a game on, each of which hands over to the rules of the game in force."""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.bindings import ask, binding_at, is_interpreted
from sim.engine.piles import peek
from sim.engine.turn import greet_next
from sim.games.basic.loop import basic_turns
from sim.games.basic.turn import basic_step
from sim.games.gin.loop import gin_turns
from sim.games.gin.turn import gin_step
from sim.native.kernel import Words, exported_routine, routine


@routine
def play_on(game: Words) -> int:
    """Plays until the game is FINISHED, fuel runs out, a reply is at fault, or an interpreted one is due."""
    while game[at.PHASE] == at.START:
        binding = binding_at(game, game[at.SEAT])
        if is_interpreted(game, binding, at.START):
            return at.WAITING + at.START
        if game[binding + at.START] != at.SKIPPED and ask(game, binding, at.START) < 0:
            return at.BAILED_OUT
        greet_next(game)
    peek(game)
    return gin_turns(game) if game[at.GAME] == at.GIN else basic_turns(game)


@exported_routine
def step(game: Words, reply: int) -> int:
    """Takes the reply that the phase waits for. Returns 0, or the fault in it."""
    if game[at.PHASE] == at.START:
        greet_next(game)
        return 0
    peek(game)
    return gin_step(game, reply) if game[at.GAME] == at.GIN else basic_step(game, reply)
