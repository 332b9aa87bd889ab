"""How much memory tables need, and how much this process may still take."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

#: Before pandas 3, frames that share memory see each other's edits, so a run hands out copies of its tables.
COPY_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3
#: Smaller needs are granted without asking the system, which keeps small calls quick.
_TRIFLE = 32 << 20
#: The share of free memory that tables may fill. The rest is for working with them.
_SHARE = 0.85
#: For each version of control groups: its mount, limit file, usage file and reclaimable part of the usage.
_CGROUP_V2 = ("", "memory.max", "memory.current", "inactive_file")
_CGROUP_V1 = ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")


def row_bytes(dtypes: Mapping[str, Any]) -> float:
    """The memory that one row with these columns takes."""
    total = 0.0
    for dtype in dtypes.values():
        if isinstance(dtype, pd.CategoricalDtype):
            total += np.min_scalar_type(-len(dtype.categories) - 2).itemsize
        elif isinstance(dtype, np.dtype):
            total += dtype.itemsize
        else:  # A mask of missing values takes a byte a row.
            total += getattr(dtype, "itemsize", 8) + 1
    return total


def shortage(needed: float, held: float = 0) -> str | None:
    """Words for what is lacking, if `needed` bytes do not fit. `held` of them are already in memory."""
    if needed < _TRIFLE or needed <= (free := room(held)):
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
