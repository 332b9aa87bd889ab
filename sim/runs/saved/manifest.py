"""`run.json`: the setup of a saved run and the list of its parts."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from sim.errors import InputError, StorageError
from sim.rules.rules import Rules
from sim.runs.plan import MatchRules
from sim.runs.saved.setup import Entrant, Setup
from sim.version import __version__

FORMAT = "rummy-sim run"
FORMAT_VERSION = 2
MANIFEST = "run.json"


@dataclass(frozen=True)
class PartFile:
    """One table's share of a part."""

    rows: int
    bytes: int
    sha256: str


@dataclass(frozen=True)
class Part:
    """Consecutive games, kept in a file of the same name in each table's folder."""

    name: str
    first_game: int
    n_games: int
    files: dict[str, PartFile] = field(hash=False)

    @cached_property
    def line(self) -> str:
        """Its line in `run.json`. It is kept, since the whole list is written again for each new part."""
        return json.dumps(asdict(self))


def part_name(number: int) -> str:
    # Eight digits: a part each second for three years still sorts in order of play.
    return f"part-{number:08d}.parquet"


@dataclass(frozen=True)
class Manifest:
    """A saved run. It is complete when its parts hold the `planned` number of games or matches."""

    setup: Setup
    planned: int
    parts: tuple[Part, ...] = ()
    #: A resumed run keeps the format that it began in.
    version: int = FORMAT_VERSION

    def rows(self, table: str) -> int:
        return sum(part.files[table].rows for part in self.parts)

    @property
    def done(self) -> int:
        """The number of games, or matches, that are saved."""
        return self.rows(self.setup.unit)

    def to_json(self) -> str:
        setup = self.setup
        document = {
            "format": FORMAT,
            "format_version": self.version,
            "library_version": __version__,
            "play_version": setup.play_version,
            "seed": setup.seed,
            "rules": setup.rules.to_dict(),
            "lineup": [asdict(entrant) for entrant in setup.lineup],
            "duplicate": setup.duplicate,
            "record": setup.record,
            "match": setup.match and {"target": setup.match.target, "games": setup.match.games},
            "planned": self.planned,
            "complete": self.done == self.planned,
        }
        parts = ",".join(f"\n  {part.line}" for part in self.parts)
        return json.dumps(document, indent=1).removesuffix("\n}") + f',\n "parts": [{parts}\n ]\n}}\n'


def holds_run(folder: Path) -> bool:
    """Whether `folder` has a `run.json` of ours, even a damaged one."""
    try:
        with open(folder / MANIFEST, "rb") as file:
            start = file.read(4096)
    except OSError:
        return False
    # A crash or a failed copy can leave it blank, or cut short before it says whose it is.
    opening = b'{\n "format": ' + json.dumps(FORMAT).encode()
    return json.dumps(FORMAT).encode() in start or opening.startswith(start.strip(b"\0 \r\n"))


def read_manifest(folder: Path) -> Manifest:
    """Read and check the `run.json` in `folder`."""
    path = folder / MANIFEST
    shown = repr(str(path))
    try:
        content = path.read_bytes()
        if not content.strip(b"\0 \r\n"):
            raise ValueError("it is empty")
        document = json.loads(content)
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise InputError(f"{shown} was not written by rummy-sim. Give the folder of a saved run.")
        version = _field(document, "format_version", int)
        if version > FORMAT_VERSION:
            raise StorageError(
                f"{shown} has format version {version}, which is newer than this rummy-sim reads "
                f"(version {FORMAT_VERSION}). Upgrade rummy-sim."
            )
        return _parse(document)
    except (FileNotFoundError, NotADirectoryError):
        cause = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise InputError(
            f"{str(folder)!r} is not a saved run: {cause}. Give the folder that `out` or `save` wrote."
        ) from None
    except OSError as error:
        raise StorageError(f"Cannot read {shown}: {error.strerror}.") from None
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise StorageError(
            f"{shown} is damaged: {error}. Restore it from a copy, or play the run again in a new folder."
        ) from None


def _field(record: object, key: str, *kinds: type) -> Any:
    if not isinstance(record, dict) or key not in record:
        raise ValueError(f"{key!r} is missing")
    value = record[key]
    if type(value) not in kinds or (type(value) is int and value < 0):
        raise ValueError(f"{key!r} has a wrong value")
    return value


def _parse(document: dict[str, Any]) -> Manifest:
    setup = _parse_setup(document)
    parts = []
    first_game = 0
    for number, record in enumerate(_field(document, "parts", list)):
        # Names are only compared, never followed: the list cannot point outside the folder.
        name = part_name(number)
        if _field(record, "name", str) != name or _field(record, "first_game", int) != first_game:
            raise ValueError(f"the list of parts lacks {name}")
        files = {table: _parse_file(_field(record, "files", dict), table) for table in setup.tables}
        if _field(record, "n_games", int) != files["games"].rows:
            raise ValueError(f"the counts of games in {name} disagree")
        parts.append(Part(name, first_game, record["n_games"], files))
        first_game += record["n_games"]
    manifest = Manifest(setup, _field(document, "planned", int), tuple(parts), document["format_version"])
    done, planned = manifest.done, manifest.planned
    if done > planned or _field(document, "complete", bool) != (done == planned):
        raise ValueError(f"its parts hold {done:,} {setup.unit} of {planned:,}")
    return manifest


def _parse_file(files: dict[str, Any], table: str) -> PartFile:
    record = _field(files, table, dict)
    return PartFile(_field(record, "rows", int), _field(record, "bytes", int), _field(record, "sha256", str))


def _parse_setup(document: dict[str, Any]) -> Setup:
    lineup = tuple(
        Entrant(
            _field(record, "label", str),
            _field(record, "class_name", str),
            _field(record, "builtin", str, type(None)),
            _field(record, "parameters", dict),
            _field(record, "fingerprint", str),
            _field(record, "compiled", bool),
            _field({"unrepeatable": None} | record, "unrepeatable", str, type(None)),  # Not in format 1.
        )
        for record in _field(document, "lineup", list)
    )
    if len({entrant.label for entrant in lineup}) != len(lineup):
        raise ValueError("a label is repeated")
    match = _field(document, "match", dict, type(None))
    try:
        rules = Rules.from_dict(_field(document, "rules", dict))
        rules.deal_size(len(lineup))
        match_rules = None if match is None else MatchRules(match.get("target"), match.get("games"))
    except InputError as error:
        raise ValueError(str(error).rstrip(".")) from None
    return Setup(
        seed=_field(document, "seed", int),
        rules=rules,
        lineup=lineup,
        duplicate=_field(document, "duplicate", bool),
        record=_field(document, "record", bool),
        match=match_rules,
        play_version=_field(document, "play_version", int),
    )
