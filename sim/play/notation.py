"""The choices that are open in a position, as objects and as text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from sim.cards.cards import Card
from sim.cards.plays import GoRummy, LayOff, Meld, Play, read_meld
from sim.checks import shown
from sim.engine import layout as at
from sim.errors import InputError
from sim.native import K
from sim.strategy.faults import broken_rule
from sim.strategy.replies import encode_discard, encode_play, encode_take_discard
from sim.strategy.view import View

if TYPE_CHECKING:
    import pandas as pd

#: What a method returns: a bool draws or knocks, a card is discarded, and None stops playing.
Choice = bool | Card | Play | None


def encode_choice(view: View, choice: Choice) -> tuple[int, int]:
    """The phase that a choice answers, and its reply to the engine. A card ends the playing."""
    now = view._words[at.PHASE]
    if isinstance(choice, (bool, np.bool_)):
        phase, reply = at.KNOCK if now == at.KNOCK else at.DRAW, encode_take_discard(view, choice)
    elif isinstance(choice, Card):
        phase, reply = at.DISCARD, encode_discard(view, choice)
    elif choice is None or isinstance(choice, (Meld, LayOff, GoRummy)):
        phase, reply = at.PLAY, encode_play(view, choice)
    else:
        raise InputError(f"{shown(choice)} is not a choice. Give True or False, a card, a play or None.")
    after_draw = (phase == at.PLAY or phase == at.DISCARD) and (now == at.PLAY or now == at.DISCARD)
    if phase != now and not after_draw and not view._words[at.ANY_PHASE]:
        raise InputError(f"That kind of choice is not open in this phase, which is {view.phase}.")
    return phase, reply


def check_choice(view: View, choice: Choice) -> None:
    """Raises InputError if the choice is illegal. The engine judges it, in a copy of the View."""
    trial = view.copy()
    trial._block.words[at.PHASE], reply = encode_choice(trial, choice)
    # Any draw from the stock is legal, and the copy has no stock to draw from.
    if (reply or trial.phase != "draw") and (fault := K.step(trial._at, reply)):
        raise InputError(illegal(fault, choice, view))


def illegal(fault: int, choice: object, view: View) -> str:
    return f"{choice!r} is an illegal choice. {broken_rule(fault, choice, view)}"


def decision_of(view: View) -> str:
    """The phase, or if a position left it unsaid, the one that its cards point to."""
    words = view._words
    if not words[at.ANY_PHASE]:
        return view.phase
    dealt = view.n_players * words[at.HAND_SIZE]
    if words[at.PILE_SIZE] and sum(view.hand_sizes) + words[at.TABLE_CARDS].bit_count() == dealt:
        return "draw"
    return "play" if view.plays else "discard"


def legal_choices(view: View) -> list[Choice]:
    """All that the seat may do now. After the draw, that is each play and then each discard."""
    match decision_of(view):
        case "draw":
            return [False] if view.top_discard is None else [True, False]
        case "knock":
            return [True, False]
        case "play":
            return [*view.plays, *view.discardable]
        case "discard":
            return [*view.discardable]
    raise InputError(f"There is nothing to choose in the {view.phase} phase.")


def choice_text(view: View, choice: Choice) -> str:
    """Such as "take 7h", "meld 7h 8h 9h" or "knock". A discard is its card."""
    if isinstance(choice, Card):
        return str(choice)
    if isinstance(choice, Meld):
        return f"meld {choice}"
    if isinstance(choice, LayOff):
        card = choice.card if choice.stands_for is choice.card else f"{choice.card}={choice.stands_for}"
        return f"lay off {card} on {view.table[choice.meld] if isinstance(choice.meld, int) else choice.meld}"
    if isinstance(choice, GoRummy):
        return "go rummy"
    if choice is None:
        return "stop playing"
    if view.phase == "knock":
        return "knock" if choice else "play on"
    return f"take {view.top_discard}" if choice else "pass" if view.opening else "draw from the stock"


def read_choice(view: View, choice: Choice | str) -> Choice:
    """The choice that some text names: a card, a meld's cards, or the words of `choice_text`."""
    if not isinstance(choice, str):
        return choice
    texts = {choice_text(view, legal): legal for legal in legal_choices(view)}
    if decision_of(view) == "play":
        texts[choice_text(view, None)] = None
    words = choice.lower().split()
    found = [legal for text, legal in texts.items() if words and text.lower().split()[: len(words)] == words]
    if len(found) == 1:
        return found[0]
    try:
        meld = read_meld(choice)
    except InputError:
        meld = Meld(())
    if not meld:
        raise InputError(f"{shown(choice)} does not name one of the choices here: {', '.join(texts)}.")
    return meld if len(meld) > 1 else next(iter(meld))


def choices_made(moves: pd.DataFrame, views: Sequence[View]) -> Iterator[tuple[int, View, Choice]]:
    """Each decision of one game: its row of `moves`, what the seat knew, and what it chose.

    `views` are those of `views_of`. A discard and the knock, made or declined, share a row.
    """
    rows = zip(moves["action"].tolist(), moves["cards"].tolist(), moves["meld"].tolist(), views, strict=True)
    last_turn, emptied = moves["turn"].iloc[-1], moves["held"].iloc[-1] == 0
    passes = 0
    for move, (action, cards, meld, view) in enumerate(rows):
        if action in ("pass", "draw_stock", "draw_discard"):
            if passes < view.n_players:  # When all have passed, the first draw is nobody's choice.
                yield move, view, action == "draw_discard"
            passes = passes + 1 if action == "pass" else 0
        elif action in ("meld", "lay_off"):
            if view.can_go_rummy and emptied and view.turn == last_turn:
                yield move, view, GoRummy()
                return
            yield move, view, Meld(cards) if action == "meld" else LayOff(cards, int(meld))
        elif action in ("discard", "knock"):
            yield move, view, Card(cards)
            if view.phase == "discard":
                after = view.copy()
                K.step(after._at, Card(cards)._index)
                if after.phase == "knock":
                    yield move, after, action == "knock"
            if action == "knock":
                return
