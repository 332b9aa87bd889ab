"""Playing for the double score."""

from sim import Card, GoRummy, LayOff, Meld, Strategy, View


class Hoarder(Strategy):
    """Holds its melds back to go rummy, and gives up after `patience` turns.

    The turns are its own. Once it has given up, it plays as greedy does.
    """

    patience: int = 8

    def is_holding(self, view: View) -> bool:
        return view.turn <= self.patience * view.n_players and not view.has_played[view.seat]

    def play(self, view: View) -> Meld | LayOff | GoRummy | None:
        if view.can_go_rummy:
            return GoRummy()
        return None if self.is_holding(view) else view.best_play

    def discard(self, view: View) -> Card:
        legal = view.discardable
        loose = legal & view.unmatched()
        return view.highest(loose - view.near_melds(loose) or loose - legal.of_rank(0) or legal)
