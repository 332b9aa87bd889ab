"""Writing that harms nobody's files: the check of an output folder, and the functions that write."""

import contextlib
import hashlib
import json
import os
import re
import shutil
import time
import uuid
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path

from sim.errors import InputError, StorageError, shown

#: What file managers and Jupyter leave in any folder that they have shown.
_LITTER = frozenset({".DS_Store", "Thumbs.db", "desktop.ini", ".ipynb_checkpoints"})
#: A file that `write_files` has not yet put in its place. Only a kill leaves one behind.
DRAFTS = ".rummy-sim-*.tmp"
_IS_WINDOWS = os.name == "nt"
#: Marks a list of files that we wrote, each with its hash. One that was edited since is no longer ours.
_LISTING = "rummy-sim report"
#: Whoever types one of these endings expects a single file.
_FILE_ENDING = re.compile(
    r"\.(csv|tsv|txt|jsonl?|parquet|pq|feather|arrow|xlsx?|pkl|pickle|h5|hdf5|np[yz]|db|sqlite3?|duckdb"
    r"|html?|md|pdf|png|svg|zip|gz)",
    re.IGNORECASE,
)


def as_path(path: str | os.PathLike[str], kind: str = "folder", example: str = "runs/first") -> Path:
    """`path` as a Path, with `~` expanded."""
    text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(text, str) or not text.strip() or "\0" in text:
        raise InputError(f"{shown(path)} is not the path of a {kind}. Give one such as {example!r}.")
    return Path(os.path.expanduser(text))


def nearest_existing(path: Path) -> Path:
    """`path` or the closest folder above it. Raises OSError if that cannot be told, as `exists` would not."""
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return nearest_existing(path.absolute().parent)
    return path


def check_output_folder(
    path: str | os.PathLike[str],
    is_ours: Callable[[Path], bool] | None = None,
    ignore: Collection[str] = (),
    contents: str = "",
    listing: str = "",
) -> Path:
    """Return `path` if it is a new folder, an empty one or ours, and can be written. Creates nothing.

    `is_ours` is asked about a folder that holds files. Names in `ignore` do not count as files, nor do
    those that `write_folder` would replace, given this `listing`. `contents` is a sentence on what the folder
    will hold, for a user who named a file.
    """
    folder = as_path(path)
    name = repr(str(folder))
    try:
        nearest = nearest_existing(folder)
        if not nearest.is_dir():
            raise InputError(f"{str(nearest)!r} is not a folder. Choose a new or empty folder.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"There is no permission to write to {name}. Choose another folder.")
        # Resolved, since `new/..` does not exist yet but will name a folder that does.
        real = folder.resolve()
        if _FILE_ENDING.fullmatch(folder.suffix) and not real.exists():
            stem = str(folder.parent / folder.name.partition(".")[0])
            message = f"{name} names a file, but the output is a folder. Give a name such as {stem!r}."
            raise InputError(f"{message} {contents}".strip())
        names = [one for one, is_own in _survey(real, listing).items() if not is_own and one not in ignore]
        if names and not (is_ours and is_ours(real)):
            raise InputError(
                f"The folder {name} holds other files, such as {names[0]!r}. Choose a new or empty folder."
            )
    except OSError as error:
        raise InputError(f"Cannot use the folder {name}: {error.strerror}. Choose another folder.") from None
    return folder


def write_folder(folder: Path, files: Mapping[str, bytes], listing: str = "") -> None:
    """Fill a folder with `files`, by their paths in it, so that even a kill leaves it fit to be filled again.

    With the name of a `listing`, such a file stays in the folder, and lets a later call replace them all.
    """
    check_output_folder(folder, listing=listing)
    found = _survey(folder.resolve(), listing)
    old = [folder / name for name, is_own in found.items() if is_own and name not in (*files, listing)]
    hashes = {name: _digest(content) for name, content in files.items()}
    text = json.dumps({"kind": _LISTING, "files": hashes}, indent=1).encode() + b"\n"
    # A listing under a draft's name comes first and goes last, so it vouches for all that a kill leaves.
    journal, files = _draft(folder), {**files, listing: text} if listing else files
    write_files({journal: text} | {folder / name: content for name, content in files.items()}, remove=old)
    for inner in filter(Path.is_dir, list(folder.iterdir())):
        _quietly(os.rmdir, inner)  # Only one that is now empty.
    _quietly(os.unlink, journal)


def _survey(folder: Path, listing: str) -> dict[str, bool]:
    """The paths in a folder, and in those below it that a listing names, and whether each is our own."""
    hashes: set[tuple[str, str]] = set()
    ours = set()
    for file in [folder / listing, *folder.glob(DRAFTS)]:
        with contextlib.suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
            if file.is_file() and (found := json.loads(file.read_bytes()))["kind"] == _LISTING:
                hashes.update(dict(found["files"]).items())
                ours.add(file)
    # Paths come from the folder, never from a listing.
    names, verdicts = {name for name, _ in hashes}, {}
    paths = sorted(folder.iterdir()) if folder.exists() else []
    for path in paths:
        name, is_real = path.relative_to(folder).as_posix(), not path.is_symlink()
        if is_real and path.is_dir() and any(str(one).startswith(f"{name}/") for one in names):
            paths += sorted(path.iterdir())
        elif path.name not in _LITTER:
            is_listed = is_real and name in names and path.is_file()
            is_intact = is_listed and (name, _digest(path.read_bytes())) in hashes
            verdicts[name] = is_intact or path in ours or path.match(DRAFTS)
    return verdicts


def _digest(content: bytes) -> str:
    # Git may change the line ends of a committed file.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def write_files(
    files: Mapping[Path, bytes] | Iterable[tuple[Path, bytes]],
    *,
    remove: Iterable[Path] = (),
    drafts: Path | None = None,
) -> None:
    """Write all of `files` and delete those in `remove`, or raise a StorageError and change nothing.

    Each file is written under a hidden name, beside its place or in the folder `drafts`. When all are on the
    disk they are renamed in order, so put last a file that lists the others. Missing folders are made.
    """
    path = Path()
    try:
        with contextlib.ExitStack() as undo:
            written = []
            for path, content in files.items() if isinstance(files, Mapping) else files:
                place = Path(os.path.realpath(path))  # Write through a link, as `open` would.
                for folder in reversed([folder for folder in place.parents if not folder.exists()]):
                    folder.mkdir(exist_ok=True)
                    undo.callback(_quietly, os.rmdir, folder)
                draft = _draft(drafts or place.parent)
                undo.callback(_quietly, os.unlink, draft)
                with open(draft, "xb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                _quietly(shutil.copymode, place, draft)
                written.append((draft, place))
            # The last rename replaces its file in one step. The other old files are kept until it is done.
            old = []
            for path in [*remove, *(place for _, place in written[:-1])]:
                if path.is_file():
                    old.append(_draft(drafts or path.parent))
                    undo.callback(_quietly, os.replace, old[-1], path)
                    os.replace(path, old[-1])
            for draft, path in written[:-1]:
                os.replace(draft, path)
                undo.callback(_quietly, os.unlink, path)
            for folder in {place.parent for _, place in written[:-1]}:
                _quietly(_sync, folder)
            for draft, path in written[-1:]:
                try:
                    (_replace_on_windows if _IS_WINDOWS else os.replace)(draft, path)
                finally:  # Ctrl-C may come just after the rename, when it is too late to undo the rest.
                    if not draft.exists():
                        undo.pop_all()
                _quietly(_sync, path.parent)
            undo.pop_all()
    except OSError as error:
        path = path.parent if path.match(DRAFTS) else path
        raise StorageError(f"Cannot write {str(path)!r}: {error.strerror or error}.") from error
    for path in old:
        _quietly(os.unlink, path)


def _replace_on_windows(draft: Path, path: Path) -> None:
    """Windows lets a file that a reader has open be written to, but not replaced. Most readers soon go."""
    for _ in range(10):
        with contextlib.suppress(PermissionError):
            return os.replace(draft, path)
        time.sleep(0.03)
    with open(path, "r+b") as file:
        file.write(draft.read_bytes())
        file.truncate()
        os.fsync(file.fileno())
    draft.unlink()


def _draft(folder: Path) -> Path:
    return folder / DRAFTS.replace("*", uuid.uuid4().hex[:12])


def _quietly(action: Callable[..., object], *paths: Path) -> None:
    with contextlib.suppress(OSError):
        action(*paths)


def _sync(folder: Path) -> None:
    """Make the renames in `folder` outlast a power cut, on systems that can."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
