"""`Program`: a strategy that is another program, in any language. docs/programs.md has the protocol."""

from __future__ import annotations

import contextvars
import functools
import math
import numbers
import os
import shlex
import shutil
import weakref
from collections.abc import Sequence
from typing import Any

from sim.cards.cards import JOKERS, NATURALS, CardSet, cards_of
from sim.cards.plays import meld_of
from sim.engine import layout as at
from sim.errors import InputError, shown
from sim.games import PHASES
from sim.native import K
from sim.native.memory import Block
from sim.rules.rules import Rules, game_of
from sim.rules.spec import Choice
from sim.strategy.base import Decider
from sim.strategy.process import Process
from sim.strategy.setup import with_history
from sim.strategy.view import View

PREFIX = "program:"
_NAMES = {card._index: str(card) for card in cards_of(NATURALS | JOKERS)}


class Program(Decider):
    """A bot in any language. It reads a JSON object a line, and answers each question with a JSON string.

    Args:
        command: as typed in a shell, such as ``"node bot.js"``, or as a list of words. No shell runs it.
        time_limit: the seconds that it may take over one answer.
    """

    _ALWAYS_INTERPRETED = True

    def __init__(self, command: str | os.PathLike[str] | Sequence[str], time_limit: float = 10.0) -> None:
        self._words = _words_of(command)
        if not isinstance(time_limit, numbers.Real) or not 0 < time_limit < math.inf:
            raise InputError(f"time_limit must be a number of seconds above 0, not {shown(time_limit)}.")
        self._time_limit: float = float(time_limit)

    def __label__(self) -> str:
        return PREFIX + " ".join(map(os.path.basename, self._words))

    def start_game(self, view: View) -> None:
        self._link(view).begin(view)

    def decide(self, phase: int, view: View) -> Choice:
        return self._link(view).ask(PHASES[phase], view)

    def _link(self, view: View) -> _Link:
        """Outside a game, as when a method is tried on a position, the process lasts for this one call."""
        links = LINKS.get() or Links()
        # A View that is not the table's own belongs to one who only watches.
        block = links.block
        key = self._words, block.words[at.STRATEGY_AT + view.seat] if block and view._at == block.at else -1
        if key not in links.open or links.open[key].process.ended.is_set():
            links.open[key] = _Link(Process(self._words, self._time_limit))
        if block:
            block.words[at.PAUSE_AFTER_GAME] = True
        return links.open[key]


def _words_of(command: object) -> tuple[str, ...]:
    try:
        if isinstance(command, str) and os.name == "nt":
            words = [word.strip('"') for word in shlex.split(command, posix=False)]
        elif isinstance(command, str):
            words = shlex.split(command)
        else:
            words = list(map(os.fspath, [command] if isinstance(command, os.PathLike) else command))  # type: ignore[call-overload]
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot read the command {shown(command)}: {error}.") from None
    if not words:
        raise InputError("A program needs a command, such as 'program:node bot.js'.")
    if not shutil.which(words[0]):
        raise InputError(
            f"There is no program {words[0]!r} that can be run. Give its path, or what runs it, as in "
            "'python bot.py'."
        )
    return tuple(words)


class _Link:
    """One process, and how much it has been told of the game that it is in."""

    def __init__(self, process: Process) -> None:
        self.process = process
        weakref.finalize(self, process.end)  # When this is let go, or Python exits.
        self.seat: int | None = None
        self._n_told = 0

    def begin(self, view: View) -> None:
        words, seen = view._block.words, _seen(view)
        if words[at.MATCH_CAP] and not words[at.GAME_IN_MATCH]:
            self.process.tell({"notice": "match_start", "target": view.target, "scores": view.scores})
        self.seat, self._n_told = view.seat, 0
        # The seat's stream is left as it is, for any strategy that this one is a part of.
        seed = view.copy().rng.randrange(2**31)
        self.process.tell({"notice": "game_start", "seed": seed, "rules": view.rules.to_dict(), "view": seen})

    def ask(self, kind: str, view: View) -> Choice:
        if self.seat is None:
            self.begin(view)
        decision = game_of(view.rules).decisions[kind]
        choices = {decision.text(view, choice): choice for choice in decision.choices(view)}
        answer = self.process.ask(
            {"ask": kind, "choices": list(choices), "view": _seen(view), "events": self._news(view)}
        )
        if not isinstance(answer, str) or answer not in choices:
            raise self.process.failure(f"answered {shown(answer)}, which is not one of {list(choices)}.")
        return choices[answer]

    def _news(self, view: View) -> list[dict[str, Any]]:
        events, self._n_told = view._history_from(self._n_told), view._words[at.HISTORY_SIZE]
        return [event._asdict() | {"cards": _texts(event.cards)} for event in events]

    def end(self, block: Block, rules: Rules) -> None:
        view, words = View(with_history(block, 0), rules), block.words
        K.look_from(view._at, self.seat or 0)
        self.seat, winner, seats = None, words[at.WINNER], range(view.n_players)
        nets = [words[at.NET_POINTS + seat] for seat in seats]
        scores = [view.scores[seat] + words[at.SCORED + seat] for seat in seats]
        outcome = game_of(rules).outcomes[words[at.OUTCOME]]
        result = {"outcome": outcome, "winner": None if winner < 0 else winner}
        self.process.tell({"notice": "game_end", "events": self._news(view), **result, "net_points": nets})
        if words[at.MATCH_CAP] and not words[at.GAME_IN_MATCH]:
            leader = scores.index(max(scores)) if scores.count(max(scores)) == 1 else None
            self.process.tell({"notice": "match_end", "scores": scores, "winner": leader})


@functools.lru_cache(maxsize=2**14)
def _meld_texts(bits: int, stands: int) -> list[str]:
    return str(meld_of(bits, stands)).split()


def _texts(cards: CardSet) -> list[str]:
    return [_NAMES[card._index] for card in cards]


def _seen(view: View) -> dict[str, Any]:
    """A View as JSON, under its own names. This is most of the cost of a question, so it reads the words."""
    words, n_players = view._words, view.n_players
    pile = [_NAMES[K.pile_card(view._at, place)] for place in range(words[at.PILE_SIZE])]
    melds = range(words[at.N_MELDS])
    return {
        "seat": view.seat,
        "n_players": n_players,
        "turn": view.turn,
        "hand": _texts(view.hand),
        "unmatched": _texts(view.unmatched()),
        "taken": view.taken,
        "top_discard": pile[-1] if pile else None,
        "discard_pile": pile,
        "table": [_meld_texts(words[at.MELD_CARDS + n], words[at.MELD_STANDS + n]) for n in melds],
        "known": list(map(_texts, view.known)),
        "stock_size": view.stock_size,
        "hand_sizes": words[at.HAND_SIZES : at.HAND_SIZES + n_players].tolist(),
        "scores": words[at.SCORES : at.SCORES + n_players].tolist(),
        "target": view.target,
        **{name: getattr(view, name) for name in game_of(view.rules).own_view},
    }


class Links:
    """The processes of one table, which last from game to game, until `close` or until this is let go."""

    def __init__(self) -> None:
        self.open: dict[tuple[tuple[str, ...], int], _Link] = {}
        #: The game that they are playing.
        self.block: Block | None = None

    def tell_ending(self, rules: Rules) -> None:
        """If the game is over, tells those who have not heard. One that fails is blamed when next asked."""
        if self.block and self.block.words[at.PHASE] >= at.OVER:
            for link in self.open.values():
                if link.seat is not None:
                    link.end(self.block, rules)

    def close(self) -> None:
        for link in list(self.open.values()):
            link.process.end()
        self.open.clear()


#: Those of the table whose strategies are being asked.
LINKS: contextvars.ContextVar[Links | None] = contextvars.ContextVar("links", default=None)
