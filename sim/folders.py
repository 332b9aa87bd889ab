"""The one check that writing to a folder will harm nobody's files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection
from pathlib import Path

from sim.errors import InputError

#: What file managers and Jupyter leave in any folder that they have shown.
_LITTER = frozenset({".DS_Store", "Thumbs.db", "desktop.ini", ".ipynb_checkpoints"})
#: Whoever types one of these endings expects a single file.
_FILE_ENDING = re.compile(
    r"\.(csv|tsv|txt|jsonl?|parquet|pq|feather|arrow|xlsx?|pkl|pickle|h5|hdf5|np[yz]|db|sqlite3?|duckdb"
    r"|html?|md|pdf|png|svg|zip|gz)",
    re.IGNORECASE,
)


def as_folder(path: str | os.PathLike[str]) -> Path:
    """`path` as a Path, with `~` expanded."""
    text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(text, str) or not text.strip() or "\0" in text:
        raise InputError(f"{path!r} is not the path of a folder. Give one such as 'runs/first'.")
    return Path(os.path.expanduser(text))


def check_output_folder(
    path: str | os.PathLike[str],
    is_ours: Callable[[Path], bool] | None = None,
    ignore: Collection[str] = (),
    contents: str = "",
) -> Path:
    """Return `path` if it is a new folder, an empty one or ours, and can be written. Creates nothing.

    `is_ours` is asked about a folder that holds files. Names in `ignore` do not count as files.
    `contents` is a sentence on what the folder will hold, for a user who named a file.
    """
    folder = as_folder(path)
    shown = repr(str(folder))
    try:
        nearest = next(p for p in (folder, *folder.absolute().parents) if p.is_symlink() or p.exists())
        if not nearest.is_dir():
            raise InputError(f"{str(nearest)!r} is not a folder. Choose a new or empty folder.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"There is no permission to write to {shown}. Choose another folder.")
        # Resolved, since `new/..` does not exist yet but will name a folder that does.
        real = folder.resolve()
        if _FILE_ENDING.fullmatch(folder.suffix) and not real.exists():
            stem = str(folder.parent / folder.name.partition(".")[0])
            message = f"{shown} names a file, but the output is a folder. Give a name such as {stem!r}."
            raise InputError(f"{message} {contents}".strip())
        names = sorted(set(os.listdir(real)) - _LITTER - set(ignore)) if real.exists() else []
        if names and not (is_ours and is_ours(real)):
            raise InputError(
                f"The folder {shown} holds other files, such as {names[0]!r}. Choose a new or empty folder."
            )
    except OSError as error:
        raise InputError(f"Cannot use the folder {shown}: {error.strerror}. Choose another folder.") from None
    return folder
