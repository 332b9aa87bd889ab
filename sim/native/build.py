"""Compiles the engine: every kernel, and the entry points by which Python and strategies call them."""

from sim.native import llvm
from sim.native.kernel import KERNELS
from sim.native.lowering import Lowering, Metadata, parameters, signature

_PYTHON_API = """
    declare i64 @PyLong_AsLongLong(ptr)
    declare ptr @PyLong_FromLongLong(i64)
    declare ptr @PyErr_Occurred()
    declare i32 @PyErr_BadArgument()
"""


def entry(name: str, symbol: str, target: str, attributes: str = "alwaysinline") -> str:
    """`symbol`: the kernel `target` with integers for pointers, as compiled strategies call it."""
    kinds = list(parameters(KERNELS[name]).values())
    casts = "".join(f"%p{i} = inttoptr i64 %a{i} to ptr\n" for i, kind in enumerate(kinds) if kind == "ptr")
    arguments = ", ".join(f"ptr %p{i}" if kind == "ptr" else f"i64 %a{i}" for i, kind in enumerate(kinds))
    return f"""
        define i64 @{symbol}({", ".join(f"i64 %a{i}" for i in range(len(kinds)))}) {attributes} {{
            {casts} %r = call i64 @{target}({arguments})
            ret i64 %r
        }}"""


def _python_entry(name: str) -> str:
    """``python_<name>``: the kernel as a CPython METH_FASTCALL function, a tenth of the cost of ctypes."""
    arity = len(parameters(KERNELS[name]))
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


def _definition(name: str, metadata: Metadata) -> str:
    """An inlined kernel is private, and so vanishes once it is copied."""
    kernel = KERNELS[name]
    body = Lowering(kernel, lambda callee, *_: f"kernel_{callee}", {}, metadata).body
    linkage, inlining = ("internal", "alwaysinline") if kernel.inlined else ("", "noinline")
    return f"define {linkage} {signature(f'kernel_{name}', kernel)} {inlining} nounwind {{\n{body}\n}}"


def build() -> tuple[bytes, bytes, list[str]]:
    """The engine's machine code, the bitcode that strategies inline, and the routines that it calls."""
    exported = [name for name, kernel in KERNELS.items() if kernel.exported]
    routines = [name for name, kernel in KERNELS.items() if not kernel.inlined]
    metadata = Metadata()
    inlined = [_definition(name, metadata) for name in KERNELS if name not in routines]

    def entries(attributes: str) -> list[str]:
        return [entry(name, f"rummy_{name}", f"kernel_{name}", attributes) for name in exported]

    declared = [f"declare {signature(f'kernel_{name}', KERNELS[name])} nounwind" for name in routines]
    shared = llvm.parse(metadata.module([*inlined, *declared, *entries("alwaysinline")]))
    llvm.optimise(shared)
    defined = [_definition(name, metadata) for name in routines]
    functions = [*inlined, *defined, *entries("noinline"), *map(_python_entry, exported)]
    engine = llvm.parse(metadata.module([*functions, _PYTHON_API]))
    llvm.optimise(engine)
    return llvm.emit(engine), shared.as_bitcode(), [f"kernel_{name}" for name in routines]
