"""What each step of a routine does to the machine, and the loop that runs them."""

import builtins
from collections.abc import Callable
from typing import Any

from sim.compiler import blocks, limits, operators
from sim.compiler import values as v
from sim.compiler.attributes import get_attribute, set_attribute
from sim.compiler.bytecode import LOOP, routine_of
from sim.compiler.calls import call, call_helper
from sim.compiler.exceptions import as_error, is_exceptional, throw
from sim.compiler.flow import Frame, Path
from sim.compiler.inspection import known
from sim.compiler.machine import Machine
from sim.compiler.non_inlined_calls import leave
from sim.compiler.opcodes import LOOP_SLOTS
from sim.compiler.refusals import DICT_ARGUMENTS, LATE_VARIABLE, ON_SELF, Raises, Unsupported
from sim.compiler.registry import MISSING

Handler = Callable[[Machine, Frame, Any], None]
HANDLERS: dict[str, Handler] = {}
_RUNNING = v.literal("running")
# These loops of the prelude are short, or are paid for in bulk.
_FREE_LOOPS = (
    *("_CardSet.__iter__", "Sequence.__iter__", "Keyed._find", "sorted_list", "FrozenSet._ordered"),
    *("_hashes", "_reset", "_place"),
)
_MOST_FREE_LOOPS = 3


def follow(m: Machine, path: Path, handlers: dict[str, Handler] = HANDLERS) -> int:
    """Translate one path until it forks, meets others or ends. Returns the number of steps taken."""
    m.origin, m.block, m.state, m.is_running = path.origin, path.block, path.state, True
    frames = m.state.frames
    has_met = path.origin.join_point is not None and path.block is path.origin.join_point.block
    count = 0
    try:
        if path.first:
            handlers["first"](m, frames[-1], path.first)
        while m.is_running:
            frame = frames[-1]
            routine, pc = frame.routine, frame.pc
            name, argument = routine.steps[pc]
            if pc in routine.doomed and name != "give_up" and not m.may_catch(-1):
                raise Raises
            join_point = routine.join_points.get(pc)
            if join_point and not has_met and (join_point == LOOP or frame.has_forked):
                if join_point == LOOP and _may_be_long(frames, is_for=name == "next"):
                    limits.tick(m.block)
                m.meet()
                break
            has_met = False
            count += 1
            frame.pc = pc + 1
            handlers[name](m, frame, argument)
    except Raises as reason:
        m.give_up(*reason.args)
    except Unsupported as refusal:
        if not is_exceptional(m) or refusal.rewrite == ON_SELF:  # Later games would not see such a write.
            raise
        m.give_up(refusal.construct)  # Most handlers never run, so what they do need not stop the compiler.
    return count


def _may_be_long(frames: list[Frame], is_for: bool) -> bool:
    """Whether a loop pays for its turns. A `for` leaves that to its iterator, unless it is deep in others."""
    if is_for:
        return sum(type(each) is v.Generator for frame in frames for each in frame.stack) > _MOST_FREE_LOOPS
    routine = frames[-1].routine
    return not routine.is_library or (routine.is_prelude and routine.code.co_qualname not in _FREE_LOOPS)


def _step(handler: Handler) -> Handler:
    HANDLERS[handler.__name__.strip("_")] = handler
    return handler


def _take(frame: Frame, count: int) -> tuple[Any, ...]:
    start = len(frame.stack) - count
    values = tuple(frame.stack[start:])
    del frame.stack[start:]
    return values


HANDLERS.update(
    {
        "first": lambda m, frame, action: action(),
        "pop": lambda m, frame, _: frame.stack.pop(),
        "null": lambda m, frame, _: frame.stack.append(None),
        "copy": lambda m, frame, depth: frame.stack.append(frame.stack[-depth]),
        "constant": lambda m, frame, value: frame.stack.append(v.NONE if value is None else m.lift(value)),
        "save": lambda m, frame, index: frame.stack.append(frame.locals[index]),
        "store": lambda m, frame, index: frame.locals.__setitem__(index, frame.stack.pop()),
        "pack": lambda m, frame, count: frame.stack.append(v.pack(*_take(frame, count))),
        "attribute": lambda m, frame, name: get_attribute(m, frame.stack.pop(), name),
        "store_attribute": lambda m, frame, name: set_attribute(
            m, frame.stack.pop(), name, frame.stack.pop()
        ),
        "binary": lambda m, frame, name: operators.binary(m, name, *_take(frame, 2)),
        "in_place": lambda m, frame, name: operators.in_place(m, name, *_take(frame, 2)),
        "compare": lambda m, frame, name: operators.compare(m, name, *_take(frame, 2)),
        "unary": lambda m, frame, name: operators.unary(m, name, frame.stack.pop()),
        "truth": lambda m, frame, _: operators.truth(m, frame.stack.pop()),
        "contains": lambda m, frame, _: operators.contains(m, *_take(frame, 2)),
        "iterate": lambda m, frame, _: operators.iterate(m, frame.stack.pop()),
        "is": lambda m, frame, _: m.push(operators.identical(m, *_take(frame, 2))),
        "method": lambda m, frame, what: operators.method(m, what[0], *_take(frame, what[1] + 1)),
        "helper": lambda m, frame, what: call_helper(m, what[0], *_take(frame, what[1])),
        "invert": lambda m, frame, _: m.push(blocks.binary(m.block, "xor", _condition(frame), v.TRUE)),
        "begin_handling": lambda m, frame, _: frame.stack.insert(-1, v.Handling(None, (frame.stack[-1],))),
        "jump": lambda m, frame, target: setattr(frame, "pc", target),
        "jump_if": lambda m, frame, target: m.branch(_condition(frame), frame, target, True),
        "jump_unless": lambda m, frame, target: m.branch(_condition(frame), frame, target, False),
    }
)


def _condition(frame: Frame) -> v.Scalar:
    value = frame.stack.pop()
    if not isinstance(value, v.Scalar) or value.kind != "bool":
        raise Raises  # `__bool__` gave something else
    return value


@_step
def _swap(m: Machine, frame: Frame, depth: int) -> None:
    frame.stack[-1], frame.stack[-depth] = frame.stack[-depth], frame.stack[-1]


@_step
def _give_up(m: Machine, frame: Frame, why: str | None) -> None:
    raise Raises(why)


@_step
def _raise(m: Machine, frame: Frame, count: int) -> None:
    being_handled = [each.items[0] for each in frame.stack if type(each) is v.Handling]
    error, *causes = _take(frame, count) or being_handled[-1:] or [v.NONE]
    if causes and not v.is_static(causes[0], None):
        as_error(m, causes[0])
    throw(m, as_error(m, error))


@_step
def _match_error(m: Machine, frame: Frame, _: None) -> None:
    wanted = known(frame.stack.pop())
    classes = wanted if type(wanted) is tuple else (wanted,)
    if not all(isinstance(cls, type) and issubclass(cls, BaseException) for cls in classes):
        raise Raises
    m.push(v.literal(issubclass(frame.stack[-1].meta, classes)))


@_step
def _refuse(m: Machine, frame: Frame, reason: tuple[str, ...]) -> None:
    raise Unsupported(*reason)


@_step
def _load(m: Machine, frame: Frame, index: int) -> None:
    if frame.locals[index] is None:
        raise Raises
    frame.stack.append(frame.locals[index])


def _look_up(globals_: dict[str, Any], name: str) -> Any:
    return globals_[name] if name in globals_ else getattr(builtins, name, MISSING)


@_step
def _global(m: Machine, frame: Frame, name: str) -> None:
    if frame.routine.is_prelude:
        return m.push(m.lift(_look_up(frame.globals.target, name)))
    value = m.assume(_look_up, frame.globals.target, name)
    if value is MISSING:
        raise Raises
    return m.push(m.lift(value))


def _imported(globals_: dict[str, Any], name: str, names: Any, level: int) -> Any:
    return __import__(name, globals_, None, names, level)


@_step
def _import(m: Machine, frame: Frame, name: str) -> None:
    level, names = map(known, _take(frame, 2))
    try:
        m.push(m.lift(m.assume(_imported, frame.globals.target, name, names, level)))
    except ImportError:
        raise Unsupported(f"`import {name}`", "import it at the top of the file") from None


@_step
def _make_cell(m: Machine, frame: Frame, index: int) -> None:
    frame.locals[index] = v.Cell(m.state.allocate(frame.locals[index]))


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


@_step
def _load_cell(m: Machine, frame: Frame, index: int) -> None:
    cell = frame.locals[index]
    if isinstance(cell, v.Cell | v.Sealed):
        value = m.state.content(cell)
    else:
        content = m.assume(_contents, cell.target)
        # A function that `__init__` made follows `self` into each game's copy.
        value = m.root if content is m.inference.strategy else None if content is MISSING else m.lift(content)
    if value is None:
        raise Raises
    m.push(value)


@_step
def _store_cell(m: Machine, frame: Frame, index: int) -> None:
    cell = frame.locals[index]
    if type(cell) is v.Sealed or (type(cell) is v.Cell and type(m.state.heap[cell.meta]) is v.Sealed):
        raise Unsupported(*LATE_VARIABLE)
    if not isinstance(cell, v.Cell):
        raise Unsupported("a write to a variable outside the method", ON_SELF)
    if frame.routine.names[index] in frame.routine.code.co_freevars:  # `nonlocal`, or `:=` in a generator
        m.need_order()
    m.state.heap[cell.meta] = frame.stack.pop()


@_step
def _unpack(m: Machine, frame: Frame, count: int) -> None:
    value = frame.stack.pop()
    if not isinstance(value, v.Tuple):
        frame.pc -= 1  # and come back with a tuple
        return call_helper(m, "unpacked", value, v.literal(count))
    if len(value.items) != count:
        raise Raises
    return frame.stack.extend(reversed(value.items))


@_step
def _call(m: Machine, frame: Frame, what: tuple[int, tuple[str, ...]]) -> None:
    count, names = what
    # Below the arguments lie the callable and either NULL or a first argument, in an order that varies.
    callee, *args = [value for value in _take(frame, count + 2) if value is not None]
    split = len(args) - len(names)
    call(m, callee, tuple(args[:split]), dict(zip(names, args[split:], strict=True)))


@_step
def _call_starred(m: Machine, frame: Frame, has_keywords: int) -> None:
    callee, args, *rest = [value for value in _take(frame, 3 + has_keywords) if value is not None]
    keywords = rest[0] if rest else v.Keywords((), ())
    if type(keywords) is not v.Keywords or (keywords.meta and not isinstance(args, v.Tuple)):
        raise Unsupported(*DICT_ARGUMENTS)
    if not isinstance(args, v.Tuple):
        return call_helper(m, "called_with", callee, args)
    return call(m, callee, args.items, dict(zip(keywords.meta, keywords.items, strict=True)))


@_step
def _make_function(m: Machine, frame: Frame, _: None) -> None:
    m.push(v.Closure((routine_of(frame.stack.pop().target), frame.globals), (v.pack(), v.pack())))


@_step
def _set_function_part(m: Machine, frame: Frame, part: int) -> None:
    value, function = _take(frame, 2)
    if part == 2:
        raise Unsupported("a keyword-only default in an inner function", "drop the `*`")
    defaults, cells = function.items
    m.push(v.Closure(function.meta, (value if part == 1 else defaults, value if part == 8 else cells)))


@_step
def _make_generator(m: Machine, frame: Frame, _: None) -> None:
    m.state.frames.pop()
    if not frame.routine.is_library and any(each.routine is frame.routine for each in m.state.frames):
        raise Unsupported("a generator that calls itself", "have the function return a list")
    m.push(v.Generator(m.state.allocate(frame)))


@_step
def _next(m: Machine, frame: Frame, _: int) -> None:
    iterator = frame.stack[-LOOP_SLOTS]
    if not isinstance(iterator, v.Generator):
        raise Unsupported("an iterator with `__next__`", "write `__iter__` with `yield`")
    suspended = m.state.heap[iterator.meta]
    if suspended is None:
        return _end_loop(frame)
    if not isinstance(suspended, Frame):
        raise Raises
    resumed = suspended.copy()
    resumed.generator, resumed.has_forked = iterator, False
    m.state.heap[iterator.meta] = _RUNNING
    return m.state.frames.append(resumed)


HANDLERS["delegate"] = _next


def _end_loop(frame: Frame) -> None:
    name, frame.pc = frame.routine.steps[frame.pc - 1]
    del frame.stack[-LOOP_SLOTS:]
    if name == "delegate":
        frame.stack.append(v.NONE)


@_step
def _yield(m: Machine, frame: Frame, _: None) -> None:
    assert frame.generator is not None
    m.state.frames.pop()
    m.push(frame.stack.pop())
    m.state.heap[frame.generator.meta], frame.generator = frame, None


@_step
def _return(m: Machine, frame: Frame, _: None) -> None:
    value = frame.stack.pop()
    frames = m.state.frames
    if len(frames) == 1 and m.origin.function.entry:
        return leave(m, value)
    if len(frames) == 1:
        return m.end(f"ret i64 {0 if v.is_static(value, None) else m.block.as_int(value)}")
    if frame.generator is not None and not v.is_static(value, None):
        raise Unsupported("a generator that returns a value", "yield the value")
    frames.pop()
    if frame.generator is None:
        return m.push(value)
    m.state.heap[frame.generator.meta] = None
    return _end_loop(frames[-1])
