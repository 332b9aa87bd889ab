"""Legal plays, deadwood and going rummy, by trying every play in every order.

A play is `(cards, None)` for a new meld or `({card}, number)` for a lay-off.
"""

from tests.referee.melds import RANKS, bare, face, is_set, melds_in, points, ways_to_lay_off


def lay_offs(hand, table, aces):
    return {
        (frozenset([way]), number)
        for card in hand
        for number, meld in enumerate(table)
        for way in ways_to_lay_off(card, meld, aces)
    }


def with_joker_placed(play, table, aces):
    """The play, where a joker laid off on a run with nothing said goes on top if it can."""
    cards, number = play
    if number is None or not cards <= {"X1", "X2"} or is_set(table[number]):
        return play
    ranks = {face(card)[0] for card in table[number]}
    ways = ways_to_lay_off(min(cards), table[number], aces)
    return frozenset([max(ways, key=lambda way: RANKS[RANKS.index(face(way)[0]) - 1] in ranks)]), number


def after(hand, table, play):
    """The hand and the table once `play` is made."""
    cards, number = play
    hand = frozenset(hand) - {bare(card) for card in cards}
    if number is None:
        return hand, (*table, cards)
    return hand, tuple(meld | cards if i == number else meld for i, meld in enumerate(table))


def legal_plays(hand, table, rules, *, has_meld, melded_now):
    """The melds and lay-offs open to a player who has not declared rummy."""
    plays = set()
    if rules.multiple_melds or not melded_now:
        plays |= {(meld, None) for meld in melds_in(frozenset(hand), rules.aces)}
    if has_meld or not rules.lay_off_needs_meld:
        plays |= lay_offs(hand, table, rules.aces)
    if rules.discard_to_go_out:
        plays = {play for play in plays if len(play[0]) < len(hand)}
    return plays


def reachable_hands(hand, table, rules, *, has_meld, melded_now=False, any_melds=False):
    """Every hand that some series of legal plays leaves, the empty series included."""
    start = (frozenset(hand), frozenset(table), has_meld, melded_now and not any_melds)
    seen, waiting = {start}, [start]
    while waiting:
        hand, melds, has_meld, melded_now = waiting.pop()
        table = tuple(melds)
        for play in legal_plays(hand, table, rules, has_meld=has_meld, melded_now=melded_now):
            left, grown = after(hand, table, play)
            is_meld = play[1] is None
            state = (left, frozenset(grown), has_meld or is_meld, (melded_now or is_meld) and not any_melds)
            if state not in seen:
                seen.add(state)
                waiting.append(state)
    return {state[0] for state in seen}


def can_go_rummy(hand, table, rules, *, has_meld, played_before):
    """Whether melds, lay-offs and at most one discard can empty the hand of a player new to the table."""
    if played_before:
        return False
    return any(
        len(left) <= 1 for left in reachable_hands(hand, table, rules, has_meld=has_meld, any_melds=True)
    )


def deadwood(hand, table, rules):
    """The fewest points left after any number of melds and lay-offs."""
    hands = reachable_hands(hand, table, _Unrestricted(rules.aces), has_meld=True, any_melds=True)
    return min(points(left, rules) for left in hands)


class _Unrestricted:
    multiple_melds = True
    lay_off_needs_meld = False
    discard_to_go_out = False

    def __init__(self, aces):
        self.aces = aces
