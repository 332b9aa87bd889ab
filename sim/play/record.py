"""A game as text, as docs/real-games.md has it. People type it: it is read loosely and written strictly."""

from __future__ import annotations

import dataclasses
import itertools
import json
import os
import re
import unicodedata

from sim.cards.cards import CardSet
from sim.errors import InputError, shown, suggestion, whole_number
from sim.folders import as_path
from sim.rules.rules import Rules, changed_options, game_of, rules_from_options
from sim.strategy.moves import Move, read_turn
from sim.strategy.setup import HIGHEST_SCORE, check_under_way, deck_of
from sim.text import count, read_numbers, split_commas

MOST_BYTES = 1 << 20
_HEADINGS = ("rules", "players", "scores", "target", "games left", "seed", "upcard", "cut", "result")
_QUOTED = r'"(?:\\.|[^"\\])*+"'
_LINE = re.compile(rf"\s*+(?P<key>(?:{_QUOTED}|[^:#])*+):(?P<value>(?:{_QUOTED}|[^#])*+)(?:#.*)?", re.DOTALL)
_LONGEST_LINE = 10_000


@dataclasses.dataclass(frozen=True)
class Sheet:
    """What a record says. `hands` has those that are known, by seat, and `moves` begins with the upcard."""

    rules: Rules
    names: list[str]
    hands: dict[int, CardSet]
    moves: list[Move]
    scores: list[int]
    target: int | None = None
    games_left: int | None = None
    #: That of the `Game`, in a record that is kept to go on from.
    seed: int | None = None
    #: The score of each seat that scores, for when the hands do not show it, and the line that says so.
    result: tuple[dict[int, int], int] | None = None

    def __str__(self) -> str:
        names, options = list(map(_written, self.names)), self.rules.to_dict()
        changes = [
            f"{name}={json.dumps(options[name])}" for name in changed_options(self.rules) if name != "game"
        ]
        n_shown = game_of(self.rules).n_shown
        headings = {
            "rules": ", ".join([self.rules.game, *changes]),
            "players": ", ".join(names),
            "scores": ", ".join(map(str, self.scores)) if self.target or any(self.scores) else None,
            "target": self.target,
            "games left": self.games_left,
            "seed": self.seed,
            **{f"hand {names[seat]}": hand for seat, hand in self.hands.items()},
            **{move.action: move.cards for move in self.moves[:n_shown]},
        }
        lines = [f"{key}: {value}" for key, value in headings.items() if value is not None]
        for seat, moves in itertools.groupby(self.moves[n_shown:], lambda move: move.seat):
            lines.append(f"{names[seat or 0]}: {', '.join(move.text for move in moves)}")
        if self.result:
            lines.append(
                "result: " + ", ".join(f"{names[seat]} scores {n}" for seat, n in self.result[0].items())
            )
        return "\n".join(lines) + "\n"


def _written(name: str) -> str:
    """In quotes, if it would otherwise be misread."""
    has_marks = re.search(r"""[:#,;"：，、]|^\s|\s$|\s\s|^hand\s""", name, re.IGNORECASE)
    if has_marks or not name.isprintable() or _folded(name) in _HEADINGS:
        return json.dumps(name, ensure_ascii=not name.isprintable())
    return name


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def text_of(source: str | os.PathLike[str]) -> str:
    """The record itself, or that in a file. A record has several lines, so a single one names a file."""
    if isinstance(source, str) and (len(source) > MOST_BYTES or re.search(r"[\r\n]", source)):
        content = source[: MOST_BYTES + 1].encode(errors="replace")
    else:
        path = as_path(source, "record", "game.txt")
        try:
            with open(path, "rb") as file:
                content = file.read(MOST_BYTES + 1)
        except OSError as error:
            raise InputError(f"Cannot read the record {shown(str(path))}: {error.strerror}.") from None
    if len(content) > MOST_BYTES:
        raise InputError("The record is over 1 MB, which no one game is. Give each game a file of its own.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line}: this is not UTF-8 text. Save the record as UTF-8.") from None


def read_sheet(text: str) -> Sheet:
    """Every line is checked for its form. Whether the moves can be is left to the engine."""
    reader = _Reader(text)
    try:
        return reader.sheet()
    except InputError as error:
        raise InputError(f"line {reader.number}: " * bool(reader.number) + str(error)) from None


class _Reader:
    def __init__(self, text: str) -> None:
        #: Each line's number, the words before its colon, and those after.
        self._lines: list[tuple[int, str, str]] = []
        self._names: list[str] = []
        self.number = 0
        for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
            if not (line := line.strip().lstrip("\ufeff")) or line.startswith("#"):
                continue
            parts = _LINE.fullmatch(line if ":" in line else line.replace("：", ":", 1))
            if not parts or len(line) > _LONGEST_LINE:
                raise InputError(
                    f"line {number}: cannot read {shown(line)}. A line is a name or a heading, a colon and "
                    "the rest, as in 'Me: stock 4d, discard Qs'."
                )
            self._lines.append((number, parts["key"].strip(), parts["value"].strip()))

    def _heading(self, name: str) -> str | None:
        """Its value. Errors are then blamed on its line."""
        found = [(number, value) for number, key, value in self._lines if _folded(key) == name]
        self.number = found[-1][0] if found else 0
        if len(found) > 1:
            raise InputError(f"'{name}' was given on line {found[0][0]} already. A record holds one game.")
        return found[0][1] if found else None

    def _numbers(self, name: str, how_many: int, low: int = 0) -> list[int] | None:
        if not (value := self._heading(name)):
            return None
        if len(numbers := read_numbers(value, signed=low < 0)) != how_many:
            raise InputError(f"'{name}' needs {count(how_many, 'whole number')}, not {shown(value)}.")
        return [whole_number(name, one, low, None if name == "seed" else HIGHEST_SCORE) for one in numbers]

    def _seat(self, written: str) -> int:
        name, folded = _name(written), list(map(_folded, self._names))
        if name in self._names:
            return self._names.index(name)
        if folded.count(_folded(name)) != 1:
            hint = suggestion(name, [*self._names, *_HEADINGS])
            raise InputError(
                f"{shown(name)} is neither a heading nor one of the players, {self._names}.{hint}"
            )
        return folded.index(_folded(name))

    def sheet(self) -> Sheet:
        words = split_commas(self._heading("rules") or "")  # A bare word is a preset, and never a file.
        rules = rules_from_options(None, [word if "=" in word else f"preset={word}" for word in words])
        game = game_of(rules)
        if (players := self._heading("players")) is None:
            raise InputError(
                "The record needs a line such as 'players: Me, Dad', with the first to play first."
            )
        names = self._names = [_name(one) for one in re.findall(rf"\s*+((?:{_QUOTED}|[^,;，、])++)", players)]
        if len(set(names)) < len(names) or not all(names):
            raise InputError(f"Each player needs a name of their own, not {names}.")
        size = rules.deal_size(len(names))
        target, games_left, seed = (
            next(iter(self._numbers(name, 1, name == "target") or ()), None)
            for name in ("target", "games left", "seed")
        )
        scores = self._numbers("scores", len(names), -HIGHEST_SCORE * game.all_score) or [0] * len(names)
        check_under_way(scores, target)
        hands: dict[int, CardSet] = {}
        moves, free = [], deck_of(rules, len(names))
        for number, key, value in self._lines:
            self.number = number
            if named := re.fullmatch(r"hand\s+(.+)", key, re.IGNORECASE):
                seat, hand = self._seat(named[1]), CardSet(value)
                if seat in hands:
                    raise InputError("That player's hand was given already.")
                if len(hand) != size:
                    held = count(len(hand), "card")
                    raise InputError(f"The hand has {held}, but the deal is {size}. Leave it out if unknown.")
                if not hand <= free:
                    raise InputError(f"{hand - free} is in another hand, or not in the deck.")
                hands[seat], free = hand, free - hand
            elif _folded(key) not in _HEADINGS:
                moves += self._moves(value, rules, self._seat(key))
        first: list[Move] = []
        for name, what in {"upcard": "first card of the pile", "cut": "card that was cut"}.items():
            card, is_needed = self._heading(name), name in game.actions
            if (card is None) == is_needed:
                lack = f"The record needs the {what}, on a line such as '{name}: 6d'."
                raise InputError(
                    lack if is_needed else f"{game.title} has no {name}. Check the 'rules' line."
                )
            if is_needed:
                first += self._moves(f"{name} {card}", rules, None)
                if not first[-1].cards.cards <= free:
                    raise InputError(f"The {name}, {first[-1].cards}, is in a hand, or not in the deck.")
                free -= first[-1].cards.cards
        result = self._result(len(names) if game.all_score else 1)
        return Sheet(rules, names, hands, first + moves, scores, target, games_left, seed, result)

    def _moves(self, text: str, rules: Rules, seat: int | None) -> list[Move]:
        return [move._replace(seat=seat, line=self.number) for move in read_turn(text, rules)]

    def _result(self, n_scorers: int) -> tuple[dict[int, int], int] | None:
        if not (value := self._heading("result")):
            return None
        said = re.split(r"(?i)\s+scores?\s+([-−]?\d{1,5})(?:\s*points?)?(?:[,;]\s*|\s+and\s+|\.?$)", value)
        if said[-1] or len(said) // 2 != n_scorers:
            example = "Dad scores 23" + ", Me scores -5" * (n_scorers > 1)
            raise InputError(f"Write the result as in 'result: {example}', not {shown(value)}.")
        pairs = zip(said[:-1:2], said[1::2], strict=True)
        return {self._seat(name): int(score.replace("−", "-")) for name, score in pairs}, self.number


def _name(written: str) -> str:
    if not re.fullmatch(_QUOTED, written := written.strip()):
        return written
    try:
        return str(json.loads(written)).encode(errors="replace").decode()
    except ValueError:
        raise InputError(f"Cannot read the name {written}. In quotes, write a backslash twice.") from None
