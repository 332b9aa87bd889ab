"""The table after each move of a game, packed into one HTML page that needs nothing else."""

from __future__ import annotations

import os
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.cards.cards import CardSet, cards_of
from sim.engine import layout as at
from sim.errors import InputError
from sim.folders import as_path, nearest_existing, write_files
from sim.report.forms import face, spoken, template
from sim.rules.rules import Rules, game_of
from sim.strategy.notation import arranged

if TYPE_CHECKING:
    from sim.analysis.positions.determinization import Reader
    from sim.play.game import Game
    from sim.runs.replay import Steps
    from sim.strategy.view import View

# Near the top of every page, so that saving can tell a replay from a file that must not be replaced.
_MARKER = "<!-- rummy-sim replay -->"


def cards_seen(row: Any, is_own: bool) -> str:
    """The cards of a row of `moves`. One drawn from the stock is the only one that others do not see."""
    return row.cards if isinstance(row.cards, str) and (is_own or row.action != "draw_stock") else ""


def action_words(row: Any, rules: Rules, is_own: bool) -> str:
    """What the seat did, in words that follow its name."""
    cards = cards_seen(row, is_own)
    if row.action == "reshuffle" and not cards:
        return "turns the discard pile over as the new stock"
    return game_of(rules).actions[row.action].words.format(cards=cards or "a card", meld=row.meld)


def percentages(reader: Reader, view: View) -> list[str]:
    """For each seat, the chance that it holds each card of the deck in order. One in sight has none."""
    deck, unseen = cards_of(view._words[at.DECK]), view.unseen
    return [
        ",".join(f"{row[card._index]:.0f}" if card in unseen else "" for card in deck) * (seat != view.seat)
        for seat, row in enumerate((100 * reader.chances(view)[:-1]).tolist())
    ]


def page_html(steps: Steps, rows: list[Any], only: int | None, words: dict[str, Any], **data: Any) -> str:
    """The page for these rows of `moves`. It holds no card that the seat `only` did not see.

    `words` go to the template, and `data` to its script.
    """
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
        return [
            cards(text),
            cards(view.known[seat]),
            place(worth),
            view.hand_sizes[seat],
            view.table_points[seat],
        ]

    frames = []
    for row in rows:  # The order of a frame's fields is the one that replay.js reads.
        game, is_own = steps.after[row.Index], only in (None, row.seat)
        view = game.view()
        frames.append(
            [
                int(row.turn),
                int(row.seat),
                view.stock_size,
                *(place(spoken(action_words(row, rules, sees))) for sees in (is_own, False)),
                cards(cards_seen(row, is_own)),
                cards(" ".join(map(str, view.discard_pile))),
                list(map(cards, view.table)),
                [hand(game, view, seat) for seat in range(view.n_players)],
            ]
        )
    data |= {
        "frames": frames,
        "firstMove": rows[0].Index,
        "texts": list(places),
        "faces": faces,
        "only": only,
    }
    data["owners"] = [int(row.seat) for row in rows if row.action == "meld"]
    has_jokers = bool(dealt.jokers(cards_of(dealt._words[at.DECK])))
    return template("replay/replay.html").render(marker=_MARKER, data=data, has_jokers=has_jokers, **words)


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


def framed(page: str, title: str) -> str:
    """The page inside an iframe, which keeps its styles, ids and keys apart from the notebook's."""
    return (
        f'<iframe title="{escape(title)}" srcdoc="{escape(page)}" '
        'style="display:block;width:100%;max-width:1100px;height:640px;border:0;border-radius:8px">'
        f"{escape(title)}: run this cell, or trust the notebook, to step through the game.</iframe>"
    )


def write_page(page: str, path: str | os.PathLike[str]) -> Path:
    """Write the page to a new file, an empty one or an earlier replay."""
    file, text = as_path(path, "file", "game.html"), os.fspath(path)
    try:
        # Resolved, since `new/../notes.txt` does not exist yet but will name a file that does.
        real = Path(os.path.realpath(file))
        if real.exists() and not _is_replaceable(real):
            raise InputError(
                f"{text!r} exists and is not a replay. Choose a new file name, such as 'game.html'."
            )
        nearest = nearest_existing(real.parent)
        if not nearest.is_dir():
            raise InputError(f"{str(nearest)!r} is not a folder. Choose another path.")
    except OSError as error:
        raise InputError(f"Cannot write {text!r}: {error.strerror}. Choose another path.") from None
    write_files({file: page.encode()})
    return file


def _is_replaceable(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        start = stream.read(100)
    return not start or _MARKER.encode() in start
