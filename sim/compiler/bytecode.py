"""A code object as a list of steps, with its join points and its live variables."""

from __future__ import annotations

import dis
import functools
import os
from types import CodeType

from sim.compiler.opcodes import Step, starred_tuples, steps_of

_JUMPS = frozenset({"jump", "jump_if", "jump_unless", "next", "delegate"})
_ENDS = frozenset({"jump", "return", "raise"})
_READS = frozenset({"load", "load_cell", "store_cell", "make_cell"})
_LIBRARY = os.path.dirname(os.path.dirname(__file__)) + os.sep
_PRELUDE = os.path.dirname(__file__) + os.sep

PLAIN, JOIN, LOOP = range(3)


class Routine:
    """What the translator needs to know of one code object."""

    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.is_prelude = code.co_filename.startswith(_PRELUDE)
        self.is_library = code.co_filename.startswith(_LIBRARY)
        cells = [name for name in code.co_cellvars if name not in code.co_varnames]
        self.names = (*code.co_varnames, *cells, *code.co_freevars)
        self.steps: list[Step] = []
        self.lines: list[int] = []
        self.handler_line: int | None = None  # of a `try` or `with`
        self._read(code)
        self._share_one_return()
        self._share_one_way_back()
        self._hasten_raises()
        self.join_points = self._join_points()

    def _read(self, code: CodeType) -> None:
        instructions = list(dis.get_instructions(code))
        starts, lines = {}, {}
        tuples = starred_tuples(instructions)
        line = code.co_firstlineno
        for index, instruction in enumerate(instructions):
            line = (instruction.positions and instruction.positions.lineno) or line
            starts[instruction.offset] = len(self.steps)
            lines[instruction.offset] = line
            steps = tuples[index] if index in tuples else steps_of(instructions, index, code.co_consts)
            self.steps += steps
            self.lines += [line] * len(steps)
        self.steps = [(name, starts[arg] if name in _JUMPS else arg) for name, arg in self.steps]
        handlers = {each.offset for each in instructions if each.opname == "PUSH_EXC_INFO"}
        if handlers:
            entries = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
            guarded = [lines[entry.start] for entry in entries if entry.target in handlers]
            self.handler_line = min(guarded, default=code.co_firstlineno)

    def _share_one_return(self) -> None:
        """Paths then meet before they leave, so that the caller's code is translated once."""
        returns = [index for index, (name, _) in enumerate(self.steps) if name == "return"]
        if len(returns) > 1:
            for index in returns:
                self.steps[index] = ("jump", len(self.steps))
            self.steps.append(("return", None))
            self.lines.append(self.lines[returns[-1]])

    def _share_one_way_back(self) -> None:
        """Paths then meet before a loop goes round. LLVM would take two ways back for two loops."""
        last: dict[int, int] = {}
        for index, (name, target) in reversed(list(enumerate(self.steps))):
            if name.startswith("jump") and target in last and target <= index:
                self.steps[index] = (name, last[target])
            elif name == "jump" and target <= index:
                last[target] = index

    def _hasten_raises(self) -> None:
        """Raise as soon as it is certain, so that the making of the message need not compile."""
        for index in reversed(range(len(self.steps))):
            after = self._successors(index)
            if after and self.steps[index][0] != "yield" and all(self.steps[i][0] == "raise" for i in after):
                self.steps[index] = ("raise", None)

    def _successors(self, index: int) -> list[int]:
        name, target = self.steps[index]
        following = [] if name in _ENDS or index + 1 == len(self.steps) else [index + 1]
        return [*following, target] if name in _JUMPS else following

    def _join_points(self) -> list[int]:
        kinds = [PLAIN] * len(self.steps)
        seen, pending = {0}, [0]
        while pending:
            index = pending.pop()
            for target in self._successors(index):
                if target <= index:
                    kinds[target] = LOOP
                elif target in seen and self.steps[target][0] != "raise":
                    kinds[target] = max(kinds[target], JOIN)
                if target not in seen:
                    seen.add(target)
                    pending.append(target)
        return kinds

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
                if mask != live[index]:
                    live[index], changed = mask, True
        # While its generator runs, a loop has not yet decided whether to go on or to leave.
        for index, (name, _) in enumerate(self.steps):
            if name in ("next", "delegate"):
                live[index + 1] |= live[index]
        return live

    def _restore_of(self, save: int) -> int:
        """Where an inlined comprehension gives back the variable that it borrowed at `save`."""
        end = next(target for name, target in self.steps[save:] if name == "next")
        store = ("store", self.steps[save][1])
        return next((i for i in range(end, len(self.steps)) if self.steps[i] == store), len(self.steps) - 1)


def routine_of(code: CodeType) -> Routine:
    # Equal code objects may come from different files, and the file goes into warnings.
    return _routine(code, code.co_filename, id(code))


@functools.lru_cache(maxsize=4096)
def _routine(code: CodeType, file: str, identity: int) -> Routine:
    return Routine(code)
