"""Plays the turns of a game of Gin, by asking each seat's strategy."""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.bindings import ask, binding_at, is_interpreted
from sim.games.gin.turn import gin_discard, gin_draw, knock
from sim.native.kernel import Words, routine


@routine
def gin_turns(game: Words) -> int:
    while game[at.PHASE] != at.OVER:
        if game[at.PHASE] == at.DRAW:
            binding = binding_at(game, game[at.SEAT])
            game[at.FUEL] -= 1
            if game[at.FUEL] < 0:
                return at.PAUSED
            if is_interpreted(game, binding, at.DRAW):
                return at.WAITING + at.DRAW
            reply = ask(game, binding, at.DRAW)
            fault = at.BAILED_OUT if reply < 0 else gin_draw(game, reply)
            if fault:
                return fault
        binding = binding_at(game, game[at.SEAT])  # A pass moves on to the other seat.
        if game[at.PHASE] == at.DISCARD:
            if is_interpreted(game, binding, at.DISCARD):
                return at.WAITING + at.DISCARD
            reply = ask(game, binding, at.DISCARD)
            fault = at.BAILED_OUT if reply < 0 else gin_discard(game, reply)
            if fault:
                return fault
        if game[at.PHASE] == at.KNOCK:
            if is_interpreted(game, binding, at.KNOCK):
                return at.WAITING + at.KNOCK
            reply = ask(game, binding, at.KNOCK)
            fault = at.BAILED_OUT if reply < 0 else knock(game, reply)
            if fault:
                return fault
        elif game[at.PHASE] == at.PLAY:  # Only a made-up position has this phase.
            return at.NO_PLAYS
    return at.FINISHED
