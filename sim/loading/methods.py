"""Finds, before play, a method that the engine would never call or could not call."""

import difflib
import inspect
import warnings
from collections.abc import Iterable, Iterator, Sequence
from types import FunctionType
from typing import Any

from sim.errors import InputError, SimWarning, users_level
from sim.games import DECISIONS, GAMES, METHODS
from sim.rules.rules import Rules, game_of
from sim.rules.spec import GameSpec
from sim.strategy.base import Strategy, builtin_name
from sim.strategy.parameters import signature_of
from sim.strategy.state.code import functions_in, is_users_module, names_in, nested_code
from sim.strategy.state.fingerprint import reached

_OTHER_NAMES = {
    "start_game": ("start", "newgame", "gamestart", "ongamestart", "onstart"),
    **{decision.method: decision.other_names for decision in DECISIONS},
}
#: Until the rules are known, a strategy is checked for the default game.
_USUAL = game_of(Rules())
# Code that uses one of these can call a method without naming it.
_LOOKUPS = frozenset({"getattr", "attrgetter", "methodcaller", "getmembers"})


def check_for_game(strategies: Iterable[Strategy], rules: Rules) -> None:
    """Raise InputError if one of the strategies cannot play the game of these rules."""
    game = game_of(rules)
    for strategy in strategies:
        name = builtin_name(type(strategy))
        if name not in (*game.field, *game.guests) and (
            home := next((one for one in GAMES.values() if name in one.field), None)
        ):
            like = {home.baseline: game.baseline, home.holder: game.holder}.get(name or "") or game.strongest
            raise InputError(f"The built-in {name!r} does not play {game.title}. Try {like!r}.")
        check_methods(strategy, game)
        getattr(strategy, "_check_game", lambda game: None)(game)


def check_methods(strategy: Strategy, game: GameSpec | None = None) -> None:
    """Raise InputError if one of the game's methods is misspelt or cannot be called with a view."""
    cls, methods = type(strategy), (game or _USUAL).methods
    for name in methods:
        if getattr(cls, name, None) is not getattr(Strategy, name) or name in vars(strategy):
            _check_signature(cls.__name__, name, getattr(strategy, name, None))
    # Another game's method may be what this one's is often miscalled, as `draw` is for `take_discard`.
    for owner, name, member in _other_methods(cls, methods if game else METHODS):
        if (meant := _meant(name, member, methods)) is None:
            continue
        where = f" in {game.title}" if game and name in METHODS else ""
        is_lacking = getattr(cls, meant) is getattr(Strategy, meant) if where else meant not in vars(owner)
        if is_lacking and not _is_used(cls, name):
            raise InputError(
                f"{cls.__name__}.{name} would never be called{where}. Did you mean {meant!r}? "
                f"If it is a helper, name it _{name}."
            )


def warn_of_uncalled(strategies: Iterable[Strategy], game: GameSpec = _USUAL) -> None:
    """Warn, once a class, of public `(self, view)` methods that neither the engine nor the class calls.

    A method for another game is mentioned only if the class decides nothing in this one.
    """
    called = [*game.methods, *game.relied_on]
    for cls in dict.fromkeys(map(type, strategies)):
        decides = any(getattr(cls, name, None) is not getattr(Strategy, name) for name in called)
        uncalled = {
            name: f"{cls.__name__}.{name}"
            for owner, name, member in _other_methods(cls, METHODS if decides else called)
            if _takes_view(member)
            and not (decides and _is_toolbox(owner, cls))
            and not any(_is_used(user, name, _LOOKUPS) for user in (cls, *cls.__subclasses__()))
        }
        if uncalled:
            effect = "" if decides else f", so {cls.__name__} plays exactly as {game.baseline} does"
            warnings.warn(
                f"Nothing calls {' or '.join(uncalled.values())}{effect}. The engine calls only "
                f"{', '.join(game.methods[:-1])} and {game.methods[-1]} in {game.title}. Use one of those "
                f"names, or for a helper, write _{next(iter(uncalled))}.",
                SimWarning,
                stacklevel=users_level(),
            )


def _other_methods(cls: type, methods: Sequence[str]) -> Iterator[tuple[type, str, Any]]:
    """The public methods besides `methods`, each with the class that defines it."""
    for owner in cls.__mro__:
        if owner not in Strategy.__mro__:
            for name, member in vars(owner).items():
                is_method = functions_in(member) and not isinstance(member, property)
                if is_method and not name.startswith("_") and name not in methods:
                    yield owner, name, member


def _is_toolbox(owner: type, cls: type) -> bool:
    """Whether `owner` is a mixin or a base of helpers, of which a class need not use all."""
    return owner is not cls and not (issubclass(owner, Strategy) and vars(owner).keys() & METHODS)


def _takes_view(member: Any) -> bool:
    code = functions_in(member)[-1].__code__
    return code.co_varnames[1 : code.co_argcount] == ("view",)


def _check_signature(owner: str, name: str, method: Any) -> None:
    wanted = f"`def {name}(self, view):`"
    if not callable(method):
        raise InputError(f"{owner}.{name} must be a method, {wanted}. Give the attribute another name.")
    if inspect.isgeneratorfunction(method) or inspect.iscoroutinefunction(method):
        raise InputError(f"{owner}.{name} must return its choice: write {wanted} without yield or async.")
    try:
        signature_of(method, follow_wrapped=False).bind(None)
    except (TypeError, ValueError):
        raise InputError(f"{owner}.{name} is called with one argument, the view: write {wanted}") from None


def _meant(name: str, member: Any, methods: Sequence[str]) -> str | None:
    """The method that `name` looks like an attempt at."""
    letters = name.lower().replace("_", "")
    code = functions_in(member)[-1].__code__
    for method in methods:
        right = method.replace("_", "")
        if letters == right or (_takes_view(member) and letters in _OTHER_NAMES[method]):
            return method
        edits = difflib.SequenceMatcher(None, letters, right).get_opcodes()
        slips = sum(max(b - a, d - c) for kind, a, b, c, d in edits if kind != "equal")
        is_near = slips <= (2 if len(right) > 7 else 1) or sorted(letters) == sorted(right)
        if is_near and code.co_argcount <= 2:
            return method
    return None


def _is_used(cls: type, name: str, signs: frozenset[str] = frozenset()) -> bool:
    """Whether the class's other code, or code that it calls, mentions `name` or one of `signs`."""
    own = functions_in(inspect.getattr_static(cls, name))

    def mentions(function: FunctionType) -> bool:
        is_quoted = any(name in code.co_consts for code in nested_code(function.__code__))
        return is_quoted or not names_in(function).isdisjoint({name, *signs})

    members = [value for owner in cls.__mro__ for key, value in vars(owner).items() if key != name]
    if any(function in own or mentions(function) for member in members for function in functions_in(member)):
        return True
    if any(one is own[0] for one in reached([each for each in members if type(each) in (list, tuple, dict)])):
        return True
    others = (one for one in reached(cls) if isinstance(one, FunctionType) and one not in own)
    return any(is_users_module(function.__module__) and mentions(function) for function in others)
