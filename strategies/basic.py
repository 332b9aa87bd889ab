"""The simple players."""

from sim import Card, GoRummy, LayOff, Meld, Strategy, View


class Random(Strategy):
    """Makes any legal choice, each as likely as the next. It never drops."""

    def take_discard(self, view: View) -> bool:
        return 1 in view.draws and view.rng.random() < 0.5

    def draw(self, view: View) -> int:
        return view.rng.choice(view.draws)

    def play(self, view: View) -> Meld | LayOff | GoRummy | None:
        plays = view.plays
        pick = view.rng.randrange(len(plays) + (view.owed is None))  # Stopping is a choice too.
        return plays[pick] if pick < len(plays) else None

    def discard(self, view: View) -> Card:
        return view.rng.choice(view.discardable)


class Greedy(Strategy):
    """Plays all it can at once, and sheds its highest card that is in no near-meld.

    It takes the discard if that melds or lays off. These are the defaults of every `Strategy`.
    """


class HighCard(Strategy):
    """Plays as greedy does, but sheds its highest unmelded card, even from a pair."""

    def discard(self, view: View) -> Card:
        legal = view.discardable
        unmelded = legal - view.meldable()
        jokers = legal.of_rank(0)
        return view.highest(unmelded - jokers or unmelded or legal)


class Counter(Strategy):
    """Counts cards, and keeps those with the most outs still unseen.

    An out is a card that would complete a meld. Of equal discards it sheds the highest.
    """

    def discard(self, view: View) -> Card:
        hand, legal, unseen = view.hand, view.discardable, view.unseen
        spare = legal - view.meldable() - legal.of_rank(0) or legal
        return max(spare, key=lambda card: (len(view.outs(hand - card) & unseen), view.points(card)))


class Defensive(Strategy):
    """Avoids discards that the next player is known to want or can lay off.

    That player wants whatever goes with the cards that they took from the pile and still hold.
    """

    def discard(self, view: View) -> Card:
        legal = view.discardable
        spare = legal - view.meldable() - legal.of_rank(0) or legal
        known = view.known[view.next_seat]
        safe = spare - view.lay_offs(spare)
        for card in safe:
            if card in view.near_melds(known | card):
                safe -= card
        choices = safe or spare
        return view.highest(choices - view.near_melds() or choices)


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
