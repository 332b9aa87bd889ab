"""Sends a run to other processes, and brings back chunks, errors and word of an endless loop."""

import contextlib
import ctypes
import functools
import io
import marshal
import os
import pickle
import signal
import sys
import threading
import time
import traceback
import uuid
import warnings
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any, NoReturn

import cloudpickle

from sim.errors import SimError, SimWarning, StrategyError, brief, users_level
from sim.native import cache
from sim.play.driver import whereabouts
from sim.runs.chunks import Chunk
from sim.runs.runner import Runner
from sim.strategy.state.code import is_users_file, names_in, nested_code
from sim.strategy.state.copies import cached
from sim.version import PLAY_VERSION, __version__

#: Strategies travel as bytecode and chunks as raw records, so both ends must agree on all of this.
SOFTWARE = (
    f"rummy-sim {__version__} (play {PLAY_VERSION}) on Python {sys.version_info[0]}.{sys.version_info[1]}"
)

_lock = threading.Lock()
#: In a worker: the runner of the latest run, by that run's token.
_runners: dict[str, Runner] = {}
#: In a worker: takes the modules that came with that run out of `sys.modules` again.
_installed = contextlib.ExitStack()
#: The runners of this process's own runs, by token.
_own_runners: weakref.WeakValueDictionary[str, Runner] = weakref.WeakValueDictionary()
#: Code that names one of these may import a module by any text that it holds.
_IMPORTERS = frozenset({"import_module", "__import__", "modules"})


class CannotSend(SimError):
    """The strategies cannot be brought to a worker."""


@dataclass
class Failure:
    """A StrategyError as a result, so that it waits its turn behind the games before it."""

    error: StrategyError
    #: Pickling drops an error's cause and traceback, so from another process these come along.
    traceback: str | None = None
    cause: bytes | None = None

    def throw(self, runner: Runner) -> NoReturn:
        """Raise the error, with the user's own exception as its cause."""
        if self.traceback is not None:
            # Failing again here gives a live traceback, which a debugger can enter.
            runner.play(self.error._finished.stop, self.error._finished.stop + 1)
            cause: BaseException = Exception("The strategy failed in a worker process.")
            with contextlib.suppress(Exception):
                cause = pickle.loads(self.cause or b"")
            cause.add_note(f"In the worker process:\n{self.traceback}")
            raise self.error from cause
        raise self.error


Outcome = tuple[Chunk, float] | Failure


def timed(runner: Runner, start: int, stop: int, halt: threading.Event | None = None) -> Outcome:
    """A chunk and the seconds that it took."""
    began = time.perf_counter()
    try:
        return runner.play(start, stop, halt), time.perf_counter() - began
    except StrategyError as error:
        return Failure(error)


def task_of(runner: Runner) -> Callable[..., Outcome]:
    """`play_packed` for this run, which a new token names."""
    _own_runners[token := f"{os.getpid()}-{uuid.uuid4().hex}"] = runner
    return functools.partial(play_packed, token=token, software=SOFTWARE)


def pack(runner: Runner) -> bytes:
    """The runner with the user's code in it, as that code is now.

    A worker could import the user's modules by name, but it may lack the files, hold an old import, or
    miss a global that was set since. Names are the last resort, for modules that cannot be pickled.
    """
    with _lock:
        try:
            return _dumps(runner, by_value=[name for name in list(sys.modules) if _is_own(name)])
        except Exception as error:
            reason = brief(error)
        try:
            packed = _dumps(runner, by_value=[])
        except Exception as error:
            raise CannotSend(f"The strategies cannot be sent to other processes: {brief(error)}.") from error
    warnings.warn(
        f"Your modules cannot be sent to other processes ({reason}), so those import them afresh. If you "
        "have changed a global since importing them, the games will differ: use n_jobs=1 (--jobs 1).",
        SimWarning,
        stacklevel=users_level(),
    )
    return packed


def play_packed(packed: Any, start: int, stop: int, token: str, software: str, parent: int = 0) -> Outcome:
    """A worker's task. `parent` is the id of the process that started this one, if it is ours to watch."""
    if software != SOFTWARE:
        raise SimError(f"A worker runs {SOFTWARE}, not {software}. Install the same versions everywhere.")
    if parent and parent == os.getppid():
        serve(parent)
    if token in _own_runners and token.startswith(f"{os.getpid()}-"):  # A forked worker has the tokens too.
        # The backend runs in the user's process. Unpickling here would overwrite the user's classes with
        # copies whose globals never change again.
        return timed(_own_runners[token], start, stop)
    with _lock:
        if token not in _runners:
            _runners.clear()
            _installed.close()
            try:
                _runners[token] = _loads(packed)
            except Exception as error:
                raise CannotSend(f"A worker cannot load the strategies: {brief(error)}.") from None
        runner = _runners[token]
    outcome = timed(runner, start, stop)
    if isinstance(outcome, Failure):
        cause = outcome.error.__cause__ or outcome.error
        outcome.traceback = "".join(traceback.format_exception(cause))
        with contextlib.suppress(Exception):  # By name, so that loading it overwrites no class either.
            outcome.cause = pickle.dumps(cause)
    return outcome


@functools.cache
def serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, which stops its workers, and end if the parent is killed."""
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_watch, args=[parent], daemon=True).start()


def _watch(parent: int) -> None:
    """Ctrl-C ends a worker at once, so while one turn goes on, it leaves its whereabouts in the cache."""
    turn, left = None, ""
    while os.getppid() == parent:
        found = whereabouts(sys._current_frames()[threading.main_thread().ident or 0])
        note = ", in ".join(found) if found and found[0] == turn else ""
        if note or left:
            cache.write(f"slow-turn-{parent}", note.encode(errors="backslashreplace"))
        turn, left = found[0] if found else None, note
        time.sleep(0.25)
    os._exit(1)


def name_the_workers_lines(interrupt: KeyboardInterrupt) -> None:
    """Add a note on a worker that is inside a strategy, and interrupt the threads that are."""
    key = f"slow-turn-{os.getpid()}"
    if note := (cache.read(key) or b"").decode():
        cache.write(key, b"")
    for thread, frame in sys._current_frames().items():
        if thread != threading.get_ident() and (found := whereabouts(frame)):
            note = note or ", in ".join(found)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(RuntimeError))
    if note:
        interrupt.add_note(note)


def _is_own(name: str) -> bool:
    """Whether an imported module is no installed library, and so may differ or be absent in a worker."""
    module = sys.modules.get(name)
    if type(module) is not ModuleType or name.partition(".")[0] in ("sim", "__main__", "__mp_main__"):
        return False
    file = vars(module).get("__file__") or ""
    # In a worker, a user's own strategies.py could hide the built-in package of that name.
    return file.endswith(".py") and module.__name__ == name and (name == "strategies" or is_users_file(file))


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        #: The packages that the functions pickled so far import when they are called.
        self.imported: set[str] = set()

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, FunctionType) and is_users_file(obj.__code__.co_filename):
            self.imported.update(name.partition(".")[0] for name in _imports(obj))
        # A cached function pickles as its name, which a worker cannot look up in a script or notebook.
        if isinstance(obj, functools._lru_cache_wrapper):
            return cached, (obj.__wrapped__, obj.cache_parameters())
        # cloudpickle would drop the name of the code's file, which a traceback needs.
        if isinstance(obj, CodeType):
            return marshal.loads, (marshal.dumps(obj),)
        return super().reducer_override(obj)


def _imports(function: FunctionType) -> Iterator[str]:
    """The modules that `function` may import when it is called."""
    if named := names_in(function, "IMPORT_NAME"):
        yield from (*named, function.__globals__.get("__package__") or "")  # An import may be relative.
    if _IMPORTERS & names_in(function):
        constants = (constant for code in nested_code(function.__code__) for constant in code.co_consts)
        yield from (constant for constant in constants if isinstance(constant, str))


def _dumps(runner: Runner, by_value: list[str]) -> bytes:
    """The runner, then the packages of those modules `by_value` that its code imports, then an empty dict."""
    pickler, own = _Pickler(buffer := io.BytesIO()), {name.partition(".")[0] for name in by_value}
    with contextlib.ExitStack() as undo:
        for name in set(by_value) - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            undo.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        pickler.dump(runner)
        while "__main__" not in pickler.imported:
            wanted, own = own & pickler.imported, own - pickler.imported
            found = {name: one for name, one in list(sys.modules.items()) if name.partition(".")[0] in wanted}
            pickler.dump(found)
            if not found:
                return buffer.getvalue()
    raise CannotSend("a method imports __main__")


def _loads(packed: bytes) -> Runner:
    unpickler = pickle.Unpickler(io.BytesIO(packed))
    runner: Runner = unpickler.load()
    while modules := unpickler.load():
        for name in modules:
            if name in sys.modules:
                _installed.callback(sys.modules.update, {name: sys.modules[name]})
            _installed.callback(sys.modules.pop, name, None)
        sys.modules.update(modules)
    return runner
