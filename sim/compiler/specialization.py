"""Compiles the loop that plays a batch together with one line-up and one set of rules.

The rules become constants, so the tests of options that are off vanish, and each strategy's methods are
inlined where the engine would call them through a pointer. It is the same source, so the games are the same.
"""

import collections
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, TypeGuard

import llvmlite.binding as binding

from sim.compiler.blocks import GameRead, KernelCall, Line, text_of
from sim.engine import layout as at
from sim.native import llvm
from sim.native.build import entry
from sim.native.kernel import KERNELS
from sim.native.library import import_kernels
from sim.native.lowering import Lowering, Metadata, Value, field_region, parameters, signature

#: A strategy's LLVM module, and the function in it for each slot of its binding that is in use.
Source = tuple[tuple[Line, ...], Mapping[int, str]]

#: It would double the time to compile, and gain little.
_LEFT_AS_IT_IS = "arrange"


def _most(fixed: Mapping[int, int]) -> dict[int, int]:
    """The highest value of some fields, in any game that is dealt. Without jokers, no hand has their bits."""
    deck, last_seat = fixed[at.DECK], fixed[at.N_PLAYERS] - 1
    n_cards, last_card = deck.bit_count() + fixed[at.DECK_TWINS].bit_count(), deck.bit_length() - 1
    return {
        **dict.fromkeys((at.HAND, at.HANDS, at.TABLE_CARDS, at.TABLE_OPEN), deck),
        **dict.fromkeys((at.SEAT, at.STRATEGY_AT), last_seat),
        **dict.fromkeys((at.PILE_SIZE, at.STOCK_SIZE, at.N_MELDS, at.HAND_SIZES), n_cards),
        **dict.fromkeys((at.PILE, at.STOCK, at.NEXT_CARD), last_card),
        at.TURN: 1 << 31,
    }


class _Loop:
    """The kernels that a batch needs, lowered for fixed words and with every strategy compiled."""

    def __init__(self, fixed: Mapping[int, int], seats: Sequence[Mapping[int, str]]) -> None:
        self._fixed, self._seats = fixed, seats
        self.metadata = Metadata(_most(fixed))
        self._bodies = {"is_interpreted": "ret i64 0"}
        self._uses: collections.Counter[str] = collections.Counter()
        self._others: dict[str, str] = {}

    def symbol(self, name: str, is_rare: bool = False, arguments: Sequence[Value] = ()) -> str:
        """Lowers the kernel if need be. A routine that is rarely called is left to the engine's own copy."""
        if name == "ask" and isinstance(arguments[-1], int):
            return self._ask(arguments[-1])
        if not KERNELS[name].inlined and (is_rare or name == _LEFT_AS_IT_IS):
            self._others[name] = f"declare {signature(f'kernel_{name}', KERNELS[name])} nounwind"
            return f"kernel_{name}"
        self._uses[name] += 1
        if name not in self._bodies:
            self._bodies[name] = ""  # It may call itself.
            self._bodies[name] = Lowering(KERNELS[name], self.symbol, self._fixed, self.metadata).body
        return f"specialised_{name}"

    def functions(self) -> list[str]:
        """A routine with one caller is inlined at once, or LLVM would optimise it again at each level."""
        return [
            *self._others.values(),
            *(
                f"define internal {signature(f'specialised_{name}', KERNELS[name])} "
                f"{'alwaysinline' * (KERNELS[name].inlined or self._uses[name] == 1)} nounwind {{\n{body}\n}}"
                for name, body in self._bodies.items()
            ),
        ]

    def reader(self, word: int) -> str:
        """``read_<word>``: a strategy's load of a word, with all that is known of it."""
        field = field_region(word)
        notes = self.metadata.region(field) + self.metadata.bound(field, "i64")
        return f"""
            define i64 @read_{word}(i64 %view) alwaysinline {{
                {GameRead("%word", word)}{notes}
                ret i64 {self._fixed.get(word, "%word")}
            }}"""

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
                %self = load i64, ptr %place{self.metadata.region("block")}
                switch i64 %binding, label %never [{cases}]
                {calls} never: unreachable
            }}"""
        return f"ask_{slot}"


def specialise(fixed: Mapping[int, int], sources: Sequence[Source], bitcode: bytes) -> bytes:
    """Machine code whose `specialised` stands in for `run_batch`. `bitcode` holds the exported kernels."""
    import_kernels()
    codes = list(dict.fromkeys(code for code, _ in sources))
    seats = [{slot: f"s{codes.index(code)}_{name}" for slot, name in used.items()} for code, used in sources]
    loop = _Loop(fixed, seats)
    asked = sorted({line.kernel for code in codes for line in code if _is_call_on_the_game(line)})
    entries = [entry(name, f"fixed_{name}", loop.symbol(name)) for name in asked]
    entries += map(loop.reader, sorted({word for code in codes for word in _words_read(code)}))
    entries.append(entry("run_batch", "specialised", loop.symbol("run_batch"), ""))
    whole = llvm.parse(loop.metadata.module([*entries, *loop.functions()]))
    for number, code in enumerate(codes):
        whole.link_in(_strategy(code, asked, f"s{number}_"))
    whole.link_in(binding.parse_bitcode(bitcode))
    for function in whole.functions:
        if not function.is_declaration and function.name != "specialised":
            function.linkage = "internal"
    llvm.optimise(whole)
    return llvm.emit(whole)


def _is_call_on_the_game(line: Line) -> TypeGuard[KernelCall]:
    """A strategy may also call kernels on a game of its own, with other rules."""
    return isinstance(line, KernelCall) and line.words[:1] == ("%view",)


def _words_read(code: Sequence[Line]) -> set[int]:
    return {line.word for line in code if isinstance(line, GameRead)}


def _strategy(code: Sequence[Line], asked: list[str], prefix: str) -> Any:
    """The strategy's module for these fixed words, with a prefix on its entry points."""

    def specialised(line: Line) -> Line:
        if isinstance(line, GameRead):
            return f"{line.result} = call i64 @read_{line.word}(i64 %view)"
        return dataclasses.replace(line, prefix="fixed_") if _is_call_on_the_game(line) else line

    declared = [
        f"declare i64 @fixed_{name}({', '.join('i64' for _ in parameters(KERNELS[name]))})" for name in asked
    ]
    declared += [f"declare i64 @read_{word}(i64)" for word in sorted(_words_read(code))]
    module = llvm.parse(text_of([*map(specialised, code), *declared]))
    for function in module.functions:
        if not function.is_declaration and function.linkage.name == "external":
            function.name = prefix + function.name
            function.add_function_attribute("alwaysinline")
    return module
