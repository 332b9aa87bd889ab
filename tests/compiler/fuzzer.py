"""Writes random strategies, with state, helpers and containers, and plays each in both modes.

    python -m tests.compiler.fuzzer 1000 1500    # the seeds from 1000 up to 1500
    python -m tests.compiler.fuzzer 1234         # prints the class of one seed

Every value that a class works out is mixed into `self.mark`, which chooses its discards. So any difference
between the modes shows in the moves.
"""

import collections
import random
import re
import sys

from sim.compiler import compile_strategy
from sim.runs.preflight import compare_modes
from sim.strategy.state.fingerprint import fingerprint
from tests.runs.support import make_plan

#: For each type: its local variables, then its attributes on self.
VARIABLES = {
    "int": ("i", "j", "self.count"),
    "num": ("x", "self.weight"),
    "list": ("xs", "ys", "self.history", "self.defaults"),
    "dict": ("d", "self.table", "self.weights"),
    "set": ("s", "self.seen"),
    "pairs": ("ps", "self.pairs"),
    "cards": ("cs", "self.kept"),
    "note": ("n", "self.note"),
    "maybe": ("o", "self.last"),
}
#: For each type: its simplest expressions, and those that have parts. `{int}` stands for a part of that type.
LEAVES = {
    "int": "0; 3; -2; view.turn; len(view.hand); self.level; LIMIT; self.mode.value; view.rng.randrange(5)",
    "num": "0.5; 2; -1.25; self.bonus; view.turn / 8",
    "bool": "True; view.turn % 2 == 0; self.eager; view.top_discard is None; self.mode is Mode.LOW",
    "list": "[]; [4, 1, 4]; [c.rank for c in view.hand]; list(PRIMES)",
    "dict": "{}; {1: 2, 9: 0}; Counter(c.rank for c in view.hand); defaultdict(int); dict(WORTH)",
    "set": "set(); {3, 11, LIMIT}; {c.rank for c in view.hand}",
    "pairs": "set(); {(c.rank % 4, c.points) for c in view.hand}",
    "cards": "view.hand; view.meldable(); view.near_melds()",
    "note": "Note(1, []); Loud(2, [5])",
    "maybe": "None; 4",
}
FORMS = {
    "int": """{int} + {int}; {int} - {int}; {int} * {int} % 101; {int} // (abs({int}) + 1); {int} & {int};
        {int} ^ {int} >> 1; -{int}; {int} if {bool} else {int}; max({int}, {int}); int({num}); round({num});
        {bool} + {int}; len({list}); sum({list}); max({list}, default={int}); ({list} or [2])[-1];
        {list}.count({int}); min({list}, key=lambda v: (v - {int}) % 5, default=0); {dict}.get({int}, {int});
        sum(k * v for k, v in {dict}.items()); len({set}); sum({set}); next(iter({set}), {int}); len({pairs});
        max({pairs}, default=(0, 1))[1]; len({cards}); view.points({cards});
        {note}.value; {note}.size; {note}.bump(*[{int}]); {maybe} or {int}; next(stream, {int}); peek();
        sum(v * next(stream, 1) for v in {set}); Pair({int}, {int})[{int} % 2]; WORTH.get({int}, 1);
        (lambda a, b={int}: a - b)({int}); depth({list}[:4], {int}); triangle({int} % 6); divmod({int}, 4)[1];
        reduce(lambda a, b: (a * 3 + b) % 97, {list}, {int}); bisect_left(sorted({list}), {int});
        len({Key({int} % 3), Key({int} % 3)}); sum(a < b for a, b in combinations({list}[:5], 2));
        [Wild(v) for v in {list}].count(Wild({int})); BONUS[{int} % 3]; scaled({int} % 4);
        int(self.large[{int} % 9])""",
    "num": """{int}; {num} + {num}; {num} - {int}; {num} * {num} % 7; {num} / (abs({num}) + 1); {num} // 2;
        max({num}, {num}); {num} if {bool} else {int}; math.sqrt(abs({num})); round({num}, 2); {num} or {num};
        sum(v / 10 for v in {list}); sum(v / 10 for v in {set}); ({num}, {int})[view.seat % 2]""",
    "bool": """{int} < {num}; {int} == {int}; {int} <= {int} < {int}; not {list}; {bool} and {bool};
        {bool} or {bool}; {int} in {list}; {int} in {dict}; {int} in {set}; ({int}, {int}) in {pairs};
        {list} < {list}; {list} == {list}; {set} <= {set}; {maybe} is None; any(v > {int} for v in {set});
        all(c.rank != {int} for c in {cards}); ({int}, {num}) > ({int}, {num}); isinstance({num}, int);
        xs is {list}; n is {note}; isinstance({note}, Loud); bool({cards} & {cards});
        Wild({int}) in [Wild(v) for v in {list}]; Wild({int}) in (Wild({int}), Wild(1))""",
    "list": """{list}[1:]; {list}[::-1]; {list}[{int} % 3 : 5]; ({list} + {list})[:8]; [{int}, {int}];
        [{int}] * ({int} % 3); list({set}); {note}.items;
        [v + {int} for v in {list}[:6] if v != {int}]; sorted({list});
        sorted({list}, key=lambda v: v % 3, reverse={bool}); list({dict}); list({dict}.values());
        [a - b for a, b in zip({list}, {list})]; list(evens({list})); {list} if {bool} else {list};
        [p[1] for p in sorted({pairs}, key=lambda p: (p[1], -p[0]))]; deepcopy([{list}, {list}[:]])[1];
        [*{list}[:4], {int}];
        list(deque({list}, maxlen=3)); nlargest(2, {list}); [c.points for c in {cards}];
        {list}.copy();
        [k.rank for k in sorted(Key(v) for v in {list})]; [len(list(g)) for _, g in groupby({list})];
        [w.rank for w in nsmallest(3, [Wild(v) for v in {list}])]; sorted({list}, reverse={maybe});
        [k.rank for k in nsmallest(2, [Key(v) for v in {list}])];
        list(set(Counter(v * 8 for v in {list})))""",
    "dict": """{v % 5: v for v in {list}}; {{int}: {int}}; dict(enumerate({list}[:4])); Counter({list});
        {dict}.copy(); {k: v for k, v in {dict}.items() if v > {int}}; {dict} if {bool} else {dict}""",
    "set": """set({list}); {set} | {set}; {set} & {set}; {set} - {set}; {{int}, {int}};
        {v * 8 % 61 for v in {list}}; set({dict}); {set}.difference({dict})""",
    "pairs": "set(zip({list}, {list})); {pairs} | {pairs}; {({int}, {int})}; set({dict}.items())",
    "cards": "{cards} | {cards}; {cards} - {cards}; sim.CardSet(c for c in {cards} if c.rank > {int})",
    "note": "Note({int}, {list}); Loud({int}, {list}); {note} if {bool} else {note}",
    "maybe": "{int}; {int} if {bool} else None; {dict}.get({int}); next((v for v in {list} if v > 5), None)",
}
#: `@list` stands for a variable of that type.
STATEMENTS = """@int = {int} % 1009; @int += {int} % 7; @num = {num} % 64; @list = {list}; @dict = {dict};
    @set = {set}; @pairs = {pairs}; @cards = {cards}; @note = {note}; @maybe = {maybe}; i, j = j, {int} % 50;
    @list.append({int} % 99); @list.insert({int}, 6); @list += {list}[:2]; @list.sort(); @list.reverse();
    del @list[:-5]; @list[1:2] = [{int} % 9]; @list.insert(0, {int} % 20); @dict[{int} % 9] = {int} % 99;
    @dict.pop({int}, None); @dict.setdefault({int} % 9, 3); @set.add({int} % 40); @set.discard({int});
    @set |= {set}; @set -= {set}; @pairs.add(({int} % 5, {int} % 5)); @note.value = {int} % 99;
    @note.items.append({int} % 9); self.rows[{int} % 2].append({int} % 9); self.rows[{int} % 2] = {list};
    xs = self.rows[{int} % 2]; i, *ys = {list}[:4] or [1]; self.grid[{int} % 3] += {int} % 5;
    self.mix({int}); self.mix({bool}); self.mix_number({num}); self.mix_all({list});
    self.large[{int} % 9] += 1; np.add.at(self.large, [{int} % 9], 1)"""
#: These may raise, and so are written inside a `try`.
RISKS = """i = {list}[{int}]; j = {dict}[{int}]; i = {int} // {int}; @list.remove({int}); i = max({list});
    @set.remove({int}); j = @list.pop(); i, j = {list}; i = checked({int}); j = {maybe} + 1;
    del @dict[{int}]; i = len({Key({list} or 1)}); self.large[{int}] += 1"""
CAUGHT = "(LookupError, ValueError, ZeroDivisionError, TypeError)", "Exception"

HEAD = """
import dataclasses, enum, functools, math, typing
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from copy import deepcopy
from functools import reduce
from heapq import nlargest, nsmallest
from itertools import combinations, groupby
import numpy as np
import sim

LIMIT, PRIMES, WORTH = 9, (2, 3, 5, 7), {rank: rank % 4 for rank in range(20)}
BONUS = defaultdict(int, {0: 3, 1: 2, 2: 7})
SHARED = {"weights": {1: 4}, "defaults": [6], "large": np.zeros(140_000, int)}  # No game may change these.
WEIGHTS, DEFAULTS, LARGE = SHARED.values()
Mode = enum.Enum("Mode", {"LOW": 1, "HIGH": 5})
Pair = typing.NamedTuple("Pair", [("low", int), ("high", int)])

@dataclasses.dataclass(frozen=True, order=True)
class Key:
    rank: int

class Wild:
    def __init__(self, rank):
        self.rank = rank

    def __eq__(self, other):
        return self.rank % 4 == 0 or self.rank == other.rank

    def __lt__(self, other):
        return self.rank // 3 < other.rank // 3

class Note:
    def __init__(self, value, items):
        self.value, self.items = value, items

    @property
    def size(self):
        return len(self.items)

    def bump(self, by):
        self.value = (self.value + by) % 53
        return self.value

class Loud(Note):
    def bump(self, by):
        return super().bump(2 * by) + 1

def evens(items):
    for item in items[:6]:
        if item % 2 == 0:
            yield item

def depth(items, goal):
    return max(depth(items[1:], goal), depth(items[1:], goal - items[0]) + 1) if items and goal > 0 else 0

@functools.cache
def triangle(n):
    return n * (n + 1) // 2

@functools.cache
def scaled(n):
    return n * WORTH[3]

def checked(n):
    if n % 3 == 0:
        raise ValueError(n)
    return n % 100

class Base(sim.Strategy):
    level: int = 2
    bonus: float = 1.5
    eager: bool = False
    mode: Mode = Mode.HIGH

    def __init__(self, **parameters):
        super().__init__(**parameters)
        self.mark, self.count, self.weight, self.last, self.kept = 0, 0, 1, None, sim.CardSet()
        self.history, self.table, self.seen, self.pairs = [3], {2: 5}, set(), set()
        self.note, self.rows, self.grid = Note(0, self.history), [[], [1]], np.zeros(3, int)
        self.weights, self.defaults, self.large = WEIGHTS, DEFAULTS, LARGE

    def mix(self, value):
        self.mark = (self.mark * 31 + value) % 1_000_003

    def mix_number(self, value):
        self.mix(int(value * 2**30) % 9973 + isinstance(value, int))

    def mix_all(self, values):
        for value in values:
            self.mix(value)
"""
#: How a function's variables begin, unless they are its parameters.
FIRST_VALUES = {
    **{"i": "1", "j": "view.seat", "x": "0", "xs": "[2]", "ys": "self.history", "d": "{}", "s": "{5}"},
    **{"ps": "set()", "cs": "view.hand", "n": "self.note", "o": "None", "peek": "lambda: j"},
    "stream": "(c.rank for c in view.hand)",
}
#: How a variable is mixed into the mark. A set is not looped over, which would make its order matter.
MIXERS = {
    **{"int": "self.mix({})", "num": "self.mix_number({})", "list": "self.mix_all({})"},
    **{"dict": "self.mix_all(k + v for k, v in {}.items())", "set": "self.mix(sum({}))"},
    **{"pairs": "self.mix(len({}))", "cards": "self.mix(len({}))", "note": "self.mix({}.value)"},
    "maybe": "self.mix({} or 0)",
}


def _split(forms):
    return [form.strip() for form in forms.split(";")]


def _indented(lines):
    return [f"    {line}" for line in lines]


class Writer:
    def __init__(self, seed):
        self.draw = draw = random.Random(seed)
        # Each class has a few of the forms, so that those meet each other often.
        self.forms = {
            kind: draw.sample(_split(forms), k=min(forms.count(";"), 7)) for kind, forms in FORMS.items()
        }
        self.statements = draw.sample(_split(STATEMENTS), k=12)

    def fill(self, form, depth):
        form = re.sub(r"@(\w+)", lambda found: self.draw.choice(VARIABLES[found[1]]), form)
        return re.sub(r"\{(\w+)\}", lambda found: self.expression(found[1], depth), form)

    def expression(self, kind, depth):
        if depth and self.draw.random() < 0.6:
            return f"({self.fill(self.draw.choice(self.forms[kind]), depth - 1)})"
        if kind in VARIABLES and self.draw.random() < 0.6:
            return self.draw.choice(VARIABLES[kind])
        return f"({self.draw.choice(_split(LEAVES[kind]))})"

    def block(self, depth, exits):
        return _indented(
            line for _ in range(self.draw.randint(1, 2)) for line in self.statement(depth, exits)
        )

    def statement(self, depth, exits):
        """`exits` are the forms of `return`, `break` and `continue` that may stand here."""
        draw, inner, in_loop = self.draw, depth - 1, [*exits, "break", "continue"]
        match draw.randrange(14) if depth else 13:
            case 0 | 1:
                test = self.fill("if {bool}:", 2)
                return [test, *self.block(inner, exits), "else:", *self.block(inner, exits)]
            case 2:
                return [self.fill("if {bool}:", 2), f"    {self.fill(draw.choice(exits), 1)}"]
            case 3 | 4:
                items = draw.choice(["{list}[:4]", "list({set})[:4]", "range({int} % 4)", "evens({list})"])
                loop = [self.fill(f"for j in {items}:", 1), *self.block(inner, in_loop)]
                return loop + ["else:", *self.block(inner, exits)] * (draw.random() < 0.3)
            case 5:
                test = self.fill(f"while (k{depth} := k{depth} + 1) < 4 and {{bool}}:", 1)
                return [f"k{depth} = 0", test, *self.block(inner, in_loop)]
            case 6:
                risk = [*self.block(inner, exits), f"    {self.fill(draw.choice(_split(RISKS)), 1)}"]
                lines = ["try:", *risk, f"except {draw.choice(CAUGHT)}:", *self.block(inner, exits)]
                ending = draw.choice(["", "else:", "finally:"])
                return lines + [ending, *self.block(0, exits)] * bool(ending)
        return [self.fill(draw.choice(self.statements), 2)]

    def function(self, name, parameters, result, first=()):
        body = [*first]
        for _ in range(self.draw.randint(1, 3)):
            body += self.statement(self.draw.choice([1, 1, 2]), [f"return {result}"])
        text = " ".join(body)
        for kind, names in VARIABLES.items():
            body += [MIXERS[kind].format(each) for each in names if re.search(rf"(?<![\w.]){each}\b", text)]
        body.append(self.fill(f"return {result}", 1))
        used = set(re.findall(r"\w+", " ".join(body))) | {"j"}
        start = [f"{each} = {value}" for each, value in FIRST_VALUES.items() if each in used - {*parameters}]
        return [f"def {name}({', '.join(['self', 'view', *parameters])}):", *_indented(start + body)]

    def helper(self, name, is_method):
        """A function that later code may call, and one call of it. Some call themselves."""
        kinds = self.draw.sample(sorted(VARIABLES), k=2)
        result, parameters = self.draw.choice(sorted(FORMS)), [VARIABLES[kind][0] for kind in kinds]
        arguments = ", ".join(f"{{{kind}}}" for kind in kinds)
        call = f"self.{name}(view" if is_method else f"{name}(self, view"
        again = self.fill(f"{call}, {arguments}, more - 1)", 1)
        first = ["if more:", f"    {VARIABLES.get(result, 'i')[0]} = {again}"] * (self.draw.random() < 0.4)
        lines = self.function(name, [*parameters, "more"], f"{{{result}}}", first)
        self.forms[result] += [f"{call}, {arguments}, view.turn % 3)"] * 2
        return lines, self.fill(f"{call}, {arguments}, 1)", 1)

    def source(self):
        is_method = self.draw.random() < 0.5
        helper, call = self.helper("assist", is_method)
        choice = "list(view.discardable)[self.mark % len(view.discardable)]"
        methods = helper * is_method + self.function("discard", [], choice, [call])
        if self.draw.random() < 0.3:
            methods += self.function("take_discard", [], "view.top_discard is not None and {bool}")
        return "\n".join([HEAD, *helper * (not is_method), "class Fuzzed(Base):", *_indented(methods)])


def verdict(seed):
    """What became of the class of this seed: "agrees", "is replayed", "differs", or the refusal."""
    scope = {"__name__": __name__}
    exec(compile(Writer(seed).source(), f"<class {seed}>", "exec"), scope)
    strategy = scope["Fuzzed"](eager=seed % 2 == 0, bonus=(1.5, 2)[seed % 3 == 0])
    for n in range(4):  # A cache that is older than an edit.
        scope["scaled"](n)
    scope["WORTH"][3] = 5
    plan = make_plan([strategy, "greedy"], seed=0, rules={"max_turns": 16})
    if fallback := compile_strategy(strategy, plan.variant).fallback:
        return f"is refused for {fallback.construct}"
    before = fingerprint(scope["SHARED"])
    n_compared, game = compare_modes(plan, strategy, 12, seconds=5)
    if game is not None or fingerprint(scope["SHARED"]) != before:
        return "differs"
    return "agrees" if n_compared else "is replayed"


def main(start, stop=None):
    if stop is None:
        return print(Writer(start).source())
    seeds = collections.defaultdict(list)
    for seed in range(start, stop):
        seeds[found := verdict(seed)].append(seed)
        print(seed, found, file=sys.stderr, flush=True)
    for found, those in sorted(seeds.items(), key=lambda pair: -len(pair[1])):
        print(f"{len(those):6}  {found}; seeds {those[:8]}")
    return "differs" in seeds


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
