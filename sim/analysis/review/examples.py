"""A position in a player's words, with the choice that was made there and a better one."""

from __future__ import annotations

from typing import NamedTuple

from sim.cards.cards import Card
from sim.engine import layout as at
from sim.native import K
from sim.rules.rules import game_of
from sim.rules.spec import Choice
from sim.strategy.base import Strategy
from sim.strategy.notation import action_text, arranged, choice_text, encode_choice
from sim.strategy.state.copies import Copier
from sim.strategy.view import View


class Example(NamedTuple):
    #: The hand's melds, and then its other cards.
    melds: list[str]
    loose: str
    #: What else the seat could see.
    setting: str
    made: str
    better: str

    @classmethod
    def of(cls, view: View, made: Choice, better: Choice, strategy: Strategy | None = None) -> Example:
        """`strategy` is as in `move_text`."""
        game, (melds, loose) = game_of(view.rules), arranged(view)
        facts = [f"turn {view.turn}", *(term.brief for term in game.terms(view) if term.brief)]
        if pile := view.discard_pile:
            facts.append(
                f"the pile is {' '.join(map(str, pile))}" if game.digs else f"{pile[-1]} tops the pile"
            )
        if fitting := view.lay_offs(view.hand.union(pile if game.digs else pile[-1:])):
            facts.append(f"{fitting} can be laid off")
        if any(view.scores):
            others = list(view.scores)
            facts.append(f"the score is {others.pop(view.seat)} against {', '.join(map(str, others))}")
        return cls(
            list(map(str, melds)),
            " ".join(map(str, sorted(loose))),
            "; ".join(facts),
            move_text(view, made),
            move_text(view, better, strategy),
        )

    def words(self) -> str:
        hand = " ".join([*(f"[{meld}]" for meld in self.melds), self.loose]).strip()
        return f"With {hand}, {self.better} rather than {self.made} ({self.setting})."


def move_text(view: View, choice: Choice, strategy: Strategy | None = None) -> str:
    """A choice as a verb. Where a decision follows the discard, this adds what `strategy` would do at it."""
    text = "hold back" if choice is None else action_text(choice_text(view, choice))
    game = game_of(view.rules)
    last = list(game.decisions.values())[-1]
    if strategy is None or not isinstance(choice, Card) or last.phase == at.DISCARD:
        return text
    after, answer = view.copy(), False
    after._words[at.PHASE], reply = encode_choice(after, choice)
    K.step(after._at, reply)
    if after.phase == last.name:
        player = Copier(strategy).fresh()
        player.start_game(view.copy())
        answer = getattr(player, last.method)(after)
    return f"{text} and {last.text(after, answer)}"
