"""The options that several commands share, and how an option's text is read: counts, lists and ranges."""

import contextlib
import functools
import inspect
import re
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any

import typer

from sim.errors import InputError, SimError, whole_number
from sim.text import read_value, split_commas

#: Keywords for the library function that a command calls.
Keywords = dict[str, Any]
_Command = Callable[..., None]

_COUNT = re.compile(r"(-?\d{1,40}(?:\.\d{1,9})?(?:e\d{1,2})?)([km]?)")
_MULTIPLIERS = {"": 1, "k": 1_000, "m": 1_000_000}
_MOST_VALUES = 1_000
_NUMBER = r"-?\d+(?:\.\d+)?"
# A range that is not written with two dots, as in 5-10. It is refused with a hint.
_OTHER_RANGE = re.compile(rf"({_NUMBER})\s*(?:-|–|:|to|\.\.\.|…)\s*({_NUMBER})(:{_NUMBER})?")


class Refused(SimError):
    """Bad input found while options are read. Not a ValueError, which typer would reword."""


def argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help)


def text(flag: str, metavar: str, help: str) -> Any:
    """An option that takes a value."""
    return typer.Option(flag, metavar=metavar, help=help)


def switch(flag: str, help: str) -> Any:
    """An option that takes no value."""
    return typer.Option(flag, help=help)


def whole(flag: str, low: int, help: str, high: int | None = None) -> Any:
    """An option that takes a whole number, written as 1000000, 1_000_000, 1,000,000, 1e6 or 1M."""

    def read(typed: object) -> int:
        parts = _COUNT.fullmatch(re.sub(r"_|,(?=\d{3}\b)", "", str(typed).strip().lower()))
        if parts:
            numerator, denominator = Decimal(parts[1]).as_integer_ratio()
            number, remainder = divmod(numerator * _MULTIPLIERS[parts[2]], denominator)
            typed = typed if remainder else number
        try:
            return whole_number(flag, typed, low, high)
        except ValueError as error:
            raise Refused(str(error)) from None

    return typer.Option(flag, parser=read, metavar="N", help=help)


Lineup = Annotated[list[str], argument("NAME", "Two to six strategies, one for each seat.")]
Players = Annotated[int | None, whole("--players", 2, "Seats at the table. Default: 2.", 6)]
Metric = Annotated[str | None, text("--metric", "NAME", "match_win_rate (default), win_rate or net_points.")]
Target = Annotated[
    int | None, whole("--target", 1, "The score that ends a match. Default: 100, or 500 in Rummy 500.")
]
Deal = Annotated[
    list[str] | None,
    text("--deal", "LABEL=CARDS", "Deal these cards to a strategy, or to upcard. Repeatable."),
]
NoCompile = Annotated[
    bool, switch("--no-compile", "Run strategies in the interpreter: the same games, slower.")
]
NoDuplicate = Annotated[
    bool, switch("--no-duplicate", "Deal afresh each time; do not replay deals from each seat.")
]


def option_group(
    name: str, read: Callable[..., contextlib.AbstractContextManager[Keywords]], without: Collection[str] = ()
) -> Callable[[_Command], _Command]:
    """Puts the options of `read`, but for those in `without`, in the place of a command's parameter `name`.

    The command runs inside `read(...)`, and that parameter gets what it yields.
    """
    group = {key: one for key, one in inspect.signature(read).parameters.items() if key not in without}

    def decorate(command: _Command) -> _Command:
        @functools.wraps(command)
        def call(**typed: Any) -> None:
            with read(**{key: typed.pop(key) for key in group}) as keywords:
                command(**typed, **{name: keywords})

        parameters: dict[str, inspect.Parameter] = {}
        for key, one in inspect.signature(command).parameters.items():
            parameters |= group if key == name else {key: one}
        call.__signature__ = inspect.Signature([*parameters.values()])  # type: ignore[attr-defined]
        call.__annotations__ = {key: one.annotation for key, one in parameters.items()}
        return call

    return decorate


def shared_options(*, without: Collection[str] = ()) -> Callable[[_Command], _Command]:
    """Gives a command the options that every playing function takes, as its parameter `shared`."""
    return option_group("shared", _shared, without)


@contextlib.contextmanager
def _shared(
    *,
    seed: Annotated[
        int | None, whole("--seed", 0, "Gives the same games again. Default: a new one, printed.")
    ] = None,
    hand_size: Annotated[
        int | None, whole("--hand-size", 1, "Cards dealt to each. Default: 10, 7 or 6.")
    ] = None,
    rule: Annotated[
        list[str] | None, text("--rule", "NAME=VALUE", "Change a rule, as in aces=either. Repeatable.")
    ] = None,
    rules: Annotated[str | None, text("--rules", "FILE", "A TOML file of rules, or a preset's name.")] = None,
    no_compile: NoCompile = False,
    jobs: Annotated[
        int | None, whole("--jobs", -1024, "Cores to use. Default: -1, which is all.", 1024)
    ] = None,
    scheduler: Annotated[
        str | None, text("--scheduler", "ADDRESS", "Play on this Dask scheduler's workers.")
    ] = None,
) -> Iterator[Keywords]:
    """The shared options that were typed. Inside the block, games are played on the cluster, if any."""
    typed = given(seed=seed, n_jobs=jobs, compile=False if no_compile else None)
    pairs = [*(rule or []), *([f"hand_size={hand_size}"] if hand_size else [])]
    if pairs or rules is not None:
        from sim.rules.rules import rules_from_options

        typed["rules"] = rules_from_options(rules, pairs)
    if scheduler is None:
        yield typed
    else:
        from sim.runs.parallel.cluster import connect

        with connect(scheduler):
            yield typed


def given(**options: object) -> Keywords:
    """The options that were typed. The others are left to the defaults of the function that is called."""
    return {name: value for name, value in options.items() if value is not None}


def read_deal(pairs: list[str] | None) -> dict[str, str] | None:
    """`greedy=7h 8h` as cards by label. A label may hold `=` in its brackets."""
    deal = {label.strip(): cards for label, _, cards in (pair.rpartition("=") for pair in pairs or ())}
    if "" in deal or len(deal) < len(pairs or ()):
        raise InputError("--deal takes LABEL=CARDS, once for each label, as in --deal 'greedy=7h 8h 9h'.")
    return deal or None


def read_scores(typed: str | None) -> list[int] | None:
    """`90,40`, or as a player says it: `90-40`, `90:40` or `90 to 40`."""
    if typed is None:
        return None
    parts = re.split(r"\s*(?:[-–,:;/]|to)\s*|\s+", typed.strip(" []()"))
    if not all(re.fullmatch(r"\d{1,9}", part) for part in parts):
        raise InputError(f"--scores takes a number for each player, as in --scores 90,40, not {typed!r}.")
    return [int(part) for part in parts]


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
