"""The part of a traceback that is the user's own code."""

from __future__ import annotations

import functools
import traceback
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from sim.errors import StrategyError
from sim.strategy.state.code import is_our_file

P = ParamSpec("P")
R = TypeVar("R")


def short_traceback(function: Callable[P, R]) -> Callable[P, R]:
    """Make a StrategyError come straight from the user's call. Its cause keeps the strategy's own frames."""

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except StrategyError as error:
            error.__traceback__ = None
            raise

    return call


def own_traceback(error: StrategyError) -> str:
    """The traceback of the exception that a strategy raised, without our frames. Empty if it raised none."""
    cause = error.__cause__
    if cause is None:
        return ""
    frames = traceback.extract_tb(cause.__traceback__)
    own = [frame for frame in frames if not is_our_file(frame.filename)]
    if not own:
        return ""
    lines = ["Traceback (most recent call last):\n", *traceback.format_list(own)]
    return "".join([*lines, *traceback.format_exception_only(cause)]).rstrip()
