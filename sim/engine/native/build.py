"""Compiles the engine with Numba, and writes the result to standard output.

This runs as a process of its own. Numba's settings then cannot clash with a user's, Ctrl-C is clean, and
no later run needs to import Numba. Each kernel is compiled alone, calling the others by name; LLVM then
links and optimises them all at once, which is several times quicker than doing so at every level of calls.
"""

from __future__ import annotations

import importlib
import inspect
import marshal
import pkgutil
import re
import sys
from types import FunctionType
from typing import Any

import llvmlite.binding as binding
import numba
from numba import types

from sim.engine.native import llvm
from sim.engine.native.kernel import KERNELS, Kernel
from sim.engine.native.library import ENGINE_PACKAGE
from sim.engine.native.primitives import INT, PRIMITIVES, WORDS


def _signature(kernel: Kernel) -> Any:
    parameters = inspect.signature(kernel.function).parameters.values()
    result = types.void if kernel.function.__annotations__["return"] == "None" else INT
    return result(*(WORDS if parameter.annotation == "Words" else INT for parameter in parameters))


def _compile(name: str, names: dict[str, Any]) -> Any:
    """One kernel as an LLVM module that defines ``kernel_<name>``."""
    kernel = KERNELS[name]
    scope = {
        word: names.get(value.__name__, value) if isinstance(value, FunctionType) else value
        for word, value in kernel.function.__globals__.items()
    }
    function = FunctionType(kernel.function.__code__, scope, name)
    compiled = numba.cfunc(_signature(kernel), error_model="numpy")(function)
    # A recursive kernel declares the name that it is about to get.
    text = re.sub(rf"^declare .*@kernel_{name}\(.*$", "", compiled.inspect_llvm(), flags=re.MULTILINE)
    text = text.replace("noinline", "nounwind")  # Numba would keep the body apart from its C wrapper.
    symbol = re.escape(compiled.native_name)
    module = llvm.parse(re.sub(rf'@("{symbol}"|{symbol})', f"@kernel_{name}", text))
    for defined in module.functions:
        if not defined.is_declaration:
            entry = defined.name == f"kernel_{name}"
            defined.add_function_attribute("noinline" if entry and not kernel.inlined else "alwaysinline")
            if not entry:
                defined.linkage = "internal"
    for variable in module.global_variables:
        if variable.name.startswith("_ZN08NumbaEnv"):
            variable.linkage = "internal"
    if kernel.vectorised:
        llvm.optimise(module, vectorise=True)
    return module


def _entry(name: str) -> str:
    """``rummy_<name>``: the kernel with integers for pointers, as compiled strategies call it."""
    signature = _signature(KERNELS[name])
    kinds = ["ptr" if kind == WORDS else "i64" for kind in signature.args]
    casts = "".join(f"%p{i} = inttoptr i64 %a{i} to ptr\n" for i, kind in enumerate(kinds) if kind == "ptr")
    arguments = ", ".join(f"ptr %p{i}" if kind == "ptr" else f"i64 %a{i}" for i, kind in enumerate(kinds))
    result, named, value = (
        ("void", "", "0") if signature.return_type == types.void else ("i64", "%r = ", "%r")
    )
    return f"""
        declare {result} @kernel_{name}({", ".join(kinds)})
        define i64 @rummy_{name}({", ".join(f"i64 %a{i}" for i in range(len(kinds)))}) alwaysinline {{
            {casts} {named} call {result} @kernel_{name}({arguments})
            ret i64 {value}
        }}"""


_PYTHON_API = """
    declare i64 @PyLong_AsLongLong(ptr)
    declare ptr @PyLong_FromLongLong(i64)
    declare ptr @PyErr_Occurred()
    declare i32 @PyErr_BadArgument()
"""


def _python_entry(name: str) -> str:
    """``python_<name>``: the kernel as a CPython METH_FASTCALL function, a tenth of the cost of ctypes."""
    arity = len(_signature(KERNELS[name]).args)
    reads = "".join(
        f"""%slot{i} = getelementptr ptr, ptr %arguments, i64 {i}
            %object{i} = load ptr, ptr %slot{i}
            %a{i} = call i64 @PyLong_AsLongLong(ptr %object{i})
        """
        for i in range(arity)
    )
    return f"""
        define ptr @python_{name}(ptr %self, ptr %arguments, i64 %given) {{
            %counted = icmp eq i64 %given, {arity}
            br i1 %counted, label %read, label %miscounted
        read:
            {reads} %error = call ptr @PyErr_Occurred()
            %fine = icmp eq ptr %error, null
            br i1 %fine, label %run, label %failed
        run:
            %r = call i64 @rummy_{name}({", ".join(f"i64 %a{i}" for i in range(arity))})
            %boxed = call ptr @PyLong_FromLongLong(i64 %r)
            ret ptr %boxed
        miscounted:
            %ignored = call i32 @PyErr_BadArgument()
            br label %failed
        failed:
            ret ptr null
        }}"""


def _link(entries: str, modules: list[Any]) -> Any:
    """One module, in which the inlined kernels are private and so vanish once copied."""
    whole = llvm.parse(entries)
    for module in modules:
        whole.link_in(module, preserve=True)
    for function in whole.functions:
        kernel = KERNELS.get(function.name.removeprefix("kernel_"))
        if kernel and kernel.inlined and function.name.startswith("kernel_"):
            function.linkage = "internal"
    return whole


def build() -> tuple[bytes, bytes, list[str]]:
    """The engine's machine code, the bitcode that strategies inline, and the routines that it calls."""
    binding.set_option("", "-unroll-runtime=false")  # Unroll only the loops of a fixed length.
    package = importlib.import_module(ENGINE_PACKAGE)
    for found in pkgutil.walk_packages(package.__path__, f"{ENGINE_PACKAGE}."):
        if not found.name.startswith(str(__package__)):
            importlib.import_module(found.name)
    names = dict(PRIMITIVES)
    for name, kernel in KERNELS.items():
        names[name] = types.ExternalFunction(f"kernel_{name}", _signature(kernel))
        binding.add_symbol(f"kernel_{name}", 1)  # Numba links what it compiles, though it is never run here.
    modules = {name: _compile(name, names) for name in KERNELS}
    exported = [name for name, kernel in KERNELS.items() if kernel.exported]
    entries = "".join(map(_entry, exported))

    shared = _link(entries, [module for name, module in modules.items() if KERNELS[name].inlined])
    llvm.optimise(shared, unroll=True)
    engine = _link(entries + _PYTHON_API + "".join(map(_python_entry, exported)), list(modules.values()))
    llvm.optimise(engine, unroll=True)
    for function in engine.functions:
        if (
            function.is_declaration
            and not re.match("llvm[.]|mem", function.name)
            and function.name not in _PYTHON_API
        ):
            raise RuntimeError(f"A kernel can raise or allocate: it needs {function.name}.")
    routines = [f"kernel_{name}" for name, kernel in KERNELS.items() if not kernel.inlined]
    return llvm.emit(engine), shared.as_bitcode(), routines


if __name__ == "__main__":
    sys.stdout.buffer.write(marshal.dumps(build()))
