"""What a learned player knows about a choice: a row of whole numbers, worked out from the View alone.

No single card is named, so what is learned in one position carries over to its like in other suits. The
`counts` are the whole row of a player in format 1, so they must not change. `features` adds to them.
"""

from __future__ import annotations

from typing import NamedTuple

from sim.cards.cards import ACES, NATURALS, Card, CardSet, cards_of
from sim.strategy.view import View

N_COUNTS = 62
N_FEATURES = 119

DRAW, PLAY, STOP, DISCARD, KNOCK, PLAY_ON = range(6)
NO_CARDS = CardSet()
#: Points that are further than this from the end of a match count as this many.
_HORIZON = 100
#: The history is read this many rounds back. Older moves count only through `known` and `discarded`.
_ROUNDS = 5
#: The points that stand for a discard that was not seen, as in a made-up position.
_USUAL_DISCARD = 8
#: A gap between a stake and the points that end the match counts as at most this.
_NEAR = 25

_UP_TO_POINTS = tuple(
    CardSet(Card.of(rank, suit) for rank in range(1, 14) for suit in "cdhs" if min(rank, 10) <= points)
    for points in range(11)
)


class Choice(NamedTuple):
    """A choice of one `kind`, as where it leaves the seat's cards."""

    kind: int
    kept: CardSet
    dropped: CardSet = NO_CARDS  # the discard, or before a play, a guess at it
    played: CardSet = NO_CARDS
    opened: CardSet = NO_CARDS  # the cards that the table accepts only after the play
    taken: CardSet = NO_CARDS  # from the pile, in this turn


class Draws(NamedTuple):
    """What the next draw may bring. Each `helpful` card is unseen, and would meld or lay off."""

    helpful: CardSet
    helps: CardSet  # those that leave no more loose cards than now
    finishes: CardSet
    near_finishes: CardSet
    knocks: CardSet
    cards_saved: int
    points_saved: int
    used: CardSet  # the loose cards that some draw would meld
    later_outs: int  # over all the draws, the outs that are left
    later_finishes: int  # and those of them that would finish


def counts(
    view: View, situation: tuple[int, ...], choice: Choice, loose: CardSet, draws: Draws
) -> tuple[tuple[int, ...], ...]:
    """The counts for a choice, in parts. `situation` is `situation_of(view)`, the same for every choice."""
    hand, prospects = _hand(view, choice, loose), _prospects(view, loose, draws)
    return situation, _move(view, choice), hand, prospects, _gift(view, choice.dropped)


def situation_of(view: View) -> tuple[int, ...]:
    """The stage of the game and of the match, and what the opponents have shown."""
    unseen, rival = view.unseen, view.next_seat
    known, discarded = view.known[rival], view.discarded[rival]
    smallest, held, exposed, shown, best_score = 52, 0, 0, 0, 0
    for seat in range(view.n_players):
        if seat != view.seat:
            smallest = min(smallest, view.hand_sizes[seat])
            held += view.hand_sizes[seat]
            exposed += view.has_played[seat]
            shown += len(view.known[seat])
            best_score = max(best_score, view.scores[seat])
    target = view.target or 0
    own_need, their_need = target - view.scores[view.seat], target - best_score
    near_the_end = target > 0 and min(own_need, their_need) <= _HORIZON
    return (
        view.n_players,
        (view.turn - 1) // view.n_players,
        view.stock_size,
        min(view.reshuffles, 1),
        10 * view.points(unseen) // (len(unseen) + 1),
        len(view.lay_offs(unseen)),
        int(near_the_end),
        min(own_need, _HORIZON) if near_the_end else _HORIZON,
        min(their_need, _HORIZON) if near_the_end else _HORIZON,
        smallest,
        held,
        exposed,
        shown,
        view.hand_sizes[rival],
        int(view.has_played[rival]),
        len(known),
        view.points(known),
        len(discarded & _UP_TO_POINTS[5]),
        10 * view.points(discarded) // (len(discarded) + 1),
    )


def _move(view: View, choice: Choice) -> tuple[int, ...]:
    kind, played = choice.kind, choice.played
    return (
        int(kind == DRAW),
        int(kind in (PLAY, KNOCK)),
        int(kind in (STOP, PLAY_ON)),
        int(view.has_played[view.seat] or view.played_this_turn or kind == PLAY),
        len(played),
        len(choice.opened & (view.unseen | view.known[view.next_seat])),
        len((view.known[view.seat] | choice.taken) & choice.kept),
    )


def _hand(view: View, choice: Choice, loose: CardSet) -> tuple[int, ...]:
    """The cards kept. The loose ones are those that no meld or lay-off takes."""
    kept, unseen, known = choice.kept, view.unseen, view.known[view.next_seat]
    paired, extensions = view.near_melds(loose), view.outs(kept - loose)
    return (
        len(kept),
        view.points(kept),
        len(loose),
        view.points(loose),
        min(view.points(loose), max(view.knock_limit + 1, 0)),
        int(view.points(loose) <= view.knock_limit),
        len(paired),
        view.points(paired),
        len(view.partners(loose - paired) & unseen),
        len(view.lay_offs(kept)),
        len(extensions & unseen),
        len(extensions & known),
        view.points(loose & view.partners(known)),
    )


def draws_for(view: View, cards: CardSet, opened: CardSet, loose: CardSet) -> Draws:
    """Tries each helpful card with these, of which some are `loose`."""
    unseen, size, deadwood, limit = view.unseen, len(loose), view.points(loose), view.knock_limit
    accepted = view.lay_offs(unseen) | opened
    helpful = (view.outs(cards) | accepted) & unseen
    helps = finishes = near_finishes = knocks = used = NO_CARDS
    cards_saved = points_saved = later_outs = later_finishes = 0
    for card in helpful:
        drawn = CardSet(card)
        left = view.unmatched(cards + drawn) - opened
        points = view.points(left) - _highest_points(view, left)  # after the next discard
        helps |= drawn if len(left) <= size else NO_CARDS
        finishes |= drawn if len(left) <= 1 else NO_CARDS
        near_finishes |= drawn if len(left) <= 2 else NO_CARDS
        knocks |= drawn if points <= limit else NO_CARDS
        cards_saved += max(size + 1 - len(left), 0)
        points_saved += max(deadwood - points, 0)
        used |= loose - left
        # With two loose cards left, one is discarded, and any card that fits then finishes.
        outs = view.outs(cards + drawn - left) | accepted if len(left) == 2 else view.outs(left)
        later = len(outs & unseen - drawn) * (len(left) <= size)
        later_outs += later
        later_finishes += later * (2 <= len(left) <= 4)
    return Draws(
        helpful,
        helps,
        finishes,
        near_finishes,
        knocks,
        cards_saved,
        points_saved,
        used,
        later_outs,
        later_finishes,
    )


def _prospects(view: View, loose: CardSet, draws: Draws) -> tuple[int, ...]:
    unseen, rival, highest = view.unseen, view.next_seat, _highest_points(view, loose)
    # Any other card can only take the place of the highest loose one.
    others = unseen - draws.helpful
    lower = others & _UP_TO_POINTS[min(highest, 10)]
    room = min(max(view.knock_limit - view.points(loose) + highest, 0), 10)
    outs = view.outs(loose) & unseen
    return (
        highest,
        len(draws.helps),
        draws.cards_saved,
        draws.points_saved,
        len(draws.finishes),
        len(draws.near_finishes),
        len(draws.knocks) + len(others & _UP_TO_POINTS[room]),
        highest * len(lower) - view.points(lower),
        len(outs),
        view.points(outs),
        len(outs & view.partners(view.known[rival])),
        len(outs & view.partners(view.discarded[rival])),
    )


def _highest_points(view: View, cards: CardSet) -> int:
    return view.points(view.highest(cards)) if cards else 0


def _gift(view: View, dropped: CardSet) -> tuple[int, ...]:
    """How well the discard may suit the next player, who seldom holds a partner of its own discards."""
    rival, partners = view.next_seat, view.partners(dropped)
    known, discarded = view.known[rival], view.discarded[rival]
    rank = view.highest(dropped).rank if dropped else 0
    maybe_held = (view.unseen | known) & partners
    likely_held = maybe_held - (view.partners(discarded) - known)
    return (
        view.points(dropped),
        len(view.lay_offs(dropped)),
        len(dropped & view.outs(known)),
        len(known.of_rank(rank)),
        len(known & partners),
        len(maybe_held.of_rank(rank)),
        _runs_through(rank, maybe_held),
        len(likely_held),
        len(discarded.of_rank(rank)),
        len(discarded & partners),
        len((view.discarded[view.seat] - known) & partners),
    )


def _runs_through(rank: int, partners: CardSet) -> int:
    """How many runs of three a card of this rank makes with its partners."""
    below, above = len(partners.of_rank(rank - 1)), len(partners.of_rank(rank + 1))
    return below * (len(partners.of_rank(rank - 2)) + above) + above * len(partners.of_rank(rank + 2))


# The rest of the row: what the history tells of the next player's cards, and the stakes. Each clue is a set
# of cards. The row counts how many of the draws that a choice waits for, of the cards that it keeps and of
# its discard are in each, and the network learns what that is worth.


class Reading(NamedTuple):
    """What holds for every choice of a decision. The sets of cards are about the next player."""

    situation: tuple[int, ...]
    story: tuple[int, ...]
    near_discards: CardSet  # the partners of its last two discards
    near_passes: CardSet  # and of what it has lately left on the pile
    likely: CardSet  # what it may hold, but for the neighbours of the cards that it did not want
    in_sets: CardSet  # these three would make a meld with likely cards
    in_runs: CardSet
    in_two_runs: CardSet
    wanted_for_set: CardSet  # and these two with a card that it took
    wanted_for_run: CardSet
    useless: CardSet  # these meld with nothing that it may hold
    their_need: int  # the points that it lacks to win the match


def read(view: View) -> Reading:
    rival, n_players = view.next_seat, view.n_players
    last = second = third = passed = taken = NO_CARDS
    since_take = since_play = _ROUNDS
    takes, has_passed = 0, False
    for event in reversed(view.history):
        age = (view.turn - event.turn) // n_players
        if age >= _ROUNDS:
            break
        if event.seat == rival and event.action == "discard":
            if not last:
                last = event.cards
            elif not second:
                second = event.cards
            elif not third:
                third = event.cards
        elif event.action == "discard" or event.action == "upcard":
            passed |= event.cards if has_passed else NO_CARDS
            has_passed = False
        elif event.seat == rival and event.action == "draw_discard":
            taken, since_take, takes = taken or event.cards, min(since_take, age), takes + 1
        elif event.seat == rival and (event.action == "draw_stock" or event.action == "pass"):
            has_passed = True
        elif event.action == "meld" or event.action == "lay_off":
            since_play = min(since_play, age)

    known, discarded = view.known[rival], view.discarded[rival]
    possible, refused = view.maybe_held[rival] | known, (discarded | passed) - known
    likely = possible - _moved(refused, 1) - _moved(refused, -1) | known
    in_sets = _in_sets(possible - _of_ranks(refused) | known)
    in_runs = _in_runs(likely, likely)
    melds = view.meldable(possible) | view.outs(possible)

    unseen, size = view.unseen, view.hand_sizes[rival]
    held = view.points(known) + (size - len(known)) * view.points(unseen) // (len(unseen) + 1)
    own_need, their_need = _need(view, view.seat), _need(view, rival)
    story = (
        _points_of(view, last),
        _points_of(view, second),
        _points_of(view, third),
        _points_of(view, taken),
        since_take,
        takes,
        since_play,
        len(known & view.near_melds(known)),
        len(view.meldable(known)),
        len(unseen & (in_sets | in_runs)),
        len(unseen & _UP_TO_POINTS[3]),
        _gap(own_need, held if view.knock_limit < 0 else 0),
        _gap(own_need, _at_most(view, view.seat, held if view.knock_limit < 0 else _USUAL_DISCARD)),
    )
    return Reading(
        situation_of(view),
        story,
        view.partners(last | second),
        view.partners(passed),
        likely,
        in_sets,
        in_runs,
        _moved(likely, 1) & _moved(likely, -1) & (_moved(likely, 2) | _moved(likely, -2)),
        _of_ranks(known) & _in_sets(possible),
        _in_runs(known, possible) | _in_runs(possible, known),
        cards_of(NATURALS) - melds,
        their_need,
    )


def features(view: View, reading: Reading, choice: Choice) -> tuple[tuple[int, ...], ...]:
    """The row for a choice, in parts."""
    # From here on, code for one deck knows that no set has twins, and does no work for them.
    given, (kind, kept, dropped, played, opened, taken) = view._given, choice
    choice = Choice(kind, given(kept), given(dropped), given(played), given(opened), given(taken))
    cards = choice.kept - choice.opened
    loose = view.unmatched(cards)
    draws = draws_for(view, cards, choice.opened, loose)
    situation, move, hand, prospects, gift = counts(view, reading.situation, choice, loose, draws)
    return (
        situation,
        move,
        hand,
        prospects,
        gift,
        reading.story,
        _shape(view, choice, loose, draws),
        _stakes(view, reading, view.points(choice.kept if view.knock_limit < 0 else loose)),
        _clues(view, reading, draws.helps),
        _clues(view, reading, draws.finishes if draws.finishes else draws.near_finishes),
        _clues(view, reading, choice.dropped),
        _risks(view, reading, choice, loose, draws),
    )


def _shape(view: View, choice: Choice, loose: CardSet, draws: Draws) -> tuple[int, ...]:
    """How the loose cards hang together, and what a second draw may bring."""
    melded, unseen = choice.kept - loose, view.unseen
    return (
        len(loose - draws.used),
        draws.later_outs,
        draws.later_finishes,
        len(view.partners(loose) & unseen),
        _highest_points(view, loose - view.highest(loose)) if loose else 0,
        int(len(loose) <= 1),
        int(len(loose) <= 2),
        int(len(loose) <= 3),
        len(melded & _in_sets(melded)),
        100 * len(draws.finishes) // (len(unseen) + 1),
    )


def _stakes(view: View, reading: Reading, points: int) -> tuple[int, ...]:
    """Whether being caught with these points would lose the match."""
    most, need = _at_most(view, view.next_seat, points), reading.their_need
    return _gap(need, points), _gap(need, most), int(points >= need), int(most >= need)


def _clues(view: View, reading: Reading, cards: CardSet) -> tuple[int, ...]:
    """How many of the cards the next player may have a use for, and so holds or would take."""
    return (
        len(cards & reading.in_sets),
        len(cards & reading.in_runs),
        len(cards & reading.in_two_runs),
        len(cards & reading.wanted_for_set),
        len(cards & reading.wanted_for_run),
        len(cards & reading.useless),
        len(cards & reading.near_discards),
        len(cards & reading.near_passes),
    )


def _risks(view: View, reading: Reading, choice: Choice, loose: CardSet, draws: Draws) -> tuple[int, ...]:
    """What the next player may gain from the discard, from later ones, and from laying off."""
    dropped, known = choice.dropped, view.known[view.next_seat]
    wanted, idle = reading.wanted_for_set | reading.wanted_for_run | view.outs(known), loose - draws.used
    usable = reading.in_sets | reading.in_runs
    return (
        _runs_through(view.highest(dropped).rank if dropped else 0, view.partners(dropped) & reading.likely),
        len(view.partners(dropped) & loose),
        len(loose & wanted),
        view.points(loose & usable),
        len(idle & wanted),
        len(idle - wanted - usable),
    )


def _points_of(view: View, card: CardSet) -> int:
    return view.points(card) if card else _USUAL_DISCARD


def _at_most(view: View, seat: int, points: int) -> int:
    """What the seat scores for these points in another hand, with its bonus for gin or for going rummy."""
    if view.knock_limit >= 0:
        return points + view.rules.gin_bonus
    return points if view.has_played[seat] else points * view.rules.rummy_multiplier


def _need(view: View, seat: int) -> int:
    """The points that the seat lacks to win the match. With no target, more than any game gives."""
    return (view.target or 2**20) - view.scores[seat]


def _gap(need: int, points: int) -> int:
    return min(max(need - points, -_NEAR), _NEAR)


def _of_ranks(cards: CardSet) -> CardSet:
    """All four cards of each of their ranks: the suits are folded onto one, which is then repeated."""
    bits = cards._bits
    return cards_of(((bits | bits >> 16 | bits >> 32 | bits >> 48) & 0x1FFF) * ACES)


def _in_sets(cards: CardSet) -> CardSet:
    """The cards that share a rank with two of these, other than themselves."""
    bits = cards._bits
    clubs, diamonds, hearts, spades = bits & 0x1FFF, bits >> 16 & 0x1FFF, bits >> 32 & 0x1FFF, bits >> 48
    two = (clubs | diamonds) & (hearts | spades) | clubs & diamonds | hearts & spades
    three = clubs & diamonds & (hearts | spades) | hearts & spades & (clubs | diamonds)
    return cards_of(two * ACES & ~bits | three * ACES)


def _in_runs(lower: CardSet, higher: CardSet) -> CardSet:
    """The cards that make a run with one of `lower` and one of `higher`, in that order."""
    below, above = _moved(lower, -1) & _moved(higher, -2), _moved(lower, 2) & _moved(higher, 1)
    return below | _moved(lower, 1) & _moved(higher, -1) | above


def _moved(cards: CardSet, ranks: int) -> CardSet:
    """Each card moved up its suit by at most two ranks, or down, with aces low."""
    bits = cards._bits & NATURALS
    return cards_of((bits << ranks if ranks > 0 else bits >> -ranks) & NATURALS)
