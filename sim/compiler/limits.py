"""Keeps a decision from running for ever, or off the end of its thread's stack.

Python cannot handle a signal while native code runs. So a decision pays for its work out of `%fuel`, and
looks at the clock whenever that runs out. After a second or two it gives up, and the interpreter, which can
be interrupted, plays the game again.
"""

from sim.compiler.blocks import Block
from sim.compiler.primitives.kernels import FAILED, definitions, native
from sim.engine import layout as at
from sim.native.kernel import Words
from sim.native.primitives import int64s, rarely, time

#: The price of a call or a turn of a loop. An element of a list or an array that is handled in bulk costs 1.
_TURN = 16
FUEL = 1024 * _TURN
# The clock counts whole seconds, so this is more than one.
_SECONDS = 2
# Well short of where the interpreter raises RecursionError, and of the smallest stack that it can work in.
_DEEPEST_FRAMES, _DEEPEST_BYTES = 500, 48 * 1024
_TOO_DEEP = "a very deep recursion"

#: Begins a method. The second word of `%fuel` is the time of the first look at the clock, or 0.
OPENING = (
    "%depth = add i64 0, 0",
    "%fuel = alloca [2 x i64]",
    f"store [2 x i64] [i64 {FUEL}, i64 0], ptr %fuel",
)


def charge(block: Block, amount: str) -> None:
    """Pay for some work. The next `tick` sees whether the fuel has run out."""
    left = block.let(f"sub i64 {block.let('load i64, ptr %fuel')}, {amount}")
    block.lines.append(f"store i64 {left}, ptr %fuel")


def tick(block: Block) -> None:
    has_time = block.let("call i64 @_has_time(ptr %fuel, i64 %view)")
    block.require(block.let(f"icmp ne i64 {has_time}, 0"), "a decision that takes over a second")


def deeper(block: Block, n_frames: int) -> str:
    """The depth of a call, in Python's frames. `%scratch` lies where the method began on the stack."""
    depth = block.let(f"add i64 %depth, {n_frames}")
    used = block.let(f"sub i64 {block.let('ptrtoint ptr %scratch to i64')}, %results")
    block.require(block.let(f"icmp ult i64 {depth}, {_DEEPEST_FRAMES}"), _TOO_DEEP)
    block.require(block.let(f"icmp slt i64 {used}, {_DEEPEST_BYTES}"), _TOO_DEEP)
    return depth


@native()
def _look_at_clock(game: Words, began: int) -> int:
    """The time at which the decision began, unless it is late.

    The engine pauses after a number of turns that suits quick decisions. A slow one brings that pause
    forward, but leaves the turns of one game, since an imagined game cannot pause.
    """
    now = time(0)
    if began and began != now:
        game[at.FUEL] = min(game[at.FUEL], game[at.MAX_TURNS] + 1)
    return now if not began else began if 0 <= now - began < _SECONDS else FAILED


@native(is_inlined=True)
def _has_time(fuel: Words, game: int) -> int:
    fuel[0] -= _TURN
    if rarely(fuel[0] < 0):
        fuel[0], fuel[1] = FUEL, _look_at_clock(int64s(game), fuel[1])
        return fuel[1] != FAILED
    return True


RUNTIME = "\n".join([*definitions("_has_time").values(), "declare i64 @time(ptr) nounwind"])
