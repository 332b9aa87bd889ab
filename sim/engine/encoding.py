"""A View as an agent's observation, and its choices as numbered actions. docs/environments.md lists both.

This encoding has room for one decision of a game's own, a yes or no, and for two figures. A game that needs
more puts its own kernels in place of the three hooks, and gives their sizes in its `Encoding`.
"""

from sim.cards.cards import NATURALS
from sim.engine import layout as at
from sim.engine import move_generation
from sim.engine.bits import SUIT, lowest_card, up
from sim.engine.melds import is_set, missing_from_set, outs, span_of
from sim.engine.move_generation import hand_twins, seat_after, unseen, unseen_twins
from sim.engine.piles import pile_card
from sim.engine.solver import deadwood, unmatched
from sim.native.kernel import Words, exported_routine, kernel, routine, vector_routine
from sim.native.primitives import choose, count, first_bit, int8s, int32s, last_bit

N_CARDS = 54
N_PLANES = 10
N_FIGURES = 10 + 2 * at.MAX_PLAYERS
OBSERVATION_SIZE = N_PLANES * N_CARDS + N_FIGURES
#: The bytes before the figures, of which 4 and 9 are the game's own.
FIGURES_AT = 4 * N_PLANES * N_CARDS

DRAW_STOCK, TAKE_DISCARD, STOP_PLAYING, BEST_PLAY, GO_RUMMY, OWN_NO, OWN_YES = range(7)
DISCARD, MELD_RUN, MELD_SET, ONTO_RUN, ONTO_SET, N_ACTIONS = range(7, 7 + 6 * N_CARDS, N_CARDS)

_ONE = 127 << 23  # The bits of 1 as a 32-bit float.


@kernel
def packed(cards: int) -> int:
    """The cards without the spare bits between the suits, so that each is at its number from 0 to 53."""
    low = cards & SUIT | cards >> 3 & SUIT << 13
    return low | cards >> 6 & SUIT << 26 | cards >> 9 & (SUIT << 2 | 3) << 39


@vector_routine
def write_plane(start: int, plane: int, cards: int, halves: int) -> None:
    """1 for each of the cards, but 0.5 for those among `halves`: one copy of the two that there are."""
    values, bits, low = int32s(start + 4 * N_CARDS * plane), packed(cards), packed(halves)
    for card in range(N_CARDS):
        values[card] = -(bits >> card & 1) & _ONE - ((low >> card & 1) << 23)


@kernel
def fraction(number: int, shift: int) -> int:
    """The bits of the 32-bit float `number / 2**shift`, kept between 0 and 1.

    The place of the number's top bit gives the exponent, and the bits below it are the mantissa.
    """
    top = last_bit(number | 1)
    bits = _ONE + (top - shift << 23) + (number << 23 >> top) - (1 << 23)
    return choose(number > 0, min(bits, _ONE), 0)


@exported_routine
def observe(game: Words, phase: int, start: int) -> None:
    """A hook: writes the observation to the 32-bit floats at an address. It reads only visible words."""
    usual_observation(game, phase, start)


@routine
def usual_observation(game: Words, phase: int, start: int) -> None:
    hand, twins, size, seat = game[at.HAND], hand_twins(game), game[at.PILE_SIZE], game[at.SEAT]
    figures, known, known_twins, two = int32s(start + FIGURES_AT), 0, 0, game[at.DECK_TWINS]
    for place in range(at.MAX_PLAYERS):
        is_seated = place < game[at.N_PLAYERS]
        figures[10 + place] = fraction(is_seated * game[at.HAND_SIZES + seat], 4)
        figures[10 + at.MAX_PLAYERS + place] = _ONE * (is_seated & game[at.HAS_PLAYED] >> seat)
        if is_seated and place:
            known_twins |= game[at.KNOWN_TWINS + seat] | known & game[at.KNOWN + seat]
            known |= game[at.KNOWN + seat]
        seat = seat_after(game, seat)
    loose = unmatched(game, hand, twins)
    write_plane(start, 0, hand, two & ~twins)
    write_plane(start, 1, loose, two & ~game[at.LEFT_TWINS])
    write_plane(start, 2, outs(game, hand, twins), 0)
    write_plane(start, 3, 1 << pile_card(game, size - 1) if size else 0, 0)
    write_plane(start, 4, game[at.PILE_CARDS], two & ~game[at.PILE_TWINS])
    write_plane(start, 5, game[at.TABLE_CARDS] | game[at.TABLE_ONCE], ~game[at.TABLE_CARDS])
    write_plane(start, 6, game[at.TABLE_OPEN], 0)
    write_plane(start, 7, unseen(game), two & ~unseen_twins(game))
    write_plane(start, 8, known, two & ~known_twins)
    write_plane(start, 9, game[at.DISCARDED + move_generation.next_seat(game)], 0)
    for asked in range(at.DRAW, at.DISCARD + 1):
        figures[asked - at.DRAW] = _ONE * (phase == asked)
    figures[3] = _ONE * (at.DISCARD < phase < at.OVER)
    figures[4] = figures[9] = 0
    figures[5] = _ONE * (game[at.PLAYED_NOW] != 0)
    figures[6] = fraction(deadwood(game, hand, twins), 7)
    figures[7] = fraction(game[at.STOCK_SIZE], 6)
    figures[8] = fraction(game[at.TURN], 7)


@kernel
def number_of(card: int) -> int:
    return first_bit(packed(card))


@kernel
def meld_action(game: Words) -> int:
    """The action of the meld that is proposed, or -1: only melds of three have one."""
    cards = game[at.PLAY_CARDS]
    if count(cards) > 3:
        return -1
    if is_set(cards):
        return MELD_SET + number_of(lowest_card(missing_from_set(cards) & NATURALS))
    span = span_of(cards, game[at.PLAY_STANDS])
    return MELD_RUN + number_of(span & ~up(span))


@kernel
def lay_off_action(game: Words) -> int:
    first = choose(is_set(game[at.MELD_CARDS + game[at.PLAY_MELD]]), ONTO_SET, ONTO_RUN)
    return first + number_of(game[at.PLAY_CARDS])


@exported_routine
def write_mask(game: Words, phase: int, start: int) -> None:
    """A hook: sets the bytes of the legal actions, among the zeroed ones at the address `start`."""
    usual_mask(game, phase, start)


@routine
def usual_mask(game: Words, phase: int, start: int) -> None:
    mask = int8s(start)
    if phase == at.DRAW or at.DISCARD < phase < at.OVER:
        no = choose(phase == at.DRAW, DRAW_STOCK, OWN_NO)
        mask[no], mask[no + 1] = 1, move_generation.next_reply(game, phase, 1) == 1
    elif phase == at.DISCARD:
        cards = packed(move_generation.discardable(game))
        while cards:
            mask[DISCARD + first_bit(cards)] = 1
            cards &= cards - 1
    elif phase == at.PLAY:
        mask[STOP_PLAYING], mask[BEST_PLAY] = move_generation.may_stop(game), 1
        mask[GO_RUMMY] = move_generation.can_go_rummy(game)
        cursor = move_generation.next_legal_meld(game, 0)
        while cursor:
            mask[max(meld_action(game), BEST_PLAY)] = 1
            cursor = move_generation.next_legal_meld(game, cursor)
        cursor = move_generation.next_legal_lay_off(game, 0)
        while cursor:
            mask[lay_off_action(game)] = 1
            cursor = move_generation.next_legal_lay_off(game, cursor)


@exported_routine
def reply_for(game: Words, action: int) -> int:
    """A hook: the reply for an action in the mask. Of the plays that share one, the first is proposed."""
    return usual_reply_for(game, action)


@routine
def usual_reply_for(game: Words, action: int) -> int:
    if action >= ONTO_RUN:
        cursor = move_generation.next_legal_lay_off(game, 0)
        while cursor and lay_off_action(game) != action:
            cursor = move_generation.next_legal_lay_off(game, cursor)
        return at.PUT_LAY_OFF
    if action >= MELD_RUN:
        cursor = move_generation.next_legal_meld(game, 0)
        while cursor and meld_action(game) != action:
            cursor = move_generation.next_legal_meld(game, cursor)
        return at.PUT_MELD
    if action >= DISCARD:
        return action - DISCARD + 3 * min((action - DISCARD) // 13, 3)
    if action == BEST_PLAY:
        return move_generation.best_play(game)
    if action == STOP_PLAYING:
        return at.STOP
    if action == GO_RUMMY:
        return at.DECLARE_RUMMY
    return (action == TAKE_DISCARD) | (action == OWN_YES)
