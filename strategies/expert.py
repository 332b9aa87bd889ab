"""The strongest heuristic."""

from sim import Card, GoRummy, LayOff, Meld, Strategy, View


class Expert(Strategy):
    """Counts outs and holds its melds back until an opponent is close to going out."""

    danger: int = 3

    def play(self, view: View) -> Meld | LayOff | GoRummy | None:
        if view.can_go_rummy:
            return GoRummy()
        if view.has_played[view.seat] or min(view.hand_sizes) <= self.danger or view.turn > 30:
            return view.best_play
        return None

    def discard(self, view: View) -> Card:
        legal, unseen, loose = view.discardable, view.unseen, view.unmatched()
        spare = legal & loose - legal.of_rank(0) or legal
        return max(spare, key=lambda card: (len(view.outs(loose - card) & unseen), view.points(card)))
