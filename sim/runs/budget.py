"""How much memory tables need and how much is free. Refuses a run or an analysis that would not fit."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.engine.log import WIDE_MOVE
from sim.errors import InputError, shown, whole_number
from sim.runs.chunks import Chunk
from sim.runs.plan import Plan
from sim.runs.tables import dtypes, storage
from sim.strategy.setup import has_wide_log

#: The tables number games in 32 bits.
MAX_GAMES = 2**31 - 1
#: What a chunk holds for a seat in a game. Chunks and tables exist together for a moment.
_CHUNK_SEAT_BYTES = 14
#: Until this many games are in, one long game could triple the estimate, so the sample is discounted.
_SAMPLE = 200
#: No run of fewer games and moves than this is worth measuring.
_FEW_ROWS = 200_000
#: Before pandas 3, frames that share memory see each other's edits, so a run hands out copies of its tables.
COPY_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3
#: Smaller needs are granted without asking the system, which keeps small calls quick.
_FEW_BYTES = 32 << 20
#: The share of free memory that tables may fill. The rest is for working with them.
_SHARE = 0.85
#: For each version of control groups: its mount, limit file, usage file and reclaimable part of the usage.
_CGROUP_V2 = ("", "memory.max", "memory.current", "inactive_file")
_CGROUP_V1 = ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")


def fitting(name: str, value: object, bytes_each: float = 0, *, low: int = 1, most: int = MAX_GAMES) -> int:
    """`value` as an int, if it is at most `most` and that many things of `bytes_each` fit in memory.

    Every analysis passes each of its sizes through this before it builds or plays anything. `name` is the
    argument, or words such as "The number of cells in the grid".
    """
    count = whole_number(name, value, low)
    if count > most:
        size = f"{count:,}" if count < 10**30 else shown(count)
        raise InputError(f"{name} is {size}, and the limit is {most:,}. Ask for fewer.")
    if lack := shortage(count * bytes_each):
        limit = int(float(f"{0.95 * room() / bytes_each:.2g}"))
        raise InputError(f"{name} is {count:,}, which would need {lack}. Ask for {limit:,} or fewer.")
    return count


def game_bytes(plan: Plan, moves: float | None = None) -> float:
    """The memory that a game of `plan` takes in a Run, if it has `moves` moves. By default, the fewest."""
    if moves is None:  # The shortest game is the deal, the upcard, a draw and one more move.
        moves = plan.n_players * plan.hand_size + 3
    tables = dtypes(plan.labels, plan.rules, bool(plan.match))
    rows = {name: row_bytes(row) * (1 if COPY_ON_WRITE else 2) for name, row in tables.items()}
    results = rows["games"] + plan.n_players * (rows["players"] + _CHUNK_SEAT_BYTES)
    logged = 4 * (WIDE_MOVE if has_wide_log(plan.rules) else 1)
    return results + plan.record * moves * (rows["moves"] + logged)


def check_room(plan: Plan, count: int, chunks: Sequence[Chunk], remedy: str) -> None:
    """Refuses `count` games or matches that would not fit: by their first `chunks`, or even at the least."""
    games: float = count * plan.match.cap if plan.match and not plan.match.target else count
    moves_each = None
    if n_played := sum(chunk.n_games for chunk in chunks):
        games = n_played * count / (chunks[-1].stop - chunks[0].start) * min(n_played / _SAMPLE, 1)
        moves_each = sum(chunk.n_moves for chunk in chunks) / n_played
    if games * (1 + plan.record * (moves_each or plan.n_players * plan.hand_size)) < _FEW_ROWS:
        return
    held = sum(chunk.moves.nbytes + chunk.results.nbytes for chunk in chunks)
    if lack := shortage(games * game_bytes(plan, moves_each), held):
        raise InputError(f"{count:,} {plan.unit} would need {lack}. {remedy}")


def row_bytes(dtypes: Mapping[str, Any]) -> float:
    """The memory that one row with these columns takes."""
    # A mask of missing values takes a byte a row.
    masks = sum(not isinstance(dtype, np.dtype | pd.CategoricalDtype) for dtype in dtypes.values())
    return masks + sum(storage(dtype).itemsize for dtype in dtypes.values())


def shortage(needed: float, held: float = 0) -> str | None:
    """Words for what is lacking, if `needed` bytes do not fit. `held` of them are already in memory."""
    if needed < _FEW_BYTES or needed <= (free := room(held)):
        return None
    return f"about {_size(needed)} of memory, and there is room for {_size(free)}"


def room(held: float = 0) -> float:
    """The bytes that tables may fill, counting `held` that they already do."""
    return _SHARE * (available() + held)


def available() -> int:
    """Free memory in bytes, within the limits of any container, batch job or `ulimit -v`."""
    import psutil

    rooms = [psutil.virtual_memory().available, *_cgroup_room(Path("/"))]
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            rooms.append(limit - process.memory_info().vms)
    return max(min(rooms), 0)


def _cgroup_room(root: Path) -> Iterator[int]:
    """What each control group around this process has left. A limit may be on any ancestor."""
    try:
        lines = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, limit_file, usage_file, cache_key = _CGROUP_V1 if controllers else _CGROUP_V2
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / mount / level
            try:
                left = int((folder / limit_file).read_text()) - int((folder / usage_file).read_text())
            except (OSError, ValueError):  # Not visible from here, or the limit is "max".
                continue
            yield left + _statistic(folder / "memory.stat", cache_key)


def _statistic(path: Path, key: str) -> int:
    try:
        return int(dict(line.split() for line in path.read_text().splitlines())[key])
    except (OSError, ValueError, KeyError):
        return 0


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"
