"""Learns from sample games how likely a seat is to hold each unseen card, rather than the stock.

This is logistic regression on *clues*. A clue is a number made of a few facts about a card, such as what has
become of its neighbours, and each value of it has a weight. Log odds and chances are in fixed point.
`work` is a block of words, laid out below. `weights` has, for each value of each clue, its weight and how
much has been learnt of it.
"""

from sim.engine import layout as at
from sim.engine.bits import card_points, twins_at, without
from sim.engine.history import action_of, past_move, seat_of
from sim.engine.log import NO_CARDS, TURN_SHIFT
from sim.engine.melds import meldable
from sim.engine.move_generation import hidden_in_hand, maybe_held, maybe_in_stock, unseen_twins
from sim.engine.piles import pile_card
from sim.native.kernel import Words, exported_routine, kernel, routine
from sim.native.primitives import choose, count, first_bit, last_bit

#: A chance of 1, and log odds of 1.
CERTAIN, LOGIT = 1 << 16, 1 << 24
#: The chances are tabulated for log odds up to REACH either way, in so many STEPS to 1.
REACH, STEPS = 8, 64
#: A card has this many clues, whose values lie in tables. Clues that mirror each other share one.
N_CLUES, _TABLES, _VALUES = 17, 13, 4096
#: One more table corrects the log odds that the others give, so that they are calibrated.
WEIGHT_WORDS = 2 * (_TABLES + 1) * _VALUES

# What is given: the table of chances, and for each card the other two of its three runs and its three sets.
CHANCES = 0
PARTNERS = CHANCES + 2 * REACH * STEPS
# For each card: its state and its story, how far it would explain a card taken, its log odds before and
# after their correction, and its clues.
STATE, STORY, EXPLAINS, RAW_ODDS, ODDS, CLUES = range(PARTNERS + 12 * 64, PARTNERS + 18 * 64, 64)
WORK_WORDS = CLUES + 64 * N_CLUES

# A card's state, as it bears on the seat. A known card is LOOSE unless it is in a meld of known cards.
_GONE, _OPEN, _LOOSE, _MELDED, _ELSEWHERE, _PASSED, _THROWN, _JUST_THROWN = range(8)
# Its story is 0, or what the seat last did with it, plus how long ago from 0 to 4.
_PASS, _TAKE, _THROW, _SWAP = range(8, 28, 5)
#: A meld with a known card in it is this many times as likely as one with an unseen card there.
_KNOWN_WEIGHT = 6
_RATE = 8  # of learning: 8 * CERTAIN / LOGIT is 0.03


@kernel
def turns_had(game: Words, seat: int) -> int:
    return (game[at.TURN] - 2 - seat) // game[at.N_PLAYERS] + 1


@kernel
def tell(game: Words, work: Words, index: int, deed: int, turns_ago: int) -> None:
    age = turns_ago // game[at.N_PLAYERS]
    work[STORY + index] = deed + min(age, 2) + (age >= 4) + (age >= 7)


@kernel
def tell_stories(game: Words, work: Words, seat: int) -> None:
    """From the history. Without one, the seat is taken to have passed over all that it did not throw."""
    for index in range(64):
        work[STORY + index] = choose(game[at.DISCARDED + seat] >> index & 1, _THROW + 3, 0)
    for place in range(choose(game[at.HISTORY_SIZE], 0, game[at.PILE_SIZE])):
        index, depth = pile_card(game, place), game[at.PILE_SIZE] - 1 - place
        if depth or work[STORY + index]:
            tell(game, work, index, choose(work[STORY + index], _THROW, _PASS), depth)
    top, took = NO_CARDS, False
    for place in range(game[at.HISTORY_SIZE]):
        move = past_move(game, place)
        action, index = action_of(move), move & 63
        turns_ago = max(game[at.TURN] - 1 - (move >> TURN_SHIFT), 0)
        if seat_of(move) == seat and (action == at.DREW_STOCK or (action >= at.OWN_ACTION and index == top)):
            tell(game, work, top, _PASS, turns_ago)
            took = False
        elif seat_of(move) == seat and action == at.DREW_DISCARD:
            tell(game, work, index, _TAKE, turns_ago)
            took = True
        elif seat_of(move) == seat and action == at.DISCARDED_CARD:
            tell(game, work, index, choose(took, _SWAP, _THROW), turns_ago)
        if action == at.DISCARDED_CARD or action == at.UPCARD or action == at.RESHUFFLED:
            top = index
    work[STORY + NO_CARDS] = 0


@kernel
def find_states(game: Words, work: Words, seat: int) -> int:
    """Returns the fewest points of a card that the seat has just thrown, up to 11."""
    known, unseen, least = game[at.KNOWN + seat], maybe_held(game, seat), 11
    melded, held = meldable(game, known, 0), game[at.DECK] & ~game[at.PILE_CARDS] & ~game[at.TABLE_CARDS]
    for index in range(64):
        card, story = 1 << index, work[STORY + index]
        state = choose(card & unseen, _OPEN, choose(card & held, _ELSEWHERE, _GONE))
        if card & known:
            state = choose(card & melded, _MELDED, _LOOSE)
        elif story >= _THROW:
            is_recent = (story - _THROW) % 5 <= 2
            state = choose(is_recent, _JUST_THROWN, _THROWN)
            least = min(least, choose(is_recent, card_points(game, index), least))
        elif _PASS <= story < _TAKE:
            state = _PASSED
        work[STATE + index], work[EXPLAINS + index] = state, 0
        work[STORY + index] = choose(story and state != _MELDED, story, state)
    return least


@kernel
def partner(work: Words, index: int, place: int) -> int:
    return work[PARTNERS + 12 * index + place]


@kernel
def presence(work: Words, index: int) -> int:
    state = work[STATE + index]
    return choose(_LOOSE <= state <= _MELDED, _KNOWN_WEIGHT, state == _OPEN)


@kernel
def meld_weight(work: Words, index: int, meld: int) -> int:
    """0 if the seat cannot hold the other two cards of one of this card's six melds."""
    return presence(work, partner(work, index, 2 * meld)) * presence(work, partner(work, index, 2 * meld + 1))


@kernel
def explain_takes(game: Words, work: Words, seat: int) -> None:
    """A card is mostly taken for a meld. Each partner gets its share of the melds that there can be."""
    cards = game[at.KNOWN + seat]
    while cards:
        index, total = first_bit(cards), 0
        for meld in range(6):
            total += meld_weight(work, index, meld)
        for place in range(choose(work[STATE + index] == _LOOSE and total, 12, 0)):
            work[EXPLAINS + partner(work, index, place)] += 64 * meld_weight(work, index, place >> 1) // total
        cards &= cards - 1


@kernel
def note_clues(game: Words, work: Words, seat: int, index: int, stage: int, least: int) -> None:
    """`stage` is how far the game has got, from 0 to 7. `melds` counts the card's runs and sets still open.

    `below` and `above` are the states of the two cards on each side of it in its suit.
    """
    low, high = partner(work, index, 1), partner(work, index, 4)
    below = 8 * work[STATE + partner(work, index, 0)] + work[STATE + low]
    above = 8 * work[STATE + partner(work, index, 5)] + work[STATE + high]
    clues, kin, melds = CLUES + N_CLUES * index, 0, 0
    for meld in range(3):
        other = partner(work, index, 6 + 2 * meld)
        work[clues + meld] = work[STORY + other]
        kin += 1 << 2 * work[STATE + other]  # It counts the cards of this rank in each state.
        melds += 4 * (meld_weight(work, index, meld) > 0) + (meld_weight(work, index, 3 + meld) > 0)
    explains, points = min(work[EXPLAINS + index] + 7 >> 3, 15), min(card_points(game, index), 15)
    played, hidden = game[at.HAS_PLAYED] >> seat & 1, min(hidden_in_hand(game, seat), 15)
    work[clues + 3] = _VALUES + 2 * work[STORY + low] + (work[STATE + high] == _OPEN)
    work[clues + 4] = _VALUES + 2 * work[STORY + high] + (work[STATE + low] == _OPEN)
    work[clues + 5] = 2 * _VALUES + 8 * below + stage // 3
    work[clues + 6] = 2 * _VALUES + 8 * above + stage // 3
    work[clues + 7] = 3 * _VALUES + 64 * min(below, above) + max(below, above)
    work[clues + 8] = 4 * _VALUES + kin % 4093
    work[clues + 9] = 5 * _VALUES + 16 * explains + hidden
    work[clues + 10] = 6 * _VALUES + 16 * explains + melds
    work[clues + 11] = 7 * _VALUES + 16 * melds + 2 * stage + played
    work[clues + 12] = 8 * _VALUES + 16 * melds + points
    work[clues + 13] = 9 * _VALUES + 64 * melds + (least - points + 16) // 3 * 4 + stage // 3
    work[clues + 14] = 10 * _VALUES + 256 * (index & 15) + 8 * work[STORY + index] + stage
    work[clues + 15] = 11 * _VALUES + 4 * hidden + 2 * played + (game[at.TABLE_OPEN] >> index & 1)
    work[clues + 16] = 12 * _VALUES + 8 * (index >> 4) + stage


@kernel
def chance_of(work: Words, odds: int) -> int:
    return work[CHANCES + max(min(odds // (LOGIT // STEPS) + REACH * STEPS, 2 * REACH * STEPS - 1), 0)]


@kernel
def correction_for(odds: int) -> int:
    return _TABLES * _VALUES + max(min(odds // (LOGIT // 2) + 2 * REACH, 4 * REACH), 0)


@routine
def balance(work: Words, odds: int, cards: int, twins: int, total: int, n_steps: int) -> None:
    """Shifts the log odds at word `odds`, by Newton's method, until the cards' chances sum to `total`."""
    shift = 0
    for _ in range(n_steps):
        lack, slope, left = total, 1, cards
        while left:
            chance = chance_of(work, work[odds + first_bit(left)] + shift)
            copies = 1 + (twins >> first_bit(left) & 1)
            lack, slope = lack - copies * chance, slope + copies * (chance * (CERTAIN - chance) // CERTAIN)
            left &= left - 1
        shift += max(min(lack * LOGIT // slope, 2 * LOGIT), -2 * LOGIT)
    for index in range(64):
        work[odds + index] = choose(cards >> index & 1, work[odds + index] + shift, 0)


@routine
def weigh_cards(game: Words, work: Words, weights: Words, seat: int, cards: int, total: int) -> None:
    """Gives these cards their clues, and log odds at which their unseen copies' chances sum to `total`."""
    tell_stories(game, work, seat)
    least, turns = find_states(game, work, seat), turns_had(game, seat)
    explain_takes(game, work, seat)
    stage, left = min(turns, 4) + (turns >= 5) + (turns >= 7) + (turns >= 10), cards
    while left:
        index, odds = first_bit(left), 0
        note_clues(game, work, seat, index, stage, least)
        for clue in range(N_CLUES):
            odds += weights[2 * work[CLUES + N_CLUES * index + clue]]
        work[RAW_ODDS + index] = odds
        left &= left - 1
    balance(work, RAW_ODDS, cards, cards & unseen_twins(game), total, 3)
    for index in range(64):
        work[ODDS + index] = work[RAW_ODDS + index] + weights[2 * correction_for(work[RAW_ODDS + index])]
    balance(work, ODDS, cards, cards & unseen_twins(game), total, 1)


@kernel
def nudge(weights: Words, value: int, chance: int, is_held: int, rate: int) -> None:
    """A step of AdaGrad. Halving the place of the top bit takes a rough square root."""
    learnt = weights[2 * value + 1] + chance * (CERTAIN - chance) // CERTAIN
    weights[2 * value] += (is_held * CERTAIN - chance) * rate >> (last_bit(learnt // CERTAIN + 1) >> 1)
    weights[2 * value + 1] = learnt


@routine
def learn_hand(game: Words, work: Words, weights: Words, seat: int) -> None:
    """Learns from the cards that may be either in the seat's hand or in the stock, and are in one of them."""
    cards, known = maybe_held(game, seat) & maybe_in_stock(game), game[at.KNOWN + seat]
    for other in range(game[at.N_PLAYERS]):
        cards &= choose(other == seat, cards, ~game[at.HANDS + other])
    twins, held_twins = cards & unseen_twins(game), cards & twins_at(game, at.HANDS_TWINS + seat)
    held, held_twins = cards & game[at.HANDS + seat] & ~known | held_twins, held_twins & ~known
    if held and cards & ~held:
        weigh_cards(game, work, weights, seat, cards, CERTAIN * (count(held) + count(held_twins)))
        while cards:
            index = first_bit(cards)
            raw, card, is_held = work[RAW_ODDS + index], 1 << index, held >> index & 1
            chance = chance_of(work, raw)
            for clue in range(N_CLUES):
                nudge(weights, work[CLUES + N_CLUES * index + clue], chance, is_held, _RATE)
            nudge(weights, correction_for(raw), chance_of(work, work[ODDS + index]), is_held, 3 * _RATE)
            cards, twins = without(cards, twins, card), twins & ~card
            held, held_twins = without(held, held_twins, card & held), held_twins & ~card


@exported_routine
def read_hand(game: Words, work: Words, weights: Words, seat: int) -> None:
    """Leaves in ODDS those of the seat against the stock, for each card that it may hold."""
    cards, hidden = maybe_held(game, seat), 0
    for other in range(game[at.N_PLAYERS]):
        hidden += hidden_in_hand(game, other)
    # Its share of the cards that have left the stock: before a reshuffle, just its hidden cards.
    twins = unseen_twins(game)
    drawn = CERTAIN * (
        count(maybe_in_stock(game)) + count(twins & game[at.STOCK_POOL_TWINS]) - game[at.STOCK_SIZE]
    )
    held = drawn * hidden_in_hand(game, seat) // max(hidden, 1)
    share = CERTAIN * held // max(held + CERTAIN * game[at.STOCK_SIZE], 1)
    weigh_cards(game, work, weights, seat, cards, share * (count(cards) + count(cards & twins)))
    has_moved = game[at.KNOWN + seat] | (game[at.TURN] > seat + 1)
    for index in range(64):
        has_moved |= work[STATE + index] >= _PASSED
    for index in range(choose(has_moved, 0, 64)):
        work[ODDS + index] = 0  # A hand that is as it was dealt can only be even.
