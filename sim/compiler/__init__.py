"""Turns a strategy's bytecode into native code that plays exactly as the interpreter would.

docs/compiler.md says what compiles, and docs/compiler-internals.md how this works.
"""

from sim.compiler.program import NativeSeat, Program, compile_methods, compile_strategy
from sim.compiler.refusals import Fallback
from sim.compiler.translation import obstacles_beside

__all__ = ["Fallback", "NativeSeat", "Program", "compile_methods", "compile_strategy", "obstacles_beside"]
