"""Keeps a decision from running for ever, or off the end of its thread's stack.

Python cannot handle a signal while native code runs. So a decision pays for its work out of `%fuel`, and
looks at the clock whenever that runs out. After a second or two it gives up, and the interpreter, which can
be interrupted, plays the game again.
"""

from __future__ import annotations

from sim.compiler.blocks import Block
from sim.engine import layout as at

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
    charge(block, str(_TURN))
    block.require(block.let("call i1 @has_time(ptr %fuel, i64 %view)"), "a decision that takes over a second")


def deeper(block: Block, n_frames: int) -> str:
    """The depth of a call, in Python's frames. `%scratch` lies where the method began on the stack."""
    depth = block.let(f"add i64 %depth, {n_frames}")
    used = block.let(f"sub i64 {block.let('ptrtoint ptr %scratch to i64')}, %results")
    block.require(block.let(f"icmp ult i64 {depth}, {_DEEPEST_FRAMES}"), _TOO_DEEP)
    block.require(block.let(f"icmp slt i64 {used}, {_DEEPEST_BYTES}"), _TOO_DEEP)
    return depth


def _look_at_clock() -> str:
    """The text of `@look_at_clock`, which gives the time at which the decision began, or -1 if it is late.

    The engine pauses after a number of turns that suits quick decisions. A slow one brings that pause
    forward, but leaves the turns of one game, since an imagined game cannot pause.
    """
    block = Block()
    now = block.let("call i64 @time(ptr null)")
    began = block.let(f"select i1 {block.let('icmp eq i64 %began, 0')}, i64 {now}, i64 %began")
    seconds, turns = block.let(f"sub i64 {now}, {began}"), block.load("%view", at.FUEL)
    one_game = block.let(f"add i64 {block.load('%view', at.MAX_TURNS)}, 1")
    most = block.let(f"select i1 {block.let(f'icmp eq i64 {seconds}, 0')}, i64 {turns}, i64 {one_game}")
    block.store(block.let(f"call i64 @llvm.umin.i64(i64 {turns}, i64 {most})"), "%view", at.FUEL)
    block.require(block.let(f"icmp ult i64 {seconds}, {_SECONDS}"))
    return block.defining("internal i64 @look_at_clock(i64 %view, i64 %began) cold noinline", f"i64 {began}")


RUNTIME = f"""
define internal i1 @has_time(ptr %fuel, i64 %view) alwaysinline {{
  %left = load i64, ptr %fuel
  %is_left = icmp sge i64 %left, 0
  br i1 %is_left, label %done, label %empty, !prof !0
empty:
  %began_at = getelementptr i64, ptr %fuel, i64 1
  %old = load i64, ptr %began_at
  %began = call i64 @look_at_clock(i64 %view, i64 %old)
  store i64 %began, ptr %began_at
  store i64 {FUEL}, ptr %fuel
  %is_early = icmp sge i64 %began, 0
  ret i1 %is_early
done:
  ret i1 true
}}

{_look_at_clock()}

declare i64 @time(ptr) nounwind
"""
