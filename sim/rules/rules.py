"""`Rules`: a game and its options, however they are given."""

from __future__ import annotations

import dataclasses
import functools
import os
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Self

from sim import report
from sim.cards.cards import JOKERS, NATURALS, Card, cards_of
from sim.errors import InputError, SimWarning, shown, suggestion, users_level, whole_number
from sim.rules.options import MOST_POINTS, Option, PairOption, PointsOption, letters_of, options_in_file
from sim.rules.spec import GameSpec, Variant, games
from sim.text import paragraph

MIN_PLAYERS = 2
MAX_PLAYERS = 6
# The upcard and two more, so that a reshuffle always leaves a stock.
MIN_UNDEALT = 3
#: A turn's number is stored in 16 bits.
MOST_TURNS = 30_000
# A game's score is stored in 16 bits.
_HIGHEST_SCORE = 32_767

# Rules and games that we know of and lack, by a pattern of the letters and digits in their names.
_LACKING = {
    "(several|multi|many|whole|entire|deep).*(discard|pile)|(take|draw|pick).*(several|multi|discards)": (
        "an option for taking several discards, which is the rule of rules='500'"
    ),
    "(?=.*(joker|wild)).*(swap|replac|exchang|retriev|reclaim|steal)": "swapping a joker out of a meld",
    "biggin|(box|line|game|shutout)bonus": "this bonus",
    "canasta": "Canasta",
    "^(pool|deals)(rummy)?(101|201)?$": "the pool and deals forms of Indian Rummy",
    "contract|liverpool|shanghai": "Contract Rummy",
    "kalooki|kaluki": "Kalooki",
    "rummikub": "Rummikub",
}


def _option(default: Any, *details: Any, kind: type[Option] = Option, **named: Any) -> Any:
    """A field of `Rules`, with the `Option` that says what it may be."""
    return dataclasses.field(default=default, metadata={Option: kind(*details, **named)})


def _switch(on: str, off: str) -> Any:
    return _option(False, {True: on, False: off})


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class Rules:
    """The rules in force. `Rules()` is Basic Rummy; docs/rules.md explains each option.

    Another game has defaults of its own for some of them.

    >>> Rules(aces="either", jokers=2)
    Rules(aces='either', jokers=2)
    """

    game: str = _option("basic", {})
    # The player count sets the upper bound, as the decks do for the jokers: see `deal_size`.
    hand_size: int | None = _option(None, {None: "hands of {} cards"}, (1, None), unset="the standard deal")
    max_turns: int = _option(1000, {None: "at most {} turns"}, (1, MOST_TURNS))
    rummy_multiplier: int = _option(
        2, {1: "no bonus for rummy", 2: "rummy scores double", None: "rummy scores {} times"}, (1, 10)
    )
    multiple_melds: bool = _switch("several melds a turn", "one meld a turn")
    lay_off_needs_meld: bool = _switch("meld before laying off", "lay off at any time")
    discard_to_go_out: bool = _switch("go out by a discard", "go out without a discard")
    allow_rediscard: bool = _switch("may throw back a card", "no throwing back a card")
    stock_out: str = _option(
        "shuffle",
        {"shuffle": "pile is reshuffled", "turn_over": "pile is not reshuffled", "block": "no second stock"},
    )
    stalemate: str = _option(
        "void", {"void": "stalemates are void", "lowest_hand": "low hand wins stalemate"}
    )
    aces: str = _option(
        "low", {"low": "aces low", "either": "aces high or low", "wrap": "runs round the corner"}
    )
    ace_points: int = _option(1, {None: "aces count {}"}, (1, MOST_POINTS))
    decks: int | None = _option(
        1,
        {1: "one deck", 2: "two decks", None: "decks by the table's size"},
        (1, 2),
        unset="the usual number",
    )
    jokers: int = _option(0, {0: "no jokers", 1: "one joker", 2: "two jokers", None: "{} jokers"}, (0, 4))
    joker_points: int = _option(Card("X1").points, {None: "jokers count {}"}, (0, MOST_POINTS))
    card_points: Mapping[str, int] | None = _option(
        None, {None: "cards count {}"}, kind=PointsOption, unset="the usual points"
    )
    knock_limit: int | str = _option(
        10,
        {"upcard": "upcard sets knock limit", 0: "knock only with gin", None: "knock with {} or less"},
        (0, 10),
    )
    gin_bonus: int = _option(25, {None: "{} for gin"}, (0, 100))
    undercut_bonus: int = _option(25, {None: "{} for an undercut"}, (0, 100))
    top_card_must_play: bool = _switch("top card must be played", "top card may be kept")
    drops: tuple[int, int] | None = _option(
        (20, 40), {None: "drops cost {} and {}"}, (0, 130), kind=PairOption, unset="no dropping"
    )
    max_points: int = _option(80, {None: "at most {} points"}, (1, 130))
    lone_sequence_free: bool = _switch("lone pure sequence is free", "lone pure sequence counts")

    def __new__(cls, *unnamed: object, **options: object) -> Self:
        # Runs before the generated __init__, whose TypeError would suggest nothing.
        if unnamed:
            raise InputError("Rules takes its options by name, as in Rules(hand_size=7).")
        game = games()[str(checked_option("game", options.get("game", cls.game)))]
        for name, value in options.items():
            if name not in OPTIONS:
                raise _unknown_option(name)
            # `dataclasses.replace` passes every field, whichever game it is for.
            is_padding = len(options) == len(OPTIONS) and value == usual_options(game)[name]
            if name not in ("game", *game.options) and not is_padding:
                owner = next(other for other in games().values() if name in other.options)
                raise InputError(
                    f"{name} is a rule of {owner.title} (game={owner.name!r}), not of {game.title}, "
                    f"whose rules are {', '.join(game.options)}."
                )
        self = super().__new__(cls)
        if unsaid := {name: value for name, value in game.defaults.items() if name not in options}:
            vars(self)["_unsaid"] = unsaid
        return self

    def __post_init__(self) -> None:
        vars(self).update(vars(self).pop("_unsaid", {}))
        vars(self).update({name: checked_option(name, getattr(self, name)) for name in OPTIONS})
        game = game_of(self)
        if self.decks is None:
            vars(self)["decks"] = usual_options(game)["decks"]
        most = self.n_decks(MAX_PLAYERS)
        if self.jokers > 2 * most:
            raise InputError(
                f"jokers must be from 0 to 2 with one deck, not {self.jokers}. decks=2 allows 4."
            )
        times = most * (MAX_PLAYERS if game.all_score else self.rummy_multiplier)
        if self.card_points and sum(card_values(self).values()) * times > _HIGHEST_SCORE:
            also = " and rummy_multiplier" * ("rummy_multiplier" in game.options)
            raise InputError(
                f"With these card_points{also} a game could score over {_HIGHEST_SCORE:,}, which is the "
                f"limit. Lower {'one of ' * bool(also)}them."
            )
        game.check(self)

    @classmethod
    def preset(cls, name: str) -> Rules:
        """A named rule set, such as `Rules.preset("block")`."""
        if (key := preset_name(name)) is None:
            refuse_if_lacking(name)
            nearest, names = suggestion(str(name), presets()), ", ".join(presets())
            raise InputError(f"There is no preset {shown(name)}.{nearest} The presets are {names}.")
        return cls(**presets()[key])

    @classmethod
    def from_dict(cls, options: Mapping[str, Any]) -> Rules:
        """Rules from options as people type them: any letter case, `-` for `_`, "yes" for True."""
        if not isinstance(options, Mapping):
            raise InputError(f"Rules.from_dict takes a dict such as {{'jokers': 2}}, not {shown(options)}.")
        return _read_options(options.items())

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Rules:
        """Rules from a TOML file with a line such as `aces = "either"` for each option."""
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"A rules file is given by its path, such as 'house.toml', not {shown(path)}.")
        try:
            return _read_options(options_in_file(path))
        except InputError as error:
            raise InputError(f"Rules file {' '.join(os.fspath(path).splitlines())}: {error}") from None

    def replace(self, **changes: Any) -> Rules:
        """These rules with some options changed."""
        return type(self)(**changed_options(self) | changes)

    def to_dict(self) -> dict[str, Any]:
        """Every option of the game and its value. `game`, `decks` and `card_points` only if set."""
        options = {name: getattr(self, name) for name in ("game", *game_of(self).options)}
        for name in {"game", "decks"} - changed_options(self).keys():
            options.pop(name, None)
        if points := options.pop("card_points", None):
            options["card_points"] = dict(points)
        return options

    def n_decks(self, n_players: int) -> int:
        """The number of decks that `n_players` play with."""
        return self.decks or 1 + (n_players > game_of(self).one_deck_for)

    def deal_size(self, n_players: int) -> int:
        """The number of cards dealt to each of `n_players` players."""
        n_players = whole_number("The number of players", n_players, MIN_PLAYERS, MAX_PLAYERS)
        game = game_of(self)
        if n_players not in game.table_sizes:
            sizes = " or ".join(map(str, game.table_sizes))
            raise InputError(f"{game.title} is for {sizes} players, not {n_players}.")
        decks, size = self.n_decks(n_players), self.hand_size or game.standard_deal[n_players]
        if self.jokers > 2 * decks:
            raise InputError(
                f"{n_players} players have one deck, which lacks {self.jokers} jokers. Pass decks=2."
            )
        deck, undealt = 52 * decks + self.jokers, MIN_UNDEALT + game.cuts
        if size > (most := (deck - undealt) // n_players):
            more = ", or decks=2" * (decks == 1 and "decks" in game.options)
            raise InputError(
                f"hand_size {shown(size)} is too large for {n_players} players: {undealt} of the {deck} "
                f"cards must stay undealt. Use a hand_size from 1 to {most}{more}."
            )
        return size

    def describe(self) -> str:
        """The rules in plain words."""
        sections = game_of(self).sections(self).items()
        paragraphs = [paragraph(text, f"{topic + ':':<13}", " " * 13) for topic, text in sections]
        return "\n".join([paragraph(title(self)), "", *paragraphs])

    def __repr__(self) -> str:
        return f"Rules({', '.join(f'{name}={value!r}' for name, value in changed_options(self).items())})"

    def _repr_html_(self) -> str:
        return report.rules_html(self)


#: What each field of `Rules` may be. `all_options` adds the games, which are not yet loaded here.
OPTIONS: dict[str, Option] = {field.name: field.metadata[Option] for field in dataclasses.fields(Rules)}
_DEFAULTS = {name: getattr(Rules, name) for name in OPTIONS}
_SPELLINGS = {letters_of(name): name for name in (*OPTIONS, "preset")}

#: What a `rules=` argument may be: see `as_rules`.
RulesLike = Rules | Mapping[str, Any] | str | os.PathLike[str] | None


def game_of(rules: Rules) -> GameSpec:
    """The game that these are rules of."""
    return games()[rules.game]


def variant_of(rules: Rules, n_players: int) -> Variant:
    return Variant(game_of(rules), rules.n_decks(n_players))


def usual_options(game: GameSpec) -> dict[str, Any]:
    """The default of each option in this game."""
    return _DEFAULTS | dict(game.defaults)


def card_values(rules: Rules) -> dict[Card, int]:
    """The points of all 54 cards. A card's own entry comes before its rank's, and that before the rest."""
    given = {"A": rules.ace_points, "X": rules.joker_points, **(rules.card_points or {})}
    deck = cards_of(NATURALS | JOKERS)
    return {card: given.get(str(card), given.get(str(card)[0], card.points)) for card in deck}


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
    if isinstance(rules, str) or preset_name(rules):
        return Rules.preset(rules)
    raise InputError(
        f"rules must be a Rules(...), a dict of options, a preset's name or a .toml file, not {shown(rules)}."
    )


def changed_options(rules: Rules) -> dict[str, Any]:
    """The game, unless it is Basic Rummy, and the options that differ from its defaults."""
    usual = usual_options(game_of(rules))
    return {name: getattr(rules, name) for name in OPTIONS if getattr(rules, name) != usual[name]}


def title(rules: Rules) -> str:
    """The game and the options that were changed, as in ``Basic Rummy with jokers=2``."""
    changes = [f"{name}={value}" for name, value in changed_options(rules).items() if name != "game"]
    return game_of(rules).title + (f" with {', '.join(changes)}" if changes else "")


def rules_from_options(file_or_preset: str | None, pairs: list[str]) -> Rules:
    """The rules that `--rules FILE_OR_PRESET` and each `--rule NAME=VALUE` give. The pairs come last."""
    is_file = file_or_preset and (os.path.isfile(file_or_preset) or re.search(r"[./\\]", file_or_preset))
    base = Rules.from_file(str(file_or_preset)) if is_file else as_rules(file_or_preset)
    options = []
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--rule takes NAME=VALUE, as in --rule aces=either, not {shown(pair)}.")
        options.append((name, value.strip().strip("\"'")))
    if file_or_preset is not None and any(letters_of(name) == "preset" for name, _ in options):
        raise InputError("--rule preset=... would replace --rules. Give only one of them.")
    return _read_options(options, base)


def _read_options(options: Iterable[tuple[Any, Any]], base: Rules | None = None) -> Rules:
    """`base`, or the preset named under the key `preset`, with the other options applied."""
    values: dict[str, Any] = {}
    for key, written in options:
        if not (name := _SPELLINGS.get(letters_of(str(key)))):
            raise _unknown_option(key)
        if name == "preset":
            value: object = Rules.preset(written)
        else:
            value = checked_option(name, all_options()[name].as_typed(written))
        if values.setdefault(name, value) != value:
            raise InputError(f"{name} is given twice, with different values. Keep one of them.")
    rules: Rules = values.pop("preset", base or Rules()).replace(**values)
    if not any(can_deal(rules, n_players) for n_players in game_of(rules).table_sizes):
        rules.deal_size(MIN_PLAYERS)
    return rules


@functools.cache
def all_options() -> dict[str, Option]:
    """What each field of `Rules` may be."""
    return OPTIONS | {"game": Option({name: game.title for name, game in games().items()})}


def presets() -> dict[str, Mapping[str, Any]]:
    return {name: options for game in games().values() for name, options in game.presets.items()}


def preset_name(name: object) -> str | None:
    """The preset that `name` spells, if any. It may end in its game's name, and have "rummy" beside it."""
    key = re.sub("^rummy|rummy$", "", letters_of(name if isinstance(name, str) else shown(name)))
    named = ((one, game.name) for game in games().values() for one in game.presets)
    return next((one for one, game in named if key in (letters_of(one), letters_of(one + game))), None)


def checked_option(name: str, value: object) -> object:
    """`value` as a plain Python value, if the option `name` allows it."""
    option = all_options()[name]
    if name == "game" and not (isinstance(value, str) and value in games()):
        if (preset := preset_name(value)) in games():
            return preset
        refuse_if_lacking(value)
        if preset:
            raise InputError(
                f"game must be {option.allowed}, not {shown(value)}. That is a preset: use rules={preset!r}."
            )
    return option.checked(name, value)


def refuse_if_lacking(name: object) -> None:
    """Refuses the name of a real rule or game that we lack, for which the nearest spelling would mislead."""
    letters = re.sub("[^a-z0-9]", "", shown(name).lower()) if isinstance(name, str) else ""
    for pattern, what in _LACKING.items():
        if re.search(pattern, letters):
            titles = ", ".join(game.title for game in games().values())
            raise InputError(f"{shown(name)} is not supported: rummy-sim lacks {what}. It plays {titles}.")


def _unknown_option(name: object) -> InputError:
    refuse_if_lacking(name)
    nearest = suggestion(str(name)[:100], OPTIONS)
    if meant := next((option for key, option in all_options().items() if repr(key) in nearest), None):
        return InputError(f"There is no rule {shown(name)}.{nearest} It takes {meant.allowed}.")
    return InputError(f"There is no rule {shown(name)}. The rules are {', '.join(OPTIONS)}.")


def can_deal(rules: Rules, n_players: int) -> bool:
    try:
        rules.deal_size(n_players)
    except InputError:
        return False
    return True
