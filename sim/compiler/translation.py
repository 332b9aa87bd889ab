"""Runs the partial evaluator over the methods of one strategy and puts the LLVM module together."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Callable, Mapping
from typing import Any

from sim.compiler import limits, prelude  # noqa: F401  (the prelude registers itself)
from sim.compiler.blocks import Block, DataAddress, Line, text_of
from sim.compiler.bytecode import routine_of
from sim.compiler.flow import COMMON_PARAMETERS, Frame, Function, Origin, Path, State
from sim.compiler.handlers import follow
from sim.compiler.machine import Machine, Place
from sim.compiler.memory import CALL_ARENA, CALL_ARENA_START, MADE_TEXTS, ROOT, RUNTIME, Site
from sim.compiler.refusals import PLAINLY, TRACKS_ORDER, Fallback, Unsupported, cannot_follow, fallback_of
from sim.compiler.registry import HELPERS
from sim.compiler.seat_data import ShapeInference
from sim.compiler.values import TEXTS_MET, Identity, Record, integer, literal, static
from sim.engine import layout as at
from sim.engine.history import READERS
from sim.games import GAMES
from sim.rules.spec import Variant
from sim.strategy.view import View

#: Each method to compile, with the function of `(view, result)` that turns its result into an int.
Entries = Mapping[str, Callable[[View, Any], int]]
#: A refusal, and the number of the method that met it.
Refused = tuple[int, Unsupported]

# A strategy beyond this would take more than some ten seconds to compile.
MOST_STEPS = 300_000
_TRACE_RUNTIME = """
@exit = internal global <2 x i32> zeroinitializer

define internal void @note_exit(i1 %is_taken, <2 x i32> %numbers) noinline {
  %old = load <2 x i32>, ptr @exit
  %is_unset = icmp eq <2 x i32> %old, zeroinitializer
  %first = select <2 x i1> %is_unset, <2 x i32> %numbers, <2 x i32> %old
  %new = select i1 %is_taken, <2 x i32> %first, <2 x i32> %old
  store <2 x i32> %new, ptr @exit
  ret void
}

define i64 @take_exit() {
  %numbers = load i64, ptr @exit
  store i64 0, ptr @exit
  ret i64 %numbers
}
"""


class ExitTrace:
    """Makes code that notes the user's line and the cause where it deoptimises. Such code is slow.

    An exit from a called function is followed by one from its caller, so the first of each is kept.
    """

    def __init__(self) -> None:
        self.machine: Machine | None = None
        self._numbers: dict[Any, int] = {None: 0}

    def __call__(self, is_taken: str, why: str | None) -> str:
        """The instruction to put before an exit."""
        place = self.machine.place() if self.machine else None
        first, second = (self._numbers.setdefault(each, len(self._numbers)) for each in (place, why))
        return f"call void @note_exit(i1 {is_taken}, <2 x i32> <i32 {first}, i32 {second}>)"

    def read(self, word: int) -> tuple[Place | None, str | None]:
        """The place and cause, from what `take_exit` returned."""
        place, why = (list(self._numbers)[number] for number in struct.unpack("2i", struct.pack("q", word)))
        return place, why


class Translation:
    """The code for every strategy of one class whose data has the same shapes, or the reason for none.

    `text` defines `i64 f(i64 view, i64 self)` under the name of each entry, and `reset`.
    """

    def __init__(
        self, strategy: Any, entries: Entries, variant: Variant, trace: ExitTrace | None = None
    ) -> None:
        self.names, self.variant = tuple(entries), variant
        #: Why there is no code, or why it was withdrawn.
        self.fallback: Fallback | None = None
        self.has_code = False
        #: Whether the code has been played against the interpreter.
        self.is_tried = False
        self._assumptions: dict[Any, tuple[Callable[..., Any], tuple[Any, ...], Any]] = {}
        fixes_switches = False
        modes: set[str] = set()
        while True:
            TEXTS_MET.set(texts := set[str]())
            shapes = ShapeInference(strategy, fixes_switches)
            m = Machine(shapes, modes)
            if trace:
                trace.machine = m
            begin(m, entries, variant)
            refused = _run(m) or _check_order(m) or _doubted(m)
            self._assumptions |= m.assumptions
            if refused and refused[1].mode and refused[1].mode not in modes:
                modes.add(refused[1].mode)
            elif (
                refused
                and shapes.has_switches
                and not (fixes_switches or refused[1].construct == "too much code")
            ):
                fixes_switches = True  # The refused code may lie behind an `if self.verbose:`.
            elif refused:
                self.fallback = fallback_of(strategy, self.names[refused[0]], refused[1])
                return
            else:
                break
        self.root, self.globals = shapes.root, shapes.globals
        self.uses_arenas = bool(m.allocating)
        self.has_state = shapes.has_state
        self.reads_history = any(f"rummy_{name}" in m.declarations for name in READERS)
        if trace:
            trace.machine = None
        self.lines = (*_module_of(m), *[_TRACE_RUNTIME] * bool(trace))
        self.text = text_of(self.lines)
        #: The long strings in the code, if it reads the characters of any.
        self.long_texts = set(texts) if "known_node" in m.declarations else None
        self.has_code = True
        shapes.places.forget_paths()

    def is_current(self) -> bool:
        """Whether its guards hold: every function, global and class attribute that it read is as it was."""
        try:
            return all(read(*arguments) is value for read, arguments, value in self._assumptions.values())
        except Exception:  # What was read has gone.
            return False


def begin(m: Machine, entries: Entries, variant: Variant) -> None:
    """Start a path in each method."""
    m.known_words = {at.GAME: list(GAMES).index(variant.game.name)}
    m.known_words |= dict.fromkeys([at.LEFT_TWINS, *at.TWINS.values()] * (variant.decks == 1), 0)
    entry, view = HELPERS["entry"], Record(View, (integer("%view"),))
    for number, (name, encode) in enumerate(entries.items()):
        function = m.functions[name] = Function(name, number, Block(), 1 + number)
        arguments = [m.root, view, literal(name), static(encode)]
        unbound = [None] * (entry.__code__.co_nlocals - len(arguments))
        frame = Frame(routine_of(entry.__code__), Identity(entry.__globals__), [*arguments, *unbound])
        m.flow.add(Path(Origin(function), function.block, State([frame], [])))


def _run(m: Machine) -> Refused | None:
    """Follow every path, up to the first refusal."""
    total = checked = 0
    while path := m.flow.take():
        if total > 1.5 * checked and m.ordering.has_loops:  # A refusal makes the rest needless.
            checked = total
            if refused := _check_order(m):
                return refused
        try:
            steps = follow(m, path) + len(path.state.frames)
            m.spent.update({frame.routine: steps for frame in path.state.frames})
            total += steps
            if total > MOST_STEPS:
                raise Unsupported("too much code", "give each variable one type, and split long functions")
        except Exception as error:
            refusal = error if isinstance(error, Unsupported) else cannot_follow(error)
            return path.origin.method, refusal if refusal.place else located(m, refusal)
    return None


def located(m: Machine, refusal: Unsupported) -> Unsupported:
    """The user cannot rewrite what lies inside the library, so name the function of it that they called."""
    refusal.place = m.place()
    inside = list(itertools.takewhile(lambda frame: frame.routine.is_library, reversed(m.state.frames)))
    if refusal.place and inside and not inside[-1].routine.is_prelude and refusal.rewrite == PLAINLY:
        name = inside[-1].routine.code.co_qualname.removesuffix(".__new__").removesuffix(".__init__")
        refusal.construct = f"this use of `{name}`"
    return refusal


def _check_order(m: Machine) -> Refused | None:
    """Tell the loops over sets of the effects inside them, which are known once all sites are unified."""
    for site in m.inference.places.sites():
        m.ordering.inherit(site, site.group[0])
        m.ordering.inherit(site.group[0], site)
    effects = list(m.effects)
    for context, written in effects:
        function = context[1][2]
        for target in _meant_by(written) if written else [None]:
            made_at = target.made_at if target else ()
            m.ordering.note_effect(context, target)
            if not (target and target.can_unify and made_at and made_at[1][2] is function):  # callers see it
                passed_on = {(call[0], given.get(target)): None for call, given in function.calls.items()}
                effects += [effect for effect in passed_on if effect not in m.effects]
                m.effects |= passed_on
    refused = m.ordering.refusal()
    if not refused and m.ordering.needed and TRACKS_ORDER not in m.modes:
        return 0, Unsupported("a use of the order of a `set`", mode=TRACKS_ORDER)
    return refused


def _meant_by(site: Site) -> list[Site]:
    """The site and those that it stands for. A parameter's site, made nowhere, is left to the callers."""
    found = [site]
    for each in found:
        found += [other for other in each.stands_for if each.made_at and other not in found]
    return found


def _doubted(m: Machine) -> Refused | None:
    return next(((method, refusal) for is_so, method, refusal in m.doubts if is_so()), None)


def _module_of(m: Machine) -> list[Line]:
    """The module: `i64 f(i64 view, i64 self)` under the name of each method, and `reset`."""
    m.inference.places.lay_out(m.inference.root)
    functions = list(m.functions.values())
    pairs = zip(functions, m.flow.bodies(functions), strict=True)
    code = [line for function, body in pairs for line in _defined(m, function, body)]
    tables = [f"{name} = private unnamed_addr constant {content}" for content, name in m.tables.items()]
    return [*code, *tables, *m.declarations.values(), RUNTIME, limits.RUNTIME]


def _defined(m: Machine, function: Function, body: list[Line]) -> list[Line]:
    start = function.block.sibling()
    start.lines += [
        DataAddress("%root", ROOT),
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
            start.store(start.load("%self", CALL_ARENA_START), "%self", CALL_ARENA)
            if not m.inference.has_state:  # so the strings of the last call were in that arena
                start.store("0", "%self", MADE_TEXTS)
    start.ending = f"br label %{function.block.label}"
    ending = "bail:\nret i64 -1\nnever:\nunreachable\n}\n"
    return [f"define {head} nounwind {{", *start.finished(), *body, ending]
