"""Loads a user's strategy file, with the neighbours that it imports."""

import contextlib
import glob
import hashlib
import importlib
import importlib.machinery
import importlib.util
import os
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from sim.errors import InputError, suggestion
from sim.native.locks import LOADING
from sim.strategy.state.code import BUILTINS_FOLDER, is_users_file

# By file: its module, and the text of each source file that went into it.
_loaded: dict[Path, tuple[ModuleType, dict[Path, bytes | None]]] = {}


def load_file(path: Path) -> ModuleType:
    """The module in `path`, run again if it or a neighbour that it imports has been edited.

    No other process could import it, so cloudpickle is told to send its classes whole.
    """
    if _read(path) is None:
        if os.path.exists(path):
            raise InputError(f"Cannot read {path}. Give a Python file that you may read.")
        beside = glob.glob("*.py", root_dir=path.parent) if os.path.isdir(path.parent) else ()
        fix = suggestion(path.name, beside) or " Give its path from the working folder."
        raise InputError(f"There is no file {path}.{fix}")
    file = path.resolve()
    with LOADING:
        module, sources = _loaded.get(file, (None, {}))
        if module is None or any(_read(source) != text for source, text in sources.items()):
            try:
                module, sources = _loaded[file] = _run(file)
            except (Exception, SystemExit) as error:
                raise InputError(failure(path, error)) from error
        return module


def failure(path: Path, error: BaseException) -> str:
    """One line on why the file at `path` could not be imported."""
    if isinstance(error, SyntaxError) and error.filename:
        where, what = f"{Path(error.filename).name}, line {error.lineno}: ", error.msg
    else:
        frames = traceback.extract_tb(error.__traceback__)
        near = [frame for frame in frames if Path(frame.filename).is_relative_to(path.resolve().parent)]
        own = [frame for frame in near if is_users_file(frame.filename)]
        where, what = f"{Path(own[-1].filename).name}, line {own[-1].lineno}: " if own else "", str(error)
    return " ".join(f"Cannot load {path}: {where}{type(error).__name__}: {what}".split()).rstrip(".") + "."


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() else None
    except (OSError, ValueError):
        return None


def _run(file: Path) -> tuple[ModuleType, dict[Path, bytes | None]]:
    import cloudpickle

    root = file.parent
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    # A package of its own keeps a file named random.py, or two named bot.py, from clashing.
    top = "_strategy_file_" + hashlib.sha256(bytes(file)).hexdigest()[:12]
    for stale in _modules_of(top):
        del sys.modules[stale]
    package = sys.modules[top] = ModuleType(top)
    package.__path__ = [str(root)]
    cloudpickle.register_pickle_by_value(package)

    sources = {file: _read(file)}
    with _neighbours_importable(list(dict.fromkeys([file.parent, root])), top, sources):
        parent = importlib.import_module(".".join([top, *file.parent.relative_to(root).parts]))
        name = f"{parent.__name__}.{file.stem.replace('.', '_')}"
        module = parent if file.stem == "__init__" else sys.modules.get(name)
        if module is None:
            spec = importlib.machinery.ModuleSpec(name, importlib.machinery.SourceFileLoader(name, str(file)))
            module = sys.modules[name] = importlib.util.module_from_spec(spec)
            module.__file__ = str(file)
            exec(compile(sources[file] or b"", file, "exec", dont_inherit=True), vars(module))
    return module, sources


@contextlib.contextmanager
def _neighbours_importable(
    folders: list[Path], top: str, sources: dict[Path, bytes | None]
) -> Iterator[None]:
    """Let `import helper` find a file in `folders`, and add the files so imported to `sources`.

    They are forgotten afterwards: another folder may have its own helper, and cloudpickle sends a
    forgotten module by value.
    """
    own = [folder / name for folder in folders for name in ("strategies.py", "strategies/__init__.py")]
    is_shadowed = any(path.is_file() and path.parent != BUILTINS_FOLDER for path in own)
    hidden = {name: sys.modules.pop(name) for name in _modules_of("strategies")} if is_shadowed else {}
    before, wrote_none = set(sys.modules), sys.dont_write_bytecode
    # A cached .pyc would hide an edit that keeps the file's size and is made in the same second.
    sys.dont_write_bytecode = True
    sys.path[:0] = map(str, folders)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        homes = {name: _home(sys.modules[name]) for name in set(sys.modules) - before}
        for name, home in homes.items():
            if home and (name.startswith(top) or _was_found_in(folders, name, home)):
                sources.setdefault(home, _read(home))
                if not name.startswith(top):
                    del sys.modules[name]
        for folder in folders:
            with contextlib.suppress(ValueError):
                sys.path.remove(str(folder))
        sys.dont_write_bytecode = wrote_none
        sys.modules.update(hidden)


def _modules_of(package: str) -> list[str]:
    return [name for name in list(sys.modules) if name.partition(".")[0] == package]


def _home(module: object) -> Path | None:
    """A module's file, or the folder of a package that has no `__init__.py`."""
    names = getattr(module, "__dict__", {})
    home = names.get("__file__") or next(iter(names.get("__path__") or ()), None)
    return Path(home) if home else None


def _was_found_in(folders: list[Path], name: str, home: Path) -> bool:
    """Whether the module is the user's own source, imported thanks to one of `folders`."""
    package = name.partition(".")[0]
    if package == "sim" or home.suffix not in ("", ".py") or BUILTINS_FOLDER in home.parents:
        return False
    is_near = any(home.with_suffix("").is_relative_to(folder / package) for folder in folders)
    return is_near and is_users_file(str(home))
