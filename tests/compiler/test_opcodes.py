"""Bytecode that the compiler does not know is refused, and never guessed at."""

import dis

import pytest

from sim.compiler.opcodes import IS_KNOWN_PYTHON, steps_of


def steps_for(source, opname, **changes):
    instructions = list(dis.get_instructions(compile(source, "<test>", "eval")))
    index = next(index for index, each in enumerate(instructions) if each.opname == opname)
    instructions[index] = instructions[index]._replace(**changes)
    return steps_of(instructions, index, ())


def test_this_python_is_known():
    assert IS_KNOWN_PYTHON
    assert steps_for("a + b", "BINARY_OP") == [("binary", "add")]


@pytest.mark.parametrize(
    "source, opname, changes",
    [
        ("a + b", "BINARY_OP", {"arg": 39, "argval": 39, "argrepr": "??"}),
        ("a < b", "COMPARE_OP", {"argval": "<=>", "argrepr": "<=>"}),
        ("a + b", "BINARY_OP", {"argrepr": "<<<="}),
    ],
)
def test_an_unknown_operator_is_refused(source, opname, changes):
    [(step, (construct,))] = steps_for(source, opname, **changes)
    assert step == "refuse" and changes["argrepr"] in construct


@pytest.mark.parametrize("name", ["POP_JUMP_IF_ODD", "JUMP_SIDEWAYS", "LOAD_FAST_AND_FORGET"])
def test_an_unknown_opcode_is_refused(name):
    instructions = list(dis.get_instructions(lambda: None))
    instructions[-1] = instructions[-1]._replace(opname=name)
    [(step, (construct,))] = steps_of(instructions, len(instructions) - 1, ())
    assert step == "refuse" and name in construct
