"""Compiling without LLVM's optimiser, which takes most of the time of a test that plays few games.

The built-ins are always optimised. So is all that the notebooks compile, many of the compiler's
own cases, and in each game a user's class.
"""

import contextlib

import llvmlite.binding as binding
import pytest

from sim import Strategy
from sim.compiler import limits
from sim.compiler.translation import Translation
from sim.native import library, llvm
from sim.strategy.base import builtin_name


def _tidy(module):
    module.verify()
    passes = binding.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    options = binding.create_pipeline_tuning_options(speed_level=0)
    passes.run(module, binding.create_pass_builder(llvm.target_machine(), options))


def skip_the_optimiser(patch, level):
    """`level` is that of the code generator. 0 is the quickest, and 1 keeps values in registers."""
    create, key_for = binding.Target.create_target_machine, library.key_for
    patch.setattr(limits, "_DEEPEST_BYTES", 2**22)  # Its frames are far larger.
    patch.setattr(llvm, "optimise", _tidy)
    patch.setattr(
        binding.Target, "create_target_machine", lambda self, **given: create(self, **given | {"opt": level})
    )
    patch.setattr(library, "key_for", lambda kind, source: key_for(f"unoptimised-{level}", source))


@contextlib.contextmanager
def unoptimised(unless=False, level=0):
    """For the classes that are first compiled within it, but for the built-ins, which other tests share."""
    translate = Translation.__init__

    def translated(self, subject, *rest):
        with pytest.MonkeyPatch.context() as patch:
            if not (type(subject) is Strategy or builtin_name(type(subject))):
                skip_the_optimiser(patch, level)
            translate(self, subject, *rest)

    with pytest.MonkeyPatch.context() as patch:
        if not unless:
            patch.setattr(Translation, "__init__", translated)
        yield
