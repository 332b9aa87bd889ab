"""Random functions and classes, to try mixtures of control flow and types that nobody would write."""

import random

import pytest

from sim.compiler.registry import REPLACEMENTS
from sim.compiler.values import Identity
from tests.compiler import fuzzer
from tests.compiler.harness import assert_same_values
from tests.compiling import unoptimised

VARIABLES = ("a", "b", "x", "y")


def expression(draw, depth):
    if depth == 0:
        return draw.choice([*VARIABLES * 2, "0", "3", "0.5", "True", "v.turn", "len(items)", "peek()"])
    form = draw.choice(
        [
            *("{} + {}", "{} - {}", "{} * {} % 7", "{} / (abs({}) + 1)", "{} // 2", "{} < {}", "{} == {}"),
            *("{} and {}", "{} or {}", "not {}", "{} if {} else {}", "max({}, {})", "{} < {} <= {}"),
            *("sum(x * {} for x in items[:3] if x > {})", "len([y for y in items if y < {}])"),
            *("next((c.rank for c in v.hand if c.points > {}), {})", "({}, {})[v.seat % 2]"),
            *("({}, {}) < ({}, {})", "any(y == {} for y in items)", "next(stream, {})", "items[-1]"),
        ]
    )
    return f"({form.format(*[expression(draw, draw.randrange(depth)) for _ in range(4)])})"


def statement(draw, depth, in_loop):
    def block(loop=in_loop):
        return [f"    {line}" for _ in range(draw.randint(1, 2)) for line in statement(draw, depth - 1, loop)]

    name, value = draw.choice(VARIABLES), expression(draw, 2)
    match draw.randrange(9 if depth else 4):
        case 0 | 1:
            return [f"{name} {draw.choice(['=', '+=', '-='])} {value}"]
        case 2:
            return [f"items.append({value})"]
        case 3:
            exits = ["break", "continue"] if in_loop else [f"return {name}, items"]
            return [f"if {value}:", f"    {draw.choice(exits)}"]
        case 4 | 5:
            return [f"if {value}:", *block(), "else:", *block()]
        case 6:
            return [f"for {name} in (1, 2.5, {value}):", *block(True), "else:", *block()]
        case 7:
            return [f"for {name}, _ in enumerate(v.hand):", *block(True)]
    return [f"n{depth} = 0", f"while (n{depth} := n{depth} + 1) < 4 and {value}:", *block(True)]


def source(seed):
    draw = random.Random(seed)
    body = ["x, y, items = 1, 0, [2]", "peek = lambda: x", "stream = (c.rank + a for c in v.hand)"]
    body += [line for _ in range(3) for line in statement(draw, 2, False)]
    return "\n    ".join(["def function(v, a, b):", *body, f"return {draw.choice(VARIABLES)}, items[-1]"])


@pytest.mark.parametrize("seed", range(10))
def test_random_function(seed):
    scope = {"__name__": "random_program"}
    exec(source(seed), scope)
    assert_same_values(scope["function"], n_cases=40, optimise=seed < 3)


@pytest.mark.parametrize("seed", [2, 13, 24, 29])
def test_random_class(seed):
    with unoptimised(unless=seed < 20):
        assert fuzzer.verdict(seed) == "agrees"


def test_the_fuzzer_sees_a_miscompiled_function(monkeypatch):
    monkeypatch.setitem(REPLACEMENTS, Identity(list), lambda items: [*items][::-1])
    with unoptimised():
        assert fuzzer.verdict(22) == "differs"
