"""`write_report`."""

from __future__ import annotations

import dataclasses
import os
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Unpack

from sim.checks import check_flags
from sim.errors import InputError
from sim.loading.lineup import Lineup
from sim.report.study import commands, folder, pages, studies
from sim.report.study.field import Field
from sim.runs.budget import fitting
from sim.runs.options import Options, Shared, plays
from sim.runs.run import Run, load

_DEFAULT_FOLDER = Path("reports", "latest")
_DEFAULT_SEED = 1
# The most memory that one of `n_games` takes, in the part that holds most at once.
_GAME_BYTES = 2000

_ENDINGS = "How do games end, and what do they score?"
# Released programs look answers up by these wordings.
_SAME_QUESTION = {
    "How are scores distributed?": _ENDINGS,
    "How often does a game end in rummy, and what is that worth?": _ENDINGS,
    "Does playing for rummy pay?": "Does holding out for rummy pay, and when?",
    "What does the deal size change, and are 10, 7 and 6 cards good choices?": (
        "What does the deal size change?"
    ),
}


class _Findings(dict[str, str]):
    def __missing__(self, question: str) -> str:
        return self[_SAME_QUESTION[question]]

    # Unlike dict's own, these go through `__missing__`.
    get, __contains__ = Mapping.get, Mapping.__contains__  # type: ignore[assignment]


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


@plays(without=("compile",))
def write_report(
    strategies: Lineup | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    run: Run | str | os.PathLike[str] | None = None,
    full: bool = False,
    n_games: int | None = None,
    **shared: Unpack[Shared],
) -> Report:
    """Study some strategies, or a run, and write index.html, README.md, charts and tables.

    Args:
        strategies: names, classes or instances, or a dict of label to those. By default the built-in
            strategies, which also join a strategy that is given alone.
        out: a new or empty folder, or one with an earlier report, which is replaced. Default: reports/latest.
        run: a Run, or the folder of a saved one, to report on without playing.
        full: play the larger study.
        n_games: the games that each line-up plays. By default, fewer the slower the strategies are.

    Unlike other functions it draws no seed. Without one it takes 1, so that the report is the same each time.
    """
    entries, seed = _entries(strategies), shared.get("seed")
    options = Options.of(**shared).but(seed=_DEFAULT_SEED if seed is None else seed)
    check_flags(full=full)
    if n_games is not None:
        n_games = fitting("n_games (--games)", n_games, _GAME_BYTES)
        if full:
            raise InputError("n_games (--games) and full (--full) both set the size of the study. Give one.")
    destination = folder.check(_DEFAULT_FOLDER if out is None else out)

    if run is None:
        field = Field(entries, options, bool(full), n_games)
        study = studies.play(field, commands.for_field(entries, field), options.progress)
    else:
        given = {
            "strategies": entries or None,
            "rules": shared.get("rules"),
            "seed": seed,
            "full": full or None,
        }
        for name, value in (given | {"number of games": n_games}).items():
            if value is not None:
                raise InputError(
                    f"A report on a run plays no games, so it takes no {name!r}. Leave that out."
                )
        study = studies.of_run(run if isinstance(run, Run) else load(run), commands.for_run(run))

    folder.publish(pages.render(study), destination)
    findings = _Findings({section.question: section.findings[0].text for section in study.sections})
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
