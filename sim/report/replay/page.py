"""The table after each move of a game, packed into one HTML page that needs nothing else."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from sim.analysis.positions.determinization import Reader
from sim.cards.cards import CardSet, cards_of
from sim.engine import layout as at
from sim.errors import InputError
from sim.folders import as_path, nearest_existing, write_files
from sim.play.game import Game
from sim.report.forms import face, spoken
from sim.report.replay.words import action_words, cards_seen
from sim.rules.rules import game_of
from sim.runs.replay import Steps
from sim.strategy.notation import arranged
from sim.strategy.view import View

# Near the top of every page, so that saving can tell a replay from a file that must not be replaced.
MARKER = "<!-- rummy-sim replay -->"


def percentages(reader: Reader, view: View) -> list[str]:
    """For each seat, the chance that it holds each card of the deck in order. One in sight has none."""
    deck, unseen = cards_of(view._words[at.DECK]), view.unseen
    return [
        ",".join(f"{row[card._index]:.0f}" if card in unseen else "" for card in deck) * (seat != view.seat)
        for seat, row in enumerate((100 * reader.chances(view)[:-1]).tolist())
    ]


def frames_of(steps: Steps, rows: list[Any], only: int | None) -> dict[str, Any]:
    """What the page's script draws for these rows of `moves`. With `only`, just what that seat saw."""
    dealt, rules = steps.after[0].view(), steps.after[0].rules
    places: dict[str, int] = {}
    hands: dict[tuple[object, ...], tuple[str, str]] = {}
    faces: dict[str, tuple[str, ...]] = {}

    def place(text: str) -> int:
        return places.setdefault(text, len(places))

    def cards(text: object) -> int:
        faces.update((card, _face(card, dealt)) for card in str(text).split() if card not in (*faces, "|"))
        return place(str(text))

    def hand(game: Game, view: View, seat: int) -> list[int]:
        held = game.hands[seat] if only in (None, seat) else view.known[seat]
        text, worth = str(held), ""
        if only in (None, seat) and len(held) == view.hand_sizes[seat]:  # A record may not name them all.
            if (key := (held, view.table)) not in hands:
                hands[key] = _grouped(game.view(seat)), game_of(rules).worth(dealt, held)
            text, worth = hands[key]
        size, put_down = view.hand_sizes[seat], view.table_points[seat]
        return [cards(text), cards(view.known[seat]), place(worth), size, put_down]

    def frame(row: Any) -> list[Any]:
        """The order of its fields is the one that replay.js reads."""
        game, is_own = steps.after[row.Index], only in (None, row.seat)
        view = game.view()
        deeds = [place(spoken(action_words(row, rules, sees))) for sees in (is_own, False)]
        moved, pile = cards(cards_seen(row, is_own)), cards(" ".join(map(str, view.discard_pile)))
        melds = list(map(cards, view.table))
        seats = [hand(game, view, seat) for seat in range(view.n_players)]
        return [int(row.turn), int(row.seat), view.stock_size, *deeds, moved, pile, melds, seats]

    data = {"frames": list(map(frame, rows)), "firstMove": rows[0].Index, "texts": [*places], "faces": faces}
    data["owners"] = [int(row.seat) for row in rows if row.action == "meld"]
    return data | {"hasJokers": bool(dealt.jokers(cards_of(dealt._words[at.DECK])))}


def _grouped(view: View) -> str:
    """The hand's melds and then its other cards by rank, with a bar between the groups."""
    melds, loose = arranged(view) if view.hand else ([], CardSet())
    groups = [*(str(meld).split() for meld in melds), map(str, sorted(loose))]
    return " | ".join(" ".join(card[:2] for card in group) for group in groups)


def _face(text: str, view: View) -> tuple[str, ...]:
    """A card's face and its name. A printed joker shows what it stands for, and a wild card shows itself."""
    rank, suit, kind = face(text if text.startswith("X") else text[:2])
    if kind == "joker":
        return "★", "", kind, spoken(text)
    return rank, suit, f"{kind} starred" if view.jokers(text[:2]) else kind, spoken(text)


def write_page(page: str, path: str | os.PathLike[str]) -> Path:
    """Write the page to a new file, an empty one or an earlier replay."""
    file, text = as_path(path, "file", "game.html"), os.fspath(path)
    try:
        # Resolved, since `new/../notes.txt` does not exist yet but will name a file that does.
        real = Path(os.path.realpath(file))
        if real.exists() and not (real.is_file() and _is_replaceable(real)):
            raise InputError(f"{text!r} exists and is not a replay. Choose a new name, such as 'game.html'.")
        nearest = nearest_existing(real.parent)
        if not nearest.is_dir():
            raise InputError(f"{str(nearest)!r} is not a folder. Choose another path.")
    except OSError as error:
        raise InputError(f"Cannot write {text!r}: {error.strerror}. Choose another path.") from None
    write_files({file: page.encode()})
    return file


def _is_replaceable(file: Path) -> bool:
    with file.open("rb") as stream:
        return not (start := stream.read(100)) or MARKER.encode() in start
