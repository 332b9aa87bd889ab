"""Calls. Most functions are inlined: a call pushes a frame, and its result arrives on the stack."""

import enum
import functools
import inspect
from types import CodeType, FunctionType
from typing import Any

from sim.compiler import inspection
from sim.compiler import values as v
from sim.compiler.bytecode import Routine, routine_of
from sim.compiler.exceptions import new_error, throw
from sim.compiler.flow import Frame
from sim.compiler.machine import Machine
from sim.compiler.non_inlined_calls import call_without_inlining
from sim.compiler.refusals import UNBUILT_TEXT, Raises, Unsupported
from sim.compiler.registry import HELPERS, MISSING, OUTLINED, REPLACEMENTS, Primitive, is_foreign, member_of
from sim.strategy.base import Strategy
from sim.strategy.view import View

_DEEPEST_STACK = 150
# A function that has cost this many steps is called from then on. LLVM still inlines what is worth it.
_MOST_INLINED_STEPS = 3000
CACHED = type(functools.cache(len))
_STAR_ARGUMENTS = (
    "a call of this function with `*` on a sequence whose length may vary",
    "unpack it into variables first, or pass the sequence itself",
)
_NO_OUTPUT = "remove it, and pass compile=False while you debug"
_REWRITES = {
    **dict.fromkeys(("print", "open", "input", "breakpoint", "warnings", "sys"), _NO_OUTPUT),
    "collections.OrderedDict": "use a dict, which keeps its order too",
    "dict_keys": "make a `set` of the keys first",
    "bin": "count bits with `bit_count()`",
    "dataclasses.replace": "call the class",
    "id": "use the place in the list, or `is`",
    **dict.fromkeys(("set.__xor__", "set.__ixor__"), "write `(a | b) - (a & b)`"),
    "functools.cmp_to_key": "pass a `key=` that gives a number or a tuple",
    **dict.fromkeys(
        [f"statistics.{name}" for name in ("variance", "pvariance", "stdev", "pstdev")] + ["math.hypot"],
        "work it out from a sum of squares",
    ),
    "random": "use `view.rng`",
    "pandas": "work out a list, dict or array in `__init__`, and index that",
    "re": "use the methods of `str`, such as `split`, `find` and slices",
    "numpy": "write it with the NumPy functions that docs/compiler.md lists, or work it out in `__init__`",
    "numpy.ndarray": "keep only ints, floats and bools in arrays, and cards or other objects in a list",
    **dict.fromkeys(("sklearn", "torch"), "make a `sim.Model` (`from_sklearn`, `from_layers`) and call that"),
}


def unsupported(name: str) -> Unsupported:
    """The refusal of a library function or attribute."""
    is_random = "Random" in name.replace("RandomForest", "") or "Generator." in name or ".random" in name
    topic = "random" if is_random else name if name in _REWRITES else name.partition(".")[0]
    return Unsupported(f"`{name}`", *([_REWRITES[topic]] if topic in _REWRITES else []))


def call_helper(m: Machine, name: str, *args: v.Value) -> None:
    call(m, v.static(HELPERS[name]), args)


def call(
    m: Machine, callee: v.Value, args: tuple[v.Value, ...], kwargs: dict[str, v.Value] | None = None
) -> None:
    kwargs = kwargs or {}
    if isinstance(callee, v.Static):
        if kwargs and callee.meta in REPLACEMENTS:
            _check_call(callee.target, args, kwargs)
        _call_object(m, REPLACEMENTS.get(callee.meta, callee.target), args, kwargs)
    elif isinstance(callee, v.Bound):
        call(m, callee.items[0], (callee.items[1], *args), kwargs)
    elif isinstance(callee, v.Closure):
        routine, globals_ = callee.meta
        defaults, cells = callee.items
        _enter(m, routine, globals_, _bind(m, routine.code, args, kwargs, defaults.items, {}), cells.items)
    else:
        method = m.assume(member_of, inspection.model_of(callee), "__call__")
        if method is MISSING:
            raise Raises
        call(m, v.static(method), (callee, *args), kwargs)


def call_starred(m: Machine, callee: v.Value, rest: v.Value, *args: v.Value) -> None:
    """`callee(*args, *rest)`, where the length of the tuple `rest` is not known.

    It can be all of the function's `*args`, or fill parameters that have no defaults.
    """
    if isinstance(callee, v.Bound):
        return call_starred(m, callee.items[0], rest, callee.items[1], *args)
    if isinstance(callee, v.Object):
        method = m.assume(member_of, callee.meta.cls, "__call__")
        return call_starred(m, v.static(method), rest, callee, *args)
    target = REPLACEMENTS.get(callee.meta, callee.target) if isinstance(callee, v.Static) else None
    if isinstance(callee, v.Closure):
        code, defaults = callee.meta[0].code, callee.items[0].items
    elif type(target) is FunctionType and not is_foreign(target):
        code, defaults = m.assume(getattr, target, "__code__"), m.assume(getattr, target, "__defaults__")
    else:
        raise Unsupported(*_STAR_ARGUMENTS)
    n_unfilled, has_args = code.co_argcount - len(args), code.co_flags & inspect.CO_VARARGS
    if has_args and n_unfilled == 0:
        return call(m, callee, (*args, v.StarArguments(None, (rest,))))
    if has_args or defaults or n_unfilled < 0:
        raise Unsupported(*_STAR_ARGUMENTS)
    return call_helper(m, "called_unpacked", callee, v.pack(*args), rest, v.literal(n_unfilled))


def _check_call(original: Any, args: tuple[v.Value, ...], kwargs: dict[str, v.Value]) -> None:
    """A stand-in may take keywords that Python's own function refuses."""
    try:
        inspect.signature(original).bind(*args, **kwargs)
    except TypeError:
        raise Raises from None
    except ValueError:  # It has no signature. Its stand-in's is exact, unless that is a primitive.
        is_numpys = inspection.name_of(original).startswith("numpy.")
        if type(REPLACEMENTS[v.Identity(original)]) is Primitive and not is_numpys:
            raise Raises from None


def _call_object(m: Machine, target: Any, args: tuple[v.Value, ...], kwargs: dict[str, v.Value]) -> None:
    if isinstance(target, Primitive):
        result = target.emit(m, *args, **kwargs)
        if result is not None:
            m.push(result)
    elif type(target) is FunctionType and not is_foreign(target):
        _call_function(m, target, args, kwargs)
    elif isinstance(target, type):
        _construct(m, target, args, kwargs)
    elif type(target) is CACHED:
        call(m, v.static(HELPERS["uncached"]), (v.static(target.__wrapped__), *args), kwargs)
    elif getattr(target, "__objclass__", None) in (str, int, float) and not kwargs:
        m.push(evaluate(m, target, args))
    elif callable(target):
        raise unsupported(inspection.name_of(target))
    else:
        raise Raises


def evaluate(m: Machine, function: Any, args: tuple[v.Value, ...]) -> v.Value:
    """Call a pure function now."""
    values = [inspection.known(arg) for arg in args]
    if any(isinstance(arg, v.Record) and inspection.class_of(arg) is str for arg in args):
        raise Unsupported(*UNBUILT_TEXT)
    if any(value is MISSING for value in values):
        raise Unsupported(
            f"`{inspection.name_of(function)}` on a value that varies",
            "work it out in `__init__`, or use numbers",
        )
    try:
        result = function(*values)
    except Unsupported:
        raise
    except Exception:
        raise Raises from None
    return m.lift(result)


def _call_function(m: Machine, function: Any, args: tuple[v.Value, ...], kwargs: dict[str, v.Value]) -> None:
    routine = routine_of(function.__code__)
    if not routine.is_prelude:
        for part in ("__code__", "__defaults__", "__kwdefaults__"):
            m.assume(getattr, function, part)
        for name in function.__kwdefaults__ or ():
            m.assume(dict.get, function.__kwdefaults__, name)
    variables = _bind(
        m, routine.code, args, kwargs, function.__defaults__ or (), function.__kwdefaults__ or {}
    )
    cells = tuple(v.static(cell) for cell in function.__closure__ or ())
    return _enter(m, routine, v.Identity(function.__globals__), variables, cells)


def _bind(
    m: Machine,
    code: CodeType,
    args: tuple[v.Value, ...],
    kwargs: dict[str, v.Value],
    defaults: tuple[Any, ...],
    named_defaults: dict[str, Any],
) -> list[Any]:
    """The parameters' values. Defaults may be values or Python objects."""
    count = code.co_argcount
    has_args, has_kwargs = code.co_flags & inspect.CO_VARARGS, code.co_flags & inspect.CO_VARKEYWORDS
    if len(args) == count and not (kwargs or has_args or has_kwargs or code.co_kwonlyargcount):
        return list(args)
    names = code.co_varnames[: count + code.co_kwonlyargcount]
    given = dict(zip(names[:count], args, strict=False))
    spare = {name: value for name, value in kwargs.items() if name not in names[code.co_posonlyargcount :]}
    named = {name: value for name, value in kwargs.items() if name not in spare}
    fallbacks = dict(zip(reversed(names[:count]), reversed(defaults), strict=False)) | named_defaults
    is_short = any(name not in given and name not in named and name not in fallbacks for name in names)
    if is_short or given.keys() & named or (spare and not has_kwargs) or (len(args) > count and not has_args):
        if not routine_of(code).is_prelude:
            raise Raises
        title = "this function" if code.co_name == "<lambda>" else f"`{code.co_name.strip('_')}`"
        raise Unsupported(f"`{next(iter(spare))}=` for {title}" if spare else f"this form of {title}")
    given = fallbacks | given | named
    variables = [each if isinstance(each, v.Value) else m.lift(each) for each in map(given.get, names)]
    if has_args:
        rest = args[count:]
        variables.append(rest[0].items[0] if rest and type(rest[0]) is v.StarArguments else v.pack(*rest))
    if has_kwargs:
        variables.append(v.Keywords(tuple(spare), tuple(spare.values())))
    return variables


def _enter(m: Machine, routine: Routine, globals_: v.Identity, variables: list[Any], cells: Any) -> None:
    frames, code = m.state.frames, routine.code
    if code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
        raise Unsupported("an `async` function")
    unbound = [None] * (len(routine.names) - len(variables) - len(cells))
    frame = Frame(routine, globals_, [*variables, *unbound, *cells])
    is_recursive = not routine.is_prelude and any(each.routine is routine for each in frames)
    if code in OUTLINED or (
        routine.can_be_called and (is_recursive or m.spent[routine] > _MOST_INLINED_STEPS)
    ):
        call_without_inlining(m, frame, throw)
    elif len(frames) > _DEEPEST_STACK:
        raise Unsupported(
            "lists or tuples that are nested without end", "use a class of your own for the nodes"
        )
    else:
        frames.append(frame)


def _construct(m: Machine, cls: Any, args: tuple[v.Value, ...], kwargs: dict[str, v.Value]) -> None:
    new = m.assume(member_of, cls, "__new__")
    if issubclass(cls, enum.Enum):
        call_helper(m, "enum_member", m.lift(tuple(cls)), *args)
    elif issubclass(cls, tuple) and hasattr(cls, "_fields") and new.__func__.__module__.startswith("namedt"):
        defaults = m.assume(getattr, new.__func__, "__defaults__") or ()
        fields = _bind(m, new.__func__.__code__, (v.static(cls), *args), kwargs, defaults, {})
        m.push(v.Tuple(cls, tuple(fields[1:])))
    elif cls.__module__.startswith("sim.") and member_of(cls, "_FIELDS") is not MISSING and cls is not View:
        if isinstance(new, staticmethod):
            call(m, v.static(new.__func__), (v.static(cls), *args), kwargs)
        elif len(args) == len(member_of(cls, "_FIELDS")) and not kwargs:
            m.push(v.Record(cls, args))
        else:
            raise Unsupported(f"`{cls.__name__}(...)` inside a method", "make it once, in `__init__`")
    elif issubclass(cls, BaseException):
        m.push(new_error(m, cls, kwargs))
    elif issubclass(cls, Strategy):
        m.push(_strategy(m, cls, args, kwargs))
    elif inspection.is_plain_class(cls) and not isinstance(new, staticmethod) and not inspect.isabstract(cls):
        instance = new_instance(m, cls)
        initialiser = m.assume(member_of, cls, "__init__")
        call(m, v.static(HELPERS["initialised"]), (v.static(initialiser), instance, *args), kwargs)
    else:
        inspection.refuse_container_subclass(cls)
        raise unsupported(inspection.name_of(cls))


def new_instance(m: Machine, cls: type) -> v.Object:
    layout = m.inference.places.layout("made", cls)
    return v.Object(layout, (v.integer(m.allocate(layout, m.block.measure(lambda: layout.size + 1))),))


def _strategy(m: Machine, cls: type, args: tuple[v.Value, ...], kwargs: dict[str, v.Value]) -> v.Value:
    """`Greedy().discard(view)`: one instance serves for all such calls, as long as it keeps no state."""
    is_fixed = all(isinstance(value, v.Scalar) and value.known is not None for value in kwargs.values())
    if args or not is_fixed or m.assume(member_of, cls, "__init__") is not vars(Strategy)["__init__"]:
        raise Unsupported(f"`{cls.__name__}(...)` inside a method", "make it once, in `__init__`")
    values = {name: inspection.known(value) for name, value in kwargs.items()}
    key = (cls, repr(values))
    if key not in m.made:
        m.made[key] = cls(**values)
    return m.lift(m.made[key])
