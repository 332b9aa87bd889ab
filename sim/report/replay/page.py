"""The table after each move of a game, packed into one HTML page that needs nothing else."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sim.cards.cards import CardSet, cards_of
from sim.engine import layout as at
from sim.errors import InputError
from sim.folders import as_path, nearest_existing, write_files
from sim.report.forms import as_drawn, face, template
from sim.rules.rules import game_of

if TYPE_CHECKING:
    import pandas as pd

    from sim.analysis.positions.reading import Reader
    from sim.runs.replay import Steps
    from sim.strategy.view import View

_TURNS_OVER = "turns the discard pile over as the new stock"

# Near the top of every page, so that saving can tell a replay from a file that must not be replaced.
_MARKER = "<!-- rummy-sim replay -->"


class Hand(NamedTuple):
    cards: CardSet
    known: CardSet  # taken from the discard pile, in full view
    size: int  # more than the cards, if a record does not name them all
    put_down: int  # points, in a game where they score


class State(NamedTuple):
    """A move, and the table just after it."""

    move: int
    turn: int
    seat: int
    action: str  # what the seat did, in words that follow its name
    public_action: str  # the same as the other seats saw it
    moved: str
    stock_size: int
    pile: tuple[str, ...]
    melds: tuple[str, ...]
    hands: tuple[Hand, ...]


def states(moves: pd.DataFrame, steps: Steps) -> Iterator[State]:
    """A state for each row of one game, from the upcard on."""
    actions = game_of(steps.after[0].rules).actions
    row: Any
    for move, (row, game) in enumerate(zip(moves.itertuples(), steps.after, strict=True)):
        if row.action == "deal":
            continue
        view, text = game.view(), row.cards if isinstance(row.cards, str) else ""
        words = _TURNS_OVER if row.action == "reshuffle" and not text else actions[row.action].words
        # A card drawn from the stock is the only one that the other seats do not see.
        public_text = "a card" if row.action == "draw_stock" else text
        yield State(
            move=move,
            turn=int(row.turn),
            seat=int(row.seat),
            action=words.format(cards=text or public_text, meld=row.meld),
            public_action=words.format(cards=public_text, meld=row.meld),
            moved=text,
            stock_size=view.stock_size,
            pile=tuple(map(str, view.discard_pile)),
            melds=tuple(map(str, view.table)),
            hands=tuple(map(Hand, game.hands, view.known, view.hand_sizes, view.table_points)),
        )


def percentages(reader: Reader, view: View) -> list[str]:
    """For each seat, the chance that it holds each card of the deck in order. One in sight has none."""
    deck, unseen = cards_of(view._words[at.DECK]), view.unseen
    return [
        ",".join(f"{row[card._index]:.0f}" if card in unseen else "" for card in deck) * (seat != view.seat)
        for seat, row in enumerate((100 * reader.chances(view)[:-1]).tolist())
    ]


def page_html(
    states: Sequence[State], worth: Callable[[CardSet], str], words: dict[str, Any], **data: Any
) -> str:
    """The page. `worth` says what a hand counts, `words` go to the template and `data` to its script."""
    places: dict[str, int] = {}

    def place(text: object) -> int:
        return places.setdefault(str(text), len(places))

    # The order of a frame's fields is the one that `frameAt` in replay.js reads.
    frames = [
        [
            state.turn,
            state.seat,
            state.stock_size,
            place(as_drawn(state.action)),
            place(as_drawn(state.public_action)),
            place(state.moved),
            place(" ".join(state.pile)),
            [place(meld) for meld in state.melds],
            [
                [place(cards), place(known), place(worth(cards) if len(cards) == size else ""), size, down]
                for cards, known, size, down in state.hands
            ],
        ]
        for state in states
    ]
    cards = {card for state in states for card in state.moved.split()}
    cards.update(str(card) for hand in states[0].hands for card in hand.cards)
    data |= {
        "frames": frames,
        "firstMove": states[0].move,
        "texts": list(places),
        "faces": {card: face(card) for card in cards},
    }
    return template("replay/replay.html").render(marker=_MARKER, data=data, **words)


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
