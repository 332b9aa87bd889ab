"""Strategies that watch which cards have gone where."""

from sim import Card, Strategy, View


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
