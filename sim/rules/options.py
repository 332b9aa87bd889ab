"""`Option`, which says what a field of `Rules` may be, and options in files and text as people write them."""

from __future__ import annotations

import contextlib
import functools
import itertools
import json
import os
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any

from sim.cards.cards import JOKERS, NATURALS, RANKS, Card, cards_of, words_of
from sim.errors import InputError, shown, suggestion, whole_number, whole_numbers

#: The engine's word for the one choice of an option that is otherwise a number.
NOT_A_NUMBER = -1
MOST_POINTS = 100
MAX_FILE_BYTES = 1_000_000
#: By `Card.rank`.
_RANK_NAMES = "X" + RANKS
_POINT_KEYS = (*RANKS, "X", *map(str, sorted(cards_of(NATURALS | JOKERS))))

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

    #: Its words and some other values as a player would say them, and under None a pattern for the rest.
    phrases: Mapping[Any, str]
    numbers: tuple[int, int | None] | None = None
    #: What None stands for, if it is allowed.
    unset: str = ""

    @functools.cached_property
    def choices(self) -> tuple[str, ...]:
        return tuple(value for value in self.phrases if isinstance(value, str))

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
        return self.phrases[value if value in list(self.phrases) else None].format(value)


class PointsOption(Option):
    @property
    def allowed(self) -> str:
        return "points by rank or card, such as {'Qs': 40, '2-9': 5}"

    def checked(self, name: str, value: object) -> object:
        return (CardPoints(value) or None) if isinstance(value, Mapping) else super().checked(name, value)

    def as_typed(self, value: object) -> object:
        """A table, or text such as ``Qs=40 2-9=5``, as a dict of numbers."""
        if isinstance(value, str) and value.strip().lower() not in _UNSET:
            pairs = [word.partition("=") for word in words_of(re.sub("[{}'\"]", "", value).replace(":", "="))]
            if not all(equals for _, equals, _ in pairs):
                raise InputError(f"card_points as text is written as in 'Qs=40 2-9=5', not {shown(value)}.")
            value = {key: points for key, _, points in pairs}
            if len(value) < len(pairs):
                raise InputError("card_points gives a rank or card twice. Keep one.")
        if isinstance(value, Mapping):
            return {key: _number(points) for key, points in value.items()}
        return super().as_typed(value)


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
        if value is False or (isinstance(value, str) and value.strip().lower() in {"none", "null", *_NO}):
            return None
        return (
            list(map(_number, words_of(re.sub("[][()/]", " ", value)))) if isinstance(value, str) else value
        )

    def word(self, value: Any) -> int:
        return NOT_A_NUMBER if value is None else int(value[0] << 16 | value[1])

    def phrase(self, value: Any) -> str:
        return self.unset if value is None else self.phrases[None].format(*value)


class CardPoints(Mapping[str, int]):
    """The value of the option `card_points`: points by rank or by card, which cannot be changed.

    >>> print(CardPoints({"q♠": 40, "2-4": 5}))
    2-4=5 Qs=40
    """

    def __init__(self, given: Mapping[Any, object]) -> None:
        points: dict[str, int] = {}
        for written, value in given.items():
            for key in _keys(written):
                number = whole_number(f"In card_points, {key}", value, 0, MOST_POINTS)
                if points.setdefault(key, number) != number:
                    raise InputError(f"card_points gives {key} twice, with different points. Keep one.")
        self._points = {key: points[key] for key in _POINT_KEYS if key in points}

    def __getitem__(self, key: str) -> int:
        return self._points[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._points)

    def __len__(self) -> int:
        return len(self._points)

    def __hash__(self) -> int:
        return hash(tuple(self._points.items()))

    def __repr__(self) -> str:
        return repr(self._points)

    def __str__(self) -> str:
        """Each row of equal ranks is one key, such as ``2-9``."""
        found = {}
        for points, row in itertools.groupby(RANKS, self.get):
            if points is not None:
                first, *others = row
                found[f"{first}-{others[-1]}" if others else first] = points
        found |= {key: points for key, points in self.items() if key not in set(RANKS)}
        return " ".join(f"{cards}={points}" for cards, points in found.items())


def _keys(written: object) -> list[str]:
    """The card, rank or ranks that a key of `card_points` names, as we spell them."""
    text = "".join(str(written).upper().split())
    ends = [rank_named(end) for end in re.split(r"-|\.\.|TO", text)]
    if len(ends) <= 2 and min(ends) >= 0 and ends[0] <= ends[-1]:
        return list(_RANK_NAMES[ends[0] : ends[-1] + 1])
    try:
        return [str(Card(text))]
    except InputError:
        raise InputError(
            f"card_points has {shown(written)}, which is no rank ('A', '7', 'K', or 'X' for jokers), "
            "range of ranks ('2-9') or card ('Qs'). In a file, put other rules above [card_points]."
        ) from None


def rank_named(text: str) -> int:
    """The rank with this letter or number, or -1."""
    if re.fullmatch("[1-9]|1[0-3]", text):
        return int(text)
    return _RANK_NAMES.find(text) if len(text) == 1 else -1


def letters_of(name: str) -> str:
    """A name without the differences of case, spaces, `-` and `_` that people make in typing it."""
    return re.sub(r"[\s_\-\ufeff]", "", name).casefold()


def plain_word(text: str) -> str:
    """A name as we spell it: lower case, with `_` for each run of spaces, dashes or underscores."""
    return "_".join(text.lower().replace("-", " ").replace("_", " ").split())


def _number(value: object) -> object:
    """Text that spells a whole number as that number, and any other value as it is."""
    if isinstance(value, str) and _INTEGER.fullmatch(value.strip()):
        return int(re.sub("[,_ ]", "", value))
    return value


def options_in_file(path: str | os.PathLike[str]) -> Iterator[tuple[str, Any]]:
    """Each name and value at the top of a TOML file and under a `[rules]` heading, as it is written there."""
    try:
        with open(os.path.expanduser(path), "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = "this is a folder" if os.path.isdir(path) else getattr(error, "strerror", error)
        raise InputError(f"it cannot be read ({reason}). Give the path of a .toml file.") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError("it is over 1 MB, and a rules file is a few lines. Check the path.")
    for key, value in _parse(_decode(data)).items():
        if not isinstance(value, dict) or letters_of(key) == "cardpoints":
            yield key, value
        elif letters_of(key) == "rules":
            yield from value.items()
        else:
            raise InputError(f"there is no section {shown(key)}. Put the options first or under [rules].")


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
