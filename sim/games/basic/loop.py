"""Plays the turns of a game of Basic Rummy, by asking each seat's strategy."""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.bindings import ask, binding_at, is_interpreted
from sim.games.basic.turn import discard, draw, play
from sim.native.kernel import Words, kernel


@kernel
def basic_turns(game: Words) -> int:
    while game[at.PHASE] != at.OVER:
        binding = binding_at(game, game[at.SEAT])
        if game[at.PHASE] == at.DRAW:
            game[at.FUEL] -= 1
            if game[at.FUEL] < 0:
                return at.PAUSED
            if is_interpreted(game, binding, at.DRAW):
                return at.WAITING + at.DRAW
            reply = ask(game, binding, at.DRAW)
            fault = at.BAILED_OUT if reply < 0 else draw(game, reply)
            if fault:
                return fault
        while game[at.PHASE] == at.PLAY:
            if is_interpreted(game, binding, at.PLAY):
                return at.WAITING + at.PLAY
            reply = ask(game, binding, at.PLAY)
            fault = at.BAILED_OUT if reply < 0 else play(game, reply)
            if fault:
                return fault
        if game[at.PHASE] == at.DISCARD:
            if is_interpreted(game, binding, at.DISCARD):
                return at.WAITING + at.DISCARD
            reply = ask(game, binding, at.DISCARD)
            fault = at.BAILED_OUT if reply < 0 else discard(game, reply)
            if fault:
                return fault
    return at.FINISHED
