"""The bytecode of each CPython that we know, spelt in one small instruction set.

Opcodes and operators go by name, never by number, and whatever is not named here is refused.
"""

import dis
import inspect
import itertools
import sys
from dis import Instruction
from types import CodeType
from typing import Any

from sim.compiler.refusals import DICT_ARGUMENTS, ON_SELF

Step = tuple[str, Any]

KNOWN_PYTHONS = ((3, 11), (3, 12), (3, 13), (3, 14), (3, 15))
_PYTHON = sys.version_info[:2]
IS_KNOWN_PYTHON = sys.implementation.name == "cpython" and _PYTHON in KNOWN_PYTHONS
#: The room that a loop takes on the stack. From 3.15 an index lies above the iterator; we leave it empty.
LOOP_SLOTS = 2 if _PYTHON >= (3, 15) else 1

_OPERATORS = {
    **{"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow"},
    **{"&": "and", "|": "or", "^": "xor", "<<": "lshift", ">>": "rshift", "@": "matmul"},
}
_COMPARISONS = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">": "gt", ">=": "ge"}

_POP, _TRUTH, _NOT, _NULL = ("pop", None), ("truth", None), ("invert", None), ("null", None)
_NONE, _IS, _SLICE = ("constant", None), ("is", None), ("helper", ("slice_of", 3))
_GET, _SET = ("method", ("__getitem__", 1)), ("method", ("__setitem__", 2))
_TO_TUPLE = ("helper", ("tuple_of", 1))
_NO_GLOBALS = ("refuse", ("a write to a global", ON_SELF))

_NOTHING = (
    *("NOP", "RESUME", "PRECALL", "EXTENDED_ARG", "COPY_FREE_VARS", "KW_NAMES", "NOT_TAKEN"),
    *("END_FOR", "END_SEND"),  # The steps `next` and `delegate` clear the stack themselves.
)

_FIXED: dict[str, list[Step]] = {
    **{name: [] for name in _NOTHING},
    "POP_ITER": [_POP] * LOOP_SLOTS,
    "POP_TOP": [_POP],
    "PUSH_NULL": [_NULL],
    "TO_BOOL": [_TRUTH],
    "UNARY_NOT": [_TRUTH, _NOT],
    "UNARY_NEGATIVE": [("unary", "neg")],
    "UNARY_POSITIVE": [("unary", "pos")],
    "UNARY_INVERT": [("unary", "invert")],
    "BINARY_SUBSCR": [_GET],
    "BINARY_SLICE": [_NONE, _SLICE, _GET],
    "STORE_SUBSCR": [("swap", 2), ("swap", 3), _SET, _POP],
    "STORE_SLICE": [_NONE, _SLICE, ("swap", 2), ("swap", 3), _SET, _POP],
    "DELETE_SUBSCR": [("method", ("__delitem__", 1)), _POP],
    "GET_ITER": [("iterate", None), *[_NULL] * (LOOP_SLOTS - 1)],
    "GET_YIELD_FROM_ITER": [("iterate", None)],
    "GET_LEN": [("copy", 1), ("method", ("__len__", 0))],
    "MATCH_SEQUENCE": [("copy", 1), ("helper", ("is_sequence", 1))],
    "LIST_TO_TUPLE": [_TO_TUPLE],
    "FORMAT_SIMPLE": [("helper", ("formatted", 1))],
    "FORMAT_WITH_SPEC": [("helper", ("formatted", 2))],
    "RETURN_VALUE": [("return", None)],
    "RETURN_GENERATOR": [("make_generator", None), _NONE],
    "YIELD_VALUE": [("yield", None), _NONE],
    "RERAISE": [("raise", 1)],
    "PUSH_EXC_INFO": [("begin_handling", None)],
    "CHECK_EXC_MATCH": [("match_error", None)],
    "POP_EXCEPT": [_POP],
    "BEFORE_WITH": [("helper", ("exit_of", 1)), _NONE],
    "LOAD_SPECIAL": [("helper", ("exit_of", 1)), _NULL],
    "LOAD_ASSERTION_ERROR": [("constant", AssertionError)],
    "DICT_MERGE": [("refuse", DICT_ARGUMENTS)],
    "STORE_GLOBAL": [_NO_GLOBALS],
    "DELETE_GLOBAL": [_NO_GLOBALS],
}
_SAME_ARGUMENT = {
    "LOAD_FAST": "load",
    "LOAD_FAST_CHECK": "load",
    "LOAD_FAST_BORROW": "load",
    "LOAD_CLOSURE": "load",
    "LOAD_FAST_AND_CLEAR": "save",
    "STORE_FAST": "store",
    "MAKE_CELL": "make_cell",
    "LOAD_DEREF": "load_cell",
    "STORE_DEREF": "store_cell",
    "COPY": "copy",
    "RAISE_VARARGS": "raise",
    "SWAP": "swap",
    "BUILD_TUPLE": "pack",
    "UNPACK_SEQUENCE": "unpack",
    "SET_FUNCTION_ATTRIBUTE": "set_function_part",
}
_PAIRS = {
    "LOAD_FAST_LOAD_FAST": ("load", "load"),
    "LOAD_FAST_BORROW_LOAD_FAST_BORROW": ("load", "load"),
    "STORE_FAST_LOAD_FAST": ("store", "load"),
    "STORE_FAST_STORE_FAST": ("store", "store"),
}
# For each jump: the steps that make its condition, and the step that jumps.
_JUMPS: dict[str, tuple[list[Step], str]] = {
    "FOR_ITER": ([], "next"),
    "SEND": ([_POP], "delegate"),
    **dict.fromkeys(("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT"), ([], "jump")),
    **{
        f"POP_JUMP{way}_IF_{test}": steps
        for way in ("", "_FORWARD", "_BACKWARD")
        for test, steps in {
            "TRUE": ([_TRUTH], "jump_if"),
            "FALSE": ([_TRUTH], "jump_unless"),
            "NONE": ([_NONE, _IS], "jump_if"),
            "NOT_NONE": ([_NONE, _IS], "jump_unless"),
        }.items()
    },
}
_BUILDERS = {"BUILD_LIST": "list_of", "BUILD_SET": "set_of", "BUILD_STRING": "joined"}
_ADDERS = {
    "LIST_APPEND": "append",
    "LIST_EXTEND": "_add_all",
    "SET_ADD": "_add",
    "SET_UPDATE": "_add_all",
    "DICT_UPDATE": "_add_all",
}
_IN_WORDS = {
    "LOAD_BUILD_CLASS": "a class defined inside a method",
    "DELETE_ATTR": "`del` of an attribute",
    "MATCH_MAPPING": "a mapping pattern",
    "BUILD_TEMPLATE": "a template string",
    "BUILD_INTERPOLATION": "a template string",
}


def steps_of(instructions: list[Instruction], index: int, constants: tuple[Any, ...]) -> list[Step]:
    """The steps that do the work of one instruction. A jump's argument is still a bytecode offset."""
    instruction = instructions[index]
    name, number, value = instruction.opname, instruction.arg or 0, instruction.argval
    symbol, before = instruction.argrepr, instructions[index - 1]
    if name in ("POP_TOP", "POP_ITER") and before.opname == "END_FOR" and _PYTHON >= (3, 13):
        return []  # A loop's exit jumps past both.
    if name in ("BUILD_MAP", "DICT_MERGE") and _is_merged_into(
        instructions, index - 2 * (name != "BUILD_MAP")
    ):
        return []
    if name in _FIXED:
        return _FIXED[name]
    if name in _SAME_ARGUMENT:
        return [(_SAME_ARGUMENT[name], number)]
    if name in _BUILDERS:
        return [("pack", number), ("helper", (_BUILDERS[name], 1))]
    follows_empty_list = (instructions[index - 2].opname, instructions[index - 2].arg) == ("BUILD_LIST", 0)
    if name == "LIST_EXTEND" and before.opname == "LOAD_CONST" and follows_empty_list:
        return [("helper", ("list_of", 1)), ("swap", 2), _POP]  # `[1, 2, 3]` is then built as `[a, b, c]` is.
    if name in _ADDERS:
        return [("copy", number + 1), ("swap", 2), ("method", (_ADDERS[name], 1)), _POP]
    if name in _PAIRS:
        return list(zip(_PAIRS[name], divmod(number, 16), strict=True))
    if name in _JUMPS:
        return [*_JUMPS[name][0], (_JUMPS[name][1], value)]
    match name:
        case "LOAD_CONST" | "LOAD_SMALL_INT":
            return [("constant", value)]
        case "JUMP_IF_TRUE_OR_POP" | "JUMP_IF_FALSE_OR_POP":
            return [("copy", 1), _TRUTH, ("jump_if" if "TRUE" in name else "jump_unless", value), _POP]
        case "LOAD_COMMON_CONSTANT":
            value = dis._common_constants[number]  # type: ignore[attr-defined]
            # `any(x for ...)` tests whether `any` is the built-in, to run a loop in its place. Failing the
            # test leads to the plain call, which is the same on every version.
            return [("constant", NotImplemented if value in (any, all, tuple, list, set) else value)]
        case "RETURN_CONST":
            return [("constant", value), ("return", None)]
        case "DELETE_FAST":
            return [_NULL, ("store", number)]
        case "LOAD_GLOBAL":
            if not number & 1:
                return [("global", value)]
            return [("global", value), _NULL] if _PYTHON >= (3, 13) else [_NULL, ("global", value)]
        case "LOAD_ATTR" | "LOAD_METHOD":
            is_method = name == "LOAD_METHOD" or (_PYTHON >= (3, 12) and number & 1)
            return [("attribute", value), _NULL] if is_method else [("attribute", value)]
        case "LOAD_SUPER_ATTR":
            return [("helper", ("called", 3)), ("attribute", value), *([_NULL] * (number & 1))]
        case "STORE_ATTR":
            return [("store_attribute", value), _POP]
        case "BINARY_OP" if symbol == "[]":
            return [_GET]
        case "BINARY_OP" if symbol.removesuffix("=") in _OPERATORS:
            return [("in_place" if symbol.endswith("=") else "binary", _OPERATORS[symbol.removesuffix("=")])]
        case "COMPARE_OP" if value in _COMPARISONS:
            to_bool = _PYTHON >= (3, 13) and number & 16
            return [("compare", _COMPARISONS[value]), *([_TRUTH] if to_bool else [])]
        case "IS_OP":
            return [_IS, *([_NOT] * number)]
        case "CONTAINS_OP":
            return [("contains", None), _TRUTH, *([_NOT] * number)]
        case "CALL":
            earlier = [each for each in instructions[max(index - 3, 0) : index] if each.opname != "PRECALL"]
            names = constants[earlier[-1].arg or 0] if earlier[-1].opname == "KW_NAMES" else ()
            return [("call", (number, names))]
        case "CALL_KW":
            return [_POP, ("call", (number, before.argval))]
        case "CALL_FUNCTION_EX":
            return [("call_starred", 1 if _PYTHON >= (3, 14) else number & 1)]
        case "MAKE_FUNCTION":
            parts = [("set_function_part", bit) for bit in (8, 4, 2, 1) if number & bit]
            return [("make_function", None), *parts]
        case "BUILD_MAP":
            return [("pack", 2 * number), ("helper", ("dict_of_alternating", 1))]
        case "BUILD_CONST_KEY_MAP":
            return [_POP, ("pack", number), ("constant", before.argval), ("helper", ("dict_of", 2))]
        case "MAP_ADD":
            return [("copy", number + 2), ("swap", 3), ("swap", 2), _SET, _POP]
        case "BUILD_SLICE":
            return [_NONE, _SLICE] if number == 2 else [_SLICE]
        case "UNPACK_EX":
            counts = [("constant", number & 255), ("constant", number >> 8)]
            total = (number & 255) + (number >> 8) + 1
            return [*counts, ("helper", ("unpacked_around", 3)), ("unpack", total)]
        case "CALL_INTRINSIC_1" if symbol in ("INTRINSIC_UNARY_POSITIVE", "INTRINSIC_LIST_TO_TUPLE"):
            return _FIXED[symbol.removeprefix("INTRINSIC_")]
        case "CONVERT_VALUE":
            return _converted(number)
        case "FORMAT_VALUE" if number & 4:
            return [("swap", 2), *_converted(number & 3), ("swap", 2), *_FIXED["FORMAT_WITH_SPEC"]]
        case "FORMAT_VALUE":
            return [*_converted(number), *_FIXED["FORMAT_SIMPLE"]]
        case "MATCH_CLASS":
            return [("constant", number), ("helper", ("matched", 4))]
        case "IMPORT_NAME":
            return [("import", value)]
        case "IMPORT_FROM":
            return [("copy", 1), ("attribute", value)]
    return [("refuse", (_IN_WORDS.get(name, f"the Python instruction {name} {symbol}".strip()),))]


def starred_tuples(instructions: list[Instruction]) -> dict[int, list[Step]]:
    """`(a, *b)` and `f(a, *b)` are built as lists. These steps, by index, build tuples of known length."""
    found: dict[int, list[Step]] = {}
    for end, last in enumerate(instructions):
        if last.opname != "LIST_TO_TUPLE" and last.argrepr != "INTRINSIC_LIST_TO_TUPLE":
            continue
        steps: dict[int, list[Step]] = {end: []}
        above = 0  # how much lies on the list after the instruction
        for index in reversed(range(end)):
            each = instructions[index]
            if each.opcode in dis.hasjrel:
                break
            if above == 0 and each.opname == "BUILD_LIST":
                found |= steps | {index: [("pack", each.arg)]}
                break
            if above == 0 and each.opname != "EXTENDED_ARG":
                extend = ("helper", ("extended_tuple", 2))
                steps[index] = [("pack", 1), extend] if each.opname == "LIST_APPEND" else [extend]
            above -= dis.stack_effect(each.opcode, each.arg)
    return found


def _converted(number: int) -> list[Step]:
    return [("constant", " sra"[number]), ("helper", ("converted", 2))] if number else []


def _is_merged_into(instructions: list[Instruction], index: int) -> bool:
    """`f(*args, **kwargs)` copies `kwargs` into a new dict. We pass it on as it is."""
    first, *others = [instructions[index], *instructions[index + 2 : index + 4]]
    is_new = (first.opname, first.arg) == ("BUILD_MAP", 0)
    return is_new and [each.opname for each in others] == ["DICT_MERGE", "CALL_FUNCTION_EX"]


def opening_steps(code: CodeType, instructions: list[Instruction]) -> list[Step]:
    """A function that does more with its `**kwargs` than pass them on begins by making them a dict."""
    if not code.co_flags & inspect.CO_VARKEYWORDS:
        return []
    place = code.co_argcount + code.co_kwonlyargcount + bool(code.co_flags & inspect.CO_VARARGS)
    name = code.co_varnames[place]
    load = "LOAD_DEREF" if name in code.co_cellvars else "LOAD_FAST"
    for each, following in itertools.pairwise(instructions):
        names = each.argval if type(each.argval) is tuple else (each.argval,)
        if load in each.opname and name in names and following.opname != "DICT_MERGE":
            return [("load", place), ("helper", ("dict_of_keywords", 1)), ("store", place)]
    return []
