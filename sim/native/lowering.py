"""Lowers a kernel's source to LLVM IR. `kernel.py` describes the little that a kernel may say.

Each local variable is a stack slot and each truth value a 0 or 1. LLVM turns both into what one would write.
"""

import ast
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sim.native.kernel import FIELDS, KERNELS, SELECTOR, Kernel, Words
from sim.native.primitives import COMPARISONS, OPERATORS, POINTERS, PRIMITIVES

#: A loop with a fixed count up to this is unrolled.
_FEW_TURNS = 8
_HINTS = {"unroll": '!"llvm.loop.unroll.full"', "vectorise": '!"llvm.loop.vectorize.enable", i1 true'}


class Pointer(NamedTuple):
    address: str
    item: str  # The LLVM type that it points to.
    region: str = "block"  # What it may overlap: see `Metadata.region`.


#: An integer that is known now, a register, or a pointer.
Value = int | str | Pointer


def field_region(word: int) -> str:
    """The region of the field of a game that holds this word."""
    return f"field{max(start for start in FIELDS if start <= word)}"


class Metadata:
    """The numbered notes of one module. `region`, `bound` and `hint` give the text that ends an instruction.

    `most` has the fields of the game whose items are known to lie from 0 to some number.
    """

    def __init__(self, most: Mapping[int, int] | None = None) -> None:
        self._most = {field_region(word): number for word, number in (most or {}).items()}
        self._notes = ['!{!"memory"}', '!{!"block", !0, i64 0}']
        self._regions: dict[str, int] = {}

    def _add(self, note: str) -> int:
        self._notes.append(note)
        return len(self._notes) - 1

    def region(self, name: str) -> str:
        """For a load or store. Each field of a game is a region within "block", and "records" lies outside.

        So a store to one makes LLVM forget nothing about the others.
        """
        if name not in self._regions:
            kind = 1 if name == "block" else self._add(f'!{{!"{name}", !{int(name != "records")}, i64 0}}')
            self._regions[name] = self._add(f"!{{!{kind}, !{kind}, i64 0}}")
        return f", !tbaa !{self._regions[name]}"

    def bound(self, name: str, item: str) -> str:
        """For a load from a region, so that LLVM drops the tests that cannot fail."""
        return f", !range !{{{item} 0, {item} {self._most[name] + 1}}}" if name in self._most else ""

    def hint(self, name: str) -> str:
        """For the jump back to the head of a loop. Each loop needs a note of its own."""
        return f", !llvm.loop !{self._add(f'distinct !{{!{len(self._notes)}, !{{{_HINTS[name]}}}}}')}"

    def module(self, functions: Iterable[str]) -> str:
        """The text of a module of these functions."""
        return "\n".join([*functions, *(f"!{number} = {note}" for number, note in enumerate(self._notes))])


@functools.cache
def _definitions(file: str) -> dict[str, ast.FunctionDef]:
    return {
        node.name: node
        for node in ast.parse(Path(file).read_bytes()).body
        if isinstance(node, ast.FunctionDef)
    }


@functools.cache
def parameters(kernel: Kernel) -> dict[str, str]:
    """The LLVM type of each parameter."""
    declared = inspect.signature(kernel.function, eval_str=True).parameters
    return {word: "ptr" if each.annotation is Words else "i64" for word, each in declared.items()}


def signature(symbol: str, kernel: Kernel) -> str:
    return f"i64 @{symbol}({', '.join(f'{kind} %{word}' for word, kind in parameters(kernel).items())})"


def _argument(value: Value) -> str:
    return f"ptr {value.address}" if isinstance(value, Pointer) else f"i64 {value}"


class Lowering:
    """One kernel's `body`, as lines of IR.

    `symbol` gives the function to call, from a kernel's name, whether the call is rare, and its arguments.
    `fixed` holds the words of `game` whose values are known. Without `metadata`, no instruction has a note.
    `kernels` are those that it may call.
    """

    def __init__(
        self,
        kernel: Kernel,
        symbol: Callable[[str, bool, list[Value]], str],
        fixed: Mapping[int, int],
        metadata: Metadata | None = None,
        kernels: Mapping[str, Kernel] = KERNELS,
    ) -> None:
        self._metadata, self._kernels = metadata, kernels
        self._kernel, self._symbol, self._fixed = kernel, symbol, fixed
        code = kernel.function.__code__
        self._locals = set(code.co_varnames)
        self._items: dict[str, Pointer] = {}  # The variables that are pointers.
        self._loops: list[tuple[str, str]] = []  # Where `continue` and `break` go.
        self._is_rare = False
        self._count = 0
        self._head = [f"%v.{name} = alloca i64" for name in code.co_varnames]
        self._lines: list[str] = []
        for name, kind in parameters(kernel).items():
            self._assign(ast.Name(name), Pointer(f"%{name}", "i64") if kind == "ptr" else f"%{name}")
        if SELECTOR in fixed and fixed[SELECTOR] in kernel.overrides:
            self._hand_over(kernel.overrides[fixed[SELECTOR]])
        else:
            for number, name in () if SELECTOR in fixed else kernel.overrides.items():
                test = ast.parse(f"game[{SELECTOR}] == {number}", mode="eval").body
                self._if(test, functools.partial(self._hand_over, name), lambda: None)
            self._run(_definitions(code.co_filename)[code.co_name].body)
        self.body = "\n".join([*self._head, *self._lines, "ret i64 0"])

    def _hand_over(self, name: str) -> None:
        """Returns what the kernel of this name gives for the same arguments."""
        values = [self._value(ast.Name(word)) for word in parameters(self._kernel)]
        self._end(f"ret i64 {self._call_kernel(name, values)}")

    def _call_kernel(self, name: str, values: list[Value]) -> str:
        symbol = self._symbol(name, self._is_rare, values)
        return self._let(f"%_ = call i64 @{symbol}({', '.join(map(_argument, values))})")

    def _new(self) -> str:
        self._count += 1
        return f"t.{self._count}"

    def _let(self, template: str, *values: Any) -> str:
        """Adds a template's instructions, in which `%_` is the result and `%_x` a step towards it."""
        result = "%" + self._new()
        self._lines.append(template.replace("%_", result).format(*values))
        return result

    def _slot(self) -> ast.Name:
        name = self._new()
        self._head.append(f"%v.{name} = alloca i64")
        self._locals.add(name)
        return ast.Name(name)

    def _end(self, instruction: str, label: str | None = None) -> None:
        """Ends the block, and begins that of `label`."""
        self._lines += [instruction, f"{label or self._new()}:"]

    def _branch(self, condition: Value, yes: str, no: str, then: str) -> None:
        self._end(f"br i1 {self._let('%_ = icmp ne i64 {}, 0', condition)}, label %{yes}, label %{no}", then)

    def _refuse(self, node: Any) -> SyntaxError:
        place = (self._kernel.function.__code__.co_filename, node.lineno, node.col_offset + 1, None)
        return SyntaxError(f"A kernel cannot say `{ast.unparse(node).splitlines()[0]}`.", place)

    # Statements

    def _run(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case ast.Expr(value):
                self._value(value)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                for target, result in zip(targets, list(map(self._value, values)), strict=True):
                    self._assign(target, result)
            case ast.Assign(targets, value):
                result = self._value(value)
                for target in targets:
                    self._assign(target, result)
            case ast.AugAssign(ast.Name() as target, operator, value):
                self._assign(target, self._let(OPERATORS[type(operator)], *map(self._value, (target, value))))
            case ast.AugAssign(ast.Subscript() as target, operator, value):
                place = self._place(target)
                self._store(
                    place, self._let(OPERATORS[type(operator)], self._load(place), self._value(value))
                )
            case ast.Return(value):
                self._end(f"ret i64 {self._value(value) if value else 0}")
            case ast.Continue() | ast.Break():
                self._end(f"br label %{self._loops[-1][isinstance(node, ast.Break)]}")
            case ast.If(test, body, otherwise):
                self._if(test, lambda: self._run(body), lambda: self._run(otherwise))
            case ast.While(test, body, []):
                self._loop(lambda: self._value(test), lambda: self._run(body), lambda: None)
            case ast.For(target, ast.Call(ast.Name("range"), limits), body, []):
                self._for(target, [self._value(each) for each in limits], body)
            case _:
                raise self._refuse(node)

    def _assign(self, target: ast.expr, value: Value) -> None:
        match target, value:
            case ast.Name(name), Pointer(address) as pointer if (
                self._items.get(name, pointer)[1:] == pointer[1:]
            ):
                self._items[name] = pointer
                self._lines.append(f"store ptr {address}, ptr %v.{name}")
            case ast.Name(name), int() | str():
                self._lines.append(f"store i64 {value}, ptr %v.{name}")
            case ast.Subscript() as item, int() | str() as number:
                self._store(self._place(item), number)
            case _:
                raise self._refuse(target)

    def _if(self, test: ast.expr, then: Callable[[], None], otherwise: Callable[[], None]) -> None:
        condition = self._value(test)
        if isinstance(condition, int):
            return then() if condition else otherwise()
        yes, no, end = self._new(), self._new(), self._new()
        self._branch(condition, yes, no, yes)
        was_rare = self._is_rare
        self._is_rare |= ast.unparse(test).startswith("rarely(") and not self._is_switched_on(test)
        then()
        self._is_rare = was_rare
        self._end(f"br label %{end}", no)
        otherwise()
        self._end(f"br label %{end}", end)

    def _is_switched_on(self, test: ast.expr) -> bool:
        """Whether a test reads a word that is fixed and not 0, so that under these rules it is not rare."""
        words = (part.slice for part in ast.walk(test) if isinstance(part, ast.Subscript))
        return any(self._fixed.get(self._constant(word)) for word in words)

    def _loop(
        self, test: Callable[[], Value], body: Callable[[], None], step: Callable[[], None], hint: str = ""
    ) -> None:
        head, inside, again, end = (self._new() for _ in range(4))
        self._end(f"br label %{head}", head)
        self._branch(test(), inside, end, inside)
        self._loops.append((again, end))
        body()
        self._loops.pop()
        self._end(f"br label %{again}", again)
        step()
        self._end(f"br label %{head}{self._metadata.hint(hint) if hint and self._metadata else ''}", end)

    def _for(self, target: ast.expr, limits: list[Value], body: list[ast.stmt]) -> None:
        start, stop, step = [*([0] if len(limits) == 1 else []), *limits, 1][:3]
        if not isinstance(step, int):
            raise self._refuse(target)
        counter = self._slot()
        self._assign(counter, start)

        def turn() -> None:
            self._assign(target, self._value(counter))
            self._run(body)

        is_short = (
            isinstance(start, int) and isinstance(stop, int) and len(range(start, stop, step)) <= _FEW_TURNS
        )
        self._loop(
            lambda: self._let(COMPARISONS[ast.Lt if step > 0 else ast.Gt], self._value(counter), stop),
            turn,
            lambda: self._assign(counter, self._let("%_ = add nsw i64 {}, {}", self._value(counter), step)),
            "unroll" if is_short else "vectorise" if self._kernel.vectorised else "",
        )

    # Memory

    def _place(self, node: ast.Subscript) -> Pointer:
        base, index = self._value(node.value), self._value(node.slice)
        if not isinstance(base, Pointer):
            raise self._refuse(node)
        address = self._let("%_ = getelementptr {}, ptr {}, i64 {}", base.item, base.address, index)
        return Pointer(address, base.item, self._field(node.value, node.slice) or base.region)

    def _field(self, block: ast.expr, index: ast.expr) -> str | None:
        """The field of the layout that `game[at.FIELD]` or `game[at.ARRAY + place]` lies in."""
        match block, index:
            case ast.Name("game"), _ if (word := self._constant(index)) in FIELDS:
                return field_region(word)
            case ast.Name("game"), ast.BinOp(left, ast.Add()) if FIELDS.get(self._constant(left), 0) > 1:
                return self._field(block, left)
        return None

    def _operand(self, place: Pointer) -> str:
        return f"ptr {place.address}{self._metadata.region(place.region) if self._metadata else ''}"

    def _load(self, place: Pointer) -> str:
        bound = self._metadata.bound(place.region, place.item) if self._metadata else ""
        item = self._let("%_ = load {}, {}{}", place.item, self._operand(place), bound)
        return item if place.item == "i64" else self._let("%_ = sext {} {} to i64", place.item, item)

    def _store(self, place: Pointer, value: Value) -> None:
        if place.item != "i64":
            value = self._let("%_ = trunc i64 {} to {}", value, place.item)
        self._lines.append(f"store {place.item} {value}, {self._operand(place)}")

    # Expressions

    def _constant(self, node: ast.expr) -> Any:
        """The value of an expression that names no variable, kernel or primitive; else None."""
        for part in ast.walk(node):
            if isinstance(part, ast.Name) and part.id in self._locals:
                return None
            if isinstance(part, ast.Call) and self._callee(part) in (*self._kernels, *PRIMITIVES):
                return None
        return eval(ast.unparse(node), self._kernel.function.__globals__)

    def _callee(self, node: ast.Call) -> str:
        return str(eval(ast.unparse(node.func), self._kernel.function.__globals__).__name__)

    def _value(self, node: ast.expr) -> Value:
        if isinstance(constant := self._constant(node), int):
            return (constant + 2**63) % 2**64 - 2**63
        match node:
            case ast.Name(name) if name in self._items:
                return self._items[name]._replace(address=self._let(f"%_ = load ptr, ptr %v.{name}"))
            case ast.Name(name) if name in self._locals:
                return self._let(f"%_ = load i64, ptr %v.{name}")
            case ast.Subscript(ast.Name("game"), index) if self._constant(index) in self._fixed:
                return self._fixed[self._constant(index)]
            case ast.Subscript():
                return self._load(self._place(node))
            case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
                return self._let(OPERATORS[type(operator)], self._value(left), self._value(right))
            case ast.UnaryOp(operator, operand):
                return self._let(OPERATORS[type(operator)], self._value(operand))
            case ast.Compare(left, tests, others) if all(type(test) in COMPARISONS for test in tests):
                values, result = [self._value(each) for each in (left, *others)], "1"
                for test, one, other in zip(tests, values, values[1:], strict=False):
                    result = self._let(
                        OPERATORS[ast.BitAnd], result, self._let(COMPARISONS[type(test)], one, other)
                    )
                return result
            case ast.BoolOp(operator, [first, *others]):
                rest, kept = others[0] if len(others) == 1 else ast.BoolOp(operator, others), self._slot()
                self._assign(kept, self._value(first))
                yes, no = (kept, rest) if isinstance(operator, ast.Or) else (rest, kept)
                return self._value(ast.IfExp(kept, yes, no))
            case ast.IfExp(test, yes, no):
                kept = self._slot()
                self._if(
                    test,
                    lambda: self._assign(kept, self._value(yes)),
                    lambda: self._assign(kept, self._value(no)),
                )
                return self._value(kept)
            case ast.Call(_, arguments, []):
                return self._call(node, [self._value(each) for each in arguments])
        raise self._refuse(node)

    def _call(self, node: ast.Call, values: list[Any]) -> Value:
        name = self._callee(node)
        if name == "rarely" and isinstance(values[0], int):
            return int(values[0] != 0)
        if name in self._kernels:
            kinds = ["ptr" if isinstance(value, Pointer) else "i64" for value in values]
            if kinds != list(parameters(self._kernels[name]).values()):
                raise self._refuse(node)
            return self._call_kernel(name, values)
        plain = [value.address if isinstance(value, Pointer) else value for value in values]
        if name in POINTERS:
            item = POINTERS[name]
            region = "records" if item in ("i16", "i32") else "block"
            field = self._field(*node.args) if name == "byte_field" else None
            return Pointer(self._let(PRIMITIVES[name], *plain), item, field or region)
        if name not in PRIMITIVES or f"{{{len(values) - 1}}}" not in PRIMITIVES[name]:
            raise self._refuse(node)
        return self._let(PRIMITIVES[name], *plain)
