"""Imagined games: played on from a View in a block of their own, which gets only its visible words.

For hidden hands as good as the opponents' really are, the strategies first play sample games, with a note of
every hidden hand at every *moment*: what the seat to move can see of it, and its *shape*, which says how good
it is. To imagine a hand, the shape is taken from a note of a like moment, and unseen cards are swapped in and
out until the hand has it. Which cards those are can be steered by the chances that `clues` learns.
"""

from sim.cards.cards import NATURALS
from sim.engine import layout as at
from sim.engine.bits import (
    add_twins,
    lowest_card,
    nth_card,
    or_else,
    points_with,
    take_twins,
    twins_at,
    without,
)
from sim.engine.clues import CERTAIN, learn_hand, turns_had
from sim.engine.history import copy_history, imagine_history
from sim.engine.loop import ask, binding_at, first_phase, is_interpreted, play_on, reset_strategy, step
from sim.engine.melds import meldable, near_melds, outs, partners
from sim.engine.move_generation import (
    hand_size,
    hidden_in_hand,
    look_from,
    maybe_held,
    maybe_in_stock,
    unseen,
    unseen_twins,
)
from sim.engine.piles import below, deal, next_word, seed_seats, stream_for
from sim.engine.solver import forget_solved, unmatched
from sim.native.kernel import Words, exported_routine, kernel, routine
from sim.native.primitives import (
    address,
    byte_field,
    choose,
    count,
    first_bit,
    high_product,
    int8s,
    int64s,
    rarely,
)

#: The bytes of a moment, each with how much a difference of one in it matters.
MOMENT = {
    "hand size": 250,
    "has played": 250,
    "turns had, on a scale that slows down": 10,
    "known cards": 20,
    "known cards in melds": 10,
    "the mover has played, and melded, in this turn": 30,
    "unseen cards that can be laid off": 7,
    "the mover's cards that are yet to be melded": 3,
    "reshuffles": 20,
    "the game's own number": 5,
}
#: The bytes of a shape, each with how much a difference of one in it matters.
SHAPE = {
    "loose cards": 100,
    "their points": 6,
    "loose cards with a partner": 30,
    "unseen outs, twice if they meld with loose cards": 18,
    "outs in the mover's hand": 18,
    "outs in the discard pile": 25,
    "known cards that are loose": 55,
}
N_PARTS = len(SHAPE)
# Kernels have no tuples, so the weights are the bytes of words.
_SHAPE_WEIGHTS, _MOMENT_WEIGHTS, _MORE_WEIGHTS = (
    int.from_bytes(bytes(weights), "little")
    for weights in (list(SHAPE.values()), list(MOMENT.values())[:8], list(MOMENT.values())[8:])
)
#: A note is a shape, then a moment. They come in groups, with one for each seat from the mover's next on.
NOTE_BYTES = N_PARTS + len(MOMENT)
#: The words at LESSONS: how many notes there are to each hand that is learnt from, the address of the work
#: space of `clues`, and then that of each other seat's weights.
_NOTES_A_LESSON, _WORK = range(2)
#: `Rollouts` takes this many groups of notes.
ROLLOUT_NOTES = 2**15
#: A sample game is given up after this many turns, lest one endless game fill the sample.
LONGEST_SAMPLE = 120
#: The last game may add a group of notes for each turn, and two for each card that is played.
SPARE_NOTES = 2 * (LONGEST_SAMPLE + 108)

_NOTES_TRIED = 400  # for each hand, to find one of a like moment
_SWAPS = 150  # tried for each hand
_SETBACK = 128  # the most by which a first swap may take the hands further from their shapes
#: The appeal, in units of misfit, that a card gains for each time too few that it has been held.
_PULL, _MOST_APPEAL = 16, 600 * CERTAIN
_FOUND = at.HAND_POINTS  # Free until the game ends, so it holds a note of a hand on trial.

#: The fault when the unseen cards cannot be shared out as the View says.
NO_WORLD = -100


@kernel
def capped(number: int) -> int:
    return max(min(number, 127), -8)


@kernel
def loose_in(game: Words, hand: int, twins: int) -> int:
    """A hook: the cards that keep a hand from going out, with their twins in LEFT_TWINS."""
    return unmatched(game, hand, twins)


@routine
def note_shape(game: Words, seat: int, hand: int, twins: int, place: int) -> None:
    """Writes how good a seat's hand is, in the order of SHAPE."""
    loose, hidden = loose_in(game, hand, twins), unseen(game)
    loose_twins = twins_at(game, at.LEFT_TWINS)
    melding, extending, parts = outs(game, loose, 0), outs(game, hand, 0), int8s(place)
    parts[0] = count(loose) + count(loose_twins)
    parts[1] = capped(points_with(game, loose, loose_twins))
    parts[2] = count(near_melds(game, loose))
    parts[3] = capped(2 * count(melding & hidden & ~hand) + count(extending & hidden))
    parts[4] = count(melding & game[at.HAND])
    parts[5] = count(extending & game[at.PILE_CARDS])
    parts[6] = count(loose & game[at.KNOWN + seat])


@kernel
def note_hand(game: Words, seat: int, place: int) -> None:
    note_shape(game, seat, game[at.HANDS + seat], twins_at(game, at.HANDS_TWINS + seat), place)


@kernel
def yet_to_meld(game: Words) -> int:
    """A hook: how far the mover has got. Its melds leave the other cards likelier to meld too."""
    return hand_size(game)


@kernel
def own_moment(game: Words) -> int:
    """A hook: a number that all can see, and that bears on how the game is played."""
    return 0


@routine
def note_moment(game: Words, seat: int, place: int) -> None:
    """Writes what the mover can see of another seat to an address, in the order of MOMENT."""
    moment, turns, known = int8s(place), turns_had(game, seat), game[at.KNOWN + seat]
    moment[0] = game[at.HAND_SIZES + seat]
    moment[1] = game[at.HAS_PLAYED] >> seat & 1
    moment[2] = 60 * turns // (turns + 10)
    moment[3] = count(known)
    moment[4] = count(meldable(game, known, 0))
    moment[5] = (game[at.PLAYED_NOW] != 0) + game[at.MELDED_NOW]
    moment[6] = count(game[at.TABLE_OPEN] & unseen(game))
    moment[7] = capped(yet_to_meld(game))
    moment[8] = capped(game[at.RESHUFFLES])
    moment[9] = capped(own_moment(game))


@kernel
def seat_from(game: Words, first: int) -> None:
    """Gives binding 0 to this seat, and the others to the seats after it."""
    for seat in range(game[at.N_PLAYERS]):
        game[at.STRATEGY_AT + seat] = (seat - first + game[at.N_PLAYERS]) % game[at.N_PLAYERS]


@exported_routine
def begin_sample(game: Words, number: int) -> int:
    """Deals a sample game, greets the compiled strategies and waits for the first draw."""
    deal(game, number, 0)
    seat_from(game, number % game[at.N_PLAYERS])
    if not greet_seats(game):
        return at.BAILED_OUT
    while game[at.PHASE] == at.START:
        step(game, 0)
    return 0


@kernel
def take_note(game: Words, seat: int, after: int) -> None:
    note_hand(game, seat, game[at.NOTES_END])
    note_moment(game, seat, game[at.NOTES_END] + N_PARTS)
    game[at.NOTES_END] += NOTE_BYTES
    lessons, chance = int64s(game[at.LESSONS]), stream_for(game[at.CARD_STREAM], 8 * game[at.TURN] + seat)
    if game[at.LESSONS] and not high_product(chance, lessons[_NOTES_A_LESSON]):
        learn_hand(game, int64s(lessons[_WORK]), int64s(lessons[_WORK + after]), seat)


@exported_routine
def play_sample(game: Words, every_mover: int) -> int:
    """Plays on as `play_on` does, and adds to the notes.

    They are taken when binding 0, or else `every_mover`, begins a turn or has played to the table.
    """
    while game[at.PHASE] != at.OVER and game[at.TURN] <= LONGEST_SAMPLE:
        mover, phase = game[at.SEAT], game[at.PHASE]
        if (every_mover or game[at.STRATEGY_AT + mover] == 0) and (
            phase == first_phase(game) or game[at.PLAYED_NOW]
        ):
            for after in range(1, game[at.N_PLAYERS]):
                take_note(game, (mover + after) % game[at.N_PLAYERS], after)
        binding = binding_at(game, mover)
        if is_interpreted(game, binding, phase):
            return at.WAITING + phase
        reply = ask(game, binding, phase)
        fault = at.BAILED_OUT if reply < 0 else step(game, reply)
        if fault:
            return fault
    return at.FINISHED


@kernel
def any_card(game: Words, cards: int) -> int:
    return 1 << nth_card(cards, below(game, at.CARD_STREAM, count(cards)))


@kernel
def place_of(game: Words, card: int) -> int:
    """The seat that is imagined to hold an unseen card, or N_PLAYERS for the stock. Of two copies, either."""
    place = 0
    while not card & game[at.PLACE_CARDS + place]:
        place += 1
    if rarely(card & unseen_twins(game)) and below(game, at.CARD_STREAM, 2):
        place = game[at.N_PLAYERS]
        while not card & game[at.PLACE_CARDS + place]:
            place -= 1
    return place


@kernel
def may_take(game: Words, place: int) -> int:
    """The cards that a place may get one more of. The stock may have had only one copy to begin with."""
    has_enough = choose(
        place == game[at.N_PLAYERS], game[at.PLACE_CARDS + place] & ~game[at.STOCK_POOL_TWINS], 0
    )
    return game[at.PLACE_POOL + place] & ~has_enough


@kernel
def exchange(game: Words, place: int, given: int, taken: int) -> None:
    game[at.PLACE_CARDS + place] ^= take_twins(game, at.PLACE_TWINS + place, given)
    add_twins(game, at.PLACE_TWINS + place, game[at.PLACE_CARDS + place] & taken)
    game[at.PLACE_CARDS + place] |= taken


@kernel
def deal_place(game: Words, seat: int) -> None:
    """Makes a seat's hand of its known cards and those that it has been given."""
    hidden, known = game[at.PLACE_CARDS + seat], game[at.KNOWN + seat]
    game[at.HANDS + seat] = hidden | known
    game[at.HANDS_TWINS + seat] = game[at.PLACE_TWINS + seat] | game[at.KNOWN_TWINS + seat] | hidden & known


@kernel
def distance(one: int, other: int, n_bytes: int, weights: int) -> int:
    """Between the bytes at two addresses."""
    total = 0
    for part in range(n_bytes):
        total += abs(int8s(one)[part] - int8s(other)[part]) * (weights >> 8 * part & 255)
    return total


@kernel
def is_shaped(game: Words, place: int) -> bool:
    """Any cards will do for the stock, and for a seat that is yet to have a turn."""
    return place < game[at.N_PLAYERS] and game[at.TURN] > place + 1 and hidden_in_hand(game, place) > 0


@routine
def pick_shape(game: Words, seat: int) -> int:
    """Adds to the seat's shape that of the likest moment among some notes. Returns that note's number."""
    moment, n_others, least, best = address(game) + 8 * _FOUND, game[at.N_PLAYERS] - 1, 1 << 62, 0
    note_moment(game, seat, moment)
    n_groups = (game[at.NOTES_END] - game[at.NOTES]) // (NOTE_BYTES * n_others)
    after_mover = (seat - game[at.SEAT]) % game[at.N_PLAYERS]
    chance, stride = next_word(game, at.CARD_STREAM), next_word(game, at.CARD_STREAM)
    for tried in range(_NOTES_TRIED):
        number = high_product(chance + tried * stride, n_groups) * n_others + after_mover - 1
        noted = game[at.NOTES] + number * NOTE_BYTES + N_PARTS
        gap = distance(moment, noted, 8, _MOMENT_WEIGHTS)
        gap += distance(moment + 8, noted + 8, len(MOMENT) - 8, _MORE_WEIGHTS)
        best, least = choose(gap < least, number, best), min(gap, least)
    shape = int8s(address(game) + 8 * (at.SHAPES + seat))
    for part in range(N_PARTS):
        shape[part] = capped(shape[part] + int8s(game[at.NOTES] + best * NOTE_BYTES)[part])
    return best


@routine
def misfit(game: Words, place: int) -> int:
    """How far a hand is from its shape."""
    if not is_shaped(game, place):
        return 0
    found = address(game) + 8 * _FOUND
    deal_place(game, place)
    note_hand(game, place, found)
    return distance(found, address(game) + 8 * (at.SHAPES + place), N_PARTS, _SHAPE_WEIGHTS)


@kernel
def preference(game: Words, place: int, card: int, other: int) -> int:
    """How much more the first card appeals to the place than the other."""
    appeals = int64s(game[at.APPEALS] + 8 * 128 * place)
    return (appeals[first_bit(card)] - appeals[first_bit(other)]) // CERTAIN if game[at.APPEALS] else 0


@kernel
def try_swap(game: Words, seat: int, setback: int) -> None:
    """Swaps a hidden card of the seat for another unseen one, if that costs no more than `setback`."""
    hidden = game[at.PLACE_CARDS + seat]
    others = game[at.PLACE_POOL + seat] & (~hidden | unseen_twins(game) & ~game[at.PLACE_TWINS + seat])
    if not others:
        return
    given = any_card(game, hidden)
    # A meld is seldom hit on by chance, so two cards in three that are tried make a meld or a near-meld.
    kept, kind = hidden ^ given | game[at.KNOWN + seat], below(game, at.CARD_STREAM, 3)
    if kind:
        others = or_else(
            others & (outs(game, kept, 0) if kind == 1 else partners(game, kept & NATURALS)), others
        )
    taken = any_card(game, others)
    source = place_of(game, taken)
    if source != seat and given & may_take(game, source):
        setback += preference(game, seat, taken, given) + preference(game, source, given, taken)
        exchange(game, seat, given, taken)
        exchange(game, source, taken, given)
        here, there = misfit(game, seat), misfit(game, source)
        if here + there <= game[at.PLACE_ROOM + seat] + game[at.PLACE_ROOM + source] + setback:
            game[at.PLACE_ROOM + seat], game[at.PLACE_ROOM + source] = here, there
        else:
            exchange(game, seat, taken, given)
            exchange(game, source, given, taken)


@kernel
def pass_on_shortfall(game: Words, seat: int) -> None:
    """Keeps what a hand lacks of its shape, and of its cards' chances, for the next world to make up.

    The search tends to stop short of a good hand. This makes the means come out right. At APPEALS, each seat
    has the appeal of each card and then its mean number of copies, and the two balance when it holds so many.
    """
    found, shape = address(game) + 8 * _FOUND, int8s(address(game) + 8 * (at.SHAPES + seat))
    note_hand(game, seat, found)
    for part in range(N_PARTS):
        shape[part] = max(min(shape[part] - int8s(found)[part], 127), -127)
    appeals = int64s(game[at.APPEALS] + 8 * 128 * seat)
    for index in range(choose(game[at.APPEALS], 64, 0)):
        copies = (game[at.PLACE_CARDS + seat] >> index & 1) + (game[at.PLACE_TWINS + seat] >> index & 1)
        lack = appeals[64 + index] - CERTAIN * copies
        appeals[index] = max(min(appeals[index] + _PULL * lack, _MOST_APPEAL), -_MOST_APPEAL)


@exported_routine
def imagine_shaped(game: Words, view: Words, seed: int, number: int) -> int:
    """Imagines hidden hands with the shapes of some notes. Returns the number of one, -1 or NO_WORLD.

    This is simulated annealing: swaps for the worse are allowed at first, so that the search does not stick.
    Every place is full, so PLACE_ROOM is free to hold each hand's misfit.
    """
    if not imagine_world(game, view, seed, number):
        return NO_WORLD
    n_players, note = game[at.N_PLAYERS], -1
    for seat in range(n_players):
        game[at.SHAPES + seat] = choose(number, game[at.SHAPES + seat], 0)
        if is_shaped(game, seat):
            note = pick_shape(game, seat)
            game[at.PLACE_ROOM + seat] = misfit(game, seat)
    for left in range(_SWAPS, 0, -1):
        for seat in range(n_players):
            if game[at.PLACE_ROOM + seat]:
                try_swap(game, seat, below(game, at.CARD_STREAM, 1 + _SETBACK * left // _SWAPS))
    deal_places(game)
    for seat in range(n_players):
        if is_shaped(game, seat):
            pass_on_shortfall(game, seat)
    imagine_history(game, view)
    return note


@exported_routine
def begin_imagined(game: Words, world: Words) -> int:
    """Sets out an imagined world at a table, and greets the compiled strategies."""
    for word in range(at.OUTCOME):
        game[word] = world[word]
    copy_history(game, world)
    seat_from(game, game[at.SEAT])
    return 0 if greet_seats(game) else at.BAILED_OUT


@exported_routine
def play_imagined(game: Words) -> int:
    game[at.FUEL], game[at.IS_IMAGINED] = game[at.MAX_TURNS] + 1, 1
    return play_on(game)


@routine
def place_card(game: Words, card: int, tried: int) -> bool:
    """Puts a card in a hand or the stock, by chance in proportion to their room.

    If every place that it could be in is full, a card there makes way. `tried` has a bit for each place
    that is already being searched.
    """
    n_places = game[at.N_PLAYERS] + 1
    room = 0
    for place in range(n_places):
        room += choose(card & may_take(game, place), game[at.PLACE_ROOM + place], 0)
    if room:
        pick, chosen = below(game, at.CARD_STREAM, room), 0
        for place in range(n_places):
            pick -= choose(card & may_take(game, place), game[at.PLACE_ROOM + place], 0)
            chosen += pick >= 0
        exchange(game, chosen, 0, card)
        game[at.PLACE_ROOM + chosen] -= 1
        return True
    for place in range(n_places):
        if card & may_take(game, place) and not tried >> place & 1:
            tried |= 1 << place
            others = game[at.PLACE_CARDS + place]
            while others:
                other = lowest_card(others)
                if place_card(game, other, tried):
                    exchange(game, place, other, card)
                    return True
                others ^= other
    return False


@kernel
def place_cards(game: Words, cards: int) -> bool:
    while cards:
        if not place_card(game, lowest_card(cards), 0):
            return False
        cards &= cards - 1
    return True


@kernel
def deal_places(game: Words) -> None:
    """Makes the cards that were shared out into the hands and the stock."""
    n_players = game[at.N_PLAYERS]
    for seat in range(n_players):
        deal_place(game, seat)
    game[at.HANDS + game[at.SEAT]], game[at.HANDS_TWINS + game[at.SEAT]] = game[at.HAND], game[at.HAND_TWINS]
    stock, twins = game[at.PLACE_CARDS + n_players], game[at.PLACE_TWINS + n_players]
    for place in range(game[at.STOCK_SIZE]):
        byte_field(game, at.STOCK)[place] = first_bit(stock)
        stock, twins = without(stock, twins, lowest_card(stock)), twins & ~lowest_card(stock)


@routine
def imagine_world(game: Words, view: Words, seed: int, number: int) -> bool:
    """Copies the View and shares out its unseen cards by chance, first those that cannot be in the stock."""
    for word in range(at.VISIBLE):
        game[word] = view[word]
    forget_solved(game)
    game[at.CARD_STREAM] = stream_for(stream_for(seed, 0), number)
    game[at.SHUFFLE_STREAM] = next_word(game, at.CARD_STREAM)
    seed_seats(game, next_word(game, at.CARD_STREAM))
    game[at.STOCK_IN_ORDER] = 0
    n_players = game[at.N_PLAYERS]
    for seat in range(n_players):
        game[at.PLACE_CARDS + seat] = game[at.PLACE_TWINS + seat] = 0
        game[at.PLACE_ROOM + seat] = hidden_in_hand(game, seat)
        game[at.PLACE_POOL + seat] = maybe_held(game, seat)
    pool = maybe_in_stock(game)
    game[at.PLACE_CARDS + n_players] = game[at.PLACE_TWINS + n_players] = 0
    game[at.PLACE_ROOM + n_players] = game[at.STOCK_SIZE]
    game[at.PLACE_POOL + n_players] = pool
    twins = unseen_twins(game)
    if not (
        place_cards(game, unseen(game) & ~pool) and place_cards(game, twins & ~game[at.STOCK_POOL_TWINS])
    ):
        return False
    return place_cards(game, pool) and place_cards(game, twins & game[at.STOCK_POOL_TWINS])


@routine
def improve_hand(game: Words, seat: int, draws: int) -> None:
    """Lets an imagined hand draw from the stock and put a useless card back, as its owner has been doing."""
    stock = byte_field(game, at.STOCK)
    may_draw = maybe_held(game, seat)
    may_return = maybe_in_stock(game) & ~game[at.KNOWN + seat]
    plays_at_once = game[at.HAS_PLAYED] >> seat & 1
    for _ in range(choose(may_return, draws, 0)):
        place = below(game, at.CARD_STREAM, game[at.STOCK_SIZE])
        card = 1 << stock[place]
        hand = game[at.HANDS + seat] | card
        loose = hand & ~meldable(game, hand, 0)
        would_be_seen = (count(loose) <= 1) | plays_at_once & (card & (~loose | game[at.TABLE_OPEN]) != 0)
        spare = loose & may_return
        if card & may_draw & ~game[at.HANDS + seat] and spare and not would_be_seen:
            spare = or_else(spare & ~near_melds(game, loose), spare)
            index = nth_card(spare, below(game, at.CARD_STREAM, count(spare)))
            stock[place] = index
            game[at.HANDS + seat] = hand ^ take_twins(game, at.HANDS_TWINS + seat, 1 << index)


@routine
def greet_seats(game: Words) -> bool:
    """Readies each compiled strategy as at the start of a game. False if one bailed out."""
    own = game[at.SEAT]
    for seat in range(game[at.N_PLAYERS]):
        look_from(game, seat)
        binding = binding_at(game, seat)
        if reset_strategy(game, seat) < 0:
            return False
        if game[binding + at.START] > at.SKIPPED and ask(game, binding, at.START) < 0:
            return False
    look_from(game, own)
    return True


@routine
def sample_for(game: Words, view: Words) -> int:
    """Plays sample games under the View's rules, unless the last were. Returns 0, or the fault."""
    rules = 0
    for word in range(at.FIXED_WORDS):
        game[word], rules = view[word], stream_for(rules, view[word] + 1)
    if rules == game[at.SAMPLED_RULES]:
        return 0
    forget_solved(game)
    for word in range(at.FIXED_WORDS, at.PHASE):
        game[word] = 0
    game[at.GAMES_LEFT], game[at.NOTES_END], game[at.SAMPLED_RULES], number = -1, game[at.NOTES], 0, 0
    while game[at.NOTES_END] - game[at.NOTES] < ROLLOUT_NOTES * NOTE_BYTES * (game[at.N_PLAYERS] - 1):
        if begin_sample(game, number) or play_sample(game, False) != at.FINISHED:
            return at.BAILED_OUT
        number += 1
    game[at.SAMPLED_RULES] = rules
    return 0


@exported_routine
def imagine_by_draws(game: Words, view: Words, seed: int, number: int, draws: int) -> int:
    if not imagine_world(game, view, seed, number):
        return NO_WORLD
    deal_places(game)
    for seat in range(game[at.N_PLAYERS]):
        improve_hand(game, seat, choose(hidden_in_hand(game, seat), draws, 0))
    imagine_history(game, view)
    return 0


@exported_routine
def roll_out(
    game: Words, view: Words, phase: int, reply: int, first: int, stop: int, seed: int, draws: int
) -> int:
    """Makes the reply in a range of imagined games and plays each out. Returns 0, or the first fault.

    Binding 0 plays for the View's seat. The totals are of all games since number 0. With `draws` below 0 the
    hands are shaped, unless the position is made up and its rules could not be dealt.
    """
    n_cards = count(view[at.DECK]) + count(view[at.DECK_TWINS])
    has_shapes = draws < 0 and view[at.N_PLAYERS] * view[at.HAND_SIZE] + 2 + (view[at.CUT] != 0) <= n_cards
    if has_shapes and sample_for(game, view):
        return at.BAILED_OUT
    if first == 0:
        game[at.ROLLOUT_WINS] = game[at.ROLLOUT_NET] = 0
    own = view[at.SEAT]
    for seat in range(view[at.N_PLAYERS]):
        game[at.STRATEGY_AT + seat] = choose(seat == own, 0, seat + (seat < own))
    for number in range(first, stop):
        if has_shapes:
            found = imagine_shaped(game, view, seed, number)
        else:
            found = imagine_by_draws(game, view, seed, number, draws)
        if found == NO_WORLD:
            return NO_WORLD
        if not greet_seats(game):
            return at.BAILED_OUT
        for word in range(at.PLAY_CARDS, at.VISIBLE):
            game[word] = view[word]
        game[at.PHASE] = phase
        fault = step(game, reply)
        if fault:
            return fault
        if play_imagined(game) != at.FINISHED:
            return at.BAILED_OUT
        game[at.ROLLOUT_WINS] += game[at.WINNER] == own
        game[at.ROLLOUT_NET] += game[at.NET_POINTS + own]
    return 0


@exported_routine
def rollout_total(game: Words, word: int) -> int:
    return game[word]
