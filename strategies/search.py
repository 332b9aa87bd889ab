"""Looking ahead by playing imagined games."""

import math
from collections.abc import Sequence
from typing import TypeVar

from sim import Card, GoRummy, LayOff, Meld, Rollouts, Strategy, View

from .expert import Expert

Choice = TypeVar("Choice", bound=bool | Card | Meld | LayOff | GoRummy | None)

EXPERT = Expert()
ROLLOUTS = Rollouts(EXPERT)

CANDIDATES = 3  # discards tried
STAGES = 4  # parts of the budget; choices that are far behind drop out after each
POINTS_PER_WIN = 800.0  # the net points that are worth as much as a win
TRUST = 0.02  # the share of wins by which another choice must beat the expert's
TRUST_PER_OUT = 0.02  # and more, for each out by which the expert finds a discard worse
DRAWS_PER_TURN = 3  # imagined draws that make an opponent's hand as good as a turn of real play does


class Search(Strategy):
    """Tries expert's best ideas in imagined games, and picks the one that does best.

    Each choice is played out in up to `budget` games that agree with all that the seat knows. Time grows in
    step with the budget, and at 0 it plays as expert does.
    """

    budget: int = 200

    def take_discard(self, view: View) -> bool:
        take, top = EXPERT.take_discard(view), view.top_discard
        if top is None or not (take or view.fits(top) or view.partners(top) & view.unmatched()):
            return False
        return self.best(view, [take, not take], [0.0, 2 * TRUST])

    def play(self, view: View) -> Meld | LayOff | GoRummy | None:
        play = EXPERT.play(view)
        if view.can_go_rummy or not EXPERT.may_hold(view):
            return play
        return self.best(view, [play, view.best_play if play is None else None], [0.0, TRUST])

    def discard(self, view: View) -> Card:
        loose, risk = view.unmatched(), EXPERT.risk(view)
        spare = EXPERT.spare(view, loose)
        cards = sorted(spare, key=lambda card: -EXPERT.merit(view, card, loose, risk))[:CANDIDATES]
        merits = [EXPERT.merit(view, card, loose, risk) for card in cards]
        handicaps = [TRUST + TRUST_PER_OUT * (merits[0] - merit) for merit in merits]
        handicaps[0] = 0.0
        return self.best(view, cards, handicaps)

    def best(self, view: View, choices: Sequence[Choice], handicaps: list[float]) -> Choice:
        """The choice with the best mean result less its handicap. The first is the expert's."""
        if self.budget <= 0 or EXPERT.is_late(view):
            return choices[0]
        games = math.ceil(self.budget / STAGES)
        draws = DRAWS_PER_TURN * (view.turn // view.n_players)
        scores = [0.0] * len(choices)
        racing = list(range(len(choices)))
        doubt = 1.0
        for stage in range(1, STAGES + 1):
            if len(racing) == 1:
                break
            seed = view.rng.randrange(2**30)  # All choices meet the same cards.
            for place in racing:
                value = ROLLOUTS.value(view, choices[place], games, seed, draws)
                if place == racing[0]:  # A game that is all but decided leaves little room for luck.
                    doubt = 4 * value.win_rate * (1 - value.win_rate)
                scores[place] += value.win_rate + value.net_points / POINTS_PER_WIN - doubt * handicaps[place]
            # Luck moves the gap between two scores by about this much.
            luck = math.sqrt(stage / games)
            lead = max(scores[place] for place in racing)
            racing = [place for place in racing if scores[place] > lead - luck]
        return choices[max(racing, key=lambda place: scores[place])]
