"""A code object as a list of steps, with its join points and its live variables."""

import collections
import dis
import functools
import inspect
import os
from types import CodeType
from typing import Any

from sim.compiler.opcodes import Step, opening_steps, starred_tuples, steps_of
from sim.compiler.values import reachable
from sim.strategy.state.code import is_our_file

_JUMPS = frozenset({"jump", "jump_if", "jump_unless", "next", "delegate"})
_ENDS = frozenset({"jump", "return", "raise", "give_up"})
_READS = frozenset({"load", "load_cell", "store_cell", "make_cell"})
_PRELUDE = os.path.dirname(__file__) + os.sep

# Like the user's functions, these of the prelude are called once they have cost much. None needs a constant.
_LARGE = (
    "_check_sorted",
    *("Keyed._find", "Dict.__eq__", "_ordered", "Slice._places", "_float_divmod"),
    *[f"FrozenSet._{name}" for name in ("add", "add_all", "add_where", "discard", "take_away", "ordered")],
)

JOIN, LOOP = "join", "loop"


class Routine:
    """What the translator needs to know of one code object."""

    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.is_prelude = code.co_filename.startswith(_PRELUDE)
        self.is_library = is_our_file(code.co_filename)
        is_comprehension = code.co_name.endswith("comp>")
        self.is_generator = bool(code.co_flags & inspect.CO_GENERATOR)
        is_users = not (self.is_library or is_comprehension)
        self.can_be_called = not self.is_generator and (
            is_users or (self.is_prelude and code.co_qualname in _LARGE)
        )
        cells = [name for name in code.co_cellvars if name not in code.co_varnames]
        self.names = (*code.co_varnames, *cells, *code.co_freevars)
        self._read(code)
        self._share_one_return()
        self._share_one_way_back()
        self.doomed = self._doomed()
        self.join_points = self._join_points()

    def _read(self, code: CodeType) -> None:
        instructions = list(dis.get_instructions(code))
        starts = {}
        tuples = starred_tuples(instructions)
        line = code.co_firstlineno
        self.steps: list[Step] = [] if self.is_prelude else opening_steps(code, instructions)
        self.lines = [line] * len(self.steps)
        for index, instruction in enumerate(instructions):
            line = (instruction.positions and instruction.positions.lineno) or line
            starts[instruction.offset] = len(self.steps)
            steps = tuples[index] if index in tuples else steps_of(instructions, index, code.co_consts)
            self.steps += steps
            self.lines += [line] * len(steps)
        self.steps = [(name, starts[arg] if name in _JUMPS else arg) for name, arg in self.steps]
        # For each step, the entry of the exception table that awaits it, with a step as its `target`.
        self.handlers: list[Any] = [None] * len(self.steps)
        starts[len(code.co_code)] = len(self.steps)
        entries = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
        clauses = {each.offset for each in instructions if each.opname == "PUSH_EXC_INFO"}
        for entry in entries:
            if _leads_to(entry, entries, clauses):
                for index in range(starts[entry.start], starts[entry.end]):
                    self.handlers[index] = entry._replace(target=starts[entry.target])
                    if self.steps[index][0] == "yield":  # Dropping the generator would run the handler.
                        self.steps[index] = ("refuse", ("a `yield` inside `try` or `with`", "move it out"))

    def _share_one_return(self) -> None:
        """Paths then meet before they leave, so that the caller's code is translated once."""
        returns = [index for index, (name, _) in enumerate(self.steps) if name == "return"]
        if len(returns) > 1:
            for index in returns:
                self.steps[index] = ("jump", len(self.steps))
            self.steps.append(("return", None))
            self.lines.append(self.lines[returns[-1]])
            self.handlers.append(None)

    def _share_one_way_back(self) -> None:
        """Paths then meet before a loop goes round. LLVM would take two ways back for two loops."""
        last: dict[int, int] = {}
        for index, (name, target) in reversed(list(enumerate(self.steps))):
            if name.startswith("jump") and target in last and target <= index:
                self.steps[index] = (name, last[target])
            elif name == "jump" and target <= index:
                last[target] = index

    def _doomed(self) -> set[int]:
        """The steps after which the function is certain to raise. The making of a message need not compile.

        Where the library raises, native code gives up, and the words of the message say why.
        """
        doomed: dict[int, str | None] = {}
        for index, (name, argument) in reversed(list(enumerate(self.steps))):
            after = self._successors(index)
            is_certain = name == "raise" or (after and name != "yield" and all(i in doomed for i in after))
            if is_certain and not self.handlers[index]:
                is_message = name == "constant" and type(argument) is str
                doomed[index] = argument if is_message else doomed[after[0]] if after else None
        for index in doomed if self.is_library else ():
            self.steps[index] = ("give_up", doomed[index] if self.is_prelude else None)
        return set(doomed)

    def _successors(self, index: int) -> list[int]:
        name, target = self.steps[index]
        following = [] if name in _ENDS or index + 1 == len(self.steps) else [index + 1]
        return [*following, target] if name in _JUMPS else following

    def _join_points(self) -> dict[int, str]:
        def ways_on(index: int) -> list[int]:
            handler = self.handlers[index]
            return self._successors(index) + ([handler.target] if handler else [])

        edges = [(index, target) for index in reachable(0, ways_on) for target in self._successors(index)]
        counts = collections.Counter(target for _, target in edges if target not in self.doomed)
        joins = {target: JOIN for target, count in counts.items() if count > 1}
        return joins | {target: LOOP for index, target in edges if target <= index}

    @functools.cached_property
    def live(self) -> list[int]:
        """For each step, a bit for each variable that may still be read."""
        # `super()` reads the first argument and `__class__` without an instruction that says so.
        always = 1 | 1 << self.names.index("__class__") if "__class__" in self.names else 0
        live = [always] * (len(self.steps) + 1)
        order = [(i, *self.steps[i], self._successors(i)) for i in reversed(range(len(self.steps)))]
        changed = True
        while changed:
            changed = False
            for index, name, variable, successors in order:
                mask = always
                for target in successors:
                    mask |= live[target]
                if name in _READS:
                    mask |= 1 << variable
                elif name == "store":
                    mask &= ~(1 << variable) | always
                elif name == "save":
                    mask = mask & ~(1 << variable) | live[self._restore_of(index) + 1] & 1 << variable
                if handler := self.handlers[index]:
                    mask |= live[handler.target]
                if mask != live[index]:
                    live[index], changed = mask, True
        # While a call or a generator runs, the step that began it may yet go elsewhere than to the next.
        for index, (name, _) in enumerate(self.steps):
            if name in ("next", "delegate"):
                live[index + 1] |= live[index]
            elif handler := self.handlers[index]:
                live[index + 1] |= live[handler.target]
        return live

    def _restore_of(self, save: int) -> int:
        """Where an inlined comprehension gives back the variable that it borrowed at `save`."""
        end = next(target for name, target in self.steps[save:] if name == "next")
        store = ("store", self.steps[save][1])
        return next((i for i in range(end, len(self.steps)) if self.steps[i] == store), len(self.steps) - 1)


def _leads_to(entry: Any, entries: list[Any], clauses: set[int]) -> bool:
    """Whether an entry of the exception table ends in an `except` or `finally`. Others only tidy up."""
    while entry and entry.target not in clauses:
        entry = next((each for each in entries if each.start <= entry.target < each.end), None)
    return entry is not None


def routine_of(code: CodeType) -> Routine:
    # Equal code objects may come from different files, and the file goes into warnings.
    return _routine(code, code.co_filename, id(code))


@functools.lru_cache(maxsize=4096)
def _routine(code: CodeType, file: str, identity: int) -> Routine:
    return Routine(code)
