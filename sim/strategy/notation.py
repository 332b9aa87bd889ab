"""The choices that are open in a position, as objects and as text."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Callable

from sim.cards.cards import CardSet, card_words
from sim.cards.plays import GoRummy, LayOff, Meld, read_meld
from sim.engine import layout as at
from sim.errors import InputError, shown
from sim.games import GAMES, PHASES, common
from sim.native import K
from sim.rules.rules import game_of
from sim.rules.spec import Choice, Decision
from sim.strategy.moves import broken_rule
from sim.strategy.setup import on_the_table
from sim.strategy.view import View
from sim.text import count

#: From a choice to the phase that it answers and its reply.
_Reader = Callable[[View, Choice], tuple[int, int]]
_SHARED = common.DRAW, common.PLAY, common.DISCARD
NO_WAY = "The unseen cards cannot be shared out to fit the hand sizes and the stock of this position."


def _no_choice(view: View, choice: Choice) -> tuple[int, int]:
    raise InputError(f"{shown(choice)} is not a choice. Give True or False, a card, a play or None.")


def _reader(game: int, decision: Decision, otherwise: _Reader) -> _Reader:
    """A shared decision is known by the type of its choice. A game's own must also be the one that is due."""
    phase, types, encode = decision.phase, decision.types, decision.encode

    def read(view: View, choice: Choice) -> tuple[int, int]:
        is_open = game < 0 or (view._words[at.GAME] == game and phase in (at.DRAW, view._words[at.PHASE]))
        if is_open and isinstance(choice, types):
            return phase, encode(view, choice)
        return otherwise(view, choice)

    return read


# A chain of functions, and not a loop over the decisions, since strategies that use `Rollouts` compile it.
_read: _Reader = _no_choice
for _decision in _SHARED:
    _read = _reader(-1, _decision, _read)
for _number, _game in enumerate(GAMES.values()):
    for _decision in _game.decisions.values():
        if all(_decision.method != one.method for one in _SHARED):
            _read = _reader(_number, _decision, _read)


def encode_choice(view: View, choice: Choice) -> tuple[int, int]:
    """The phase that a choice answers, and its reply to the engine. A card ends the playing."""
    now = view._words[at.PHASE]
    phase, reply = _read(view, choice)
    after_draw = (phase == at.PLAY or phase == at.DISCARD) and (now == at.PLAY or now == at.DISCARD)
    if phase != now and not after_draw and not view._words[at.ANY_PHASE]:
        raise InputError(f"That kind of choice is not open in this phase, which is {view.phase}.")
    return phase, reply


def kind_of(view: View, choice: Choice) -> str:
    """The decision that a choice answers."""
    return PHASES[encode_choice(view, choice)[0]]


def check_playable(view: View) -> None:
    """Refuses a made-up position that the engine cannot play on from. A new stock needs an upcard too."""
    if 0 in view.hand_sizes:
        raise InputError(f"The hand of seat {view.hand_sizes.index(0)} is empty, so the game is over.")
    left = view.stock_size + view._words[at.PILE_SIZE]
    if left < 2 and not game_of(view.rules).digs:
        raise InputError(
            f"The hands and the table leave {count(left, 'card')} for the stock and the pile, and play needs "
            "2. Give fewer cards, or smaller hand_sizes (--holds)."
        )


def check_choice(view: View, choice: Choice) -> None:
    """Raises InputError if the choice is illegal. The engine judges it, in a copy of the View."""
    trial = view.copy()
    trial._block.words[at.PHASE], reply = encode_choice(trial, choice)
    # Any draw from the stock is legal, and the copy has no stock to draw from.
    if (reply or trial.phase != "draw") and (fault := K.step(trial._at, reply)):
        raise InputError(illegal(fault, choice, view))


def illegal(fault: int, choice: object, view: View) -> str:
    made = "That" if isinstance(choice, bool) else repr(choice)
    return f"{made} is an illegal choice. {broken_rule(fault, choice, view)}"


def decision_of(view: View) -> str:
    """The phase, or if a position left it unsaid, the one that its cards point to."""
    words = view._words
    if not words[at.ANY_PHASE]:
        return view.phase
    dealt = view.n_players * words[at.HAND_SIZE]
    if words[at.PILE_SIZE] and sum(view.hand_sizes) + len(on_the_table(words)) == dealt:
        return "draw"
    return "play" if view.plays else "discard"


def legal_choices(view: View) -> list[Choice]:
    """All that the seat may do now. After the draw, that is each play and then each discard."""
    kind, decisions = decision_of(view), game_of(view.rules).decisions
    if kind not in decisions:
        raise InputError(f"There is nothing to choose in the {view.phase} phase.")
    choices = decisions[kind].choices(view)
    return [*choices[:-1], *view.discardable] if kind == "play" and None in choices else choices


def choice_text(view: View, choice: Choice) -> str:
    """Such as "take 7h", "meld 7h 8h 9h" or "knock". A discard is its card."""
    return game_of(view.rules).decisions[kind_of(view, choice)].text(view, choice)


def action_text(text: str) -> str:
    """A choice's text as a verb, which that of a discard lacks."""
    return f"discard {text}" if len(text) == 2 else text


def read_choice(view: View, choice: Choice | str) -> Choice:
    """The choice that a text names: the first words of its `choice_text`, a record's move, or its cards."""
    if not isinstance(choice, str):
        return choice
    texts = {choice_text(view, legal): legal for legal in legal_choices(view)}
    if decision_of(view) == "play" and K.may_stop(view._at):
        texts[choice_text(view, None)] = None
    words = _plain_words(choice)
    short: dict[Choice, str] = {False: "stock"} if decision_of(view) == "draw" else {True: "yes", False: "no"}
    spelt = [
        (_plain_words(text), legal)
        for name, legal in texts.items()
        for text in (name, action_text(name), str(legal), short.get(legal, name))
    ]
    found = [legal for text, legal in spelt if text == words]
    found = found or [legal for text, legal in spelt if words and text[: len(words)] == words]
    if len(set(found)) == 1:
        return found[0]
    unknown = InputError(f"{shown(choice)} does not name one of the choices here: {', '.join(texts)}.")
    if view.phase not in ("play", "discard") and not view._words[at.ANY_PHASE]:
        raise unknown
    # An illegal play or discard is passed on, so that the engine names the rule.
    if words == ["go", "rummy"]:
        return GoRummy()
    if words[:2] == ["lay", "off"] and len(words) == 3 and not found:
        return LayOff(words[2], 0)
    verb, named = (words[0], words[1:]) if words[:1] in (["meld"], ["discard"]) else ("", words)
    with contextlib.suppress(InputError):
        if (meld := read_meld(" ".join(named))) and verb in ("", "meld" if len(meld) > 1 else "discard"):
            return meld if len(meld) > 1 else next(iter(meld))
    raise unknown


def _plain_words(text: str) -> list[str]:
    return [word.lower() for word in card_words(re.sub(r"(?i)\blay-?off\b", "lay off", text))]


def arranged(view: View) -> tuple[list[Meld], CardSet]:
    """The hand as melds, and the cards that are left, in the way that leaves the fewest points."""

    @functools.cache
    def best(cards: CardSet) -> tuple[int, tuple[Meld, ...]]:
        """The points left among these cards, and their melds. The first that can meld does or does not."""
        first = next(iter(view.meldable(cards)), None)
        if first is None:
            return view.points(cards), ()
        left, melds = best(cards - first)
        ways = [(best(cards - one.cards), one) for one in view.melds(cards) if first in one.cards]
        return min(
            [*((rest, (one, *more)) for (rest, more), one in ways), (left + view.points(first), melds)],
            key=lambda way: way[0],
        )

    own = game_of(view.rules).arrange
    melds = own(view) if own else list(best(view.hand - view.unmatched())[1])
    return melds, view.hand.difference(*(meld.cards for meld in melds))
