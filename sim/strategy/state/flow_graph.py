"""A function's bytecode in a form that does not depend on where its lines break.

CPython keeps an instruction for each line, and fuses, drops or repeats others only within a line. So the form
is the function's control-flow graph, without those traces, and with equal branches merged.
"""

from __future__ import annotations

import dis
from collections.abc import Callable
from types import CodeType
from typing import Any

#: What a step does, and the steps that may follow it.
Step = tuple[str, list[int]]

_IDLE = frozenset({"NOP", "NOT_TAKEN", "EXTENDED_ARG"})
_JUMPS = frozenset({"JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT"})
_ENDS = frozenset({"RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE"})
_STORES = ("SWAP ", "POP_TOP ", "STORE_FAST ")
_VARIANTS = ("_FORWARD", "_BACKWARD", "_BORROW", "_CHECK")
_OPPOSITES = {"POP_JUMP_IF_FALSE": "POP_JUMP_IF_TRUE", "POP_JUMP_IF_NOT_NONE": "POP_JUMP_IF_NONE"}


def flow_graph(code: CodeType, describe: Callable[[Any], str]) -> list[Step]:
    """The steps in the order in which they are first reached. `describe` spells a constant."""
    steps, start = _steps(code, describe)
    # Split the steps into groups until those of a group do the same and lead to the same groups.
    groups = dict.fromkeys(steps, 0)
    while True:
        kinds: dict[Any, int] = {}
        split = {
            place: kinds.setdefault((text, *map(groups.get, after)), len(kinds))
            for place, (text, after) in steps.items()
        }
        if split == groups:
            break
        groups = split
    order, numbers = [start], {groups[start]: 0}
    for place in order:
        for following in steps[place][1]:
            if groups[following] not in numbers:
                numbers[groups[following]] = len(order)
                order.append(following)
    return [(steps[place][0], [numbers[groups[each]] for each in steps[place][1]]) for place in order]


def _steps(code: CodeType, describe: Callable[[Any], str]) -> tuple[dict[int, Step], int]:
    """The steps by their offsets, and the first one's. An instruction that does two things has two."""
    bytecode: Any = dis.Bytecode(code)
    instructions = list(bytecode)
    steps: dict[int, Step] = {}
    skips: dict[int, int] = {}
    for this, following in zip(instructions, [*(each.offset for each in instructions[1:]), -1], strict=True):
        if this.opname in _IDLE or this.opname in _JUMPS:
            skips[this.offset] = this.argval if this.opname in _JUMPS else following
            continue
        after = [] if this.opname in _ENDS else [following]
        texts = _texts(this, code, describe)
        if this.opcode in dis.hasjrel:
            after = [this.argval, *after] if texts[0] in _OPPOSITES else [*after, this.argval]
            texts = [_OPPOSITES.get(texts[0], texts[0])]
        handlers = [
            each.target for each in bytecode.exception_entries if each.start <= this.offset < each.end
        ]
        if len(texts) == 2:
            steps[this.offset] = texts[0], [this.offset + 1, *handlers]
        steps[this.offset + len(texts) - 1] = texts[-1], after + handlers

    def landing(place: int) -> int:
        for _ in skips:  # `while True: pass` never lands.
            if place not in skips:
                break
            place = skips[place]
        return place if place in steps else -1

    found = {place: (text, list(map(landing, after))) for place, (text, after) in steps.items()}
    found[-1] = "", []
    for place in sorted(found, reverse=True):
        found[place] = _short_circuited(found, *found[place])
    return {place: _with_stores_as_one(found, place, code.co_stacksize) for place in found}, landing(0)


def _short_circuited(steps: dict[int, Step], text: str, after: list[int]) -> Step:
    """In `a and b or c`, Python 3.11 goes from a false `a` straight to `c` only within a line."""
    if not (text.endswith("_OR_POP") and steps[after[1]][0].endswith("_OR_POP")):
        return text, after
    (onward, _, *handlers), (second, (second_onward, second_jump, *_)) = after, steps[after[1]]
    if second == text:
        return text, [onward, second_jump, *handlers]
    branches = [onward, second_onward] if "TRUE" in text else [second_onward, onward]
    return "POP_JUMP_IF_TRUE", [*branches, *handlers]


def _with_stores_as_one(steps: dict[int, Step], place: int, depth: int) -> Step:
    """A run of swaps, pops and stores as its net effect. In `a, b = x, y`, lines decide their order."""
    if not steps[place][0].startswith(_STORES):
        return steps[place]
    stack, stored = list(range(depth, 0, -1)), {}
    while steps[place][0].startswith(_STORES):
        (name, argument), place = steps[place][0].split(), steps[place][1][0]
        if name == "SWAP":
            stack[-1], stack[-int(argument)] = stack[-int(argument)], stack[-1]
        else:
            stored[argument] = stack.pop()
    stored.pop("None", None)  # what was popped
    moved = [(now, was) for now, was in zip(range(depth, 0, -1), stack, strict=False) if now != was]
    return repr((depth - len(stack), sorted(stored.items()), moved)), [place]


def _texts(instruction: dis.Instruction, code: CodeType, describe: Callable[[Any], str]) -> list[str]:
    name = instruction.opname
    for variant in _VARIANTS:
        name = name.replace(variant, "")
    if instruction.opcode in dis.hasjrel:
        return [name]
    if instruction.opcode in dis.hasconst:
        constant = describe(code.co_consts[instruction.arg or 0])
        return (
            [f"LOAD_CONST {constant}", "RETURN_VALUE None"]
            if name == "RETURN_CONST"
            else [f"{name} {constant}"]
        )
    if name.count("_FAST") == 2:  # such as STORE_FAST_LOAD_FAST
        halves = zip(name.split("_")[::2], divmod(instruction.arg or 0, 16), strict=True)
        return [f"{verb}_FAST {variable}" for verb, variable in halves]
    return [f"{name} {instruction.argval if instruction.opcode in dis.hasname else instruction.arg}"]
