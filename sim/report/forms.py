"""What the library's objects look like in a notebook, and what is printed on a card.

Every style is inline, so none reaches the host page. Text takes the host's colour and cards bring their
own background, so one form suits light and dark themes.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Mapping
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from sim.rules.rules import game_of
from sim.rules.rules import title as title_of
from sim.strategy.positions import Position
from sim.text import count, markdown_text

if TYPE_CHECKING:
    import jinja2
    import pandas as pd

    from sim.cards.cards import Card, CardSet
    from sim.play.game import Game
    from sim.rules.rules import Rules
    from sim.runs.run import Run
    from sim.strategy.view import View

# U+FE0E asks for the plain glyph where a font would draw an emoji.
_SYMBOLS = {"c": "♣\ufe0e", "d": "♦\ufe0e", "h": "♥\ufe0e", "s": "♠\ufe0e"}

_MAX_ROWS = 60
_CARD_STYLE = (
    "display:inline-block;min-width:30px;margin:2px 3px 2px 0;padding:4px 0;border:1px solid #999;"
    "border-radius:5px;font:700 15px/1.1 sans-serif;text-align:center;vertical-align:middle"
)


class Face(NamedTuple):
    rank: str
    suit: str
    kind: str  # "red" or "black", "joker", or both for a joker that stands for a card


def face(text: str) -> Face:
    """The face of a card written as `7h`, `X1` or `X1=8h`."""
    card, _, stands_for = text.partition("=")
    if stands_for:
        rank, suit, colour = face(stands_for)
        return Face(rank, suit, f"{colour} joker")
    rank, suit = card[0], card[1]
    if rank == "X":
        return Face(card, "", "joker")
    return Face("10" if rank == "T" else rank, _SYMBOLS[suit], "red" if suit in "dh" else "black")


def as_drawn(text: str) -> str:
    """The text with each card in it written as on its face: `Th` becomes 10♥."""
    return re.sub(r"\b[2-9TJQKA][cdhs]\b", lambda card: "".join(face(card[0])[:2]), text)


def spoken(text: str) -> str:
    """`as_drawn`, with words for what stands in: `X2=5h` becomes "joker (as 5♥)"."""
    return as_drawn(re.sub(r"\bX\d\b", "joker", re.sub(r"=(\w\w)\b", r" (as \1)", text)))


def card_html(card: Card | str) -> str:
    """One card, face up."""
    rank, suit, kind = face(str(card))
    ink = "#c4122f" if "red" in kind else "#1b1b1b"
    paper, star = ("#efe3ff", "★") if "joker" in kind else ("#fffdf7", "")
    style = f"{_CARD_STYLE};color:{ink};background-color:{paper}"
    return f'<span title="{card}" style="{style}">{rank}<br>{suit}{star}</span>'


def cards_html(cards: CardSet) -> str:
    """The cards side by side."""
    return f"<div>{_cards(cards, 'no cards')}</div>"


def hand_html(melds: Iterable[str], loose: str) -> str:
    """A hand with a gap after each of its melds."""
    return "".join(map(_group, [*melds, loose]))


def view_html(view: View) -> str:
    """What the seat sees: its hand, the table, the piles and the other seats."""
    game = game_of(view.rules)
    note = f" {game.worth(view, view.hand)}" + f"; took {view.taken} this turn" * bool(view.taken)
    rows = {"Hand": _cards(view.hand, "empty") + _faint(note)}
    rows |= {term.name: escape(term.text) for term in game.terms(view)}
    if game.has_plays or view.table:
        melds = (_group(str(meld), _faint(f"{number} ")) for number, meld in enumerate(view.table))
        rows["Melds"] = "".join(melds) or _faint("none")
    top = " ← on offer: take it or pass" if view.opening else " ← top" if view.discard_pile else ""
    rows["Discard pile"] = _cards(view.discard_pile, "empty") + _faint(top)
    rows["Stock"] = count(view.stock_size, "card")
    for seat, (size, known) in enumerate(zip(view.hand_sizes, view.known, strict=True)):
        if seat != view.seat:
            rows[f"Seat {seat}"] = count(size, "card") + (f", including {_cards(known)}" if known else "")
    if view.target or view.games_left is not None or any(view.scores):
        target = f" to {view.target}" if view.target else ""
        rows["Scores"] = ", ".join(map(str, view.scores)) + _faint(target)
    if isinstance(view, Position):
        rows["Assumed"] = _faint(" ".join(view.assumed))
    return _panel(f"Seat {view.seat} of {view.n_players}, turn {view.turn} ({view.phase})", _rows(rows))


def game_html(game: Game) -> str:
    """The table as the seat to move sees it, and its choices."""
    return f"<div>{view_html(game.view())}{result_html('', [game._standing()])}</div>"


def rules_html(rules: Rules) -> str:
    """The rules in plain words, under a title that lists the changed options."""
    rows = {topic: escape(text) for topic, text in game_of(rules).sections(rules).items()}
    return _panel(title_of(rules), _rows(rows))


def run_html(run: Run) -> str:
    """What was played, and each strategy's results."""
    import pandas as pd

    from sim.runs.run import heading, summary_columns

    title, *notes = heading(run)
    if not run.n_games:
        return result_html(title, notes)
    table = pd.DataFrame({name: cells for name, *cells in summary_columns(run.summary())})
    return result_html(title, [*notes, "95% intervals are in brackets."], {"": table})


def result_html(title: str, sentences: Iterable[str], frames: Mapping[str, pd.DataFrame] = {}) -> str:
    """A title, a paragraph for each sentence, then tables by their captions. All of it is escaped here."""
    style = "margin:3px 0;max-width:60em;white-space:pre-wrap"
    paragraphs = (f'<div style="{style}">{escape(text)}</div>' for text in sentences if text)
    return _panel(title, *paragraphs, *map(_frame, frames, frames.values()))


@functools.cache
def template(path: str) -> jinja2.Template:
    """The template of a whole page, by its path in this package."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sim.report", "."),
        autoescape=".html" in path,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "sort_keys": True}
    environment.filters |= {"md": markdown_text, "spoken": spoken}
    return environment.get_template(path)


def _panel(title: str, *parts: str) -> str:
    # The classes keep MathJax from reading a label such as `$x$` as a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="line-height:1.45;overflow-wrap:break-word">'
        f'<div style="font-weight:600;font-size:1.1em;margin-bottom:4px">{escape(title)}</div>'
        f"{''.join(parts)}</div>"
    )


def _frame(caption: str, frame: pd.DataFrame) -> str:
    numbered = frame.index.names == [None] and frame.index.dtype.kind == "i"
    table = frame.to_html(index=not numbered, border=0, na_rep="–", float_format=_number, max_rows=_MAX_ROWS)
    heading = f'<div style="font-weight:600;margin-top:8px">{escape(caption)}</div>' if caption else ""
    return f'{heading}<div style="overflow-x:auto;margin-top:4px">{table}</div>'


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3f}"


def _rows(rows: Mapping[str, str]) -> str:
    """Names on the left, and on the right their HTML."""
    return "".join(
        '<div style="display:flex;align-items:center;margin:3px 0;max-width:60em">'
        f'<div style="flex:none;width:8em;opacity:0.7">{name}</div><div>{content}</div></div>'
        for name, content in rows.items()
    )


def _faint(text: str) -> str:
    return f'<span style="opacity:0.7">{escape(text)}</span>'


def _cards(cards: Iterable[Card | str], if_none: str = "") -> str:
    return "".join(map(card_html, cards)) or _faint(if_none)


def _group(cards: str, heading: str = "") -> str:
    return f'<span style="display:inline-block;margin-right:14px">{heading}{_cards(cards.split())}</span>'
