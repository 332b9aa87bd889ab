"""Machine code kept on disk. A cache that is missing, damaged or read-only costs time, never an error."""

import contextlib
import hashlib
import os
import uuid
from pathlib import Path

import platformdirs

_DIGEST_SIZE = hashlib.sha256().digest_size
#: Each edit of a strategy leaves an entry of a few kilobytes; those least recently used make way.
_MAX_ENTRIES = 2000


def folder() -> Path:
    return Path(os.environ.get("RUMMY_SIM_CACHE") or platformdirs.user_cache_dir("rummy-sim"))


def _digest(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()


def read(key: str) -> bytes | None:
    path = folder() / f"{key}.code"
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        path.touch()
    content = stored[_DIGEST_SIZE:]
    return content if stored[:_DIGEST_SIZE] == _digest(key, content) else None


def write(key: str, content: bytes) -> None:
    """Writes under a private name and renames, so that no process ever reads half an entry."""
    draft = folder() / f".{uuid.uuid4().hex}"
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(_digest(key, content) + content)
        draft.replace(folder() / f"{key}.code")
        _prune()
    except OSError:
        with contextlib.suppress(OSError):
            draft.unlink()


def _prune() -> None:
    entries = list(folder().glob("*.code"))
    if len(entries) > _MAX_ENTRIES:
        for entry in sorted(entries, key=lambda path: path.stat().st_mtime)[: -_MAX_ENTRIES // 2]:
            entry.unlink()
