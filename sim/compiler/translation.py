"""Runs the partial evaluator over the methods of one strategy, for an LLVM module or the obstacles to one."""

import contextlib
import functools
import itertools
import re
from collections.abc import Callable, Mapping
from typing import Any

from sim.compiler import blocks, limits, memory, prelude  # noqa: F401  (the prelude registers itself)
from sim.compiler import values as v
from sim.compiler.blocks import Block, Line, text_of
from sim.compiler.bytecode import routine_of
from sim.compiler.exceptions import is_exceptional
from sim.compiler.flow import COMMON_PARAMETERS, Frame, Function, Origin, Path, State
from sim.compiler.handlers import HANDLERS, follow
from sim.compiler.machine import Machine
from sim.compiler.ordering import order_refusal
from sim.compiler.primitives.kernels import definitions
from sim.compiler.refusals import FIXES_SWITCHES, PLAINLY, TRACES_EXITS, Fallback, Unsupported, fallback_of
from sim.compiler.registry import HELPERS
from sim.engine import layout as at
from sim.engine.history import READERS
from sim.games import ENCODERS, GAMES
from sim.native.library import compile_ir
from sim.rules.spec import Variant
from sim.strategy.view import View

#: Each method to compile, with the function of `(view, result)` that turns its result into an int.
Entries = Mapping[str, Callable[[View, Any], int]]

# A strategy beyond this would take more than some ten seconds to compile.
MOST_STEPS = 300_000
_TOO_MUCH = ("too much code", "give each variable one type, and split long functions")
#: The line by which each function finds the strategy.
ROOT_LINE = f"%root = add i64 %self, {8 * memory.ROOT}"

_UNKNOWN = v.static(object())
_GIVE_ONE_VALUE = ("call", "call_starred", "helper", "method", "attribute", "store_attribute", "constant")
_OPERATORS = ("binary", "in_place", "compare", "unary", "truth", "contains", "is", "global")


class Translation:
    """The code for every strategy of one class whose data has the same shapes, or the reason for none.

    `text` defines `i64 f(i64 view, i64 self)` under the name of each entry, and `reset`.
    """

    def __init__(self, strategy: Any, entries: Entries, variant: Variant, *modes: str) -> None:
        self.variant = variant
        #: The machine code of each function in `text`. Empty if there is none.
        self.addresses: dict[str, int] = {}
        #: Why there is no code, or why it was withdrawn.
        self.fallback: Fallback | None = None
        #: Whether the code has been played against the interpreter.
        self.is_tried = False
        self._assumptions: dict[Any, tuple[Callable[..., Any], tuple[Any, ...], Any]] = {}
        try:
            self._translate(strategy, entries, set(modes))
        except Exception as error:
            refusal = _as_refusal(error)
            self.fallback = fallback_of(strategy, refusal.method, refusal)

    def _translate(self, strategy: Any, entries: Entries, modes: set[str]) -> None:
        while True:
            v.TEXTS_MET.set(texts := set[str]())
            m = _begin(strategy, entries, self.variant, modes)
            refusal = _run(m)
            self._assumptions |= m.assumptions
            if not refusal:
                break
            if refusal.mode and refusal.mode not in modes:
                modes.add(refusal.mode)
            elif (
                m.inference.has_switches
                and FIXES_SWITCHES not in modes
                and refusal.construct not in _TOO_MUCH
            ):
                modes.add(FIXES_SWITCHES)  # The refused code may lie behind an `if self.verbose:`.
            else:
                raise refusal
        self.root, self.globals = m.inference.root, m.inference.globals
        self.uses_arenas = bool(m.allocating)
        self.has_state = m.inference.has_state
        self.reads_history = any(f"rummy_{name}" in m.declarations for name in READERS)
        self.lines = _module_of(m)
        self.text = text_of(self.lines)
        #: The lines and causes that the code notes by number, if it traces its exits.
        self.traced = list(m.traced)
        #: The long strings in the code, if it reads the characters of any.
        self.long_texts = set(texts) if "known_node" in m.declarations else None
        library = compile_ir(self.text)
        self.addresses = {name: library.address(name) for name in (*entries, "reset")}

    def is_current(self) -> bool:
        """Whether its guards hold: every function, global and class attribute that it read is as it was."""
        try:
            return all(read(*arguments) is value for read, arguments, value in self._assumptions.values())
        except Exception:  # What was read has gone.
            return False


def decisions(variant: Variant) -> Entries:
    return {name: ENCODERS[name] for name in variant.game.methods}


def _begin(strategy: Any, entries: Entries, variant: Variant, modes: set[str]) -> Machine:
    """A machine with a path at the start of each method."""
    m = Machine(strategy, modes)
    m.known_words = {at.GAME: list(GAMES).index(variant.game.name)}
    m.known_words |= dict.fromkeys([at.LEFT_TWINS, *at.TWINS.values()] * (variant.decks == 1), 0)
    entry, view = HELPERS["entry"], v.Record(View, (v.integer("%view"),))
    for number, (name, encode) in enumerate(entries.items()):
        block = Block(note_exit=m.note_exit if TRACES_EXITS in modes else None)
        function = m.functions[name] = Function(name, name, block, 1 + number)
        arguments = [m.root, view, v.literal(name), v.static(encode)]
        unbound = [None] * (entry.__code__.co_nlocals - len(arguments))
        frame = Frame(routine_of(entry.__code__), v.Identity(entry.__globals__), [*arguments, *unbound])
        m.flow.add(Path(Origin(function), block, State([frame], [])))
    return m


def _run(m: Machine) -> Unsupported | None:
    """Follow every path, up to the first refusal."""
    total = checked = 0
    while path := m.flow.take():
        if total > 1.5 * checked and m.set_loops:  # A refusal makes the rest needless.
            checked = total
            if refusal := order_refusal(m):
                return refusal
        try:
            steps = follow(m, path) + len(path.state.frames)
            m.spent.update({frame.routine: steps for frame in path.state.frames})
            total += steps
            if total > MOST_STEPS:
                raise Unsupported(*_TOO_MUCH)
        except Exception as error:
            return _located(m, _as_refusal(error))
    return order_refusal(m) or next((refusal for is_so, refusal in m.doubts if is_so()), None)


def _as_refusal(error: Exception) -> Unsupported:
    """If the compiler itself fails, the interpreter can still run the code."""
    failure = Unsupported(f"code that the compiler cannot follow ({type(error).__name__})")
    return error if isinstance(error, Unsupported) else failure


def _located(m: Machine, refusal: Unsupported) -> Unsupported:
    """The user cannot rewrite what lies inside the library, so name the function of it that they called."""
    inside = list(itertools.takewhile(lambda frame: frame.routine.is_library, reversed(m.state.frames)))
    if m.place() and inside and not inside[-1].routine.is_prelude and refusal.rewrite == PLAINLY:
        name = inside[-1].routine.code.co_qualname.removesuffix(".__new__").removesuffix(".__init__")
        refusal.construct = f"this use of `{name}`"
    return m.located(refusal)


def _module_of(m: Machine) -> tuple[Line, ...]:
    m.inference.places.settle(m.inference.root)
    m.state = State([], [])  # The exits that are still to be written have no line.
    m.declarations |= definitions("note_exit") if TRACES_EXITS in m.modes else {}
    functions = list(m.functions.values())
    pairs = zip(functions, m.flow.bodies(functions), strict=True)
    code = [line for function, body in pairs for line in _defined(m, function, body)]
    reset = Block()
    reset.copy("%self", reset.load("%self", memory.PRISTINE), reset.load("%self", memory.PRISTINE_BYTES))
    code.append(reset.defining("i64 @reset(i64 %view, i64 %self)"))
    tables = [f"{name} = private unnamed_addr constant {content}" for content, name in m.tables.items()]
    return *code, *tables, *m.declarations.values(), limits.RUNTIME, blocks.RUNTIME


def _defined(m: Machine, function: Function, body: list[Line]) -> list[Line]:
    start = function.block.sibling()
    start.lines += [
        ROOT_LINE,
        "%anchor = alloca i64",
        "%counter = alloca i64",
        "%operands = alloca i64, i64 16",  # of one of NumPy's inner loops
        f"%room = alloca i64, i64 {m.n_result_words}",
        "%results = ptrtoint ptr %room to i64",
    ]
    if entry := function.entry:
        head = f"internal i64 @{function.name}({COMMON_PARAMETERS}{entry.typed(start, entry.phis or [])})"
    else:
        head = f"i64 @{function.name}(i64 %view, i64 %self)"
        start.lines += [*limits.OPENING, f"%scratch = alloca i64, i64 {m.n_scratch_words}"]
        if function.method in m.allocating:
            start.store(start.load("%self", memory.CALL_ARENA_START), "%self", memory.CALL_ARENA)
            if not m.inference.has_state:  # so the strings of the last call were in that arena
                start.store("0", "%self", memory.MADE_TEXTS)
    start.ending = f"br label %{function.block.label}"
    ending = "bail:\nret i64 -1\nnever:\nunreachable\n}\n"
    return [f"define {head} nounwind {{", *start.finished(), *body, ending]


def obstacles_beside(first: Fallback, strategy: Any, variant: Variant) -> list[Fallback]:
    """All else that keeps a class from compiling, where translation stops at the first.

    A step that is refused gives _UNKNOWN, and the path goes on. So does a step that fails on _UNKNOWN, but
    that is no obstacle: it might well compile with the real value.
    """
    entries = decisions(variant) if first.method else {}  # Without a method, none was tried.
    m, refusals, total = _begin(strategy, entries, variant, {FIXES_SWITCHES}), list[Unsupported](), 0
    steps: Any = {name: functools.partial(_attempt, refusals, name) for name in HANDLERS}
    while total < MOST_STEPS and (path := m.flow.take()):
        with contextlib.suppress(Exception):
            total += follow(m, path, steps)
    # A refusal that asks for another mode may be none in that mode.
    found = {fallback_of(strategy, None, each) for each in refusals if not each.mode}
    return sorted(each for each in found if each[1:4] != first[1:4])


def _attempt(refusals: list[Unsupported], name: str, m: Machine, frame: Frame, argument: Any) -> None:
    frames, before = m.state.frames, frame.stack.copy()
    if name.startswith(("jump_", "iterate", "unpack")) and v.is_static(before[-1], _UNKNOWN.target):
        items = v.pack(*[_UNKNOWN] * (argument if name == "unpack" else 2))
        frame.stack[-1] = v.Scalar("bool", "undef") if name.startswith("jump") else items
    try:
        HANDLERS[name](m, frame, argument)
    except Exception as error:
        inside = list(itertools.takewhile(lambda each: each.routine.is_library, reversed(frames)))
        values = [*before[len(frame.stack) :], *[x for each in inside for x in (*each.locals, *each.stack)]]
        is_sure = not any(_is_unknown(value) for value in values if value is not None)
        if isinstance(error, Unsupported) and not is_exceptional(m):
            if is_sure or re.fullmatch(r"`(?!object)[\w.]+`", error.construct):  # whatever its arguments
                refusals.append(_located(m, error))
        elif is_sure:
            raise
        del frames[len(frames) - len(inside) :]
        if frames[-1].routine.steps[frames[-1].pc - 1][0] not in (*_GIVE_ONE_VALUE, *_OPERATORS):
            raise
        m.push(_UNKNOWN)


def _is_unknown(value: v.Value) -> bool:
    shapes = list(v.parts_of(v.shape_of(value)))
    sites = [site for shape in shapes if shape[0] is v.Buffer for site in memory.reachable_from(shape[1])]
    shapes += [part for site in sites for each in getattr(site, "shapes", ()) for part in v.parts_of(each)]
    return v.shape_of(_UNKNOWN) in shapes
