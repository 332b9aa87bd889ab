"""Reads options from a TOML file, and their values from text, as people really write them."""

from __future__ import annotations

import contextlib
import json
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sim.cards.cards import words_of
from sim.errors import InputError, shown
from sim.rules.options import Option, plain_word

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


def options_in_file(path: str | os.PathLike[str]) -> Iterable[tuple[str, Any]]:
    """Each name and value in a TOML file, as it is written there."""
    return _options_in(_parse(_decode(_read_bytes(path))))


def value_as_typed(name: str, option: Option, value: object) -> object:
    """What a person means by this value of the option, such as True by "yes"."""
    if name == "card_points":
        value = _card_points(value)
    if option.is_switch and isinstance(value, str | int) and value in (0, 1):
        return bool(value)
    word = value.strip().lower() if isinstance(value, str) else None
    if option.is_switch and word in _YES | _NO:
        return word in _YES
    if option.unset and word in _UNSET:
        return None
    return _number(value) if option.numbers else value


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
