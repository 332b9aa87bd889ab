"""`write_report`: puts a study together, of strategies that it plays or of a run that was played already."""

from __future__ import annotations

import dataclasses
import inspect
import os
import re
import shlex
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Unpack

from sim.analysis.compare.deal_sizes import even_tables
from sim.analysis.compare.tournaments import Standing
from sim.analysis.metrics import Measures
from sim.analysis.result import listed
from sim.errors import InputError, SimWarning, check_flags
from sim.folders import check_output_folder, write_folder
from sim.loading.names import Lineup
from sim.report.charts.canvas import strategy_colours
from sim.report.forms import result_html
from sim.report.study import content, crib, game, players, questions, words
from sim.report.study.content import LISTING, Study, pictures
from sim.report.study.field import Field
from sim.rules.rules import Rules, changed_options
from sim.runs.budget import fitting
from sim.runs.plan import Options, Shared, plays
from sim.runs.run import Run, load
from sim.runs.simulation import progress_bar
from sim.strategy.base import Strategy, builtin_name, call_text, label
from sim.strategy.parameters import parameters
from sim.text import count, paragraph

_DEFAULT_FOLDER = Path("reports", "latest")
_DEFAULT_SEED = 1
# The most memory that one of `n_games` takes, in the part that holds most at once.
_GAME_BYTES = 2000

_INTERVALS = (
    "Whiskers, bands and figures in brackets are 95% intervals. They take the deal as their unit, "
    "since the games of one deal are alike. Each stands alone, so about one in twenty misses the truth."
)
_CLAIMS = (
    "Every sentence is computed from the games. A strategy or rule is put first only if its lead over each "
    "other one has an interval clear of zero."
)
_PROGRAMS = "The players are programs. People may play differently, and so get other results."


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
        answers = [f"{question}\n{paragraph(text, '  ', '  ')}" for question, text in self.findings.items()]
        return "\n".join([*answers, "", *self._footer()])

    def _repr_html_(self) -> str:
        return result_html("Report", [*map(" ".join, self.findings.items()), *self._footer()])

    def _footer(self) -> list[str]:
        brackets = "Figures in brackets are 95% intervals."
        return [brackets, f"Seed {self.seed}. To write it again: {self.command}", f"Open {self.page}"]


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
    options = Options(**shared).but(seed=_DEFAULT_SEED if seed is None else seed)
    check_flags(full=full)
    if n_games is not None:
        n_games = fitting("n_games (--games)", n_games, _GAME_BYTES)
        if full:
            raise InputError("n_games (--games) and full (--full) both set the size of the study. Give one.")
    destination = check_output_folder(_DEFAULT_FOLDER if out is None else out, listing=LISTING)

    if run is None:
        field = Field(entries, options, bool(full), n_games)
        study = study_of_field(field, _command_for_field(entries, field), options.progress)
    else:
        given = {"strategies": entries or None, "rules": shared.get("rules"), "seed": seed}
        for name, value in (given | {"full": full or None, "number of games": n_games}).items():
            if value is not None:
                raise InputError(f"A report on a run plays no games, so it takes no {name!r}. Leave it out.")
        if isinstance(run, Run):
            study = _study_of_run(run, run.path)
        else:
            study = _study_of_run(load(run), os.fspath(run))

    write_folder(destination, content.render(study), LISTING)
    findings = {section.question: section.findings[0].text for section in study.sections}
    return Report(destination, study.seed, study.command, findings)


def _entries(strategies: Lineup | None) -> Any:
    if isinstance(strategies, Run):
        raise InputError("To report on a run, give it by name: write_report(run=run).")
    if isinstance(strategies, Mapping | set | frozenset):  # A set is refused as it is everywhere.
        return strategies
    if isinstance(strategies, Iterable) and not isinstance(strategies, str | bytes):
        return list(strategies)
    return [] if strategies is None else [strategies]


def study_of_field(field: Field, command: str, progress: bool | None) -> Study:
    """Answer every question by playing games."""
    holds_out = [questions.holding_out] if field.game.holding else []
    of_players = (players.match_play, players.habits, *holds_out, players.luck)
    of_game = (game.deal_size, game.first_seat, game.house_rules)
    steps = len(field.table_sizes) + len(of_players) + len(of_game) + 1
    colours = strategy_colours(field.strategies)
    with (
        # Each strategy had its warnings when the field was made. They would now repeat for every line-up.
        warnings.catch_warnings(action="ignore", category=SimWarning),
        progress_bar(steps, "parts", progress) as advance,
        crib.begun(field) as crib_sheet,
    ):
        results, method = players.round_robin(field, advance)
        ranking = list(results[0].table().sort_values("net_points", ascending=False, kind="stable").index)
        sections = [players.standings(results, field.game, method)]
        for part in (*of_players, *of_game):
            sections.append(part(field, field.rivals(ranking) if part in of_players else field.pair(ranking)))
            advance(1)
        sections.append(game.endings(results[0], field.game))
        if field.game.aim == "match_win_rate":  # The aim comes first.
            sections[:2] = sections[1::-1]
        sections[2:2] = filter(None, (questions.answer(field, question) for question in field.game.questions))
        drawn = pictures(sections, colours)
        if not field.named:
            sheet, n_games = crib_sheet()
            sections.insert(2, sheet)
            drawn |= pictures([sheet], colours)
            field.n_played += n_games
        advance(1)

    limits = [_INTERVALS, _CLAIMS, _PROGRAMS]
    if field.n_games is None:
        limits += [f"{name} {why}, so fewer games were played." for name, why in field.slow().items()]
    if missing := [n for n in even_tables(field.game) if n not in field.table_sizes]:
        limits.append(f"Hands of {field.rules.hand_size} cards cannot be dealt to {words.players(*missing)}.")
    return Study(
        title=f"What wins at {field.game.title}?",
        introduction=f"A study of {len(ranking)} strategies in {count(field.n_played, 'simulated game')}"
        f"{_under(field.rules)}.",
        sections=sections,
        players={name: _description(field.strategies[name], field) for name in ranking},
        colours=colours,
        pictures=drawn,
        rules=field.game.sections(field.rules),
        limits=limits,
        seed=field.options.seed,
        command=command,
    )


def _study_of_run(run: Run, path: str | Path | None) -> Study:
    """Answer the questions that a run's own games can answer. It needs no strategy class and no moves."""
    if not run.n_games:
        raise InputError("This run holds no games yet, so there is nothing to report. Resume it first.")
    measures, standing = Measures(run), Standing(run.n_players, detailed=True)
    standing.add(run.labels, measures)
    seating = "rotated through the seats on each deal" if run.duplicate else "were seated at random"
    sections = [
        players.standings([standing], measures.game, f"All played at one table, and {seating}."),
        *([] if run.match_rules is None else [players.matches(run)]),
        game.seats([run], "players", f"The strategies {seating}."),
        game.endings(standing, measures.game),
    ]
    limits = [
        _INTERVALS if run.match_rules is None else _INTERVALS.replace("deal", "group of matches"),
        _CLAIMS,
        _PROGRAMS,
        "A run has one deal size and one set of rules, so it cannot say what others would change. A report "
        "on its strategies, given by name, plays those games.",
    ]
    unfinished = "" if run.complete else " The run is incomplete: these are the games that it holds so far."
    return Study(
        title=f"A run of {measures.game.title}",
        introduction=f"{count(run.n_games, 'simulated game')} for {words.players(run.n_players)} with "
        f"{count(run.hand_size, 'card')} each{_under(run.rules)}.{unfinished}",
        sections=sections,
        players=dict.fromkeys(standing.table().index, ""),
        colours=(colours := strategy_colours(run.labels)),
        pictures=pictures(sections, colours),
        rules=measures.game.sections(run.rules),
        limits=limits,
        seed=run.seed,
        command=f"rummy-sim report --run {shlex.quote(str(path))}" if path else "sim.write_report(run=run)",
    )


def _under(rules: Rules) -> str:
    changes = [f"“{words.rule(*change)}”" for change in changed_options(rules).items() if change[0] != "game"]
    return f", under the house rule{'s' * (len(changes) > 1)} {listed(changes)}" if changes else ""


def _description(strategy: Strategy, field: Field) -> str:
    """The first paragraph of the docstring, with its parameters' values. Each game describes greedy."""
    if builtin_name(type(strategy)) == "greedy":
        return f"Plain play: {field.game.plain_play}"
    first = inspect.cleandoc(type(strategy).__doc__ or "").partition("\n\n")[0]
    values = parameters(strategy)
    return re.sub("`(.*?)`", lambda name: str(values.get(name[1], name[1])), " ".join(first.split()))


def _command_for_field(entries: Any, field: Field) -> str:
    """What writes the report again: a shell command, or a Python call if that cannot name a strategy."""
    given = entries.values() if isinstance(entries, Mapping) else entries
    strategies = [field.strategies[name] for name in field.named]
    names = [_name(entry, strategy) for entry, strategy in zip(given, strategies, strict=False)]
    if not (entries and isinstance(entries, Mapping)) and all(names):
        parts = ["rummy-sim", "report", *filter(None, names)]
        for name, value in changed_options(field.rules).items():
            parts += ["--rules", str(value)] if name == "game" else ["--rule", f"{name}={value}"]
        parts += ["--full"] if field.full else ["--games", str(field.n_games)] if field.n_games else []
        return shlex.join([*parts, "--seed", str(field.options.seed)])

    texts = [
        repr(name) if name else call_text(type(strategy).__name__, strategy)
        for name, strategy in zip(names, strategies, strict=True)
    ]
    pairs = ", ".join(map("{!r}: {}".format, entries, texts))
    arguments = [f"{{{pairs}}}" if isinstance(entries, Mapping) else f"[{', '.join(texts)}]"]
    options = {"rules": changed_options(field.rules), "full": field.full, "n_games": field.n_games}
    arguments += [f"{name}={value!r}" for name, value in options.items() if value]
    return f"sim.write_report({', '.join(arguments)}, seed={field.options.seed})"


def _name(entry: Any, strategy: Strategy) -> str | None:
    if isinstance(entry, str | os.PathLike):
        return os.fspath(entry)
    # A label shows a value that cannot be typed as its type, a colon and a hash.
    return label(strategy) if builtin_name(type(strategy)) and ":" not in label(strategy) else None
