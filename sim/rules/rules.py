"""`Rules`: the options of a game, their allowed values, and the presets."""

from __future__ import annotations

import dataclasses
import os
import re
import warnings
from collections.abc import Mapping
from typing import Any, Self

from sim import report
from sim.cards.cards import Card
from sim.cards.points import MOST_POINTS, CardPoints, card_values
from sim.checks import shown, whole_number, whole_numbers
from sim.errors import InputError, SimWarning, suggestion, users_level
from sim.games.basic.spec import BASIC
from sim.games.gin.spec import GIN
from sim.rules.spec import GameSpec

GAMES = {game.name: game for game in (BASIC, GIN)}
PRESETS = {name: options for game in GAMES.values() for name, options in game.presets.items()}

MIN_PLAYERS = 2
MAX_PLAYERS = 6
STANDARD_DEAL = BASIC.standard_deal
# The upcard and two more, so that a reshuffle always leaves a stock.
MIN_UNDEALT = 3
# A game's score is stored in 16 bits.
_HIGHEST_SCORE = 32_767

# Every option but `card_points` is a number, a choice or a switch.
NUMBERS: dict[str, tuple[int, int | None]] = {
    "hand_size": (1, None),  # The player count sets the upper bound: see `deal_size`.
    "max_turns": (1, 30_000),  # A turn's number is stored in 16 bits.
    "rummy_multiplier": (1, 10),
    "ace_points": (1, MOST_POINTS),
    "jokers": (0, 2),
    "joker_points": (0, MOST_POINTS),
    "knock_limit": (0, 10),  # Or "upcard".
    "gin_bonus": (0, 100),
    "undercut_bonus": (0, 100),
}
CHOICES = {
    "game": tuple(GAMES),
    "stock_out": ("shuffle", "turn_over", "block"),
    "stalemate": ("void", "lowest_hand"),
    "aces": ("low", "either", "wrap"),
}
SWITCHES = ("multiple_melds", "lay_off_needs_meld", "discard_to_go_out", "allow_rediscard")

# Rules and games that we know of and lack, by a pattern of the letters and digits in their names.
_LACKING = {
    "decks?$|packs?$": "more than one deck",
    "(several|multi|many|whole|entire|deep).*(discard|pile)": "taking several discards",
    "(take|draw|pick).*(several|multi|many|discards)": "taking several discards",
    "(?=.*(joker|wild)).*(swap|replac|exchang|retriev|reclaim|steal)": "swapping a joker out of a meld",
    "biggin|(box|line|game|shutout)bonus": "this bonus",
    "^(rum|rummy)?(500|fivehundred)": "500 Rummy",
    "canasta": "Canasta",
    "indian": "Indian Rummy",
    "contract|liverpool|shanghai": "Contract Rummy",
    "kalooki|kaluki": "Kalooki",
    "rummikub": "Rummikub",
}


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class Rules:
    """The rules in force. `Rules()` is Basic Rummy; docs/rules.md explains each option.

    >>> Rules(aces="either", jokers=2)
    Rules(aces='either', jokers=2)
    """

    game: str = "basic"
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
    joker_points: int = Card("X1").points
    card_points: Mapping[str, int] | None = None
    knock_limit: int | str = 10
    gin_bonus: int = 25
    undercut_bonus: int = 25

    def __new__(cls, *unnamed: object, **options: object) -> Self:
        # Runs before the generated __init__, whose TypeError would suggest nothing.
        if unnamed:
            raise InputError("Rules takes its options by name, as in Rules(hand_size=7).")
        for name in options:
            if name not in OPTIONS:
                raise unknown_option(name)
        game = GAMES[str(checked_option("game", options.get("game", cls.game)))]
        for name, value in options.items():
            # `dataclasses.replace` passes every field, whichever game it is for.
            is_padding = len(options) == len(OPTIONS) and value == OPTIONS[name]
            if name not in ("game", *game.options) and not is_padding:
                raise _foreign_option(name, game)
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for name in OPTIONS:
            object.__setattr__(self, name, checked_option(name, getattr(self, name)))
        if self.card_points and sum(card_values(self).values()) * self.rummy_multiplier > _HIGHEST_SCORE:
            raise InputError(
                f"With these card_points and rummy_multiplier a game could score over {_HIGHEST_SCORE:,}, "
                "which is the limit. Lower one of them."
            )

    def __getstate__(self) -> dict[str, Any]:
        # Options that are not in force are left out, so that adding one changes no strategy's fingerprint.
        absent = OPTIONS.keys() - self.to_dict().keys()
        return {name: value for name, value in vars(self).items() if name not in absent}

    @classmethod
    def preset(cls, name: str) -> Rules:
        """A named rule set, such as `Rules.preset("block")`."""
        key = preset_name(name)
        if key is None:
            refuse_if_lacking(name)
            raise InputError(
                f"There is no preset {shown(name)}.{suggestion(str(name), PRESETS)} "
                f"The presets are {', '.join(PRESETS)}."
            )
        return cls(**PRESETS[key])

    @classmethod
    def from_dict(cls, options: Mapping[str, Any]) -> Rules:
        """Rules from options as people type them: any letter case, `-` for `_`, "yes" for True."""
        from sim.rules.files import read_options

        if not isinstance(options, Mapping):
            raise InputError(f"Rules.from_dict takes a dict such as {{'jokers': 2}}, not {shown(options)}.")
        return read_options(options.items())

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Rules:
        """Rules from a TOML file with a line such as `aces = "either"` for each option."""
        from sim.rules.files import read_file

        return read_file(path)

    def replace(self, **changes: Any) -> Rules:
        """These rules with some options changed."""
        return type(self)(**changed_options(self) | changes)

    def to_dict(self) -> dict[str, Any]:
        """Every option of the game and its value. `game` and `card_points` are there only if set."""
        options = {name: getattr(self, name) for name in ("game", *game_of(self).options)}
        if self.game == OPTIONS["game"]:
            del options["game"]
        if points := options.pop("card_points"):
            options["card_points"] = dict(points)
        return options

    def deal_size(self, n_players: int) -> int:
        """The number of cards dealt to each of `n_players` players."""
        n_players = whole_number("The number of players", n_players, MIN_PLAYERS, MAX_PLAYERS)
        game = game_of(self)
        if n_players not in game.table_sizes:
            sizes = " or ".join(map(str, game.table_sizes))
            raise InputError(f"{game.title} is for {sizes} players, not {n_players}.")
        if self.hand_size is None:
            return game.standard_deal[n_players]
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
        from sim.rules.text import describe

        return describe(self)

    def __repr__(self) -> str:
        return f"Rules({', '.join(f'{name}={value!r}' for name, value in changed_options(self).items())})"

    def _repr_html_(self) -> str:
        return report.rules_html(self)


OPTIONS: dict[str, Any] = {field.name: field.default for field in dataclasses.fields(Rules)}


#: What a `rules=` argument may be: see `as_rules`.
RulesLike = Rules | Mapping[str, Any] | str | os.PathLike[str] | None


def game_of(rules: Rules) -> GameSpec:
    """The game that these are rules of."""
    return GAMES[rules.game]


def as_rules(rules: RulesLike) -> Rules:
    """What a `rules=` argument means: None, a `Rules`, a dict of options or a preset's name."""
    if rules is None:
        return Rules()
    if isinstance(rules, Rules):
        if hasattr(rules, "points"):
            warnings.warn(
                f"{type(rules).__name__}.points is ignored: the engine reads only the options. To change "
                "what cards count, use Rules(card_points={'Qs': 40, '2-9': 5}).",
                SimWarning,
                stacklevel=users_level(),
            )
        return rules
    if isinstance(rules, Mapping):
        return Rules.from_dict(rules)
    if isinstance(rules, os.PathLike) or (isinstance(rules, str) and rules.lower().endswith(".toml")):
        return Rules.from_file(rules)
    if isinstance(rules, str):
        return Rules.preset(rules)
    refuse_if_lacking(rules)
    raise InputError(
        f"rules must be a Rules(...), a dict of options, a preset's name or a .toml file, not {shown(rules)}."
    )


def changed_options(rules: Rules) -> dict[str, Any]:
    """The options that differ from Basic Rummy."""
    return {name: getattr(rules, name) for name in OPTIONS if getattr(rules, name) != OPTIONS[name]}


def plain_word(text: str) -> str:
    """A name as we spell it: lower case, with `_` for each run of spaces, dashes or underscores."""
    return "_".join(text.lower().replace("-", " ").replace("_", " ").split())


def preset_name(name: object) -> str | None:
    """The preset that `name` spells, if any."""
    key = plain_word(name).replace("_", "-") if isinstance(name, str) else ""
    key = key.removesuffix("-rummy").replace("oklahoma-gin", "oklahoma")
    return key if key in PRESETS else None


def allowed_values(name: str) -> str:
    """The values of an option, in words."""
    if name in CHOICES:
        *others, last = map(repr, CHOICES[name])
        return f"{', '.join(others)} or {last}"
    if name in SWITCHES:
        return "True or False"
    if name == "card_points":
        return "points by rank or card, such as {'Qs': 40, '2-9': 5}"
    besides = {"hand_size": " (None for the standard deal)", "knock_limit": ", or 'upcard'"}
    return whole_numbers(*NUMBERS[name]) + besides.get(name, "")


def checked_option(name: str, value: object) -> object:
    """`value` as a plain Python value, if the option `name` allows it."""
    if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
        value = value.item()  # type: ignore[attr-defined]
    if value is None and name in ("hand_size", "card_points"):
        return None
    if name == "card_points" and isinstance(value, Mapping):
        return CardPoints(value) or None
    if name == "knock_limit" and isinstance(value, str):
        if plain_word(value) == "upcard":
            return "upcard"
    elif name in NUMBERS:
        return whole_number(name, value, *NUMBERS[name])
    if name in SWITCHES and isinstance(value, bool):
        return value
    if name == "game":
        refuse_if_lacking(value)
        value = preset_name(value) if preset_name(value) in GAMES else value
    if name in CHOICES and isinstance(value, str) and plain_word(value) in CHOICES[name]:
        return plain_word(value)
    raise bad_value(name, value)


def bad_value(name: str, value: object) -> InputError:
    """The error for a value that an option does not allow."""
    nearest = suggestion(value, CHOICES.get(name, ())) if isinstance(value, str) else ""
    if name == "game" and preset_name(value):
        nearest = f" That is a preset: use rules={preset_name(value)!r}."
    return InputError(f"{name} must be {allowed_values(name)}, not {shown(value)}.{nearest}")


def refuse_if_lacking(name: object) -> None:
    """Refuses the name of a real rule or game that we lack, for which the nearest spelling would mislead."""
    letters = re.sub("[^a-z0-9]", "", shown(name).lower()) if isinstance(name, str | int) else ""
    for pattern, what in _LACKING.items():
        if re.search(pattern, letters):
            games = " and ".join(game.title for game in GAMES.values())
            raise InputError(f"{shown(name)} is not supported: rummy-sim plays {games}, and lacks {what}.")


def _foreign_option(name: str, game: GameSpec) -> InputError:
    owner = next(other for other in GAMES.values() if name in other.options)
    return InputError(
        f"{name} is a rule of {owner.title} (game={owner.name!r}), not of {game.title}, "
        f"whose rules are {', '.join(game.options)}."
    )


def unknown_option(name: object) -> InputError:
    """The error for a name that is no option."""
    refuse_if_lacking(name)
    nearest = suggestion(str(name)[:100], OPTIONS)
    for option in OPTIONS:
        if repr(option) in nearest:
            return InputError(f"There is no rule {shown(name)}.{nearest} It takes {allowed_values(option)}.")
    names = ", ".join(sorted(OPTIONS, key=lambda option: option == "game"))
    return InputError(f"There is no rule {shown(name)}. The rules are {names}.")
