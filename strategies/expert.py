"""The strongest heuristic. tests/benchmarks/tune_expert.py tunes its parameters."""

from sim import Card, CardSet, GoRummy, LayOff, Meld, Strategy, View


class Expert(Strategy):
    """Counts outs, and holds its melds back until the risk outweighs going rummy.

    Its loose cards are those that no meld or lay-off takes. An out is an unseen card that would meld with
    them, and the weights of a discard are measured in outs.
    """

    # What a discard leaves in the hand.
    borrowing: float = 0.25  # each out of the whole hand, which may take a card from a meld
    pairing: float = 0.5  # each loose card with a partner
    baiting: float = 0.04  # each point, since others shed the high cards that go with high cards
    caution: float = 0.3  # against each point, times the risk

    # What a discard gives away.
    feeding: float = 1.1  # it goes with a card that the next player took
    exposure: float = 0.45  # each unseen partner, which an opponent may hold

    # The new outs for which it takes a discard that does not meld.
    speculation: float = 1.55
    contentment: float = 0.215  # more for each out that it has

    # When it stops holding.
    nerve: float = 1.5  # the danger that it will bear, for each out
    suspicion: float = 0.06  # how fast the risk grows from a player who has put nothing down
    patience: int = 20  # its turns before it plays plainly, so that games end

    def take_discard(self, view: View) -> bool:
        top = view.top_discard
        if top is None:
            return False
        hand, loose = view.hand, view.unmatched()
        if len(hand) < 2 + view.rules.discard_to_go_out:  # Too few cards to meld.
            return view.can_lay_off(top)
        if view.fits(top) and len(view.unmatched(hand + top)) <= len(loose):
            return True
        if self.is_late(view) or not loose - view.near_melds(loose | top):
            return False
        outs = view.outs(loose) & view.unseen
        gained = (view.outs(loose | top) & view.unseen) - outs
        # At a full table there are few turns, and each out is worth more.
        return len(gained) > self.speculation + self.contentment * (len(outs) - view.n_players + 2)

    def play(self, view: View) -> Meld | LayOff | GoRummy | None:
        if view.can_go_rummy:
            return GoRummy()
        return None if self.may_hold(view) and self.dares(view) else view.best_play

    def discard(self, view: View) -> Card:
        loose, risk = view.unmatched(), self.risk(view)
        return max(self.spare(view, loose), key=lambda card: self.merit(view, card, loose, risk))

    def spare(self, view: View, loose: CardSet) -> CardSet:
        """The discards worth a thought: loose cards, and a joker only if there is nothing else."""
        naturals = view.discardable - view.hand.of_rank(0)
        return naturals & loose or naturals or view.discardable

    def merit(self, view: View, card: Card, loose: CardSet, risk: float) -> float:
        """How good it is to discard the card, in outs."""
        unseen, kept, partners = view.unseen, loose - card, view.partners(card)
        opponents = view.n_players - 1
        return (
            len(view.outs(kept) & unseen)
            + self.borrowing * len(view.outs(view.hand - card) & unseen)
            + self.pairing * len(view.near_melds(kept))
            + (self.caution * risk - self.baiting * min(opponents, 3)) * view.points(card)
            - self.feeding * bool(partners & view.known[view.next_seat])
            - self.exposure * len(partners & unseen) / opponents
        )

    def risk(self, view: View) -> float:
        """Roughly, the chance that an opponent goes out before this seat's next turn."""
        unseen = view.unseen
        lays_off = len(view.lay_offs(unseen)) / (len(unseen) + 1)
        risk = 0.0
        for seat in range(view.n_players):
            if seat != view.seat:
                size = view.hand_sizes[seat]
                if view.has_played[seat]:
                    risk += (lays_off + (0.4 if size > 1 else 0.0)) / (size * size)
                else:
                    risk += self.suspicion * view.turn / (view.n_players * size)
        return risk

    def may_hold(self, view: View) -> bool:
        """Whether rummy is still possible in a later turn, and there is time for it."""
        return not (view.has_played[view.seat] or view.played_this_turn or self.is_late(view))

    def dares(self, view: View) -> bool:
        """Whether the chance of rummy is worth being caught with the cards that could be played."""
        hand, unseen, loose = view.hand, view.unseen, view.unmatched()
        outs = (view.outs() | view.lay_offs(unseen)) & unseen
        danger = self.risk(view) * view.points(hand - loose) * (len(loose) - 1) / (view.n_players - 1) ** 0.5
        return len(loose) > 1 and danger < self.nerve * (len(outs) + 4)

    def is_late(self, view: View) -> bool:
        """Whether its patience has run out, or the rules are about to end the game."""
        rules, players = view.rules, view.n_players
        if rules.stock_out == "block" and rules.stalemate == "lowest_hand" and view.stock_size < 2 * players:
            return True
        return view.turn > min(self.patience * players, rules.max_turns - 2 * players)
