"""Strategies that make one kind of decision as one strategy would, and the rest as another."""

from __future__ import annotations

from sim.cards.cards import Card
from sim.cards.plays import Play
from sim.strategy.base import Strategy
from sim.strategy.view import View


class Hybrid(Strategy):
    """Plays as `a`, but leaves the `borrowed` decision ("draw", "play", "discard" or "knock") to `b`.

    With `ask_both`, the strategy that does not decide is asked too, so that notes it keeps stay current.
    """

    def __init__(self, a: Strategy, b: Strategy, borrowed: str, ask_both: bool) -> None:
        self.a = a
        self.b = b
        self.b_draws = borrowed == "draw"
        self.b_plays = borrowed == "play"
        self.b_discards = borrowed == "discard"
        self.b_knocks = borrowed == "knock"
        self.ask_both = ask_both

    def start_game(self, view: View) -> None:
        self.a.start_game(view)
        self.b.start_game(view)

    def take_discard(self, view: View) -> bool:
        if self.b_draws:
            if self.ask_both:
                self.a.take_discard(view)
            return self.b.take_discard(view)
        if self.ask_both:
            self.b.take_discard(view)
        return self.a.take_discard(view)

    def play(self, view: View) -> Play | None:
        if self.b_plays:
            if self.ask_both:
                self.a.play(view)
            return self.b.play(view)
        if self.ask_both:
            self.b.play(view)
        return self.a.play(view)

    def discard(self, view: View) -> Card:
        if self.b_discards:
            if self.ask_both:
                self.a.discard(view)
            return self.b.discard(view)
        if self.ask_both:
            self.b.discard(view)
        return self.a.discard(view)

    def knock(self, view: View) -> bool:
        if self.b_knocks:
            if self.ask_both:
                self.a.knock(view)
            return self.b.knock(view)
        if self.ask_both:
            self.b.knock(view)
        return self.a.knock(view)
