"""Loads the engine's machine code, and compiles strategies against it."""

import ctypes
import functools
import hashlib
import importlib
import marshal
import math
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import llvmlite.binding as binding

from sim.native import cache, llvm
from sim.native.llvm import Library
from sim.native.locks import COMPILING

_ROOT = Path(__file__).resolve().parents[1]
#: The files that may define kernels, and those that the kernels take constants from.
_KERNEL_FILES = ("engine/*.py", "games/**/*.py", "learning/kernels.py", "analysis/**/kernels.py")
_OTHER_SOURCES = ("native/*.py", "cards/*.py", "rules/*.py")
_PYTHON_API = ("PyLong_AsLongLong", "PyLong_FromLongLong", "PyErr_Occurred", "PyErr_BadArgument")
_METH_FASTCALL = 0x80

# Libraries are never unloaded, since a running game may hold their addresses.
_libraries: dict[str, Library] = {}


@dataclass(frozen=True)
class _Engine:
    key: str
    library: Library
    bitcode: bytes


def _files(patterns: Iterable[str]) -> list[Path]:
    return [file for pattern in patterns for file in sorted(_ROOT.glob(pattern))]


@functools.cache
def import_kernels() -> None:
    for file in _files(_KERNEL_FILES):
        module = ".".join(file.relative_to(_ROOT.parent).with_suffix("").parts)
        importlib.import_module(module.removesuffix(".__init__"))


@functools.cache
def _load_engine() -> _Engine:
    sources = _files((*_KERNEL_FILES, *_OTHER_SOURCES))
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sources)) + llvm.fingerprint().encode())
    key = f"engine-{digest.hexdigest()[:32]}"
    built = cache.read(key)
    if built is None:
        built = _build_engine()
        cache.write(key, built)
    code, bitcode, routines = marshal.loads(built)
    _bind(ctypes.pythonapi, _PYTHON_API)
    if sys.platform == "win32":  # LLVM would find those of msvcrt, whose last digits are not Python's.
        runtime = ctypes.CDLL("ucrtbase")
        _bind(runtime, [name for name in (*dir(math), "powf") if name[0] != "_" and hasattr(runtime, name)])
        binding.add_symbol("time", ctypes.cast(runtime._time64, ctypes.c_void_p).value)
    library = Library(code)
    for name in routines:
        binding.add_symbol(name, library.address(name))
    return _Engine(key, library, bitcode)


def _bind(source: ctypes.CDLL, names: Iterable[str]) -> None:
    for name in names:
        binding.add_symbol(name, ctypes.cast(source[name], ctypes.c_void_p).value)


def _build_engine() -> bytes:
    from sim.native.build import build

    print("Compiling the engine. This is done once, and takes a few seconds.", file=sys.stderr, flush=True)
    import_kernels()
    return marshal.dumps(build())


def engine() -> _Engine:
    """The engine, compiled first if the cache lacks it."""
    with COMPILING:
        return _load_engine()


def compile_ir(text: str) -> Library:
    """Machine code for LLVM IR that may declare and call the exported kernels as ``rummy_<name>``."""
    return load(key_for("strategy", text), lambda: _compile(text))


def key_for(kind: str, source: str) -> str:
    """The name in the cache of what is compiled from `source` against this engine."""
    return f"{kind}-{hashlib.sha256((engine().key + source).encode()).hexdigest()[:32]}"


def load(key: str, compiled: Callable[[], bytes]) -> Library:
    """The machine code of this name. It is compiled if neither this process nor the cache has it."""
    with COMPILING:
        if key not in _libraries:
            code = cache.read(key)
            if code is None:
                code = compiled()
                cache.write(key, code)
            _libraries[key] = Library(code)
        return _libraries[key]


def _compile(text: str) -> bytes:
    module = llvm.parse(text)
    module.link_in(binding.parse_bitcode(engine().bitcode))
    for function in module.functions:
        if function.name.startswith("rummy_") and not function.is_declaration:
            function.linkage = "internal"
    llvm.optimise(module)
    return llvm.emit(module)


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_definitions: list[_MethodDef] = []  # CPython keeps a bare pointer to each.


def python_function(name: str) -> Callable[..., int]:
    """An exported kernel as a built-in function. It holds the GIL."""
    definition = _MethodDef(name.encode(), engine().library.address(f"python_{name}"), _METH_FASTCALL)
    _definitions.append(definition)
    make = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)(
        ("PyCFunction_NewEx", ctypes.pythonapi)
    )
    function: Callable[..., int] = make(ctypes.addressof(definition), None, None)
    return function


@functools.cache
def without_gil(name: str, arity: int) -> Callable[..., int]:
    """An exported kernel as a function that lets other threads run."""
    return function_at(engine().library.address(f"rummy_{name}"), arity)


def function_at(address: int, arity: int) -> Callable[..., int]:
    return ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * arity)(address)
