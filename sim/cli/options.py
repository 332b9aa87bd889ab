"""How a command declares its options, those that several share, and how lists and ranges are read."""

import contextlib
import dataclasses
import functools
import inspect
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Annotated, Any

import typer

from sim.errors import InputError, whole_number
from sim.text import read_numbers, read_value, split_commas

Command = Callable[..., None]

_COUNT = re.compile(r"(-?\d{1,40}(?:\.\d{1,9})?(?:e\d{1,2})?)([km]?)")
_MULTIPLIERS = {"": 1, "k": 1_000, "m": 1_000_000}
_MOST_VALUES = 1_000
_NUMBER = r"-?\d+(?:\.\d+)?"
# A range that is not written with two dots, as in 5-10. It is refused with a hint.
_OTHER_RANGE = re.compile(rf"({_NUMBER})\s*(?:-|–|:|to|\.\.\.|…)\s*({_NUMBER})(:{_NUMBER})?")


@dataclasses.dataclass(frozen=True)
class Option:
    """An option that takes a value, or if its `kind` is a list, may be repeated. With no flag, an argument.

    `read` turns what was typed into the value of the keyword `name`, which by default the flag gives.
    """

    flag: str
    metavar: str
    help: str
    kind: Any = str
    name: str = ""
    read: Callable[[Any], Any] = lambda typed: typed
    is_needed: bool = False

    @property
    def keyword(self) -> str:
        return self.name or self.flag.removeprefix("--").removeprefix("no-").replace("-", "_")

    def parameter(self) -> inspect.Parameter:
        """As typer reads it in a function's signature."""
        make = functools.partial(typer.Option, self.flag) if self.flag else typer.Argument
        kind = Annotated[self.kind, make(metavar=self.metavar or None, help=self.help)]  # type: ignore[name-defined]
        parameter = inspect.Parameter(self.keyword, inspect.Parameter.KEYWORD_ONLY, annotation=kind)
        return parameter if self.is_needed else parameter.replace(default=None)


def argument(name: str, metavar: str, help: str, kind: Any = str, is_needed: bool = True) -> Option:
    return Option("", metavar, help, kind, name, is_needed=is_needed)


def switch(flag: str, help: str, name: str = "") -> Option:
    """An option that takes no value. `--no-compile` stands for `compile=False`."""
    return Option(flag, "", help, bool, name, lambda _: not flag.startswith("--no-"))


def whole(flag: str, low: int, help: str, high: int | None = None, name: str = "", kind: Any = str) -> Option:
    """An option that takes a whole number, written as 1000000, 1_000_000, 1,000,000, 1e6 or 1M."""

    def read(typed: Any) -> Any:
        if not isinstance(typed, str):
            return list(map(read, typed))
        if parts := _COUNT.fullmatch(re.sub(r"_|,(?=\d{3}\b)", "", typed.strip().lower())):
            number = Fraction(parts[1]) * _MULTIPLIERS[parts[2]]
            typed = int(number) if number.denominator == 1 else typed
        return whole_number(flag, typed, low, high)

    return Option(flag, "N", help, kind, name, read)


def command(*options: Option) -> Callable[[Command], Command]:
    """Gives a function these options. It gets only those that were typed, so the library's defaults hold.

    RULES become one keyword, `rules`. With a `--scheduler`, its games are played on that cluster.
    """
    by_name = {one.keyword: one for one in options}

    def decorate(function: Command) -> Command:
        @functools.wraps(function)
        def call(**given: Any) -> None:
            # Releases of typer differ in what they give for an option that was left out.
            names = [name for name, x in given.items() if x is not False and x not in (None, [], ())]
            typed = {name: by_name[name].read(given[name]) for name in names}
            pairs = typed.pop("rule", [])
            if "hand_size" in typed:
                pairs.append(f"hand_size={typed.pop('hand_size')}")
            if pairs or "rules" in typed:
                from sim.rules.rules import rules_from_options

                typed["rules"] = rules_from_options(typed.get("rules"), pairs)
            with contextlib.ExitStack() as stack:
                if "scheduler" in typed:
                    from sim.runs.parallel.cluster import connect

                    stack.enter_context(connect(typed.pop("scheduler")))
                function(**typed)

        parameters = [one.parameter() for one in options]
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {one.name: one.annotation for one in parameters}
        return call

    return decorate


def read_deal(pairs: list[str]) -> dict[str, str]:
    """`greedy=7h 8h` as cards by label. A label may hold `=` in its brackets."""
    deal = {label.strip(): cards for label, _, cards in (pair.rpartition("=") for pair in pairs)}
    if "" in deal or len(deal) < len(pairs):
        raise InputError("--deal takes LABEL=CARDS, once for each label, as in --deal 'greedy=7h 8h 9h'.")
    return deal


def read_scores(typed: str) -> list[int]:
    if not (scores := read_numbers(typed)):
        raise InputError(f"--scores takes a number for each player, as in --scores 90,40, not {typed!r}.")
    return scores


def read_grid(pairs: list[str], flag: str = "--grid", example: str = "hand_size=5..10") -> dict[str, Any]:
    """`hand_size=5..8,10` and `aces=low,either` as lists of values by name."""
    found: dict[str, Any] = {}
    for pair in pairs:
        # A label may hold `=` in its brackets, as in hoarder(a=1).b=2,3.
        start = pair.find(").") + 1 if "(" in pair.partition("=")[0] else 0
        name, _, text = pair[start:].partition("=")
        name, parts = (pair[:start] + name).strip(), split_commas(text)
        if not name or not parts:
            raise InputError(f"{flag} takes NAME=VALUES, as in {flag} {example}, not {pair!r}.")
        if name in found:
            raise InputError(f"{flag} gives {name!r} twice. List its values once, with commas between them.")
        first, *others = (_range(part) or [read_value(part)] for part in parts)
        is_bounds = flag == "--space" and len(first) == 2 and "," not in text
        found[name] = tuple(first) if is_bounds else [x for one in (first, *others) for x in _expanded(one)]
    return found


def read_space(pairs: list[str]) -> dict[str, Any]:
    """As a grid, but `bonus=0..10` is the bounds `(0, 10)`."""
    return read_grid(pairs, "--space", "bonus=0..10")


def _range(text: str) -> list[int | float] | None:
    """The numbers of `LOW..HIGH` or `LOW..HIGH:STEP`. None if the text is no range."""
    if ends := _OTHER_RANGE.fullmatch(text):
        raise InputError(
            f"A range is written with two dots: {ends[1]}..{ends[2]}{ends[3] or ''}, not {text}."
        )
    if ".." not in text or text[0] in "'\"([":
        return None
    low, _, rest = text.partition("..")
    with contextlib.suppress(ValueError):
        numbers = [
            int(x) if x.strip().lstrip("+-").isdigit() else float(x) for x in (low, *rest.split(":", 1))
        ]
        if numbers[0] <= numbers[1] and all(abs(number) < 1e18 for number in numbers):
            return numbers
    raise InputError(f"Cannot read the range {text!r}. Write LOW..HIGH or LOW..HIGH:STEP, as in 0..1:0.25.")


def _expanded(numbers: list[Any]) -> list[Any]:
    """One value as it is, or those of a range, both ends included."""
    if len(numbers) == 1:
        return numbers
    # Fractions keep 0..0.3:0.1 from giving 0.30000000000000004, or stopping short of it.
    low, high, step = (Fraction(str(number)) for number in [*numbers, 1][:3])
    if step <= 0 or (high - low) // step >= _MOST_VALUES:
        ends = f"{numbers[0]}..{numbers[1]}"
        raise InputError(f"The range {ends} needs a step above 0 that gives at most {_MOST_VALUES:,} values.")
    kind = float if float in map(type, numbers) else int
    return [kind(low + index * step) for index in range((high - low) // step + 1)]


def games(help: str, low: int = 1) -> Option:
    return whole("--games", low, help, name="n_games")


LINEUP = argument("lineup", "NAME", "Two to six strategies, one for each seat.", list[str])
PLAYERS = whole("--players", 2, "Seats at the table. Default: 2.", 6, "n_players")
TARGET = whole("--target", 1, "The score that ends a match. Default: 100, or 500 in Rummy 500.")
AIM = Option("--metric", "NAME", "match_win_rate (default), win_rate or net_points."), TARGET
_DEAL = "Deal these cards to a strategy, or to upcard. Repeatable."
DEAL = Option("--deal", "LABEL=CARDS", _DEAL, list[str], read=read_deal)
NO_DUPLICATE = switch("--no-duplicate", "Deal afresh each time; do not replay deals from each seat.")
RULES = (
    whole("--hand-size", 1, "Cards dealt to each. Default: 10, 7 or 6."),
    Option("--rule", "NAME=VALUE", "Change a rule, as in aces=either. Repeatable.", list[str]),
    Option("--rules", "FILE", "A TOML file of rules, or a preset's name."),
)
SEED = whole("--seed", 0, "Gives the same games again. Default: a new one, printed.")
NO_COMPILE = switch("--no-compile", "Run strategies in the interpreter: the same games, slower.")
JOBS = whole("--jobs", -1024, "Cores to use. Default: -1, which is all.", 1024, "n_jobs")
#: The options that every playing function takes.
SHARED = (
    SEED,
    *RULES,
    NO_COMPILE,
    JOBS,
    Option("--scheduler", "ADDRESS", "Play on this Dask scheduler's workers."),
)
