"""Features as functions: the games' own, from their code, and those that a user gives."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from sim.checks import shown
from sim.errors import InputError
from sim.rules.decision import LESS, Choice, Feature
from sim.strategy.view import View

#: A function of the view and the choice.
Function = Callable[[View, Choice], Any]
#: The user's own, by name: each a function of the view, or of the view and the choice.
OwnFeatures = Mapping[str, Callable[..., object]]

#: The rows of decisions have this column anyway.
TURN = Feature("turn", "view.turn", "it", "is turn {}", "", ("or earlier", "or later"))


@functools.cache
def function_of(code: str) -> Function:
    """One of our own expressions, in `view` and `choice`, as a function."""
    return eval(f"lambda view, choice: {code}", scope(()))


def scope(features: Iterable[Feature]) -> dict[str, Any]:
    """The names that the code of these features needs."""
    given = {
        one.name: one.own.function if isinstance(one.own, _OfView) else one.own for one in features if one.own
    }
    return {"__name__": __name__, "features": given}


def function_for(feature: Feature) -> Function:
    return feature.own or function_of(feature.code)


class _OfView:
    """A function of the view alone, as one that also takes the choice."""

    def __init__(self, function: Callable[[View], object]) -> None:
        self.function = function

    def __call__(self, view: View, choice: Choice) -> object:
        return self.function(view)


def own_features(features: OwnFeatures | None, taken: set[str], of_choice: bool = False) -> list[Feature]:
    """The user's features, checked. With `of_choice`, a function that can take the choice is given it."""
    if features is None:
        return []
    if not isinstance(features, Mapping):
        raise InputError(
            "features must be a dict of name to function, such as "
            f"{{'kings': lambda view: len(view.hand.of_rank(13))}}, not {shown(features)}."
        )
    checked = []
    for name, function in features.items():
        if not isinstance(name, str) or not name:
            raise InputError(f"The name of a feature must be text, not {shown(name)}.")
        if name in taken:
            raise InputError(f"There is a standard column {name!r}. Give your feature another name.")
        counts = [count for count in (1, 2) if _accepts(function, count)]
        if not counts:
            raise InputError(
                f"The feature {name!r} must be a function of (view) or of (view, choice), "
                f"not {shown(function)}."
            )
        both = counts[-1 if of_choice else 0] == 2
        code = f"features[{name!r}]({'view, choice' if both else 'view'})"
        own = function if both else _OfView(function)
        checked.append(Feature(name, code, name, "is {}", "is not {}", LESS, own=own))
    return checked


def _accepts(function: Callable[..., object], count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:  # Some built-in functions do not say.
        return count == 1
    return True
