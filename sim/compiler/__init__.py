"""Turns a strategy's bytecode into native code that plays exactly as the interpreter would.

docs/compiler.md says what compiles and how this works.
"""

from sim.compiler.instances import NativeSeat
from sim.compiler.program import Program, compile_methods, compile_strategy
from sim.compiler.refusals import Fallback

__all__ = ["Fallback", "NativeSeat", "Program", "compile_methods", "compile_strategy"]
