"""The two ways to move a game on: by one reply, or by asking the compiled strategies.

A strategy's binding is its function for each phase, then RESET and SELF.
"""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.piles import peek
from sim.engine.turn import greet_next
from sim.native.kernel import Words, call, exported_routine, kernel, routine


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


@kernel
def take_reply(game: Words, reply: int) -> int:
    """The hook that holds a game's rules. It carries out the phase's reply, and returns 0 or the fault."""
    return at.NO_SUCH_PHASE


@kernel
def play_turns(game: Words) -> int:
    """A hook, for speed alone: where a game spells out its phases, the strategies can be inlined in each."""
    while game[at.PHASE] != at.OVER:
        phase, binding = game[at.PHASE], binding_at(game, game[at.SEAT])
        game[at.FUEL] -= phase == at.DRAW
        if game[at.FUEL] < 0:
            return at.PAUSED
        if is_interpreted(game, binding, phase):
            return at.WAITING + phase
        reply = ask(game, binding, phase)
        fault = at.BAILED_OUT if reply < 0 else take_reply(game, reply)
        if fault:
            return fault
    return at.FINISHED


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
    return play_turns(game)


@exported_routine
def step(game: Words, reply: int) -> int:
    """Takes the reply that the phase waits for. Returns 0, or the fault in it."""
    if game[at.PHASE] == at.START:
        greet_next(game)
        return 0
    peek(game)
    return take_reply(game, reply)
