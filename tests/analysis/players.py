"""Strategies with known habits, for testing the analyses."""

import re

import sim


class Idle(sim.Strategy):
    """Never puts a card down, so never wins."""

    def play(self, view):
        return None


class Lazy(sim.Strategy):
    """Plays nothing before turn `wait`."""

    wait: int = 30
    spare: float = 0

    def play(self, view):
        return view.best_play if view.turn >= self.wait else None


class KeepsHigh(sim.Strategy):
    """Differs from greedy in the discard alone, and for the worse."""

    def discard(self, view):
        return view.lowest(view.discardable)


class Dice(sim.Strategy):
    def discard(self, view):
        legal = view.discardable
        return view.rng.choice(legal - view.meldable() or legal)


class Counts(sim.Strategy):
    """Greedy, as long as it is told of each game's start and asked about each of its draws."""

    def start_game(self, view):
        self.draws = 0

    def take_discard(self, view):
        self.draws += 1
        return super().take_discard(view)

    def discard(self, view):
        if self.draws != (view.turn - 1) // view.n_players + 1:
            return view.lowest(view.discardable)
        return super().discard(view)


class PartlyCompiled(sim.Strategy):
    """Greedy, with notes that its `discard`, which cannot compile, needs from its `start_game`."""

    spare: int = 0

    def start_game(self, view):
        self.hands = {}

    def discard(self, view):
        self.hands[view.turn] = re.sub(" ", "", str(view.hand))
        return super().discard(view)


class TrustsItsDraw(sim.Strategy):
    """Never takes the discard, and cannot cope with having done so."""

    def take_discard(self, view):
        return False

    def discard(self, view):
        if view.taken is not None:
            raise RuntimeError("I never take")
        return super().discard(view)


class Cheat(sim.Strategy):
    def discard(self, view):
        return view.highest(view.unseen)
