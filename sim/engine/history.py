"""Reads a game's history, which `log.record` writes, and gives an imagined game one that fits its hands."""

from sim.cards.cards import SECOND_JOKERS
from sim.engine import layout as at
from sim.engine.bits import lowest_card, twins_at, without
from sim.engine.log import ACTION_MASK, ACTION_SHIFT, KEY_MASK, NO_CARDS, SEAT_SHIFT, cards_moved
from sim.engine.melds import doubled_in
from sim.engine.piles import stream_for
from sim.native.kernel import Words, exported_kernel, exported_routine, kernel, routine
from sim.native.primitives import choose, count, first_bit, high_product

#: Compiled code that calls none of these needs no history.
READERS = ("history_size", "roll_out")


@exported_kernel
def history_size(game: Words) -> int:
    return game[at.HISTORY_SIZE]


@kernel
def action_of(move: int) -> int:
    return move >> ACTION_SHIFT & ACTION_MASK


@kernel
def seat_of(move: int) -> int:
    return move >> SEAT_SHIFT & 7


@exported_kernel
def seen_by(move: int, seat: int) -> int:
    """The move, without its card if that went from the stock to another seat."""
    is_secret = (action_of(move) == at.DREW_STOCK) & (seat_of(move) != seat)
    return choose(is_secret, move & ~KEY_MASK | NO_CARDS, move)


@exported_kernel
def past_move(game: Words, place: int) -> int:
    return game[at.HISTORY + place]


@exported_routine
def forget_hidden(game: Words) -> None:
    """Wipes all that the seat may not know, but for its own random stream."""
    own = at.SEAT_STREAMS + game[at.SEAT]
    for word in range(at.VISIBLE, at.FIRST_CARDS):
        if word != own:
            game[word] = 0
    game[at.LEFT_TWINS] = game[at.PLAY_CARDS] = game[at.PLAY_STANDS] = game[at.PLAY_MELD] = 0
    for place in range(game[at.HISTORY_SIZE]):
        game[at.HISTORY + place] = seen_by(past_move(game, place), game[at.SEAT])


@kernel
def copy_history(game: Words, source: Words) -> None:
    """A game that keeps no history gets none."""
    game[at.HISTORY_SIZE] = min(source[at.HISTORY_SIZE], game[at.HISTORY_ROOM])
    for place in range(game[at.HISTORY_SIZE]):
        game[at.HISTORY + place] = source[at.HISTORY + place]
    for meld in range(choose(source[at.WIDE_LOG], source[at.N_MELDS], 0)):
        game[at.FIRST_CARDS + meld] = source[at.FIRST_CARDS + meld]
        game[at.FIRST_STANDS + meld] = source[at.FIRST_STANDS + meld]


@kernel
def fill_draw(game: Words, seat: int, stop: int, card: int, skipped: int) -> None:
    """Gives a card to one of the seat's blank draws, counting back from `stop`. Past those, it was dealt."""
    blank = at.DREW_STOCK << ACTION_SHIFT | seat << SEAT_SHIFT | NO_CARDS
    for place in range(stop - 1, -1, -1):
        if past_move(game, place) & (8 << SEAT_SHIFT) - 1 == blank:
            if not skipped:
                game[at.HISTORY + place] ^= NO_CARDS ^ first_bit(card)
                return
            skipped -= 1


@routine
def imagine_draws(game: Words, seat: int) -> None:
    """Says when each card that the seat has shown, or is imagined to hold, came to it: at any time it could.

    Of its `hidden` cards, `recycled` were drawn after a reshuffle. Those must have been `seen` in the pile.
    """
    hidden, recycled, is_reshuffled, seen, known, known_twins = game[at.HAND_SIZE], 0, 0, 0, 0, 0
    for place in range(game[at.HISTORY_SIZE] + 1):
        shown, twins = 0, 0
        if place == game[at.HISTORY_SIZE]:
            shown, twins = game[at.HANDS + seat], twins_at(game, at.HANDS_TWINS + seat)
        else:
            move = past_move(game, place)
            moved = cards_moved(game, move)
            is_reshuffled |= action_of(move) == at.RESHUFFLED
            if seat_of(move) == seat and action_of(move) == at.DREW_STOCK:
                game[at.HISTORY + place] = seen_by(move, -1)
                hidden, recycled = hidden + 1, recycled + is_reshuffled
            elif seat_of(move) == seat and action_of(move) == at.DREW_DISCARD:
                known, known_twins = known | moved, known_twins | known & moved
            elif seat_of(move) == seat and at.MELDED <= action_of(move) <= at.DISCARDED_CARD:
                shown, twins = moved & ~SECOND_JOKERS, doubled_in(moved, 0)
        cards = shown & ~known | twins & ~known_twins
        known, twins = known & ~shown | known_twins & ~twins, twins & ~known
        known_twins &= ~shown
        while cards:
            card = lowest_card(cards & seen) if cards & seen else lowest_card(cards)
            if recycled and (card & seen or hidden == recycled):
                fill_draw(game, seat, place, card, 0)
                recycled -= 1
            else:
                chance = stream_for(game[at.CARD_STREAM], 64 * place + count(cards))
                fill_draw(game, seat, place, card, recycled + high_product(chance, hidden - recycled))
            hidden, cards, twins = hidden - 1, without(cards, twins, card), twins & ~card
        if place < game[at.HISTORY_SIZE]:
            seen |= cards_moved(game, seen_by(past_move(game, place), -1))


@kernel
def imagine_history(game: Words, view: Words) -> None:
    """The View's history, in which the other seats drew what suits their imagined hands."""
    copy_history(game, view)
    for seat in range(choose(game[at.HISTORY_SIZE], game[at.N_PLAYERS], 0)):
        if seat != game[at.SEAT]:
            imagine_draws(game, seat)
