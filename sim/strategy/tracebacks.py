"""The part of a traceback that is the user's own code."""

from __future__ import annotations

import traceback
from pathlib import Path

from sim.errors import StrategyError

_LIBRARY = Path(__file__).resolve().parents[1]


def own_traceback(error: StrategyError) -> str:
    """The traceback of the exception that a strategy raised, without our frames. Empty if it raised none."""
    cause = error.__cause__
    if cause is None:
        return ""
    frames = traceback.extract_tb(cause.__traceback__)
    own = [frame for frame in frames if not Path(frame.filename).resolve().is_relative_to(_LIBRARY)]
    if not own:
        return ""
    lines = ["Traceback (most recent call last):\n", *traceback.format_list(own)]
    return "".join([*lines, *traceback.format_exception_only(cause)]).rstrip()
