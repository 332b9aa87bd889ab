"""How a command declares its options, those that several share, and how lists and ranges are read."""

import contextlib
import functools
import inspect
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Annotated, Any, NamedTuple

import typer

from sim.errors import InputError, whole_number
from sim.text import read_numbers, read_value, split_commas

_Command = Callable[..., None]

_COUNT = re.compile(r"(-?\d{1,40}(?:\.\d{1,9})?(?:e\d{1,2})?)([km]?)")
_MULTIPLIERS = {"": 1, "k": 1_000, "m": 1_000_000}
_MOST_VALUES = 1_000
_NUMBER = r"-?\d+(?:\.\d+)?"
# A range that is not written with two dots, as in 5-10. It is refused with a hint.
_OTHER_RANGE = re.compile(rf"({_NUMBER})\s*(?:-|–|:|to|\.\.\.|…)\s*({_NUMBER})(:{_NUMBER})?")


class Option(NamedTuple):
    """Or an argument. Typer reads it as `parameter` says, and `read` makes that the keyword's value."""

    parameter: inspect.Parameter
    read: Callable[[Any], Any]


def _option(name: str, kind: Any, typers: Any, is_needed: bool, read: Callable[[Any], Any] | None) -> Option:
    parameter = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=Annotated[kind, typers])
    return Option(parameter if is_needed else parameter.replace(default=None), read or (lambda typed: typed))


def argument(name: str, metavar: str, help: str, kind: Any = str, is_needed: bool = True) -> Option:
    return _option(name, kind, typer.Argument(metavar=metavar, help=help), is_needed, None)


def text(
    flag: str,
    metavar: str,
    help: str,
    kind: Any = str,
    name: str = "",
    read: Callable[[Any], Any] | None = None,
    is_needed: bool = False,
) -> Option:
    """An option that takes a value, or if its `kind` is a list, may be repeated. Its flag gives its name."""
    return _option(name or _name(flag), kind, typer.Option(flag, metavar=metavar, help=help), is_needed, read)


def switch(flag: str, help: str, name: str = "") -> Option:
    """An option that takes no value. `--no-compile` stands for `compile=False`."""
    name = name or _name(flag).removeprefix("no_")
    return _option(name, bool, typer.Option(flag, help=help), False, lambda _: not flag.startswith("--no-"))


def whole(flag: str, low: int, help: str, high: int | None = None, name: str = "", kind: Any = str) -> Option:
    """An option that takes a whole number, written as 1000000, 1_000_000, 1,000,000, 1e6 or 1M."""

    def read(typed: Any) -> Any:
        if not isinstance(typed, str):
            return list(map(read, typed))
        if parts := _COUNT.fullmatch(re.sub(r"_|,(?=\d{3}\b)", "", typed.strip().lower())):
            number = Fraction(parts[1]) * _MULTIPLIERS[parts[2]]
            typed = int(number) if number.denominator == 1 else typed
        return whole_number(flag, typed, low, high)

    return text(flag, "N", help, kind, name, read)


def _name(flag: str) -> str:
    return flag.removeprefix("--").replace("-", "_")


def command(*options: Option) -> Callable[[_Command], _Command]:
    """Gives a function these options. It gets only those that were typed, so the library's defaults hold.

    RULES become one keyword, `rules`. With a `--scheduler`, its games are played on that cluster.
    """
    by_name = {one.parameter.name: one for one in options}

    def decorate(function: _Command) -> _Command:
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

        call.__signature__ = inspect.Signature([one.parameter for one in options])  # type: ignore[attr-defined]
        call.__annotations__ = {name: one.parameter.annotation for name, one in by_name.items()}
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


def read_grid(pairs: list[str]) -> dict[str, list[Any]]:
    """`hand_size=5..8,10` and `aces=low,either` as lists of values by name."""
    return _by_name(pairs, "--grid", "hand_size=5..10", _values)


def read_space(pairs: list[str]) -> dict[str, Any]:
    """`bonus=0..10` as the bounds `(0, 10)`, and `style=a,b` as a list of choices, by name."""
    return _by_name(pairs, "--space", "bonus=0..10", _bounds_or_values)


def _by_name(pairs: list[str], flag: str, example: str, read: Callable[[str], Any]) -> dict[str, Any]:
    found = {}
    for pair in pairs:
        # A label may hold `=` in its brackets, as in hoarder(a=1).b=2,3.
        start = pair.find(").") + 1 if "(" in pair.partition("=")[0] else 0
        name, _, text = pair[start:].partition("=")
        name = (pair[:start] + name).strip()
        if not name or not split_commas(text):
            raise InputError(f"{flag} takes NAME=VALUES, as in {flag} {example}, not {pair!r}.")
        if name in found:
            raise InputError(f"{flag} gives {name!r} twice. List its values once, with commas between them.")
        for part in split_commas(text):
            if ends := _OTHER_RANGE.fullmatch(part.strip()):
                meant = f"{ends[1]}..{ends[2]}{ends[3] or ''}"
                raise InputError(f"A range is written with two dots: {meant}, not {part.strip()}.")
        found[name] = read(text)
    return found


def _bounds_or_values(text: str) -> tuple[Any, ...] | list[Any]:
    is_bounds = text.count("..") == 1 and "," not in text and ":" not in text
    return tuple(_numbers(text)) if is_bounds else _values(text)


def _values(text: str) -> list[Any]:
    return [value for part in split_commas(text) for value in _expanded(part)]


def _expanded(text: str) -> list[Any]:
    """One value, or those of `LOW..HIGH` or `LOW..HIGH:STEP`, both ends included."""
    if ".." not in text or text[0] in "'\"([":
        return [read_value(text)]
    numbers = _numbers(text)
    # Fractions keep 0..0.3:0.1 from giving 0.30000000000000004, or stopping short of it.
    low, high, step = (Fraction(str(number)) for number in [*numbers, 1][:3])
    if step <= 0 or (high - low) // step >= _MOST_VALUES:
        raise InputError(
            f"The range {text!r} needs a step above 0 that gives at most {_MOST_VALUES:,} values."
        )
    kind = float if float in map(type, numbers) else int
    return [kind(low + index * step) for index in range((high - low) // step + 1)]


def _numbers(text: str) -> list[int | float]:
    low, _, rest = text.partition("..")
    high, *step = rest.split(":", 1)
    try:
        numbers = [
            int(part) if part.strip().lstrip("+-").isdigit() else float(part) for part in (low, high, *step)
        ]
        if numbers[0] <= numbers[1] and all(abs(number) < 1e18 for number in numbers):
            return numbers
    except ValueError:
        pass
    raise InputError(f"Cannot read the range {text!r}. Write LOW..HIGH or LOW..HIGH:STEP, as in 0..1:0.25.")


def games(help: str, low: int = 1) -> Option:
    return whole("--games", low, help, name="n_games")


LINEUP = argument("lineup", "NAME", "Two to six strategies, one for each seat.", list[str])
PLAYERS = whole("--players", 2, "Seats at the table. Default: 2.", 6, "n_players")
TARGET = whole("--target", 1, "The score that ends a match. Default: 100, or 500 in Rummy 500.")
AIM = text("--metric", "NAME", "match_win_rate (default), win_rate or net_points."), TARGET
DEAL = text(
    "--deal",
    "LABEL=CARDS",
    "Deal these cards to a strategy, or to upcard. Repeatable.",
    list[str],
    read=read_deal,
)
NO_DUPLICATE = switch("--no-duplicate", "Deal afresh each time; do not replay deals from each seat.")
RULES = (
    whole("--hand-size", 1, "Cards dealt to each. Default: 10, 7 or 6."),
    text("--rule", "NAME=VALUE", "Change a rule, as in aces=either. Repeatable.", list[str]),
    text("--rules", "FILE", "A TOML file of rules, or a preset's name."),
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
    text("--scheduler", "ADDRESS", "Play on this Dask scheduler's workers."),
)
