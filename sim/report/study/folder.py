"""Puts a report in its folder: in place of an earlier one, never of anything else, and all or nothing."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from sim.folders import as_folder, check_output_folder, write_files

#: Lists each file of the report with its hash. A file that was edited since is no longer ours to replace.
_MANIFEST = "report.json"
_KIND = "rummy-sim report"
_SUBFOLDERS = ("charts", "tables")


def check(path: str | os.PathLike[str]) -> Path:
    """`path`, if it is new, empty, or holds only an earlier report as it was written. Creates nothing."""
    folder = as_folder(path)
    ours = _our_files(folder)
    inner = [name for name in _SUBFOLDERS if _MANIFEST in ours and _is_plain_folder(folder / name)]
    check_output_folder(folder, ignore=[*ours, *inner])
    for name in inner:
        check_output_folder(
            folder / name, ignore=[Path(file).name for file in ours if file.startswith(f"{name}/")]
        )
    return folder


def publish(files: Mapping[str, bytes], folder: Path) -> None:
    """Write `files`, by their paths in the report. After any failure the folder is as it was."""
    check(folder)  # Again: it was last checked before the games were played.
    manifest = {"kind": _KIND, "files": {name: _digest(data) for name, data in files.items()}}
    files = {**files, _MANIFEST: json.dumps(manifest, indent=1).encode() + b"\n"}
    old = [name for name in _our_files(folder) if name not in files]
    write_files({folder / name: data for name, data in files.items()}, remove=[folder / name for name in old])


def _our_files(folder: Path) -> list[str]:
    """The files here that an earlier report wrote. The manifest only vouches for files; it picks no path."""
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        hashes = dict(manifest["files"]) if manifest["kind"] == _KIND else None
    except (OSError, ValueError, TypeError, KeyError):
        return []
    if hashes is None:
        return []
    present = _names(folder) + [f"{inner}/{name}" for inner in _SUBFOLDERS for name in _names(folder / inner)]
    return [
        *(name for name in present if name in hashes and _matches(folder / name, hashes[name])),
        _MANIFEST,
    ]


def _matches(file: Path, digest: object) -> bool:
    try:
        return file.is_file() and not file.is_symlink() and _digest(file.read_bytes()) == digest
    except OSError:
        return False


def _is_plain_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _names(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _digest(data: bytes) -> str:
    # Git may change the line ends of a committed report.
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]
