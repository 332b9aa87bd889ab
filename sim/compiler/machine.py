"""The abstract interpreter's registers: the path being followed, and the ways to fork and end it."""

import collections
import functools
from collections.abc import Callable, Container
from typing import Any

from sim.compiler import memory
from sim.compiler import values as v
from sim.compiler.blocks import Block
from sim.compiler.bytecode import Routine
from sim.compiler.flow import Flow, Frame, Function, Origin, Path, State
from sim.compiler.inspection import LONGEST_FIXED_TUPLE, RECORDS, SCALARS, parts
from sim.compiler.memory import GLOBALS, Site
from sim.compiler.refusals import FIXES_SWITCHES, GLOBAL_CHANGE, KEEPS_VIEWS, Unsupported
from sim.compiler.registry import HELPERS
from sim.compiler.seat_data import ShapeInference
from sim.strategy.view import View

Place = tuple[str, int]
#: A step as it is inlined: the name of the method, then a (routine, step, function) for each frame.
Context = tuple[Any, ...]
Action = Callable[[], None]
CONSTRUCTORS = ("__init__", "__post_init__")
_COMPARISONS = ("__lt__", "__le__", "__gt__", "__ge__", "__eq__", "__ne__", "__hash__")


class Machine:
    origin: Origin
    block: Block
    state: State

    def __init__(self, strategy: Any, modes: set[str]) -> None:
        self.flow = Flow()
        self.inference = ShapeInference(strategy, FIXES_SWITCHES in modes)
        self.modes = modes  # see `refusals`
        self.known_words: dict[int, int] = {}  # those of any View that the code will be given
        self.root = v.Object(self.inference.root, (v.integer("%root"),))
        self.is_running = False  # False once the current path has ended
        self.declarations: dict[str, str] = {}  # the text of each LLVM function that the code calls, by name
        self.tables: dict[str, str] = {}
        # What was read at translation time, and must be the same for the code to be used again.
        self.assumptions: dict[Any, tuple[Callable[..., Any], tuple[Any, ...], Any]] = {}
        self.allocating: set[str] = set()  # the methods that may use an arena
        self.functions: dict[Any, Function] = {}
        self.spent: collections.Counter[Routine] = collections.Counter()  # the steps taken inside each
        self.effects: dict[tuple[Context, Site | None], None] = {}  # see `need_order`
        self.doubts: list[tuple[Callable[[], bool], Unsupported]] = []  # see `refuse_if`
        self.set_loops: dict[Any, dict[Site, Unsupported]] = {}  # see `ordering`
        self.traced: dict[Any, int] = {None: 0}  # the number of each line and cause: see `note_exit`
        self.cached_classes: set[type] = set()  # of what functions under `functools.cache` return
        self.n_result_words = 1
        self.has_wide_ints = False
        self.n_scratch_words = 1
        # The address and items of each list that was written out, as `[a, b]`, and has not been changed.
        self.displays: dict[Site, tuple[str, tuple[v.Value, ...]]] = {}
        self.made: dict[Any, Any] = {}  # the strategies that methods create

    def push(self, value: v.Value | None) -> None:
        self.state.frames[-1].stack.append(value)

    def context(self) -> Context:
        """Tells this step apart from the same step inlined elsewhere."""
        function = self.origin.function
        return function.method, *[(frame.routine, frame.pc, function) for frame in self.state.frames]

    def may_catch(self, depth: int | None = None) -> bool:
        """Whether an exception from this step could reach a handler. Only frames below `depth` count."""
        return self.origin.function.may_catch or any(frame.handler for frame in self.state.frames[:depth])

    def need_order(self, site: Site | None = None) -> None:
        """Note that this step has an effect, on `site` if given, so that the order of steps matters."""
        self.effects[self.context(), site] = None

    def is_changed_after_it_is_made(self, places: Container[Any]) -> bool:
        """Whether anything but a constructor writes to one of these sites."""
        writes = [context[1:] for context, site in self.effects if site in places]
        return any(all(frame[0].code.co_name not in CONSTRUCTORS for frame in each) for each in writes)

    def is_within(self, *names: str) -> bool:
        """Whether a function with one of these names is running."""
        codes = (frame.routine.code for frame in self.state.frames)
        return any(code.co_name in names or code.co_qualname in names for code in codes)

    def place(self) -> Place | None:
        """The user's line that is being run."""
        for frame in reversed(self.state.frames):
            routine = frame.routine
            if not routine.is_library and "__create_fn__" not in routine.code.co_qualname:
                return routine.code.co_filename, routine.lines[max(frame.pc - 1, 0)]
        return None

    def located(self, refusal: Unsupported) -> Unsupported:
        refusal.method, refusal.place = self.origin.function.method, self.place()
        return refusal

    def refuse_if(self, is_so: Callable[[], bool], refusal: Unsupported) -> None:
        """Refuse this step if a test holds once every path has been followed."""
        self.doubts.append((is_so, self.located(refusal)))

    def assume(self, read: Callable[..., Any], holder: Any, *names: Any) -> Any:
        """`read(holder, *names)`, noted so that a change to it is seen."""
        value = read(holder, *names)
        self.assumptions[read, id(holder), names] = read, (holder, *names), value
        return value

    def lift(self, value: Any) -> v.Value:
        """A constant or global, as a value."""
        cls = type(value)
        if cls in SCALARS:
            return v.literal(value)
        if callable(value) and cls.__name__ in ("function", "type", "Primitive"):
            return v.static(value)
        kind, meta, items = parts(value) if cls not in (dict, set, frozenset) else (None, None, ())
        if kind is v.Static:
            return v.Static(meta)
        is_fixed = isinstance(value, tuple) and len(value) <= LONGEST_FIXED_TUPLE
        if kind is not None and (is_fixed or kind in (v.Bound, v.Member) or cls in (*RECORDS, range, slice)):
            return kind(meta, tuple([self.lift(item) for item in items]))
        site = self.inference.global_site(value)
        number = list(self.inference.globals.values()).index(site)
        address = self.block.load(self.block.load("%self", GLOBALS), number)
        return memory.read(self.block, site.shapes[0], address)

    def call_native(self, result: str, name: str, *arguments: tuple[str, str], attributes: str = "") -> str:
        """Call an LLVM intrinsic or a C function. Each argument is a type and a value."""
        types = ", ".join(llvm_type for llvm_type, _ in arguments)
        self.declarations[name] = f"declare {result} @{name}({types}) {attributes}"
        return self.block.let(f"call {result} @{name}({', '.join(map(' '.join, arguments))})")

    def allocate(self, place: Site | memory.Layout, words: str, is_cleared: bool = True) -> str:
        """The address of some new words."""
        arena = v.integer(self.block.measure(lambda: place.arena))
        address = HELPERS["allocate"].emit(self, arena, v.integer(words)).ir
        if is_cleared:
            self.block.clear(address, words)
        return address

    def end(self, ending: str) -> None:
        self.block.ending = ending
        self.is_running = False

    def give_up(self, why: str | None = None) -> None:
        if self.block.note_exit:
            self.note_exit(self.block, "false", why)
        self.end("br label %bail")

    def note_exit(self, block: Block, condition: str, why: str | None) -> None:
        """Have the code note the user's line and the cause, unless the condition holds. That is slow."""
        place, cause = (self.traced.setdefault(each, len(self.traced)) for each in (self.place(), why))
        is_passed = block.let(f"zext i1 {condition} to i64")
        block.let(f"call i64 @note_exit(i64 %self, i64 {is_passed}, i64 {place}, i64 {cause})")

    def meet(self) -> None:
        self.flow.arrive(self.origin.function, self.block, self.state)
        self.is_running = False

    def branch(self, condition: v.Scalar, frame: Frame, target: int, when: bool) -> None:
        """Jump to `target` if the condition is `when`."""
        if condition.known is not None:
            frame.pc = target if condition.known is when else frame.pc
            return
        jumped, stayed = self.state.copy(), self.state.copy()
        jumped.frames[-1].pc = target
        blocks = self.block.successors = [self.block.sibling(), self.block.sibling()]
        for block, state in zip(blocks, (jumped, stayed) if when else (stayed, jumped), strict=True):
            self.flow.add(Path(self.origin, block, state))
        self.end(f"br i1 {condition.ir}, label %{blocks[0].label}, label %{blocks[1].label}")

    def switch(self, number: str) -> Callable[[int, Action], None]:
        """End the path with a switch. The function returned adds a case at any time."""
        origin, block, state = self.origin, self.block, self.state
        cases = block.cases = []
        successors = block.successors
        blocks: dict[Action, Block] = {}
        self.end(f"switch i64 {number}")

        def add_case(case: int, action: Action) -> None:
            if origin.is_stale:
                return
            if action not in blocks:
                blocks[action] = block.sibling()
                self.flow.add(Path(origin, blocks[action], state.copy(), action))
            cases.append(case)
            successors.append(blocks[action])

        return add_case

    def load(
        self, site: Site, address: str, deliver: Callable[[v.Value], None] | None = None, label: Any = None
    ) -> None:
        """Push the value at `address`, on one path for each shape that the site has or comes to have.

        A Labelled value has this label, if it is a string. It is unwrapped, unless `label` is `...`.
        """
        add_case = self.switch(self.block.load(address))
        actions: dict[v.Shape, Action] = {}

        def read_as(shape: v.Shape) -> None:
            value = memory.read(self.block, shape, address)
            (deliver or self.push)(self._with_views(value) if KEEPS_VIEWS in self.modes else value)
            if self.is_running:
                self.meet()

        def add_shape(tag: int, shape: v.Shape) -> None:
            if shape[0] is v.Labelled and label is not ...:
                if label not in (None, shape[1]):
                    return
                shape = shape[2][0]
            add_case(tag, actions.setdefault(shape, functools.partial(read_as, shape)))

        site.readers.append(add_shape)
        for tag, shape in site.tagged.items():
            add_shape(tag, shape)

    def _with_views(self, value: v.Value) -> v.Value:
        """A kept view is read as the game in play during the call that kept it. See `primitives.kernels`."""
        if isinstance(value, v.Scalar):
            return value
        if value.meta is View:
            return v.Record(View, (HELPERS["loaded_view"].emit(self, v.integer("%view"), *value.items),))
        return type(value)(value.meta, tuple(map(self._with_views, value.items)))

    def refuse_in_a_comparison(self, what: str) -> None:
        """Sorts and searches do not compare as often as Python's, so a comparison must have no effect."""
        for routine in (frame.routine for frame in self.state.frames):
            if routine.code.co_name in _COMPARISONS and not routine.is_library:
                raise Unsupported(f"{what} inside `{routine.code.co_name}`", "do that once, in a `key=`")

    def will_write(self, site: Site) -> None:
        if site.is_global:
            raise Unsupported(*GLOBAL_CHANGE)
        self.need_order(site)
        site.is_written = True
        self.displays.pop(site, None)
        self.allocating.add(self.origin.function.method)
