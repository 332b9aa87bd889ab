"""Which games a user asked for."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from sim.errors import InputError, shown, whole_number
from sim.runs.tables import Numbers

Games = int | slice | Iterable[int]
_MASK_ADVICE = "Make it from all of run.games, or give game numbers, as in frame.game[mask]."


def selected(games: Games | None, n_games: int) -> Numbers:
    numbers = _numbers(games, n_games)
    if len(numbers) and not 0 <= numbers[0] <= numbers[-1] < n_games:
        held = f"games 0 to {n_games - 1:,}" if n_games else "no games yet"
        raise InputError(f"There is no game {numbers[0 if numbers[0] < 0 else -1]:,}: this run has {held}.")
    return numbers


def _numbers(games: Games | None, n_games: int) -> Numbers:
    refusal = f"games must be a game number, a range, a slice, a list or a mask, not {shown(games)}."
    if games is None:
        return range(n_games)
    if isinstance(games, slice):
        try:
            games = range(n_games)[games]
        except (TypeError, ValueError):
            raise InputError(refusal) from None
    if isinstance(games, range):
        return games if games.step > 0 else games[::-1]
    if not isinstance(games, Iterable):
        game = whole_number("game", games, 0)
        return range(game, game + 1)
    if isinstance(games, pd.Series) and pd.api.types.is_bool_dtype(games.dtype):
        # As in pandas, a mask goes by its index, and a missing value does not select.
        mask = games.sort_index()
        if len(mask) == n_games and not np.array_equal(mask.index, np.arange(n_games)):
            raise InputError(f"The mask's index is not that of run.games. {_MASK_ADVICE}")
        games = mask.to_numpy(dtype=bool, na_value=False)
    try:
        numbers = np.asarray(games if isinstance(games, np.ndarray | pd.Series | pd.Index) else list(games))
    except (TypeError, ValueError):
        raise InputError(refusal) from None
    if numbers.ndim == 1 and numbers.dtype.kind == "b":
        if len(numbers) != n_games:
            raise InputError(f"The mask has {len(numbers):,} values for {n_games:,} games. {_MASK_ADVICE}")
        return np.flatnonzero(numbers)
    if numbers.ndim != 1 or (len(numbers) and numbers.dtype.kind not in "iu"):
        raise InputError(refusal)
    return np.unique(numbers).astype(np.int64)
