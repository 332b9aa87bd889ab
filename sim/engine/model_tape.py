"""A tape of 32-bit numbers that a compiled strategy can write to, and that outlives the game.

Learning keeps its positions on one. The first two numbers are the place to write next and the tape's length.
"""

from __future__ import annotations

from sim.engine import layout as at
from sim.native.kernel import Words, exported_kernel, int32s

TAPE_NEXT, TAPE_LENGTH, TAPE_HEAD = range(3)


@exported_kernel
def write_to_tape(tape: int, number: int) -> None:
    """A full tape takes no more."""
    numbers = int32s(tape)
    place = numbers[TAPE_NEXT]
    if place < numbers[TAPE_LENGTH]:
        numbers[place] = number
        numbers[TAPE_NEXT] = place + 1


@exported_kernel
def write_place_to_tape(game: Words, tape: int) -> None:
    """Writes who is choosing: the unit, the game in its match, and the seat."""
    write_to_tape(tape, game[at.UNIT])
    write_to_tape(tape, game[at.GAME_IN_MATCH])
    write_to_tape(tape, game[at.SEAT])
