"""The baselines."""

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
