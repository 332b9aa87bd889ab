"""Exceptions that a strategy catches. One that no handler awaits deoptimises, which is always safe."""

from types import FunctionType

from sim.compiler.flow import Frame
from sim.compiler.machine import Machine
from sim.compiler.non_inlined_calls import leave
from sim.compiler.refusals import Raises
from sim.compiler.registry import member_of
from sim.compiler.values import Error, Handling, Static, Value

# An exception leaves the containers in these parts of the prelude just as it would leave CPython's.
_FAITHFUL = ("language", "iteration", "sequences", "lists", "mappings", "sets", "text", "numbers")
_SORTS = ("sort", "sorted_list")
# Python itself catches these, as in `hasattr` and `next`, so they may not leave the user's function.
_PROTOCOLS = (AttributeError, StopIteration)
# These check their arguments.
_FUSSY = (OSError, UnicodeError, SyntaxError, BaseExceptionGroup)


def new_error(m: Machine, cls: type, kwargs: dict[str, Value]) -> Error:
    makers = [m.assume(member_of, cls, name) for name in ("__new__", "__init__")]
    is_custom = any(isinstance(maker, FunctionType | staticmethod) for maker in makers)
    if kwargs or is_custom or issubclass(cls, _FUSSY):
        raise Raises("an exception with an `__init__` of its own")
    return Error(cls)


def as_error(m: Machine, value: Value) -> Error:
    """What `raise value` raises."""
    cls = value.target if isinstance(value, Static) else None
    if isinstance(cls, type) and issubclass(cls, BaseException):
        return new_error(m, cls, {})
    if not isinstance(value, Error):
        raise Raises
    return value


def throw(m: Machine, error: Error) -> None:
    """Go on at the nearest handler."""
    frames = m.state.frames
    depth = next((depth for depth in reversed(range(len(frames))) if frames[depth].handler), -1)
    left = frames[depth + 1 :]
    is_too_far = (
        issubclass(error.meta, _PROTOCOLS) and left and (len(left) > 1 or not left[0].routine.is_prelude)
    )
    if not m.may_catch() or is_too_far or not all(map(_is_faithful, left)):
        raise Raises
    if depth < 0:
        return leave(m, error, is_thrown=True)
    # The generators that it leaves stay marked as running, so to go on with one deoptimises.
    del frames[depth + 1 :]
    frame, handler = frames[-1], frames[-1].handler
    frame.stack[handler.depth :] = [None, error] if handler.lasti else [error]
    frame.pc = handler.target
    return m.meet()


def _is_faithful(frame: Frame) -> bool:
    module = frame.globals.target.get("__name__", "").rpartition(".")[2]
    return not frame.routine.is_prelude or (module in _FAITHFUL and frame.routine.code.co_name not in _SORTS)


def is_exceptional(m: Machine) -> bool:
    """Whether the path is dealing with an exception, or is about to raise one."""
    return any(
        frame.pc - 1 in frame.routine.doomed or any(type(each) is Handling for each in frame.stack)
        for frame in m.state.frames
    )
