"""`run.json`: the list of a saved run's parts, and its setup, which needs none of the strategy classes."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from sim.errors import InputError, StorageError, shown
from sim.loading.names import builtins
from sim.rules.rules import OPTIONS, Rules
from sim.runs.plan import MatchRules, Plan, checked_deal
from sim.runs.runner import Runner
from sim.runs.tables import dtypes
from sim.strategy.base import Strategy
from sim.strategy.parameters import parameters
from sim.strategy.state.fingerprint import fingerprint
from sim.version import PLAY_VERSION, __version__

CHANGED = "or a value that it reads, has changed"
RETRAINED = "has been trained anew since, and plays other games"
VOUCH = "If the change would alter none of the saved games, say so with same_strategy=True (--same-strategy)."

FORMAT = "rummy-sim run"
FORMAT_VERSION = 3
MANIFEST = "run.json"
_SAME_RELEASE = "with the rummy-sim that began it"
_SAME_STRATEGIES = "with the strategies as they were"
_OF_MATCHES = ("target", "match_games", "scores")

T = TypeVar("T")
_annotations: Any = cache(get_type_hints)


@dataclass(frozen=True)
class Entrant:
    """One strategy of the line-up."""

    label: str
    class_name: str
    #: The name of the built-in that this is, if `parameters` are enough to make it again. A trained one has
    #: "@" and its `_edition` after that.
    builtin: str | None
    #: Numbers, text and flags are kept as they are; other values as a short description.
    parameters: dict[str, Any]
    fingerprint: str
    compiled: bool
    #: Why the seed would not give this strategy's games again, if that was seen.
    unrepeatable: str | None = None

    @classmethod
    def of(cls, label: str, strategy: Strategy) -> Entrant:
        values = parameters(strategy)
        name = next((name for name, kind in builtins().items() if kind is type(strategy)), None)
        if name and (edition := getattr(strategy, "_edition", None)):
            name = f"{name}@{edition}"
        return cls(
            label=label,
            class_name=type(strategy).__qualname__,
            builtin=name if all(map(_is_plain, values.values())) else None,
            parameters={key: value if _is_plain(value) else shown(value) for key, value in values.items()},
            fingerprint=fingerprint(strategy),
            compiled=False,
        )

    @property
    def builtin_name(self) -> str:
        """Without the edition. It is empty for any other strategy."""
        return (self.builtin or "").partition("@")[0]

    def difference(self, strategy: Strategy, same_code: bool = False) -> str | None:
        """How `strategy` would play otherwise than this saved entrant, or None if it would not.

        `same_code` is the user's word that a change of code makes no difference.
        """
        new = Entrant.of(self.label, strategy)
        if new.fingerprint == self.fingerprint:
            return None
        if self.builtin_name == new.builtin_name and self.builtin != new.builtin:
            return f"the built-in {self.builtin_name!r} {RETRAINED}"
        for key, saved in self.parameters.items():
            now = new.parameters.get(key, saved)
            if now != saved and " at 0x" not in str(saved):
                return f"the parameter {key} of {self.label!r} was {saved!r} and is now {now!r}"
        # The version of play vouches for the built-ins, in any release and on any Python.
        if same_code or (self.builtin and self.builtin == new.builtin):
            return None
        return f"the code of {self.label!r}, {CHANGED}"


def _is_plain(value: object) -> bool:
    """Whether strict JSON gives `value` back unchanged."""
    if isinstance(value, float):
        return bool(abs(value) < float("inf"))
    return value is None or type(value) in (bool, int, str)


@dataclass(frozen=True, kw_only=True)
class Setup(Plan):
    """A plan, with what `run.json` says of its strategies. One that is read has no `strategies`."""

    lineup: tuple[Entrant, ...]
    play_version: int = PLAY_VERSION

    @classmethod
    def of(cls, plan: Plan) -> Setup:
        """The setup of a plan, before anything is found out about its strategies."""
        return cls(**vars(plan), lineup=tuple(map(Entrant.of, plan.labels, plan.strategies)))

    def as_found(self, runner: Runner) -> Setup:
        """This setup, with what `runner` has found so far: what compiled, and what did not repeat."""
        compiled, faults = runner.compiled, runner.unrepeatable
        lineup = (
            replace(one, compiled=compiled[one.label], unrepeatable=one.unrepeatable or faults.get(one.label))
            for one in self.lineup
        )
        return replace(self, lineup=tuple(lineup))

    def played_by(self, strategies: tuple[Strategy, ...]) -> Setup:
        """This setup, with the code of `strategies` in place of the code that was saved."""
        pairs = zip(self.lineup, strategies, strict=True)
        lineup = tuple(replace(one, fingerprint=fingerprint(now)) for one, now in pairs)
        return replace(self, lineup=lineup, strategies=strategies)

    @cached_property
    def tables(self) -> dict[str, dict[str, Any]]:
        """The columns of each table that the run has."""
        every = dtypes(self.labels, self.rules, self.match is not None)
        return {table: columns for table, columns in every.items() if self.record or table != "moves"}

    def changes(self, strategies: Sequence[Strategy], same_code: bool) -> list[str]:
        """How `strategies` would play otherwise than the saved line-up."""
        pairs = zip(self.lineup, strategies, strict=True)
        return [change for saved, now in pairs if (change := saved.difference(now, same_code))]

    def refusal(self, new: Setup, same_code: bool) -> str | None:
        """Why `new` would give other rows than this saved setup, and the remedies; None if it would not."""
        found = {
            f"{name} was {value!r} and is now {now!r}": remedy or asked.replace("with", "without", 1)
            for (name, value, remedy), (_, now, asked) in zip(self._settings(), new._settings(), strict=True)
            if value != now and (self.unit == new.unit or name not in _OF_MATCHES)
        }
        for change in self.changes(new.strategies, same_code) if self.labels == new.labels else ():
            found[change] = _SAME_RELEASE if change.endswith(RETRAINED) else _SAME_STRATEGIES
        if not found:
            return None
        remedies = " and ".join(dict.fromkeys(found.values()))
        vouch = f" {VOUCH}" if any(reason.endswith(CHANGED) for reason in found) else ""
        return f"{'; '.join(found)}. Resume it {remedies}, or choose another folder.{vouch}"

    def _settings(self) -> Iterator[tuple[str, object, str]]:
        """Each one's name and value, and unless it is left out, how to ask for it in Python and the shell."""
        call, command = ("play_matches", "match") if self.match else ("simulate", "run")
        yield "the version of play", self.play_version, _SAME_RELEASE
        yield "the kind of run", self.unit, f"with {call} (the {command} command)"
        yield "the seed", self.seed, f"with seed={self.seed} (--seed {self.seed})"
        yield "the line-up", list(self.labels), "with the first line-up (a dict gives each its label)"
        for name in OPTIONS:
            value = getattr(self.rules, name)
            typed = shlex.quote(str(value).lower() if isinstance(value, bool | None) else str(value))
            yield f"the rule {name}", value, f"with {name}={value!r} (--rule {name}={typed})"
        yield "deal", dict(self.deal) or None, f"with deal={dict(self.deal)}" if self.deal else ""
        for name, value in (("duplicate", self.duplicate), ("record", self.record)):
            yield name, value, f"{'without' if value else 'with'} {name}=False (--no-{name})"
        match = self.match or MatchRules()
        scores = list(match.scores) if match.scores and any(match.scores) else None
        for name, value in zip(_OF_MATCHES, (match.target, match.games, scores), strict=True):
            typed = ",".join(map(str, value)) if isinstance(value, list) else str(value)
            yield name, value, f"with {name}={value} (--{name.replace('_', '-')} {typed})" if value else ""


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

    def with_part(self, files: dict[str, PartFile]) -> Manifest:
        """The same with one more part."""
        first_game = self.parts[-1].first_game + self.parts[-1].n_games if self.parts else 0
        # Eight digits: a part each second for three years still sorts in order of play.
        part = Part(f"part-{len(self.parts):08d}.parquet", first_game, files["games"].rows, files)
        return replace(self, parts=(*self.parts, part))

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
            "deal": dict(setup.deal),
            "duplicate": setup.duplicate,
            "record": setup.record,
            "match": asdict(setup.match) if setup.match else None,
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
    manifest = Manifest(setup, _field(document, "planned", int), version=document["format_version"])
    for record in _field(document, "parts", list):
        listed = _field(record, "files", dict)
        files = {table: _record(PartFile, _field(listed, table, dict)) for table in setup.tables}
        manifest = manifest.with_part(files)
        # Names are only compared, never followed: the list cannot point outside the folder.
        if _record(Part, record, files=files) != manifest.parts[-1]:
            raise ValueError(f"the list of parts lacks {manifest.parts[-1].name}, or miscounts it")
    done, planned = manifest.done, manifest.planned
    if done > planned or _field(document, "complete", bool) != (done == planned):
        raise ValueError(f"its parts hold {done:,} {setup.unit} of {planned:,}")
    return manifest


def _record(cls: type[T], record: object, **given: Any) -> T:
    """A dataclass whose fields, but for those `given`, are read from `record` as their annotations say."""
    for name, hint in _annotations(cls).items():
        if name not in given:
            kinds = get_args(hint) if isinstance(hint, UnionType) else [get_origin(hint) or hint]
            given[name] = _field(record, name, *kinds)
    return cls(**given)


def _parse_setup(document: dict[str, Any]) -> Setup:
    later = {"unrepeatable": None}  # Format 1 lacks it.
    records = _field(document, "lineup", list)
    lineup = tuple(_record(Entrant, later | one if isinstance(one, dict) else one) for one in records)
    labels = tuple(entrant.label for entrant in lineup)
    if len(set(labels)) != len(labels):
        raise ValueError("a label is repeated")
    match = _field(document, "match", dict, type(None))
    try:
        rules = Rules.from_dict(_field(document, "rules", dict))
        rules.deal_size(len(lineup))
        deal = checked_deal(document.get("deal"), labels, rules)
        match_rules = None if match is None else MatchRules(*map(match.get, ("target", "games", "scores")))
        match_rules = match_rules and match_rules.at_table(len(lineup), rules)
    except InputError as error:
        raise ValueError(str(error).rstrip(".")) from None
    given = {"labels": labels, "rules": rules, "lineup": lineup, "match": match_rules, "deal": deal}
    return _record(Setup, document, strategies=(), compile=True, starts=None, **given)
