"""`Option`, which says what a field of `Rules` may be, and options in files and text as people write them."""

from __future__ import annotations

import contextlib
import json
import os
import re
import tomllib
from collections.abc import Collection, Iterable, Mapping, Set
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.cards.cards import words_of
from sim.cards.points import MOST_POINTS, CardPoints
from sim.errors import InputError, shown, suggestion, whole_number, whole_numbers
from sim.text import count

if TYPE_CHECKING:
    from sim.rules.rules import Rules

#: The engine's word for the one choice of an option that is otherwise a number.
NOT_A_NUMBER = -1
#: A turn's number is stored in 16 bits.
MOST_TURNS = 30_000

_ACES = {
    "low": "Aces are low: A-2-3 is a run, but Q-K-A is not.",
    "either": "Aces are low or high: A-2-3 and Q-K-A are runs, but K-A-2 is not.",
    "wrap": "Runs go round the corner: A-2-3, Q-K-A and K-A-2 are all runs.",
}

MAX_FILE_BYTES = 1_000_000

_YES = {"true", "yes", "y", "on", "1"}
_NO = {"false", "no", "n", "off", "0"}
_UNSET = {"none", "null", "standard", "default"}
_INTEGER = re.compile(r"[+-]?(\d{1,20}|[1-9]\d{0,2}([,_ ]\d{3}){1,5})")

# What word processors and chat programs make of quotes, spaces and dashes. A file in a Windows code page has
# them as single bytes, which decoding keeps as the surrogates \udc80 to \udcff.
_TYPOGRAPHY = str.maketrans(
    "“”„‘’\u00a0\u202f–−" "\udc93\udc94\udc84\udc91\udc92\udca0\udc96",
    '"""\'\'  --' '"""\'\' -',
    "\ufeff\u200b\x1a",
)  # fmt: skip
# A line such as `Multiple Melds = Yes`, which needs quotes to be TOML.
_LOOSE_LINE = re.compile(
    r"""\s*+(\w[\w -]*+)\s*+[=:]\s*+(?:([\w+-][\w ,.+-]*+)|("[^"]*+"|'[^']*+'))\s*+(#.*)?"""
)


@dataclass(frozen=True)
class Option:
    """A whole number, a choice among words, or with neither a switch."""

    #: Some of its values as a player would say them, and under None a pattern for the others.
    phrases: Mapping[Any, str]
    numbers: tuple[int, int | None] | None = None
    choices: tuple[str, ...] = ()
    #: What None stands for, if it is allowed.
    unset: str = ""

    @property
    def is_switch(self) -> bool:
        return not (self.numbers or self.choices or self.unset)

    @property
    def allowed(self) -> str:
        """Its values, in words."""
        if self.numbers:
            besides = "".join(f", or {choice!r}" for choice in self.choices)
            return whole_numbers(*self.numbers) + besides + f" (None for {self.unset})" * bool(self.unset)
        *others, last = map(repr, self.choices or (True, False))
        return f"{', '.join(others)} or {last}"

    def checked(self, name: str, value: object) -> object:
        """`value` as a plain Python value, if it is allowed."""
        if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
            value = value.item()  # type: ignore[attr-defined]
        if (value is None and self.unset) or (isinstance(value, bool) and self.is_switch):
            return value
        if isinstance(value, str) and self.choices:
            if plain_word(value) in self.choices:
                return plain_word(value)
        elif self.numbers:
            return whole_number(name, value, *self.numbers)
        nearest = suggestion(value, self.choices) if isinstance(value, str) else ""
        raise InputError(f"{name} must be {self.allowed}, not {shown(value)}.{nearest}")

    def word(self, value: Any) -> int:
        """A value as the engine holds it."""
        if isinstance(value, str):
            return NOT_A_NUMBER if self.numbers else self.choices.index(value)
        return int(value or 0)

    def as_typed(self, value: object) -> object:
        """What a person means by this value, such as True by "yes"."""
        if self.is_switch and isinstance(value, str | int) and value in (0, 1):
            return bool(value)
        word = value.strip().lower() if isinstance(value, str) else None
        if self.is_switch and word in _YES | _NO:
            return word in _YES
        if self.unset and word in _UNSET:
            return None
        return _number(value) if self.numbers else value

    def phrase(self, value: object) -> str:
        said = (text for key, text in self.phrases.items() if key is not None and key == value)
        return next(said, "") or self.phrases[None].format(value)


class _PointsOption(Option):
    @property
    def allowed(self) -> str:
        return "points by rank or card, such as {'Qs': 40, '2-9': 5}"

    def checked(self, name: str, value: object) -> object:
        return (CardPoints(value) or None) if isinstance(value, Mapping) else super().checked(name, value)

    def as_typed(self, value: object) -> object:
        return _card_points(value)


class PairOption(Option):
    """Two whole numbers, or None."""

    @property
    def allowed(self) -> str:
        return f"two numbers, each {super().allowed}"

    def checked(self, name: str, value: object) -> object:
        if value is None:
            return None
        if isinstance(value, str | Mapping | Set) or not isinstance(value, Collection) or len(value) != 2:
            raise InputError(f"{name} must be {self.allowed}, not {shown(value)}.")
        return tuple(whole_number(f"Each of {name}", each, *self.numbers or (0,)) for each in value)

    def as_typed(self, value: object) -> object:
        if isinstance(value, str) and value.strip().lower() in _UNSET - {"standard", "default"} | _NO:
            return None
        if isinstance(value, str):
            return list(map(_number, words_of(re.sub("[][()/]", " ", value))))
        return None if value is False else value

    def word(self, value: Any) -> int:
        return NOT_A_NUMBER if value is None else int(value[0] << 16 | value[1])

    def phrase(self, value: Any) -> str:
        return self.unset if value is None else self.phrases[None].format(*value)


SHARED = {
    # The player count sets the upper bound: see `Rules.deal_size`.
    "hand_size": Option({None: "hands of {} cards"}, (1, None), unset="the standard deal"),
    "max_turns": Option({None: "at most {} turns"}, (1, MOST_TURNS)),
    "multiple_melds": Option({True: "several melds a turn", False: "one meld a turn"}),
    "lay_off_needs_meld": Option({True: "meld before laying off", False: "lay off at any time"}),
    "discard_to_go_out": Option({True: "go out by a discard", False: "go out without a discard"}),
    "allow_rediscard": Option({True: "may throw back a card", False: "no throwing back a card"}),
    "stock_out": Option(
        {"shuffle": "pile is reshuffled", "turn_over": "pile is not reshuffled", "block": "no second stock"},
        choices=("shuffle", "turn_over", "block"),
    ),
    "aces": Option(
        {"low": "aces low", "either": "aces high or low", "wrap": "runs round the corner"},
        choices=("low", "either", "wrap"),
    ),
    "ace_points": Option({None: "aces count {}"}, (1, MOST_POINTS)),
    "decks": Option(
        {1: "one deck", 2: "two decks", None: "decks by the table's size"}, (1, 2), unset="the usual number"
    ),
    # Each deck has two: see `Rules.deal_size`.
    "jokers": Option({0: "no jokers", 1: "one joker", 2: "two jokers", None: "{} jokers"}, (0, 4)),
    "joker_points": Option({None: "jokers count {}"}, (0, MOST_POINTS)),
    "card_points": _PointsOption({None: "cards count {}"}, unset="the usual points"),
}


def shared_options(*names: str) -> dict[str, Option]:
    return {name: SHARED[name] for name in names}


def plain_word(text: str) -> str:
    """A name as we spell it: lower case, with `_` for each run of spaces, dashes or underscores."""
    return "_".join(text.lower().replace("-", " ").replace("_", " ").split())


def describe_cards(rules: Rules) -> str:
    cards = {1: "52 cards", 2: "Two decks of 52 cards", None: "One or two decks of 52 cards"}[rules.decks]
    deck = f"{cards} and {count(rules.jokers, 'joker')}" if rules.jokers else f"{cards}, no jokers"
    joker = f", a joker {rules.joker_points}" if rules.jokers else ""
    ace = count(rules.ace_points, "point")
    text = f"{deck}. An ace counts {ace}{joker}, a face card 10, any other card its number."
    if not rules.card_points:
        return text
    exceptions = ", ".join(
        f"{key}: {points}" for key, points in CardPoints(rules.card_points).grouped().items()
    )
    return f"{text} The exceptions are {exceptions}."


def describe_melds(rules: Rules) -> str:
    return (
        "A meld is a set (three or four cards of one rank) or a run (three or more cards in sequence in one "
        f"suit). {_ACES[rules.aces]}" + " No meld holds a natural card twice." * (rules.decks != 1)
    )


def options_in_file(path: str | os.PathLike[str]) -> Iterable[tuple[str, Any]]:
    """Each name and value in a TOML file, as it is written there."""
    return _options_in(_parse(_decode(_read_bytes(path))))


def _number(value: object) -> object:
    """Text that spells a whole number as that number, and any other value as it is."""
    if isinstance(value, str) and _INTEGER.fullmatch(value.strip()):
        return int(re.sub("[,_ ]", "", value))
    return value


def _card_points(value: object) -> object:
    """A table, or text such as ``Qs=40 2-9=5``, as a dict of numbers."""
    if isinstance(value, str):
        if value.strip().lower() in _UNSET:
            return None
        pairs = [word.partition("=") for word in words_of(re.sub("[{}'\"]", "", value).replace(":", "="))]
        if not all(equals for _, equals, _ in pairs):
            raise InputError(f"card_points as text is written as in 'Qs=40 2-9=5', not {shown(value)}.")
        value = {key: points for key, _, points in pairs}
        if len(value) < len(pairs):
            raise InputError("card_points gives a rank or card twice. Keep one.")
    return {key: _number(points) for key, points in value.items()} if isinstance(value, Mapping) else value


def _read_bytes(path: str | os.PathLike[str]) -> bytes:
    if os.path.isdir(path):
        raise InputError("this is a folder. Give the path of a .toml file.")
    try:
        with Path(os.path.expanduser(path)).open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise InputError("there is no such file. Check the path.") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"it cannot be read ({reason}). Check the path and its permissions.") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError("it is over 1 MB, and a rules file is a few lines. Check the path.")
    return data


def _decode(data: bytes) -> str:
    with contextlib.suppress(UnicodeDecodeError):
        text = data.decode(json.detect_encoding(data), errors="surrogateescape")
        if "\0" not in text:
            return text.translate(_TYPOGRAPHY)
    raise InputError("it is not text. Save it as plain text in UTF-8.")


def _parse(text: str) -> dict[str, Any]:
    lines = re.split(r"\r+\n|\r|\n", text)
    try:
        # Decimals stay text and are refused as typed: 1.000 may mean one or a thousand.
        return tomllib.loads("\n".join(map(_as_toml, lines)) + "\n", parse_float=str)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        where = f"line {place[1]}, {shown(lines[int(place[1]) - 1].strip())}," if place else "it"
        if "overwrite" in str(error) or "twice" in str(error):
            raise InputError(f"{where} repeats a name. Keep one of the two.") from None
        raise InputError(f'{where} is not TOML. Write one option a line, as in aces = "either".') from None


def _as_toml(line: str) -> str:
    if heading := re.fullmatch(r"\s*+\[([\w -]++)\]\s*+", line):
        return f'["{heading[1].strip()}"]'
    loose = _LOOSE_LINE.fullmatch(line)
    if not loose:
        return line
    key, bare, quoted, _ = loose.groups()
    return f'"{key.strip()}" = ' + (quoted or f'"{bare.strip()}"')


def _options_in(document: Mapping[str, Any]) -> Iterable[tuple[str, Any]]:
    """The options at the top of a file and under a `[rules]` heading."""
    for key, value in document.items():
        if not isinstance(value, dict) or plain_word(key).replace("_", "") == "cardpoints":
            yield key, value
        elif plain_word(key) == "rules":
            yield from value.items()
        else:
            raise InputError(f"there is no section {shown(key)}. Put the options first or under [rules].")
