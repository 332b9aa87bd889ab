"""Specialization makes constants of the rules and of a strategy's fixed data."""

import sim
from sim.compiler.program import compile_methods
from sim.compiler.specialization import _strategy
from sim.engine import layout as at
from sim.games import ENCODERS
from sim.native import llvm


class Adds(sim.Strategy):
    bonus: int = 3

    def take_discard(self, view):
        return view.rules.max_turns + self.bonus == 80


def test_a_rule_and_a_parameter_fold_away():
    code = compile_methods(Adds(), {"take_discard": ENCODERS["take_discard"]}).seat().fixed_code()
    module = _strategy(code, [], "s_")
    module.link_in(llvm.parse(f"define i64 @read_{at.MAX_TURNS}(i64 %view) {{ ret i64 77 }}"))
    llvm.optimise(module)
    [block] = module.get_function("s_take_discard").blocks
    assert [str(each).strip() for each in block.instructions] == ["ret i64 1"]
