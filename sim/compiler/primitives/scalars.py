"""Primitives on numbers and strings."""

from sim.compiler.blocks import LONG_INT, WIDE, GameRead
from sim.compiler.machine import Machine
from sim.compiler.operators import plain
from sim.compiler.refusals import UNBUILT_TEXT, Raises, Unsupported
from sim.compiler.registry import predicate, primitive, procedure, replaces
from sim.compiler.values import Scalar, Value, float_word, integer, literal, text_word, word_text

#: Whether this is one of Python's own numbers, bools or strings.
is_scalar = predicate(lambda m, value: isinstance(value, Scalar))
is_sometimes_int = predicate(lambda m, scalar: scalar.kind in ("int", "wide", "bool", "mixed"))
may_be_float = predicate(lambda m, value: isinstance(value, Scalar) and value.kind in ("float", "mixed"))


def _number(value: Value) -> Scalar:
    if not isinstance(value, Scalar) or value.kind == "str":
        raise Raises
    return value


@primitive
def as_index(m: Machine, value: Value) -> Value:
    """An int or a bool as a plain int. Anything else raises."""
    number = _number(value)
    return literal(int(number.known)) if isinstance(number.known, int) else integer(m.block.as_int(number))


@primitive
def as_float(m: Machine, value: Value) -> Value:
    number = _number(value)
    return Scalar("float", m.block.as_float(number)) if number.known is None else literal(float(number.known))


@primitive
def truncated(m: Machine, value: Value) -> Value:
    number = _number(value)
    if number.kind == "wide":
        return number
    if number.kind in ("int", "bool"):
        return as_index.emit(m, number)
    size = m.block.let(f"call double @llvm.fabs.f64(double {number.ir})")
    m.block.require(m.block.let(f"fcmp olt double {size}, {literal(2.0**63).ir}"), LONG_INT)
    return integer(m.block.let(f"fptosi double {number.ir} to i64"))


@primitive
def widened(m: Machine, value: Scalar) -> Value:
    return m.block.as_kind(value, "wide")


@procedure
def forbid_nan(m: Machine, value: Value) -> None:
    """Containers compare NaNs by identity, and sort them in an order of the algorithm's making."""
    if isinstance(value, Scalar) and value.kind in ("float", "mixed"):
        m.block.require(m.block.let(f"fcmp ord double {value.ir}, 0.0"), "a NaN in a sort or a search")


@primitive
def exact_function(m: Machine, name: Scalar, *args: Value) -> Value:
    """An LLVM intrinsic on floats, of those whose result IEEE 754 fixes."""
    words = [("double", m.block.as_float(_number(arg))) for arg in args]
    return Scalar("float", m.call_native("double", f"llvm.{name.known}.f64", *words))


@primitive
def c_function(m: Machine, name: Scalar, *args: Value) -> Value:
    """The function of the C library that Python calls. `nobuiltin` keeps LLVM from using its own ideas."""
    words = [("double", m.block.as_float(_number(arg))) for arg in args]
    return Scalar("float", m.call_native("double", name.known, *words, attributes="nobuiltin nounwind"))


@primitive
def count_bits(m: Machine, name: Scalar, word: Scalar) -> Value:
    """`ctpop`, `cttz` or `ctlz`."""
    flag = [] if name.known == "ctpop" else [("i1", "false")]
    bits, operand = (WIDE, word.ir) if word.kind == "wide" else ("i64", m.block.as_int(word))
    count = m.call_native(bits, f"llvm.{name.known}.{bits}", (bits, operand), *flag)
    return integer(m.block.as_int(Scalar(word.kind if bits == WIDE else "int", count)))


@primitive
def without_lowest_bit(m: Machine, word: Scalar) -> Value:
    return integer(m.block.let(f"and i64 {word.ir}, {m.block.let(f'sub i64 {word.ir}, 1')}"))


@primitive
def word_at(m: Machine, address: Scalar, index: Scalar) -> Value:
    if address.ir == "%view" and index.known is not None:
        m.block.lines.append(read := GameRead(m.block.name(), int(index.known)))
        return integer(read.result)
    return integer(m.block.load(address.ir, m.block.as_int(index)))


@procedure
def set_word(m: Machine, address: Scalar, index: Scalar, word: Scalar) -> None:
    m.block.store(word.ir, address.ir, index.ir)


@primitive
def scratch_words(m: Machine, count: Scalar, n_zeroed: Scalar) -> Value:
    """The address of some words on the stack. Every use in a method gets the same ones."""
    m.n_scratch_words = max(m.n_scratch_words, count.known)
    address = m.block.let("ptrtoint ptr %scratch to i64")
    m.block.clear(address, n_zeroed.known)
    return integer(address)


@replaces(float_word)
@primitive
def _float_word(m: Machine, number: Value) -> Value:
    return integer(m.block.let(f"bitcast double {m.block.as_float(_number(number))} to i64"))


def word_of(text: str) -> int:
    """`text_word`, for the prelude. Python may not know the string that such a word stands for."""
    return text_word(text)


@replaces(word_of)
@primitive
def _word_of(m: Machine, text: Value) -> Value:
    text = plain(m, text)
    if not isinstance(text, Scalar):
        raise Unsupported(*UNBUILT_TEXT)
    return integer(text.ir) if text.known is None else literal(int(text.ir))


@replaces(word_text)
@primitive
def _word_text(m: Machine, word: Scalar) -> Value:
    return Scalar("str", m.block.as_int(word)) if word.known is None else literal(word_text(word.known))
