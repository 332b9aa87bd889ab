"""LLVM, set up for this machine."""

import functools
from typing import Any

import llvmlite
import llvmlite.binding as binding

from sim.native.locks import COMPILING


@functools.cache
def _cpu() -> tuple[str, str]:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    try:
        features = binding.get_host_cpu_features().flatten()
    except RuntimeError:
        features = ""
    return binding.get_host_cpu_name(), features


def fingerprint() -> str:
    """All that machine code depends on, besides its source."""
    return repr((llvmlite.__version__, binding.get_process_triple(), _cpu()))


def target_machine() -> Any:
    name, features = _cpu()
    target = binding.Target.from_triple(binding.get_process_triple())
    # LLVM's JIT linker needs these relocation models.
    reloc = (
        "static" if target.name.startswith("x86") else "pic" if target.name.startswith("ppc") else "default"
    )
    return target.create_target_machine(
        cpu=name, features=features, opt=3, reloc=reloc, codemodel="jitdefault", jit=True
    )


def parse(text: str) -> Any:
    module = binding.parse_assembly(text)
    module.triple = binding.get_process_triple()
    module.data_layout = str(target_machine().target_data)
    return module


def optimise(module: Any) -> None:
    module.verify()
    options = binding.create_pipeline_tuning_options(speed_level=3)
    # Loops over cards are a few turns long, so unrolling and vectors mostly add code and branches. Only a
    # loop with a hint gets them.
    options.loop_unrolling = options.loop_vectorization = options.loop_interleaving = False
    passes = binding.create_pass_builder(target_machine(), options)
    passes.getModulePassManager().run(module, passes)


def emit(module: Any) -> bytes:
    return bytes(target_machine().emit_object(module))


class Library:
    """Machine code loaded into this process. Its addresses are good while it lives."""

    def __init__(self, code: bytes) -> None:
        self._engine = binding.create_mcjit_compiler(parse(""), target_machine())
        self._engine.add_object_file(binding.ObjectFileRef.from_data(code))
        self._engine.finalize_object()

    def address(self, name: str) -> int:
        with COMPILING:
            found = int(self._engine.get_function_address(name))
        if not found:
            raise AttributeError(f"No machine code is named {name}.")
        return found
