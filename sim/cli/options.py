"""The options that several commands share, and how their text is read."""

import contextlib
import functools
import inspect
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from sim.checks import whole_number
from sim.errors import SimError

if TYPE_CHECKING:
    from sim.rules.rules import Rules
    from sim.runs.options import Shared

_COUNT = re.compile(r"(-?\d{1,40}(?:\.\d{1,9})?(?:e\d{1,2})?)([km]?)")
_MULTIPLIERS = {"": 1, "k": 1_000, "m": 1_000_000}


def whole(flag: str, low: int, help: str, high: int | None = None) -> Any:
    """An option that takes a whole number, written as 1000000, 1_000_000, 1,000,000, 1e6 or 1M."""
    return typer.Option(flag, parser=_reader(flag, low, high), metavar="N", help=help)


def _reader(flag: str, low: int, high: int | None) -> Callable[[object], int]:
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

    return read


class Refused(SimError):
    """Bad input found while options are read. Not a ValueError, which typer would reword."""


Lineup = Annotated[
    list[str],
    typer.Argument(metavar="NAME", help="Two to six strategies, one for each seat.", show_default=False),
]
Seed = Annotated[int | None, whole("--seed", 0, "Gives the same games again. Default: a new one, printed.")]
Jobs = Annotated[int | None, whole("--jobs", -1024, "Cores to use. Default: -1, which is all.", 1024)]
HandSize = Annotated[int | None, whole("--hand-size", 1, "Cards dealt to each. Default: 10, 7 or 6.")]
RulePairs = Annotated[
    list[str] | None,
    typer.Option("--rule", metavar="NAME=VALUE", help="Change a rule, as in aces=either. Repeatable."),
]
RulesFile = Annotated[
    str | None, typer.Option("--rules", metavar="FILE", help="A TOML file of rules, or a preset's name.")
]
NoCompile = Annotated[
    bool, typer.Option("--no-compile", help="Run strategies in the interpreter: the same games, slower.")
]
NoDuplicate = Annotated[
    bool, typer.Option("--no-duplicate", help="Deal afresh each time; do not replay deals from each seat.")
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Play on this Dask scheduler's workers.")
]


def shared_options(*, without: tuple[str, ...] = ()) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command the options of `_playing`, but for those named in `without`.

    The command's own parameter `shared` gets those that were typed, as keywords for a playing function.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = dict(inspect.signature(command).parameters)
        del own["shared"]
        offered = inspect.signature(_playing).parameters
        added = {name: one for name, one in offered.items() if name not in without}

        @functools.wraps(command)
        def call(**typed: Any) -> None:
            with _playing(**{name: typed.pop(name) for name in added}) as shared:
                command(**typed, shared=shared)

        call.__signature__ = inspect.Signature([*own.values(), *added.values()])  # type: ignore[attr-defined]
        call.__annotations__ = {name: one.annotation for name, one in (own | added).items()}
        return call

    return decorate


@contextlib.contextmanager
def _playing(
    *,
    seed: Seed = None,
    hand_size: HandSize = None,
    rule: RulePairs = None,
    rules: RulesFile = None,
    no_compile: NoCompile = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> Iterator["Shared"]:
    """The shared options that were typed. Inside the block, games are played on the cluster, if any."""
    in_force = read_rules(rules, rule, hand_size) if rule or rules is not None or hand_size else None
    typed = given(seed=seed, rules=in_force, n_jobs=jobs, compile=False if no_compile else None)
    with cluster(scheduler):
        yield cast("Shared", typed)


def given(**options: object) -> dict[str, Any]:
    """The options that were typed. The others are left to the defaults of the function that is called."""
    return {name: value for name, value in options.items() if value is not None}


def read_rules(file: str | None, pairs: list[str] | None, hand_size: int | None = None) -> "Rules":
    """The rules that --rules, --rule and --hand-size give."""
    from sim.rules.rules import rules_from_options

    return rules_from_options(file, [*(pairs or []), *([f"hand_size={hand_size}"] if hand_size else [])])


def cluster(address: str | None) -> contextlib.AbstractContextManager[Any]:
    """Inside this, games are played on the cluster at `address`, if there is one."""
    if address is None:
        return contextlib.nullcontext()
    from sim.runs.parallel.cluster import connect

    return connect(address)
