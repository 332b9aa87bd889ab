"""Compiles the loop that plays a batch together with one line-up and one set of rules.

The rules become constants, so the tests of options that are off vanish, and each strategy's methods are
inlined where the engine would call them through a pointer. It is the same source, so the games are the same.
"""

from __future__ import annotations

import collections
import re
from collections.abc import Mapping, Sequence
from typing import Any

import llvmlite.binding as binding

from sim.engine import layout as at
from sim.native import llvm
from sim.native.build import entry, module_text, signature
from sim.native.kernel import KERNELS
from sim.native.library import import_kernels
from sim.native.lowering import Lowering, Value

#: A strategy's LLVM module, and the function in it for each slot of its binding that is in use.
Source = tuple[str, Mapping[int, str]]

# A strategy may also call kernels on a game of its own, with other rules. Only `%view` is the game in play.
_CALL_ON_THE_GAME = re.compile(r"@rummy_(\w+)\(i64 %view(?=[,)])")
_READ_OF_THE_GAME = re.compile(
    r"(%\w+) = inttoptr i64 %view to ptr\s+(%\w+) = getelementptr i64, ptr \1, i64 (\d+)"
    r"\s+%\w+ = load i64, ptr \2\b"
)
#: These would double the time to compile, and gain little.
_LEFT_AS_THEY_ARE = ("solve", "arrange")


class _Loop:
    """The kernels that a batch needs, lowered for fixed words and with every strategy compiled."""

    def __init__(self, fixed: Mapping[int, int], seats: Sequence[Mapping[int, str]]) -> None:
        self._fixed, self._seats = fixed, seats
        self._bodies = {"is_interpreted": "ret i64 0"}
        self._uses: collections.Counter[str] = collections.Counter()
        self._others: dict[str, str] = {}

    def symbol(self, name: str, is_rare: bool = False, arguments: Sequence[Value] = ()) -> str:
        """Lowers the kernel if need be. A routine that is rarely called is left to the engine's own copy."""
        if name == "ask" and isinstance(arguments[-1], int):
            return self._ask(arguments[-1])
        if not KERNELS[name].inlined and (is_rare or name in _LEFT_AS_THEY_ARE):
            self._others[name] = f"declare {signature(f'kernel_{name}', name)} nounwind"
            return f"kernel_{name}"
        self._uses[name] += 1
        if name not in self._bodies:
            self._bodies[name] = ""  # It may call itself.
            self._bodies[name] = Lowering(KERNELS[name], self.symbol, self._fixed).body
        return f"fused_{name}"

    def functions(self) -> list[str]:
        """A routine with one caller is inlined at once, or LLVM would optimise it again at each level."""
        return [
            *self._others.values(),
            *(
                f"define internal {signature(f'fused_{name}', name)} "
                f"{'alwaysinline' * (KERNELS[name].inlined or self._uses[name] == 1)} nounwind {{\n{body}\n}}"
                for name, body in self._bodies.items()
            ),
        ]

    def _ask(self, slot: int) -> str:
        """`ask` for one slot: a direct call to the function of whichever strategy has the binding."""
        called = {
            at.BINDINGS + number * at.BINDING_WORDS: seat[slot]
            for number, seat in enumerate(self._seats)
            if slot in seat
        }
        cases = " ".join(f"i64 {word}, label %{function}" for word, function in called.items())
        calls = ""
        for name in dict.fromkeys(called.values()):
            calls += f"{name}:\n%r.{name} = call i64 @{name}(i64 %view, i64 %self)\nret i64 %r.{name}\n"
            self._others[name] = f"declare i64 @{name}(i64, i64)"
        self._others[f"ask_{slot}"] = f"""
            define internal i64 @ask_{slot}(ptr %game, i64 %binding, i64 %slot) alwaysinline {{
                %view = ptrtoint ptr %game to i64
                %word = add i64 %binding, {at.SELF}
                %place = getelementptr i64, ptr %game, i64 %word
                %self = load i64, ptr %place, !tbaa !$block
                switch i64 %binding, label %never [{cases}]
                {calls} never: unreachable
            }}"""
        return f"ask_{slot}"


def fuse(fixed: Mapping[int, int], sources: Sequence[Source], bitcode: bytes) -> bytes:
    """Machine code whose `fused` stands in for `run_batch`. `bitcode` holds the engine's exported kernels."""
    import_kernels()
    texts = list(dict.fromkeys(text for text, _ in sources))
    seats = [{slot: f"s{texts.index(text)}_{name}" for slot, name in used.items()} for text, used in sources]
    loop = _Loop(fixed, seats)
    asked = sorted({name for text in texts for name in _CALL_ON_THE_GAME.findall(text)})
    entries = [entry(name, f"fixed_{name}", loop.symbol(name)) for name in asked]
    entries.append(entry("run_batch", "fused", loop.symbol("run_batch"), ""))
    whole = llvm.parse(module_text([*entries, *loop.functions()]))
    for number, text in enumerate(texts):
        whole.link_in(_strategy(text, fixed, asked, f"s{number}_"))
    whole.link_in(binding.parse_bitcode(bitcode))
    for function in whole.functions:
        if not function.is_declaration and function.name != "fused":
            function.linkage = "internal"
    llvm.optimise(whole)
    return llvm.emit(whole)


def _strategy(text: str, fixed: Mapping[int, int], asked: list[str], prefix: str) -> Any:
    """The strategy's module for these fixed words, with a prefix on its entry points."""

    def read(found: re.Match[str]) -> str:
        value = fixed.get(int(found[3]))
        load = f"load i64, ptr {found[2]}"
        return found[0] if value is None else found[0].replace(load, f"add i64 {value}, 0")

    text = _READ_OF_THE_GAME.sub(read, text)
    declared = [f"declare {signature(f'fixed_{name}', name).replace('ptr %', 'i64 %')}" for name in asked]
    module = llvm.parse("\n".join([_CALL_ON_THE_GAME.sub(r"@fixed_\1(i64 %view", text), *declared]))
    for function in module.functions:
        if not function.is_declaration and function.linkage.name == "external":
            function.name = prefix + function.name
            function.add_function_attribute("alwaysinline")
    return module
