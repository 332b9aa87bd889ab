"""The command that writes a report again."""

from __future__ import annotations

import os
import shlex
from typing import Any

from sim.loading.catalogue import builtin_name
from sim.loading.labels import call_text, label
from sim.report.study.field import Field
from sim.rules.rules import changed_options
from sim.runs.run import Run
from sim.strategy.base import Strategy


def for_field(entries: list[Any] | dict[str, Any], field: Field) -> str:
    """A shell command, or a Python call if a strategy has no name that a command could give."""
    given = entries.values() if isinstance(entries, dict) else entries
    strategies = [field.strategies[name] for name in field.named]
    names = [_name(entry, strategy) for entry, strategy in zip(given, strategies, strict=False)]
    if not (entries and isinstance(entries, dict)) and all(names):
        words = ["rummy-sim", "report", *filter(None, names)]
        for name, value in changed_options(field.rules).items():
            words += ["--rules", str(value)] if name == "game" else ["--rule", f"{name}={_typed(value)}"]
        words += ["--full"] if field.full else ["--games", str(field.n_games)] if field.n_games else []
        return shlex.join([*words, "--seed", str(field.options.seed)])

    texts = [
        repr(name) if name else call_text(type(strategy).__name__, strategy, always_brackets=True)
        for name, strategy in zip(names, strategies, strict=True)
    ]
    if isinstance(entries, dict):
        arguments = [
            "{" + ", ".join(f"{key!r}: {text}" for key, text in zip(entries, texts, strict=True)) + "}"
        ]
    else:
        arguments = [f"[{', '.join(texts)}]"]
    options = {"rules": changed_options(field.rules), "full": field.full, "n_games": field.n_games}
    arguments += [f"{name}={value!r}" for name, value in options.items() if value]
    return f"sim.write_report({', '.join(arguments)}, seed={field.options.seed})"


def for_run(run: Run | str | os.PathLike[str]) -> str:
    path = run.path if isinstance(run, Run) else run
    if path is None:
        return "sim.write_report(run=run)"
    return shlex.join(["rummy-sim", "report", "--run", os.fspath(path)])


def _typed(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _name(entry: Any, strategy: Strategy) -> str | None:
    if isinstance(entry, str | os.PathLike):
        return os.fspath(entry)
    # A label shows a value that cannot be typed as its type, a colon and a hash.
    return label(strategy) if builtin_name(type(strategy)) and ":" not in label(strategy) else None
