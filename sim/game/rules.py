"""`Rules`: the options of a game, their allowed values, and the presets."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Mapping
from typing import Any, Self

from sim import report
from sim.checks import shown, whole_number, whole_numbers
from sim.errors import InputError, suggestion

MIN_PLAYERS = 2
MAX_PLAYERS = 6
STANDARD_DEAL = {2: 10, 3: 7, 4: 7, 5: 6, 6: 6}
# The upcard and two more, so that a reshuffle always leaves a stock.
MIN_UNDEALT = 3

# Every option is a number, a choice or a switch.
NUMBERS: dict[str, tuple[int, int | None]] = {
    "hand_size": (1, None),  # The player count sets the upper bound: see `deal_size`.
    "max_turns": (1, 30_000),  # A turn's number is stored in 16 bits.
    "rummy_multiplier": (1, 10),
    "ace_points": (1, 100),
    "jokers": (0, 2),
    "joker_points": (0, 100),
}
CHOICES = {
    "stock_out": ("shuffle", "turn_over", "block"),
    "stalemate": ("void", "lowest_hand"),
    "aces": ("low", "either", "wrap"),
}
SWITCHES = ("multiple_melds", "lay_off_needs_meld", "discard_to_go_out", "allow_rediscard")

PRESETS: dict[str, dict[str, Any]] = {
    "basic": {},
    "block": {"stock_out": "block", "stalemate": "lowest_hand"},
    "high-aces": {"aces": "either", "ace_points": 11},
    "jokers": {"jokers": 2},
    "relaxed": {"multiple_melds": True, "allow_rediscard": True, "stock_out": "turn_over"},
    "round-the-corner": {"aces": "wrap", "ace_points": 15},
    "strict": {"lay_off_needs_meld": True, "discard_to_go_out": True},
}


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class Rules:
    """The rules in force. `Rules()` is Basic Rummy; docs/rules.md explains each option.

    >>> Rules(aces="either", jokers=2)
    Rules(aces='either', jokers=2)
    """

    hand_size: int | None = None
    max_turns: int = 1000
    rummy_multiplier: int = 2
    multiple_melds: bool = False
    lay_off_needs_meld: bool = False
    discard_to_go_out: bool = False
    allow_rediscard: bool = False
    stock_out: str = "shuffle"
    stalemate: str = "void"
    aces: str = "low"
    ace_points: int = 1
    jokers: int = 0
    joker_points: int = 15

    def __new__(cls, *unnamed: object, **options: object) -> Self:
        # Runs before the generated __init__, whose TypeError would suggest nothing.
        if unnamed:
            raise InputError("Rules takes its options by name, as in Rules(hand_size=7).")
        for name in options:
            if name not in OPTIONS:
                raise unknown_option(name)
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for name in OPTIONS:
            object.__setattr__(self, name, checked_option(name, getattr(self, name)))

    @classmethod
    def preset(cls, name: str) -> Rules:
        """A named rule set, such as `Rules.preset("block")`."""
        key = preset_name(name)
        if key is None:
            raise InputError(
                f"There is no preset {shown(name)}.{suggestion(str(name), PRESETS)} "
                f"The presets are {', '.join(PRESETS)}."
            )
        return cls(**PRESETS[key])

    @classmethod
    def from_dict(cls, options: Mapping[str, Any]) -> Rules:
        """Rules from options as people type them: any letter case, `-` for `_`, "yes" for True."""
        from sim.game.rules_file import read_options

        if not isinstance(options, Mapping):
            raise InputError(f"Rules.from_dict takes a dict such as {{'jokers': 2}}, not {shown(options)}.")
        return read_options(options.items())

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Rules:
        """Rules from a TOML file with a line such as `aces = "either"` for each option."""
        from sim.game.rules_file import read_file

        return read_file(path)

    def replace(self, **changes: Any) -> Rules:
        """These rules with some options changed."""
        return dataclasses.replace(self, **changes)

    def to_dict(self) -> dict[str, Any]:
        """Every option and its value."""
        return {name: getattr(self, name) for name in OPTIONS}

    def deal_size(self, n_players: int) -> int:
        """The number of cards dealt to each of `n_players` players."""
        n_players = whole_number("The number of players", n_players, MIN_PLAYERS, MAX_PLAYERS)
        if self.hand_size is None:
            return STANDARD_DEAL[n_players]
        deck = 52 + self.jokers
        most = (deck - MIN_UNDEALT) // n_players
        if self.hand_size > most:
            raise InputError(
                f"hand_size {shown(self.hand_size)} is too large for {n_players} players: {MIN_UNDEALT} of "
                f"the {deck} cards must stay undealt. Use a hand_size from 1 to {most}."
            )
        return self.hand_size

    def describe(self) -> str:
        """The rules in plain words."""
        from sim.game.rules_text import describe

        return describe(self)

    def __repr__(self) -> str:
        return f"Rules({', '.join(f'{name}={value!r}' for name, value in changed_options(self).items())})"

    def _repr_html_(self) -> str:
        return report.rules_html(self)


OPTIONS: dict[str, Any] = {field.name: field.default for field in dataclasses.fields(Rules)}


#: What a `rules=` argument may be: see `as_rules`.
RulesLike = Rules | Mapping[str, Any] | str | os.PathLike[str] | None


def as_rules(rules: RulesLike) -> Rules:
    """What a `rules=` argument means: None, a `Rules`, a dict of options or a preset's name."""
    if rules is None:
        return Rules()
    if isinstance(rules, Rules):
        return rules
    if isinstance(rules, Mapping):
        return Rules.from_dict(rules)
    if isinstance(rules, os.PathLike) or (isinstance(rules, str) and rules.lower().endswith(".toml")):
        return Rules.from_file(rules)
    if isinstance(rules, str):
        return Rules.preset(rules)
    raise InputError(
        f"rules must be a Rules(...), a dict of options, a preset's name or a .toml file, not {shown(rules)}."
    )


def changed_options(rules: Rules) -> dict[str, Any]:
    """The options that differ from Basic Rummy."""
    return {name: value for name, value in rules.to_dict().items() if value != OPTIONS[name]}


def plain_word(text: str) -> str:
    """A name as we spell it: lower case, with `_` for each run of spaces, dashes or underscores."""
    return "_".join(text.lower().replace("-", " ").replace("_", " ").split())


def preset_name(name: object) -> str | None:
    """The preset that `name` spells, if any."""
    key = plain_word(name).replace("_", "-") if isinstance(name, str) else None
    return key if key in PRESETS else None


def allowed_values(name: str) -> str:
    """The values of an option, in words."""
    if name in CHOICES:
        *others, last = map(repr, CHOICES[name])
        return f"{', '.join(others)} or {last}"
    if name in SWITCHES:
        return "True or False"
    return whole_numbers(*NUMBERS[name]) + (" (None for the standard deal)" if name == "hand_size" else "")


def checked_option(name: str, value: object) -> object:
    """`value` as a plain Python value, if the option `name` allows it."""
    if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
        value = value.item()  # type: ignore[attr-defined]
    if name in NUMBERS:
        if value is None and name == "hand_size":
            return None
        return whole_number(name, value, *NUMBERS[name])
    if name in SWITCHES and isinstance(value, bool):
        return value
    if name in CHOICES and isinstance(value, str) and plain_word(value) in CHOICES[name]:
        return plain_word(value)
    raise bad_value(name, value)


def bad_value(name: str, value: object) -> InputError:
    """The error for a value that an option does not allow."""
    nearest = suggestion(value, CHOICES.get(name, ())) if isinstance(value, str) else ""
    return InputError(f"{name} must be {allowed_values(name)}, not {shown(value)}.{nearest}")


def unknown_option(name: object) -> InputError:
    """The error for a name that is no option."""
    nearest = suggestion(str(name)[:100], OPTIONS)
    for option in OPTIONS:
        if repr(option) in nearest:
            return InputError(f"There is no rule {shown(name)}.{nearest} It takes {allowed_values(option)}.")
    return InputError(f"There is no rule {shown(name)}. The rules are {', '.join(OPTIONS)}.")
