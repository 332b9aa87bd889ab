"""Plays a game by asking each seat's strategy, through the function pointers of its binding."""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.native.kernel import Words, call, kernel, routine
from sim.engine.turn import discard, draw, greet_next, play


@kernel
def binding_at(game: Words, seat: int) -> int:
    return at.BINDINGS + at.BINDING_WORDS * game[at.STRATEGY_AT + seat]


@kernel
def reset_strategy(game: Words, seat: int) -> int:
    """Restores what a compiled strategy keeps on `self`. Negative if it bailed out."""
    binding = binding_at(game, seat)
    return call(game[binding + at.RESET], game, game[binding + at.SELF]) if game[binding + at.RESET] else 0


@routine
def play_on(game: Words) -> int:
    """Plays until the game is FINISHED, fuel runs out, a reply is at fault, or an interpreted one is due."""
    while game[at.PHASE] == at.START:
        binding = binding_at(game, game[at.SEAT])
        method = game[binding + at.START]
        if method == at.INTERPRETED:
            return at.WAITING + at.START
        if method != at.SKIPPED and call(method, game, game[binding + at.SELF]) < 0:
            return at.BAILED_OUT
        greet_next(game)

    while game[at.PHASE] != at.OVER:
        binding = binding_at(game, game[at.SEAT])
        if game[at.PHASE] == at.DRAW:
            game[at.FUEL] -= 1
            if game[at.FUEL] < 0:
                return at.PAUSED
            if game[binding + at.DRAW] == at.INTERPRETED:
                return at.WAITING + at.DRAW
            reply = call(game[binding + at.DRAW], game, game[binding + at.SELF])
            fault = at.BAILED_OUT if reply < 0 else draw(game, reply)
            if fault:
                return fault
        while game[at.PHASE] == at.PLAY:
            if game[binding + at.PLAY] == at.INTERPRETED:
                return at.WAITING + at.PLAY
            reply = call(game[binding + at.PLAY], game, game[binding + at.SELF])
            fault = at.BAILED_OUT if reply < 0 else play(game, reply)
            if fault:
                return fault
        if game[at.PHASE] == at.DISCARD:
            if game[binding + at.DISCARD] == at.INTERPRETED:
                return at.WAITING + at.DISCARD
            reply = call(game[binding + at.DISCARD], game, game[binding + at.SELF])
            fault = at.BAILED_OUT if reply < 0 else discard(game, reply)
            if fault:
                return fault
    return at.FINISHED
