"""`write_report`."""

from __future__ import annotations

import dataclasses
import os
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sim.checks import check_flags, whole_number
from sim.errors import InputError
from sim.game.rules import RulesLike, as_rules
from sim.report.study import commands, folder, pages, studies
from sim.report.study.field import Field
from sim.runs.run import Run, load
from sim.runs.simulation import MAX_GAMES
from sim.strategy.lineup import Lineup
from sim.strategy.tracebacks import short_traceback

_DEFAULT_FOLDER = Path("reports", "latest")


@dataclasses.dataclass(frozen=True, repr=False)
class Report:
    """A report that was written. `findings` maps each question to its short answer."""

    folder: Path
    seed: int
    command: str
    findings: dict[str, str]

    @property
    def page(self) -> Path:
        """The file to open in a browser."""
        return self.folder / "index.html"

    def __repr__(self) -> str:
        wrapper = textwrap.TextWrapper(79, "  ", "  ", break_on_hyphens=False)
        answers = [f"{question}\n{wrapper.fill(answer)}" for question, answer in self.findings.items()]
        return "\n".join([*answers, "", *self._footer()])

    def _repr_html_(self) -> str:
        from sim.report.forms import result_html

        return result_html("Report", [*map(" ".join, self.findings.items()), *self._footer()])

    def _footer(self) -> list[str]:
        return [f"Seed {self.seed}. To write it again: {self.command}", f"Open {self.page}"]


@short_traceback
def write_report(
    strategies: Lineup | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    run: Run | str | os.PathLike[str] | None = None,
    rules: RulesLike = None,
    seed: int | None = None,
    full: bool = False,
    n_games: int | None = None,
    n_jobs: int = -1,
    progress: bool | None = None,
) -> Report:
    """Study some strategies, or a run, and write index.html, README.md, charts and tables.

    Args:
        strategies: names, classes or instances, or a dict of label to those. By default the built-in
            heuristics, which also join a strategy that is given alone.
        out: a new or empty folder, or one with an earlier report, which is replaced. Default: reports/latest.
        run: a Run, or the folder of a saved one, to report on without playing.
        rules: a Rules, a dict of options or a preset's name.
        seed: decides every game. None draws one, which the report gives.
        full: play the larger study.
        n_games: the games that each line-up plays. By default, fewer the slower the strategies are.
        n_jobs: how many cores to use; -1 is all.
        progress: show a bar. None shows one in a terminal or notebook.
    """
    entries = _entries(strategies)
    check_flags(full=full, progress=False if progress is None else progress)
    if n_games is not None:
        n_games = whole_number("n_games (--games)", n_games, 1, MAX_GAMES)
        if full:
            raise InputError("n_games (--games) and full (--full) both set the size of the study. Give one.")
    destination = folder.check(_DEFAULT_FOLDER if out is None else out)

    if run is None:
        field = Field.of(entries, as_rules(rules), seed, bool(full), n_games, n_jobs)
        study = studies.play(field, commands.for_field(entries, field), progress)
    else:
        given = {"strategies": entries or None, "rules": rules, "seed": seed, "full": full or None}
        for name, value in (given | {"number of games": n_games}).items():
            if value is not None:
                raise InputError(
                    f"A report on a run plays no games, so it takes no {name!r}. Leave that out."
                )
        study = studies.of_run(run if isinstance(run, Run) else load(run), commands.for_run(run))

    folder.publish(pages.render(study), destination)
    findings = {section.question: section.answer for section in study.sections}
    return Report(destination, study.seed, study.command, findings)


def _entries(strategies: Lineup | None) -> list[Any] | dict[str, Any]:
    if isinstance(strategies, Run):
        raise InputError("To report on a run, give it by name: write_report(run=run).")
    if isinstance(strategies, set | frozenset):
        raise InputError(
            "A set has no order, so the seed would not fix the games. Give a list of strategies."
        )
    if isinstance(strategies, Mapping):
        return dict(strategies)
    if isinstance(strategies, Iterable) and not isinstance(strategies, str | bytes):
        return list(strategies)
    return [] if strategies is None else [strategies]
