"""What decides the rows of a run, as plain data that needs none of the strategy classes."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sim.checks import shown
from sim.loading.names import builtins
from sim.rules.rules import OPTIONS, Rules
from sim.runs.plan import MatchRules, Plan
from sim.runs.runner import Runner
from sim.runs.tables import dtypes
from sim.strategy.base import Strategy
from sim.strategy.parameters import parameters
from sim.strategy.state.fingerprint import fingerprint
from sim.version import PLAY_VERSION

CHANGED = "or a value that it reads, has changed"
VOUCH = "If the change would alter none of the saved games, say so with same_strategy=True (--same-strategy)."


@dataclass(frozen=True)
class Entrant:
    """One strategy of the line-up."""

    label: str
    class_name: str
    #: The name of the built-in that this is, if `parameters` are enough to make it again.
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
        return cls(
            label=label,
            class_name=type(strategy).__qualname__,
            builtin=name if all(map(_is_plain, values.values())) else None,
            parameters={key: value if _is_plain(value) else shown(value) for key, value in values.items()},
            fingerprint=fingerprint(strategy),
            compiled=False,
        )

    def difference(self, strategy: Strategy, same_code: bool = False) -> str | None:
        """How `strategy` would play otherwise than this saved entrant, or None if it would not.

        `same_code` is the user's word that a change of code makes no difference.
        """
        new = Entrant.of(self.label, strategy)
        if new.fingerprint == self.fingerprint:
            return None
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


@dataclass(frozen=True)
class Setup:
    """The seed, rules, line-up and options of a run."""

    seed: int
    rules: Rules
    lineup: tuple[Entrant, ...]
    duplicate: bool
    record: bool
    match: MatchRules | None
    play_version: int = PLAY_VERSION

    @classmethod
    def of(cls, plan: Plan) -> Setup:
        """The setup of a plan, before anything is found out about its strategies."""
        lineup = tuple(map(Entrant.of, plan.labels, plan.strategies))
        return cls(plan.seed, plan.rules, lineup, plan.duplicate, plan.record, plan.match)

    def as_found(self, runner: Runner) -> Setup:
        """This setup, with what `runner` has found so far: what compiled, and what did not repeat."""
        compiled, faults = runner.compiled, runner.unrepeatable
        lineup = (
            replace(one, compiled=compiled[one.label], unrepeatable=one.unrepeatable or faults.get(one.label))
            for one in self.lineup
        )
        return replace(self, lineup=tuple(lineup))

    def played_by(self, strategies: Sequence[Strategy]) -> Setup:
        """This setup, with the code of `strategies` in place of the code that was saved."""
        pairs = zip(self.lineup, strategies, strict=True)
        return replace(self, lineup=tuple(replace(one, fingerprint=fingerprint(now)) for one, now in pairs))

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(entrant.label for entrant in self.lineup)

    @property
    def unit(self) -> str:
        """What the length of the run is counted in."""
        return "matches" if self.match else "games"

    @property
    def tables(self) -> tuple[str, ...]:
        return ("games", "players") + ("moves",) * self.record + ("matches",) * (self.match is not None)

    def dtypes(self, table: str) -> dict[str, Any]:
        return self._dtypes[table]

    @cached_property
    def _dtypes(self) -> dict[str, dict[str, Any]]:
        return dtypes(self.labels, self.rules, self.match is not None)

    def refusal(self, plan: Plan, same_code: bool) -> str | None:
        """Why `plan` would give other rows than this saved setup, and the remedies; None if it would not."""
        new = Setup.of(plan)
        saved, now = self._settings(), new._settings()
        found = {
            f"{name} was {value!r} and is now {now[name]!r}": self._remedy(name, value, now[name])
            for name, value in saved.items()
            if value != now[name] and (self.unit == new.unit or name not in ("target", "match_games"))
        }
        if self.labels == new.labels:
            changes = (
                one.difference(now, same_code) for one, now in zip(self.lineup, plan.strategies, strict=True)
            )
            found |= dict.fromkeys(filter(None, changes), "with the strategies as they were")
        if not found:
            return None
        remedies = " and ".join(dict.fromkeys(found.values()))
        vouch = f" {VOUCH}" if any(reason.endswith(CHANGED) for reason in found) else ""
        return f"{'; '.join(found)}. Resume it {remedies}, or choose another folder.{vouch}"

    def _remedy(self, setting: str, saved: object, now: object) -> str:
        """How to get the saved value back, as a keyword and as an option of the command line."""
        name = setting.split()[-1]
        flag = name.replace("_", "-")
        if setting.startswith("the rule "):
            typed = shlex.quote(str(saved).lower() if isinstance(saved, bool | None) else str(saved))
            return f"with {name}={saved!r} (--rule {name}={typed})"
        if name in ("duplicate", "record"):
            return f"{'without' if saved else 'with'} {name}=False (--no-{flag})"
        if name in ("seed", "target", "match_games"):
            word, value = ("without", now) if saved is None else ("with", saved)
            return f"{word} {name}={value} (--{flag} {value})"
        call, command = ("play_matches", "match") if self.match else ("simulate", "run")
        return {
            "the version of play": "with the rummy-sim that began it",
            "the kind of run": f"with {call} (the {command} command)",
            "the line-up": "with the first line-up (a dict gives each strategy its label)",
        }[setting]

    def _settings(self) -> dict[str, object]:
        return {
            "the version of play": self.play_version,
            "the kind of run": self.unit,
            "the seed": self.seed,
            "the line-up": list(self.labels),
            **{f"the rule {name}": getattr(self.rules, name) for name in OPTIONS},
            "duplicate": self.duplicate,
            "record": self.record,
            "target": self.match and self.match.target,
            "match_games": self.match and self.match.games,
        }
